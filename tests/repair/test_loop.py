import pytest

from stitch_action.checks import Check
from stitch_action.config.settings import Overrides
from stitch_action.diagnosis import diagnose
from stitch_action.errors import FixError
from stitch_action.failures import Diagnosis, ErrorType, FailureInfo
from stitch_action.repair.task import Supervisor
from stitch_action.results import FixResult, Usage
from tests.diagnosis.runners import github
from tests.repair.projects import (
    BROKEN,
    CALC,
    NEW_EXPECTATION,
    RIGHT,
    SKIP,
    TEST_CALC,
    UNITTEST,
    WRONG,
    edit,
    log_of,
    repair,
    returning,
    tree,
)
from tests.support.model import CUT_OFF, EMPTY, NO_CREDIT

MODELS = {".stitch.yml": "models: {classifier: tiny, light: light, heavy: heavy}\n"}
RUFF = {"ruff.toml": "[lint]\nselect = ['F']\n"}
NO_NETWORK = "echo 'curl: (6) Could not resolve host: example.com'; exit 6"


def reported(kind=ErrorType.LOGIC_ERROR, confidence=0.9):
    failure = FailureInfo(file_path="calc.py", line_number=2, error_message="wrong sum")
    return Diagnosis(kind, confidence, (failure,), "calc.py:2: wrong sum", "f1")


def test_one_call_and_a_second_opinion_fix_a_failing_test(broken):
    done = repair(broken, [RIGHT])
    assert done.outcome == ("fixed", "local")
    assert broken.read("calc.py") == CALC.replace("-", "+")
    assert (done.result.files_changed, done.result.patch_source) == (["calc.py"], "model")
    assert done.result.explanation == "add subtracted."
    assert done.result.files_sent == ["calc.py", "test_calc.py"]
    assert (done.result.usage.model_calls, done.result.usage.cost_usd) == (2, 0.002)


def test_passing_checks_need_nothing(repo):
    repo.commit(BROKEN | {"calc.py": CALC.replace("-", "+")})
    done = repair(repo, [RIGHT])
    assert (done.result.status, done.requests) == ("skipped", [])


def test_a_formatters_job_costs_no_call(repo):
    repo.commit(RUFF | {"a.py": "import os\nx=1\n"})
    done = repair(repo, [RIGHT], ["ruff check . && ruff format --check ."])
    assert (done.outcome, done.result.patch_source) == (("fixed", "local"), "tool")
    assert (repo.read("a.py").strip(), done.requests) == ("x = 1", [])


def test_the_model_starts_from_what_tools_fixed_and_is_tidied_after(repo):
    repo.commit(BROKEN | RUFF | {"calc.py": "def add(a,b):\n    return a-b\n"})
    done = repair(repo, [returning("a+b")], ["ruff format --check .", UNITTEST])
    assert done.outcome == ("fixed", "local")
    assert repo.read("calc.py") == CALC.replace("-", "+")


def test_without_a_key_the_tools_part_is_shown_and_not_applied(repo):
    repo.commit(BROKEN | RUFF | {"other.py": "x=1\n"})
    before = tree(repo)
    done = repair(repo, None, ["ruff format --check .", UNITTEST])
    assert done.outcome == ("escalate", "no_model")
    assert (done.result.files_changed, tree(repo)) == (["other.py"], before)


def test_a_wrong_patch_is_undone_and_the_next_attempt_hears_why(broken):
    done = repair(broken, [WRONG[0], RIGHT])
    assert done.outcome == ("fixed", "local")
    assert "6 != 5" in done.requests[1].last_message
    assert [attempt.success for attempt in done.workflow.attempts] == [False, True]
    assert len(done.result.tried) == 1


def test_three_wrong_patches_end_it(broken):
    before = tree(broken)
    done = repair(broken, WRONG)
    assert done.outcome == ("escalate", "max_attempts_reached")
    assert (len(done.requests), done.result.diff, tree(broken)) == (3, "", before)


@pytest.mark.parametrize(
    ("diagnosis", "spent", "expected"),
    [
        (reported(ErrorType.LINT), 0, ["light", "light", "heavy"]),
        (reported(ErrorType.LINT), 1, ["light", "heavy"]),
        (reported(ErrorType.LINT), 3, []),
        (reported(ErrorType.LINT, confidence=0.7), 0, ["heavy"] * 3),
        (reported(), 0, ["heavy"] * 3),
    ],
)
def test_which_model_gets_which_attempt(repo, diagnosis, spent, expected):
    repo.commit(BROKEN | MODELS)
    done = repair(repo, ["Hm."] * 3, [], diagnosis=diagnosis, attempts_spent=spent)
    assert [request.model for request in done.requests] == expected
    assert done.outcome == ("escalate", "max_attempts_reached")


