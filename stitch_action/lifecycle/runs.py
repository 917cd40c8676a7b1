"""Reads runs, jobs and logs from the forge, and caches them for one invocation."""

import functools
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

from stitch_action.config.globs import is_selected
from stitch_action.forges.protocol import Forge, Job, Run
from stitch_action.lifecycle.failures import FailedJob, Failure, diagnose_job, group_by_cause
from stitch_action.lifecycle.green_logs import GreenLogs
from stitch_action.lifecycle.screening import OWN_WORKFLOW
from stitch_action.results import Progress
from stitch_action.text import counted

LOG_READERS = 16


class RunCache:
    def __init__(
        self,
        forge: Forge,
        origin: Run,
        progress: Progress,
        job_globs: Sequence[str],
        only_job: str | None,
    ) -> None:
        self._forge, self._origin, self._progress = forge, origin, progress
        self._job_globs, self._only_job = job_globs, only_job
        self._diagnosed: dict[str, FailedJob] = {}  # by job id
        self.jobs = functools.cache(forge.jobs)
        self.earlier_jobs = functools.cache(forge.earlier_jobs)
        self.latest_finished_run = functools.cache(forge.latest_finished_run)
        self._passed_runs = functools.cache(forge.passed_runs)
        self.green_logs = GreenLogs(forge, origin, self.jobs, self.earlier_jobs, self._passed_runs)
        self.on_failed_commit = functools.cache(self._on_failed_commit)
        self.failures = functools.cache(self._failures)

    def forget_runs(self) -> None:
        """Call it after a re-run, which changes runs and their jobs."""
        for cached in (self.jobs, self.earlier_jobs, self.on_failed_commit, self.failures):
            cached.cache_clear()

    def last_pass(self, branch: str, workflow_path: str) -> str | None:
        """The id of the newest run that passed. On GitLab a schedule may run other jobs."""
        passed = self._passed_runs(branch, workflow_path)
        return next((r.id for r in passed if self._forge.platform == "github" or is_ci(r)), None)

    def jobs_that_count(self, run: Run, state: str) -> list[Job]:
        """Those in that state which the run needs to pass."""
        return [job for job in self.jobs(run) if job.state == state and not job.may_fail]

    def failures_of(self, runs: Iterable[Run]) -> list[Failure]:
        failed = [(run, job) for run in runs for job in self.jobs(run) if self._counts(run, job)]
        if failed:
            self._progress(f"Reading {counted(len(failed), 'log')}")
        return group_by_cause(self.diagnosed(failed))

    def diagnosed(self, jobs: Sequence[tuple[Run, Job]]) -> list[FailedJob]:
        unread = {job.id: (run, job) for run, job in jobs if job.id not in self._diagnosed}
        read_job = functools.partial(diagnose_job, self._forge, green_log=self.green_logs.chunks)
        with ThreadPoolExecutor(LOG_READERS) as pool:
            read = pool.map(lambda pair: read_job(*pair), unread.values())
            self._diagnosed |= zip(unread, read, strict=True)
        return [self._diagnosed[job.id] for _, job in jobs]

    def _on_failed_commit(self) -> list[Run]:
        """Oldest first. A run that no change to the code started, such as a scheduled one, counts
        only if it is the one that stitch was asked about."""
        origin = self._origin
        listed = {origin.id: origin}
        listed |= {run.id: run for run in self._forge.runs_on(origin.branch, origin.sha)}
        wanted = [run for run in listed.values() if run.id == origin.id or is_ci(run)]
        return sorted(wanted, key=lambda run: int(run.id))

    def _failures(self) -> list[Failure]:
        runs = newest(self.on_failed_commit())
        return self.failures_of(run for run in runs if run.state == "failure")

    def _counts(self, run: Run, job: Job) -> bool:
        if self._only_job and run.sha == self._origin.sha and job.id != self._only_job:
            return False
        is_wanted = is_selected(job.name, self._job_globs)
        return job.state == "failure" and not job.may_fail and is_wanted


def is_ci(run: Run) -> bool:
    """Whether the run judges the commit, unlike stitch's own, a scheduled one or a tag's."""
    is_ours = run.workflow == OWN_WORKFLOW
    return run.trigger in ("push", "pull_request", "dispatch") and not is_ours


def newest(runs: Iterable[Run]) -> list[Run]:
    """Of runs in order of age, those that no later one of the same kind has replaced."""
    return list({(run.workflow_path, run.trigger): run for run in runs}.values())
