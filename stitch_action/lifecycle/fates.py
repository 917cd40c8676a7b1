"""Finds out what became of a fix, from its branch, its target and their pull requests."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from stitch_action.forges.protocol import PullRequest
from stitch_action.git.command import GitError
from stitch_action.git.patch_ids import is_part_of, patch_id
from stitch_action.lifecycle.connection import Connection
from stitch_action.lifecycle.fix_branch import patch_between
from stitch_action.lifecycle.markers import was_superseded
from stitch_action.lifecycle.offers import Offer
from stitch_action.lifecycle.screening import OPT_OUT_LABEL
from stitch_action.results import Fate


@dataclass(frozen=True)
class Ending:
    fate: Fate
    why: str  # follows "It was for that commit, and"
    bans_patch: bool = False


APPLIED = Ending("applied", "it is on the branch now")
MERGED = Ending("merged", "its pull request was merged")
REJECTED = Ending("turned_down", "a person closed or deleted it", bans_patch=True)
STOPPED = Ending("turned_down", "stitch was told to stop")
MOVED_ON = Ending("overtaken", "the branch that failed has moved on or is gone")
OVER = Ending("overtaken", "that commit's pull request is over")
PASSED = Ending("overtaken", "it is no longer needed")


@dataclass
class Survey:
    """One look at the branches and pull requests that some fixes depend on."""

    connection: Connection
    heads: Mapping[str, str]  # by branch
    open_pulls: Sequence[PullRequest]
    known: dict[str, list[PullRequest]] = field(default_factory=dict)  # by their branch

    def last_pull(self, branch: str) -> PullRequest | None:
        """The open pull request from a branch, or else its newest."""
        forge = self.connection.forge
        if branch in ("", forge.repository().default_branch):
            return None
        if branch not in self.known:
            listed = [pull for pull in self.open_pulls if pull.head == branch]
            self.known[branch] = listed or forge.pulls_from(branch)
        return min(self.known[branch], key=lambda pull: pull.state != "open", default=None)

    def ending(self, offer: Offer) -> Ending | None:
        """None while the fix is still of use."""
        pull = self.last_pull(offer.target)
        head = pull.head_sha if pull and pull.from_fork else self.heads.get(offer.target)
        is_over = pull is not None and pull.state != "open" and head in (None, pull.head_sha)
        is_gone = bool(offer.branch and offer.fix_commit) and offer.branch not in self.heads
        is_stale = head != offer.commit or is_over
        ours = self._ended_pull(offer) if is_stale or is_gone or self._has_pull(offer) else None
        if ours and ours.state == "merged":
            return MERGED
        if self._holds_patch(offer, head or (pull.head_sha if pull else None)):
            return APPLIED
        # Deleting a branch closes the pull requests into it, and that is nobody's verdict.
        is_verdict = head is not None or bool(ours and pull and ours.closed_at < pull.closed_at)
        if is_verdict and (not was_superseded(ours) if ours else is_gone and not is_over):
            return REJECTED
        if is_stale or ours:
            return OVER if is_over else MOVED_ON
        return STOPPED if pull and OPT_OUT_LABEL in pull.labels else None

    def _has_pull(self, offer: Offer) -> bool:
        """Whether to ask for the fix's own pull request. That is a request for each open fix."""
        is_inline = self.connection.settings.config.delivery_for(offer.source) == "suggestion"
        return offer.branch in self.known or not (is_inline and self.last_pull(offer.target))

    def _ended_pull(self, offer: Offer) -> PullRequest | None:
        pull = self.last_pull(offer.branch)
        is_earlier = pull is not None and "" < pull.closed_at < offer.since
        return pull if pull and pull.state != "open" and not is_earlier else None

    def _holds_patch(self, offer: Offer, head: str | None) -> bool:
        if head in (None, offer.commit) or not offer.stands:
            return False
        if head == offer.fix_commit:
            return True
        with contextlib.suppress(GitError):  # the forge has dropped a commit
            patch = self.patch_of(offer)
            return is_part_of(patch, patch_between(self.connection, offer.commit, str(head)))
        return False

    def patch_of(self, offer: Offer) -> str:
        """Its id, which version 1 of the ledger does not hold."""
        if not offer.patch and offer.fix_commit:
            with contextlib.suppress(GitError):
                return patch_id(patch_between(self.connection, offer.commit, offer.fix_commit))
        return offer.patch
