"""Which action a state calls for. This is a pure function: it reads and writes nothing."""

from enum import Enum, auto

from stitch_action.lifecycle.fix_branch import FixBranch
from stitch_action.lifecycle.state import State


class Action(Enum):
    NOTHING_TO_FIX = auto()
    COMMENT = auto()
    CLEAN_UP = auto()
    FIX = auto()
    RETRY = auto()
    RERUN = auto()
    GIVE_WAY = auto()
    REPORT = auto()
    ASK_FOR_REVIEW = auto()
    OFFER = auto()
    RUN_CI = auto()
    WAIT_FOR_CI = auto()
    OPEN_DRAFT = auto()
    VERIFY = auto()
    EXHAUST = auto()


def decide(state: State) -> Action:
    work, fix = state.work, state.fix
    if state.is_green or not (state.failures or state.may_have_fix):
        return Action.NOTHING_TO_FIX
    if state.unhandled(state.failures) and not state.may_have_fix:
        return Action.COMMENT
    if state.may_have_fix and not work.has_cleaned_up:
        return Action.CLEAN_UP
    if state.unhandled(state.failures):
        return Action.FIX
    if fix and work.has_lost_race and not work.pushed_to:
        return Action.GIVE_WAY
    if state.unhandled(state.fix_failures):
        return Action.RETRY
    if state.wanting_rerun and work.pushed_to != state.target:
        return Action.RERUN
    return _decide_for_fix_branch(state, fix) if fix else Action.REPORT


def _decide_for_fix_branch(state: State, fix: FixBranch) -> Action:
    ci = state.ci
    if fix.trailers.review:
        return Action.ASK_FOR_REVIEW
    if state.has_pushed_fix and state.work.offered != fix.head:
        return Action.OFFER
    if ci is None:
        return Action.RUN_CI
    if ci.will_send_event:
        return Action.WAIT_FOR_CI
    if ci.failures:
        return Action.EXHAUST
    if ci.needs_draft:
        return Action.OPEN_DRAFT
    return Action.VERIFY
