"""The `retry` action: CI failed on the fix branch, so another commit builds on the last one."""

from dataclasses import replace

from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.fix import repair_and_push, within_max_jobs
from stitch_action.lifecycle.outcomes import Outcome
from stitch_action.lifecycle.state import State, Work
from stitch_action.results import Escalation, escalation

SPARE_RETRIES = 3  # a tool's patch is no attempt, but tools must not go on for ever either


def retry(context: Context, state: State) -> State | Work:
    assert state.fix
    retries = state.fix.trailers.retries
    state = within_max_jobs(context, state, state.fix_failures)
    failures = state.unhandled(state.fix_failures)
    if retries < context.settings.max_attempts + SPARE_RETRIES:
        return repair_and_push(context, state, failures, left=())
    result = escalation(Escalation.MAX_ATTEMPTS_REACHED, "Each retry uncovers another failure.")
    outcomes = (Outcome(failure, result) for failure in failures)
    return replace(state, work=state.work.with_outcomes(outcomes))
