"""Strips timestamps, colours and progress bars from a log, and cuts it into blocks of lines."""

import re
import time
from collections.abc import Iterator

from stitch_action.diagnosis.signals.runners import JOB_END
from stitch_action.diagnosis.unpacking import BLOCK_BYTES, Log, unpacked

_MAX_KEY_BYTES = 32 << 10

# These run over every byte, where `re` substitutes faster than RE2. Each repeat is bounded.
_TIME = rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?Z"
_TIME_END = re.compile(rb"Z(?<=\dZ)")  # quick to find, since its first byte is rare
_CONTINUATION = re.compile(rb"\n" + _TIME + rb" [0-9a-f]{2}[OE]\+")
_TIMESTAMP = re.compile(rb"\n\[?" + _TIME + rb"\]?(?: [0-9a-f]{2}[OE](?: |$)| |$)", re.M)
# GitHub starts each step with a byte order mark. A Windows console garbles it, and may eat a digit.
_GARBLED_TIME = rb"[^\s\d]{3,12}\d{3,4}-[\d:.T-]{14,24}Z "
_GARBLED_START = re.compile(rb"\n" + _GARBLED_TIME)
_JOB_AND_STEP = re.compile(rb"\n[^\t\n]{1,200}\t[^\t\n]{1,200}\t(?=%b|%b)" % (_TIME, _GARBLED_TIME))
# `gh run view --log-failed` leaves out the runner's lines, so only this column shows a job's end.
_LAST_OF_JOB = re.compile(
    rb"\n([^\t\n]{1,200}\t)[^\t\n]{1,200}\t%b.*(?=\n(?!\1)[^\t\n]{1,200}\t[^\t\n]{1,200}\t\S{0,12}%b)"
    % (_TIME, _TIME)
)
_RUNNERS_TIME = re.compile(
    rb"(?:^|\t|\xef\xbb\xbf)(?P<stamp>" + _TIME + rb") |section_start:(?P<epoch>\d{10}):", re.M
)
_ESCAPE = re.compile(
    rb"\x1b(?:\[[0-9;:?]{0,40}[A-Za-z]|\([AB0]|\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\))"
)
_PROGRESS = re.compile(rb"[0-9](?: ?(?:%|[kKMG]i?B)|/[0-9])")
_CONTROL = bytes(set(range(32)) - set(b"\t\n\r\x1b")) + b"\x7f"
_REPLACEMENTS = {"\ufeff".encode(): b"", b"^[[": b"\x1b["}
_LINE_END = re.compile(rb"\r\r{0,2}\n")


def read_blocks(log: Log) -> Iterator[bytes]:
    return cleaned(unpacked(log))


def cleaned(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Each line of a block has its newline before it, so that a continued line joins up."""
    return map(_clean, _whole_keys(_whole_lines(pieces)))


def start_time(head: bytes) -> str:
    """The first time that a runner wrote in a log, as `2026-01-02T03:04:05Z`; "" if none."""
    found = _RUNNERS_TIME.search(head)
    if found and found["epoch"]:
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(int(found["epoch"])))
    return f"{found['stamp'][:19].decode()}Z" if found else ""


def _whole_lines(pieces: Iterator[bytes]) -> Iterator[bytes]:
    unfinished, overlong = b"\n", False
    for piece in pieces:
        if overlong:
            ends = [at for at in (piece.find(b"\n"), piece.find(b"\r")) if at >= 0]
            if not ends:
                continue
            piece, overlong = piece[min(ends) :], False
        text = unfinished + piece
        cut = text.rfind(b"\n", 1)
        if cut < 0:
            cut = text.rfind(b"\r", 1, -1)
        if cut > 0:
            yield text[:cut]
            unfinished = text[cut:]
        elif len(text) > BLOCK_BYTES:
            # Cut at a space: half of a secret would no longer look like one.
            kept = text[:BLOCK_BYTES]
            unfinished, overlong = kept.rpartition(b" ")[0] or kept, True
        else:
            unfinished = text
    yield unfinished


def _whole_keys(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """No block ends inside a private key: blocks get dropped, and redaction needs the header."""
    held = b""
    for block in blocks:
        held += block
        opened = held.rfind(b"-----BEGIN")
        is_recent = opened >= 0 and len(held) - opened < _MAX_KEY_BYTES
        inside = is_recent and opened > held.rfind(b"-----END")
        if inside and len(held) > 4 * _MAX_KEY_BYTES:
            cut = max(held.rfind(b"\n", 0, opened), 0) or len(held)
            yield held[:cut]
            held = held[cut:]
        elif not inside:
            yield held
            held = b""
    yield held


def _clean(block: bytes) -> bytes:
    """A single byte is found many times faster than a string, so each step first looks for one."""
    block = block.translate(None, _CONTROL)
    for old, new in _REPLACEMENTS.items():
        if old[0] in block:
            block = block.replace(old, new)
    if b"\r" in block:
        block = _LINE_END.sub(b"\n", block).rstrip(b"\r")
    if b"\t" in block and b"\t20" in block:
        block = _LAST_OF_JOB.sub(rb"\g<0>\n" + JOB_END.encode(), block)
        block = _JOB_AND_STEP.sub(b"\n", block)
    if _TIME_END.search(block):
        block = _CONTINUATION.sub(b"", block) if b"+" in block else block
        block = _TIMESTAMP.sub(b"\n", block)
        block = _GARBLED_START.sub(b"\n", block) if b"#" in block else block
    if b"\x1b" in block:
        block = _ESCAPE.sub(b"", block).replace(b"\x1b", b"")
    return _without_progress(block) if b"\r" in block else block


def _without_progress(block: bytes) -> bytes:
    """Drops the frames of a progress bar. Other overwritten text becomes a line of its own."""
    *overwritten, last = block.split(b"\r")
    kept = []
    for piece in overwritten:
        earlier, newline, frame = piece.rpartition(b"\n")
        is_progress = not frame or frame.startswith(b"travis_") or _PROGRESS.search(frame)
        kept.append(earlier + newline if is_progress else piece + b"\n")
    return b"".join(kept) + last
