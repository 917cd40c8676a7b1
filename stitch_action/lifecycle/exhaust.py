"""The `exhaust` action: CI still fails on the fix branch, and stitch has nothing more to try."""

from collections.abc import Sequence
from dataclasses import replace

from stitch_action.lifecycle.announce import announce, put_pull
from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.delivery import with_fallback
from stitch_action.lifecycle.fix_branch import FixBranch, earlier_attempts, patch_between
from stitch_action.lifecycle.outcomes import Outcome, combined
from stitch_action.lifecycle.state import State
from stitch_action.report.pull_request import Situation
from stitch_action.results import Escalation, FixResult

_SPENT = (Escalation.MAX_ATTEMPTS_REACHED, Escalation.BUDGET_EXHAUSTED)


def exhaust(context: Context, state: State) -> FixResult:
    fix, outcomes = state.fix, state.outcomes(state.fix_failures)
    assert fix
    if not any(outcome.is_news for outcome in outcomes):
        return replace(outcomes[0].result, mode="exhaust")
    outcomes = [_with_history(context, fix, outcome) for outcome in outcomes]
    result = with_exhaust_mode(context, combined(outcomes), outcomes)
    result = replace(result, usage=fix.trailers.usage + result.usage, fix_branch=fix.name)
    situation = Situation(patch_is_on_branch=False)
    if result.status == "fixed":  # a dry run, or a patch that may only be shown
        result = replace(result, fix_branch=None)
    elif fix.pull:
        result, _ = put_pull(context, fix, result, situation)
    elif not result.diff and _is_progress_by_tools(fix, outcomes):
        result, situation = _as_partial_fix(context, fix, result), Situation()
    if result.diff and not situation.patch_is_on_branch:
        result = with_fallback(result, f"The patch builds on {fix.name}, so pull that first.")
    return announce(context, state, result, situation, outcomes)


def with_exhaust_mode(
    context: Context, result: FixResult, outcomes: Sequence[Outcome]
) -> FixResult:
    """The mode is `exhaust` if a human is needed because the attempts or the money ran out."""
    most = context.settings.max_attempts
    stuck = [outcome for outcome in outcomes if outcome.result.status == "escalate"]
    is_spent = any(o.result.escalation_reason_code in _SPENT or o.attempts >= most for o in stuck)
    return replace(result, mode="exhaust") if is_spent and result.status == "escalate" else result


def _is_progress_by_tools(fix: FixBranch, outcomes: Sequence[Outcome]) -> bool:
    """Whether a tool's fix broke no other job, and its own jobs now fail in another way."""
    failed = [job for outcome in outcomes for job in outcome.failure.jobs]
    before = {job.identity: job for job in fix.claimed}
    got_further = (j.identity in before and not j.is_like(before[j.identity]) for j in failed)
    return fix.trailers.source == "tool" and not fix.trailers.base and all(got_further)


def _as_partial_fix(context: Context, fix: FixBranch, result: FixResult) -> FixResult:
    return replace(
        result,
        diff=patch_between(context, context.origin.sha, fix.head),
        patch_source="tool",
        explanation=fix.trailers.explanation,
        diagnosis=fix.claimed[0].diagnosis,
        remaining=result.diagnosis,
    )


def _with_history(context: Context, fix: FixBranch, outcome: Outcome) -> Outcome:
    tried = outcome.result.tried or earlier_attempts(context, fix)
    reason = f"CI still fails on {fix.name}. {outcome.result.reason}"
    return replace(outcome, result=replace(outcome.result, reason=reason, tried=tried))
