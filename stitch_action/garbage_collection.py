"""Imports and logs make many objects and little garbage. Searching them for cycles as often as
Python does by default would take a fifth of a short command's time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

THRESHOLD = 500_000  # new objects between two collections


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """For the Python API, where the process is the caller's: its own setting is put back."""
    before = gc.get_threshold()
    if not 0 < before[0] < THRESHOLD:  # turned off, or raised by a call that is still running
        yield
        return
    gc.set_threshold(THRESHOLD)
    try:
        yield
    finally:
        gc.set_threshold(*before)
