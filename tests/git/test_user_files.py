"""Whatever happens during `stitch run`, it changes back only what it wrote itself."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from stitch_action import CIFixWorkflow
from stitch_action.checks import Check
from stitch_action.git import working_copy
from stitch_action.git.changes import FileChange
from stitch_action.git.journal import Journal
from stitch_action.git.scratch import ScratchCheckout
from stitch_action.git.user_folder import open_user_folder
from stitch_action.git.working_copy import WorkingCopy
from stitch_action.sandbox.working_tree import WorkingTreeRunner
from tests.repair.projects import BROKEN, CALC, RIGHT, UNITTEST, WRONG, edit, returning, tree
from tests.support.model import BAD_KEY, ScriptedModel
from tests.support.repos import STITCH, Repo

FIXED = CALC.replace("-", "+")
UNUSED = "import os\n\nA = 1\n"


@pytest.fixture
def busy(repo):
    """A failing test, and work that is staged, unstaged and untracked."""
    repo.commit(BROKEN | {"notes.txt": "one\n", "old.txt": "old\n"})
    repo.write({"staged.txt": "staged\n"})
    repo.git("add", "staged.txt")
    repo.write({"notes.txt": "one\ntwo\n", "draft.txt": "draft\n"})
    (repo.path / "calc.py").chmod(0o750)
    return repo


def run(repo, replies, *options, check=UNITTEST):
    with ScriptedModel(replies) as model:
        return repo.stitch("run", "--check", check, "--output=json", *options, env=model.env)


def meanwhile(repo, action, when="true"):
    """A check that does `action` in the user's folder, once, as another program would."""
    script, done = repo.path.parent / "meanwhile", repo.path.parent / "done"
    once = f"if [ ! -e {done} ] && {when}; then touch {done}; {action}; fi"
    script.write_text(f"#!/bin/sh\ncd {repo.path}\n{once}\n")
    script.chmod(0o755)
    return f"{script}; {UNITTEST}"


def test_only_the_patch_changes_the_tree(busy):
    before, index = tree(busy), busy.git("diff", "--staged")
    done = run(busy, [WRONG[0], RIGHT])
    assert (done.code, done.json["proof"], done.json["files_changed"]) == (0, "local", ["calc.py"])
    fixed = (FIXED.encode(), before["calc.py"][1])
    assert (tree(busy), busy.git("diff", "--staged")) == (before | {"calc.py": fixed}, index)
    assert not (busy.path / ".git/stitch").exists()


NEW_FILE = edit("lib/deep/extra.py", "", "A = 1") + WRONG[0]


@pytest.mark.parametrize("replies", [[NEW_FILE, "NO_CHANGE"], [WRONG[0] + "CHECK", BAD_KEY]])
def test_after_a_failure_the_tree_is_as_it_was(busy, tmp_path, replies):
    os.link(busy.path / "calc.py", tmp_path / "other name")
    busy.git("update-index", "--assume-unchanged", "calc.py")
    before = tree(busy)
    assert run(busy, replies).json["status"] in ("escalate", "error")
    assert (tree(busy), (busy.path / "lib").exists()) == (before, False)
    assert (busy.path / "calc.py").samefile(tmp_path / "other name")


def test_a_patch_to_gitignore_neither_deletes_nor_shows_what_was_ignored(busy):
    busy.commit({".gitignore": "data/\n.env\n"})
    busy.write({"data/rows.csv": "1,2\n", ".env": "PASSWORD=only-here\n"})
    before = tree(busy)
    done = run(busy, [edit(".gitignore", "data/\n.env", "") + RIGHT, "NO_CHANGE"], "--dry-run")
    assert tree(busy) == before
    assert "only-here" not in done.stdout + done.stderr


@pytest.mark.parametrize("last", [RIGHT, "NO_CHANGE"])
def test_what_is_saved_while_the_model_thinks_stays(busy, last):
    saved = {"notes.txt": "saved\n", "new.txt": "new\n", "calc.py": f"# mine\n{CALC}"}

    def save_and_answer(request):
        busy.write(saved | {"old.txt": None})
        return WRONG[0]

    result = run(busy, [save_and_answer, last]).json
    if last == RIGHT:
        saved["calc.py"] = f"# mine\n{FIXED}"
        assert (result["files_changed"], "+# mine" in result["diff"]) == (["calc.py"], False)
    assert {name: busy.read(name) for name in saved} == saved
    assert not (busy.path / "old.txt").exists()


def test_a_save_where_the_patch_goes_wins(busy):
    def save_and_answer(request):
        busy.write({"calc.py": CALC.replace("a - b", "0")})
        return RIGHT

    result = run(busy, [save_and_answer]).json
    assert (result["escalation_reason_code"], result["proof"]) == ("not_applied", "none")
    assert ("a + b" in result["diff"], busy.read("calc.py")) == (True, CALC.replace("a - b", "0"))


