"""A patch, as whole files before and after, read from git's own diff."""

from dataclasses import dataclass
from typing import NamedTuple

from stitch_action.git.command import Git

ABSENT, REGULAR, EXECUTABLE, SYMLINK, SUBMODULE = "000000", "100644", "100755", "120000", "160000"


class File(NamedTuple):
    mode: str
    content: bytes


@dataclass(frozen=True)
class FileChange:
    path: str
    before: bytes | None  # None for a new file
    after: bytes | None  # None for a deleted one
    mode_before: str = REGULAR
    mode_after: str = REGULAR

    @classmethod
    def of(cls, path: str, old: File | None, new: File | None) -> "FileChange":
        modes = (file.mode if file else ABSENT for file in (old, new))
        return cls(path, old.content if old else None, new.content if new else None, *modes)

    @property
    def old(self) -> File | None:
        return None if self.before is None else File(self.mode_before, self.before)

    @property
    def new(self) -> File | None:
        return None if self.after is None else File(self.mode_after, self.after)


def changes_between(git: Git, before: str, after: str) -> list[FileChange]:
    """What differs between two trees or commits. A submodule's content is its commit id."""
    if before == after:
        return []
    fields = git.fields("diff-tree", "-r", "-z", "--no-renames", before, after)
    entries = [header.lstrip(":").split() for header in fields[::2]]
    sides = [(entry[side], entry[side + 2]) for entry in entries for side in (0, 1)]
    blobs = [name for mode, name in sides if mode not in (ABSENT, SUBMODULE)]
    contents = dict(zip(blobs, git.read_objects(blobs), strict=True))
    contents |= {name: name.encode() for mode, name in sides if mode == SUBMODULE}
    return [
        FileChange(path, contents.get(old), contents.get(new), old_mode, new_mode)
        for path, (old_mode, new_mode, old, new, _) in zip(fields[1::2], entries, strict=True)
    ]


def diff_between(git: Git, before: str, after: str, *paths: str) -> str:
    """The same as text for `git apply`. Bytes that aren't UTF-8 survive as surrogates."""
    # Whatever the user has set, each line starts with its sign.
    patch = git.with_setting("diff.suppressBlankEmpty", "false").raw(
        "diff-tree", "-r", "-p", "--binary", "--no-renames", before, after, "--", *paths
    )
    return patch.decode(errors="surrogateescape")
