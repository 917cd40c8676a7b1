"""Pipelines, as the protocol's runs."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from stitch_action.forges.api import StatusError, segment, unless
from stitch_action.forges.gitlab import shapes
from stitch_action.forges.gitlab.client import GitLabApi
from stitch_action.forges.gitlab.jobs import (
    PipelineTree,
    read_pipeline_tree,
    read_tree_unless_at_work,
    state_of,
)
from stitch_action.forges.gitlab.merge_requests import is_from_fork, source_branch_of, username_of
from stitch_action.forges.gitlab.reviews import GitLabReviews
from stitch_action.forges.logs import download_log
from stitch_action.forges.protocol import (
    Job,
    Merge,
    NoLogError,
    RefusedError,
    Repository,
    Run,
    RunState,
    Trigger,
)
from stitch_action.times import read_time

_MERGE_REQUEST_REF = re.compile(r"refs/merge-requests/(\d+)/(head|merge|train)")
_TRIGGERS: dict[str, Trigger] = {"push": "push", "merge_request_event": "pull_request"}
_PIPELINES = list[shapes.GitLabPipeline]
MAX_MERGED_RESULTS = 30  # how far back a merge request's pipelines are searched; each is a request


@dataclass(frozen=True)
class _CachedJobs:
    """The jobs that were read to work out a run's state. They answer its first `jobs` too."""

    run: Run
    tree: PipelineTree
    reported: RunState
    is_listed: bool


