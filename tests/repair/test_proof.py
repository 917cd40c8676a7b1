"""Local proof: the same failure, seen failing and then seen passing."""

import pytest

from stitch_action.checks import Check
from stitch_action.config.settings import Overrides
from stitch_action.errors import FixError
from tests.repair.projects import (
    BROKEN,
    CALC,
    RIGHT,
    TEST_CALC,
    UNITTEST,
    edit,
    log_of,
    repair,
)
from tests.support.model import ScriptedModel

PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q -p no:cacheprovider"
ONE_ATTEMPT = Overrides(max_attempts=1)
COMMENT = edit("calc.py", "def add(a, b):", "# Adds two numbers.\ndef add(a, b):")
FIXED = CALC.replace("-", "+")


def scripted_test(runs, outcomes):
    """A test whose nth run fails if the nth of `outcomes`, which repeat, is F."""
    return (
        "import pathlib\nimport unittest\n\n\nclass ChanceTest(unittest.TestCase):\n"
        f"    def test_chance(self):\n        runs = pathlib.Path({str(runs)!r})\n"
        "        before = runs.read_text() if runs.exists() else ''\n"
        f"        now = {outcomes!r}[len(before) % {len(outcomes)}]\n"
        "        runs.write_text(before + now)\n        self.assertEqual(now, 'P')\n"
    )


@pytest.fixture
def runs(tmp_path):
    return tmp_path / "runs"


@pytest.mark.parametrize("evidence", [None, "job", "log", "trace"])
def test_a_test_that_fails_every_other_run_gets_no_patch(repo, runs, evidence):
    repo.commit({"calc.py": CALC, "test_chance.py": scripted_test(runs, "FP")})
    task = {"diagnosis": log_of(repo), "evidence": evidence} if evidence else {}
    runs.unlink(missing_ok=True)
    done = repair(repo, [COMMENT], **task)
    assert (done.result.status, done.result.diagnosis.error_type) == ("rerun", "flaky")
    # A test that fails in its suite and passes alone may need the others, so the suite runs again.
    assert (done.requests, runs.read_text()) == ([], "FP" if evidence in ("job", "log") else "FPFP")


def test_nor_does_it_in_a_bisect(repo, runs):
    repo.commit({"calc.py": CALC, "test_chance.py": scripted_test(runs, "P")})
    good = repo.git("rev-parse", "HEAD")
    repo.commit({"test_chance.py": scripted_test(runs, "PF")})
    with ScriptedModel([COMMENT]) as model:
        arguments = ("--from", good, "--check", UNITTEST, "--output", "json")
        result = repo.stitch("bisect", *arguments, env=model.env).json
    assert (result["diff"], result["proof"], model.requests) == ("", "none", [])
    assert "flaky, and the search may have gone wrong" in result["reason"]


def test_nor_does_one_whose_runner_is_unknown(broken, runs):
    check = f"if test -e {runs}; then rm {runs}; else touch {runs}; echo no; exit 1; fi"
    assert repair(broken, [COMMENT], [check]).result.status == "rerun"


@pytest.mark.parametrize("source", ["model", "reused", "tool"])
def test_one_pass_proves_no_patch(repo, runs, source):
    repo.commit({"calc.py": CALC, "test_chance.py": scripted_test(runs, "FFP")})
    diff = "--- a/calc.py\n+++ b/calc.py\n@@ -1,2 +1,3 @@\n+# Adds.\n def add(a, b):\n"
    diff += "     return a - b\n"
    fix = "sed -i '1s/.*/def add(a, b):  # Adds./' calc.py" if source == "tool" else None
    done = repair(
        repo,
        [COMMENT] if source == "model" else None,
        [Check("tests", UNITTEST, fix=fix)],
        ONE_ATTEMPT,
        known_patches=lambda diagnosis: [diff] if source == "reused" else [],
    )
    assert (done.result.status, done.result.diff) == ("escalate", "")
    assert (runs.read_text(), repo.read("calc.py")) == ("FFPFF", CALC)


