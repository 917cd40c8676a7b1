"""The loop for one run: read the state, decide, act, and go round until there is a result."""

import contextlib
from collections.abc import Callable
from dataclasses import replace

from stitch_action.boundary import describe
from stitch_action.errors import FixError
from stitch_action.lifecycle import exhaust, fix, no_fix, observe, rerun, retry, verify
from stitch_action.lifecycle.cleanup import clean_up_all, end_fix
from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.decide import Action, decide
from stitch_action.lifecycle.fates import APPLIED
from stitch_action.lifecycle.fix_branch import SkipError
from stitch_action.lifecycle.history_sync import save_history
from stitch_action.lifecycle.outcomes import unique
from stitch_action.lifecycle.remote import LostRaceError
from stitch_action.lifecycle.show import show_end
from stitch_action.lifecycle.state import State, Work
from stitch_action.report import history
from stitch_action.results import FixResult

MAX_ACTIONS = 100

# An action returns the next State; or the Work so far, if it has changed the forge and the state
# must be read again; or the result, which ends the loop.
ACTIONS: dict[Action, Callable[[Context, State], State | Work | FixResult]] = {
    Action.NOTHING_TO_FIX: no_fix.nothing_to_fix,
    Action.COMMENT: observe.comment_and_find_fix,
    Action.CLEAN_UP: no_fix.clean_up,
    Action.FIX: fix.fix,
    Action.RETRY: retry.retry,
    Action.RERUN: rerun.rerun,
    Action.GIVE_WAY: no_fix.give_way,
    Action.REPORT: no_fix.report,
    Action.ASK_FOR_REVIEW: verify.ask_for_review,
    Action.OFFER: verify.offer,
    Action.RUN_CI: verify.run_ci,
    Action.WAIT_FOR_CI: verify.wait_for_ci,
    Action.OPEN_DRAFT: verify.open_draft,
    Action.VERIFY: verify.verify,
    Action.EXHAUST: exhaust.exhaust,
}


def run_loop(context: Context) -> FixResult:
    result, work = _act_until_done(context)
    _clean_up(context, result)
    if result.status == "rerun" and not context.settings.dry_run:  # it is in no ledger
        history.record_local(context.forge.repository().clone_url, result)
    save_history(context)
    return replace(
        result,
        mode=work.mode if result.mode == "fix" else result.mode,
        run_url=context.origin.url,
        usage=context.usage,
        model=next((repair.model for repair in reversed(work.repairs) if repair.model), None),
        files_sent=unique(path for repair in work.repairs for path in repair.files_sent),
    )


def _act_until_done(context: Context) -> tuple[FixResult, Work]:
    work = Work()
    now: State | Work = work
    try:
        for _ in range(MAX_ACTIONS):
            work = now if isinstance(now, Work) else now.work
            try:
                state = observe.read_state(context, now) if isinstance(now, Work) else now
                after = ACTIONS[decide(state)](context, state)
            except LostRaceError:
                after = replace(work, outcomes={}, has_lost_race=True)
            except SkipError as skip:
                after = FixResult("skipped", str(skip))
            if isinstance(after, FixResult):
                show_end(context, after)
                return after, work
            now = after
        raise FixError("The branch and its runs keep changing. Run stitch again once they rest.")
    except Exception as error:
        failed = FixResult("error", describe(error))
        show_end(context, failed)
        if not isinstance(error, FixError) or not context.usage.model_calls:
            raise
        return failed, work  # unlike an exception, it has the spend


def _clean_up(context: Context, result: FixResult) -> None:
    """It comes last, so that no fix waits for it. After a fault the next run does it."""
    with contextlib.suppress(FixError):
        if result.fix_branch == context.target:
            end_fix(context, APPLIED, keeps_comment=True)
        if context.is_fork or context.may_have_fixes:  # a fork's fix has no branch
            clean_up_all(context)
