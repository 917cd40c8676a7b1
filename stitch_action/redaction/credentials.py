"""Secrets that are known by where they stand: in a URL, a header, a flag or an assignment."""

import re
from collections.abc import Iterator

from stitch_action.redaction.scanning import Span, matches
from stitch_action.redaction.values import (
    KEY_NAME,
    PASSWORD_NAME,
    is_logged_secret,
    is_placeholder,
    looks_random,
)

_BARE = r"[^\s\"'`\\\x1b]"
_VALUE = rf"""(?:\\?"([^"\r\n\\]*)\\?"|'([^'\r\n]*)'|["']?({_BARE}+))"""
_QUOTE = r"""(?:\\?["'])?"""
_SAME_COMMAND = r"(?: +[^\s|;&]+){0,12}?"

# Whatever stands in these places is a secret, unless it is a placeholder.
_PLACES = (
    # A password may hold a slash, but `host:8443/a@b` holds a port.
    r"""://[^\s/:"'<>\[]*:([^\s/"'<>]+|\d*[^\s\d/"'<>@,;:)\]][^\s"'<>@,:]*)@[\w\[${%#"'`]""",
    r"https?://([\w-]{20,})(?::x-oauth-basic|:)?@",
    r"(?i:[?&](?:sig|signature|x-amz-signature|x-goog-signature|key|jwt))=([\w%+/=.-]{16,})",
    r', (?:Signature=|response=")([0-9a-f]{32,})',
    rf"(?i:authorization{_QUOTE}\]?[ \t]*[:=,][ \t]*\[?b?{_QUOTE}"
    r"(?:bearer|basic|token|negotiate|ntlm|apikey|bot) +)([\w+/=.~:-]{4,})",
    rf"(?i:cookie){_QUOTE}: {_QUOTE}([\w.-]+=[\w%+/=.:-]{{8,}}(?:; [\w.-]+=[\w%+/=.:-]+)*)",
    rf"\bcurl{_SAME_COMMAND} (?:-u ?|--user[ =]){_QUOTE}[^\s:]*:({_BARE}+)",
    rf"\b(?:(?:docker|podman|buildah|registry|az) login|sshpass|twine upload){_SAME_COMMAND}"
    rf" -p[ =]?{_VALUE}",
    rf"\b(?:mysql|mysqldump|mysqladmin|mariadb){_SAME_COMMAND} -p{_VALUE}",
    rf"\bmachine \S+\s+login \S+\s+password ({_BARE}+)",
    rf"(?:config|configure) set \S*(?:_authToken|_password|secret_access_key) {_VALUE}",
    r"\bIDENTIFIED (?:WITH \w+ )?BY \\?'([^'\\\r\n]+)",
    r"""["'`][\w-]+:([^\s"'`@]+)@(?:tcp|unix)\(""",  # Go's MySQL driver
    r"\bjdbc:oracle:\w+:\w+/([^\s@]+)@",
    r"\$\{[\w.]*(?i:password|secret):[-=]?([^\s}?]+)\}",  # a default: ${db.password:x}
    r"<(?i:password|passphrase|secret|apikey)>([^<\r\n]+)</",
)
_PLACE = "|".join(_PLACES)
_SCHEME = r"\b(?:[Bb]earer|Basic) +([\w+/=.~-]{16,})"
_NAME = rf"(?i:{PASSWORD_NAME}|{KEY_NAME}|token|credentials?|[_-]auth|secret_key_base)"
_ASSIGNMENT = (
    rf"""([\w.-]*(?:{_NAME}|[A-Z]_(?:KEY|PAT)|(?i:authorization)|"auth)){_QUOTE}\]?"""
    r"((?:: \w+)? = |[ \t]*(?::=|=>|:)[ \t]*| ?=)"
    rf"""|(?:^|[\s"'=])(--?[\w-]*{_NAME})( +|["'], )"""
)
_QUOTED_VALUE = re.compile(rb"""b?(?:\\"([^"\r\n\\]*)\\"|"((?:[^"\r\n\\]|\\.)*+)"|'([^'\r\n]*)')""")
_NEXT_PAIR = r"[&;,][\w.-]{1,40}="
# Lazy, not possessive: before 3.11.5, Python gets a lookahead inside `++` wrong.
_BARE_VALUE = re.compile(
    rf"""["']?(?!{_NEXT_PAIR})({_BARE}+?)(?={_NEXT_PAIR}|(?!{_BARE}))""".encode()
)
# A value is judged by its start, which keeps the work on `token=token=token=...` linear.
_JUDGED = 200


def find_credentials(text: bytes) -> Iterator[Span]:
    """Those in a URL, a header or a well-known command."""
    for match in matches(_PLACE, text):
        start, end = match.span(match.lastindex)
        is_image_tag = text.startswith(b"@sha256:", end)
        if not is_image_tag and not is_placeholder(_start_of(text, start, end)):
            yield start, end
    for match in matches(_SCHEME, text):
        if looks_random(_start_of(text, *match.span(1))):
            yield match.span(1)


def find_assignments(text: bytes) -> Iterator[Span]:
    """Those after a name or a flag, quoted or not. In source code this would find variables."""
    done = 0
    for match in matches(_ASSIGNMENT, text):
        name, sign = (part.decode() for part in match.groups() if part)
        if match.end() >= done and (span := _assigned(text, match.end(), name, sign)):
            done = span[1]
            yield span


def _assigned(text: bytes, at: int, name: str, sign: str) -> Span | None:
    quoted = _QUOTED_VALUE.match(text, at)
    found = quoted or _BARE_VALUE.match(text, at, at + _JUDGED)
    if not found:
        return None
    start, end = found.span(found.lastindex or 0)
    value, ends_line = _start_of(text, start, end), text[end : end + 1] in b"\r\n"
    if not is_logged_secret(name, sign, value, quoted=bool(quoted), ends_line=ends_line):
        return None
    if not quoted and (whole := _BARE_VALUE.match(text, at)):
        end = start + len(whole[1].rstrip(b",;)]}"))
    return start, end


def _start_of(text: bytes, start: int, end: int) -> str:
    return text[start : min(end, start + _JUDGED)].decode()
