"""A single command, the kinds of thing that it may do, and what reading a script finds."""

import posixpath
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Flag, auto

from stitch_action.shell import syntax
from stitch_action.shell.syntax import UNKNOWN_VALUE as UNKNOWN_VALUE

# Stands for the checkout's absolute path while a script is read.
TOP = "/__checkout__"


class Kind(Flag):
    """A script has the kinds of all its commands. `echo` has none."""

    NOTHING = 0
    CONTEXT = auto()  # cd, export: later commands depend on it
    ACTIVATE = auto()  # enters a virtual environment that an install step made
    INSTALL = auto()
    FILES = auto()  # writes, moves or removes files
    OUTSIDE = auto()  # does so outside the checkout, or runs as root
    REWRITE = auto()  # a formatter or a generator
    LINT = auto()
    BUILD = auto()
    TEST = auto()
    ASIDE = auto()  # deploys nothing, and no check needs it: a coverage upload
    ARTIFACT = auto()  # downloads what another job made
    UNKNOWN = auto()
    # Something unknown in a task that is named for checking or installing. The name shows what
    # the task is for, so CI's sandbox may replay it. It never shows that the task is harmless.
    UNKNOWN_PART = auto()
    DEPLOY = auto()
    CHECK = LINT | BUILD | TEST
    UNREAD = UNKNOWN | UNKNOWN_PART
    RISKY = UNREAD | DEPLOY


@dataclass(frozen=True)
class Command:
    """One command, with its variables expanded."""

    words: tuple[str, ...]
    cwd: str = "."  # from the top of the checkout
    env: Mapping[str, str] = field(default_factory=dict)  # values may hold $PWD and $PATH
    version: str | None = None  # of the program, where a pre-commit hook pins it
    files: tuple[str, ...] = ()  # that a hook is given after its words
    is_wrapper: bool = False  # the commands inside it follow it in a reading
    kind: Kind = Kind.NOTHING

    @property
    def work(self) -> tuple[str, ...]:
        """`ruff check .` in `uv run ruff check .`."""
        return syntax.unwrap(self.words)

    @property
    def launcher(self) -> tuple[str, ...]:
        """`uv run` in the same."""
        return self.words[: len(self.words) - len(self.work)]

    @property
    def program(self) -> str:
        return syntax.program(self.work[0]) if self.words else ""

    def with_words(self, *words: str) -> "Command":
        """Another command in the same folder, with the same variables."""
        return replace(self, words=words)

    def with_env(self, env: Mapping[str, str]) -> "Command":
        return replace(self, env={**self.env, **env})

    def with_programs_in(self, *folders: str) -> "Command":
        """With these folders, given from the top of the checkout, first on PATH."""
        entries = [posixpath.join(TOP, folder) for folder in folders]
        return self.with_env({"PATH": ":".join([*entries, self.env.get("PATH", "$PATH")])})

    def inside(self, folder: str) -> "Command":
        """The same after `cd folder`."""
        return replace(self, cwd=UNKNOWN_VALUE if "*" in folder else self.path(folder))

    def beside(self, path: str) -> "Command":
        """The same in the folder of a file, which is given from the top of the checkout."""
        return self if is_outside(path) else replace(self, cwd=posixpath.dirname(path) or ".")

    def path(self, name: str) -> str:
        """From the top of the checkout, for a path that the command was given."""
        if name.startswith(("~", UNKNOWN_VALUE)):
            return name
        if UNKNOWN_VALUE in self.cwd and not name.startswith("/"):
            return UNKNOWN_VALUE
        path = posixpath.normpath(posixpath.join(TOP, self.cwd, name))
        return posixpath.relpath(path, TOP) if f"{path}/".startswith(f"{TOP}/") else path

    def exports(self) -> list[str]:
        """Shell code that sets its variables, once the shell is in its folder."""
        return [f"export {name}={quote(value)}" for name, value in self.env.items()]

    def __str__(self) -> str:
        text = " ".join(self.words).replace(TOP, ".").partition("\n")[0]
        return f"`{text[:80]}{'...' if text[80:] else ''}`"


@dataclass(frozen=True)
class Reading:
    """All that a script comes to."""

    commands: tuple[Command, ...]  # in order, less utilities such as echo and grep
    kind: Kind
    unknown: tuple[str, ...]  # what could not be read, a clause each
    files: frozenset[str]  # its task files and scripts, and the settings files that it names
    writes: bool  # it may change source files
    utilities: frozenset[str] = frozenset()  # the names of those that `commands` leaves out


class UnreadableError(Exception):
    """Says, in a clause, why a command cannot be read."""


def path_from(folder: str, path: str) -> str:
    """The way from a folder to a path, both given from the top of the checkout."""
    return posixpath.relpath(f"/{path}", f"/{folder}")


def is_outside(path: str) -> bool:
    """Whether a result of `Command.path` may lie outside the checkout."""
    return path.startswith(("/", "~", UNKNOWN_VALUE))


def quote(value: str) -> str:
    """Shell code for a variable's value, in which only $PWD and $PATH are expanded."""
    parts = re.split(r"(\$PWD|\$PATH)", value)
    return "".join(f'"{p}"' if n % 2 else shlex.quote(p) for n, p in enumerate(parts) if p)
