"""Finds the log of the last time that a job passed, and downloads it at most once."""

import contextlib
import threading
import zlib
from collections.abc import Callable, Iterator

from stitch_action.errors import FixError
from stitch_action.forges.protocol import Forge, Job, Run
from stitch_action.lifecycle.failures import identity_of

RUNS_SEARCHED = 3  # on each branch: a run that passed may have skipped the job
_GZIP = 31


class GreenLogs:
    """Makes no request until a log is asked for. Several threads may ask at once."""

    def __init__(
        self,
        forge: Forge,
        origin: Run,
        jobs: Callable[[Run], list[Job]],
        passed_runs: Callable[[str, str], list[Run]],
    ) -> None:
        self._forge, self._origin, self._jobs, self._passed_runs = forge, origin, jobs, passed_runs
        self._logs: dict[tuple[str, ...], list[bytes] | None] = {}  # by the job's identity
        self._lock = threading.Lock()

    def of(self, run: Run, job: Job) -> list[bytes] | None:
        """The log from this branch or else the default one, gzipped, as `diagnose` takes it. None
        if there is none to be had: it only ever helps, so a fault is no reason to stop."""
        identity = identity_of(run, job)
        with self._lock:
            if identity not in self._logs:
                self._logs[identity] = None
                with contextlib.suppress(FixError):
                    passed = next(self._passes(run, job), None)
                    self._logs[identity] = self._download(passed) if passed else None
            return self._logs[identity]

    def _passes(self, failed_run: Run, failed: Job) -> Iterator[Job]:
        own = [] if self._origin.from_fork else [self._origin.branch]
        for branch in dict.fromkeys([*own, self._forge.repository().default_branch]):
            for run in self._passed_runs(branch, failed_run.workflow_path)[:RUNS_SEARCHED]:
                for job in self._jobs(run):
                    is_same = identity_of(run, job) == identity_of(failed_run, failed)
                    if is_same and job.state == "success":
                        yield job

    def _download(self, job: Job) -> list[bytes]:
        packer = zlib.compressobj(level=1, wbits=_GZIP)
        return [*map(packer.compress, self._forge.log(job)), packer.flush()]
