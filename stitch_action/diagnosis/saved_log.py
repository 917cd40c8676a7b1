"""Keeps a streamed log, so that it can be read again with no second download."""

import tempfile
import weakref
from collections.abc import Iterator

from stitch_action.diagnosis.unpacking import Log, unpacked

_CHUNK_BYTES = 1 << 20


class SavedLog:
    """It is not redacted, so its file has no name by which another process could open it."""

    def __init__(self, log: Log) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as this object
        weakref.finalize(self, self._file.close)
        self._file.writelines(unpacked(log))
        self._size = self._file.tell()

    def __iter__(self) -> Iterator[bytes]:
        for start in range(0, self._size, _CHUNK_BYTES):
            self._file.seek(start)
            yield self._file.read(_CHUNK_BYTES)
