"""Reads a model's reply: edits, requests to look around, and what it says of them."""

import re
from collections import deque
from dataclasses import dataclass, field

from stitch_action.text import well_formed

_OPEN = re.compile(r"\s*<{5,9} ?(?:SEARCH|ORIGINAL)\b>?:?(.*)", re.I)
_DIVIDE = re.compile(r"\s*={5,9}\s*")
_CLOSE = re.compile(r"\s*>{5,9} ?(?:REPLACE|UPDATED)\b.*", re.I)
_FENCE = re.compile(r"\s*(?:```|~~~)")
_REQUEST = re.compile(
    r"(READ|GREP|SEARCH|LOG(?=[*`]*[: ])|CHECK|INTENDED|NO[_ ]CHANGE)\b[*`]*:?(.*)"
)
_LABEL = re.compile(r"^(?:#+|//|-|\d+\.)\s+|^(?:file(?:name)?|path|edit)\b\**:?\**\s+", re.I)
_PATH = re.compile(r"[\w.@+\[(/-][^`'\"<>|*?:,;]*")
MAX_PATH_CHARS = 300


@dataclass(frozen=True)
class Replacement:
    path: str  # empty where the reply names none
    search: list[str]  # lines, without their endings
    replace: list[str]


@dataclass
class Reply:
    edits: list[Replacement] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    searches: list[str] = field(default_factory=list)
    log_searches: list[str] = field(default_factory=list)
    wants_check: bool = False
    declines: bool = False  # it holds that no change to the code is right
    is_intended: bool = False  # it updates tests because the author meant the new behaviour
    flaw: str = ""  # why its edits cannot be used
    prose: str = ""

    @property
    def has_requests(self) -> bool:
        return bool(self.reads or self.searches or self.log_searches or self.wants_check)


def read_reply(text: str) -> Reply:
    """`text` is the answer alone, without the model's thinking."""
    reply, prose = Reply(), list[str]()
    lines, diff_path = deque(re.split(r"\r?\n", well_formed(text))), ""
    while lines:
        line = lines.popleft()
        if opening := _OPEN.match(line):
            path = _as_path(opening[1]) or _take_path(prose)
            _read_block(reply, path, lines, line[: len(line) - len(line.lstrip())])
        elif line.startswith("+++ ") and prose and prose[-1].startswith("--- "):
            prose.pop()
            diff_path = line[4:].split("\t")[0].strip().removeprefix("b/")
        elif diff_path and line.startswith("@@"):
            reply.edits.append(_read_hunk(diff_path, lines))
        elif line.startswith(("diff --git ", "index ", "new file mode ")):
            continue
        elif request := _REQUEST.fullmatch(line.strip().lstrip("-*`> ")):
            prose += _add_request(reply, request[1], request[2].strip())
        elif _FENCE.match(line):
            named = _as_path(re.split(r"[: ]", line.strip(" `~"))[-1])
            prose += [named] if "." in named else []
        else:
            prose.append(line)
    reply.prose = re.sub(r"\n{3,}", "\n\n", "\n".join(prose)).strip()
    return reply


def _read_hunk(path: str, lines: deque[str]) -> Replacement:
    """Some models answer with a diff all the same. Its counts are often wrong, and go unread."""
    rows = []
    while lines and lines[0][:1] in " +-\\":
        if lines[0].startswith("--- ") and len(lines) > 1 and lines[1].startswith("+++ "):
            break
        rows.append(lines.popleft())
    while rows and not rows[-1]:
        rows.pop()
    return Replacement(
        path, *([row[1:] for row in rows if row[:1] in signs] for signs in (" -", " +"))
    )


def _read_block(reply: Reply, path: str, lines: deque[str], indent: str) -> None:
    body = []
    while lines and not _CLOSE.match(lines[0]):
        body.append(lines.popleft().removeprefix(indent))  # the block may sit in a list item
    if not lines:
        reply.flaw = "An edit has no closing `>>>>>>> REPLACE` line."
        return
    lines.popleft()
    dividers = [index for index, line in enumerate(body) if _DIVIDE.fullmatch(line)]
    # A heading's underline looks like a divider too.
    dividers = [index for index in dividers if body[index] == "======="] or dividers
    if len(dividers) != 1:
        reply.flaw = "Each edit needs exactly one `=======` line, between SEARCH and REPLACE."
        return
    path = path or (reply.edits[-1].path if reply.edits else "")
    reply.edits.append(Replacement(path, body[: dividers[0]], body[dividers[0] + 1 :]))


def _add_request(reply: Reply, verb: str, argument: str) -> list[str]:
    """Returns what belongs to the reply's prose."""
    if verb == "CHECK":
        reply.wants_check = True
    elif verb == "INTENDED":
        reply.is_intended = True
        return [argument]
    elif verb == "READ":
        reply.reads.append(argument.strip("`*'\" "))
    elif verb in ("GREP", "SEARCH"):
        reply.searches.append(argument.strip("`"))
    elif verb == "LOG":
        reply.log_searches.append(argument.strip("`"))
    else:
        reply.declines = True
        return [argument]
    return []


def _take_path(prose: list[str]) -> str:
    """Takes the file's name from the line above an edit, if that line is one."""
    while prose and not prose[-1].strip():
        prose.pop()
    if prose and (path := _as_path(prose[-1])):
        prose.pop()
        return path
    quoted = re.findall(r"`([^`\s]+\.\w+)`", prose[-1][-MAX_PATH_CHARS:]) if prose else []
    return quoted[-1] if quoted else ""


def _as_path(line: str) -> str:
    if len(line) > MAX_PATH_CHARS:
        return ""
    text = _LABEL.sub("", _LABEL.sub("", line.strip().lstrip("*"))).strip("`*'\": ")
    text = re.sub(r":\d+(?:-\d+)?$| \(.*\)$", "", text.replace("\\", "/")).strip("`*")
    is_name = " " not in text or (re.search(r"\.\w+$", text) and text.count(" ") < 4)
    return text if is_name and _PATH.fullmatch(text) and not text.endswith(".") else ""
