"""Which faults are worth a retry, and what to tell the user of the rest."""

import re
from dataclasses import dataclass

from stitch_action.config.settings import Settings
from stitch_action.llm.errors import ModelError
from stitch_action.llm.protocol import ProviderError
from stitch_action.network import seconds_asked
from stitch_action.redaction import redact

NO_CONNECTION = 0  # in place of an HTTP status
MAX_RETRIES = 3
MAX_WAIT_SECONDS = 60
FIRST_WAIT_SECONDS = 0.5
CHOOSE_ANOTHER = "Choose another with --model, or under `models` in .stitch.yml."

_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low")
_NO_SUCH_MODEL = re.compile(
    r"not a valid model|invalid model|model_not_found|deprecated|retired|decommissioned", re.I
)
_TOO_LONG = re.compile(r"context.(length|size|window)|prompt is too long", re.I)
_REPLY_LIMIT = re.compile(r"max_(\w+_)?tokens|(output|completion) tokens|the (output|completion)")


@dataclass
class LostReplyError(Exception):
    """The model worked, and may have been paid, but its reply and its bill were not read."""

    error: ModelError


def wait_before_retry(fault: ProviderError, retries: int) -> float | None:
    is_final = _NO_CREDIT.search(fault.detail)  # OpenAI says so with a 429
    return None if is_final else retry_wait(fault.status, fault.retry_after, retries)


def retry_wait(status: int, retry_after: str | None, retries: int) -> float | None:
    """Seconds to wait before asking again, or None to stop."""
    if retries >= MAX_RETRIES or not (status in (NO_CONNECTION, 408, 409, 429) or status >= 500):
        return None
    requested_wait = seconds_asked(retry_after)
    wait: float = FIRST_WAIT_SECONDS * 2**retries if requested_wait is None else requested_wait
    return wait if wait <= MAX_WAIT_SECONDS else None


def is_too_long(fault: ProviderError) -> bool:
    return fault.status == 413 or bool(_TOO_LONG.search(fault.detail))


def refuses_reply_limit(fault: ProviderError) -> bool:
    """The limit is more than the model can write, its context can hold or the credit can pay."""
    return fault.status in (400, 402, 413, 422) and bool(_REPLY_LIMIT.search(fault.detail))


def explain(fault: ProviderError, settings: Settings, model: str) -> str:
    """One line: the cause, the provider's own words and the remedy."""
    cause, remedy = _cause_and_remedy(fault, settings, model)
    detail = " ".join(redact(fault.detail).split())[:300].rstrip(".")
    status = "" if fault.status == NO_CONNECTION else f"error {fault.status}: "
    return f"{cause} ({status}{detail}). {remedy}"


def _cause_and_remedy(fault: ProviderError, settings: Settings, model: str) -> tuple[str, str]:
    status, detail, provider = fault.status, fault.detail, settings.provider
    key_name, url_name = settings.key_variable, settings.url_variable
    requested_wait = seconds_asked(fault.retry_after)
    later = (
        f"It asks for a wait of {requested_wait:.0f} s." if requested_wait else "Try again later."
    )
    if status == NO_CONNECTION:
        return "The model's server cannot be reached", f"Check the network, proxy and {url_name}."
    if status == 401:
        return f"The API key for {provider} was rejected", f"Put a valid key in {key_name}."
    if status == 402 or _NO_CREDIT.search(detail):
        return f"The {provider} account is out of credit", "Add credit, or raise the key's limit."
    if status == 403:
        return f"{provider} refused the request", "Check the key's permissions and guardrails."
    if status == 404 and "data policy" in detail:
        allow = "Or set STITCH_OPENROUTER_DATA_COLLECTION=allow."
        return f"Every host of the model {model} may store prompts", f"{CHOOSE_ANOTHER} {allow}"
    if status in (404, 410) or (status == 400 and _NO_SUCH_MODEL.search(detail)):
        address = f" Or correct {url_name}." if settings.base_url else ""
        return f"The model {model} is unknown or retired", CHOOSE_ANOTHER + address
    if is_too_long(fault):
        return f"The prompt is too long for the model {model}", CHOOSE_ANOTHER
    if status == 429:
        return f"The rate limit of {provider} was reached", later
    if 300 <= status < 400:
        return "The model's server redirects elsewhere", f"Put the final address in {url_name}."
    if status >= 500 or status == 408:
        return f"{provider} failed while serving the model {model}", later
    return f"{provider} rejected the request for the model {model}", CHOOSE_ANOTHER
