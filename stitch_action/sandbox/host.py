"""Replays a check in a sandbox on this machine, with the tools that its job had."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from stitch_action.checks import Check, CommandResult
from stitch_action.sandbox import files
from stitch_action.sandbox.isolation import Isolation
from stitch_action.sandbox.job_environment import JobEnvironment, Machine
from stitch_action.sandbox.job_setup import JobSetup
from stitch_action.tools.toolchains import job_versions


class HostSandbox:
    def __init__(self, root: Path, state: Path, isolation: Isolation, time_limit: float) -> None:
        self._root, self._uid = root, isolation.uid
        self._machine = Machine(root, state, isolation, time_limit)
        self._clock = files.EditClock(root)
        self._setups: dict[str, JobSetup] = {}  # checks with the same install steps share one
        self._generation = 0
        for folder in (root, state):
            files.chown_to_sandbox(folder, self._uid)

    def prepare(self, check: Check, versions: Mapping[str, str]) -> str:
        setup = self._setup_for(check)
        setup.job.toolchains.logged = versions  # a job that cannot be replayed still has fixers
        if check.obstacle:
            return check.obstacle
        with self._using_checkout():
            return setup.prepare(check, versions)

    def run(self, check: Check, command: str | None = None) -> CommandResult:
        step = replace(check, run=check.run if command is None else command, gets_passwords=False)
        job = self._setup_for(check).job
        with self._using_checkout():
            return job.run_step(step) if check.tried else job.run(step)

    def provide(self, check: Check, tool: str, version: str | None) -> str | None:
        with self._using_checkout():
            return self._setup_for(check).provide(check, tool, version)

    def forget_installs(self) -> None:
        self._generation += 1

    def other_versions(self) -> list[str]:
        toolchains = (setup.job.toolchains for setup in self._setups.values())
        return sorted({version for each in toolchains for version in each.other_versions})

    @contextmanager
    def _using_checkout(self) -> Iterator[None]:
        """Gives the checkout to the sandbox's uid, then removes what could harm stitch."""
        self._clock.redate_hidden_edits()
        files.chown_to_sandbox(self._root, self._uid, skipped=("node_modules", ".venv"))
        try:
            yield
        finally:
            files.remove_nested_git_and_pipes(self._root)

    def _setup_for(self, check: Check) -> JobSetup:
        steps = [(step.run, step.cwd) for step in check.setup]
        key = str((self._generation, steps, job_versions(check), check.image, check.has_setup_env))
        if key not in self._setups:
            folder = self._machine.home / f"environment-{len(self._setups)}"
            self._setups[key] = JobSetup(JobEnvironment(self._machine, check, folder))
        return self._setups[key]
