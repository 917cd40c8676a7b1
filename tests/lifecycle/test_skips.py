"""Events that need nothing, or nothing but a few words."""

import pytest

from tests.lifecycle.team import BUG, LINT, RIGHT, UNUSED_IMPORT


def assert_skipped(team, words):
    team.answers(RIGHT)
    result = team.next_event()
    assert result["status"] == "skipped"
    assert words in result["reason"]
    assert (team.forge.writes, team.git_requests(), team.model.requests) == ([], [], [])
    return result


def test_a_tag(team):
    team.start().forge.push(UNUSED_IMPORT, "feature")
    team.forge.drop_events()
    team.forge.tag("v1", "feature")
    assert_skipped(team, "tag")


def test_a_merge_queue(team):
    pull = team.start(on="pull_request").propose(UNUSED_IMPORT)
    team.forge.drop_events()
    team.forge.queue_for_merge(pull)
    assert_skipped(team, "merge")


def test_a_cancelled_run(github):
    github.start().forge.hold()
    github.propose(UNUSED_IMPORT)
    github.forge.cancel(github.forge.runs[-1])
    assert_skipped(github, "cancelled")


def test_stitchs_own_workflow(github):
    forge = github.start().forge
    ours = forge.ci_files({"stitch": "false"})[forge.ci_path].replace("name: CI", "name: stitch")
    forge.push({forge.ci_path: None, ".github/workflows/stitch.yml": ours})
    assert_skipped(github, "own")


def test_a_green_run_costs_no_request(github):
    github.start().propose({"notes.txt": "fine\n"})
    assert_skipped(github, "passed")
    assert github.forge.log_of_requests == []


def test_a_branch_that_moved_on(team):
    team.start().propose(BUG)
    team.forge.push({"notes.txt": "more\n"}, "feature")
    assert_skipped(team, "moved on")


def test_a_branch_that_was_deleted(team):
    team.start().propose(BUG)
    team.forge.delete_branch("feature")
    assert_skipped(team, "deleted")


@pytest.mark.parametrize("end", ["merged", "closed"])
def test_a_pull_request_that_is_over(team, end):
    pull = team.start().propose(BUG)
    (team.forge.merge_pull if end == "merged" else team.forge.close_pull)(pull)
    assert_skipped(team, end)


def test_the_opt_out_label(team):
    team.forge.label(team.start().propose(BUG), "no-stitch")
    assert_skipped(team, "no-stitch")


@pytest.mark.parametrize("config", [{"branches": ["*", "!feat*"]}, {"jobs": ["!te*"]}])
def test_the_globs_are_read_from_the_default_branch(team, config):
    team.start(config=config).propose({**BUG, ".stitch.yml": ""})
    assert_skipped(team, "branches" if "branches" in config else "No job")


def test_a_persons_draft_gets_tools_but_no_model(team):
    team.start().propose(BUG, draft=True)
    team.answers(RIGHT)
    assert "draft" in team.next_event()["reason"]
    team.forge.push(UNUSED_IMPORT, "feature")
    assert team.next_event()["status"] == "fixed"
    assert team.model.requests == []


@pytest.mark.parametrize(
    ("rule", "words"), [("logs_expired", ("expired", "log")), ("billing_stop", ("bill", "quota"))]
)
def test_a_missing_log_is_named(team, rule, words):
    team.start().answers(RIGHT)
    setattr(team.forge.rules, rule, True)
    team.propose(BUG)
    result = team.next_event()
    assert result["escalation_reason_code"] == "no_evidence"
    assert any(word in result["reason"].lower() for word in words)
    assert team.model.requests == []


def test_a_run_with_no_jobs_is_named(team):
    forge = team.start().forge
    team.propose({forge.ci_path: "jobs: [unclosed\n"})
    result = team.command("fix", forge.run_url(forge.runs[-1]), env=forge.env)
    assert (result["status"], "no job" in result["reason"]) == ("escalate", True)


def test_a_failure_of_the_target_branch_is_fixed_there_once(team):
    team.start({"lint": LINT}).forge.push(UNUSED_IMPORT)
    team.drain()
    (fix,) = team.fix_pulls
    theirs = team.propose({"notes.txt": "unrelated\n"})
    (result,) = team.drain()
    assert (result["status"], result["mr_url"]) == ("skipped", team.forge.pull_url(fix))
    assert "main fails in the same way" in theirs.comments[0].body
    assert team.forge.pull_url(fix) in theirs.comments[0].body
    assert len(team.fix_branches) == 1
