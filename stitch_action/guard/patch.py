"""A patch as the rules see it. Each thing is worked out once, and only if a rule asks."""

import io
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import TypeVar

from stitch_action import languages
from stitch_action.config.schema import Validation
from stitch_action.failures import FailureInfo
from stitch_action.git.changes import REGULAR, SYMLINK, FileChange
from stitch_action.git.workspace import Workspace
from stitch_action.guard import roles
from stitch_action.guard.violation import Review, Violation
from stitch_action.languages import Node, Syntax, language_of
from stitch_action.languages.generic import Generic
from stitch_action.languages.syntax.outline import Statement, outline
from stitch_action.languages.syntax.parsing import Comment
from stitch_action.languages.syntax.tokens import may_be_code
from stitch_action.results import PatchSource
from stitch_action.tools.manifests import is_dependency_file

T = TypeVar("T")
_ASSERTS = re.compile(r"(?i)assert|expect|should")


@dataclass
class Version:
    """A file on one side of the patch. One that is absent reads as empty."""

    path: str
    content: bytes | None
    mode: str = REGULAR

    @property
    def exists(self) -> bool:
        return self.content is not None

    @cached_property
    def text(self) -> str:
        """A lone carriage return ends a line too, as it ends a comment for Python."""
        return io.TextIOWrapper(io.BytesIO(self.content or b""), "utf-8-sig", "replace").read()

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def syntax(self) -> Syntax:
        return languages.parse(self.path, "" if self.mode == SYMLINK else self.text)

    @property
    def root(self) -> Node:
        return self.syntax.root

    @cached_property
    def error_line(self) -> int | None:
        language = language_of(self.path) if self.mode != SYMLINK else None
        return language.error_line(self.syntax, self.content or b"") if language else None

    @cached_property
    def comments(self) -> list[Comment]:
        return self.syntax.comments if language_of(self.path) else outline(self.path, self.text)[1]

    @cached_property
    def outline(self) -> Statement:
        return outline(self.path, self.text)[0]

    @cached_property
    def statements(self) -> list[Statement]:
        return sorted(list(self.outline.walk())[1:], key=lambda one: one.line)

    @cached_property
    def source_statements(self) -> list[Statement]:
        """Those outside the tests that stand in the file."""
        language = language_of(self.path)
        in_tests = lines_of(language.test_code(self.root) if language else ())
        return [one for one in self.statements if one.line not in in_tests]

    def statements_between(self, first_line: int, last_line: int) -> list[Statement]:
        start = bisect_left(self.statements, first_line, key=lambda one: one.line)
        end = bisect_right(self.statements, last_line, key=lambda one: one.line)
        return self.statements[start:end]

    def line(self, number: int) -> str:
        return self.lines[number - 1] if 0 < number <= len(self.lines) else ""

    def quote(self, number: int) -> str:
        text = self.line(number).strip()
        return f"`{text}`" if len(text) <= 100 else f"`{text[:100]}...`"


class Edit:
    def __init__(self, change: FileChange) -> None:
        self.path = change.path
        self.name, self.suffix = PurePosixPath(change.path).name, PurePosixPath(change.path).suffix
        self.language = language_of(change.path)
        self.before = Version(change.path, change.before, change.mode_before)
        self.after = Version(change.path, change.after, change.mode_after)

    @cached_property
    def is_code(self) -> bool:
        return bool(self.language) or may_be_code(self.path)

    @cached_property
    def is_test(self) -> bool:
        """By its path, or else by what it was: a runner may collect files of any name."""
        if languages.is_test_file(self.path):
            return True
        if not self.is_code or not _ASSERTS.search(self.before.text):
            return False
        language, text = self.language or Generic(self.path), self.before.text
        root = (self.before.syntax if self.language else language.parse(self.path, text)).root
        lines = lines_of(one.node for one in language.tests(root) if not one.is_group)
        is_checked = any(_ASSERTS.search(self.before.line(number)) for number in lines)
        return is_checked and not language.test_code(root)

    @cached_property
    def is_test_data(self) -> bool:
        if roles.is_test_data(self.path) or roles.is_snapshot(self.path):
            return not languages.is_collected(self.path)
        return self.is_test and self.is_data and not self.name.startswith("README")

    @cached_property
    def is_data(self) -> bool:
        return not (self.is_code or roles.is_settings(self.path) or is_dependency_file(self.path))

    @cached_property
    def is_source(self) -> bool:
        return self.is_code and not (self.is_test or self.is_test_data or self.is_generated)

    @cached_property
    def is_generated(self) -> bool:
        """By what it was: a patch cannot put a file beyond the rules by marking it."""
        return roles.is_generated(self.path, self.before.content or b"")

    @property
    def changes_code(self) -> bool:
        return self.before.root.key != self.after.root.key

    @property
    def fixes_syntax(self) -> bool:
        """If so, the tree of the file before says little."""
        return bool(self.before.error_line and not self.after.error_line)

    @cached_property
    def first_changed_line(self) -> int:
        pairs = enumerate(zip(self.before.lines, self.after.lines, strict=False), 1)
        shorter = min(len(self.before.lines), len(self.after.lines))
        return next((number for number, (old, new) in pairs if old != new), shorter)

    def line_of_key(self, key: str) -> int:
        """The first changed line that names it."""
        for side, other in ((self.after, self.before), (self.before, self.after)):
            unchanged = set(other.lines)
            for number, line in enumerate(side.lines, 1):
                if key in line and line not in unchanged:
                    return number
        return self.first_changed_line

    def violation(
        self, rule: str, message: str, line: int = 0, review: Review | None = None
    ) -> Violation:
        return Violation(rule, self.path, line or self.first_changed_line, message, review)


@dataclass
class Patch:
    edits: Sequence[Edit]
    workspace: Workspace
    validation: Validation
    source: PatchSource
    check_commands: Sequence[str]
    failures: Sequence[FailureInfo]
    _searches: dict[str, list[tuple[str, str]]] = field(default_factory=dict)

    @cached_property
    def files(self) -> list[str]:
        return self.workspace.files()

    @cached_property
    def edit_of(self) -> dict[str, Edit]:
        return {edit.path: edit for edit in self.edits}

    @cached_property
    def source_edits(self) -> list[Edit]:
        return [edit for edit in self.edits if edit.is_source]

    def at_base(self, path: str) -> Version:
        edit = self.edit_of.get(path)
        return edit.before if edit else Version(path, self.workspace.read(path))

    def lines_with(self, word: str) -> list[tuple[str, str]]:
        """The path and the text of every line in the patched project that holds `word`."""
        if word not in self._searches:
            names = {edit.name for edit in self.edits}  # rules ask for each, and one search will do
            words = names if word in names else {word}
            found = self.workspace.search("-zwF", *(f"-e{one}".replace("\0", "") for one in words))
            lines = [line.partition("\0")[::2] for line in found.split("\n")]
            self._searches |= dict.fromkeys(words, lines)
        holds = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)", re.A).search
        lines = self._searches[word]
        return [(path, text[:1000]) for path, text in lines if word in text and holds(text)]


def lines_of(nodes: Iterable[Node]) -> set[int]:
    return {line for node in nodes for line in range(node.line, node.last_line + 1)}


def surplus(these: Iterable[T], those: Iterable[T], key: Callable[[T], Hashable]) -> list[T]:
    """What `these` holds more often than `those` does."""
    left, found = Counter(map(key, those)), []
    for one in these:
        left[key(one)] -= 1
        if left[key(one)] < 0:
            found.append(one)
    return found
