"""The two waits that decide whether a fix is used: for a formatter's fix, and for the checks."""

import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product

from benchmarks.measuring import Measured, expect, measure
from benchmarks.speed.events import ROUTES, SCALES, handle, team_for
from benchmarks.speed.table import API, PROGRAMS, Context, Row
from benchmarks.speed.working_tree import filler
from stitch_action.text import counted
from tests.lifecycle.team import BUG, PROJECT, RIGHT, TEST, Team, change
from tests.support.model import ScriptedModel
from tests.support.repos import Repo

FORMAT = "ruff format --check ."
SLOW_INSTALL = "sleep 15 && pip install --help"
SUITE_SECONDS = 10
BUILD_SHARE = 0.05  # of the suite's time. This build is never incremental, like `pip install .`
WRONG = change(" + 1", " + 2")
RUN_FROM_LOG = (
    "import sys, stitch_action; assert stitch_action.CIFixWorkflow().run(open(sys.argv[1]).read())"
)


def formatters(context: Context) -> Iterator[Row]:
    """The formatter is at hand, so there is nothing to fetch."""
    for scale, route, is_mixed in product(SCALES, context.chosen(ROUTES), (False, True)):
        ugly = {f"ugly{n}.py": "x=1\n" for n in range(scale)}
        repo = Repo.create(context.folder / f"{scale} {route} {is_mixed}")
        repo.commit(ugly)
        bare = measure(FORMAT.split(), repo.path)
        with team_for(context, route) as team:
            forge, steps = team.forge, [SLOW_INSTALL, FORMAT, *[TEST] * is_mixed]
            forge.runner = lambda job, files: ("success", "")
            settings = {"delivery": "suggestion"}
            team.start({"lint": "\n".join(steps)}, config=settings, files=filler(50 * scale))
            forge.runner = lambda job, files, log=bare.stdout: ("failure", log)
            theirs = team.propose(ugly)
            forge.hold()
            cost = _until_suggested(team, route, theirs, scale)
        beside = ", in a step that also tests" if is_mixed else ""
        case = f"a formatter's fix of {counted(scale, 'file')} on offer{beside}"
        ratio = (cost.wall - 2 * bare.wall) / context.unit.wall
        figure = f"twice the formatter, and {ratio:.2f} x `import openai`, by the clock"
        yield Row(case, route, cost, figure, "6 x", ratio <= 6)


def _until_suggested(team: Team, route: str, pull: object, count: int) -> Measured:
    """The whole command's cost, but the wall time at which the suggestions stood."""
    with ThreadPoolExecutor(1) as pool:
        started, command = time.monotonic(), pool.submit(handle, team, route, "fixed")
        while len(team.forge.suggestions(pull)) < count and not command.done():
            time.sleep(0.02)
        waited = time.monotonic() - started
    expect(len(team.forge.suggestions(pull)) == count, command.result())
    return replace(command.result(), wall=waited)


def checks(context: Context) -> Iterator[Row]:
    """One test fails in a slow suite, and the first patch is wrong."""
    for scale in SCALES:
        repo = Repo.create(context.folder / str(scale))
        repo.commit(PROJECT | _slow_suite(100 * scale) | BUG)
        repo.commit({".stitch.yml": f"checks: [{{name: test, run: {TEST}}}]\n"})
        bare = measure(TEST.split(), repo.path)
        (log := context.folder / "job.log").write_text(bare.stderr)
        commands = {name: [*program, "run", "--log", log] for name, program in PROGRAMS.items()}
        commands[API] = [sys.executable, "-c", RUN_FROM_LOG, log]
        for interface in context.chosen(commands):
            with ScriptedModel([WRONG, RIGHT]) as model:
                times = context.folder / f"times {scale} {interface}"
                cost = measure(commands[interface], repo.path, model.env | {"TIMES": str(times)})
            expect(cost.code == 0 and len(model.requests) == 2, cost)
            repo.write(BUG)
            runs = [float(line) for line in times.read_text().split()]
            ratio = sum(runs) / max(runs)
            case = f"time in checks for a repair from a log, {100 * scale:,} tests"
            figure = f"{ratio:.2f} x the check, in {len(runs)} runs"
            yield Row(case, interface, cost, figure, "1.3 x", ratio <= 1.3)
        for route, build_share in product(context.chosen(ROUTES), (0, BUILD_SHARE)):
            yield _in_ci(context, route, scale, bare, build_share)


def _in_ci(context: Context, route: str, scale: int, bare: Measured, build_share: float) -> Row:
    """A sandbox can leave no record, so this is the wait beyond that for a suite of no length."""
    waits = []
    for seconds in (0, SUITE_SECONDS):
        with team_for(context, route) as team:
            team.forge.runner = lambda job, files: ("success", "")
            build = f"build:\n\tsleep {seconds * build_share}\n\tpython3 -m compileall -q shop.py\n"
            files = {"Makefile": build, **_slow_suite(100 * scale, seconds)}
            team.start({"test": f"make build\n{TEST}" if build_share else TEST}, files=files)
            team.forge.runner = lambda job, files: ("failure", bare.stderr)
            team.propose(BUG)
            team.forge.hold()
            team.answers(WRONG, RIGHT)
            waits.append(handle(team, route, "fixed"))
    ratio = (waits[1].wall - waits[0].wall) / (SUITE_SECONDS * (1 + build_share))
    case = f"the wait that a slow suite adds to a repair, {100 * scale:,} tests"
    case += f", after a build of {build_share:.0%} of that" if build_share else ""
    return Row(case, route, waits[1], f"{ratio:.2f} x the job", "1.3 x", ratio <= 1.3)


def _slow_suite(count: int, seconds: int = SUITE_SECONDS) -> dict[str, str]:
    """Each process that loads it adds its age, as it exits, to the file that TIMES names."""
    tests = "".join(
        f"    def test_{n}(self):\n        time.sleep({seconds / count})\n" for n in range(count)
    )
    return {"test_slow.py": _SUITE + tests}


_SUITE = """import atexit, os, time, unittest

STARTED = time.monotonic() - time.process_time()


@atexit.register
def record():
    with open(os.environ.get("TIMES", os.devnull), "a") as times:
        print(time.monotonic() - STARTED, file=times)


class Slow(unittest.TestCase):
"""
