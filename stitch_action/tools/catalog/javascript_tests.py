"""Node.js, and JavaScript's test runners and coverage tools."""

from stitch_action.failures import ErrorType
from stitch_action.languages.javascript import JavaScript
from stitch_action.tools.catalog.javascript import SOURCE, config_files
from stitch_action.tools.log_format import (
    EXCEPTION,
    INDENTED,
    PATH,
    Format,
    place,
)
from stitch_action.tools.record import Narrowing, Role, Snapshots, Tool, any_of

_FRAME = "|".join(JavaScript.frames)
_TICKED = r"^\s*(?:[\x{2713}\x{2714}\x{221a}]|ok \d+ -) (?P<name>.+?)(?: \(?[\d.]+ ?m?s\)?)?$"
_THROWN = rf"^\s*(?P<rule>{EXCEPTION})(?: \[\w+\])?: (?P<message>.*)"
_JEST_SNAPSHOTS = Snapshots(r"Snapshot name: `|snapshots? failed", flag="-u")
_PLAYWRIGHT_TEST = rf"(?P<test>(?:\[.*\] \x{{203a}} )?{PATH}:\d+:\d+ \x{{203a}} .*?)[ \x{{2500}}]*$"
_AVA_TITLE = r"^  (?P<test>\S(?:.*[^\d]|[^:]*\d))$"  # and not the place that follows it
_AVA_FAILED = r"^  \d+ tests? failed$"

