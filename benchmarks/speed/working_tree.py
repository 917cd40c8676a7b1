"""The time to start, and what a repair of the working tree takes beyond its check."""

import sys
from collections.abc import Iterator

from benchmarks.measuring import Measured, expect, measure
from benchmarks.speed.table import API, PROGRAMS, Context, Row
from tests.lifecycle.team import BUG, GOOD, PROJECT, RIGHT, UNUSED_IMPORT
from tests.support.model import ScriptedModel
from tests.support.repos import Repo

UNITS_FOR_FILES = {500: 2, 5_000: 2, 50_000: 6}
FAILURES = {
    "a failing test": (BUG, "python3 -m unittest -v test_shop"),
    "a lint failure": (UNUSED_IMPORT, "ruff check shop.py"),
}
COMMANDS = {
    **{interface: [*program, "run"] for interface, program in PROGRAMS.items()},
    API: [sys.executable, "-c", "import stitch_action; assert stitch_action.CIFixWorkflow().run()"],
}


def start_up(context: Context) -> Iterator[Row]:
    for interface, cost in context.costs(["--help"]):
        expect("diagnose" in cost.stdout, cost)
        yield context.in_units("`stitch --help`", interface, cost, 0.25)


def repairs(context: Context) -> Iterator[Row]:
    """With a key set and a check that ends at once, so that nothing hides an import."""
    for size, units in UNITS_FOR_FILES.items():
        repo = repository(context, size)
        for name, (broken, check) in FAILURES.items():
            repo.write({".stitch.yml": f"checks: [{{name: check, run: {check}}}]\n"})
            checking = []
            for files in ({"shop.py": GOOD}, broken):
                repo.write(files)
                checking.append(context.median_of_runs(measure, check.split(), repo.path))
            checking *= 2 if broken is BUG else 1  # a test is run twice each way
            for interface in context.chosen(COMMANDS):
                cost = context.median_of_runs(_repair, repo, broken, COMMANDS[interface])
                case = f"`run` beyond its check: {name}, {size:,} files"
                yield context.in_units(case, interface, cost.beyond(*checking), units)


def filler(count: int) -> dict[str, str]:
    return {f"parts/group{n // 100}/part{n}.py": f"NUMBER = {n}\n" for n in range(count)}


def repository(context: Context, size: int) -> Repo:
    """Packed, as a clone is."""
    repo = Repo.create(context.folder / str(size))
    repo.git("config", "gc.auto", "0")
    repo.git("config", "core.bigFileThreshold", "1")  # `add` then writes one pack
    repo.commit(PROJECT | filler(size - len(PROJECT)))
    repo.git("config", "--unset", "core.bigFileThreshold")
    return repo


def _repair(repo: Repo, broken: dict[str, str], command: list[object]) -> Measured:
    repo.write(broken)
    with ScriptedModel([RIGHT]) as model:
        cost = measure(command, repo.path, model.env)
    expect(cost.code == 0 and repo.read("shop.py").strip() == GOOD.strip(), cost)
    return cost
