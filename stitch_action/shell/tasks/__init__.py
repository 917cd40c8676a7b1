"""A reader for each task runner. Each returns whether the command was one of its own to read."""

import re
import shlex
from collections.abc import Callable, Collection

from stitch_action.config.loading import ReadFile
from stitch_action.project_files import read_text
from stitch_action.shell.command import Command
from stitch_action.shell.reader import Reader
from stitch_action.shell.syntax import NODE_MANAGERS
from stitch_action.shell.tasks import (
    composer,
    just,
    jvm,
    make,
    mix,
    node,
    pre_commit,
    pyproject,
    python_source,
    rake,
    taskfile,
    tox,
)


def _task(reader: Reader, command: Command) -> bool:
    """Two task runners have this name."""
    return pyproject.taskipy(reader, command) or taskfile.task(reader, command)


TASK_RUNNERS: dict[str, Callable[[Reader, Command], bool]] = {
    **dict.fromkeys(("make", "gmake"), make.make),
    **dict.fromkeys(NODE_MANAGERS, node.package_manager),
    **dict.fromkeys(("npm-run-all", "npm-run-all2", "run-s", "run-p"), node.run_all),
    **dict.fromkeys(("turbo", "lerna"), node.monorepo),
    **dict.fromkeys(("pdm", "pipenv", "rye", "pixi", "poetry", "uv"), pyproject.manager_script),
    **dict.fromkeys(("poe", "poethepoet"), pyproject.poe),
    **dict.fromkeys(("invoke", "inv"), python_source.invoke),
    **dict.fromkeys(("mvn", "mvnw", "gradle", "gradlew", "sbt"), jvm.build_tool),
    **dict.fromkeys(pre_commit.PROGRAMS, pre_commit.run),
    "composer": composer.composer,
    "concurrently": node.concurrently,
    "hatch": pyproject.hatch,
    "just": just.just,
    "mix": mix.mix,
    "nox": python_source.nox,
    "rake": rake.rake,
    "task": _task,
    "tox": tox.tox,
}


def task_scripts(read: ReadFile, files: Collection[str]) -> list[str]:
    """Commands that between them start the project's hooks, tasks and lint scripts. To be read,
    never run."""

    def names(pattern: str, *paths: str) -> list[str]:
        text = "\n".join(read_text(read, ".", path) or "" for path in paths if path in files)
        return list(dict.fromkeys(re.findall(pattern, text, re.M)))

    targets = names(r"^(\w[\w-]*) *:(?!=)", "Makefile", "makefile", "GNUmakefile")
    recipes = names(r"^@?(\w[\w-]*)[^\n:]*:(?!=)", "justfile", "Justfile")
    starts = ("scripts/lint", "scripts/format", "scripts/check")
    own = sorted(path for path in files if path.startswith(starts))
    return [
        "pre-commit run --all-files",
        shlex.join(["make", *targets]),
        *(f"just {name}" for name in recipes),
        "tox -e ALL",
        "run-s '**'",
        *(shlex.quote(f"./{path}") for path in own),
    ]
