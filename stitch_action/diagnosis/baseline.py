"""The lines that a job printed when it last passed. They are not why it fails now."""

import re
from collections.abc import Iterator

from stitch_action.diagnosis.cleaning import read_blocks
from stitch_action.diagnosis.unpacking import Log

_MAX_LINES = 200_000  # different ones; the rest of the log is not read
# Numbers change from run to run, but `0 failed` must differ from `3 failed`.
_ZERO = re.compile(rb"0(?<=[ =(]0)(?![\w.:%])")
# Numbers with their units, hashes, temporary files and dates.
_VARYING = re.compile(
    rb"\b(?:[a-f]{0,12}\d[a-zA-Z\d]*|tmp[/\w][\w.-]*|[AP]M\b"
    rb"|(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\b)"
)
_IGNORED = b"0123456789.,:- \t"


class Baseline:
    def __init__(self, passing_log: Log) -> None:
        self._printed = {hash(b"")}
        for block in read_blocks(passing_log):
            self._printed.update(_hashes(block))
            if len(self._printed) > _MAX_LINES:
                break

    def new_lines(self, block: bytes) -> list[bytes]:
        """The lines of `block` that the passing run did not print."""
        pairs = zip(block.split(b"\n"), _hashes(block), strict=True)
        return [line for line, hashed in pairs if hashed not in self._printed]


def _hashes(block: bytes) -> Iterator[int]:
    """One for each line, the same for lines that differ only as two runs do."""
    steady = _VARYING.sub(b"", _ZERO.sub(b"none", block))
    return map(hash, steady.translate(None, _IGNORED).split(b"\n"))
