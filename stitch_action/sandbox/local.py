"""Runs the user's own checks as the user, where their files and their tools are."""

import os
import re
import shlex
import time
from collections.abc import Mapping
from pathlib import Path, PurePath

import platformdirs
import uv

from stitch_action.checks import Check, CommandResult, Runner
from stitch_action.sandbox import environment, files, indexes
from stitch_action.sandbox.process import TIME_LIMIT_SECONDS, run_process, shell_arguments
from stitch_action.sandbox.tools import PYPI_TOOLS, Toolbox, pinned_versions

_PROJECT_TOOLS = (".venv/bin", "venv/bin", "node_modules/.bin")
# The tool must not find this module in place of its own.
_AS_MODULE = """import os, sys
del os.environ["PYTHONPATH"]
os.execvp("{tool}", ["{tool}", *sys.argv[1:]])
"""


class LocalRunner(Runner):
    def __init__(self, root: Path, *, time_limit: float = TIME_LIMIT_SECONDS) -> None:
        self.root = root.resolve()
        self._time_limit = time_limit
        self._clock = files.EditClock(self.root)
        self._fetched: dict[str, PurePath] = {}
        self._modules: list[str] = []
        cache = platformdirs.user_cache_path("stitch") / "tools"
        self._tools = Toolbox(
            self.root, self._execute, self._install, shlex.quote(uv.find_uv_bin()), cache
        )

    def prepare(self, check: Check, versions: Mapping[str, str]) -> str:
        """Runs no install step. A linter that the machine lacks is fetched into stitch's cache."""
        if check.obstacle:
            return check.obstacle
        wanted = pinned_versions(check) | dict(versions)
        self._fetched |= self._tools.fetch_missing(check, wanted)
        for command, tool in set(re.findall(r"\b(python[\d.]* -m (\w+))", check.run)):
            if tool in PYPI_TOOLS and not self._execute(check, f"{command} --version").passed:
                self._fetch_module(check, tool, wanted.get(tool))
        return ""

    def run(self, check: Check, command: str | None = None) -> CommandResult:
        self._clock.redate_hidden_edits()
        return self._run_as_owner(check, check.run if command is None else command)

    def _run_as_owner(self, check: Check, script: str) -> CommandResult:
        started = time.time()
        try:
            return self._execute(check, script)
        finally:
            if self._is_root_in_users_folder():
                files.return_to_owner(self.root, started)

    def provide(self, check: Check, tool: str, version: str | None) -> str | None:
        # The check has to agree with its fixer, so it gets the same version.
        if (
            version
            and tool in self._fetched
            and (folder := self._tools.fetch(check, tool, version))
        ):
            self._fetched[tool] = folder
        return self._tools.provide(check, tool, version)

    def _fetch_module(self, check: Check, tool: str, version: str | None) -> None:
        """Makes `python -m TOOL` work, and puts none of the tool's dependencies in its way."""
        version = version or self._tools.pin(check, tool)
        if folder := self._tools.fetch(check, tool, version):
            self._fetched[tool] = folder
            module = Path(folder.parent, "as-module", f"{tool}.py")
            module.parent.mkdir(exist_ok=True)
            module.write_text(_AS_MODULE.format(tool=tool))
            self._modules.append(str(module.parent))

    def _install(self, check: Check, script: str) -> CommandResult:
        return self._execute(Check("", "", env=indexes.for_uv(indexes.install_settings())), script)

    def _execute(self, check: Check, script: str, root: Path | None = None) -> CommandResult:
        root = root or self.root
        cwd = root / check.cwd
        base = environment.without_own_secrets() | environment.workspace_variables(str(root))
        # No bytecode of a patch that is then rolled back may be left for the user's next run.
        env = environment.overlay(base, check.env) | {"PYTHONDONTWRITEBYTECODE": "1"}
        own = [top / kind for top in (cwd, root) for kind in _PROJECT_TOOLS]
        # A tool is fetched only if its copies don't start, like those of a venv mounted in Docker.
        path = [env.get("PATH", os.defpath), *self._fetched.values(), *own]
        env["PATH"] = os.pathsep.join(map(str, path))
        if self._modules:
            env["PYTHONPATH"] = os.pathsep.join(
                filter(None, [env.get("PYTHONPATH"), *self._modules])
            )
        if self._is_root_in_users_folder():
            trusted = {"KEY_0": "safe.directory", "VALUE_0": str(self.root), "COUNT": "1"}
            env |= {f"GIT_CONFIG_{name}": value for name, value in trusted.items()}
        return run_process(shell_arguments(check, script), cwd, env, self._time_limit)

    def _is_root_in_users_folder(self) -> bool:
        """True under `docker run`, where the mounted folder is someone else's."""
        return os.geteuid() == 0 and self.root.stat().st_uid != 0
