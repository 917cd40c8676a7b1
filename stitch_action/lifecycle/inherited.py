"""Tells the failures that a branch has from its base, which are to be fixed there."""

from stitch_action.failures import Diagnosis
from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.failures import Failure
from stitch_action.lifecycle.fix_branch import FixBranch
from stitch_action.repair.failed_checks import trend
from stitch_action.repair.proof import shows_nothing_new


def diagnosis_on_base(context: Context, failure: Failure) -> Diagnosis | None:
    """How the same job failed in the base branch's latest run, if it did."""
    if context.is_on_default_branch:
        return None
    run = context.runs.latest_finished_run(context.base_branch, failure.jobs[0].run.workflow_path)
    if run is None or run.state != "failure":
        return None
    names = {failed.job.name for failed in failure.jobs}
    twins = [job for job in context.runs.jobs(run) if job.name in names and job.state == "failure"]
    theirs = context.runs.diagnosed([(run, job) for job in twins[:1]])
    return theirs[0].diagnosis if theirs else None


def was_there_before(context: Context, fix: FixBranch, failure: Failure) -> bool:
    """Whether a job got further on the fix, and then met only what fails without the branch too,
    as a replay or the base branch's own run shows."""
    now, identities = failure.diagnosis, {failed.identity for failed in failure.jobs}
    if now.fingerprint in fix.trailers.inherited:
        return True
    claimed = (failed.diagnosis for failed in fix.claimed if failed.identity in identities)
    if not any(trend(before, now) == "better" for before in claimed):
        return False
    base = diagnosis_on_base(context, failure)
    return base is not None and shows_nothing_new(now, base)
