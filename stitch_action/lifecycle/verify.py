"""The actions that take a fix branch through CI to its delivery."""

import contextlib
from dataclasses import replace

from stitch_action.errors import FixError
from stitch_action.lifecycle.account import Account
from stitch_action.lifecycle.announce import announce, announce_ready_fix, put_pull
from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.delivery import opens_pull, why_no_commit, with_fallback
from stitch_action.lifecycle.failures import group_by_cause
from stitch_action.lifecycle.fix_branch import (
    FixBranch,
    patch_between,
    paths_between,
    require_no_move,
)
from stitch_action.lifecycle.fix_ci import FixCi, read_ci, start_ci, wait_for_draft_ci
from stitch_action.lifecycle.markers import is_offered
from stitch_action.lifecycle.outcomes import Outcome, unique
from stitch_action.lifecycle.push import fast_forward_target
from stitch_action.lifecycle.show import proof_in_comment, show_result
from stitch_action.lifecycle.state import State
from stitch_action.lifecycle.triage import earlier_outcomes, outcomes_without_patch
from stitch_action.report.pull_request import Situation
from stitch_action.results import Escalation, FixResult, escalation

_FINAL = Situation(is_final=True)


def offer(context: Context, state: State) -> State:
    """Shows a fix that has just been pushed, since waiting for CI may take long."""
    fix = state.fix
    assert fix
    verdict = _unproven_by_ci(fix, f"The fix is on {fix.name}, and CI has not run on it yet.")
    with contextlib.suppress(FixError):  # it is shown again once CI has had its turn
        show_result(context, fix, _describe(context, state, verdict), Situation(awaits_ci=True))
    return replace(state, work=replace(state.work, offered=fix.head))


def run_ci(context: Context, state: State) -> State:
    fix = state.fix
    assert fix
    only_looks = context.settings.dry_run or _is_offered(context, fix)
    ci = (read_ci if only_looks else start_ci)(context, fix, has_just_pushed=state.has_pushed_fix)
    return _with_ci(context, state, ci)


def open_draft(context: Context, state: State) -> State:
    """For CI that runs only on pull requests."""
    fix, ci = state.fix, state.ci
    assert fix and ci
    result = _describe(context, state, _unproven_by_ci(fix, "CI is to run on the draft."))
    _, pull = put_pull(context, fix, result, Situation())
    if pull is None:
        return replace(state, ci=replace(ci, needs_draft=False))
    fix = replace(fix, pull=pull)
    return _with_ci(context, replace(state, fix=fix), wait_for_draft_ci(context, fix, ci.caveats))


def wait_for_ci(context: Context, state: State) -> FixResult:
    """Ends this invocation. The run's event starts the next."""
    fix = state.fix
    assert fix
    reason = f"The fix is on {fix.name}, and CI is running on it."
    result = _describe(context, state, _unproven_by_ci(fix, reason))
    if not _is_offered(context, fix):
        if fix.pull:
            result, _ = put_pull(context, fix, result, Situation())
        result = announce(context, state, result, Situation(awaits_ci=True))
    return result if state.has_pushed_fix else _as_skipped(result)


def verify(context: Context, state: State) -> FixResult:
    """CI has finished and holds nothing against the fix, so it is offered with the proof it has."""
    fix, ci = state.fix, state.ci
    assert fix and ci
    if ci.proof.run:
        reason = " ".join(["The job that failed passes on the fix.", *ci.caveats])
        verdict = FixResult("fixed", reason)
        result = replace(_describe(context, state, verdict), proof="ci", proof_url=ci.proof.run.url)
    else:
        caveats = " ".join([ci.proof.caveat, *ci.caveats])
        reason = f"The fix is ready, without proof from CI. {caveats}"
        result = _describe(context, state, _unproven_by_ci(fix, reason))
    result = replace(result, mode=state.work.mode if state.has_pushed_fix else "verify")
    if context.settings.dry_run:
        return result
    require_no_move(context, fix)
    result = _delivered(context, fix, ci, result)
    if result.fix_branch == context.target:
        return _announce_fix(context, state, result)
    is_in_comment = not opens_pull(context, fix) and proof_in_comment(context, fix) == result.proof
    result, pull = put_pull(context, fix, result, _FINAL)
    result = _announce_fix(context, replace(state, fix=replace(fix, pull=pull)), result)
    return _as_skipped(result) if is_in_comment or (pull and pull == fix.pull) else result


def ask_for_review(context: Context, state: State) -> FixResult:
    fix = state.fix
    assert fix
    result = _describe(context, state, escalation(Escalation.NEEDS_REVIEW, fix.trailers.review))
    result = _delivered(context, fix, FixCi(), replace(result, proof="none"))
    result, _ = put_pull(context, fix, result, _FINAL)
    return _announce_fix(context, state, result)


