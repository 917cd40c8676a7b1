"""Runs a check without the author's change, to tell which of its failures were there before."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from stitch_action.checks import Check
from stitch_action.diagnosis import diagnose, resolve_paths
from stitch_action.errors import FixError
from stitch_action.failures import Diagnosis
from stitch_action.git.changes import FileChange
from stitch_action.repair.failed_checks import FailedCheck, is_progress
from stitch_action.repair.patch import PatchState
from stitch_action.repair.proof import shows_nothing_new
from stitch_action.repair.suspect import Suspect
from stitch_action.repair.task import RepairTask
from stitch_action.results import Progress
from stitch_action.tools.manifests import is_dependency_file


class BaseFailures:
    def __init__(
        self, task: RepairTask, patch: PatchState, suspect: Suspect, progress: Progress
    ) -> None:
        self._task, self._patch, self._suspect, self._progress = task, patch, suspect, progress
        self._runs: dict[int, Diagnosis | None] = {}  # by the check's id

    def are_all_that_is_left(
        self, before: Sequence[FailedCheck], after: Sequence[FailedCheck]
    ) -> bool:
        """Whether a patch has fixed what the author's change broke, and left only older failures.
        Where the change broke nothing, the older failures are what is to be repaired."""
        if not (is_progress(before, after) and self._undoing):
            return False
        left = [each.check for each in after]
        return not any(map(self._is_new, after)) and any(
            each.check not in left or self._is_new(each) for each in before
        )

    def _is_new(self, failed: FailedCheck) -> bool:
        if id(failed.check) not in self._runs:
            self._runs[id(failed.check)] = self._run(failed.check)
        base = self._runs[id(failed.check)]
        return base is None or not shows_nothing_new(failed.diagnosis, base)

    def _run(self, check: Check) -> Diagnosis | None:
        workspace, runner, patch = self._task.workspace, self._task.runner, self._patch
        assert runner
        self._progress(f"Running {check.name} without the change")
        with patch.temporarily():
            patch.reset(patch.start)
            try:
                patch.write({each.path: each.before for each in self._undoing})
            except FixError:  # such as a file where the change has a folder
                return None
            outcome, files = runner.run(replace(check, on_copy=True)), workspace.files()
        found = diagnose(outcome.output, baseline=self._task.green_log, command=check.run)
        return None if outcome.passed else resolve_paths(found, files, check.cwd)

    @cached_property
    def _undoing(self) -> list[FileChange]:
        """The author's whole change; empty if the tree before it cannot be had. That includes a
        change to dependencies, since those that are installed are the new ones."""
        work = self._suspect.whole_work
        if work is None or any(map(is_dependency_file, work.paths)):
            return []
        files = self._suspect.files(work, work.paths)
        return files if len(files) == len(work.paths) else []
