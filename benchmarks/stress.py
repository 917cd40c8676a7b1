"""Seeded lifecycles on both simulators, with repeated and reordered events, faults and kills.

    python -m benchmarks.stress [--count 500] [--first 0] [--jobs 2]

People push, give commands and apply suggestions (see `stress_people`), and in the end they merge or
close. In every fifth lifecycle only the merge into the base fails, and in another fifth the pull
request is a fork's, or its job uploads a patch. Every fifth seed also plays a local run (see
`stress_local`).

The model is scripted, so this measures the lifecycle's promises and not how well stitch repairs.
"""

import argparse
import itertools
import os
import random
import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.stress_local import LocalRun, play_local
from benchmarks.stress_people import People
from tests.lifecycle import processes
from tests.lifecycle.team import BUG, PROJECT, UNUSED_IMPORT, Channel, Team, change, edit
from tests.lifecycle.test_job_step import with_step
from tests.simulators import SIMULATORS, Fault
from tests.simulators.model import Pull, Run
from tests.support.model import ModelRequest, ScriptedModel

CALL_COST, BUDGET = 0.001, 0.003
MAX_TURNS = 14
NEW_CALLER = {
    "cart.py": "from shop import total\n\n\ndef due(prices):\n    return total(prices)\n",
    "test_cart.py": (
        "import unittest\n\nfrom cart import due\n\n\nclass CartTest(unittest.TestCase):\n"
        "    def test_due(self):\n        self.assertEqual(due([4, 5]), 9)\n"
    ),
}
RENAME = {
    path: re.sub(r"\btotal\b", "order_total", PROJECT[path]) for path in ("shop.py", "test_shop.py")
}


class Lifecycle:
    """One broken branch, and whatever the seed makes happen to it."""

    def __init__(self, seed: int, team: Team, dice: random.Random) -> None:
        self.seed, self.team, self.forge, self.dice = seed, team, team.forge, dice
        self.counts: Counter[str] = Counter(lifecycles=1)
        self.broken: list[str] = []
        self.seen: list[dict[str, str]] = []
        self.printed = ""

    def play(self) -> None:
        team, forge, dice = self.team, self.forge, self.dice
        config = {"budget_usd": BUDGET, "max_attempts": 5, "dispatch": ["CI"][: dice.randrange(2)]}
        team.answers(*[self._reply] * 60)
        config["delivery"] = dice.choice(["pull_request", "suggestion"])
        self.people = People(team, self._break(config), dice, self.counts)
        faults = random.Random(self.seed)
        rate = dice.choice([0, 0.03])
        forge.fault_for = lambda request: _fault(faults) if faults.random() < rate else None
        for _ in range(MAX_TURNS):
            if forge.events:
                self._turn()
            elif dice.random() < 0.15:
                self.people.act()
        forge.fault_for = lambda request: None
        self._finish_events()
        self.people.wake_gitlab()
        self._finish_events()
        self._audit()
        self.people.end_pull()
        self._finish_events()
        self._note(self.people.litter())

    def _finish_events(self) -> None:
        self.forge.drain(lambda env: self._deliver([env]))

    def _note(self, promises: dict[str, bool]) -> None:
        self.broken += [promise for promise, is_broken in promises.items() if is_broken]

    def _break(self, config: dict) -> Pull:
        """Starts the project, and opens the pull request that fails."""
        on = self.dice.choice(["push", "push", "pull_request"])
        self.team.start(config=config, on=on, replayable=self.dice.random() < 0.6)
        return self.team.propose(self.dice.choice([BUG, BUG, UNUSED_IMPORT]))

    def _turn(self) -> None:
        forge, dice = self.forge, self.dice
        event, roll = dice.choice(forge.events), dice.random()
        if roll < 0.12:
            self.people.act()
        elif roll < 0.24 and self.seen:
            self.counts["repeated events"] += 1
            self._deliver([dice.choice(self.seen)])
        elif roll < 0.44:
            self._deliver([event.env], kill_after=dice.randint(1, 5))
        else:
            self.counts["races"] += roll < 0.6
            if self._deliver([event.env] * (2 if roll < 0.6 else 1)):
                forge.events.remove(event)
                event.finish()

    def _deliver(self, envs: list[dict[str, str]], kill_after: int = 0) -> bool:
        """Whether the event was handled to its end."""
        self.seen.append(envs[0])
        history = {"STITCH_HISTORY_PATH": str(self.forge.folder / "history.db")}
        runners = [processes.start(self.team.env | env | history) for env in envs]
        if kill_after:
            self.forge.after_write(kill_after, runners[0].kill)
        results = [runner.result() for runner in runners]
        self.printed += "".join(runner.printed for runner in runners)
        for result in results:
            self.counts.update(["invocations", result["status"] if result else "kills"])
            if result:
                self._audit_result(result)
        return all(result and result["status"] != "error" for result in results)

    def _reply(self, request: ModelRequest) -> str:
        """Edits the line as the prompt shows it, and is right half of the time."""
        shown = re.search(r"(?m)^    return sum\(prices\)( \+ \d+)$", request.prompt)
        dice = random.Random(self.seed * 100 + len(self.team.model.requests))
        new = "" if dice.random() < 0.5 else f" + {dice.randint(2, 99)}"
        return change(shown[1] if shown else " + 1", new)

    def _audit_result(self, result: dict) -> None:
        if "Unexpected" in result["reason"]:
            self.broken.append(f"a crash: {result['reason']}")
        if result["proof"] == "ci" and not self._passed(result["fix_branch"]):
            self.broken.append("proof: ci with no passing run")
        if result["proof"] == "local" and self._is_wrong(result["diff"]):
            self.broken.append("proof: local for a wrong patch")

    def _is_wrong(self, diff: str) -> bool:
        return bool(re.search(r"(?m)^\+.*(\) \+ \d|import os)", diff))

    def _proves(self, run: Run) -> bool:
        return bool(run.jobs) and all(job.state == "success" for job in run.jobs)

    def _passed(self, branch: str, sha: str | None = None) -> bool:
        runs = (run for run in self.forge.runs if run.branch == branch and sha in (None, run.sha))
        return any(map(self._proves, runs))

    def _audit(self) -> None:
        team, forge = self.team, self.forge
        commit_of = {f"stitch/fix-{run.id}": run.sha for run in forge.runs}
        taken_over = set(self.people.commits.values())
        ours = [p for p in team.fix_pulls if p.state == "open" and p.head not in taken_over]
        claims = [
            (p, re.search(r"head=(\w+)", p.body)) for p in team.fix_pulls if "Proof: CI" in p.body
        ]
        pages = [text for p in forge.pulls for text in (p.body, *(c.body for c in p.comments))]
        everything = "".join([self.printed, *pages, str(team.channel.messages)])
        everything += "".join(request.prompt for request in team.model.requests)
        promises = {
            "two branches for one commit": _repeats(commit_of[b] for b in team.fix_branches),
            "two pull requests for one commit": not self.people.count("fix")
            and _repeats(commit_of[p.head] for p in team.fix_pulls),
            "two open pull requests": len(ours) > 1,
            "two comments": len(self.people.own_comments()) > 1,
            "a false proof": any(
                not self._passed(p.head, found[1]) for p, found in claims if found
            ),
            "over budget": len(team.model.requests) > round(BUDGET / CALL_COST) + 1,
            "a secret": forge.token in everything or team.model.key in everything,
        }
        self._note(promises | self.people.broken_promises())
        self.counts["pull requests"] += len(team.fix_pulls)
        self.counts["model calls"] += len(team.model.requests)


