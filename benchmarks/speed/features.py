"""What each feature of the CI route costs, from its event to the end of the command.

Each case leaves its event last on the forge, and returns the status that the event must end with.
"""

import os
from collections.abc import Iterator
from itertools import product
from unittest.mock import patch

from benchmarks.speed.events import ROUTES, handle, team_for
from benchmarks.speed.table import API, Context, Row
from benchmarks.speed.working_tree import filler
from tests.dependencies.test_updates_and_drift import ADAPTED, SHOP, STEPS, money
from tests.lifecycle.team import BUG, GOOD, LINT, RIGHT, TEST, Team
from tests.lifecycle.test_baseline import SCRIPT as ALWAYS_NOISY
from tests.lifecycle.test_company_ci import shared_ci
from tests.lifecycle.test_job_step import with_step
from tests.support.packages import Index, ci_file, installing_ci

SUGGEST = {"delivery": "suggestion"}
SCALES = (2, 20)


def features(context: Context) -> Iterator[Row]:
    """At ten times the size, a case may take twice as long."""
    for (case, units), scale, route in product(CASES.items(), SCALES, context.chosen(ROUTES)):
        if API in route and case in _NOT_FOR_RUNS:  # the API is given a run, and no comment
            continue
        with team_for(context, route) as team, Index() as index:
            team.index = index
            with patch.dict(os.environ, PIP_INDEX_URL=f"{index.origin}/simple", PIP_FIND_LINKS=""):
                status = case(team, scale)
                team.forge.hold()
                before = len(team.forge.requests)
                cost = handle(team, route, status)
            requests = len(team.forge.requests) - before
        name = case.__doc__.format(n=scale, five_n=5 * scale, half=scale // 2)
        limit = units * (2 if scale == SCALES[1] else 1)
        yield context.in_units(f"{name}: {requests} requests", route, cost, limit)


def _unused_imports(count: int) -> dict[str, str]:
    return {f"shop{n}.py": f"import os\n\n\n{GOOD}" for n in range(count)}


def _suggestions(team: Team, scale: int) -> str:
    """Suggestions in {n} files"""
    team.start({"lint": LINT}, config=SUGGEST).propose(_unused_imports(scale))
    return "fixed"


def _offered(team: Team, scale: int) -> object:
    theirs = team.start({"lint": LINT}, config=SUGGEST).propose(_unused_imports(scale))
    team.drain()
    return theirs


def _command(team: Team, pull: object, text: str) -> None:
    team.forge.comment(pull, text)
    if team.forge.platform == "gitlab":
        team.forge.retry_stitch()


def _apply(team: Team, scale: int) -> str:
    """`/stitch apply` of {n} files"""
    _command(team, _offered(team, scale), "/stitch apply")
    return "fixed"


def _stop(team: Team, scale: int) -> str:
    """`/stitch stop` after {five_n} comments"""
    theirs = _offered(team, 1)
    for _ in range(5 * scale):
        team.forge.comment(theirs, "A remark.")
    _command(team, theirs, "/stitch stop")
    return "skipped"


def _fix(team: Team, scale: int) -> str:
    """`/stitch fix` on a draft, with a hint of {five_n} lines"""
    theirs = team.start({"test": TEST}, config=SUGGEST).propose(BUG, draft=True)
    team.drain()
    team.answers(RIGHT)
    _command(team, theirs, "/stitch fix " + "Drop the fee.\n" * 5 * scale)
    return "fixed"


def _closed(team: Team, scale: int) -> str:
    """Clean-up after a closed pull request, of a fix of {n} files"""
    team.forge.close_pull(_offered(team, scale))
    if team.forge.platform == "gitlab":
        team.forge.retry_stitch()
    return "skipped"


def _fork(team: Team, scale: int) -> str:
    """Suggestions for a fork, in {n} files"""
    team.start({"format": "ruff format --diff ."}, on="pull_request")
    team.forge.fork_pull({f"new{n}.py": "x=1\n" for n in range(scale)})
    return "fixed"


def _job_patch(team: Team, scale: int) -> str:
    """A patch of {n} files that the job uploaded"""
    with_step(team).propose(_unused_imports(scale))
    return "fixed"


def _unknown_steps(team: Team, scale: int) -> str:
    """A job that is tried, with {n} unknown lines"""
    script = "".join(f"perl -le 'print {n}'\n" for n in range(scale)) + TEST
    team.start({"test": script}, config={"run_unknown_steps": True}).propose(BUG)
    team.answers(RIGHT)
    return "fixed"


def _company_ci(team: Team, scale: int) -> str:
    """A job that another repository defines, and {n} files to fix"""
    team.forge.push(shared_ci(team.forge))
    team.propose(_unused_imports(scale))
    return "fixed"


def _authors_change(team: Team, scale: int) -> str:
    """A model's fix on a branch of {five_n} commits"""
    team.start({"test": TEST}).forge.hold()
    for path, text in filler(5 * scale).items():
        team.forge.push({path: text}, "feature")
    team.propose(BUG)
    team.forge.release(team.forge.runs[-1])
    team.answers(RIGHT)
    return "fixed"


def _older_failure(team: Team, scale: int) -> str:
    """A fix beside {n} failures that the base has too"""
    old = "".join(f"    def test_{n}(self):\n        self.fail()\n" for n in range(scale))
    files = {"test_old.py": f"import unittest\n\n\nclass Old(unittest.TestCase):\n{old}"}
    team.start({"test": TEST}, files=files).propose(BUG)
    team.answers(RIGHT)
    return "fixed"


def _log_search(team: Team, scale: int) -> str:
    """A model that searches a log of {half} MB"""
    team.start({"test": f"seq -f 'Compiling part %.0f' {25_000 * scale}\n{TEST}"}).propose(BUG)
    team.answers("LOG part 4711$", RIGHT)
    return "fixed"


def _baseline(team: Team, scale: int) -> str:
    """A cause that only the last green log shows, among {five_n} thousand lines"""
    script = ALWAYS_NOISY.replace("9000", str(5_000 * scale))
    jobs, config = {"test": "python3 run_tests.py"}, {"run_unknown_steps": True}
    team.start(jobs, config=config, files={"run_tests.py": script}).propose(BUG)
    team.answers(RIGHT)
    return "fixed"


def _update(team: Team, scale: int) -> str:
    """Code adapted to a bot's update, over {five_n} releases"""
    notes = "".join(f"## 2.{n}.0\n- A change.\n" for n in range(5 * scale, 0, -1))
    version = f"2.{5 * scale}.0"
    team.index.publish("money", "1.4.2", money("add_up"))
    team.index.publish("money", version, money("total_of") | {"money/CHANGELOG.md": notes})
    team.forge.runner = installing_ci
    team.start(files=SHOP | ci_file(team.forge, STEPS))
    team.propose({"requirements.txt": f"money=={version}\n"}, "renovate/money-2.x")
    team.answers(ADAPTED)
    return "fixed"


def _snapshots(team: Team, scale: int) -> str:
    """{n} snapshots written afresh, for review"""
    names = " ".join(f"__snapshots__/{n}.snap" for n in range(scale))
    compare = f"for name in {names}; do python3 greet.py | diff - $name; done"
    check = {"name": "golden", "run": compare, "fix": f"python3 greet.py | tee {names}"}
    files = {"greet.py": "print('Hello')\n", **dict.fromkeys(names.split(), "Hello\n")}
    team.start({"golden": compare}, config={"checks": [check]}, files=files)
    team.propose({"greet.py": "print('Hi')\n"})
    return "escalate"


def _policy(team: Team, scale: int) -> str:
    """{n} jobs that ask for a sign-off"""
    said = "echo 'Commit 3f2a1bc has no Signed-off-by line'; exit 1"
    team.start({f"dco{n}": said for n in range(scale)}).propose({"notes.txt": "A note.\n"})
    return "skipped"


def _hang(team: Team, scale: int) -> str:
    """{n} jobs that ran out of time"""
    team.start({f"test{n}": TEST for n in range(scale)})
    team.forge.runner = lambda job, files: ("timed_out", "test_sync (test_shop.T.test_sync) ... ")
    team.propose({"notes.txt": "A note.\n"})
    return "rerun"


# Each with its target, in imports of the SDK.
CASES = {
    **dict.fromkeys((_policy, _hang, _stop, _closed, _apply), 2),
    **dict.fromkeys((_suggestions, _fork, _job_patch, _company_ci, _snapshots), 4),
    **dict.fromkeys((_fix, _unknown_steps, _authors_change, _older_failure), 6),
    **dict.fromkeys((_log_search, _baseline, _update), 6),
}
_NOT_FOR_RUNS = (_apply, _stop, _fix, _closed)
