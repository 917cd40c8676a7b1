"""How many tests a log says were run, and whether a green log ran those that had failed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from stitch_action.diagnosis.cleaning import read_blocks
from stitch_action.diagnosis.identity import name_of_test
from stitch_action.diagnosis.lines import Line, facts, without_prefixes
from stitch_action.diagnosis.marks import tallies_in
from stitch_action.diagnosis.paths import base_name
from stitch_action.diagnosis.patterns import Groups, find_all, matches, replace
from stitch_action.diagnosis.unpacking import Log
from stitch_action.failures import Diagnosis, FailureInfo
from stitch_action.tools import TOOLS

_COUNT = r"(?P<number>\d{1,9}) (?:passed|failed|passing|failing|xpassed)\b"
_SKIPPED = (
    r"\b(?:SKIPPED|SKIP|XFAIL)\b|\.\.\. (?:skipped|ignored|expected failure)"
    r"|^\s*(?:[\x{25cb}\x{2193}]|- )"
)
_LISTED_FILE = (
    r"^\s*(?:(?P<file>\S+\.py)(?: [.sxXFE]+(?: +\[ *\d+%\])?$|::\S.* (?:PASSED|SKIPPED))"
    r"|(?:\[gw\d+\] .*PASSED|PASS|FAIL|\x{2713}) +(?:\S+ +)?"
    r"(?P<file>[^\s:]+\.(?:py|[cm]?[jt]sx?))\b)"
)
# Without -v, Go counts nothing. A package that ran no test ends this line with a remark.
_GO_PACKAGE_PASSED = r"^ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?:\s+coverage[^\[]*)?$"
_PASSED_TEST = {tool.log_name: tool.passed_test for tool in TOOLS if tool.passed_test}
# Runners report a file, a class's set-up or a hook as they do a test.
_NOT_A_TEST = (
    r"\.(?:py|[cm]?[jt]sx?)(?: \]| +\([^()]*\))?$|^Test suite failed to run$|\" hook\b"
    r"|^(?:setUp|tearDown)(?:Class|Module) |\._FailedTest\b"
)
# What a fix may change in a test's name: parameters, a doctest's line, a subtest.
_VARYING_PART = r"\[.*| \(line \d+\)| \(\w+=.*"
_MAX_TESTS_FOLLOWED = 50


@dataclass
class _PassingLog:
    """What a green log says about the tests that had failed."""

    tests_run: int | None = None
    passed: set[str] = field(default_factory=set)  # the tests that it names
    files: set[str] = field(default_factory=set)  # the test files that it names
    skipped: str = ""  # one of the failed tests
    has_go_package: bool = False


def tests_run(lines: Sequence[Line]) -> int | None:
    return _total([_count(tally) for tally in facts(lines, "tally")])


def _count(tally: Groups) -> int:
    return (
        sum(int(found["number"]) for found in find_all(_COUNT, tally.get("counts", "")))
        + int(tally.get("total", "0")[:9])
        - int(tally.get("skipped", "0")[:9])
        + ("started" in tally)
        - ("dropped" in tally)
    )


def _total(counts: Sequence[int]) -> int | None:
    """None also where more were skipped than run: unittest counts subtests only when it skips."""
    return sum(counts) if counts and sum(counts) >= 0 else None


def doubt_about_pass(failed: Diagnosis, passing_log: Log) -> str:
    """Why a green log does not show that what failed ran again; "" if there is no such doubt."""
    tests = [failure for failure in failed.failures if failure.test_name][:_MAX_TESTS_FOLLOWED]
    if not tests and not failed.error_type.is_test_failure:
        return ""
    log = _read_passing_log(tests, passing_log)
    ran, is_go = log.tests_run, any(test.tool == "go test" for test in tests)
    if log.skipped:
        return f"{log.skipped} was skipped in the passing run."
    if ran == 0 or (is_go and not ran and not log.has_go_package):
        return "The passing run ran no tests."
    if failed.tests_run and ran is None:
        return f"The passing run reports no tests; the failing run ran {failed.tests_run}."
    if failed.tests_run and ran is not None and ran < failed.tests_run:
        return f"The passing run ran {ran} tests; the failing run ran {failed.tests_run}."
    missing = [f for f in map(_test_file, tests) if f and base_name(f) not in log.files]
    if log.files and missing:
        return f"The passing run lists its test files, and {missing[0]} is not among them."
    absent = [test for test in _not_among(tests, log.passed) if _is_one_test(test)]
    if absent and len(log.passed) == ran:
        return f"The passing run lists its tests, and {absent[0].test_name} is not among them."
    return ""


def names_failed_tests(failed: Diagnosis, passing_log: Log) -> bool:
    """Whether tests failed, and a green log names every one of them as passed."""
    tests = [failure for failure in failed.failures if failure.test_name]
    log = _read_passing_log(tests[:_MAX_TESTS_FOLLOWED], passing_log)
    return bool(tests) and not log.skipped and not _not_among(tests, log.passed)


def _read_passing_log(tests: Sequence[FailureInfo], passing_log: Log) -> _PassingLog:
    names = {_short_name(test.test_name): test.test_name for test in tests}
    patterns = {_PASSED_TEST[test.tool] for test in tests if test.tool in _PASSED_TEST}
    log, counts = _PassingLog(), list[int]()
    for block in read_blocks(passing_log):
        text = without_prefixes(block.decode(errors="replace"))
        counts += (sum(map(_count, find_all(mark.pattern, text))) for mark in tallies_in(text))
        passed = (found["name"] for pattern in patterns for found in find_all(pattern, text))
        log.passed.update(name for name in passed if not matches(_NOT_A_TEST, name))
        log.files.update(base_name(found["file"]) for found in find_all(_LISTED_FILE, text))
        log.has_go_package = log.has_go_package or matches(_GO_PACKAGE_PASSED, text)
        log.skipped = log.skipped or _skipped(names, text)
    log.tests_run = _total(counts)
    return log


def _not_among(tests: Sequence[FailureInfo], passed: set[str]) -> list[FailureInfo]:
    known = set(map(_comparable, passed))
    # Without its summary, pytest names a failed test as `Class.test`, with no file.
    known |= {name.partition(".py::")[2].replace("::", ".") for name in known}

    def is_known(test: FailureInfo) -> bool:
        words = _comparable(test.test_name).split(" ")
        # mocha puts the suites' names before a failed test's, with only a space between.
        starts = range(len(words) if test.tool == "mocha" else 1)
        return any(" ".join(words[start:]) in known for start in starts)

    return [test for test in tests if not is_known(test)]


def _comparable(name: str) -> str:
    steady = replace(_VARYING_PART, "", _short_name(name)).strip()
    is_go_subtest = matches(r"^Test\w*/", steady)
    return steady.partition("/")[0] if is_go_subtest else name_of_test(FailureInfo(steady))


def _is_one_test(test: FailureInfo) -> bool:
    return test.tool in _PASSED_TEST and not matches(_NOT_A_TEST, test.test_name)


def _skipped(names: dict[str, str], text: str) -> str:
    for name, full_name in names.items():
        for line in text.split("\n") if name in text else ():
            before, found, after = line.partition(name)
            is_whole = found and not any(c.isalnum() or c in "_[" for c in before[-1:] + after[:1])
            is_subtest = after.startswith("/")  # of Go's, which has a name of its own
            if is_whole and not is_subtest and matches(_SKIPPED, line):
                return full_name
    return ""


def _short_name(name: str) -> str:
    """A test's name without its suite's, which jest and vitest leave out of a test's own line."""
    return name.rpartition(" \u203a ")[2].rpartition(" > ")[2]


def _test_file(test: FailureInfo) -> str:
    if test.tool in ("pytest", "vitest"):
        file = test.test_name.partition("::")[0].partition(" ")[0]
        return file if matches(r"\.(?:py|[cm]?[jt]sx?)$", file) else ""
    is_spec = test.tool == "jest" and matches(r"\.(?:test|spec)\.|__tests__", test.file_path)
    return test.file_path if is_spec else ""
