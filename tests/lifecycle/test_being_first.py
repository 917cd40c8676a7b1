"""The author hears at once, and stitch stops when they fix it themselves."""

from tests.lifecycle.team import BUG, GOOD, LINT, NETWORK_ERROR, RIGHT, UNUSED_IMPORT


def test_the_diagnosis_comes_before_git_and_a_tools_fix_before_the_model(team):
    forge, seen = team.start({"test": "python3 -m unittest", "lint": LINT}).forge, []
    theirs = team.propose({**BUG, "new.py": "import os\n"})
    forge.before(lambda: seen.append(theirs.comments[0].body), path=r"\.git/")
    team.answers(lambda request: seen.append(theirs.comments[0].body) or RIGHT)
    team.next_event()
    first, second = seen
    assert all(text in first for text in ("looking for a fix", "F401", "test_total"))
    assert all(text in second for text in ("-import os", "Proof: local", "git apply"))
    (comment,) = theirs.comments
    assert ("looking" in comment.body, "+    return sum(prices)" in comment.body) == (False, True)

    writes = len(forge.writes)
    team.handle(team.last_env)
    assert not any(
        "looking" in write.body.decode(errors="ignore") for write in forge.writes[writes:]
    )


def test_a_push_during_a_model_call_ends_the_spending(github):
    theirs = github.start().propose(BUG)
    github.answers(lambda request: github.forge.push({"shop.py": GOOD}, "feature") and RIGHT)
    result = github.next_event()
    assert (result["status"], result["usage"]["model_calls"]) == ("skipped", 1)
    assert (github.model.opinion_requests, github.fix_branches) == ([], [])
    assert "moved on" in theirs.comments[0].body


def test_a_push_ends_the_wait_for_ci(make_team):
    team = make_team("github", token="default")
    forge = team.start({"lint": LINT}, config={"delivery": "suggestion", "dispatch": ["CI"]}).forge
    theirs = team.propose(UNUSED_IMPORT)
    forge.hold()
    forge.before(lambda: forge.apply_suggestions(theirs), method="POST", path="/dispatches")
    assert "moved on" in team.next_event()["reason"]
    assert "has a fix" not in theirs.comments[0].body
    assert sum("/actions/runs/" in request.path for request in forge.requests) < 10


def test_a_second_failure_is_shown_at_once_and_a_fault_leaves_no_promise(github):
    forge = github.start().forge
    forge.runner = lambda job, files: ("failure", NETWORK_ERROR)
    theirs = github.propose(UNUSED_IMPORT)
    forge.runner = None
    assert github.next_event()["status"] == "rerun"
    github.forge.fail(403, path=r"\.git/", times=9)
    assert github.command("ci", env=github.forge.events[0].env)["status"] == "error"
    assert all(text in theirs.comments[0].body for text in ("could not work", "F401"))
