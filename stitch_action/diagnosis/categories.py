"""Refines a failure's category, which its format only gives a default for."""

from dataclasses import replace
from functools import cache

from stitch_action.diagnosis.commands import STATIC_CHECKS, type_of_name
from stitch_action.diagnosis.patterns import PatternSet, find, matches
from stitch_action.failures import ErrorType, FailureInfo
from stitch_action.tools import FORMATTER_NAMES

_FORMATTER = "|".join(FORMATTER_NAMES)
_SYNTAX = "SyntaxError"
_TYPE_CHECKER = r"^(?:mypy|pyright|tsc)\|"
_COMPILER = r"^(?:gcc|clang|javac|maven|rustc|go build|go vet|pyright)\|\|"

# Matched against "tool|rule|message". The first that fits wins.
_RULES: tuple[tuple[str, ErrorType | str], ...] = (
    (r"^[^|]*\|(?:IndentationError|TabError|invalid-syntax|E999|E0001|Lint/Syntax)\|", _SYNTAX),
    (
        r"^(?:mypy\|syntax|biome\|parse|tsc\|TS1[01]\d\d|yamllint\|syntax|shellcheck\|SC107[23])\|",
        _SYNTAX,
    ),
    # The file is outside every tsconfig.json, and may be well formed.
    (r"^eslint\|\|Parsing error.*(?:parserOptions|project service)", ErrorType.LINT),
    (
        r"^(?:eslint\|\|Parsing error|golangci-lint\|typecheck\|.*(?:syntax error|expected ))",
        _SYNTAX,
    ),
    (r"^[^|]*\|SyntaxError\|", _SYNTAX),
    (
        _COMPILER + r"(?:syntax error|missing '.*' (?:before|in)|'.*' expected|illegal start of)",
        _SYNTAX,
    ),
    (
        _COMPILER + r"(?:reached end of file|.*(?:unclosed|closing) delimiter|.* was not closed)",
        _SYNTAX,
    ),
    (
        _COMPILER
        + r"(?:[Ee]xpected (?:one of|expression|item|identifier|operand|indented|['`\"\x{2018}]))",
        _SYNTAX,
    ),
    (r"^vite(?:st)?\|.*(?:Parse failure|Failed to parse source|Transform failed)", _SYNTAX),
    (
        r"^vite(?:st)?\|.*PARSE_ERROR|^vite\|\|(?:Expression expected|Expected |Unexpected )",
        _SYNTAX,
    ),
    (
        r"^[^|]*\|(?:ModuleNotFoundError|ImportError)\||Cannot find (?:module|package) "
        r"|Could not load file or assembly",
        ErrorType.BUILD,
    ),
    (r"^golangci-lint\|typecheck\|", ErrorType.BUILD),
    (r"^(?:gcc|clang)\|\|.*,-warnings-as-errors\]$", ErrorType.LINT),  # clang-tidy
    (r"^msbuild\|IDE0055\|", ErrorType.FORMAT),
    (r"^msbuild\|(?:IDE|CA|SA)\d+\|", ErrorType.LINT),
    # A formatter that runs as a linter's rule.
    (rf"^[^|]*\|(?:(?:\w+/)?(?:{_FORMATTER})|Layout/\w+)\|", ErrorType.FORMAT),
    (
        rf"^pre-commit\|[^|]*(?:fmt|format|{_FORMATTER}|whitespace|end-of-file)",
        ErrorType.FORMAT,
    ),
    (r"^(?:maven|gradle)\|\|.*[Ff]ormat(?: viol|ting)", ErrorType.FORMAT),
    (r"^(?:maven|gradle)\|\|.*(?:Checkstyle|PMD|[Ll]int )", ErrorType.LINT),
    (r"^(?:maven|gradle)\|.*There (?:are test failures|were failing tests)", ErrorType.LOGIC_ERROR),
    (
        _TYPE_CHECKER + r"(?:override|type-var|call-overload|TS2(?:769|416|344|589|430|420))\|",
        ErrorType.COMPLEX_TYPE,
    ),
    (
        _TYPE_CHECKER + r".*(?:Incompatible\w+Override|[Oo]verload|[Pp]rotocol|variant|TypeVar)",
        ErrorType.COMPLEX_TYPE,
    ),
    (r"^rustc\|E0(?:277|282|382|499|50[2-7]|515|521|597|621|716)\|", ErrorType.COMPLEX_TYPE),
    (r"^rustc\|E0308\|", ErrorType.SIMPLE_TYPE),
    (r"^[^|]*\|TS\d+\|", ErrorType.SIMPLE_TYPE),
    (r"^\|[^|]*Assertion", ErrorType.LOGIC_ERROR),
)
_FAILED_TASK = r"\A(?P<name>\S+-plugin)$|^Execution failed for task '(?:\S*:)?(?P<name>\w+)'"
_FIXTURE_OR_MOCK_ERROR = (
    r"fixture '.*' not found|ScopeMismatch|\b(?:Magic|Async)?Mock\b|does not have the attribute"
    r"|[Ee]xpected '.*' to (?:have been|be|not have been) called|expected (?:call|await) not found"
    r"|jest\.fn\(\)|toHaveBeenCalled|to be called|[Ss]napshot|mockito|received :\w+ with unexpected"
    r"|\A_+ ERROR at (?:setup|teardown)"
)


def categorised(failure: FailureInfo) -> FailureInfo:
    if failure.tool == "pytest" and failure.error_message.startswith("assert "):
        failure = replace(failure, error_type=failure.error_type or "AssertionError")
    if failure.tool == "pre-commit" and "files were modified" in failure.stack_trace:
        return replace(failure, category=ErrorType.FORMAT)
    if failure.tool in ("maven", "gradle"):
        task = find(_FAILED_TASK, f"{failure.error_type}\n{failure.stack_trace}")
        if task and (by_task := type_of_name(task["name"])) in STATIC_CHECKS:
            return replace(failure, category=by_task)
    text = f"{failure.tool}|{failure.error_type}|{failure.error_message}"
    category = next(iter(_rules().labels(text)), None)
    if isinstance(category, ErrorType):
        return replace(failure, category=category)
    # JSON.parse throws a SyntaxError too, in code that is itself well formed.
    if category == _SYNTAX and not (failure.test_name and "JSON" in failure.error_message):
        return replace(failure, error_type=_SYNTAX, category=ErrorType.BUILD)
    heading = failure.stack_trace.partition("\n")[0]
    if failure.category.is_test_failure and matches(_FIXTURE_OR_MOCK_ERROR, f"{heading}\n{text}"):
        return replace(failure, category=ErrorType.TEST_CONTRACT)
    return failure


@cache
def _rules() -> PatternSet[ErrorType | str]:
    return PatternSet(_RULES)
