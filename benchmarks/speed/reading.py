"""Commands that read something large: a log, the intent log, a trace."""

import asyncio
import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from mcp import Client, StdioServerParameters

from benchmarks import intent, log_speed
from benchmarks import traces as trace_benchmark
from benchmarks.measuring import Measured, expect, measure
from benchmarks.speed.table import API, PROGRAMS, Context, Row, compared, in_memory
from tests.support.repos import STITCH, Repo
from tests.traces import world

PARSE = "import pathlib, sys, stitch_action as s; print(s.parse_ci_log(pathlib.Path(sys.argv[1])))"
READ = "import sys; text = open(sys.argv[1], errors='replace').read()"
PARSE_TEXT = f"{READ}; import stitch_action; print(stitch_action.parse_ci_log(text))"
BLAME = "import stitch_action; print(stitch_action.StitchClient().blame('big.py'))"
LIST = "import stitch_action; print([each.id for each in stitch_action.StitchClient().list()])"
FIX_TRACE = "import sys, stitch_action; print(stitch_action.fix_trace(sys.argv[1]).diff)"


def logs(context: Context) -> Iterator[Row]:
    quiet = (log_speed.QUIET, log_speed.STAMP)
    made = {
        f"{size} MB log": log_speed.with_cause_in_the_middle(size, *quiet) for size in (20, 200)
    }
    if context.real_logs:
        made["20 MB spliced from real logs"] = log_speed.spliced(20, context.real_logs)
        whole = log_speed.spliced(20, context.real_logs, whole=True)
        made["20 MB spliced from real logs, with all their failures"] = whole
    log, green = context.folder / "job.log", context.folder / "green.log"
    for name, chunks in made.items():
        log.write_bytes(content := b"".join(chunks))
        green.write_bytes(content.replace(log_speed.CAUSE.encode(), b""))
        plain = context.median_of_runs(measure, [sys.executable, "-c", log_speed.PLAIN_SEARCH, log])
        api = partial(context.through_api, PARSE, None, log)
        mcp = partial(through_mcp, context, "stitch_diagnose", path=str(log))
        for interface, cost in context.costs(["diagnose", log], api=api, mcp=mcp):
            # What is left of real logs has failures of its own, which may come first.
            expect(cost.code == 0 and ("subtotal" in cost.stdout or "spliced" in name), cost)
            yield compared(f"`diagnose`: {name}", interface, cost, plain, "a plain search", 1.6)
            if interface in PROGRAMS and name.startswith("200"):
                yield in_memory(f"`diagnose`: {name}", interface, cost, 150)
        for interface in context.chosen([API]):
            read, cost = (context.through_api(code, None, log) for code in (READ, PARSE_TEXT))
            expect(cost.code == 0 and ("subtotal" in cost.stdout or "spliced" in name), cost)
            reading = f"{read.cpu / plain.cpu:.2f} x to read it"
            case = f"`diagnose`: {name}, as text, beyond its caller's {reading}"
            yield compared(case, interface, cost.beyond(read), plain, "a plain search", 1.6)
        for interface, cost in context.costs(["diagnose", log, "--baseline", green]):
            expect(cost.code == 0 and ("subtotal" in cost.stdout or "spliced" in name), cost)
            case = f"`diagnose`: {name}, and a baseline as long"
            yield compared(case, interface, cost, plain, "a plain search of one", 3.2)


def intent_log(context: Context) -> Iterator[Row]:
    for commits in (500, 5000):
        root = context.folder / str(commits)
        intent.write_stitches(root, intent.make_history(root, commits), 5000)
        git = context.median_of_runs(measure, ["git", "blame", "big.py"], root)
        api = partial(context.through_api, BLAME, root)
        mcp = partial(through_mcp, context, "stitch_blame", repoRoot=str(root), path="big.py")
        for interface, cost in context.costs(["blame", "big.py"], root, api=api, mcp=mcp):
            expect("S-20270101-0000" in cost.stdout, cost)
            case = f"`blame` beyond `git blame`: 5,000 stitches, {commits:,} commits"
            yield context.by_the_clock(case, interface, cost.beyond(git), 2)
    api = partial(context.through_api, LIST, root)
    mcp = partial(through_mcp, context, "stitch_list", repoRoot=str(root))
    for interface, cost in context.costs(["list"], root, api=api, mcp=mcp):
        expect("S-20270101-" in cost.stdout, cost)
        yield context.in_units("`list`: 5,000 stitches", interface, cost, 2)


def traces(context: Context) -> Iterator[Row]:
    project, file = Repo.create(context.folder / "project"), context.folder / "trace.json"
    project.commit(world.FILES)
    commands = {interface: [*program, "trace", file] for interface, program in PROGRAMS.items()}
    commands[API] = [sys.executable, "-c", FIX_TRACE, file]
    for spans in (1000, 10_000):
        file.write_text(json.dumps(trace_benchmark.otlp_trace(spans)))
        for interface in context.chosen(commands):
            cost, prompt = trace_benchmark.time_trace(project, commands[interface], context.runs)
            case = f"`trace`: {spans:,} spans, a prompt of {prompt:,} characters"
            yield context.in_units(case, interface, cost, 4)


def through_mcp(context: Context, tool: str, **arguments: str) -> Measured:
    """The first call to a server that is up."""

    async def call() -> Measured:
        server = StdioServerParameters(command=f"{STITCH}-mcp", env=dict(os.environ))
        async with Client(server) as client:
            started, cpu = time.perf_counter(), _cpu_of_running_children()
            answer = await client.call_tool(tool, arguments)
            wall, cpu = time.perf_counter() - started, _cpu_of_running_children() - cpu
            return Measured(wall, cpu, stdout=answer.content[0].text)

    return context.median_of_runs(lambda: asyncio.run(call()))


def _cpu_of_running_children() -> float:
    """With that of their own children. Only Linux tells it."""
    ticks = 0
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = status.read_text().rpartition(")")[2].split()
            ticks += sum(map(int, fields[11:15])) if int(fields[1]) == os.getpid() else 0
    return ticks / os.sysconf("SC_CLK_TCK")
