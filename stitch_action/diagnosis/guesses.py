"""Guesses the file to blame where no format gives one, from the lines that best show the cause."""

import heapq
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from stitch_action.diagnosis.commands import is_action, only_sets_up
from stitch_action.diagnosis.lines import Line
from stitch_action.diagnosis.marks import signals_in
from stitch_action.diagnosis.mentions import paths_in, tests_in
from stitch_action.diagnosis.merging import clipped
from stitch_action.diagnosis.paths import is_library, tidy_path
from stitch_action.diagnosis.patterns import matches
from stitch_action.diagnosis.scoring import error_weight
from stitch_action.diagnosis.steps import LogStep
from stitch_action.failures import GUESSED, UNSURE, Diagnosis, ErrorType, FailureInfo
from stitch_action.languages import is_test_file, language_of

_LINES_READ = 80
_MAX_CHARS = 500
_ERROR_REACH = 2  # lines
_LINE_NUMBER_WEIGHT = 1.5
_WARNING_WEIGHT = 0.1
_NAME = re.compile(r"\.[A-Za-z]|file\b")  # a line without one names no file
# A command names its script, and progress names whatever is being read.
_BLAMES_NOTHING = (
    r"^[>+$]+ |: \*\*\* \[|^\W*(?:INFO|DEBUG)\b"
    r"|(?i:\bcommand\b|\bexit(?:ed)? (?:with|code|status)|^\W*running\b)"
)


def likely_place(
    diagnosis: Diagnosis,
    lines: Sequence[Line],
    steps: Sequence[LogStep],
    score_lines: Callable[[], Sequence[float]],
) -> FailureInfo | None:
    """None if a failure already has its file, or if the type says that no file is to blame."""
    kind = diagnosis.error_type
    is_set_up = kind == ErrorType.CONFIG_CI and (
        diagnosis.confidence > GUESSED or only_sets_up(diagnosis.failed_command)
    )
    placed = [each for each in diagnosis.failures if each.file_path]
    is_total = any(each.tool == "coverage" for each in diagnosis.failures)
    if kind.needs_no_patch or is_set_up or is_total:
        return None
    if not all(_is_bystander(each, kind) for each in placed):
        return None
    scores = score_lines()
    printed = (
        n for step in steps for n in step.output if scores[n] and _NAME.search(lines[n].text)
    )
    places = []
    for n in sorted(heapq.nlargest(_LINES_READ, printed, key=scores.__getitem__)):
        is_warning = "warning" in lines[n].kinds
        if is_warning and kind != ErrorType.LINT:  # a linter may fail on warnings alone
            continue
        nearby = lines[max(n - _ERROR_REACH, 0) : n + _ERROR_REACH + 1]
        place = next(_places(lines[n], any(map(_is_error, nearby))), None)
        if place and not (placed and _is_bystander(place, kind)):
            weight = _LINE_NUMBER_WEIGHT if place.line_number else 1.0
            places.append((scores[n] * (_WARNING_WEIGHT if is_warning else weight), place))
    return max(places, key=lambda each: each[0])[1] if places else None


def typed_by_place(diagnosis: Diagnosis, place: FailureInfo) -> Diagnosis:
    """Where nothing else gives a type, the kind of file that is blamed may."""
    # An action may be a linter too.
    is_remark = is_action(diagnosis.failed_command) and signals_in(place.error_message)
    is_doubted = diagnosis.error_type == ErrorType.CONFIG_CI and (place.line_number or is_remark)
    if not (diagnosis.error_type == ErrorType.UNKNOWN or is_doubted):
        return diagnosis
    kind = _type_of(place)
    return replace(diagnosis, error_type=kind, confidence=UNSURE) if kind else diagnosis


def _type_of(place: FailureInfo) -> ErrorType | None:
    """A linter names a line, source or a document. Any tool may name a script or settings."""
    if is_test_file(place.file_path):
        return ErrorType.LOGIC_ERROR
    is_linted = language_of(place.file_path) or place.file_path.endswith((".md", ".rst", ".json"))
    return ErrorType.LINT if place.line_number or is_linted else None


def with_place(diagnosis: Diagnosis, place: FailureInfo) -> Diagnosis:
    """With the place on its first failure, or as its only one."""
    first, *others = diagnosis.failures or [replace(place, category=diagnosis.error_type)]
    placed = replace(first, file_path=place.file_path, line_number=place.line_number)
    return replace(diagnosis, failures=(placed, *others))


def _is_bystander(failure: FailureInfo, kind: ErrorType) -> bool:
    """Whether its file is installed code, or the build script that only ran what failed."""
    is_script = not (failure.tool or language_of(failure.file_path))
    only_ran = failure.tool == "docker" and "did not complete" in failure.error_message
    return is_library(failure.file_path) or only_ran or (kind.is_test_failure and is_script)


def _is_error(line: Line) -> bool:
    return error_weight(line) > 0 and line.kinds.isdisjoint(("harmless", "warning", "github exit"))


def _places(line: Line, is_near_error: bool) -> Iterator[FailureInfo]:
    """The project's files that a line blames: with a line number, in a list, or near an error."""
    text = clipped(line.text.strip(), _MAX_CHARS)
    if not line.kinds.isdisjoint(("harmless", "library frame")) or matches(_BLAMES_NOTHING, text):
        return
    for path, number, is_listed in chain(paths_in(text), tests_in(text)):
        if number or is_listed or is_near_error:
            path = f"{line.folder}/{path}" if line.folder and not path.startswith("/") else path
            yield FailureInfo("", tidy_path(path), number, error_message=text)
