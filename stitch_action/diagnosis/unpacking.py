"""Streams a log's bytes, whether it is text or a file, plain, gzipped or GitHub's zip of a run."""

import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from stitch_action.errors import FixError

Log = str | Path | Iterable[bytes]

BLOCK_BYTES = 16 << 10  # also the most that is kept of one line
MAX_LOG_BYTES = 2 << 30


def unpacked(log: Log) -> Iterator[bytes]:
    pieces = _sliced(_chunks(log))
    first = next(pieces)
    pieces = chain([first], pieces)
    if first.startswith(b"\x1f\x8b"):
        pieces = _sliced(_inflated(pieces))
    elif first.startswith(b"PK\x03\x04"):
        from stitch_action.diagnosis.run_zip import failed_jobs

        pieces = _sliced(failed_jobs(_limited(pieces), MAX_LOG_BYTES))
    return _limited(pieces)


def _chunks(log: Log) -> Iterator[bytes]:
    if isinstance(log, Path):
        with log.open("rb") as file:
            yield from iter(partial(file.read, 1 << 20), b"")
    elif isinstance(log, str):  # piece by piece, which spares a second copy of a large log
        for start in range(0, len(log), BLOCK_BYTES):
            yield log[start : start + BLOCK_BYTES].encode(errors="replace")
    else:
        yield from log


def _sliced(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Pieces of one size, so that the result doesn't depend on how the log arrived."""
    held = bytearray()
    for chunk in chunks:
        for start in range(0, len(chunk), BLOCK_BYTES):
            held += chunk[start : start + BLOCK_BYTES]
            if len(held) >= BLOCK_BYTES:
                yield bytes(held[:BLOCK_BYTES])
                del held[:BLOCK_BYTES]
    yield bytes(held)


def _inflated(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """A stream that is cut short gives what it has, like any truncated log."""
    inflater = zlib.decompressobj(wbits=31)
    for piece in pieces:
        while piece:
            if inflater.eof:
                inflater = zlib.decompressobj(wbits=31)
            try:
                yield inflater.decompress(piece, 1 << 20)
            except zlib.error as error:
                raise FixError(f"The gzip data is damaged ({error}). Fetch it again.") from None
            piece = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    yield inflater.flush()


def _limited(pieces: Iterator[bytes]) -> Iterator[bytes]:
    for count, piece in enumerate(pieces):
        if count * BLOCK_BYTES > MAX_LOG_BYTES:
            raise FixError(f"The log is over {MAX_LOG_BYTES >> 30} GiB. Pass a part of it.")
        yield piece
