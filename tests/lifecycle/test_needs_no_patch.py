"""Jobs that need no patch cost no model call, and alarm nobody."""

from tests.lifecycle.team import LINT, NETWORK_ERROR, RIGHT, TEST, UNUSED_IMPORT

HANG = "test_a (test_shop.ShopTest.test_a) ... ok\ntest_sync (test_shop.ShopTest.test_sync) ... "
NOTES = {"notes.txt": "harmless\n"}


def assert_quiet(team):
    assert (team.model.requests, team.channel.messages) == ([], [])


def with_matrix(jobs):
    jobs["test"]["strategy"] = {"matrix": {"shard": [1, 2, 3]}}


def test_a_job_that_may_fail_and_one_that_sums_up_are_left_out_of_a_fix(team):
    def roles(jobs):
        if team.forge.platform == "github":
            jobs["nightly"]["continue-on-error"] = True
            jobs["all-green"] |= {"needs": ["lint"], "if": "failure()"}
        else:
            jobs["nightly"]["allow_failure"] = True
            jobs["all-green"] |= {"stage": "deploy", "when": "on_failure"}

    jobs = {"all-green": "exit 1", "lint": LINT, "nightly": "python3 -c 'import nightly'"}
    team.start(jobs).edit_ci(roles)
    team.answers(RIGHT)
    theirs = team.propose(UNUSED_IMPORT)
    last = team.drain()[-1]
    assert (last["status"], last["proof"]) == ("fixed", "ci")
    types = {job["job_name"]: job["error_type"] for job in last["jobs"]}
    assert types == {"lint": "lint", "all-green": "policy"}
    for text in (theirs.comments[0].body, team.fix_pulls[0].body):
        assert "all-green" not in text
        assert "nightly" not in text
    assert_quiet(team)


def test_a_policy_gets_a_comment_on_what_to_do_and_nothing_else(team):
    team.start({"dco": "echo 'Commit 3f2a1bc has no Signed-off-by line'; exit 1"}).answers(RIGHT)
    theirs = team.propose(NOTES)
    (result,) = team.drain()
    assert (result["status"], result["jobs"][0]["error_type"]) == ("skipped", "policy")
    assert "git rebase --signoff" in theirs.comments[0].body
    assert (team.fix_branches, team.forge.runs[-1].earlier_jobs) == ([], [])
    assert_quiet(team)


def test_a_job_that_times_out_is_rerun_once_and_its_test_is_named(team):
    team.start({"test": TEST}).answers(RIGHT)
    team.forge.runner = lambda job, files: ("timed_out", HANG)
    theirs = team.propose(NOTES)
    last = team.drain()[-1]
    assert last["escalation_reason_code"] == "not_the_code"
    assert "time limit in test_shop.ShopTest.test_sync" in last["reason"]
    assert "ShopTest.test_sync" in theirs.comments[0].body.replace("\\", "")
    assert "time limit" in theirs.comments[0].body
    assert (len(team.forge.runs[-1].earlier_jobs), team.model.requests) == (1, [])


def test_a_hang_that_passes_when_rerun_is_named_as_flaky(github):
    github.start({"test": TEST}).answers(RIGHT)
    github.forge.runner = lambda job, files: ("timed_out" if job.attempt == 1 else "success", HANG)
    github.propose(NOTES)
    first, last = github.drain()
    assert (first["status"], "test_sync" in first["reason"]) == ("rerun", True)
    assert "Flaky: test_shop.ShopTest.test_sync" in last["reason"]
    assert_quiet(github)


def test_the_legs_that_a_failure_cancelled_are_rerun_with_it(make_team):
    team = make_team("github", fail_fast=True)
    team.start({"test": TEST}).edit_ci(with_matrix)
    team.forge.runner = lambda job, files: (
        ("failure", NETWORK_ERROR) if job.attempt == 1 else ("success", "")
    )
    team.propose(NOTES)
    run = team.forge.runs[-1]
    assert [job.state for job in run.jobs] == ["failure", "cancelled", "cancelled"]
    team.drain()
    assert (run.state, run.attempt) == ("success", 2)
    assert not [request for request in team.forge.requests if "annotations" in request.path]


def test_legs_that_a_person_left_cancelled_are_named(make_team):
    team = make_team("github", fail_fast=True)
    team.start({"test": TEST}).edit_ci(with_matrix)
    team.forge.runner = lambda job, files: ("failure" if job.attempt == 1 else "success", "Oops")
    team.propose(NOTES)
    run = team.forge.runs[-1]
    team.forge.rerun(run, run.jobs[:1])
    assert "re-run `test (2)`, `test (3)`" in team.next_event()["reason"]
