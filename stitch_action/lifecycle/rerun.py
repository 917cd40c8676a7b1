"""The `rerun` action: runs a job that may be flaky once more, unchanged."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from stitch_action.forges.protocol import Job, RefusedError, Run
from stitch_action.lifecycle.ci_files import rerun_may_deploy
from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.failures import Failure
from stitch_action.lifecycle.outcomes import Outcome
from stitch_action.lifecycle.polling import grace_seconds, wait_for_runs, wait_until
from stitch_action.lifecycle.state import State, Work
from stitch_action.results import Escalation, escalation

MAX_JOB_ATTEMPTS = 3


def rerun(context: Context, state: State) -> State | Work:
    outcomes = state.wanting_rerun
    obstacles = _obstacles(context, [outcome.failure for outcome in outcomes])
    allowed = [outcome.failure for outcome in outcomes if outcome.failure.key not in obstacles]
    # A failure cancels the other legs of a fail-fast matrix, and the run needs them to pass.
    refusals = {
        run: _start(context, run, [*jobs, *context.runs.jobs_that_count(run, "cancelled")])
        for run, jobs in _by_run(allowed).items()
    }
    updated, to_repair = [], []
    for outcome in outcomes:
        failure = outcome.failure
        refusal = next(filter(None, (refusals.get(job.run) for job in failure.jobs)), None)
        if failure.key in obstacles:
            updated.append(_escalated(outcome, obstacles[failure.key]))
        elif refusal and failure.diagnosis.error_type.is_transient:
            updated.append(_escalated(outcome, f"The re-run was refused: {refusal}"))
        elif refusal:
            to_repair.append(failure)
        else:
            verb = "would be" if context.settings.dry_run else "is being"
            reason = f"{outcome.result.reason} It {verb} re-run once, unchanged."
            updated.append(replace(outcome.with_reason(reason), was_rerun=True))
    state = _reopened(replace(state, work=state.work.with_outcomes(updated)), to_repair)
    started = [outcome for outcome in updated if outcome.was_rerun]
    silent = [outcome for outcome in started if _sends_no_event(context, outcome.failure)]
    if not silent or context.settings.dry_run:
        return state
    work = replace(state.work, has_waited_for_rerun=True)
    if _finishes_in_time(context, [outcome.failure for outcome in silent]):
        context.runs.forget_runs()
        return work.without_outcomes(outcome.failure for outcome in started)
    tests = (outcome for outcome in silent if not outcome.failure.diagnosis.error_type.is_transient)
    late = (_escalated(outcome, "stitch cannot wait any longer for it.") for outcome in tests)
    return replace(state, work=work.with_outcomes(late))


def _obstacles(context: Context, failures: Sequence[Failure]) -> dict[tuple[str, str], str]:
    """Why some of the failures must not be re-run, by their keys."""
    obstacles = {}
    for failure in failures:
        if context.is_fork:
            obstacles[failure.key] = "stitch starts no job of a fork's: a maintainer can re-run it."
        elif failure.attempt >= MAX_JOB_ATTEMPTS:
            obstacles[failure.key] = (
                "It has been re-run before, and failed in another way each time."
            )
        elif any(rerun_may_deploy(context, *each) for each in _by_run([failure]).items()):
            obstacles[failure.key] = (
                "Running the job again could deploy or publish, so stitch does not."
            )
    allowed = [failure for failure in failures if failure.key not in obstacles]
    for run, jobs in _by_run(allowed).items():
        swept_along = _swept_along(context, run, jobs)
        if swept_along and rerun_may_deploy(context, run, swept_along):
            why = "A job that could deploy would be re-run with it, so stitch does not."
            obstacles |= {each.key: why for each in allowed if run in _by_run([each])}
    return obstacles


def _swept_along(context: Context, run: Run, jobs: Sequence[Job]) -> list[Job]:
    """The jobs that are re-run with these. GitHub re-runs one job, or all that did not pass."""
    cancelled = context.runs.jobs_that_count(run, "cancelled")
    if context.forge.platform != "github" or len([*jobs, *cancelled]) == 1:
        return cancelled
    return [job for job in context.runs.jobs(run) if job.state in ("failure", "cancelled")]


def _start(context: Context, run: Run, jobs: list[Job]) -> RefusedError | None:
    if context.settings.dry_run:
        return None
    context.progress("Re-running what failed")
    try:
        if _is_untouched(context, run, jobs):
            context.forge.rerun(run, jobs)
    except RefusedError as refusal:
        if _is_untouched(context, run, jobs):
            return refusal
    return None


def _reopened(state: State, refused: Sequence[Failure]) -> State:
    """A test failure that the token may not re-run goes on to the repair."""

    def marked(failures: Iterable[Failure]) -> list[Failure]:
        return [replace(f, rerun_was_refused=True) if f.key in keys else f for f in failures]

    keys = {failure.key for failure in refused}
    ci = state.ci and replace(state.ci, failures=marked(state.ci.failures))
    work = state.work.without_outcomes(refused)
    return replace(state, work=work, failures=marked(state.failures), ci=ci)


def _escalated(outcome: Outcome, obstacle: str) -> Outcome:
    code, reason = Escalation.NOT_THE_CODE, f"{outcome.result.reason} {obstacle}"
    if not outcome.failure.diagnosis.error_type.is_transient:
        code = Escalation.NOT_REPRODUCED
        reason += (
            " If it fails again when re-run, `stitch fix` with the run's URL treats it as real."
        )
    result = replace(escalation(code, reason), not_checked=outcome.result.not_checked)
    return replace(outcome, result=result)


def _sends_no_event(context: Context, failure: Failure) -> bool:
    """Whether the end of its re-run would not wake stitch."""
    is_silent = context.forge.platform == "gitlab" or not context.token_starts_ci
    return is_silent or failure.jobs[0].run.trigger == "dispatch"


def _finishes_in_time(context: Context, failures: Sequence[Failure]) -> bool:
    runs = _by_run(failures)

    def has_started() -> bool:
        return not any(_is_untouched(context, run, jobs) for run, jobs in runs.items())

    context.progress("Waiting for the re-run")
    run_ids = [run.id for run in runs]
    return wait_until(has_started, grace_seconds()) and wait_for_runs(context.forge, run_ids)


def _is_untouched(context: Context, run: Run, jobs: list[Job]) -> bool:
    """False once another runner, or a person, has asked for the re-run."""
    now = context.forge.run(run.id)
    current = {job.id for job in context.forge.jobs(now)}
    return now.attempt == run.attempt and all(job.id in current for job in jobs)


def _by_run(failures: Sequence[Failure]) -> dict[Run, list[Job]]:
    runs: dict[Run, list[Job]] = {}
    for failed in (failed for failure in failures for failed in failure.jobs):
        runs.setdefault(failed.run, []).append(failed.job)
    return runs
