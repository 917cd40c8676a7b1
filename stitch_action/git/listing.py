"""Lists the files in a user's folder, and tells the source from the data that lies beside it."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from stitch_action.git.changes import SUBMODULE
from stitch_action.git.command import Git
from stitch_action.git.files import size_of
from stitch_action.git.ignores import ignored_among
from stitch_action.git.not_source import LITTER, holds_packages, is_environment

# Untracked files count as source up to these limits, the smallest groups first.
MAX_UNTRACKED_FILES = 5_000
MAX_UNTRACKED_BYTES = 20_000_000
# The limits where git tracks nothing, so that all the source is untracked.
MAX_FILES, MAX_BYTES = 200_000, 100_000_000
FEW_FILES = 1_000
# A folder with one of these is a cache, or leads programs back to the user's files by their paths.
_NEVER_COPIED = (".git", "CACHEDIR.TAG", "CMakeCache.txt", "build.ninja", "config.status")
_IGNORING = ("--exclude-standard", *(f"--exclude={pattern}" for pattern in LITTER))


@dataclass(frozen=True)
class Listing:
    """Only names and sizes are read. Paths are counted from `root`."""

    root: Path
    prefix: str  # the subfolder that is listed, with its slash; empty for all of `root`
    git: Git  # runs in that subfolder
    commands: Sequence[str]  # a path that one of them names is never taken for data

    @classmethod
    def of(cls, root: Path, folder: Path, fallback: Git, commands: Sequence[str]) -> "Listing":
        """`fallback` lists a folder that is in no repository, or in one that ignores it."""
        git = Git(folder).with_pathspec_magic()
        is_ignored = git.attempt("check-ignore", "-q", ".").returncode != 1
        if is_ignored and not (folder / ".git").exists():
            git = fallback.in_work_tree(folder).with_pathspec_magic()
        prefix = "" if folder == root else f"{folder.relative_to(root).as_posix()}/"
        return cls(root, prefix, git, commands)

    @cached_property
    def modes(self) -> dict[str, str]:
        """The mode of each tracked path."""
        rows = self.git.fields("ls-files", "-z", "--stage")
        return {self.prefix + row.partition("\t")[2]: row[:6] for row in rows}

    @cached_property
    def tracked(self) -> list[str]:
        return [path for path, mode in self.modes.items() if mode != SUBMODULE]

    @cached_property
    def source(self) -> list[str]:
        return [*self.tracked, *self.without_data(self.untracked())]

    def untracked(self) -> list[str]:
        """As they are now. Nested repositories and virtual environments are left out."""
        environments = tuple(p for p in self.untracked_folders if is_environment(self.root / p))
        found = self._others(*_IGNORING)
        return [path for path in found if path[-1] != "/" and not path.startswith(environments)]

    def ignored_files(self) -> list[str]:
        """Settings and built modules that lie among the source. Ignored folders are not entered."""
        loose = (path for path in self._ignored if not path.endswith(("/", ".pyc")))
        return [path for path in loose if not path.startswith(self.package_folders)]

    def files_of_ignored_folders(self) -> list[str]:
        """Of the small ones, such as a `bin/` of tools or a `dist/` that settings import."""
        skipped = self.package_folders
        folders = (p for p in self._ignored if p.endswith("/") and not p.startswith(skipped))
        found = (
            file.relative_to(self.root).as_posix()
            for folder in (self.root / p for p in folders if not p.endswith("__pycache__/"))
            for file in files_if_few(folder, _NEVER_COPIED) or ()
        )
        return [path for path in found if not path.startswith(skipped)]

    @cached_property
    def untracked_folders(self) -> list[str]:
        """The outermost folders that hold no tracked file, empty and ignored ones too."""
        return [path for path in self._others("--directory") if path.endswith("/")]

    @cached_property
    def package_folders(self) -> tuple[str, ...]:
        """Where packages are installed, as in `node_modules/`."""
        folders = {*self.untracked_folders, *(p for p in self._ignored if p.endswith("/"))}
        return tuple(path for path in sorted(folders) if holds_packages(self.root / path))

    def nested_files(self) -> list[str]:
        """The source of submodules, and of other repositories that lie in this one."""
        folders = [f"{path}/" for path, mode in self.modes.items() if mode == SUBMODULE]
        folders += [path for path in self._others(*_IGNORING) if path.endswith("/")]
        git = {path: Git(self.root / path) for path in folders}
        inner = [
            Listing(self.root, path, git[path], self.commands)
            for path in folders
            if os.path.lexists(self.root / path / ".git")
        ]
        return [path for each in inner for path in (*each.source, *each.nested_files())]

    def ignored_among(self, paths: Iterable[str]) -> set[str]:
        from pathspec import GitIgnoreSpec

        paths = list(paths)
        inside = (path.removeprefix(self.prefix) for path in paths)
        ignored = {self.prefix + path for path in ignored_among(self.git, inside)}
        return ignored | set(GitIgnoreSpec.from_lines(LITTER).match_files(paths))

    def without_data(self, paths: Sequence[str]) -> list[str]:
        """Files of one type in one top folder stay or go together."""
        groups = defaultdict[tuple[str, str], list[str]](list)
        kept = [path for path in paths if self._is_named(path)] if self._named else []
        for path in sorted(set(paths) - set(kept)):
            top, slash, _ = path.removeprefix(self.prefix).partition("/")
            groups[top if slash else "", posixpath.splitext(path)[1]].append(path)
        files_left = MAX_UNTRACKED_FILES if self.modes else MAX_FILES
        bytes_left = MAX_UNTRACKED_BYTES if self.modes else MAX_BYTES
        weighed = [
            (sum(size_of(f"{self.root}/{path}") for path in group), group)
            for group in groups.values()
            if len(group) <= files_left
        ]
        for size, group in sorted(weighed):
            if len(group) <= files_left and size <= bytes_left:
                files_left, bytes_left = files_left - len(group), bytes_left - size
                kept += group
        return kept

    def _is_named(self, path: str) -> bool:
        return f"{path}/".startswith(self._named)

    @cached_property
    def _named(self) -> tuple[str, ...]:
        places = (place for command in self.commands for place in named_in(command, self.git.cwd))
        inside = (p for p in places if p != self.git.cwd and p.is_relative_to(self.git.cwd))
        return tuple({f"{place.relative_to(self.root).as_posix()}/" for place in inside})

    @cached_property
    def _ignored(self) -> list[str]:
        return self._others("--ignored", "--directory", *_IGNORING)

    def _others(self, *options: str) -> list[str]:
        found = self.git.fields("ls-files", "-z", "--others", *options)
        return [self.prefix + path for path in found if path != "./"]


def files_if_few(folder: Path, unless: Sequence[str] = ()) -> list[Path] | None:
    """The files under `folder`. None if they are many, or if one of the names `unless` is there."""
    files: list[Path] = []
    count = 0
    for parent, folders, names in os.walk(folder):
        count += len(folders) + len(names)
        if count > FEW_FILES or not {*folders, *names}.isdisjoint(unless):
            return None
        files += (Path(parent, name) for name in names)
    return files


def is_program(file: Path) -> bool:
    return file.parent.name in ("bin", ".bin") and os.access(file, os.X_OK)


def named_in(command: str, cwd: Path) -> list[Path]:
    """The files and folders that a command's text mentions."""
    words = set(re.findall(r"[^\s'\"`;:,&|<>()=]+", command))
    places = (os.path.normpath(cwd / word) for word in words)
    return list(map(Path, filter(os.path.exists, places)))
