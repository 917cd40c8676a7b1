"""Decides what kind of failure a log shows, and how sure the rules are."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from stitch_action.diagnosis.commands import STATIC_CHECKS
from stitch_action.diagnosis.hints import have_tests_failed, likely_cause, likely_type
from stitch_action.diagnosis.lines import Line, job_output
from stitch_action.diagnosis.marks import signals_in
from stitch_action.diagnosis.patterns import matches
from stitch_action.diagnosis.set_up import (
    script_lacks_access,
    seems_set_up_wrong,
    stated_fault,
    stopped_by_set_up,
)
from stitch_action.diagnosis.signals.errors import ASSERTION
from stitch_action.diagnosis.steps import LogStep
from stitch_action.failures import UNSURE, ErrorType, FailureInfo

# Where kinds are mixed, the first of these that is present names the log: code that does not
# build fails its tests too, and the hardest failure decides which model is needed.
_PRECEDENCE = (
    ErrorType.BUILD,
    ErrorType.LOGIC_ERROR,
    ErrorType.TEST_CONTRACT,
    ErrorType.COMPLEX_TYPE,
    ErrorType.SIMPLE_TYPE,
    ErrorType.CONFIG_CI,
    ErrorType.LINT,
    ErrorType.FORMAT,
)
_CLOSING_LINES = 60
_HEAP_REACH = 300  # lines: the JVM follows the error with long traces
_LOOPBACK = r"localhost|127\.0\.0\.1|\[::1\]|::1:|0\.0\.0\.0"
# Errors of the machine that can fail a correct test. A refused or timed-out connection is not
# here: tests raise those on purpose.
_TRANSIENT_ERROR = (
    r"Temporary failure in name resolution|EAI_AGAIN|EADDRINUSE|[Aa]ddress already in use"
    r"|[Nn]o space left on device|ENOSPC"
)
_SIMULATED = rf"(?i:mock|side_effect|monkeypatch)|(?:raise|throw) .*(?:{_TRANSIENT_ERROR})"


class Classification(NamedTuple):
    error_type: ErrorType
    confidence: float
    cause: str


def triage(
    failures: Sequence[FailureInfo],
    precise: bool,
    output: Sequence[Line],
    step: LogStep,
    by_command: ErrorType | None,
) -> Classification:
    """`precise` says that a tool's own format gave the failures; `output` is the failed steps';
    `by_command` is the type that the failed command stands for."""
    # A full disk breaks a build in many ways, and may be named long before the end.
    if (evidence := _last_line("disk full", output)) and _is_disk_failure(failures, output):
        return Classification(ErrorType.INFRA, 0.85, evidence)
    if (evidence := _last_line("heap full", output)) and _is_heap_failure(failures, output):
        return Classification(ErrorType.INFRA, 0.85, evidence)
    # No patch fixes a compiler that crashed, and a stale cache or too little memory often did it.
    if (evidence := _last_line("crashed", output)) and not any(each.test_name for each in failures):
        return Classification(ErrorType.INFRA, 0.7, evidence)
    if precise and any(each.file_path or each.test_name for each in failures):
        found = _as_transient(failures) or _as_set_up(failures, step)
        return found or _by_category(failures, 0.95)
    noise = ("harmless", "library frame")
    closing = [line for line in output if line.text.strip() and line.kinds.isdisjoint(noise)]
    closing = closing[-_CLOSING_LINES:]
    if found := _by_environment(failures, precise, _after_tests(output, closing)):
        return found
    if step.failed_before_script:
        return Classification(ErrorType.INFRA, 0.75, "The job failed before its script began.")
    if precise:
        return _as_set_up(failures, step) or _by_category(failures, 0.85)
    return _without_format(failures, closing, step, by_command)


def _after_tests(output: Sequence[Line], closing: Sequence[Line]) -> list[Line]:
    """Without the network errors that tests logged and went on from."""
    later = {line.shown for line in takewhile(lambda line: "tally" not in line.kinds, output[::-1])}
    return [line for line in closing if "network" not in line.kinds or line.shown in later]


def _is_disk_failure(failures: Sequence[FailureInfo], output: Sequence[Line]) -> bool:
    """Whether the disk was full, rather than a test or a linter quoting those words."""
    unexplained = (ErrorType.BUILD, ErrorType.UNKNOWN)
    if any(each.test_name or each.category not in unexplained for each in failures):
        return _as_transient(failures[-1:]) is not None and not failures[-1].test_name
    evidence = any("disk full" in line.kinds and "harmless" not in line.kinds for line in output)
    is_build = any(each.tool and each.category == ErrorType.BUILD for each in failures)
    closing = () if is_build else output[-_CLOSING_LINES:]
    return evidence and not have_tests_failed(closing)


def _is_heap_failure(failures: Sequence[FailureInfo], output: Sequence[Line]) -> bool:
    """Whether memory ran out and stopped the job, or failed most of what failed."""
    in_code = [each for each in failures if each.test_name or (each.tool and each.file_path)]
    if not in_code:
        return bool(_last_line("heap full", job_output(output)[-_HEAP_REACH:]))
    starved = [
        each
        for each in in_code
        if _mentions("heap full", each)
        and not matches(ASSERTION, f"{each.error_type} {each.error_message}")
        and not matches(_SIMULATED, each.stack_trace)
    ]
    return 2 * len(starved) > len(in_code)


def _as_transient(failures: Sequence[FailureInfo]) -> Classification | None:
    """Classifies failures that point into the code but all come from the machine or network."""
    for failure in failures:
        evidence = f"{failure.error_type} {failure.error_message}"
        is_download = failure.tool == "go build" and _mentions("network", failure)
        if not is_download and not matches(_TRANSIENT_ERROR, evidence):
            return None
        if matches(ASSERTION, evidence) or matches(_SIMULATED, failure.stack_trace):
            return None
        if failure.category.is_light and failure.category != ErrorType.BUILD:
            return None
    first = failures[0]
    return Classification(
        ErrorType.FLAKY if first.test_name else ErrorType.INFRA, 0.7, first.summary
    )


def _as_set_up(failures: Sequence[FailureInfo], step: LogStep) -> Classification | None:
    first = stopped_by_set_up(failures, step)
    return Classification(ErrorType.CONFIG_CI, UNSURE, first.summary) if first else None


def _by_category(failures: Sequence[FailureInfo], confidence: float) -> Classification:
    kinds = {failure.category for failure in failures}
    tests = [failure.category for failure in failures if failure.test_name]
    # A few tests that cannot import something do not make the others' failures a build's.
    is_only_in_tests = all(f.test_name for f in failures if f.category == ErrorType.BUILD)
    if is_only_in_tests and 2 * tests.count(ErrorType.BUILD) < len(tests):
        kinds.discard(ErrorType.BUILD)
    kind = next(each for each in _PRECEDENCE if each in kinds)
    first = max((f for f in failures if f.category == kind), key=lambda f: bool(f.error_message))
    if not kind.is_light:
        confidence -= 0.1  # each has a sibling type, and the line between them is a judgement
    elif not all(each.is_light for each in kinds):
        confidence -= 0.2
    others = f" (and {len(failures) - 1} more)" if len(failures) > 1 else ""
    tool = f"{first.tool}: " if first.tool else ""
    return Classification(kind, round(confidence, 2), f"{tool}{first.summary}{others}")


def _by_environment(
    failures: Sequence[FailureInfo], precise: bool, closing: Sequence[Line]
) -> Classification | None:
    """A fault of the runner, the network or the CI's set-up."""
    errors = [line for line in closing if "warning" not in line.kinds]
    if evidence := _last_line("misconfigured", errors):
        return Classification(ErrorType.CONFIG_CI, 0.8, evidence)
    if evidence := _last_line("runner", closing):
        return Classification(ErrorType.INFRA, 0.95, evidence)
    if have_tests_failed(closing):
        return None
    if evidence := stated_fault(failures, errors):
        return Classification(ErrorType.CONFIG_CI, 0.75, evidence)
    if evidence := _last_line("exhausted", errors):
        return Classification(ErrorType.INFRA, 0.85, evidence)
    # pip only warns of a dead index, and then blames the requirement.
    index_is_dead = any("(from versions: none)" in each.error_message for each in failures)
    evidence = _last_line("network", closing if index_is_dead else errors)
    if evidence and (index_is_dead or _is_network_failure(evidence, failures, precise, closing)):
        return Classification(ErrorType.INFRA, 0.85, evidence)
    if evidence := _last_line("stopped", closing):
        # Or the code hangs; a re-run will tell.
        return Classification(ErrorType.INFRA, 0.65, evidence)
    return None


