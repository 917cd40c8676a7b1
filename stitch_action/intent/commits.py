"""Asks git about many commits at once."""

import heapq
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from stitch_action.git.command import Git

FULL_SHA = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_RANGE = re.compile(r"(.*?)(\.\.\.?)(.*)")
_BATCH_SAFE = re.compile(r"[^\s\0]+")
# glibc gives memory back to the kernel after each diff, and faults it in again for the next. These
# are the largest values that it would choose by itself. Other C libraries ignore them.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**26)}


@dataclass(frozen=True)
class LoggedCommit:
    sha: str
    is_shallow_root: bool  # the oldest of a shallow clone: it seems to have written every line
    authored_at: int  # a rebase or an amend leaves this as it was
    committed: int
    message: str


class Range(NamedTuple):
    base: str
    dots: str
    tip: str


def split_range(text: str) -> Range | None:
    found = _RANGE.fullmatch(text.strip())
    return Range(found[1] or "HEAD", found[2], found[3] or "HEAD") if found else None


def as_input(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def resolve(git: Git, names: Iterable[str]) -> dict[str, str]:
    """The SHA of each name that is a commit here."""
    asked = [name for name in set(names) if _BATCH_SAFE.fullmatch(name) and ":" not in name]
    if not asked:
        return {}
    # In a partial clone, each commit that a rebase left behind would cost a fetch.
    local = git.with_env(GIT_NO_LAZY_FETCH="1")
    request = as_input(f"{name}^0" for name in asked)
    answers = local.attempt("cat-file", "--buffer", "--batch-check=%(objectname)", stdin=request)
    pairs = zip(asked, answers.stdout.decode(errors="replace").split("\n"), strict=False)
    return {name: sha for name, sha in pairs if FULL_SHA.fullmatch(sha)}


def log_of(git: Git, shas: Collection[str], *options: str) -> bytes:
    """`git log` of these commits alone."""
    if not shas:
        return b""
    plain = ("--no-walk=unsorted", "--stdin", "--no-color", "--no-show-signature", "--no-notes")
    return for_many_diffs(git).raw("log", *plain, *options, stdin=as_input(shas))


def for_many_diffs(git: Git) -> Git:
    """Versions of a file are wanted one after another, so filling a large cache is wasted time."""
    return git.with_setting("core.deltaBaseCacheLimit", "16m").with_env(**_KEEP_FREED_MEMORY)


def describe(git: Git, shas: Collection[str]) -> list[LoggedCommit]:
    records = log_of(git, shas, "-z", "--encoding=UTF-8", "--format=%H%n%P%n%at%n%ct%n%B")
    rows = [record.split("\n", 4) for record in records.decode(errors="replace").split("\0")[:-1]]
    has_root = not all(parents for _, parents, *_ in rows)
    shallow = has_root and git.text("rev-parse", "--is-shallow-repository") == "true"
    commits = []
    for sha, parents, *times, message in rows:
        authored, committed = (int(time or 0) for time in times)
        is_shallow_root = shallow and not parents
        commits.append(
            LoggedCommit(sha, is_shallow_root, min(authored, committed), committed, message)
        )
    return commits


def outside_history(git: Git, shas: Collection[str], tip: str) -> set[str]:
    """Those of `shas` that `tip` does not descend from."""
    if not shas:
        return set()
    listed = git.text("rev-list", "--stdin", stdin=as_input([*shas, f"^{tip}"]))
    return set(listed.split()).intersection(shas)


def expand(git: Git, ranges: Collection[Range]) -> dict[Range, list[str]]:
    """The commits in each range whose ends are here, from one walk of the history."""
    shas = resolve(git, (end for span in ranges for end in (span.base, span.tip)))
    if not shas:
        return {}
    walk = git.text(
        "rev-list", "--topo-order", "--parents", "--stdin", stdin=as_input(shas.values())
    )
    rows = [row.split() for row in walk.splitlines()]
    rank = {row[0]: index for index, row in enumerate(rows)}
    parents = [[rank[parent] for parent in row[1:]] for row in rows]
    expanded = {}
    for span in ranges:
        if span.base in shas and span.tip in shas:
            base, tip = rank[shas[span.base]], rank[shas[span.tip]]
            members = _between(parents, base, tip)
            if span.dots == "...":
                members += _between(parents, tip, base)
            expanded[span] = [rows[member][0] for member in members]
    return expanded


def _between(parents: list[list[int]], base: int, tip: int) -> list[int]:
    """What `tip` reaches and `base` does not. Commits are numbered children first."""
    waiting = sorted({base, tip})
    queued, wanted, members = {base, tip}, {tip} - {base}, []
    while wanted:
        commit = heapq.heappop(waiting)
        inside = commit in wanted
        if inside:
            wanted.remove(commit)
            members.append(commit)
        for parent in parents[commit]:
            if not inside:
                wanted.discard(parent)
            if parent not in queued:
                queued.add(parent)
                heapq.heappush(waiting, parent)
                if inside:
                    wanted.add(parent)
    return members
