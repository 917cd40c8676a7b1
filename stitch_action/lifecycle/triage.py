"""Finds the failures that need no repair now, before any clone or model call.

No patch can fix some of them. Others were dealt with by an earlier invocation, as the ledger or the
fix commit's trailers show.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from stitch_action.failures import ErrorType
from stitch_action.forges.protocol import Job, Run
from stitch_action.lifecycle.account import Account
from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.dependencies import moved_since_last_pass
from stitch_action.lifecycle.failures import FailedJob, Failure
from stitch_action.lifecycle.fix_branch import FixBranch
from stitch_action.lifecycle.inherited import diagnosis_on_base
from stitch_action.lifecycle.outcomes import Outcome
from stitch_action.lifecycle.screening import origin_run_id
from stitch_action.results import Escalation, FixResult, escalation

# These escalations can end without a new commit: a key is added, a right is granted, a day passes.
_TEMPORARY = (
    *(Escalation.NO_MODEL, Escalation.BUDGET_EXHAUSTED, Escalation.NO_EVIDENCE),
    *(Escalation.PUSH_FAILED, Escalation.PUSH_REFUSED, Escalation.PULL_REQUEST_REFUSED),
    *(Escalation.NOT_REPRODUCED, Escalation.NOT_THE_CODE),
)


def with_rerun_evidence(context: Context, failure: Failure) -> Failure:
    """A job that has passed on this very commit is flaky, if it installed the same versions.
    One that only looked flaky, and has failed again, is not."""
    error_type = failure.diagnosis.error_type
    may_be_luck = error_type.is_test_failure or error_type == ErrorType.FLAKY
    if not (may_be_luck or failure.diagnosis.is_unclear):
        return failure
    runs = {failed.run for failed in failure.jobs if failed.job.attempt > 1}
    earlier = [(run, job) for run in runs for job in context.runs.earlier_jobs(run)]
    has_passed = all(_has_passed(context, failed, earlier) for failed in failure.jobs)
    if has_passed and not moved_since_last_pass(context, failure.jobs[0]):
        return failure.retyped(ErrorType.FLAKY)
    came_back = any(_has_failed_alike(context, failed, earlier) for failed in failure.jobs)
    failure = replace(failure, came_back=came_back)
    if error_type == ErrorType.FLAKY and came_back:
        names_a_test = failure.diagnosis.names_a_test
        return failure.retyped(ErrorType.LOGIC_ERROR if names_a_test else ErrorType.UNKNOWN)
    return failure


def outcomes_without_patch(context: Context, failures: Sequence[Failure]) -> Iterator[Outcome]:
    """For the failures that no patch on this branch should fix."""
    for failure in failures:
        if result := _result_without_patch(context, failure):
            yield Outcome(failure, result, is_news=not failure.sums_up_others)


def earlier_outcomes(
    context: Context, failures: Sequence[Failure], fix: FixBranch | None
) -> Iterator[Outcome]:
    """For the failures that an earlier invocation has dealt with."""
    for failure in failures:
        account = Account.of(context, failure, fix)
        if fix and failure.jobs[0].run.sha == fix.head:
            if _final_status(account, fix.head) == "escalate":
                reason = f"{fix.name} still fails, and a human has been told."
                yield Outcome(failure, FixResult("skipped", reason), is_news=False)
        elif fix and (why := _outcome_in_trailers(context, failure, fix)):
            reason = f"{failure.diagnosis.cause} The fix leaves it alone ({why})."
            yield Outcome(failure, FixResult("skipped", reason), is_news=False)
        elif status := _final_status(account, ""):
            result = FixResult(
                "skipped", f"{failure.diagnosis.cause} It has been reported already."
            )
            yield Outcome(failure, result, is_news=False, is_only_in_comment=status == "fixed")
        elif fix and fix.trailers.review:
            yield Outcome(failure, FixResult("skipped", "The fix branch awaits a review."))


def _result_without_patch(context: Context, failure: Failure) -> FixResult | None:
    """A result with the status `rerun` asks for one."""
    diagnosis = failure.diagnosis
    if diagnosis.error_type == ErrorType.POLICY:
        return FixResult("skipped", diagnosis.cause)
    if not failure.jobs[0].has_evidence:
        return escalation(Escalation.NO_EVIDENCE, diagnosis.cause)
    if not diagnosis.error_type.is_transient:
        return _inherited(context, failure)
    seems = "a flaky test" if diagnosis.error_type == ErrorType.FLAKY else "an outage"
    what = f"It looks like {seems}, which no patch fixes. {diagnosis.cause}"
    if failure.jobs[0].job.timed_out:  # the code may well be why
        what = diagnosis.cause
    if failure.attempt > 1:
        return escalation(Escalation.NOT_THE_CODE, f"{what} It has been re-run once already.")
    return FixResult("rerun", what)


def _final_status(account: Account, fix_commit: str) -> str | None:
    """The status that the ledger has for good, on that fix commit or ("") on the failed commit."""
    place = (account.context.origin.sha, fix_commit)
    final = ("escalate",) if fix_commit else ("escalate", "fixed")
    for entry in account.entries:
        is_here = entry.kind == "outcome" and (entry.commit, entry.fix_commit) == place
        if is_here and entry.status in final and entry.code not in _TEMPORARY:
            return entry.status
    return None


def _outcome_in_trailers(context: Context, failure: Failure, fix: FixBranch) -> str | None:
    """How the fix commit says that it left the failure. On the failed run's own event, an unfixed
    failure is looked at again if there is a ledger to say what has been tried."""
    has_ledger = any(entry.commit == context.origin.sha for entry in context.ledger.entries)
    looks_again = has_ledger and context.woken_by.branch == context.target
    jobs = fix.trailers.fixed_jobs if looks_again else fix.trailers.jobs
    by_place = {(job.run_id, job.name): job for job in jobs}
    by_job = [by_place.get((failed.run.id, failed.job.name)) for failed in failure.jobs]
    by_cause = (job for job in jobs if job.fingerprint == failure.fingerprint)
    found = next(by_cause, by_job[0] if all(by_job) else None)
    return found.outcome.replace("_", " ") if found else None


def _has_failed_alike(context: Context, failed: FailedJob, earlier: list[tuple[Run, Job]]) -> bool:
    before = [
        (run, job)
        for run, job in earlier
        if (run, job.name, job.state) == (failed.run, failed.job.name, "failure")
        and not (job.started_at and job.started_at == failed.job.started_at)
    ]
    return any(map(failed.is_like, context.runs.diagnosed(before)))


def _has_passed(context: Context, failed: FailedJob, earlier: list[tuple[Run, Job]]) -> bool:
    run = failed.run
    others = [job for its_run, job in earlier if its_run == run]
    for twin in context.runs.on_failed_commit():
        # A pull request's run tests a merge, and the other side of that may have moved.
        is_same_code = (twin.sha, twin.trigger, run.trigger) == (run.sha, "push", "push")
        if twin.id != run.id and twin.workflow_path == run.workflow_path and is_same_code:
            others = [*others, *context.runs.jobs(twin)]
    return any(job.name == failed.job.name and job.state == "success" for job in others)


def _inherited(context: Context, failure: Failure) -> FixResult | None:
    """A failure that the branch has from the one it will be merged into is fixed there, once."""
    theirs = failure.jobs[0].run.branch == context.target and diagnosis_on_base(context, failure)
    if not theirs or theirs.fingerprint != failure.fingerprint:
        return None
    forge, base = context.forge, context.base_branch
    reason = f"{base} fails in the same way, so it is to be fixed there and not on this branch."
    if fix := next((pull for pull in forge.open_pulls(base) if origin_run_id(pull.head)), None):
        return FixResult("skipped", f"{reason} A fix is open.", mr_url=fix.url)
    return FixResult("skipped", reason)
