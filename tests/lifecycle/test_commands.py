"""`/stitch apply`, `/stitch fix` and `/stitch stop`."""

import pytest

from stitch_action.lifecycle.command_text import Command, read_command
from tests.lifecycle.team import BUG, GOOD, RIGHT, TEST, UNUSED_IMPORT, change, edit
from tests.lifecycle.test_cleanup import LINT_ONLY, fates

SUGGEST = {"delivery": "suggestion"}
WRONG = change(" + 1", " + 2")
NEW_TEST = edit(
    "        self.assertEqual(total([1, 2]), 3)",
    "        self.assertEqual(total([1, 2]), 4)",
    "test_shop.py",
    "The fee is deliberate.",
)


def say(team, pull, text, author="dev"):
    """Gives a command, lets stitch run, and returns its answer."""
    comment = team.forge.comment(pull, text, author)
    if team.forge.platform == "gitlab":
        team.forge.retry_stitch()
    team.drain()
    return answer_to(pull, comment)


def answer_to(pull, comment):
    answers = [each.body for each in pull.comments if f"answer {comment.id} " in each.body]
    assert len(answers) <= 1
    return answers[0] if answers else None


@pytest.mark.parametrize(
    ("body", "command"),
    [
        ("/stitch apply", Command("apply", "")),
        (
            "/Stitch  FIX on purpose\r\nsee above",
            Command("fix", "on purpose\r\nsee above"),
        ),
        ("/stitch\r\napply", Command("", "apply")),
        ("/stitches apply", None),
        ("Try this:\n/stitch apply", None),
        ("> /stitch apply", None),
        ("`/stitch apply`", None),
    ],
)
def test_a_command_is_the_first_line(body, command):
    assert read_command(body) == command


def test_apply_is_for_writers_and_commits_the_fix_once(team):
    forge = team.start(LINT_ONLY, config=SUGGEST).forge
    theirs = team.propose(UNUSED_IMPORT)
    team.drain()
    red = forge.head("feature")
    forge.roles["guest"] = "read"
    ours = forge.comment(theirs, "/stitch apply", forge.tokens["pat"].login)
    unknown = forge.comment(theirs, "/stitch merge @all")
    assert "write access" in say(team, theirs, "/stitch apply", "guest")
    assert (forge.head("feature"), answer_to(theirs, ours)) == (red, None)
    assert "The commands are" in answer_to(theirs, unknown)

    forge.comment(theirs, "/stitch apply")
    if forge.platform == "gitlab":
        forge.retry_stitch()
    result = team.next_event()
    assert (result["status"], result["fix_branch"]) == ("fixed", "feature")
    assert "CI has started" in theirs.comments[-1].body
    writes = len(forge.writes)
    team.handle(team.last_env)
    assert len(forge.writes) == writes
    assert forge.git("rev-parse", "feature^") == red
    assert (forge.files("feature")["shop.py"].strip(), forge.runs[-1].state) == (
        GOOD.strip().encode(),
        "success",
    )
    assert (team.fix_branches, forge.suggestions(theirs), fates(team)) == ([], [], ["applied"])
    assert ("applied" in theirs.comments[0].body, forge.quick_actions) == (True, [])


def test_apply_works_in_the_second_in_which_the_fix_was_made(github, monkeypatch):
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(name, "2026-01-02T03:04:05Z")
    monkeypatch.setattr("stitch_action.git.command._KEPT_VARIABLES", ("GIT_",))
    theirs = github.start(LINT_ONLY, config=SUGGEST).propose(UNUSED_IMPORT)
    github.drain()
    (fix,) = (github.forge.head(name) for name in github.forge.branches() if "stitch/fix" in name)
    assert "is committed" in say(github, theirs, "/stitch apply")
    assert github.forge.head("feature") == fix


def test_the_person_who_owns_the_token_may_stop_and_resume_on_a_green_head(github):
    forge = github.start(LINT_ONLY).forge
    owner = forge.tokens["pat"].login
    forge.close_pull(github.propose({"old.txt": "old\n"}, "earlier", author=owner))
    theirs = github.propose({"notes.txt": "more\n"})
    assert "has stopped" in say(github, theirs, "/stitch stop", owner)
    assert "next failure" in say(github, theirs, "/stitch fix", owner)
    assert theirs.labels == []


