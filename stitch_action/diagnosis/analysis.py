"""The steps of a diagnosis, in order."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from stitch_action.boundary import public
from stitch_action.diagnosis.baseline import Baseline
from stitch_action.diagnosis.blame import blamed_steps
from stitch_action.diagnosis.cleaning import cleaned, start_time
from stitch_action.diagnosis.commands import type_of_job, type_of_step
from stitch_action.diagnosis.diffs import printed_diff
from stitch_action.diagnosis.excerpt import choose_excerpt, short_excerpt
from stitch_action.diagnosis.go_output import with_test_output
from stitch_action.diagnosis.guesses import likely_place, typed_by_place, with_place
from stitch_action.diagnosis.hangs import with_hung_tests
from stitch_action.diagnosis.identity import fingerprint
from stitch_action.diagnosis.lines import Line, job_output, read_lines, subtracted
from stitch_action.diagnosis.merging import clipped, merge_reports
from stitch_action.diagnosis.parsing import Report, StepParser
from stitch_action.diagnosis.policy import as_policy
from stitch_action.diagnosis.scoring import score_lines
from stitch_action.diagnosis.steps import LogStep, failed_steps
from stitch_action.diagnosis.tallies import tests_run
from stitch_action.diagnosis.triage import triage
from stitch_action.diagnosis.unpacking import Log, unpacked
from stitch_action.diagnosis.versions import tool_versions
from stitch_action.failures import Diagnosis, ErrorType, FailureInfo

DEFAULT_MAX_CHARS = 7000
_MAX_CAUSE = 300
_STATED = 0.95  # the confidence in the runner's own word
_PRECISE = 0.8  # the least confidence that a tool's own format gives


class _Findings(NamedTuple):
    lines: Sequence[Line]
    steps: Sequence[LogStep]  # those that failed
    failed_step: LogStep  # the one that is blamed
    output: Sequence[Line]  # of all that failed
    reports: Sequence[Report]
    failures: Sequence[FailureInfo]
    is_precise: bool  # a tool's own format gave the failures


def diagnose(
    log: Log,
    *,
    max_chars: int = DEFAULT_MAX_CHARS,
    baseline: Baseline | None = None,
    command: str = "",
    timed_out: bool = False,
    guess_place: bool = False,
) -> Diagnosis:
    """`log` is text, a file or bytes in chunks: plain, gzipped or zipped. `command` printed it, if
    the log does not say, and `timed_out` is the forge's word. All that is returned is redacted.
    With `max_chars` of 0 it makes no excerpt.

    `guess_place` names a file where no tool's report does. That is for a reader: a repair compares
    failures to prove a fix, and a guess must not count there."""
    pieces = unpacked(log)
    head = next(pieces)
    lines = with_test_output(read_lines(cleaned(chain([head], pieces)), baseline))
    whole = _find(lines, failed_steps(lines))
    found = _find_new(whole, baseline) if baseline else whole
    step, output = found.failed_step, found.output
    by_command = None if found.is_precise else _type_by_command(lines, step, command)
    classification = triage(found.failures, found.is_precise, output, step, by_command)
    scores = cache(partial(score_lines, found.lines, found.steps, found.reports))
    diagnosis = Diagnosis(
        error_type=classification.error_type,
        confidence=classification.confidence,
        failures=tuple(found.failures),
        excerpt=choose_excerpt(lines, scores(), max_chars) if max_chars else "",
        # Of the whole log: the next run may have another baseline, or none.
        fingerprint=fingerprint(whole.failures, whole.output, whole.failed_step.command),
        cause=clipped(classification.cause, _MAX_CAUSE),
        failed_command=step.command,
        tool_versions=tool_versions(lines),
        printed_diff=printed_diff(output, found.reports),
        tests_run=tests_run(lines),
        short_excerpt=short_excerpt(lines, found.steps, scores()) if max_chars else "",
        logged_at=start_time(head),
    )
    diagnosis = with_hung_tests(diagnosis, whole.output, timed_out)
    diagnosis = as_policy(diagnosis, output, found.is_precise)
    if place := likely_place(diagnosis, found.lines, found.steps, scores):
        diagnosis = typed_by_place(diagnosis, place)
    return with_place(diagnosis, place) if place and guess_place else diagnosis


def _find(lines: Sequence[Line], failed: Sequence[LogStep]) -> _Findings:
    parsed = {step: StepParser(lines, step).reports() for step in failed}
    reported = {step for step, found in parsed.items() if any(not r.format.vague for r in found)}
    blamed = blamed_steps(lines, failed, reported)
    precise = [step for step in blamed if step in reported]
    reports = [report for step in precise or blamed for report in parsed[step]]
    failed_step = (precise or blamed)[0]
    steps = [step for step in failed if step in blamed]
    output = [lines[n] for step in steps for n in step.output]
    return _Findings(
        lines, steps, failed_step, output, reports, merge_reports(reports), bool(precise)
    )


def _find_new(whole: _Findings, baseline: Baseline) -> _Findings:
    """Without what the passing run also printed, unless that leaves nothing to blame."""
    lines = subtracted(whole.lines, baseline)
    changed = [step for step in whole.steps if job_output([lines[n] for n in step.output])]
    return _find(lines, changed) if changed else whole


def _type_by_command(lines: Sequence[Line], step: LogStep, command: str) -> ErrorType | None:
    output = lines[step.output.start : step.output.stop]
    return type_of_step(step.command or command, output) or type_of_job(lines)


def is_certain(found: Diagnosis) -> bool:
    """Whether a baseline could add nothing: the runner or a rule says what failed, or a tool's
    own report agrees with the failed command."""
    if found.policy or (found.error_type.is_transient and found.confidence >= _STATED):
        return True
    expected = type_of_step(found.failed_command, ())
    if expected is None or found.confidence < _PRECISE or found.error_type.is_transient:
        return False
    # Code that does not build fails any command.
    is_alike = found.error_type.is_test_failure == expected.is_test_failure
    return is_alike or found.error_type == ErrorType.BUILD


@public
def parse_ci_log(text: str | Path) -> list[FailureInfo]:
    """The failures that a CI log, or a tool's plain output, reports. A file is streamed."""
    return list(diagnose(text, max_chars=0, guess_place=True).failures)
