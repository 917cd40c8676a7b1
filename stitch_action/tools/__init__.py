"""What stitch knows about each tool. The records are in `catalog/`; these are the look-ups."""

import re
from collections.abc import Sequence
from itertools import pairwise

from stitch_action.languages.files import matches
from stitch_action.tools.catalog import TOOLS
from stitch_action.tools.lock_files import LOCK_FILES
from stitch_action.tools.record import Role, Tool, program_name

__all__ = [
    "FIXERS",
    "FORMATTER_NAMES",
    "LOCK_FILES",
    "LOCK_FILE_GLOBS",
    "SETTINGS_GLOBS",
    "SUPPRESSIONS",
    "TOOLS",
    "Role",
    "Tool",
    "hint_command",
    "is_lock_file",
    "is_settings_file",
    "package_of",
    "plugin_for",
    "program_name",
    "subcommand_in",
    "tool_for",
    "tool_for_hook",
    "tool_for_log",
]

# In the order in which they run: a linter's fix may leave work for a formatter.
FIXERS = tuple(sorted((t for t in TOOLS if t.fix), key=lambda tool: tool.role is Role.FORMAT))
SUPPRESSIONS = tuple(tool.suppressions for tool in TOOLS if tool.suppressions)
FORMATTER_NAMES = tuple(t.name for t in TOOLS if t.role is Role.FORMAT and not t.subcommand)
LOCK_FILE_GLOBS = tuple(lock.name for lock in LOCK_FILES)
SETTINGS_GLOBS = tuple(glob for tool in TOOLS for glob in tool.settings.split())

_BY_LOG = {each.tool: tool for tool in reversed(TOOLS) for each in tool.logs}
_BY_COMMAND = {
    command: tool
    for tool in TOOLS
    if tool.role is not Role.OTHER and not tool.plugin
    for command in (tool.name, *tool.aliases)
}


def tool_for(words: Sequence[str]) -> Tool | None:
    """The tool that a command starts. The command has no launcher, such as `npx`, in front."""
    if not words:
        return None
    program = program_name(words[0])
    return _BY_COMMAND.get(f"{program} {subcommand_in(words)}") or _BY_COMMAND.get(program)


def subcommand_in(words: Sequence[str]) -> str:
    """A command's first argument that is no option, nor a toolchain such as `+nightly`."""
    arguments = (word for before, word in pairwise(words) if before != "--config")
    return next((word for word in arguments if word[:1] not in "-+"), "")


def plugin_for(words: Sequence[str]) -> Tool | None:
    """The plug-in whose task a build tool is given. Its other tasks may do anything."""
    for tool in TOOLS:
        if not (tool.plugin and tool.is_plugin_of(words[0])):
            continue
        if any(re.fullmatch(tool.plugin.task, word) for word in words[1:]):
            return tool
    return None


def tool_for_hook(hook_id: str) -> Tool | None:
    return next((tool for tool in TOOLS if hook_id in tool.hook_ids), None)


def tool_for_log(name: str) -> Tool | None:
    """The first record with a log format of that name."""
    return _BY_LOG.get(name)


def package_of(program: str) -> tuple[str, str]:
    """The registry, such as `pypi`, and the package that holds a program; else empty strings."""
    package = next((t.package for t in TOOLS if t.package and t.program == program), "")
    registry, _, name = package.partition(":")
    return registry, name


def hint_command(hint: str) -> str | None:
    """The check for a tool that `.stitch.yml` names: `ruff`, `clippy`, `go vet`."""
    named = (t for t in TOOLS if hint in (t.name, t.program) or t is tool_for_log(hint))
    checks = sorted((tool for tool in named if tool.check), key=lambda t: t.role is not Role.TEST)
    return checks[0].check if checks else None


def is_settings_file(path: str) -> bool:
    return matches(path, SETTINGS_GLOBS)


def is_lock_file(path: str) -> bool:
    return matches(path, LOCK_FILE_GLOBS)
