"""Tools work on a scratch copy: they find there what they need, and reach nothing of the user's."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from stitch_action.checks import Check
from stitch_action.errors import FileChangedError
from stitch_action.git import disk_copy, working_copy
from stitch_action.git.command import Git
from stitch_action.git.scratch import scratch_checkout
from stitch_action.git.working_copy import WorkingCopy
from stitch_action.sandbox.working_tree import WorkingTreeRunner
from tests.support.repos import Repo


def on_copy(repo, command):
    """What the command printed, and the files that it changed."""
    with WorkingCopy(repo.path) as workspace:
        result = WorkingTreeRunner(workspace, None).run(Check("tool", command), command)
        assert result.passed, result.output
        return result.output, [change.path for change in workspace.patch]


def test_a_tool_reads_through_links_and_writes_nothing_back(repo, tmp_path):
    (tmp_path / "shared").mkdir()
    for name in ("shared/b.txt", "c.txt"):
        (tmp_path / name).write_text("old\n")
    repo.write({"src/a.txt": "old\n"})
    links = {
        "absolute": repo.path / "src/a.txt",
        "folder": repo.path / "src",
        "sibling": os.path.relpath(tmp_path / "shared", repo.path),
        "outside": tmp_path / "c.txt",
    }
    for name, target in links.items():
        (repo.path / name).symlink_to(target)
    repo.git("add", "-A")
    paths = "absolute folder/a.txt sibling/b.txt outside"
    command = f"git diff --exit-code; cat {paths}; echo new | tee {paths}"
    assert on_copy(repo, command) == ("old\n" * 4 + "new\n", ["src/a.txt"])
    assert [repo.read(path) for path in paths.split()] == ["old\n"] * 4


@pytest.mark.parametrize("start", ["{home}", "~", "$HOME"])
def test_a_path_that_leads_to_the_folder_by_another_name_is_redirected(
    repo, tmp_path, monkeypatch, start
):
    repo.commit({"a.txt": "old\n"})
    (tmp_path / "alias").symlink_to(repo.path)
    monkeypatch.setenv("HOME", str(tmp_path))
    changed = on_copy(repo, f"echo new > {start.format(home=tmp_path)}/alias/a.txt")[1]
    assert (changed, repo.read("a.txt")) == (["a.txt"], "old\n")


def test_a_variable_that_names_the_folder_is_redirected(repo, monkeypatch):
    repo.commit({"a.txt": "old\n"})
    monkeypatch.setenv("PROJECT", str(repo.path))
    changed = on_copy(repo, "echo new > $PROJECT/a.txt")[1]
    assert (changed, repo.read("a.txt")) == (["a.txt"], "old\n")


def test_a_path_that_the_copy_lacks_does_not_lead_to_the_users_folder(repo, monkeypatch):
    monkeypatch.setattr(working_copy, "QUICK_TO_COPY", 1)
    repo.commit({"a.py": "A=1\n", "far/away/b.py": "B=1\n"})
    with WorkingCopy(repo.path) as workspace, workspace.narrowed(["a.py"]):
        command = f"ruff format {repo.path}/a.py {repo.path}/far/away"
        WorkingTreeRunner(workspace, None).run(Check("lint", "ruff format --check ."), command)
        assert [change.path for change in workspace.patch] == ["a.py"]
    assert repo.git("status", "--porcelain") == ""


def test_a_path_with_an_escaped_space_is_redirected(tmp_path):
    repo = Repo.create(tmp_path / "my project")
    repo.commit({"a.txt": "old\n"})
    changed = on_copy(repo, f"echo new > {tmp_path}/my\\ project/a.txt")[1]
    assert (changed, repo.read("a.txt")) == (["a.txt"], "old\n")


def test_settings_above_the_project_hold(repo):
    (repo.path.parent / "ruff.toml").write_text('format.quote-style = "single"\n')
    repo.commit({"double.py": 'A = "a"\n', "single.py": "A = 'a'\n"})
    assert on_copy(repo, "ruff format .")[1] == ["double.py"]


def test_small_ignored_folders_are_copied_unless_they_lead_back(repo):
    repo.commit({".gitignore": "bin/\nbuild/\n", "out.txt": "old\n"})
    repo.write({"bin/generate": "echo new", "build/CMakeCache.txt": str(repo.path)})
    (repo.path / "bin/generate").chmod(0o755)
    assert on_copy(repo, "bin/generate > out.txt; rm -r bin; ls build") == ("", ["out.txt"])
    assert repo.read("bin/generate") == "echo new"


def test_installed_packages_are_found_however_they_are_ignored(repo):
    repo.commit({".gitignore": "vendor/bundle/\n", "vendor/.keep": ""})
    packages = [".venv/lib/a/x", "env/lib/a/x", "new/node_modules/a/x", "vendor/bundle/a/x"]
    records = {".venv/.gitignore": "*\n", "new/node_modules/.package-lock.json": "old"}
    repo.write(dict.fromkeys([*packages, ".venv/pyvenv.cfg", "env/pyvenv.cfg"], "") | records)
    folders = " ".join(path.removesuffix("/x") for path in packages)
    command = f"realpath {folders}; cd new/node_modules; echo new > .package-lock.json"
    with WorkingCopy(repo.path) as workspace:
        assert workspace.files() == [".gitignore", "vendor/.keep"]
        with WorkingTreeRunner(workspace, None).scratch_copy() as copy:
            found = subprocess.check_output(["sh", "-ec", command], cwd=copy.root, text=True)
    assert found.splitlines() == [str((repo.path / path).parent) for path in packages]
    assert repo.read("new/node_modules/.package-lock.json") == "old"


def test_poetry_is_told_of_the_environment_that_it_keeps_for_the_users_folder(repo, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    repo.commit({"poetry.lock": "", "bin/poetry": '#!/bin/sh\necho "${VIRTUAL_ENV:-/envs$PWD}"\n'})
    (repo.path / "bin/poetry").chmod(0o755)
    monkeypatch.setenv("PATH", f"{repo.path}/bin:{os.environ['PATH']}")
    output = on_copy(repo, f'test "$(poetry env info --path)" = /envs{repo.path} && echo same')[0]
    assert output == "same\n"


def test_a_save_stops_a_tool_only_if_the_tool_writes_other_bytes_there(repo):
    repo.commit({"a.txt": "old\n"})
    saving = f"echo saved > $(echo {repo.path.parent})/{repo.path.name}/a.txt"
    assert on_copy(repo, f"{saving}; echo saved > a.txt") == ("", [])
    with pytest.raises(FileChangedError, match=r"a\.txt was saved"):
        on_copy(repo, f"{saving}; echo other > a.txt")
    assert repo.read("a.txt") == "saved\n"


def test_git_sees_no_change_that_it_does_not_see_in_the_users_folder(repo, monkeypatch):
    monkeypatch.setattr(disk_copy, "MAX_FILE_BYTES", 100)
    repo.git("config", "core.autocrlf", "true")
    repo.git("config", "filter.upper.clean", "tr a-z A-Z")
    files = {".gitattributes": "*.up filter=upper\n", "a.up": "a\r\n", "b.txt": "b\r\n"}
    repo.commit(files | {"large.bin": "x" * 200})
    assert on_copy(repo, "git status --porcelain 2>/dev/null") == ("", [])


def test_a_module_named_like_one_of_pythons_own_breaks_no_tool(repo):
    tool = "import secrets\nprint(secrets.token_hex(0))\n"
    repo.commit({"pyproject.toml": "", "secrets.py": "", "scripts/tool.py": tool})
    assert on_copy(repo, f"{sys.executable} scripts/tool.py") == ("\n", [])


@pytest.fixture
def in_memory():
    """A folder on another file system than the tests' own, and under /dev."""
    if not os.access("/dev/shm", os.W_OK):
        pytest.skip("this machine has no /dev/shm")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)


def test_a_link_in_shared_memory_is_redirected(repo, in_memory):
    repo.commit({"a.txt": "old\n"})
    (in_memory / "alias").symlink_to(repo.path)
    changed = on_copy(repo, f"echo new > {in_memory}/alias/a.txt")[1]
    assert (changed, repo.read("a.txt")) == (["a.txt"], "old\n")


def test_one_commit_is_copied_from_another_file_system(in_memory):
    source = Repo.create(in_memory / "repo")
    source.commit({"a.txt": "old\n"})
    sha = source.git("rev-parse", "HEAD").strip()
    with scratch_checkout() as checkout:
        history = checkout.check_out(Git(source.path / ".git"), sha)
        checkout.add_repository(history, share_objects=False, only=sha)
        shutil.rmtree(source.path)
        assert Git(checkout.root).text("show", "HEAD:a.txt") == "old"
