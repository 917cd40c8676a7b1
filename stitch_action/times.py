"""Times as text: ISO 8601 in UTC, to the millisecond, so that they sort."""

import contextlib
from datetime import UTC, datetime


def timestamp(moment: datetime | None = None) -> str:
    """The time of `moment`, or of now."""
    return (moment or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="milliseconds")


def read_time(text: str | None) -> str:
    """Any ISO time as `timestamp` writes it. Empty if `text` is no time."""
    with contextlib.suppress(ValueError, OverflowError):
        return timestamp(datetime.fromisoformat(text or ""))
    return ""
