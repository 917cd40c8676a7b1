"""Two ways to recognise a change: the hash of its whole diff, and a sample of its lines.

The hash finds the commit that carried a staged diff. The sample finds a change in whatever commit
a rebase, an amend or a squash made of it, even in a clone that never had the original.
"""

import hashlib
import os
import re
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor

from stitch_action.git.command import Git
from stitch_action.intent.commits import log_of
from stitch_action.intent.model import FOLDER

LineHashes = dict[str, set[str]]  # for each file, a short hash of each line that a change wrote

_MAX_PROCESSES = 4
_COMMITS_PER_PROCESS = 250
_USER_DIFF = ("--no-color", "--no-ext-diff")
# The same in every clone, whatever the user's settings.
_CANONICAL_DIFF = (
    *_USER_DIFF,
    *("-U0", "-M", "--no-prefix", "--no-textconv", "--diff-algorithm=myers"),
    "--inter-hunk-context=0",
)
_COMMIT = re.compile(rb"^commit ([0-9a-f]+)\n\n?", re.M)
# `re` skips ahead to a line break, but tries `^` at every byte.
_FILE = re.compile(rb"\n(?=diff --git |\Z)")
_BLOB_NAMES = re.compile(rb"\nindex ([0-9a-f]+)\.\.([0-9a-f]+)")
_ADDED = re.compile(rb"\n(\+.*)")
_CHANGED = re.compile(rb"\n([+-].*)")
_NEW_PATH = re.compile(rb"^\+\+\+ (.*?)\t?\n", re.M)
_IN_INTENT_LOG = re.compile(rb"diff --git (?:\w/)?" + re.escape(FOLDER.encode()) + b"/")
_ABBREVIATIONS = (*range(7, 13), 64)  # git shortens blob names less as a repository grows


def staged_fingerprint(git: Git) -> str | None:
    diff = git.raw("diff", "--staged", *_USER_DIFF)
    return hashlib.sha256(diff).hexdigest() if diff else None


def staged_line_hashes(git: Git) -> LineHashes:
    return _line_hashes(git.raw("diff", "--staged", *_CANONICAL_DIFF))


def as_staged(git: Git, shas: Collection[str]) -> Iterator[tuple[str, bytes]]:
    """Each commit, with what `git diff --staged` showed just before it."""
    return _diffs(git, shas, *_USER_DIFF, "--full-index")


def files_changed(git: Git, shas: Collection[str]) -> Iterator[tuple[str, set[str]]]:
    """Each commit, with its files, spelled as in `LineHashes`. git reads no file for this."""
    listed = log_of(git, shas, "--format=%x00%H", "--root", "--name-only", "--no-renames")
    for record in listed.decode(errors="replace").split("\0")[1:]:
        sha, *files = filter(None, record.split("\n"))
        yield sha, set(files)


def fingerprints_of(diff: bytes) -> Iterator[str]:
    """Each hash that one of those diffs may have had."""
    # Linking changes the stitch's file, which often joins the commit afterwards.
    variants = {diff}
    if _IN_INTENT_LOG.search(diff):
        variants.add(b"\n".join(p for p in _FILE.split(diff) if not _IN_INTENT_LOG.match(p)))
    for variant in variants:
        start, *parts = _BLOB_NAMES.split(variant)
        files = list(zip(parts[::3], parts[1::3], parts[2::3], strict=True))
        begun = hashlib.sha256(start)
        for length in _ABBREVIATIONS:
            digest = begun.copy()
            for old, new, rest in files:
                digest.update(b"\nindex %s..%s%s" % (old[:length], new[:length], rest))
            yield digest.hexdigest()


def lines_changed_in(diff: bytes, paths: Collection[str]) -> set[str]:
    """The hashes of all lines that one of those diffs adds to these files, or takes from them."""
    names = tuple(map(os.fsencode, paths))
    parts = (part for part in _FILE.split(diff) if part.partition(b"\n")[0].endswith(names))
    hunks = b"\n".join(part.partition(b"\n@@")[2] for part in parts)
    return _hashes_of(hunks, _CHANGED)


def line_hashes_of(
    git: Git, shas: Collection[str], paths: Collection[str] = ()
) -> dict[str, LineHashes]:
    """What each commit wrote, in `paths` if any are given."""
    patches = _diffs(git, shas, *_CANONICAL_DIFF, "--no-follow", "--", *paths)
    return {sha: _line_hashes(diff) for sha, diff in patches}


def line_hash(line: bytes) -> str | None:
    """A short hash of a diff's line, sign included; None if the line is too short to tell."""
    bare = b"".join(line.split())  # so that a new indent or line ending changes nothing
    return hashlib.sha256(bare).hexdigest()[:8] if len(bare) > 3 else None


def _diffs(git: Git, shas: Collection[str], *options: str) -> Iterator[tuple[str, bytes]]:
    def read(batch: list[str]) -> list[bytes]:
        return _COMMIT.split(log_of(git, batch, "--format=commit %H", "--root", "-p", *options))

    # Neighbours stay together: git builds each version of a file from the one beside it.
    count = min(os.cpu_count() or 1, _MAX_PROCESSES)
    listed, size = list(shas), max(_COMMITS_PER_PROCESS, len(shas) // (2 * count) + 1)
    batches = [listed[first : first + size] for first in range(0, len(listed), size)]
    with ThreadPoolExecutor(count) as pool:
        for parts in pool.map(read, batches):
            yield from zip(map(bytes.decode, parts[1::2]), parts[2::2], strict=True)


def _line_hashes(diff: bytes) -> LineHashes:
    line_hashes = {}
    for part in _FILE.split(diff):
        header, _, hunks = part.partition(b"\n@@")
        named = _NEW_PATH.search(header + b"\n")
        if not named or named[1] == b"/dev/null" or _IN_INTENT_LOG.match(part):
            continue
        if changed := _hashes_of(hunks, _ADDED) or _hashes_of(hunks, _CHANGED):
            line_hashes[named[1].decode(errors="replace")] = changed
    return line_hashes


def _hashes_of(hunks: bytes, lines: re.Pattern[bytes]) -> set[str]:
    return set(filter(None, map(line_hash, lines.findall(hunks))))
