"""Downloads a job's log: retries, resumes, and never takes a web page for the log."""

import itertools
from collections.abc import Iterator

import requests

from stitch_action.forges import retry
from stitch_action.forges.api import Api, message_in
from stitch_action.forges.protocol import Job, NoLogError

CHUNK_BYTES = 1 << 16


class _WebPageError(requests.RequestException):
    """A proxy or a sign-in page answered in the forge's place."""


def download_log(api: Api, job: Job, path: str, *, is_expected: bool) -> Iterator[bytes]:
    """Starts the download at once. If it breaks off, it goes on from the same byte.

    A log may be stored some time after its job ends, so a 404 is retried if one `is_expected`.
    """
    chunks = _with_retries(api, job, path, is_expected)
    first = next(chunks, None)
    return itertools.chain([first] if first else [], chunks)


def _with_retries(api: Api, job: Job, path: str, is_expected: bool) -> Iterator[bytes]:
    backoff, delivered = retry.Backoff(), 0
    while True:
        position = 0
        try:
            with api.open_download(path) as response:
                for chunk in response.iter_content(CHUNK_BYTES):
                    # A log starts with a timestamp or the runner's banner, never with markup.
                    if position == 0 and chunk.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
                        raise _WebPageError
                    position += len(chunk)
                    if position > delivered:
                        yield chunk[delivered - position :]
                        delivered = position
            return
        except requests.RequestException as fault:
            if _is_final(fault, is_expected):
                raise api.explain(fault, path) from None
            if not backoff.wait(fault.response):
                cause = _cause(api, fault)
                raise NoLogError(
                    f"The log of {job.name} could not be downloaded: {cause}"
                ) from None


def _is_final(fault: requests.RequestException, is_expected: bool) -> bool:
    """Whether the forge itself has said no. The errors of its storage or a proxy are not JSON."""
    response = fault.response
    if response is None or retry.is_transient(fault):
        return retry.is_untrusted(fault)
    if response.status_code == 404:
        return not is_expected
    return response.status_code == 410 or bool(message_in(response))


def _cause(api: Api, fault: requests.RequestException) -> str:
    response = fault.response
    remedy = "Check any proxy or sign-in page between the runner and the forge's log storage."
    if isinstance(fault, _WebPageError):
        return f"a web page (HTML) came in its place. {remedy}"
    if response is None:
        return f"the connection to {api.name} or to its log storage keeps failing. Try again later."
    if retry.is_transient(fault):
        return str(api.explain(fault, "the log"))
    if response.status_code == 404:
        return f"{api.name} keeps answering 404, though the job ran. Try again later."
    return f"the answer was {response.status_code}, and not from {api.name}'s API. {remedy}"
