"""Entry points: the CI event at hand, or a run that someone names.

Most events need nothing, so the rest of the lifecycle is imported only for one that does.
"""

from dataclasses import replace

from stitch_action.errors import FixError
from stitch_action.forges.adapters import ADAPTERS, Adapter
from stitch_action.forges.events import current_event
from stitch_action.forges.protocol import Forge, Run
from stitch_action.lifecycle.command_text import read_command
from stitch_action.lifecycle.options import Options
from stitch_action.lifecycle.polling import wait_for_runs
from stitch_action.lifecycle.screening import is_ordinary_pass, reason_to_ignore
from stitch_action.results import FixRequest, FixResult, Platform


def handle_event(platform: Platform | None, options: Options) -> FixResult:
    event = current_event(platform)
    if reason := event.ignore or (event.run and reason_to_ignore(event.run)):
        return FixResult("skipped", reason)
    if event.run and is_ordinary_pass(event.run) and event.run.attempt == 1:
        return FixResult("skipped", "The run passed.")
    if event.comment and not read_command(event.comment.body):
        return FixResult("skipped", "The comment is no command.")
    forge = ADAPTERS[event.platform]().forge(event.project, event.repository)
    if event.pull_number:
        from stitch_action.lifecycle.handlers import handle_closed, handle_comment

        if event.comment:
            return handle_comment(forge, event.pull_number, event.comment, options)
        return handle_closed(forge, event.pull_number, options)
    run = event.run or forge.run(event.run_id)
    # stitch's job runs once in a GitLab pipeline, and a child pipeline may outlast the stages.
    if event.platform == "gitlab" and run.state == "pending" and wait_for_runs(forge, [run.id]):
        run = forge.run(run.id)
    return _handle(forge, replace(run, from_fork=run.from_fork or event.from_fork), None, options)


def handle_request(adapter: Adapter, request: FixRequest, options: Options) -> FixResult:
    if request.platform != adapter.platform:
        raise FixError(
            f"The request is for {request.platform}, the adapter for {adapter.platform}."
        )
    forge = adapter.forge(request.project_id)
    job_id = None if request.job_id is None else str(request.job_id)
    if not (run_id := str(request.pipeline_id or "") or (job_id and forge.run_of_job(job_id))):
        raise FixError("The request names no run. Give its pipeline_id.")
    run = forge.run(run_id)
    if (
        request.branch
        and run.branch
        and request.branch not in (run.branch, run.branch.partition(":")[2])
    ):
        raise FixError(f"Run {run.id} is of {run.branch}, not {request.branch}. Check the id.")
    return _handle(forge, run, job_id, options)


def _handle(forge: Forge, run: Run, job_id: str | None, options: Options) -> FixResult:
    if reason := reason_to_ignore(run):
        return FixResult("skipped", reason)
    if is_ordinary_pass(run) and not any(job.state == "failure" for job in forge.earlier_jobs(run)):
        return FixResult("skipped", "The run passed.")
    from stitch_action.lifecycle.handlers import handle_run

    return handle_run(forge, run, job_id, options)
