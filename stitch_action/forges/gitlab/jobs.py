"""The jobs of a pipeline and of its children, and the state that they add up to."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from stitch_action.config.settings import variable
from stitch_action.forges.api import Api
from stitch_action.forges.gitlab import shapes
from stitch_action.forges.protocol import Job, RunState
from stitch_action.times import read_time

OWN_JOB_NAME = "stitch"
LAST_STAGE = ".post"  # its jobs, such as notifications, run beside stitch's
_STATES: dict[str, RunState] = {
    "success": "success",
    "failed": "failure",
    "canceled": "cancelled",
    "canceling": "cancelled",
    "skipped": "skipped",
    "manual": "held",
}


def state_of(item: shapes.GitLabJob | shapes.GitLabPipeline) -> RunState:
    """The state of a pipeline or a job. GitLab has many words for waiting, and adds more."""
    return _STATES.get(item["status"], "pending")


@dataclass
class PipelineTree:
    """A pipeline with its children."""

    pipeline_ids: set[str] = field(default_factory=set)
    latest: list[Job] = field(default_factory=list)
    earlier: list[Job] = field(default_factory=list)
    own_is_pending: bool = False  # stitch's job
    own_is_running: bool = False
    last_stage_jobs: set[str] = field(default_factory=set)  # the ids of jobs in the last stage

    def state(self, reported: RunState) -> RunState:
        """The state of all jobs. GitLab's `reported` one awaits stitch's and ignores children."""
        if reported != "success" and not (reported == "pending" and self.own_is_pending):
            return reported
        states = {job.state for job in self.latest if job.state != "pending" and not job.may_fail}
        if any(self._is_awaited(job, "failure" in states) for job in self.latest):
            return "pending"
        by_weight: tuple[RunState, ...] = ("failure", "cancelled", "held")
        return next((state for state in by_weight if state in states), "success")

    def _is_awaited(self, job: Job, after_failure: bool) -> bool:
        """Whether the job keeps the pipeline pending.

        stitch's job runs only once, so while it runs, a failure is not put off for jobs that are
        still at work. A job that is being retried is always waited for.
        """
        if job.state != "pending" or not self.own_is_running:
            return job.state == "pending"
        return job.attempt > 1 or not (after_failure or job.id in self.last_stage_jobs)


def read_pipeline_tree(api: Api, pipeline_id: str) -> PipelineTree:
    return _tree_of(api, pipeline_id, _read_jobs(api, pipeline_id))


def read_tree_unless_at_work(api: Api, pipeline_id: str) -> PipelineTree | None:
    """None, with no look at its children, if the pipeline's own jobs keep it pending."""
    jobs = _read_jobs(api, pipeline_id)
    is_at_work = any(state_of(data) == "pending" and not _is_own(data) for data in jobs)
    if is_at_work and not any(data["status"] == "running" for data in filter(_is_own, jobs)):
        return None
    return _tree_of(api, pipeline_id, jobs)


def _read_jobs(api: Api, pipeline_id: str) -> list[shapes.GitLabJob]:
    path = f"pipelines/{pipeline_id}/jobs"
    return list(api.items(path, list[shapes.GitLabJob], {"include_retried": "true"}))


def _is_own(job: shapes.GitLabJob) -> bool:
    return job["name"] == OWN_JOB_NAME or str(job["id"]) == variable("CI_JOB_ID")


def _tree_of(api: Api, pipeline_id: str, jobs: list[shapes.GitLabJob]) -> PipelineTree:
    tree = PipelineTree()
    _add_pipeline(api, tree, pipeline_id, jobs, None)
    return tree


def _add_pipeline(
    api: Api,
    tree: PipelineTree,
    pipeline_id: str,
    jobs: list[shapes.GitLabJob],
    trigger: Job | None,
) -> None:
    tree.pipeline_ids.add(pipeline_id)
    bridges = api.items(f"pipelines/{pipeline_id}/bridges", list[shapes.GitLabJob])
    attempts: dict[str, list[shapes.GitLabJob]] = defaultdict(list)
    for data in sorted([*jobs, *bridges], key=lambda data: data["id"]):
        attempts[data["name"]].append(data)
    for tries in attempts.values():
        *earlier, job = (_job(data, n, pipeline_id, trigger) for n, data in enumerate(tries, 1))
        if _is_own(tries[-1]):
            tree.own_is_pending |= job.state == "pending"
            tree.own_is_running |= tries[-1]["status"] == "running"
            continue
        if tries[-1].get("stage") == LAST_STAGE:
            tree.last_stage_jobs.add(job.id)
        tree.earlier += earlier
        known = len(tree.latest)
        child = _child_of(tries[-1])
        if child and child not in tree.pipeline_ids:
            _add_pipeline(api, tree, child, _read_jobs(api, child), job)
        # A trigger job stands for itself only where no jobs of a child can.
        if len(tree.latest) == known:
            tree.latest.append(job)


def _child_of(bridge: shapes.GitLabJob) -> str | None:
    """The id of a trigger job's child pipeline. One in another project is no child."""
    downstream = bridge.get("downstream_pipeline")
    if not downstream:
        return None
    here, there = bridge["pipeline"].get("project_id"), downstream.get("project_id")
    return None if here and there and here != there else str(downstream["id"])


def _job(data: shapes.GitLabJob, attempt: int, pipeline_id: str, trigger: Job | None) -> Job:
    job = Job(
        id=str(data["id"]),
        run_id=pipeline_id,
        name=data["name"],
        state=state_of(data),
        attempt=attempt,
        may_fail=bool(data.get("allow_failure")),
        failure_reason=data.get("failure_reason") or "",
        is_queued=data["status"] in ("created", "pending", "waiting_for_resource"),
        finished_at=read_time(data.get("finished_at")),
        timed_out=data.get("failure_reason") in ("job_execution_timeout", "server_timeout_running"),
    )
    if trigger is None:
        return job
    return replace(
        job,
        run_id=trigger.run_id,
        may_fail=job.may_fail or trigger.may_fail,
        triggered_by=(*trigger.triggered_by, trigger.name),
    )
