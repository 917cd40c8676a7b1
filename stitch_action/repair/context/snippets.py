"""Finds the code behind a failure: the places that it names, then what they call, nearest first."""

import difflib
import heapq
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import count

from stitch_action.failures import Diagnosis, FailureInfo
from stitch_action.languages import is_test_file
from stitch_action.languages.frames import places_in
from stitch_action.redaction import is_source_code
from stitch_action.repair.context.code_map import CodeMap, FoundDefinition
from stitch_action.repair.context.names import Names, missing_names
from stitch_action.repair.context.outline import Definition, LineRange
from stitch_action.repair.context.table_rows import TableRows, titles_in_data
from stitch_action.repair.sources import Hit, Sources, is_prose

MAX_VISITS = 300
SMALL_CLASS = 20  # members; those of a larger class are shown only if they are used
MAX_PLACES = 30
MAX_NEAR_TESTS = 3  # many tests mostly fail for one cause
MAX_MENTIONS = 60
MAX_DISTANCE = 12
LONG_TEST_LINES = 60
LINES_BEFORE, LINES_AFTER = 30, 10  # of a long test, around the line that failed
LIKELY_EDIT = 1.95  # the distance of a line to be edited: just behind the change that outdated it
LINES_AROUND_EDIT = 2
_CALLED = re.compile(r"(?i)(?<!\w)(?!assert|expect|test)([a-z_]\w{2,})\(")


@dataclass
class Snippet:
    """Some lines that are worth showing."""

    path: str
    span: LineRange
    distance: float  # from the failure
    focus: list[int] = field(default_factory=list)  # the lines to keep if it has to shrink
    definition: Definition | None = None
    is_header: bool = False  # of a class, whose members are snippets of their own


