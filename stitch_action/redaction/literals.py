"""Passwords in source code: string literals that stand beside a name such as `password`.

The patterns are the same for every language. Only a literal is ever masked, so that names, types
and expressions stay readable.
"""

import re
from collections.abc import Iterator

from stitch_action.redaction.scanning import Span, matches
from stitch_action.redaction.values import (
    POSSIBLE_NAME,
    is_literal_secret,
    looks_like_password,
    names_password,
    names_secret,
)

_REACH = 2000  # how far along a line is read, which keeps the work on minified code linear

_LITERAL = (
    r"(?:(?:[rbfuRBFUL]{1,2}|u8)\#*|[@$]{1,2}|~[cs])?"
    r'''(?:"""(?P<a>[^"\r\n]+)"""|\'\'\'(?P<b>[^'\r\n]+)\'\'\'|\\"(?P<c>[^"\r\n\\]*)\\"'''
    r"""|"(?P<d>(?:[^"\r\n\\]|\\.)*+)"|'(?P<e>(?:[^'\r\n\\]|\\.)*+)'|`(?P<f>[^`\r\n]*)`"""
    r"|%?[qQ][({](?P<g>[^)}\r\n]*)[)}]|\[\[(?P<h>[^\]\"'\r\n]*)\]\])"
)
_NAME_END = r"""(?:\\?["'`])?[\])]?"""
_TYPE = (
    r"(?:\??[ ]?:[ ]?[\w&'.?|<>\[\] ]{1,40}?|[ ]+(?:\[\]|\*|As[ ])?\w+|[ ]?\[\w*\]"
    r"|[ ]\{[\w; ]{1,40}\}|:[ ]?\w+\[[^\"'\r\n]{1,80}\])"
)
_CONVERSION = (
    r"(?:[(\[]\s*|new[ ]|ConvertTo-SecureString[ ]|&|\[\]byte\(|\*?(?:\w+(?:\.|::)){0,3}"
    r"(?:String|Str|str|bytes|Secret\w*|Some|Field|from|of|new|valueOf)\((?:default=)?)"
)
_ASSIGN = r"(?:\|\||\?\??|:)?=(?![=~])>?|<-|:"
_DEFAULT = r"\|\||\?\?|\?:|or\b|\.(?:unwrap_or|orElse|getOrElse)\("


def _followed_by_literal(between: str) -> bytes:
    """Left uncompiled: most logs name no password, and compiling would slow every start."""
    return f"{between}{_LITERAL}".encode()


# The literal is the name's value: `password: str = "x"`, `env.PASSWORD || "x"`,
# `<add key="Password" value="x">`.
_VALUE = _followed_by_literal(
    rf"{_NAME_END}(?:{_TYPE}??[ \t]*(?:{_ASSIGN})|[ ]*(?:{_DEFAULT})|,?\s+[\"']?value[\"']?[=:])"
    rf"\s*{_CONVERSION}{{,3}}"
)
# It may be: `setPassword("x")`, `#define PASSWORD "x"`, `getenv("DB_PASSWORD", "x")`.
_ARGUMENT = _followed_by_literal(
    r"""(?:[({]|[ \t]+(?!`)|["'],\s*(?:default=)?|["']\)[ ]?\{[ ]?|,[ ](?=["']))"""
)
_COMPARED = _followed_by_literal(rf"{_NAME_END}(?:[ ]?[=!]==?[ ]?|\.[Ee]quals\()")
# It goes into the value: `password = hash("x")`.
_IN_CALL = _followed_by_literal(rf"{_NAME_END}{_TYPE}??[ ]*(?:{_ASSIGN})[ ]*(?:\w+ )?[\w.:]+\(")
_SETS_VALUE = (
    rb"(?:\b(?:set|with|Set|With)\w+\(|\#[ ]*define[ ]+\w+\s+|\(def[ ][\w-]+\s+|@\w+[ ]"
    rb"""|^[ \t]*\w{6,}[ ]|\.(?:password|secret)\(|\bstring[ ]\w+[({]|\bPASSWORD[ ]"""
    rb"|\b(?i:put|[gs]et\w*|fetch|env|define|config|String|add_argument|option)"
    rb"""\(["'][\w.-]+["'](?:,\s*(?:default=)?|\)[ ]?\{[ ]?))\Z"""
)
# A connection string or a comment: `"Server=db;Password=x"`, `# password: x`.
_UNQUOTED = re.compile(rb"""(=|:[ ]|[ ]=[ ])([^\s"'`;&\\]+)""")
_COMMENT = re.compile(rb"(?:^|\s)(?:\#|//|/?\*)\s")
_ANY_LITERAL = r"""(?:"[^"\r\n]*"|'[^'\r\n]*')"""
# `user, password = "app", "x"`
_SEVERAL = rf"(\w+(?:, \w+)+) :?= \(?({_ANY_LITERAL}(?:, {_ANY_LITERAL})+)"
# `login("app", "x")`
_SIGN_IN = (
    r"(?i:login|auth|authenticate|credentials?|userpassword|connect|connection)=?\("
    r"""(?:[^(),\r\n]+, ?)+["']([^"'\s]+)["'][,)]"""
)
# Here the place alone says that it is the password, so a plain word counts too.
_ONE_ARGUMENT = r"[^(),\r\n]+, ?"
_USER_THEN_PASSWORD = (
    r"(?:(?i:login|sign_?in|auth|authenticate|credentials?|userpassword|authentication(?:token)?)"
    rf"(?: ?= ?)?\((?:(?:\w+|\"\"), ?)?{_ONE_ARGUMENT}"
    rf"|(?:(?i:connect|connection)|\bPDO|\bmysqli|\bFTP|\bSequelize)\((?:{_ONE_ARGUMENT}){{2}})"
    r"""["']([^"'\s]+)["'][,)]"""
)


