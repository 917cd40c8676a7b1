"""Answers a model's LOG requests, from the whole of the logs that it saw an excerpt of."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from stitch_action.diagnosis import Log
from stitch_action.diagnosis.cleaning import read_blocks
from stitch_action.diagnosis.merging import clipped
from stitch_action.diagnosis.patterns import searcher
from stitch_action.repair.sources import MORE, first_rows
from stitch_action.repair.task import Section

MAX_HITS = 40
MAX_CHARS = 8000
_CONTEXT_LINES = 3
_MAX_LINE_CHARS = 600
_BLOCKS_MASKED_AT_ONCE = 128
_LINES_SEARCHED_AT_ONCE = 200
_RANGE = re.compile(r"(?:lines? +)?(\d{1,9}) *- *(\d{1,9})")
# These hold only at the ends of the whole text: `\A`, `\z`, and `^` or `$` after `(?-m)`.
_TEXT_ANCHOR = re.compile(r"\\[Az]|\(\?\w*-")

NumberedLine = tuple[int, str]


@dataclass(frozen=True)
class LogSearch:
    logs: Callable[[], Sequence[Log]]  # their lines are numbered as one text
    masked: Callable[[str], str]

    def answer(self, request: str) -> list[Section]:
        span = _RANGE.fullmatch(request)
        if span and 0 < int(span[1]) <= int(span[2]):
            lines = enumerate(self._lines(), start=1)
            rows = _rows(islice(lines, int(span[1]) - 1, int(span[2])))
        else:
            rows = self._search(request.strip("'\""))
        return [Section(f"log {request}", "\n".join(rows) or "No line matches.")]

    def _search(self, pattern: str) -> list[str]:
        """Each matching line once, with the lines around it if there is room for all."""
        hits: dict[str, int] = {}
        around: dict[int, str] = {}
        recent: deque[NumberedLine] = deque(maxlen=_CONTEXT_LINES + 1)
        shown_until = 0
        for number, text, is_match in _matched(self._lines(), pattern):
            recent.append((number, text))
            if is_match and text not in hits:
                hits[text], shown_until = number, number + _CONTEXT_LINES
                around.update(recent)
            elif number <= shown_until:
                around[number] = text
            if len(hits) > MAX_HITS:
                break
        rows = _rows(around.items())
        if len(hits) <= MAX_HITS and MORE not in rows:
            return rows
        return first_rows(_rows((number, text) for text, number in hits.items()), MAX_HITS)

    def _lines(self) -> Iterator[str]:
        """Masked before they are searched, or a hit would let a model guess a secret."""
        return chain.from_iterable(part for log in self.logs() for part in self._parts_of(log))

    def _parts_of(self, log: Log) -> Iterator[list[str]]:
        blocks = read_blocks(log)
        while part := list(islice(blocks, _BLOCKS_MASKED_AT_ONCE)):
            text = b"".join(part).decode(errors="replace").removeprefix("\n")
            yield self.masked(text).split("\n")


def _matched(lines: Iterator[str], pattern: str) -> Iterator[tuple[int, str, bool]]:
    """Each line that matches or may be near one that does, with its number and whether it matches.

    A search costs much the same for one line as for many, so many are tried together first."""
    search, needs_single_lines = searcher(pattern), _TEXT_ANCHOR.search(pattern)
    first = 1
    while batch := list(islice(lines, _LINES_SEARCHED_AT_ONCE)):
        if needs_single_lines or search("\n".join(batch)):
            yield from ((n, text, bool(search(text))) for n, text in enumerate(batch, first))
        else:
            every = range(len(batch))
            edges = sorted({*every[:_CONTEXT_LINES], *every[-_CONTEXT_LINES:]})
            yield from ((first + n, batch[n], False) for n in edges)
        first += len(batch)


def _rows(lines: Iterable[NumberedLine]) -> list[str]:
    rows, room = list[str](), MAX_CHARS
    for number, text in lines:
        row = f"{number}: {clipped(text, _MAX_LINE_CHARS)}"
        if (room := room - len(row) - 1) < 0:
            return [*rows, MORE]
        rows.append(row)
    return rows
