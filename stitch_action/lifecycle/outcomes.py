"""An `Outcome` is how one failure was dealt with. `combined` makes one result of several."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from stitch_action.lifecycle.failures import Failure
from stitch_action.results import FixResult, PatchSource, Usage

_BY_WEIGHT = ("fixed", "error", "escalate", "rerun", "skipped")


@dataclass(frozen=True, eq=False)
class Outcome:
    failure: Failure
    result: FixResult
    attempts: int = 0  # on this failure, by all runners
    # Accepted attempts enter the ledger with the outcome, so that a killed run uses none up.
    unrecorded_attempts: int = 0
    is_news: bool = True  # False if an earlier invocation has reported it
    is_recorded: bool = False
    is_only_in_comment: bool = False  # an earlier invocation showed its patch, and pushed nothing
    was_rerun: bool = False

    @property
    def diagnosed_result(self) -> FixResult:
        return replace(self.result, diagnosis=self.result.diagnosis or self.failure.diagnosis)

    def with_reason(self, reason: str) -> "Outcome":
        return replace(self, result=replace(self.result, reason=reason))


def combined(outcomes: Sequence[Outcome]) -> FixResult:
    """The weightiest outcome leads. Patches that hold add up, since each built on the last."""
    ordered = sorted(outcomes, key=lambda o: (_BY_WEIGHT.index(o.result.status), not o.result.diff))
    lead = ordered[0].diagnosed_result
    fixed = [outcome for outcome in ordered if outcome.result.status == "fixed"]
    results = [outcome.result for outcome in fixed] or [lead]
    return replace(
        lead,
        proof=lead.proof if all(result.proof == lead.proof for result in results) else "none",
        diff="".join(result.diff for result in results),
        explanation=_explanation(fixed) or lead.explanation,
        files_changed=unique(path for result in results for path in result.files_changed),
        patch_source=least_trusted(result.patch_source for result in results),
        stitches=unique(stitch for result in results for stitch in result.stitches),
        not_checked=unique(why for result in results for why in result.not_checked),
        usage=sum((outcome.result.usage for outcome in outcomes), Usage()),
        jobs=[job for outcome in outcomes for job in outcome.failure.job_results(outcome.result)],
    )


def _explanation(fixed: Sequence[Outcome]) -> str:
    """Where the patches were made in different ways, each explanation names its job."""
    jobs = {o.result.explanation: o.failure.jobs[0].job.name for o in fixed if o.result.explanation}
    return " ".join(f"`{job}`: {text}" if len(jobs) > 1 else text for text, job in jobs.items())


def least_trusted(sources: Iterable[PatchSource | None]) -> PatchSource | None:
    return max(sources, key=(None, "tool", "job", "model").index)


def unique(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))
