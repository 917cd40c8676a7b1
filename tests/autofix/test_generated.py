"""Stale lock files and generated files."""

import pytest

from tests.autofix.support import RUFF, UGLY, commit, fix_check, output_of
from tests.lifecycle.team import RIGHT
from tests.support.model import ScriptedModel

FIND_PYPY = "uv python find pypy3.30"
PROJECT = '[project]\nname = "sample"\nversion = "{}"\nrequires-python = ">=3.11"\n'


@pytest.mark.parametrize(
    "comparison",
    [
        "git diff --exit-code",
        "git --no-pager diff --quiet HEAD -- table.txt",
        'test -z "$(git status --porcelain)"',
        "git update-index --refresh && git diff-index --quiet HEAD",
        "git add -N . && git diff --exit-code",
    ],
)
def test_a_generator_followed_by_git(repo, comparison):
    commit(repo, {"source.txt": "new\n", "table.txt": "OLD\n"})
    head = repo.git("rev-parse", "HEAD")

    done = fix_check(repo, f"tr a-z A-Z < source.txt > table.txt && {comparison}")

    assert (done.is_green, done.changed) == (True, ["table.txt"])
    assert repo.git("rev-parse", "HEAD") == head
    assert repo.git("diff", "--cached") == ""


def test_a_generator_that_never_gives_the_same_twice(repo):
    commit(repo, {"stamp.txt": ""})

    done = fix_check(repo, "echo x >> stamp.txt && git diff --exit-code")

    assert (done.is_green, done.changed) == (False, [])


def test_a_new_generated_file_is_kept_and_a_report_is_not(repo):
    commit(repo, {"table.txt": "old\n"})
    generate = "echo new > table.txt; echo new > other.txt"

    assert fix_check(repo, f"{generate}; git diff --exit-code").changed == ["table.txt"]
    repo.commit()
    assert fix_check(repo, f'{generate}; [ -z "$(git status -s)" ]').changed == ["other.txt"]


def test_a_check_of_the_files_that_git_lists_as_changed_still_sees_them(repo):
    commit(repo, {"a.py": "", **RUFF})
    repo.write({"a.py": "import os\nx = y\n"})

    done = fix_check(repo, "git diff --name-only | xargs -r ruff check")

    assert (done.is_green, done.changed) == (False, ["a.py"])


def test_a_formatter_followed_by_git(repo):
    commit(repo, {"a.py": UGLY})

    assert fix_check(repo, "ruff format && git diff --exit-code").is_green


@pytest.mark.parametrize("command", ["uv lock --check", "UV_LOCKED=1 uv run python -V"])
def test_uv_lock(repo, command, monkeypatch):
    monkeypatch.setenv("UV_OFFLINE", "1")
    repo.write({"app/pyproject.toml": PROJECT.format(1)})
    output_of(repo, "cd app && uv lock")
    commit(repo, {"app/pyproject.toml": PROJECT.format(2)})

    done = fix_check(repo, f"cd app && {command}")

    assert (done.is_green, done.changed) == (True, ["app/uv.lock"])


@pytest.mark.parametrize(
    ("other_check", "proof"), [("uv lock --check", "local"), ("ruff check", "none")]
)
def test_a_missing_python_does_not_cost_a_lock_files_fix(repo, monkeypatch, other_check, proof):
    monkeypatch.setenv("UV_OFFLINE", "1")
    repo.write({"pyproject.toml": PROJECT.format(1), "a.py": "import os\n", **RUFF})
    output_of(repo, "uv lock")
    commit(repo, {"pyproject.toml": PROJECT.format(2)})
    checks = ("--check", other_check, "--check", f"uv lock --check && {FIND_PYPY}")

    result = repo.stitch("run", *checks, "--output", "json").json

    assert (result["status"], result["proof"]) == ("fixed", proof), result["reason"]
    assert "uv.lock" in result["files_changed"]
    assert "needs PyPy 3.30, which is not installed here" in result["not_checked"][0]


def test_a_missing_python_does_not_excuse_a_models_patch(repo):
    commit(repo, {"shop.py": "def total(prices):\n    return sum(prices) + 1\n"})
    check = f"python -c 'import shop; assert shop.total([1]) == 1' && {FIND_PYPY}"

    with ScriptedModel() as model:
        model.replies += [RIGHT] * 3
        done = repo.stitch("run", "--check", check, "--output", "json", env=model.env)

    assert model.requests
    assert done.json["status"] == "escalate"
