import subprocess

import pytest

from stitch_action import FixError
from stitch_action.git.folder_workspace import FolderWorkspace
from stitch_action.git.working_copy import WorkingCopy


@pytest.fixture(params=[FolderWorkspace, WorkingCopy])
def open_workspace(request):
    return request.param


def test_restore_puts_a_scratch_folder_back_byte_for_byte(repo):
    repo.commit({".gitattributes": "* text=auto\n", "crlf.txt": "a\r\nb\r\n", "gone.py": "x\n"})
    repo.write({"new.py": "draft\n"})
    (repo.path / "reports/unit").mkdir(parents=True)
    index = (repo.path / ".git/index").read_bytes()
    with FolderWorkspace(repo.path) as workspace:
        start = workspace.snapshot()
        repo.write({"crlf.txt": "z\n", "gone.py": None, "new.py": "", "d/e": "e"})
        repo.write({"reports/unit/1.xml": "<a/>"})
        changed = {change.path: change.before for change in workspace.changes(start)}
        workspace.restore(start)
    assert (changed["crlf.txt"], changed["d/e"]) == (b"a\r\nb\r\n", None)
    restored = [repo.read(name) for name in ("crlf.txt", "gone.py", "new.py")]
    assert restored == ["a\r\nb\r\n", "x\n", "draft\n"]
    assert not (repo.path / "d").exists()
    assert list((repo.path / "reports/unit").iterdir()) == []
    assert (repo.path / ".git/index").read_bytes() == index


def test_a_plain_folder_gives_a_diff_that_applies(tmp_path, open_workspace):
    (tmp_path / 'a "é".txt').write_bytes(b"caf\xe9\n")
    with open_workspace(tmp_path) as workspace:
        start = workspace.snapshot()
        workspace.write('a "é".txt', b"th\xe9\n")
        workspace.write("new/b.txt", b"b\n")
        diff = workspace.diff(start)
        workspace.restore(start)
        assert (workspace.read("new/b.txt"), workspace.snapshot()) == (None, start)
        assert workspace.apply(diff)
        assert (workspace.read('a "é".txt'), workspace.diff(start)) == (b"th\xe9\n", diff)
        assert not workspace.apply(diff)


def test_search_and_files_see_the_edits(repo, open_workspace):
    repo.commit({"a.py": "old\n", "b.py": "old\n", "c.py": "old\n"})
    repo.write({"draft.py": "old\n"})
    renaming = "diff --git a/c.py b/d.py\nsimilarity index 100%\nrename from c.py\nrename to d.py\n"
    with open_workspace(repo.path) as workspace:
        workspace.write("a.py", b"new\n")
        assert workspace.apply(renaming)
        assert sorted(workspace.files()) == ["a.py", "b.py", "d.py", "draft.py"]
        assert workspace.search("-l", "old").split() == ["b.py", "d.py", "draft.py"]
        assert workspace.search("new") == "a.py:new\n"
        assert (workspace.is_tracked("a.py"), workspace.is_tracked("draft.py")) == (True, False)


@pytest.mark.parametrize(
    "path", ["../out", "/etc/out", ".git/config", "link/x", "hook/y", "a.log", "a.key", "sub/a.py"]
)
def test_no_write_leaves_the_tracked_tree(repo, tmp_path, open_workspace, path):
    head = repo.commit({".gitignore": "*.log\n"})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{head},sub")
    (tmp_path / "ignore").write_text("*.key\n")
    repo.git("config", "core.excludesFile", str(tmp_path / "ignore"))
    (repo.path / "link").symlink_to(tmp_path)
    (repo.path / "hook").symlink_to(".git/hooks")
    with open_workspace(repo.path) as workspace:
        with pytest.raises(FixError):
            workspace.write(path, b"x")
        assert not workspace.apply(f"--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+x\n")


def test_what_was_ignored_stays_out_when_a_patch_stops_ignoring_it(repo, open_workspace):
    repo.commit({".gitignore": "data/\n", "app/.gitignore": ".env\n"})
    repo.write({"data/rows.csv": "1\n", "app/.env": "A=1\n"})
    with open_workspace(repo.path) as workspace:
        start = workspace.snapshot()
        workspace.write(".gitignore", b"!data/\nhidden.py\n")
        workspace.write("app/.gitignore", b"")
        workspace.write("hidden.py", b"x\n")
        changed = [change.path for change in workspace.changes(start)]
        assert changed == [".gitignore", "app/.gitignore", "hidden.py"]
        assert sorted(workspace.files()) == changed
        workspace.restore(start)
    assert (repo.read("data/rows.csv"), repo.read("app/.env")) == ("1\n", "A=1\n")


@pytest.mark.parametrize("attribute", ["ident", "filter=upper"])
def test_a_diff_applies_where_git_converts_the_file(repo, open_workspace, attribute):
    repo.git("config", "filter.upper.clean", "tr a-z A-Z")
    repo.git("config", "filter.upper.smudge", "tr A-Z a-z")
    repo.commit({".gitattributes": f"*.txt {attribute}\n", "a.txt": "$Id$\nold\n"})
    repo.write({"a.txt": None})
    repo.git("checkout", "a.txt")
    before = repo.read("a.txt")
    with open_workspace(repo.path) as workspace:
        start = workspace.snapshot()
        workspace.write("a.txt", before.replace("old", "new").encode())
        diff = workspace.diff(start)
        workspace.restore(start)
        assert workspace.read("a.txt").decode() == before
        assert workspace.apply(diff)
        assert workspace.read("a.txt").endswith(b"$\nnew\n")
        workspace.restore(start)
    subprocess.run(["git", "apply"], input=diff.encode(), cwd=repo.path, check=True)
    assert repo.read("a.txt").endswith("$\nnew\n")


def test_untracked_data_is_left_out_unless_a_check_names_it(repo, monkeypatch):
    monkeypatch.setattr("stitch_action.git.listing.MAX_UNTRACKED_FILES", 5)
    repo.commit({"a.py": "a\n"})
    repo.write({f"{top}/{n}.json": "{}" for top in ("new", "named") for n in range(9)})
    repo.write({"new/load.py": "b\n"})
    with (repo.path / "dump.bin").open("wb") as large:
        large.truncate(600_000_000)
    with WorkingCopy(repo.path, ["lint ./named"]) as workspace, workspace.on_disk() as root:
        expected = ["a.py", *(f"named/{n}.json" for n in range(9)), "new/load.py"]
        assert sorted(workspace.files()) == expected
        copied = (path.relative_to(root) for path in root.rglob("*") if path.is_file())
        assert sorted(str(path) for path in copied if path.parts[0] != ".git") == expected


def test_the_users_git_settings_shape_no_search_and_no_diff(
    repo, tmp_path, monkeypatch, open_workspace
):
    settings = tmp_path / "gitconfig"
    settings.write_text("[grep]\nlineNumber\ncolumn\n[diff]\nsuppressBlankEmpty\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    repo.commit({"a.py": "top\n\nold\n"})
    with open_workspace(repo.path) as workspace:
        start = workspace.snapshot()
        workspace.write("a.py", b"top\n\nnew\n")
        found = workspace.search("new"), workspace.search("-n", "new")
        hunk = workspace.diff(start).partition("@@\n")[2]
    assert (*found, hunk) == ("a.py:new\n", "a.py:3:new\n", " top\n \n-old\n+new\n")
