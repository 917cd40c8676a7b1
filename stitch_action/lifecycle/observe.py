"""Reads the `State` of the failed commit from the forge, with no more requests than it takes."""

from dataclasses import replace

from stitch_action.config.globs import is_selected
from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.fix_branch import SkipError, find_fix
from stitch_action.lifecycle.job_roles import by_role
from stitch_action.lifecycle.runs import newest
from stitch_action.lifecycle.screening import OPT_OUT_LABEL
from stitch_action.lifecycle.show import show_progress
from stitch_action.lifecycle.state import State, Work
from stitch_action.lifecycle.triage import (
    earlier_outcomes,
    outcomes_without_patch,
    with_rerun_evidence,
)


def read_state(context: Context, work: Work) -> State:
    """Raises SkipError where the branch or its fix is not stitch's to touch."""
    _require_wanted(context)
    if all(run.state == "success" for run in newest(context.runs.on_failed_commit())):
        return State(work, context.target, is_green=True)
    failures = by_role(context, context.runs.failures())
    failures = [with_rerun_evidence(context, failure) for failure in failures]
    state = State(work, context.target, failures=failures)
    work = work.with_outcomes(outcomes_without_patch(context, state.unhandled(failures)))
    state = replace(state, work=work)
    is_on_fix = context.woken_by.branch != context.target or work.pushed_to is not None
    return _with_fix(context, state) if is_on_fix else state


def comment_and_find_fix(context: Context, state: State) -> State:
    """The author gets the diagnosis first: all that follows needs git, and may take minutes."""
    if not state.work.has_lost_race:
        show_progress(context, state.failures)
    return _with_fix(context, state)


def _with_fix(context: Context, state: State) -> State:
    fix = None if context.is_fork else find_fix(context)
    work = state.work.with_outcomes(earlier_outcomes(context, state.unhandled(state.failures), fix))
    return replace(state, work=work, may_have_fix=True, fix=fix)


def _require_wanted(context: Context) -> None:
    forge, target = context.forge, context.target
    if not is_selected(target, context.settings.config.branches):
        raise SkipError(f"`branches` in .stitch.yml leaves out {target}.")
    if (pull := context.target_pull) and OPT_OUT_LABEL in pull.labels:
        raise SkipError(f"The pull request is labelled {OPT_OUT_LABEL}.")
    if context.is_fork and not pull:
        raise SkipError("The run is a fork's, and has no open pull request.")
    head = context.target_head()
    if head is None and forge.has_tag(target):
        raise SkipError("The run is for a tag, which no fix can be merged into.")
    last = None if pull else next(iter(context.target_pulls), None)
    if last and last.head_sha == head:
        raise SkipError(f"The pull request from {target} was {last.state}.")
    if head != context.origin.sha:
        raise SkipError(f"{target} {'has moved on' if head else 'was deleted'} since that run.")
