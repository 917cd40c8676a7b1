"""Has the project's own test runner write its snapshots afresh."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from stitch_action import tools
from stitch_action.autofix import Project
from stitch_action.failures import Diagnosis
from stitch_action.git.workspace import Workspace
from stitch_action.guard.roles import is_snapshot
from stitch_action.repair.failed_checks import FailedCheck
from stitch_action.repair.patch import PatchState
from stitch_action.repair.task import RepairTask
from stitch_action.results import Progress
from stitch_action.tools import Tool

_RUNNERS = {tool: tool.snapshots for tool in tools.TOOLS if tool.snapshots}
_PENDING = (".snap.new", ".pending-snap")


def update_snapshots(
    task: RepairTask, patch: PatchState, failed: Sequence[FailedCheck], progress: Progress
) -> list[str]:
    """Adds the new snapshots to the patch. Returns the runners that wrote any."""
    if task.runner is None:
        return []
    writers = []
    for each in failed:
        project = Project(task.workspace, task.runner, each.check)
        for tool in _with_stale_snapshots(each.diagnosis):
            progress(f"Updating snapshots with {tool.name}")
            ways = (_add_flag, _run_whole_check)
            if any(_writes_snapshots(partial(way, project, tool), patch) for way in ways):
                writers.append(tool.name)
    return list(dict.fromkeys(writers))


def _with_stale_snapshots(diagnosis: Diagnosis) -> list[Tool]:
    text = "\n".join([diagnosis.excerpt, *(each.stack_trace for each in diagnosis.failures)])
    return [tool for tool, snapshots in _RUNNERS.items() if re.search(snapshots.stale, text)]


def _add_flag(project: Project, tool: Tool) -> None:
    flag = _RUNNERS[tool].flag
    for command in project.commands if flag else ():
        if tools.tool_for(command.work) is tool and not command.is_wrapper:
            project.run(command.with_words(*command.words, flag))


def _run_whole_check(project: Project, tool: Tool) -> None:
    """A variable reaches the runner even behind a script that cannot be read."""
    if script := _RUNNERS[tool].script:
        check = project.check
        project.runner.run(replace(check, run=script.format(check=check.run), on_copy=True))


def _writes_snapshots(run: Callable[[], None], patch: PatchState) -> bool:
    workspace, before = patch.workspace, patch.now
    with patch.editing():
        run()
        changed = (change.path for change in workspace.changes(before))
        workspace.restore(before, [p for p in changed if not _may_hold_snapshot(p, workspace)])
    return patch.now != before


def _may_hold_snapshot(path: str, workspace: Workspace) -> bool:
    """An inline snapshot may stand in any tracked file. Other new files are the run's reports."""
    return workspace.is_tracked(path) or (is_snapshot(path) and not path.endswith(_PENDING))
