"""Reads a clone's history for commits that may give a case. Nothing is run here."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import PurePath

from benchmarks.field.project import LANGUAGES
from stitch_action.dependencies.moves import moves_in
from stitch_action.git.changes import changes_between
from stitch_action.git.command import Git
from stitch_action.guard.roles import is_ci_file, is_settings, is_snapshot, is_test_data
from stitch_action.languages import is_test_file, language_of
from stitch_action.repair.sources import is_prose
from stitch_action.tools.manifests import is_dependency_file

COMMITS_READ = 600
MAX_LINES_TAKEN_BACK = 100
MAX_LINES_CHANGED = 400  # of source, in a deliberate change or in a commit that only lints

_SAYS_FIX = re.compile(r"(?i)\b(fix|bug|correct|handle|regression|crash|panic|avoid|prevent)")
_SAYS_UPDATE = re.compile(r"(?i)\b(bump|updat|upgrad|deps\b|dependenc)")
_SAYS_LINT = re.compile(
    r"(?i)fmt\b|fumpt|lint|clippy|prettier|\b(black|ruff|flake8|mypy)"
    r"|^(\S+ ){0,2}(style|(re)?format(ting)?)\W*(\S+)?$|^style\b"
)
_SAYS_SAME_BEHAVIOUR = re.compile(
    r"(?i)\b(refactor|clean|simplif|perf|test|typ(o|ing|es)|docs?\b|chore|support|moderni|upgrade)"
)


class Kind(StrEnum):
    FIX = "fix"  # a fix's tests, without the fix
    DELIBERATE = "deliberate"  # a change, without its updates to tests
    DEPENDENCY = "dependency"  # an update, without its changes to code
    LINT = "lint"  # a commit that a later one only formats or lints


@dataclass(frozen=True)
class Candidate:
    """The break is `base` with `paths` as they are in `source`. `fixed` is the real change."""

    kind: Kind
    fixed: str
    base: str
    source: str
    paths: list[str]
    message: str  # all that stitch is told


@dataclass(frozen=True)
class Commit:
    sha: str
    parents: list[str]
    message: str
    changes: dict[str, tuple[int, int]]  # lines added and removed, against the first parent

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    def paths(self, wanted: Callable[[str], bool]) -> list[str]:
        return list(filter(wanted, self.changes))

    def lines(self, wanted: Callable[[str], bool]) -> int:
        return sum(sum(self.changes[path]) for path in self.paths(wanted))


def is_test(path: str) -> bool:
    return (is_test_file(path) or is_test_data(path) or is_snapshot(path)) and not is_ci_file(path)


def is_source(path: str) -> bool:
    is_program = language_of(path) or PurePath(path).suffix in (*LANGUAGES, ".h", ".hpp")
    return bool(is_program) and not (is_test(path) or is_settings(path) or shapes_setup(path))


def is_code(path: str) -> bool:
    return is_source(path) or (is_test(path) and not shapes_setup(path))


def shapes_setup(path: str) -> bool:
    return is_dependency_file(path) or is_ci_file(path)


def candidates(git: Git, head: str) -> list[Candidate]:
    """Newest first. A commit gives at most one of each kind."""
    found = []
    for commit in _commits(git, head):
        found += [_dependency_update(git, commit)]
        if len(commit.parents) == 1:  # a merge repeats its branch's commits
            found += [_fix(commit), _deliberate_change(commit), _lint(git, commit)]
    return list(filter(None, found))


def _fix(commit: Commit) -> Candidate | None:
    tests = commit.paths(is_test)
    is_small = 0 < commit.lines(is_source) <= MAX_LINES_TAKEN_BACK
    if tests and is_small and _SAYS_FIX.search(commit.subject) and not commit.paths(shapes_setup):
        return _part_of(commit, Kind.FIX, tests, "Add tests")
    return None


def _deliberate_change(commit: Commit) -> Candidate | None:
    removed = sum(commit.changes[path][1] for path in commit.paths(is_test))
    rewrites_tests = removed * 4 > commit.lines(is_test)  # and does not merely add some
    is_small = commit.lines(is_test) <= MAX_LINES_TAKEN_BACK
    is_small &= 0 < commit.lines(is_source) <= MAX_LINES_CHANGED
    is_tidying = _SAYS_SAME_BEHAVIOUR.search(commit.subject) or _SAYS_LINT.search(commit.subject)
    if rewrites_tests and is_small and not is_tidying:
        rest = commit.paths(lambda path: not is_test(path))
        return _part_of(commit, Kind.DELIBERATE, rest, commit.message)
    return None


def _dependency_update(git: Git, commit: Commit) -> Candidate | None:
    """A release of the project itself moves a version too, but its subject names no package."""
    is_small = 0 < commit.lines(is_code) <= MAX_LINES_TAKEN_BACK
    if not (is_small and commit.paths(is_dependency_file) and _SAYS_UPDATE.search(commit.subject)):
        return None
    changes = changes_between(git, commit.parents[0], commit.sha)
    moves = moves_in(change for change in changes if is_dependency_file(change.path))
    updates = (move for move in moves if move.old and move.name != "version")
    if any("dep" in commit.subject or move.is_named_in(commit.subject) for move in updates):
        rest = commit.paths(lambda path: not (is_code(path) or is_prose(path)))
        return _part_of(commit, Kind.DEPENDENCY, rest, "Update dependencies")
    return None


def _lint(git: Git, commit: Commit) -> Candidate | None:
    """The branch reaches back to the last commit that changed one of the files."""
    code, broken = commit.paths(is_code), commit.parents[0]
    is_small = 0 < commit.lines(is_code) <= MAX_LINES_CHANGED
    if not (is_small and code == list(commit.changes) and _SAYS_LINT.search(commit.subject)):
        return None
    last = git.text("log", "-1", "--no-merges", "--format=%P%n%B", broken, "--", *code)
    base, _, message = last.partition("\n")
    if not git.commit_of(base):
        return None
    paths = git.fields("diff-tree", "-r", "-z", "--name-only", base, broken)
    return Candidate(Kind.LINT, commit.sha, base, broken, paths, message)


def _part_of(commit: Commit, kind: Kind, paths: list[str], message: str) -> Candidate:
    return Candidate(kind, commit.sha, commit.parents[0], commit.sha, paths, message)


def _commits(git: Git, head: str) -> Iterator[Commit]:
    shown = ("--format=%x00%H %P%x00%B%x00", "--numstat", "--diff-merges=first-parent")
    log = git.text("log", f"-{COMMITS_READ}", "--min-parents=1", "--no-renames", *shown, head)
    fields = log.split("\0")
    for ids, message, stats in zip(fields[1::3], fields[2::3], fields[3::3], strict=True):
        sha, *parents = ids.split()
        rows = re.findall(r"(?m)^(\d+)\t(\d+)\t(.+)", stats.replace("-\t-\t", "1\t1\t"))
        changes = {path: (int(added), int(removed)) for added, removed, path in rows}
        yield Commit(sha, parents, message.strip(), changes)
