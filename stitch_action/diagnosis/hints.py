"""Guesses the type and the cause of a failure that no format reads."""

from collections import Counter
from collections.abc import Sequence

from stitch_action.diagnosis.commands import commands_in, only_sets_up
from stitch_action.diagnosis.fallback import type_by_owner
from stitch_action.diagnosis.lines import Line, job_output, shape
from stitch_action.diagnosis.paths import is_library
from stitch_action.diagnosis.patterns import matches
from stitch_action.diagnosis.scoring import error_weight
from stitch_action.diagnosis.set_up import last_words, seems_set_up_wrong
from stitch_action.diagnosis.steps import LogStep
from stitch_action.failures import GUESSED, UNSURE, ErrorType, FailureInfo
from stitch_action.tools import FORMATTER_NAMES

# "Attempt 3 failed", and Xcode's count of its commands.
_COUNTS_NO_TESTS = r"(?i)\b(?:attempt|try) \d|^\(\d+ failures?\)$"
_TESTS_FAILED = (
    r"(?i:\b[1-9]\d* (?:tests? |specs? )?(?:failed|failing|failures?)\b|\bfailures?[:=] ?[1-9]"
    r"|assertion ?(?:error|failed)|failed assert"
    r"|^tests: \d+.* errors: [1-9]|\d+ assertions, .* [1-9]\d* errors)|^\s*not ok \d|^\W*FAIL\b"
)
# (pattern, type), in the failed step's closing lines.
_OUTCOMES = (
    (r"(?i)\b[1-9]\d* (?:\w+ ){0,2}vulnerabilit|\bCVE-\d{4}-\d", ErrorType.BUILD),
    (r"^FAIL\s.* \[(?:build|setup) failed\]", ErrorType.BUILD),
    (_TESTS_FAILED + r"|(?i:\btests? failed|failed tests?\b)", ErrorType.LOGIC_ERROR),
    (r"(?i)compil(?:ation|e) ?(?:error|failed|failure)|could not compile", ErrorType.BUILD),
    (r"^ninja: build stopped|ld returned \d+ exit status", ErrorType.BUILD),
    (r"(?i)could not (?:resolve|find) (?:artifact|dependenc)", ErrorType.BUILD),
)
_BUILD_FAILED = (
    r"(?i)\bbuild(?: process| command)? (?:has )?failed|failed to (?:build|compile|solve)"
    r"|error occurred prerendering|linker command failed|version solving failed"
    r"|no matching versions?\b|unable to resolve (?:module|dependenc)"
)
_SEARCHES = r"\bgrep (?:-\w+ )*-\w*[rR]|\bgit grep\b"
_MENTIONS = (
    (
        rf"(?i)\b(?:{'|'.join(FORMATTER_NAMES)})\b|(?:go|rust|cargo |terraform )fmt"
        r"|(?:not|incorrectly|must be) formatted",
        ErrorType.FORMAT,
    ),
    (r"(?i)\b(?:es|ts|style|markdown|swift|kt|hado)?lint(?:er|ing)?\b", ErrorType.LINT),
    (r"\b(?:is|are) (?:out of (?:date|sync)|not up.to.date)", ErrorType.LINT),
)


def likely_type(
    failures: Sequence[FailureInfo],
    closing: Sequence[Line],
    step: LogStep,
    cause: str,
    by_command: ErrorType | None,
) -> tuple[ErrorType, float]:
    """With its confidence. What a log says happened outweighs its command, and that a mention."""
    verdicts = (line.text for line in closing if not matches(_COUNTS_NO_TESTS, line.text))
    text = "\n".join([cause, *verdicts])
    if kind := next((kind for pattern, kind in _OUTCOMES if matches(pattern, text)), None):
        return kind, 0.55
    if only_sets_up(step.command):
        return ErrorType.CONFIG_CI, GUESSED
    if matches(_SEARCHES, step.command) and not commands_in(step.command):
        return ErrorType.LINT, UNSURE
    if seems_set_up_wrong(closing, cause, step, by_command):
        return ErrorType.CONFIG_CI, UNSURE
    if by_command:
        return by_command, GUESSED
    text = f"{step.command}\n{text}"
    if kind := next((kind for pattern, kind in _MENTIONS if matches(pattern, text)), None):
        return kind, 0.55
    if matches(_BUILD_FAILED, last_words(closing, cause)):
        return ErrorType.BUILD, UNSURE
    if guess := _guess(failures, step.command):
        return guess, GUESSED
    if guess := type_by_owner(step.command, any(map(error_weight, job_output(closing)))):
        return guess, UNSURE
    return ErrorType.UNKNOWN, 0.3 if failures else 0.1


def have_tests_failed(lines: Sequence[Line]) -> bool:
    counts = (line.text for line in lines if matches(_TESTS_FAILED, line.text))
    return not all(matches(_COUNTS_NO_TESTS, text) for text in counts)


def _guess(failures: Sequence[FailureInfo], command: str) -> ErrorType | None:
    """Remarks on files are a linter's, and an exception in one is a bug."""
    remarks = [each for each in failures if each.file_path and not is_library(each.file_path)]
    if any(not (r.error_type or r.stack_trace or "fail" in r.error_message) for r in remarks):
        return ErrorType.LINT
    if any(each.error_type and each.stack_trace for each in remarks):
        return ErrorType.LOGIC_ERROR
    is_build = matches(r"\A\w+ (?:run )?build\S*\z", command)  # whatever its script does first
    return ErrorType.BUILD if is_build else None


def likely_cause(failures: Sequence[FailureInfo], closing: Sequence[Line]) -> str:
    """The rarest error: one that keeps repeating did not stop the job."""
    if failures:
        counts = Counter(shape(failure.error_message) for failure in failures)
        return min(failures, key=lambda failure: counts[shape(failure.error_message)]).summary
    evidence = job_output(closing)
    if not evidence:
        return "Nothing readable was printed."
    worst = max(evidence, key=error_weight)
    return (worst if error_weight(worst) else evidence[-1]).text.strip()
