"""Finds the stitches linked to each commit, with a fixed number of git processes."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from stitch_action.git.command import Git
from stitch_action.intent import diffs, rewrites
from stitch_action.intent.commits import LoggedCommit, expand, resolve, split_range
from stitch_action.intent.model import ID, Stitch

# Anywhere in the message: a squash indents the old messages, or lists them one after another.
_TRAILER = re.compile(r"^[ \t*>-]*Stitch-Id[ \t]*:(.*)", re.M | re.I)
_SHORT_SHA = re.compile(r"[0-9a-f]{4,39}")
_PINNED_TIP = re.compile(r"[0-9a-f]{7,}[~^\d]*")


class Attribution(NamedTuple):
    stitch_id: str
    line_hashes: frozenset[str] | None = None  # the lines that it covers, if not the whole commit


def attribute(
    git: Git,
    stitches: Mapping[str, Stitch],
    commits: Collection[LoggedCommit],
    tip: str,
    paths: Collection[str] = (),
) -> dict[str, list[Attribution]]:
    """The stitches of each of `commits` in the history of `tip`, limited to any `paths`."""
    if not stitches or not commits:
        return {}
    by_sha = {commit.sha: commit for commit in commits}
    owners = defaultdict(set)  # of each linked commit and each fingerprint
    for source, stitch_id in (*_commit_links(git, stitches), *_range_links(git, stitches, by_sha)):
        owners[source].add(stitch_id)
    fingerprints, stored = set(), set()
    for stitch in stitches.values():
        for fingerprint in (entry["value"].lower() for entry in stitch.fingerprints):
            owners[fingerprint].add(stitch.id)
            fingerprints.add(fingerprint)
        for sample in rewrites.stored_samples(stitch):
            owners[sample.source].add(stitch.id)
            stored.add(sample)

    attributions = {commit.sha: _named_in(commit, stitches) for commit in commits}
    in_order = sorted(commits, key=lambda commit: commit.committed)
    with_diff = {commit.sha: commit for commit in in_order if not commit.is_shallow_root}
    exact = [(sha, sha) for sha in by_sha]
    changed: dict[str, set[str]] = {}
    for sha, diff in diffs.as_staged(git, _may_match(git, with_diff, fingerprints, stored)):
        exact += ((sha, source) for source in diffs.fingerprints_of(diff) if source in owners)
        changed[sha] = diffs.lines_changed_in(diff, paths)
    for sha, source in exact:
        attributions[sha] += map(Attribution, sorted(owners.pop(source, ())))
    unmatched = [sample for sample in stored if sample.source in owners]
    linked = owners.keys() - fingerprints
    lost = rewrites.samples_outside_history(git, linked, unmatched, tip, paths)
    # A second diff is wasted on a commit that was seen to have none of their lines.
    wanted = {line_hash for sample in lost for line_hash in sample.line_hashes}
    for sha in (sha for sha, lines in changed.items() if lines and lines.isdisjoint(wanted)):
        del with_diff[sha]
    for sha, source, line_hashes in rewrites.rewritten_commits(git, lost, with_diff, paths):
        attributions[sha] += (
            Attribution(stitch_id, line_hashes) for stitch_id in sorted(owners[source])
        )
    return attributions


def _may_match(
    git: Git, shas: Collection[str], fingerprints: set[str], samples: set[rewrites.Sample]
) -> Collection[str]:
    """The commits worth a diff: those that change every file in some fingerprint's samples."""
    if not fingerprints:
        return ()
    files = defaultdict(set)
    for sample in samples:
        files[sample.source].add(sample.path)
    if not fingerprints <= files.keys():  # other programs store no samples
        return shas
    by_first_file = defaultdict(list)
    for fingerprint in fingerprints:
        by_first_file[min(files[fingerprint])].append(files[fingerprint])
    return [
        sha
        for sha, changed in diffs.files_changed(git, shas)
        if any(named <= changed for file in changed for named in by_first_file.get(file, ()))
    ]


def _named_in(commit: LoggedCommit, stitches: Mapping[str, Stitch]) -> list[Attribution]:
    named = ID.findall(" ".join(_TRAILER.findall(commit.message)))
    return [Attribution(stitch_id) for stitch_id in named if stitch_id in stitches]


def _commit_links(git: Git, stitches: Mapping[str, Stitch]) -> list[tuple[str, str]]:
    links = [
        (link["sha"].lower(), stitch.id)
        for stitch in stitches.values()
        for link in stitch.links
        if link["kind"] == "commit"
    ]
    full_shas = resolve(git, (sha for sha, _ in links if _SHORT_SHA.fullmatch(sha)))
    return [(full_shas.get(sha, sha), stitch_id) for sha, stitch_id in links]


def _range_links(
    git: Git, stitches: Mapping[str, Stitch], by_sha: Mapping[str, LoggedCommit]
) -> Iterator[tuple[str, str]]:
    links = [
        (span, stitch)
        for stitch in stitches.values()
        for link in stitch.links
        if link["kind"] == "range" and (span := split_range(link["range"]))
    ]
    members = expand(git, {span for span, _ in links})
    for span, stitch in links:
        # Other programs store `main..HEAD` as it was typed. It cannot have meant later commits.
        is_fixed, written = _PINNED_TIP.fullmatch(span.tip), stitch.updated_at.timestamp()
        for sha in members.get(span, ()):
            if is_fixed or (sha in by_sha and by_sha[sha].authored_at <= written):
                yield sha, stitch.id
