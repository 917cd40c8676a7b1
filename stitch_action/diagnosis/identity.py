"""Fingerprints and compares failures, ignoring the machine, tool version and line number."""

import hashlib
from collections import Counter
from collections.abc import Sequence

from stitch_action.diagnosis.lines import Line, job_output, marked_lines
from stitch_action.diagnosis.paths import base_name, is_foreign, tidy_path
from stitch_action.diagnosis.patterns import find_all, replace
from stitch_action.diagnosis.scoring import error_weight
from stitch_action.failures import Diagnosis, ErrorType, FailureInfo

_FOLDERS = r"(?:[A-Za-z]:)?(?:[^\s'\"`(/\\]*[/\\])+"
# Addresses, hashes, times, versions and places. Other numbers may be the very difference.
_VOLATILE = (
    r"0x[0-9a-fA-F]+|\b[0-9a-f-]{12,}\b|\d+(?:\.\d+)+\w*|\d+ ?(?:ms|s|seconds)\b|:\d+|\bline \d+"
    r"|\d{4,}|\b(?:py|cp)\d+|\(from versions: .*|\. Did you mean.*| \([^()]*[/\\][^()]*\)$"
)
# A test may be named for its data file, by a path that starts with the machine's own folders.
_DATA_FILE = (
    r"([\[( '\"=-])(?:[A-Z]:)?(?:[/\\]+[\w.@+-]+){3,}?[/\\]+([\w.@+-]+)[/\\]+([\w@+-]+\.\w+)"
)
_QUOTED_NAME = r"['`](?P<name>[A-Za-z_][\w.]*)['`]"
_CLOSING_LINES = 3


def fingerprint(
    failures: Sequence[FailureInfo], output: Sequence[Line] = (), command: str = ""
) -> str:
    """A hash of the failures, or of the log's closing lines if no failure was parsed."""
    keys = {"|".join((_folder(each), *_key(each))) for each in failures}
    keys = keys or _closing_lines(output) or {_normalised(command)}
    return hashlib.sha256("\n".join(sorted(keys)).encode()).hexdigest()[:16]


def same_failure(a: Diagnosis, b: Diagnosis) -> bool:
    """Whether both logs show one failure in common: a replay may stop early, or find more."""
    if a.fingerprint == b.fingerprint:
        return True
    if a.failures or b.failures:
        return not set(map(_key, a.failures)).isdisjoint(map(_key, b.failures))
    ours, theirs = (marked_lines(d.excerpt.split("\n")) for d in (a, b))
    shorter, longer = sorted((ours, theirs), key=len)
    # A replay has none of the runner's lines, and a command may fail with no output.
    closing = _closing_lines(shorter)
    return closing <= {_normalised(line.text) for line in longer} if closing else a.cause == b.cause


def failures_beyond(diagnosis: Diagnosis, known: Diagnosis) -> list[FailureInfo]:
    """The failures that `known` lacks, or has fewer times."""
    left, beyond = Counter((_folder(each), _key(each)) for each in known.failures), []
    for failure in diagnosis.failures:
        left[key := (_folder(failure), _key(failure))] -= 1
        beyond += [failure] if left[key] < 0 else []
    return beyond


def _key(failure: FailureInfo) -> tuple[str, ...]:
    rule = failure.error_type.rpartition(".")[2]
    if failure.test_name:
        # Values and wording change with the platform; the names that an exception quotes do not.
        quoted = find_all(_QUOTED_NAME, replace(_VOLATILE, "", failure.error_message))
        names = [] if "Assert" in rule else sorted({each["name"] for each in quoted})
        return name_of_test(failure), rule, *names
    name = base_name(failure.file_path)
    if failure.category == ErrorType.FORMAT:
        return (name,) if name else (rule,)
    return (
        (name, rule) if rule == "SyntaxError" else (name, rule, _normalised(failure.error_message))
    )


def name_of_test(failure: FailureInfo) -> str:
    """A test's name, the same on every machine."""
    # Since Python 3.11, unittest repeats the method's name after its class's.
    method = failure.test_name.partition(" ")[0]
    name = failure.test_name.replace(f".{method})", ")")
    file, separator, rest = name.partition("::" if "::" in name else " > ")
    name = base_name(file) + separator + rest if "." in file else name
    return replace(r"0x[0-9a-fA-F]+|:\d+:\d+\b", "", replace(_DATA_FILE, r"\1\2/\3", name))


def _folder(failure: FailureInfo) -> str:
    """The failure's folder, to tell files of one name apart; empty for an absolute path."""
    path = tidy_path(
        failure.test_name.rpartition(".py::")[0] if failure.test_name else failure.file_path
    )
    return "" if is_foreign(path) else path.rpartition("/")[0]


def _closing_lines(lines: Sequence[Line]) -> set[str]:
    output = job_output(lines)
    errors = [line for line in output if error_weight(line)]
    return {
        _normalised(line.text) for line in errors[-_CLOSING_LINES:] + output[-_CLOSING_LINES:]
    } - {""}


def _normalised(text: str) -> str:
    return replace(
        r"[[:punct:]\s]+", " ", replace(_FOLDERS, "", replace(_VOLATILE, "", text))
    ).strip()
