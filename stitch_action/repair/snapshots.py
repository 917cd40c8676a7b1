"""Has the project's own test runner write its snapshots afresh."""

import re
from collections.abc import Sequence
from dataclasses import replace

from stitch_action import tools
from stitch_action.autofix import Project
from stitch_action.git.changes import FileChange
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
    writers = []
    for each in failed if task.runner else ():
        text = "\n".join(
            [each.diagnosis.excerpt, *(f.stack_trace for f in each.diagnosis.failures)]
        )
        for tool in (tool for tool, way in _RUNNERS.items() if re.search(way.stale, text)):
            assert task.runner
            before = patch.now
            progress(f"Updating snapshots with {tool.name}")
            with patch.editing():
                _run(Project(task.workspace, task.runner, each.check), tool)
            if litter := [c.path for c in patch.changes(before) if not _may_hold_snapshot(c, task)]:
                with patch.editing():
                    task.workspace.restore(before, litter)
            writers += [tool.name] if patch.now != before else []
    return list(dict.fromkeys(writers))


def _run(project: Project, tool: Tool) -> None:
    """Runs the check's own commands of that tool. Behind a script that cannot be read, only a
    variable can reach it."""
    way = _RUNNERS[tool]
    commands = [c for c in project.commands if tools.tool_for(c.work) is tool and not c.is_wrapper]
    for command in commands if way.flag else ():
        project.run(command.with_words(*command.words, way.flag))
    if way.script and not (commands and way.flag):
        script = way.script.format(check=project.check.run)
        project.runner.run(replace(project.check, run=script, on_copy=True))


def _may_hold_snapshot(change: FileChange, task: RepairTask) -> bool:
    """An inline snapshot may stand in any tracked file. Other new files are the run's reports."""
    is_own_file = is_snapshot(change.path) and not change.path.endswith(_PENDING)
    return is_own_file or task.workspace.is_tracked(change.path)
