"""Makes a check run CI's versions of its tools, in place of those on PATH."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from posixpath import basename, dirname

from stitch_action import tools
from stitch_action.autofix.failure import CheckFailure
from stitch_action.autofix.fix_commands import fix_commands
from stitch_action.autofix.project import Project
from stitch_action.autofix.versions import (
    environment_of,
    has_version,
    logged_version,
    names_more_files,
    project_version,
)
from stitch_action.checks import Check
from stitch_action.diagnosis import same_failure
from stitch_action.failures import Diagnosis
from stitch_action.sandbox.downloads import release_at
from stitch_action.shell import Command

_FLAKE8_PLUG_IN = re.compile(r"flake8[-_]|pep8[-_]naming")
_NOT_FOUND_BY_HOOK = re.compile(r"^Executable `\S+` not found", re.M)
# Stands ahead of Python on PATH. A module of the tool's name would also catch `import black`.
_PYTHON_SHIM = """#!/bin/sh
[ "$1 $2" != {module} ] || {{ shift 2; exec {tool} "$@"; }}
exec "$(PATH=${{PATH#*"${{0%/*}}":}}; command -v "${{0##*/}}")" "$@"
"""


def cannot_judge(output: str) -> bool:
    """Whether a tool refused the check's command, or was not there for a hook."""
    return bool(_older_versions(output) or _NOT_FOUND_BY_HOOK.search(output))


def with_ci_versions(
    project: Project, reported: Diagnosis | None, seen: Diagnosis | None, output: str
) -> Check | None:
    """The check with CI's versions of its tools; None where the copies at hand will do. `seen`
    and `output` are what it said with those, and `reported` is what a log said."""
    if reported and CheckFailure(reported).is_only_tests_or_types:
        return None
    logged = reported.tool_versions if reported else {}
    agrees = reported is None or (
        seen and same_failure(reported, seen) and not names_more_files(seen, reported)
    )
    in_doubt = not agrees or cannot_judge(output)
    if not (logged or in_doubt):
        return None
    check = project.check
    for program, command in _unpinned_tools(project, logged).items():
        version = logged_version(logged, program)
        if in_doubt and not version:
            older = _older_versions(output).get(program, "")
            pinned = project_version(project, program, command.cwd)
            version = pinned or release_at(program, reported.logged_at if reported else "") or older
        if version is not None and not has_version(project, command, version):
            stand_in = _constrain if environment_of(command) else _put_on_path
            check = stand_in(replace(project, check=check), program, command, version) or check
    return None if check is project.check else check


def _older_versions(output: str) -> dict[str, str]:
    """For each program that refuses a spelling in `output`, the last version that took it."""
    retired = ((tool.program, *each) for tool in tools.TOOLS for each in reversed(tool.retired))
    return {program: last for program, refusal, last in retired if re.search(refusal, output)}


def _unpinned_tools(project: Project, logged: Mapping[str, str]) -> dict[str, Command]:
    """The words that start each program. A copy of flake8 without its plug-ins would prove less."""
    commands = [command for command in project.commands if not command.version]
    fixers = (fixer for fixer in fix_commands(project, commands) if not fixer.pins_itself)
    found = {fixer.tool.program: fixer.start for fixer in fixers}
    for command in commands:
        tool = tools.tool_for(command.work)
        if not tool or tool.fix or not tool.standalone:
            continue
        start = replace(command, words=(*command.launcher, command.work[0]), files=())
        said = project.run(start.with_words(*start.words, "--version")).output
        parts = {*re.findall(r"([\w.-]+): \d", said), *filter(_FLAKE8_PLUG_IN.match, logged)}
        if parts <= {"mccabe", "pycodestyle", "pyflakes"}:
            found[command.program] = start
    return found


def _constrain(project: Project, program: str, command: Command, version: str) -> Check | None:
    """tox and nox install a copy of their own. They get a constraint for it, and tox a folder for
    its environments, where the user's stay as they are."""
    check, (registry, package) = project.check, tools.package_of(program)
    if not version or registry != "pypi":
        return None
    earlier = check.env.get("PIP_CONSTRAINT", "")
    key = sha256(f"{project.workspace.root} {earlier} {package} {version}".encode()).hexdigest()
    made = project.runner.run(
        check,
        f'place="${{XDG_CACHE_HOME:-$HOME/.cache}}/stitch/constrained/{key[:16]}"\n'
        f'mkdir -p "$place"\necho {package}=={version} > "$place/pins.txt"\nprintf %s "$place"',
    )
    files = f"{earlier} {made.output}/pins.txt".strip()
    env = {"PIP_CONSTRAINT": files, "UV_CONSTRAINT": files, "TOX_WORK_DIR": made.output}
    fetched = (*check.fetched_tools, f"{program} {version}")
    return replace(check, env={**check.env, **env}, fetched_tools=fetched) if made.passed else None


def _put_on_path(project: Project, program: str, command: Command, version: str) -> Check | None:
    """None where the check would still find its own copy first, as under `poetry run`."""
    check = project.check
    words = project.provide(program, version or None)
    if not words:
        return None
    if "/" in words:
        folder = dirname(shlex.split(words)[0])
        script = ""
        if command.words[-2:-1] == ("-m",):
            folder += "/as-module"
            text = _PYTHON_SHIM.format(module=shlex.quote(f"-m {program}"), tool=words)
            python = shlex.quote(f"{folder}/{basename(command.words[-3])}")
            script = f"mkdir -p {shlex.quote(folder)}\nprintf %s {shlex.quote(text)} > {python}\n"
            script += f"chmod +x {python}\n"
            folder += f":{dirname(folder)}"
        path = project.runner.run(check, f'{script}printf %s "$PATH"')
        if not path.passed:
            return None
        check = replace(check, env={**check.env, "PATH": f"{folder}:{path.output}"})
    check = replace(check, fetched_tools=(*check.fetched_tools, f"{program} {version}".strip()))
    return check if has_version(replace(project, check=check), command, version) else None
