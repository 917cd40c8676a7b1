"""Tells a fault in how a job is set up from one in the code: it lacks a secret, a right, a path
or a program."""

from collections.abc import Sequence

from stitch_action.diagnosis.lines import Line
from stitch_action.diagnosis.patterns import matches, replace
from stitch_action.diagnosis.scoring import error_weight
from stitch_action.diagnosis.signals import set_up as wordings
from stitch_action.diagnosis.signals.errors import ASSERTION
from stitch_action.diagnosis.steps import LogStep
from stitch_action.failures import ErrorType, FailureInfo

_STATED_REACH = 25  # lines
_LAST_LINES = 12
_MANY_TESTS = 3
_MAX_FAILURES = 100


def stated_fault(failures: Sequence[FailureInfo], closing: Sequence[Line]) -> str:
    """The line in which a tool says so. Its report may stand far above its closing advice."""
    said = [each.error_message for each in failures[-1:]]
    said += [line.text.strip() for line in closing[-_STATED_REACH:]]
    return next((text for text in reversed(said) if _says(wordings.STATED, text)), "")


def stopped_by_set_up(failures: Sequence[FailureInfo], step: LogStep) -> FailureInfo | None:
    """The first of a job's failed tests or tasks, if most of them raised such an error."""
    if not step.command:
        return None
    failures = failures[:_MAX_FAILURES]
    raised = [each for each in failures if each.test_name or not each.file_path]
    # A test or two may be about access themselves.
    are_few_tests = len(raised) < _MANY_TESTS and any(each.test_name for each in raised)
    patterns = wordings.STATED if are_few_tests else wordings.STATED + wordings.NO_ACCESS
    stopped = [each for each in raised if _has_raised(patterns, each)]
    return stopped[0] if 2 * len(stopped) > len(failures) else None


def script_lacks_access(exception: FailureInfo, step: LogStep) -> bool:
    return bool(step.command) and (step.lacks_secret or _has_raised(wordings.NO_ACCESS, exception))


def seems_set_up_wrong(
    closing: Sequence[Line], cause: str, step: LogStep, by_command: ErrorType | None
) -> bool:
    """By a step's last words, where no format reads them."""
    # A tool that is known to check or build gives much advice, which blames nothing.
    said = last_words([line for line in closing if error_weight(line) or not by_command], cause)
    if _says(wordings.NO_ACCESS + wordings.MISUSE, said) or (step.lacks_secret and not by_command):
        return True
    # What a build cannot find is most often the project's own file.
    return by_command != ErrorType.BUILD and _says(wordings.NOT_THERE, said)


def last_words(closing: Sequence[Line], cause: str) -> str:
    said = [line.text for line in closing if "warning" not in line.kinds]
    return "\n".join([cause, *said[-_LAST_LINES:]])


def _has_raised(patterns: Sequence[str], failure: FailureInfo) -> bool:
    said = f"{failure.error_type} {failure.error_message}"
    return _says(patterns, said) and not matches(ASSERTION, said)


def _says(patterns: Sequence[str], text: str) -> bool:
    text = replace(wordings.NOT_A_SECRET, "", text)
    return any(matches(pattern, text) for pattern in patterns)
