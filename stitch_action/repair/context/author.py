"""What people have written about the code: the author on their change, the project in AGENTS.md."""

import posixpath
import re
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from stitch_action.diagnosis.merging import clipped
from stitch_action.intent.commits import describe
from stitch_action.repair.sources import Sources
from stitch_action.repair.suspect import Suspect

MAX_DESCRIPTION_CHARS = 1200
MAX_COMMITS = 20
MAX_MESSAGE_CHARS = 400
MAX_MESSAGES_CHARS = 1000
MAX_GUIDANCE_CHARS = 2000
# What a pull request's template leaves behind, and a commit's trailers.
_BOILERPLATE = re.compile(
    r"<!--(?s:.*?)(?:-->|\Z)|^ *[-*] \[ \].*|^(?:[\w-]+-by|Stitch-[\w-]+|Change-Id): .*", re.M
)
_LINK = re.compile(r"@?([\w./-]+\.md)")  # a symbolic link, or a file that only names another
_RULE = re.compile(r"(?i)\b(must|never|always|don't|do not|avoid|prefer|should|only|keep|use)\b")


def authors_words(suspect: Suspect, sources: Sources, paths: Collection[str]) -> str:
    """The pull request's title and text, and its commits' messages. Those of the commits that
    changed `paths` come first, so that later commits cannot crowd them out."""
    commits = list(dict.fromkeys([*suspect.commits(paths), *suspect.commits()]))[:MAX_COMMITS]
    texts = [suspect.branch.description.replace("\0", "") if suspect.branch else ""]
    texts += dict.fromkeys(commit.message for commit in describe(suspect.history, commits))
    description, *messages = map(_tidy, sources.masked("\n\0\n".join(texts)).split("\0"))
    about = f"Pull request: {clipped(description, MAX_DESCRIPTION_CHARS)}" if description else ""
    rows = [f"Commit: {clipped(one, MAX_MESSAGE_CHARS)}" for one in messages if one not in about]
    return "\n".join([about, *_within(rows, MAX_MESSAGES_CHARS)]).strip()


def guidance(suspect: Suspect, sources: Sources, paths: Collection[str]) -> str:
    """What the AGENTS.md files above `paths` say, nearest first. Of long ones, only the rules."""
    folders = dict.fromkeys(f for path in paths for f in PurePosixPath(path).parents[:-1])
    names = [*(f"{folder}/AGENTS.md" for folder in folders), "AGENTS.md"]
    texts = {name: text for name in names if (text := _agents_file(suspect, sources, name))}
    sources.sent.update(texts)
    lines = _tidy(sources.masked("\n".join(texts.values()))).splitlines()
    if sum(map(len, lines)) > MAX_GUIDANCE_CHARS:
        lines = list(filter(_RULE.search, lines)) or lines
    return "\n".join(_within(lines, MAX_GUIDANCE_CHARS))


def _agents_file(suspect: Suspect, sources: Sources, path: str) -> str:
    def read(name: str) -> str:
        if sources.is_secret(name):
            return ""
        if not (suspect.branch and suspect.branch.trusted):
            return "\n".join(sources.lines_if_any(name))
        content = suspect.history.file_at(suspect.branch.trusted, name) or b""
        return content.decode(errors="replace")

    text = read(path)
    link = _LINK.fullmatch(text.strip())
    return read(posixpath.normpath(posixpath.join(path, "..", link[1]))) if link else text


def _tidy(text: str) -> str:
    lines = _BOILERPLATE.sub("", text).splitlines()
    return "\n".join(line.rstrip() for line in lines if line.strip())


def _within(rows: Sequence[str], room: int) -> list[str]:
    kept = []
    for row in rows:
        kept.append(clipped(row, room))
        if (room := room - len(row)) < 40:
            break
    return kept