def _delivered(context: Context, fix: FixBranch, ci: FixCi, result: FixResult) -> FixResult:
    """Commits the fix where `delivery` asks for that, or says why it goes another way."""
    source, target = fix.trailers.source, context.target
    wanted = context.settings.config.delivery_for(source)
    if wanted == "suggestion" and opens_pull(context, fix):
        return with_fallback(result, f"{target} had no open pull request to take suggestions.")
    if wanted == "comment":
        return with_fallback(result, f"A comment cannot carry this patch, so it is on {fix.name}.")
    if wanted != "commit":
        return result
    if why := why_no_commit(context, fix.trailers) or _commit(context, fix, ci):
        return with_fallback(result, f"It was not committed to {target}: {why}.")
    reason = f"The fix was committed to {target}. {result.reason}"
    return replace(result, reason=reason, fix_branch=target)


def _commit(context: Context, fix: FixBranch, ci: FixCi) -> str:
    """Returns why it could not."""
    if not ci.proof.run:
        why = "CI has not proven it"
    elif not any(run.trigger == "push" for run in ci.runs):
        why = "its own push started no CI"
    elif fix.pull:
        why = "it has a pull request already"
    elif fast_forward_target(context, fix):
        return ""
    else:
        why = "the forge refused the push"
    return "that branch is protected" if context.forge.is_protected(context.target) else why


def _is_offered(context: Context, fix: FixBranch) -> bool:
    """Whether the fix has its final text, so no CI is left to wait for."""
    if opens_pull(context, fix):
        return is_offered(context, fix.pull, fix.head)
    return proof_in_comment(context, fix) is not None


def _unproven_by_ci(fix: FixBranch, reason: str) -> FixResult:
    local = "The check failed before the patch and passed after it. "
    return FixResult("fixed", local + reason if fix.trailers.proof == "local" else reason)


def _with_ci(context: Context, state: State, ci: FixCi) -> State:
    if not ci.failures:
        return replace(state, ci=ci)
    require_no_move(context, state.fix)
    state = replace(state, ci=ci, work=replace(state.work, mode="retry"))
    failures = state.unhandled(ci.failures)
    work = state.work.with_outcomes(outcomes_without_patch(context, failures))
    return replace(state, work=work.with_outcomes(earlier_outcomes(context, failures, state.fix)))


def _describe(context: Context, state: State, verdict: FixResult) -> FixResult:
    """The whole fix branch as a result. The jobs that it claims have the verdict's status."""
    fix = state.fix
    assert fix
    trailers, base = fix.trailers, fix.trailers.base or context.origin.sha
    diff = patch_between(context, base, fix.head)
    claimed = group_by_cause(fix.claimed)
    jobs = [job for failure in claimed for job in failure.job_results(verdict)]
    for outcome in state.outcomes(state.failures):
        if all(outcome.failure.fingerprint != failure.fingerprint for failure in claimed):
            jobs += outcome.failure.job_results(_left_off_the_branch(outcome.result))
    sentences = [verdict.reason]
    if trailers.base:
        sentences.append(
            f"The fix branch also updates {context.target} from {context.base_branch}."
        )
    if trailers.not_checked:
        sentences.append(f"Not replayed locally: {'; '.join(trailers.not_checked)}.")
    return replace(
        verdict,
        reason=" ".join(unique(sentences)),
        proof=trailers.proof,
        diff=diff,
        explanation=trailers.explanation,
        files_changed=paths_between(context, base, fix.head),
        patch_source=trailers.source,
        fix_branch=fix.name,
        mr_url=fix.pull.url if fix.pull else None,
        usage=trailers.usage,
        stitches=list(trailers.consulted),
        not_checked=list(trailers.not_checked),
        diagnosis=fix.claimed[0].diagnosis if fix.claimed else None,
        jobs=jobs,
    )


def _left_off_the_branch(result: FixResult) -> FixResult:
    """Only a job that the branch claims is fixed. `delivery` may keep another's patch off it."""
    reason = "Its patch is not pushed. Take this fix, and it is shown next."
    if result.status == "fixed":
        return FixResult("skipped", reason)
    return replace(result, reason=f"{reason} {result.reason}") if result.diff else result


def _announce_fix(context: Context, state: State, result: FixResult) -> FixResult:
    """Tells of the fix as a whole, and records it for each failure that it claims."""
    fix = state.fix
    assert fix
    claimed = group_by_cause(fix.claimed)
    result = announce(context, state, result, _FINAL, [Outcome(each, result) for each in claimed])
    if claimed and fix.pull and result.status == "fixed":
        return announce_ready_fix(Account.of(context, claimed[0], fix), result, fix.pull)
    return result


def _as_skipped(result: FixResult) -> FixResult:
    """For a fix that an earlier invocation has reported already."""
    if result.status != "fixed":
        return result
    return replace(result, status="skipped", reason=f"Nothing is left to do now. {result.reason}")
