"""What the front matter of a stitch must hold."""

from collections.abc import Callable, Iterator
from typing import Any

from stitch_action.intent.model import ID, STATUSES, Frontmatter, parse_time

Rule = tuple[Callable[[Any], object], str]  # a test, and what it asks for


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def _is_time(value: Any) -> bool:
    try:
        return bool(parse_time(value))
    except (TypeError, ValueError):
        return False


def _is_link(link: Any) -> bool:
    kind = link.get("kind") if isinstance(link, dict) else None
    return kind in ("commit", "range") and _is_text(link.get("sha" if kind == "commit" else kind))


def _is_fingerprint(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and value.get("algo") == "sha256"
        and value.get("kind") in ("staged-diff", "unified-diff")
        and _is_text(value.get("value"))
    )


def _list_of(test: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, list) and all(map(test, value))


def _one_of(*choices: str) -> Rule:
    return choices.__contains__, f"one of {', '.join(choices)}"


_TIME: Rule = (_is_time, 'a time such as "2027-01-31T09:30:00Z"')
_TEXTS: Rule = (_list_of(_is_text), "a list of quoted strings")
_TABLE: Rule = (lambda value: isinstance(value, dict), "a table")
_REQUIRED: dict[str, Rule] = {
    "id": (lambda value: _is_text(value) and ID.fullmatch(value), 'like "S-20270131-0a1b"'),
    "title": (_is_text, "a quoted string"),
    "status": _one_of(*STATUSES),
    "created_at": _TIME,
    "updated_at": _TIME,
}
_READ: dict[str, Rule] = _REQUIRED | {
    "tags": _TEXTS,
    "scope": _TABLE,
    "scope.paths": _TEXTS,
    "relations": _TABLE,
    "relations.parent": (_is_text, "a quoted id"),
    "relations.depends_on": _TEXTS,
    "git": _TABLE,
    "git.links": (
        _list_of(_is_link),
        'a list of {kind = "commit", sha} or {kind = "range", range}',
    ),
    "git.fingerprints": (
        _list_of(_is_fingerprint),
        'a list of {algo = "sha256", kind = "staged-diff", value}',
    ),
    "git.samples": _TEXTS,
}
# Nothing here depends on these, so a file with another value still opens; stitch writes none.
_WRITE: dict[str, Rule] = {
    "title": (lambda value: _is_text(value) and value.strip(), "some text"),
    "provenance": _one_of("human", "agent", "mixed", "retroactive"),
    "confidence": _one_of("low", "medium", "high"),
}


def schema_errors(frontmatter: Frontmatter) -> Iterator[tuple[str, str]]:
    """Each key that makes a file unreadable, and what is wrong with it."""
    for key in _REQUIRED:
        if key not in frontmatter:
            yield key, f"`{key}` is missing"
    yield from _violations(_READ, frontmatter)


def schema_errors_in_change(before: Frontmatter, after: Frontmatter) -> Iterator[tuple[str, str]]:
    yield from schema_errors(after)
    yield from _violations(
        _WRITE, {key: new for key, new in after.items() if new != before.get(key)}
    )


def _violations(rules: dict[str, Rule], frontmatter: Frontmatter) -> Iterator[tuple[str, str]]:
    for key, (test, wanted) in rules.items():
        outer, _, inner = key.partition(".")
        value = frontmatter.get(outer)
        if inner:
            value = value.get(inner) if isinstance(value, dict) else None
        if value is not None and not test(value):
            yield key, f"`{key}` must be {wanted}"
