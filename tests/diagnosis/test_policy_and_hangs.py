"""Failures that need no patch, and the tests that a stopped job was running."""

import pytest

from stitch_action.diagnosis import diagnose
from tests.simulators import github_ci, gitlab_ci
from tests.simulators.model import Step

COMMITLINT = """\
⧗   input: added stuff
✖   subject may not be empty [subject-empty]
✖   type may not be empty [type-empty]

✖   found 2 problems, 0 warnings
"""
RAISED = """\
Traceback (most recent call last):
  File "/home/runner/work/shop/shop/ci/check.py", line 9, in <module>
    raise ValueError("The PR title must start with a ticket")
ValueError: The PR title must start with a ticket
"""
FAILED_TEST = """\
FAIL: test_title (test_bot.BotTest.test_title)
----------------------------------------------------------------------
Traceback (most recent call last):
  File "test_bot.py", line 8, in test_title
AssertionError: The PR title must start with a ticket

----------------------------------------------------------------------
Ran 1 test in 0.001s

FAILED (failures=1)
"""


def log_of(command, output, forge=github_ci):
    return forge.format_log([(Step(command, command), output, 1)])


@pytest.mark.parametrize("forge", [github_ci, gitlab_ci])
@pytest.mark.parametrize(
    ("command", "output", "policy", "advice"),
    [
        ("npx commitlint --from HEAD~1", COMMITLINT, "commit-message", "--amend"),
        ("npm run lint:commits", COMMITLINT, "commit-message", "subject may not be empty"),
        ('echo "$PR_TITLE" | npx commitlint', COMMITLINT, "title", "title"),
        (
            "./ci/title.sh",
            "Pull request title 'stuff' does not match the pattern",
            "title",
            "stuff",
        ),
        ("python ci/check.py", RAISED, "title", "start with a ticket"),
        ("./ci/dco.sh", "Commit 3f2a1bc has no Signed-off-by line", "sign-off", "--signoff"),
        ("./ci/labels.sh", "This MR needs one of these labels: bug, feature", "label", "bug"),
        ("towncrier check", "No new newsfragments found on this branch.", "changelog", "entry"),
        ("./ci/news.sh", "ERROR: CHANGELOG.md was not updated", "changelog", "entry"),
        ("./ci/body.sh", "The PR description must not be empty", "description", "description"),
        ("git diff --name-only main | grep -q CHANGELOG.md", "", "changelog", "entry"),
        ('echo "$CI_MERGE_REQUEST_TITLE" | grep -qE "^(feat|fix)"', "", "title", "title"),
        ('test "failure" = "success"', "", "summary", "sums up"),
        ("./ci/bump.sh", "The version has not been bumped!", "version", "Raise"),
        ('[ -n "$PR_BODY" ] || exit 1', "Bitte beschreiben", "description", "description"),
        ("./ci/gate.sh", "One or more jobs failed", "summary", "sums up"),
        ('gh pr merge --auto --squash "$URL"', "GraphQL: Not allowed", "bot", "housekeeping"),
    ],
)
def test_a_policy_says_what_the_author_must_do(forge, command, output, policy, advice):
    found = diagnose(log_of(command, output, forge))
    assert (found.error_type, found.policy) == ("policy", policy)
    assert advice in found.cause


@pytest.mark.parametrize(
    ("action", "policy"),
    [
        ("amannn/action-semantic-pull-request@v5", "title"),
        ("wagoid/commitlint-github-action@v6", "commit-message"),
        ("mheap/github-action-required-labels@v5", "label"),
        ("dangoslen/changelog-enforcer@v3", "changelog"),
        ("re-actors/alls-green@release/v1", "summary"),
        ("actions/stale@v9", "bot"),
        ("actions/setup-node@v4", ""),
    ],
)
def test_an_action_is_known_whatever_it_prints(action, policy):
    log = f"##[group]Run {action}\n##[endgroup]\n##[error]It went wrong\nPost job cleanup.\n"
    assert diagnose(log).policy == policy


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("python -m unittest", FAILED_TEST),
        ("./test.sh", "not ok 3 - rejects an invalid commit message\n1 test failed"),
        (
            "npx prettier --check .",
            "[warn] CHANGELOG.md\n[warn] Code style issues found in 1 file.",
        ),
        ("./lint.sh", "form.html: the input has no label\nSome checks failed"),
        ("./shard.sh", "INFO: the PR has no test label, so all run\nKilled by its parent"),
        ("./lint.sh", "page.html: title must not be empty"),
        ("npx commitlint", "npm error code EAI_AGAIN\nnpm error getaddrinfo EAI_AGAIN registry"),
    ],
)
def test_the_same_words_about_code_are_no_policy(command, output):
    assert diagnose(log_of(command, output)).error_type != "policy"


@pytest.mark.parametrize(
    "stop",
    ["\n##[error]The operation was canceled.", "ERROR: Job failed: execution took longer than 1h"],
)
@pytest.mark.parametrize(
    ("output", "named"),
    [
        ("t.py::test_a PASSED   [ 50%]\nt.py::test_b[x y] ", "in t.py::test_b[x y]."),
        ("t.py::test_a hello\nPASSED\nt.py::test_ab ", "in t.py::test_ab."),
        ("t.py::test_a \nt.py::test_ab \n[gw1] [ 50%] PASSED t.py::test_ab \n", "in t.py::test_a."),
        ("tests/a.py ....   [ 50%]\ntests/b.py .", "in a test in tests/b.py."),
        ("test_a (t.T.test_a)\nOpens it. ... ok\ntest_b (t.T.test_b) ... ", "in t.T.test_b."),
        (
            "=== RUN   TestA\n--- PASS: TestA (0.00s)\n=== RUN   TestAB\n=== RUN   TestAB/one\n",
            "in TestAB/one.",
        ),
        ("test slow has been running for over 60 seconds\ntest quick ... ok\n", "in slow."),
        (
            "[INFO] Running a.OneTest\n[INFO] Tests run: 1, Failures: 0 -- in a.OneTest\n"
            "[INFO] Running a.TwoTest\n",
            "in a.TwoTest.",
        ),
        ("Running a.OneTest\nTests run: 1, Failures: 0\nRunning a.TwoTest\n", "in a.TwoTest."),
        ("t.py::test_a PASSED   [100%]\nUploading coverage\n", "last line was: Uploading coverage"),
    ],
)
def test_a_time_out_names_the_test_that_hung(output, named, stop):
    found = diagnose(output + stop, timed_out=True)
    assert (found.error_type, found.cause[-len(named) :]) == ("infra", named)


def test_a_steps_own_time_limit_is_read_from_the_log():
    log = "t.py::test_b \n##[error]The action 'Test' has timed out after 5 minutes.\n"
    assert [failure.test_name for failure in diagnose(log).failures] == ["t.py::test_b"]


@pytest.mark.parametrize(
    "output",
    ["{\n  title: 'Preview failed',\n}", "Reading a page. " * 70 + "No changelog entry was read"],
)
def test_a_dump_that_happens_to_hold_a_rules_words_is_no_policy(output):
    assert diagnose(log_of("./site.sh", output)).error_type != "policy"