class GitLabPipelines(GitLabReviews):
    def __init__(self, api: GitLabApi, repository: Repository | None) -> None:
        super().__init__(api, repository)
        self._cached_jobs: dict[str, _CachedJobs] = {}
        self._merges: dict[str, Merge | None] = {}  # what each pipeline tested, by its id

    def run(self, run_id: str) -> Run:
        data = self._pipeline(run_id)
        if data.get("source") == "parent_pipeline":
            data = self._top_of(data)
        return self._with_true_state(self._run_from(data), is_listed=False)

    def run_of_job(self, job_id: str) -> str:
        return str(self._api.get(f"jobs/{segment(job_id)}", shapes.GitLabJob)["pipeline"]["id"])

    def runs_on(self, branch: str, sha: str) -> list[Run]:
        found = {
            data["id"]: data for data in self._api.items("pipelines", _PIPELINES, {"sha": sha})
        }
        for request in self._open_requests_from(branch):
            found |= {data["id"]: data for data in self._merged_results(request, sha)}
        # An external pipeline only gathers the statuses that other services post.
        own = (found[key] for key in sorted(found) if found[key].get("source") != "external")
        return [
            self._with_true_state(run)
            for run in map(self._run_from, own)
            if (run.branch, run.sha) == (branch, sha) and run.trigger != "merge_queue"
        ]

    def latest_finished_run(self, branch: str, workflow_path: str) -> Run | None:
        for data in self._api.get("pipelines", _PIPELINES, {"ref": branch, "per_page": 10}):
            if data["ref"] == branch and data.get("source") != "external":
                run = self._run_from(data)
                if run.state == "pending" and (tree := read_tree_unless_at_work(self._api, run.id)):
                    run = self._with_state_of(tree, run, is_listed=True)
                if run.state in ("success", "failure"):
                    return run
        return None

    def passed_runs(self, branch: str, workflow_path: str) -> list[Run]:
        listed = self._api.get(
            "pipelines", _PIPELINES, {"ref": branch, "status": "success", "per_page": 10}
        )
        own = (data for data in listed if data.get("source") != "external")
        return [self._run_from(data) for data in own if data["status"] == "success"]

    def jobs(self, run: Run) -> list[Job]:
        cached = self._cached_jobs.pop(run.id, None)
        if cached and cached.run is run:
            return cached.tree.latest
        return read_pipeline_tree(self._api, run.id).latest

    def earlier_jobs(self, run: Run) -> list[Job]:
        return read_pipeline_tree(self._api, run.id).earlier

    def log(self, job: Job) -> Iterator[bytes]:
        path = f"jobs/{segment(job.id)}/trace"
        has_run = job.failure_reason == "script_failure" or job.state == "success"
        chunks = unless((404,), lambda: download_log(self._api, job, path, is_expected=has_run))
        if chunks and (first := next(chunks, None)):
            return itertools.chain([first], chunks)
        if job.failure_reason in ("", "script_failure"):
            raise NoLogError(f"The log of {job.name} has expired or was erased. Run the job again.")
        billing = job.failure_reason == "ci_quota_exceeded"
        advice = "The compute minutes are used up; see billing." if billing else "See its page."
        raise NoLogError(f"{job.name} left no log. GitLab says: {job.failure_reason}. {advice}")

    def tested_merge(self, run: Run, job: Job) -> Merge | None:
        if run.trigger == "pull_request" and run.id not in self._merges:
            self._run_from(self._pipeline(run.id))
        return self._merges.get(run.id)

    def why_no_jobs(self, run: Run) -> str:
        errors = self._pipeline(run.id).get("yaml_errors") or ""
        if not errors:
            return "GitLab created no job for the pipeline. Its page says why."
        reason = f"GitLab created no job for the pipeline: {' '.join(errors.split())[:500]}"
        if "access denied" not in errors:
            return reason if reason.endswith((".", "!")) else f"{reason}."
        return f"{reason} GitLab reads includes as whoever pushed: give that account access to it."

    def rerun(self, run: Run, jobs: Sequence[Job]) -> None:
        self._cached_jobs.pop(run.id, None)
        for job in jobs:
            self._retry(run, job)

    def _retry(self, run: Run, job: Job) -> None:
        try:
            self._api.write(
                "POST",
                f"jobs/{segment(job.id)}/retry",
                to=f"run {job.name} again",
                done=lambda: any(old.id == job.id for old in self.earlier_jobs(run)),
                by_anyone=True,
            )
        except StatusError as error:
            if (error.status, error.reason) != (403, "Forbidden"):  # other refusals give a reason
                raise
            raise RefusedError(
                f"GitLab does not let the token retry {job.name} (403). That takes the Developer "
                "role, and on a protected branch the right to merge into it."
            ) from None

    def _pipeline(self, run_id: str) -> shapes.GitLabPipeline:
        return self._api.get(f"pipelines/{segment(run_id)}", shapes.GitLabPipeline)

    def _run_from(self, data: shapes.GitLabPipeline) -> Run:
        run = Run(
            id=str(data["id"]),
            sha=data["sha"],
            branch="" if data.get("tag") else data["ref"],
            state=state_of(data),
            trigger="tag"
            if data.get("tag")
            else _TRIGGERS.get(data.get("source") or "push", "other"),
            url=data.get("web_url") or "",
            workflow_path=self.repository().ci_path or ".gitlab-ci.yml",
            actor=username_of(data.get("user")),
            created_at=read_time(data.get("created_at")),
        )
        if not (ref := _MERGE_REQUEST_REF.fullmatch(data["ref"])):
            return run
        request = self._merge_request(int(ref[1]))
        if request is None:  # this project is the fork, and the request is its parent's
            return replace(run, branch="", trigger="pull_request", from_fork=True)
        parents = self.commit(run.sha).parents if ref[2] == "merge" else ()
        merge = Merge(parents[1], parents[0], run.sha) if len(parents) > 1 else None
        self._merges[run.id] = merge
        return replace(
            run,
            sha=merge.head if merge else run.sha,
            branch=source_branch_of(request),
            trigger="merge_queue" if ref[2] == "train" else "pull_request",
            from_fork=is_from_fork(request),
        )

    def _with_true_state(self, run: Run, *, is_listed: bool = True) -> Run:
        if run.state not in ("pending", "success"):
            return run
        last = self._cached_jobs.get(run.id)
        # A list that comes straight after `run` need not read a failed pipeline's jobs again.
        just_read = is_listed and last is not None and not last.is_listed
        if last and just_read and (last.reported, last.run.state) == (run.state, "failure"):
            tree = last.tree
        else:
            tree = read_pipeline_tree(self._api, run.id)
        return self._with_state_of(tree, run, is_listed=is_listed)

    def _with_state_of(self, tree: PipelineTree, run: Run, *, is_listed: bool) -> Run:
        updated = replace(run, state=tree.state(run.state))
        self._cached_jobs[run.id] = _CachedJobs(updated, tree, run.state, is_listed)
        return updated

    def _top_of(self, child: shapes.GitLabPipeline) -> shapes.GitLabPipeline:
        """A child's top-most pipeline. The API names no parent, so its commit's are searched."""
        for data in self._api.items("pipelines", _PIPELINES, {"sha": child["sha"]}):
            if str(child["id"]) in read_pipeline_tree(self._api, str(data["id"])).pipeline_ids:
                return self._pipeline(str(data["id"]))
        return child

    def _merged_results(
        self, request: shapes.GitLabMergeRequest, sha: str
    ) -> Iterator[shapes.GitLabPipeline]:
        listed = self._api.items(f"merge_requests/{request['iid']}/pipelines", _PIPELINES)
        merged = (data for data in listed if data["ref"].endswith(f"/{request['iid']}/merge"))
        reached = request.get("sha") == sha
        for data in itertools.islice(merged, MAX_MERGED_RESULTS):  # newest first
            if self._source_of(data["sha"]) == sha:
                reached = True
                yield data
            elif reached:
                return

    def _source_of(self, merge: str) -> str:
        parents = self.commit(merge).parents
        return parents[1] if len(parents) > 1 else merge
