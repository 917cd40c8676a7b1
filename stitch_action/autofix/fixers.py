"""Finds the fixers that may answer a failure. Each public method is one thing to try."""

import posixpath
import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial

from stitch_action import tools
from stitch_action.autofix.failure import CheckFailure
from stitch_action.autofix.fix_commands import FixCommand, fix_command, fix_commands, plugin_command
from stitch_action.autofix.formatters import project_fixers
from stitch_action.autofix.printed_diff import apply_printed_diff
from stitch_action.autofix.project import Project
from stitch_action.autofix.running import Fixer
from stitch_action.autofix.versions import Versions
from stitch_action.shell import Command, Kind
from stitch_action.tools import Tool
from stitch_action.tools.lock_files import LockFile, Update
from stitch_action.tools.toolchains import toolchain_for

PRINTED_DIFF = "the diff in the log"
_CHECK_FLAG = re.compile(r"--?(check([-_]only|-formatted)?|verify-no-changes|set-exit-if-changed)")
_DROPPED_FLAG = re.compile(rf"{_CHECK_FLAG.pattern}|--?(diff|dry-run)")


@dataclass
class Fixers:
    projects: list[Project]  # the failed check's first, then those of its job's other checks
    versions: Versions
    replayable: bool

    @property
    def project(self) -> Project:
        return self.projects[0]

    @cached_property
    def commands(self) -> list[FixCommand]:
        """The fix command of every known tool that the checks run."""
        return [found for each in self.projects for found in fix_commands(each, each.commands)]

    def named_files(self, failure: CheckFailure) -> set[str]:
        folders = {c.cwd for project in self.projects for c in (project.top, *project.commands)}
        return failure.named_files(self.project.files, folders)

    def configured(self, failure: CheckFailure) -> list[Fixer]:
        """The `fix` commands in `.stitch.yml`, whatever the failure."""
        run, checks = self.project.runner.run, (project.check for project in self.projects)
        return [Fixer(f"the `fix` of {c.name}", partial(run, c, c.fix)) for c in checks if c.fix]

    def lock_files(self, failure: CheckFailure) -> list[Fixer]:
        """The package manager of each lock file that the output calls stale."""
        return [
            Fixer(update.program, partial(self._update, lock, update), keeps_all=True)
            for lock in tools.LOCK_FILES
            for update in lock.updates
            if re.search(update.stale, failure.text)
        ]

    def in_check(self, failure: CheckFailure) -> list[Fixer]:
        """The checks' own tools, spared the files that nothing reported."""
        named = self.named_files(failure)
        return self.of(self._narrowed(command, failure, named) for command in self.commands)

    def in_check_on_all_files(self, failure: CheckFailure) -> list[Fixer]:
        """The same on every file, where that is something else."""
        named = self.named_files(failure)
        wider = [c for c in self.commands if c.is_complete]
        return self.of(wider) if any(self._narrowed(c, failure, named) != c for c in wider) else []

    def in_output(self, failure: CheckFailure) -> list[Fixer]:
        """Tools that reported something from behind a script that could not be read."""
        seen = {command.tool.program for command in self.commands}
        # A formatter can fix whatever it reports, so if it still fails its command was misread.
        misread = self.replayable and not failure.unparsable_files
        hidden = [
            self._usual_command(tool)
            for tool in failure.failed_tools
            if tool.program not in seen or (tool.role is tools.Role.FORMAT and misread)
        ]
        named = self.named_files(failure)
        return self.of(each if each.tool.plugin else each.on(named) for each in hidden)

    def printed_diff(self, failure: CheckFailure) -> list[Fixer]:
        project, diff = self.project, failure.diagnosis.printed_diff
        apply = partial(apply_printed_diff, project.workspace, diff, project.top.cwd)
        fixer = Fixer(PRINTED_DIFF, partial(apply, will_be_checked=self.replayable), keeps_all=True)
        return [fixer] if diff else []

    def diff_of_missing_version(self, failure: CheckFailure) -> list[Fixer]:
        """What CI's version of a tool printed is surer than what another version would do."""
        printed, checked = self.printed_diff(failure), {c.tool: c for c in self.commands}
        failed = (checked.get(tool) or self._usual_command(tool) for tool in failure.failed_tools)
        return [] if not printed or all(map(self.versions.as_in_ci, failed)) else printed

    def for_lint_rules(self, failure: CheckFailure) -> list[Fixer]:
        """The project's formatters, for what a linter says about layout and cannot fix."""
        rules = {each.error_type for each in failure.diagnosis.failures}
        able = {tool for tool in tools.FIXERS if any(map(tool.can_fix, rules))}
        able -= {command.tool for command in self.commands}
        if not able:
            return []
        named = self.named_files(failure)
        return self.of(each.on(named) for each in self._project_fixers if each.tool in able)

    def of(self, commands: Iterable[FixCommand | None]) -> list[Fixer]:
        """A fixer for each command, in the order in which the tools should run."""
        ordered = sorted(filter(None, commands), key=lambda each: tools.FIXERS.index(each.tool))
        return [Fixer(c.tool.name, partial(self.versions.run, c), c.tool) for c in ordered]

    def suggestion(self) -> str:
        """An unknown program is never run with flags taken off: it might then do anything."""
        commands = [] if self.project.check.fix else self.project.commands
        command = next(filter(self._is_unknown_checker, reversed(commands)), None)
        if command is None:
            return ""
        fix = shlex.join(word for word in command.words if not _DROPPED_FLAG.fullmatch(word))
        folder = "" if command.cwd == "." else f"cd {shlex.quote(command.cwd)} && "
        return (
            f"stitch does not know {command}, and never takes flags off an unknown program. If "
            f"that is safe and fixes this failure, add `fix: {folder}{fix}` to the check in "
            ".stitch.yml."
        )

    def _is_unknown_checker(self, command: Command) -> bool:
        if not any(map(_CHECK_FLAG.fullmatch, command.work)) or fix_command(self.project, command):
            return False
        is_own_script = command.path(command.work[0]) in self.project.files
        return is_own_script or bool(command.kind & Kind.UNREAD)

    @cached_property
    def _project_fixers(self) -> list[FixCommand]:
        return project_fixers(self.project)

    def _narrowed(
        self, command: FixCommand, failure: CheckFailure, named: set[str]
    ) -> FixCommand | None:
        if not command.is_complete:
            return command.on(named)
        if not named or failure.tools_without_files:
            # With no check to judge it, only CI's version or toolchain may choose the files.
            is_blind = not named or command.tool in failure.tools_without_files
            is_safe = self.replayable or not is_blind or toolchain_for(command.tool.program)
            return command if is_safe or self.versions.as_in_ci(command) else None
        if self.replayable and failure.failed_tools == [command.tool]:
            return command.narrowed_to(named)
        return command.within(named)

    def _usual_command(self, tool: Tool) -> FixCommand:
        project = self.project
        if not tool.plugin:
            plain = FixCommand(project, tool, project.top.with_words(tool.program), in_check=False)
            return next((each for each in self._project_fixers if each.tool is tool), plain)
        wrappers = [f"./{name}" for name in tool.aliases if project.has(project.top, name)]
        builds = [each for each in project.commands if tool.is_plugin_of(each.program)]
        usual = project.top.with_words((*wrappers, tool.program)[0])
        return plugin_command(project, tool, (*builds, usual)[0])

    def _update(self, lock: LockFile, update: Update) -> None:
        project = self.project
        own = [
            each.cwd
            for each in project.commands
            if tools.program_name(each.words[0]) == update.program
        ]
        paths = (project.nearest(cwd, lock.marker) for cwd in own or [project.top.cwd])
        for folder in dict.fromkeys(posixpath.dirname(path) or "." for path in paths if path):
            if program := project.provide(update.program, None):
                project.run_script(replace(project.top, cwd=folder), update.script(program))
