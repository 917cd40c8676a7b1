"""Recognises a check that fails because a program or a package is not installed here."""

import json
import os
import re
from collections.abc import Collection
from difflib import get_close_matches
from fnmatch import fnmatchcase
from posixpath import basename

from stitch_action.autofix import Project
from stitch_action.checks import CommandResult
from stitch_action.config.loading import ReadFile
from stitch_action.diagnosis.policy import names_code
from stitch_action.failures import Diagnosis
from stitch_action.project_files import read_text, table_in
from stitch_action.shell.vocabulary import known_kind

_MISSING_TOOL = re.compile(
    r"([^\s:]{1,200}): (?:command not found|not found|No such file or directory|Permission denied)$"
    r"|python[\d.]*(?:\.exe)?: No module named (\S+)$"
    r"|Failed to spawn: `([^`]+)`$"
    r"|^error: no such command: `([^`]+)`|^Command not found: (\S+)$"
    r"|(\S{0,200}bin/activate): No such file"
    r"|could not find python interpreter (?:with spec\(s\):|matching any of the specs) ([\w.]+)",
    re.M,
)
_PASSED_ON_STATUS = re.compile(
    r"\] Error 127$|No module named|Failed to spawn|no such command|^Command not found"
    r"|bin/activate: No such file|could not find python interpreter",
    re.M,
)
_MISSING_INTERPRETER = re.compile(
    r"could not find python interpreter (?:with spec\(s\):|matching any of the specs) ([\w.-]+)"
    r"|No interpreter found for (\w+ [\d.]+)|Python interpreter ([\w.-]+) not found"
    r"|InterpreterNotFound: ([\w.-]+)|pyenv: ((?:python|pypy)[\d.]*): command not found"
)
_NOT_IMPORTED = re.compile(
    r"(?:No module named|Cannot find (?:module|package)) '(@[\w/-]+|[\w-]+)'"
)
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "*requirements*.txt", "package.json")


def missing_program(outcome: CommandResult) -> str | None:
    """The program that a check could not start. A shell says so with its status; make, uv, cargo
    and `python -m` only in their last words. None if all started, "" if it is not named."""
    last_words = "\n".join(outcome.output[-2000:].splitlines()[-8:])
    named = _MISSING_TOOL.search(last_words)
    if named and (outcome.exit_code in (126, 127) or _PASSED_ON_STATUS.search(last_words)):
        return named[named.lastindex or 0]
    return "" if outcome.exit_code == 127 else None


def missing_interpreter(outcome: CommandResult, failed: Diagnosis) -> str:
    """The Python that tox, nox or uv could not find, where no test or file is blamed beside it."""
    named = _MISSING_INTERPRETER.search(outcome.output)
    return named[named.lastindex or 0] if named and not names_code(failed) else ""


def is_misspelt(project: Project, program: str) -> bool:
    """Whether a script starts `tpae` where the package has `tape`. No install would fix that."""
    try:
        manifest = json.loads(
            project.text(project.nearest(project.top.cwd, "package.json") or "package.json")
        )
    except (ValueError, RecursionError):
        return False
    tables = ("scripts", "dependencies", "devDependencies")
    names = {name.rpartition("/")[2] for table in tables for name in table_in(manifest, table)}
    scripts = " ".join(map(str, table_in(manifest, "scripts").values()))
    alike = [name for name in names if abs(len(name) - len(program)) <= 1]
    return (
        program in re.split(r"[\s;&|]+", scripts)
        and program not in names
        and known_kind([program]) is None
        and bool(get_close_matches(program, alike, cutoff=0.75))
    )


def uninstalled_package(read: ReadFile, files: Collection[str], failed: Diagnosis) -> str:
    """A package that the project declares, where failing to import such is all that went wrong."""
    found = [_NOT_IMPORTED.search(failure.error_message) for failure in failed.failures]
    names = {each[1] for each in found if each}
    if not names or not all(found):
        return ""
    own = {part.removesuffix(".py") for path in files for part in path.split("/")}
    paths = [p for p in files if any(fnmatchcase(p, g) or basename(p) == g for g in _MANIFESTS)]
    declared = "\n".join(read_text(read, ".", path) or "" for path in paths)
    return min(names) if all(n not in own and _is_listed(n, declared) for n in names) else ""


def how_to_install() -> str:
    if os.environ.get("STITCH_IMAGE"):
        return (
            "stitch's image holds none of the project's dependencies. Give a check that brings "
            "them, such as --check 'uv run --isolated pytest', or install stitch with pip and run "
            "it in the project's own environment."
        )
    return "Install what is missing, or give a command that runs here with --check."


def _is_listed(module: str, manifests: str) -> bool:
    name = re.sub("[-_]", "[-_]", module)
    entry = rf"""(?:^|[\[{{,])[ \t]*["']?(?:py|python-)?{name} *(?:[\[<>=~!;"']|$)"""
    return bool(re.search(entry, manifests, re.I | re.M))
