"""Ranks the source by how likely it is to hold the fault, where no change points at that.

Calls lead from a test to far more code than fits in a prompt, and to none through a fixture file
or a table of handlers.
"""

import math
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from stitch_action.languages import is_test_file
from stitch_action.redaction import is_source_code
from stitch_action.repair.context.code_map import CodeMap, FoundDefinition
from stitch_action.repair.context.outline import Definition
from stitch_action.repair.context.snippets import Snippet, SnippetFinder
from stitch_action.repair.context.topic import Topic, terms_of
from stitch_action.repair.context.windows import code_lines

MAX_FILES = 40
MAX_RANKED = 20
BEST, STEP = 1.5, 0.1  # the distance of the likeliest, and of each next one from the last
BEHIND_THE_RANKED = BEST + STEP * MAX_RANKED
UNCALLED = 10  # the distance of code that no call leads to
MAX_HOPS = 6
UNLIKELY = 6.0  # a score this far below the best is shown only if a call leads to it
LONG_LINES, PART_LINES, MAX_PARTS = 60, 30, 3  # a long definition may be shown in parts
PARTS_WAIT = 3  # ranks, since a model often asks for the rest of what is cut
_NOT_UNDER_TEST = re.compile(r"^(bench(es|marks?)?|examples?|docs?)/|\.(d\.[cm]?ts|pyi)$")
_IDENTIFIER = re.compile(r"[\w$]+")


@dataclass
class _Candidate:
    found: FoundDefinition
    numbers: list[int]  # of its lines of code
    text: str  # of those
    distance: float  # by calls
    comments: set[str]

    def __post_init__(self) -> None:
        path, definition = self.found.path, self.found.definition
        self.name = definition.name
        self.terms = terms_of(self.text)
        self.uses = set(_IDENTIFIER.findall(self.text)) - {self.name}
        owner = definition.owner.name if definition.owner else ""
        self.place = terms_of(f"{PurePosixPath(path).stem} {owner}")


def rank_source(finder: SnippetFinder, code: CodeMap, files: Iterable[str], topic: Topic) -> None:
    """The places that the failure names stay first, with the short functions that they call."""
    source = [snippet for snippet in finder.snippets if not is_test_file(snippet.path)]
    called = {(snippet.path, snippet.span[0]): snippet.distance for snippet in source}
    candidates = [
        candidate
        for path in _files_to_rank(source, files, topic.weights)
        for candidate in _candidates_in(path, code, called)
    ]
    for snippet in source:
        lines = code_lines(code.lines(snippet.path), snippet.span)
        if not snippet.focus and (snippet.distance > 1 or len(lines) > LONG_LINES):
            snippet.distance = max(snippet.distance, BEHIND_THE_RANKED)
    worth = topic.worth_among([each.terms | each.place for each in candidates])
    scored = zip(_scores(candidates, topic, worth), candidates, strict=True)
    best = sorted(scored, key=lambda pair: -pair[0])[:MAX_RANKED]
    for rank, (score, each) in enumerate(best):
        if score > best[0][0] - UNLIKELY:
            finder.add(each.found, BEST + STEP * rank)
            for part in _best_parts(each, code, worth):
                finder.add(part, BEST + STEP * (rank + PARTS_WAIT))


