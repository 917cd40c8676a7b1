"""Suggestions on a pull request: whole, once, and applied as they were written."""

from dataclasses import replace

import pytest

from stitch_action.forges.protocol import RefusedError, Review, Suggestion

BEFORE = "".join(f"line {number}\n" for number in range(1, 21))
HEAD = "new 1\nnew 2\n" + BEFORE
ON_NEW_LINES = Suggestion("notes.md", 1, 2, "```\ncode\n```\n", "notes.md", None)
ON_AN_OLD_LINE = Suggestion("notes.md", 4, 4, "", "notes.md", 2)
FIXED = "```\ncode\n```\n" + BEFORE.replace("line 2\n", "")


@pytest.fixture
def theirs(sim):
    sim.push({"notes.md": BEFORE})
    sim.push({"notes.md": HEAD}, "feature")
    return sim.open_pull("feature")


@pytest.fixture
def pull(forge, theirs):
    return forge.pulls_from("feature")[0]


@pytest.fixture
def review(pull):
    return Review(pull.head_sha, "A fix.", "Take this.", (ON_NEW_LINES, ON_AN_OLD_LINE))


def test_suggestions_are_posted_once_replaced_and_applied(sim, forge, theirs, pull, review):
    assert forge.changed_files(pull)["notes.md"].hunks == [{1: None, 2: None, 3: 1, 4: 2, 5: 3}]
    mine = sim.review_comment(theirs, "notes.md", 1, "<!-- stitch:suggestion 1 -->")
    forge.put_suggestions(pull, replace(review, suggestions=[replace(ON_NEW_LINES, text="no\n")]))
    sim.fail(502, method="POST", after_effect=True)
    url = forge.put_suggestions(pull, review)
    writes = len(sim.writes)
    assert (forge.put_suggestions(pull, review), len(sim.writes)) == (url, writes)
    assert [each.is_ours for each in forge.review_comments(pull)] == [False, True, True]
    assert url.endswith(str(theirs.review_comments[1].id))

    sim.apply_suggestions(theirs)
    assert sim.files("feature")["notes.md"].decode() == FIXED
    forge.remove_suggestions(pull)
    assert (len(theirs.review_comments), theirs.review_comments[0]) == (3, mine)


def test_one_suggestion_that_is_refused_leaves_none(forge, theirs, pull, review):
    outside = Suggestion("notes.md", 15, 15, "x\n", "notes.md", 13)
    with pytest.raises(RefusedError):
        forge.put_suggestions(pull, replace(review, suggestions=[ON_NEW_LINES, outside]))
    assert theirs.review_comments == []


def test_two_runners_leave_one_set(sim, forge, theirs, pull, review):
    sim.before(lambda: forge.put_suggestions(pull, review), method="POST")
    forge.put_suggestions(pull, review)
    assert len(theirs.review_comments) == 2
