"""What a job also printed when it passed is not the cause."""

import json
import random
import string

import pytest

from stitch_action.diagnosis import Baseline, diagnose
from tests.diagnosis.record import fixture
from tests.diagnosis.runners import filler, github, github_step, gitlab
from tests.support.repos import stitch

CAUSE = "the bundle weighs 512 kB, and 500 kB are allowed"
THEN = "Mon Mar 3 09:12:44 ERROR: upload 9f86d081 to /tmp/tmpab_c failed after 450ms: ECONNRESET\n"
NOW = "Fri Apr 11 17:03:09 ERROR: upload e3b0c442 to /tmp/tmpxyzw failed after 1.2s: ECONNRESET\n"


@pytest.mark.parametrize("wrap", [str, github, gitlab])
@pytest.mark.parametrize(
    ("then", "now", "misled"),
    [(THEN, NOW, "infra"), (fixture("mypy"), fixture("mypy"), "complex_type")],
    ids=["a flaky upload", "a tool that may fail"],
)
def test_errors_that_the_passing_run_printed_are_left_out(wrap, then, now, misled):
    log = wrap(f"{CAUSE}\n{now}")
    plain, found = diagnose(log), diagnose(log, baseline=Baseline(wrap(then)))
    assert plain.error_type == misled
    assert (found.error_type, found.cause, found.failures) == ("unknown", CAUSE, ())
    assert CAUSE in found.excerpt
    assert now.partition("\n")[0] not in found.excerpt
    assert found.fingerprint == plain.fingerprint


def test_a_new_failure_keeps_the_lines_that_it_shares_with_an_old_one():
    old = 'Traceback (most recent call last):\n  File "a.py", line 3, in f\nKeyError: "plugin"\n'
    new = old.replace('KeyError: "plugin"', "TypeError: no")
    found = diagnose(new + old, baseline=Baseline(old))
    assert [failure.summary for failure in found.failures] == ["a.py:3 | TypeError | no"]
    assert found.excerpt == new.strip()


def test_a_count_that_was_zero_is_new():
    found = diagnose(
        f"4 specs, 1 failures\n{NOW}", baseline=Baseline(f"4 specs, 0 failures\n{THEN}")
    )
    assert (found.error_type, found.cause) == ("logic_error", "4 specs, 1 failures")


def test_a_step_that_was_allowed_to_fail_is_not_blamed():
    allowed = github_step("mypy .", fixture("mypy"), failed=True)
    log = "\n".join([*allowed, *github_step("./size", CAUSE, failed=True)])
    found = diagnose(log, baseline=Baseline("\n".join(allowed)))
    assert (found.failed_command, found.cause) == ("./size", CAUSE)


def test_where_nothing_is_new_the_old_errors_are_the_cause():
    """As when `|| true` is taken off."""
    log = github(fixture("mypy"))
    assert diagnose(log, baseline=Baseline(github(fixture("mypy"), failed=False))) == diagnose(log)


def test_a_quiet_cause_in_the_middle_of_a_large_log_is_found():
    rng = random.Random(0)
    names = ("".join(rng.choices(string.ascii_lowercase, k=9)) for _ in range(3000))
    half = "".join(f"Error: no icon for {name}\n" for name in names) + filler(0.3)
    log = github(f"{half}{CAUSE}\n{half}")
    assert CAUSE not in diagnose(log).excerpt
    assert diagnose(log, baseline=Baseline(github(half, failed=False))).cause == CAUSE


def test_the_command_takes_one_baseline_for_all_its_logs(tmp_path):
    (tmp_path / "red.log").write_text(github(f"{CAUSE}\n{NOW}"))
    arguments = ("diagnose", "--output", "json", "--baseline", "-")
    done = stitch(*arguments, "red.log", "red.log", cwd=tmp_path, stdin=github(THEN).encode())
    assert [json.loads(line)["cause"] for line in done.stdout.splitlines()] == [CAUSE, CAUSE]
    assert stitch(*arguments, "-", stdin=b"").code == 2
