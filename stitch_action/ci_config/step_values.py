"""Gives a step that is tried the values, files and folders that its runner would have given it."""

import posixpath
import re
import shlex
from collections.abc import Collection, Mapping
from dataclasses import replace

from stitch_action.ci_config.jobs import UNKNOWN, JobDefinition, Step
from stitch_action.shell import Kind
from stitch_action.shell.vocabulary import known_kind

_HANDED_ON = re.compile(r"steps\.([\w-]+)\.outputs\.([\w-]+)|env\.(\w+)|(CI_\w+)")
_WORKSPACE = re.compile(r"\$GITHUB_WORKSPACE\b|\$\{GITHUB_WORKSPACE\}")
# Stands for the workspace where the job has the repository in a folder of that.
_OUTER_WORKSPACE = "${RUNNER_STEPS}/workspace"
_SHELLS = {
    "python": "python -c {}",
    "python3": "python -c {}",
    "pwsh": "CODE={} pwsh -NoProfile -Command "
    "'$ErrorActionPreference = \"Stop\"; Invoke-Expression $env:CODE; exit $LASTEXITCODE'",
}


def as_runnable(step: Step, job: JobDefinition, files: Collection[str] | None) -> Step:
    """What an earlier step hands on becomes a variable. Any other unknown value is empty."""

    def filled(text: str) -> str:
        text = UNKNOWN.sub(_value, text)
        return text if job.checkout == "." else _WORKSPACE.sub(_OUTER_WORKSPACE, text)

    env, cwd = {name: filled(text) for name, text in step.env.items()}, filled(step.cwd) or "."
    if job.checkout != ".":
        env["REPOSITORY_LINK"] = f"{_OUTER_WORKSPACE}/{filled(job.checkout)}"
        if cwd.startswith(".."):
            cwd = posixpath.normpath(f"{env['REPOSITORY_LINK']}/{cwd}")
    is_inside = re.match(r"\w|\.\w", cwd)
    if is_inside and files is not None and not any(path.startswith(f"{cwd}/") for path in files):
        cwd = f"${{GITHUB_WORKSPACE}}/{cwd}"  # a step makes it, so the check cannot start there
    return _in_bash(replace(step, run=filled(step.run), cwd=cwd, env=env))


def with_own_files(step: Step, place: int) -> Step:
    """Where a step may hand values on, so that they can be forgotten before it runs again."""
    start = f"${{RUNNER_STEPS}}/{place:04}"
    output = f"{start}.output.{_outputs_of(step.id)}"
    return replace(step, env={**step.env, "GITHUB_ENV": f"{start}.env.", "GITHUB_OUTPUT": output})


def exports(env: Mapping[str, str]) -> list[str]:
    return [
        f"export {name}={shell_word(value)}" for name, value in env.items() if name.isidentifier()
    ]


def shell_word(value: str) -> str:
    """Shell code for a value in which only `${NAME}` is expanded."""
    parts = re.split(r"(\$\{\w+\})", value)
    return "".join(f'"{p}"' if n % 2 else shlex.quote(p) for n, p in enumerate(parts) if p) or "''"


def _value(marker: re.Match[str]) -> str:
    found = _HANDED_ON.fullmatch(marker[1])
    if not found:
        return ""
    name = found[3] or found[4] or f"{_outputs_of(found[1])}{found[2]}"
    return "${" + name.replace("-", "_") + "}"


def _outputs_of(step_id: str) -> str:
    return "STEPS_" + re.sub(r"\W", "_", step_id) + "_"


def _in_bash(step: Step) -> Step:
    """A script for another shell becomes one command, unless a line of it plainly deploys."""
    command = _SHELLS.get(step.shell.removesuffix(" {0}"))
    if not command or any(known_kind(n.split()) is Kind.DEPLOY for n in step.run.splitlines()):
        return step
    return replace(step, run=command.format(shell_word(step.run)), kind=None, obstacle="")
