"""Finds what a patch undoes of the change under suspicion.

Putting the old code back makes any old test pass, so passing checks cannot tell that it is right.
Code is compared statement by statement, without its comments and layout.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

from stitch_action.failures import Diagnosis
from stitch_action.git.changes import FileChange
from stitch_action.git.workspace import Snapshot
from stitch_action.guard import is_generated
from stitch_action.guard.patch import Edit, Version
from stitch_action.intent.commits import describe
from stitch_action.languages import is_test_file
from stitch_action.redaction import is_source_code
from stitch_action.repair.patch import PatchState
from stitch_action.repair.sources import is_prose
from stitch_action.repair.suspect import Change, Suspect
from stitch_action.text import counted, listed

MAX_NAMED = 5
# How git and Conventional Commits mark a revert or a breaking change.
_GIVES_UP_BEHAVIOUR = re.compile(
    r"(?m)\A\W*(?i:revert\b|breaking( change)?[]:)])|\A\w+(\(.*\))?!:"
    r"|^This reverts commit |^BREAKING[ -]CHANGE"
)
_Line = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Revert:
    sentence: str
    is_whole: bool = False  # nothing is left of the author's change to source
    puts_lines_back: bool = False  # otherwise it only removes lines that the change added


class Reverts:
    def __init__(self, suspect: Suspect, patch: PatchState) -> None:
        self._suspect, self._patch = suspect, patch
        self._found: dict[Snapshot, Revert | None] = {}

    def in_patch(self) -> Revert | None:
        """What the model's part of the present patch undoes."""
        patch = self._patch
        if patch.now not in self._found:
            edited = set(patch.paths(patch.after_fixers))
            self._found[patch.now] = _find(self._suspect, patch, edited) if edited else None
        return self._found[patch.now]

    def against_authors_word(self) -> Revert | None:
        """Whether the model edits a file of a revert or of a breaking change. A test that then
        fails may be one of the old behaviour, which a patch would bring back in some form."""
        suspect, patch = self._suspect, self._patch
        edited = patch.paths(patch.after_fixers)
        commits = describe(suspect.history, suspect.commits(edited)) if edited else []
        messages = {each.sha[:8]: each.message for each in commits}
        if commits and suspect.branch:  # a squash takes its message from the title
            messages["the pull request"] = suspect.branch.description.partition("\n")[0]
        said = next((by for by, text in messages.items() if _GIVES_UP_BEHAVIOUR.search(text)), "")
        return Revert(f"This patch may bring back what {said} gave up.") if said else None

    def for_older_tests(self, diagnosis: Diagnosis) -> Revert | None:
        """Whether the model edits the author's files for tests that the author left alone. That
        can restore the old behaviour with none of the old lines."""
        edited = set(self._patch.paths(self._patch.after_fixers))
        if not (edited and diagnosis.names_a_test and (change := self._suspect.change)):
            return None
        tests = {each.file_path for each in diagnosis.failures if is_test_file(each.file_path)}
        if edited.isdisjoint(change.paths) or tests.intersection(change.paths):
            return None
        where = listed(sorted(edited.intersection(change.paths)), MAX_NAMED)
        return Revert(f"To pass an older test, this patch edits {where}, as {change.name} did.")

    def overwrites_new_expectations(self, tree: Snapshot) -> bool:
        """Whether `tree` alters what a change to tests alone has written. That says what its
        author wants of the code."""
        suspect, patch = self._suspect, self._patch
        lost = {
            each.path: _line_pairs(each.before) - _line_pairs(each.after)
            for each in patch.workspace.changes(patch.now, tree)
        }
        return any(
            lost[written.path] & (_line_pairs(written.after) - _line_pairs(written.before))
            for change in suspect.authors_work or filter(None, [suspect.change])
            if not _non_test_paths(change)
            for written in suspect.files(change, sorted(lost.keys() & change.paths))
        )


