"""Turns search-and-replace edits into new file contents, leaving every other byte as it was."""

import difflib
import io
from collections.abc import Callable
from functools import partial

from stitch_action.errors import FixError
from stitch_action.guard import is_generated
from stitch_action.redaction import MASK
from stitch_action.repair.replies import Replacement, Reply
from stitch_action.repair.sources import Sources, encoding_of, shorten
from stitch_action.repair.unmasking import with_values_restored

MAX_EDITS = 100
MAX_EDIT_LINES = 2000
# From the strictest on: models drop trailing spaces, and misjudge indentation.
_READINGS: tuple[Callable[[str], str], ...] = (str, str.rstrip, str.strip)


class EditError(FixError):
    """An edit doesn't fit its file. The message tells the model how to put that right."""


def edited_files(reply: Reply, sources: Sources) -> dict[str, bytes]:
    """The new contents by path. Nothing is written, so one bad edit leaves all files alone."""
    if reply.flaw:
        raise EditError(reply.flaw)
    edits = reply.edits
    if len(edits) > MAX_EDITS or any(len(e.search + e.replace) > MAX_EDIT_LINES for e in edits):
        raise FixError(f"The limit is {MAX_EDITS} edits of {MAX_EDIT_LINES} lines each.")
    contents: dict[str, bytes] = {}
    for edit in edits:
        path = _target(edit, sources)
        if path not in contents:
            exists = sources.workspace.exists(path)
            contents[path] = sources.content(path) if exists else b""
            if is_generated(path, contents[path]):
                raise FixError(f"{path} is generated. Change what it is generated from.")
        if not contents[path] and any(map(str.strip, edit.search)):
            raise EditError(f"There is no file {path}. To create one, leave SEARCH empty.")
        try:
            contents[path] = _edited(contents[path], edit, path, sources)
        except EditError:
            sources.sent.add(path)  # the message may quote it
            raise
    return contents


def _target(edit: Replacement, sources: Sources) -> str:
    if not edit.path:
        raise EditError("An edit names no file. Put the path alone on the line above SEARCH.")
    return sources.locate(edit.path) if edit.search else sources.real_path(edit.path)


def _edited(content: bytes, edit: Replacement, path: str, sources: Sources) -> bytes:
    encoding = encoding_of(content)
    text = content.decode(encoding, errors="surrogateescape")
    unended = bool(text) and not text.endswith("\n")
    lines = io.StringIO(text, newline="\n").readlines()
    if unended:
        lines[-1] += _ending(lines[-2]) if len(lines) > 1 else "\n"
    # The model saw the masked text, so that is what its lines are compared with.
    seen = sources.masked_lines(path, content)
    start, quoted, written = _locate(seen, edit, path)
    old = slice(start, start + len(quoted))
    fitted = _reindented(written, quoted, seen[old], path)
    steps = difflib.SequenceMatcher(None, quoted, written).get_opcodes()
    merged = []
    for kind, old_start, old_end, new_start, new_end in steps:
        if kind == "equal":  # a line that the edit repeats keeps its bytes
            merged += lines[old][old_start:old_end]
            continue
        for offset, line in enumerate(fitted[new_start:new_end]):
            twin = start + max(min(old_start + offset, old_end - 1), 0)
            merged.append(
                _unmasked(line, seen[old], lines[old], partial(sources.mask, path))
                + (_ending(lines[twin]) if quoted else "\n")
            )
    lines[old] = merged
    text = "".join(lines)
    if unended:
        text = text.removesuffix("\n").removesuffix("" if content.endswith(b"\r") else "\r")
    try:
        return text.encode(encoding, errors="surrogateescape")
    except UnicodeEncodeError:
        raise EditError(f"{path} is saved as {encoding}, which cannot hold the new text.") from None


def _unmasked(line: str, seen: list[str], real: list[str], mask: Callable[[str], str]) -> str:
    """The real text of a line that holds a mask. The mask itself is never written."""
    marks = [mark for mark in (MASK, "\ufffd") if mark in line]
    if not marks:
        return line
    originals = {r.strip() for s, r in zip(seen, real, strict=True) if s.strip() == line.strip()}
    if len(originals) == 1:
        return _indent(line) + originals.pop()
    is_literal = [s.strip() for s in seen] == [r.strip() for r in real]
    if is_literal and all(mark in "".join(real) for mark in marks):
        return line  # the file itself spells it so
    if marks == [MASK] and (restored := with_values_restored(line, seen, real, mask)):
        return restored
    raise EditError(f"{marks[0]} stands for text that you cannot see. Leave its line as it is.")


