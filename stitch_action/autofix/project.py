"""The checkout as one check sees it, and the single commands that the check comes down to."""

import posixpath
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from stitch_action.checks import Check, CommandResult, Runner
from stitch_action.ci_config.discovery import project_commands
from stitch_action.git.files import MAX_FILE_BYTES, size_of
from stitch_action.git.workspace import Workspace
from stitch_action.project_files import decoded
from stitch_action.shell import UNKNOWN_VALUE, Command, Reading, read_script
from stitch_action.shell.command import path_from
from stitch_action.tools import tool_for


@dataclass(frozen=True)
class Project:
    workspace: Workspace
    runner: Runner
    check: Check

    @cached_property
    def files(self) -> frozenset[str]:
        return frozenset(self.workspace.files())

    @cached_property
    def commands(self) -> list[Command]:
        """Every command that the check comes to. A wrapper stands before the commands in it."""
        found = self.read(self.check.run).commands
        # Running `$(git ls-files)` takes a scratch copy, so it is done only for a fixer's sake.
        if any(map(_is_unexpanded_fixer, found)):
            found = self.read(self.check.run, self._output_of).commands
        return list(found)

    def read(self, script: str, run: Callable[[str], str] | None = None) -> Reading:
        """What a script would do in the check's place."""
        cwd, env = self.check.cwd, self.check.env
        return read_script(script, self.workspace.read, cwd, env, files=self.files, run=run)

    def task_commands(self) -> list[Command]:
        """The commands of all the project's hooks, tasks and CI jobs."""
        return project_commands(self.workspace.root, self.workspace.read, self.files)

    @property
    def top(self) -> Command:
        """Where the check starts."""
        return Command((), posixpath.normpath(self.check.cwd))

    def text(self, path: str) -> str:
        return decoded(self.workspace.read(path) or b"")

    def is_small_enough_to_patch(self, path: str) -> bool:
        return size_of(self.workspace.root / path) <= MAX_FILE_BYTES

    def is_text(self, path: str) -> bool:
        content = self.workspace.read(path)
        return content is not None and not re.search(rb"[\x00-\x06\x0e-\x1a]", content[:8000])

    def has(self, where: Command, word: str) -> bool:
        """Whether a word in a command is the path of a file or a folder."""
        return 0 < len(word) < 250 and self.workspace.exists(where.path(word))

    def nearest(self, cwd: str, name: str) -> str | None:
        """The file of that name in `cwd` or the closest folder above it."""
        paths = (str(folder / name) for folder in PurePosixPath(cwd, name).parents)
        return next((path for path in paths if path in self.files), None)

    def provide(self, program: str, version: str | None) -> str | None:
        return self.runner.provide(self.check, program, version)

    def run(self, command: Command) -> CommandResult:
        return self.runner.run(self.check, self.script_for(command))

    def script_for(self, command: Command) -> str:
        """A script that runs one of the check's commands, in its folder and with its variables."""
        return f"{self._entering(command)}\n{shlex.join([*command.words, *command.files])}"

    def run_script(self, where: Command, script: str) -> CommandResult:
        return self.runner.run(self.check, f"{self._entering(where)}\n{script}")

    def _entering(self, command: Command) -> str:
        """Shell code that leads from where the check starts to where `command` runs."""
        folder = path_from(self.check.cwd, command.cwd)
        return "\n".join([f"cd {shlex.quote(f'./{folder}')} || exit", *command.exports()])

    def _output_of(self, script: str) -> str:
        return self.run_script(Command(()), script).output


def _is_unexpanded_fixer(command: Command) -> bool:
    tool = tool_for(command.work)
    may_fix = (tool and tool.fix) or UNKNOWN_VALUE in "".join(command.work[:1])
    return bool(may_fix) and UNKNOWN_VALUE in "".join((command.cwd, *command.words))
