"""The log as a model should see it: the project's own frames, and each cause once."""

import re
from collections.abc import Sequence

from stitch_action.diagnosis import PathIndex, diagnose
from stitch_action.diagnosis.go_output import with_test_output
from stitch_action.diagnosis.lines import marked_lines
from stitch_action.diagnosis.merging import clipped
from stitch_action.diagnosis.paths import is_library
from stitch_action.diagnosis.sampling import GAP
from stitch_action.failures import Diagnosis, FailureInfo
from stitch_action.languages.frames import frame_of
from stitch_action.text import listed

SMALL_LOG_CHARS = 2600
BRIEF_LOG_CHARS = 1000  # where the source needs the room
MAX_SUMMARIES, MAX_SUMMARY_CHARS = 3, 200
# Frames of several lines. One group of each holds its path.
_LONG_FRAME = re.compile(
    r"^(\S.*):\d+: in \S+\n(?:    .*\n)*"  # pytest
    r'|^  File "(.+)", line \d+.*\n(?:    .*\n)*'  # Python
    r"|^\S.*\n\t(\S+\.go):\d+ \+0x\w+\n",  # Go
    re.M,
)
# What a test runner prints beside its findings. The prompt has the test's file.
_PADDING = re.compile(
    r"^(?:(?:    .*)?\n){1,200}(?=(?:    .*\n){2}> )"  # pytest quotes a function from its start
    r"|^(?: +\d+ ?\|.*\n){1,3}(?=[ >]+\d+ ?\|.*\n +\| +\^+\n)"  # code before a caret
    r"|^ +\| +\^+$\n?(?: +\d+ ?\|.*\n?)*"  # and after it
    r"|^(?:(?:_ ){20,}_?|\u23af{20,}.*|\w+ = <[\w.<> ]+(?: at 0x\w+| testMethod=\w+)>)\n",
    re.M,
)
# With no line number after it, a path may be a value that a test compares.
_ABSOLUTE_PATH = re.compile(
    r"(?<![\w./])(?:file://)?/[\w./@+-]{1,400}+(?=(?::\[?|\(|\W{1,3}line )\d)"
)
_GAPS = re.compile(r"(?:^\[\.\.\.\]\n+){2,}", re.M)


def log_for_model(excerpt: str, diagnosis: Diagnosis, *, is_first_try: bool) -> str:
    log, failures = _without_library_frames(excerpt), diagnosis.failures
    are_all_tests = bool(failures) and all(failure.test_name for failure in failures)
    if are_all_tests:
        log = _without_passing_tests(log, "\n".join(each.stack_trace for each in failures))
        log = _PADDING.sub("", log)
    causes = {(failure.place, failure.error_message) for failure in failures}
    is_one_thing = len(causes) == 1 or are_all_tests
    if is_first_try and is_one_thing and len(log) > SMALL_LOG_CHARS:
        log = diagnose(log, max_chars=SMALL_LOG_CHARS).excerpt  # the rest repeats or quotes
    return _GAPS.sub(f"{GAP}\n", log)


def with_short_paths(log: str, index: PathIndex) -> str:
    """Without the runner's folder, which a log may repeat on every line."""

    def shortened(found: re.Match[str]) -> str:
        path = None if is_library(found[0]) else index.resolve(found[0])
        return path if path and found[0].endswith(f"/{path}") else found[0]

    return _ABSOLUTE_PATH.sub(shortened, log)


def _without_passing_tests(log: str, reports: str) -> str:
    """Annotations go too, since they repeat the report above them."""
    kept = []
    for line in with_test_output(marked_lines(log.split("\n"))):
        is_passing = line.kinds and line.kinds <= {"harmless", "tally"} and line.text not in reports
        kept.append(GAP if is_passing or line.shown.startswith("::error file=") else line.shown)
    return "\n".join(kept)


def reports_of(failures: Sequence[FailureInfo], *, is_brief: bool) -> str:
    """The tests' own reports, without the log around them; "" if they are too long, or if some
    failure has none. With `is_brief`, a line stands for each test after the first few."""
    if not all(each.test_name and each.stack_trace for each in failures):
        return ""
    room = BRIEF_LOG_CHARS if is_brief else SMALL_LOG_CHARS
    reports, others = list[str](), list[str]()
    for failure in failures:
        report = _PADDING.sub("", _without_library_frames(f"{failure.stack_trace}\n")).rstrip()
        if not others and len(report) <= (room if reports else SMALL_LOG_CHARS):
            reports.append(report)
            room -= len(report)
        elif reports and is_brief:
            others.append(clipped(failure.summary, MAX_SUMMARY_CHARS))
        else:
            return ""
    listing = "These fail too:\n" + listed(others, MAX_SUMMARIES, "\n")
    return "\n\n".join([*reports, listing] if others else reports)


def _without_library_frames(log: str) -> str:
    log = _LONG_FRAME.sub(
        lambda found: "" if any(map(is_library, found.groups(""))) else found[0], log
    )
    return "".join(line for line in log.splitlines(keepends=True) if not _is_library_frame(line))


def _is_library_frame(line: str) -> bool:
    """Only a line that holds nothing else counts: no message, and no source below it."""
    frame = frame_of(line.rstrip()) if re.match(r"\s*(at|from|#\d*) ", line) else None
    return frame is not None and is_library(frame.package or frame.path)
