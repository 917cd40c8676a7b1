"""Fingerprints, paths, and doubts about a green run."""

import re

import pytest

from stitch_action.diagnosis import PathIndex, diagnose, doubt_about_pass, same_failure
from tests.diagnosis.record import CHECKOUT, fixture
from tests.diagnosis.runners import github, gitlab

TOOLS = [
    "pytest",
    "unittest",
    "traceback",
    "ruff",
    "black",
    "mypy",
    "eslint",
    "tsc",
    "jest",
    "vitest",
    "go-test",
    "cargo-test",
    "maven-test",
    "rspec",
    "pip",
    "gcc",
]


def on_windows_after_a_push(log):
    log = log.replace(CHECKOUT, "D:/a/app/app").replace("3.11", "3.13")
    log = re.sub(r"(?<=[\w:])/(?=[\w/]*\.(?:py|js|ts)\b)", r"\\", log)
    log = re.sub(r"(\.\w+[:(]|line )(\d+)", lambda at: f"{at[1]}{int(at[2]) + 7}", log)
    return re.sub(r"\d+\.\d+(?= ?s\b)", "9.87", log)


@pytest.mark.parametrize("name", TOOLS)
def test_a_fingerprint_outlasts_the_machine_and_the_line_numbers(name):
    log = fixture(name)
    assert (
        diagnose(github(log)).fingerprint
        == diagnose(gitlab(on_windows_after_a_push(log))).fingerprint
    )


def test_different_failures_have_different_fingerprints():
    logs = [fixture(name) for name in TOOLS] + [
        "a/x.py:1:1: F401 'os' imported but unused",
        "b/x.py:1:1: F401 'os' imported but unused",
        "b/x.py:1:1: F401 're' imported but unused",
        "FAILED t.py::test_a[1] - KeyError: 'id'",
        "FAILED t.py::test_a[2] - KeyError: 'id'",
        "FAILED t.py::test_a[2] - KeyError: 'name'",
        "FAILED t.py::test_a[/builds/me/app/cases/a/in.json] - KeyError: 'id'",
        "FAILED t.py::test_a[/builds/me/app/cases/b/in.json] - KeyError: 'id'",
        "FAILED t.py::test_a[/v1/users/all.json] - KeyError: 'id'",
        "FAILED t.py::test_a[/v2/users/all.json] - KeyError: 'id'",
        "FAILED t.py::test_a[https://a.test/x/y/z/all.json] - KeyError: 'id'",
        "FAILED t.py::test_a[https://b.test/x/y/z/all.json] - KeyError: 'id'",
        "the changelog has no entry",
        "the licence is out of date",
        github("", "./one"),
        github("", "./other"),
    ]
    assert len({diagnose(log).fingerprint for log in logs}) == len(logs)


@pytest.mark.parametrize(
    "folder",
    [
        "/builds/team/web/app/test/",
        "/tmp/a.b-c/app/test/",
        "/home/me/.cache/v1.2/src/app/test/",
        r"D:\\a\\app\\app\\test\\",
    ],
)
def test_a_test_that_is_named_for_its_data_file_is_the_same_in_any_checkout(folder):
    log = "FAILED test/test_pages.py::test_page[{}link.html-args3] - assert 1 == 2"
    in_ci = diagnose(log.format("/home/runner/work/app/app/test/"))

    assert same_failure(in_ci, diagnose(log.format(folder)))
    assert not same_failure(in_ci, diagnose(log.format(folder).replace("link", "list")))


def test_unittest_names_a_test_differently_before_python_3_11():
    log = fixture("unittest")
    older = re.sub(r"(CartTest)\.test_\w+", r"\1", log)
    assert diagnose(log).fingerprint == diagnose(older).fingerprint


@pytest.mark.parametrize(
    ("replay", "same"),
    [
        (fixture("tox"), True),
        (fixture("pytest-import"), False),
        ("pytest: not found", False),
        ("", False),
    ],
    ids=["one of its tests", "another error", "no tool", "silence"],
)
def test_a_replay_is_the_same_failure_if_they_share_one(replay, same):
    assert same_failure(diagnose(github(fixture("pytest"))), diagnose(replay)) is same


