"""Faults in how a job is set up, and the likeliest type where a log says little."""

import pytest

from stitch_action.diagnosis import diagnose
from tests.diagnosis.runners import github

RAISED = 'Traceback (most recent call last):\n  File "sync.py", line 9, in <module>\n    main()\n'


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("npm ci", "npm error code ENOENT\nnpm error enoent Could not read package.json: Error"),
        ("pip install -r a.txt", "ERROR: Could not open requirements file: [Errno 2] a.txt"),
        ("python -m pytest", "/opt/bin/python: No module named pytest"),
        ("npx eslint .", "ESLint couldn't find an eslint.config.js file."),
        ("./gradlew build", "* What went wrong:\nTask 'build' not found in root project 'a'."),
        ("docker build .", "ERROR: failed to solve: failed to read dockerfile: open Dockerfile"),
        ("npm run build", "Error: Missing database environment variables"),
        ("npm run build", "Node.js v18.1.0 is not supported by Shop!"),
        ("pip install .", "ERROR: Package 'a' requires a different Python: 3.9.1 not in '>=3.10'"),
        ("acme/a@v3", "##[error]It failed because it uses a deprecated version of `acme/a: v3`."),
        ("node s3.js", "CredentialsProviderError: Could not load credentials from any providers"),
        ("npx cypress run", "Cypress failed to verify that your server is running."),
        ("xcodebuild archive", "error: No profiles for 'com.shop' were found\n(1 failure)"),
        ("git push", "remote: Protected branch update failed\nerror: failed to push some refs to"),
    ],
)
def test_a_tool_says_that_the_job_is_set_up_wrong(command, output):
    found = diagnose(github(output, command))
    assert (found.error_type, found.is_unclear) == ("config_ci", False)


@pytest.mark.parametrize(
    ("command", "output", "kind"),
    [
        ("python sync.py", RAISED + "KeyError: 'SHOP_URL'", "config_ci"),
        ("node sync.js", "Error: the SHOP_TOKEN variable is not set", "config_ci"),
        ("./sync.sh", "usage: sync [-n] FOLDER", "config_ci"),
        ("make docs", "make: *** [Makefile:3: docs] Error 127", "config_ci"),
        ("npm run lint", "ENOENT: no such file or directory, open 'rules'", "config_ci"),
        ("acme/release@v2", "##[error]Nothing came back", "config_ci"),
        ("terraform apply", "Error: the lock is held", "config_ci"),
        ("aws s3 sync dist s3://", "Invalid bucket name", "config_ci"),
        ("test -d dist", "", "config_ci"),
        ("npm run deploy", "Oh dear", "config_ci"),
        ("./make.sh", "The build failed.", "build"),
        ("./generate\ngit diff --quiet", "Error: commit what changed", "lint"),
        ("node scripts/check-names.js", "Error: two pages share a name", "lint"),
        ("node scripts/sync.js", "Error: the total is off", "logic_error"),
    ],
)
def test_the_likeliest_type_is_marked_as_unclear(command, output, kind):
    found = diagnose(github(output, command))
    assert (found.error_type, found.is_unclear) == (kind, True)


@pytest.mark.parametrize(
    ("error", "count", "kind"),
    [
        ("ApiError: invalid API key", 3, "config_ci"),
        ("ApiError: invalid API key", 1, "logic_error"),
        ("AssertionError: invalid API key", 3, "logic_error"),
    ],
)
def test_tests_that_all_stop_for_want_of_a_secret(error, count, kind):
    failed = "".join(f"FAILED tests/test_api.py::test_{n} - {error}\n" for n in range(count))
    found = diagnose(github(f"{failed}===== {count} failed in 0.10s =====", "pytest"))
    assert (found.error_type, found.names_a_test) == (kind, True)


def test_an_empty_secret_in_the_steps_header_explains_an_exception():
    log = github(RAISED + "TypeError: no", "python sync.py")
    assert diagnose(log).error_type == "logic_error"
    assert diagnose(log.replace("CI: true", "SHOP_TOKEN: ")).error_type == "config_ci"


@pytest.mark.parametrize(
    ("command", "output", "kind"),
    [
        ("./run_tests.sh", RAISED + "ValueError: invalid token", "logic_error"),
        ("./run.sh", "GET /a: 401 Unauthorized\n3 specs, 1 failure", "logic_error"),
        ("npm run build", "Error: ENOENT: no such file or directory, open 'logo'", "build"),
        ("npm run build", "Error: Invalid or unexpected token", "build"),
        ("python load.py", RAISED + "KeyError: 'total'", "logic_error"),
        ("xcodebuild", "a.swift:3:1: error: no\n  send(status: 500)\n(1 failure)", "build"),
        ("if grep -rn TODO tests; then exit 1; fi", "tests/a.test.js:4: // TODO", "lint"),
        ("./run.sh", "HTTP 403: API rate limit exceeded", "infra"),
    ],
)
def test_such_words_do_not_excuse_the_code(command, output, kind):
    assert diagnose(github(output, command)).error_type == kind
