"""Chooses the tree to repair on: the branch's tip, or the merge with its base that CI tested.

The tip will do for a failure that is seen there too. Any other is repaired on the merge, and its
patch is then committed on the tip if it works there, and on the merge if not.
"""

import functools
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from stitch_action.forges.protocol import Merge
from stitch_action.git.command import GitError
from stitch_action.lifecycle.checkout import Checkout, check_out
from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.failures import Failure, group_by_cause
from stitch_action.lifecycle.fix_branch import FixBranch
from stitch_action.lifecycle.outcomes import Outcome, unique
from stitch_action.lifecycle.repairer import Repairer, open_repairer


@dataclass(frozen=True)
class Repairs:
    outcomes: Sequence[Outcome]
    checkout: Checkout  # to commit their patches on
    unseen: Sequence[str]  # as in the trailers


def repair_on_tested_tree(
    context: Context, fix: FixBranch | None, failures: Sequence[Failure], checkouts: ExitStack
) -> Repairs:
    """The checkouts stay open for as long as `checkouts` does."""
    on_target = [failure for failure in failures if failure.jobs[0].run.branch == context.target]
    unseen = fix.trailers.unseen if fix else ()
    has_merge = fix is not None and bool(fix.trailers.base)
    # Only a replay or CI could tell a fork's tip from its merge, and it gets neither.
    merges = {} if has_merge or context.is_fork else _merges_by_fingerprint(context, on_target)
    tip = checkouts.enter_context(check_out(context, fix))
    with open_repairer(context, tip, fix) as on_tip:
        on_merge_only = [failure for failure in on_target if failure.fingerprint in merges]
        # A job's own patch is moved to the tip, with no replay to show the failure there.
        moved = [f.fingerprint for f in on_merge_only if on_tip.is_fixed_by_job(f)]
        not_on_tip = [
            failure.fingerprint
            for failure in on_merge_only
            if failure.fingerprint in moved or not on_tip.reproduces(failure)
        ]
        merge = next(filter(None, (merges[each] for each in not_on_tip if each not in moved)), None)
        merged = None
        with suppress(GitError):  # the fix so far conflicts with the merge
            merged = checkouts.enter_context(check_out(context, fix, merge)) if merge else None
        if merged is None:
            outcomes = on_tip.repair(failures)
            new = _unseen_on_merge(context, on_target, outcomes) if has_merge else not_on_tip
            return Repairs(outcomes, tip, unique([*unseen, *new]))
        with open_repairer(context, merged, fix) as on_merge:
            outcomes = on_merge.repair(failures)
        if _works_on_tip(on_tip, outcomes):
            return Repairs(outcomes, tip, unique([*unseen, *not_on_tip]))
    claimed = group_by_cause(fix.claimed) if fix else []
    return Repairs(outcomes, merged, _unseen_on_merge(context, [*claimed, *failures], outcomes))


def _merges_by_fingerprint(context: Context, failures: Sequence[Failure]) -> dict[str, str | None]:
    """For each failure that CI saw on no tree like the tip's, the merge that it was seen on. That
    is None if it cannot be had."""
    git, fetch = context.remote.git, functools.cache(functools.partial(_fetch_merge, context))
    found = {}
    for failure in failures:
        merges = _tested_merges(context, failure)
        if merges[0] and all(merges):
            sha = fetch(merges[0])
            if sha is None or git.text("diff-tree", context.origin.sha, sha):
                found[failure.fingerprint] = sha
    return found


def _tested_merges(context: Context, failure: Failure) -> list[Merge | None]:
    return [context.forge.tested_merge(failed.run, failed.job) for failed in failure.jobs]


def _fetch_merge(context: Context, merge: Merge) -> str | None:
    """The forge's own merge commit, or else one made here from the same parents."""
    remote = context.remote
    context.progress("Fetching the merge that CI tested")
    try:
        # A log names the commit, and a log may lie.
        if merge.sha and remote.has_parents(merge.sha, (merge.base, merge.head)):
            return merge.sha
        remote.fetch_merge_base(merge.base, merge.head)
        return remote.merge(merge.base, merge.head, f"Merge {merge.head} into {merge.base}")
    except GitError:
        return None


def _works_on_tip(on_tip: Repairer, outcomes: Sequence[Outcome]) -> bool:
    """A model's unproven patch stays on the merge, where CI can prove it or turn it down."""
    fixed = [outcome for outcome in outcomes if outcome.result.status == "fixed"]
    proven = [outcome for outcome in fixed if outcome.result.proof == "local"]
    if not fixed or any(o.result.patch_source == "model" for o in fixed if o not in proven):
        return False
    diffs = [outcome.result.diff for outcome in fixed if outcome.result.diff]
    return on_tip.passes_with(diffs, [outcome.failure for outcome in proven])


def _unseen_on_merge(
    context: Context, failures: Sequence[Failure], outcomes: Sequence[Outcome]
) -> list[str]:
    """Those that neither CI nor a replay has shown on the merge."""
    replayed = {o.failure.fingerprint for o in outcomes if o.result.proof == "local"}
    return unique(
        failure.fingerprint
        for failure in failures
        if failure.fingerprint not in replayed
        and not any(merge and merge.is_exact for merge in _tested_merges(context, failure))
    )
