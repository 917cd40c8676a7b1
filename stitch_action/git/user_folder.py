"""The user's own folder. stitch writes only a patch there, and changes back only what it wrote."""

import fcntl
import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from stitch_action.errors import FileChangedError, FixError
from stitch_action.git.changes import FileChange
from stitch_action.git.command import Git
from stitch_action.git.files import Stamp, read_file, stamp_of
from stitch_action.git.journal import Journal, Rollback
from stitch_action.git.merging import merge


class UserFolder:
    def __init__(self, root: Path, journal: Journal, git_dir: Path | None) -> None:
        self.root, self._journal, self._git_dir = root, journal, git_dir
        self._prefix = "".join(f"{name}/" for name in root.relative_to(journal.root).parts)
        self._branch = self._head()
        self._redated: dict[tuple[str, Stamp | None], Stamp | None] = {}
        self._index: tuple[Stamp | None, dict[str, str]] = (None, {})
        self.notes: list[str] = []  # what the user has to be told about their files

    @contextmanager
    def trying(self, patch: Sequence[FileChange]) -> Iterator[None]:
        """The patch is in the folder only while this block runs."""
        if not patch:
            yield
            return
        stamps, staged_before = self.stamps([change.path for change in patch]), self._staged()
        stash = self._stash()
        try:
            self._write(patch)
            yield
        finally:
            rollback = self._roll_back("while a patch was being tried")
            for path in (path for path in stamps if self._prefix + path in rollback.restored):
                self._redated[path, stamp_of(self.root / path)] = stamps[path]
            # An interrupted run has to say this too.
            now = self._staged()
            staged = [p for p in rollback.restored if now.get(p) != staged_before.get(p)]
            if staged:
                self.notes.append(
                    f"{', '.join(staged)} was staged or committed while a patch was being tried in "
                    "it. The patch is out of the working tree again, and `git diff` shows it."
                )
            if rollback.untouched and self._stash() != stash:
                self.notes.append("The newest stash may hold the patch that was being tried.")
        if lost := [*rollback.changed, *rollback.untouched, *staged]:
            raise FileChangedError(f"{', '.join(lost)} changed while the check ran.")

    def apply(self, patch: Sequence[FileChange]) -> None:
        """Writes all of the patch for good, or none of it."""
        try:
            self._write(patch)
            self._journal.keep()
        finally:
            self._roll_back("as the patch went in")

    def take_back(self, changes: Sequence[FileChange]) -> None:
        """Undoes edits that the caller's own agent made here. They cannot be told from a person's,
        so a copy is kept."""
        copies = self._journal.save({c.path: c.new for c in changes if c.new})
        self.notes.append(f"The agent edited {self.root} itself; {copies} has what it wrote.")
        self.apply([FileChange.of(change.path, change.new, change.old) for change in changes])

    def stamps(self, paths: Sequence[str]) -> dict[str, Stamp | None]:
        """A file that stitch only patched and put back keeps its stamp."""
        root = str(self.root)
        now = {path: stamp_of(f"{root}/{path}") for path in paths}
        redated = self._redated.items()
        return now | {p: old for (p, new), old in redated if p in now and now[p] == new}

    def recover(self) -> None:
        if restored := self._roll_back("since an earlier stitch was killed").restored:
            self.notes.append(
                f"An earlier stitch was killed while it tried a patch. {', '.join(restored)} "
                "still held that patch, and is now as it was before."
            )

    def _write(self, patch: Sequence[FileChange]) -> None:
        if self._head() != self._branch:
            raise FileChangedError("Another branch or commit was checked out meanwhile.")
        try:
            changes = [change for change in map(self._fitted, patch) if change.old != change.new]
            self._journal.write(changes)
        except OSError as error:
            raise FileChangedError(f"The patch cannot be written: {error}.") from None

    def _fitted(self, change: FileChange) -> FileChange:
        """The change on top of what the user has saved since the file was read."""
        place = self.root / change.path
        now, new = read_file(place), change.new
        if place.parent.resolve() != place.parent:
            raise FileChangedError(f"The folder of {change.path} has become a link.")
        if now and not place.is_symlink() and not os.access(place, os.W_OK):
            raise FileChangedError(f"{change.path} is read-only.")
        if now not in (change.old, new) and not (new := merge(change.old, now, new)):
            raise FileChangedError(f"{change.path} was changed meanwhile, where the patch goes.")
        return FileChange.of(self._prefix + change.path, now, new)

    def _roll_back(self, when: str) -> Rollback:
        rollback = self._journal.roll_back()
        if rollback.changed:
            note = f"{', '.join(rollback.changed)} was changed {when}, so it is left as it is"
            backups = f" {rollback.backups} has it as it was before." if rollback.backups else ""
            self.notes.append(f"{note}, and may hold stitch's unproven patch.{backups}")
        return rollback

    def _head(self) -> str:
        return Git(self._journal.root).head()

    def _staged(self) -> dict[str, str]:
        """What the index holds for each path. It is read again only when it has been written."""
        stamp = stamp_of(self._git_dir / "index") if self._git_dir else None
        if stamp != self._index[0]:
            rows = Git(self._journal.root).fields("ls-files", "-z", "--stage")
            self._index = stamp, {row.partition("\t")[2]: row for row in rows}
        return self._index[1]

    def _stash(self) -> str | None:
        return Git(self.root).commit_of("refs/stash") if self._git_dir else None


@contextmanager
def open_user_folder(root: Path) -> Iterator[UserFolder]:
    """Locks the checkout that holds `root`, and undoes what a killed run left there."""
    root = root.resolve()
    journal, git_dir = _journal_of(root)
    folder = UserFolder(root, journal, git_dir)
    with _locked(journal.root):
        folder.recover()
        try:
            yield folder
        finally:
            folder.recover()  # a second Ctrl-C may have cut a rollback short


def holds_patch_on_trial(root: Path) -> bool:
    """Whether a run is trying a patch in this checkout, or was killed while it did."""
    return _journal_of(root.resolve())[0].is_open


def _journal_of(root: Path) -> tuple[Journal, Path | None]:
    """The journal, and the git directory if there is one."""
    found = Git(root).attempt("rev-parse", "--show-toplevel", "--absolute-git-dir")
    if found.returncode:
        name = hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
        return Journal(root, platformdirs.user_state_path("stitch") / name), None
    top, git_dir = map(Path, os.fsdecode(found.stdout).splitlines())
    # In `.git`, since under `docker run` nothing else outlives the run.
    return Journal(top, git_dir / "stitch"), git_dir


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The lock is on the folder itself, so it leaves no file and ends with the process."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise FixError(f"Another stitch is at work in {folder}. Let it finish first.") from None
        except OSError:
            pass  # a network drive may have no locks; the journal still checks every file's bytes
        yield
    finally:
        os.close(descriptor)
