"""A green log that names its tests must name those that had failed."""

import pytest

from stitch_action.diagnosis import diagnose, doubt_about_pass, names_failed_tests
from tests.diagnosis.record import fixture
from tests.diagnosis.runners import github

# For each recorded failure: a line for one passed test, the tally, and the tests that had failed.
RUNNERS = {
    "tox": ("tests/test_cart.py::{} PASSED [ 50%]", "== {} passed in 0.1s ==", ["test_total"]),
    "unittest": (
        "{0} (legacy.CartTest)\nIts docstring. ... ok",
        "Ran {} tests in 0.1s\n\nOK",
        ["test_mean", "test_total"],
    ),
    "go-test-verbose": (
        "=== RUN   {0}\n--- PASS: {0} (0.00s)",
        "ok  \texample.com/app/cart\t0.002s",
        ["TestFirst", "TestFirst/two", "TestEmpty"],
    ),
    "cargo-test": ("test {} ... ok", "test result: ok. {} passed; 0 failed", ["tests::is_first"]),
    "jest": ("    ✓ {} (3 ms)", "Tests:       {0} passed, {0} total", ["adds up", "has a first"]),
    "vitest": (
        " ✓ jest.test.js > cart > {} 2ms",
        "      Tests  {0} passed ({0})",
        ["adds up", "has a first"],
    ),
    "mocha": ("    ✔ {}", "  {} passing (9ms)", ["stands alone", "adds up", "has a first"]),
    "node-test": ("ok 1 - {}", "# pass {}\n# fail 0", ["adds up"]),
    "node-test-spec": ("✔ {} (0.13979ms)", "ℹ pass {}\nℹ fail 0", ["adds up"]),  # noqa: RUF001
}
OTHERS = [f"Test{letter}" for letter in "ABCD"]


def green(runner, tests, unnamed=0):
    line, tally, _ = RUNNERS[runner]
    lines = [*map(line.format, tests), tally.format(len(tests) + unnamed)]
    return [github("\n".join(lines), failed=False).encode()]


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_run_of_other_tests_proves_nothing(runner):
    failed, log = diagnose(fixture(runner)), green(runner, OTHERS)
    assert "lists its tests" in doubt_about_pass(failed, log)
    assert not names_failed_tests(failed, log)


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_run_that_names_the_failed_tests_is_proof(runner):
    failed, log = diagnose(fixture(runner)), green(runner, OTHERS + RUNNERS[runner][2])
    assert (doubt_about_pass(failed, log), names_failed_tests(failed, log)) == ("", True)


def test_a_log_that_names_only_some_tests_is_neither_doubted_nor_proof():
    failed, log = diagnose(fixture("jest")), green("jest", OTHERS, unnamed=2)
    assert (doubt_about_pass(failed, log), names_failed_tests(failed, log)) == ("", False)


@pytest.mark.parametrize("runner", ["jest", "vitest"])
def test_a_file_that_failed_to_load_is_not_looked_for_among_the_tests(runner):
    assert doubt_about_pass(diagnose(fixture(f"syntax-{runner}")), green(runner, OTHERS)) == ""


def test_skipped_subtests_are_not_taken_for_a_run_of_no_tests():
    failed = diagnose(fixture("unittest").replace("skipped=1", "skipped=160"))
    assert not doubt_about_pass(failed, "Ran 77 tests in 0.1s\n\nOK (skipped=160)")
    assert "ran no tests" in doubt_about_pass(failed, "Ran 77 tests in 0.1s\n\nOK (skipped=77)")


def test_a_hook_that_mocha_counts_as_failing_is_no_test():
    failed = diagnose(
        '  cart\n    \u2714 adds\n    1) "after all" hook for "adds"\n\n'
        '  1 passing (14ms)\n  1 failing\n\n  1) cart\n       "after all" hook for "adds":\n'
        "     Error: closed twice\n      at Context.<anonymous> (a.js:1:68)\n"
    )
    assert failed.tests_run == 1
    assert not doubt_about_pass(failed, "  cart\n    \u2714 adds\n\n  1 passing (9ms)\n")
