"""The values of a matrix that an earlier job computed, taken from the name of one of its legs."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import re2

from stitch_action.ci_config.ci_run import PLAIN_WORD
from stitch_action.ci_config.expressions import Partial
from stitch_action.ci_config.github_matrix import display_names
from stitch_action.ci_config.jobs import UNKNOWN, unknown

# How a key and its value look. A name lists the values without their keys.
_SHAPES = (
    (r"(\.|-|_)(os|runner|runs-on|platform)$", r"ubuntu|macos|windows"),
    (r"version|py|node|\.go\b|ruby|java|jdk|php|rust|toolchain", r"(pypy-?)?\d|stable|nightly"),
)


def with_values_from_name(
    shown: str, title: str, axes: list[str], contexts: Mapping[str, Any], job: object
) -> dict[str, Any]:
    """The leg in `contexts`, with those of its unknown values that the name `shown` gives."""
    leg: dict[str, Any] = contexts["matrix"]
    computed = {key for key, value in leg.items() if UNKNOWN.search(str(value))}
    if not (computed and shown):
        return leg
    known = Partial({key: value for key, value in leg.items() if key not in computed})
    if not isinstance(leg, Partial):  # only some of its axes are computed
        leg = leg | {key: unknown(f"matrix.{key}") for key in computed}
    used = list(dict.fromkeys(re.findall(r"\bmatrix(?:\.[\w-]+)+", str(job))))
    for name in display_names(title, axes, {**contexts, "matrix": leg}):
        for label, text in _blanks_in(name, shown):
            keys = [key for key in used if f"{key}.".startswith(f"{label}.")]
            for key, value in _paired(keys, text.split(", ")).items():
                if PLAIN_WORD.fullmatch(value):
                    _put(known, key.split(".")[1:], value)
    return known


def _blanks_in(name: str, shown: str) -> list[tuple[str, str]]:
    """Each unknown part of a job's name, with the text that stands in its place in `shown`."""
    parts = UNKNOWN.split(name)
    pattern = "(.*?)".join(map(re.escape, parts[::2]))
    # A called workflow's job is shown as "caller / job".
    for text in (*shown.split(" / "), shown):
        if found := re2.fullmatch(pattern, text):
            return list(zip(parts[1::2], found.groups(), strict=True))
    return []


def _paired(keys: Sequence[str], values: Sequence[str]) -> dict[str, str]:
    """By their look where that tells them apart, and the rest in the order that they are used."""
    pairs: dict[str, str] = {}
    for key_shape, value_shape in _SHAPES:
        alike = [key for key in keys if re.search(key_shape, key)]
        fitting = [value for value in values if re.match(value_shape, value)]
        if len(alike) <= 1 and len(fitting) == 1 and len(values) > 1:
            pairs |= dict(zip(alike, fitting, strict=False))
            if alike or len(values) > len(keys):
                keys = [key for key in keys if key not in alike]
                values = [value for value in values if value not in fitting]
    return pairs | (dict(zip(keys, values, strict=True)) if len(keys) == len(values) else {})


def _put(table: dict[str, Any], path: Sequence[str], value: str) -> None:
    first, *rest = path
    inner = table.setdefault(first, Partial() if rest else value)
    if rest and isinstance(inner, dict):
        _put(inner, rest, value)