def _is_network_failure(
    evidence: str, failures: Sequence[FailureInfo], precise: bool, closing: Sequence[Line]
) -> bool:
    if precise:
        return any(_mentions("network", failure) for failure in failures)
    if matches(_LOOPBACK, evidence):
        return False
    # An error in the project's own code, after the network's, is the one that stopped the job.
    placed = [failure for failure in failures if failure.file_path and failure.error_message]
    if not placed or _mentions("network", placed[-1]):
        return True
    if placed[-1].category == ErrorType.BUILD and not placed[-1].error_type:
        return False  # a compiler quotes the source after its error
    newest_first = (line for line in reversed(closing) if line.marks)
    words = placed[-1].error_message[:40]
    return next(
        "network" in line.kinds
        for line in newest_first
        if "network" in line.kinds or words in line.text
    )


def _last_line(kind: str, lines: Sequence[Line]) -> str:
    marked = (line.text.strip() for line in reversed(lines) if kind in line.kinds)
    return next((text for text in marked if not matches(ASSERTION, text)), "")


def _mentions(kind: str, failure: FailureInfo) -> bool:
    evidence = f"{failure.error_type}\n{failure.error_message}\n{failure.stack_trace}"
    return any(mark.kind == kind for mark in signals_in(evidence))


def _without_format(
    failures: Sequence[FailureInfo],
    closing: Sequence[Line],
    step: LogStep,
    by_command: ErrorType | None,
) -> Classification:
    """Where no tool's format fits: by the general forms, by the command, or by words."""
    typed = [failure for failure in failures if failure.category != ErrorType.UNKNOWN]
    cause = likely_cause(typed or failures, closing)
    # A formatter or a linter may object by raising an exception.
    if by_command in STATIC_CHECKS and all(each.category.is_test_failure for each in typed):
        is_blamed = any(each.file_path for each in failures)
        if not is_blamed and seems_set_up_wrong(closing, cause, step, by_command):
            return Classification(ErrorType.CONFIG_CI, UNSURE, cause)
        return Classification(by_command, 0.75, cause)
    if not typed:
        return Classification(*likely_type(failures, closing, step, cause, by_command), cause)
    is_raised = all(each.category == ErrorType.LOGIC_ERROR for each in typed)
    if is_raised and not by_command and script_lacks_access(typed[-1], step):
        return Classification(ErrorType.CONFIG_CI, UNSURE, cause)
    is_build = all(each.category == ErrorType.BUILD for each in typed)
    if is_build and (found := _as_set_up(typed, step)):
        return found
    unparsable = typed[0].error_type == "SyntaxError" and typed[0].file_path
    return _by_category(typed, 0.9 if unparsable else 0.75)