class SnippetFinder:
    def __init__(self, sources: Sources, code: CodeMap, diagnosis: Diagnosis, cwd: str) -> None:
        self._sources, self._code, self._diagnosis, self._cwd = sources, code, diagnosis, cwd
        self._snippets: dict[tuple[str, LineRange], Snippet] = {}
        self._queue: list[tuple[float, int, Snippet]] = []
        self._order = count()
        self._table_rows = cache(lambda path: TableRows(code.lines(path)))
        self._members: dict[str, float] = {}  # attribute names in use, and how near
        # The members of the classes reached so far, by name, each with its class's distance.
        self._reached: dict[str, list[tuple[FoundDefinition, float]]] = defaultdict(list)
        self._failing_files: set[str] = set()
        self.missing: list[str] = []  # the names that the failure says are missing
        self.mentions: list[Hit] = []  # of those

    @property
    def snippets(self) -> list[Snippet]:
        return sorted(self._snippets.values(), key=lambda snippet: snippet.distance)

    def find(self, evidence: str) -> None:
        """`evidence` is more text that may name places, such as the check's command."""
        failures = self._diagnosis.failures[:MAX_PLACES]
        tests = list(dict.fromkeys(each.test_name.partition("[")[0] for each in failures))
        with_lines = {each.file_path for each in failures if each.line_number}
        for failure in failures:
            is_near = failure.test_name.partition("[")[0] in ("", *tests[:MAX_NEAR_TESTS])
            place = (failure.file_path, failure.line_number)
            if failure.line_number or failure.file_path not in with_lines:
                self.add_place(*place, 0 if is_near else 3, failure.test_name)
        for failure in self._diagnosis.failures[:3]:
            self._find_test(failure.test_name)
            frames = [frame for frame in self._places(failure.stack_trace) if frame[1]]
            for index, (path, line) in enumerate(frames):
                is_at_an_end = index in (0, len(frames) - 1)  # tools list frames in either order
                self.add_place(path, line, 0.5 if is_at_an_end else 1.5)
        for failure in failures:
            self._find_rows(failure)
        for hit in titles_in_data(failures, self._sources):
            self.add_lines(hit.path, hit.line, self._table_rows(hit.path).at(hit.line))
        # The rest of a log also names warnings and passing tests.
        distance = 5 if self._snippets else 0.5
        for path, line in self._places(f"{evidence}\n{self._diagnosis.excerpt}"):
            if line or not any(snippet.path == path for snippet in self._snippets.values()):
                self.add_place(path, line, distance + (3 if is_prose(path) else 0))
        places = self.snippets
        self._failing_files = {place.path for place in places}
        self._find_missing_names(places)
        self._walk()
        if self._diagnosis.error_type not in ("lint", "format"):
            self._search_for_callees(places[:3])
            self._walk()

    def add_place(self, path: str, line: int, distance: float, test: str = "") -> None:
        lines, outline = self._code.lines(path), self._code.outline(path)
        if not lines:
            return
        title = re.split(r"::|#| [>\u203a] ", test.partition("[")[0])[-1].strip()
        tests = outline.named(title) or outline.named(re.split(r"[./ ]", title)[0])
        tests = tests or outline.named(title.partition("(")[0].rpartition(".")[2])
        line = min(line, len(lines))
        if tests:
            self.add(FoundDefinition(path, tests[0]), distance)
            span = (tests[0].first, tests[0].last)
            is_long = span[1] - span[0] > LONG_TEST_LINES
            if is_long and (row := self._table_rows(path).of_case(test, span)):
                self._put(Snippet(path, row, distance))
        if line and (definition := outline.around(line)) and not outline.members(definition):
            self.add(FoundDefinition(path, definition), distance, line)
        elif line:
            self._put(
                Snippet(path, (max(line - 8, 1), min(line + 8, len(lines))), distance, [line])
            )
        elif not tests:
            self._put(Snippet(path, (1, len(lines)), distance + 1.5))

    def _find_rows(self, failure: FailureInfo) -> None:
        """A test that loops over a table fails far from the row that holds its expectation."""
        path = failure.file_path
        if failure.test_name and is_test_file(path):
            for line, row in self._table_rows(path).with_values_of(failure):
                self.add_lines(path, line, row)

    def add_lines(self, path: str, line: int, row: LineRange | None = None) -> None:
        """Just enough around a line to edit it. What it calls is not followed."""
        near = (line - LINES_AROUND_EDIT, line + LINES_AROUND_EDIT, *(row or ()))
        span = (max(min(near), 1), min(max(near), len(self._code.lines(path))))
        self._snippets.setdefault((path, span), Snippet(path, span, LIKELY_EDIT, [line]))

    def _find_test(self, test: str) -> None:
        """Go and Rust report the line of a shared helper, or of a library, or none."""
        found = re.fullmatch(r"(?:\w+::)*(\w+)(?:/\S*)?", test)
        shown = (one.definition.name for one in self._snippets.values() if one.definition)
        if found and (name := found[1]) not in shown:
            hits = self._sources.search("-E", "-e", rf"(fn|func) {name}\(", limit=10)
            self._add_definitions(hits, [name], 0)

    def _places(self, text: str) -> list[tuple[str, int]]:
        """The lines of the repository that `text` names. Line 0 stands for a whole file."""
        found = []
        for frame in list(dict.fromkeys(places_in(text)))[:300]:
            path = self._sources.index.resolve(frame.path, self._cwd)
            if not path and frame.package:  # a file need not lie in its package's folder
                path = self._sources.index.resolve(posixpath.basename(frame.path), self._cwd)
            found += [(path, frame.line)] if path else []
        return list(dict.fromkeys(found))[:MAX_PLACES]

    def add(self, found: FoundDefinition, distance: float, line: int = 0) -> None:
        definition = found.definition
        members = self._code.outline(found.path).members(definition)
        last = max(members[0].first - 1, definition.first) if members else definition.last
        focus = [line] if line else []
        self._put(
            Snippet(
                found.path, (definition.first, last), distance, focus, definition, bool(members)
            )
        )

    def _put(self, snippet: Snippet) -> None:
        known = self._snippets.get((snippet.path, snippet.span))
        if snippet.distance > MAX_DISTANCE:
            return
        if known:
            known.focus += [line for line in snippet.focus if line not in known.focus]
            if known.distance <= snippet.distance:
                return
            known.distance, snippet = snippet.distance, known
        self._snippets[snippet.path, snippet.span] = snippet
        heapq.heappush(self._queue, (snippet.distance, next(self._order), snippet))

    def _walk(self) -> None:
        visits = 0
        while self._queue and visits < MAX_VISITS:
            distance, _, snippet = heapq.heappop(self._queue)
            if distance == snippet.distance:
                self._visit(snippet)
                visits += 1

    def _visit(self, snippet: Snippet) -> None:
        lines = self._code.lines(snippet.path)
        first, last = snippet.span
        for line in snippet.focus:  # what the failing line itself calls is nearest
            self._follow_names(snippet, lines[line - 1], snippet.distance + 1)
        if snippet.focus and is_test_file(snippet.path) and last - first > LONG_TEST_LINES:
            # Most of a long test is other cases.
            first = max(first, min(snippet.focus) - LINES_BEFORE)
            last = min(last, max(snippet.focus) + LINES_AFTER)
        self._follow_names(snippet, "\n".join(lines[first - 1 : last]), snippet.distance + 2)
        definition, outline = snippet.definition, self._code.outline(snippet.path)
        members = outline.members(definition) if definition else []
        own_name = definition.name if definition else ""
        constructors = (own_name, *self._code.language(snippet.path).constructors)
        for member in members:
            name = member.name.strip("$?!")
            self._reached[name].append((FoundDefinition(snippet.path, member), snippet.distance))
            if name in self._members:
                near = max(self._members[name], snippet.distance)
            elif name in constructors:
                near = snippet.distance + 1
            elif len(members) <= SMALL_CLASS and not is_test_file(snippet.path):
                near = snippet.distance + 7
            else:
                continue
            self.add(FoundDefinition(snippet.path, member), near)
        if definition and definition.owner:
            self.add(FoundDefinition(snippet.path, definition.owner), snippet.distance + 2)
            for hook in outline.members(definition.owner):
                if hook.is_set_up:
                    self.add(FoundDefinition(snippet.path, hook), snippet.distance + 2)

    def _follow_names(self, snippet: Snippet, text: str, distance: float) -> None:
        code, names = self._code, Names(text, self._code.language(snippet.path))
        for qualifier, name in [*(("", name) for name in names.bare), *names.qualified]:
            for found in code.look_up(snippet.path, name, qualifier):
                if not _is_in_another_test(found, snippet):
                    self.add(found, distance)
        for name in names.members:
            self._use_member(name, distance)
            # With no types to go by, a member of that name is the likelier the fewer there are.
            same_name = code.members_named(name)
            for found in same_name if len(same_name) <= 12 else ():
                self.add(found, distance + min(len(same_name) - 0.5, 4))
        for name in names.implicit:
            self._use_member(name, distance + 1)

    def _use_member(self, name: str, distance: float) -> None:
        self._members[name] = min(self._members.get(name, distance), distance)
        for found, distance_of_class in self._reached[name]:
            self.add(found, max(distance, distance_of_class))

    def _find_missing_names(self, places: Sequence[Snippet]) -> None:
        """A name that isn't where it was has moved, or has been given a similar one."""
        messages = "\n".join(failure.error_message for failure in self._diagnosis.failures[:10])
        self.missing = names = missing_names(messages or self._diagnosis.excerpt)[:4]
        if not names:
            return
        hits = self._sources.search_words(names, limit=MAX_MENTIONS)
        self.mentions = [hit for hit in hits if is_source_code(hit.path)]
        self._add_definitions(hits, names, 1)
        for name in names:
            files = dict.fromkeys(
                file for place in places for file in self._files_to_search(place, name)
            )
            candidates = {
                each.name: FoundDefinition(file, each)
                for file in files
                for each in self._code.outline(file).definitions
                if each.name != name
            }
            for rank, close in enumerate(difflib.get_close_matches(name, candidates, 3, 0.4)):
                self.add(candidates[close], 1 + rank)

    def _files_to_search(self, place: Snippet, name: str) -> Iterator[str]:
        code, path = self._code, place.path
        yield path
        text = "\n".join(code.lines(path)[place.span[0] - 1 : place.span[1]])[:20_000]
        for word in dict.fromkeys([name, *re.findall(r"[\w$]+", text)]):
            yield from code.module_files(path, word) or code.imported_files(path, word)
            yield from code.neighbours(path, word)

    def _search_for_callees(self, places: Sequence[Snippet]) -> None:
        """Looks in the whole repository for the called names that imports did not lead to."""
        leads_nowhere = {one.path for one in self.snippets} <= self._failing_files
        found = {one.definition.name for one in self.snippets if one.definition}
        names: list[str] = []
        for place in places:
            if leads_nowhere or not self._code.language(place.path).keeps_names_in_file:
                lines = self._code.lines(place.path)[place.span[0] - 1 : place.span[1]]
                names += _CALLED.findall("\n".join(lines[:200]))
        names = [name for name in dict.fromkeys(names) if leads_nowhere or name not in found][:20]
        if names:
            pattern = rf"^\s*(\S+ +){{1,6}}[*&]?({'|'.join(names)})\b[^;]*(=>.*)?$"
            hits = self._sources.search("-E", "-e", pattern, limit=60)
            self._add_definitions(hits, names, 2 if leads_nowhere else 4)

    def _add_definitions(self, hits: Sequence[Hit], names: Sequence[str], distance: float) -> None:
        paths = dict.fromkeys(hit.path for hit in hits)
        for name in names:
            found = [
                FoundDefinition(p, each)
                for p in paths
                for each in self._code.outline(p).named(name)
            ]
            for each in found[:3]:
                self.add(each, distance)


def _is_in_another_test(found: FoundDefinition, user: Snippet) -> bool:
    """Each `describe` block of a file may have a variable of the same name."""
    owner = found.definition.owner
    is_beside = found.path == user.path and is_test_file(user.path)
    return is_beside and owner is not None and not owner.first <= user.span[0] <= owner.last
