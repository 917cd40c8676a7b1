"""Python itself, and its test runners, task runners and installers."""

from stitch_action.failures import ErrorType
from stitch_action.languages.python import Python
from stitch_action.tools.log_format import (
    EXCEPTION,
    INDENTED,
    PATH,
    SPACED_PATH,
    Format,
    place,
)
from stitch_action.tools.record import Narrowing, Role, Snapshots, Tool

_PLACE = place("pyi?", SPACED_PATH)
(_FRAME,) = Python.frames
_RAISED = rf"^(?P<rule>{EXCEPTION})(?:: (?P<message>.*))?$"

TOOLS = (
    Tool(
        "pytest",
        Role.TEST,
        aliases=("py.test",),
        check="pytest",
        snapshots=Snapshots(
            r"snapshots? failed|== snapshot\b|\[- snapshot\]|--snapshot-update",
            flag="--snapshot-update",
            script='export PYTEST_ADDOPTS="${{PYTEST_ADDOPTS:-}} --snapshot-update"\n{check}',
        ),
        settings="pytest.ini .pytest.ini pytest.toml .pytest.toml",
        changed_only=("pytest.ini pyproject.toml setup.cfg tox.ini", r"--(testmon|picked)\b"),
        tallies=(
            r"^=* ?(?P<counts>(?:\d+ \w+(?: \w+)?, )*\d+ \w+(?: \w+)?|no tests ran) in [\d.]+ ?s",
            r"^(?P<dropped>SUBFAILED)[\[(].* \S+::",  # a subtest is counted only when it fails
        ),
        passed_test=r"^(?P<name>\S+::.+?) PASSED\b|^(?:\[gw\d+\] .*)?PASSED (?P<name>\S+::.*\S)",
        narrowing=Narrowing(
            r"(?:[^\[]*::|[A-Z]\w*\.)?(\w+)(?:\[.*)?",
            lambda names: ["-k", " or ".join(names)],
            takes="files",
            options="-rfEp",
            variable="PYTEST_ADDOPTS",
        ),
        logs=(
            Format(
                "pytest",
                ErrorType.LOGIC_ERROR,
                r"^_+ (?:ERROR collecting (?P<test>\S.*?)|(?:ERROR at \w+ of |\[doctest\] )?"
                r"(?P<test>[^_\s].*?|_\w.*?)) _+$",
                until=r"^_+ (?:[^_\s]|_\w).* _+$|^={3,} .* ={3,}$|^-{3,} (?:coverage|generated)",
                confirm=rf"^E  |^{PATH}:\d+: \w+$|^Traceback|^\[XPASS|^Failed: |crashed while",
                details=(
                    r"^E\s+(?P<message>fixture '.*' not found)",
                    r'^E\s+File "(?P<file>[^"]+)", line (?P<line>\d+)\n(?:E.*\n){1,3}E\s+\w+Error',
                ),
                last=(
                    rf"^E {{1,12}}(?P<rule>{EXCEPTION}|Failed): (?P<message>.*)",
                    r"^E\s+(?P<message>assert .*)",
                    rf"^{place()}:(?: in \S+| (?P<rule>[A-Z]\w+))? *$",
                    r"^file (?P<file>.+), line (?P<line>\d+)",
                    _FRAME,
                    _RAISED,
                    r"^E {3,7}(?P<rule>[\w.]+): (?P<message>.*)",
                    # A project may test its installed copy.
                    r"-packages/(?P<file>(?:\S+/)?test_\w+\.py):(?P<line>\d+):",
                ),
            ),
            Format(
                "pytest",
                ErrorType.LOGIC_ERROR,
                rf"^(?:\[gw\d+\] (?:\[ *\d+%\] )?)?(?:FAILED|ERROR) (?:\[[\d.]+s\] )?"
                rf"(?P<test>(?P<file>{PATH}\.(?:py|rst|md|txt))(?:::[^\s\[]+(?:\[.*?\])?)?)"
                rf"(?: - (?:(?P<rule>{EXCEPTION}|Failed)(?:: |$))?(?P<message>.*))? ?$",
                recap=True,
            ),
            Format(
                "pytest",
                ErrorType.LOGIC_ERROR,
                rf"^(?P<test>(?P<file>{PATH}\.py)::\S.*) (?:FAILED|ERROR)(?: +\[ *\d+%\])?$",
                recap=True,
            ),
            Format(
                "pytest",
                ErrorType.BUILD,
                r"^\w+ while loading conftest '",
                body=rf"{INDENTED}|^E |^{PATH}:\d+: in ",
                last=(rf"^E\s+(?P<rule>{EXCEPTION}): (?P<message>.*)", _FRAME, rf"^{_PLACE}: in "),
            ),
        ),
    ),
    Tool(
        "unittest",
        Role.TEST,
        check="python -m unittest",
        narrowing=Narrowing(
            r"(\w+) \([\w.]+\).*",
            lambda names: [f"-k*.{name}" for name in names],
            command=r"unittest|manage\.py test",
        ),
        tallies=(r"^Ran (?P<total>\d+) tests? in ", r"^(?:OK|FAILED) \(.*skipped=(?P<skipped>\d+)"),
        passed_test=r"^(?P<name>\w+ \([\w.]+\))(?:\n[^\n]*)?? \.\.\. ok$",
        logs=(
            Format(
                "unittest",
                ErrorType.LOGIC_ERROR,
                r"^(?:FAIL|ERROR)(?: \[[\d.]+s\])?: (?P<test>\S+(?: \([\w.]+\).*)?)$",
                until=r"^={60,}$|^Ran \d+ tests? in",
                confirm=r"\A.*\n(?:.*\n)?-{60,}\n",
                last=(_FRAME, _RAISED),
            ),
        ),
    ),
    Tool(
        "python",
        Role.OTHER,
        settings="sitecustomize.py sitecustomize/__init__.py usercustomize.py *.pth "
        ".python-version",
        logs=(
            Format(
                "python",
                ErrorType.LOGIC_ERROR,
                r"^Fatal Python error: (?P<message>.*)|\.Fatal Python error: (?P<message>.*)",
                body=rf"{INDENTED}|^(?:Current thread|Thread) 0x",
                details=(rf"{_FRAME} in (?P<test>test\w*)", _FRAME),
            ),
            Format(
                "python",
                ErrorType.LOGIC_ERROR,
                r"^Traceback \(most recent call last\):",
                body=rf"{INDENTED}|^[^\s:]+ ",  # a runner may mix the program's output into it
                closing=True,
                last=(_FRAME, r"^(?P<rule>[A-Za-z_][\w.]*)(?:: (?P<message>.*))?\z"),
                vague=True,
            ),
            Format(
                "python",
                ErrorType.BUILD,
                r'^(?:\*\*\* )?\s+File "(?P<file>[^"]+)", line (?P<line>\d+)$',
                body=INDENTED,
                closing=True,
                details=(_RAISED,),
                confirm=r"^(?:Syntax|Indentation|Tab)Error",
                vague=True,
            ),
        ),
    ),
    Tool(
        "coverage run",
        Role.TEST,
        aliases=("coverage report",),
        settings=".coveragerc*",
        suppressions=r"pragma[:\s]\s*no\s*(?:cover|branch)",
    ),
    Tool("doctest", Role.TEST),
    Tool("nose2", Role.TEST, aliases=("nosetests",)),
    Tool("behave", Role.TEST),
    Tool(
        "pip",
        Role.OTHER,
        settings="pip.conf",
        logs=(
            Format(
                "pip",
                ErrorType.BUILD,
                r"^\s*ERROR: (?P<message>(?:Could not find a version|Cannot install"
                r"|Could not install"
                r"|Could not open requirements|Invalid requirement|Failed building wheel"
                r"|Package '\S+' requires a different Python|THESE PACKAGES DO NOT MATCH).*)",
            ),
        ),
    ),
    Tool(
        "uv",
        Role.OTHER,
        package="pypi:uv",
        settings="uv.toml",
        logs=(
            Format(
                "uv",
                ErrorType.BUILD,
                r"^(?:\s*\x{d7}|error:) (?P<message>(?:No solution found|Failed to (?:build"
                r"|download|fetch)"
                r"|The lockfile at).*)",
                body=INDENTED,
            ),
        ),
    ),
    Tool("hatch", Role.OTHER, package="pypi:hatch", settings="hatch.toml"),
    Tool("pip-compile", Role.OTHER, package="pypi:pip-tools"),
    *(
        Tool(name, Role.OTHER, package=f"pypi:{name}")
        for name in ("poetry", "pdm", "pipenv", "pipx", "tox", "nox")
    ),
)