def test_the_classifier_sees_only_the_excerpt(repo):
    repo.commit(BROKEN | MODELS)
    answer = '```json\n{"error_type": "simple_type", "confidence": 0.9}\n```'
    done = repair(repo, [answer, RIGHT], [], diagnosis=reported(ErrorType.UNKNOWN, 0.1))
    assert [request.model for request in done.requests] == ["tiny", "light"]
    assert "wrong sum" in done.requests[0].prompt
    assert "a - b" not in done.requests[0].prompt
    assert (done.outcome, done.result.diagnosis.error_type) == (("fixed", "none"), "simple_type")
    assert done.workflow.total_cost == 0.003


@pytest.mark.parametrize(
    ("answer", "outcome", "opinions"),
    [("infra", "not_the_code", 0), ("unknown", "low_confidence", 1)],
)
def test_a_type_that_is_only_the_likeliest_is_treated_as_unknown(repo, answer, outcome, opinions):
    repo.commit(BROKEN | MODELS)
    guessed = diagnose(github("Error: calc.add gave up", "acme/release@v2"))
    classified = f'{{"error_type": "{answer}", "confidence": 0.9}}'
    done = repair(repo, [classified, RIGHT], [], diagnosis=guessed)
    assert (guessed.error_type, done.requests[0].model) == ("config_ci", "tiny")
    assert (done.outcome[1], len(done.opinion_requests)) == (outcome, opinions)


def test_fixing_one_failure_uncovers_the_next(repo):
    repo.commit(BROKEN | RUFF | {"other.py": "def same(name):\n    return nmae\n"})
    first = edit("other.py", "    return nmae", "    return name")
    done = repair(repo, [first, RIGHT], [f"ruff check . && {UNITTEST}"])
    assert done.outcome == ("fixed", "local")
    assert done.result.files_changed == ["calc.py", "other.py"]
    assert "return a - b" in done.requests[1].last_message


def test_a_patch_may_not_break_a_check_that_passed(broken):
    done = repair(broken, [RIGHT], [UNITTEST, "grep -q 'a - b' calc.py"], Overrides(max_attempts=1))
    assert done.outcome == ("escalate", "max_attempts_reached")
    assert "breaks" in done.result.reason


def test_a_pass_with_fewer_tests_proves_nothing(repo):
    wanted = TEST_CALC.replace("add\n", "add, READY\n", 1).replace(
        "class ", '@unittest.skipUnless(READY, "")\nclass '
    )
    repo.commit({"calc.py": f"READY = True\n{CALC}", "test_calc.py": wanted})
    hiding = edit("calc.py", "READY = True", "READY = False")
    done = repair(repo, [hiding], overrides=Overrides(max_attempts=1))
    assert done.result.status == "escalate"
    assert "proves nothing" in done.result.reason


def test_a_check_that_compares_with_git_sees_the_patch_as_committed(broken):
    assert repair(broken, [RIGHT], [f"{UNITTEST} && git diff --quiet"]).outcome == (
        "fixed",
        "local",
    )


def test_on_a_retry_the_guard_counts_the_earlier_attempts(broken):
    broken.commit({".stitch.yml": "validation: {max_files_changed: 1}\n", "other.py": "x = 1\n"})
    baseline = broken.git("rev-parse", "HEAD^{tree}")
    broken.commit({"other.py": "x = 2\n"})
    done = repair(broken, [RIGHT], baseline=baseline, attempts_spent=2, tried=["CI said no."])
    assert done.outcome == ("escalate", "needs_review")
    assert "CI said no." in done.requests[0].prompt


def test_a_replayed_failure_is_proven(broken):
    assert repair(broken, [RIGHT], diagnosis=log_of(broken)).outcome == ("fixed", "local")


@pytest.mark.parametrize(
    "checks",
    [
        [],
        ["true"],
        [Check("db", UNITTEST, obstacle="it needs a service container")],
        ["no-such-test-runner"],
        ["python -c 'import calc; assert calc.add(1, 1) == 2, \"another fault\"'"],
    ],
    ids=["no check", "passes untouched", "obstacle", "missing tool", "fails another way"],
)
def test_what_was_not_replayed_is_not_proven(broken, checks):
    done = repair(broken, [RIGHT], checks, diagnosis=log_of(broken))
    assert (done.outcome, len(done.requests)) == (("fixed", "none"), 1)


def test_a_check_that_the_user_chose_must_pass_however_it_failed(broken):
    task = {"diagnosis": log_of(broken), "evidence": "log"}
    done = repair(broken, [RIGHT], ["false"], Overrides(max_attempts=1), **task)
    assert (done.outcome, broken.read("calc.py")) == (("escalate", "max_attempts_reached"), CALC)


@pytest.mark.parametrize(
    ("config", "confidence", "code"),
    [("require_local_proof: true", 0.9, "not_proven"), ("", 0.39, "low_confidence")],
)
def test_an_unproven_patch_may_be_held_back(broken, config, confidence, code):
    broken.commit({".stitch.yml": config})
    done = repair(broken, [RIGHT], [], diagnosis=reported(confidence=confidence))
    assert (done.outcome, broken.read("calc.py")) == (("escalate", code), CALC)
    assert "+    return a + b" in done.result.diff


