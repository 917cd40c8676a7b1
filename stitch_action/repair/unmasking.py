"""Puts the real values back into the lines that a model wrote from masked source."""

from collections.abc import Callable
from itertools import chain

from stitch_action.redaction import MASK


def with_values_restored(
    line: str, seen: list[str], real: list[str], mask: Callable[[str], str]
) -> str | None:
    """`line` with each mask replaced by the value that it stands for.

    `seen` and `real` are the lines that it replaces, masked and not. None if it is unclear which
    values are meant, or if one would no longer be masked in its new place.
    """
    pairs = zip(seen, real, strict=True)
    hidden = {_hidden_values(masked, original) for masked, original in pairs if MASK in masked}
    pieces = line.split(MASK)
    if len(hidden) != 1 or len(values := hidden.pop()) != len(pieces) - 1:
        return None
    restored = "".join(chain.from_iterable(zip(pieces, [*values, ""], strict=True)))
    return restored if mask(restored) == line else None


def _hidden_values(masked: str, original: str) -> tuple[str, ...]:
    first, *between, last = masked.split(MASK)
    rest, values = original.rstrip("\r\n").removeprefix(first).removesuffix(last), []
    for piece in between:
        value, _, rest = rest.partition(piece) if piece else ("", "", rest)
        values.append(value)
    return (*values, rest)
