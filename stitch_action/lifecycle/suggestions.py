"""Turns a patch into suggestions that give the same bytes when applied, or says why it cannot.

This is pure. A forge joins a suggestion's lines with newlines of its own and shows them as
Markdown, so only whole lines of plain text are safe. A patch is suggested whole or not at all.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby, product

from stitch_action.config.loading import ReadFile
from stitch_action.forges.protocol import ChangedFile, Suggestion
from stitch_action.git.diffs import FileDiff, split_diff
from stitch_action.redaction import redact_source
from stitch_action.report.patches import changes_a_secret

MAX_SUGGESTIONS = 30
MAX_LINES = 100  # that one suggestion replaces: GitLab's limit
MAX_DIFF_CHARS = 60_000
NEARBY_LINES = 3  # a suggestion takes in so many unchanged lines, to stand on or to join the next
_EDITS_A_FILE = re.compile(r"^index \w+\.\.\w+ 100(644|755)$", re.M)
_QUICK_ACTION = re.compile(r"^(/[A-Za-z]|>>> *$)", re.M)  # GitLab's commands, and its block quote


class CannotSuggestError(Exception):
    """The message is a clause that says why."""


@dataclass(frozen=True)
class _Edit:
    start: int  # it replaces lines[start:end]
    end: int
    text: str


def suggestions_for(
    diff: str, read: ReadFile, changed_files: Mapping[str, ChangedFile]
) -> list[Suggestion]:
    """`read` gives the files of the pull request's head, and `changed_files` is its diff."""
    if len(diff) > MAX_DIFF_CHARS:
        raise CannotSuggestError("the patch is too long")
    if changes_a_secret(diff):
        raise CannotSuggestError("a changed line holds a secret")
    suggestions: list[Suggestion] = []
    for file in split_diff(diff):
        if not file.hunks or not _EDITS_A_FILE.search(file.header):
            raise CannotSuggestError(f"the change to `{file.path}` is not one to its lines alone")
        if file.path not in changed_files:
            raise CannotSuggestError(f"`{file.path}` is outside the pull request's diff")
        lines = _plain_lines(file.path, read(file.path) or b"")
        suggestions += _HeadFile(file.path, lines, changed_files[file.path]).suggestions(file)
    if len(suggestions) > MAX_SUGGESTIONS:
        raise CannotSuggestError(f"it would take over {MAX_SUGGESTIONS} of them")
    return suggestions


def _plain_lines(path: str, content: bytes) -> list[str]:
    """A forge writes the whole file anew, and might convert any line of it."""
    if b"\r" in content:
        raise CannotSuggestError(f"`{path}` has CRLF line endings, which a suggestion may lose")
    if path.endswith(".ipynb"):
        raise CannotSuggestError(f"`{path}` is a notebook")
    try:
        return re.findall(r".*\n|.+", content.decode())
    except UnicodeDecodeError:
        raise CannotSuggestError(f"`{path}` is not UTF-8") from None


@dataclass(frozen=True)
class _HeadFile:
    path: str
    lines: list[str]
    shown: ChangedFile

    def suggestions(self, file: FileDiff) -> Iterator[Suggestion]:
        edits = list(self._edits(file))
        done: list[_Edit] = []
        for edit, ceiling in zip(
            edits, [*(e.start for e in edits[1:]), len(self.lines)], strict=True
        ):
            floor = done[-1].end if done else 0
            if done and edit.start - floor <= NEARBY_LINES:
                text = done[-1].text + self._text(floor, edit.start) + edit.text
                if not self._obstacle(joined := _Edit(done[-1].start, edit.end, text)):
                    done[-1] = joined
                    continue
            done.append(self._widened(edit, floor, ceiling))
        for edit in done:
            old_line = next(hunk[edit.end] for hunk in self.shown.hunks if edit.end in hunk)
            span = (edit.start + 1, edit.end)
            yield Suggestion(self.path, *span, edit.text, self.shown.old_path, old_line)

    def _edits(self, file: FileDiff) -> Iterator[_Edit]:
        for hunk in file.hunks:
            start = hunk.old_start - 1
            for is_context, group in groupby(hunk.lines, lambda line: line[0] == " "):
                lines = list(group)
                old = [line[1:] for line in lines if line[0] != "+"]
                if not is_context and any("\n\\ " in line for line in lines):
                    raise CannotSuggestError(f"`{self.path}` has no newline at its end")
                end = start + len(old)
                if "".join(old).partition("\n\\ No newline")[0] != self._text(start, end):
                    raise CannotSuggestError(f"the patch is for another version of `{self.path}`")
                if not is_context:
                    yield _Edit(start, end, "".join(line[1:] for line in lines if line[0] == "+"))
                start = end

    def _widened(self, edit: _Edit, floor: int, ceiling: int) -> _Edit:
        """The edit, with the fewest lines around it that let it be suggested."""
        obstacles = []
        for up, down in sorted(product(range(NEARBY_LINES + 1), repeat=2), key=sum):
            start, end = edit.start - up, edit.end + down
            if floor <= start < end <= ceiling:
                text = self._text(start, edit.start) + edit.text + self._text(edit.end, end)
                obstacles.append(self._obstacle(_Edit(start, end, text)))
                if not obstacles[-1]:
                    return _Edit(start, end, text)
        why = obstacles[0] if obstacles else "has no line to stand on"
        raise CannotSuggestError(f"the change at `{self.path}:{edit.start + 1}` {why}")

    def _obstacle(self, edit: _Edit) -> str:
        old = self._text(edit.start, edit.end)
        if not any(edit.start + 1 in hunk and edit.end in hunk for hunk in self.shown.hunks):
            return "is outside the pull request's diff"
        if edit.end - edit.start > MAX_LINES:
            return f"spans over {MAX_LINES} lines"
        is_plain = re.sub("[\t\n]", "", old + edit.text).isprintable() and old.endswith("\n")
        if not is_plain or _QUICK_ACTION.search(edit.text):
            return "has text that a comment would alter"
        if redact_source(edit.text, self.path) != edit.text:
            return "would repeat a secret"
        # The forges take a blank suggestion for a deletion.
        return "is only blank lines" if edit.text.isspace() else ""

    def _text(self, start: int, end: int) -> str:
        return "".join(self.lines[start:end])
