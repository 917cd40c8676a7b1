"""Runs scripts in the sandbox on this machine, with one job's PATH and variables."""

import os
import platform
import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from stitch_action.checks import Check, CommandResult
from stitch_action.project_files import folder_reader
from stitch_action.sandbox import environment, host_paths, indexes, shims, steps
from stitch_action.sandbox.cutoff import has_uv_lock, is_long_ago, run_as_of, write_go_shim
from stitch_action.sandbox.isolation import Isolation
from stitch_action.sandbox.process import shell_arguments
from stitch_action.sandbox.toolchains import JobToolchains, toolchain_folders, toolchain_variables
from stitch_action.sandbox.tools import first_words

# Where jobs install programs, though only root may write there, and the sandbox's own for each.
_ROOTS_FOLDERS = {"/usr/local/bin": ".local/bin", "/go": "go"}
# Skipped: rustup's folder is read-only in a sandbox, which installs Rust by itself.
_RUSTUP_INSTALLER = re.compile(
    r"\b(?:curl|wget) [^\n|;&]{0,200}sh\.rustup\.rs[^\n|;&]*\|[^\n|;&)]+"
)
_PYTHON_DOWNLOAD = re.compile(r"/cpython-(3\.\d+)\.\w+(?:%2B|\+)")


class Machine:
    """What all jobs in one sandbox share."""

    def __init__(self, root: Path, state: Path, isolation: Isolation, time_limit: float) -> None:
        self.root, self.isolation, self.time_limit = root, isolation, time_limit
        self.home, self.uv = state / "home", state / "bundled/uv"
        self.shims, self.placeholders = state / "shims", state / "placeholders"
        self.settings = indexes.install_settings()
        has_no_mounts = isolation.uid is not None and not isolation.namespaces
        self.toolchain_cache = host_paths.toolchain_cache(for_any_uid=has_no_mounts)
        self.private_home = state / "private"
        for home in (self.home, self.private_home):
            for folder in ("tmp", ".cargo", *_ROOTS_FOLDERS.values()):
                (home / folder).mkdir(parents=True)
            (home / ".cargo/env").touch()  # jobs source it
        shims.write_shims(self.shims, self.uv, has_namespaces=isolation.namespaces)
        shims.write_placeholders(self.placeholders)


class JobEnvironment:
    def __init__(self, machine: Machine, check: Check, folder: Path) -> None:
        self.machine, self.folder, self._ran_at = machine, folder, check.ran_at
        self._home = machine.private_home if check.has_setup_env else machine.home
        self.path: list[str] = []  # what set-up has put first on PATH
        self.env: dict[str, str] = {}
        self._pythons: set[str] = set()  # the versions that uv could not download
        self._shims = [machine.shims]
        if is_long_ago(check.ran_at):
            self._shims.append(machine.shims / folder.name)
            write_go_shim(self._shims[-1], check.ran_at)
        read = folder_reader(machine.root)
        self.toolchains = JobToolchains(check, read, self.probe, machine.toolchain_cache)

    def probe(self, script: str, step: Check | None = None) -> CommandResult:
        """Asks what is installed, in the folder and with the variables of `step`."""
        settings = indexes.without_passwords(self.machine.settings)
        return self._execute(replace(step or Check("", ""), run=script), settings)

    def install(self, script: str) -> CommandResult:
        """Runs a script of stitch's own, which may see the indexes' passwords."""
        return self._run(Check("", script), indexes.for_uv(self.machine.settings), is_locked=False)

    def run(self, check: Check) -> CommandResult:
        settings = indexes.without_passwords(self._settings_for(check))
        return self._run(check, settings, is_locked=has_uv_lock(self.machine.root))

    def run_step(self, step: Check) -> CommandResult:
        """Runs a step that may install packages."""
        script = re.sub(r"(?<![\w/])python[\d.]* -\w*m pip install\b", "pip install", step.run)
        script = re.sub(r"(pip (?:install|sync)\b.*?) --(?:system|user)\b", r"\1", script)
        script = _RUSTUP_INSTALLER.sub("true", script)
        for folder, own in _ROOTS_FOLDERS.items():
            script = re.sub(rf"(?<![^\s=:]){folder}(?![\w.-])", str(self._home / own), script)
        step, is_locked = replace(step, run=script), has_uv_lock(self.machine.root)
        script, variables = steps.as_step(step, self._settings_for(step), self.folder / "job")
        return self._run(replace(step, run=script), variables, is_locked=is_locked)

    def _settings_for(self, step: Check) -> dict[str, str]:
        """With pip's index in its settings, uv would find a lock file out of date."""
        is_locked = (self.machine.root / step.cwd / "uv.lock").exists()
        return self.machine.settings if is_locked else indexes.for_uv(self.machine.settings)

    def _run(self, step: Check, settings: dict[str, str], *, is_locked: bool) -> CommandResult:
        """Installs each toolchain that the script names, or calls for as it runs, and retries."""
        toolchains, placeholders = self.toolchains, self.machine.placeholders
        toolchains.provide_for(first_words(step.run), step.cwd)
        while True:
            shims.called_placeholders(placeholders)
            result = run_as_of(self._ran_at, is_locked, lambda c: self._execute(step, settings | c))
            before = list(toolchains.path)
            toolchains.provide_missing(shims.called_placeholders(placeholders), step.cwd)
            toolchains.provide_libraries("" if result.passed else result.output)
            if toolchains.path == before and not self._give_uv_its_python(result):
                return result

    def _give_uv_its_python(self, result: CommandResult) -> bool:
        """uv downloads from github.com. Where that failed, conda-forge's Python takes its place."""
        failed = None if result.passed else _PYTHON_DOWNLOAD.search(result.output)
        if not failed or failed[1] in self._pythons:
            return False
        self._pythons.add(failed[1])
        if not (python := self.toolchains.python(failed[1])):
            return False
        prefix = python.parents[1]
        return self.probe(
            f"pythons=$({shlex.quote(str(self.machine.uv))} --color never python dir)\n"
            f'mkdir -p "$pythons" && cp -R {shlex.quote(str(prefix))} '
            f'"$pythons/c{prefix.name}-linux-{platform.machine()}-gnu"'
        ).passed

    def _execute(self, step: Check, settings: Mapping[str, str]) -> CommandResult:
        machine, cwd = self.machine, self.machine.root / step.cwd
        path = [*self._shims, *self.path, machine.uv.parent, self._home / ".local/bin"]
        path += toolchain_folders(self._home)
        path += [*self.toolchains.path, *(top / "node_modules/.bin" for top in (cwd, machine.root))]
        path += [os.environ["PATH"], machine.placeholders]
        base = {
            **environment.sandbox_variables(str(machine.root), str(self._home)),
            **toolchain_variables(self._home, machine.settings),
            **self.toolchains.env,
            **settings,
            **self.env,
            "PATH": os.pathsep.join(map(str, path)),
            "TOOLCHAIN_PATH": os.pathsep.join(self.toolchains.path),
            "RUSTUP_HOME": host_paths.rustup_home(),
        }
        env = environment.overlay(base, step.env)
        env.pop("UV_SYSTEM_PYTHON", None)
        arguments = shell_arguments(step, self.toolchains.prelude + step.run)
        return machine.isolation.run(arguments, cwd, env, machine.time_limit)
