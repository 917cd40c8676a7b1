"""Turns a known tool's check command into its fix command."""

import re
import shlex
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import PurePosixPath

from stitch_action import tools
from stitch_action.autofix.project import Project
from stitch_action.checks import CommandResult
from stitch_action.sandbox.process import NOT_FOUND
from stitch_action.shell import UNKNOWN_VALUE, Command
from stitch_action.shell.command import is_outside, path_from
from stitch_action.tools import Tool
from stitch_action.tools.record import ANY_FILE, Fix

# Programs that start the tool which their next word names.
_TOOL_LAUNCHER = re.compile(r"(node|php|nbqa|fvm|go run|rustup run \S+)( -\S+)* ")
_TAKES_PATH = re.compile(r"-[\w-]*(config|settings|clude|skip$|ignore|src|cache)[\w-]*")
_NO_CHECK_FLAGS = {
    *("--version", "-V", "--help", "-h", "--show-config", "--print-config", "--show-settings"),
    *("--watch", "--init"),
}
_NO_CHECK_SUBCOMMANDS = {"version", "help", "rule", "config", "linter", "clean", "analyze"}
_REFUSED_FLAG = re.compile(r"^error:.*(unexpected argument|(wasn't|not) expected)", re.I | re.M)
_MISSING = re.compile(
    r"No module named \w+$|Failed to spawn|[Cc]ommand .*not found|^Could not open input file", re.M
)
_GEMS_MISSING = re.compile(r"Bundler::(Gem|Git)\w+|^Run `bundle install`", re.M)
_FILES_AT_ONCE = 400  # a shell script, as one argument, may hold 128 kB


@dataclass(frozen=True)
class FixCommand:
    """One way in which the project runs a tool, ready to write."""

    project: Project = field(compare=False)
    tool: Tool
    start: Command  # its words end with the program: `uv run ruff`
    arguments: tuple[str, ...] = ()  # less the subcommand and the check flags
    files: tuple[str, ...] = ()  # from the top of the checkout; they follow the arguments
    in_check: bool = True  # False for one that the project only has elsewhere
    is_hook: bool = False

    @property
    def fix(self) -> Fix:
        assert self.tool.fix
        return self.tool.fix

    @property
    def pins_itself(self) -> bool:
        """As `uvx tool@1.2` does, and a plug-in, whose version is in the build file."""
        pin = re.compile(rf"{re.escape(self.tool.program)}(\[.*\])?(@|==)")
        return bool(self.tool.plugin) or any(map(pin.search, self.start.words))

    @property
    def is_complete(self) -> bool:
        """Whether it can run as written: all of it is known, and aimed inside the checkout."""
        pairs = pairwise(("", *self.arguments))
        return self._can_start and not any(self._is_unusable(*pair) for pair in pairs)

    @property
    def _can_start(self) -> bool:
        return not is_outside(self.start.path(".")) and UNKNOWN_VALUE not in "".join(
            self.start.words
        )

    def started_by(self, shell_words: str) -> "FixCommand":
        return replace(self, start=self.start.with_words(*shlex.split(shell_words)))

    def on(self, paths: Iterable[str]) -> "FixCommand | None":
        """The same options, on those of `paths` that the tool reads."""
        files = tuple(sorted(path for path in paths if path.endswith(self.tool.suffixes)))
        if not self.fix.takes_files:
            return self if files and self.is_complete else None
        start = self.start if self._can_start else self.project.top.with_words(self.tool.program)
        options = self._options()
        options += [flag for flag in self.fix.before_files.split() if flag not in options]
        return replace(self, start=start, arguments=tuple(options), files=files) if files else None

    def within(self, paths: Collection[str]) -> "FixCommand | None":
        """The same, less the files that it lists and `paths` does not."""
        if not self.is_complete:
            return self.on(paths)
        files = tuple(path for path in self.files if path in paths)
        return replace(self, files=files) if files or not self.files else None

    def narrowed_to(self, paths: Collection[str]) -> "FixCommand | None":
        """For a tool that reported `paths`: the same on those, in place of its folders."""
        if self.files or not self.fix.takes_files:
            return self.within(paths)
        operands = [word for word in self.arguments if self.project.has(self.start, word)]
        # After an option, a path may be that option's value.
        if any(b in operands and re.fullmatch(r"-[\w-]*", a) for a, b in pairwise(self.arguments)):
            return self
        places = [PurePosixPath(self.start.path(word)) for word in operands]
        files = [p for p in sorted(paths) if any(map(PurePosixPath(p).is_relative_to, places))]
        options = tuple(word for word in self.arguments if word not in operands)
        return replace(self, arguments=options, files=tuple(files)) if files else self

    def run(self) -> CommandResult | None:
        """None if the tool is not installed."""
        files = [path for path in self.files if self.project.is_small_enough_to_patch(path)]
        if self.tool.suffixes == ANY_FILE:  # it would take an image for text, and spoil it
            files = list(filter(self.project.is_text, files))
        if self.files and not files:
            return CommandResult(0, "")
        names = [_as_operand(path, self.start.cwd) for path in files]
        outcomes = []
        for first in range(0, len(names) or 1, _FILES_AT_ONCE):
            done = self._run_on(names[first : first + _FILES_AT_ONCE])
            says_missing = len(done.output) < 1000 and _MISSING.search(done.output)
            says_missing = says_missing or _GEMS_MISSING.search(done.output)
            if done.exit_code == NOT_FOUND or (says_missing and not done.passed):
                return None
            outcomes.append(done)
        status = max(outcome.exit_code for outcome in outcomes)
        return CommandResult(status, "".join(outcome.output for outcome in outcomes))

    def _run_on(self, names: Sequence[str]) -> CommandResult:
        *launcher, program = self.start.words
        if self.fix.program:
            before, name, after = program.rpartition(self.tool.program)
            program = before + self.fix.program + after if name else program
        for spelling in self.fix.add:
            words = (*launcher, program, *spelling.split(), *self.arguments, *names)
            done = self.project.run(self.start.with_words(*words))
            if done.passed or not _REFUSED_FLAG.search(done.output[:1000]):
                break
        return done

    def _options(self) -> list[str]:
        """The arguments, less those that name what to work on and those of unknown value."""
        kept: list[str] = []
        for before, word in pairwise(("", *self.arguments)):
            may_be_value = kept[-1:] == [before] and re.fullmatch(r"-[\w-]+", before)
            wants_path = may_be_value and _TAKES_PATH.fullmatch(before)
            is_path = "*" in word or self.project.has(self.start, word)
            if self._is_unusable(before, word):
                kept = kept[:-1] if wants_path else kept
            elif word[:1] == "-" or wants_path or (may_be_value and not is_path):
                kept.append(word)
        return [word for word in kept if word != "--"]

    def _is_unusable(self, before: str, word: str) -> bool:
        is_elsewhere = is_outside(self.start.path(word)) and not _TAKES_PATH.fullmatch(before)
        return UNKNOWN_VALUE in word or is_elsewhere


