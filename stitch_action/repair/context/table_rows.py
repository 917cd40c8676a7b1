"""Finds a failing case in a test that holds a table of them."""

import re
from collections.abc import Sequence

from stitch_action.failures import FailureInfo
from stitch_action.repair.context.outline import LineRange

MAX_ROW_LINES = 40
_STRING = re.compile(r"""(["'`])(.{1,200}?)\1""")
MAX_VALUES, MAX_ROWS = 4, 4
_QUOTED = re.compile(r"""(?<!\w)(?:'([^'\n]{3,200})'|"([^"\n]{3,200})")""")


def row_of_case(test: str, lines: Sequence[str], table: LineRange) -> LineRange | None:
    """The lines around the string that ends the test's name. Go writes its spaces as `_`."""
    name = test.replace(" ", "_")
    titles = [
        (len(title), number)
        for number in range(table[0], min(table[1], len(lines)) + 1)
        for _, title in _STRING.findall(lines[number - 1][:400])
        if name.endswith(f"/{title.replace(' ', '_')}")
    ]
    if not titles:
        return None
    line = max(titles, key=lambda title: title[0])[1]
    text = lines[line - 1].strip()
    if text.startswith("{") and not text.endswith("{"):
        return line, line
    above = range(line, max(line - MAX_ROW_LINES, table[0]), -1)
    openings = (n for n in above if lines[n - 1].rstrip().endswith("{"))
    first = next((n for n in openings if n == line or _depth(lines, n) < _depth(lines, line)), line)
    below = range(line + 1, min(first + MAX_ROW_LINES, table[1]))
    ends = (n for n in below if lines[n - 1].strip() and _depth(lines, n) <= _depth(lines, first))
    return first, next(ends, below.stop)


def _depth(lines: Sequence[str], number: int) -> int:
    return len(lines[number - 1]) - len(lines[number - 1].lstrip())


def rows_with_values(failure: FailureInfo, lines: Sequence[str]) -> list[int]:
    """The lines of a test file that spell out a string which the failure quotes."""
    quoted = _QUOTED.findall(f"{failure.error_message}\n{failure.test_name}")
    found: list[int] = []
    for value in list(dict.fromkeys(map("".join, quoted)))[:MAX_VALUES]:
        string = re.compile(f"[\"'`]{re.escape(value)}[\"'`]")
        rows = [n for n, line in enumerate(lines, 1) if value in line and string.search(line)]
        found += rows if len(rows) <= MAX_ROWS else []  # or it is too common to tell
    return found
