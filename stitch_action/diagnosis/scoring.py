"""Scores each line of a log by how likely it is to explain the failure.

A line scores for looking like an error, for being near such a line, for being near the end of a
failed step, and for being unlike the step's other lines. Distances are in characters.
`python -m benchmarks.logs` measures a change.
"""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from stitch_action.diagnosis.lines import Line, shapes_of
from stitch_action.diagnosis.marks import Mark
from stitch_action.diagnosis.parsing import Report
from stitch_action.diagnosis.steps import LogStep

# Where a line is: in a failed step it counts 1 at the end, and falls off to _EARLY_IN_STEP.
_EARLY_IN_STEP = 0.85
_STEP_REACH = 20_000
_OTHER_STEP = 0.12
# What a line passes on to the lines after and before it, and how far.
_AFTER = 0.95
_AFTER_REACH = 1800
_BEFORE = 0.6
_BEFORE_REACH = 450
_CLOSING = 0.6
_CLOSING_REACH = 2500
# A report that a format found: its first line and its message, then the rest of it.
_REPORT = 2.2
_REPORT_BODY = 0.8
_REPORT_REACH = 4000
# The last few lines of each of these kinds in a failed step.
_CONTEXT = {"command": 1.2, "summary": _REPORT, "github exit": _REPORT, "gitlab exit": _REPORT}
_CONTEXT_LINES = 5
# Where no format fits: a line that starts like no other in its step, and one that the baseline
# lacks in a step where it has nearly all the others.
_UNUSUAL = 0.6
_START_CHARS = 8
_NEW = 0.7
# Discounts.
_HARMLESS = 0.1
_CLEAR_ERROR = 0.7  # a weight that a count of no failures does not discount
_WARNING = 0.4
_LIBRARY_FRAME = 0.7
# Exponents on how often a line's shape is in the log, has been seen so far, and been seen exactly.
_COMMON = 0.25
_SEEN = 0.25
_COPY = 0.5
_SIMILAR_REPORT = 0.3
# And on how many lines of a failed step have the same signs of an error, and the same start.
_SAME_SIGNS = 0.2
_SAME_START = 0.33
# Below these a line is left out, even if there is room.
_FLOOR = 0.05
_FLOOR_WHEN_PRECISE = 0.15

_MAX_LINE_DISTANCE = 200


def error_weight(line: Line) -> float:
    """How much the line itself looks like an error, from 0 to 1."""
    weight = 0.0
    for mark in line.marks:
        if mark.reason == "signal" and mark.weight > weight:
            weight = mark.weight
    if "harmless" in line.kinds or ("none failed" in line.kinds and weight < _CLEAR_ERROR):
        return weight * _HARMLESS
    return weight * _WARNING if "warning" in line.kinds else weight


def score_lines(
    lines: Sequence[Line], steps: Sequence[LogStep], reports: Sequence[Report]
) -> list[float]:
    shapes = shapes_of([line.text for line in lines])
    counts = Counter(shapes)
    lengths = [len(line.shown) for line in lines]
    sizes = [(size if size < _MAX_LINE_DISTANCE else _MAX_LINE_DISTANCE) + 1 for size in lengths]
    precise = [report for report in reports if not report.format.vague and "line" in report.fields]
    placement, bonus = _placement(steps, sizes, [counts[each] for each in shapes])
    own = [
        error_weight(line) * placement[n] / counts[shapes[n]] ** _COMMON if line.marks else 0.0
        for n, line in enumerate(lines)
    ]
    for step in () if precise else steps:
        _discount_common_signs(own, lines, step.output)
        _raise_new_lines(own, lines, step.output)
        starts = Counter(shapes[n][:_START_CHARS] for n in step.output)
        for n in step.output:
            bonus[n] += _UNUSUAL / starts[shapes[n][:_START_CHARS]] ** _SAME_START
    reported = _reported(lines, reports, sizes, placement)
    after = _spread(own, sizes, _AFTER_REACH)
    before = _spread(own[::-1], sizes[::-1], _BEFORE_REACH)[::-1]
    if precise:
        # What a step printed before its first report is set-up, however near to it that is.
        first = min([precise[0].span.start, *precise[0].earlier])
        bonus[:first] = before[:first] = [0.0] * first
    floor = _FLOOR_WHEN_PRECISE if precise else _FLOOR
    seen: Counter[str] = Counter()
    copies: Counter[str] = Counter()
    scores = [0.0] * len(lines)
    for n, line in enumerate(lines):
        is_far = _AFTER * after[n] < floor and _BEFORE * before[n] < floor
        if is_far and not (own[n] or reported[n] or bonus[n]):
            continue
        nearby = max(_AFTER * after[n], _BEFORE * before[n])
        if placement[n] < _EARLY_IN_STEP:
            nearby = min(nearby, placement[n])
        elif own[n]:  # a faint sign of an error comes before the surroundings of a clear one
            nearby = max(nearby, math.sqrt(own[n]))
        score = max(own[n], nearby, reported[n]) + bonus[n]
        if score >= floor:
            score *= _discount(line, bool(reported[n]))
        if score >= floor and len(shapes[n]) > 8:
            seen[shapes[n]] += 1
            copies[line.text] += 1
            score /= seen[shapes[n]] ** _SEEN * copies[line.text] ** _COPY
        scores[n] = score if score >= floor else 0.0
    _add_context(scores, lines, steps)
    return scores