@pytest.mark.parametrize("source", [CALC, FIXED], ids=["red", "green"])
def test_what_is_saved_while_a_check_runs_stays(busy, source):
    busy.write({"calc.py": source})
    (busy.path / "empty").mkdir()
    check = meanwhile(busy, "echo saved > notes.txt; echo row > empty/app.db; rm old.txt")
    assert run(busy, [WRONG[0], RIGHT], check=check).code == 0
    assert [busy.read(n) for n in ("notes.txt", "empty/app.db", "calc.py")] == [
        "saved\n",
        "row\n",
        FIXED,
    ]
    assert not (busy.path / "old.txt").exists()


def test_a_save_over_a_patch_on_trial_stays_and_is_announced(busy):
    check = meanwhile(busy, "echo '# mine' >> calc.py", when="grep -q 'a \\* b' calc.py")
    result = run(busy, [WRONG[0], RIGHT], check=check).json
    assert result["escalation_reason_code"] == "not_applied"
    assert busy.read("calc.py").endswith("# mine\n")
    [backup] = (busy.path / ".git/stitch").glob("saved-*/calc.py")
    assert (backup.read_text(), str(backup.parent) in result["reason"]) == (CALC, True)


def test_a_patch_on_trial_that_gets_staged_is_announced(busy):
    check = meanwhile(busy, "git add calc.py", when="grep -q 'a \\* b' calc.py")
    result = run(busy, [WRONG[0], RIGHT], check=check).json
    assert ("calc.py was staged" in result["reason"], busy.read("calc.py")) == (True, CALC)


def test_a_patch_on_trial_that_gets_stashed_is_announced(repo):
    repo.commit(BROKEN)
    check = meanwhile(repo, "git stash -q", when="grep -q 'a \\* b' calc.py")
    assert "stash may hold" in run(repo, [WRONG[0]], check=check).json["reason"]


def test_a_fix_that_equals_the_last_commit_is_not_taken_for_staged(repo):
    repo.commit(BROKEN | {"calc.py": FIXED})
    repo.write({"calc.py": CALC, "other.py": "X = 1\n"})  # so that the fix is no whole revert
    check = meanwhile(repo, "touch test_calc.py; git status", when="grep -q 'a + b' calc.py")
    assert (run(repo, [RIGHT], check=check).code, repo.read("calc.py")) == (0, FIXED)


def test_a_file_that_made_way_for_a_folder_comes_back(repo):
    repo.commit({"docs": "old"})
    patch = [FileChange("docs", b"old", None), FileChange("docs/index.md", None, b"new")]
    with open_user_folder(repo.path) as folder, folder.trying(patch):
        assert repo.read("docs/index.md") == "new"
    assert repo.read("docs") == "old"


class Killed(BaseException):
    pass


def test_a_kill_at_any_step_of_the_journal_loses_nothing(repo, monkeypatch):
    repo.commit({"a.py": "old", "gone.py": "old"})
    before = tree(repo)
    patch = [
        FileChange("a.py", b"old", b"new"),
        FileChange("gone.py", b"old", None),
        FileChange("lib/new.py", None, b"new"),
    ]
    journal = Journal(repo.path, repo.path / ".git/stitch")

    def mortal(call):
        def step(*arguments, **options):
            if next(steps_left) <= 0:
                raise Killed
            return call(*arguments, **options)

        return step

    for last_step in count():
        steps_left = count(last_step, -1)
        with monkeypatch.context() as patched, suppress(Killed):
            for name in ("link", "replace", "unlink", "mkdir", "rmdir", "utime"):
                patched.setattr(os, name, mortal(getattr(os, name)))
            journal.write(patch)
            journal.roll_back()
            break
        assert journal.roll_back().changed == []
        assert (tree(repo), (repo.path / "lib").exists()) == (before, False)
    assert (last_step > 15, tree(repo)) == (True, before)


def test_a_checkout_made_meanwhile_stays(repo):
    repo.commit(BROKEN)
    repo.git("checkout", "-qb", "other")
    repo.commit({"other.txt": "other\n"})
    repo.git("checkout", "-q", "main")
    result = run(repo, [RIGHT], check=meanwhile(repo, "git checkout -q other")).json
    assert result["escalation_reason_code"] == "not_applied"
    assert (repo.git("status", "--porcelain"), repo.read("other.txt")) == ("", "other\n")


