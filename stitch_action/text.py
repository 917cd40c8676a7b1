"""Small helpers for text that every package needs."""

import json
import re
from collections.abc import Sequence


def well_formed(text: str) -> str:
    """`text` with each lone surrogate replaced by U+FFFD.

    JSON may hold one as an escape, and Python makes them of bytes that aren't UTF-8. No UTF-8
    file, database or request can hold one.
    """
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def well_formed_json(text: str) -> str:
    """The same for the strings in JSON, since pydantic's parser refuses a lone surrogate."""
    return well_formed(json.dumps(json.loads(text), ensure_ascii=False))


def fence_for(text: str, shortest: int = 3) -> str:
    """Backticks to put around `text` in Markdown, so many that it cannot close them."""
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def counted(count: int, noun: str) -> str:
    """Such as "1 file" or "3 files"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def listed(names: Sequence[str], limit: int, separator: str = ", ") -> str:
    """Such as "a, b and 3 more"."""
    more = f" and {len(names) - limit} more" if names[limit:] else ""
    return separator.join(names[:limit]) + more


def version_key(version: str) -> list[int]:
    """Sorts versions by their numbers, so that 1.10 comes after 1.9."""
    return [int(number) for number in re.findall(r"\d{1,9}", version)]