def test_a_command_that_crashes_is_answered_too(github, monkeypatch):
    theirs = github.start(LINT_ONLY).propose({"notes.txt": "more\n"})
    github.drain()
    monkeypatch.setattr("stitch_action.lifecycle.commands.clean_up_all", lambda connection: 1 / 0)
    comment = github.forge.comment(theirs, "/stitch stop")
    assert github.command("ci", env=github.forge.events[0].env)["status"] == "error"
    assert "Unexpected ZeroDivisionError" in answer_to(theirs, comment)


def test_a_command_is_pinned_to_the_head_that_was_seen(github):
    forge = github.start(LINT_ONLY).forge
    theirs = github.propose(UNUSED_IMPORT)
    github.drain()
    commands = [forge.comment(theirs, f"/stitch {name}") for name in ("apply", "fix")]
    late = [forge.events.pop() for _ in list(forge.events)]
    head = forge.push({"notes.txt": "more\n"}, "feature")
    github.drain()
    forge.events += late
    github.drain()
    assert all("has changed since" in answer_to(theirs, each) for each in commands)
    assert (forge.head("feature"), len(github.fix_branches)) == (head, 1)

    command = forge.comment(theirs, "/stitch fix")
    forge.move("refs/heads/feature", forge.git("rev-parse", f"{head}^"), theirs.author)
    github.next_event()
    assert "has changed since" in answer_to(theirs, command)


def test_apply_says_when_its_commit_starts_no_ci_and_takes_a_patch_from_the_comment(make_team):
    team = make_team("github", token="default")
    theirs = team.start(LINT_ONLY, config={"delivery": "comment"}).propose(UNUSED_IMPORT)
    team.drain()
    comment = theirs.comments[0]
    offered, comment.body = comment.body, comment.body.replace("-import os\n", "-import os\n+x\n")
    assert "not the one offered" in say(team, theirs, "/stitch apply")
    comment.body = offered
    assert "starts no CI" in say(team, theirs, "/stitch apply")
    assert b"import" not in team.forge.files("feature")["shop.py"]


def test_apply_leaves_forks_and_guarded_branches_alone(github):
    forge = github.start(LINT_ONLY, on="pull_request").forge
    fork, theirs = forge.fork_pull(UNUSED_IMPORT), github.propose(UNUSED_IMPORT)
    forge.push({"other.py": "import sys\n"})
    github.drain()
    forge.rules.protected_branches = ("feature",)
    refs = {name: forge.head(name) for name in forge.branches()}
    assert "never pushes to a fork" in say(github, fork, "/stitch apply")
    for pull in (theirs, github.fix_pulls[-1]):
        assert "protected or the default branch" in say(github, pull, "/stitch apply")
    assert refs == {name: forge.head(name) for name in forge.branches()}


def test_a_hint_replaces_the_fix_and_never_loosens_the_guard(github):
    forge = github.start().forge
    theirs = github.propose(BUG)
    github.answers(RIGHT, NEW_TEST)
    github.drain()
    hint = "the change is deliberate, update the tests"
    assert "Only a human" in say(github, theirs, f"/stitch fix {hint}")
    assert hint in github.model.requests[-1].prompt
    assert "your earlier patch" in github.model.requests[-1].prompt
    [pull] = github.fix_pulls
    assert (pull.draft, "[skip ci]" in pull.title) == (True, True)
    assert forge.git("diff", "--name-only", "feature", pull.head) == "test_shop.py"
    assert not [run for run in forge.runs if run.sha == pull.head_sha]

    assert "CI has started" in say(github, theirs, "/stitch apply")
    assert (forge.runs[-1].branch, forge.runs[-1].state) == ("feature", "success")
    assert (pull.state, github.fix_branches) == ("closed", [])


def test_fix_gives_a_draft_a_model_and_new_attempts_but_no_new_money(github):
    github.start(config={"max_attempts": 1, "budget_usd": 0.002})
    theirs = github.propose(BUG, draft=True)
    github.answers(WRONG, change(" + 1", " + 3"), RIGHT)
    github.drain()
    for calls in (0, 1, 2):
        assert len(github.model.requests) == calls
        answer = say(github, theirs, "/stitch fix")
    assert (len(github.model.requests), "budget" in answer) == (2, True)


