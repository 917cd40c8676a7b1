"""A job that stitch does not understand, from its failure to a proven fix."""

import os

import pytest

from tests.lifecycle.team import BUG, RIGHT, TEST

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can isolate them here")

# The tests run on a copy that an unknown step makes, and that step needs what CI sets.
COPY = 'perl -e \'mkdir "out"; exec "cp *.py out" if $ENV{GITHUB_ACTIONS} || $ENV{GITLAB_CI}\''
ALLOWED = {"run_unknown_steps": True}


def with_unknown_steps(jobs):
    job = jobs["test"]
    if "script" in job:
        job |= {"script": [COPY, "cd out", TEST], "services": ["postgres"]}
        job["variables"] = {"GITLAB_CI": "true"}
    else:
        test = {"run": TEST, "working-directory": "out", "env": {"K": "${{ secrets.K }}"}}
        job["steps"][1:] = [{"uses": "someone/thing@v1"}, {"run": COPY}, test]
        job["services"] = {"db": {"image": "postgres"}}


@pytest.mark.parametrize(
    ("platform", "env", "config", "proof"),
    [
        ("github", {}, {}, "local"),
        ("github", {"RUNNER_ENVIRONMENT": "self-hosted"}, {}, "none"),
        ("gitlab", {}, {}, "none"),
        ("gitlab", {}, ALLOWED, "local"),
    ],
)
def test_they_are_tried_on_a_forges_own_runner_or_where_allowed(team, env, config, proof):
    team.start({"test": TEST}, config=config, files={".gitignore": "out\n"})
    team.edit_ci(with_unknown_steps)
    team.propose(BUG)
    team.answers(RIGHT)
    team.env |= env

    result = team.next_event("--dry-run")

    assert result["proof"] == proof, result["reason"]
    assert ("service container" in str(result["not_checked"])) == (proof == "none")


@pytest.mark.parametrize("asks", ["git remote get-url origin | grep /{}$", "pwd | grep /{}$"])
def test_the_replays_checkout_has_the_origin_and_the_name_of_its_project(github, asks):
    # The simulator's CI runs as root, and has neither.
    asks = asks.format(github.forge.full_name.partition("/")[2]) + " || test $(id -u) = 0"
    code = f"import os\n\nif os.system({asks!r}):\n    raise SystemExit('no origin')\n"
    github.start({"test": TEST}, config=ALLOWED, files={"test_origin.py": code}).propose(BUG)
    github.answers(RIGHT)

    result = github.next_event("--dry-run")

    assert (result["proof"], result["remaining"], result["not_checked"]) == ("local", None, [])


def test_a_test_that_needs_the_absent_service_is_not_held_against_the_patch(github):
    # The simulator's CI runs as root, which stands for having the database.
    needs_it = (
        "import os\nimport unittest\n\n\nclass DatabaseTest(unittest.TestCase):\n"
        "    def test_query(self):\n        self.assertEqual(os.getuid(), 0)\n"
    )
    config, files = {"run_unknown_steps": None}, {"test_database.py": needs_it}
    github.start({"test": TEST}, config=config, files=files, replayable=False).propose(BUG)
    github.answers(RIGHT)

    result = github.next_event("--dry-run")

    assert result["status"] == "fixed", result["reason"]
    assert "test_query" in result["reason"]
