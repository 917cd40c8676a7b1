"""Handles the event of a pull request that was merged or closed."""

from stitch_action.forges.protocol import Forge
from stitch_action.lifecycle.cleanup import clean_up_all
from stitch_action.lifecycle.connection import connect
from stitch_action.lifecycle.conversation import correct_comment
from stitch_action.lifecycle.offers import offers_patch
from stitch_action.lifecycle.options import Options
from stitch_action.results import FixResult


def handle_closed(forge: Forge, number: int, options: Options) -> FixResult:
    pull = forge.pull(number)
    if pull.state == "open":
        return FixResult("skipped", "The pull request is open again.")
    with connect(forge, options) as connection:
        endings = clean_up_all(connection, pull)
        entries = connection.ledger.entries
        last = [e for e in entries if e.branch == pull.head and e.kind == "outcome"][-1:]
        if last and not offers_patch(last[0]) and not connection.settings.dry_run:
            text = f"### stitch has nothing left to do\n\nThis pull request was {pull.state}."
            correct_comment(forge, pull, last[0].commit, text)
    done = f" Fixes cleaned up: {len(endings)}." if endings else ""
    return FixResult("skipped", f"The pull request was {pull.state}.{done}")
