"""Regular expressions for untrusted text. RE2 takes linear time whatever the pattern."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, Generic, TypeVar

import re2

Label = TypeVar("Label")
Groups = dict[str, str]

_DFA_BYTES = 16 << 20
_BATCH = 16  # lines


@cache
def _compiled(pattern: str) -> Any:
    """For UTF-8 bytes: given text, the library spends most of its time converting offsets."""
    return re2.compile(f"(?m){pattern}".encode())


@cache
def _group_names(pattern: str) -> list[str]:
    """In order. Alternatives may share a name, of which RE2's own index keeps only the first."""
    return [rest.partition(">")[0] for rest in pattern.split("(?P<")[1:]]


def matches(pattern: str, text: str) -> bool:
    return _compiled(pattern).search(_encoded(text)) is not None


def find_all(pattern: str, text: str) -> Iterator[Groups]:
    """The named groups of each match, less those that took no part."""
    return (_groups(pattern, match) for match in _compiled(pattern).finditer(_encoded(text)))


def find(pattern: str, text: str) -> Groups | None:
    match = _compiled(pattern).search(_encoded(text))
    return _groups(pattern, match) if match else None


def _groups(pattern: str, match: Any) -> Groups:
    pairs = zip(_group_names(pattern), match.groups(), strict=True)
    return {name: value.decode() for name, value in pairs if value}


def replace(pattern: str, replacement: str, text: str) -> str:
    return str(_compiled(pattern).sub(replacement.encode(), _encoded(text)).decode())


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def searcher(request: str) -> Callable[[str], object]:
    """A search for what a model wrote, as a pattern or as plain text. Lower case matches both."""
    options = re2.Options()
    options.log_errors, options.case_sensitive = False, not request.islower()
    literal = re2.escape(request)
    try:
        compiled = re2.compile(f"(?m){literal}|{request}", options)
    except re2.error:
        compiled = re2.compile(literal, options)
    search: Callable[[str], object] = compiled.search
    return search


class PatternSet(Generic[Label]):
    """Many patterns, each for one line, all tried in one pass over the text."""

    def __init__(self, labelled: Iterable[tuple[str, Label]]) -> None:
        options = re2.Options()
        options.max_mem = _DFA_BYTES
        options.never_nl = True  # a match that may span lines multiplies the automaton's states
        self._set = re2.Set.SearchSet(options)
        self._labels: list[Label] = []
        for pattern, label in labelled:
            self._set.Add(f"(?m){pattern}")
            self._labels.append(label)
        self._set.Compile()

    def labels(self, text: str | bytes) -> list[Label]:
        """The labels of the patterns that occur in `text`, in the order they were given."""
        found = self._set.Match(text)
        return [self._labels[index] for index in sorted(found)] if found else []

    def labelled(self, lines: Sequence[bytes]) -> Iterator[tuple[int, list[Label]]]:
        """The number of each line that has labels, with them. Most lines have none, and a call
        costs more than its search, so a batch of them is tried first."""
        search = self._set.Match
        for start in range(0, len(lines), _BATCH):
            batch = lines[start : start + _BATCH]
            if search(b"\n".join(batch)):
                for number, found in enumerate(map(search, batch), start):
                    if found:
                        yield number, [self._labels[index] for index in sorted(found)]
