"""The `fix` action: repairs the unhandled failures, and pushes one commit for them all."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from stitch_action.git.patch_ids import patch_id
from stitch_action.lifecycle.account import Account
from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.delivery import delivery_for, with_fallback
from stitch_action.lifecycle.failures import Failure
from stitch_action.lifecycle.fix_branch import (
    FixBranch,
    SkipError,
    is_stopped,
    job_trailer,
    patch_between,
)
from stitch_action.lifecycle.merges import Repairs, repair_on_tested_tree
from stitch_action.lifecycle.offers import banned_patches
from stitch_action.lifecycle.outcomes import Outcome, combined, least_trusted, unique
from stitch_action.lifecycle.push import push_fix
from stitch_action.lifecycle.remote import LostRaceError, PushError, PushRefusedError
from stitch_action.lifecycle.state import State, Work
from stitch_action.lifecycle.trailers import FIXED, JobTrailer, Trailers
from stitch_action.report.patches import markdown_patch
from stitch_action.results import Escalation, FixResult, Usage, escalation


def fix(context: Context, state: State) -> State | Work:
    state = within_max_jobs(context, state, state.failures)
    outcomes = state.outcomes(state.failures)
    # The comment will be rewritten, so a patch that stands only there is made again.
    shown = [outcome.failure for outcome in outcomes if outcome.is_only_in_comment]
    left = [o for o in outcomes if o.is_news and not o.is_recorded and o.result.status != "fixed"]
    return repair_and_push(context, state, [*shown, *state.unhandled(state.failures)], left)


def within_max_jobs(context: Context, state: State, failures: Sequence[Failure]) -> State:
    """Hands the unhandled failures beyond `--max-jobs` to a human."""
    outcomes = []
    for failure in state.unhandled(failures)[context.options.max_failures :]:
        reason = f"{failure.diagnosis.cause} It is beyond the limit of --max-jobs."
        outcomes.append(Outcome(failure, escalation(Escalation.TOO_MANY_FAILURES, reason)))
    return replace(state, work=state.work.with_outcomes(outcomes))


def repair_and_push(
    context: Context, state: State, failures: Sequence[Failure], left: Sequence[Outcome]
) -> State | Work:
    """`left` are failures that will not be tried, which the commit names all the same."""
    with contextlib.ExitStack() as checkouts:
        repairs = repair_on_tested_tree(context, state.fix, failures, checkouts)
        # A tool is too quick to be worth the request: clean-up withdraws its fix.
        if context.usage.model_calls and is_stopped(context):
            raise SkipError("stitch was told to stop.")
        outcomes, branch = _deliver(context, state.fix, repairs, left)
    if not branch and context.target_head() != context.origin.sha:
        raise LostRaceError  # nobody needs to hear of an old commit
    if repairs.checkout.merge and not branch:
        outcomes = [_needing_update(context, o) if o.result.diff else o for o in outcomes]
    work = replace(
        state.work.with_outcomes(outcomes),
        repairs=(*state.work.repairs, *(outcome.result for outcome in repairs.outcomes)),
        pushed_to=branch or state.work.pushed_to,
        has_lost_race=False,
    )
    return replace(state, work=work) if branch in (None, context.target) else work


def _deliver(
    context: Context, fix: FixBranch | None, repairs: Repairs, left: Sequence[Outcome]
) -> tuple[list[Outcome], str | None]:
    """The outcomes, and the branch that a commit went to, if one did."""
    carried = _to_commit(repairs.outcomes, fix)
    others = [outcome for outcome in repairs.outcomes if outcome not in carried]
    patch = combined(carried) if carried else None
    if patch is None or not patch.diff:
        done = FixResult("skipped", "The fix branch fixes it already.")
        return [*(replace(outcome, result=done) for outcome in carried), *others], None
    trailers = _trailers(context, fix, repairs, carried, [*others, *left])
    sha = repairs.checkout.commit(
        [o.result.diff for o in carried if o.result.diff], patch, trailers
    )
    # git's diff of the commit applies in any clone, whatever git converts on checkout.
    diff = patch_between(context, repairs.checkout.parent, sha)
    if patch_id(diff) in banned_patches(context.ledger.entries, context.target):
        unwanted = FixResult("skipped", "A person turned this patch down before.")
        return [*(replace(outcome, result=unwanted) for outcome in carried), *others], None
    carried = [
        replace(outcome, result=replace(outcome.result, diff=diff if index == 0 else ""))
        for index, outcome in enumerate(carried)
    ]
    if context.settings.dry_run or _is_only_shown(context, fix, repairs, replace(patch, diff=diff)):
        return [*carried, *others], None
    try:
        branch, sha = push_fix(context, fix, sha, trailers)
    except PushError as error:
        return [*(_not_pushed(outcome, error) for outcome in carried), *others], None
    fix_branch = "" if branch == context.target else branch
    recorded = [Account.of(context, o.failure, fix).record(o, fix_branch, sha) for o in carried]
    return [*recorded, *others], branch


def _to_commit(outcomes: Sequence[Outcome], fix: FixBranch | None) -> list[Outcome]:
    """The patches that hold, or else the first one for review."""
    if fixed := [outcome for outcome in outcomes if outcome.result.status == "fixed"]:
        return fixed
    if fix and fix.pull:  # a push could start CI before the title says not to
        return []
    return [o for o in outcomes if o.result.needs_review][:1]


def _is_only_shown(
    context: Context, fix: FixBranch | None, repairs: Repairs, patch: FixResult
) -> bool:
    """Whether the patch goes into the comment and to no branch. One that could not be copied from
    there is pushed after all."""
    if context.is_fork:
        return True
    wants_comment = delivery_for(context, patch.patch_source) == "comment"
    # How a branch is updated is its author's choice. stitch pushes a merge only for CI to prove it.
    needs_update = repairs.checkout.merge is not None and patch.proof == "local" and fix is None
    return (wants_comment or needs_update) and bool(markdown_patch(patch.diff).command)


def _needing_update(context: Context, outcome: Outcome) -> Outcome:
    base = context.base_branch
    advice = (
        f"The failure shows only on the merge with {base}, and the patch is for that merge: "
        f"update {context.target} from {base} first, then apply it."
    )
    return replace(outcome, result=with_fallback(outcome.result, advice))


def _not_pushed(outcome: Outcome, error: PushError) -> Outcome:
    if isinstance(error, PushRefusedError):
        code, why = Escalation.PUSH_REFUSED, f"The forge said: {error}"
    else:
        code = Escalation.PUSH_FAILED
        why = f"Every try failed, so run stitch again later, or apply the diff. git said: {error}"
    return replace(
        outcome, result=outcome.result.escalated(code, f"The patch was not pushed. {why}")
    )


def _trailers(
    context: Context,
    fix: FixBranch | None,
    repairs: Repairs,
    carried: Sequence[Outcome],
    others: Sequence[Outcome],
) -> Trailers:
    """The branch's trailers so far, with this commit added."""
    old = fix.trailers if fix else Trailers(context.target, commits=0, proof="local")
    patch, merge = combined(carried), repairs.checkout.merge
    failed = [job for outcome in carried for job in outcome.failure.jobs]
    is_retry = any(job.run.branch != context.target for job in failed)
    # If a job that the branch claimed has failed again, what was said about it was wrong.
    claimed = {job.identity for job in fix.claimed} if fix else set()
    was_wrong = is_retry and any(job.identity in claimed for job in failed)
    # A retry is checked on the branch alone, which says nothing of a failure seen elsewhere.
    may_be_proven = (was_wrong or old.proof == "local") and not (is_retry and old.unseen)
    jobs = {(job.run_id, job.name): job for job in old.jobs}
    for job in () if is_retry else _job_trailers(carried, others):
        if jobs.setdefault((job.run_id, job.name), job).outcome != FIXED:
            jobs[job.run_id, job.name] = job
    remaining = (outcome.result.remaining for outcome in carried)
    return Trailers(
        target=context.target,
        explanation=" ".join(unique(["" if was_wrong else old.explanation, patch.explanation])),
        jobs=tuple(jobs.values()),
        proof=patch.proof if may_be_proven else "none",
        source=least_trusted([old.source, patch.patch_source]) or "tool",
        retries=old.retries + is_retry,
        attempts=max(old.attempts, *(outcome.attempts for outcome in carried)),
        commits=old.commits + (2 if fix and merge else 1),
        usage=sum((o.result.usage for o in (*carried, *others)), Usage()) + old.usage,
        review=patch.reason if patch.status == "escalate" else "",
        base=merge or old.base,
        unseen=tuple(repairs.unseen),
        inherited=(*old.inherited, *(each.fingerprint for each in remaining if each)),
        not_checked=tuple(unique([*old.not_checked, *patch.not_checked])),
        consulted=tuple(unique([*old.consulted, *patch.stitches])),
    )


def _job_trailers(carried: Sequence[Outcome], others: Sequence[Outcome]) -> list[JobTrailer]:
    """A failure that is being re-run, or that met a fault, stays open for a later invocation."""
    words = [(outcome, FIXED) for outcome in carried]
    for outcome in others:
        if outcome.result.status not in ("rerun", "error"):
            words.append((outcome, outcome.result.escalation_reason_code or outcome.result.status))
    return [job_trailer(job, word) for outcome, word in words for job in outcome.failure.jobs]
