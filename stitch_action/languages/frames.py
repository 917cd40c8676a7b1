"""Reads the frames of a stack trace, in any language's way of writing one."""

import re
from collections.abc import Iterator

from stitch_action.languages import LANGUAGES
from stitch_action.languages.model import Frame

MAX_LINE_CHARS = 600
MAX_LINES = 600
# A path in installed code, or the name of a method there. Both `re` and RE2 can read it.
LIBRARY = "|".join(
    (
        r"(?:^|[/\\])(?:hostedtoolcache|_actions)(?:[/\\]|$)|^<",
        r"^/usr/(?:local/)?(?:bin|lib|include)/",
        *(language.library for language in LANGUAGES if language.library),
    )
)
_FRAMES = [pattern for language in LANGUAGES for pattern in language.frames]
# For RE2. The JVM's form is first: as Maven prints it, it would pass for JavaScript's.
FRAME = "|".join(sorted(_FRAMES, key=lambda pattern: "<package>" not in pattern))
# How the languages that have no module here write a frame.
_OTHER_FRAME = r"\s*(?:at |from |[\w$./<]*@)?(?P<file>\S.*?\.[a-z]\w*):(?P<line>\d{1,9})"
_PATH = r"(?<![\w./@\\-])([\w./@\\-]+\.\w+)(?:[:(](\d{1,9}))?"


def frame_of(line: str) -> Frame | None:
    """The frame on this line, if one of the languages wrote it."""
    found = (language.frame(line) for language in LANGUAGES if len(line) <= MAX_LINE_CHARS)
    return next(filter(None, found), None)


def frames_in(stack: str) -> list[Frame]:
    """The frames of a stack trace, the innermost first."""
    lines = [line for line in stack.splitlines() if len(line) <= MAX_LINE_CHARS]
    del lines[MAX_LINES // 2 : -MAX_LINES // 2]  # the middle of a runaway recursion
    for language in LANGUAGES:
        # The source that such a trace quotes may look like frames itself.
        if language.prints_tracebacks and (found := [*filter(None, map(language.frame, lines))]):
            return found[::-1]
    return [frame for line in lines if (frame := frame_of(line) or _other_frame(line))]


def _other_frame(line: str) -> Frame | None:
    found = re.match(_OTHER_FRAME, line)
    return Frame(found["file"], int(found["line"])) if found else None


def places_in(log: str) -> Iterator[Frame]:
    """The frames in a log, and all else that looks like a path, with line 0 if none is given."""
    for line in log.split("\n"):
        if frame := frame_of(line):
            yield frame
        else:
            yield from (Frame(path, int(number or 0)) for path, number in re.findall(_PATH, line))
