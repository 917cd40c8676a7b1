"""Reads the scripts in package.json, with their hooks, and the runners that start them."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from stitch_action.project_files import strings_in, table_in
from stitch_action.shell import syntax
from stitch_action.shell.arguments import Arguments
from stitch_action.shell.command import UNKNOWN_VALUE, Command, Kind, UnreadableError, path_from
from stitch_action.shell.reader import Reader
from stitch_action.shell.vocabulary import known_kind

_FOLDER = ("--prefix", "--cwd", "--dir", "-C")
_SELECTION = ("--workspace", "--filter", "-F", "--scope")
_EVERY_PACKAGE = ("-r", "--recursive", "--workspaces", "--ws", "-ws")
_INSTALL_HOOKS = ("preinstall", "install", "postinstall", "prepublish", "prepare")
_NPM_SHORTCUTS = {"t": "test", "test": "test", "start": "start"}
_BUILT_IN = re.compile(r"ci|i|install|add|publish|unpublish|exec|dlx|config|set|audit|version|pack")


def package_manager(reader: Reader, command: Command) -> bool:
    """For `npm run lint`, `yarn lint --quiet`, `pnpm -r test` and the like."""
    program = syntax.program(command.words[0])
    selection = (*_SELECTION, *(["-w"] if program == "npm" else []))
    arguments = Arguments(command.words[1:], *_FOLDER, *selection, "--workspace-concurrency")
    where = command.inside(arguments.value(*_FOLDER) or ".")
    names, selected = arguments.operands, arguments.values(*selection)
    is_everywhere = arguments.has(*_EVERY_PACKAGE) or names[:1] == ["workspaces"]
    if names[:1] == ["workspace"]:
        selected, names = names[1:2], names[2:]
    names = [name for n, name in enumerate(names) if n > 1 or name not in ("workspaces", "foreach")]
    is_run = names[:1] in (["run"], ["run-script"])
    name = "".join(names[is_run:][:1])
    if not is_run and (_BUILT_IN.fullmatch(name or "i") or (program, name) == ("bun", "test")):
        if known_kind([program, *command.words[1:]]) is Kind.INSTALL:
            _install_hooks(reader, where)
        return False
    if program == "npm" and not is_run and not (name := _NPM_SHORTCUTS.get(name, "")):
        return False
    passed_on = [*names[is_run + 1 :], *arguments.passed_on]
    if program != "npm" and name in command.words:
        passed_on = [w for w in command.words[command.words.index(name) + 1 :] if w != "--"]
    if selected or is_everywhere:
        with reader.task(name):
            _in_packages(reader, where, _packages(reader, where, selected), [name], passed_on)
        return True
    package = _package_at(reader, where)
    if name in _scripts(reader, package) or arguments.has("--if-present"):
        _run(reader, package, name, passed_on)
    elif program != "npm" and _is_program(reader, package, name, passed_on):
        reader.command(_with_installed_programs(package).with_words(name, *passed_on))
    else:
        with reader.task(name):
            raise UnreadableError(f"{package.path('package.json')} has no script `{name}`")
    return True


def run_all(reader: Reader, command: Command) -> bool:
    """For `run-s lint:* "test -- --quiet"`."""
    package = _package_at(reader, command)
    tasks = [word.split() for word in command.words[1:] if word.strip() and word[0] != "-"]
    for glob, *rest in tasks:
        pattern = re.escape(glob).replace(r"\*\*", ".*").replace(r"\*", "[^:]*")
        names = [name for name in _scripts(reader, package) if re.fullmatch(pattern, name)]
        if not names and not glob.isdigit():
            raise UnreadableError(f"{package.path('package.json')} has no script `{glob}`")
        for name in names:
            _run(reader, package, name, [word for word in rest if word != "--"])
    return True


def concurrently(reader: Reader, command: Command) -> bool:
    with_value = ("--names", "--prefix-colors", "--prefix", "--success")
    for script in Arguments(command.words[1:], "-n", "-c", "-p", "-s", "-m", *with_value).operands:
        if short := re.match(r"(?:npm|pnpm|yarn|bun):(.*)", script):
            run_all(reader, command.with_words("run-p", short[1].replace("*", "**")))
        else:
            reader.script(script, command)
    return True


def monorepo(reader: Reader, command: Command) -> bool:
    """For `turbo run lint` and `lerna run lint`. A filter may pull other packages in, so every
    package counts."""
    arguments = Arguments(command.words[1:], *_SELECTION, "--concurrency", "--ignore", "--since")
    names = [name for name in arguments.operands if name != "run"]
    if "lerna" in command.words[0] and arguments.operands[:1] != ["run"]:
        return False
    top = _package_at(reader, command)
    with reader.task(" ".join(names)):
        packages = _packages(reader, top, []) or [top]
        for name in names:  # grows by the tasks that these depend on
            names += [
                new for new in _turbo_needs(reader, [top, *packages], name) if new not in names
            ]
        at_top = [name for name in names if f"//#{name}" in _turbo_tasks(reader, top)]
        for name in at_top:
            _run(reader, top, name, [])
        _in_packages(reader, top, packages, names[::-1], arguments.passed_on)
    return True


def _turbo_tasks(reader: Reader, package: Command) -> dict[str, object]:
    if reader.exists(package.path("turbo.jsonc")):
        raise UnreadableError("stitch does not read turbo.jsonc")
    settings = reader.data(package.path("turbo.json"))
    return table_in(settings, "tasks") | table_in(settings, "pipeline")


def _turbo_needs(reader: Reader, packages: Sequence[Command], name: str) -> set[str]:
    tasks = (task for package in packages for task in _turbo_tasks(reader, package).items())
    settings = [table_in(task) for key, task in tasks if key.rpartition("#")[2] == name]
    needs = (
        need for s in settings for key in ("dependsOn", "with") for need in strings_in(s.get(key))
    )
    return {need.lstrip("^").rpartition("#")[2] for need in needs}


def _in_packages(
    reader: Reader,
    where: Command,
    packages: Sequence[Command],
    names: Sequence[str],
    arguments: Sequence[str],
) -> None:
    found = [(p, name) for name in names for p in packages if name in _scripts(reader, p)]
    if not found or UNKNOWN_VALUE in "".join(names):
        raise UnreadableError(f"no package has the script that {where} runs")
    for package, name in found:
        _run(reader, package, name, arguments)


def _run(reader: Reader, package: Command, name: str, arguments: Sequence[str]) -> None:
    scripts = _scripts(reader, package)
    with reader.task(name):
        for each in (f"pre{name}", name, f"post{name}"):
            if each in scripts:
                script = f"{scripts[each]} {shlex.join(arguments if each == name else [])}"
                reader.script(script, _with_installed_programs(package))


def _install_hooks(reader: Reader, where: Command) -> None:
    """An install is still an install when its hooks build something."""
    package = _package_at(reader, where)
    with reader.task("install"), reader.collecting(keep=Kind.RISKY):
        for hook in _INSTALL_HOOKS:
            _run(reader, package, hook, [])


def _is_program(reader: Reader, package: Command, name: str, arguments: Sequence[str]) -> bool:
    """`yarn eslint .` starts a program where there is no such script."""
    has_manifest = reader.exists(package.path("package.json"))
    return name not in ("test", "build") and bool(has_manifest or known_kind([name, *arguments]))


def _with_installed_programs(package: Command) -> Command:
    folders = [PurePosixPath(package.cwd), *PurePosixPath(package.cwd).parents]
    wanted = [str(folder / "node_modules/.bin") for folder in folders]
    is_there = f"/{wanted[0]}:" in package.env.get("PATH", "")
    return package if is_there else package.with_programs_in(*wanted)


def _package_at(reader: Reader, where: Command) -> Command:
    return where.beside(reader.nearest(where, "package.json"))


def _scripts(reader: Reader, package: Command) -> dict[str, object]:
    return reader.data(package.path("package.json"), "scripts")


def _packages(reader: Reader, where: Command, selected: Sequence[str]) -> list[Command]:
    """The packages of a monorepo. A selection that is more than names or folders takes all."""
    top = _package_at(reader, where)
    packages = [replace(top, cwd=folder) for folder in _members(reader, top)]
    globs = [glob.removeprefix("./").strip("{}") for glob in selected]
    if not globs or re.search(rf"\.\.\.|[!\[{UNKNOWN_VALUE}]", " ".join(globs)):
        return packages

    def is_selected(package: Command) -> bool:
        name = str(reader.data(package.path("package.json")).get("name"))
        names = (name, name.rpartition("/")[2], path_from(top.cwd, package.cwd))
        return any(fnmatchcase(each, glob) for each in names for glob in globs)

    return list(filter(is_selected, packages))


def _members(reader: Reader, top: Command) -> Iterator[str]:
    declared = reader.data(top.path("package.json")).get("workspaces")
    globs = strings_in(table_in(declared).get("packages", declared))
    for name in ("pnpm-workspace.yaml", "lerna.json"):
        globs += strings_in(reader.data(top.path(name)).get("packages"))
    for glob in (top.path(f"{glob}/package.json") for glob in globs if glob[0] != "!"):
        if "*" not in glob:
            yield posixpath.dirname(glob) or "."
            continue
        if reader.paths is None:
            raise UnreadableError("the packages of the monorepo cannot be listed")
        pattern = re.escape(glob).replace(r"\*\*/", "(.+/)?").replace(r"\*", "[^/]*")
        manifests = (path for path in reader.paths if path.endswith("/package.json"))
        yield from sorted(posixpath.dirname(p) for p in manifests if re.fullmatch(pattern, p))
