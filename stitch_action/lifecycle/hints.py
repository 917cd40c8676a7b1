"""Gives a repair what people with write access have asked of it."""

import functools
import itertools
from dataclasses import replace

from stitch_action.git.patch_ids import patch_id
from stitch_action.lifecycle.asked import head_to_replace, last_asked
from stitch_action.lifecycle.command_text import OWN_TEXT, read_command
from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.fix_branch import own_trailers, patch_between
from stitch_action.lifecycle.screening import origin_run_id
from stitch_action.repair.task import RepairTask, Section
from stitch_action.report.patches import masked_diff

MAX_REVIEW_COMMENTS = 30
MAX_EARLIER_PATCH_CHARS = 3_000


def with_hints(context: Context, task: RepairTask) -> RepairTask:
    """The task with the hints, and with the earlier patch that they speak of."""
    if not (hints := _hints(context)):
        return task
    earlier = head_to_replace(context)
    trailers = own_trailers(context, earlier) if earlier else None
    if not (earlier and trailers):
        return replace(task, hints=hints)
    diff = patch_between(context, trailers.base or context.origin.sha, earlier)
    title = "your earlier patch, which the maintainers have seen, and which is not in the files"
    shown = Section(title, masked_diff(diff)[:MAX_EARLIER_PATCH_CHARS])
    # A tool takes no hint, and would only make its patch again.
    by_tool = [patch_id(diff)] if trailers.source != "model" else []
    return replace(
        task,
        hints=hints,
        more_evidence=lambda diagnosis: [*task.more_evidence(diagnosis), shown],
        turned_down=[*task.turned_down, *by_tool],
    )


def _hints(context: Context) -> list[str]:
    """The command's hint. On stitch's own pull request, also what people with write access have
    said there, newest first."""
    forge, asked = context.forge, last_asked(context)
    if asked is None:
        return []
    pull = forge.pull(asked.pull)
    comments, can_write = forge.comments(pull), functools.cache(forge.can_write)
    command = next((read_command(each.body) for each in comments if each.id == asked.comment), None)
    hints = [command.hint] if command and command.hint else []
    if not origin_run_id(pull.head):
        return hints
    said = [(c.author, c.body, "") for c in [*comments, *forge.review_texts(pull)]]
    said += [(c.author, c.body, f"On {c.path}: ") for c in forge.review_comments(pull) if c.is_open]
    reviews = (
        place + body
        for author, body, place in reversed(said)
        if not body.startswith(OWN_TEXT) and not read_command(body) and can_write(author)
    )
    return [*hints, *itertools.islice(reviews, MAX_REVIEW_COMMENTS)]
