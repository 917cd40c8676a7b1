"""GitHub's `${{ }}` expressions, as far as a workflow's own text decides them.

Contexts hold only what the workflow file says. Event text, secrets and step outputs are never
in them, so they cannot be pasted into a script: they come out as `jobs.unknown` markers.
"""

import json
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

from stitch_action.ci_config.jobs import UNKNOWN, as_text, unknown

MAX_TOKENS = 300
MAX_CHARACTERS = 100_000
UNDECIDED: Any = object()
_EXPRESSION = re.compile(r"\$\{\{((?:'[^']*'|(?!\$\{\{)[^'])*?)\}\}")  # a string may hold braces
_TOKEN = re.compile(r"'(?:[^']|'')*'|-?\d[\d.]*|[\w-]+|[=!<>]=|&&|\|\||\S")
_LITERALS = {"true": True, "false": False, "null": None}
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Partial(dict[str, Any]):
    """A context of which only some keys are known."""


def interpolate(value: Any, contexts: Mapping[str, Any]) -> str:
    def text(found: re.Match[str]) -> str:
        result = evaluate(found[1], contexts)
        if result is UNDECIDED or len(as_text(result)) > MAX_CHARACTERS // 20:
            return unknown(found[1])
        return as_text(result)

    return _EXPRESSION.sub(text, as_text(value))


def resolve(value: Any, contexts: Mapping[str, Any]) -> Any:
    """Like `interpolate`, but a value that is one whole expression keeps its type."""
    if not isinstance(value, str):
        return value
    whole = _EXPRESSION.fullmatch(value.strip())
    result = evaluate(whole[1], contexts) if whole else UNDECIDED
    return interpolate(value, contexts) if result is UNDECIDED else result


def is_false(condition: Any, contexts: Mapping[str, Any]) -> bool:
    """Whether an `if` surely doesn't hold while all goes well."""
    if condition is None:
        return False
    result = evaluate(_EXPRESSION.sub(r"(\1)", as_text(condition)), contexts)
    return result is not UNDECIDED and not result


def evaluate(expression: str, contexts: Mapping[str, Any]) -> Any:
    tokens = _TOKEN.findall(expression)
    if len(tokens) > MAX_TOKENS:
        return UNDECIDED
    reader = _ExpressionParser(tokens[::-1], contexts)
    try:
        result = reader.either()
    except (ValueError, TypeError, IndexError, OverflowError, RecursionError):
        return UNDECIDED
    return UNDECIDED if reader.tokens else result


class _ExpressionParser:
    def __init__(self, tokens: list[str], contexts: Mapping[str, Any]) -> None:
        self.tokens, self._contexts = tokens, Partial(contexts)

    def either(self) -> Any:
        value = self._both()
        while self._take("||"):
            other = self._both()
            value = value or other
        return value

    def _both(self) -> Any:
        value = self._comparison()
        while self._take("&&"):
            other = self._comparison()
            if value and not (value is UNDECIDED and other):
                value = other
        return value

    def _comparison(self) -> Any:
        value = self._operand()
        while self.tokens and self.tokens[-1] in _COMPARISONS:
            compare, other = _COMPARISONS[self.tokens.pop()], self._operand()
            value = _call(lambda a, b, compare=compare: compare(*_comparable(a, b)), [value, other])
        return value

    def _operand(self) -> Any:
        if self._take("!"):
            return _call(operator.not_, [self._operand()])
        value = self._atom()
        while True:
            if self._take("."):
                value = _member(value, self.tokens.pop())
            elif self._take("["):
                value = _member(value, self._enclosed("]")[0])
            else:
                return value

    def _atom(self) -> Any:
        token = self.tokens.pop()
        if token == "(":
            return self._enclosed(")")[0]
        if token[0] == "'":
            return token[1:-1].replace("''", "'")
        if token.lstrip("-")[:1].isdigit():
            return float(token)
        if self._take("("):
            return _call(_FUNCTIONS.get(token.lower(), lambda *_: UNDECIDED), self._enclosed(")"))
        return _LITERALS[token] if token in _LITERALS else _member(self._contexts, token)

    def _enclosed(self, closing: str) -> list[Any]:
        values = []
        while not self._take(closing):
            values.append(self.either())
            self._take(",")
        return values

    def _take(self, token: str) -> bool:
        return self.tokens[-1:] == [token] and bool(self.tokens.pop())


def _member(owner: Any, key: Any) -> Any:
    if owner is UNDECIDED or key is UNDECIDED or key == "*":
        return UNDECIDED
    if isinstance(owner, list) and isinstance(key, float):
        return owner[int(key)]
    if not isinstance(owner, dict):
        return UNDECIDED if UNKNOWN.search(str(owner)) else None
    found = [value for name, value in owner.items() if str(name).lower() == as_text(key).lower()]
    return found[0] if found else UNDECIDED if isinstance(owner, Partial) else None


def _call(function: Callable[..., Any], arguments: list[Any]) -> Any:
    if any(a is UNDECIDED or (isinstance(a, str) and UNKNOWN.search(a)) for a in arguments):
        return UNDECIDED
    return function(*arguments)


def _comparable(left: Any, right: Any) -> tuple[Any, Any]:
    """Text is compared without case, and anything else as numbers."""
    if isinstance(left, str) and isinstance(right, str):
        return left.lower(), right.lower()
    return _number(left), _number(right)


def _number(value: Any) -> float:
    try:
        return float(value or 0)
    except (ValueError, TypeError):
        return float("nan")


def _folded(value: Any) -> str:
    return as_text(value).lower()


def _format(text: str, *values: Any) -> Any:
    if len(text) * max((len(as_text(value)) for value in values), default=0) > MAX_CHARACTERS:
        return UNDECIDED

    def filled(found: re.Match[str]) -> str:
        return as_text(values[int(found[1])]) if found[1] else found[0][0]

    return re.sub(r"\{\{|\}\}|\{(\d+)\}", filled, text)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "success": lambda: True,
    "always": lambda: True,
    "failure": lambda: False,
    "cancelled": lambda: False,
    "contains": lambda a, b: _folded(b) in (map(_folded, a) if isinstance(a, list) else _folded(a)),
    "startswith": lambda a, b: _folded(a).startswith(_folded(b)),
    "endswith": lambda a, b: _folded(a).endswith(_folded(b)),
    "join": lambda items, glue=",": as_text(glue).join(
        map(as_text, items if isinstance(items, list) else [items])
    ),
    "format": _format,
    "fromjson": json.loads,
}
