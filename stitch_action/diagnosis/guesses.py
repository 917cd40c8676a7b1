"""Guesses the file to blame where no format gives one, from the lines that best show the cause."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import replace

from stitch_action.diagnosis.commands import only_sets_up
from stitch_action.diagnosis.lines import Line
from stitch_action.diagnosis.merging import clipped
from stitch_action.diagnosis.paths import base_name, is_library, tidy_path
from stitch_action.diagnosis.patterns import find_all, matches
from stitch_action.diagnosis.scoring import error_weight
from stitch_action.diagnosis.steps import LogStep
from stitch_action.failures import GUESSED, Diagnosis, ErrorType, FailureInfo
from stitch_action.languages import is_test_file
from stitch_action.languages.files import file_types

_LINES_READ = 80
_MAX_CHARS = 500
_ERROR_REACH = 2  # lines
_LINE_NUMBER_WEIGHT = 1.5
_WARNING_WEIGHT = 0.1
# `start` is what may stand before a file in a list, such as git's `M `.
_MENTION = (
    r"(?P<start>^[^\w./]*(?:\w{1,4} +|\w+: +)?)?(?:file://)?"
    r"(?P<file>(?:\b[A-Za-z]:[/\\]|\w+://)?[\w./\\@+-]*\w)"
    r"(?:(?::[ \[(]?|\(|['\"`]?,? (?:on |at )?line )(?P<line>\d{1,9})|(?P<end>['\"`:]| +\|))?"
)
_NOT_IN_REPOSITORY = (
    r"://|^/(?:etc|opt|usr|nix|proc)/|^(?:/(?:home|Users)/[^/]+|/root)?/\.|\.log$"
    r"|(?:^|/)(?:_temp|\.git|target|dist|reports|coverage|CMakeFiles)/"
)
# A command names its script, and progress names whatever is being read.
_BLAMES_NOTHING = (
    r"^[>+$]+ |: \*\*\* \[|^\W*(?:INFO|DEBUG)\b"
    r"|(?i:\bcommand\b|\bexit(?:ed)? (?:with|code|status)|^\W*running\b)"
)


def likely_place(
    diagnosis: Diagnosis, lines: Sequence[Line], steps: Sequence[LogStep], scores: Sequence[float]
) -> FailureInfo | None:
    """None if a failure already has a file, or if the type says that no file is to blame."""
    kind = diagnosis.error_type
    is_set_up = kind == ErrorType.CONFIG_CI and (
        diagnosis.confidence > GUESSED or only_sets_up(diagnosis.failed_command)
    )
    if kind.needs_no_patch or is_set_up or any(each.file_path for each in diagnosis.failures):
        return None
    printed = (n for step in steps for n in step.output if scores[n])
    places = []
    for n in sorted(heapq.nlargest(_LINES_READ, printed, key=scores.__getitem__)):
        is_warning = "warning" in lines[n].kinds
        if is_warning and kind != ErrorType.LINT:  # a linter may fail on warnings alone
            continue
        nearby = lines[max(n - _ERROR_REACH, 0) : n + _ERROR_REACH + 1]
        if place := next(_places(lines[n], any(map(_is_error, nearby))), None):
            weight = _LINE_NUMBER_WEIGHT if place.line_number else 1.0
            places.append((scores[n] * (_WARNING_WEIGHT if is_warning else weight), place))
    return max(places, key=lambda each: each[0])[1] if places else None


def typed_by_place(diagnosis: Diagnosis, place: FailureInfo) -> Diagnosis:
    """Where nothing else gives a type, a test's file means a test, and any other a linter."""
    if diagnosis.error_type not in (ErrorType.UNKNOWN, ErrorType.CONFIG_CI):
        return diagnosis
    kind = ErrorType.LOGIC_ERROR if is_test_file(place.file_path) else ErrorType.LINT
    return replace(diagnosis, error_type=kind, confidence=GUESSED)


def with_place(diagnosis: Diagnosis, place: FailureInfo) -> Diagnosis:
    """With the place on its first failure, or as its only one."""
    first, *others = diagnosis.failures or [replace(place, category=diagnosis.error_type)]
    placed = replace(first, file_path=place.file_path, line_number=place.line_number)
    return replace(diagnosis, failures=(placed, *others))


def _is_error(line: Line) -> bool:
    return error_weight(line) > 0 and line.kinds.isdisjoint(("harmless", "warning", "github exit"))


def _places(line: Line, is_near_error: bool) -> Iterator[FailureInfo]:
    """The project's files that a line blames: with a line number, in a list, or near an error."""
    text = clipped(line.text.strip(), _MAX_CHARS)
    if not line.kinds.isdisjoint(("harmless", "library frame")) or matches(_BLAMES_NOTHING, text):
        return
    for found in find_all(_MENTION, f"{text}:"):  # the end of a line sets a name off too
        path = tidy_path(found["file"])
        if "text" not in file_types(base_name(path)) or is_library(path):
            continue
        if matches(_NOT_IN_REPOSITORY, found["file"].replace("\\", "/")):
            continue
        is_path = "/" in found["file"] or "end" in found  # and no name, such as Node.js
        is_listed = "end" in found and text.startswith(found.get("start", "") + found["file"])
        if "line" in found or (is_path and (is_listed or is_near_error)):
            path = f"{line.folder}/{path}" if line.folder and not path.startswith("/") else path
            yield FailureInfo("", path, int(found.get("line", 0)), error_message=text)
