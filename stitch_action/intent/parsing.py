"""Reads a stitch file: TOML between `+++` lines, then Markdown."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from itertools import islice

import tomli

from stitch_action.errors import FixError
from stitch_action.intent.model import Frontmatter, Stitch, path_of
from stitch_action.intent.schema import schema_errors

MAX_FILE_BYTES = 1_000_000
TIMES = ("created_at", "updated_at")
_FENCE = re.compile(r"^\+\+\+[ \t]*(?:\n|\Z)", re.M)
_MAX_FENCES = 8  # a multi-line TOML string may hold a `+++` line of its own


class MalformedError(FixError):
    def __init__(self, stitch_id: str, line: int, problem: str) -> None:
        super().__init__(f"{path_of(stitch_id)}:{line}: {problem}.")


@dataclass(frozen=True)
class Document:
    """A stitch, and the text that it was read from."""

    stitch: Stitch
    toml: str
    markdown: str

    @property
    def text(self) -> str:
        return f"+++\n{self.toml}+++\n{self.markdown}"


def check_size(stitch_id: str, content: bytes) -> None:
    if len(content) > MAX_FILE_BYTES:
        raise MalformedError(stitch_id, 1, f"over {MAX_FILE_BYTES:,} bytes; shorten it")


def parse(stitch_id: str, content: bytes) -> Document:
    check_size(stitch_id, content)
    try:
        text = content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise MalformedError(stitch_id, line, "not UTF-8; save it as UTF-8") from None
    frontmatter, toml, markdown, first_line = _split(stitch_id, text)
    for key in TIMES:
        if isinstance(frontmatter.get(key), date):
            frontmatter[key] = _quoted_time(frontmatter[key])
    problem = next(schema_errors(frontmatter), None)
    if not problem and frontmatter["id"] != stitch_id:
        problem = ("id", f"`id` must be {stitch_id}, as the file is named")
    if problem:
        raise MalformedError(stitch_id, first_line + _offset_of(problem[0], toml), problem[1])
    return Document(Stitch(frontmatter, markdown.strip("\n")), toml, markdown)


def _split(stitch_id: str, text: str) -> tuple[Frontmatter, str, str, int]:
    """The front matter as data and as text, the Markdown, and the line where the TOML starts."""
    fences = islice(_FENCE.finditer(text), _MAX_FENCES)
    opening = next(fences, None)
    if not opening or text[: opening.start()].strip():
        raise MalformedError(stitch_id, 1, "the first line must be `+++`")
    start = opening.end()
    first_line = text.count("\n", 0, start) + 1
    errors = []
    for fence in fences:
        toml = text[start : fence.start()]
        try:
            return tomli.loads(toml), toml, text[fence.end() :], first_line
        except tomli.TOMLDecodeError as error:
            errors.append((first_line + error.lineno - 1, f"not valid TOML: {error.msg}"))
        except (RecursionError, ValueError):
            errors.append((first_line, "the TOML is nested too deeply, or a number is too long"))
    unclosed = (max(first_line - 1, 1), "no second `+++` line closes the front matter")
    raise MalformedError(stitch_id, *(errors[0] if errors else unclosed))


def _quoted_time(time: date) -> str:
    if isinstance(time, datetime) and time.microsecond:
        return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return time.isoformat().replace("+00:00", "Z")


def _offset_of(key: str, toml: str) -> int:
    """How many lines down `key` is set; -1, the opening fence, if it is not."""
    name = key.rpartition(".")[2]
    found = re.search(rf"""(?m)(?:^[ \t]*+\[*+|[.{{,] ?)["']?{name}["']?[ \t]*+[=\].]""", toml)
    return toml.count("\n", 0, found.start()) if found else -1
