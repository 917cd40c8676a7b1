"""Patches that go to a human: by the guard's word, or by the second opinion's."""

import contextlib
import json
import os
import pty
import subprocess

import pytest

from stitch_action import CIFixWorkflow
from stitch_action.config.settings import Overrides
from tests.repair.projects import (
    CALC,
    NEW_EXPECTATION,
    RIGHT,
    UNITTEST,
    edit,
    repair,
    tree,
)
from tests.support.model import CUT_OFF, NO_CREDIT, ScriptedModel
from tests.support.repos import STITCH

ONE_ATTEMPT = Overrides(max_attempts=1)
ONLY_WITH = "passes only with these changes to tests"


def test_a_changed_expectation_is_checked_and_never_called_fixed(broken):
    before = tree(broken)
    done = repair(broken, [NEW_EXPECTATION])  # the next call meets a fault
    assert (done.outcome, done.result.proof) == (("escalate", "needs_review"), "none")
    assert (ONLY_WITH in done.result.reason, tree(broken)) == (True, before)
    assert done.opinion_requests == []


def test_a_fix_for_what_a_linter_finds_in_a_test_is_not_asked_for_twice(repo):
    repo.commit({"test_a.py": "def test_a():\n    assert (1 + 1, 2)\n"})
    reply = edit("test_a.py", "    assert (1 + 1, 2)", "    assert 1 + 1 == 2")
    done = repair(repo, [reply, "NO_CHANGE: it is right"], ["ruff check --select F ."])
    assert (done.outcome, len(done.requests)) == (("escalate", "needs_review"), 1)


@pytest.mark.parametrize(("answer", "status", "expects"), [(b"y\n", 0, "-1)"), (b"\n", 1, "5)")])
def test_at_a_terminal_a_patch_for_review_is_applied_on_a_yes(broken, answer, status, expects):
    ours, theirs = pty.openpty()
    os.write(ours, answer)
    with ScriptedModel([NEW_EXPECTATION]) as model:
        command = [STITCH, "run", "--check", UNITTEST, "--max-attempts", "1"]
        env = os.environ | model.env | {"NO_COLOR": "1"}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        process = subprocess.Popen(command, cwd=broken.path, env=env, **streams)
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
            while chunk := terminal.read(1 << 16):
                shown += chunk
    assert shown.index(b"+        self.assertEqual(add(2, 3), -1)") < shown.index(b"Apply this")
    assert (process.wait(), broken.read("test_calc.py").split()[-1]) == (status, expects)


def test_a_changed_expectation_that_still_fails_is_not_offered(broken):
    wrong = edit("test_calc.py", "add(2, 3), 5)", "add(2, 3), 7)")
    done = repair(broken, [wrong], overrides=ONE_ATTEMPT)
    assert (done.outcome, done.result.diff) == (("escalate", "max_attempts_reached"), "")


def test_a_change_to_tests_that_the_fix_does_not_need_is_not_called_necessary(broken):
    looser = edit("test_calc.py", "self.assertEqual(add(2, 3), 5)", "self.assertTrue(add(2, 3))")
    done = repair(broken, [RIGHT + looser], overrides=ONE_ATTEMPT)
    assert (done.outcome, ONLY_WITH in done.result.reason) == (("escalate", "needs_review"), False)


def test_no_check_runs_with_a_changed_script(broken, tmp_path):
    broken.commit({"Makefile": f"test:\n\t{UNITTEST}\n"})
    changed = edit("Makefile", f"\t{UNITTEST}", f"\ttouch {tmp_path}/ran")
    done = repair(broken, [changed], ["make test"], ONE_ATTEMPT)
    assert (done.outcome, (tmp_path / "ran").exists()) == (("escalate", "needs_review"), False)
    assert "No check was run" in done.result.reason


def test_a_patch_over_the_limits_goes_to_review_whole(broken):
    broken.commit({".stitch.yml": "validation: {max_files_changed: 1}\n", "other.py": "x = 1\n"})
    done = repair(broken, [RIGHT + edit("other.py", "x = 1", "x = 2"), RIGHT])
    assert done.outcome == ("escalate", "needs_review")
    assert (done.result.files_changed, len(done.requests)) == (["calc.py", "other.py"], 1)
    assert "more than 1 file" in done.requests[0].prompt


def test_the_light_model_reads_the_patch_once_in_a_fresh_context(broken):
    broken.commit({".stitch.yml": "models: {light: light, heavy: heavy}\n"})
    done = repair(broken, [RIGHT])
    [asked] = done.opinion_requests
    assert (done.outcome, asked.model, len(asked["messages"])) == (("fixed", "local"), "light", 1)
    for part in ("-1 != 5", "+    return a + b", "add subtracted."):
        assert part in asked.prompt
    assert "SEARCH" not in asked.prompt


def test_the_question_stays_small_however_long_the_log_and_the_aim(broken):
    failing = "".join(
        f"    def test_{n}(self):\n        assert add(2, 3) == 5\n" for n in range(60)
    )
    broken.commit({"test_calc.py": broken.read("test_calc.py") + failing})
    [asked] = repair(broken, ["It subtracted. " * 200 + RIGHT]).opinion_requests
    assert len(json.dumps(asked)) < 3000


@pytest.mark.parametrize(
    ("opinion", "said"),
    [
        ("It hides the error.", "It hides the error."),
        ("OK, but it special-cases 2.", "special-cases"),
        (CUT_OFF, "cut off"),
        (NO_CREDIT, "credit"),
    ],
    ids=["objection", "hedge", "cut off", "fault"],
)
def test_any_answer_but_ok_sends_the_patch_to_review(broken, opinion, said):
    done = repair(broken, [RIGHT], opinions=[opinion])
    assert (done.outcome, broken.read("calc.py")) == (("escalate", "needs_review"), CALC)
    assert (said in done.result.reason, done.result.files_changed) == (True, ["calc.py"])


def test_so_does_a_spent_budget(broken):
    done = repair(broken, [RIGHT], overrides=Overrides(budget_usd=0.001))
    assert (done.outcome, done.opinion_requests) == (("escalate", "needs_review"), [])
    assert "budget" in done.result.reason


def test_a_lint_fix_needs_no_second_opinion(repo):
    repo.commit({"a.py": "def same(name):\n    return nmae\n"})
    fix = edit("a.py", "    return nmae", "    return name")
    done = repair(repo, [fix], ["ruff check --select F ."])
    assert (done.outcome, done.opinion_requests) == (("fixed", "local"), [])


def test_with_ones_own_agent_it_is_skipped_and_the_result_says_so(broken):
    broken.commit({".stitch.yml": f"checks: [{{name: tests, run: {UNITTEST}}}]\n"})
    workflow = CIFixWorkflow()
    assert workflow.run("", lambda prompt, env: RIGHT, broken.path)
    assert "second opinion" in workflow.result.reason
