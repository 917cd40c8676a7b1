"""Provides a linter or a formatter at a given version, outside the checkout."""

import os
import platform
import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath

from stitch_action.checks import Check, CommandResult
from stitch_action.git.not_source import NEVER_SOURCE
from stitch_action.project_files import folder_reader
from stitch_action.sandbox import files
from stitch_action.shell import Command, read_script
from stitch_action.shell import syntax as shell
from stitch_action.tools import TOOLS, package_of
from stitch_action.tools.pins import declared_versions

_NODE = f"node-linux-{'arm64' if 'a' in platform.machine() else 'x64'}"
# Only a record's package is ever fetched: a program's name is no proof of which package holds it.
PYPI_TOOLS = frozenset(tool.program for tool in TOOLS if tool.package.startswith("pypi:"))
# A version may come from a log, so it can be nothing but a version.
VERSION = re.compile(r"\d+(\.\d+){0,3}(-?(a|b|rc|alpha|beta|post|dev)\.?\d+)?")


@dataclass(frozen=True)
class Toolbox:
    run: Callable[[Check, str], CommandResult]
    install: Callable[[Check, str], CommandResult]  # the same, with the index settings for uv
    uv: str  # shell words
    cache: PurePath

    def provide(self, check: Check, tool: str, version: str | None) -> str | None:
        if self.has(check, tool, version):
            return shlex.quote(tool)
        folder = self.fetch(check, tool, version)
        return shlex.quote(str(folder / tool)) if folder else None

    def has(self, check: Check, tool: str, version: str | None = None) -> bool:
        if version is None and not self.can_fetch(tool):
            return self.run(check, f"command -v {shlex.quote(tool)}").passed
        said = self.run(check, f"{shlex.quote(tool)} --version")
        return shows_version(said, (version or "").removeprefix("v"))

    def can_fetch(self, tool: str) -> bool:
        return bool(_package(tool)[1])

    def fetch_missing(
        self, check: Check, root: Path, versions: Mapping[str, str]
    ) -> dict[str, PurePath]:
        """The folder of each known tool that the check uses and could not start."""
        known = filter(self.can_fetch, programs_behind(check, root))
        missing = [tool for tool in known if not self.has(check, tool)]
        wanted = {t: versions.get(t) or project_pin(check, root, t) for t in missing}
        return {t: folder for t in missing if (folder := self.fetch(check, t, wanted[t]))}

    def fetch(self, check: Check, tool: str, version: str | None) -> PurePath | None:
        """The folder that holds the program, once it is installed."""
        version = version and version.removeprefix("v")
        if version and not VERSION.fullmatch(version):
            return None
        home = self.cache / f"{tool}-{version or 'latest'}"
        place = shlex.quote(str(home))
        registry, package = _package(tool)
        if registry == "pypi":
            folder = home / "bin"
            wanted = f"{package}=={version}" if version else f"--upgrade {package}"
            for release, needed in (n for t in TOOLS if t.program == tool for n in t.undeclared):
                wanted += f" --with '{needed}'" if re.fullmatch(release, version or "") else ""
            install = (
                f"UV_TOOL_DIR={place} UV_TOOL_BIN_DIR={place}/bin {self.uv} tool install {wanted}"
            )
        elif registry == "npm":
            folder = home / "node_modules/.bin"
            wanted = f"{package}@{version or 'latest'}"
            install = f"npm install --prefix . --ignore-scripts --no-audit --no-fund {wanted}"
        else:
            return None
        cached = f"{shlex.quote(str(folder / tool))} --version" if version else "false"
        script = f"{cached} || {{ mkdir -p {place} && cd {place} && {install}; }}"
        return folder if self.install(check, script).passed else None


def _package(tool: str) -> tuple[str, str]:
    return ("npm", _NODE) if tool == "node" else package_of(tool)


def shows_version(said: CommandResult, version: str) -> bool:
    """Whether an answer to `--version` names that one; with "", any."""
    wanted = rf"(?<![\d.]){re.escape(version)}(?!\d)" if version else ""
    return said.passed and bool(re.search(wanted, said.output))


def programs_in(script: str) -> list[str]:
    """What a script expects to find on PATH."""
    first_words = (command.words[0] for command in shell.commands(script) if command.words)
    return list(dict.fromkeys(word for word in first_words if re.fullmatch(r"\w[\w.+-]*", word)))


def commands_behind(check: Check, root: Path) -> tuple[Command, ...]:
    """A check's commands, with those of the make targets and scripts that it leads to."""
    return read_script(check.run, folder_reader(root), check.cwd, check.env).commands


def programs_behind(check: Check, root: Path) -> list[str]:
    commands = commands_behind(check, root)
    starters = ("env", "time", "timeout", "nice")
    return sorted({c.work[0] if c.words[0] in starters else c.words[0] for c in commands})


def project_pin(check: Check, root: Path, tool: str) -> str | None:
    """The newest release of a formatter would judge the project by other rules."""
    paths = [os.path.relpath(path, root) for path, _ in files.walk(root, NEVER_SOURCE)]
    claims = declared_versions(folder_reader(root), paths, tool, check.cwd)
    return next(filter(VERSION.fullmatch, claims), None)


def pinned_versions(check: Check) -> dict[str, str]:
    """The versions that the CI file asks for, in actions and in install steps."""
    words = (w for step in check.setup for c in shell.commands(step.run) for w in c.words)
    pins = (
        re.fullmatch(r"(?:@\w+/)?([\w-]+)(?:\[.*\])?(?:==|@)(\d[\w.]*)", word) for word in words
    )
    return {pin[1]: pin[2] for pin in pins if pin} | dict(check.tools)
