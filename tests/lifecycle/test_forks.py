"""A fork's pull request is answered, but its code is never run and its commits never pushed."""

from pathlib import Path

import pytest

from tests.lifecycle.team import BUG, NETWORK_ERROR, RIGHT, UNUSED_IMPORT
from tests.lifecycle.test_job_step import with_step


@pytest.fixture(autouse=True)
def no_sandbox(monkeypatch):
    def refuse(*args, **options):
        raise AssertionError("A fork's code could have run.")

    monkeypatch.setattr("stitch_action.lifecycle.repairer.open_sandbox", refuse)


def assert_left_alone(team):
    assert {ref for write in team.forge.writes for ref in write.refs} <= {"refs/notes/stitch"}
    assert (team.forge.branches(), team.model.requests, team.channel.messages) == (["main"], [], [])


def test_a_printed_diff_becomes_suggestions(team):
    jobs = {"format": "ruff format --diff ."}
    forge = team.start(jobs, on="pull_request", config={"delivery": "commit"}).forge
    theirs = forge.fork_pull({"new.py": "x=1\n"}, "main")
    result = team.next_event()
    assert (result["status"], result["proof"], result["fix_branch"]) == ("fixed", "none", None)
    (comment,) = theirs.comments
    assert ("new.py" in comment.body, "/stitch apply" in comment.body) == (True, False)
    writes = len(forge.writes)
    assert (team.handle(team.last_env)["status"], len(forge.writes)) == ("skipped", writes)

    assert forge.files(forge.apply_suggestions(theirs))["new.py"] == b"x = 1\n"
    assert forge.runs[-1].state == "success"
    assert_left_alone(team)


def test_a_closed_merge_request_loses_its_suggestions_when_the_job_next_runs(gitlab):
    forge = gitlab.start({"format": "ruff format --diff ."}, on="pull_request").forge
    theirs = forge.fork_pull({"new.py": "x=1\n"})
    gitlab.drain()
    forge.close_pull(theirs)
    forge.retry_stitch()
    gitlab.drain()
    assert (forge.suggestions(theirs), "withdrew" in theirs.comments[0].body) == ([], True)


def test_the_jobs_own_patch_becomes_suggestions(github):
    forge = with_step(github, on="pull_request").forge
    theirs = forge.fork_pull(UNUSED_IMPORT, "fix")
    assert github.next_event()["patch_source"] == "job"
    forge.apply_suggestions(theirs)
    assert forge.runs[-1].state == "success"
    assert_left_alone(github)


def test_any_other_failure_gets_its_diagnosis_and_no_model(make_team):
    team = make_team("github")
    forge = team.start(on="pull_request").forge
    team.answers(RIGHT)
    theirs = forge.fork_pull(BUG, "stitch/fix-1")
    result = team.next_event()
    assert (result["status"], result["jobs"][0]["error_type"]) == ("skipped", "logic_error")
    assert "test_total" in Path(team.last_env["GITHUB_STEP_SUMMARY"]).read_text()
    assert all(text in theirs.comments[0].body for text in ("test_total", "`/stitch fix`"))
    assert_left_alone(team)


def test_an_outage_is_not_rerun_and_an_old_commit_is_not_answered(gitlab):
    forge = gitlab.start(on="pull_request").forge
    forge.runner = lambda job, files: ("failure", NETWORK_ERROR)
    theirs = forge.fork_pull(BUG)
    forge.push_to_pull(theirs, {"new.py": ""})
    assert ("moved on" in gitlab.next_event()["reason"], theirs.comments) == (True, [])
    gitlab.next_event()
    assert all(text in theirs.comments[0].body for text in ("What to do", "a maintainer can"))
    assert [run.earlier_jobs for run in forge.runs[-2:]] == [[], []]
    assert_left_alone(gitlab)