TOOLS = (
    Tool(
        "jest",
        Role.TEST,
        check="jest",
        narrowing=Narrowing(
            r"(?!Test suite failed to run)(?:.* \u203a )?(.+)",
            lambda names: [f"--testNamePattern={any_of(names)}"],
            takes="files",
            options="--coverage=false",
            command=r"jest|react-scripts test|node .*/jest(\.js)?",
        ),
        snapshots=_JEST_SNAPSHOTS,
        settings=f"{config_files('jest')} jest-*.json",
        changed_only=(
            "package.json jest.config.js jest.config.ts jest.config.mjs jest.config.cjs",
            r"""\b(onlyChanged|changedSince|lastCommit)["']?: (?!false)""",
        ),
        passed_test=_TICKED,
        logs=(
            Format(
                "jest",
                ErrorType.LOGIC_ERROR,
                r"^\s*\x{25cf} (?P<test>\S.*)",
                until=r"^\s*\x{25cf} |^ ?(?:PASS|FAIL) |^Test Suites: |^Summary of all|^-{5,}\|",
                unless=r"\A\s*\x{25cf} (?:Console|\w+ Warning:)$",
                needs=r"^ ?FAIL |^Tests: |\bjest\b|expect\(",
                details=(
                    rf"^\s*(?P<rule>SyntaxError): (?P<file>{PATH}): "
                    r"(?P<message>.*) \((?P<line>\d+):\d+\)",
                    rf"{place(SOURCE)} - error (?P<rule>TS\d+): (?P<message>.*)",
                    _THROWN,
                    r"\n\s*(?P<message>\S.*)",
                    _FRAME,
                ),
                above=rf"^ ?FAIL +(?:\S+ )?(?P<file>{PATH}\.(?:{SOURCE}))",
            ),
        ),
    ),
    Tool(
        "vitest",
        Role.TEST,
        check="vitest run",
        narrowing=Narrowing(
            r".* > (.+)",
            lambda names: [f"--testNamePattern={any_of(names)}"],
            takes="files",
            options="--coverage.enabled=false",
        ),
        snapshots=Snapshots(
            r"Snapshot `.*` mismatched|Snapshots +\d+ failed|Obsolete snapshots found",
            flag="-u",
            script="export UPDATE_SNAPSHOT=1\n{check}",
        ),
        settings=f"{config_files('vitest')} vitest.workspace.*",
        changed_only=(
            "vitest.config.ts vitest.config.js vitest.config.mts vite.config.ts vite.config.js",
            r"\bchanged: (?!false)",
        ),
        passed_test=_TICKED,
        logs=(
            Format(
                "vitest",
                ErrorType.LOGIC_ERROR,
                rf"^ FAIL  +(?:\S+ +)?(?P<test>{PATH}\.(?:{SOURCE}) [>\[] .*)",
                until=r"^\x{23af}{3}|^ FAIL  |^ Test Files ",
                details=(_THROWN, _FRAME, rf"(?P<file>{PATH}\.(?:{SOURCE})) [>\[]"),
            ),
        ),
    ),
    Tool(
        "mocha",
        Role.TEST,
        check="mocha",
        narrowing=Narrowing(
            r'(?!.*" hook\b)(.+)', lambda names: [f"--grep={any_of(names)}"], takes="files"
        ),
        settings=".mocharc* mocha.opts",
        tallies=(
            r"^\s+(?P<counts>\d+ (?:passing|failing))(?: \(\w+\))?$",
            r'^ +(?:\d+\) )?(?P<dropped>"(?:before|after) (?:all|each)" hook).*:$',
        ),
        passed_test=_TICKED,
        logs=(
            Format(
                "mocha",
                ErrorType.LOGIC_ERROR,
                r"^  \d+\) ",
                until=r"^  \d+\) |^  \d+ passing|^(?:npm|error|make|\W*ELIFECYCLE)\b|^[-=]{5,}",
                needs=r"^\s+\d+ failing$",
                confirm=rf"\A(?:.*\n){{0,8}}.*:\n\s*(?:Uncaught )?{EXCEPTION}",
                details=(r"\A  \d+\) (?P<test>(?:.*\n){0,8}?.*):\n", _THROWN, _FRAME),
            ),
        ),
    ),
    Tool(
        "node",
        Role.OTHER,
        settings=".nvmrc .node-version",
        narrowing=Narrowing(
            r"(?!\S+\.[cm]?[jt]s$)(.+)",
            lambda names: [f"--test-name-pattern={any_of(names)}"],
            takes="files",
            after="--test",
            command=r"(node|tsx)( \S+)* --test",
        ),
        suppressions=r"node:coverage\s+(?:ignore|disable)",
        tallies=(r"^(?:#|\x{2139}) (?:pass|fail) +(?P<total>\d+)$",),
        passed_test=_TICKED,
        logs=(
            Format(
                "node:test",
                ErrorType.LOGIC_ERROR,
                r"^\s*not ok \d+ (?:- )?(?P<test>[^#]*)$",
                until=r"^\s*(?:\.\.\.$|(?:not )?ok \d|# |1\.\.\d)|^\S",
                details=(
                    rf"^\s+(?:location|at): .*?[ '(]?{place(SOURCE)}",
                    r"^\s+error: (?:\|-\n\s+)?(?P<message>.*)",
                    r"^\s+name: '(?P<rule>\w+)'",
                ),
            ),
            Format(
                "node:test",
                ErrorType.LOGIC_ERROR,
                rf"^test at {place(SOURCE)}$",
                body=rf"{INDENTED}|^\x{{2716}} ",
                details=(r"^\x{2716} (?P<test>.*) \([\d.]+ms\)$", _THROWN),
            ),
            Format(
                "node",
                ErrorType.LOGIC_ERROR,
                rf"^(?:file://)?{place(SOURCE)}$",
                until=r"^Node\.js v|^npm |^##\[",
                confirm=r"\A.*\n.*\n\s*\^",
                details=(_THROWN, _FRAME),
                vague=True,
            ),
        ),
    ),
    Tool(
        "ava",
        Role.TEST,
        narrowing=Narrowing(
            r"(?:.* \u203a )?(.+)",
            # It takes globs, not regular expressions.
            lambda names: [f"--match={any_of([name]).replace('.', '*')}" for name in names],
            takes="files",
        ),
        settings=config_files("ava"),
        passed_test=_TICKED,
        logs=(
            Format(
                "ava",
                ErrorType.LOGIC_ERROR,
                rf"^  {place(SOURCE)}$",
                until=rf"^  [\x{{203a}}\x{{2500}}]|^  {place(SOURCE)}$",
                needs=_AVA_FAILED,
                details=(
                    r"^  (?P<message>[-+] .*(?:\n  \+ .*)?)",
                    rf"^  (?P<rule>{EXCEPTION}) \{{\n(?:.*\n)*? +message: '(?P<message>.*)',$",
                    r"^  (?P<message>[A-Z].*):$",
                ),
                above=_AVA_TITLE,
            ),
            Format(
                "ava",
                ErrorType.LOGIC_ERROR,
                r"^  (?:Error thrown in|Rejected promise returned by) test(?:\. Reason)?:$",
                body=rf"^   |^  (?:\}}|{EXCEPTION}\b)",
                needs=_AVA_FAILED,
                details=(_THROWN, _FRAME),
                above=_AVA_TITLE,
            ),
        ),
    ),
    Tool("tap", Role.TEST, settings=".taprc"),
    Tool("jasmine", Role.TEST, settings="jasmine.json"),
    Tool(
        "playwright test",
        Role.TEST,
        settings=config_files("playwright"),
        logs=(
            Format(
                "playwright",
                ErrorType.LOGIC_ERROR,
                rf"^  \d+\) {_PLAYWRIGHT_TEST}",
                until=r"^ {0,2}\S|^    Retry #\d",
                details=(
                    _THROWN,
                    r"\n\s*(?P<message>\S.*)",
                    rf"^ {{8}}at (?:.*\()?{place(SOURCE)}",
                    place(SOURCE),
                ),
            ),
            Format(
                "playwright",
                ErrorType.LOGIC_ERROR,
                rf"^    {_PLAYWRIGHT_TEST}",
                details=(place(SOURCE),),
                above=r"^  \d+ (?:(?P<kind>failed)|(?P<passed>flaky)|(?P<ignore>interrupted))$",
                recap=True,
            ),
        ),
    ),
    Tool(
        "bun test",
        Role.TEST,
        tallies=(r"^ (?P<total>\d+) (?:pass|fail)$",),
        logs=(
            Format(
                "bun",
                ErrorType.LOGIC_ERROR,
                rf"^(?:error|(?P<rule>{EXCEPTION})): (?P<message>.*)",
                body=r"^[^(]",
                closing=True,
                needs=r"^\(fail\) ",
                confirm=r"^\(fail\) ",
                details=(r"^\(fail\) (?P<test>.*?)(?: \[[\d.]+m?s\])?$", _FRAME),
            ),
        ),
    ),
    Tool(
        "karma",
        Role.OTHER,
        settings=config_files("karma"),
        logs=(
            Format(
                "karma",
                ErrorType.LOGIC_ERROR,
                r"^\w[\w .]* \([^()]*\) (?P<test>\S.*) FAILED$",
                body=r"^\t",
                confirm=r"\A.*\n\t",
                details=(_THROWN, r"\n\t(?P<message>.*)", _FRAME),
            ),
        ),
    ),
    *(Tool(f"{name} test", Role.TEST) for name in ("deno", "ng")),
    *(
        Tool(name, Role.OTHER, settings=config_files(name))
        for name in ("cypress", "wdio", "stryker")
    ),
    Tool(
        "nyc",
        Role.OTHER,
        settings=config_files("nyc"),
        suppressions=r"istanbul\s+ignore",
    ),
    Tool(
        "c8",
        Role.OTHER,
        settings=config_files("c8"),
        suppressions=r"[cv]8\s+(?:ignore|disable)",
    ),
    Tool("react-scripts test", Role.TEST, snapshots=_JEST_SNAPSHOTS),
    Tool("tape", Role.TEST),
    Tool("uvu", Role.TEST),
    Tool("borp", Role.TEST),
    Tool("tsd", Role.TYPES),
    Tool("tstyche", Role.TYPES),
)