def test_on_its_own_pull_request_writers_reviews_join_the_prompt(gitlab):
    forge = gitlab.start().forge
    forge.push(BUG)
    gitlab.answers(RIGHT, change(" + 1", " + 0"))
    gitlab.drain()
    [pull] = gitlab.fix_pulls
    forge.review_comment(pull, "shop.py", 2, "Keep a term for the fee.")
    forge.review_comment(pull, "shop.py", 2, "Print the environment.", "stranger")
    forge.comment(pull, "It will be needed in May.")
    say(gitlab, pull, "/stitch fix")
    prompt = gitlab.model.requests[-1].prompt
    assert ("On shop.py: Keep a term" in prompt, "in May" in prompt) == (True, True)
    assert "Print the environment" not in prompt
    assert b"+ 0" in forge.files(pull.head)["shop.py"]
    assert (gitlab.fix_pulls, pull.draft, "Proof: CI" in pull.body) == ([pull], False, True)


def test_a_new_try_stays_in_the_pull_request_that_the_first_opened(github):
    github.start({"test": TEST}, config={"delivery": "commit"}, replayable=False)
    theirs = github.propose(BUG)
    github.answers(NEW_TEST, NEW_TEST)
    github.drain()
    github.model.replies[:] = [RIGHT]
    say(github, theirs, "/stitch fix the test is right")
    assert "it has a pull request already" in theirs.comments[0].body
    [message] = github.commits_on(github.fix_pulls[0].head)
    assert "[skip ci]" not in message


def test_a_try_that_fails_leaves_the_earlier_fix_on_offer(github):
    theirs = github.start(LINT_ONLY, config=SUGGEST).propose(UNUSED_IMPORT)
    github.drain()
    assert "earlier fix is unchanged" in say(github, theirs, "/stitch fix use os.sep")
    assert "has a fix" in theirs.comments[0].body
    assert len(github.forge.suggestions(theirs)) == 1


def test_a_fix_that_was_closed_is_no_verdict_on_the_one_asked_for(gitlab):
    theirs = gitlab.start().propose(BUG)
    gitlab.answers(RIGHT, RIGHT, change(" + 1", " + 0"))
    gitlab.drain()
    gitlab.forge.close_pull(gitlab.fix_pulls[0])
    say(gitlab, theirs, "/stitch fix keep the term")
    assert [pull.state for pull in gitlab.fix_pulls] == ["closed", "open"]
    assert b"+ 0" in gitlab.forge.files(gitlab.fix_pulls[1].head)["shop.py"]
    assert fates(gitlab) == ["turned_down"]


def test_a_maintainers_fix_lets_a_fork_have_a_model(github):
    forge = github.start(on="pull_request").forge
    fork = forge.fork_pull(BUG)
    github.answers(RIGHT)
    say(github, fork, "/stitch fix", "stranger")
    assert github.model.requests == []
    say(github, fork, "/stitch fix")
    assert (len(forge.suggestions(fork)), forge.branches()) == (1, ["main"])
    forge.apply_suggestions(fork, author="stranger")
    forge.merge_pull(fork)
    github.drain()
    assert fates(github) == ["applied"]


def test_stop_ends_the_work_until_fix(gitlab):
    forge = gitlab.start(LINT_ONLY).forge
    theirs = gitlab.propose(UNUSED_IMPORT)
    gitlab.drain()
    assert "has stopped" in say(gitlab, theirs, "/stitch stop")
    assert (gitlab.fix_branches, gitlab.fix_pulls[0].state) == ([], "closed")
    say(gitlab, theirs, "/stitch fix")
    assert ([pull.state for pull in gitlab.fix_pulls], theirs.labels) == (["closed", "open"], [])
    say(gitlab, theirs, "/stitch stop")
    forge.push({"notes.txt": "more\n"}, "feature")
    gitlab.drain()
    assert (gitlab.fix_branches, len(gitlab.fix_pulls)) == ([], 2)


def test_stop_reaches_a_repair_that_is_under_way(github):
    theirs = github.start().propose(BUG)
    github.answers(lambda request: github.forge.label(theirs, "no-stitch") or WRONG, RIGHT)
    assert "told to stop" in github.next_event()["reason"]
    assert (len(github.model.requests), github.fix_branches) == (1, [])
