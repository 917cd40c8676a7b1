"""The compilers, linters and formatters of C and C++."""

from stitch_action.failures import ErrorType
from stitch_action.tools.log_format import (
    INDENTED,
    PATH,
    Format,
    place,
)
from stitch_action.tools.record import Fix, Narrowing, Role, Tool, any_of

_C = r"c|cc|cpp|cxx|h|hh|hpp|hxx|m|mm|cu|cuh|inc"
_C_ERROR = rf"^\s*{place(_C)}: (?:fatal )?error: (?P<message>.*?)(?: \[(?P<rule>-W\S+)\])?$"
_C_SNIPPET = rf"{INDENTED}|^{PATH}:\d+:\d+: note: "
_CTEST = r"^ *\d+/\d+ Test +#\d+: "

TOOLS = (
    Tool(
        "clang-format",
        Role.FORMAT,
        (".c", ".h", ".cc", ".cpp", ".hpp"),
        Fix(
            ("-i",),
            check_flags="--dry-run -n -Werror --Werror --output-replacements-xml "
            "-output-replacements-xml",
            write_flags="-i",
        ),
        package="pypi:clang-format",
        settings=".clang-format",
        suppressions=r"clang-format\s+off",
        logs=(
            Format(
                "clang-format",
                ErrorType.FORMAT,
                rf"^{place()}: \w+: (?P<message>code should be clang-formatted)",
            ),
        ),
    ),
    Tool("clang-tidy", Role.OTHER, settings=".clang-tidy"),
    Tool("cppcheck", Role.LINT),
    Tool("cpplint", Role.LINT),
    Tool(
        "clang",
        Role.BUILD,
        aliases=("clang++",),
        logs=(
            Format(
                "clang", ErrorType.BUILD, _C_ERROR, body=_C_SNIPPET, needs=r"\d errors? generated"
            ),
        ),
    ),
    Tool(
        "gcc",
        Role.BUILD,
        aliases=("g++", "cc"),
        logs=(
            Format("gcc", ErrorType.BUILD, _C_ERROR, body=_C_SNIPPET),
            Format(
                "ld",
                ErrorType.BUILD,
                rf"(?:^|\s)(?P<file>{PATH}):(?:(?P<line>\d+)(?::\(\S+\))?|\(\S+\)): "
                r"(?P<message>undefined reference .*)",
            ),
        ),
    ),
    Tool(
        "ctest",
        Role.TEST,
        settings="CTestConfig.cmake",
        narrowing=Narrowing(r"(.+)", lambda names: ["-R", f"^({any_of(names)})$"]),
        tallies=(r"^\d+% tests passed, \d+ tests failed out of (?P<total>\d+)",),
        passed_test=rf"{_CTEST}(?P<name>\S.*?) \.* +Passed ",
        logs=(
            Format(
                "ctest",
                ErrorType.LOGIC_ERROR,
                rf"{_CTEST}(?P<test>\S.*?) \.*[A-Za-z ]*\*\*\*(?:Failed|Timeout|Exception)",
                until=rf"{_CTEST}|^ +Start +\d+: |^\d+% tests passed|^test \d+$",
                details=(
                    rf"{place(_C)}: Failure\n(?P<message>.*)",  # GoogleTest
                    rf"{place(_C)}:? +(?P<message>\S.*)",
                    r"\A.*? \.+(?:\*\*\*)?(?P<message>.*?):? +[\d.]+ sec",
                ),
            ),
            Format(
                "ctest",
                ErrorType.LOGIC_ERROR,
                r"^\s+\d+ - (?P<test>\S.*?) \((?P<message>Failed|SEGFAULT|Subprocess aborted)\)",
                needs=r"^The following tests FAILED:",
                recap=True,
            ),
        ),
    ),
    Tool("lcov", Role.OTHER, suppressions=r"lcov_excl_\w+"),
)
