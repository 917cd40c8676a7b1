"""A `Move` is one package going from one version to another, in a diff or between two logs."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from stitch_action.dependencies.specs import name_pattern, release_of, same_package, specs_in
from stitch_action.git.changes import FileChange
from stitch_action.text import listed
from stitch_action.tools import is_lock_file

MAX_NAMED = 8


@dataclass(frozen=True)
class Move:
    name: str
    old: str  # a version or a range; empty if the package is new
    new: str
    path: str = ""  # of the file that says so; empty if logs do

    def __str__(self) -> str:
        old, new = (spec.removeprefix("==") for spec in (self.old, self.new))
        return f"{self.name} from {old} to {new}" if old else f"{self.name} {new}"

    def is_named_in(self, text: str) -> bool:
        """By the name that code would import, too: `yaml` for PyYAML, `jwt` for PyJWT."""
        name = same_package(self.name)
        short = re.sub(r"^(@types/|python-|py(?=.{3}))|(-python|-js)$", "", name)
        words = map(name_pattern, (name, short))
        return bool(re.search(rf"(?i)(?<![\w-])({'|'.join(words)})(?![\w-])", text))


class Install(NamedTuple):
    """What one run of a job installed, as far as its log shows."""

    versions: Mapping[str, str]
    time: str

    def version_of(self, package: str) -> str:
        by_package = {same_package(name): version for name, version in self.versions.items()}
        return by_package.get(same_package(package), "")


@dataclass(frozen=True)
class Drift:
    """How the versions that a job installed differ from those of its last pass."""

    moves: Sequence[Move] = ()
    is_only_change: bool = False  # some have moved, and no code or setting has changed since
    # The last pass and the failure, if no code or setting has changed between them.
    installs: Callable[[], tuple[Install, Install] | None] = lambda: None

    def sentence(self, first: Iterable[Move] = ()) -> str:
        unchanged = "no code has changed, and " if self.is_only_change else ""
        moves = describe([*first, *self.moves])
        return f"Since the job last passed, {unchanged}these have moved: {moves}."


def moves_in(changes: Iterable[FileChange]) -> Iterator[Move]:
    """Those of lock files come first, since they are exact. go.sum lists unused versions too."""
    telling = (change for change in changes if not change.path.endswith(".sum"))
    for change in sorted(telling, key=lambda change: not is_lock_file(change.path)):
        before, after = (specs_in(change.path, side) for side in (change.before, change.after))
        for name, specs in after.items():
            had = before.get(name, set())
            if added := specs - had:
                old = max(sorted(had - specs), key=release_of, default="")
                yield Move(name, old, max(sorted(added), key=release_of), change.path)


def moves_between(passed: Mapping[str, str], failed: Mapping[str, str]) -> list[Move]:
    """From the versions that two logs show. A name may have its registry in front."""
    moved = (name for name in failed if passed.get(name, failed[name]) != failed[name])
    return [Move(name.rpartition(":")[2], passed[name], failed[name]) for name in moved]


def describe(moves: Iterable[Move]) -> str:
    return listed(list(dict.fromkeys(map(str, moves))), MAX_NAMED)
