"""Decides what one command is: a task runner, a script, a well-known program, or unknown."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from stitch_action import tools
from stitch_action.shell import syntax
from stitch_action.shell.arguments import Arguments
from stitch_action.shell.command import UNKNOWN_VALUE, Command, Kind, UnreadableError, is_outside
from stitch_action.shell.reader import Reader
from stitch_action.shell.tasks import TASK_RUNNERS, python_source
from stitch_action.shell.vocabulary import is_scratch, is_utility, kind_by_name, known_kind

# Installed programs, and the stubs that build tools put into a project.
_INSTALLED = re.compile(
    r"(^|/)(node_modules/|(\.?venv[^/]*|env|\.[nt]ox/[^/]+|vendor)/bin/)"
    rf"|^[/~{UNKNOWN_VALUE}](.*/)?s?bin/[^/]+$"
    r"|(^|/)(gradlew|mvnw|bin/(rails|rake|rspec|rubocop|bundle)|manage\.py|setup\.py)$"
)
_RUNS_SOURCE = re.compile(r"(java|swift|elixir|(go|deno|dart|bun)( run)?) (-\S+ )*(?P<file>\S+)")
_SETTINGS_OPTIONS = ("--config", "--config-file", "--rcfile", "--configuration", "--project")
_CODE_OPTIONS = {"-e", "-p", "-r", "--require", "--import", "--loader"}


def dispatch(reader: Reader, command: Command) -> None:
    words = command.words
    if words[1:] and syntax.program(words[0]) == "python" and re.fullmatch(r"-m\w+", words[1]):
        words = (words[0], "-m", words[1][2:], *words[2:])
    places = syntax.launch_places(words)
    first = len(reader.commands)
    for place, following in zip(places, [*places[1:], None], strict=True):
        inner = command.with_words(*words[place:])
        if _own_script(reader, inner) or _task_runner(reader, inner):
            _launch_alike(reader, words[:place], first)
            return
        if following:
            command = _launched(reader, command, words[place:following])
    launcher = words[: places[-1]]
    if launcher[-1:] != ("-m",) or not _own_module(reader, inner):
        _program(reader, inner, launcher)
    _launch_alike(reader, launcher, first)


def _launched(reader: Reader, command: Command, launcher: Sequence[str]) -> Command:
    """With the folder and the variables that a launcher such as `env` gives its command."""
    reader.kind |= Kind.OUTSIDE if launcher[0] == "sudo" else Kind.NOTHING
    env = dict(word.split("=", 1) for word in launcher if re.match(r"\w+=", word))
    folder = Arguments(launcher, "--directory", "-C").value("--directory", "-C")
    return command.with_env(env).inside(folder or ".")


def _launch_alike(reader: Reader, launcher: Sequence[str], first: int) -> None:
    """In `poetry run make lint`, make's commands find their programs through poetry too."""
    launcher = launcher[:-2] if launcher[-1:] == ("-m",) else launcher
    if {"run", "exec"} & set(launcher[1:]) and not {"pipx", "tool", "coverage"} & set(launcher):
        for place, inner in enumerate(reader.commands[first:], first):
            if not re.search(r"\.[nt]ox/", inner.env.get("PATH", "")):  # these have their own
                reader.commands[place] = inner.with_words(*launcher, *inner.words)


def _task_runner(reader: Reader, command: Command) -> bool:
    read = TASK_RUNNERS.get(syntax.program(command.words[0]))
    return bool(read and command.words[1:] != ("--version",) and read(reader, command))


def _own_script(reader: Reader, command: Command) -> bool:
    """A file of the project's is read, whatever it is called."""
    word = command.words[0]
    folders = [] if "/" in word else command.env.get("PATH", "").split(":")[:-1]
    paths = [command.path(posixpath.join(folder, word)) for folder in folders]
    paths = [command.path(word)] if "/" in word else paths
    for path in paths:
        if _INSTALLED.search(path):
            reader.note_files([path] if "/" in word else [])
        elif reader.exists(path) or ("/" in word and not _is_downloaded_tool(command)):
            _script_file(reader, command, path, "")
            return True
    return False


def _own_module(reader: Reader, command: Command) -> bool:
    """`python -m NAME` looks in the working folder first."""
    name = command.words[0].replace(".", "/")
    path = reader.first_of(command, f"{name}.py", f"{name}/__main__.py")
    is_own = reader.exists(path) and not tools.tool_for(command.words)
    if is_own:
        _script_file(reader, command, path, "python")
    return is_own


def _is_downloaded_tool(command: Command) -> bool:
    """As `bin/golangci-lint`, which an install step puts there."""
    return "bin/" in command.words[0] and tools.tool_for(command.words) is not None


def _program(reader: Reader, command: Command, launcher: Sequence[str] = ()) -> None:
    program, arguments = syntax.program(command.words[0]), command.words[1:]
    is_module = "-m" in launcher[-1:]
    kind = known_kind([program, *arguments]) if _is_what_it_seems(program, launcher) else None
    if program == "find" and (started := _started_by_find(arguments)):
        where = command.inside(UNKNOWN_VALUE if "-execdir" in arguments else ".")
        for words in started:
            reader.command(where.with_words(*words))
    elif kind is not None and kind is not Kind.UNKNOWN:
        _well_known(reader, command, kind)
    elif program in (*syntax.SHELLS, *syntax.INTERPRETERS):
        _interpreted(reader, command, program)
    elif program.endswith(".py") and not is_module:  # as after `uv run`
        _script_file(reader, command, command.path(command.words[0]), "python")
    else:
        if source := _RUNS_SOURCE.match(" ".join([program, *arguments])):
            reader.note_files([command.path(source["file"])])
        _may_deploy_by_name(reader, [program, *arguments[:2]])
        raise UnreadableError(f"{command} is no command that stitch knows")


