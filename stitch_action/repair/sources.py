"""Reads the checkout for a model: withholds secret files, and masks secrets in the others."""

import io
import re
import tokenize
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from stitch_action.config.globs import path_matcher
from stitch_action.config.schema import Config
from stitch_action.diagnosis import PathIndex
from stitch_action.errors import FixError
from stitch_action.git.diffs import split_diff
from stitch_action.git.files import size_of
from stitch_action.git.workspace import Workspace
from stitch_action.redaction import is_source_code, redact, redact_source
from stitch_action.repair.known_secrets import KnownSecrets

MAX_SOURCE_BYTES = 5_000_000
MAX_LINE_CHARS = 400
MORE = "[more left out]"
_PROSE = re.compile(
    r"(?i)\.(mdx?|rst|adoc)$|(^|/)(change(s|log)|release[-_]?notes|readme|news)(\.txt)?$|^\.stitch/"
)


@dataclass(frozen=True)
class Hit:
    path: str
    line: int
    text: str


class Sources:
    def __init__(self, workspace: Workspace, config: Config, files: Sequence[str]) -> None:
        self.workspace = workspace
        self.files = set(files)
        self.sent: set[str] = set()
        self._never_send = path_matcher(config.secret_globs)
        self._files_at_start = frozenset(files)  # a model may read the files that it adds
        self._secrets = KnownSecrets(
            workspace, config.secret_globs, lambda: filter(self._is_untracked_data, files)
        )
        self._masked: dict[tuple[bool, bytes], list[str]] = {}

    @cached_property
    def index(self) -> PathIndex:
        return PathIndex(self.files)

    def is_secret(self, path: str) -> bool:
        """Whether the file is withheld from models."""
        return self._never_send(path) or self._is_untracked_data(path)

    def _is_untracked_data(self, path: str) -> bool:
        """People keep credentials in untracked files of any name, so only code is sent of those."""
        is_untracked = path in self._files_at_start and not self.workspace.is_tracked(path)
        return is_untracked and not is_source_code(path)

    def real_path(self, path: str) -> str:
        """Where `path` leads, from the top of the checkout, if a model may know that file."""
        real = self.workspace.resolve(path).relative_to(self.workspace.root).as_posix()
        if self._never_send(path) or self._never_send(real):
            raise FixError(f"{path} is never shown to a model, and a model may not edit it.")
        if self._is_untracked_data(real):
            raise FixError(f"{path} is untracked and not source code, so no model may see it.")
        return real

    def locate(self, path: str) -> str:
        """Like `real_path`, for a file that should exist. A model may have left folders out."""
        real = self.real_path(path)
        if self.workspace.exists(real):
            return real
        return self.real_path(self.index.resolve(real) or real)

    def content(self, path: str) -> bytes:
        """Ignored files are left out: they are where people keep their local secrets."""
        real = self.real_path(path)
        if real in self.files and size_of(self.workspace.root / real) > MAX_SOURCE_BYTES:
            raise FixError(f"{path} is over the limit of {MAX_SOURCE_BYTES:,} bytes.")
        content = self.workspace.read(real) if real in self.files else None
        if content is None:
            raise FixError(f"There is no file {path} in the repository.")
        if b"\0" in content:
            raise FixError(f"{path} is not text.")
        return content

    def lines(self, path: str) -> list[str]:
        """The file as a model sees it: masked, and without line endings."""
        return self.masked_lines(path, self.content(path))

    def masked_lines(self, path: str, content: bytes) -> list[str]:
        """Lines as git and compilers count them: a form feed or U+2028 doesn't end one."""
        key = (is_source_code(path), content)
        if key not in self._masked:
            text = self.mask(path, content.decode(encoding_of(content), errors="replace"))
            lines = text.removesuffix("\n").split("\n") if text else []
            self._masked[key] = [line.removesuffix("\r") for line in lines]
        return self._masked[key]

    def masked_diff(self, diff: str) -> str:
        """A diff as a model may see it. Of a withheld file only the name is left."""
        return "".join(
            f"{file.header}(This file is not shown.)\n"
            if self.is_secret(file.path)
            else str(file.masked(partial(self.mask, file.path)))
            for file in split_diff(diff)
        )

    def mask(self, path: str, text: str) -> str:
        masked = redact_source(text, path)
        if masked != text:
            self._secrets.add_file(path, text)
        return self._secrets.masked_in_source(masked)

    def lines_if_any(self, path: str) -> list[str]:
        try:
            return self.lines(path)
        except (FixError, OSError):
            return []

    def search_words(self, words: Iterable[str], *, limit: int) -> list[Hit]:
        """The lines that hold any of these, as a whole word or phrase."""
        patterns = [part for word in words for part in ("-e", word)]
        return self.search("-w", "-F", *patterns, limit=limit) if patterns else []

    def search(
        self, *grep_arguments: str, limit: int, only: Callable[[str], bool] = lambda line: True
    ) -> list[Hit]:
        """git grep finds the places; their text is then read like any other, so it is masked.
        Code comes before prose."""
        hits: list[Hit] = []
        rows = self.workspace.search("-n", "-z", *grep_arguments).split("\n")
        for row in sorted(rows, key=lambda row: is_prose(row.partition("\0")[0])):
            path, number, *_ = *row.split("\0"), ""
            lines = self.lines_if_any(path) if number.isdigit() else []
            if lines and int(number) <= len(lines) and only(lines[int(number) - 1]):
                hits.append(Hit(path, int(number), shorten(lines[int(number) - 1])))
            if len(hits) == limit:
                break
        return hits

    def without_secrets(self, log: str) -> str:
        return self._secrets.masked_in_log(log)

    def masked(self, text: str) -> str:
        """The same for text that, unlike a diagnosis, has not been redacted yet."""
        return self.without_secrets(redact(text))


def is_prose(path: str) -> bool:
    return bool(_PROSE.search(path))


def encoding_of(content: bytes) -> str:
    """UTF-8, unless a BOM or a coding line names another that gives the same bytes back."""
    try:
        named = tokenize.detect_encoding(io.BytesIO(content).readline)[0]
        return named if content.decode(named).encode(named) == content else "utf-8"
    except (SyntaxError, LookupError, UnicodeError):
        return "utf-8"


def first_rows(rows: list[str], limit: int) -> list[str]:
    return [*rows[:limit], MORE] if len(rows) > limit else rows


def shorten(line: str) -> str:
    return line if len(line) <= MAX_LINE_CHARS else f"{line[:MAX_LINE_CHARS]} [line cut]"
