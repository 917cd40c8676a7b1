"""Pins a command to what its author saw: a commit, and a fix, that are older than the comment.

A comment names no commit. The forge's time for a commit's first run says when it was pushed, and
unlike the commit's own date, whoever pushes cannot choose it.
"""

from stitch_action.forges.protocol import Comment, PullRequest, Run
from stitch_action.lifecycle.connection import Connection
from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.fix_branch import SkipError
from stitch_action.lifecycle.offers import latest_offer
from stitch_action.lifecycle.runs import is_ci, newest
from stitch_action.lifecycle.screening import origin_run_id

_MOVED = "The {} has changed since that comment, so nothing was done. Look, and comment again."


class NothingFailedError(SkipError):
    """The pull request's head has no failed run."""


def context_as_seen(connection: Connection, pull: PullRequest, comment: Comment) -> Context:
    """For the failure on the pull request's head, or the one that it is stitch's fix for."""
    run_id = origin_run_id(pull.head)
    origin = connection.forge.run(run_id) if run_id else _failed_run(connection, pull, comment)
    return Context.of(connection, origin, origin)


def require_fix_as_seen(context: Context, comment: Comment) -> None:
    offer = latest_offer(context.ledger.entries, context.target, context.origin.sha)
    if offer and offer.changed_at >= comment.created_at:
        raise SkipError(_MOVED.format("fix"))


def _failed_run(connection: Connection, pull: PullRequest, comment: Comment) -> Run:
    runs = list(filter(is_ci, connection.forge.runs_on(pull.head, pull.head_sha)))
    if not runs:
        raise NothingFailedError("No CI has run on the latest commit, so there is nothing to fix.")
    # A push back to an earlier commit gives it a new run. On GitLab people start runs by hand too.
    by_push = ("push", "pull_request") if connection.forge.platform == "github" else ("push",)
    first = min(run.created_at for run in runs)
    if max([first, *(r.created_at for r in runs if r.trigger in by_push)]) >= comment.created_at:
        raise SkipError(_MOVED.format("branch"))
    if failed := next((run for run in newest(runs) if run.state == "failure"), None):
        return failed
    raise NothingFailedError("Nothing has failed on the latest commit so far.")
