"""Keeps two processes from changing one cached download at once."""

from contextlib import AbstractContextManager
from pathlib import Path


def locked(place: Path) -> AbstractContextManager[object]:
    """The lock is a file beside `place`."""
    from filelock import FileLock  # slow to import, and most runs download nothing

    return FileLock(f"{place}.lock")
