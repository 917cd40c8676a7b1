"""The stitches behind each line of a file."""

import os
import re
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from stitch_action.errors import FixError
from stitch_action.git.command import Git
from stitch_action.intent.attribution import attribute
from stitch_action.intent.commits import describe, for_many_diffs
from stitch_action.intent.diffs import line_hash
from stitch_action.intent.model import Stitch
from stitch_action.intent.store import Store
from stitch_action.redaction import redact_source

UNCOMMITTED = "0" * 40
_LINE = re.compile(rb"^([0-9a-f]{40,64}) \d+ (\d+).*\n(?:[^\t].*\n)*\t(.*)\n", re.M)
_FILENAME = re.compile(rb"\n(?:filename|previous [0-9a-f]+) (.*)")


@dataclass(frozen=True)
class BlameLine:
    line: int
    sha: str  # all zeros where the line is not committed
    stitch_ids: list[str]
    text: str
    titles: dict[str, str] = field(default_factory=dict)  # by id

    def to_dict(self) -> dict[str, Any]:
        return {"line": self.line, "sha": self.sha, "stitchIds": self.stitch_ids, "text": self.text}


def blame(
    git: Git,
    store: Store,
    read_stitches: Callable[[], Mapping[str, Stitch]],
    path: str,
    revision: str | None = None,
    only: Collection[int] = (),
) -> list[BlameLine]:
    """All lines of `path`, or `only` those, at a commit's SHA or else in the working tree.
    The stitches are read while git works."""
    with ThreadPoolExecutor(1) as pool:
        command = ("blame", "--porcelain", *filter(None, [revision]), "--", path)
        future = pool.submit(for_many_diffs(git).attempt, *command)
        stitches, done = read_stitches(), future.result()
    if done.returncode:
        return _never_committed(git, path, done.stderr.decode(errors="replace"))
    rows = [(sha.decode(), int(line), text) for sha, line, text in _LINE.findall(done.stdout)]
    texts = _readable(path, [text for _, _, text in rows])
    rows = [row for row in rows if not only or row[1] in only]
    commits = describe(git, {sha for sha, _, _ in rows if sha.strip("0")})
    if any(commit.is_shallow_root for commit in commits):
        store.warn("This clone is shallow, so older lines are unstitched: `git fetch --unshallow`.")
        commits = [commit for commit in commits if not commit.is_shallow_root]
    names = {path, *map(os.fsdecode, set(_FILENAME.findall(done.stdout)))}
    attributions = attribute(git, stitches, commits, revision or "HEAD", names)
    lines = []
    above: dict[str, str | None] = {}
    for sha, line, text in rows:
        # A blank line or a lone brace goes with the same commit's line above it.
        above[sha] = this = line_hash(b"+" + text) or above.get(sha)
        ids = {
            name
            for name, line_hashes in attributions.get(sha, ())
            if not (line_hashes and this) or this in line_hashes
        }
        titles = {name: stitches[name].title for name in sorted(ids)}
        lines.append(BlameLine(line, sha, list(titles), texts[line - 1], titles))
    return lines


def _never_committed(git: Git, path: str, error: str) -> list[BlameLine]:
    is_new = "no such path" in error or "no such ref: HEAD" in error
    if not is_new:
        raise FixError(f"git cannot blame {path}: {error.strip().removeprefix('fatal: ')}")
    file = git.cwd / path
    if file.is_symlink() or not file.is_file():
        raise FixError(f"There is no file {path} in this repository. Check the path.")
    content = file.read_bytes()
    texts = _readable(path, content.removesuffix(b"\n").split(b"\n")) if content else []
    return [BlameLine(line, UNCOMMITTED, [], text) for line, text in enumerate(texts, 1)]


def _readable(path: str, lines: list[bytes]) -> list[str]:
    source = b"\n".join(line.removesuffix(b"\r") for line in lines)
    return redact_source(source.decode("utf-8-sig", "replace"), path).split("\n")
