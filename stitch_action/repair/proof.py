"""The rules of local proof: the same failure, seen failing and then seen passing.

A test must fail twice in a row without the patch, and then pass twice in a row with it. The failed
tests alone will do for all of these runs but one pass. Nothing here runs a check; verifier.py does,
and asks these functions what the runs show.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from stitch_action.diagnosis import diagnose, doubt_about_pass, failures_beyond, same_failure
from stitch_action.diagnosis.identity import name_of_test
from stitch_action.diagnosis.policy import names_code
from stitch_action.failures import Diagnosis, ErrorType
from stitch_action.repair.failed_checks import trend

_TIME = re.compile(r"\d+[.:]\d+|\d+ ?m?s\b")
_ADDRESS_OR_PATH = re.compile(r"0x\w+|\S*[/\\]\S*")


def may_be_flaky(failure: Diagnosis) -> bool:
    """Whether one run is too little. Linters, type checkers and compilers give the same answer
    every time; anything else, an unknown tool included, may be a test."""
    kind = failure.error_type
    is_steady = not failure.is_unclear and (kind.is_light or kind == ErrorType.COMPLEX_TYPE)
    return bool(failed_tests(failure)) or not is_steady


def failed_tests(failure: Diagnosis) -> set[str]:
    return {name_of_test(each) for each in failure.failures if each.test_name}


def failed_both_times(first: Diagnosis, second: Diagnosis) -> Diagnosis | None:
    """`first`, less the tests that did not fail again. None if the second failure is another."""
    if first.error_type.is_transient != second.error_type.is_transient:
        return None
    if not failed_tests(first):
        # Output in an unknown format may differ in every run, by a seed or a temporary name.
        is_unread = not first.failures and not second.failures
        return first if is_unread or same_failure(first, second) else None
    common = failed_tests(first) & failed_tests(second)
    kept = tuple(f for f in first.failures if not f.test_name or name_of_test(f) in common)
    return replace(first, failures=kept) if common else None


def fails_alike(alone: Diagnosis, logged: Diagnosis) -> bool:
    """Whether a part of a check, run alone, shows just what the whole did. A test that says
    something else may need those that run before it."""

    def said(diagnosis: Diagnosis) -> set[str]:
        messages = (each.error_message for each in diagnosis.failures if each.test_name)
        return {_TIME.sub("", _ADDRESS_OR_PATH.sub("", message)) for message in messages}

    differs = failures_beyond(alone, logged) or failures_beyond(logged, alone)
    return bool(alone.failures) and not differs and said(alone) == said(logged)


def gets_nowhere(before: Diagnosis, after: Diagnosis) -> bool:
    """Whether a part that was run alone names a test or a file again, and fixes none."""
    is_plain = names_code(after) and not after.error_type.is_transient
    return is_plain and trend(before, after) != "better"


def matches_log(output: str, part: Diagnosis, logged: Diagnosis) -> bool:
    """Whether a whole check that passes ran as much as it did in the log, which must say so."""
    if part.names_a_test and logged.tests_run is None and diagnose(output).tests_run:
        return False
    return not doubt_about(output, [replace(part, tests_run=logged.tests_run)])


def shows_nothing_new(failure: Diagnosis, known: Diagnosis) -> bool:
    """Whether it shows nothing that `known` does not. Output that names no failure must repeat
    the other's lines, apart from times."""
    if failure.failures:
        return not failures_beyond(failure, known)
    ours, theirs = (set(_TIME.sub("", each.excerpt).splitlines()) for each in (failure, known))
    return failure.fingerprint == known.fingerprint and ours <= theirs


def without(failures: Sequence[Diagnosis], known: Diagnosis | None) -> list[Diagnosis]:
    """What is left of each, once the failures in `known` are taken out."""
    if known is None:
        return list(failures)
    beyond = (each for each in failures if not shows_nothing_new(each, known))
    return [replace(each, failures=tuple(failures_beyond(each, known))) for each in beyond]


def doubt_about(output: str, failures: Sequence[Diagnosis], *, whole_suite: bool = True) -> str:
    """Why a passing run does not show that these failures are gone; "" if it does."""
    expected = failures if whole_suite else [replace(each, tests_run=None) for each in failures]
    return next(filter(None, (doubt_about_pass(each, output) for each in expected)), "")


def unseen_tests(logged: Diagnosis, seen: Sequence[Diagnosis]) -> list[str]:
    """The tests that failed in a log and not here. Their passing here proves nothing."""
    here = set[str]().union(*map(failed_tests, seen))
    tests = (each for each in logged.failures if each.test_name)
    return list(dict.fromkeys(each.test_name for each in tests if name_of_test(each) not in here))


def unseen_files(logged: Diagnosis, seen: Sequence[Diagnosis], files: Collection[str]) -> list[str]:
    """The project's files that a log blames, outside tests, and that no run here blamed."""
    here = {failure.file_path for each in seen for failure in each.failures}
    blamed = {each.file_path for each in logged.failures if not each.test_name}
    return sorted((blamed - here).intersection(files))
