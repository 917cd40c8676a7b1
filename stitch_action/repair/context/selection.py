"""Fills a prompt with the code and the changes that lie nearest to the failure."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial

from stitch_action.failures import Diagnosis
from stitch_action.guard import is_generated
from stitch_action.repair.context.code_map import CodeMap
from stitch_action.repair.context.hunks import Hunk, changed_files, hunks_of
from stitch_action.repair.context.snippets import Snippet, SnippetFinder
from stitch_action.repair.context.windows import file_section, import_lines, views_of
from stitch_action.repair.sources import Sources
from stitch_action.repair.suspect import Suspect, is_prose
from stitch_action.repair.task import Section

# What lies this near is shown even when the prompt has to grow for it.
ESSENTIAL = 1.0
MAX_BYTES = 40_000
_SECTION_BYTES = 70  # its tags, less the path
_MARK_BYTES = 20


class Selection:
    def __init__(
        self, sources: Sources, diagnosis: Diagnosis, suspect: Suspect, cwd: str, evidence: str
    ) -> None:
        self._sources = sources
        self._title = f"what {suspect.change.name} changed" if suspect.change else ""
        self._code = CodeMap(sources)
        self._finder = SnippetFinder(sources, self._code, diagnosis, cwd)
        self._finder.find(evidence)
        self._shown: dict[str, set[int]] = defaultdict(set)
        self._shown_hunks: set[Hunk] = set()
        self._new_lines: dict[str, set[int]] = defaultdict(set)
        self._new_hunks: list[Hunk] = []
        reached = {snippet.path for snippet in self._finder.snippets}
        self._changed = [path for path in changed_files(suspect, reached) if not is_prose(path)]
        hunks = hunks_of(suspect, sources, reached)
        self._hunks = {hunk: self._distance_of(hunk) for hunk in hunks}
        self._imports_matter = bool(self._finder.mentions) or diagnosis.error_type.is_light
        # A linter's complaint is fixed where it stands.
        self._max_distance = 2.5 if diagnosis.error_type in ("lint", "format") else 100
        if any(failure.error_type == "SyntaxError" for failure in diagnosis.failures):
            self._max_distance = 1.2  # so is a syntax error, whatever could not import it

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
        changed = [(hunk.path, line) for hunk in self._shown_hunks for line in hunk.lines]
        return list(dict.fromkeys([*near, *sorted(changed), *rest]))

    def overview(self) -> list[Section]:
        """Short pointers to what a model may want to READ."""
        sections = []
        if mentions := self._finder.mentions:
            rows = (f"{hit.path}:{hit.line}: {hit.text.strip()[:120]}" for hit in mentions)
            sections.append(Section("where the missing name occurs", "\n".join(rows)))
            self._sources.sent.update(hit.path for hit in mentions)
        paths = self._changed
        if set(paths) - {hunk.path for hunk in self._hunks} or len(paths) > 2:
            more = [f"and {len(paths) - 8} more"] if len(paths) > 8 else []
            sections.append(Section(f"{self._title}: files", "\n".join(paths[:8] + more)))
        if not self._finder.snippets:
            nearest_first = sorted(self._sources.files, key=lambda path: (path.count("/"), path))
            sections.append(
                Section("some of the repository's files", "\n".join(nearest_first[:40]))
            )
        return sections

    def take(self, room: int) -> list[Section]:
        """As much as fits in `room` bytes of what has not been shown yet."""
        self._new_lines, self._new_hunks = defaultdict(set), []
        used = 0
        for distance, take in sorted(self._candidates(), key=lambda pair: pair[0]):
            if distance > self._max_distance:
                break
            size = take(room - used)
            if size is None and distance <= ESSENTIAL:
                size = take(min(MAX_BYTES - used, 800)) or take(min(MAX_BYTES - used, 6000))
            used += size or 0
        code, new = self._code, {path: lines for path, lines in self._new_lines.items() if lines}
        sections = [file_section(path, code.lines(path), lines) for path, lines in new.items()]
        if self._new_hunks:
            sections.append(Section(self._title, "\n".join(h.text for h in self._new_hunks)))
        self._sources.sent.update(new, (hunk.path for hunk in self._new_hunks))
        return sections

    def _distance_of(self, hunk: Hunk) -> float:
        """Code that the failure reaches, and that has just changed, is the likeliest cause."""
        snippets = [snippet for snippet in self._finder.snippets if snippet.path == hunk.path]
        touched = [
            p for p in snippets if p.span[0] <= hunk.lines[-1] and hunk.lines[0] <= p.span[1]
        ]
        is_small = len(self._changed) <= 3 and len(hunk.lines) <= 10
        for snippet in touched:
            snippet.distance = min(snippet.distance, ESSENTIAL if is_small else 1.8)
            snippet.focus = snippet.focus or [max(hunk.lines[0], snippet.span[0])]
        if touched:
            return 1.2 if is_small else 3
        if hunk.path not in {hit.path for hit in self._finder.mentions} and not snippets:
            if is_prose(hunk.path):
                return float("inf")
            return 3.5 if is_small else 9
        return 1.9 if is_small or self._finder.mentions else 5

    def _candidates(self) -> Iterable[tuple[float, Callable[[int], int | None]]]:
        nearest: dict[str, float] = {}
        for snippet in self._finder.snippets:
            head = "\n".join(self._code.lines(snippet.path)[:12]).encode(errors="replace")
            if snippet.is_header and snippet.distance > 2:
                continue  # its first line comes with any of its members
            if snippet.focus or not is_generated(snippet.path, head):
                nearest.setdefault(snippet.path, snippet.distance)
                yield snippet.distance, partial(self._take_snippet, snippet)
        for path, distance in nearest.items():
            is_long = len(import_lines(path, self._code)) > 4 and not self._imports_matter
            yield distance + (7 if is_long else 2.2), partial(self._take_imports, path)
        for hunk, distance in self._hunks.items():
            yield distance, partial(self._take_hunk, hunk)

    def _take_snippet(self, snippet: Snippet, room: int) -> int | None:
        sizes = (
            self._take_lines(snippet.path, view, room) for view in views_of(snippet, self._code)
        )
        return next((size for size in sizes if size is not None), None)

    def _take_imports(self, path: str, room: int) -> int | None:
        return (
            self._take_lines(path, import_lines(path, self._code), room) if self._shown[path] else 0
        )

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
        size = request_bytes(hunk.text) + (0 if self._new_hunks else _SECTION_BYTES)
        if hunk in self._shown_hunks or size > room:
            return None
        self._shown_hunks.add(hunk)
        self._new_hunks.append(hunk)
        return size


def request_bytes(text: str) -> int:
    """How much of a request's body the text takes."""
    return len(json.dumps(text))
