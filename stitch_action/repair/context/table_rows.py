"""Finds a failing case in a table of them, which a test or its data holds."""

import re
from collections import defaultdict
from collections.abc import Sequence

from stitch_action.failures import FailureInfo
from stitch_action.guard.roles import is_test_data
from stitch_action.languages import is_test_file
from stitch_action.repair.context.outline import LineRange
from stitch_action.repair.sources import Hit, Sources

MAX_ROW_LINES = 40
MAX_VALUES, MAX_ROWS = 2, 4  # a value in more rows is too common to tell
MAX_REPORT_CHARS = 4000
MAX_CASES, MAX_HITS = 8, 60
MIN_VALUE_CHARS, MIN_TITLE_CHARS = 3, 8
_STRING = re.compile(r"""(["'`])(.{1,200}?)\1""")
# A case's title, as in `test[title]`, `suite > title` or Go's `Test/title`.
_TITLE = re.compile(r".*?\[(.+)\]|.* [>\u203a] (.+)|\w+/(?:.*/)?(.+)")


def titles_in_data(failures: Sequence[FailureInfo], sources: Sources) -> list[Hit]:
    """Where the failed cases are named, if not in the files that run them."""
    titles = [title for each in failures[:MAX_CASES] for title in _titles_to_find(each, sources)]
    hits = sources.search_words(titles, limit=MAX_HITS)
    hits = [hit for hit in hits if is_test_file(hit.path) or is_test_data(hit.path)]
    endings = (re.compile(rf"""{re.escape(title)}(?:["']|\s*$)""") for title in titles)
    by_title = ([hit for hit in hits if ending.search(hit.text)] for ending in endings)
    return [hit for own in by_title if len(own) <= MAX_ROWS for hit in own]


def _titles_to_find(failure: FailureInfo, sources: Sources) -> list[str]:
    """The ways to spell the end of a test's name, unless the test's own file has one."""
    found = _TITLE.fullmatch(failure.test_name[:400])
    title = "".join(found.groups("")) if found else ""
    spellings = list(dict.fromkeys([title, title.replace("_", " ")]))  # Go writes `_`
    code = sources.lines_if_any(failure.file_path)
    is_in_own_file = any(each in line for line in code for each in spellings)
    return spellings if len(title) >= MIN_TITLE_CHARS and not is_in_own_file else []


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

    def at(self, line: int) -> LineRange:
        return self._row_around(line, (1, len(self._lines)))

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
            (number, self.at(number))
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
