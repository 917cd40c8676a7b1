"""Names the tests that had started, and not finished, when a job was stopped."""

from collections.abc import Sequence
from dataclasses import replace

from stitch_action.diagnosis.identity import fingerprint
from stitch_action.diagnosis.lines import Line
from stitch_action.diagnosis.patterns import find, matches
from stitch_action.failures import Diagnosis, ErrorType, FailureInfo

MAX_NAMED = 3
_LINES_READ = 2000
_START = "|".join(
    (
        r"^(?P<test>\S+\.py::[^\s\[]+(?:\[.*?\])?)(?: |$)",  # pytest -v
        r"^\w+ \((?P<test>\w+(?:\.\w+)+)\)",  # unittest -v
        r"^=== (?:RUN|CONT) +(?P<test>\S+)",  # go test -v
        r"^test (?P<test>\S+) (?:\.\.\.|has been running for over)",  # cargo test
        r"^ +SLOW \[> *[\d.]+s\] .* (?P<test>\S+)$",  # cargo nextest
        r"^(?:\[INFO\] )?Running (?P<test>\w+(?:\.\w+)*\.[A-Z]\w+)$",  # Maven
        r"^(?P<test>\S+ > .+) STARTED$",  # Gradle
        r"^ +Start +\d+: (?P<test>\S+)",  # CTest
        r"^\[ RUN +\] (?P<test>\S+)",  # GoogleTest
        r"^Test '(?P<test>.+)' started",  # PHPUnit --debug
        r"^ ?RUNS +(?P<test>\S+)",  # jest
    )
)
_VERDICT = (
    r"(?:ok|OK|PASS(?:ED)?|Passed|X?FAIL(?:ED)?|Failed|XPASS|ERROR|SKIP(?:PED)?|skipped|ignored)"
)
_END = rf"\b{_VERDICT}\b|^=== PAUSE |Tests run: |' ended$"
# A verdict that names no test, because the test printed something after its name.
_BARE_END = rf"(?:^|\.\.\. ){_VERDICT}\b(?: +\[ *\d+%\]| '.*')?$|^Tests run: "
_TEST_FILE = r"^(?P<file>\S+\.py) [.sxXFE]*(?: +\[ *\d+%\])?$"  # pytest without -v
_RUNNER = (
    r"##\[|section_(?:start|end):|WARNING: \w+ could not run to completion|ERROR: Job failed"
    r"|Terminated$"
)


def with_hung_tests(diagnosis: Diagnosis, output: Sequence[Line], timed_out: bool) -> Diagnosis:
    """`output` is the failed step's. `timed_out` is the forge's word, which a log may lack."""
    recent = output[-_LINES_READ:]
    is_stopped = diagnosis.error_type == ErrorType.INFRA and any(
        "stopped" in line.kinds for line in recent
    )
    if not (timed_out or is_stopped):
        return diagnosis
    printed = [text for line in recent if (text := _printed(line)).strip()]
    ending = "ran into its time limit" if timed_out else "was stopped"
    hung = _unfinished(printed, f"It was still running when the job {ending}.")
    if not (hung or timed_out):
        return diagnosis
    names = ", ".join(each.test_name or f"a test in {each.file_path}" for each in hung)
    last_words = f" Its last line was: {printed[-1].strip()}" if printed else ""
    return replace(
        diagnosis,
        error_type=ErrorType.INFRA,
        confidence=0.95 if timed_out else diagnosis.confidence,
        failures=tuple(hung),
        cause=f"The job {ending} in {names}." if hung else f"The job {ending}.{last_words}"[:300],
        fingerprint=fingerprint(hung, [], diagnosis.failed_command),
    )


def _printed(line: Line) -> str:
    """The line less the runner's own words, which it may add to one that a test left open."""
    found = find(rf"^(?P<own>.*?)(?:{_RUNNER})", line.shown)
    return line.text if found is None else found.get("own", "")


def _unfinished(printed: Sequence[str], message: str) -> list[FailureInfo]:
    running: list[str] = []
    last_file = ""
    for text in printed:
        started = (find(_START, text) or {}).get("test", "")
        rest = text.replace(started, "") if started else text
        if started and started not in running:
            running.append(started)
        if running and matches(_END, rest):
            if named := [name for name in running if name in text]:
                running.remove(max(named, key=len))
            elif matches(_BARE_END, text):
                running.pop()
        last_file = (find(_TEST_FILE, text) or {}).get("file", last_file)
    # Go's parent test is still running only because its subtest is.
    names = [name for name in running[-50:] if not any(o.startswith(f"{name}/") for o in running)]
    hung = FailureInfo(error_message=message, category=ErrorType.INFRA)
    in_file = [replace(hung, file_path=last_file)] if last_file else []
    return [replace(hung, test_name=name) for name in names[-MAX_NAMED:]] or in_file
