"""Puts a fix commit on a branch: by git, or through the API where it has to be signed."""

import contextlib
import re

from stitch_action.forges.protocol import RefusedError
from stitch_action.git.changes import changes_between
from stitch_action.lifecycle.asked import head_to_replace
from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.delivery import delivery_for, why_no_commit
from stitch_action.lifecycle.fix_branch import (
    FixBranch,
    name_for_fix,
    own_trailers,
    require_no_move,
)
from stitch_action.lifecycle.remote import LostRaceError, PushRefusedError
from stitch_action.lifecycle.trailers import Trailers

MAX_FILES_SIGNED_UNASKED = 20
_WANTS_SIGNATURE = re.compile(r"sign(ed|ature)|(committer|author)('s)? ", re.I)
_WORKFLOW_REMEDY = "GITHUB_TOKEN may not change workflows: apply the diff, or use a token that may."
_REMEDY = "Give the token the right to push, or apply the diff."


def push_fix(
    context: Context, fix: FixBranch | None, sha: str, trailers: Trailers
) -> tuple[str, str]:
    """Returns the branch that the commit went to, and its id on the forge."""
    require_no_move(context, fix)
    is_proven = fix is None and trailers.proof == "local"
    wants_commit = is_proven and delivery_for(context, trailers.source) == "commit"
    if wants_commit and context.token_starts_ci and not why_no_commit(context, trailers):
        with contextlib.suppress(PushRefusedError):  # a protected branch: it gets a pull request
            return context.target, push_commit(context, sha, context.target, context.origin.sha)
    branch = fix.name if fix else _claim_name(context)
    if not fix and (earlier := head_to_replace(context)):
        return branch, _replace_fix(context, branch, earlier, sha, trailers)
    return branch, push_commit(context, sha, branch, fix.head if fix else None)


def fast_forward_target(context: Context, fix: FixBranch) -> bool:
    """Moves the target branch up to the fix. False if the forge will not have it."""
    remote, commits = context.remote, fix.trailers.commits
    remote.fetch(fix.head, depth=commits + 1)
    if remote.git.commit_of(f"{fix.head}~{commits}") != context.origin.sha:
        return False
    try:
        remote.push(fix.head, f"refs/heads/{context.target}", context.origin.sha)
    except PushRefusedError:  # a protected branch: it gets a pull request
        return False
    return True


def _replace_fix(context: Context, branch: str, earlier: str, sha: str, trailers: Trailers) -> str:
    """Puts a fix that was made afresh onto the branch of the earlier one."""
    git, forge = context.remote.git, context.forge
    message = git.text("log", "-1", "--format=%B", sha)
    for pull in forge.pulls_from(branch)[:1]:
        if pull.state == "open":  # first, since the title may have to keep CI from starting
            forge.update_pull(pull, message.partition("\n")[0], pull.body, draft=True)
    old = own_trailers(context, earlier)
    # A commit for review says to skip CI, and would do so again when it is merged. Only git can
    # push it away, and git cannot sign.
    if old and old.review and not trailers.review and not _is_on_signed(context, sha):
        with contextlib.suppress(PushRefusedError):  # a rule against force pushes
            return push_commit(context, sha, branch, earlier)
    # It follows the earlier commit, which keeps the reviews, unless only one of them holds a merge.
    if old and old.base == trailers.base:
        sha = git.text("commit-tree", f"{sha}^{{tree}}", "-p", earlier, stdin=message.encode())
    return push_commit(context, sha, branch, earlier)


def _claim_name(context: Context) -> str:
    """Two runners may each see another run as the first to fail. The ledger picks one name."""
    claim = context.entry(kind="branch", fix_branch=name_for_fix(context))
    same = (claim.kind, claim.commit, claim.branch)
    context.ledger.add(claim, unless=lambda old: (old.kind, old.commit, old.branch) == same)
    return name_for_fix(context)


def push_commit(context: Context, sha: str, branch: str, expected: str | None) -> str:
    """Moves the branch from `expected`, or creates it if that is None."""
    remote = context.remote
    if context.is_fork:  # on a branch here, its code would run with our secrets
        raise PushRefusedError("stitch never pushes a fork's commits.")
    context.progress(f"Pushing {branch}")
    # A rule on the target branch would let an unsigned commit onto the fix branch, and then block
    # its merge. Where there is such a rule, the parent is signed.
    if (
        _is_on_signed(context, sha)
        and len(remote.changed_paths(_parent(context, sha), sha)) <= MAX_FILES_SIGNED_UNASKED
    ):
        with contextlib.suppress(PushRefusedError):
            return _commit_through_api(context, sha, branch, expected)
    try:
        remote.push(sha, f"refs/heads/{branch}", expected)
    except PushRefusedError as refusal:
        if _WANTS_SIGNATURE.search(str(refusal)):
            return _commit_through_api(context, sha, branch, expected)
        remedy = _WORKFLOW_REMEDY if "workflow" in str(refusal) else _REMEDY
        raise PushRefusedError(f"{refusal} {remedy}") from None
    return sha


def _is_on_signed(context: Context, sha: str) -> bool:
    parent = context.remote.git.text("cat-file", "commit", _parent(context, sha))
    return "\ngpgsig" in parent.partition("\n\n")[0]


def _parent(context: Context, sha: str) -> str:
    """`sha^` would fail where a shallow fetch has brought the very same commit."""
    return context.remote.git.text("cat-file", "commit", sha).split()[3]


def _commit_through_api(context: Context, sha: str, branch: str, expected: str | None) -> str:
    git, forge = context.remote.git, context.forge
    parent, message = _parent(context, sha), git.text("log", "-1", "--format=%B", sha)
    changes = changes_between(git, parent, sha)
    try:
        return forge.create_commit(branch, parent, message, changes, new=expected is None)
    except RefusedError as refusal:
        if forge.branch_head(branch) != expected:
            raise LostRaceError from None
        raise PushRefusedError(str(refusal)) from None