@pytest.mark.parametrize("check", ["no-such-linter .", "python -m no_such_runner", "make -s lint"])
def test_a_missing_tool_is_no_reason_to_call_a_model(broken, check):
    broken.commit({"Makefile": "lint:\n\tno-such-linter .\n"})
    with pytest.raises(FixError, match=r"no.such.*Install"):
        repair(broken, [pytest.fail], [check])


def test_a_passing_fault_gets_one_rerun(broken, tmp_path):
    check = f"test -e {tmp_path}/ran || {{ touch {tmp_path}/ran; {NO_NETWORK}; }}"
    done = repair(broken, [RIGHT], [check])
    assert (done.result.status, done.requests) == ("rerun", [])


@pytest.mark.parametrize("check", ["ruff format --check .", UNITTEST])
def test_an_outage_after_a_good_patch_does_not_lose_it(broken, tmp_path, check):
    broken.commit({"other.py": "x=1\n"})
    once = f"test -e {tmp_path}/ran || {{ touch {tmp_path}/ran; {NO_NETWORK}; }}"
    assert repair(broken, [RIGHT], [f"{check}\n{once}"]).outcome == ("fixed", "local")


def test_a_lasting_outage_gets_no_patch(broken, tmp_path):
    done = repair(broken, [RIGHT], [f"echo >> {tmp_path}/runs; {NO_NETWORK}"])
    assert (done.outcome, done.requests) == (("escalate", "not_the_code"), [])
    assert (tmp_path / "runs").read_text() == "\n\n"


def test_known_patches_are_guarded_and_checked_again(broken):
    def diff_of(files):
        broken.write(files)
        diff = broken.git("diff") + "\n"
        broken.write(BROKEN)
        return diff

    cheat = diff_of({"test_calc.py": TEST_CALC.replace("5)", "-1)")})
    wrong, right = (diff_of({"calc.py": CALC.replace("-", sign)}) for sign in "*+")
    done = repair(broken, known_patches=lambda diagnosis: ["stale", cheat, wrong, right])
    assert (done.outcome, done.result.files_changed) == (("fixed", "local"), ["calc.py"])
    assert broken.read("calc.py") == CALC.replace("-", "+")


def test_a_cheat_goes_back_with_its_rule(broken):
    done = repair(broken, [SKIP, RIGHT])
    assert (done.outcome, done.result.files_changed) == (("fixed", "local"), ["calc.py"])
    assert "test_calc.py" in done.requests[1].last_message


@pytest.mark.parametrize("last_word", [NEW_EXPECTATION, "NO_CHANGE: the test is out of date."])
def test_a_changed_expectation_is_left_to_a_human(broken, last_word):
    before = tree(broken)
    done = repair(broken, [NEW_EXPECTATION, last_word, last_word])
    assert (done.outcome, tree(broken)) == (("escalate", "needs_review"), before)
    assert "-1)" in done.result.diff


def test_a_model_may_answer_that_no_change_is_right(broken):
    done = repair(broken, ["NO_CHANGE: the runner is misconfigured."])
    assert done.outcome == ("escalate", "no_changes")
    assert done.result.explanation == "the runner is misconfigured."


def test_the_budget_counts_earlier_spend_and_is_checked_before_each_call(broken):
    spent = Usage(10, 10, 0.0095, model_calls=1)
    done = repair(broken, WRONG, overrides=Overrides(budget_usd=0.01), spent=spent)
    assert done.outcome == ("escalate", "budget_exhausted")
    assert (done.result.usage.cost_usd, broken.read("calc.py")) == (0.001, CALC)


def test_a_model_fault_reports_the_spend_so_far(broken):
    done = repair(broken, [returning("a * b") + "READ calc.py", NO_CREDIT])
    assert (done.result.status, done.result.usage.cost_usd) == ("error", 0.001)
    assert "credit" in done.result.reason
    assert broken.read("calc.py") == CALC


def test_an_unusable_reply_is_worth_another_attempt(broken):
    assert repair(broken, [EMPTY, CUT_OFF, RIGHT]).outcome == ("fixed", "local")


def test_the_supervisor_hears_all_and_may_stop_it(broken):
    heard = []

    class Watcher(Supervisor):
        def before_attempt(self, reproduced):
            return FixResult("skipped", "The branch moved on.") if heard and reproduced else None

        def after_call(self, usage):
            heard.append(usage.cost_usd)

        def after_attempt(self, attempt):
            heard.append(attempt.success)

    done = repair(broken, WRONG, supervisor=Watcher())
    assert (done.result.status, heard) == ("skipped", [0.001, False])
    assert done.result.usage.model_calls == 1


def test_a_protected_path_is_never_patched(broken):
    broken.commit({".stitch.yml": "validation:\n  protected_paths: [calc.py]\n"})
    done = repair(broken, [RIGHT], overrides=Overrides(max_attempts=1))
    assert done.outcome == ("escalate", "patch_validation_failed")
