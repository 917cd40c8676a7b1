"""Finds all that differs between a commit and the user's folder, and writes to neither."""

import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from stitch_action.git.changes import SUBMODULE, FileChange, changes_between
from stitch_action.git.command import Git, nul_separated
from stitch_action.git.working_copy import WorkingCopy


def uncommitted_changes(workspace: WorkingCopy, base: str) -> list[FileChange]:
    """Staged, unstaged and new files. In a submodule they count from its own HEAD, since a new
    commit there shows as a submodule that moves."""
    changes = _changes_since(Git(workspace.root), base, workspace)
    for folder, mode in workspace.listing.modes.items():
        if mode == SUBMODULE and (workspace.root / folder / ".git").exists():
            with WorkingCopy(workspace.root / folder) as inner:
                found = uncommitted_changes(inner, "HEAD")
            changes += [replace(one, path=f"{folder}/{one.path}") for one in found]
    return changes


def _changes_since(git: Git, tree: str, workspace: WorkingCopy) -> list[FileChange]:
    """Stages everything in a scratch index, where git converts files as a commit would."""
    objects, index = git.paths("objects", "index")
    with tempfile.TemporaryDirectory(prefix="stitch-guard-") as folder:
        (Path(folder) / "info").mkdir()
        (Path(folder) / "info/alternates").write_bytes(os.fsencode(objects))
        if index.is_file():
            shutil.copy2(index, folder)
        scratch = Git(
            git.cwd,
            {"GIT_INDEX_FILE": f"{folder}/index", "GIT_OBJECT_DIRECTORY": folder},
            (("core.splitIndex", "false"), ("core.safecrlf", "false")),
        )
        scratch.raw("add", "--update")
        if new := _new_files(scratch, workspace):
            names = nul_separated(new)
            scratch.raw("update-index", "--add", "--replace", "-z", "--stdin", stdin=names)
        return changes_between(scratch, tree, scratch.text("write-tree", "--missing-ok"))


def _new_files(git: Git, workspace: WorkingCopy) -> list[str]:
    others = ("ls-files", "-z", "--others", "--exclude-standard")
    # The workspace leaves out what checks drop, such as __pycache__. A slash ends a nested clone.
    new = {path for path in git.fields(*others) if not path.endswith("/")}
    wanted = new.intersection(workspace.files()) if new else new
    # A new .gitignore can hide itself along with the files beside it.
    ignored = git.fields(*others, "--ignored", "--directory")
    hiding = [path for path in ignored if path.rpartition("/")[2] == ".gitignore"]
    return [*wanted, *(path for path in hiding if path.removesuffix(".gitignore") not in ignored)]
