"""What the failing tests are about, as words that code can be matched against."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import PurePosixPath

_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Za-z][a-z]+")
_STEM_LETTERS = 5  # so that "escapes" and "escaped" are one word
# Stems, so "should" has lost its last letter.
_IN_ANY_TEST = {"test", "tests", "spec", "shoul", "when", "with", "the", "not", "is", "to", "for"}


@dataclass(frozen=True)
class Topic:
    names: str
    files: Sequence[str]  # the tests that fail, and the tests and data that have just changed
    new_lines: str
    code: str

    @cached_property
    def weights(self) -> Counter[str]:
        stems = " ".join(PurePosixPath(path).stem for path in self.files)
        texts = ((self.names, 6), (self.new_lines, 2), (stems, 2), (self.code, 1))
        return Counter(term for text, times in texts for term in [*terms_of(text)] * times)

    def worth_among(self, texts: Collection[Iterable[str]]) -> dict[str, float]:
        """A term counts for more the fewer of these texts have it."""
        counts = Counter(term for terms in texts for term in terms)
        return {
            term: weight * math.log((len(texts) + 1) / counts[term])
            for term, weight in self.weights.items()
            if counts[term]
        }


def terms_of(text: str) -> set[str]:
    """The words of each name, alone and in pairs: `withForceList` then matches `force_list`."""
    terms: set[str] = set()
    for name in set(re.findall(r"[A-Za-z][\w-]*", text)):
        words = [word.lower()[:_STEM_LETTERS] for word in _WORD.findall(name)]
        terms.update(words, map("".join, pairwise(words)))
    return terms - _IN_ANY_TEST
