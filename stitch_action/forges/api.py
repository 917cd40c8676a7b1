"""Reads, pages, writes and streams over a forge's REST API, with one policy for faults."""

import contextlib
import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar
from urllib.parse import quote

import requests

from stitch_action.config.settings import without_sign_in
from stitch_action.errors import FixError
from stitch_action.forges import replies, retry
from stitch_action.forges.protocol import RefusedError, Repository
from stitch_action.forges.servers import SERVERS
from stitch_action.forges.session import ForgeSession
from stitch_action.results import Platform

T = TypeVar("T")
Json = Any
Query = Mapping[str, str | int]

TIMEOUT_SECONDS = 30
PAGE_SIZE = 100
MAX_PAGES = 200
MAX_DOWNLOAD_BYTES = 20_000_000
HIDDEN = (403, 404)  # the statuses of what is not there, or not for this token to see


class StatusError(FixError):
    """The forge answered with an error status."""

    def __init__(self, message: str, status: int, reason: str) -> None:
        super().__init__(message)
        self.status, self.reason = status, reason


class WriteRefusedError(StatusError, RefusedError):
    """The forge answered a write with an error status."""


@dataclass(frozen=True)
class HttpReply:
    status: int
    headers: Mapping[str, str]  # looked up by lower-case names
    text: str


def segment(text: str, *, safe: str = "") -> str:
    """`text` as part of a URL's path, where it can name nothing but itself."""
    quoted = quote(text, safe=safe, errors="surrogateescape")
    if {"", ".", ".."} & set(quoted.split("/")):
        raise FixError(f"{text!r} is not a name that a forge can look up. Check its spelling.")
    return quoted


