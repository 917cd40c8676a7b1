"""Shows parts of a file, cut at the edges of definitions."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, islice

from stitch_action.languages import is_test_file
from stitch_action.repair.context.code_map import CodeMap
from stitch_action.repair.context.outline import LineRange
from stitch_action.repair.context.snippets import Snippet
from stitch_action.repair.sources import shorten
from stitch_action.repair.task import Section

SMALL_FILE_CHARS = 900
SHORT_FUNCTION_LINES = 50
MAX_IMPORT_LINES = 60
_DOCSTRING = re.compile(r'[ \t]*[rR]?"""')
_COMMENT = re.compile(r"\s*(?:[#*](?:\s|$)|/[/*]|\*/)")


def file_section(path: str, lines: Sequence[str], shown: Collection[int]) -> Section:
    numbers = sorted(number for number in shown if number <= len(lines))
    for before, after in list(zip([0, *numbers], [*numbers, len(lines) + 1], strict=True)):
        # A gap of blank lines takes less room than the mark that would stand for it.
        if after - before <= 4 and not any(map(str.strip, lines[before : after - 1])):
            numbers += range(before + 1, after)
    if len(numbers) == len(lines):
        return Section(f"file {path}", "\n".join(map(shorten, lines)))
    rows = []
    for _, pairs in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
        run = [number for _, number in pairs]
        rows += [f"(lines {run[0]}-{run[-1]})", *(shorten(lines[number - 1]) for number in run)]
    return Section(f"parts of file {path}, {len(lines)} lines long", "\n".join(rows))


def views_of(
    snippet: Snippet, code: CodeMap, *, is_brief: bool, is_ranked: bool
) -> Iterator[set[int]]:
    """The line numbers to show for a snippet: the fullest choice first, then ever smaller ones.
    `is_brief` says that only the reported lines of a long function are needed, and `is_ranked`
    that the fault may be anywhere, so that room is short."""
    lines, (first, last) = code.lines(snippet.path), snippet.span
    if len(lines) < 80 and sum(map(len, lines)) <= SMALL_FILE_CHARS:
        yield set(range(1, len(lines) + 1))
    owner = snippet.definition and snippet.definition.owner
    opening = range(owner.first, first) if owner else ()
    header = set(islice((n for n in opening if not is_comment(lines[n - 1])), 1))
    whole = range(first, last + 1)
    longest = SHORT_FUNCTION_LINES if is_brief and snippet.focus else 300
    is_helper = is_test_file(snippet.path) and not snippet.focus and snippet.distance > 0
    is_central = snippet.distance <= 1 and not (snippet.is_header or is_helper or is_ranked)
    if len(whole) <= min(longest, 150) and is_central:
        yield header | set(whole)
    short = sorted(set(whole) - _long_documentation(lines, whole) | set(snippet.focus))
    if len(short) <= longest:
        yield header | set(short)
    for reach in (30, 10, 3)[is_brief:] if snippet.focus else ():
        near = {n for line in snippet.focus for n in range(line - reach, line + reach + 1)}
        yield header | set(short[:3]) | (near & set(whole))
    if not snippet.focus and snippet.distance <= (1 if is_ranked else 2):
        yield header | set(short[:60])


def import_lines(path: str, code: CodeMap) -> set[int]:
    spans = code.outline(path).import_spans
    numbers = sorted({number for first, last in spans for number in range(first, last + 1)})
    # With none, the top of the file shows where one would go.
    return set(numbers[:MAX_IMPORT_LINES] or range(1, min(len(code.lines(path)), 4) + 1))


def code_lines(lines: Sequence[str], span: LineRange) -> list[int]:
    """The numbers of those that hold neither a comment nor a long docstring, and are not blank."""
    whole = range(span[0], min(span[1], len(lines)) + 1)
    prose = _long_documentation(lines, whole)
    kept = (number for number in whole if number not in prose and lines[number - 1].strip())
    return [number for number in kept if not is_comment(lines[number - 1])]


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))


def _long_documentation(lines: Sequence[str], span: range) -> set[int]:
    """The middle of each long docstring, a long comment above the code, and all but the start of
    any other."""
    dropped: set[int] = set()
    for are_comments, numbers in groupby(span, lambda number: is_comment(lines[number - 1])):
        run = list(numbers) if are_comments else []
        if len(run) > 2 and run[0] == span.start and run[-1] != span[-1]:
            dropped.update(run)
        elif len(run) > 4:
            dropped.update(run[2:])
    opened = 0
    for number in span:
        line = lines[number - 1].rstrip()
        if opened and line.endswith('"""'):
            dropped |= set(range(opened + 3, number)) if number - opened > 6 else set()
            opened = 0
        elif not opened and (opening := _DOCSTRING.match(line)):
            opened = 0 if line[opening.end() :].endswith('"""') else number
    return dropped