def _files_to_rank(
    called: Sequence[Snippet], files: Iterable[str], weights: Mapping[str, int]
) -> list[str]:
    """Those that calls lead to, then those that are named for the topic, then their neighbours."""
    reached = list(dict.fromkeys(snippet.path for snippet in called))
    folders = tuple({posixpath.join(posixpath.dirname(path), "") for path in reached})
    scores = {
        path: _sum(terms_of(PurePosixPath(path).stem), weights)
        for path in files
        if is_source_code(path) and not _NOT_UNDER_TEST.search(path)
    }
    near = (path for path, score in scores.items() if score or path.startswith(folders))
    others = sorted(near, key=lambda path: (-scores[path], path.count("/"), path))
    paths = dict.fromkeys([*reached[: MAX_FILES // 2], *others])
    return [path for path in paths if not is_test_file(path)][:MAX_FILES]


def _candidates_in(
    path: str, code: CodeMap, called: Mapping[tuple[str, int], float]
) -> Iterator[_Candidate]:
    outline, lines = code.outline(path), code.lines(path)
    for each in outline.definitions:
        numbers = [] if outline.members(each) else code_lines(lines, (each.first, each.last))
        if numbers:
            others = set(range(each.first, min(each.last, len(lines)) + 1)).difference(numbers)
            distance = min(called.get((path, each.first), UNCALLED), UNCALLED)
            text, comments = _text(lines, numbers), terms_of(_text(lines, others))
            yield _Candidate(FoundDefinition(path, each), numbers, text, distance, comments)


def _scores(
    candidates: Sequence[_Candidate], topic: Topic, worth: Mapping[str, float]
) -> Iterator[float]:
    """The log odds that a fix changes each, for the room that it takes. The weights come from a
    regression on 126 real fixes, in which the odds grew about in step with the size."""
    matches = _shares(
        _sum([*each.terms, *each.place, *[*terms_of(each.name)] * 2], worth)
        / (1 + each.distance / UNCALLED)
        for each in candidates
    )
    places = _shares(_sum(each.place, worth) for each in candidates)
    comments = _shares(_sum(each.comments - each.terms, worth) for each in candidates)
    namesakes = Counter(each.name for each in candidates)
    users = defaultdict[str, list[float]](list)  # of each name, by how well they match
    for each, match in zip(candidates, matches, strict=True):
        for name in each.uses & namesakes.keys():
            users[name].append(match)
    hops = _hops(candidates, topic)
    for each, match, place, comment in zip(candidates, matches, places, comments, strict=True):
        own_users, share = users[each.name], 1 / namesakes[each.name]
        yield (
            3.0 * match
            + 1.6 * place
            + 1.1 * comment
            + 1.9 * max(own_users, default=0) * math.sqrt(share)
            + 1.6 * ("(" in each.text)  # it is more than a declaration
            - 0.9 * math.log1p(len(own_users) * share)  # what much code uses is well tried
            - 1.7 * hops.get(each.name, MAX_HOPS) / MAX_HOPS
        )


def _hops(candidates: Sequence[_Candidate], topic: Topic) -> dict[str, int]:
    """How many definitions lie between the tests and each name, going by names alone."""
    uses = defaultdict[str, set[str]](set)
    for each in candidates:
        uses[each.name] |= each.uses
    names = set(_IDENTIFIER.findall(f"{topic.code}\n{topic.new_lines}"))
    names.update(each.name for each in candidates if each.distance <= 2)
    hops: dict[str, int] = {}
    for hop in range(MAX_HOPS):
        new = (names & uses.keys()) - hops.keys()
        hops |= dict.fromkeys(new, hop)
        names = {name for user in new for name in uses[user]}
    return hops


def _best_parts(
    whole: _Candidate, code: CodeMap, worth: Mapping[str, float]
) -> list[FoundDefinition]:
    """For when all of it does not fit."""
    path, owner, numbers = whole.found.path, whole.found.definition, whole.numbers
    if len(numbers) <= LONG_LINES:
        return []
    size = math.ceil(len(numbers) / math.ceil(len(numbers) / PART_LINES))
    parts = [numbers[start : start + size] for start in range(0, len(numbers), size)]
    parts.sort(key=lambda part: -_sum(terms_of(_text(code.lines(path), part)), worth))
    return [
        FoundDefinition(path, Definition(owner.name, part[0], part[-1], owner))
        for part in parts[:MAX_PARTS]
    ]


def _text(lines: Sequence[str], numbers: Iterable[int]) -> str:
    return "\n".join(lines[number - 1] for number in numbers)


def _sum(terms: Iterable[str], worth: Mapping[str, float]) -> float:
    return sum(worth.get(term, 0) for term in terms)


def _shares(values: Iterable[float]) -> list[float]:
    """Each as a share of the greatest."""
    listed = list(values)
    greatest = max(listed, default=0) or 1
    return [value / greatest for value in listed]
