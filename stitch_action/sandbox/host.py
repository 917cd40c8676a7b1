"""Replays a check in a sandbox on this machine, with the tools that its job had."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from stitch_action.checks import Check, CommandResult
from stitch_action.project_files import folder_reader, read_text
from stitch_action.sandbox import environment, files, host_paths, indexes, steps
from stitch_action.sandbox.isolation import Isolation
from stitch_action.sandbox.process import setup_failure, shell_arguments
from stitch_action.sandbox.shims import called_placeholders, write_placeholders, write_shims
from stitch_action.sandbox.toolchains import JobToolchains, toolchain_variables
from stitch_action.sandbox.tools import (
    PYPI_TOOLS,
    VERSION,
    Toolbox,
    commands_behind,
    pinned_versions,
    programs_behind,
    programs_in,
    project_pin,
)
from stitch_action.tools.toolchains import BY_NAME, job_versions, toolchain_for

# These import the project's code, so they have to live in its environment.
_IN_ENVIRONMENT = ("pytest", "mypy", "pylint", "pyright", "coverage")
_USES_PYTHON = re.compile(
    r"\b(pip[\d.]*|pip-sync|python[\d.]*|uv|poetry|pdm|pipenv|make|just)\b|\.sh\b"
)
USES_NODE = re.compile(r"\b(node|npm|npx|pnpm|yarn)\b")


@dataclass
class _Environment:
    """What one set of install steps has provided."""

    home: Path
    toolchains: JobToolchains
    env: dict[str, str] = field(default_factory=dict)
    path: list[str] = field(default_factory=list)
    problem: str | None = None  # None until the steps have run


class HostSandbox:
    def __init__(self, root: Path, state: Path, isolation: Isolation, time_limit: float) -> None:
        self._root, self._isolation, self._time_limit = root, isolation, time_limit
        self._home, self._shims = state / "home", state / "shims"
        self._placeholders = state / "placeholders"
        has_no_mounts = isolation.uid is not None and not isolation.namespaces
        self._cache = host_paths.toolchain_cache(for_any_uid=has_no_mounts)
        self._settings = indexes.install_settings()
        self._clock = files.EditClock(root)
        self._environments: dict[str, _Environment] = {}
        self._generation = 0
        self._uv = state / "bundled/uv"
        uv = shlex.quote(str(self._uv))
        self._tools = Toolbox(self._execute, self._install, uv, self._home / "tools")
        (self._home / "tmp").mkdir(parents=True)
        write_shims(self._shims, self._uv, has_namespaces=isolation.namespaces)
        write_placeholders(self._placeholders)
        for folder in (root, state):
            files.chown_to_sandbox(folder, isolation.uid)

    def prepare(self, check: Check, versions: Mapping[str, str]) -> str:
        asked = self._package_manager() | pinned_versions(check)
        wanted = {
            name: version
            for name, version in (asked | dict(versions)).items()
            if re.fullmatch(r"\w[\w.-]*", name) and VERSION.fullmatch(version)
        }
        installed = self._environment_for(check)
        installed.toolchains.logged = versions
        with self._using_checkout():
            if installed.problem is None:
                installed.toolchains.provide_declared()
                installed.problem = self._set_up(check, wanted)
            return installed.problem or self._install_tools(check, check, wanted)

    def run(self, check: Check, command: str | None = None) -> CommandResult:
        script = check.run if command is None else command
        with self._using_checkout():
            if check.tried:
                return self._run_step(check, replace(check, run=script, gets_passwords=False))
            return self._execute_with_toolchains(check, script)

    def provide(self, check: Check, tool: str, version: str | None) -> str | None:
        with self._using_checkout():
            if not toolchain_for(tool):
                return self._tools.provide(check, tool, version)
            problem = self._environment_for(check).toolchains.provide_for([tool], check.cwd)
            return tool if not problem and self._tools.has(check, tool, version) else None

    def forget_installs(self) -> None:
        self._generation += 1

    def other_versions(self) -> list[str]:
        jobs = (each.toolchains for each in self._environments.values())
        return sorted({version for job in jobs for version in job.other_versions})

    @contextmanager
    def _using_checkout(self) -> Iterator[None]:
        """Gives the checkout to the sandbox's uid, then removes what could harm stitch."""
        self._clock.redate_hidden_edits()
        files.chown_to_sandbox(self._root, self._isolation.uid, skipped=("node_modules", ".venv"))
        try:
            yield
        finally:
            files.remove_nested_git_and_pipes(self._root)

    def _package_manager(self) -> dict[str, str]:
        manifest = read_text(folder_reader(self._root), ".", "package.json") or ""
        return dict(re.findall(r'"packageManager": *"(pnpm)@([\d.]+)', manifest))

    def _set_up(self, check: Check, wanted: Mapping[str, str]) -> str:
        installs = "\n".join(step.run for step in check.setup)
        needs_venv = (
            "python" in job_versions(check)
            or _USES_PYTHON.search(installs)
            or re.search(r"\bpip[\d.]* install", check.run)
        )
        problem = self._make_venv(check, wanted) if needs_venv else ""
        if problem and not check.tried:
            return problem
        if "node" in job_versions(check) or USES_NODE.search(installs + check.run):
            self._install_node(check)

        def run(step: Check) -> CommandResult:
            self._install_tools(check, step, wanted)
            return self._run_step(check, environment.with_setup_env(step))

        return steps.set_up(check, run) or problem

    def _run_step(self, check: Check, step: Check) -> CommandResult:
        script = re.sub(r"(?<![\w/])python[\d.]* -\w*m pip install\b", "pip install", step.run)
        script = re.sub(r"(pip (?:install|sync)\b.*?) --(?:system|user)\b", r"\1", script)
        # With pip's index in its settings, uv would find the lock file out of date.
        is_locked = (self._root / step.cwd / "uv.lock").exists()
        settings = self._settings if is_locked else indexes.for_uv(self._settings)
        folder = self._environment_for(check).home / "job"
        script, variables = steps.as_step(replace(step, run=script), settings, folder)
        return self._execute_with_toolchains(check, script, variables, step)

    def _make_venv(self, check: Check, wanted: Mapping[str, str]) -> str:
        installed = self._environment_for(check)
        venv, pins = installed.home / "venv", installed.home / "versions.txt"
        python = installed.toolchains.wanted(BY_NAME["python"], check.cwd)
        version = ".".join(python.split(".")[:2])
        quoted = shlex.quote(str(venv))
        create = f"{self._tools.uv} venv --quiet --no-project --no-config --seed {quoted} --python"
        lines = shlex.join(f"{name}=={number}" for name, number in wanted.items())
        write_pins = f"printf '%s\\n' {lines} > {shlex.quote(str(pins))}"
        result = self._install(check, f"UV_HTTP_RETRIES=0 {create} {version or 3} && {write_pins}")
        if version and not result.passed:
            nearest = installed.toolchains.python(version) or "3"
            result = self._install(check, f"{create} {shlex.quote(nearest)} && {write_pins}")
        if not result.passed:
            return setup_failure(Check("", "uv venv"), result)
        installed.path.append(str(venv / "bin"))
        installed.toolchains.note_version(BY_NAME["python"], version)
        installed.env["LOGGED_VERSIONS"] = str(pins)
        # A job that names its own .venv gets it there.
        if not any(".venv" in step.run for step in (check, *check.setup)):
            installed.env |= {"VIRTUAL_ENV": str(venv), "UV_PROJECT_ENVIRONMENT": str(venv)}
        return ""

    def _install_node(self, check: Check) -> None:
        toolchains, node = self._environment_for(check).toolchains, BY_NAME["node"]
        major = toolchains.wanted(node, check.cwd).partition(".")[0]
        if major.isdigit():
            self._install_version(check, "node", major)
            toolchains.note_version(node, major)

    def _install_tools(self, check: Check, step: Check, wanted: Mapping[str, str]) -> str:
        """Installs the tools that the job's runner would have had. Says what is still missing."""
        toolchains = self._environment_for(check).toolchains
        for command in commands_behind(step, self._root):
            if problem := toolchains.provide_for(command.words[:1], command.cwd):
                return problem
        for tool in programs_behind(step, self._root):
            if tool in ("python", "python3", *_IN_ENVIRONMENT):
                self._install_python_tools(check, step, tool, wanted)
            elif self._tools.can_fetch(tool):
                self._install_version(check, tool, wanted.get(tool))
        if step.tried or re.search(r"PATH=|activate|\(\)|command -v", step.run):
            return ""  # it may find programs of its own
        asked = " ".join(programs_in(step.run))
        script = f'for name in {asked}; do command -v "$name" >/dev/null || echo "$name"; done'
        missing = self._execute(check, script, step=replace(step, cwd=".")).output.split()
        return f"{missing[0]} is not installed here" if missing else ""

    def _install_python_tools(
        self, check: Check, step: Check, tool: str, wanted: Mapping[str, str]
    ) -> None:
        called = re.findall(rf"\b{tool} -m ([\w-]+)", step.run) if "python" in tool else [tool]
        modules = [name for name in called if name in (*_IN_ENVIRONMENT, *PYPI_TOOLS)]
        starts = [tool if name == tool else f"{tool} -m {name}" for name in modules] or [tool]
        if self._execute(check, " && ".join(f"{start} --version" for start in starts)).passed:
            return
        has_venv = "LOGGED_VERSIONS" in self._environment_for(check).env
        if (has_venv or not self._make_venv(check, wanted)) and modules:
            self._install(check, f"pip install {' '.join(modules)}")

    def _install_version(self, check: Check, tool: str, version: str | None) -> None:
        if self._tools.has(check, tool, version):
            return
        # A tool that an install step put in place has its plug-ins beside it.
        is_installed = self._execute(check, f'test -x "$VIRTUAL_ENV/bin/{tool}" -a "$VIRTUAL_ENV"')
        if is_installed.passed and version:
            self._install(check, f"{self._tools.uv} pip install {tool}=={version}")
        elif folder := self._tools.fetch(
            check, tool, version or project_pin(check, self._root, tool)
        ):
            self._environment_for(check).path.insert(0, str(folder))

    def _install(self, check: Check, script: str) -> CommandResult:
        return self._execute(check, script, indexes.for_uv(self._settings), Check("", ""))

    def _execute_with_toolchains(
        self,
        check: Check,
        script: str,
        settings: Mapping[str, str] | None = None,
        step: Check | None = None,
    ) -> CommandResult:
        """Installs each toolchain that the script names, or calls for as it runs, and retries."""
        toolchains, cwd = self._environment_for(check).toolchains, (step or check).cwd
        toolchains.provide_for(programs_in(script), cwd)
        while True:
            called_placeholders(self._placeholders)
            result, before = self._execute(check, script, settings, step), list(toolchains.path)
            toolchains.provide_for(called_placeholders(self._placeholders), cwd)
            if toolchains.path == before:
                return result

    def _execute(
        self,
        check: Check,
        script: str,
        settings: Mapping[str, str] | None = None,
        step: Check | None = None,
    ) -> CommandResult:
        """Runs `script` with the tools of `check`, and the folder and variables of `step`."""
        step, installed = step or check, self._environment_for(check)
        cwd = self._root / step.cwd
        path = [self._shims, *installed.path, self._uv.parent, self._home / ".local/bin"]
        path += [*installed.toolchains.path, *(d / "node_modules/.bin" for d in (cwd, self._root))]
        path += [os.environ["PATH"], self._placeholders]
        base = {
            **environment.sandbox_variables(str(self._root), str(self._home)),
            **(indexes.without_passwords(self._settings) if settings is None else settings),
            **toolchain_variables(self._home, self._settings),
            **installed.toolchains.env,
            **installed.env,
            "PATH": os.pathsep.join(map(str, path)),
            "RUSTUP_HOME": host_paths.rustup_home(),
        }
        env = environment.overlay(base, step.env)
        env.pop("UV_SYSTEM_PYTHON", None)
        return self._isolation.run(shell_arguments(step, script), cwd, env, self._time_limit)

    def _environment_for(self, check: Check) -> _Environment:
        home = self._home / f"environment-{len(self._environments)}"
        probe = partial(self._execute, check, step=Check("", ""))
        toolchains = JobToolchains(check, folder_reader(self._root), probe, self._cache)
        setup = [(step.run, step.cwd) for step in check.setup]
        key = str((self._generation, setup, check.tools, check.image))
        return self._environments.setdefault(key, _Environment(home, toolchains))
