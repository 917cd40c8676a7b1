"""Python's linters and type checkers."""

from stitch_action.failures import ErrorType
from stitch_action.tools.log_format import (
    PATH,
    SPACED_PATH,
    Format,
    place,
)
from stitch_action.tools.record import BY_FILES, Fix, Role, Tool

PYTHON = (".py", ".pyi")
# The codes of flake8, pycodestyle and pylint for what a formatter decides.
LAYOUT_RULES = (
    r"E[123]\d\d|E50[12]|E70[1-4]|W[1235]\d\d|BLK\d+|Q00\d|C81[29]"
    r"|C030[1345]|C032[1678]|C0330|W03(01|11|12)|line-too-long|bad-indentation"
    r"|trailing-(whitespace|newlines)|missing-final-newline|multiple-statements"
)
FILE = rf"(?P<file>{SPACED_PATH}\.(?:pyi?|ipynb))"
PLACE = place("pyi?", SPACED_PATH)
_RUFF_RULE = r"(?P<rule>[A-Z]{1,5}\d{3,4}|invalid-syntax|SyntaxError):?(?: \[\*\])?"
RUFF_FRAME = r"^\s*(?:-->|:::|\d*\s*[|+-])|^(?:help|note|info):"
RUFF_PLACE = rf"^\s*--> {FILE}(?::cell \d+)?(?::(?P<line>\d+))?"
_RUFF_SPOKE = r"\bruff\b|\[\*\]|^ *help: |^Found \d+ errors?(?:\.| \(\d+ fixed)"
DIFF_OF = rf"^--- {FILE}"
RUFF_REPORT_OPTIONS = "--output-format --format --output-file -o"

