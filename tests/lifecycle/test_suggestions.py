"""`delivery: suggestion`: the fix on the author's own pull request."""

import subprocess
from pathlib import Path

from tests.lifecycle.team import BUG, GOOD, LINT, PROJECT, TEST, UNUSED_IMPORT, change, edit
from tests.lifecycle.test_cleanup import fates
from tests.lifecycle.test_commands import NEW_TEST, SUGGEST, say
from tests.support.repos import Repo

LONG = GOOD + "".join(f"\n\ndef part_{n}():\n    return {n}\n" for n in range(5))


def comment_on(pull):
    (comment,) = pull.comments
    return comment.body


def test_a_tools_fix_is_suggested_at_once_and_its_proof_follows(team):
    forge = team.start({"lint": LINT}, config=SUGGEST).forge
    theirs = team.propose({**UNUSED_IMPORT, "new.py": 'import re\n\nFENCE = """\n```\n"""\n'})
    forge.hold()
    pushed = team.next_event()
    assert (len(forge.suggestions(theirs)), "Proof: local" in comment_on(theirs)) == (2, True)
    assert pushed["suggestions_url"] in comment_on(theirs)
    if summary := team.last_env.get("GITHUB_STEP_SUMMARY"):
        assert pushed["suggestions_url"] in Path(summary).read_text()

    suggested = list(theirs.review_comments)
    forge.release()
    assert team.next_event()["proof"] == "ci"
    assert ("Proof: CI" in comment_on(theirs), theirs.review_comments) == (True, suggested)
    assert (team.fix_pulls, len(theirs.reviews) <= 1) == ([], True)
    writes = len(forge.writes)
    assert (team.handle(team.last_env)["status"], len(forge.writes)) == ("skipped", writes)

    applied = forge.apply_suggestions(theirs)
    assert dict(forge.files(applied)) == dict(forge.files(pushed["fix_branch"]))
    assert (forge.runs[-1].sha, forge.runs[-1].state) == (applied, "success")


def test_a_models_fix_is_suggested_only_once_ci_has_not_turned_it_down(gitlab):
    forge = gitlab.start(config=SUGGEST, replayable=False).forge
    theirs = gitlab.propose(BUG)
    gitlab.answers(change(" + 1", " + 2"), change(" + 2", ""))
    for _ in ("the fix", "its retry"):
        gitlab.next_event()
        assert (theirs.review_comments, "once CI has run" in comment_on(theirs)) == ([], True)
    assert gitlab.next_event()["proof"] == "ci"
    forge.apply_suggestions(theirs)
    assert (forge.files("feature")["shop.py"].decode(), gitlab.fix_pulls) == (GOOD, [])


def test_one_line_outside_the_diff_sends_the_whole_patch_to_the_comment(gitlab, tmp_path):
    forge = gitlab.start({"lint": LINT}, config=SUGGEST, files={"shop.py": LONG}).forge
    forge.push({"shop.py": f"import os\n{LONG}\n\nSEPARATOR = os.sep\n"})
    forge.drop_events()
    theirs = gitlab.propose({"shop.py": f"import os\n{LONG}", "new.py": "import re\n"})
    result = gitlab.drain()[-1]
    body = comment_on(theirs)
    assert (theirs.review_comments, gitlab.fix_pulls, result["suggestions_url"]) == ([], [], None)
    assert all(text in body for text in ("`shop.py:1` is outside", "-import os", "`/stitch apply`"))
    assert "outside" in result["fallback"]

    clone = Repo(tmp_path / "clone")
    subprocess.run(["git", "clone", "-qb", "feature", forge.store.path, clone.path], check=True)
    command = body.split("```sh\n")[1].split("```")[0]
    subprocess.run(["sh", "-c", command], cwd=clone.path, check=True)
    assert (clone.read("shop.py"), clone.read("new.py")) == (LONG, "")


