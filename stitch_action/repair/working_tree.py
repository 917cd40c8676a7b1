"""A repair of the user's own folder: worked out elsewhere, and written there once."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from stitch_action.checks import Check
from stitch_action.errors import FileChangedError, FixError
from stitch_action.git.files import Stamp
from stitch_action.git.user_folder import UserFolder, open_user_folder
from stitch_action.git.working_copy import WorkingCopy
from stitch_action.repair.task import RepairTask
from stitch_action.report.escaping import for_terminal
from stitch_action.results import Escalation, FixResult
from stitch_action.sandbox.working_tree import WorkingTreeRunner


@dataclass(frozen=True)
class WorkingTree:
    folder: UserFolder
    workspace: WorkingCopy
    runner: WorkingTreeRunner
    checks: Sequence[Check]

    def task(self, **fields: Any) -> RepairTask:
        task = RepairTask(self.workspace, None, self.checks, self.runner, user_files=self._stamps)
        return replace(task, **fields)

    def finish(self, result: FixResult, *, dry_run: bool) -> FixResult:
        """Writes a fix into the folder, and adds what the user must know about their files."""
        if result.status == "fixed" and dry_run:
            result = replace(result, reason=f"{result.reason} Dry run: the patch was not applied.")
        elif result.status == "fixed":
            try:
                self.folder.apply(
                    [c for c in self.workspace.patch if c.path in result.files_changed]
                )
            except FileChangedError as error:
                result = result.escalated(Escalation.NOT_APPLIED, f"Nothing was applied. {error}")
        return replace(result, reason=" ".join([result.reason, *self.folder.notes]))

    def call_agent(self, agent: Callable[[str, Any], object], env: object, prompt: str) -> object:
        """A caller's agent is given the scratch copy. If it leaves that alone and answers with no
        text, it has worked in the folder itself, and its edits are moved from there."""
        before, stamps = self.workspace.snapshot(), self._stamps()
        with self.runner.scratch_copy() as copy:
            answer = agent(prompt, copy.root if isinstance(env, os.PathLike) else str(copy.root))
        if self.workspace.snapshot() == before and not isinstance(
            getattr(answer, "diff", answer), str
        ):
            now = self._stamps()
            changed = [path for path, stamp in stamps.items() if now.get(path) != stamp]
            if changes := self.workspace.adopt(changed, created=now.keys() - stamps.keys()):
                self.folder.take_back(changes)
        return answer

    def _stamps(self) -> dict[str, Stamp | None]:
        listing = self.workspace.listing
        return self.folder.stamps([*listing.tracked, *listing.untracked()])


@contextmanager
def claim_folder(root: Path) -> Iterator[UserFolder]:
    """Comes before anything is read from `root`, since a killed run may have left a patch in the
    files that name the checks. Where no result can carry the folder's notes, an error does."""
    notes: list[str] = []
    try:
        with open_user_folder(root) as folder:
            notes = folder.notes
            yield folder
    except FixError as error:
        raise FixError(" ".join([str(error), *notes])) from error
    except BaseException:
        for note in notes:
            print(for_terminal(f"stitch: {note}"), file=sys.stderr)
        raise


@contextmanager
def open_working_tree(folder: UserFolder, checks: Sequence[Check]) -> Iterator[WorkingTree]:
    with WorkingCopy(folder.root, [check.run for check in checks]) as workspace:
        yield WorkingTree(folder, workspace, WorkingTreeRunner(workspace, folder), checks)


def apply_diff(root: Path, diff: str, folder: Path | None = None) -> list[str]:
    """Writes all of a finished patch or none of it, and returns what the user must know about
    their files. With `folder`, nothing beside that subfolder is written."""
    with claim_folder(root) as own, WorkingCopy(root, folder=folder) as copy:
        if not copy.apply(diff):
            raise FixError("The patch does not fit the files as they are now.")
        own.apply(copy.patch)
    return own.notes
