"""Says which test printed each line of `go test -v`, where output comes before its verdict."""

import re
from collections.abc import Sequence

from stitch_action.diagnosis.lines import Line, as_harmless

_OPENING = re.compile(r"=== (?:RUN|CONT|NAME) +(\S+)")
_VERDICT = re.compile(r"\s*--- (PASS|SKIP|FAIL): (\S+)")


def with_test_output(lines: Sequence[Line]) -> list[Line]:
    """`lines`, where what a passing test printed is harmless, and a failed test's verdict points
    to what that test logged."""
    marked = list(lines)
    running: dict[str, list[int]] = {}
    printed: list[int] = []
    first = next((n for n, line in enumerate(lines) if line.text.startswith("=== RUN")), len(lines))
    for n, line in enumerate(lines[first:], first):
        if opening := _OPENING.match(line.text):
            printed = running.setdefault(opening[1], [])
        elif verdict := _VERDICT.match(line.text):
            printed, its_own = [], running.pop(verdict[2], [])
            if verdict[1] == "FAIL":  # the code under test prints at the margin
                logged = [at for at in its_own if lines[at].text[:1].isspace()]
                marked[n] = line._replace(earlier=logged)
            else:
                for at in its_own:
                    marked[at] = as_harmless(lines[at])
        elif "harmless" not in line.kinds:
            printed.append(n)
    return marked
