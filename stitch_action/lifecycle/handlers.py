"""Handles each kind of event: a run that ended, a comment, and a pull request that was closed."""

from stitch_action.forges.api import unless
from stitch_action.forges.protocol import Comment, Forge, Run
from stitch_action.lifecycle.cleanup import clean_up_all
from stitch_action.lifecycle.command_text import OWN_TEXT
from stitch_action.lifecycle.commands import obey_new_commands
from stitch_action.lifecycle.connection import connect
from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.conversation import correct_comment
from stitch_action.lifecycle.history_sync import save_history
from stitch_action.lifecycle.loop import run_loop
from stitch_action.lifecycle.markers import is_fix_pull
from stitch_action.lifecycle.offers import offers_patch
from stitch_action.lifecycle.options import Options
from stitch_action.lifecycle.screening import origin_run_id
from stitch_action.results import FixResult


def handle_run(forge: Forge, run: Run, job_id: str | None, options: Options) -> FixResult:
    origin: Run | None = run
    if run_id := origin_run_id(run.branch):
        origin, job_id = unless((404,), lambda: forge.run(run_id)), None
        origin = None if origin and origin.from_fork else origin
    if origin is None or not origin.branch or origin_run_id(origin.branch):
        return FixResult("skipped", "The branch is not named after a run that stitch would fix.")
    with connect(forge, options) as connection:
        context = Context.of(connection, origin, run, job_id)
        obeyed = _obey_waiting_commands(context) if forge.platform == "gitlab" else []
        if not obeyed:
            return run_loop(context)
        if all(result.run_url != origin.url for result in obeyed):  # else a command ran the loop
            obeyed.insert(0, run_loop(Context.of(connection, origin, run, job_id)))
        return next((result for result in obeyed[::-1] if result.status != "skipped"), obeyed[-1])


def _obey_waiting_commands(context: Context) -> list[FixResult]:
    """GitLab starts no job for a comment, so each job reads the merge request and its fixes'."""
    forge, theirs = context.forge, context.target_pull or next(iter(context.target_pulls), None)
    comments = forge.comments(theirs) if theirs and theirs.may_have_comments else []
    obeyed = obey_new_commands(context, theirs, comments) if theirs else []
    # A fix follows stitch's first comment.
    may_have_fix = not theirs or context.woken_by is not context.origin
    if not context.is_fork and (may_have_fix or any(c.body.startswith(OWN_TEXT) for c in comments)):
        for pull in filter(is_fix_pull, forge.open_pulls(context.target)):
            obeyed += obey_new_commands(context, pull, forge.comments(pull))
    return obeyed


def handle_comment(forge: Forge, number: int, comment: Comment, options: Options) -> FixResult:
    with connect(forge, options) as connection:
        pull = forge.pull(number)
        obeyed = obey_new_commands(connection, pull, forge.comments(pull), comment)
    reason = "The command has its answer already, or comes from stitch's own account."
    return obeyed[0] if obeyed else FixResult("skipped", reason)


def handle_closed(forge: Forge, number: int, options: Options) -> FixResult:
    pull = forge.pull(number)
    if pull.state == "open":
        return FixResult("skipped", "The pull request is open again.")
    with connect(forge, options) as connection:
        endings = clean_up_all(connection, pull)
        save_history(connection)
        entries = connection.ledger.entries
        last = [e for e in entries if e.branch == pull.head and e.kind == "outcome"][-1:]
        if last and not offers_patch(last[0]) and not connection.settings.dry_run:
            text = f"### stitch has nothing left to do\n\nThis pull request was {pull.state}."
            correct_comment(forge, pull, last[0].commit, text)
    done = f" Fixes cleaned up: {len(endings)}." if endings else ""
    return FixResult("skipped", f"The pull request was {pull.state}.{done}")
