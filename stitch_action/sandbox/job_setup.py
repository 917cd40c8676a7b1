"""Installs what a job had: its toolchains, its own packages, and the tools of its runner."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import replace

from stitch_action.checks import Check, CommandResult
from stitch_action.project_files import folder_reader, read_text
from stitch_action.sandbox import environment, steps
from stitch_action.sandbox.cutoff import is_long_ago, lock_crates_script
from stitch_action.sandbox.job_environment import JobEnvironment
from stitch_action.sandbox.process import setup_failure
from stitch_action.sandbox.tools import (
    PYPI_TOOLS,
    VERSION,
    Toolbox,
    commands_behind,
    pinned_versions,
    programs_behind,
    programs_in,
)
from stitch_action.tools.system_packages import system_packages
from stitch_action.tools.toolchains import BY_NAME, LATEST, job_versions, toolchain_for

# These import the project's code, so they have to live in its environment.
_IN_ENVIRONMENT = ("pytest", "mypy", "pylint", "pyright", "coverage")
_USES_PYTHON = re.compile(
    r"\b(pip[\d.]*|pip-sync|python[\d.]*|uv|poetry|pdm|pipenv|make|just)\b|\.sh\b"
)
USES_NODE = re.compile(r"\b(node|npm|npx|pnpm|yarn)\b")


class JobSetup:
    def __init__(self, job: JobEnvironment) -> None:
        self.job, self._root = job, job.machine.root
        self._tools = Toolbox(
            self._root,
            run=lambda check, script: job.probe(script, check),
            install=lambda check, script: job.install(script),
            uv=shlex.quote(str(job.machine.uv)),
            cache=job.machine.home / "tools",
        )
        self._wanted: dict[str, str] = {}  # the version of each package
        self._problem: str | None = None  # None until the install steps have run

    def prepare(self, check: Check, logged: Mapping[str, str]) -> str:
        manifest = read_text(folder_reader(self._root), ".", "package.json") or ""
        pnpm = dict(re.findall(r'"packageManager": *"(pnpm)@([\d.]+)', manifest))
        self._wanted = {
            name: version
            for name, version in {**pnpm, **pinned_versions(check), **logged}.items()
            if re.fullmatch(r"\w[\w.-]*", name) and VERSION.fullmatch(version)
        }
        if self._problem is None:
            self._problem = self._set_up(check)
        if self._problem and not check.tried:
            return self._problem
        return self._install_tools(check, check) or self._problem

    def provide(self, check: Check, tool: str, version: str | None) -> str | None:
        if not toolchain_for(tool):
            return self._tools.provide(check, tool, version)
        problem = self.job.toolchains.provide_for([tool], check.cwd)
        return tool if not problem and self._tools.has(check, tool, version) else None

    def _set_up(self, check: Check) -> str:
        self.job.toolchains.provide_declared()
        behind = (name for step in check.setup for name in programs_behind(step, self._root))
        installs = "\n".join([*(step.run for step in check.setup), *behind])
        needs_venv = (
            "python" in job_versions(check)
            or _USES_PYTHON.search(installs)
            or re.search(r"\bpip[\d.]* install", check.run)
        )
        problem = self._make_venv(check) if needs_venv else ""
        if problem and not check.tried:
            return problem
        if "node" in job_versions(check) or USES_NODE.search(f"{installs}\n{check.run}"):
            self._install_node(check)

        def run(step: Check) -> CommandResult:
            self._install_tools(check, step)
            return self.job.run_step(environment.with_setup_env(step))

        failed_step = steps.set_up(check, run)
        return problem or failed_step

    def _make_venv(self, check: Check) -> str:
        job, python = self.job, BY_NAME["python"]
        venv, pins = job.folder / "venv", job.folder / "versions.txt"
        version = ".".join(job.toolchains.wanted(python, check.cwd).split(".")[:2])
        lines = shlex.join(f"{name}=={number}" for name, number in self._wanted.items())

        def create(interpreter: str) -> CommandResult:
            return job.install(
                f"UV_HTTP_RETRIES=0 {self._tools.uv} venv --quiet --no-project --no-config --seed "
                f"{shlex.join([str(venv), '--clear', '--python', interpreter])}\n"
                f"printf '%s\\n' {lines} > {shlex.quote(str(pins))}"
            )

        result = create(version or "3")
        if is_other := bool(version) and not result.passed:
            result = create(str(job.toolchains.python(version) or "3"))
        if not result.passed:  # a job that is tried goes on, and may still give a proof
            job.toolchains.other_versions.append("this machine's Python in place of its own")
            return setup_failure(Check("", "uv venv"), result)
        job.path.append(str(venv / "bin"))
        if is_other:
            job.toolchains.note_version(python, version)
        job.env["LOGGED_VERSIONS"] = str(pins)
        # A job that names its own .venv gets it there.
        if not any(".venv" in step.run for step in (check, *check.setup)):
            job.env |= {"VIRTUAL_ENV": str(venv), "UV_PROJECT_ENVIRONMENT": str(venv)}
            job.env["UV_VENV_CLEAR"] = "1"  # or the job's own `uv venv` would find it in the way
        return ""

    def _install_node(self, check: Check) -> None:
        toolchains, node = self.job.toolchains, BY_NAME["node"]
        is_newest = job_versions(check).get("node") == LATEST
        major = toolchains.wanted(node, check.cwd).partition(".")[0] or node.default * is_newest
        if major.isdigit():
            self._install_version(check, "node", major)
            toolchains.note_version(node, major)

    def _install_tools(self, check: Check, step: Check) -> str:
        """Installs the tools that the job's runner would have had. Says what is still missing."""
        toolchains, problems = self.job.toolchains, []
        for command in commands_behind(step, self._root):
            toolchains.provide_system_packages(system_packages(command.work), command.cwd)
            problems.append(toolchains.provide_for(command.words[:1], command.cwd))
            if command.program == "cargo" and "fmt" not in command.work:
                self._lock_crates(check.ran_at, replace(step, cwd=command.cwd))
        for tool in programs_behind(step, self._root):
            if tool in ("python", "python3", *_IN_ENVIRONMENT):
                self._install_python_tools(check, step, tool)
            elif self._tools.can_fetch(tool):
                self._install_version(check, tool, self._wanted.get(tool))
        return next(filter(None, problems), "") or self._missing_program(step)

    def _lock_crates(self, time: str, step: Check) -> None:
        if not is_long_ago(time):
            return
        if not self.job.probe(lock_crates_script("cargo", time), step).passed:
            newest = self.job.toolchains.newest(BY_NAME["rust"], "cargo")
            self.job.probe(lock_crates_script(newest, time), step)

    def _missing_program(self, step: Check) -> str:
        if step.tried or re.search(r"PATH=|activate|\(\)|command -v", step.run):
            return ""  # it may find programs of its own
        asked = " ".join(programs_in(step.run))
        script = f'for name in {asked}; do command -v "$name" >/dev/null || echo "$name"; done'
        missing = self.job.probe(script, replace(step, cwd=".")).output.split()
        return f"{missing[0]} is not installed here" if missing else ""

    def _install_python_tools(self, check: Check, step: Check, tool: str) -> None:
        called = re.findall(rf"\b{tool} -m ([\w-]+)", step.run) if "python" in tool else [tool]
        modules = [name for name in called if name in (*_IN_ENVIRONMENT, *PYPI_TOOLS)]
        starts = [tool if name == tool else f"{tool} -m {name}" for name in modules] or [tool]
        if self.job.probe(" && ".join(f"{start} --version" for start in starts), check).passed:
            return
        has_venv = "LOGGED_VERSIONS" in self.job.env
        if (has_venv or not self._make_venv(check)) and modules:
            self.job.install(f"pip install {' '.join(modules)}")

    def _install_version(self, check: Check, tool: str, version: str | None) -> None:
        if self._tools.has(check, tool, version):
            return
        # A tool that an install step put in place has its plug-ins beside it.
        is_installed = self.job.probe(f'test -x "$VIRTUAL_ENV/bin/{tool}" -a "$VIRTUAL_ENV"', check)
        if is_installed.passed and version:
            self.job.install(f"{self._tools.uv} pip install {tool}=={version}")
        elif folder := self._tools.fetch(check, tool, version or self._tools.pin(check, tool)):
            self.job.path.insert(0, str(folder))
