"""A scratch checkout of the failed commit, and the fix commit that is made from it."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from stitch_action.errors import FixError
from stitch_action.git.command import nul_separated
from stitch_action.git.folder_workspace import FolderWorkspace
from stitch_action.git.scratch import scratch_checkout
from stitch_action.git.workspace import Snapshot, Workspace
from stitch_action.intent.recording import record_fix
from stitch_action.lifecycle.branch import fetch_branch
from stitch_action.lifecycle.commit_rules import RECENT_COMMITS, read_commit_style
from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.fix_branch import FixBranch
from stitch_action.lifecycle.trailers import Trailers, compose_message
from stitch_action.repair.task import Branch
from stitch_action.report.commit_style import CommitStyle
from stitch_action.report.pull_request import headline
from stitch_action.results import FixResult


@dataclass(frozen=True)
class Checkout:
    workspace: Workspace
    parent: str  # the commit that is checked out
    broken: Snapshot  # the tree that failed, with no fix
    start: Snapshot  # `parent`
    branch: Callable[[], Branch]
    merge: str | None  # the merge that CI tested, if a commit here would bring it to the fix branch
    style: Callable[[], CommitStyle]

    def commit(self, diffs: Sequence[str], patch: FixResult, trailers: Trailers) -> str:
        """Built from the diffs that the guard passed, whatever repository code left on the disk."""
        workspace, git = self.workspace, self.workspace.history
        workspace.restore(self.start)
        if not all(map(workspace.apply, diffs)):
            raise FixError("A patch no longer applies to the commit that it was made for.")
        paths = [change.path for change in workspace.changes(self.start)]
        style, diagnosis = self.style(), patch.diagnosis
        recorded = record_fix(
            workspace.root,
            title=headline(patch, CommitStyle()),
            failure=diagnosis.cause if diagnosis else "",
            cause=patch.explanation,
            tried=patch.tried,
            paths=paths,
            related=[stitch.partition(":")[0] for stitch in patch.stitches],
        )
        stitch_id, *stitch_file = recorded or [""]
        adding = ("update-index", "--add", "--remove", "-z", "--stdin")
        git.raw(*adding, stdin=nul_separated([*paths, *stitch_file]))
        tree = git.text("write-tree")
        trailers = replace(trailers, stitch_id=stitch_id, tree=tree)
        message = compose_message(headline(patch, style), trailers, style)
        return git.text("commit-tree", tree, "-p", self.parent, stdin=message.encode())


@contextlib.contextmanager
def check_out(
    context: Context, fix: FixBranch | None, merge: str | None = None
) -> Iterator[Checkout]:
    """The failed commit or the tip of its fix. With `merge`, that in place of the failed commit."""
    remote, tip = context.remote, fix.head if fix else context.origin.sha
    failed = merge or (fix and fix.trailers.base) or context.origin.sha
    context.progress("Fetching the commit")
    remote.fetch(tip, depth=RECENT_COMMITS + (fix.trailers.commits if fix else 0))
    if not remote.git.commit_of(failed):
        raise FixError("The fix branch no longer starts from the commit that failed. Delete it.")
    parent = merge or tip
    if fix and merge:
        parent = remote.merge(fix.head, merge, "Merge the base branch into the fix")
    # Named as CI's folder is, since tests and tools may go by that.
    name = re.sub(r"[^\w.-]|^\.*$", "_", context.forge.full_name().rpartition("/")[2])
    with scratch_checkout(name=name) as scratch:
        history = scratch.check_out(remote.git, failed)
        with FolderWorkspace(scratch.root, history) as workspace:
            broken = start = workspace.snapshot()
            if fix:
                scratch.check_out(remote.git, parent)
                start = workspace.snapshot()
            scratch.add_repository(history, share_objects=False)
            scratch.add_origin(context.forge.repository().web_url)
            branch = functools.cache(functools.partial(fetch_branch, context, failed))
            template = context.settings.config.commit_message
            style = functools.partial(read_commit_style, remote.git, context.origin.sha, template)
            yield Checkout(workspace, parent, broken, start, branch, merge, style)