def test_a_test_fails_twice_and_passes_twice_and_a_linter_once_each(broken, runs):
    logged = f"{UNITTEST} && echo pass >> {runs} || {{ echo fail >> {runs}; exit 1; }}"
    assert repair(broken, [RIGHT], [logged]).outcome == ("fixed", "local")
    assert runs.read_text().split() == ["fail", "fail", "pass", "pass"]
    runs.unlink()
    broken.commit({"other.py": "def home():\n    return os.getcwd()\n"})
    imported = edit("other.py", "def home():", "import os\n\n\ndef home():")
    done = repair(broken, [imported], [f"echo run >> {runs}\nruff check --select F821 ."])
    assert (done.outcome, runs.read_text().split()) == (("fixed", "local"), ["run", "run"])


def test_the_repeats_run_only_the_failed_tests(broken, runs):
    broken.commit({"test_chance.py": scripted_test(runs, "P")})
    assert repair(broken, [RIGHT], [PYTEST]).outcome == ("fixed", "local")
    assert runs.read_text() == "PP"


def test_a_test_that_fails_only_after_another_is_not_taken_for_flaky(repo):
    tests = "from calc import add\n\n\ndef test_a():\n    add(1, 1)\n\n\ndef test_b():\n"
    source = "total = 0\n\n\ndef add(a, b):\n    global total\n    total += a + b\n"
    repo.commit(
        {
            "calc.py": f"{source}    return total\n",
            "test_x.py": f"{tests}    assert add(2, 3) == 5\n",
        }
    )
    fix = edit("calc.py", "    total += a + b", "    total = a + b")
    assert repair(repo, [fix], [PYTEST]).outcome == ("fixed", "local")


def test_a_flaky_test_beside_a_real_failure_does_not_cost_the_fix(broken, runs):
    broken.commit({"test_chance.py": scripted_test(runs, "FPFPP")})
    assert repair(broken, [RIGHT], overrides=ONE_ATTEMPT).outcome == ("fixed", "local")


def test_a_test_uncovered_by_a_formatter_is_repeated_before_a_model_is_asked(repo, runs):
    test = scripted_test(runs, "FP")
    repo.commit({"calc.py": "x=1\n", "test_chance.py": test})
    done = repair(repo, [COMMENT], [f"ruff format --check calc.py && {UNITTEST}"])
    assert (done.outcome, done.result.patch_source) == (("fixed", "local"), "tool")
    assert done.requests == []


@pytest.mark.parametrize("evidence", ["job", "log"])
def test_a_logged_failure_that_is_skipped_here_leaves_the_patch_unproven(repo, evidence):
    only_in_ci = (
        "\n    @unittest.skipUnless(os.environ.get('HAS_DB'), 'no database')\n"
        "    def test_stored(self):\n        self.assertEqual(add(1, 1), 3)\n"
    )
    repo.commit(BROKEN | {"test_calc.py": f"import os\n{TEST_CALC}{only_in_ci}"})
    log = log_of(repo, f"HAS_DB=1 {UNITTEST}")
    done = repair(repo, [RIGHT], diagnosis=log, evidence=evidence)
    assert done.outcome == ("fixed", "none")
    [clause] = done.result.not_checked
    assert ("test_stored" in clause, clause in done.result.reason) == (True, True)


def test_a_logged_lint_error_that_is_not_seen_here_is_named(repo):
    repo.commit({"a.py": "import os\n", "b.py": "import os\n"})
    log = log_of(repo, "ruff check --select F .")
    done = repair(repo, None, ["ruff check --select F a.py"], diagnosis=log, evidence="log")
    assert done.result.not_checked == ["b.py failed in the log but not here"]


def test_a_check_of_the_last_commit_still_sees_it_with_a_patch(repo):
    repo.commit({"calc.py": FIXED})
    repo.commit({"other.py": "def home():\n    return nmae\n"})
    check = "git diff --name-only HEAD~1..HEAD | xargs ruff check --select F"
    done = repair(repo, [COMMENT], [check], ONE_ATTEMPT)
    assert done.outcome == ("escalate", "max_attempts_reached")


def test_a_check_that_turns_to_other_tests_proves_nothing(broken):
    broken.commit({"test_other.py": "def test_other():\n    assert True\n"})
    check = f"{PYTEST} $(grep -q Adds calc.py && echo test_other.py || echo test_calc.py)"
    done = repair(broken, [COMMENT], [check], ONE_ATTEMPT)
    assert done.result.status == "escalate"
    assert "not among them" in done.result.reason