def find_by_position(text: bytes) -> Iterator[Span]:
    """Passwords that are known by their place in a list of values."""
    for match in matches(_SEVERAL, text):
        literals = re.compile(_ANY_LITERAL.encode()).finditer(text, *match.span(2))
        for name, literal in zip(match[1].decode().split(", "), literals, strict=False):
            if is_literal_secret(name, literal[0][1:-1].decode(), is_value=True):
                yield literal.start() + 1, literal.end() - 1
    for match in matches(_SIGN_IN, text):
        if looks_like_password(match[1][:_REACH].decode()):
            yield match.span(1)
    for match in matches(_USER_THEN_PASSWORD, text):
        if is_literal_secret("password", match[1][:_REACH].decode(), is_value=True):
            yield match.span(1)


def find_literals(text: bytes, *, comparisons: bool = True) -> Iterator[Span]:
    done = 0
    for name in matches(POSSIBLE_NAME, text):
        if name.end() > done and (span := _literal_after(text, name.span(), comparisons)):
            done = span[1]
            yield span


def _literal_after(text: bytes, at: Span, comparisons: bool) -> Span | None:
    start, end = at
    name = text[max(start, end - 100) : end].decode()
    if not names_secret(name):
        return None
    for pattern in (_VALUE, _ARGUMENT, _COMPARED, _IN_CALL):
        found = re.compile(pattern).match(text, end, end + _REACH)
        if not found or (pattern is _COMPARED and not comparisons):
            continue
        span = found.span(found.lastgroup or 0)
        value, before = text[slice(*span)].decode(), _line_before(text, span[0] - 1)
        if _closes_a_string(before, text[span[0] - 1 : span[0]], value):
            break
        is_value = pattern is _VALUE or bool(re.search(_SETS_VALUE, before[-200:]))
        if text.endswith((b'? "', b"? '"), 0, start):  # `hidden ? "password" : "plain"`
            is_value = False
        if pattern is _COMPARED and names_password(name):
            is_value = True
        return span if is_literal_secret(name, value, is_value=is_value) else None
    return _unquoted_value(text, name, end)


def _unquoted_value(text: bytes, name: str, end: int) -> Span | None:
    found = _UNQUOTED.match(text, end, end + _REACH)
    if not found:
        return None
    value, before = found[2].decode(), _line_before(text, end)
    in_string = any(_is_open(before, quote) for quote in (b'"', b"'", b"`"))
    if in_string and found[1] == b"=" and not value.endswith((",", ")")):
        is_secret = is_literal_secret(name, value, is_value=True)
    else:
        in_prose = in_string or bool(_COMMENT.search(before))
        is_secret = in_prose and names_password(name) and looks_like_password(value)
    return found.span(2) if is_secret else None


def _closes_a_string(before: bytes, quote: bytes, value: str) -> bool:
    """In `"Password: " + name + "!"`, what lies between the middle quotes is code."""
    return _is_open(before, quote) and not value[:1].isalnum() and not before.endswith(quote)


def _is_open(before: bytes, quote: bytes) -> bool:
    return (before.count(quote) - before.count(b"\\" + quote)) % 2 == 1


def _line_before(text: bytes, end: int) -> bytes:
    start = max(end - _REACH, 0)
    return text[text.rfind(b"\n", start, end) + 1 or start : end]
