"""A model's patch is proven against the original tests, fixtures and snapshots.

Layout, comments, an unused import removed, a missing one added and wholly new tests pass. Skipping
or deleting a test is refused. Every other change goes to review.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from stitch_action.guard import roles
from stitch_action.guard.patch import Edit, Patch, lines_of
from stitch_action.guard.testcode import imports, skips
from stitch_action.guard.testcode.code import TestCode, first_difference
from stitch_action.guard.testcode.new_tests import wholly_new
from stitch_action.guard.violation import Violation
from stitch_action.languages import LITERALS, Node, is_test_file
from stitch_action.languages.model import DeclaredTest
from stitch_action.tools.settings_files import data_of

_HOOK = re.compile(r"pytest_\w+|hookimpl|collect_ignore(_glob)?|load_tests|TestMain|mochaHooks")
# Comments that test runners read: PHPUnit's and Jest's tags, build tags, expected diagnostics.
_RUNNER_COMMENT = re.compile(
    r"(?m)^\W*(@(?!ts-|param|return|throws|var\b|see\b|type|author|since)\w.*|go:build.*|\+build.*"
    r"|(?:CHECK|RUN)\S*:.*|want [\"`].*)|//~.*|\^\?.*"
)


@dataclass
class _Change:
    """The test code of one file, before and after."""

    patch: Patch
    edit: Edit
    old: TestCode
    new: TestCode

    @classmethod
    def of(cls, patch: Patch, edit: Edit) -> "_Change":
        return cls(patch, edit, *TestCode.of(edit, is_embedded=not edit.is_test))

    @cached_property
    def new_tests(self) -> list[Node]:
        return wholly_new(self.patch, self.old, self.new)

    @cached_property
    def lost(self) -> list[DeclaredTest]:
        kept = {one.path for one in self.new.tests} - skips.rebound(self.old, self.new)
        return [one for one in self.old.tests if one.path not in kept]

    @cached_property
    def gained(self) -> list[DeclaredTest]:
        known = {one.path for one in self.old.tests}
        return [one for one in self.new.tests if self.old.is_run and one.path not in known]


def check(patch: Patch) -> Iterator[Violation]:
    changes = []
    for edit in patch.edits:
        if edit.is_test_data or _is_named_by_a_test(patch, edit):
            yield from _changed_data(patch, edit)
        elif edit.is_code:
            changes.append(_Change.of(patch, edit))
    gained = [_words(one) for change in changes for one in change.gained]
    for change in changes:
        if change.edit.fixes_syntax and not change.edit.is_test:
            yield from _changed_in_broken_source(change)
            continue
        refused = [*_removed(change, gained), *_skipped(change)]
        yield from refused
        if not refused and change.edit.after.exists:
            yield from _changed(change) if patch.source == "model" else _snapshot_in_code(change)


def _is_named_by_a_test(patch: Patch, edit: Edit) -> bool:
    """A data file that a test reads is a fixture, wherever it lies."""
    if not edit.is_data or patch.source == "tool":
        return False
    return any(is_test_file(path) for path, _ in patch.lines_with(edit.name))


def _changed_data(patch: Patch, edit: Edit) -> Iterator[Violation]:
    """Even the layout of a fixture may be what a test is about. Only a tool may change that."""
    may_format = patch.source == "tool" and not roles.is_snapshot(edit.path)
    if may_format and (edit.is_code or data_of(edit.before) == data_of(edit.after)):
        return
    if edit.before.content != edit.after.content:
        message = "This file holds what tests are fed or expect, and it changes."
        yield edit.violation("expectation-changed", message, review="expectation")


def _changed_in_broken_source(change: _Change) -> Iterator[Violation]:
    """The old tree may have lost the tests, so they are looked for in the old text."""
    old, new = change.edit.before, change.edit.after
    text = "".join(new.line(number) for number in sorted(lines_of(change.new.root.children)))
    is_fewer = new.text.count("test]") < old.text.count("test]")
    if is_fewer or "".join(text.split()) not in "".join(old.text.split()):
        yield change.edit.violation("test-changed", "Test code changes.", review="expectation")


def _removed(change: _Change, gained: list[set[str]]) -> Iterator[Violation]:
    """A test that may have been renamed, moved or merged into a new one is left for review."""
    for test in change.lost:
        words = _words(test)
        if not any(2 * len(words & other) > len(words) for other in gained):
            message = f"The test `{test.path[-1]}` is gone, or no longer runs."
            yield change.edit.violation("test-removed", message, test.node.line)
            return


def _words(test: DeclaredTest) -> set[str]:
    named = (node.text for node in test.node.walk() if node.kind in {"name", "member", *LITERALS})
    return set(named) - {test.path[-1]} or {""}


def _skipped(change: _Change) -> Iterator[Violation]:
    own = [] if change.lost else [one.node for one in change.gained]
    if own and not change.edit.before.exists:
        own = list(change.new.root.children)
    if line := skips.new_skip(change.old, change.new, own):
        around = (
            one.path[-1] for one in change.new.tests if one.node.line <= line <= one.node.last_line
        )
        what = next((f"`{name}`" for name in around), "tests")
        message = f"This can keep {what} from running or failing: {change.edit.after.quote(line)}."
        yield change.edit.violation("test-skipped", message, line)


def _changed(change: _Change) -> Iterator[Violation]:
    edit, old, new = change.edit, change.old, change.new
    line = first_difference(old, new, change.new_tests)
    if line is None:
        if one := imports.harmful_change(change.patch, old, new, change.new_tests):
            message = f"The import of `{one.alias or one.module}` can change what the tests do."
            yield edit.violation("test-changed", message, one.line, "expectation")
        elif edit.is_test and _changes_runner_comments(change):
            message = "A comment that the test runner reads changes."
            yield edit.violation("test-changed", message, review="expectation")
        return
    had, has = (Counter((node.kind, node.text) for node in side.nodes()) for side in (old, new))
    line = line or edit.first_changed_line
    quote = edit.after.quote(line)
    if any(kind == "name" and _HOOK.fullmatch(text) for kind, text in (had - has) + (has - had)):
        yield edit.violation("check-config", f"A runner's hook changes: {quote}.", line, "config")
    elif any(kind in LITERALS for kind, _ in had - has):
        message = f"What a test is fed or expects changes: {quote}."
        yield edit.violation("expectation-changed", message, line, "expectation")
    else:
        yield edit.violation("test-changed", f"Test code changes: {quote}.", line, "expectation")


def _changes_runner_comments(change: _Change) -> bool:
    """Those in a new test, or just above one, are its own."""
    own = lines_of(change.new_tests) | {node.line - 1 for node in change.new_tests}
    had, has = (
        [
            found[0].strip("/* ")
            for comment in file.comments
            if comment.line + comment.text.count("\n") not in skipped
            for found in _RUNNER_COMMENT.finditer(comment.text)
        ]
        for file, skipped in ((change.edit.before, set[int]()), (change.edit.after, own))
    )
    return had != has


def _snapshot_in_code(change: _Change) -> Iterator[Violation]:
    """A tool may fix a test's code, but `jest -u` and its kin rewrite what the test expects."""
    had, has = (
        [
            re.findall(r"\w+", " ".join(part.text for one in node.arguments for part in one.walk()))
            for node in code.root.walk()
            if node.kind == "call" and "snapshot" in node.first.text.lower()
        ]
        for code in (change.old, change.new)
    )
    if had != has:
        message = "An inline snapshot changes."
        yield change.edit.violation("expectation-changed", message, review="expectation")
