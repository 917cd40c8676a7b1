"""A private git directory, for making and applying diffs without writing to anyone's `.git`."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from stitch_action.git.changes import (
    SUBMODULE,
    SYMLINK,
    File,
    FileChange,
    changes_between,
    diff_between,
)
from stitch_action.git.command import THROWAWAY, Git, nul_fields, nul_separated
from stitch_action.git.temporary import temporary_folder

# Attributes by which a file's bytes on the disk differ from those in a commit.
_CONVERSIONS = ("filter", "ident", "working-tree-encoding")

Files = Mapping[str, File | None]


class ObjectStore:
    """It holds files byte for byte as they are on the disk, whatever `.gitattributes` says."""

    def __init__(self, root: Path, history: Git) -> None:
        """`history` is the repository that `root` belongs to. There may be none."""
        self._history = history
        self._cleanup = ExitStack()
        self.path = self._cleanup.enter_context(temporary_folder())
        hashing = history.attempt("rev-parse", "--show-object-format").stdout.decode().strip()
        self._has_history = bool(hashing)
        kind = f"--object-format={hashing or 'sha1'}"
        Git(self.path).raw("init", "-q", "--bare", "--template=", kind)
        (self.path / "info").mkdir()
        unset = "".join(f" -{name}" for name in _CONVERSIONS)
        (self.path / "info/attributes").write_text(f"* -text{unset}\n")
        self.git = Git(root, {"GIT_DIR": str(self.path), "GIT_WORK_TREE": str(root)}, THROWAWAY)

    def close(self) -> None:
        self._cleanup.close()

    def tree_of(self, files: Files) -> str:
        script = [b"commit refs/heads/files\nmark :1\ncommitter stitch <> 0 +0000\ndata 0\n"]
        for path, file in files.items():
            if file:
                quoted = b"".join(b"\\%03o" % byte for byte in os.fsencode(path))
                entry = b'M %s inline "%s"\n' % (file.mode.encode(), quoted)
                script.append(b"%sdata %d\n%s\n" % (entry, len(file.content), file.content))
        script.append(b"\nget-mark :1\n")
        return self.git.text("fast-import", "--quiet", "--force", stdin=b"".join(script))

    def diff(self, changes: Sequence[FileChange]) -> str:
        """For `git apply`, which compares a diff with each file as it would be committed."""
        changes = [c for c in changes if SUBMODULE not in (c.mode_before, c.mode_after)]
        if not changes:
            return ""
        converted = self.converted(change.path for change in changes)
        sides = ({c.path: c.old for c in changes}, {c.path: c.new for c in changes})
        before, after = (self.tree_of(self._committed(side, converted)) for side in sides)
        return diff_between(self.git, before, after)

    def apply(self, diff: str, read: Callable[[str], File | None]) -> list[FileChange] | None:
        """What a diff would change in the files that `read` gives. None if it does not fit."""
        patch = diff.encode(errors="surrogateescape")
        # Read backwards too, for the old names of renamed files.
        listings = (
            self.git.attempt("apply", "--numstat", "-z", way, stdin=patch).stdout
            for way in ("--no-reverse", "--reverse")
        )
        rows = nul_fields(b"".join(listings))
        files = {path: read(path) for path in (row.split("\t", 2)[2] for row in rows)}
        converted = self.converted(files)
        before = self.tree_of(self._committed(files, converted))
        git = self.git.with_env(GIT_INDEX_FILE=str(self.path / "applying"))
        git.raw("read-tree", before)
        if git.attempt("apply", "--cached", "--whitespace=nowarn", stdin=patch).returncode:
            return None
        patched = {c.path: c.new for c in changes_between(git, before, git.text("write-tree"))}
        patched = self._checked_out(patched, converted)
        return [FileChange.of(path, files[path], new) for path, new in patched.items()]

    def converted(self, paths: Iterable[str]) -> set[str]:
        """The paths whose bytes git changes on their way to and from a commit."""
        if not self._has_history:
            return set()
        asking = ("check-attr", "-z", "--stdin", *_CONVERSIONS)
        fields = self._history.fields(*asking, stdin=nul_separated(paths))
        values = zip(fields[::3], fields[2::3], strict=True)
        return {path for path, value in values if value not in ("unspecified", "unset")}

    def _committed(self, files: Files, converted: set[str]) -> Files:
        def clean(path: str, content: bytes) -> bytes:
            adding = ("hash-object", "-w", "--stdin", f"--path={path}")
            return self.git.raw("cat-file", "blob", self._converter.text(*adding, stdin=content))

        return _rewritten(files, converted, clean)

    def _checked_out(self, files: Files, converted: set[str]) -> dict[str, File | None]:
        def smudge(path: str, content: bytes) -> bytes:
            blob = self.git.text("hash-object", "-w", "--stdin", stdin=content)
            return self._converter.raw("cat-file", "--filters", f"--path={path}", blob)

        return _rewritten(files, converted, smudge)

    @property
    def _converter(self) -> Git:
        """The repository's own settings and attributes, on this store's objects."""
        return self._history.with_env(GIT_OBJECT_DIRECTORY=str(self.path / "objects"))


def _rewritten(
    files: Files, paths: set[str], rewrite: Callable[[str, bytes], bytes]
) -> dict[str, File | None]:
    return {
        path: File(file.mode, rewrite(path, file.content))
        if file and file.mode != SYMLINK and path in paths
        else file
        for path, file in files.items()
    }