def _line_pairs(content: bytes | None) -> Counter[tuple[bytes, bytes]]:
    """Each line with the next, so that a line put in between counts as a loss too."""
    return Counter(pairwise([b"", *content.splitlines(), b""] if content else []))


def _find(suspect: Suspect, patch: PatchState, edited: set[str]) -> Revert | None:
    for change in suspect.authors_work or filter(None, [suspect.pushed]):
        if _undoes_all(suspect, change, edited, patch):
            where = listed(_source_in(change), MAX_NAMED)
            said = f"it undoes all that {change.name} changed in {where}."
            return Revert(f"This patch is a revert: {said}", is_whole=True)
    for change in suspect.authors_work or filter(None, [suspect.change]):
        paths = sorted(edited.intersection(change.paths))
        files = [_Versions(each, patch) for each in suspect.files(change, paths)]
        if undone := [each for each in files if each.put_back or each.removed]:
            lines = counted(sum(each.put_back or each.removed for each in undone), "line")
            puts_back = any(each.put_back for each in undone)
            said = f"puts back {lines}" if puts_back else f"removes {lines}"
            where = listed([each.path for each in undone], MAX_NAMED)
            sentence = f"This patch reverts part of what {change.name} did: it {said} in {where}."
            return Revert(sentence, puts_lines_back=puts_back)
    return None


class _Versions:
    """One file before the change, after it, and with the patch."""

    def __init__(self, change: FileChange, patch: PatchState) -> None:
        self.path, content = change.path, patch.workspace.read(change.path)
        self._is_restored = content == change.before
        self._old, self._new, self._patched = (
            _code_lines(self.path, each) for each in (change.before, change.after, content)
        )
        old, new, patched = map(Counter, (self._old, self._new, self._patched))
        self._dropped, self._added = old - new, new - old
        self._back, self._gone = self._dropped & (patched - new), self._added & (new - patched)

    @property
    def put_back(self) -> int:
        """How many of the lines that the change replaced or deleted are there again."""
        return self._back.total()

    @property
    def removed(self) -> int:
        """How many of the lines that the change added are gone, with none in their place."""
        return max(min(self._gone.total(), len(self._new) - len(self._patched)), 0)

    @property
    def had_code_changed(self) -> bool:
        return self._old != self._new

    @property
    def is_undone(self) -> bool:
        if self._is_restored or (self.had_code_changed and self._patched == self._old):
            return True
        # A patch that rewrites an added line fixes the author's work, and leaves it there.
        is_plain = self._dropped or (self._added and len(self._patched) <= len(self._old))
        return bool(is_plain) and (self._back, self._gone) == (self._dropped, self._added)


def _undoes_all(suspect: Suspect, change: Change, edited: set[str], patch: PatchState) -> bool:
    """Files in which the author changed only comments or layout need not be put back."""
    source = _source_in(change)

    def versions(*, is_edited: bool) -> Iterator[_Versions]:
        paths = [path for path in source if (path in edited) == is_edited]
        return (_Versions(each, patch) for each in suspect.files(change, paths))

    patched = list(versions(is_edited=True))
    return any(each.is_undone for each in patched) and all(
        each.is_undone or not each.had_code_changed
        for each in chain(patched, versions(is_edited=False))
    )


def _source_in(change: Change) -> list[str]:
    """Its source code. Where it has none, its settings and data; else whatever it has."""
    written = [path for path in _non_test_paths(change) if not is_generated(path, b"")]
    return list(filter(is_source_code, written)) or written or change.paths


def _non_test_paths(change: Change) -> list[str]:
    """Test data and prose are left out too."""
    edits = [Edit(FileChange(path, None, None)) for path in change.paths]
    return [e.path for e in edits if not (e.is_test or e.is_test_data or is_prose(e.path))]


def _code_lines(path: str, content: bytes | None) -> list[_Line]:
    """Its statements, less docstrings, commas and any tests that stand in the file."""
    return [
        tuple((token.kind, token.value) for token in each.tokens if token.text != ",")
        for each in Version(path, content).source_statements
        if not each.tokens[0].text.startswith('"""')
    ]
