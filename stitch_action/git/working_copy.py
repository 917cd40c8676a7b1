"""A workspace that starts as the user's folder, and never writes to it."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, cached_property
from pathlib import Path

from stitch_action.errors import FileChangedError, FixError
from stitch_action.git.changes import SUBMODULE, SYMLINK, File, FileChange
from stitch_action.git.command import Git, nul_separated
from stitch_action.git.disk_copy import DiskCopy
from stitch_action.git.files import MAX_FILE_BYTES, read_file, size_of
from stitch_action.git.listing import Listing
from stitch_action.git.scratch import scratch_checkout
from stitch_action.git.workspace import Snapshot, Workspace

QUICK_TO_COPY = 300  # files
_Edits = dict[str, File | None]


class WorkingCopy(Workspace):
    """Edits are kept in memory, on top of each file as it was first read. Files are copied to a
    scratch checkout only when a program has to work on them."""

    def __init__(
        self,
        root: Path,
        commands: Sequence[str] = (),
        *,
        folder: Path | None = None,
        copies_data: bool = False,
    ) -> None:
        """`commands` are the checks. With `folder`, nothing beside that subfolder is in the
        workspace. With `copies_data`, the scratch checkout gets untracked data too."""
        super().__init__(root, Git(folder or root.resolve()))
        self.listing = Listing.of(self.root, folder or self.root, self._git, commands)
        self._copies_data = copies_data
        self._originals: _Edits = {}
        self._edits: _Edits = {}
        self._snapshots: list[_Edits] = [{}]
        self._cleanup = ExitStack()
        self._near: tuple[str, ...] = ()
        self._partial_copy = cache(self._copy_near)
        self._indexed: _Edits | None = None  # the edits that the search's index holds

    def __exit__(self, *exception: object) -> None:
        with self._cleanup:
            super().__exit__(*exception)

    @property
    def patch(self) -> list[FileChange]:
        """All that differs from the user's files as they were read."""
        return self._between({}, self._edits)

    def snapshot(self) -> Snapshot:
        return self._remember(self._edits)

    def changes(self, since: Snapshot, until: Snapshot | None = None) -> list[FileChange]:
        return self._between(self._recall(since), self._recall(until or self.snapshot()))

    def restore(self, snapshot: Snapshot, only: Collection[str] | None = None) -> None:
        changes = self._between(self._edits, self._recall(snapshot))
        self._put([change for change in changes if only is None or change.path in only])

    def files(self) -> list[str]:
        paths = self._source | self._edits
        for deleted in (path for path, file in self._edits.items() if not file):
            del paths[deleted]
        return list(paths)

    def is_tracked(self, path: str) -> bool:
        return path in self.listing.modes

    def resolve(self, path: str) -> Path:
        place = super().resolve(path)
        if not place.is_relative_to(self.listing.git.cwd):
            raise FixError(f"{path} lies outside the source folder.")
        return place

    def exists(self, path: str) -> bool:
        path = os.path.normpath(path)
        return bool(self._edits[path]) if path in self._edits else super().exists(path)

    @contextmanager
    def narrowed(self, paths: Collection[str]) -> Iterator[bool]:
        is_slow_to_copy = (
            "_disk_copy" not in vars(self) and len(self.listing.source) > QUICK_TO_COPY
        )
        self._near = tuple(sorted(paths)) if is_slow_to_copy else ()
        try:
            yield bool(self._near)
        finally:
            self._near = ()

    @contextmanager
    def on_disk(self, *, whole: bool = True) -> Iterator[Path]:
        """The workspace as a scratch folder. What is changed there joins the edits. Unless it must
        be `whole`, it is as small as `narrowed` allows."""
        copy = self._partial_copy(self._near) if self._near and not whole else self._disk_copy
        for path in self._originals:
            if path in self._edits or copy.holds(path):
                copy.put(path, self._file(path))
        yield copy.root
        changed = {
            p: file for p, file in copy.changed_files().items() if not self._repository_of(p)
        }
        for path in changed.keys() - self._originals.keys():
            original = read_file(self.root / path)
            if original != changed[path] and not copy.matches_original(path):
                raise FileChangedError(f"{path} was saved while a tool worked on a copy of it.")
            self._originals[path] = original
        self._put([FileChange.of(path, self._file(path), file) for path, file in changed.items()])

    def adopt(self, changed: Iterable[str], created: Iterable[str]) -> list[FileChange]:
        """Takes as edits what was done in the user's folder itself during `on_disk`. A file that
        was not copied has no known original, so it is left out. So are logs and databases, which
        a running program may hold open."""
        copy = self._disk_copy
        originals = {path: read_file(copy.root / path) for path in changed if copy.holds(path)}
        originals |= dict.fromkeys(created)
        originals = {p: file for p, file in originals.items() if not self._is_output(p)}
        self._originals = originals | self._originals
        changes = [
            FileChange.of(p, self._originals[p], read_file(self.root / p)) for p in originals
        ]
        self._put(changes)
        return [change for change in changes if change.old != change.new]

    def _file(self, path: str) -> File | None:
        if path not in self._originals:
            self._originals[path] = read_file(self.root / path)
        return self._edits.get(path, self._originals[path])

    def _put(self, changes: Sequence[FileChange]) -> None:
        self._edits = self._with(self._edits, changes)

    def _is_output(self, path: str) -> bool:
        if path.endswith((".log", ".out")) or size_of(self.root / path) > MAX_FILE_BYTES:
            return True
        file = read_file(self.root / path)
        return file is not None and b"\0" in file.content

    def _is_ignored(self, path: str) -> bool:
        return bool(self.listing.ignored_among([path]))

    def _is_submodule(self, folder: str) -> bool:
        return self.listing.modes.get(folder) == SUBMODULE

    def _with(self, edits: _Edits, changes: Sequence[FileChange]) -> _Edits:
        edits = edits | {change.path: change.new for change in changes}
        return {path: file for path, file in edits.items() if file != self._originals[path]}

    def _between(self, before: _Edits, after: _Edits) -> list[FileChange]:
        sides = (
            (path, before.get(path, self._originals[path]), after.get(path, self._originals[path]))
            for path in sorted({*before, *after})
        )
        return [FileChange.of(path, old, new) for path, old, new in sides if old != new]

    def _remember(self, edits: _Edits) -> Snapshot:
        if edits not in self._snapshots:
            self._snapshots.append(edits)
        return Snapshot(str(self._snapshots.index(edits)))

    def _recall(self, snapshot: Snapshot) -> _Edits:
        return self._snapshots[int(snapshot)]

    def _git_for_search(self) -> Git:
        git = self._git.with_env(GIT_INDEX_FILE=str(self._store.path / "search"))
        if self._indexed != self._edits:
            self._fill_index(git)
        return git

    def _fill_index(self, git: Git) -> None:
        """git grep reads a file from the disk, but from the store if it is assumed unchanged."""
        git.raw("read-tree", self._store.tree_of(self._edits))
        edited = nul_separated(path for path, file in self._edits.items() if file)
        git.raw("update-index", "--assume-unchanged", "-z", "--stdin", stdin=edited)
        empty, modes = git.text("hash-object", "--stdin"), self.listing.modes
        rest = [p for p in self.listing.source if p not in self._edits and modes.get(p) != SYMLINK]
        entries = nul_separated([f"100644 {empty}\t{path}" for path in rest])
        git.raw("update-index", "-z", "--index-info", stdin=entries)
        self._indexed = self._edits

    def _copy_near(self, paths: tuple[str, ...]) -> DiskCopy:
        scratch = self._cleanup.enter_context(scratch_checkout(like=self.root))
        return DiskCopy(scratch, self.listing, near=paths)

    @cached_property
    def _source(self) -> dict[str, None]:
        return dict.fromkeys(self.listing.source)

    @cached_property
    def _disk_copy(self) -> DiskCopy:
        scratch = self._cleanup.enter_context(scratch_checkout(like=self.root))
        return DiskCopy(scratch, self.listing, with_data=self._copies_data)
