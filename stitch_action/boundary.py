"""Turns any exception into a FixError with no secret in its message or its chain of causes.

An SDK's exception holds the request and its headers.
"""

import functools
import os
import sys
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from stitch_action.errors import FixError
from stitch_action.garbage_collection import collecting_rarely
from stitch_action.redaction import redact

P = ParamSpec("P")
R = TypeVar("R")


def describe(error: Exception) -> str:
    """One redacted line about `error`. With DEBUG=1 its stack trace goes to stderr too."""
    if os.environ.get("DEBUG") == "1":
        import traceback

        sys.stderr.write(redact("".join(traceback.format_exception(error))))
    if isinstance(error, FixError | OSError):
        text = str(error)
    else:
        text = f"Unexpected {type(error).__name__}: {error}. DEBUG=1 shows the stack trace."
    return " ".join(line.strip() for line in redact(text).splitlines())


def public(function: Callable[P, R]) -> Callable[P, R]:
    """Marks an entry point of the Python API, which raises nothing but a clean FixError."""

    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            with collecting_rarely():
                return function(*args, **kwargs)
        except Exception as error:
            message = describe(error)
        # Raised outside the handler: an SDK's exception holds the request and its headers, and
        # `from None` would only hide it, not drop it.
        raise FixError(message)

    return wrapper