@pytest.mark.parametrize("options", [(), ("--dry-run",)])
def test_a_formatter_works_on_a_copy(repo, tmp_path, options):
    repo.commit({"a.py": UNUSED, "notes.txt": "one\n"})
    ruff = tmp_path / "bin/ruff"
    ruff.parent.mkdir()
    saving = f"echo saved > {repo.path}/notes.txt; echo new > {repo.path}/new.txt"
    real = shutil.which("ruff")
    ruff.write_text(f'#!/bin/sh\ncase "$*" in *--fix*) {saving};; esac\nexec {real} "$@"\n')
    ruff.chmod(0o755)
    arguments = ("run", "--check", f"ruff check --select F {repo.path}", "--output=json", *options)
    result = repo.stitch(*arguments, env={"PATH": f"{ruff.parent}:{os.environ['PATH']}"}).json
    assert (result["status"], result["files_changed"]) == ("fixed", ["a.py"])
    assert (repo.read("notes.txt"), repo.read("new.txt")) == ("saved\n", "new\n")
    assert ("import os" in repo.read("a.py")) == bool(options)


def test_its_own_output_may_go_to_a_file_in_the_folder(repo):
    repo.commit({"a.py": UNUSED})
    command = f"{STITCH} run --check 'ruff check --select F .' > run.log 2>&1"
    subprocess.run(command, shell=True, cwd=repo.path, check=True)
    assert "Running" in repo.read("run.log")
    assert "-import os" in repo.read("run.log")


def test_nothing_in_a_submodule_is_edited(repo, tmp_path):
    library = Repo.create(tmp_path / "library")
    library.commit({"calc.py": CALC, "unused.py": UNUSED})
    repo.commit({"a.py": UNUSED, "test_calc.py": BROKEN["test_calc.py"]})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.path, "lib")
    inside = edit("lib/calc.py", "a - b", "a + b") + edit("lib/conftest.py", "", "A = 1")
    check = "ruff check --select F .; PYTHONPATH=lib python -m unittest"
    result = run(repo, [inside, "NO_CHANGE"], check=check).json
    assert (result["status"], "lib/" in result["diff"]) == ("escalate", False)
    assert Repo(repo.path / "lib").git("status", "--porcelain") == ""