def test_pytest_without_its_summary_of_failures_still_proves_a_fix(broken):
    assert repair(broken, [RIGHT], [f"{PYTEST} -vv -rs"]).outcome == ("fixed", "local")


def test_a_step_that_was_left_out_is_named_and_never_run(repo, runs):
    repo.commit(BROKEN | {"calc.py": FIXED})
    left_out = Check("format", f"touch {runs}", obstacle="it needs a secret")
    result = repair(repo, None, [left_out, UNITTEST]).result
    assert result.not_checked == ["`format` cannot run here (it needs a secret)"]
    assert (result.status, "it needs a secret" in result.reason) == ("skipped", True)
    with pytest.raises(FixError, match="it needs a secret"):
        repair(repo, None, [left_out])
    assert not runs.exists()


@pytest.mark.parametrize("replies", [[RIGHT], None], ids=["fixed", "escalated"])
def test_why_a_job_was_not_replayed_reaches_the_result(broken, replies):
    job = Check("test", UNITTEST, obstacle="it needs a service container")
    result = repair(broken, replies, [job], diagnosis=log_of(broken)).result
    assert result.not_checked == ["`test` cannot run here (it needs a service container)"]


def run_while_saving(repo, saved, reply):
    def save_and_answer(request):
        repo.write(saved)
        return reply

    with ScriptedModel([save_and_answer]) as model:
        return repo.stitch("run", "--check", UNITTEST, "--output", "json", env=model.env).json


def test_a_fix_that_the_user_saves_meanwhile_proves_no_patch(broken):
    broken.commit({"other.py": "x = 1\n"})
    result = run_while_saving(
        broken, {"calc.py": FIXED}, edit("other.py", "x = 1", "x = 1  # One.")
    )
    assert (result["status"], result["proof"], result["diff"]) == ("skipped", "none", "")
    assert "pass without its patch" in result["reason"]
    assert (broken.read("calc.py"), broken.read("other.py")) == (FIXED, "x = 1\n")


def test_an_unrelated_save_costs_no_proof(broken):
    result = run_while_saving(broken, {"notes.txt": "mine\n"}, RIGHT)
    assert (result["status"], result["proof"], broken.read("calc.py")) == ("fixed", "local", FIXED)


def test_a_save_on_the_patched_line_leaves_the_diff_unapplied(broken):
    saved = CALC.replace("-", "*")
    result = run_while_saving(broken, {"calc.py": saved}, RIGHT)
    assert (result["escalation_reason_code"], broken.read("calc.py")) == ("not_applied", saved)
    assert "+    return a + b" in result["diff"]


@pytest.mark.parametrize(
    "test",
    [
        "class AddTest(unittest.TestCase):\n    def test_add(self):\n        for n in (1, 2):\n"
        "            with self.subTest(n=n):\n                self.assertEqual(add(0, n), n)\n",
        "def test_add(subtests):\n    for n in (1, 2):\n"
        "        with subtests.test('sum', n=n):\n            assert add(0, n) == n\n",
    ],
    ids=["unittest", "fixture"],
)
def test_a_fix_for_failed_subtests_is_proven(repo, test):
    repo.commit(BROKEN | {"test_calc.py": f"import unittest\nfrom calc import add\n{test}"})
    assert repair(repo, [RIGHT], [PYTEST], ONE_ATTEMPT).outcome == ("fixed", "local")


@pytest.mark.real
def test_go_does_not_answer_the_second_pass_from_its_cache(repo, runs):
    test = (
        'package calc\n\nimport (\n\t"os/exec"\n\t"testing"\n)\n\nfunc TestChance(t *testing.T) {\n'
        f'\tscript := "echo >> {runs}; test $(wc -l < {runs}) = 3"\n'
        '\tif exec.Command("sh", "-c", script).Run() != nil {\n\t\tt.Error("no")\n\t}\n}\n'
    )
    module = "module example.com/calc\n\ngo 1.20\n"
    repo.commit({"go.mod": module, "calc.go": "package calc\n", "calc_test.go": test})
    comment = edit("calc.go", "package calc", "// Package calc adds.\npackage calc")
    done = repair(repo, [comment], ["GOTOOLCHAIN=local GOPROXY=off go test ./..."], ONE_ATTEMPT)
    assert (done.result.status, "when it was run again" in done.result.reason) == ("escalate", True)
