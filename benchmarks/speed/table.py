"""The context that each group of measurements gets, and the table rows that it returns."""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from benchmarks.measuring import Measured, measure, median
from tests.support.repos import STITCH

CLI, ENTRYPOINT, API, MCP = "command line", "entrypoint.py", "Python API", "MCP"
PROGRAMS = {
    CLI: [STITCH],
    ENTRYPOINT: [sys.executable, Path(__file__).parents[2] / "entrypoint.py"],
}
HEADING = (
    "| case | interface | figure | target | verdict | wall, s | CPU, s |\n" + "| --- " * 7 + "|"
)


@dataclass(frozen=True)
class Context:
    folder: Path
    runs: int
    real_logs: Path | None = None
    interface: str = ""  # only those whose names hold this

    @cached_property
    def unit(self) -> Measured:
        """What targets are counted in, so that they hold on a slower or a busier machine."""
        return median(measure([sys.executable, "-c", "import openai"]) for _ in range(3))

    def chosen(self, interfaces: Iterable[str]) -> list[str]:
        return [name for name in interfaces if self.interface in name]

    def median_of_runs(self, run: Callable[..., Measured], *arguments: object) -> Measured:
        return median(run(*arguments) for _ in range(self.runs))

    def in_units(self, case: str, interface: str, cost: Measured, limit: float) -> "Row":
        return compared(case, interface, cost, self.unit, "`import openai`", limit)

    def by_the_clock(self, case: str, interface: str, cost: Measured, limit: float) -> "Row":
        """For a target on the wait, where work goes on side by side."""
        wall, cpu = cost.wall / self.unit.wall, cost.cpu / self.unit.cpu
        figure = f"{wall:.2f} x `import openai` by the clock, {cpu:.2f} x by CPU"
        return Row(case, interface, cost, figure, f"{limit:g} x", wall <= limit)

    def costs(
        self, arguments: list[object], cwd: Path | None = None, **others: Callable[[], Measured]
    ) -> Iterator[tuple[str, Measured]]:
        """Of one command through each program, and through `api` and `mcp` if they are given."""
        ways = {
            name: partial(self.median_of_runs, measure, [*program, *arguments], cwd)
            for name, program in PROGRAMS.items()
        }
        ways |= {{"api": API, "mcp": MCP}[name]: way for name, way in others.items()}
        return ((name, ways[name]()) for name in self.chosen(ways))

    def through_api(self, code: str, cwd: Path | None = None, *arguments: object) -> Measured:
        return self.median_of_runs(measure, [sys.executable, "-c", code, *arguments], cwd)


@dataclass(frozen=True)
class Row:
    case: str
    interface: str
    cost: Measured
    figure: str
    target: str = "none"
    met: bool | None = None

    def __str__(self) -> str:
        verdict = {True: "met", False: "**missed**", None: ""}[self.met]
        times = f"{self.cost.wall:.2f} | {self.cost.cpu:.2f}"
        cells = (self.case, self.interface, self.figure, self.target, verdict, times)
        return f"| {' | '.join(cells)} |"


def compared(
    case: str, interface: str, cost: Measured, other: Measured, name: str, limit: float
) -> Row:
    """By CPU time, which other work on the machine disturbs the least."""
    ratio = cost.cpu / other.cpu
    return Row(case, interface, cost, f"{ratio:.2f} x {name}", f"{limit:g} x", ratio <= limit)


def in_memory(case: str, interface: str, cost: Measured, limit: int) -> Row:
    return Row(
        case,
        interface,
        cost,
        f"{cost.megabytes:.0f} MB of RSS",
        f"{limit} MB",
        cost.megabytes < limit,
    )
