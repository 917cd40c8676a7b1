"""Collects what a script comes to, while the interpreter and the task readers go through it."""

import json
import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fnmatch import translate
from typing import Any

import tomli

from stitch_action.config.loading import ReadFile
from stitch_action.config.yaml_files import load_documents
from stitch_action.errors import FixError
from stitch_action.project_files import decoded, table_in
from stitch_action.shell.command import (
    TOP,
    UNKNOWN_VALUE,
    Command,
    Kind,
    Reading,
    UnreadableError,
    is_outside,
)
from stitch_action.shell.interpreter import Interpreter
from stitch_action.shell.state import ShellState
from stitch_action.shell.vocabulary import is_utility, kind_by_name

MAX_STEPS = 20_000  # statements, commands and tasks, counted each time that one is reached


class _LimitError(Exception):
    pass


@dataclass
class CollectedKinds:
    """The kinds of the commands in a `with` block."""

    kind: Kind = Kind.NOTHING


class Reader:
    def __init__(
        self,
        read: ReadFile,
        files: Collection[str] | None,
        run: Callable[[str], str] | None,
        dispatch: Callable[["Reader", Command], None],
    ) -> None:
        self.paths, self.run = files, run
        self._read, self._dispatch = read, dispatch
        self._steps = 0
        self._data: dict[str, dict[str, Any]] = {}
        self._reset()

    def _reset(self) -> None:
        self.commands: list[Command] = []
        self.kind = Kind.NOTHING
        self._files: set[str] = set()
        self.writes = False
        self._utilities: set[str] = set()
        self._unknown: list[str] = []
        self._seen: dict[object, Kind] = {}

    def script(self, text: str, where: Command, argv: Sequence[str] = ()) -> None:
        """Reads shell code that runs in a shell of its own. `argv` is its $0 and arguments."""
        with self.collecting(keep=~(Kind.CONTEXT | Kind.ACTIVATE)):
            Interpreter(self).script(text, [ShellState.of(where, argv)])

    def command(self, command: Command) -> None:
        """Reads one command, and all that it starts."""
        self.count_step()
        key = (command.words, command.cwd, frozenset(command.env.items()), command.files)
        if key not in self._seen and command.words:
            self._seen[key] = Kind.NOTHING  # a task that calls itself adds nothing
            place = len(self.commands)
            with self.collecting(keep=Kind.NOTHING) as found:
                self._dispatch(self, command)
            self._seen[key] = found.kind
            if found.kind & ~Kind.CONTEXT or not is_utility(command.words[0]):
                is_wrapper = len(self.commands) > place
                self.commands.insert(
                    place, replace(command, is_wrapper=is_wrapper, kind=found.kind)
                )
            else:
                self._utilities.add(command.words[0])
        self.kind |= self._seen.get(key, Kind.NOTHING)

    @contextmanager
    def task(self, name: str, *, own_environment: bool = False) -> Iterator[None]:
        """Around the reading of a make target, a package script or the like. Its name can say
        what it is for, or that it deploys. Only its commands can say that it is harmless."""
        self.count_step()
        with self.collecting(keep=Kind.NOTHING) as found:
            yield
        kind, named = found.kind, kind_by_name(name)
        if own_environment:
            kind &= ~Kind.INSTALL
        if Kind.UNKNOWN in kind and named & ~Kind.DEPLOY:
            kind = kind & ~Kind.UNKNOWN | Kind.UNKNOWN_PART | named
        if named is Kind.BUILD:
            kind &= ~Kind.LINT  # a compiler that checks types
        kind |= named & (Kind.CHECK | Kind.DEPLOY)
        self.kind |= kind & ~Kind.FILES if kind & Kind.CHECK else kind

    @contextmanager
    def collecting(self, keep: Kind = ~Kind.NOTHING) -> Iterator[CollectedKinds]:
        """Gives the kinds of a block, of which those in `keep` count for what is around it too.
        What cannot be read ends the block, as unknown."""
        outer, self.kind, found = self.kind, Kind.NOTHING, CollectedKinds()
        try:
            yield found
        except UnreadableError as error:
            self.unknown(str(error))
        finally:
            found.kind, self.kind = self.kind, outer
        self.kind |= found.kind & keep

    @contextmanager
    def within_limits(self) -> Iterator[None]:
        try:
            yield
        except (_LimitError, RecursionError):
            self.too_large()

    def too_large(self) -> None:
        self.unknown("it is too large to read")
        self.kind |= Kind.DEPLOY  # it cannot be ruled out

    def count_step(self) -> None:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise _LimitError

    def unknown(self, clause: str) -> None:
        self.kind |= Kind.UNKNOWN
        self._unknown.append(clause)

    def exists(self, path: str) -> bool:
        return self._content(path) is not None

    def note_files(self, paths: Iterable[str]) -> None:
        """Counts those that exist among the script's files, without reading them as code."""
        self._files.update(filter(self.exists, paths))

    def may_be_source(self, path: str) -> bool:
        """Whether a path, a folder or a glob may take in one of the project's files."""
        glob = path.replace(UNKNOWN_VALUE, "*")
        if self.paths is None:
            return "*" in glob or self.exists(path)
        pattern = re.compile(f"{translate(glob)}|{translate(f'{glob}/*')}")
        return path == "." or any(map(pattern.match, self.paths))

    def first_of(self, where: Command, *names: str) -> str:
        """The path of the first of these files that exists, or else of the first name."""
        paths = [where.path(name) for name in names]
        return next(filter(self.exists, paths), paths[0])

    def nearest(self, where: Command, *names: str) -> str:
        """The same, looking in the folders above the command's too."""
        levels = range(len(where.cwd.split("/")) + 1)
        return self.first_of(where, *("../" * level + name for level in levels for name in names))

    def text(self, path: str) -> str:
        """A script or a task file."""
        content = self._content(path)
        if content is None:
            raise UnreadableError(f"there is no {path} to read in the project")
        self._files.add(path)
        return decoded(content)

    def data(self, path: str, *keys: str) -> dict[str, Any]:
        """A table in a JSON, YAML or TOML file; empty if the file or the table is missing."""
        if path not in self._data:
            self._data[path] = table_in(_parse(self.text(path), path)) if self.exists(path) else {}
        if table := table_in(self._data[path], *keys):
            self._files.add(path)
        return table

    def finish(self, inherited: Mapping[str, str]) -> Reading:
        """What was found since the last call."""
        commands = tuple(_relative(command, inherited) for command in self.commands)
        compares = any(c.program == "git" and Kind.LINT in c.kind for c in commands)
        writes = self.writes or (compares and bool(self._unknown))
        unknown = tuple(dict.fromkeys(self._unknown))
        files, utilities = frozenset(self._files), frozenset(self._utilities)
        reading = Reading(commands, self.kind, unknown, files, writes, utilities)
        self._reset()
        return reading

    def _content(self, path: str) -> bytes | None:
        return None if is_outside(path) or UNKNOWN_VALUE in path else self._read(path)


def _parse(text: str, path: str) -> object:
    try:
        if path.endswith((".yml", ".yaml")):
            return next(iter(load_documents(text.encode(), path)), None)
        return json.loads(text) if path.endswith(".json") else tomli.loads(text)
    except (ValueError, FixError):
        raise UnreadableError(f"{path} has a syntax error") from None


def _relative(command: Command, inherited: Mapping[str, str]) -> Command:
    """With no absolute path of the checkout, and only the variables that the script has set."""
    top = posixpath.relpath(TOP, posixpath.join(TOP, command.cwd))
    words = tuple(word.replace(TOP, top) for word in command.words)
    env = {
        name: value.replace(TOP, f"$PWD/{top}")
        for name, value in command.env.items()
        if inherited.get(name) != value and UNKNOWN_VALUE not in value
    }
    return replace(command, words=words, env=env)
