"""Finds a repository's files by name, so that imports resolve with nothing installed or run."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from fnmatch import fnmatchcase
from functools import cache, cached_property, lru_cache

MAX_PACKAGES = 1000
_PACKAGE_NAME = re.compile(rb'"name"\s*:\s*"([@\w./-]+)"')


class FileIndex:
    def __init__(self, files: Collection[str], read: Callable[[str], bytes | None]) -> None:
        self._files, self._read = files, read
        self.ending_in = cache(self._ending_in)

    def __contains__(self, path: str) -> bool:
        return path in self._files

    def first_of(self, *paths: str) -> list[str]:
        """The first of these that exists, as a list of one."""
        return [path for path in map(posixpath.normpath, paths) if path in self._files][:1]

    def _ending_in(self, tail: str, near: str) -> list[str]:
        """The paths that end in `tail`, those that share most folders with `near` first."""
        named = self._by_name.get(posixpath.basename(tail), ())
        found = (path for path in named if f"/{path}".endswith(f"/{tail}"))
        return sorted(found, key=lambda p: (-len(posixpath.commonpath([p, near])), len(p), p))

    def nearest(self, tails: Iterable[str], near: str) -> list[str]:
        """The nearest path with the first of `tails` that any has, as a list of one."""
        return next(filter(None, (self.ending_in(tail, near)[:1] for tail in tails)), [])

    def in_folder(self, folder: str, suffix: str) -> list[str]:
        return sorted(path for path in self._by_folder.get(folder, ()) if path.endswith(suffix))

    @cached_property
    def node_packages(self) -> dict[str, str]:
        """The folder of each package.json, by the name that it gives its package."""
        paths = sorted(self._by_name.get("package.json", ()), key=len)[:MAX_PACKAGES]
        names = ((_PACKAGE_NAME.search(self._read(path) or b""), path) for path in reversed(paths))
        return {name[1].decode(): posixpath.dirname(path) or "." for name, path in names if name}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return self._grouped(2)

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        return self._grouped(0)

    def _grouped(self, part: int) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for path in self._files:
            groups[path.rpartition("/")[part]].append(path)
        return groups


@lru_cache(maxsize=4096)
def file_types(name: str) -> frozenset[str]:
    """The tags that `identify` has for a file's name, and its suffix, for those that it lacks."""
    from identify.extensions import EXTENSIONS, NAMES

    suffix = posixpath.splitext(name)[1]
    tags = NAMES.get(name) or EXTENSIONS.get(suffix[1:]) or set()
    return frozenset(tags | {suffix})


def matches(path: str, globs: Iterable[str]) -> bool:
    """Whether a glob matches the end of a path. In one with no slash, `*` stays in the name."""
    name = path.rpartition("/")[2]
    return any(
        fnmatchcase(f"/{path}", f"*/{glob}") if "/" in glob else fnmatchcase(name, glob)
        for glob in globs
        if _longest_literal(glob) in path  # compiling every glob would take far longer
    )


def matching(paths: Iterable[str], globs: Collection[str]) -> list[str]:
    """Those that `matches` accepts, quickly enough for all of a large project."""
    from ahocorasick_rs import BytesAhoCorasick

    find = BytesAhoCorasick([_longest_literal(g).encode() for g in globs]).find_matches_as_indexes
    return [path for path in paths if find(path.encode(errors="ignore")) and matches(path, globs)]


@cache
def _longest_literal(glob: str) -> str:
    return max(re.split(r"\[.*\]|[*?]", glob), key=len)
