"""The steps of a diagnosis, in order."""

from stitch_action.boundary import public
from stitch_action.diagnosis.diffs import printed_diff
from stitch_action.diagnosis.excerpt import choose_excerpt
from stitch_action.diagnosis.identity import fingerprint
from stitch_action.diagnosis.lines import read_lines
from stitch_action.diagnosis.merging import clipped, merge_reports
from stitch_action.diagnosis.parsing import StepParser
from stitch_action.diagnosis.scoring import score_lines
from stitch_action.diagnosis.steps import failed_steps
from stitch_action.diagnosis.tallies import tests_run
from stitch_action.diagnosis.triage import triage
from stitch_action.diagnosis.unpacking import Log
from stitch_action.diagnosis.versions import tool_versions
from stitch_action.failures import Diagnosis, FailureInfo

DEFAULT_MAX_CHARS = 7000
_MAX_CAUSE = 300


def diagnose(log: Log, *, max_chars: int = DEFAULT_MAX_CHARS) -> Diagnosis:
    """`log` is text, or its bytes in chunks, plain or gzipped. All that is returned is redacted."""
    lines = read_lines(log)
    steps = failed_steps(lines)
    found = [(step, report) for step in steps for report in StepParser(lines, step).reports()]
    precise = [(step, report) for step, report in found if not report.format.vague]
    reports = [report for _, report in precise or found]
    failed_step = precise[0][0] if precise else steps[0]
    output = [lines[n] for step in steps for n in step.output]
    failures = merge_reports(reports)
    classification = triage(failures, bool(precise), output, failed_step)
    return Diagnosis(
        error_type=classification.error_type,
        confidence=classification.confidence,
        failures=tuple(failures),
        excerpt=choose_excerpt(lines, score_lines(lines, steps, reports), max_chars),
        fingerprint=fingerprint(failures, output, failed_step.command),
        cause=clipped(classification.cause, _MAX_CAUSE),
        failed_command=failed_step.command,
        tool_versions=tool_versions(lines),
        printed_diff=printed_diff(output, reports),
        tests_run=tests_run(lines),
    )


@public
def parse_ci_log(text: str) -> list[FailureInfo]:
    """The failures that a CI log, or a tool's plain output, reports."""
    return list(diagnose(text).failures)
