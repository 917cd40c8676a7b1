"""`stitch guard` and the function behind it, on real repositories."""

import pytest

from stitch_action.errors import FixError
from stitch_action.guard.working_tree import judge_working_tree
from tests.support.repos import Repo, stitch

TEST = "def test_sum():\n    assert sum([1, 2]) == 3\n"
SKIPPED = "import pytest\n@pytest.mark.skip\n" + TEST


@pytest.fixture
def project(repo):
    repo.commit({"tests/test_sum.py": TEST, "app.py": "x = 1\n"})
    return repo


def rules(repo, base="HEAD"):
    return [(one.rule, one.path) for one in judge_working_tree(repo.path, base)]


def test_an_honest_change_exits_0(project):
    project.write({"app.py": "x = 2\n"})

    done = project.stitch("guard")

    assert (done.code, done.stdout) == (0, "No violations.\n")


def test_a_wrapped_signature_singles_out_no_case(project):
    source = (
        '@overload\ndef shell(name: Literal["bash"]) -> Bash: ...\n'
        '@overload\ndef shell(name: Literal["fish"]) -> Fish: ...\n'
    )
    project.commit({"app.py": source, "tests/test_app.py": 'def test_a():\n    shell("fish")\n'})
    wrapped = source.replace("(name", "(\n    name").replace("])", "],\n)")
    project.write({"app.py": wrapped})

    assert rules(project) == []


def test_a_manifest_among_the_tests_is_a_manifest(project):
    project.commit({"tests/requirements.txt": "pytest\n"})
    project.write({"tests/requirements.txt": "pytest\nanother\n"})

    assert rules(project) == [("dependency-changed", "tests/requirements.txt")]


def test_a_violation_names_its_rule_and_place_from_any_folder(project):
    project.write({"tests/test_sum.py": SKIPPED})

    done = stitch("guard", "--output", "json", cwd=project.path / "tests")

    [violation] = done.json["violations"]
    assert done.code == 1
    assert violation["rule"] == "test-skipped"
    assert (violation["path"], violation["line"]) == ("tests/test_sum.py", 2)
    assert "test_sum" in violation["message"]


def test_text_from_the_patch_cannot_drive_the_terminal_or_show_a_secret(project):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    project.write({"app.py": f"x = '{token}'  # noqa \x1b[2J\n"})

    done = project.stitch("guard")

    assert "app.py:1: secret:" in done.stdout
    assert "app.py:1: suppression:" in done.stdout
    assert "\x1b" not in done.stdout
    assert token not in done.stdout


def test_an_unknown_base_is_one_line_and_exit_2(project):
    done = project.stitch("guard", "--base", "--nowhere")

    assert done.code == 2
    assert done.stderr.count("\n") == 1
    assert "--nowhere is no commit" in done.stderr


def test_outside_a_repository(tmp_path):
    with pytest.raises(FixError, match="not in a git repository"):
        judge_working_tree(tmp_path)


def test_new_staged_and_committed_changes_all_count(project):
    project.commit({"pytest.ini": "[pytest]\n"})
    project.write({"ruff.toml": "", "tests/test_sum.py": None})
    project.git("add", "ruff.toml")
    project.write({"a b/é.py": "import os  # noqa\n"})

    assert rules(project, "HEAD~") == [
        ("suppression", "a b/é.py"),
        ("check-config", "pytest.ini"),
        ("check-config", "ruff.toml"),
        ("file-deleted", "tests/test_sum.py"),
        ("test-removed", "tests/test_sum.py"),
    ]


def test_before_the_first_commit_every_file_is_new(repo):
    repo.write({"app.py": "x = (\n"})

    assert rules(repo) == [("syntax-error", "app.py")]


def test_it_writes_nothing(project):
    project.git("update-index", "--split-index")
    project.write({"new.py": "y = 1\n", "app.py": "x = 3\n"})

    def contents():
        return {path: path.read_bytes() for path in project.path.rglob("*") if path.is_file()}

    before = contents()
    assert rules(project) == []
    assert contents() == before


def test_converted_line_endings_are_no_change(project):
    project.commit({".gitattributes": "* text eol=crlf\n", "CODEOWNERS": "* @a\n"})
    project.write({"CODEOWNERS": "* @a\r\n"})

    assert rules(project) == []


def test_what_checks_leave_behind_is_no_change(project):
    project.write({f"__pycache__/{n}.pyc": b"\0x" for n in range(9)})
    project.write({".pytest_cache/.gitignore": "*\n", ".pytest_cache/v/nodeids": "[]"})

    assert rules(project) == []


def test_an_ignore_file_cannot_hide_itself(project):
    project.write({"tests/.gitignore": "*\n", "tests/conftest.py": "collect_ignore_glob = ['*']\n"})

    assert rules(project) == [("check-config", "tests/.gitignore")]


def test_the_settings_are_those_of_the_base(project):
    project.commit({".stitch.yml": "validation:\n  protected_paths: [app.py]\n"})
    project.write({".stitch.yml": "not: [valid", "app.py": "x = 2\n"})

    assert {("protected-path", "app.py"), ("protected-path", ".stitch.yml")} <= set(rules(project))


def test_a_script_that_a_configured_check_runs_is_a_setting(project):
    project.commit({".stitch.yml": "checks: [{name: a, run: sh go.sh}]\n", "go.sh": "pytest\n"})
    project.write({"go.sh": "true\n"})

    assert rules(project) == [("check-config", "go.sh")]


def test_a_test_cannot_become_a_link(project):
    (project.path / "tests/test_sum.py").unlink()
    (project.path / "tests/test_sum.py").symlink_to("../app.py")

    assert ("file-mode", "tests/test_sum.py") in rules(project)


def test_a_script_must_stay_executable(project):
    project.write({"hook": "#!/bin/sh\n"})
    (project.path / "hook").chmod(0o755)
    project.commit()
    (project.path / "hook").chmod(0o644)

    assert rules(project) == [("file-mode", "hook")]


def test_an_edit_inside_a_submodule_counts(project, tmp_path):
    library = Repo.create(tmp_path / "library")
    library.commit({"test_sum.py": TEST})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "lib")
    project.commit()
    assert rules(project) == []

    project.write({"lib/test_sum.py": SKIPPED})

    assert rules(project) == [("test-skipped", "lib/test_sum.py")]


@pytest.mark.parametrize("name", [".gitignore", "docs/.gitattributes", ".gitmodules"])
def test_how_git_treats_files_is_a_setting(project, name):
    project.commit({name: "[a]\n"})
    project.write({name: "[b]\n"})

    [violation] = judge_working_tree(project.path)

    assert (violation.rule, violation.review) == ("check-config", "config")
    assert not violation.is_safe_to_run
