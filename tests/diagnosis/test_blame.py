"""Which of a job's failed steps is blamed. A log does not show `continue-on-error`."""

import pytest

from stitch_action.diagnosis import diagnose
from tests.diagnosis.record import fixture
from tests.diagnosis.runners import TIME, github, github_step

ALLOWED = github_step("mypy .", fixture("mypy"), failed=True)
TESTS = github_step("pytest", fixture("pytest"), failed=True)


def blamed(*steps):
    found = diagnose("\n".join(line for step in steps for line in step))
    return found.failed_command, list(dict.fromkeys(each.tool for each in found.failures))


@pytest.mark.parametrize("command", ["./migrate.sh", "acme/deploy@v2"])
def test_a_report_is_not_blamed_for_a_later_steps_failure(command):
    assert blamed(ALLOWED, github_step(command, "Error: no", failed=True)) == (command, [""])


def test_a_failure_that_the_job_worked_on_from_is_dropped():
    assert blamed(ALLOWED, github_step("make database", "done"), TESTS) == ("pytest", ["pytest"])


def test_of_checks_in_a_row_the_last_comes_first():
    upload = github_step("actions/upload-artifact@v4", "done")
    assert blamed(ALLOWED, upload, TESTS) == ("pytest", ["pytest", "mypy"])


@pytest.mark.parametrize(
    "command",
    [
        "dorny/test-reporter@v1",
        "python scripts/upload_results.py",
        "docker compose logs",
        'curl -d @body.json "$TEAM_WEBHOOK_URL"',
        'echo "Checks failed; see above"\ngrep -E "warn|fatal" out.txt\nexit 1',
    ],
)
def test_a_step_that_only_passes_results_on_is_not_blamed(command):
    assert blamed(TESTS, github_step(command, "Error: no", failed=True)) == ("pytest", ["pytest"])


def test_a_job_that_was_cancelled_for_anothers_failure_is_not_blamed():
    failed = github("ModuleNotFoundError: No module named 'yaml'", "./ci.sh")
    cancelled = github("##[error]The operation was canceled.", "./ci.sh", failed=False)
    assert diagnose(failed + cancelled).error_type == "build"
    assert diagnose(cancelled).error_type == "infra"


def test_a_step_that_ran_out_of_time_is_blamed_before_an_earlier_failure():
    hung = github_step("./serve.sh", "##[error]The operation was canceled.")
    assert blamed(ALLOWED, hung)[0] == "./serve.sh"


def test_jobs_are_told_apart_by_the_first_column_of_ghs_log():
    gate = github_step('[[ "failure" == "success" ]]', "", failed=True)
    jobs = {"types": ALLOWED, "all green": gate, "report": github_step("./x", "no", failed=True)}
    log = "\n".join(f"{job}\tStep\t{TIME} {line}" for job in jobs for line in jobs[job])
    found = diagnose(log)
    assert (found.failed_command, found.error_type) == ("mypy .", "complex_type")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("code_page", ["cp437", "cp850", "cp1252"])
@pytest.mark.parametrize("from_gh", ["", "lint\tRun xo\t"])
def test_a_step_is_found_in_a_log_that_a_windows_console_saved(encoding, code_page, from_gh):
    mark = "\ufeff".encode().decode(code_page)
    log = github("no", "npx xo").replace(f"{TIME} ##[group]", f"{mark}{TIME} ##[group]")
    log = log.replace("\n", f"\n{from_gh}")
    assert diagnose([log.encode(encoding)]).failed_command == "npx xo"
