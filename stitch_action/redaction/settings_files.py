"""Passwords in settings files and shell scripts, where a string needs no quotes."""

from collections.abc import Iterator

from stitch_action.redaction.scanning import Span, matches
from stitch_action.redaction.values import POSSIBLE_NAME, is_literal_secret

_NAME = f"({POSSIBLE_NAME})"
_WORD = r"""([^\s"'`|>&*!=:][^\s]*)"""
_LINE_END = r"(?:[ \t]+(?:[#;].*|\\))?[ \t\r]*$"
_SETTING = "(?m)" + "|".join(
    (
        rf"""(?:^|[\s"']){_NAME}["']?(?:[ \t]*[?:]?=[ \t]*|:[ \t]+)(?:&\w+ )?{_WORD}{_LINE_END}""",
        rf"{_NAME}: [|>]-?\r?\n[+ \t-]+{_WORD}{_LINE_END}",  # a YAML block
        rf"name: {_NAME}\r?\n[+ \t-]+value: {_WORD}{_LINE_END}",  # a Kubernetes variable
        rf"(?:^[+ -]?ENV |^[+ -]?)([A-Z_]+_PASSWORD|requirepass|password) {_WORD}{_LINE_END}",
        rf"<{_NAME}>([^<\s]+)</",
    )
)


def find_settings(text: bytes) -> Iterator[Span]:
    for match in matches(_SETTING, text):
        name, value = (part[:200].decode() for part in match.groups() if part)
        if is_literal_secret(name, value, is_value=True):
            yield match.span(match.lastindex)