@pytest.mark.parametrize(
    ("ci", "replay", "same"),
    [
        ("", "", True),
        ("stale: a.txt", "stale: a.txt", True),
        ("stale: a.txt", "cannot open it", False),
        ("stale: a.txt", "", False),
    ],
)
def test_logs_with_no_known_format_are_compared_by_their_words(ci, replay, same):
    assert same_failure(diagnose(github(ci)), diagnose(replay)) is same


@pytest.mark.parametrize(
    ("path", "cwd", "file"),
    [
        ("./setup.py", ".", "setup.py"),
        ("/home/runner/work/a/a/web/src/index.ts", ".", "web/src/index.ts"),
        ("D:\\a\\a\\api\\src\\index.ts", ".", "api/src/index.ts"),
        ("src/index.ts", "api", "api/src/index.ts"),
        ("../setup.py", "api", "setup.py"),
        ("/app/src/index.ts", "web", "web/src/index.ts"),
        ("cart_test.go", ".", "shop/cart_test.go"),
        ("src/index.ts", ".", None),
        ("other/cart_test.go", ".", None),
        ("/venv/lib/python3.12/site-packages/x/setup.py", ".", None),
        (".tox/py/lib/python3.12/site-packages/shop/cart.py", "api", "api/src/shop/cart.py"),
        ("", ".", None),
    ],
)
def test_paths(path, cwd, file):
    files = "setup.py web/src/index.ts api/src/index.ts api/src/shop/cart.py shop/cart_test.go"
    index = PathIndex(files.split())
    assert index.resolve(path, cwd) == file


@pytest.mark.parametrize(
    ("name", "passing", "doubt"),
    [
        ("pytest", "tests/test_cart.py ......s [100%]\n=== 7 passed, 1 skipped in 0.1s ===", ""),
        ("pytest", "=== 5 passed, 3 skipped in 0.1s ===", "ran 5 tests; the failing run ran 6"),
        ("pytest", "=== no tests ran in 0.1s ===", "ran no tests"),
        ("pytest", "done", "reports no tests"),
        (
            "pytest",
            "tests/test_cart.py::test_total SKIPPED (x)\n9 passed in 1s",
            "test_total was skipped",
        ),
        ("pytest", "tests/test_cart.py::test_totals SKIPPED (x)\n9 passed in 1s", ""),
        (
            "pytest",
            "tests/test_other.py ......... [100%]\n9 passed in 1s",
            "test_cart.py is not among",
        ),
        ("unittest", "Ran 3 tests in 0.1s\n\nOK (skipped=1)", ""),
        ("unittest", "Ran 3 tests in 0.1s\n\nOK (skipped=2)", "ran 1 tests"),
        ("jest", "PASS ./jest.test.js\nTests:       1 skipped, 3 passed, 4 total", ""),
        (
            "jest",
            "  ○ skipped adds up\nTests:       1 skipped, 3 passed, 4 total",
            "adds up was skipped",
        ),
        ("go-test", "ok  \texample.com/app/cart\t0.002s", ""),
        ("go-test", "=== RUN   TestFirst\n=== RUN   TestFirst/a\n--- SKIP: TestFirst/a (0s)", ""),
        ("go-test", "    --- SKIP: TestFirst/two (0.00s)\nok  \tcart\t0.1s", "two was skipped"),
        ("go-test", "ok  \texample.com/app/cart\t0.002s [no tests to run]", "ran no tests"),
        (
            "cargo-test",
            "test tests::is_first ... ignored\ntest result: ok. 2 passed; 0 failed",
            "was skipped",
        ),
        ("ruff", "All checks passed!", ""),
    ],
)
def test_doubts_about_a_green_log(name, passing, doubt):
    said = doubt_about_pass(diagnose(fixture(name)), [github(passing, failed=False).encode()])
    assert doubt in said
    assert bool(said) == bool(doubt)