TOOLS = (
    Tool("pyupgrade", Role.LINT, (".py",), Fix(), package="pypi:pyupgrade"),
    Tool("absolufy-imports", Role.LINT, (".py",), Fix(), package="pypi:absolufy-imports"),
    Tool(
        "autoflake",
        Role.LINT,
        PYTHON,
        Fix(
            ("--in-place",),
            check_flags="--check -c --check-diff -d --stdout -s",
            write_flags="--in-place -i",
            joins_flags=True,
            rules="F401|W0611|unused-import",
        ),
        package="pypi:autoflake",
        used_if=("pyproject.toml:[tool.autoflake]", "setup.cfg:[autoflake]"),
    ),
    Tool("pycln", Role.LINT, PYTHON, Fix(check_flags="--check -c --diff -d"), package="pypi:pycln"),
    Tool(
        "ruff check",
        Role.LINT,
        (*PYTHON, ".ipynb"),
        Fix(
            ("check --fix --no-unsafe-fixes", "check --fix", "--fix"),
            check_flags="--diff --no-fix",
            drop_flags="--unsafe-fixes --no-unsafe-fixes --statistics",
            write_flags="--fix --fix-only --add-noqa",
            drop_options=RUFF_REPORT_OPTIONS,
            before_files="--force-exclude",
            rules=r"[A-Z]+\d{3,4}",  # in its short form, what it prints reads like flake8
        ),
        aliases=("ruff",),
        check="ruff check .",
        package="pypi:ruff",
        standalone=True,
        hooks="ruff ruff-check",
        settings="ruff.toml .ruff.toml",
        used_if=("pyproject.toml:[tool.ruff", "ruff.toml", ".ruff.toml"),
        suppressions=r"ruff\s*[:=]\s*noqa|ruff\s*:\s*(?:file-)?(?:ignore|disable)[\w-]*",
        retired=(
            (r"unexpected argument '--format'", "0.0.292"),
            (r"(?s)(unrecognized subcommand|unexpected argument).*Usage: ruff", "0.4.10"),
            (r"`ruff <path>` has been removed|Rule `\w+` was removed", "0.4.10"),
        ),
        logs=(
            Format(
                "ruff",
                ErrorType.LINT,
                rf"^{_RUFF_RULE} (?P<message>\S.*)",
                body=RUFF_FRAME,
                details=(RUFF_PLACE,),
                confirm=r"\A.*\n\s*--> ",
            ),
            Format(
                "ruff",
                ErrorType.LINT,
                rf"^(?:::error title=[Rr]uff.*?::)?{PLACE}: {_RUFF_RULE} (?P<message>.*?)"
                r"(?:%0A.*)?$",
                body=r"^\s*(?:\d*\s*\||= help)",
                needs=_RUFF_SPOKE,
            ),
            Format(
                "ruff",
                ErrorType.LINT,
                rf"^ +(?P<line>\d+):\d+ +{_RUFF_RULE} (?P<message>.*)",
                above=rf"^{FILE}:$",
                needs=_RUFF_SPOKE,
            ),
            Format(
                "ruff",
                ErrorType.LINT,
                rf"{DIFF_OF}$",
                needs=r"^Would fix \d+ error",
                message="Ruff would fix this file",
            ),
            Format(
                "ruff",
                ErrorType.BUILD,
                rf"^error: Failed to parse {PLACE}: (?P<message>.*)",
                rule="SyntaxError",
            ),
        ),
    ),
    Tool("hatch fmt", Role.LINT, PYTHON, Fix(("fmt",), check_flags="--check")),
    Tool(
        "flake8",
        Role.LINT,
        (".py",),
        narrowing=BY_FILES,
        check="flake8",
        package="pypi:flake8",
        standalone=True,
        settings=".flake8",
        suppressions=r"(?:flake8\s*[:=]\s*)?noqa",
        logs=(
            Format(
                "flake8",
                ErrorType.LINT,
                rf"^{PLACE}: (?P<rule>[A-Z]{{1,4}}\d{{2,4}}) (?P<message>.*)",
            ),
        ),
    ),
    Tool(
        "pylint",
        Role.LINT,
        narrowing=BY_FILES,
        check="pylint --recursive=y .",
        settings="pylintrc* .pylintrc*",
        suppressions=r"pylint\s*:\s*(?:disable|skip)[\w-]*",
        logs=(
            Format(
                "pylint",
                ErrorType.LINT,
                rf"^{PLACE}: (?P<rule>[CRWEF]\d{{4}}): (?P<message>.*)",
            ),
            Format(
                "pylint",
                ErrorType.LINT,
                rf"^{PLACE}: \[(?P<rule>[CRWEF]\d{{4}})\b[^]]*\] (?P<message>.*)",
            ),
        ),
    ),
    Tool(
        "pycodestyle",
        Role.LINT,
        (".py",),
        narrowing=BY_FILES,
        package="pypi:pycodestyle",
        standalone=True,
        settings=".pycodestyle",
    ),
    Tool(
        "pyflakes",
        Role.LINT,
        (".py",),
        narrowing=BY_FILES,
        package="pypi:pyflakes",
        standalone=True,
        # Its messages have no code, so they are known by their words.
        logs=(
            Format(
                "pyflakes",
                ErrorType.LINT,
                rf"^{PLACE}:? (?P<message>(?:undefined name|local variable|redefinition of unused"
                r"|import '|dictionary key|[ft]-string is missing|use ==/!=|assertion is always"
                r"|'\.\.\.'|'from |'raise |'if |`\w+ \w+` is unused"
                r"|'.*' (?:imported but unused|may be undefined)).*)",
            ),
        ),
    ),
    Tool(
        "pydocstyle",
        Role.LINT,
        (".py",),
        package="pypi:pydocstyle",
        standalone=True,
        settings=".pydocstyle*",
    ),
    Tool("bandit", Role.LINT, package="pypi:bandit", settings=".bandit*", suppressions="nosec"),
    Tool("lint-imports", Role.LINT, settings=".importlinter"),
    Tool("nbqa", Role.LINT, package="pypi:nbqa"),
    *(Tool(name, Role.LINT) for name in ("vulture", "deptry", "interrogate", "check-manifest")),
    Tool(
        "pyright",
        Role.TYPES,
        narrowing=BY_FILES,
        aliases=("basedpyright",),
        settings="pyrightconfig*.json .basedpyright/*",
        suppressions=r"pyright\s*:(?:\s*ignore|(?=\s*(?:basic|standard|report)))",
        logs=(
            Format(
                "pyright",
                ErrorType.SIMPLE_TYPE,
                rf"^\s+{PLACE} - error: (?P<message>.*?)(?: \((?P<rule>report\w+)\))?$",
                body=r"^(?:\s{3,}|\s*\x{a0})",
                details=(r"\((?P<rule>report\w+)\)$",),
            ),
        ),
    ),
    Tool(
        "mypy",
        Role.TYPES,
        narrowing=BY_FILES,
        check="mypy .",
        settings="mypy.ini .mypy.ini *mypy*baseline*",
        suppressions=r"type\s*:\s*ignore|mypy\s*:(?=\s*\w+[-_=])",
        logs=(
            Format(
                "mypy",  # with --pretty, which wraps a message
                ErrorType.SIMPLE_TYPE,
                rf"^{PLACE}(?::\d+:\d+)?: error:",
                until=rf"^{PATH}:\d+|^Found \d+ error",
                confirm=r"\A.*[^\]\n]\n(?:\S.*\n){0,4}(?:\S.*  )?\[[a-z-]+\]$",
                details=(r"error:\s(?P<message>(?s:.*?))\s+\[(?P<rule>[a-z-]+)\]$",),
            ),
            Format(
                "mypy",
                ErrorType.SIMPLE_TYPE,
                rf"^{PLACE}(?::\d+:\d+)?: error: (?P<message>.*?)(?:  \[(?P<rule>[a-z-]+)\])?$",
                body=rf"^{PATH}:\d+(?::\d+)*: note: |^    ",
            ),
        ),
    ),
    Tool(
        "ty",
        Role.TYPES,
        settings="ty.toml",
        suppressions=r"ty\s*:\s*ignore",
        logs=(
            Format(
                "ty",
                ErrorType.SIMPLE_TYPE,
                rf"^(?:{PLACE}: )?error\[(?P<rule>[a-z]+(?:-[a-z]+)+)\]:? (?P<message>.*)",
                body=RUFF_FRAME,
                confirm=r"\A\S.*\.pyi?:\d|\A.*\n\s*--> .*\.pyi?:\d",
                details=(RUFF_PLACE,),
            ),
        ),
    ),
    Tool(
        "pyrefly",
        Role.TYPES,
        settings="pyrefly.toml",
        suppressions=r"pyrefly\s*:\s*ignore[\w-]*",
        logs=(
            Format(
                "pyrefly",
                ErrorType.SIMPLE_TYPE,
                rf"^ERROR (?:{PLACE}[\d:-]*: )?(?P<message>.*) \[(?P<rule>[a-z]+(?:-[a-z]+)+)\]$",
                body=RUFF_FRAME,
                confirm=r"\AERROR .*\.pyi?:\d|\A.*\n\s*--> .*\.pyi?:\d",
                details=(RUFF_PLACE,),
            ),
        ),
    ),
    Tool(
        "pyre",
        Role.TYPES,
        settings=".pyre_configuration",
        suppressions=r"pyre-(?:ignore|fixme|unsafe)[\w-]*",
    ),
    Tool("pytype", Role.TYPES, suppressions=r"pytype\s*:\s*(?:disable|skip)[\w-]*"),
    Tool("zuban", Role.TYPES, suppressions=r"zuban\s*:\s*ignore"),
)