def fix_commands(project: Project, commands: Iterable[Command]) -> list[FixCommand]:
    """One for each command that runs a tool with a fix, in the order of the commands."""
    found: list[FixCommand] = []
    for command in commands:
        if (fixer := fix_command(project, command)) and fixer not in found:
            found.append(fixer)
    return found


def fix_command(project: Project, command: Command) -> FixCommand | None:
    if command.work and (plugin := tools.plugin_for(command.work)):
        return plugin_command(project, plugin, command)
    launcher = _TOOL_LAUNCHER.match(" ".join(command.work))
    place = len(command.launcher) + (len(launcher[0].split()) if launcher else 0)
    tool = tools.tool_for(command.words[place:])
    if tool is None or tool.fix is None or command.is_wrapper:
        return None
    end = place + 1
    if command.words[end:] and command.words[end].startswith("+"):  # cargo +nightly fmt
        end += 1
    arguments = tool.split_flags(command.words[end:])
    if _NO_CHECK_FLAGS.intersection(arguments) or _NO_CHECK_SUBCOMMANDS.intersection(arguments[:1]):
        return None
    subcommand = tools.subcommand_in(command.words[place:])
    if any(name.endswith(f" {subcommand}") for name in (tool.name, *tool.aliases)):
        arguments.remove(subcommand)
    arguments = tool.fix.kept_arguments(arguments)
    first_file = _start_of_file_list(project, command, arguments)
    files = (*map(command.path, arguments[first_file:]), *command.files)
    start = replace(command, words=command.words[:end], files=())
    return FixCommand(
        project, tool, start, tuple(arguments[:first_file]), files, is_hook=bool(command.files)
    )


def plugin_command(project: Project, tool: Tool, build: Command) -> FixCommand:
    """The build tool's command with the plug-in's fix tasks, and none of its other tasks."""
    assert tool.plugin
    start = build.with_words(*build.launcher, build.work[0])
    arguments = tool.plugin.fix_arguments(build.work[1:], default_task=tool.subcommand)
    return FixCommand(project, tool, start, tuple(arguments))


def _start_of_file_list(project: Project, command: Command, arguments: Sequence[str]) -> int:
    """Where the arguments become a long list of files to work on; else their end."""
    first = len(arguments)
    while first and command.path(arguments[first - 1]) in project.files:
        first -= 1
    if len(arguments) - first <= 2:
        return len(arguments)
    # After an option, the first may be that option's value.
    return first + 1 if first and arguments[first - 1].startswith("-") else first


def _as_operand(path: str, cwd: str) -> str:
    relative = path_from(cwd, path)
    return f"./{relative}" if relative.startswith(("-", "@")) else relative
