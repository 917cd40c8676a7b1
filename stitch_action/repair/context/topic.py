"""Ranks the source by the words that it shares with a failing test, where no change points at the
fault.

Calls lead from a test to far more code than fits in a prompt, and to none through a fixture file
or a table of handlers.
"""

import math
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePosixPath

from stitch_action.languages import is_test_file
from stitch_action.redaction import is_source_code
from stitch_action.repair.context.code_map import CodeMap, FoundDefinition
from stitch_action.repair.context.outline import Definition
from stitch_action.repair.context.snippets import Snippet, SnippetFinder
from stitch_action.repair.context.windows import code_lines

MAX_FILES = 40
MAX_RANKED = 20
BEST, STEP = 1.5, 0.1  # the distance of the best match, and of each next one from the last
BEHIND_THE_RANKED = BEST + STEP * MAX_RANKED
UNCALLED = 10  # the distance of code that no call leads to
WEAK_MATCH = 0.2  # of the best score; such code is shown only if a call leads to it
LONG_LINES, PART_LINES = 60, 30  # a long definition is ranked in parts
_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Za-z][a-z]+")
_NOT_UNDER_TEST = re.compile(r"^(bench(es|marks?)?|examples?|docs?)/|\.(d\.[cm]?ts|pyi)$")
_STEM_LETTERS = 5  # so that "escapes" and "escaped" are one word
# Stems, so "should" has lost its last letter.
_IN_ANY_TEST = {"test", "tests", "spec", "shoul", "when", "with", "the", "not", "is", "to", "for"}


@dataclass(frozen=True)
class Topic:
    """What the failing tests are about."""

    names: str
    files: Sequence[str]  # the tests that fail, and the tests and data that have just changed
    new_lines: str
    code: str

    def weights(self) -> Counter[str]:
        stems = " ".join(PurePosixPath(path).stem for path in self.files)
        texts = ((self.names, 6), (self.new_lines, 2), (stems, 2), (self.code, 1))
        return Counter(term for text, times in texts for term in [*_terms(text)] * times)


@dataclass(frozen=True)
class _Candidate:
    found: FoundDefinition
    distance: float  # by calls
    terms: set[str]
    name: set[str]
    place: set[str]  # its class and its file


def rank_by_topic(finder: SnippetFinder, code: CodeMap, files: Iterable[str], topic: Topic) -> None:
    """The places that the failure names stay first, with the short functions that they call."""
    weights = topic.weights()
    source = [snippet for snippet in finder.snippets if not is_test_file(snippet.path)]
    called = {(snippet.path, snippet.span[0]): snippet.distance for snippet in source}
    candidates = [
        candidate
        for path in _files_to_rank(source, files, weights)
        for candidate in _candidates_in(path, code, called)
    ]
    for snippet in source:
        lines = code_lines(code.lines(snippet.path), snippet.span)
        if not snippet.focus and (snippet.distance > 1 or len(lines) > LONG_LINES):
            snippet.distance = max(snippet.distance, BEHIND_THE_RANKED)
    for rank, found in enumerate(_best_matches(candidates, weights)):
        finder.add(found, BEST + STEP * rank)


def _files_to_rank(
    called: Sequence[Snippet], files: Iterable[str], weights: Mapping[str, int]
) -> list[str]:
    """Those that calls lead to, then those that are named for the topic, then their neighbours."""
    reached = list(dict.fromkeys(snippet.path for snippet in called))
    folders = tuple({posixpath.join(posixpath.dirname(path), "") for path in reached})
    scores = {
        path: sum(weights.get(term, 0) for term in _terms(PurePosixPath(path).stem))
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
    for whole in (each for each in outline.definitions if not outline.members(each)):
        distance = called.get((path, whole.first), UNCALLED)
        name = _terms(whole.name)
        place = _terms(f"{PurePosixPath(path).stem} {whole.owner.name if whole.owner else ''}")
        for part, numbers in _parts(whole, code_lines(lines, (whole.first, whole.last))):
            terms = _terms("\n".join(lines[number - 1] for number in numbers))
            yield _Candidate(FoundDefinition(path, part), distance, terms, name, place)


def _parts(whole: Definition, numbers: list[int]) -> Iterator[tuple[Definition, list[int]]]:
    if len(numbers) <= LONG_LINES:
        yield whole, numbers
        return
    size = math.ceil(len(numbers) / math.ceil(len(numbers) / PART_LINES))
    for start in range(0, len(numbers), size):
        part = numbers[start : start + size]
        yield Definition(whole.name, part[0], part[-1], owner=whole), part


def _best_matches(
    candidates: Sequence[_Candidate], weights: Mapping[str, int]
) -> list[FoundDefinition]:
    """A term counts for more the fewer candidates have it, and most in a candidate's name."""
    counts = Counter(term for each in candidates for term in each.terms | each.place)
    worth = {
        term: weight * math.log((len(candidates) + 1) / counts[term])
        for term, weight in weights.items()
        if counts[term]
    }

    def score(each: _Candidate) -> float:
        terms = (*each.terms, *each.place, *each.name, *each.name)
        return sum(worth.get(term, 0) for term in terms) / (1 + each.distance / UNCALLED)

    best = sorted(candidates, key=score, reverse=True)[:MAX_RANKED]
    return [each.found for each in best if score(each) > WEAK_MATCH * score(best[0])]


def _terms(text: str) -> set[str]:
    """The words of each name, alone and in pairs: `withForceList` then matches `force_list`."""
    terms: set[str] = set()
    for name in set(re.findall(r"[A-Za-z][\w-]*", text)):
        words = [word.lower()[:_STEM_LETTERS] for word in _WORD.findall(name)]
        terms.update(words, map("".join, pairwise(words)))
    return terms - _IN_ANY_TEST
