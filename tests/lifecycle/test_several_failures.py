"""Matrices, several causes, several workflows, and GitLab's pipelines within pipelines."""

import yaml

from tests.lifecycle.team import BUG, LINT, RIGHT, TEST, UNUSED_IMPORT, edit

BOTH = {**BUG, "other.py": "import os\n"}


def test_six_matrix_jobs_are_one_call_one_commit_and_few_requests(team):
    team.forge.hold()  # it takes most requests while CI still runs on main
    team.start({f"test{n}": TEST for n in range(6)}).propose(BUG)
    team.forge.release(team.forge.runs[-1])
    team.answers(RIGHT)
    result = team.next_event()
    assert [job["status"] for job in result["jobs"]] == ["fixed"] * 6
    assert (len(team.model.requests), len(team.commits_on(result["fix_branch"]))) == (1, 1)
    log = team.forge.log_of_requests
    push = next(r for r in log if f"refs/heads/{result['fix_branch']}" in r.refs)
    assert sum(request.kind == "api" for request in log[: log.index(push)]) <= 20


def test_two_causes_are_one_commit(any_team):
    any_team.start().propose(BOTH)
    any_team.answers(RIGHT)
    pushed, verified = any_team.drain()
    assert (sorted(pushed["files_changed"]), pushed["proof"]) == (["other.py", "shop.py"], "local")
    assert (verified["proof"], len(any_team.commits_on(pushed["fix_branch"]))) == ("ci", 1)


def test_one_mistake_behind_two_failures_is_one_call(any_team):
    any_team.start().propose(BUG | {"shop.py": "def total(prices):\n    return sum(price)\n"})
    any_team.answers(edit("    return sum(price)", "    return sum(prices)"))
    pushed, verified = any_team.drain()
    assert [job["status"] for job in pushed["jobs"]] == ["fixed", "fixed"]
    assert (verified["proof"], len(any_team.model.requests)) == ("ci", 1)


def test_what_is_not_fixed_is_named(team):
    team.start().propose(BOTH)
    pushed, verified = team.drain()
    assert {j["job_name"]: j["status"] for j in pushed["jobs"]} == {
        "lint": "fixed",
        "test": "escalate",
    }
    assert verified["proof"] == "ci"
    assert "Not fixed" in team.fix_pulls[0].body
    assert "test_total" in team.fix_pulls[0].body
    assert [message["reason_code"] for message in team.channel.messages] == ["no_model"]


def test_max_jobs_counts_causes(any_team):
    any_team.start().propose(BOTH)
    any_team.answers(RIGHT)
    result = any_team.next_event("--max-jobs", "1")
    assert sorted(job["status"] for job in result["jobs"]) == ["escalate", "fixed"]
    assert any("--max-jobs" in job["reason"] for job in result["jobs"])


def test_a_workflow_that_fails_later_adds_to_the_one_branch(github):
    forge = github.forge
    tests = forge.ci_files({"test": TEST})[forge.ci_path].replace("name: CI", "name: Tests")
    github.start({"lint": LINT}, files={".github/workflows/tests.yml": tests}).answers(RIGHT)
    forge.hold()
    theirs = github.propose(BOTH)
    lint, test = forge.runs[-2:]
    forge.release(test)
    github.drain()
    forge.release(lint)
    github.drain()
    forge.release()
    github.drain()
    assert github.fix_branches == [f"stitch/fix-{test.id}"]
    assert len(github.commits_on(github.fix_branches[0])) == 2
    (pull,) = github.fix_pulls
    assert ("Proof: CI" in pull.body, "Not fixed" in pull.body) == (True, False)
    assert (len(theirs.comments), len(github.model.requests)) == (1, 1)


def test_the_failed_job_is_found_among_more_than_a_hundred(team):
    team.forge.runner = lambda job, files: ("success", "")
    team.start({**{f"other{n}": "true" for n in range(120)}, "lint": LINT})
    complaint = "shop.py:1:8: F401 [*] `os` imported but unused\nFound 1 error."
    team.forge.runner = lambda job, files: (
        ("failure", complaint)
        if job.name == "lint" and b"import" in files["shop.py"]
        else ("success", "")
    )
    team.propose(UNUSED_IMPORT)
    assert team.drain()[-1]["proof"] == "ci"


def test_a_job_that_may_fail_is_left_alone(gitlab):
    gitlab.start().edit_ci(lambda jobs: jobs["test"].update(allow_failure=True))
    gitlab.propose(BOTH)
    gitlab.answers(RIGHT)
    pushed, verified = gitlab.drain()
    assert [job["job_name"] for job in pushed["jobs"]] == ["lint"]
    assert (verified["proof"], gitlab.model.requests) == ("ci", [])


def test_a_child_pipelines_job_is_fixed(gitlab):
    parent = {"child": {"trigger": {"include": "child.yml", "strategy": "depend"}}}
    child = gitlab.forge.ci_files({"lint": LINT})[".gitlab-ci.yml"]
    gitlab.start(files={".gitlab-ci.yml": yaml.dump(parent), "child.yml": child})
    gitlab.propose(UNUSED_IMPORT)
    assert [result["proof"] for result in gitlab.drain()] == ["local", "ci"]


def test_a_merged_results_pipeline_is_fixed_on_the_source_commit(make_team):
    team = make_team("gitlab", merged_results=True).start(on="pull_request")
    source = team.forge.push(UNUSED_IMPORT, "feature")
    team.forge.push({"notes.txt": "main moves\n"})
    team.forge.open_pull("feature")
    assert team.drain()[-1]["proof"] == "ci"
    assert team.forge.git("rev-parse", f"{team.fix_branches[0]}^") == source


def test_a_failure_left_for_want_of_a_key_is_fixed_once_there_is_one(any_team):
    any_team.start().propose(BOTH)
    any_team.next_event()
    origin = any_team.last_env
    any_team.drain()
    any_team.answers(RIGHT)
    any_team.handle(origin)
    assert any_team.drain()[-1]["proof"] == "ci"
    (pull,) = any_team.fix_pulls
    assert ("Not fixed" in pull.body, pull.draft) == (False, False)


def test_a_later_failure_does_not_erase_a_diff_from_the_comment(github):
    forge = github.forge
    tests = forge.ci_files({"test": TEST})[forge.ci_path].replace("name: CI", "name: Tests")
    files = {".github/workflows/tests.yml": tests}
    github.start({"lint": LINT}, config={"delivery": "comment"}, files=files).forge.hold()
    theirs = github.propose(BOTH)
    for run in forge.runs[-2:]:
        forge.release(run)
        github.drain()
    assert "-import os" in theirs.comments[0].body
    assert "test_total" in theirs.comments[0].body


def test_a_patch_that_is_kept_off_the_fix_branch_is_not_listed_as_fixed(github):
    config = {"delivery": {"tool": "pull_request", "model": "comment"}}
    github.start(config=config).propose(BOTH)
    github.next_event()
    github.answers(RIGHT)
    jobs = github.handle(github.last_env)["jobs"]
    assert {job["job_name"]: job["status"] for job in jobs} == {"lint": "fixed", "test": "skipped"}
    assert len(github.model.requests) == 1
