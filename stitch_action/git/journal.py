"""Writes a patch into the user's folder so that it can be taken out again, even after a crash."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from stitch_action.errors import FileChangedError
from stitch_action.git.changes import File, FileChange
from stitch_action.git.files import (
    date_after,
    draft_of,
    give_owner,
    make_folder,
    read_file,
    write_draft,
    write_file,
)


@dataclass(frozen=True)
class _Entry:
    path: str
    before: str  # digests
    after: str
    new_folders: list[str]


@dataclass
class Rollback:
    restored: list[str] = field(default_factory=list)
    untouched: list[str] = field(default_factory=list)  # they held their original bytes already
    changed: list[str] = field(default_factory=list)  # by someone else, so they were left alone
    backups: Path | None = None  # holds the changed ones as they were before the patch


@dataclass(frozen=True)
class Journal:
    """Each file is backed up and recorded before any is replaced."""

    root: Path
    home: Path  # stitch's own folder for this checkout

    @property
    def is_open(self) -> bool:
        return self._entries.exists()

    def write(self, changes: Sequence[FileChange]) -> None:
        """Raises if a file does not hold its `before`. The caller then rolls back."""
        make_folder(self._folder)
        entries = []
        for index, change in enumerate(changes):
            place = self.root / change.path
            if change.old:
                _back_up(place, self._folder / str(index))
            folders = (each for each in place.parents if not each.is_dir())
            new = [str(each.relative_to(self.root)) for each in folders]
            entries.append(_Entry(change.path, _digest(change.old), _digest(change.new), new))
        self._record(entries)
        for change in changes:
            place = self.root / change.path
            draft = write_draft(place, change.new) if change.new else None
            if read_file(place) != change.old:
                raise FileChangedError(f"{change.path} was saved just as the patch went in.")
            if draft:
                draft.replace(place)
            else:
                place.unlink()

    def keep(self) -> None:
        """Leaves the patch where it is, and forgets it."""
        self._entries.unlink(missing_ok=True)
        shutil.rmtree(self._folder, ignore_errors=True)
        with suppress(OSError):
            self.home.rmdir()

    def roll_back(self) -> Rollback:
        """Puts a file back only if it still holds the bytes that stitch wrote."""
        rollback = Rollback()
        records = json.loads(self._entries.read_bytes()) if self.is_open else []
        # Last first: a file may have made way for a folder.
        for index, record in reversed(list(enumerate(records))):
            entry, backup = _Entry(**record), self._folder / str(index)
            try:
                self._undo(entry, backup, rollback)
            except OSError:  # someone has put a folder there, or taken our permission away
                self._leave(entry, backup, rollback)
            for folder in entry.new_folders:
                with suppress(OSError):  # it holds another file
                    (self.root / folder).rmdir()
        self.keep()
        return rollback

    def save(self, files: dict[str, File], folder: Path | None = None) -> Path:
        """Keeps copies for the user, in a folder that stitch never clears."""
        if folder is None:
            make_folder(self.home)
            folder = Path(tempfile.mkdtemp(prefix="saved-", dir=self.home))
            give_owner(folder, self.home.stat())
        for path, file in files.items():
            write_file(folder / path, file)
        return folder

    def _undo(self, entry: _Entry, backup: Path, rollback: Rollback) -> None:
        place = self.root / entry.path
        with suppress(OSError):
            draft_of(place).unlink()
        now = _digest(read_file(place))
        if now == entry.after and (not entry.before or os.path.lexists(backup)):
            _restore(place, backup)
            rollback.restored.insert(0, entry.path)
        elif now == entry.before:
            rollback.untouched.insert(0, entry.path)
        else:
            self._leave(entry, backup, rollback)

    def _leave(self, entry: _Entry, backup: Path, rollback: Rollback) -> None:
        with suppress(OSError):
            draft_of(self.root / entry.path).unlink()
        rollback.changed.insert(0, entry.path)
        if original := read_file(backup):
            rollback.backups = self.save({entry.path: original}, rollback.backups)

    def _record(self, entries: list[_Entry]) -> None:
        draft = draft_of(self._entries)
        with draft.open("w") as stream:
            json.dump(list(map(asdict, entries)), stream)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(self._entries)

    @property
    def _folder(self) -> Path:
        return self.home / "journal"

    @property
    def _entries(self) -> Path:
        return self._folder / "entries.json"


def _digest(file: File | None) -> str:
    return f"{file.mode} {hashlib.sha256(file.content).hexdigest()}" if file else ""


def _back_up(place: Path, backup: Path) -> None:
    """By a hard link where possible: the very same file then comes back, with its other links."""
    try:
        os.link(place, backup, follow_symlinks=False)
    except OSError:
        shutil.copy2(place, backup, follow_symlinks=False)


def _restore(place: Path, backup: Path) -> None:
    original = read_file(backup)
    if original is None:
        place.unlink()
        return
    make_folder(place.parent)
    draft = draft_of(place)
    try:
        os.link(backup, draft, follow_symlinks=False)
    except OSError:
        write_draft(place, original)
    if not draft.is_symlink():
        with suppress(PermissionError):
            date_after(draft, place)
    draft.replace(place)
