"""The order of the lifecycle's actions, with no forge."""

from dataclasses import replace

import pytest

from stitch_action.forges.protocol import Job, Run
from stitch_action.lifecycle.decide import Action, decide
from stitch_action.lifecycle.failures import FailedJob, Failure, diagnosis_without_log
from stitch_action.lifecycle.fix_branch import FixBranch
from stitch_action.lifecycle.fix_ci import FixCi
from stitch_action.lifecycle.outcomes import Outcome
from stitch_action.lifecycle.state import State, Work
from stitch_action.lifecycle.trailers import Trailers
from stitch_action.results import FixResult


def failure_on(sha):
    run = Run("1", sha, "feature", "failure", "push", "")
    job = Job("2", "1", "test", "failure")
    return Failure((FailedJob(run, job, diagnosis_without_log("It broke.")),))


def ended(state, failure, status, **work):
    outcome = Outcome(failure, FixResult(status, ""))
    return replace(state, work=replace(state.work.with_outcomes([outcome]), **work))


FIRST, AGAIN = failure_on("aa"), failure_on("bb")
FIX = FixBranch("stitch/fix-1", "bb", Trailers("feature"), None, FIRST.jobs)
FAILED = State(Work(has_cleaned_up=True), "feature", failures=[FIRST], may_have_fix=True)
PUSHED = replace(ended(FAILED, FIRST, "fixed"), fix=FIX)
RED = replace(PUSHED, ci=FixCi(failures=[AGAIN]))
FOR_REVIEW = replace(FIX, trailers=Trailers("feature", review="It changes a test."))


@pytest.mark.parametrize(
    ("state", "action"),
    [
        (replace(FAILED, is_green=True), Action.NOTHING_TO_FIX),
        (replace(FAILED, work=Work(), may_have_fix=False), Action.COMMENT),
        (replace(FAILED, work=Work()), Action.CLEAN_UP),
        (FAILED, Action.FIX),
        (replace(FAILED, fix=FIX), Action.FIX),
        (ended(FAILED, FIRST, "rerun"), Action.RERUN),
        (ended(FAILED, FIRST, "escalate"), Action.REPORT),
        (ended(PUSHED, FIRST, "skipped", has_lost_race=True), Action.GIVE_WAY),
        (replace(PUSHED, fix=FOR_REVIEW), Action.ASK_FOR_REVIEW),
        (ended(PUSHED, FIRST, "fixed", pushed_to=FIX.name), Action.OFFER),
        (ended(PUSHED, FIRST, "fixed", pushed_to=FIX.name, offered=FIX.head), Action.RUN_CI),
        (PUSHED, Action.RUN_CI),
        (replace(PUSHED, ci=FixCi(will_send_event=True)), Action.WAIT_FOR_CI),
        (replace(PUSHED, ci=FixCi(needs_draft=True)), Action.OPEN_DRAFT),
        (replace(PUSHED, ci=FixCi()), Action.VERIFY),
        (RED, Action.RETRY),
        (ended(RED, AGAIN, "rerun"), Action.RERUN),
        (ended(RED, AGAIN, "escalate"), Action.EXHAUST),
    ],
    ids=lambda value: getattr(value, "name", "state"),
)
def test_each_state_has_its_action(state, action):
    assert decide(state) is action