def _locate(lines: list[str], edit: Replacement, path: str) -> tuple[int, list[str], list[str]]:
    """Where the edit starts, and its two sides as whole lines."""
    search, replacement = edit.search, edit.replace
    if not any(map(str.strip, search)):
        if any(map(str.strip, lines)):
            raise EditError(f"{path} exists, so SEARCH must quote lines from it.")
        return 0, lines, replacement
    for quoted, new in ((search, replacement), (_trim(search), _trim(replacement))):
        for reading in _READINGS:
            starts = _find([*map(reading, lines)], [*map(reading, quoted)])
            if len(starts) > 1:
                raise _ambiguous(lines, starts, len(quoted), path)
            if starts:
                return starts[0], quoted, new
    if len(search) == 1:  # part of a line
        starts = [i for i, line in enumerate(lines) for _ in range(min(line.count(search[0]), 2))]
        if len(starts) > 1:
            raise _ambiguous(lines, starts, 1, path)
        if starts:
            whole = lines[starts[0]].replace(search[0], "\n".join(replacement))
            return starts[0], [lines[starts[0]]], whole.split("\n")
    nearest = _quote(lines, _nearest(lines, search), len(search))
    raise EditError(f"SEARCH matches nothing in {path}. The nearest lines:\n{nearest}")


def _find(lines: list[str], wanted: list[str]) -> list[int]:
    """Where the first few matches start."""
    text, needle = ("\n" + "\n".join(side) + "\n" for side in (lines, wanted))
    starts: list[int] = []
    offset = text.find(needle)
    while offset >= 0 and len(starts) < 4:
        starts.append(text.count("\n", 0, offset))
        offset = text.find(needle, offset + 1)
    return starts


def _reindented(new: list[str], quoted: list[str], found: list[str], path: str) -> list[str]:
    """Where SEARCH was indented unlike the file, REPLACE is taken to be off in the same way."""
    pairs = {(_indent(q), _indent(f)) for q, f in zip(quoted, found, strict=True) if q.strip()}
    if all(theirs == ours for theirs, ours in pairs):
        return new
    for width in (2, 4, 8):  # spaces written for tabs
        if all(theirs == ours.expandtabs(width) for theirs, ours in pairs):
            return [_indent(n).replace(" " * width, "\t") + n.lstrip() for n in new]
    theirs, ours = (min(side, key=len) for side in zip(*pairs, strict=True))
    fits = all(a.removeprefix(theirs) == b.removeprefix(ours) for a, b in pairs)
    if not fits or not all(line.startswith(theirs) for line in new if line.strip()):
        raise EditError(f"SEARCH is indented unlike {path}, which has:\n" + "\n".join(found[:30]))
    return [ours + line.removeprefix(theirs) if line.strip() else line for line in new]


def _ambiguous(lines: list[str], starts: list[int], count: int, path: str) -> EditError:
    places = "\n".join(_quote(lines, start, count) for start in sorted(set(starts))[:4])
    return EditError(
        f"SEARCH matches more than one place in {path}. Quote enough lines to tell them apart:\n"
        f"{places}"
    )


def _nearest(lines: list[str], search: list[str]) -> int:
    """The start that most of the quoted lines vote for."""
    stripped = [shorten(line.strip()) for line in lines]
    votes = [0.0] * len(lines)
    for offset, quoted in [(i, s.strip()) for i, s in enumerate(search) if s.strip()][:6]:
        words = set(quoted.replace("(", " ").split())
        likely = sorted(
            set(stripped), key=lambda s: (-len(words & {*s.replace("(", " ").split()}), s)
        )
        close = difflib.get_close_matches(shorten(quoted), likely[:200], 1, 0.3)
        places = [index for index, line in enumerate(stripped) if line in close]
        for index in places:
            likeness = difflib.SequenceMatcher(None, shorten(quoted), close[0]).quick_ratio()
            votes[max(index - offset, 0)] += likeness / len(places)
    return max(range(len(lines)), key=votes.__getitem__, default=0)


def _quote(lines: list[str], start: int, count: int) -> str:
    first, last = max(start - 3, 0), min(start + min(count, 30) + 3, len(lines))
    return "\n".join([f"(lines {first + 1}-{last})", *map(shorten, lines[first:last])])


def _trim(lines: list[str]) -> list[str]:
    filled = [index for index, line in enumerate(lines) if line.strip()]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _ending(line: str) -> str:
    return "\r\n" if line.endswith("\r\n") else "\n"
