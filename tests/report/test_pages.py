"""What the comment says, in the order that a reader needs it."""

from dataclasses import replace

import pytest

from stitch_action.diagnosis import diagnose
from stitch_action.report.pull_request import Situation, comment_text, pull_request_text
from stitch_action.results import Escalation, FixResult, JobResult
from tests.simulators import github_ci, gitlab_ci
from tests.simulators.model import Step

UNUSED = "shop.py:1:1: F401 'os' imported but unused\n"
UNDEFINED = "shop.py:{}:5: F821 undefined name 'y'\n"
FAILING_TEST = (
    "FAIL: test_total (test_shop.ShopTest.test_total)\n"
    f"{'-' * 70}\nTraceback (most recent call last):\n"
    '  File "{}/test_shop.py", line 8, in test_total\n'
    "    self.assertEqual(total([1, 2]), 3)\nAssertionError: 4 != 3\n"
)
DIFF = "diff --git a/shop.py b/shop.py\n--- a/shop.py\n+++ b/shop.py\n@@ -1 +0,0 @@\n-import os\n"
PATCH = {"diff": DIFF, "files_changed": ["shop.py"], "patch_source": "tool"}
RUNNERS = {
    "github": (github_ci, "/home/runner/work/shop/shop", "https://x.test/a/shop/actions/runs/1"),
    "gitlab": (gitlab_ci, "/builds/a/b/shop", "https://x.test/a/b/shop/-/pipelines/1"),
}


def found_in(output, runner=github_ci):
    steps = [(Step("set up", "make deps"), "Fetched 3 packages", 0), (Step("", "./ci"), output, 1)]
    return diagnose(runner.format_log(steps))


def job(name, status, found, reason=""):
    return JobResult("1", name, status, found.error_type, 1.0, reason, diagnosis=found)


@pytest.mark.parametrize(("runner", "folder", "url"), RUNNERS.values(), ids=RUNNERS)
def test_the_cause_and_the_next_step_lead_and_the_runner_is_left_out(runner, folder, url):
    found = found_in(FAILING_TEST.format(folder), runner)
    result = FixResult("escalate", "No patch held.", diagnosis=found, run_url=url)
    result = replace(result, escalation_reason_code=Escalation.MAX_ATTEMPTS_REACHED)
    page = comment_text(result, Situation(takes_commands=True))
    order = ("`test_shop.py:8`: 4 != 3", "**What to do.**", "From the log", "Cost")
    assert sorted(order, key=page.index) == list(order)
    assert page.split("```text\n")[1].split("```")[0] == FAILING_TEST.format(folder)
    assert found.error_type not in page


def test_what_a_patch_fixes_is_apart_from_what_remains():
    found, left = found_in(UNUSED + UNDEFINED.format(3)), found_in(UNDEFINED.format(2))
    result = FixResult("escalate", "The rest needs a model.", diagnosis=found, **PATCH)
    page = comment_text(replace(result, remaining=left))
    fixed, remaining = page.split("The rest")[0].split("Still failing")
    assert ("F401" in fixed, "F821" in fixed) == (True, False)
    assert ("F401" in remaining, "F821" in remaining) == (False, True)
    assert "What changed" not in page


def test_a_job_that_is_not_fixed_is_apart_from_one_that_is():
    lint, test = found_in(UNUSED), found_in(FAILING_TEST.format("."))
    jobs = [job("lint", "fixed", lint), job("test", "escalate", test, f"{test.cause}. No key.")]
    result = FixResult("fixed", "It passes.", diagnosis=lint, jobs=jobs, **PATCH)
    for page in (comment_text(result), pull_request_text(result, "feature")):
        fixed, remaining = page.split("**The patch")[0].split("<details>")[0].split("Not fixed")
        assert ("F401" in fixed, "test_total" in fixed) == (True, False)
        assert ("No key." in remaining, remaining.count("4 != 3")) == (True, 1)


def test_the_projects_commit_rules_are_kept_in_a_suggestions_commit():
    result = FixResult("fixed", "It passes.", suggestions_url="https://x.test/1", **PATCH)
    assert "`style: fix lint`" in comment_text(result, Situation(subject="style: fix lint"))
    assert "message" not in comment_text(result, Situation(subject="Fix lint"))