def _placement(
    steps: Sequence[LogStep], sizes: Sequence[int], counts: Sequence[int]
) -> tuple[list[float], list[float]]:
    """For each line, what its place multiplies its score by, and what it adds to it."""
    placement = [_OTHER_STEP] * len(sizes)
    closing = [0.0] * len(sizes)
    for step in steps:
        distance = 0.0
        for n in reversed(step.output):
            lateness = math.exp(-distance / _STEP_REACH)
            placement[n] = _EARLY_IN_STEP + (1 - _EARLY_IN_STEP) * lateness
            closing[n] = _CLOSING * math.exp(-distance / _CLOSING_REACH)
            distance += sizes[n] / counts[n] ** _COMMON
    return placement, closing


def _discount_common_signs(own: list[float], lines: Sequence[Line], output: range) -> None:
    def signs(n: int) -> tuple[Mark, ...]:
        return tuple(mark for mark in lines[n].marks if mark.reason == "signal")

    counts = Counter(signs(n) for n in output if own[n])
    for n in output:
        own[n] = own[n] and own[n] / counts[signs(n)] ** _SAME_SIGNS


def _raise_new_lines(own: list[float], lines: Sequence[Line], output: range) -> None:
    old = sum("in baseline" in lines[n].kinds for n in output)
    for n in output if old else ():
        if "in baseline" not in lines[n].kinds:
            own[n] = max(own[n], _NEW * old / len(output))


def _reported(
    lines: Sequence[Line],
    reports: Sequence[Report],
    sizes: Sequence[int],
    placement: Sequence[float],
) -> list[float]:
    """Scores the lines of reports. The first of each kind counts most, so every kind is shown."""
    scores = [0.0] * len(lines)
    kinds: Counter[tuple[str, str]] = Counter()
    messages: Counter[str] = Counter()
    for report in reports:
        kind = report.format.tool, report.fields.get("rule", "")
        message = report.fields.get("message", "").partition("\n")[0]
        kinds[kind] += 1
        messages[message] += 1
        weight = placement[report.span.start] if report.format.vague else _REPORT
        weight /= math.sqrt(kinds[kind] * messages[message]) ** _SIMILAR_REPORT
        if report.heading is not None:
            scores[report.heading] = max(scores[report.heading], weight)
        place = f"{report.fields.get('file')}:{report.fields.get('line')}"
        distance = 0
        for n in chain(report.span[:1], report.earlier, report.span[1:]):
            text = lines[n].text
            is_key = not distance or (message and message in text) or place in text
            fading = _REPORT_BODY * math.exp(-distance / _REPORT_REACH)
            scores[n] = weight * (1 if is_key else fading)
            distance += sizes[n]
    return scores


def _spread(weights: Sequence[float], sizes: Sequence[int], reach: float) -> list[float]:
    """Each weight carried on to the following lines, fading with the characters between."""
    fading = [math.exp(-size / reach) for size in range(_MAX_LINE_DISTANCE + 2)]
    carried, spread = 0.0, []
    for weight, size in zip(weights, sizes, strict=True):
        carried = weight if weight > carried else carried
        spread.append(carried)
        carried *= fading[size]
    return spread


def _discount(line: Line, is_reported: bool) -> float:
    if "harmless" in line.kinds and not is_reported:
        return 0.0 if "in baseline" in line.kinds else _HARMLESS
    return _LIBRARY_FRAME if "library frame" in line.kinds else 1.0


def _add_context(scores: list[float], lines: Sequence[Line], steps: Sequence[LogStep]) -> None:
    """Raises the scores of the failed command, its summary and the job's name."""
    for step in steps:
        for rank, n in enumerate(step.header, start=1):
            scores[n] = _REPORT / math.sqrt(rank)
        context = [n for n in reversed(step.output) if not lines[n].kinds.isdisjoint(_CONTEXT)]
        for kind, weight in _CONTEXT.items():
            marked = [n for n in context if kind in lines[n].kinds]
            for rank, n in enumerate(marked[:_CONTEXT_LINES], start=1):
                scores[n] = max(scores[n], weight / math.sqrt(rank))
    if name := [n for n, line in enumerate(lines) if "job name" in line.kinds]:
        scores[name[0]] = _REPORT
