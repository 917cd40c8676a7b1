"""Stale snapshots are written afresh by the project's own runner, with no model, for review."""

import json
import subprocess

import pytest

from stitch_action.checks import Check
from tests.repair.projects import edit, repair
from tests.support.model import ScriptedModel

GOLDEN = {"greet.py": "print('Hi')\n", "__snapshots__/greet.snap": "Hello\n"}
COMPARE = Check(
    "golden",
    "python -c 'import greet' | diff - __snapshots__/greet.snap",
    fix="python -c 'import greet' > __snapshots__/greet.snap",
)


def test_a_fix_command_may_write_snapshots_for_review(repo):
    repo.commit(GOLDEN)
    done = repair(repo, ["NO_CHANGE"], [COMPARE])
    assert (done.outcome, done.result.patch_source) == (("escalate", "needs_review"), "tool")
    assert ("+Hi\n" in done.result.diff, done.requests) == (True, [])
    assert "passes only with these changes to tests" in done.result.reason
    assert repo.read("__snapshots__/greet.snap") == "Hello\n"


def test_with_a_hint_the_model_goes_first(repo):
    repo.commit(GOLDEN)
    replies = ['{"error_type": "logic_error", "confidence": 1}', edit("greet.py", "Hi", "Hello")]
    done = repair(repo, replies, [COMPARE], hints=["The snapshot is right."])
    assert (done.outcome, done.result.files_changed) == (("fixed", "local"), ["greet.py"])


@pytest.mark.parametrize(
    ("change", "patched"),
    [
        ({"__snapshots__/greet.snap": "Hello\n"}, "greet.py"),
        ({**GOLDEN, "greet.py": "print('Hi')  # now short\n"}, "__snapshots__/greet.snap"),
    ],
    ids=["the snapshot alone", "with source"],
)
def test_a_snapshot_that_the_author_has_just_written_says_what_the_code_must_do(
    repo, change, patched
):
    repo.commit(GOLDEN | {"__snapshots__/greet.snap": "Hi\n"})
    repo.write(change)
    replies = ['{"error_type": "logic_error", "confidence": 1}', edit("greet.py", "Hi", "Hello")]
    assert repair(repo, replies, [COMPARE]).result.files_changed == [patched]


@pytest.mark.parametrize("old", ["Hi\n", "Hello\nHi\n"], ids=["rewritten", "shortened"])
def test_no_line_is_added_to_a_snapshot_that_the_author_has_just_written(repo, old):
    repo.commit({"greet.py": "print('Hello')\nprint('Hi')\n", "__snapshots__/greet.snap": old})
    repo.write({"__snapshots__/greet.snap": "Hello\n"})
    fix = edit("greet.py", "print('Hello')\nprint('Hi')", "print('Hello')")
    replies = ['{"error_type": "logic_error", "confidence": 1}', fix]
    assert repair(repo, replies, [COMPARE]).result.files_changed == ["greet.py"]


def javascript(runner, script, head):
    test = f"{head}test('file', () => {{\n  expect(greet()).toMatchSnapshot();\n}});\n"
    inline = "test('inline', () => {\n  expect(greet()).toMatchInlineSnapshot();\n});\n"
    return {
        "package.json": json.dumps({"scripts": {"test": script}}),
        "greet.js": "exports.greet = () => 'Hello';\n",
        "greet.test.js": test + inline,
        ".gitignore": "node_modules\n",
    }, f"npm install --no-audit --no-fund -D {runner} && npm test -- -u"


RUST = """pub fn greet() -> &'static str {
    "Hello"
}

#[test]
fn file() {
    insta::assert_snapshot!(greet());
}

#[test]
fn inline() {
    insta::assert_snapshot!(greet(), @"Hello");
}
"""
# By check: the files, the command that sets them up, the source, and what holds the snapshots.
PROJECTS = {
    "npm test": (
        *javascript("jest", "jest --ci", "const { greet } = require('./greet');\n"),
        "greet.js",
        ["__snapshots__/greet.test.js.snap", "greet.test.js"],
    ),
    "CI=true npm run test": (
        *javascript("vitest", "vitest run --globals", "import { greet } from './greet';\n"),
        "greet.js",
        ["__snapshots__/greet.test.js.snap", "greet.test.js"],
    ),
    ".venv/bin/pytest -q": (
        {
            "greet.py": "def greet():\n    return 'Hello'\n",
            "test_greet.py": "from greet import greet\n\n\n"
            "def test_greet(snapshot):\n    assert greet() == snapshot\n",
            ".gitignore": ".venv\n__pycache__\n",
        },
        "uv venv && uv pip install -p .venv syrupy && .venv/bin/pytest --snapshot-update",
        "greet.py",
        ["__snapshots__/test_greet.ambr"],
    ),
    "cargo test": (
        {
            "Cargo.toml": '[package]\nname = "greet"\nversion = "0.1.0"\nedition = "2021"\n\n'
            '[dev-dependencies]\ninsta = "1"\n',
            "src/lib.rs": RUST,
            ".gitignore": "target\n",
        },
        "cargo insta test --accept",
        "src/lib.rs",
        ["src/lib.rs", "src/snapshots/greet__file.snap"],
    ),
}


def with_stale_snapshots(repo, check):
    files, set_up, source, snapshots = PROJECTS[check]
    repo.commit(files)
    subprocess.run(set_up, shell=True, cwd=repo.path, check=True)
    repo.commit()
    repo.commit({source: repo.read(source).replace("Hello", "Good day", 1)})
    return snapshots


@pytest.mark.real
@pytest.mark.parametrize("check", PROJECTS)
def test_the_projects_runner_writes_them(repo, check):
    snapshots = with_stale_snapshots(repo, check)
    with ScriptedModel() as model:
        done = repo.stitch("run", "--check", check, "--output", "json", env=model.env).json
    assert (done["escalation_reason_code"], done["files_changed"]) == ("needs_review", snapshots)
    assert (done["patch_source"], model.requests, repo.git("diff")) == ("tool", [], "")
    repo.git("apply", stdin=done["diff"])
    subprocess.run(check, shell=True, cwd=repo.path, check=True)


@pytest.mark.real
def test_they_are_written_beside_a_models_change_to_another_test(repo):
    check = ".venv/bin/pytest -q"
    snapshots = with_stale_snapshots(repo, check)
    plain = "from greet import greet\n\n\ndef test_length():\n    assert len(greet()) == 5\n"
    repo.commit({"test_length.py": plain})
    done = repair(repo, ["INTENDED\n" + edit("test_length.py", "== 5", "== 8")], [check])
    assert done.outcome == ("escalate", "needs_review")
    assert (done.result.files_changed, len(done.requests)) == ([*snapshots, "test_length.py"], 1)
