"""The state that `decide` looks at. Nothing in it changes: an action returns a new value."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from stitch_action.lifecycle.failures import Failure
from stitch_action.lifecycle.fix_branch import FixBranch
from stitch_action.lifecycle.fix_ci import FixCi
from stitch_action.lifecycle.outcomes import Outcome
from stitch_action.results import FixResult, Mode


@dataclass(frozen=True)
class Work:
    """What this invocation has found and done. It is kept when the forge is read again."""

    outcomes: Mapping[tuple[str, str], Outcome] = field(default_factory=dict)  # by Failure.key
    repairs: tuple[FixResult, ...] = ()
    mode: Mode = "fix"
    pushed_to: str | None = None  # the branch
    offered: str | None = None  # the fix commit that the author has been shown
    has_cleaned_up: bool = False
    has_waited_for_rerun: bool = False
    has_lost_race: bool = False

    def with_outcomes(self, outcomes: Iterable[Outcome]) -> "Work":
        new = {outcome.failure.key: outcome for outcome in outcomes}
        return replace(self, outcomes={**self.outcomes, **new})

    def without_outcomes(self, failures: Iterable[Failure]) -> "Work":
        keys = {failure.key for failure in failures}
        kept = {key: outcome for key, outcome in self.outcomes.items() if key not in keys}
        return replace(self, outcomes=kept)


@dataclass(frozen=True)
class State:
    work: Work
    target: str  # the branch to fix
    is_green: bool = False  # every run on the failed commit passes by now
    failures: Sequence[Failure] = ()  # on the failed commit
    may_have_fix: bool = False  # False until git is consulted, which only a patch calls for
    fix: FixBranch | None = None
    ci: FixCi | None = None  # None until CI has been run on the fix

    @property
    def has_pushed_fix(self) -> bool:
        return self.fix is not None and self.work.pushed_to == self.fix.name

    @property
    def fix_failures(self) -> Sequence[Failure]:
        return self.ci.failures if self.ci else ()

    def outcomes(self, failures: Iterable[Failure]) -> list[Outcome]:
        """A failure is dealt with if it has an outcome. There is no other test of that."""
        known = self.work.outcomes
        return [known[failure.key] for failure in failures if failure.key in known]

    def unhandled(self, failures: Iterable[Failure]) -> list[Failure]:
        return [failure for failure in failures if failure.key not in self.work.outcomes]

    @property
    def wanting_rerun(self) -> list[Outcome]:
        outcomes = self.outcomes([*self.failures, *self.fix_failures])
        return [o for o in outcomes if o.result.status == "rerun" and not o.was_rerun]
