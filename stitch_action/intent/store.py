"""The `.stitch/` folder. It comes from a checkout, so no link in it is followed."""

import logging
import os
import secrets
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stitch_action.errors import FixError
from stitch_action.git.files import give_owner
from stitch_action.intent.model import FOLDER, ID, STITCHES, Stitch, path_of
from stitch_action.intent.parsing import MAX_FILE_BYTES, Document, MalformedError, parse

Warn = Callable[[str], None]
log_warning: Warn = logging.getLogger("stitch_action.intent").warning

MAX_LOG_BYTES = 100_000_000
_LOCK_SECONDS = 60
_PERSONAL = ("current", ".lock", "*.tmp")


class Store:
    def __init__(self, root: Path, warn: Warn = log_warning) -> None:
        self.root = root
        self.folder = root / FOLDER
        self.warn = warn

    @property
    def exists(self) -> bool:
        return self.folder.is_dir() and not self._has_linked_folder()

    def create(self) -> None:
        """Makes whatever is missing."""
        if self._has_linked_folder():
            raise self._missing_error()
        self._make_folder(self.folder)
        self._make_folder(self.root / STITCHES)
        self._ignore_personal_files()
        if not os.path.lexists(self.folder / "current"):
            self.set_current(None)

    def require(self) -> None:
        if not self.exists:
            raise self._missing_error()

    def content(self, stitch_id: str) -> bytes:
        self.require()
        if not ID.fullmatch(stitch_id):
            raise FixError(f"{stitch_id[:80]!r} is not a stitch's id. `stitch list` shows them.")
        try:
            return read_plain(self.root / path_of(stitch_id))
        except FileNotFoundError:
            raise FixError(f"There is no stitch {stitch_id}. `stitch list` shows them.") from None

    def read(self, stitch_id: str) -> Document:
        return parse(stitch_id, self.content(stitch_id))

    def read_all(self) -> dict[str, Stitch]:
        """Every stitch, oldest first. Each file that can't be read is named in a warning."""
        self.require()
        folder, stitches, size = self.root / STITCHES, [], 0
        for name in sorted(entry.name for entry in os.scandir(folder)) if folder.is_dir() else ():
            if not name.endswith(".md") or name.startswith("."):
                continue
            try:
                if not ID.fullmatch(name[:-3]):
                    raise MalformedError(name[:-3], 1, "its name must be like S-20270131-0a1b.md")
                content = read_plain(f"{folder}/{name}")
                size += len(content)
                stitches.append(parse(name[:-3], content).stitch)
            except (FixError, OSError) as error:
                self.warn(f"{error} Left out.")
            if size > MAX_LOG_BYTES:
                raise FixError(f"{STITCHES} holds over {MAX_LOG_BYTES:,} bytes. Archive some.")
        return {stitch.id: stitch for stitch in sorted(stitches, key=lambda s: s.created_at)}

    def write(self, document: Document) -> None:
        self._replace(self.root / document.stitch.path, document.text.encode())

    @contextmanager
    def reserving(self, stitch_id: str) -> Iterator[bool]:
        """Whether the id is free. If it is, nobody else can take it before the block ends."""
        self._make_folder(self.root / STITCHES)
        claim = self.root / STITCHES / f".{stitch_id}.tmp"
        try:
            claim.touch(exist_ok=False)
        except FileExistsError:
            yield False
            return
        try:
            yield not os.path.lexists(self.root / path_of(stitch_id))
        finally:
            claim.unlink()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Locks the whole log for a read and a write, since a cycle spans several files."""
        from filelock import FileLock, Timeout

        self.require()
        self._ignore_personal_files()
        path = self.folder / ".lock"
        if path.is_symlink():
            raise FixError(f"{FOLDER}/.lock is a symbolic link. Delete it.")
        try:
            with FileLock(path, timeout=_LOCK_SECONDS):
                give_owner(path, self.folder.stat())
                yield
        except Timeout:
            raise FixError(f"Another process keeps {FOLDER}/ locked. Try again.") from None

    def current(self) -> str | None:
        self.require()
        try:
            text = read_plain(self.folder / "current").decode("utf-8-sig", "replace").strip()
        except FileNotFoundError:
            return None
        if text and not ID.fullmatch(text):
            raise FixError(f"{FOLDER}/current holds no id. Run `stitch switch ID`.")
        return text or None

    def set_current(self, stitch_id: str | None) -> None:
        self._ignore_personal_files()
        self._replace(self.folder / "current", (stitch_id or "").encode())

    def _ignore_personal_files(self) -> None:
        path = self.folder / ".gitignore"
        rules = read_plain(path).splitlines() if os.path.lexists(path) else []
        if missing := [rule for rule in map(str.encode, _PERSONAL) if rule not in rules]:
            self._replace(path, b"\n".join([*rules, *missing, b""]))

    def _replace(self, path: Path, content: bytes) -> None:
        """Writes atomically: a reader sees the old file or the new one, even after a crash."""
        draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
        try:
            with draft.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if path.is_file() and not path.is_symlink():
                draft.chmod(path.stat().st_mode & 0o777)
            give_owner(draft, path.parent.stat())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def _make_folder(self, path: Path) -> None:
        with suppress(FileExistsError):
            path.mkdir()
            give_owner(path, path.parent.stat())

    def _has_linked_folder(self) -> bool:
        paths = (self.folder, self.root / STITCHES)
        return any(path.is_symlink() or path.is_file() for path in paths)

    def _missing_error(self) -> FixError:
        if self._has_linked_folder():
            return FixError(f"{FOLDER} and {STITCHES} must be real folders, not links or files.")
        return FixError("This repository has no intent log. Run `stitch init`.")


def read_plain(path: Path | str) -> bytes:
    """A regular file's bytes, up to one more than a stitch may have."""
    if not stat.S_ISREG(os.lstat(path).st_mode):
        raise FixError(f"{path} is a link or a folder, not a plain file.")
    descriptor = os.open(path, os.O_RDONLY)  # a file object for each of thousands is slow
    try:
        return os.read(descriptor, min(os.fstat(descriptor).st_size, MAX_FILE_BYTES + 1))
    finally:
        os.close(descriptor)
