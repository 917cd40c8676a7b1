"""`/stitch apply`: commits the offered fix to the branch that it is for."""

import contextlib
from dataclasses import replace

from stitch_action.errors import FixError
from stitch_action.git.changes import diff_between
from stitch_action.git.command import GitError
from stitch_action.git.patch_ids import patch_id
from stitch_action.lifecycle.cleanup import end_fix
from stitch_action.lifecycle.commit_rules import RECENT_COMMITS, read_commit_style
from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.fates import APPLIED
from stitch_action.lifecycle.fix_branch import SkipError, find_fix, paths_between
from stitch_action.lifecycle.history_sync import save_history
from stitch_action.lifecycle.offers import Offer, latest_offer
from stitch_action.lifecycle.polling import grace_seconds, wait_until
from stitch_action.lifecycle.push import push_commit
from stitch_action.lifecycle.remote import LostRaceError
from stitch_action.lifecycle.trailers import Trailers, compose_message
from stitch_action.report.patches import patch_in_markdown
from stitch_action.report.pull_request import headline
from stitch_action.results import Escalation, FixResult

_NO_FIX = "There is no fix on offer for this commit. `/stitch fix` asks for one."


def apply_fix(context: Context) -> FixResult:
    """Raises SkipError with the reason, where it does not."""
    _require_pushable(context)
    offer = latest_offer(context.ledger.entries, context.target, context.origin.sha)
    tree, trailers = _offered(context, offer)
    git, target, parent = context.remote.git, context.target, trailers.base or context.origin.sha
    fixed = {job.fingerprint for job in trailers.fixed_jobs}
    fixed |= {entry.fingerprint for entry in offer.outcomes} if offer else set()
    failures = [failure for failure in context.runs.failures() if failure.fingerprint in fixed]
    result = FixResult(
        "fixed",
        "",
        trailers.proof,
        diff=diff_between(git, parent, tree),
        files_changed=paths_between(context, parent, tree),
        patch_source=trailers.source,
        fix_branch=target,
        diagnosis=failures[0].diagnosis if failures else None,
    )
    # One new commit: the fix branch may hold attempts that failed, or a commit that skips CI.
    style = read_commit_style(git, context.origin.sha, context.settings.config.commit_message)
    trailers = replace(trailers, review="", commits=1, tree=tree)
    message = compose_message(headline(result, style), trailers, style)
    sha = git.text("commit-tree", tree, "-p", parent, stdin=message.encode())
    try:
        sha = push_commit(context, sha, target, context.origin.sha)
    except LostRaceError:
        raise SkipError(f"{target} has moved since that comment, so nothing was done.") from None
    with contextlib.suppress(FixError):  # the next run cleans up
        end_fix(context, APPLIED)
    save_history(context)
    merged = f" It also merges {context.base_branch}, on which it builds." if trailers.base else ""
    reason = f"The fix is committed to {target} as {sha[:10]}.{merged} {_about_ci(context, sha)}"
    return replace(result, reason=reason)


def _require_pushable(context: Context) -> None:
    """The token may have rights that the person who asks has not."""
    if context.is_fork:
        raise SkipError(
            "stitch never pushes to a fork. Its author can commit the suggestions or the diff."
        )
    may_bypass_rules = context.token_starts_ci is not False
    if context.is_on_default_branch or (
        may_bypass_rules and context.forge.is_protected(context.target)
    ):
        raise SkipError(
            f"stitch does not commit to {context.target}, which is protected or the default "
            "branch. Merge the fix instead."
        )


def _offered(context: Context, offer: Offer | None) -> tuple[str, Trailers]:
    """The tree with the fix, and what is known of it."""
    if offer and offer.fate:
        raise SkipError(_NO_FIX)
    remote, fix = context.remote, find_fix(context)
    if offer and offer.outcomes and not offer.stands:
        raise SkipError("CI failed on that fix, so it is not on offer. `/stitch fix` tries again.")
    remote.fetch(context.origin.sha, depth=RECENT_COMMITS)
    last = offer.outcomes[-1] if offer and offer.stands else None
    # A patch that followed a failed fix may stand only in the comment.
    is_review = last and last.code == Escalation.NEEDS_REVIEW
    is_on_top = last and last.fix_commit and (is_review or not last.fix_branch)
    if fix and (fix.trailers.review or not is_on_top):
        remote.fetch_missing(fix.trailers.base or fix.head)
        is_proven = last is None or last.proof != "none"  # CI may have found it to be only a part
        trailers = fix.trailers if is_proven else replace(fix.trailers, proof="none")
        return remote.git.text("rev-parse", f"{fix.head}^{{tree}}"), trailers
    if offer is None or not offer.stands:
        raise SkipError(_NO_FIX)
    if fix:
        trailers = replace(fix.trailers, proof="none", source="model")
        return _tree_from_comment(context, offer, fix.head), trailers
    trailers = Trailers(context.target, source=offer.source)
    return _tree_from_comment(context, offer, context.origin.sha), trailers


def _tree_from_comment(context: Context, offer: Offer, base: str) -> str:
    """For a patch that went to no branch. The ledger's id shows that it is the one offered."""
    git = context.remote.git.with_env(GIT_INDEX_FILE=str(context.scratch / "index"))
    patch = patch_in_markdown(context.conversation.body) if context.conversation else b""
    git.raw("read-tree", base)
    with contextlib.suppress(GitError):
        git.raw("apply", "--cached", stdin=patch)
        tree = git.text("write-tree")
        if patch_id(diff_between(git, base, tree)) == offer.patch:
            return tree
    raise SkipError("The patch in stitch's comment is not the one offered, or does not fit here.")


def _about_ci(context: Context, sha: str) -> str:
    def has_started() -> bool:
        runs = context.forge.runs_on(context.target, sha)
        return any(run.state not in ("held", "skipped") for run in runs)

    if context.token_starts_ci is not False and wait_until(has_started, grace_seconds()):
        return "CI has started on it."
    if context.token_starts_ci:
        return "That commit has started no CI so far."
    return (
        "That commit starts no CI, since GitHub starts none for the workflow's own token. "
        "Approve the waiting run if there is one, or push any commit."
    )
