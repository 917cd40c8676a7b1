"""A trace as the Pathlight collector gives it."""

import json
from collections import defaultdict

from stitch_action.traces.documents import JsonObject
from stitch_action.traces.spans import Trace, TraceSpan, place_of

_ROOT = "(the trace itself)"
_DETAILS = ("type", "model", "toolName", "input", "toolArgs", "output", "toolResult")


def read_pathlight(document: JsonObject) -> Trace:
    """The trace has an input, an output and an error of its own, so it becomes the root span."""
    trace, events = document["trace"], defaultdict(list)
    for event in document.get("events") or []:
        about = {key: _decoded(event.get(key)) for key in ("name", "level", "body")}
        events[event.get("spanId") or _ROOT].append(about)
    rows = [{**trace, "id": _ROOT}, *(document.get("spans") or [])]
    return Trace(str(trace.get("id", "")), [_span(row, events[row.get("id")]) for row in rows])


def _span(row: JsonObject, events: list[JsonObject]) -> TraceSpan:
    metadata = _decoded(row.get("metadata"))
    metadata = dict(metadata) if isinstance(metadata, dict) else {}
    source = metadata.pop("_source", None)
    source = source if isinstance(source, dict) else {}
    error = _decoded(row.get("error")) or ""
    thrown = error if isinstance(error, dict) and "message" in error else {"message": error}
    message = str(thrown["message"])
    is_stack = "\n" in message.strip()  # SDKs take any text as the error, often a whole stack
    return TraceSpan(
        id=str(row.get("id") or ""),
        parent_id=str(row.get("parentSpanId") or _ROOT),
        name=str(row.get("name") or ""),
        failed=row.get("status") == "failed" or bool(error),
        error_type=str(thrown.get("name") or ""),
        error=_headline(message) if is_stack else message,
        stack_trace=str(thrown.get("stack") or (message if is_stack else "")),
        place=place_of(source.get("file"), source.get("line"), source.get("func")),
        details={key: _decoded(row.get(key)) for key in _DETAILS}
        | {"metadata": metadata, "events": events},
    )


def _headline(stack: str) -> str:
    lines = stack.strip().splitlines()
    return lines[-1] if lines[0].startswith("Traceback") else lines[0]


def _decoded(value: object) -> object:
    """The collector keeps structured values as JSON text, and plain text as it is."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value
