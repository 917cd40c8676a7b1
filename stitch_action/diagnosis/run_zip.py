"""Reads the zip in which GitHub gives a run's logs.

It has `N_job.txt` for each job, or `job/N_step.txt` for each step, or both.
"""

import lzma
import re
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from zipfile import BadZipFile, ZipFile, ZipInfo

from stitch_action.errors import FixError

_MAX_FILES = 20_000
_CHUNK_BYTES = 1 << 20
_ERROR = re.compile(rb"##\[error\](?P<cancelled>The operation was canceled)?")
# zipfile has no one error: a password gives RuntimeError, and a bad offset ValueError or OSError.
_UNREADABLE = (BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError, OSError)


def failed_jobs(zipped: Iterable[bytes], max_bytes: int) -> Iterator[bytes]:
    """The logs that failed, end to end; else those that were cancelled; else all."""
    with tempfile.TemporaryFile() as file:
        file.writelines(zipped)
        try:
            with ZipFile(file) as archive:
                for log in _worst_logs(archive, max_bytes):
                    yield from _chunks(archive, log)
                    yield b"\n"
        except _UNREADABLE as error:
            raise FixError(f"The zip cannot be read ({error}). Fetch it again.") from None


def _worst_logs(archive: ZipFile, max_bytes: int) -> list[ZipInfo]:
    logs = archive.infolist()
    if len(logs) > _MAX_FILES or sum(log.file_size for log in logs) > max_bytes:
        raise FixError("The zip is too large. Pass one job's log.")
    # A step's file repeats a part of its job's, which is nearer the top.
    ranks = {log: (_badness(archive, log), -log.filename.count("/")) for log in logs}
    worst = max(ranks.values(), default=None)
    return sorted((log for log in logs if ranks[log] == worst), key=_in_order_of_numbers)


def _badness(archive: ZipFile, log: ZipInfo) -> int:
    errors = (error for chunk in _chunks(archive, log) for error in _ERROR.finditer(chunk))
    return max((1 if error["cancelled"] else 2 for error in errors), default=0)


def _chunks(archive: ZipFile, log: ZipInfo) -> Iterator[bytes]:
    """Each ends with its line, so that no mark is cut in two."""
    with archive.open(log) as file:
        while chunk := file.read(_CHUNK_BYTES) + file.readline(_CHUNK_BYTES):
            yield chunk


def _in_order_of_numbers(log: ZipInfo) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(6), log.filename)
