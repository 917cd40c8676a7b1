"""The files that a repair reads and edits. They are never the user's own."""

import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NewType, Self

from stitch_action.errors import FixError
from stitch_action.git.changes import REGULAR, File, FileChange
from stitch_action.git.command import Git
from stitch_action.git.files import MAX_FILE_BYTES, size_of
from stitch_action.git.ignores import with_ignore_rules
from stitch_action.git.not_source import DEPENDENCY_FOLDERS
from stitch_action.git.store import ObjectStore

MAX_NAME_BYTES = 255
Snapshot = NewType("Snapshot", str)  # equal for equal files


class Workspace(ABC):
    """Files whose every change can be seen and undone, byte for byte. Ignored files and
    submodules are no part of it."""

    def __init__(self, root: Path, history: Git | None = None) -> None:
        """`history` is the repository that `root` was checked out from, if not its own `.git`."""
        self.root = root.resolve()
        self.history = history or Git(self.root)
        self._store = ObjectStore(self.root, self.history)
        self._git = with_ignore_rules(self._store, self.history)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._store.close()

    @abstractmethod
    def snapshot(self) -> Snapshot: ...

    @abstractmethod
    def changes(self, since: Snapshot, until: Snapshot | None = None) -> list[FileChange]: ...

    @abstractmethod
    def restore(self, snapshot: Snapshot, only: Collection[str] | None = None) -> None:
        """Puts back the files that differ from `snapshot`, or `only` those named."""

    @abstractmethod
    def files(self) -> list[str]:
        """Every path that is tracked, or new and not ignored."""

    @abstractmethod
    def is_tracked(self, path: str) -> bool:
        """Whether git knew the file before the repair began."""

    @abstractmethod
    def _git_for_search(self) -> Git:
        """A git whose index holds all the `files`, as they are now."""

    @abstractmethod
    def _file(self, path: str) -> File | None: ...

    @abstractmethod
    def _put(self, changes: Sequence[FileChange]) -> None: ...

    @abstractmethod
    def _is_ignored(self, path: str) -> bool: ...

    @abstractmethod
    def _is_submodule(self, folder: str) -> bool: ...

    @contextmanager
    def narrowed(self, paths: Collection[str]) -> Iterator[bool]:
        """Lets tools see only the folders that lead to `paths`, where that saves much copying.
        Yields whether it does."""
        yield False

    def diff(self, since: Snapshot, until: Snapshot | None = None) -> str:
        return self.diff_of(self.changes(since, until))

    def diff_of(self, changes: Sequence[FileChange]) -> str:
        return self._store.diff(changes)

    def apply(self, diff: str) -> bool:
        """Applies all of a diff or none of it."""
        try:
            changes = self._store.apply(diff, self._editable)
        except FixError:
            return False
        self._put(changes or [])
        return changes is not None

    def search(self, *grep_arguments: str) -> str:
        """The output of `git grep` over the `files`."""
        plain = ("--no-color", "--no-line-number", "--no-column")  # whatever the user has set
        done = self._git_for_search().attempt("grep", "-I", *plain, *grep_arguments)
        return done.stdout.decode(errors="replace")

    def matching(self, globs: Iterable[str]) -> list[str]:
        """The paths that match, as in `.gitignore`. Ignored files count, but not dependencies."""
        wanted = [f"--exclude={glob.removeprefix('./')}" for glob in globs]
        skipped = [f":(exclude,glob)**/{name}/**" for name in DEPENDENCY_FOLDERS]
        asking = self._git.with_pathspec_magic()
        return asking.fields("ls-files", "-z", "-c", "-o", "--ignored", *wanted, "--", *skipped)

    def resolve(self, path: str) -> Path:
        """The real place of `path`, which must lie in the folder and outside any `.git`."""
        place = Path(os.path.realpath(self.root / path.replace("\0", "")))
        if not place.is_relative_to(self.root):
            raise FixError(f"{path} lies outside the checkout.")
        if any(part.lower() == ".git" for part in place.relative_to(self.root).parts):
            raise FixError(f"{path} lies inside .git.")
        return place

    def exists(self, path: str) -> bool:
        """Whether there is a file or a folder of that name."""
        return os.path.exists(self.root / path)  # noqa: PTH110 - takes any text without raising

    def read(self, path: str) -> bytes | None:
        """A file's bytes; None if there is no such file inside the folder, or it is too large."""
        try:
            place = self.resolve(path)
            if size_of(place) > MAX_FILE_BYTES:
                return None
            file = self._file(place.relative_to(self.root).as_posix())
        except (FixError, OSError):
            return None
        return file.content if file else None

    def write(self, path: str, content: bytes | None) -> None:
        """Writes through a link, and keeps the mode. None deletes the file."""
        real = self.resolve(path).relative_to(self.root).as_posix()
        old = self._editable(real)
        if any(folder.is_file() for folder in (self.root / real).parents):
            raise FixError(f"{path} would lie inside a file.")
        new = None if content is None else File(old.mode if old else REGULAR, content)
        self._put([FileChange.of(real, old, new)])

    def _editable(self, path: str) -> File | None:
        """The file as it is now, if a patch may change it."""
        place = self.root / path
        if self.resolve(os.path.dirname(path)) != place.parent:  # noqa: PTH120 - keeps ".."
            raise FixError(f"{path} lies behind a link.")
        if folder := self._repository_of(path):
            raise FixError(f"{path} belongs to the repository in {folder}. Fix it there.")
        if not self.is_tracked(path) and self._is_ignored(path):
            raise FixError(f"{path} is ignored by git, so no patch can hold it.")
        if size_of(place) > MAX_FILE_BYTES:
            raise FixError(f"{path} is too large to edit.")
        if any(len(os.fsencode(name)) > MAX_NAME_BYTES for name in place.parts):
            raise FixError(f"{path} has a name that is too long.")
        try:
            if place.is_dir() and not place.is_symlink():
                raise FixError(f"{path} is a folder.")
            return self._file(path)
        except OSError as error:
            raise FixError(f"{path} cannot be read: {error.strerror}.") from None

    def _repository_of(self, path: str) -> str | None:
        """The submodule or nested repository that `path` lies in, if any."""
        folders = (folder.as_posix() for folder in Path(path).parents[:-1])
        nested = (f for f in folders if self._is_submodule(f) or self.exists(f"{f}/.git"))
        return next(nested, None)
