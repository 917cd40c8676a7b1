"""Renders the templates in prompts/, which hold all that stitch says to a model."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Environment

_EVIDENCE_TAG = re.compile(r"<(?=/?untrusted\b)", re.I)


def render(name: str, **values: object) -> str:
    text = _environment().get_template(f"{name}.j2").render(values).strip()
    return text.encode(errors="replace").decode()  # a path or a diff may hold surrogates


def _untrusted(text: str, what: str) -> str:
    """Evidence goes between tags that it cannot close."""
    what, text = (_EVIDENCE_TAG.sub("&lt;", part) for part in (what, text.strip("\n")))
    return f"<untrusted {' '.join(what.split())}>\n{text}\n</untrusted>"


def _quoted(text: str) -> str:
    """For a maintainer's words: a model may follow them, but they cannot pose as stitch's own."""
    return "\n".join(f"> {line}" for line in _EVIDENCE_TAG.sub("&lt;", text).splitlines())


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("stitch_action.repair", "prompts"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"untrusted": _untrusted, "quoted": _quoted}
    return environment
