"""A copy of the user's source in a scratch checkout, and what programs change in it."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from stitch_action.errors import FixError
from stitch_action.git.changes import SYMLINK, File
from stitch_action.git.command import Git, nul_fields, nul_separated
from stitch_action.git.files import (
    MAX_FILE_BYTES,
    make_folder,
    read_file,
    size_of,
    stamp_of,
    write_file,
)
from stitch_action.git.links import target_in_copy
from stitch_action.git.listing import Listing, is_program
from stitch_action.git.scratch import ScratchCheckout

# The repository's own settings that `git diff` and `git commit` go by.
_SETTINGS = r"^(core\.(autocrlf|eol|filemode|symlinks|ignorecase)$|filter\.|user\.(name|email)$)"


class DiskCopy:
    def __init__(
        self,
        scratch: ScratchCheckout,
        listing: Listing,
        *,
        with_data: bool = False,
        near: Collection[str] = (),
    ) -> None:
        """With `near`, only the folders that lead to those files are copied."""
        self.root, self._listing = scratch.root, listing
        source, ignored = listing.source, listing.ignored_files()
        if near:
            folders = {str(folder) for path in near for folder in PurePosixPath(path).parents}
            source = [path for path in source if (path.rpartition("/")[0] or ".") in folders]
            # Import sorters know the project's own packages by the folders at its top.
            for top in {"/".join(path.split("/", 2)[:-1]) for path in listing.source}:
                make_folder(self.root / top)
        if with_data:
            beside = [*{*listing.untracked()} - {*source}, *ignored]
        else:
            source = [p for p in source if size_of(f"{listing.root}/{p}") <= MAX_FILE_BYTES]
            beside = listing.without_data(ignored)
        if not near:
            built = listing.files_of_ignored_folders()
            programs = [path for path in built if is_program(listing.root / path)]
            beside = [*{*beside, *programs, *listing.without_data(built), *listing.nested_files()}]
        self._original_stamps = scratch.copy_from(listing.root, source)
        self._stamps = dict(self._original_stamps)
        rest = scratch.copy_from(listing.root, beside)
        for folder in (listing.prefix, *listing.untracked_folders):
            make_folder(self.root / folder)
        links = [path for path in (*self._stamps, *rest) if (self.root / path).is_symlink()]
        for path in links:
            self._write(path, read_file(self.root / path))
        self._stamps |= {path: stamp_of(self.root / path) for path in links if self.holds(path)}
        scratch.add_repository(Git(listing.root), share_objects=True)
        if listing.modes and not near:
            self._match_git_status()

    def put(self, path: str, file: File | None) -> None:
        place = self.root / path
        if place.parent.resolve() != place.parent:  # it would be written to the user's folder
            raise FixError(f"{path} lies among installed packages, so no patch can hold it.")
        self._write(path, file)
        self._stamps[path] = stamp_of(place)

    def changed_files(self) -> dict[str, File | None]:
        """The source files that were changed, deleted or created since the last look."""
        now = {
            path: stamp_of(f"{self.root}/{path}") for path in [*self._stamps, *self._new_files()]
        }
        changed = [path for path, stamp in now.items() if stamp != self._stamps.get(path)]
        self._stamps = now
        small = (path for path in changed if size_of(self.root / path) <= MAX_FILE_BYTES)
        return {path: read_file(self.root / path) for path in small}

    def holds(self, path: str) -> bool:
        return path in self._stamps

    def matches_original(self, path: str) -> bool:
        """Whether the user's file is still the one that was copied."""
        return stamp_of(self._listing.root / path) == self._original_stamps.get(path)

    def _write(self, path: str, file: File | None) -> None:
        if file and file.mode == SYMLINK:
            target = target_in_copy(self._listing.root, self.root, path, os.fsdecode(file.content))
            file = File(SYMLINK, os.fsencode(target))
        if read_file(self.root / path) != file:
            write_file(self.root / path, file)

    def _match_git_status(self) -> None:
        """A check that ends in `git diff --exit-code` must not see what only the copy changed."""
        git, listing = Git(self.root), self._listing
        found = listing.git.attempt("config", "--local", "-z", "--get-regexp", _SETTINGS).stdout
        for setting in nul_fields(found):
            key, has_value, value = setting.partition("\n")
            git.attempt("config", key, value if has_value else "true")
        left_out = (p for p in listing.tracked if not self.holds(p))
        unlike = [p for p in left_out if os.path.lexists(f"{listing.root}/{p}")]
        unlike += [
            path
            for path, stamp in self._stamps.items()
            if stamp != self._original_stamps[path] and path in listing.modes
        ]
        if unlike:
            marking = ("update-index", "--assume-unchanged", "-z", "--stdin")
            git.attempt(*marking, stdin=nul_separated(unlike))

    def _new_files(self) -> Iterator[str]:
        """A level at a time, so that an ignored folder is never entered."""
        known = {path[: path.rfind("/") + 1] for path in self._stamps}
        folders = [self._listing.prefix]
        while folders:
            found = [path for folder in folders for path in self._unknown_in(folder)]
            ignored = self._listing.ignored_among(path for path in found if path not in known)
            folders = [path for path in found if path.endswith("/") and path not in ignored]
            yield from (path for path in found if path[-1] != "/" and path not in ignored)

    def _unknown_in(self, folder: str) -> Iterator[str]:
        with os.scandir(self.root / folder) as entries:
            for entry in entries:
                path = folder + entry.name
                if path in self._stamps or entry.name == ".git":
                    continue
                if entry.is_dir(follow_symlinks=False):
                    yield f"{path}/"
                elif not os.path.lexists(Path(self._listing.root, path)):  # else it is not source
                    yield path
