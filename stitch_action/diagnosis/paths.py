"""Resolves a path that a log prints to a file in the repository."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, lru_cache

from stitch_action.diagnosis.patterns import matches
from stitch_action.failures import Diagnosis, FailureInfo
from stitch_action.languages.frames import LIBRARY, frames_in

_MAX_DEPTH = 40
# Where GitHub's runners check a repository out: hosted, self-hosted, and in a container.
_WORKSPACE = re.compile(
    r"(?:/home/runner/work|/Users/runner/work|[A-Z]:/a|.*/_work|/__w)/([^/]+)/\1/"
)


@lru_cache(maxsize=1024)
def is_library(path: str) -> bool:
    """Whether a path, or a JVM frame's method, is in installed code and not the project's."""
    return bool(path) and matches(LIBRARY, path)


def tidy_path(path: str) -> str:
    return posixpath.normpath(path.removeprefix("file://").replace("\\", "/")) if path else ""


def base_name(path: str) -> str:
    return tidy_path(path).rpartition("/")[2]


def is_foreign(path: str) -> bool:
    """Whether a tidy path starts outside the folder that the tool ran in."""
    return path.startswith(("/", "../")) or path[1:3] == ":/"


class PathIndex:
    def __init__(self, files: Iterable[str]) -> None:
        self._files = set(files)
        self._by_suffix: dict[str, list[str]] = defaultdict(list)

    @cached_property
    def _unindexed(self) -> dict[str, list[str]]:
        """Files by base name, not yet in the suffix index. Most paths are exact and skip it."""
        by_name = defaultdict(list)
        for file in self._files:
            by_name[file.rpartition("/")[2]].append(file)
        return by_name

    def resolve(self, path: str, cwd: str = ".") -> str | None:
        """The file that `path` means, printed by a tool run in `cwd`. None if it is unclear."""
        path, cwd = tidy_path(path), tidy_path(cwd)
        top = _WORKSPACE.match(path)
        places = [posixpath.join(cwd, path), path[top.end() :] if top else path]
        if module := path.partition("site-packages/")[2]:  # tox tests a copy of the project
            places += [f"{cwd}/src/{module}", f"{cwd}/{module}"] if "/" in module else []
        for exact in map(tidy_path, places):
            if exact in self._files:
                return exact
        if is_library(path):
            return None
        for file in self._unindexed.pop(base_name(path), []):
            for suffix in _suffixes(file):
                self._by_suffix[suffix].append(file)
        # The log's path may have more in front (another machine's checkout), or less (a tool run
        # in a subfolder), or both (that subfolder, copied into a container). A folder that
        # is named like a secret is masked.
        for suffix in _suffixes(path):
            if suffix in self._files:
                return suffix
            found = self._by_suffix.get(suffix)
            if found and (suffix == path or is_foreign(path) or "***" in path):
                if len(found) > 1 and cwd != ".":
                    found = [file for file in found if file.startswith(f"{cwd}/")]
                return found[0] if len(found) == 1 else None
        return None


def _suffixes(path: str) -> list[str]:
    """The path's trailing parts, longest first."""
    parts = path.split("/")[-_MAX_DEPTH:]
    return ["/".join(parts[start:]) for start in range(len(parts))]


def resolve_paths(diagnosis: Diagnosis, files: Iterable[str], cwd: str = ".") -> Diagnosis:
    """With each failure's path as the repository spells it, where it has that file."""
    index = PathIndex(files)
    resolved, cause = (
        tuple(_placed(each, index, cwd) for each in diagnosis.failures),
        diagnosis.cause,
    )
    for old, new in zip(diagnosis.failures[:50], resolved, strict=False):
        cause = cause.replace(f" {old.place} ", f" {new.place} ") if old.place else cause
    return replace(diagnosis, failures=resolved, cause=cause)


def _placed(failure: FailureInfo, index: PathIndex, cwd: str) -> FailureInfo:
    """Where the repository lacks its file, the innermost frame that it has is the place."""
    if path := index.resolve(failure.file_path, cwd):
        return replace(failure, file_path=path)
    for frame in frames_in(failure.stack_trace) if failure.file_path else ():
        if not is_library(frame.package) and (path := index.resolve(frame.path, cwd)):
            return replace(failure, file_path=path, line_number=frame.line)
    return failure
