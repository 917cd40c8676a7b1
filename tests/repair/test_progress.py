"""A patch that is right is kept: older failures are not held against it, and part is offered."""

import pytest

from stitch_action import CIFixWorkflow
from stitch_action.config.settings import Overrides
from tests.repair.projects import BROKEN, CALC, RIGHT, TEST_CALC, UNITTEST, WRONG, edit, repair
from tests.support.model import NO_CREDIT

UNBUILT = {"calc.py": f"import maths\n\n{CALC}\n\ndef twice(a):\n    return 2 * a\n"}
BUILDS = edit("calc.py", "import maths", "import math")
TEST_TWICE = "\n    def test_twice(self):\n        self.assertEqual(calc.twice(2), 4)\n"
TWO_TESTS = TEST_CALC.replace("\n\n", "\n\nimport calc\n", 1) + TEST_TWICE
ONE_ATTEMPT = Overrides(max_attempts=1)


def twice(expression):
    return f"\n\ndef twice(a):\n    return {expression}\n"


def test_a_failure_that_was_there_before_is_named_and_the_users_work_stays_in_place(broken):
    broken.commit({".stitch.yml": f"checks: [{{name: tests, run: {UNITTEST}}}]\n"})
    broken.write(UNBUILT | {"new.py": "NEW = 1\n"})
    new, workflow = broken.path / "new.py", CIFixWorkflow()
    stamp = (new.stat().st_ino, new.stat().st_ctime_ns)
    assert not workflow.run("", lambda prompt, env: BUILDS, broken.path)
    result = workflow.result
    assert (result.status, result.proof, len(workflow.attempts)) == ("fixed", "local", 1)
    assert "still fails as it did before this change, on test_add" in result.reason
    assert [each.test_name.split()[0] for each in result.remaining.failures] == ["test_add"]
    assert broken.read("calc.py").startswith("import math\n")
    assert (new.stat().st_ino, new.stat().st_ctime_ns) == stamp


def test_a_test_that_the_branch_broke_is_proven_beside_an_older_failure(repo):
    other = {"test_other.py": "def test_other():\n    assert True\n"}
    repo.commit({"calc.py": CALC + twice("2 * a"), "test_calc.py": TWO_TESTS, **other})
    repo.git("switch", "-qc", "feature")
    repo.commit({"calc.py": CALC + twice("a + a + 1")})
    done = repair(repo, [edit("calc.py", "a + a + 1", "a + a")], ["PYTEST_ADDOPTS= pytest"])
    assert (done.outcome, len(done.requests)) == (("fixed", "local"), 1)
    assert "test_add" in done.result.not_checked[0]


@pytest.mark.parametrize(("answer", "status"), [("-1", "fixed"), ("0", "escalate")])
def test_output_in_no_known_format_must_repeat_the_bases(repo, answer, status):
    repo.commit({"calc.py": CALC, "ci.py": "import calc\nprint('got', calc.add(2, 3))\nexit(1)\n"})
    repo.git("switch", "-qc", "feature")
    repo.commit({"calc.py": UNBUILT["calc.py"].replace("a - b", f"{answer} + 0 * a")})
    done = repair(repo, [BUILDS], ["python ci.py"], ONE_ATTEMPT)
    assert (done.result.status, "+import math\n" in done.result.diff) == (status, True)


def test_a_patch_that_breaks_again_what_the_branch_fixed_is_not_excused(repo):
    repo.commit({"calc.py": CALC + twice("2 * a"), "test_calc.py": TWO_TESTS})
    repo.git("switch", "-qc", "feature")
    repo.commit({"calc.py": CALC.replace("-", "+") + twice("3 * a")})
    swap = edit("calc.py", "3 * a", "a * 2") + edit("calc.py", "a + b", "a - b")
    done = repair(repo, [swap], overrides=ONE_ATTEMPT)
    assert (done.outcome, done.result.diff) == (("escalate", "max_attempts_reached"), "")


@pytest.mark.parametrize(
    ("base", "change"),
    [
        ({"calc.py": CALC.replace("-", "+")}, {}),
        ({}, {"requirements.txt": "attrs\n"}),
    ],
    ids=["the branch broke it", "the base had other dependencies"],
)
def test_progress_is_offered_with_what_remains(repo, base, change):
    repo.commit(BROKEN | base)
    repo.git("switch", "-qc", "feature")
    repo.commit(UNBUILT | change)
    done = repair(repo, [BUILDS], overrides=ONE_ATTEMPT)
    assert (done.outcome, "+import math\n" in done.result.diff) == (
        ("escalate", "max_attempts_reached"),
        True,
    )
    assert "fixes only a part, and leaves test_add" in done.result.reason
    assert repo.read("calc.py") == UNBUILT["calc.py"]


@pytest.mark.parametrize("then", [WRONG[0], "NO_CHANGE: unclear", NO_CREDIT], ids=str)
def test_progress_outlasts_whatever_follows(repo, then):
    repo.commit(BROKEN | UNBUILT)
    done = repair(repo, [BUILDS, then], overrides=Overrides(max_attempts=2))
    assert (done.result.status, done.result.patch_source) == ("escalate", "model")
    assert ("+import math\n" in done.result.diff, "a * b" in done.result.diff) == (True, False)
    assert done.result.remaining.names_a_test


def test_the_model_hears_exactly_which_edits_were_undone(repo):
    repo.commit(BROKEN | UNBUILT | {"other.py": "X = 1\n"})
    look = edit("other.py", "X = 1", "X = 2") + "READ other.py\n"
    done = repair(repo, [BUILDS, look, WRONG[0], RIGHT])
    assert done.outcome == ("fixed", "local")
    told = done.requests[3].last_message
    assert "<untrusted undone>\ncalc.py\nother.py\n<" in told
    assert "fixes made before it>\ncalc.py\n<" in told
