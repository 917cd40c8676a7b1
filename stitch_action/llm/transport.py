"""The HTTP client for every provider, and its failures in our own terms."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import httpx2
from pydantic import BaseModel, ValidationError

from stitch_action.config.settings import host_of
from stitch_action.llm.errors import ModelError, UnusableReplyError
from stitch_action.llm.faults import NO_CONNECTION, LostReplyError
from stitch_action.llm.protocol import ProviderError
from stitch_action.network import trusted_certificates
from stitch_action.text import well_formed_json

MAX_REPLY_BYTES = 2_000_000
# A model on a laptop's CPU takes many minutes, and says nothing until it has finished.
TIMEOUT_SECONDS = 1200
CONNECT_SECONDS = 15

Body = TypeVar("Body", bound=BaseModel)


def http_client() -> httpx2.Client:
    return httpx2.Client(
        verify=trusted_certificates(),
        timeout=httpx2.Timeout(TIMEOUT_SECONDS, connect=CONNECT_SECONDS),
        follow_redirects=False,  # the key and the source go to the configured host alone
        headers={"Accept-Encoding": "identity"},  # so that the limit on size means what it says
        event_hooks={"response": [_BoundedBody.wrap]},
    )


def parse_body(shape: type[Body], content: bytes) -> Body:
    return shape.model_validate_json(well_formed_json(content.decode(errors="replace")))


class _BoundedBody(httpx2.SyncByteStream):
    """Ends a reply that is too large, or that trickles on for ever."""

    def __init__(self, body: Any) -> None:
        self._body = body

    @classmethod
    def wrap(cls, response: httpx2.Response) -> None:
        response.stream = cls(response.stream)

    def __iter__(self) -> Iterator[bytes]:
        size, deadline = 0, time.monotonic() + TIMEOUT_SECONDS
        for chunk in self._body:
            size += len(chunk)
            if size > MAX_REPLY_BYTES:
                raise _TooLargeError
            if time.monotonic() > deadline:
                raise httpx2.ReadTimeout("the reply did not end")
            yield chunk

    def close(self) -> None:
        self._body.close()


class _TooLargeError(Exception):
    pass


@contextmanager
def translating_errors(
    url: str, client_error: type[Exception] = httpx2.HTTPError
) -> Iterator[None]:
    """Turns the client's exceptions into ours, and drops them as causes: they hold the key."""
    host = host_of(url)
    try:
        yield
    except (ValidationError, json.JSONDecodeError, RecursionError):
        raise ModelError(
            f"{host} answered, but not as a model's API does. Check the provider and its base URL."
        ) from None
    except (client_error, httpx2.HTTPError, _TooLargeError) as error:
        raise _translate(error, host) from None


def _translate(error: Exception, host: str) -> Exception:
    if isinstance(response := getattr(error, "response", None), httpx2.Response):
        detail = error_text(_body_of(response)) or response.reason_phrase
        return ProviderError(response.status_code, detail, response.headers.get("retry-after"))
    cause = error if isinstance(error, httpx2.HTTPError) else error.__cause__ or error
    if isinstance(cause, _TooLargeError):
        limit = f"The model's reply is over the limit of {MAX_REPLY_BYTES:,} bytes."
        return LostReplyError(UnusableReplyError(limit))
    if isinstance(cause, httpx2.ReadTimeout):
        late = f"{host} gave no answer in {TIMEOUT_SECONDS} s. Try again, or use a faster model."
        return LostReplyError(ModelError(late))
    if "CERTIFICATE_VERIFY_FAILED" in str(cause):
        return ModelError(
            f"The certificate of {host} is not trusted. Name your CA's file in SSL_CERT_FILE."
        )
    return ProviderError(NO_CONNECTION, f"{host}: {str(cause) or type(cause).__name__}")


def _body_of(response: httpx2.Response) -> object:
    try:
        return response.json()
    except (ValueError, RecursionError):
        return response.text.strip()


def error_text(body: object) -> str:
    """The message in an error's body, however deep the server wrapped it."""
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        code = body.get("code")
        body = f"{inner} [{code}]" if isinstance(inner, str) and isinstance(code, str) else inner
    return body if isinstance(body, str) else json.dumps(body) if body else ""
