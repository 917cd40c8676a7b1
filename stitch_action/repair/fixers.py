"""The repair step that needs no model: runs the project's own tools, then guards and checks."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from stitch_action.autofix import autofix, format_edited_files
from stitch_action.checks import Check
from stitch_action.config.schema import Config
from stitch_action.failures import Diagnosis
from stitch_action.git.workspace import Snapshot
from stitch_action.guard import Violation
from stitch_action.repair.failed_checks import FailedCheck
from stitch_action.repair.patch import PatchState
from stitch_action.repair.rejection import Rejection, guard_patch
from stitch_action.repair.snapshots import update_snapshots
from stitch_action.repair.task import RepairTask
from stitch_action.repair.verifier import Verifier
from stitch_action.results import Progress


@dataclass(frozen=True)
class HeldBack:
    """A patch by tools that no check contradicts, and that a human must accept."""

    tree: Snapshot
    tools: list[str]


@dataclass
class ToolFix:
    failed: Sequence[FailedCheck]  # what fails afterwards
    tools: list[str] = field(default_factory=list)  # those whose changes were kept
    remaining: Diagnosis | None = None  # what they left of a failure that no check shows here
    conflict: str = ""
    suggestion: str = ""  # a sentence on how to tell stitch of a fixer that it does not know
    rejection: Rejection | None = None
    held_back: HeldBack | None = None  # if `rejection` is for review
    not_run: list[str] = field(default_factory=list)  # as in AutofixResult


@dataclass(frozen=True)
class ToolFixer:
    task: RepairTask
    config: Config
    patch: PatchState
    verifier: Verifier
    progress: Progress

    def run(
        self, failed: Sequence[FailedCheck], diagnosis: Diagnosis, unstarted: Sequence[Check] = ()
    ) -> ToolFix:
        """Where no check fails here, the tools are those of `unstarted`, or of the first check."""
        return self._run_near_failures(failed, diagnosis) or self._run(failed, diagnosis, unstarted)

    def _run_near_failures(
        self, failed: Sequence[FailedCheck], diagnosis: Diagnosis
    ) -> ToolFix | None:
        """Spares a large repository its whole copy. Tools that see so little may go wrong, so their
        work stands only if it changes just the files that failed, and the checks then pass."""
        workspace, before = self.task.workspace, self.patch.now
        named = {each.file_path for check in failed for each in check.diagnosis.failures}
        paths = {path for path in named if workspace.read(path) is not None}
        with workspace.narrowed(paths) as is_narrowed:
            result = self._run(failed, diagnosis) if is_narrowed else None
        if result and not result.failed and paths.issuperset(self.patch.paths(before)):
            return result
        self.patch.reset(before)
        return None

    def _run(
        self, failed: Sequence[FailedCheck], diagnosis: Diagnosis, unstarted: Sequence[Check] = ()
    ) -> ToolFix:
        task, patch = self.task, self.patch
        suspects: Sequence[Check | None] = unstarted or task.usable_checks[:1] or [None]
        work: list[tuple[Check | None, Diagnosis]] = [
            (each.check, each.diagnosis) for each in failed
        ]
        result, before, last_run = ToolFix(failed), patch.now, None
        for check, seen in work or [(check, diagnosis) for check in suspects]:
            step = patch.now
            with patch.editing():
                fixed = autofix(
                    task.workspace,
                    task.runner,
                    check,
                    seen,
                    replayable=bool(failed),
                    progress=self.progress,
                    reported=task.diagnosis if self.verifier.reproduced else None,
                )
            result.conflict = result.conflict or fixed.conflict
            result.suggestion = result.suggestion or fixed.suggestion
            if not failed and (fixed.tools or fixed.remaining is not seen):
                result.remaining = fixed.remaining
            if not fixed.tools or fixed.conflict:
                patch.reset(step)
                continue
            result.tools += [tool for tool in fixed.tools if tool not in result.tools]
            result.not_run += fixed.not_run
            last_run = (check, fixed.outcome) if check and fixed.outcome else None
        if patch.now == before:
            return replace(result, tools=[])

        self.progress("Guarding the patch")
        rejection = guard_patch(task, self.config, patch.changes(before), "tool", diagnosis)
        if rejection:
            return self._undo(result, before, rejection)
        still_failed = self.verifier.run(last_run, by_tools=True)
        if harm := [each for each in still_failed if each.blames_patch]:
            return self._undo(result, before, Rejection.of_checks(harm))
        return replace(result, failed=still_failed)

    def update_snapshots(self, failed: Sequence[FailedCheck], diagnosis: Diagnosis) -> ToolFix:
        """New snapshots are never a fix, wherever they stand: they would bless a bug as well."""
        patch, before = self.patch, self.patch.now
        result = ToolFix(failed, update_snapshots(self.task, patch, failed, self.progress))
        if not result.tools:
            return result
        changes = patch.changes(before)
        rejection = guard_patch(self.task, self.config, changes, "tool", diagnosis)
        if not rejection or (rejection.for_review and rejection.is_safe_to_run):
            said = "A snapshot changes."
            found = [
                Violation("expectation-changed", c.path, 0, said, "expectation") for c in changes
            ]
            rejection = Rejection("New snapshots go to review.", by_guard=True, violations=found)
        return self._undo(result, before, rejection)

    def _undo(self, result: ToolFix, before: Snapshot, rejection: Rejection) -> ToolFix:
        may_run = rejection.for_review and rejection.is_safe_to_run
        if may_run and (failed := self.verifier.run()):
            rejection = Rejection.of_checks(failed)
        held_back = HeldBack(self.patch.now, result.tools) if rejection.for_review else None
        self.patch.reset(before)
        return replace(result, tools=[], rejection=rejection, held_back=held_back)

    def format_edits(self, diagnosis: Diagnosis) -> bool:
        """Runs the project's formatters on a model's latest edits. True if they changed a file."""
        task, patch = self.task, self.patch
        before, paths = patch.now, patch.paths(patch.kept)
        versions = (task.diagnosis or diagnosis).tool_versions
        if task.runner and paths:
            with patch.editing():
                format_edited_files(
                    task.workspace, task.runner, task.usable_checks, paths, versions, patch.kept
                )
        return patch.now != before
