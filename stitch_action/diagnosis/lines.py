"""Splits a sampled log into redacted lines, each marked with the patterns that it matches."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from stitch_action.diagnosis.baseline import Baseline
from stitch_action.diagnosis.marks import Mark, marks_of_each
from stitch_action.diagnosis.patterns import Groups, find
from stitch_action.diagnosis.sampling import GAP, sample
from stitch_action.redaction import MASK, find_secrets, mask_spans, redact

_MAX_LINES = 80_000
_MAX_UNREADABLE_SHARE = 0.3  # the share of undecodable characters above which a file is binary
_SHAPE_CHARS = 80
_NOT_JOB_OUTPUT = (
    "harmless",
    "command",
    "job name",
    "github run",
    "github exit",
    "gitlab exit",
    "travis exit",
)

# What a tool that runs other tools puts before their lines. Each repeat is bounded.
_PREFIX = re.compile(
    r"""^(?:\#\#\[(?:error|warning)\](?!Process\ completed)    # GitHub's problem matchers
      | \#\d{1,4}\ \d{1,5}\.\d{1,3}(?:\ |$)                   # docker build
      | \d{1,4}\.\d{3}\ (?!\w{1,2}\b)                         # its recap of the failed step
      | [a-z][\w.-]{0,60}[-_]\d{1,2}\ {1,30}\|(?:\ |$)        # docker compose
      | \[[^\]\n]{1,80}/[^\]\n]{1,80}\]\ {1,4}\|(?:\ |$)      # act
      | std(?:out|err):(?:\ |$)                               # a child process's streams
      | (?!(?:error|warning|note|node):)
        @?[a-z][a-z0-9/_-]{0,60}(?::[a-z][a-z0-9-]{0,30}){1,3}:(?:\ |$)   # turbo
      | (?P<folder>[a-z][\w-]{0,40}(?:/[\w@-]{1,60}){1,4})\ [a-z][\w:-]{0,30}:(?:\ |$)  # pnpm
      | \[(?:autobuild|build-std(?:out|err))\]\               # CodeQL
      | \[[a-z]\w{0,40}\]:\                                   # Melos
      | \ {7}>\                                               # Nix
      | \[\d{1,2}\]\                                          # concurrently
      | \[(?:\ {0,4}\+\d{1,6}\ ms|\ {8})\]\                    # flutter --verbose
      | \[?(?:\d{4}-\d\d-\d\d\ )?\d\d:\d\d:\d\d\]?\           # Jenkins, gulp
      | [\d:,.]{1,15}\ (?=\[(?:INFO|WARNING|ERROR)\])         # Maven, with times
      | \ {1,8}\[(?:javac|junit|exec)\]\                      # Ant
    ){1,4}""",
    re.VERBOSE | re.MULTILINE,
)


class Line(NamedTuple):
    shown: str  # as in the log
    text: str  # as the tool printed it, with no other tool's prefix
    folder: str = ""  # where that tool ran, if the prefix says
    marks: Sequence[Mark] = ()
    kinds: frozenset[str] = frozenset()
    earlier: Sequence[int] = ()  # for a test's verdict: the lines that the test logged before it


def read_lines(blocks: Iterable[bytes], baseline: Baseline | None) -> list[Line]:
    """`baseline` helps to choose which parts of a large log are kept."""
    text = sample(blocks, baseline)
    if text.count("\ufffd") > _MAX_UNREADABLE_SHARE * len(text):
        return []
    # Redaction comes before any line is chosen or cut, so that it sees each secret whole.
    texts = _redacted(text).split("\n")
    if len(texts) > _MAX_LINES:
        texts[_MAX_LINES // 2 : -_MAX_LINES // 2] = [GAP]
    return marked_lines(texts)


def _redacted(text: str) -> str:
    """A mask can uncover a secret beside it, so the parts that have one are read again."""
    gap = f"\n{GAP}\n"
    parts = mask_spans(text, find_secrets(text)).split(gap)
    return gap.join(redact(part) if MASK in part else part for part in parts)


def marked_lines(texts: Sequence[str]) -> list[Line]:
    lines = [_plain_line(shown) for shown in dict.fromkeys(texts)]
    marks = marks_of_each([line.text for line in lines])
    # GitHub's tag is a prefix, and a mark too.
    tagged = [n for n, line in enumerate(lines) if line.shown.startswith("##[")]
    for at, found in marks_of_each([lines[n].shown for n in tagged]).items():
        both = dict.fromkeys([*marks.get(tagged[at], ()), *found])
        is_error = lines[tagged[at]].shown.startswith("##[error]")  # even if it says "deprecated"
        marks[tagged[at]] = [mark for mark in both if not (is_error and mark.kind == "warning")]
    for n, found in marks.items():
        lines[n] = Line(*lines[n][:3], found, frozenset([mark.kind for mark in found]))
    known = {line.shown: line for line in lines}
    return [known[shown] for shown in texts]


def _plain_line(shown: str) -> Line:
    prefix = _PREFIX.match(shown)
    return (
        Line(shown, shown[prefix.end() :], prefix["folder"] or "") if prefix else Line(shown, shown)
    )


def subtracted(lines: Sequence[Line], baseline: Baseline) -> list[Line]:
    """`lines`, with those that the baseline also has marked so, and no longer as errors."""
    distinct = {line.shown: line for line in lines}
    new = {each.decode() for each in baseline.new_lines("\n".join(distinct).encode())} - {GAP}
    old = {shown: as_harmless(distinct[shown], "in baseline") for shown in distinct.keys() - new}
    return [old.get(line.shown, line) for line in lines]


def as_harmless(line: Line, *why: str) -> Line:
    marks = [mark for mark in line.marks if mark.reason != "signal" and mark.kind != "summary"]
    kinds = frozenset([*why, "harmless", *(mark.kind for mark in marks)])
    return line._replace(marks=marks, kinds=kinds)


def without_prefixes(text: str) -> str:
    return _PREFIX.sub("", text)


def facts(lines: Sequence[Line], kind: str) -> Iterator[Groups]:
    """What the patterns of one kind of mark capture, in the log's order."""
    for line in lines:
        if kind in line.kinds:
            pattern = next(mark.pattern for mark in line.marks if mark.kind == kind)
            yield find(pattern, line.text) or {}


def job_output(lines: Sequence[Line]) -> list[Line]:
    """`lines` without blank ones, routine progress and what the runner adds."""
    return [line for line in lines if line.text.strip() and line.kinds.isdisjoint(_NOT_JOB_OUTPUT)]


def shape(text: str) -> str:
    """Equal for lines that differ only in their numbers, or after a long common start."""
    return shapes_of([text.replace("\n", " ")])[0]


def shapes_of(texts: Sequence[str]) -> list[str]:
    plain = "\n".join(texts).encode().translate(None, b"0123456789").decode()
    return [text.strip()[:_SHAPE_CHARS] for text in plain.split("\n")[: len(texts)]]
