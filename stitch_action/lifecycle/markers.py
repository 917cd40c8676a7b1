"""The hidden markers by which stitch recognises the text of its own pull requests."""

from urllib.parse import quote

from stitch_action.forges.protocol import PullRequest
from stitch_action.lifecycle.context import Context

SUPERSEDED = "<!-- stitch:superseded -->"
_FIX = "<!-- stitch:fix "


def fix_marker(context: Context, head: str, state: str) -> str:
    """Ends a pull request's body, and says what that body is about."""
    target = quote(context.target, safe="/")
    return f"{_FIX}target={target} base={context.origin.sha} head={head} {state} -->"


def is_offered(context: Context, pull: PullRequest | None, head: str) -> bool:
    """Whether the pull request has its final text for `head`, so no CI is left to wait for."""
    opening = fix_marker(context, head, "final").removesuffix("-->")
    return pull is not None and opening in pull.body


def is_fix_pull(pull: PullRequest) -> bool:
    return _FIX in pull.body


def was_superseded(pull: PullRequest) -> bool:
    """Whether it was stitch that closed it."""
    return pull.body.startswith(SUPERSEDED)
