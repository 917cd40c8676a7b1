"""Chooses the lines that best explain a failure, within a budget of characters."""

import re
from collections.abc import Sequence
from itertools import pairwise

from stitch_action.diagnosis.lines import Line
from stitch_action.diagnosis.merging import clipped
from stitch_action.diagnosis.sampling import GAP
from stitch_action.diagnosis.steps import LogStep

_MAX_LINE_CHARS = 600
_REPEATED = "[... repeated {} more times]"
_SHORT_CHARS = 2500
_RUNNER_KINDS = frozenset({"github exit", "gitlab exit", "gitlab runner", "travis exit"})
_RUNNER_MARKS = ("##[endgroup]", "section_start:", "section_end:")
_RUNNER_TAG = re.compile(r"^##\[\w+\]")


def choose_excerpt(lines: Sequence[Line], scores: Sequence[float], max_chars: int) -> str:
    """The best lines that fit, verbatim and in order. A score of 0 keeps a line out."""
    longest = min(_MAX_LINE_CHARS, max_chars // 2)
    edges = _run_edges(lines)
    run_scores = [
        max(scores[start:stop]) if stop - start > 1 else scores[start]
        for start, stop in pairwise(edges)
    ]
    chosen: dict[int, str] = {}
    room = max_chars
    scored = (at for at, score in enumerate(run_scores) if score)
    for at in sorted(scored, key=run_scores.__getitem__, reverse=True):
        if room < len(GAP):
            break
        if min(len(lines[edges[at]].shown), longest - 1) > room:
            continue
        text = _as_text(lines[edges[at] : edges[at + 1]], longest)
        new_gaps = (at > 0) - (at - 1 in chosen) - (at + 1 in chosen)
        cost = len(text) + 1 + new_gaps * (len(GAP) + 1)
        if cost <= room:
            chosen[at] = text
            room -= cost
    pieces = (
        f"{GAP}\n{chosen[at]}" if at and at - 1 not in chosen else chosen[at]
        for at in sorted(chosen)
    )
    return "\n".join(pieces).rstrip("\n")


def short_excerpt(lines: Sequence[Line], steps: Sequence[LogStep], scores: Sequence[float]) -> str:
    """The best of what the failed steps printed, with nothing that the runner itself says."""
    kept = [
        n
        for step in steps
        for n in step.output
        if lines[n].kinds.isdisjoint(_RUNNER_KINDS) and not lines[n].text.startswith(_RUNNER_MARKS)
    ]
    text = choose_excerpt(
        [_untagged(lines[n]) for n in kept], [scores[n] for n in kept], _SHORT_CHARS
    )
    return text.removeprefix(f"{GAP}\n").removesuffix(f"\n{GAP}")


def _untagged(line: Line) -> Line:
    tag = _RUNNER_TAG.match(line.shown)
    return line._replace(shown=line.shown[tag.end() :]) if tag else line


def _run_edges(lines: Sequence[Line]) -> list[int]:
    """Where each run starts, and where the last ends. A run is a line with the copies of it and
    the blank lines that follow."""
    starts, previous = [], None
    for n, line in enumerate(lines):
        if line.shown != previous and line.text.strip():
            starts.append(n)
            previous = line.shown
    return [*starts, len(lines)]


def _as_text(run: Sequence[Line], longest: int) -> str:
    text = clipped(run[0].shown, longest)
    copies = sum(line.shown == run[0].shown for line in run) - 1
    if copies:
        text += "\n" + (text if copies == 1 else _REPEATED.format(copies))
    return text if run[-1].text.strip() else text + "\n"
