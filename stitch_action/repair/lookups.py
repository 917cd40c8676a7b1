"""Answers a model's READ, GREP and LOG requests."""

import posixpath
import re
from collections.abc import Callable
from functools import partial

from stitch_action.errors import FixError
from stitch_action.redaction import MASK
from stitch_action.repair.context.outline import outline_of
from stitch_action.repair.context.windows import file_section
from stitch_action.repair.log_search import LogSearch
from stitch_action.repair.replies import Reply
from stitch_action.repair.sources import Sources, first_rows
from stitch_action.repair.task import Section

MAX_REQUESTS = 8
MAX_READ_CHARS = 16_000
MAX_HITS = 40
MAX_LISTED = 150
_PLAIN_WORDS = re.compile(r"\w+(\|\w+)*")
_PART = re.compile(
    r"(.+?)(?::|,? +(?:lines? +)?|#L)(?:(\d{1,9})(?:\s*-\s*L?(\d{1,9}))?|:?([\w.$]+))"
)


def answer_requests(reply: Reply, sources: Sources, logs: LogSearch) -> list[Section]:
    requests: list[tuple[Callable[[str], list[Section]], str]] = [
        *((partial(_read, sources=sources), each) for each in reply.reads),
        *((partial(_search, sources=sources), each) for each in reply.searches),
        *((logs.answer, each) for each in reply.log_searches),
    ]
    sections = []
    for answer, argument in requests[:MAX_REQUESTS]:
        try:
            sections += answer(argument[:300].replace("\0", ""))  # git can be given no NUL
        except (FixError, OSError) as error:
            sections.append(Section("error", str(error)))
    if dropped := [argument[:100] for _, argument in requests[MAX_REQUESTS:]]:
        said = f"Only the first {MAX_REQUESTS} requests were answered. Ask again for:"
        sections.append(Section("error", "\n".join([said, *first_rows(dropped, MAX_HITS)])))
    return sections


def _read(request: str, sources: Sources) -> list[Section]:
    if listing := _listing(request, sources):
        return [Section(f"folder {request}", listing)]
    part = None if request in sources.files else _PART.fullmatch(request)
    path = sources.locate(part[1] if part else request)
    lines = sources.lines(path)
    outline = outline_of(path, lines)
    spans = [(1, len(lines))]
    if part and part[4]:
        spans = [(each.first, each.last) for each in outline.named(part[4].rpartition(".")[2])]
    elif part:
        first = int(part[2])
        spans = [(first, int(part[3]))] if part[3] else [(first - 30, first + 30)]
    wanted = [n for first, last in spans for n in range(max(first, 1), min(last, len(lines)) + 1)]
    shown, room = [], MAX_READ_CHARS
    for number in wanted:
        if (room := room - min(len(lines[number - 1]), 400) - 1) < 0:
            break
        shown.append(number)
    sources.sent.add(path)
    sections = [file_section(path, lines, set(shown))] if shown or not lines else []
    if len(shown) < len(wanted) or not sections:
        rows = [f"{each.name}: {each.first}-{each.last}" for each in outline.definitions]
        text = "\n".join([*rows[: 2 * MAX_LISTED], f"The file has {len(lines)} lines."])
        sections.append(Section(f"definitions in {path}, to READ", text))
    return sections


def _listing(request: str, sources: Sources) -> str:
    prefix = f"{posixpath.normpath(request)}/".removeprefix("./")
    inside = (path.removeprefix(prefix) for path in sources.files if path.startswith(prefix))
    names = sorted({"".join(path.partition("/")[:2]) for path in inside})
    return "\n".join(first_rows(names, MAX_LISTED))


def _search(pattern: str, sources: Sources) -> list[Section]:
    # Models write Perl's dialect, which not every git has, and often no pattern at all.
    tries = (("-P", pattern), ("-E", pattern), ("-F", pattern.strip("'\"")))
    may_show = partial(_tells_no_secret, pattern)
    searches = (
        sources.search(kind, "-e", text, limit=MAX_HITS + 1, only=may_show)
        for kind, text in tries
        if text
    )
    hits = next(filter(None, searches), [])
    rows = [f"{hit.path}:{hit.line}: {hit.text}" for hit in hits]
    sources.sent.update(hit.path for hit in hits[:MAX_HITS])
    return [
        Section(f"search {pattern}", "\n".join(first_rows(rows, MAX_HITS)) or "No line matches.")
    ]


def _tells_no_secret(pattern: str, line: str) -> bool:
    """git searches the real text, so a hit on a masked line could confirm a guess at the secret.
    Such a line is shown only for a plain word in the rest of it, which git is sure to find."""
    if MASK not in line:
        return True
    words = pattern.split("|") if _PLAIN_WORDS.fullmatch(pattern) else []
    return any(word in part for word in words for part in line.split(MASK))
