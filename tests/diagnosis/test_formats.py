"""Real tools' output, alone and as it appears in a job's log."""

import json
import re
import subprocess
import sys
from functools import partial

import pytest

from stitch_action import parse_ci_log
from stitch_action.diagnosis import diagnose, resolve_paths, same_failure
from tests.diagnosis.record import CHECKOUT, LOGS, essentials, fixture, projects
from tests.diagnosis.runners import github, gitlab

COMMANDS = {name: run for project in projects() for name, run in project["logs"].items()}
FILES = {name: project["files"] for project in projects() for name in project["logs"]}


def expected(name):
    return json.loads((LOGS / f"{name}.json").read_text(encoding="utf-8"))


def prefixed(prefix):
    return lambda text: "".join(prefix + line + "\n" for line in text.splitlines())


FORMS = {
    "plain": str,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "docker build": prefixed("#12 0.345 "),
    "docker compose": prefixed("web-1  | "),
    "act": prefixed("[CI/test]   | "),
    "concurrently": prefixed("[0] "),
    "ant": prefixed("     [exec] "),
    "stderr": prefixed("stderr: "),
    "turbo": prefixed("@shop/web:check: "),
    "gh run view": prefixed("test\tRun checks\t2026-01-02T03:04:05.1234567Z "),
}


@pytest.mark.parametrize("name", FILES)
def test_a_tools_output_gives_the_expected_failures_in_every_kind_of_log(name):
    plain = diagnose(fixture(name))
    command = COMMANDS[name]
    jobs = {
        "github": partial(github, command=command),
        "gitlab": partial(gitlab, command=command),
        "gitlab with prefixes": partial(gitlab, command=command, prefixed=True),
    }
    for form, wrap in (FORMS | jobs).items():
        found = diagnose(wrap(fixture(name)))
        assert essentials(found) == expected(name), form
        assert same_failure(found, plain), form


@pytest.mark.parametrize("name", [name for name in FILES if name.startswith("syntax-")])
def test_a_syntax_error_has_one_name_whichever_tool_reports_it(name):
    found = diagnose(fixture(name))
    assert found.error_type == "build"
    assert any(f.error_type == "SyntaxError" and f.line_number for f in found.failures)


@pytest.mark.parametrize(
    "name",
    [
        "black-diff",
        "ruff-format-diff",
        "isort-diff",
        "gofmt-diff",
        "cargo-fmt",
        "git-diff",
        "pre-commit",
    ],
)
def test_git_applies_the_printed_diff(name, repo):
    repo.commit(FILES[name])
    trimmed = re.sub(r"(?m)^ $", "", fixture(name))
    diff = diagnose(github(trimmed)).printed_diff.replace(f"{CHECKOUT}/", "")
    repo.git("apply", "-", stdin=diff)
    assert repo.git("status", "--porcelain")


def test_a_diff_that_is_cut_short_is_left_out():
    whole = fixture("ruff-format-diff")
    found = diagnose(whole[: whole.index('+x = {"a"')])
    assert "src/app.py" in found.printed_diff
    assert "my tools.py" not in found.printed_diff


@pytest.mark.parametrize("name", ["pytest", "pytest-short", "pytest-native", "unittest"])
def test_a_trace_holds_both_the_test_and_the_source(name):
    (failure,) = (f for f in parse_ci_log(fixture(name)) if f.error_type == "ZeroDivisionError")
    assert re.search(r"(test_cart|legacy)\.py", failure.stack_trace)
    assert "shop/cart.py" in failure.stack_trace


@pytest.mark.parametrize("name", ["black", "eslint", "go-test", "gradle-test", "pnpm-recursive"])
def test_paths_resolve_to_the_projects_files(name):
    found = resolve_paths(diagnose(fixture(name)), FILES[name])
    assert found.failures
    assert {failure.file_path for failure in found.failures} <= set(FILES[name])


@pytest.mark.parametrize(
    "command", ["ruff check --select F", "ruff format --check", "ruff format --diff"]
)
def test_every_one_of_hundreds_of_files_is_named(command, repo):
    files = {f"pkg{n}/__init__.py": "import os,sys,re\n" * 4 for n in range(400)}
    repo.write(files)
    output = subprocess.run(
        [sys.executable, "-m", *command.split()],
        cwd=repo.path,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ).stdout
    assert {failure.file_path for failure in parse_ci_log(github(output))} == set(files)


