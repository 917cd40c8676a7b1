"""The change that is suspected of a failure: the author's branch and uncommitted work, or else the
latest commits."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from stitch_action.git.changes import FileChange
from stitch_action.git.command import Git, nul_fields
from stitch_action.git.files import size_of
from stitch_action.redaction import is_source_code
from stitch_action.repair.patch import PatchState
from stitch_action.repair.sources import MAX_SOURCE_BYTES, is_prose
from stitch_action.repair.task import Branch, RepairTask

MAX_PATHS_AT_ONCE = 500
MAX_COMMITS = 100
MAX_PROSE_COMMITS = 10
_MAIN_BRANCHES = [
    f"refs/{place}/{name}"
    for place in ("heads", "remotes/*")
    for name in ("HEAD", "main", "master", "trunk", "develop")
]
# Of the branch that is checked out, only what was pushed is shared.
_SHARED_TIP = (
    "%(if)%(HEAD)%(then)%(if)%(upstream)%(then)%(upstream)%(else)%(objectname)%(end)"
    "%(else)%(objectname)%(end)"
)


@dataclass(frozen=True)
class Change:
    """What differs between a commit and a later one."""

    name: str  # as the subject of a sentence: "the branch"
    before: str
    after: str | None  # None for the working tree, without stitch's patch
    paths: list[str]


class Suspect:
    """Asks git only when it is asked, so a repair that needs no model pays nothing."""

    def __init__(self, task: RepairTask, patch: PatchState) -> None:
        self._task, self._patch = task, patch
        self.history = task.workspace.history

    @cached_property
    def branch(self) -> Branch | None:
        """None outside git, and where the task names the suspect commits itself."""
        if self._task.suspect:
            return None
        return self._task.branch() if self._task.branch else _local_branch(self.history)

    @cached_property
    def authors_work(self) -> list[Change]:
        """What is not on the default branch yet: the branch's commits, then uncommitted work."""
        branch, work = self.branch, []
        if branch and branch.merge_base not in ("", branch.tip):
            work.append(self._between("the branch", branch.merge_base, branch.tip))
        if branch and not self._task.branch and self.history.cwd == self._task.workspace.root:
            work.append(Change("the uncommitted work", branch.tip, None, self._uncommitted(branch)))
        return [change for change in work if change.paths]

    @property
    def whole_work(self) -> Change | None:
        """`authors_work` as one change."""
        work = self.authors_work
        paths = sorted({path for change in work for path in change.paths})
        return Change(work[0].name, work[0].before, work[-1].after, paths) if work else None

    @cached_property
    def change(self) -> Change | None:
        """All that is under suspicion."""
        if self._task.suspect:
            return self._between("the failing commit", *self._task.suspect)
        work = self.whole_work
        if work and (self.authors_work[0].after or not all(map(is_prose, work.paths))):
            return work
        return self._latest_commits(self.branch.tip) if self.branch else None

    @property
    def pushed(self) -> Change | None:
        """`change`, where it was pushed. On the default branch that is the author's work."""
        if not self.branch:
            return None
        holding = ("for-each-ref", "--count=1", "--contains", self.branch.tip, "refs/remotes")
        return self.change if self._task.branch or self.history.text(*holding) else None

    @property
    def revision(self) -> str | None:
        """The commit whose lines a model is shown; None for the working tree."""
        return self._task.suspect[1] if self._task.suspect else None

    def commits(self, paths: Collection[str] = ()) -> list[str]:
        """The latest commits of the change, or those among them that touch `paths`."""
        if self.change is None:
            return []
        span = f"{self.change.before}..{self.change.after or 'HEAD'}"
        listed = self.history.attempt(
            "rev-list", f"-{MAX_COMMITS}", "--no-merges", span, "--", *paths
        )
        return listed.stdout.decode().split()

    def files(self, change: Change, paths: Sequence[str]) -> list[FileChange]:
        """Both sides of these paths, less links, submodules and files that are too large."""
        olds = _contents(self.history, change.before, paths)
        if change.after:
            news = _contents(self.history, change.after, paths)
        else:
            news = self._working_files(paths)
        return [FileChange(p, olds[p], news[p]) for p in paths if p in olds and p in news]

    def _between(self, name: str, before: str, after: str) -> Change:
        return Change(name, before, after, _changed(self.history, before, after))

    def _latest_commits(self, tip: str) -> Change | None:
        """Back to the last commit that changed more than prose."""
        change = None
        for count in range(1, MAX_PROSE_COMMITS + 1):
            if not (before := self.history.commit_of(f"{tip}~{count}")):
                break
            name = "the last commit" if count == 1 else f"the last {count} commits"
            change = self._between(name, before, tip)
            if not all(map(is_prose, change.paths)):
                break
        return change

    def _uncommitted(self, branch: Branch) -> list[str]:
        workspace, unpatched = self._task.workspace, self._unpatched()
        new = (p for p in workspace.files() if not workspace.is_tracked(p) and is_source_code(p))
        # The files on disk may hold stitch's own patch, which is not under suspicion.
        committed = _contents(self.history, branch.tip, list(unpatched))
        paths = {*_changed(self.history, branch.tip), *new} - unpatched.keys()
        return sorted(paths | {path for path, old in committed.items() if old != unpatched[path]})

    def _working_files(self, paths: Sequence[str]) -> dict[str, bytes | None]:
        """A link is left out, since it may lead to a file that no model may see."""
        workspace = self._task.workspace
        places = {path: workspace.root / path for path in paths}
        plain = (
            path
            for path, place in places.items()
            if Path(os.path.realpath(place)) == place and size_of(place) <= MAX_SOURCE_BYTES
        )
        return {path: workspace.read(path) for path in plain} | self._unpatched()

    def _unpatched(self) -> dict[str, bytes | None]:
        return {change.path: change.before for change in self._patch.changes(self._patch.start)}


def _local_branch(history: Git) -> Branch | None:
    is_top = history.attempt("rev-parse", "--show-prefix").stdout == b"\n"
    if not is_top or not (tip := history.commit_of("HEAD")):
        return None
    # Given several branches, git finds the one that HEAD left last.
    mains = history.text("for-each-ref", f"--format={_SHARED_TIP}", *_MAIN_BRANCHES).split()
    return Branch(tip, history.attempt("merge-base", tip, *mains).stdout.decode().strip())


def _changed(history: Git, *revisions: str) -> list[str]:
    listing = ("diff", "--name-only", "-z", "--no-renames", "--ignore-submodules=dirty")
    done = history.attempt(*listing, "--end-of-options", *revisions, "--")
    return nul_fields(done.stdout)


def _contents(history: Git, commit: str, paths: Sequence[str]) -> dict[str, bytes | None]:
    """None for a path that is absent. One that is too large, or no plain file, is left out."""
    asked = paths[:MAX_PATHS_AT_ONCE]
    rows = history.fields("ls-tree", "-z", "-l", commit, "--", *asked) if asked else []
    entries = {path: about.split() for about, path in (row.split("\t", 1) for row in rows)}
    blobs = {
        path: name
        for path, (mode, _, name, size) in entries.items()
        if mode.startswith("100") and int(size) <= MAX_SOURCE_BYTES
    }
    absent: dict[str, bytes | None] = {path: None for path in asked if path not in entries}
    return absent | dict(zip(blobs, history.read_objects(list(blobs.values())), strict=True))
