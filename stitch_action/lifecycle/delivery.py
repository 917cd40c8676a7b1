"""Where a fix goes: what `delivery` asks for, and why it may have to go another way."""

from dataclasses import replace

from stitch_action.config.schema import DeliveryKind
from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.fix_branch import FixBranch, own_trailers
from stitch_action.lifecycle.trailers import Trailers
from stitch_action.results import FixResult, PatchSource


def delivery_for(context: Context, source: PatchSource | None) -> DeliveryKind:
    """The setting, as far as the kind of branch allows it."""
    wanted = context.settings.config.delivery_for(source or "model")
    if context.is_fork:
        return "comment" if wanted == "comment" else "suggestion"
    return "pull_request" if wanted == "suggestion" and not context.target_pull else wanted


def opens_pull(context: Context, fix: FixBranch) -> bool:
    """Whether the fix gets a pull request of its own. One that it has is kept up."""
    return bool(fix.pull) or delivery_for(context, fix.trailers.source) in (
        "pull_request",
        "commit",
    )


def why_no_commit(context: Context, trailers: Trailers) -> str:
    """Why `delivery: commit` may not put this fix on the failing branch; empty if it may."""
    if trailers.review:
        return "it needs a review"
    if trailers.base:
        return f"it would bring a merge with {context.base_branch} along"
    if context.is_on_default_branch:
        return "that is the default branch"
    if context.token_starts_ci is False:
        return "a push with GITHUB_TOKEN would start no CI"
    if own_trailers(context, context.origin.sha):  # so there can be no loop
        return "the commit that failed is stitch's own"
    return ""


def with_fallback(result: FixResult, sentence: str) -> FixResult:
    return replace(result, fallback=sentence, reason=f"{result.reason} {sentence}")
