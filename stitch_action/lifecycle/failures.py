"""A `FailedJob` is a job with its diagnosis. A `Failure` is the jobs that failed for one cause."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from stitch_action.diagnosis import Baseline, Log, SavedLog, diagnose, is_certain, same_failure
from stitch_action.diagnosis.policy import SUMS_UP
from stitch_action.failures import Diagnosis, ErrorType
from stitch_action.forges.protocol import Forge, Job, NoLogError, Run
from stitch_action.results import FixResult, JobResult

# GitLab's words for a job that its runner, not its script, let down.
_RUNNER_FAULTS = (
    *("runner_system_failure", "runner_external_dependency_failure", "runner_interrupted"),
    *("stuck_or_timeout_failure", "job_execution_timeout", "server_timeout_running"),
    *("api_failure", "scheduler_failure", "data_integrity_failure"),
)
# And for one that never started, and won't when it is re-run.
_NEVER_STARTED = (
    "ci_quota_exceeded",
    "no_matching_runner",
    "runner_unsupported",
    "builds_disabled",
)


@dataclass(frozen=True)
class FailedJob:
    run: Run
    job: Job
    diagnosis: Diagnosis
    has_evidence: bool = True  # if not, the diagnosis's cause says why
    log: SavedLog | None = None
    green_log: Baseline | None = None  # only where the log alone left a doubt

    def is_like(self, other: "FailedJob") -> bool:
        return same_failure(self.diagnosis, other.diagnosis)

    @property
    def identity(self) -> tuple[str, ...]:
        return identity_of(self.run, self.job)


@dataclass(frozen=True)
class Failure:
    """One cause, however many jobs it failed."""

    jobs: tuple[FailedJob, ...]
    came_back: bool = False  # a re-run has failed in the same way
    rerun_was_refused: bool = False

    @property
    def key(self) -> tuple[str, str]:
        """Tells it from the same cause on another commit."""
        return self.jobs[0].run.sha, self.fingerprint

    @property
    def diagnosis(self) -> Diagnosis:
        return self.jobs[0].diagnosis

    @property
    def fingerprint(self) -> str:
        return self.diagnosis.fingerprint

    @property
    def attempt(self) -> int:
        return max(failed.job.attempt for failed in self.jobs)

    @property
    def sums_up_others(self) -> bool:
        return self.diagnosis.policy == SUMS_UP.name

    def retyped(self, error_type: ErrorType) -> "Failure":
        jobs = (
            replace(j, diagnosis=replace(j.diagnosis, error_type=error_type)) for j in self.jobs
        )
        return replace(self, jobs=tuple(jobs))

    def job_results(self, result: FixResult) -> list[JobResult]:
        found = self.diagnosis
        if result.diagnosis and result.diagnosis.fingerprint == found.fingerprint:
            found = result.diagnosis  # the classifier may have named it since
        reason = result.reason
        if result.status == "escalate" and found.cause not in reason:
            reason = f"{found.cause[:200].rstrip('.')}. {reason}"
        shared = (result.status, found.error_type, found.confidence, reason, found.policy, found)
        return [JobResult(failed.job.id, failed.job.name, *shared) for failed in self.jobs]


def diagnose_job(
    forge: Forge, run: Run, job: Job, green_log: Callable[[Run, Job], Log | None]
) -> FailedJob:
    reason = job.failure_reason
    if reason in _NEVER_STARTED:
        cause = f"GitLab did not run it: {reason}."
        return FailedJob(run, job, diagnosis_without_log(cause), has_evidence=False)
    failed = _from_log(forge, run, job)
    if reason in _RUNNER_FAULTS and not (job.timed_out and failed.has_evidence):
        cause = f"GitLab reports {reason}."
        found = replace(failed.diagnosis, error_type=ErrorType.INFRA, confidence=0.95, cause=cause)
        return FailedJob(run, job, replace(found, fingerprint=_fingerprint(cause)))
    # Finding the green log takes several requests.
    if not failed.log or is_certain(failed.diagnosis) or not (green := green_log(run, job)):
        return failed
    baseline = Baseline(green)
    found = diagnose(failed.log, baseline=baseline, timed_out=job.timed_out)
    found = replace(found, fingerprint=failed.diagnosis.fingerprint)
    return replace(failed, diagnosis=found, green_log=baseline)


def _from_log(forge: Forge, run: Run, job: Job) -> FailedJob:
    try:
        log = SavedLog(forge.log(job))
        diagnosis = diagnose(log, timed_out=job.timed_out)
        if not diagnosis.excerpt.strip():
            raise NoLogError("The job's log is empty.")
    except NoLogError as missing:
        return FailedJob(run, job, diagnosis_without_log(str(missing)), has_evidence=False)
    return FailedJob(run, job, diagnosis, log=log)


def identity_of(run: Run, job: Job) -> tuple[str, ...]:
    """Equal for the same job on another commit."""
    return run.workflow_path, *job.triggered_by, job.name


def group_by_cause(jobs: Iterable[FailedJob]) -> list[Failure]:
    groups: dict[str, list[FailedJob]] = {}
    for failed in jobs:
        groups.setdefault(failed.diagnosis.fingerprint, []).append(failed)
    return [Failure(tuple(group)) for group in groups.values()]


def diagnosis_without_log(cause: str) -> Diagnosis:
    return Diagnosis(ErrorType.UNKNOWN, 0.0, (), "", _fingerprint(cause), cause)


def _fingerprint(cause: str) -> str:
    return hashlib.sha256(cause.encode(errors="replace")).hexdigest()[:16]
