"""Picks a changelog's entries between two versions: first those about the failure."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from stitch_action.dependencies.specs import release_of

MAX_ENTRY_CHARS = 400
_HEADING = re.compile(
    r"(?i)[#*=\[ ]{0,8}(?:(?:\d{4}-\d\d-\d\d|[a-z@][\w./@-]*)[ :,@(-]{1,3}){0,3}\[?"
    r"v?(?P<version>\d+\.\d+(?:\.\d+)*)(?![\w.]*[.,]? [a-z]+ [a-z]+ [a-z]+).{0,160}"
)
_METADATA = re.compile(r"\AMetadata-Version: (?:.++\n)*+")
_UNDERLINE = re.compile(r"([-=~^+*#`])\1{2,}\s*")
_ITEM = re.compile(r" {0,3}(?:[-*+]|\d+\.) ")
_BREAKS = re.compile(
    r"(?i)break|incompat|remov|renam|deprecat|no longer|replac|drop|instead|requir|now "
)
# Links and commit ids cost tokens, and say nothing.
_LINK = re.compile(r"\(\[[^\]]{0,60}\]\([^)]{0,300}\)\)|\(https?://[^)]{0,300}\)| <https?://\S+>")


class _Entry(NamedTuple):
    version: str
    topic: str  # the heading above it, such as "Breaking changes"
    text: str


def entries_between(
    changelogs: Iterable[str], old: str, new: str, names: Collection[str], room: int
) -> str:
    """At most `room` characters, in the changelog's order."""
    found = (_between(text, old, new) for text in changelogs)
    entries = list(dict.fromkeys(entry for entries in found for entry in entries))
    named = re.compile(rf"\b({'|'.join(map(re.escape, names)) or '$^'})\b")

    def weight(entry: _Entry) -> tuple[bool, bool]:
        return not named.search(entry.text), not _BREAKS.search(f"{entry.topic} {entry.text}")

    kept = {}
    for entry in sorted(entries, key=weight):
        if entry.text not in kept and (room := room - len(entry.text)) >= 0:
            kept[entry.text] = entry
    lines: dict[str, list[str]] = {}
    for entry in filter(set(kept.values()).__contains__, entries):
        lines.setdefault(f"{entry.version} {entry.topic}".strip(), []).append(entry.text)
    left_out = len({entry.text for entry in entries}) - len(kept)
    text = "\n".join(f"{heading}:\n" + "\n".join(texts) for heading, texts in lines.items())
    return text + (f"\n[{left_out} more entries]" if left_out else "")


def _between(changelog: str, old: str, new: str) -> Iterator[_Entry]:
    version = topic = ""
    for is_heading, text in _blocks(changelog):
        if is_heading and (heading := _HEADING.fullmatch(text)):
            is_wanted = _is_after(heading["version"], old) and not _is_after(
                heading["version"], new
            )
            version, topic = heading["version"] if is_wanted else "", ""
        elif is_heading:
            topic = text.strip("#*: ")[:60]
        elif version:
            yield _Entry(version, topic, " ".join(_LINK.sub("", text).split())[:MAX_ENTRY_CHARS])


def _is_after(version: str, spec: str) -> bool:
    ours, theirs = release_of(version), release_of(spec)
    return ours >= theirs if re.search(r"<[^=]", spec) else ours > theirs


def _blocks(changelog: str) -> Iterator[tuple[bool, str]]:
    """Each heading, item and paragraph, and whether it is a heading."""
    lines, block, in_code = _METADATA.sub("", changelog).split("\n"), list[str](), False
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        in_code ^= line.startswith("```")
        is_rule = bool(_UNDERLINE.fullmatch(line))
        is_marked = line.startswith(("#", "**")) or _UNDERLINE.fullmatch(following)
        is_version = (
            not block and line[:1].isalnum() and len(line) < 50 and _HEADING.fullmatch(line)
        )
        is_heading = bool(line.strip() and not (is_rule or in_code) and (is_marked or is_version))
        if block and (is_heading or is_rule or not line.strip() or _ITEM.match(line)):
            yield False, " ".join(block)
            block = []
        if is_heading:
            yield True, line.strip()
        elif line.strip() and not is_rule:
            block.append(line)
    if block:
        yield False, " ".join(block)
