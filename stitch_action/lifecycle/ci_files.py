"""What the CI files say of a job: its check, what starts it, and whether it may deploy."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Literal

from stitch_action.checks import Check
from stitch_action.ci_config.ci_run import CiRun
from stitch_action.ci_config.discovery import check_for_job
from stitch_action.ci_config.github_workflow import Workflow
from stitch_action.ci_config.scope import Scope, scope_of
from stitch_action.ci_config.trying import is_on_hosted_runner, may_try
from stitch_action.config.loading import ReadFile
from stitch_action.config.settings import running_workflow_path
from stitch_action.errors import FixError
from stitch_action.forges.protocol import Job, Run
from stitch_action.lifecycle.checkout import Checkout
from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.failures import FailedJob


def check_to_replay(
    context: Context, failed: FailedJob, checkout: Checkout, *, is_isolated: bool
) -> Check | None:
    """The job with CI's values, and with its unknown steps too where they may be tried."""
    origin, repository = context.origin, context.forge.repository()
    name = context.forge.full_name()
    server = repository.web_url.removesuffix(f"/{name}")
    base = context.base_branch if origin.trigger == "pull_request" else ""
    branches = (origin.branch, repository.default_branch, base)
    run = CiRun(origin.id, name, checkout.parent, *branches, server)
    tries = is_isolated and may_try(context.settings.config, on_hosted_runner=is_on_hosted_runner())
    workspace = checkout.workspace
    check = check_of(context, failed, workspace.read, workspace.files(), run, whole_job=tries)
    return check and replace(check, ran_at=failed.job.finished_at)


def check_of(
    context: Context,
    failed: FailedJob,
    read: ReadFile,
    files: Collection[str] | None = None,
    run: CiRun | None = None,
    *,
    whole_job: bool = False,
) -> Check | None:
    """A failed job's known steps, or with `whole_job` all of them."""
    job, setting = failed.job, (read, context.settings.config, context.forge.platform)
    try:
        return check_for_job(
            *setting,
            *(failed.run.workflow_path, job.name, job.failed_step, failed.diagnosis.failed_command),
            in_ci=context.in_ci,
            files=files,
            elsewhere=context.elsewhere,
            run=run,
            whole_job=whole_job,
            failed_tools={each.tool for each in failed.diagnosis.failures},
        )
    except FixError:  # the CI file itself is what is broken
        return None


def scope_of_job(context: Context, failed: FailedJob) -> Scope:
    jobs = context.ci_files.jobs_named(failed.run.workflow_path, failed.job.name)
    return scope_of(jobs, failed.job.failed_step, context.read_file)


def rerun_may_deploy(context: Context, run: Run, jobs: Sequence[Job]) -> bool:
    """Whether re-running these jobs could deploy or publish."""
    files, path = context.ci_files, run.workflow_path
    if context.forge.platform == "gitlab":
        # An include with `rules` may have added jobs to this pipeline that the files don't show.
        waiting = (job for job in context.runs.jobs(run) if job.state == "skipped")
        if not all(files.jobs_named(path, job.name) for job in waiting):
            return True
    default = context.forge.repository().default_branch
    return files.rerun_may_deploy(path, {job.name for job in jobs}, run.branch, default)


def workflow_at(context: Context, path: str) -> Workflow | None:
    try:
        return context.ci_files.workflow(path) if context.read_file(path) else None
    except FixError:
        return None


def starts_on(
    context: Context, failed: FailedJob, branch: str, event: Literal["push", "pull_request"]
) -> bool:
    """Whether a push to `branch`, or its pull request, runs the job. True if unsure."""
    path, default = failed.run.workflow_path, context.forge.repository().default_branch
    if context.forge.platform == "github":
        workflow = workflow_at(context, path)
        if workflow and event == "pull_request":
            return workflow.runs_on_pull_request(context.target)
        return workflow is None or workflow.runs_on_push(branch)
    try:
        pipeline = context.ci_files.pipeline(path)
        if event == "pull_request":
            return pipeline.runs_on_merge_request(failed.job.name, context.target, default)
        return pipeline.runs_on_push(branch, failed.job.name, default)
    except FixError:
        return True


def wakes_stitch(context: Context, run: Run) -> bool:
    """False where stitch has to poll: the workflow's own token dispatched the run, stitch does
    not watch it, it may stop at a manual job or an approval, or it has no jobs, so not stitch's."""
    if context.forge.platform == "gitlab":
        if run.state == "failure" and not context.runs.jobs(run):
            return False
        default = context.forge.repository().default_branch
        try:
            pipeline = context.ci_files.pipeline(run.workflow_path)
            return not pipeline.stops_at_manual_job(run.branch, default)
        except FixError:
            return True
    workflow = workflow_at(context, run.workflow_path)
    if run.trigger == "dispatch" or (workflow and workflow.deploys):
        return False
    own_path = running_workflow_path()
    own = workflow_at(context, own_path) if own_path else None
    # With `run-name`, the run is not named after its workflow.
    return own is None or own.watches(workflow.name if workflow else run.workflow)
