"""Notifications, the history and the Python API."""

import asyncio
import json
import os
import re
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import stitch_action
from stitch_action import FixError, FixRequest, GitHubAdapter, GitLabAdapter, StitchAgent
from tests.lifecycle.team import BUG, RIGHT, TEST, UNUSED_IMPORT, Channel
from tests.support.repos import Repo, stitch

ADAPTERS = {"github": GitHubAdapter, "gitlab": GitLabAdapter}


def test_one_dead_channel_stops_no_other(github):
    with Channel() as dead, Channel() as slack:
        dead.status = 500
        channels = [
            {"type": "webhook", "url": dead.origin},
            {"type": "webhook", "url": dead.origin + "/${STITCH_GITHUB_TOKEN}"},
            {"type": "slack", "webhook_url": "${STITCH_NOTIFY_SLACK}"},
            {"type": "webhook", "url": github.channel.origin},
        ]
        github.env["STITCH_NOTIFY_SLACK"] = slack.origin
        github.start(config={"notify": {"channels": channels}}).propose(BUG)
        result = github.next_event()
    assert "channel 1 (webhook) answered 500" in result["reason"]
    assert [request.path for request in dead.received] == ["/"]
    assert "needs a human" in slack.messages[0]["text"]
    assert (
        github.channel.messages[0].items()
        >= {
            "event": "escalation",
            "project_id": github.forge.project,
            "pipeline_id": str(github.forge.runs[-1].id),
            "branch": "feature",
            "error_type": "logic_error",
            "reason_code": "no_model",
        }.items()
    )


def fix_by_api(team, token=None, **options):
    forge = team.forge

    async def main():
        async with ADAPTERS[forge.platform](token or forge.token, forge.base_url) as adapter:
            request = FixRequest(forge.platform, forge.project, str(forge.runs[-1].id))
            return await StitchAgent(adapter, **options).fix(request)

    return asyncio.run(main())


def test_the_agent_takes_few_requests_for_six_jobs_with_one_cause(team, monkeypatch):
    team.start({f"test{n}": TEST for n in range(6)}).propose(BUG)
    team.answers(RIGHT)
    for name, value in team.env.items():
        monkeypatch.setenv(name, value)
    pushed = f"refs/heads/{fix_by_api(team).fix_branch}"
    log = team.forge.log_of_requests
    push = next(n for n, request in enumerate(log) if pushed in request.refs)
    assert sum(request.kind == "api" for request in log[:push]) <= 20


def test_the_agent_fixes_and_calls_back_on_escalation(any_team):
    heard = []

    async def callback(request, result):
        heard.append((request.platform, result.escalation_reason_code))

    any_team.start().propose(BUG)
    assert fix_by_api(any_team, escalation_callback=callback).status == "escalate"
    any_team.model.replies.append(RIGHT)
    result = fix_by_api(any_team, api_key=any_team.model.key, base_url=any_team.model.url)
    assert (result.status, result.proof, result.usage.cost_usd) == ("fixed", "local", 0.002)
    assert heard == [(any_team.forge.platform, "no_model")]


def test_the_agent_raises_a_fix_error_with_no_chain(team):
    token = "wrong-" + os.urandom(12).hex()
    team.start().propose(BUG)
    with pytest.raises(FixError, match="rejects the token") as caught:
        fix_by_api(team, token)
    assert (caught.value.__cause__, caught.value.__context__) == (None, None)
    assert token not in str(caught.value)


def test_the_examples_in_the_manual_run(github, monkeypatch, tmp_path):
    page = Path(stitch_action.__file__).parent.parent / "docs/python.md"
    forge = github.start().forge
    github.propose(UNUSED_IMPORT)
    subprocess.run(["git", "clone", "-qb", "feature", forge.store.path, tmp_path / "w"], check=True)
    monkeypatch.chdir(tmp_path / "w")
    Path("ci.log").write_bytes(forge.runs[-1].jobs[0].log)
    for name, value in (forge.env | {"RUN_ID": str(forge.runs[-1].id)}).items():
        monkeypatch.setenv(name, value)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page.read_text(), re.S):
        exec(example, names)
    assert names["failures"][0].error_type == "F401"
    assert (names["workflow"].succeeded, len(github.fix_branches)) == (True, 1)


def test_history_reads_the_ledger_of_a_fresh_clone(any_team, repo, tmp_path):
    any_team.start().propose(BUG)
    any_team.answers(RIGHT)
    any_team.drain()
    repo.git("remote", "add", "origin", any_team.forge.clone_url)
    env = {
        "STITCH_HISTORY_PATH": str(tmp_path / "new.db"),
        "STITCH_GIT_TOKEN": any_team.forge.token,
    }
    env |= any_team.forge.env
    for _ in range(2):
        summary = repo.stitch("history", "--since", "7d", "--output", "json", env=env).json
    assert (
        summary["by_error_type"]["logic_error"].items()
        >= {"failures": 1, "fixed": 1, "fix_rate": 1.0, "model_calls": 2, "cost_usd": 0.002}.items()
    )
    assert summary["fixes"][0]["proof"] == "ci"
    assert "100%" in repo.stitch("history", env=env).stdout
    assert "No fixes" in repo.stitch("history", "--since", "2999-01-01", env=env).stdout


def test_history_here_finds_fixes_that_were_saved_under_another_address(github, repo):
    github.start().propose(UNUSED_IMPORT)
    github.drain()
    repo.git("remote", "add", "origin", f"{github.forge.clone_url}/")
    env = github.forge.env | {"STITCH_GIT_TOKEN": github.forge.token}
    done = repo.stitch("history", "--here", "--output", "json", env=env)
    assert (done.stderr, done.json["total"]["fixed"]) == ("", 1)


def test_history_holds_parallel_local_runs(tmp_path):
    def run(number):
        repo = Repo.create(tmp_path / str(number))
        repo.commit(UNUSED_IMPORT)
        return repo.stitch("run", "--check", "ruff check --select F .").code

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, range(3))) == [0] * 3
    assert stitch("history", "--output", "json", cwd=tmp_path).json["total"]["fixed"] == 3
    assert (
        stitch("history", "--here", "--output", "json", cwd=tmp_path / "0").json["total"]["fixed"]
        == 1
    )


def test_an_unwritable_history_stops_no_fix(github):
    github.env["STITCH_HISTORY_PATH"] = "/dev/null/history.db"
    github.start().propose(UNUSED_IMPORT)
    assert github.next_event()["status"] == "fixed"


def test_history_refuses_a_newer_schema_and_a_bad_age(tmp_path):
    sqlite3.connect(os.environ["STITCH_HISTORY_PATH"]).execute("PRAGMA user_version = 99")
    assert "newer stitch" in stitch("history", cwd=tmp_path).stderr
    done = stitch("history", "--since", "lately", cwd=tmp_path)
    assert (done.code, "7d" in done.stderr) == (2, True)


def test_a_ledger_line_from_another_release_is_kept(github):
    forge = github.start().forge
    github.propose(UNUSED_IMPORT)
    foreign = json.dumps({"version": 2, "kind": "something new"})
    forge.git(
        "-c",
        "user.name=a",
        "-c",
        "user.email=a@example.com",
        "notes",
        "--ref",
        "stitch",
        "add",
        "-m",
        foreign,
        "feature",
    )
    assert github.next_event()["status"] == "fixed"
    assert forge.git("notes", "--ref", "stitch", "show", "feature").startswith(foreign + "\n{")
