import json
import subprocess

import pytest

from tests.lifecycle.team import BUG, PROJECT, RIGHT, UNUSED_IMPORT
from tests.support.model import NO_CREDIT, ScriptedModel
from tests.support.repos import STITCH

OBEYED = "##[error]x"


def test_no_json_holds_what_a_runner_would_obey(repo):
    test = f"test_{OBEYED}.py"
    repo.commit({test: "def test_it():\n    assert 1 + 1 == 2\n"})
    repo.write(
        {test: None, ".github/workflows/ci.yml": f"name: '{OBEYED}'\non: push\njobs: {{}}\n"}
    )
    for command in ("guard", "setup"):
        done = repo.stitch(command, "--output", "json")
        assert "##[" not in done.stdout
        assert OBEYED in json.dumps(done.json)


@pytest.mark.parametrize("budget", ["nan", "inf"])
def test_a_budget_that_is_no_amount_is_refused(repo, budget):
    done = repo.stitch("run", "--check", "false", "--budget", budget)
    assert (done.code, done.stderr.count("\n")) == (2, 1)
    assert f"The budget is {budget}" in done.stderr


def test_a_run_needs_no_standard_input(repo):
    repo.commit(PROJECT)
    command = ["sh", "-c", '"$0" run --check true <&-', STITCH]
    done = subprocess.run(command, cwd=repo.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_an_unwritable_summary_does_not_hide_a_pushed_fix(github, tmp_path):
    github.start().propose(UNUSED_IMPORT)
    env = github.forge.events[0].env | {"GITHUB_STEP_SUMMARY": str(tmp_path / "gone/summary")}
    assert github.handle(env)["fix_branch"] == github.fix_branches[0]
    assert "summary was not written" in github.printed


def test_flags_beside_a_runs_url_count(github):
    forge = github.start().forge
    github.propose(UNUSED_IMPORT)
    url = forge.run_url(forge.runs[-1])
    for flags, cause in (("--branch=other", "not other"), ("--pipeline-id=1", "not both")):
        assert cause in github.command("fix", url, flags, env=forge.env)["reason"]
    assert forge.writes == []


def test_history_counts_a_run_that_a_model_fault_ended(repo):
    repo.commit(PROJECT | BUG)
    with ScriptedModel([NO_CREDIT]) as model:
        assert repo.stitch("run", "--check", "python -m unittest", env=model.env).code == 2
    total = repo.stitch("history", "--output", "json").json["total"]
    assert (total["failures"], total["error"], total["fix_rate"]) == (1, 1, None)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("guard --output json --base nowhere", "nowhere"),
        ("history --since soon --output=json", "no age or date"),
        ("diagnose missing.log --output json", "does not exist"),
        ("doctor --repo missing --output json", "missing"),
        ("run --no-such-flag --output json", "No such option"),
        ("trace x --bisect --output json", "needs --from"),
        ("blame missing.py --format json", "stitch"),
    ],
)
def test_an_error_is_json_from_every_command(repo, arguments, cause):
    done = repo.stitch(*arguments.split())
    assert (done.code, done.json["status"], done.stderr.count("\n")) == (2, "error", 1)
    assert cause in done.json["reason"]


def test_in_ci_a_tracked_settings_file_is_sent_masked(github):
    github.start(files={"db.yml": "host: needle\npassword: swordfish\n"}).propose(BUG)
    github.answers("READ db.yml", RIGHT)
    assert github.next_event()["status"] == "fixed"
    sent = "".join(request.prompt for request in github.model.requests)
    assert "host: needle" in sent and "swordfish" not in sent


def test_a_lone_surrogate_in_a_reply_reaches_the_pull_request_as_text(github):
    github.start().propose(BUG)
    github.answers(f"Half \ud83d of a pair.\n\n{RIGHT}")
    assert "Half \ufffd of" in github.next_event()["explanation"]
    github.drain()
    assert "Half \ufffd of" in github.fix_pulls[0].body