class Api(ABC):
    """The API of one project. Paths are relative to the project unless they start with `/`."""

    platform: Platform
    name: str  # GitHub or GitLab
    write_rights: str  # what a token needs for every write of stitch's

    def __init__(self, base_url: str, token: str, project: str, project_path: str) -> None:
        self.base_url, self.token, self.project = base_url, token, project
        self.session = ForgeSession()
        self._project_path = project_path
        self._servers = SERVERS[self.platform]

    @abstractmethod
    def send(self, verb: str, path: str, query: Query, body: Json) -> HttpReply:
        """One try through the SDK. Faults and error statuses are RequestExceptions."""

    @abstractmethod
    def open_download(self, path: str) -> requests.Response:
        """One try at a GET whose body is streamed. It raises as `send` does."""

    def with_trusted_clone_url(self, repository: Repository) -> Repository:
        """git sends the token to the clone URL, so a reply or an event may not choose its host."""
        url = self._servers.clone_url(repository.clone_url, self.base_url)
        return repository if url == repository.clone_url else replace(repository, clone_url=url)

    def full_path(self, path: str) -> str:
        return path if path.startswith("/") else f"{self._project_path}/{path}".rstrip("/")

    def read(self, path: str, query: Query | None = None) -> HttpReply:
        return self._with_retries(path, lambda: self.send("GET", path, query or {}, None))

    def get(self, path: str, shape: type[T], query: Query | None = None) -> T:
        return self.parse(self.read(path, query), shape, path)

    def find(
        self,
        path: str,
        shape: type[T],
        query: Query | None = None,
        *,
        absent: tuple[int, ...] = (404,),
    ) -> T | None:
        """Like `get`, with None for what is not there."""
        return unless(absent, lambda: self.get(path, shape, query))

    def download(self, path: str) -> bytes | None:
        """A file's bytes. None if it is not there, has expired, or is over the limit."""

        def attempt() -> bytes | None:
            content = bytearray()
            with self.open_download(path) as response:
                for chunk in response.iter_content(1 << 16):
                    content += chunk
                    if len(content) > MAX_DOWNLOAD_BYTES:
                        return None
            return bytes(content)

        return unless((*HIDDEN, 410), lambda: self._with_retries(path, attempt))

    def items(self, path: str, shape: type[list[T]], query: Query | None = None) -> Iterator[T]:
        """The items of every page, where a page is a plain list."""
        return itertools.chain.from_iterable(self.pages(path, shape, query))

    def pages(self, path: str, shape: type[T], query: Query | None = None) -> Iterator[T]:
        # Pages are counted here, since a Link header can name a host that must not get the token.
        for page in range(1, MAX_PAGES + 1):
            reply = self.read(path, {**(query or {}), "per_page": PAGE_SIZE, "page": page})
            yield self.parse(reply, shape, path)
            links = reply.headers.get("link", "")
            if 'rel="next"' not in links and not reply.headers.get("x-next-page"):
                return
        raise FixError(
            f"{self.name} lists over {MAX_PAGES} pages at {path}, which is more than stitch reads."
        )

    def write(
        self,
        verb: str,
        path: str,
        body: Json = None,
        *,
        to: str,
        shape: type[T] = Json,
        done: Callable[[], T | None] = lambda: None,
        by_anyone: bool = False,
    ) -> T:
        """Makes a write take effect once. `to` says what it is for, in an error.

        After a fault that leaves the outcome open, `done` looks for its effect, and whatever it
        finds is the result. A write that is harmless to repeat needs none. With `by_anyone`, a
        refusal is fine too if `done` finds that another runner got there first.
        """
        backoff, may_have_happened = retry.Backoff(), by_anyone
        while True:
            try:
                return self.parse(self.send(verb, path, {}, body), shape, path)
            except requests.RequestException as fault:
                may_have_happened = may_have_happened or retry.is_transient(fault)
                again = backoff.wait_if_transient(fault)
                if may_have_happened and (effect := done()):
                    return effect
                if not again:
                    raise self.explain(fault, path, to) from None

    def delete(self, path: str, *, to: str) -> None:
        """What is gone already counts as deleted."""
        unless((404,), lambda: self.write("DELETE", path, to=to))

    def _with_retries(self, path: str, attempt: Callable[[], T]) -> T:
        backoff = retry.Backoff()
        while True:
            try:
                return attempt()
            except requests.RequestException as fault:
                if not backoff.wait_if_transient(fault):
                    raise self.explain(fault, path) from None

    def parse(self, reply: HttpReply, shape: type[T], path: str) -> T:
        if reply.status < 300:
            with contextlib.suppress(ValueError, RecursionError):
                source = f"{self.name}'s reply for {path or 'the project'}"
                return replies.validate(reply.text, shape, source)
        raise self.not_an_api()

    def not_an_api(self) -> FixError:
        return FixError(
            f"{self._address()} answered with a web page or a redirect, not {self.name}'s API. "
            f"Check {self._servers.url_variable}, and any proxy or sign-in page in front of it."
        )

    def _address(self) -> str:
        return without_sign_in(self.base_url)

    def explain(self, fault: requests.RequestException, path: str, to: str = "") -> FixError:
        response = fault.response
        if response is None or response.status_code < 400:
            return self._unreachable(fault)
        status, reason = response.status_code, message_in(response)
        answer = f"{status} {reason}".strip()
        if retry.is_rate_limit(response):
            minutes = max(1, round(retry.asked_wait(response) / 60))
            return FixError(f"{self.name}'s rate limit is spent. Try again in {minutes} min.")
        if retry.is_transient(fault):
            return FixError(f"{self.name} keeps answering {answer}. Try again later.")
        if status == 401:
            return FixError(
                f"{self.name} rejects the token ({answer}). "
                f"Set {self._servers.token_variable} to one that is valid at {self._address()}."
            )
        if status in (404, 405, 406) and "html" in response.headers.get("content-type", ""):
            return self.not_an_api()
        if to:
            remedy = f" The token needs {self.write_rights}." if status in HIDDEN else ""
            return WriteRefusedError(
                f"{self.name} refused to {to}: {answer}.{remedy}", status, reason
            )
        what = f"{path} in {self.project}" if path else f"the project {self.project}"
        return StatusError(
            f"{self.name} at {self._address()} does not show {what} ({answer}). "
            f"Check the name or id, and that {self._servers.token_variable} may read it.",
            status,
            reason,
        )

    def _unreachable(self, fault: requests.RequestException) -> FixError:
        if retry.is_untrusted(fault):
            return FixError(
                f"The certificate of {self._address()} is not trusted. "
                "Set SSL_CERT_FILE to the PEM file of the CA that signed it."
            )
        if isinstance(fault, requests.Timeout):
            return FixError(f"{self._address()} gave no answer in time. Try again later.")
        proxied = isinstance(fault, requests.exceptions.ProxyError)
        suspect = "HTTPS_PROXY and NO_PROXY" if proxied else self._servers.url_variable
        return FixError(f"Cannot reach {self._address()}. Check {suspect}, and the network.")


def unless(statuses: tuple[int, ...], request: Callable[[], T]) -> T | None:
    """The result of `request`, or None if the forge answers with one of `statuses`."""
    try:
        return request()
    except StatusError as error:
        if error.status in statuses:
            return None
        raise


def message_in(response: requests.Response) -> str:
    """The reason in an API's error reply, on one line; empty if it is not an API's."""
    try:
        data = response.json()
    except ValueError:
        return ""
    if not isinstance(data, dict):
        return ""
    parts = [data.get(key) for key in ("message", "error", "error_description", "errors")]
    reasons = [item for part in parts for item in (part if isinstance(part, list) else [part])]
    texts = [item.get("message", item) if isinstance(item, dict) else item for item in reasons]
    reason = " ".join(": ".join(str(text) for text in texts if text).split())
    return reason.removeprefix(f"{response.status_code} ").rstrip(".")[:500]
