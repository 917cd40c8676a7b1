"""A repair from a log runs what failed first, and the whole check once."""

import json
import re

import pytest

from stitch_action.autofix import Project
from stitch_action.checks import Check
from stitch_action.config.settings import Overrides
from stitch_action.failures import Diagnosis, ErrorType, FailureInfo
from stitch_action.git.folder_workspace import FolderWorkspace
from stitch_action.repair.narrowing import naming_tests, narrowed_script
from tests.repair.projects import (
    BROKEN,
    RIGHT,
    TEST_CALC,
    UNITTEST,
    WRONG,
    edit,
    log_of,
    repair,
    returning,
)
from tests.support.repos import Repo

SCRIPTS = {
    "test": "eslint . && nyc mocha --require test/helper.js 'test/*.js'",
    "built": "tsc && jest --coverage",
}
FILES = {
    "package.json": json.dumps({"scripts": SCRIPTS}),
    "Makefile": "test:\n\truff check .\n\tpython -m unittest discover -s tests\n",
    "tox.ini": "[testenv]\ncommands = pytest {posargs}\n[testenv:fixed]\ncommands = pytest\n",
    **dict.fromkeys(("test/a.js", "test/helper.js", "tests/test_a.py", "p/p_test.go"), ""),
    **dict.fromkeys(("src/a.py", "src/b.py", "spec/a_spec.rb"), ""),
}
PYTEST = ("pytest", "tests/test_a.py::A::test_x[1]", "src/a.py")
JEST = ("jest", "cart \u203a adds $(x)", "test/a.js")
GO_TEST = ("go test", "TestX/a b", "p_test.go")
LINT = ("flake8", "", "src/a.py")


@pytest.fixture(scope="module")
def narrowed(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("project"))
    repo.commit(FILES)

    def script(check, tool, test, path, how=narrowed_script):
        failure = FailureInfo(test, path, tool=tool)
        diagnosis = Diagnosis(ErrorType.LOGIC_ERROR, 1, (failure,), "", "")
        return how(Project(workspace, None, Check("", check)), [diagnosis])

    with FolderWorkspace(repo.path) as workspace:
        yield script


@pytest.mark.parametrize(
    ("check", "failure", "last_line"),
    [
        ('pytest -q "$X" tests', PYTEST, 'pytest -q "$X" ./tests/test_a.py -k test_x -rfEp'),
        ("pytest -q tests > log", PYTEST, "pytest -q ./tests/test_a.py -k test_x -rfEp > log"),
        ("pytest --cov src", PYTEST, "pytest --cov src -k test_x -rfEp ./tests/test_a.py"),
        ("tox -e py", PYTEST, "tox -e py -- -k test_x -rfEp ./tests/test_a.py"),
        ("tox -e fixed", PYTEST, "tox -e fixed"),
        (
            "make test",
            ("unittest", "test_x (test_a.A.test_x)", "src/a.py"),
            "python -m unittest discover -s tests '-k*.test_x'",
        ),
        (
            "npm test",
            ("mocha", "cart adds", "test/a.js"),
            "nyc mocha --require test/helper.js ./test/a.js --grep=cart.adds",
        ),
        (
            "npx ava",
            ("ava", "cart \u203a adds up", "test/a.js"),
            "npx ava '--match=adds*up' ./test/a.js",
        ),
        (
            "npm run built",
            JEST,
            "npm run built -- --testNamePattern=adds...x. --coverage=false ./test/a.js",
        ),
        (
            "jest",
            ("jest", "Test suite failed to run", "test/a.js"),
            "jest --coverage=false ./test/a.js",
        ),
        (
            "node --test test",
            ("node:test", "adds", "test/a.js"),
            "node --test --test-name-pattern=adds ./test/a.js",
        ),
        ("go test ./...", GO_TEST, "go test ./p '-run=^(TestX)$' -count=1 -v"),
        ("go test -v", GO_TEST, "go test -v '-run=^(TestX)$' -count=1 ./p"),
        ("cargo test -- -q", ("cargo test", "a::b", ""), "cargo test -- -q a::b"),
        ("./gradlew build", ("gradle", "A > b()", ""), "./gradlew build test --tests=A.b"),
        ("make all && ctest", ("ctest", "a-b", ""), "make all && ctest -R '^(a.b)$'"),
        ("flake8 src tests && mypy .", LINT, "flake8 ./src/a.py"),
        ("flake8 tests", LINT, ""),
        ("black . && git diff --exit-code", ("black", "", "src/a.py"), ""),
        ("./unknown", JEST, ""),
    ],
)
def test_how_a_check_is_narrowed(narrowed, check, failure, last_line):
    assert narrowed(check, *failure).rpartition("\n")[2] == last_line