@pytest.fixture
def stalled(busy, tmp_path):
    """A `stitch run` that is in the middle of checking a wrong patch."""
    go_on = tmp_path / "go on"
    waiting = f"until [ -e '{go_on}' ]; do sleep 0.05; done"
    check = meanwhile(busy, waiting, when="grep -q 'a \\* b' calc.py")
    with ScriptedModel([returning("a * b"), RIGHT]) as model:
        process = subprocess.Popen(
            [STITCH, "run", "--check", check],
            cwd=busy.path,
            env=os.environ | model.env | {"TMPDIR": str(tmp_path)},
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        while not (tmp_path / "done").exists():
            assert process.poll() is None
            time.sleep(0.05)
        yield process
        go_on.touch()
        process.wait(60)


@pytest.mark.parametrize("name", ["SIGINT", "SIGQUIT"])
def test_an_interruption_takes_the_patch_out(busy, stalled, name):
    stalled.send_signal(getattr(signal, name))
    assert (stalled.wait(60), busy.read("calc.py")) == (130, CALC)


@pytest.mark.parametrize("is_edited", [False, True])
def test_after_a_kill_the_next_run_undoes_the_patch_or_names_it(busy, stalled, tmp_path, is_edited):
    stalled.kill()
    stalled.wait(60)
    edited = busy.read("calc.py") + "# mine\n"
    busy.write({"calc.py": edited} if is_edited else {})
    assert list(tmp_path.glob("stitch-*"))
    options = ["--check", "true"] if is_edited else []  # with no check, the run is an error
    done = busy.stitch("run", *options, "--output=json", env={"TMPDIR": str(tmp_path)})
    reason = done.json["reason"]
    assert not (is_edited and list(tmp_path.glob("stitch-*")))
    assert "killed" in reason and "calc.py" in reason
    assert busy.read("calc.py") == (edited if is_edited else CALC)
    assert "killed" not in busy.stitch("run", "--check", "true").stderr


def test_a_second_run_is_refused(busy, stalled, tmp_path):
    second = busy.stitch("run", "--check", UNITTEST)
    assert (second.code, "Another stitch" in second.stderr) == (2, True)
    (tmp_path / "go on").touch()
    assert (stalled.wait(60), busy.read("calc.py")) == (0, FIXED)


AS_NOBODY = """
import os, sys
import pathspec
from stitch_action.git.user_folder import open_user_folder
from stitch_action.git.working_copy import WorkingCopy
from stitch_action.sandbox.working_tree import WorkingTreeRunner
from pathlib import Path
import uv
uv.find_uv_bin = str  # the real one may lie where nobody may look
if os.geteuid() == 0:
    os.setgid(65534), os.setuid(65534)
with open_user_folder(Path()) as folder, WorkingCopy(Path()) as workspace:
    with WorkingTreeRunner(workspace, folder).scratch_copy() as copy:
        (copy.root / sys.argv[1]).write_text("new")
    folder.apply(workspace.patch)
"""


@pytest.mark.parametrize("name", ["a.txt", "read-only.txt"])
def test_an_unreadable_file_is_no_obstacle_and_a_read_only_one_is_named(name):
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo.create(Path(folder))
        repo.commit({"a.txt": "old", "read-only.txt": "old"})
        repo.write({"unreadable.txt": "x"})
        (repo.path / "unreadable.txt").chmod(0)
        (repo.path / "database").mkdir(0)
        (repo.path / "read-only.txt").chmod(0o444)
        if os.geteuid() == 0:
            subprocess.run(["chown", "-R", "65534:65534", folder], check=True)
        command, env = [sys.executable, "-c", AS_NOBODY, name], os.environ | {"HOME": folder}
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        assert repo.read(name) == ("new" if name == "a.txt" else "old"), done.stderr
        assert ("read-only.txt is read-only" in done.stderr) == (name != "a.txt")


@pytest.mark.parametrize("place", ["env", "the folder itself"])
def test_a_callers_agent_is_held_to_the_guard_wherever_it_writes(busy, place):
    busy.write({".stitch.yml": f"checks: [{{name: tests, run: {UNITTEST}}}]\n"})
    skipping = BROKEN["test_calc.py"].replace("    def", '    @unittest.skip("")\n    def')
    attempts = iter([{"test_calc.py": skipping}, {"calc.py": FIXED}])

    def agent(prompt, env):
        Repo(env if place == "env" else busy.path).write(next(attempts))
        busy.write({"app.db": "\0rows", "app.log": "started\n"})
        if place == "env":
            busy.write({"draft.txt": "saved\n"})

    workflow = CIFixWorkflow()
    assert workflow.run("", agent, busy.path)
    assert (busy.read("calc.py"), busy.read("test_calc.py")) == (FIXED, BROKEN["test_calc.py"])
    assert busy.read("draft.txt") == ("saved\n" if place == "env" else "draft\n")
    assert (busy.read("app.db"), busy.read("app.log")) == ("\0rows", "started\n")
    assert workflow.result.files_changed == ["calc.py"]


@pytest.mark.parametrize("settings", ["ruff.toml", "far/away/ruff.toml"])
def test_in_a_large_repository_a_tool_gets_the_whole_copy_only_if_it_needs_it(
    repo, monkeypatch, settings
):
    monkeypatch.setattr(working_copy, "QUICK_TO_COPY", 2)
    files = {"ruff.toml": f'extend = "{settings}"\n', settings: 'lint.select = ["F"]\n'}
    checks = "checks: [{name: lint, run: ruff check .}]\n"
    repo.commit(files | {".stitch.yml": checks, "app/a.py": UNUSED, "far/away/b.py": "B = 1\n"})
    copied, copy_from = [], ScratchCheckout.copy_from

    def recording(scratch, folder, paths):
        copied.extend(paths)
        return copy_from(scratch, folder, paths)

    monkeypatch.setattr(ScratchCheckout, "copy_from", recording)
    assert CIFixWorkflow().run(env=repo.path)
    assert "import os" not in repo.read("app/a.py")
    assert ("far/away/b.py" in copied) == (settings != "ruff.toml")


def test_a_check_that_rewrites_source_changes_nothing_in_a_dry_run(repo):
    repo.commit({"a.py": "A=1\n"})
    check = "ruff format . && git diff --exit-code"
    result = repo.stitch("run", "--dry-run", "--check", check, "--output=json").json
    assert (result["status"], result["files_changed"]) == ("fixed", ["a.py"])
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("path", ["calc.py/a.py", f"new/{'a' * 300}.py"], ids=["in a file", "long"])
def test_a_path_that_cannot_be_written_is_asked_about_again(repo, path):
    repo.commit(BROKEN)
    assert run(repo, [edit(path, "", "X = 1"), RIGHT]).json["files_changed"] == ["calc.py"]


@pytest.mark.real
def test_a_repository_that_keeps_its_refs_in_a_reftable(tmp_path, monkeypatch):
    """Needs git 2.47 or later."""
    (settings := tmp_path / "gitconfig").write_text("[init]\ndefaultRefFormat = reftable\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    repo = Repo.create(tmp_path / "repo")
    sha = repo.commit(BROKEN)
    repo.git("branch", "other")
    assert (repo.path / ".git/reftable").exists()

    with WorkingCopy(repo.path) as workspace:
        asked = "git rev-parse HEAD other"
        said = WorkingTreeRunner(workspace, None).run(Check("tool", asked), asked)
    assert said.output.split() == [sha, sha]
    result = run(repo, [RIGHT], check=meanwhile(repo, "git checkout -q other")).json
    assert (result["status"], repo.git("status", "--short")) == ("escalate", "")
