"""Checks a reply against the shape that its reader declares, so no reader meets a surprise."""

import functools
from collections.abc import Hashable
from typing import Annotated, Any, NotRequired, TypeVar, cast

from pydantic import StringConstraints, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from stitch_action.errors import FixError
from stitch_action.text import well_formed_json

T = TypeVar("T")
Sha = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{7,64}$")]


class CommentFields(TypedDict):
    id: int
    body: NotRequired[str | None]
    created_at: NotRequired[str | None]


def validate(text: str, shape: type[T], source: str) -> T:
    """The fields that `shape` declares. ValueError if `text` is not JSON."""
    content = well_formed_json(text or "null")
    try:
        reply: T = _adapter(cast(Hashable, shape)).validate_json(content)
    except ValidationError as error:
        raise FixError(
            f"{source} is malformed: {_problem(error)}. Check that the base URL is its API's, "
            "or try again later."
        ) from None
    return reply


@functools.cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def _problem(error: ValidationError) -> str:
    first = error.errors()[0]
    field = ".".join(map(str, first["loc"])) or "the body"
    if first["type"] == "missing":
        return f"{field} is missing"
    return f"{field} is null" if first["input"] is None else f"{field} is not of the expected type"
