"""Repeats a failed job's lint steps in the job's own checkout, and runs their fixers."""

from dataclasses import replace
from pathlib import Path

from stitch_action.config.loading import load_config
from stitch_action.config.settings import resolve_settings
from stitch_action.git.folder_workspace import FolderWorkspace
from stitch_action.git.workspace import Snapshot
from stitch_action.repair.task import RepairTask
from stitch_action.repair.workflow import CIFixWorkflow
from stitch_action.sandbox import LocalRunner
from stitch_action.step.artifact import Artifact, EditedFile
from stitch_action.step.checks import lint_checks

TIME_LIMIT_SECONDS = 240  # for one command; GitLab gives an after_script five minutes


def fix_in_job(root: Path) -> Artifact | None:
    """None if no fixer has anything to change. The checkout is left as the job had it."""
    settings = replace(resolve_settings(load_config(root)), api_key=None)
    with FolderWorkspace(root) as workspace:
        checks = lint_checks(root, workspace.files(), settings.config)
        if not checks:
            return None
        as_left, git = workspace.snapshot(), workspace.history
        try:
            # What the job wrote into tracked files is no part of a fix, and may hold a secret.
            edited = git.fields("diff", "-z", "--name-only", "--no-renames", "HEAD")
            workspace.restore(Snapshot(git.text("rev-parse", "HEAD^{tree}")), edited)
            start = workspace.snapshot()
            runner = LocalRunner(root, time_limit=TIME_LIMIT_SECONDS)
            task = RepairTask(workspace, None, checks, runner)
            result = CIFixWorkflow(settings=settings).repair(task)
            if result.diff and result.status != "fixed":
                workspace.apply(result.diff)
            changes = workspace.changes(start)
        finally:
            workspace.restore(as_left)
        files = {
            change.path: EditedFile(before=change.before, after=change.after)
            for change in changes
            if change.before is not None and change.after is not None
            if workspace.is_tracked(change.path) and change.mode_before == change.mode_after
        }
    if not (files and result.diagnosis):
        return None
    passes = result.proof == "local" and len(files) == len(changes)
    return Artifact(failure=replace(result.diagnosis, printed_diff=""), passes=passes, files=files)
