"""What only the CI files say of a failed job: that it may fail, or that it sums up others."""

from collections.abc import Iterable
from dataclasses import replace

from stitch_action.ci_config.jobs import JobDefinition
from stitch_action.diagnosis.policy import SUMS_UP, following, names_code
from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.failures import FailedJob, Failure, group_by_cause


def by_role(context: Context, failures: Iterable[Failure]) -> list[Failure]:
    """Without the jobs that may fail. Those that sum up others are `policy`, and come last."""
    jobs = (job for failure in failures for job in failure.jobs if not _may_fail(context, job))
    typed = (_as_summary(job) if _sums_up(context, job) else job for job in jobs)
    return sorted(group_by_cause(typed), key=lambda failure: failure.sums_up_others)


def _may_fail(context: Context, failed: FailedJob) -> bool:
    """GitHub's API shows a job with `continue-on-error` as failed, like any other."""
    if context.forge.platform != "github":
        return False
    if failed.run.state == "success":
        return True
    definitions = _unless_alone(context, failed)
    return bool(definitions) and all(each.may_fail for each in definitions)


def _sums_up(context: Context, failed: FailedJob) -> bool:
    found = failed.diagnosis
    if found.policy or names_code(found) or failed.job.timed_out:
        return False
    return any(each.sums_up for each in _unless_alone(context, failed))


def _unless_alone(context: Context, failed: FailedJob) -> list[JobDefinition]:
    """The job's definitions. A job that failed its run alone has neither role, so none are read."""
    others = (job for job in context.runs.jobs(failed.run) if job.name != failed.job.name)
    if not (failed.job.timed_out or any(job.state in ("failure", "cancelled") for job in others)):
        return []
    return context.ci_files.jobs_named(failed.run.workflow_path, failed.job.name)


def _as_summary(failed: FailedJob) -> FailedJob:
    """Its log may be as bare as that of a real failure, which must not be grouped with it."""
    diagnosis = replace(following(SUMS_UP, failed.diagnosis), fingerprint=SUMS_UP.name)
    return replace(failed, diagnosis=diagnosis)
