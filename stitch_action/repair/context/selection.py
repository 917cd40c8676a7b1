"""Fills a prompt with the code and the changes that lie nearest to the failure."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from stitch_action.failures import Diagnosis
from stitch_action.guard import is_generated
from stitch_action.languages import is_test_file
from stitch_action.repair.context.callers import callers
from stitch_action.repair.context.hunks import Hunk, changed_files
from stitch_action.repair.context.ranking import ESSENTIAL, Ranking
from stitch_action.repair.context.snippets import Snippet
from stitch_action.repair.context.windows import file_section, import_lines, views_of
from stitch_action.repair.sources import Sources, is_prose
from stitch_action.repair.suspect import Suspect
from stitch_action.repair.task import Section
from stitch_action.text import listed

MAX_BYTES = 40_000
FEW_MENTIONS = 12
# Where the fault may be anywhere, the nearest code gets more room: a second request costs more.
# With a reply and a second opinion, such a prompt should still take under 4,000 tokens.
EXTRA_BYTES, EXTRA_CANDIDATES = 4300, 25
IMPORTS_DISTANCE, WHOLE_FILE_DISTANCE = 2.0, 4.0  # for a test file that is out of date
SHORT_FILE_BYTES = 7000
_SECTION_BYTES = 70  # its tags, less the path
_MARK_BYTES = 20


class _Candidate(NamedTuple):
    distance: float
    take: Callable[[int], int | None]  # given the room, returns the size; None if it does not fit
    may_be_outdated: bool = False  # a failing part of a test, which a patch may have to update


class Selection:
    def __init__(
        self, sources: Sources, diagnosis: Diagnosis, suspect: Suspect, cwd: str, evidence: str
    ) -> None:
        self._sources, self._suspect = sources, suspect
        self._title = f"what {suspect.change.name} changed" if suspect.change else ""
        self._ranking = Ranking(sources, diagnosis, suspect, cwd, evidence)
        self._code, self._finder = self._ranking.code, self._ranking.finder
        self.tests_are_brief = self._ranking.tests_are_brief
        self._is_first = True
        self._shown: dict[str, set[int]] = defaultdict(set)
        self._shown_hunks: set[Hunk] = set()
        self._new_lines: dict[str, set[int]] = defaultdict(set)
        self._new_hunks: dict[Hunk, str] = {}  # as each is shown

    @property
    def places(self) -> list[tuple[str, int]]:
        """The lines that were shown, nearest to the failure first."""
        near = [
            (snippet.path, line)
            for snippet in self._finder.snippets
            for line in (*snippet.focus, *range(snippet.span[0], snippet.span[1] + 1))
            if line in self._shown[snippet.path]
        ]
        rest = [(path, line) for path, lines in self._shown.items() for line in sorted(lines)]
        changed = [(hunk.path, line) for hunk in self._shown_hunks for line in hunk.changed]
        return list(dict.fromkeys([*near, *sorted(changed), *rest]))

    def overview(self) -> list[Section]:
        """Short pointers to what a model may want to READ."""
        ranking, sources = self._ranking, self._sources
        if ranking.is_long_lines:
            return []
        sections = callers(sources, ranking)
        if mentions := self._finder.mentions[: None if ranking.is_rename else FEW_MENTIONS]:
            rows = (f"{hit.path}:{hit.line}: {hit.text.strip()[:120]}" for hit in mentions)
            sections.append(Section("where the missing name occurs", "\n".join(rows)))
            sources.sent.update(hit.path for hit in mentions)
        paths = [p for p in changed_files(self._suspect, ranking.reached) if not is_prose(p)]
        if set(paths) - {hunk.path for hunk in ranking.hunks} or len(paths) > 2:
            sections.append(Section(f"{self._title}: files", listed(paths, 8, "\n")))
        if not ranking.reached:
            files = sorted(sources.files, key=lambda path: (is_prose(path), path.count("/"), path))
            sections.append(Section("some of the repository's files", "\n".join(files[:40])))
        return sections

    def take(self, room: int) -> list[Section]:
        """As much as fits in `room` bytes of what has not been shown yet. The first call stays
        near the failure, however much room there is."""
        self._new_lines, self._new_hunks = defaultdict(set), {}
        used, may_grow = 0, self._is_first and not self._ranking.has_small_cause
        candidates = sorted(self._candidates(), key=lambda each: each.distance)
        for rank, (distance, take, may_be_outdated) in enumerate(candidates):
            grows = (may_grow and rank < EXTRA_CANDIDATES) or (self._is_first and may_be_outdated)
            size = take(room + EXTRA_BYTES * grows - used)
            if size is None and distance <= ESSENTIAL:
                size = take(min(MAX_BYTES - used, 800)) or take(min(MAX_BYTES - used, 6000))
            used += size or 0
        self._is_first = False
        code, new = self._code, {path: lines for path, lines in self._new_lines.items() if lines}
        sections = [file_section(path, code.lines(path), lines) for path, lines in new.items()]
        if self._new_hunks:
            sections.append(Section(self._title, "\n".join(self._new_hunks.values())))
        self._sources.sent.update(new, (hunk.path for hunk in self._new_hunks))
        return sections

    def _candidates(self) -> Iterator[_Candidate]:
        ranking, reach = self._ranking, self._ranking.reach(is_first=self._is_first)
        if ranking.is_long_lines and self._is_first:
            for snippet in (each for each in self._finder.snippets if not each.distance):
                yield _Candidate(0, partial(self._take_lines, snippet.path, set(snippet.focus)))
            return
        nearest: dict[str, float] = {}
        for snippet in (each for each in self._finder.snippets if each.distance <= reach):
            head = "\n".join(self._code.lines(snippet.path)[:12]).encode(errors="replace")
            if snippet.is_header and snippet.distance > 2:
                continue  # its first line comes with any of its members
            if snippet.focus or not is_generated(snippet.path, head):
                nearest.setdefault(snippet.path, snippet.distance)
                fails = is_test_file(snippet.path) and bool(snippet.focus or not snippet.distance)
                take = partial(self._take_snippet, snippet)
                yield _Candidate(snippet.distance, take, fails and not self.tests_are_brief)
        for path, near in nearest.items():
            # Many a fix for a type error or a missing name needs one more import.
            is_needed = near < ESSENTIAL and (ranking.is_local or self._finder.mentions)
            is_long = len(import_lines(path, self._code)) > 4
            distance = ESSENTIAL if is_needed else near + (7 if is_long else 2.2)
            if distance <= reach:
                yield _Candidate(distance, partial(self._take_imports, path))
        for each in ranking.better_whole:
            take = partial(self._take_lines, each.path, set(range(each.span[0], each.span[1] + 1)))
            is_outdated = each.path in ranking.outdated_files
            yield _Candidate(WHOLE_FILE_DISTANCE + each.distance, take, is_outdated)
        for path in ranking.outdated_files:
            yield _Candidate(
                IMPORTS_DISTANCE, partial(self._take_imports, path), may_be_outdated=True
            )
            yield _Candidate(
                WHOLE_FILE_DISTANCE, partial(self._take_short_file, path), may_be_outdated=True
            )
        for hunk, distance in ranking.hunks.items():
            if distance <= max(reach, 3.5):
                yield _Candidate(distance, partial(self._take_hunk, hunk))

    def _take_snippet(self, snippet: Snippet, room: int) -> int | None:
        is_brief = self._ranking.is_local or (self.tests_are_brief and is_test_file(snippet.path))
        views = views_of(
            snippet,
            self._code,
            is_brief=is_brief and self._is_first,
            is_ranked=self.tests_are_brief and self._is_first and not is_test_file(snippet.path),
        )
        sizes = (self._take_lines(snippet.path, view, room) for view in views)
        return next((size for size in sizes if size is not None), None)

    def _take_imports(self, path: str, room: int) -> int | None:
        return (
            self._take_lines(path, import_lines(path, self._code), room) if self._shown[path] else 0
        )

    def _take_short_file(self, path: str, room: int) -> int | None:
        whole = set(range(1, len(self._code.lines(path)) + 1))
        return self._take_lines(path, whole, min(room, SHORT_FILE_BYTES))

    def _take_lines(self, path: str, numbers: set[int], room: int) -> int | None:
        new, lines = numbers - self._shown[path], self._code.lines(path)
        size = sum(min(request_bytes(lines[number - 1]), 2500) for number in new)
        size += sum(_MARK_BYTES for number in new if number - 1 not in new)
        size += _SECTION_BYTES + len(path) if new and not self._new_lines[path] else 0
        if size > max(room, 0):
            return None
        self._shown[path] |= new
        self._new_lines[path] |= new
        return size

    def _take_hunk(self, hunk: Hunk, room: int) -> int | None:
        text = hunk.text
        lines = self._code.lines(hunk.path)
        unseen = set(hunk.changed) - self._shown[hunk.path]
        if hunk.only_adds and not any("".join(lines[n - 1 : n]).strip() for n in unseen):
            text = f"@@ {hunk.path}: lines {hunk.changed[0]}-{hunk.changed[-1]} are new"
        size = request_bytes(text) + (0 if self._new_hunks else _SECTION_BYTES)
        if hunk in self._shown_hunks or size > room:
            return None
        self._shown_hunks.add(hunk)
        self._new_hunks[hunk] = text
        return size


def request_bytes(text: str) -> int:
    """How much of a request's body the text takes."""
    return len(json.dumps(text))