def test_a_patch_for_review_is_marked_and_never_dispatched(make_team):
    team = make_team("github", token="default")
    forge = team.start(config={**SUGGEST, "dispatch": ["CI"]}).forge
    assertion = "        self.assertEqual(total([1, 2]), {})"
    theirs = team.propose({**BUG, "test_shop.py": f"{PROJECT['test_shop.py']}# Totals.\n"})
    team.answers(*[edit(assertion.format(3), assertion.format(4), "test_shop.py")] * 3)
    runs = len(forge.runs)
    result = team.next_event()
    assert (result["escalation_reason_code"], team.fix_pulls) == ("needs_review", [])
    assert ("[skip ci]" in team.commits_on(result["fix_branch"])[0], len(forge.runs)) == (
        True,
        runs,
    )
    texts = (comment_on(theirs), theirs.reviews[0].body, forge.suggestions(theirs)[0].body)
    assert all("review" in text.split("-->")[1][:60] for text in texts)
    assert "[skip ci]" not in comment_on(theirs)


def test_a_tools_fix_stays_on_offer_when_ci_then_finds_another_fault(github):
    forge = github.start({"test": f"{LINT} && {TEST}"}, config=SUGGEST, replayable=False).forge
    theirs = github.propose({**BUG, "new.py": "import os\n"})
    assert github.drain()[-1]["escalation_reason_code"] == "no_model"
    fixed, remaining = comment_on(theirs).split("Still failing")
    assert ("F401" in fixed, "test_total" in fixed, "test_total" in remaining) == (
        True,
        False,
        True,
    )
    assert [comment.path for comment in forge.suggestions(theirs)] == ["new.py"]

    assert "is committed" in say(github, theirs, "/stitch apply")
    assert (forge.files("feature")["new.py"], fates(github)) == (b"", ["applied"])


def test_apply_takes_a_partial_fix_that_has_no_branch(github):
    forge = github.start({"lint": LINT}, config=SUGGEST).forge
    theirs = github.propose({"new.py": "import os\n\nprint(missing)\n"})
    github.drain()
    assert (len(forge.suggestions(theirs)), github.fix_branches) == (1, [])
    say(github, theirs, "/stitch apply")
    assert (b"import" in forge.files("feature")["new.py"], fates(github)) == (False, ["applied"])


def test_apply_takes_both_the_fix_branch_and_a_shown_patch_that_builds_on_it(github):
    config = {"delivery": {"tool": "suggestion", "model": "comment"}}
    forge = github.start({"test": f"{LINT} && {TEST}"}, config=config, replayable=False).forge
    theirs = github.propose({**BUG, "new.py": "import os\n"})
    github.answers(change(" + 1", ""))
    github.drain()
    assert f"builds on {github.fix_branches[0]}" in comment_on(theirs)
    say(github, theirs, "/stitch apply")
    assert (forge.runs[-1].branch, forge.runs[-1].state) == ("feature", "success")


def test_a_patch_that_waits_for_its_turn_is_not_the_one_applied(make_team):
    team = make_team("github", token="default")
    forge = team.start({"test": TEST, "lint": LINT}, config=SUGGEST).forge
    theirs = team.propose({**BUG, "new.py": "import os\n"})
    team.answers(NEW_TEST, NEW_TEST)
    team.drain()
    assert "`test`. Its patch is not pushed" in comment_on(theirs)
    say(team, theirs, "/stitch apply")
    commit = forge.git("show", "--format=%s", "--name-only", "feature")
    assert (commit, fates(team)) == ("Fix lint errors in new.py\n\nnew.py", ["applied"])


def test_the_default_branch_gets_a_pull_request(github):
    github.start({"lint": LINT}, config=SUGGEST).forge.push(UNUSED_IMPORT)
    assert "no open pull request" in github.drain()[-1]["fallback"]
    assert "no open pull request" in github.fix_pulls[0].body


def test_a_refused_review_falls_back_and_a_new_commit_withdraws_the_old_one(github):
    forge = github.start(config=SUGGEST, on="starter").forge
    theirs = github.propose(UNUSED_IMPORT)
    github.drain()
    assert (len(forge.suggestions(theirs)), github.fix_pulls) == (1, [])

    forge.push({"new.py": "import re\n"}, "feature")
    forge.fail(422, method="POST", path="/reviews", times=2, data={"message": "Review pending"})
    github.drain()
    assert forge.suggestions(theirs) == []
    assert all(text in comment_on(theirs) for text in ("Review pending", "-import re", "git pull"))