class MergeOnlyLifecycle(Lifecycle):
    """main renames a function that an older branch calls, so only their merge fails."""

    def _break(self, config: dict) -> Pull:
        self.counts["merge-only failures"] += 1
        self.forge.rules.merged_results = True
        self.team.start(config=config, on="pull_request", replayable=self.dice.random() < 0.6)
        self.forge.push(NEW_CALLER, "feature")
        self.forge.push(RENAME)
        self.forge.drop_events()
        return self.forge.open_pull("feature")

    def _reply(self, request: ModelRequest) -> str:
        """Right half of the time, and otherwise a patch that passes on the branch alone."""
        dice = random.Random(self.seed * 100 + len(self.team.model.requests))
        if dice.random() < 0.5:
            old, new = "from shop import total", "from shop import order_total as total"
        else:
            old, new = "    return total(prices)", "    return total(list(prices))"
        return edit(old, new, "cart.py", "The import fails.")

    def _is_wrong(self, diff: str) -> bool:
        return "+from shop import order_total" not in diff

    def _proves(self, run: Run) -> bool:
        has_rename = b"order_total" in self.forge.files(run.tested)["shop.py"]
        return has_rename and super()._proves(run)


class OutsideLifecycle(Lifecycle):
    """A fork's pull request, or one whose job uploads a patch, or both."""

    def _break(self, config: dict) -> Pull:
        is_fork, has_step = self.dice.choice([(True, False), (True, True), (False, True)])
        self.counts.update(forks=is_fork, artifacts=has_step)
        (with_step if has_step else Team.start)(self.team, config=config, on="pull_request")
        files = UNUSED_IMPORT if has_step else BUG
        return self.forge.fork_pull(files) if is_fork else self.team.propose(files)


def _repeats(items: Iterable[str]) -> bool:
    return any(count > 1 for count in Counter(items).values())


def _fault(dice: random.Random) -> Fault:
    status = dice.choice([500, 502, 503, 429, None])
    return Fault(status, retry_after=0, after_effect=status != 429 and dice.random() < 0.5)


def play(seed: int) -> Lifecycle:
    dice = random.Random(seed)
    platform = list(SIMULATORS)[seed % 2]
    token = dice.choice(["pat", "app", "default"] if platform == "github" else ["pat", "app"])
    with (
        tempfile.TemporaryDirectory() as folder,
        SIMULATORS[platform](Path(folder), token=token) as forge,
        ScriptedModel(cost=CALL_COST) as model,
        Channel() as channel,
    ):
        kind = {3: OutsideLifecycle, 4: MergeOnlyLifecycle}.get(seed % 5, Lifecycle)
        lifecycle = kind(seed, Team(forge, model, channel), dice)
        lifecycle.play()
    return lifecycle


def play_seed(seed: int) -> list[Lifecycle | LocalRun]:
    return [play(seed), play_local(seed)] if seed % 5 == 0 else [play(seed)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag, default in (("--count", 500), ("--first", 0), ("--jobs", 2)):
        parser.add_argument(flag, type=int, default=default)
    arguments = parser.parse_args()
    for name in [
        name for name in os.environ if name.startswith(("ANTHROPIC_", "OPENAI_", "STITCH_"))
    ]:
        del os.environ[name]
    started, totals = time.monotonic(), Counter[str]()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        seeds = range(arguments.first, arguments.first + arguments.count)
        for done in itertools.chain.from_iterable(pool.map(play_seed, seeds)):
            totals += done.counts + Counter(broken=len(done.broken))
            for promise in done.broken:
                print(f"seed {done.seed}: {promise}", flush=True)
    print(
        f"{totals['broken']} broken promises in {time.monotonic() - started:.0f} s:", dict(totals)
    )
    return int(totals["broken"] > 0)


if __name__ == "__main__":
    sys.exit(main())
