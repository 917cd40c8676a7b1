"""What became of the patches that `stitch run` wrote into a folder: committed, or discarded."""

import contextlib
import os
from pathlib import Path

from stitch_action.errors import FixError
from stitch_action.git.command import Git
from stitch_action.git.diffs import FileDiff, split_diff
from stitch_action.report import history

MAX_COMMITS = 500  # looked through for one patch


def settle_local_patches(root: Path) -> None:
    """A patch is applied once a later commit or a stash holds it. It is turned down if none does,
    and the folder is again as it was before the patch."""
    git = Git(root)
    with contextlib.suppress(FixError):  # history never stops a fix
        for record in history.open_patches(root):
            files = split_diff(record.patch)
            if _was_committed(git, record, files):
                history.set_fate(record, "applied")
            elif _fits(git, record.patch) and not _fits(git, record.patch, "--reverse"):
                history.set_fate(record, "turned_down")


def _fits(git: Git, diff: str, *flags: str) -> bool:
    return git.attempt("apply", "--check", *flags, stdin=diff.encode()).returncode == 0


def _was_committed(git: Git, record: history.Record, files: list[FileDiff]) -> bool:
    earlier = ["--ignore-missing", f"^{record.written_on}"] if record.written_on else []
    since = f"--since={record.at[:19]}Z"
    commits = git.text("rev-list", "--all", f"-{MAX_COMMITS}", since, *earlier).split()
    changed = [file for file in files if file.hunks and "\n" not in file.path]
    return bool(commits) and all(_is_in_any(git, commits, file) for file in changed)


def _is_in_any(git: Git, commits: list[str], file: FileDiff) -> bool:
    asked = os.fsencode("".join(f"{commit}:{file.path}\n" for commit in commits))
    found = git.text("cat-file", "--batch-check=%(objectname)", stdin=asked).splitlines()
    blobs = git.read_objects(list({name for name in found if name.isalnum()}))
    texts = [blob.decode(errors="replace").replace("\r", "") for blob in blobs] or [""]
    sides = [(_without(hunk.lines, "+"), _without(hunk.lines, "-")) for hunk in file.hunks]
    return any(
        all(new in text and (old not in text or old in new) for old, new in sides) for text in texts
    )


def _without(lines: tuple[str, ...], sign: str) -> str:
    """One side of a hunk, as it stands in the file."""
    kept = (line[1:].partition("\n")[0] for line in lines if line[0] != sign)
    return "\n".join(kept).replace("\r", "")
