"""A workspace on a scratch folder, where whatever changes is stitch's to keep or undo."""

import hashlib
import os
import shutil
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache, partial
from pathlib import Path

from stitch_action.git.changes import SUBMODULE, File, FileChange, changes_between
from stitch_action.git.command import Git, nul_separated
from stitch_action.git.files import MAX_FILE_BYTES, read_file, size_of, write_file
from stitch_action.git.ignores import ignored_among
from stitch_action.git.workspace import Snapshot, Workspace


class FolderWorkspace(Workspace):
    """A snapshot is a tree in the private store, so nothing that code in the folder does to its
    `.git` can change what a diff says."""

    def __init__(self, root: Path, history: Git | None = None) -> None:
        super().__init__(root, history)
        self._modes = self._start_from_index()  # of the tracked files
        self._rules = self._freeze_ignore_rules()
        self._untracked_folders: dict[Snapshot, set[Path]] = {}
        self._trees: dict[bytes, Snapshot] = {}  # by the digest of the index
        self._changes_between = lru_cache(maxsize=4)(partial(changes_between, self._git))

    def snapshot(self) -> Snapshot:
        self._git.raw("add", "--update")
        files, folders = self._untracked()
        self._track(files)
        digest = self._index_digest()
        now = self._trees.get(digest) or Snapshot(self._git.text("write-tree", "--missing-ok"))
        self._trees[digest] = now
        self._untracked_folders[now] = folders
        return now

    def changes(self, since: Snapshot, until: Snapshot | None = None) -> list[FileChange]:
        return list(self._changes_between(since, until or self.snapshot()))

    def restore(self, snapshot: Snapshot, only: Collection[str] | None = None) -> None:
        if (now := self.snapshot()) == snapshot:
            return
        listing = ("diff-tree", "-r", "-z", "--name-status", "--ignore-submodules")
        fields = self._git.fields(*listing, snapshot, now)
        states = dict(zip(fields[1::2], fields[::2], strict=True))
        paths = [path for path in states if only is None or path in only]
        for path in (path for path in paths if states[path] == "A"):
            self._remove(path, self._untracked_folders.get(snapshot, set()))
        if old := [path for path in paths if states[path] != "A"]:
            from_stdin = ("--pathspec-from-file=-", "--pathspec-file-nul")
            restoring = ("restore", "-SW", f"--source={snapshot}", *from_stdin)
            self._git.raw(*restoring, stdin=nul_separated(old))

    def files(self) -> list[str]:
        return [*self._git.fields("ls-files", "-z"), *self._untracked()[0]]

    def is_tracked(self, path: str) -> bool:
        return path in self._modes

    def _git_for_search(self) -> Git:
        self._track(self._untracked()[0])
        return self._git

    def _file(self, path: str) -> File | None:
        return read_file(self.root / path)

    def _put(self, changes: Sequence[FileChange]) -> None:
        for change in changes:
            write_file(self.root / change.path, change.new)
        # Tracked at once, so that a patch cannot hide its own file by ignoring it.
        self._track([change.path for change in changes])

    def _is_ignored(self, path: str) -> bool:
        return bool(ignored_among(self._rules, [path]))

    def _is_submodule(self, folder: str) -> bool:
        return self._modes.get(folder) == SUBMODULE

    def _index_digest(self) -> bytes:
        index = self._store.path / "index"
        return hashlib.sha256(index.read_bytes() if index.exists() else b"").digest()

    def _untracked(self) -> tuple[list[str], set[Path]]:
        """The new files, and the folders that hold no tracked file, empty ones included."""
        others = ("ls-files", "-z", "--others", "--exclude-standard")
        found = self._git.fields(*others, "--directory")
        tops = [self.root / path for path in found if path.endswith("/")]
        folders = {Path(folder) for top in tops for folder, _, _ in os.walk(top)}
        # A path that still ends in a slash is another repository, nested in this one.
        files = [p for p in (self._git.fields(*others) if tops else found) if p[-1] != "/"]
        ignored = ignored_among(self._rules, files)
        return [path for path in files if path not in ignored], folders

    def _freeze_ignore_rules(self) -> Git:
        """A git with the `.gitignore` files as they are now. What they ignore stays out of every
        snapshot, even if a patch changes them."""
        frozen = self._store.path / "ignores"
        frozen.mkdir()
        listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        asking = self._git.with_pathspec_magic()
        for path in asking.fields(*listing, "--", ":(glob)**/.gitignore"):
            if content := self.read(path):
                (frozen / path).parent.mkdir(parents=True, exist_ok=True)
                (frozen / path).write_bytes(content)
        return self._git.in_work_tree(frozen)

    def _start_from_index(self) -> dict[str, str]:
        """Starting from git's own index spares reading every file in a large repository."""
        asked = ("--git-path", "objects", "--git-path", "index", "--show-prefix")
        found = self.history.attempt(
            "rev-parse", "--path-format=absolute", *asked, "--shared-index-path"
        )
        if found.returncode:
            return {}
        objects, index, subfolder, shared_index = os.fsdecode(found.stdout).split("\n")[:4]
        if subfolder or not Path(index).is_file():
            return {}
        (self._store.path / "objects/info/alternates").write_bytes(os.fsencode(objects))
        for file in filter(None, (index, shared_index)):
            shutil.copy2(file, self._store.path)
        rows = (row.split("\t", 1) for row in self._git.fields("ls-files", "-z", "--stage", "-v"))
        entries = {path: header.split() for header, path in rows}
        self._reread_converted_files(entries)
        return {path: mode for path, (_, mode, _, _) in entries.items()}

    def _reread_converted_files(self, entries: dict[str, list[str]]) -> None:
        """Where git converted a file on checkout, its blob is not what is on the disk. And it
        never looks at a file that is marked assume-unchanged or skip-worktree."""
        names = "".join(f"{blob}\n" for _, _, blob, _ in entries.values()).encode()
        sizes = self._git.text("cat-file", "--buffer", "--batch-check=%(objectsize)", stdin=names)
        filtered = self._store.converted(entries)
        stale = [
            path
            for (path, (flag, mode, _, _)), stored in zip(
                entries.items(), sizes.splitlines(), strict=True
            )
            if mode.startswith("100")
            and 0 <= (size := size_of(f"{self.root}/{path}")) <= MAX_FILE_BYTES
            and (str(size) != stored or flag in "hSs" or path in filtered)
        ]
        if stale:
            removing = ("update-index", "--force-remove", "-z", "--stdin")
            self._git.raw(*removing, stdin=nul_separated(stale))
            self._track(stale)

    def _track(self, paths: Iterable[str]) -> None:
        if small := [path for path in paths if size_of(self.root / path) <= MAX_FILE_BYTES]:
            adding = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
            self._git.raw(*adding, stdin=nul_separated(small))

    def _remove(self, path: str, kept_folders: set[Path]) -> None:
        place = self.root / path
        place.unlink()
        for folder in place.parents:
            if folder == self.root or folder in kept_folders or any(folder.iterdir()):
                break
            folder.rmdir()