@pytest.mark.parametrize(
    ("check", "flags"),
    [
        ("go test -v ./...", "' -count=1'"),
        ("go build -v ./... && go test ./...", "' -count=1 -v'"),
        ("go test -v ./p && go test .", "' -count=1 -v'"),
    ],
)
def test_a_second_pass_repeats_no_option_of_the_tests(narrowed, check, flags):
    assert narrowed(check, *GO_TEST, how=naming_tests).splitlines()[0].endswith(flags)


@pytest.mark.parametrize("text", ["$(touch x)", "' or '", "--config=x", "; x", "\u00e9 `x`", "@x"])
def test_a_name_from_a_log_is_never_an_option_or_shell(narrowed, text):
    checks = {
        **{tool: tool for tool in ("pytest", "jest", "vitest", "mocha", "ava", "rspec", "phpunit")},
        **{tool: tool for tool in ("go test", "cargo test", "dotnet test", "ctest")},
        "unittest": UNITTEST,
        "node:test": "node --test",
        "maven": "mvn test",
        "gradle": "gradle test",
    }
    for tool, check in checks.items():
        for name in (text, f"t.py::{text}", f"a > {text}", f"A::{text}", f"a.{text}", f"a {text}"):
            script = narrowed(check, tool, name, text)
            assert not re.search(r"\$\(t|' or '|--config|[;`@\u00e9]", script), (tool, name)


@pytest.fixture
def whole_runs(repo, tmp_path):
    """Commits a broken project with one more test, and counts that test's runs."""
    runs = tmp_path / "runs"
    repo.commit(
        BROKEN
        | {
            "test_rest.py": "import unittest\n\nfrom calc import add\n\n\n"
            "class Rest(unittest.TestCase):\n    def test_rest(self):\n"
            f"        with open({str(runs)!r}, 'a') as runs:\n            runs.write('x')\n"
            "        self.assertEqual(add(0, 0), 0)\n"
        }
    )
    return lambda: len(runs.read_text()) - 1  # less the run that made the log


def test_the_whole_check_runs_once_however_many_attempts_there_are(repo, whole_runs):
    done = repair(repo, [*WRONG[:2], RIGHT], diagnosis=log_of(repo))
    assert (done.outcome, whole_runs()) == (("fixed", "local"), 1)
    assert "Run alone, the tests that the log names failed" in done.result.reason


def test_a_patch_that_breaks_another_test_is_turned_down(repo, whole_runs):
    breaks = edit("calc.py", "    return a - b", "    return a * b - 1")
    done = repair(repo, [breaks], overrides=Overrides(max_attempts=1), diagnosis=log_of(repo))
    assert (done.result.status, done.result.diff) == ("escalate", "")


def test_a_patch_with_which_fewer_tests_run_than_in_the_log_proves_nothing(repo, whole_runs):
    check = f"{UNITTEST} $(grep -q 'a + b' calc.py && echo test_calc)"
    log = log_of(repo, check)
    done = repair(repo, [RIGHT], [check], Overrides(max_attempts=1), diagnosis=log)
    assert (done.result.status, "ran 1 tests" in done.result.reason) == ("escalate", True)


@pytest.mark.parametrize(
    "asserts", ["Equal(add(2, 3) * len(READY), 5)", "True(add(2, 3) * len(READY) == 5)"]
)
def test_a_test_that_needs_the_one_before_it_does_not_cost_the_fix(repo, asserts):
    tests = (
        "import unittest\n\nfrom calc import add\n\nREADY = []\n\n\nclass T(unittest.TestCase):\n"
        f"    def test_a(self):\n        READY.append(1)\n\n    def test_b(self):\n"
        f"        self.assert{asserts}\n"
    )
    repo.commit(BROKEN | {"test_calc.py": tests})
    done = repair(repo, [RIGHT], overrides=Overrides(max_attempts=1), diagnosis=log_of(repo))
    assert done.outcome == ("fixed", "local")


@pytest.mark.parametrize(("body", "status"), [("a + b", "escalate"), ("abs(a) + b", "fixed")])
def test_a_check_that_reproduces_alone_counts_though_it_stops_elsewhere_whole(repo, body, status):
    earlier = TEST_CALC.replace("test_add", "test_earlier").replace("(2, 3), 5", "(-2, 3), 5")
    repo.commit(BROKEN)
    log = log_of(repo)
    repo.commit({"test_a.py": earlier})
    check, once = f"{UNITTEST} --failfast", Overrides(max_attempts=1)
    done = repair(repo, [returning(body)], [check], once, diagnosis=log, evidence="job")
    assert (done.result.status, done.result.proof == "local") == (status, status == "fixed")