def _is_what_it_seems(program: str, launcher: Sequence[str]) -> bool:
    """`python -m test` is not the shell's `test`, and only Python's `build` is well known."""
    if program == "build":
        return bool({"-m", "pipx", "uvx"} & set(launcher))
    return not ("-m" in launcher[-1:] and is_utility(program))


def _well_known(reader: Reader, command: Command, kind: Kind) -> None:
    tool = tools.tool_for(command.words)
    reader.kind |= kind
    reader.writes |= Kind.REWRITE in kind or bool(tool and tool.writes(command.words))
    if kind & (Kind.CHECK | Kind.REWRITE):
        # To a compiler and to many formatters, the file after -c is one to work on.
        is_settings = Kind.BUILD not in kind and not (
            tool and tool.fix and "-c" in tool.fix.check_flags.split()
        )
        options = (*_SETTINGS_OPTIONS, *(["-c"] if is_settings else []))
        given = Arguments(command.words[1:], *options).values(*options)
        reader.note_files(map(command.path, given))
    if kind is Kind.FILES:
        paths = [path for path in map(command.path, _written_by(command)) if not is_scratch(path)]
        reader.kind |= Kind.OUTSIDE if any(map(is_outside, paths)) else Kind.NOTHING
        reader.writes |= any(map(reader.may_be_source, paths))


def _written_by(command: Command) -> list[str]:
    """The paths that a utility such as cp or rm changes."""
    arguments = Arguments(command.words[1:], "-name", "--output")
    operands = [*arguments.operands, *arguments.passed_on]
    if command.program == "find":
        return [posixpath.join("".join(operands[:1]), f"*{arguments.value('-name')}")]
    if output := arguments.values("--output"):
        return output
    by_program = {"sed": operands[1:], "chmod": operands[1:], "cp": operands[-1:]}
    return by_program.get(command.program, operands)


def _started_by_find(arguments: Sequence[str]) -> list[list[str]]:
    """The commands after `-exec`, with the folder that is searched in place of `{}`."""
    parts = re.split(r"\0-(?:exec|ok)(?:dir)?\0", "\0".join(["", *arguments]))[1:]
    found = posixpath.join(arguments[0], UNKNOWN_VALUE) if parts else ""
    return [re.split(r"\0[;+](?:\0|$)", p)[0].replace("{}", found).split("\0") for p in parts]


def _interpreted(reader: Reader, command: Command, program: str) -> None:
    place = 1
    while command.words[place:] and re.match(r"[-+].", command.words[place]):
        takes_value = r"[-+]\w*o|-[XW]" if program != "php" else "-d"
        place += 2 if re.fullmatch(takes_value, command.words[place]) else 1
    options, operands = command.words[1:place], command.words[place:]
    has_code = any(re.fullmatch(r"-[a-zA-Z]*c[a-z]*", option) for option in options)
    is_foreign = program not in (*syntax.SHELLS, "python")
    has_foreign_code = is_foreign and not _CODE_OPTIONS.isdisjoint(options)
    if operands[:1] in ((), ("-",)) or has_foreign_code:
        raise UnreadableError(f"{command} runs code that stitch cannot read")
    if has_code and program == "python":
        python_source.script(reader, command, operands[0], "its code")
    elif has_code and not is_foreign:
        reader.script(operands[0], command, operands[1:])
    elif _INSTALLED.search(path := command.path(operands[0])):
        reader.note_files([path])
        inner = command.with_words(*operands)
        if not _task_runner(reader, inner):
            _program(reader, inner)
    else:
        _script_file(reader, command.with_words(*operands), path, program)


def _script_file(reader: Reader, command: Command, path: str, interpreter: str) -> None:
    with reader.task(posixpath.splitext(posixpath.basename(path))[0]):
        _may_deploy_by_name(reader, command.words[1:3])
        text = reader.text(path)
        interpreter = interpreter or _interpreter_of(path, text)
        if interpreter in syntax.SHELLS:
            reader.script(text, command, [*command.words, *command.files])
        elif interpreter == "python":
            python_source.script(reader, replace(command, files=()), text, path)
        else:
            _quoted_commands(reader, command, text)
            raise UnreadableError(f"{path} is in a language that stitch does not read")


def _interpreter_of(path: str, text: str) -> str:
    if not text.startswith("#!"):
        return "sh" if posixpath.splitext(path)[1] in ("", ".sh") else ""
    words = text[2:].partition("\n")[0].split() or [""]
    return "python" if "uv" in words else syntax.program(syntax.unwrap(words)[0])


def _quoted_commands(reader: Reader, command: Command, source: str) -> None:
    """A script that cannot be followed may still show that it deploys, or compares with git."""
    for quoted in re.findall(r"""[(\[ ] *["'`]([a-z][^\n)\]]{0,200})""", source):
        words = re.findall(r"[\w./:@-]+", quoted)
        kind = known_kind(syntax.unwrap(words)) if words[1:] else None
        if kind is Kind.DEPLOY or (words[0] == "git" and kind is Kind.LINT):
            reader.command(command.with_words(*words))


def _may_deploy_by_name(reader: Reader, words: Sequence[str]) -> None:
    reader.kind |= kind_by_name(" ".join(w for w in words if w[:1] != "-")) & Kind.DEPLOY
