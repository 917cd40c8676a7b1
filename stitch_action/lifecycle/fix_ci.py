"""Gets CI to run on a fix commit, by whatever the token and the CI files allow, and reads it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from stitch_action.diagnosis.policy import names_code
from stitch_action.failures import ErrorType
from stitch_action.forges.protocol import RefusedError, Run
from stitch_action.lifecycle.ci_files import check_of, starts_on, wakes_stitch, workflow_at
from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.delivery import opens_pull
from stitch_action.lifecycle.failures import Failure
from stitch_action.lifecycle.fix_branch import FixBranch, require_no_move
from stitch_action.lifecycle.inherited import was_there_before
from stitch_action.lifecycle.job_roles import by_role
from stitch_action.lifecycle.outcomes import unique
from stitch_action.lifecycle.polling import grace_seconds, wait_for_runs, wait_until
from stitch_action.lifecycle.proof import CiProof, held_against_fix, proof_by_ci
from stitch_action.lifecycle.runs import is_ci, newest
from stitch_action.lifecycle.triage import with_rerun_evidence


@dataclass(frozen=True)
class FixCi:
    """What CI says of the fix commit."""

    runs: Sequence[Run] = ()
    caveats: Sequence[str] = ()
    will_send_event: bool = False  # a run's end will wake stitch, so nothing below is known yet
    failures: Sequence[Failure] = ()  # those that count against the fix
    proof: CiProof = field(default_factory=CiProof)
    needs_draft: bool = False  # there is no proof, and a pull request might start a run for it


def start_ci(context: Context, fix: FixBranch, *, has_just_pushed: bool) -> FixCi:
    """Gives the push time to start its runs, and dispatches the rest."""
    listed = _list_runs(context, fix)
    started = _paths(_active(context, listed))
    absent = [job for job in fix.claimed if job.run.workflow_path not in started]
    expected = _paths([job.run for job in absent if starts_on(context, job, fix.name, "push")])
    if expected and context.token_starts_ci is not False:
        context.progress("Waiting for CI to start")
        listed = _poll(context, fix, lambda runs: expected <= _paths(runs))
    # Workflows that passed are started too: the patch may have broken one.
    paths = _paths([*filter(is_ci, context.runs.on_failed_commit()), *(j.run for j in fix.claimed)])
    allowed, caveats = _dispatchable(context, paths - _paths(_active(context, listed)))
    if allowed and not has_just_pushed:  # the runner that pushed may be about to dispatch
        listed = _poll(context, fix, lambda runs: allowed <= _paths(runs))
    dispatched, unstarted = set(), sorted(allowed - _paths(_active(context, listed)))
    if unstarted:
        require_no_move(context, fix)
    for path in unstarted:
        try:
            context.forge.dispatch(path, fix.name)
            dispatched.add(path)
        except RefusedError as refusal:
            caveats.append(f"{path} could not be started: {refusal}")
    if dispatched:
        listed = _poll(context, fix, lambda runs: dispatched <= _paths(runs))
    listed = _wait_for_silent_runs(context, fix, listed)
    may_open_draft = opens_pull(context, fix) and not any(map(_is_for_pull_request, listed))
    return _judge(context, fix, listed, caveats, has_just_pushed, may_open_draft)


def read_ci(context: Context, fix: FixBranch, *, has_just_pushed: bool) -> FixCi:
    """Starts nothing, and waits for nothing."""
    return _judge(context, fix, _list_runs(context, fix), [], has_just_pushed, False)


def wait_for_draft_ci(context: Context, fix: FixBranch, caveats: Sequence[str]) -> FixCi:
    context.progress("Waiting for CI to start on the draft")
    listed = _poll(context, fix, lambda runs: any(map(_is_for_pull_request, runs)))
    listed = _wait_for_silent_runs(context, fix, listed)
    has_started = any(map(_is_for_pull_request, _active(context, listed)))
    return _judge(context, fix, listed, caveats, has_started, False)


def _judge(
    context: Context,
    fix: FixBranch,
    listed: Sequence[Run],
    caveats: Sequence[str],
    has_just_started: bool,
    may_open_draft: bool,
) -> FixCi:
    runs = _active(context, listed)
    if _will_send_event(context, runs, has_just_started):
        return FixCi(runs, caveats, will_send_event=True)
    found = context.runs.failures_of(run for run in runs if run.state != "pending")
    failures = []
    for failure in held_against_fix(by_role(context, found), fix.claimed, context.runs.failures()):
        if failure.sums_up_others:
            continue
        name = failure.jobs[0].job.name
        if was_there_before(context, fix, failure):
            older = f"The job {name} still fails, as it does without {context.target}:"
            caveats = [*caveats, f"{older} {failure.diagnosis.cause}"]
        elif _checks_the_pull_request(context, failure, fix):
            caveats = [*caveats, f"The job {name} fails here; its log points at no code."]
        else:
            failures.append(with_rerun_evidence(context, failure))
    if failures:
        return FixCi(runs, unique(caveats), failures=failures)
    proof = proof_by_ci(context, fix, runs)
    needs_draft = (
        may_open_draft
        and proof.run is None
        and context.token_starts_ci is not False
        and any(starts_on(context, job, fix.name, "pull_request") for job in fix.claimed)
    )
    return FixCi(runs, unique(caveats), proof=proof, needs_draft=needs_draft)


def _will_send_event(context: Context, runs: Sequence[Run], has_just_started: bool) -> bool:
    """The event of a run that has just started is still to come, however fast the run was."""
    if not has_just_started and not any(run.state == "pending" for run in runs):
        return False
    waking = [run for run in runs if wakes_stitch(context, run)]
    all_are_new = has_just_started and len(waking) == len(runs)
    return any(all_are_new or run.state == "pending" for run in waking)


def _checks_the_pull_request(context: Context, failure: Failure, fix: FixBranch) -> bool:
    """Whether it is a check of the title, the labels or a sign-off, which no patch can satisfy."""
    failed, found = failure.jobs[0], failure.diagnosis
    if found.error_type == ErrorType.POLICY:
        return True
    is_claimed = failed.identity in {job.identity for job in fix.claimed}
    if failed.run.trigger != "pull_request" or names_code(found) or is_claimed:
        return False
    check = check_of(context, failed, context.read_file)
    return found.is_unclear and (check is None or bool(check.obstacle))


def _dispatchable(context: Context, paths: set[str]) -> tuple[set[str], list[str]]:
    """The workflows that stitch may start, and why not the others that `dispatch` lists."""
    wanted, allowed, caveats = context.settings.config.dispatch, set(), []
    for path in sorted(paths) if wanted and context.forge.platform == "github" else ():
        workflow = workflow_at(context, path)
        if not workflow or not workflow.is_listed_in(wanted):
            continue
        if workflow.deploys:
            caveats.append(f"{path} may deploy or publish, so stitch never starts it.")
        elif not workflow.dispatchable:
            caveats.append(f"{path} needs a workflow_dispatch with no required input.")
        else:
            allowed.add(path)
    return allowed, caveats


def _wait_for_silent_runs(context: Context, fix: FixBranch, listed: list[Run]) -> list[Run]:
    pending = (run for run in listed if run.state == "pending")
    if silent := [run.id for run in pending if not wakes_stitch(context, run)]:
        context.progress("Waiting for CI on the fix")
        wait_for_runs(context.forge, silent, lambda: require_no_move(context, fix))
        return _list_runs(context, fix)
    return listed


def _poll(context: Context, fix: FixBranch, is_ready: Callable[[list[Run]], bool]) -> list[Run]:
    """The runs on the fix, once they are ready or the grace period is over."""
    listed: list[Run] = []

    def look() -> bool:
        listed[:] = _list_runs(context, fix)
        return is_ready(listed)

    wait_until(look, grace_seconds())
    return listed


def _list_runs(context: Context, fix: FixBranch) -> list[Run]:
    return newest(filter(is_ci, context.forge.runs_on(fix.name, fix.head)))


def _active(context: Context, runs: Sequence[Run]) -> list[Run]:
    """Those that run jobs: not a skipped run, nor one of GitHub's that awaits approval."""
    unapproved = ("github", "held", "pull_request")
    return [
        run
        for run in runs
        if run.state != "skipped" and (context.forge.platform, run.state, run.trigger) != unapproved
    ]


def _is_for_pull_request(run: Run) -> bool:
    return run.trigger == "pull_request"


def _paths(runs: Sequence[Run]) -> set[str]:
    return {run.workflow_path for run in runs}
