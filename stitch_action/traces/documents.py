"""Reads the JSON that holds a trace, within limits."""

import json
import re
from collections.abc import Iterator
from typing import Any

from stitch_action.errors import FixError

JsonObject = dict[str, Any]

MAX_BYTES = 50_000_000
MAX_DEPTH = 100
MAX_COLLECTIONS = 3_000_000  # each takes some fifty times its text in memory
_GAP = re.compile(r"[\s\ufeff]*")  # files that were joined keep each one's BOM


def read_documents(content: bytes, name: str) -> list[Any]:
    """One JSON value, or several in a row, as in a JSON Lines file."""
    if len(content) > MAX_BYTES:
        raise FixError(f"{name} is over the limit of {MAX_BYTES:,} bytes. Export one trace alone.")
    if content.count(b"[") + content.count(b"{") > MAX_COLLECTIONS:
        limit = f"the limit of {MAX_COLLECTIONS:,} lists and objects"
        raise FixError(f"{name} is over {limit}. Export one trace alone.")
    text = content.decode(json.detect_encoding(content), errors="replace")
    try:
        documents = list(_values(text))
        if not _is_too_deep(documents):
            return documents
    except RecursionError:
        pass
    except json.JSONDecodeError as error:
        where = f"{name}, line {error.lineno}"
        raise FixError(f"{where}: not JSON ({error.msg}). Export the trace as OTLP JSON.") from None
    except ValueError:
        raise FixError(f"{name} holds a number that is too long to read.") from None
    raise FixError(f"{name} is nested deeper than the limit of {MAX_DEPTH} levels.")


def _values(text: str) -> Iterator[Any]:
    decoder, end = json.JSONDecoder(), 0
    while (gap := _GAP.match(text, end)) and gap.end() < len(text):
        value, end = decoder.raw_decode(text, gap.end())
        yield value


def _is_too_deep(documents: list[Any]) -> bool:
    level: list[Any] = [documents]
    for _ in range(MAX_DEPTH + 1):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
    return bool(level)
