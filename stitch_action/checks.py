"""A check, and the place where it runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol


@dataclass(frozen=True)
class Check:
    """A command that must pass. It comes from a flag, `.stitch.yml` or a CI file: never from a
    log or a model."""

    name: str
    run: str  # a shell script
    cwd: str = "."  # from the top of the checkout
    env: Mapping[str, str] = field(default_factory=dict)
    setup: tuple["Check", ...] = ()  # the steps that install its dependencies
    fix: str | None = None  # a configured command that fixes it
    image: str | None = None
    obstacle: str = ""  # why it cannot be replayed, such as a service container
    pipefail: bool = False  # a pipeline fails when any part of it does
    tools: Mapping[str, str] = field(default_factory=dict)  # versions that the CI file asks for
    passed_env: tuple[str, ...] = ()  # variables handed on from stitch's own environment
    on_copy: bool = False  # it never runs in the user's folder, but on a whole copy of it
    tried: bool = False  # it holds a job's steps as they are, known or not
    gets_passwords: bool = True  # as a set-up step, those in the URLs of package indexes
    # The job's checks after this one. They are never run, only searched for fixers.
    later: tuple["Check", ...] = field(default=(), compare=False)
    ran_at: str = field(default="", compare=False)  # in CI; no later release is installed for it
    failed_lines: str = field(default="", compare=False)  # where `run` repeats earlier steps too
    fetched_tools: tuple[str, ...] = ()  # as "black 23.1.0"; `env` puts them first on PATH

    @property
    def has_setup_env(self) -> bool:
        """Its set-up may then save a secret, as in ~/.npmrc, so it shares no home with others."""
        return any(step.passed_env for step in self.setup)


@dataclass(frozen=True)
class CommandResult:
    exit_code: int
    output: str  # stdout and stderr, interleaved
    timed_out: bool = False

    @property
    def passed(self) -> bool:
        return self.exit_code == 0


class Runner(Protocol):
    """Runs repository code in one checkout: as the user on a laptop, isolated in CI."""

    def prepare(self, check: Check, versions: Mapping[str, str]) -> str:
        """Installs what `check` needs, once, where installing is allowed. `versions` are those
        that the failed job's log shows. Returns why it cannot be replayed, or an empty string."""

    def run(self, check: Check, command: str | None = None) -> CommandResult:
        """Runs the check, or another `command` with the check's folder, variables and tools."""

    def provide(self, check: Check, tool: str, version: str | None) -> str | None:
        """Shell words that start `tool` in `run`: the project's own copy if it has that version
        (or none is asked for), else one that is fetched. None if it cannot be had."""

    def forget_installs(self) -> None:
        """Makes the next `prepare` run the install steps again, in a new environment."""
        return

    def other_versions(self) -> list[str]:
        """Each toolchain whose version was not the job's, as `go 1.22.5 in place of 1.23`."""
        return []
