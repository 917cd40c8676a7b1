"""Finds a failing case in a test that holds a table of them."""

import re
from collections import defaultdict
from collections.abc import Sequence

from stitch_action.failures import FailureInfo
from stitch_action.repair.context.outline import LineRange

MAX_ROW_LINES = 40
MAX_VALUES, MAX_ROWS = 2, 4  # a value in more rows is too common to tell
MAX_REPORT_CHARS = 4000
MIN_VALUE_CHARS = 3
_STRING = re.compile(r"""(["'`])(.{1,200}?)\1""")


class TableRows:
    """The lines of a test file, by the strings that they spell out."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self._numbers = defaultdict[str, list[int]](list)
        for number, line in enumerate(lines, 1):
            for value in {value for _, value in _STRING.findall(line[:400])}:
                self._numbers[value].append(number)

    def of_case(self, test: str, table: LineRange) -> LineRange | None:
        """The row with the string that ends the test's name. Go writes its spaces as `_`."""
        name = test.replace(" ", "_")
        titles = [
            (len(title), -number)
            for title, numbers in self._numbers.items()
            if name.endswith(f"/{title.replace(' ', '_')}")
            for number in numbers
            if table[0] <= number <= table[1]
        ]
        return self._row_around(-max(titles)[1], table) if titles else None

    def with_values_of(self, failure: FailureInfo) -> list[tuple[int, LineRange]]:
        """The lines with the longest strings that a failure repeats, each with its row."""
        code = {line.strip() for line in self._lines}
        rows = failure.stack_trace[:MAX_REPORT_CHARS].split("\n")
        said = [row for row in rows if row.lstrip(" >|0123456789") not in code]
        report = "\n".join([failure.test_name, failure.error_message, *said])
        values = [
            value
            for value, numbers in self._numbers.items()
            if len(value) >= MIN_VALUE_CHARS and len(numbers) <= MAX_ROWS and value in report
            if re.search(rf"(?<![\w./]){re.escape(value)}(?![\w/]|\.\w)", report)
        ]
        return [
            (number, self._row_around(number, (1, len(self._lines))))
            for value in sorted(values, key=len, reverse=True)[:MAX_VALUES]
            for number in self._numbers[value]
        ]

    def _row_around(self, line: int, table: LineRange) -> LineRange:
        lines, depth = self._lines, self._depth
        text = lines[line - 1].strip()
        if text.startswith(("{", "(", "[")) and not text.endswith("{"):
            return line, line
        above = range(line, max(line - MAX_ROW_LINES, table[0]), -1)
        openings = (n for n in above if lines[n - 1].rstrip().endswith("{"))
        first = next((n for n in openings if n == line or depth(n) < depth(line)), line)
        below = range(line + 1, min(first + MAX_ROW_LINES, table[1], len(lines)))
        ends = (n for n in below if lines[n - 1].strip() and depth(n) <= depth(first))
        return first, next(ends, below.stop)

    def _depth(self, number: int) -> int:
        line = self._lines[number - 1]
        return len(line) - len(line.lstrip())
