"""A small project on a simulated forge, with stitch switched on."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path

import yaml
from click.testing import CliRunner

from stitch_action.cli.main import stitch
from tests.support.model import ScriptedModel
from tests.support.repos import STITCH
from tests.support.server import Response, Server

LINT, TEST = "ruff check .", "python3 -m unittest -v"
GOOD = "def total(prices):\n    return sum(prices)\n"
UNUSED_IMPORT = {"shop.py": f"import os\n\n\n{GOOD}"}
# With a second file, so that the fix is no revert of the whole branch.
BUG = {"shop.py": "def total(prices):\n    return sum(prices) + 1\n", "tax.py": "RATE = 0.2\n"}
PROJECT = {
    "shop.py": GOOD,
    "ruff.toml": 'lint.select = ["F"]\n',
    # The release that the simulated CI runs. With no pin, stitch would fetch that of the log's day.
    "requirements-dev.txt": f"ruff=={version('ruff')}\n",
    "test_shop.py": (
        "import unittest\n\nfrom shop import total\n\n\n"
        "class ShopTest(unittest.TestCase):\n"
        "    def test_total(self):\n        self.assertEqual(total([1, 2]), 3)\n"
    ),
}
NETWORK_ERROR = (
    "curl: (6) Could not resolve host: packages.example.com\n"
    "fatal: unable to access 'https://packages.example.com/x.git/': Could not resolve host\n"
)


def edit(old, new, path="shop.py", why="The total was off by one."):
    return f"{why}\n\n{path}\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


def change(old, new):
    return edit(f"    return sum(prices){old}", f"    return sum(prices){new}")


RIGHT = change(" + 1", "")


@cache
def _green_output(command):
    """What a job prints on the plain project. Most stories start there, so it is run once."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in PROJECT.items():
            Path(folder, name).write_text(text)
        run = ["bash", "-ec", command]
        return subprocess.check_output(run, cwd=folder, stderr=subprocess.STDOUT, text=True)


class Channel(Server):
    """Stands for Slack or a webhook."""

    status = 200

    def respond(self, request):
        return Response(self.status, b"ok")

    @property
    def messages(self):
        return [request.json for request in self.received]


@dataclass
class Team:
    forge: object
    model: ScriptedModel
    channel: Channel
    env: dict = field(
        default_factory=lambda: {"STITCH_CI_GRACE_SECONDS": "0.2", "STITCH_CI_WAIT_SECONDS": "20"}
    )

    def start(self, jobs=None, *, config=None, on="push", files=None, replayable=True):
        """A green main. A job with a service container cannot be replayed, unless it is tried."""
        forge = self.forge
        jobs = jobs or {"lint": LINT, "test": TEST}
        ci = yaml.safe_load(forge.ci_files(jobs, on)[forge.ci_path])
        if not replayable:
            config = {"run_unknown_steps": False, **(config or {})}
            self.jobs_in(ci)["test"]["services"] = (
                {"db": {"image": "postgres"}} if forge.platform == "github" else ["postgres"]
            )
        channels = [{"type": "webhook", "url": self.channel.origin}]
        settings = yaml.dump({"notify": {"channels": channels}, **(config or {})})
        ci_file = {forge.ci_path: yaml.dump(ci, sort_keys=False)}
        runner = forge.runner
        if not (files or runner) and all(job in (LINT, TEST) for job in jobs.values()):
            forge.runner = lambda job, _: ("success", _green_output(job.plan.steps[-1].script))
        forge.push({**PROJECT, **ci_file, ".stitch.yml": settings, **(files or {})})
        forge.runner = runner
        forge.drop_events()
        return self

    def jobs_in(self, ci):
        return ci["jobs"] if self.forge.platform == "github" else ci

    def edit_ci(self, alter):
        forge = self.forge
        ci = yaml.safe_load(forge.files("main")[forge.ci_path])
        alter(self.jobs_in(ci))
        forge.push({forge.ci_path: yaml.dump(ci, sort_keys=False)})
        forge.drop_events()

    def propose(self, files, branch="feature", **about):
        """A person's branch and its pull request."""
        self.forge.push(files, branch)
        return self.forge.open_pull(branch, **about)

    def answers(self, *replies):
        self.model.replies += replies
        self.env |= self.model.env

    def command(self, *args, env):
        done = CliRunner().invoke(
            stitch, [*args, "--output", "json"], env=self.env | env, standalone_mode=False
        )
        if done.exception:
            raise done.exception
        result = json.loads(done.stdout)
        assert done.return_value == {"escalate": 1, "error": 2}.get(result["status"], 0)
        self.printed = done.output
        return result

    def handle(self, env, *args):
        result = self.command("ci", *args, env=env)
        assert result["status"] != "error", result["reason"]
        return result

    def next_event(self, *args):
        event = self.forge.events.pop(0)
        self.last_env = event.env
        result = self.handle(event.env, *args)
        event.finish()
        return result

    def drain(self):
        return self.forge.drain(self.handle)

    def spawn(self, env):
        """The real command, as a process that can be killed or raced."""
        return subprocess.Popen(
            [STITCH, "ci", "--output", "json"],
            env=os.environ | self.env | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    @property
    def fix_branches(self):
        return [name for name in self.forge.branches() if name.startswith("stitch/fix-")]

    @property
    def fix_pulls(self):
        return [p for p in self.forge.pulls if p.head.startswith("stitch/") and not p.from_fork]

    def commits_on(self, branch, base="feature"):
        return self.forge.git("log", "-z", "--format=%B", f"{base}..{branch}").split("\0")[:-1]

    def git_requests(self):
        return [request for request in self.forge.log_of_requests if request.kind == "git"]
