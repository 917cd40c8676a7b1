"""Reads pre-commit's hooks: the command of each, its version and the files that it takes."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile
from typing import Any

import re2

from stitch_action import tools
from stitch_action.languages.files import file_types
from stitch_action.project_files import strings_in
from stitch_action.shell.arguments import Arguments
from stitch_action.shell.command import Command, Kind, UnreadableError
from stitch_action.shell.reader import Reader
from stitch_action.text import well_formed

PROGRAMS = ("pre-commit", "pre_commit", "prek")
CONFIG = ".pre-commit-config.yaml"
_PREK_CONFIGS = (CONFIG, "prek.toml", ".pre-commit-config.yml")
_OPTIONS = ("-c", "--config", "--hook-stage", "--color", "--from-ref", "--to-ref", "-s", "-o")


def run(reader: Reader, command: Command) -> bool:
    """A published hook is a linter, which its users run at every commit. A hook with an `entry`
    of the project's own is read like any other command."""
    words = list(takewhile(lambda word: word != "--files", command.words[1:]))
    arguments = Arguments(words, *_OPTIONS, "--source", "--origin")
    if arguments.operands[:1] not in ([], ["run"]):
        if arguments.operands[0].startswith("install"):
            return False
        raise UnreadableError(f"{command} is no command that stitch knows")
    skipped, chosen = command.env.get("SKIP", "").split(","), arguments.operands[1:]
    stage = arguments.value("--hook-stage").removeprefix("pre-") or "commit"
    reader.writes = True
    with reader.task("lint", own_environment=True):
        given = arguments.value("-c", "--config")
        path = command.path(given) if given else _usual_config(reader, command)
        config = reader.data(path)
        files = _selected(config, sorted(reader.paths or ()))
        for repo, hook in _hooks(config, stage):
            names = {str(hook.get("id")), str(hook.get("alias"))}
            if names.isdisjoint(skipped) and (not chosen or not names.isdisjoint(chosen)):
                version = _version(reader.text(path), repo, hook)
                _hook(reader, replace(command, cwd=".", version=version), hook, files)
    return True


def _usual_config(reader: Reader, command: Command) -> str:
    """prek takes other names too, and also runs the configs that it finds in subfolders."""
    if command.program != "prek":
        return CONFIG
    path = reader.first_of(replace(command, cwd="."), *_PREK_CONFIGS)
    found = (each for each in reader.paths or () if posixpath.basename(each) in _PREK_CONFIGS)
    # It skips Cookiecutter's templates.
    if other := next((each for each in found if each != path and "{{" not in each), None):
        reader.unknown(f"prek may also run the hooks in {other}")
    if not reader.exists(path):
        reader.unknown("prek's hooks are in no file that stitch reads")
    return path


def _hooks(config: dict[str, Any], stage: str) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    for repo in _tables(config.get("repos")):
        for hook in _tables(repo.get("hooks")):
            stages = strings_in(hook.get("stages") or config.get("default_stages")) or [stage]
            if stage in (each.removeprefix("pre-") for each in stages):
                yield repo, hook


def _hook(reader: Reader, where: Command, hook: dict[str, Any], files: list[str]) -> None:
    tool = tools.tool_for_hook(str(hook.get("id")))
    try:
        words = shlex.split(str(hook.get("entry") or ""))
    except ValueError:
        raise UnreadableError(
            f"the entry of the hook `{hook.get('id')}` cannot be parsed"
        ) from None
    if tool and not words:
        words = [*tool.name.split(), *(tool.fix.before_files.split() if tool.fix else ())]
    if not words or hook.get("language") in ("pygrep", "fail"):
        return
    if hook.get("language") in ("script", "unsupported_script"):
        words[0] = f"./{words[0]}"
    takes_files = hook.get("pass_filenames", not (tool and tool.fix) or tool.fix.takes_files)
    suffixes = tool.suffixes if tool and tool.program in words else ()
    taken = _selected(hook, _of_its_types(hook, suffixes, files)) if takes_files else []
    first = len(reader.commands)
    with reader.collecting(keep=~(Kind.REWRITE | Kind.TEST | Kind.BUILD)):
        reader.command(
            replace(where, words=(*words, *strings_in(hook.get("args"))), files=tuple(taken))
        )
    if takes_files and not taken and reader.paths is not None:
        del reader.commands[first:]


def _of_its_types(hook: dict[str, Any], suffixes: tuple[str, ...], files: list[str]) -> list[str]:
    """A hook that names no type takes the files that its tool reads."""
    tags = {*(strings_in(hook.get("types_or")) or strings_in(hook.get("types")))} - {"file", "text"}
    if not tags:
        return [path for path in files if path.endswith(suffixes or "")]
    if "python" in tags and "entry" not in hook:
        tags.add("pyi")  # as the published hooks of Python's formatters do
    return [path for path in files if tags & file_types(posixpath.basename(path))]


def _version(config_text: str, repo: dict[str, Any], hook: dict[str, Any]) -> str | None:
    """From the hook's own dependencies, its repository's tag, or the note beside a frozen one."""
    tool, rev = tools.tool_for_hook(str(hook.get("id"))), str(repo.get("rev", ""))
    if not tool:
        return None
    dependencies = "\n".join(strings_in(hook.get("additional_dependencies")))
    pinned = re.search(rf"^(?:@\w+/)?{tool.program}(?:\[.*\])?(?:==|@)(\d\S*)", dependencies, re.M)
    tagged = re.fullmatch(r"v?(\d+\.\d[\w.-]*)", rev)
    frozen = rev and re.search(
        rf"{re.escape(rev)}.?\s*# *(?:frozen: *)?v?(\d+\.\d\S*)", config_text
    )
    found = pinned or tagged or frozen
    return found[1] if found else None


def _selected(rules: dict[str, Any], files: Iterable[str]) -> list[str]:
    """The patterns come from the repository, so an engine that never backtracks runs them."""
    if not (rules.get("files") or rules.get("exclude")):
        return list(files)
    quietly = re2.Options()
    quietly.log_errors = False
    try:
        wanted = re2.compile(_compact(rules.get("files") or ""), quietly)
        unwanted = re2.compile(_compact(rules.get("exclude") or "^$"), quietly)
    except re2.error:
        return list(files)
    names = ((path, well_formed(path)) for path in files)
    return [path for path, name in names if wanted.search(name) and not unwanted.search(name)]


def _compact(pattern: object) -> str:
    """RE2 has no verbose mode."""
    text = str(pattern).strip()
    return re.sub(r"^\(\?x\)|\s+|#.*", "", text) if text.startswith("(?x)") else text


def _tables(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
