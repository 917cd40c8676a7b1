"""Marks a log line with each pattern that it matches: a report, an error, a step's edge."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Literal

from stitch_action.diagnosis.formats import FORMATS
from stitch_action.diagnosis.patterns import PatternSet
from stitch_action.diagnosis.signals import environment, errors, facts, runners
from stitch_action.tools.log_format import Format

# Why a block of a large log is kept when the log is sampled.
KeepReason = Literal["start", "end", "signal", "new", "fact", "possible report", "report"]

_ENVIRONMENT_WEIGHT = 0.7


@dataclass(frozen=True, eq=False)
class Mark:
    kind: str
    pattern: str
    reason: KeepReason | None
    weight: float = 1.0
    format: Format | None = None


def marks_of_each(texts: Sequence[str]) -> dict[int, list[Mark]]:
    """By the line's number. A line with no mark is left out."""
    lines, marks = [text.encode() for text in texts], defaultdict[int, list[Mark]](list)
    for group in (_reports, _errors_and_facts, _environment, _qualifiers):
        for number, found in _pattern_set(group).labelled(lines):
            marks[number] += found
    return marks


def reasons_to_keep(blocks: Sequence[bytes]) -> list[list[Mark]]:
    """For each block, with at least one of its signals if it has any. One set reads all the blocks
    before the next, to stay in the processor's cache."""
    reports = [*map(_pattern_set(_reports).labels, blocks)]
    others = [*map(_pattern_set(_errors_and_facts).labels, blocks)]
    for block, marks in zip(blocks, others, strict=True):
        if not any(mark.reason == "signal" for mark in marks):
            marks += _pattern_set(_environment).labels(block)
    return [[*chain(*found)] for found in zip(reports, others, strict=True)]


def tallies_in(text: str) -> list[Mark]:
    return [mark for mark in _pattern_set(_errors_and_facts).labels(text) if mark.kind == "tally"]


def signals_in(text: str | bytes) -> list[Mark]:
    found = (_pattern_set(group).labels(text) for group in (_errors_and_facts, _environment))
    return [mark for mark in chain(*found) if mark.reason == "signal"]


@cache
def _pattern_set(marks: Callable[[], Iterator[Mark]]) -> PatternSet[Mark]:
    """RE2 builds a set's states as it reads, and one set for all would need many times more."""
    return PatternSet((mark.pattern, mark) for mark in marks())


def _reports() -> Iterator[Mark]:
    for each in FORMATS:
        reason: KeepReason = "possible report" if each.vague or each.needs else "report"
        yield Mark("report", each.start, reason, format=each)
    yield Mark("hunk", facts.HUNK, "report")


def _environment() -> Iterator[Mark]:
    for kind, patterns in environment.ENVIRONMENT.items():
        yield from (Mark(kind, pattern, "signal", _ENVIRONMENT_WEIGHT) for pattern in patterns)


def _errors_and_facts() -> Iterator[Mark]:
    for weight, patterns in errors.ERRORS.items():
        yield from (Mark("error", pattern, "signal", weight) for pattern in patterns)
    yield from (Mark("summary", pattern, "fact") for pattern in errors.SUMMARY)
    yield from (Mark("version", pattern, "fact") for pattern in facts.VERSIONS)
    yield from (Mark("tally", pattern, "fact") for pattern in facts.TALLIES)
    yield from (Mark(kind, pattern, "start") for kind, pattern in runners.STARTS.items())
    yield from (Mark(kind, pattern, "end") for kind, pattern in runners.ENDS.items())


def _qualifiers() -> Iterator[Mark]:
    yield from (Mark("harmless", pattern, None) for pattern in errors.HARMLESS)
    yield Mark("none failed", errors.NONE_FAILED, None)
    yield from (Mark("warning", pattern, None) for pattern in errors.WARNING)
    yield from (Mark("failed task", pattern, None) for pattern in facts.FAILED_TASKS)
    yield from (Mark("library frame", pattern, None) for pattern in errors.LIBRARY_FRAME)
