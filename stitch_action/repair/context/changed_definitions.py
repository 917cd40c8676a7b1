"""The old and new definitions, in two releases of a package, of the names that a failure uses."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from stitch_action.dependencies.releases import Releases
from stitch_action.repair.context.outline import Definition, outline_of
from stitch_action.repair.sources import shorten

MAX_LINES = 14  # of one definition
MAX_PER_NAME = 2
MAX_SUCCESSORS = 6
_PROSE = re.compile(r'(?s:[rR]?""".*?"""|/\*.*?\*/)|(?m:^[ \t]*(?:#(?!\[)|//).*)')


class _Found(NamedTuple):
    path: str
    owner: str
    name: str
    code: tuple[str, ...]  # without comments; for a class, its members' first lines

    @property
    def place(self) -> tuple[str, ...]:
        return self.path, self.owner, self.name

    @property
    def meaning(self) -> tuple[str, ...]:
        """Equal where only the layout differs."""
        return *self.place, *re.findall(r"[^\s,;]", "".join(self.code))

    def shown(self, release: str, other: Collection[str] = ()) -> str:
        """Of a long one, the first line, those that `other` lacks, and then the earliest."""
        numbers = sorted(range(len(self.code)), key=lambda n: n > 0 and self.code[n] in other)
        kept = set(numbers[:MAX_LINES])
        lines = [
            line if n in kept else "    ..."
            for n, line in enumerate(self.code)
            if n in kept or n - 1 in kept
        ]
        owner = f", in {self.owner}" if self.owner else ""
        return "\n".join([f"[{release}: {self.path}{owner}]", *lines])


def changed_definitions(
    releases: Releases, names: Sequence[str], suffixes: tuple[str, ...], room: int
) -> str:
    """For the earlier `names` first, in at most `room` characters."""
    if not releases.new:
        return ""
    old, new = (list(_definitions(files, suffixes)) for files in (releases.old, releases.new))
    shown = []
    for text in (text for name in names for text in _changes_to(name, names, old, new)):
        if len(text) <= room:
            shown.append(text)
            room -= len(text)
    return "\n\n".join(shown)


def _changes_to(
    name: str, names: Sequence[str], old: list[_Found], new: list[_Found]
) -> Iterator[str]:
    # A method's name is common, so those of a class that the failure names go first.
    was, now = (
        sorted((d for d in side if d.name == name), key=lambda d: d.owner not in ("", *names))
        for side in (old, new)
    )
    same = {each.meaning for each in was} & {each.meaning for each in now}
    changed: dict[str, _Found] = {}
    for each in (each for each in was if each.meaning not in same):
        changed.setdefault(each.owner, each)
    for before in list(changed.values())[:MAX_PER_NAME]:
        twins = (each for each in now if each.owner == before.owner and each.meaning not in same)
        if after := min(twins, key=lambda each: each.path != before.path, default=None):
            yield f"{before.shown('old', after.code)}\n{after.shown('new', before.code)}"
        else:
            yield f"{before.shown('old')}\n{_gone(before, old, new)}"


def _gone(before: _Found, old: list[_Found], new: list[_Found]) -> str:
    """With what is new beside it, which is often the same thing under another name."""
    known = {each.place for each in old}
    beside = (each for each in new if each.place[:2] == before.place[:2])
    added = [each.code[0] for each in beside if each.place not in known and each.name[0] != "_"]
    note = f"[new: {before.name} is no longer there{'; these are new' if added else ''}]"
    return "\n".join([note, *added[:MAX_SUCCESSORS]])


def _definitions(files: Mapping[str, str], suffixes: tuple[str, ...]) -> Iterator[_Found]:
    for suffix in suffixes:
        for path in sorted((path for path in files if path.endswith(suffix)), key=len):
            lines = files[path].split("\n")
            outline = outline_of(path, lines)
            for each in outline.definitions:
                code = _code(lines, each, outline.members(each))
                owner = each.owner.name if each.owner else ""
                yield from [_Found(path, owner, each.name, code)] if code else []


def _code(lines: Sequence[str], whole: Definition, members: list[Definition]) -> tuple[str, ...]:
    def without_prose(first: int, last: int) -> list[str]:
        text = _PROSE.sub("", "\n".join(lines[first - 1 : last]))
        return [shorten(line.rstrip()) for line in text.split("\n") if line.strip()]

    if not members:
        return tuple(without_prose(whole.first, whole.last))
    heads = (_head(without_prose(member.first, member.last)) for member in members)
    return (*without_prose(whole.first, members[0].first - 1), *(x for head in heads for x in head))


def _head(code: list[str]) -> list[str]:
    """Up to the line that ends its signature."""
    ends = (n for n, line in enumerate(code, 1) if line.endswith((":", "{", ";")))
    return code[: next(ends, 1)]
