"""A `/stitch fix` for the failed commit, as the ledger has it.

It lets a draft or a fork have a model, and has the commit repaired afresh, with new attempts. It is
kept in the ledger so that the retries of later invocations have its hint too.
"""

from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.ledger import Entry


def entries_since_asked(context: Context) -> list[Entry]:
    """The entries about the failed commit, from the last `asked` on. All, if there is none."""
    about = (context.target, context.origin.sha)
    entries = [each for each in context.ledger.entries if (each.branch, each.commit) == about]
    starts = (index for index, each in enumerate(entries) if each.kind == "asked")
    return entries[max(starts, default=0) :]


def last_asked(context: Context) -> Entry | None:
    return next((each for each in entries_since_asked(context) if each.kind == "asked"), None)


def head_to_replace(context: Context) -> str | None:
    """The fix that there was when another was asked for, until that try has an outcome."""
    asked = last_asked(context)
    is_answered = any(each.kind == "outcome" for each in entries_since_asked(context))
    return asked.fix_commit if asked and asked.fix_commit and not is_answered else None
