"""Carries out the commands in comments, and answers each once.

An answer is the only record that a command was dealt with. Its first line names the comment.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from stitch_action.boundary import describe
from stitch_action.errors import FixError
from stitch_action.forges.protocol import Comment, PullRequest, Run
from stitch_action.lifecycle.apply import apply_fix
from stitch_action.lifecycle.asked import head_to_replace
from stitch_action.lifecycle.cleanup import clean_up_all
from stitch_action.lifecycle.command_text import OWN_TEXT, Command, read_command
from stitch_action.lifecycle.connection import Connection
from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.fix_branch import SkipError, name_for_fix
from stitch_action.lifecycle.ledger import Entry
from stitch_action.lifecycle.loop import run_loop
from stitch_action.lifecycle.offers import latest_offer
from stitch_action.lifecycle.runs import is_ci, newest
from stitch_action.lifecycle.screening import OPT_OUT_LABEL, origin_run_id
from stitch_action.lifecycle.trailers import read_trailers
from stitch_action.report.escaping import for_prose
from stitch_action.results import FixResult

MAX_COMMANDS = 20  # for one pull request, in one invocation
_UNFINISHED = "<!-- stitch:unfinished -->"  # ends an answer that a killed run may have left
_HELP = "The commands are `/stitch apply`, `/stitch fix` with an optional hint, and `/stitch stop`."
_MOVED = "The branch or its fix has changed since that comment, so nothing was done. Look again."


def obey_new_commands(
    connection: Connection, pull: PullRequest, only: Comment | None = None
) -> list[FixResult]:
    """Those that have no answer yet, oldest first. With `only`, just that one."""
    forge = connection.forge
    comments, can_write = forge.comments(pull), functools.cache(forge.can_write)

    def is_answered(comment: Comment) -> bool:
        # Any writer's answer counts, since stitch's account changes with its token.
        answers = (each for each in comments if each.body.startswith(_marker(comment)))
        finished = (each.author for each in answers if not each.body.endswith(_UNFINISHED))
        return any(forge.is_own_account(author) or can_write(author) for author in finished)

    orders = [
        Order(connection, pull.number, comment, command)
        for comment in ([only] if only else comments)
        if (command := read_command(comment.body))
        and not is_answered(comment)
        and not _is_from_stitch(connection, pull, comment)
    ][:MAX_COMMANDS]
    if connection.settings.dry_run:
        return [FixResult("skipped", "A dry run carries out no command.")] if orders else []
    return [order.carry_out(can_write, orders[at + 1 :]) for at, order in enumerate(orders)]


def _is_from_stitch(connection: Connection, pull: PullRequest, comment: Comment) -> bool:
    """A personal token's account is a person's too. It counts as one where the work is its own."""
    forge = connection.forge
    if not forge.is_own_account(comment.author):
        return False
    run_id = origin_run_id(pull.head)
    return comment.author != (forge.run(run_id).actor if run_id else pull.author)


def _marker(comment: Comment) -> str:
    return f"{OWN_TEXT}answer {comment.id} -->"


@dataclass(frozen=True)
class Order:
    """A command, and where it was given."""

    connection: Connection
    number: int  # of the pull request
    comment: Comment
    command: Command

    def carry_out(self, can_write: Callable[[str], bool], later: Sequence["Order"]) -> FixResult:
        forge, name = self.connection.forge, self.command.name
        pull = forge.pull(self.number)  # an earlier command may have changed it
        actions = {"apply": self._apply, "fix": self._fix, "stop": self._stop}
        stops = (each.comment.author for each in later if each.command.name == "stop")
        try:
            if not can_write(self.comment.author):
                raise SkipError("Only people with write access can give stitch commands.")
            if name not in actions:
                raise SkipError(_HELP)
            if pull.state != "open":
                raise SkipError(f"This pull request is {pull.state}, so nothing was done.")
            if name == "fix" and any(map(can_write, stops)):
                raise SkipError("A later `/stitch stop` cancels it.")
            result = actions[name](pull)
        except SkipError as refusal:
            result = FixResult("skipped", str(refusal))
        except FixError as error:
            result = FixResult("error", describe(error))
        self._answer(pull, result)
        return result

    def _apply(self, pull: PullRequest) -> FixResult:
        try:
            return apply_fix(self._context_as_seen(pull))
        except SkipError:
            if _ends_in_fix(self.connection, pull):  # by another runner, or by a killed one
                raise SkipError("stitch's fix is the last commit on the branch already.") from None
            raise

    def _fix(self, pull: PullRequest) -> FixResult:
        context = self._context_as_seen(pull)
        if OPT_OUT_LABEL in pull.labels:
            context.forge.set_label(pull, OPT_OUT_LABEL, present=False)
        self._answer(pull, FixResult("skipped", "stitch is trying again."), _UNFINISHED)
        ref = f"refs/heads/{name_for_fix(context)}"
        earlier = context.remote.refs(ref).get(ref, "")
        place = {"pull": pull.number, "comment": self.comment.id}
        context.ledger.add(
            context.entry(kind="asked", fix_commit=earlier, **place),
            unless=lambda old: old.comment == self.comment.id,
        )
        result = run_loop(context)
        if earlier and context.remote.refs(ref).get(ref) == earlier:
            if not head_to_replace(context):
                run_loop(context)  # shows the earlier fix again
            return replace(result, reason=f"{result.reason} The earlier fix is unchanged.")
        return result

    def _stop(self, pull: PullRequest) -> FixResult:
        self.connection.forge.set_label(pull, OPT_OUT_LABEL, present=True)
        clean_up_all(self.connection)
        return FixResult(
            "skipped",
            f"stitch has stopped, and labelled this pull request `{OPT_OUT_LABEL}`. "
            "`/stitch fix` starts it again.",
        )

    def _context_as_seen(self, pull: PullRequest) -> Context:
        """Raises SkipError unless the head, and any fix for it, are older than the comment."""
        run_id = origin_run_id(pull.head)
        origin = self.connection.forge.run(run_id) if run_id else self._failed_run(pull)
        context = Context.of(self.connection, origin, origin)
        offer = latest_offer(context.ledger.entries, context.target, origin.sha)
        if offer and offer.outcomes and (run_id or self.command.name == "apply"):
            last = (offer.fix_commit, offer.outcomes[-1].patch)
            first = next(e for e in offer.outcomes if _is_same_fix(e, *last))
            is_own_work = any(e.comment == self.comment.id for e in context.ledger.entries)
            if first.at >= self.comment.created_at and not is_own_work:
                raise SkipError(_MOVED)
        return context

    def _failed_run(self, pull: PullRequest) -> Run:
        """The forge's time for the first run on a commit says when it was pushed. Unlike the
        commit's own date, whoever pushes cannot choose it."""
        runs = list(filter(is_ci, self.connection.forge.runs_on(pull.head, pull.head_sha)))
        if not runs:
            raise SkipError("No CI has run on the latest commit, so there is nothing to fix.")
        if min(run.created_at for run in runs) >= self.comment.created_at:
            raise SkipError(_MOVED)
        if failed := next((run for run in newest(runs) if run.state == "failure"), None):
            return failed
        raise SkipError("Nothing has failed on the latest commit so far.")

    def _answer(self, pull: PullRequest, result: FixResult, ending: str = "") -> None:
        name = self.command.name if self.command.name in ("apply", "fix", "stop") else "…"
        link = f" [See the fix]({result.mr_url})." if result.mr_url else ""
        body = f"{_marker(self.comment)}\n**`/stitch {name}`** {for_prose(result.reason)}{link}"
        is_minor = result.status == "skipped"
        self.connection.forge.put_comment(
            pull,
            _marker(self.comment),
            f"{body}\n\n{ending}".strip(),
            # The runner that did the work may have answered first.
            unless=lambda old: is_minor and not old.endswith(_UNFINISHED),
        )


def _is_same_fix(entry: Entry, fix_commit: str, patch: str) -> bool:
    return entry.fix_commit == fix_commit and (bool(fix_commit) or entry.patch == patch)


def _ends_in_fix(connection: Connection, pull: PullRequest) -> bool:
    forge = connection.forge
    target = pull.base if origin_run_id(pull.head) else pull.head
    head = None if pull.from_fork else forge.branch_head(target)
    trailers = read_trailers(forge.commit(head).message) if head else None
    return trailers is not None and trailers.target == target
