"""Workflow runs, their jobs and their logs."""

import contextlib
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import cast

from stitch_action.forges.api import HIDDEN, Json, StatusError, segment
from stitch_action.forges.github import payloads, shapes
from stitch_action.forges.github.checkout_log import SEARCHED_BYTES, Checkouts, read_checkouts
from stitch_action.forges.github.client import GitHubApi
from stitch_action.forges.github.reviews import GitHubReviews
from stitch_action.forges.logs import download_log
from stitch_action.forges.protocol import Job, Merge, NoLogError, Run

NEWEST_RUNS = 50
MAX_CANCELLED_JOBS = 10  # how many are asked why; each is a request
_TIME_LIMIT = "exceeded the maximum execution time"
_RUN_CANCELLED = ("The run was canceled", "Canceling since a higher priority")


class GitHubRuns(GitHubReviews):
    def __init__(self, api: GitHubApi) -> None:
        self._api = api
        self._check_runs: dict[str, str] = {}  # by job id
        self._annotations: dict[str, list[str]] = {}  # by job id
        self._has_timed_out: dict[Run, bool] = {}
        self._checkouts: dict[str, Checkouts] = {}  # by job id
        self._base_head = cache(self._read_base_head)
        self._dispatched: dict[str, list[str | None]] = {}  # run ids by branch; None if not told

    def run(self, run_id: str) -> Run:
        data = self._api.get(f"actions/runs/{segment(run_id)}", shapes.GitHubRun)
        return self._with_true_state(self._run_from(data))

    def run_of_job(self, job_id: str) -> str:
        return str(self._api.get(f"actions/jobs/{segment(job_id)}", shapes.GitHubJob)["run_id"])

    def runs_on(self, branch: str, sha: str) -> list[Run]:
        pages = self._api.pages("actions/runs", shapes.GitHubRunPage, {"head_sha": sha})
        runs = {run.id: run for page in pages for run in self._own(page, branch)}
        # That list comes from a search index, which can lag. A run's own page and the list with no
        # filter do not.
        dispatched = self._dispatched.get(branch, [])
        if not runs or None in dispatched:
            newest = self._api.get("actions/runs", shapes.GitHubRunPage, {"per_page": NEWEST_RUNS})
            runs |= {run.id: run for run in self._own(newest, branch)}
        runs |= {run.id: run for run in self._runs_by_id(dispatched)}
        found = (self._with_true_state(run) for run in runs.values() if run.sha == sha)
        return sorted(found, key=lambda run: int(run.id))

    def latest_finished_run(self, branch: str, workflow_path: str) -> Run | None:
        query = {"branch": branch, "status": "completed", "per_page": "30"}
        page = self._api.find(f"{_workflow(workflow_path)}/runs", shapes.GitHubRunPage, query)
        runs = self._own(page, branch)
        finished = (run for run in runs if run.state in ("success", "failure"))
        return next((run for run in finished if run.trigger != "pull_request"), None)

    def passed_runs(self, branch: str, workflow_path: str) -> list[Run]:
        query = {"branch": branch, "status": "success", "per_page": "10"}
        page = self._api.find(f"{_workflow(workflow_path)}/runs", shapes.GitHubRunPage, query)
        return [run for run in self._own(page, branch) if run.state == "success"]

    def jobs(self, run: Run) -> list[Job]:
        return self._with_timeouts(self._jobs(run, "latest"))

    def earlier_jobs(self, run: Run) -> list[Job]:
        if run.attempt == 1:
            return []
        earlier = [job for job in self._jobs(run, "all") if job.attempt < run.attempt]
        return self._with_timeouts(earlier)

    def log(self, job: Job) -> Iterator[bytes]:
        path = f"actions/jobs/{segment(job.id)}/logs"
        try:
            chunks = download_log(
                self._api, job, path, is_expected=bool(job.failed_step or job.state == "success")
            )
        except StatusError as error:
            if error.status == 410:
                raise NoLogError(f"The log of {job.name} has expired. Run the job again.") from None
            if error.status == 404:
                raise NoLogError(f"{job.name} left no log. {self._why_no_log(job)}") from None
            raise
        return self._noting_checkouts(job, chunks)

    def _noting_checkouts(self, job: Job, chunks: Iterator[bytes]) -> Iterator[bytes]:
        start = bytearray()
        for chunk in chunks:
            start += chunk[: SEARCHED_BYTES - len(start)]
            yield chunk
        self._checkouts[job.id] = read_checkouts(bytes(start))

    def tested_merge(self, run: Run, job: Job) -> Merge | None:
        if run.trigger != "pull_request":
            return None
        if job.id not in self._checkouts:
            with contextlib.suppress(NoLogError):
                for _ in self.log(job):
                    pass
        checkouts = self._checkouts.get(job.id) or read_checkouts(b"")
        if run.sha in checkouts.merges:
            base, sha = checkouts.merges[run.sha]
            return Merge(run.sha, base, sha)
        if run.sha in checkouts.commits:
            return None
        present = self._base_head(run.branch)
        return Merge(run.sha, present, is_exact=False) if present else None

    def _read_base_head(self, branch: str) -> str | None:
        """Where the base of the branch's pull request is now."""
        pull = min(self.pulls_from(branch), key=lambda pull: pull.state != "open", default=None)
        return self.branch_head(pull.base) if pull else None

    def why_no_jobs(self, run: Run) -> str:
        return f"GitHub started no job: {run.workflow_path} may not be valid. Its page says why."

    def rerun(self, run: Run, jobs: Sequence[Job]) -> None:
        if not jobs:
            return
        one, failed = f"jobs/{jobs[0].id}/rerun", f"runs/{run.id}/rerun-failed-jobs"
        self._api.write(
            "POST",
            f"actions/{one if len(jobs) == 1 else failed}",
            to="run the job again",
            done=lambda: self.run(run.id).attempt > run.attempt,
            by_anyone=True,
        )

    def dispatch(self, workflow_path: str, branch: str) -> str | None:
        workflow = _workflow(workflow_path)

        def started() -> shapes.GitHubDispatch | None:
            page = self._api.get(
                f"{workflow}/runs", shapes.GitHubRunPage, {"per_page": NEWEST_RUNS}
            )
            head = self.branch_head(branch)
            runs = (r for r in self._own(page, branch) if (r.trigger, r.sha) == ("dispatch", head))
            return next((shapes.GitHubDispatch(workflow_run_id=int(run.id)) for run in runs), None)

        def post(fields: Json) -> shapes.GitHubDispatch | None:
            path, to = f"{workflow}/dispatches", f"start {workflow_path}"
            shape = cast(type[shapes.GitHubDispatch | None], shapes.GitHubDispatch | None)
            return self._api.write("POST", path, fields, to=to, shape=shape, done=started)

        try:
            reply = post({"ref": branch, "return_run_details": True})
        except StatusError as error:
            if "return_run_details" not in error.reason:
                raise
            reply = post({"ref": branch})  # Enterprise Server before 3.21 refuses the field
        run_id = str(reply["workflow_run_id"]) if reply else None
        self._dispatched.setdefault(branch, []).append(run_id)
        return run_id

    def branch_head(self, branch: str) -> str | None:
        return self._ref(f"heads/{branch}")

    def has_tag(self, name: str) -> bool:
        return self._ref(f"tags/{name}") is not None

    def _ref(self, name: str) -> str | None:
        ref = self._api.find(
            f"git/ref/{segment(name, safe='/')}", shapes.GitHubRef, absent=(404, 409)
        )
        return ref["object"]["sha"] if ref else None

    def _run_from(self, data: shapes.GitHubRun) -> Run:
        return payloads.run_from(data, self._api.project)

    def _runs_by_id(self, run_ids: Sequence[str | None]) -> Iterator[Run]:
        for run_id in filter(None, run_ids):
            if data := self._api.find(f"actions/runs/{segment(run_id)}", shapes.GitHubRun):
                yield self._run_from(data)

    def _own(self, page: shapes.GitHubRunPage | None, branch: str) -> Iterator[Run]:
        for data in page["workflow_runs"] if page else []:
            run = self._run_from(data)
            if run.branch == branch and not payloads.is_own_workflow(data):
                yield run

    def _jobs(self, run: Run, which: str) -> list[Job]:
        path = f"actions/runs/{segment(run.id)}/jobs"
        pages = self._api.pages(path, shapes.GitHubJobPage, {"filter": which})
        listed = [data for page in pages for data in page["jobs"]]
        for data in listed:
            self._check_runs[str(data["id"])] = posixpath.basename(data.get("check_run_url") or "")
        return [payloads.job_from(data, run) for data in listed]

    def _with_true_state(self, run: Run) -> Run:
        """A job that hits its time limit gets its whole run called cancelled."""
        if run.state == "cancelled" and run not in self._has_timed_out:
            self._has_timed_out[run] = any(job.timed_out for job in self.jobs(run))
        return replace(run, state="failure") if self._has_timed_out.get(run) else run

    def _with_timeouts(self, jobs: list[Job]) -> list[Job]:
        """GitHub calls a job that hit its time limit cancelled. Only an annotation says why."""
        failed = {(_matrix_of(job), job.attempt) for job in jobs if job.state == "failure"}
        started = [job for job in jobs if job.state == "cancelled" and job.passed_steps]
        unexplained = [job for job in started if (_matrix_of(job), job.attempt) not in failed]
        late = []
        for job in sorted(unexplained, key=lambda job: job.started_at)[:MAX_CANCELLED_JOBS]:
            errors = self._errors_of(job)
            if any(_TIME_LIMIT in error for error in errors):
                late.append(job)
            elif any(error.startswith(_RUN_CANCELLED) for error in errors):
                break
        return [replace(j, state="failure", timed_out=True) if j in late else j for j in jobs]

    def _why_no_log(self, job: Job) -> str:
        """A job that never got a runner, as after a billing stop, says why in an annotation."""
        if not (errors := self._errors_of(job)):
            return "It never started or is not finished; its page says which."
        return f"GitHub says: {' '.join(errors[0].split())[:500]}"

    def _errors_of(self, job: Job) -> list[str]:
        """Its annotations of the level `failure`; none if the token may not read them."""
        if job.id not in self._annotations:
            path = f"check-runs/{segment(self._check_runs.get(job.id) or job.id)}/annotations"
            shape, query = list[shapes.GitHubAnnotation], {"per_page": 100}
            notes = self._api.find(path, shape, query, absent=HIDDEN) or []
            errors = [
                note["message"] or "" for note in notes if note["annotation_level"] == "failure"
            ]
            self._annotations[job.id] = errors
        return self._annotations[job.id]


def _matrix_of(job: Job) -> str:
    """What the legs of one matrix share, of which a failure cancels the others."""
    return job.name.partition(" (")[0]


def _workflow(path: str) -> str:
    return f"actions/workflows/{segment(posixpath.basename(path))}"
