"""Finds the formatters that a project uses, and runs them over the files that a patch edits."""

import posixpath
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from stitch_action import tools
from stitch_action.autofix.fix_commands import FixCommand, fix_commands
from stitch_action.autofix.project import Project
from stitch_action.autofix.running import changed_paths
from stitch_action.autofix.versions import Versions
from stitch_action.checks import Check, Runner
from stitch_action.git.workspace import Snapshot, Workspace
from stitch_action.tools import Role, Tool


def format_edited_files(
    workspace: Workspace,
    runner: Runner,
    checks: Sequence[Check],
    paths: Collection[str],
    versions: Mapping[str, str],
    since: Snapshot,
) -> None:
    """Formats the edited `paths`. `since` is the tree before the edits."""
    chosen = Versions(versions, trusts_check=True)
    projects = [Project(workspace, runner, check) for check in checks or [Check("tools", "")]]
    checked = [found for each in projects for found in fix_commands(each, each.commands)]
    for command in sorted(checked, key=lambda each: tools.FIXERS.index(each.tool)):
        reads_one = any(path.endswith(command.tool.suffixes) for path in paths)
        narrowed = command.within(paths)
        if command.tool.role is Role.FORMAT and reads_one and narrowed:
            _format(chosen, narrowed, set(paths), since)
    format_other_files(projects[0], chosen, checked, paths, since)


def format_other_files(
    project: Project,
    versions: Versions,
    checked: Sequence[FixCommand],
    paths: Collection[str],
    since: Snapshot,
) -> list[str]:
    """For the kinds of file that no `checked` tool formats, runs the formatters that the project
    sets up elsewhere. Returns the names of those that changed something."""
    covered = tuple(s for c in checked if c.tool.role is Role.FORMAT for s in c.tool.suffixes)
    others = {path for path in paths if not path.endswith(covered)}
    usual = [command.on(others) for command in project_fixers(project)] if others else []
    formatters = [each for each in usual if each and each.tool.role is Role.FORMAT]
    return [each.tool.name for each in formatters if _format(versions, each, others, since)]


def project_fixers(project: Project) -> list[FixCommand]:
    """One command for each tool that the project's hooks, tasks or settings show it to use."""
    found: dict[Tool, FixCommand] = {}
    for command in fix_commands(project, project.task_commands()):
        start = (
            command.start if command.tool.plugin else command.start.with_words(command.tool.program)
        )
        found.setdefault(command.tool, replace(command, start=start, in_check=False))
    folders = ("", project.top.cwd)
    near = [path for path in project.files if path.rpartition("/")[0] in folders]
    for tool in reversed(tools.FIXERS):
        # Settings for one formatter often outlive the move to another, which then reads them.
        rules = tool.fix and tool.fix.rules
        has_rival = rules and any(other.fix.rules == rules for other in found.values())
        if not has_rival and any(_has_sign(project, near, sign) for sign in tool.used_if):
            start = project.top.with_words(tool.program)
            found.setdefault(tool, FixCommand(project, tool, start, in_check=False))
    return [found[tool] for tool in tools.FIXERS if tool in found]


def _has_sign(project: Project, paths: Collection[str], sign: str) -> bool:
    """`sign` is one of a tool's `used_if`."""
    glob, _, text = sign.partition(":")
    matching = (path for path in paths if fnmatchcase(posixpath.basename(path), glob))
    return any(text in project.text(path) for path in matching)


def _format(versions: Versions, command: FixCommand, paths: set[str], since: Snapshot) -> bool:
    """Leaves alone a file that the formatter would have changed before the edits too."""
    workspace = command.project.workspace
    edited = workspace.snapshot()
    versions.run(command)
    formatted = workspace.snapshot()
    changed = changed_paths(workspace, edited, formatted)
    if not changed:
        return False
    new = {change.path for change in workspace.changes(since, edited) if change.before is None}
    unformatted: set[str] = set()
    if older := changed & paths - new:
        workspace.restore(since, older)
        versions.run(command)
        unformatted = older & changed_paths(workspace, since, workspace.snapshot())
        workspace.restore(formatted)
    workspace.restore(edited, changed - paths | unformatted)
    return bool(changed & paths - unformatted)
