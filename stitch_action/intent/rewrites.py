"""Finds a linked change again after a rebase, an amend or a squash gave it another commit."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from stitch_action.git.command import Git
from stitch_action.intent import diffs
from stitch_action.intent.commits import FULL_SHA, LoggedCommit, describe, outside_history, resolve
from stitch_action.intent.model import Stitch

SAMPLE_SIZE = 32
_STORED = re.compile(r"([0-9a-f]+) (\d{1,12}) ([0-9a-f,]+) (.+)")


@dataclass(frozen=True)
class Sample:
    """Lines that a linked change wrote to one file."""

    source: str  # the commit or the fingerprint that was linked
    since: int  # no commit made before this can carry it
    path: str
    line_hashes: frozenset[str]
    complete: bool = True

    def to_text(self) -> str:
        hashes = ",".join(sorted(self.line_hashes)[:SAMPLE_SIZE])
        return f"{self.source} {self.since} {hashes} {self.path}"


def samples_of(source: str, since: int, files: diffs.LineHashes) -> list[Sample]:
    return [
        Sample(source, since, path, frozenset(line_hashes)) for path, line_hashes in files.items()
    ]


def sample_commits(git: Git, shas: Collection[str], paths: Collection[str] = ()) -> list[Sample]:
    written = diffs.line_hashes_of(git, shas, paths)
    return [
        sample
        for commit in describe(git, written)
        for sample in samples_of(commit.sha, commit.authored_at, written[commit.sha])
    ]


def stored_samples(stitch: Stitch) -> Iterator[Sample]:
    """The stitch's samples, without those of a link that was deleted by hand."""
    if not stitch.samples:
        return
    has_range = any(link["kind"] == "range" for link in stitch.links)
    named = {link["sha"] for link in stitch.links if link["kind"] == "commit"}
    named |= {fingerprint["value"] for fingerprint in stitch.fingerprints}
    for stored in filter(None, map(_STORED.fullmatch, stitch.samples)):
        source, since, line_hashes, path = stored.groups()
        if has_range or source in named:
            some = frozenset(line_hashes.split(","))
            yield Sample(source, int(since), path, some, complete=len(some) < SAMPLE_SIZE)


def samples_outside_history(
    git: Git,
    linked: Collection[str],
    stored: Collection[Sample],
    tip: str,
    paths: Collection[str],
) -> list[Sample]:
    """Samples of the `linked` commits that `tip` does not descend from, and the `stored` ones
    that no commit here can replace."""
    present = resolve(git, filter(FULL_SHA.fullmatch, linked)).keys()
    whole = sample_commits(git, outside_history(git, present, tip), paths)
    return whole + [s for s in stored if s.source not in present and (not paths or s.path in paths)]


def rewritten_commits(
    git: Git, samples: list[Sample], commits: Mapping[str, LoggedCommit], paths: Collection[str]
) -> Iterator[tuple[str, str, frozenset[str] | None]]:
    """For each sample, the one commit that wrote most of its lines to the same file, if any.

    Yields that commit, the sample's source and, where the commit holds other work too, the lines
    that are the source's.
    """
    earliest = min((sample.since for sample in samples), default=math.inf)
    late_enough = [sha for sha, commit in commits.items() if commit.committed >= earliest]
    written = diffs.line_hashes_of(git, late_enough, paths)
    writers = defaultdict(list)
    for sha, files in written.items():
        for path, line_hashes in files.items():
            for line_hash in line_hashes:
                writers[path, line_hash].append(sha)
    for sample in samples:
        shared = Counter(
            sha for line_hash in sample.line_hashes for sha in writers[sample.path, line_hash]
        )
        fits = [
            (-count, len(written[sha][sample.path]), commits[sha].committed, sha)
            for sha, count in shared.items()
            if 2 * count > len(sample.line_hashes) and commits[sha].committed >= sample.since
        ]
        if fits:
            _, size, _, sha = min(fits)
            is_shared = sample.complete and size > len(sample.line_hashes)
            yield sha, sample.source, sample.line_hashes if is_shared else None
