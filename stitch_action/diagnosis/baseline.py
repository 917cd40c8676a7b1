"""The lines that a job printed when it last passed. They are not why it fails now."""

import re
from collections.abc import Iterator, Sequence

from stitch_action.diagnosis.cleaning import read_blocks
from stitch_action.diagnosis.unpacking import Log

_MAX_LINES = 200_000  # different ones; the rest of the log is not read
# Numbers change from run to run, but `0 failed` must differ from `3 failed`.
_ZERO = re.compile(rb"0(?<=[ =(]0)(?![\w.:%])")
# Numbers with their units, hashes, temporary files and dates. The lookahead is for speed.
_VARYING = re.compile(
    rb"\b(?=[\da-ftA-W])(?:[a-f]{0,12}\d[a-zA-Z\d]*|tmp[/\w][\w.-]*|[AP]M\b"
    rb"|(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\b)"
)
_IGNORED = b"0123456789.,:- \t"
_ONE_DIGIT = bytes.maketrans(b"123456789", b"000000000")


class Baseline:
    def __init__(self, passing_log: Log) -> None:
        self._printed = {hash(b"")}
        # Most lines repeat an earlier one's shape, which is much quicker to see.
        self._cached_shapes: set[int] = set()
        for block in read_blocks(passing_log):
            shapes = [shape for shape in _shapes(block) if hash(shape) not in self._cached_shapes]
            self._printed.update(_hashes([*set(shapes)]))
            if len(self._cached_shapes) < _MAX_LINES:
                self._cached_shapes.update(map(hash, shapes))
            if len(self._printed) > _MAX_LINES:
                break

    def new_lines(self, block: bytes) -> list[bytes]:
        """The lines of `block` that the passing run did not print."""
        shapes = _shapes(block)
        unknown = [shape for shape in set(shapes) if hash(shape) not in self._cached_shapes]
        pairs = zip(unknown, _hashes(unknown), strict=True)
        new = {shape for shape, hashed in pairs if hashed not in self._printed}
        if not new:
            return []
        lines = zip(block.split(b"\n"), shapes, strict=True)
        return [line for line, shape in lines if shape in new]


def _shapes(block: bytes) -> list[bytes]:
    """Its lines, with all digits alike."""
    return _ZERO.sub(b"none", block).translate(_ONE_DIGIT).split(b"\n")


def _hashes(shapes: Sequence[bytes]) -> Iterator[int]:
    """One for each, the same for those that differ only as two runs do."""
    steady = _VARYING.sub(b"", b"\n".join(shapes)).translate(None, _IGNORED)
    return map(hash, steady.split(b"\n")[: len(shapes)])
