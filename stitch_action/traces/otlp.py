"""OTLP JSON, as the specification has it and as protobuf's own JSON writers give it."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from stitch_action.traces.documents import JsonObject
from stitch_action.traces.spans import Place, Trace, TraceSpan, place_of

_ERROR = (2, "2", "STATUS_CODE_ERROR")
_OK = (1, "1", "STATUS_CODE_OK")
_BASE64_ID = re.compile(r"[A-Za-z0-9+/_-]{11}=|[A-Za-z0-9+/_-]{22}==")
# The stable names of the code attributes, and those that they replaced.
_PLACE_KEYS = (
    ("code.file.path", "code.filepath"),
    ("code.line.number", "code.lineno"),
    ("code.function.name", "code.function"),
)


def read_otlp(documents: Iterable[JsonObject]) -> list[Trace]:
    """Every trace, the oldest first. One trace may be spread over many documents."""
    found = [pair for document in documents for pair in _raw_spans(document)]
    found.sort(key=lambda pair: float(_get(pair[0], "startTimeUnixNano") or 0))
    traces = defaultdict(list)
    for raw, service in found:
        traces[_id(_get(raw, "traceId"))].append(_span(raw, service))
    return [Trace(trace_id, spans) for trace_id, spans in traces.items()]


def _raw_spans(document: JsonObject) -> Iterator[tuple[JsonObject, object]]:
    for group in _get(document, "resourceSpans") or document.get("batches") or []:
        service = _attributes(group.get("resource") or {}).get("service.name")
        for scope in _get(group, "scopeSpans") or _get(group, "instrumentationLibrarySpans") or []:
            yield from ((raw, service) for raw in scope.get("spans") or [])


def _span(raw: JsonObject, service: object) -> TraceSpan:
    attributes, status = _attributes(raw), raw.get("status") or {}
    events = [(event.get("name"), _attributes(event)) for event in raw.get("events") or []]
    # Of several exceptions, the last is the one that ended the span.
    raised = next((about for name, about in reversed(events) if name == "exception"), None)
    exception, code = raised or attributes, status.get("code")
    code_stack = attributes.pop("code.stacktrace", "")
    return TraceSpan(
        id=_id(_get(raw, "spanId")),
        parent_id=_id(_get(raw, "parentSpanId")),
        name=str(raw.get("name") or ""),
        failed=code in _ERROR or (raised is not None and code not in _OK),
        error_type=str(exception.get("exception.type") or attributes.get("error.type") or ""),
        error=str(exception.get("exception.message") or status.get("message") or ""),
        stack_trace=str(exception.pop("exception.stacktrace", "") or code_stack or ""),
        place=_take_place(attributes),
        details={
            "service": service,
            **attributes,
            "events": [{str(name): about} for name, about in events if about is not raised],
        },
    )


def _take_place(attributes: JsonObject) -> Place | None:
    path, line, function = (
        attributes.pop(stable, attributes.pop(earlier, None)) for stable, earlier in _PLACE_KEYS
    )
    return place_of(path, line, function)


def _attributes(owner: JsonObject, key: str = "attributes") -> JsonObject:
    return {str(pair.get("key")): _value(pair.get("value")) for pair in owner.get(key) or []}


def _value(wrapped: JsonObject | None) -> Any:
    for kind, value in (wrapped or {}).items():
        if kind.startswith("array"):
            return [_value(item) for item in value.get("values") or []]
        if kind.startswith("kvlist"):
            return _attributes(value, "values")
        return int(value) if kind.startswith("int") else value  # 64 bits travel as text
    return None


def _id(given: str | None) -> str:
    """The specification says hex, in either case. Protobuf's writers give base64."""
    if given and _BASE64_ID.fullmatch(given):
        return base64.urlsafe_b64decode(given).hex()
    return (given or "").lower()


_PROTO_NAMES = {
    name: re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)
    for name in (
        *("resourceSpans", "scopeSpans", "instrumentationLibrarySpans"),
        *("traceId", "spanId", "parentSpanId", "startTimeUnixNano"),
    )
}


def _get(owner: JsonObject, name: str) -> Any:
    """Protobuf's JSON may also keep the field names of the .proto file."""
    return owner.get(name) or owner.get(_PROTO_NAMES[name])