@pytest.mark.parametrize(
    ("log", "summary"),
    [
        ("docs/a.rst:12: error: bad title", "docs/a.rst:12 | bad title"),
        ("::error file=a.sql,line=3::no such table", "a.sql:3 | no such table"),
        ("##[error]The bundle is too large", "The bundle is too large"),
        ("Error: no licence\n    at check (/app/check.js:4:9)", "/app/check.js:4 | no licence"),
        (
            "src\\a.py:1:8: F401 'os' imported but unused",
            "src/a.py:1 | F401 | 'os' imported but unused",
        ),
        (
            "##[error]File docs/a.md, line 9: dead link",
            "docs/a.md:9 | File docs/a.md, line 9: dead link",
        ),
        ("Error: example.com:443 says no", "example.com:443 says no"),
        ("  \xd7 Unexpected any\n   \u256d\u2500[src/a.ts:4:7]", "src/a.ts:4 | Unexpected any"),
        ("\u2718 [ERROR] No export\n\n    src/a.js:1:8:", "src/a.js:1 | [ERROR] No export"),
        ("a.css\n  3:1  \u2716  Empty block", "a.css:3 | Empty block"),
        ("Docs...Failed\n- hook id: rst\n\na.rst:5: bad role", "a.rst:5 | rst | bad role"),
        ("C:\\a\\b.ts(3,1): error TS2304: No 'x'.", "C:/a/b.ts:3 | TS2304 | No 'x'."),
    ],
)
def test_general_forms(log, summary):
    assert [failure.summary for failure in parse_ci_log(log)] == [summary]


@pytest.mark.parametrize(
    ("line", "versions"),
    [
        (
            "Successfully installed black-23.1.0 mypy_extensions-1.0.0",
            {"black": "23.1.0", "mypy-extensions": "1.0.0"},
        ),
        (
            "Requirement already satisfied: isort in /venv (from -r r.txt (line 2)) (5.12.0)",
            {"isort": "5.12.0"},
        ),
        (" - ruff==0.1.0\n + ruff==0.6.9", {"ruff": "0.6.9"}),
        ("  - Installing black (24.2.0)", {"black": "24.2.0"}),
        ("+ prettier 3.3.3", {"prettier": "3.3.3"}),
        (
            "npm warn exec The following package was not found "
            "and will be installed: prettier@3.1.0",
            {"prettier": "3.1.0"},
        ),
        (
            "[INFO] Initializing environment for https://example.com/mirrors-prettier:prettier@3.0.3.",
            {"prettier": "3.0.3"},
        ),
        ("black, 24.4.2 (compiled: yes)", {"black": "24.4.2"}),
        ("Successfully set up CPython (3.12.4)", {"python": "3.12.4"}),
        ("go version go1.22.1 linux/amd64", {"go": "1.22.1"}),
        (
            "lint: app @ file:///a.zip,black==23.1.0,isort==5.12.0",
            {"black": "23.1.0", "isort": "5.12.0"},
        ),
        ("py38 installed: attrs==21.4.0,PyYAML==6.0", {"attrs": "21.4.0", "pyyaml": "6.0"}),
        ("+ sleep 0.5", {}),
    ],
)
def test_versions_come_from_any_step(line, versions):
    assert diagnose(github("", before=line)).tool_versions == versions


def test_a_long_trace_keeps_the_projects_frames_from_its_middle():
    library = "".join(
        f'  File "/venv/site-packages/web/m{n}.py", line 1, in f\n' for n in range(200)
    )
    own = '  File "shop/views.py", line 7, in index\n'
    (failure,) = parse_ci_log(
        f"Traceback (most recent call last):\n{library}{own}{library}KeyError: 1"
    )
    assert failure.summary == "shop/views.py:7 | KeyError | 1"
    assert own in failure.stack_trace
    assert len(failure.stack_trace) < 6100


@pytest.mark.parametrize(
    ("log", "place"),
    [
        (
            "panic: test timed out after 10m0s\n\ngoroutine 1 [chan receive]:\nmain.main()\n"
            "\t_testmain.go:73 +0x9b\n\ngoroutine 7 [sleep]:\nshop.Wait()\n\t/app/wait.go:8 +0x1d",
            "/app/wait.go:8",
        ),
        (
            'Traceback (most recent call last):\n  File "run.py", line 2, in main\n'
            '  File "/tmp/stitch-x/home/venv/bin/pytest", line 8, in <module>\nKeyError: 1',
            "run.py:2",
        ),
        (
            "java.lang.IndexOutOfBoundsException: Index: 0\n"
            "\tat java.util.ArrayList.get(ArrayList.java:435)\n\tat shop.Cart.first(Cart.java:4)",
            "Cart.java:4",
        ),
        ("* What went wrong:\n> These differ:\n   * src/shop/Cart.java", "src/shop/Cart.java"),
        ("node_modules/a/b.d.ts(3,1): error TS2304: No 'x'.", "node_modules/a/b.d.ts:3"),
    ],
    ids=["go's test main", "a venv's script", "the JDK", "a mention", "no other place"],
)
def test_the_projects_frame_comes_first(log, place):
    assert [failure.place for failure in parse_ci_log(log)] == [place]


def test_a_frame_that_the_repository_has_replaces_one_that_it_lacks():
    log = "Error: no\n    at check (/opt/sdk/check.js:4:9)\n    at main (/app/src/main.js:7:1)"
    found = resolve_paths(diagnose(log), ["src/main.js"])
    assert [failure.place for failure in found.failures] == ["src/main.js:7"]
