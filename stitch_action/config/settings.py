"""Resolves the settings: flags win over the environment, which wins over `.stitch.yml`."""

import math
import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urlsplit

from stitch_action.errors import FixError
from stitch_action.redaction import hold_secret

if TYPE_CHECKING:
    from stitch_action.config.schema import Config

Number = TypeVar("Number", int, float)

# Each provider's variables for its key and its URL. They are read only when it is chosen.
PROVIDERS = {
    "openrouter": ("STITCH_OPENROUTER_API_KEY", "STITCH_OPENROUTER_BASE_URL"),
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
    "openai": ("OPENAI_API_KEY", "OPENAI_BASE_URL"),
}


@dataclass(frozen=True)
class Overrides:
    """Settings given as flags or as arguments."""

    provider: str | None = None
    model: str | None = None
    max_attempts: int | None = None
    budget_usd: float | None = None
    dry_run: bool = False
    api_key: str | None = field(default=None, repr=False)
    base_url: str | None = None


@dataclass(frozen=True)
class Settings:
    config: "Config"
    provider: str
    api_key: str | None = field(repr=False)
    base_url: str | None
    model: str | None  # one model for every job, in place of config.models
    max_attempts: int
    budget_usd: float
    light_confidence: float  # below it, a light error type goes to the heavy model
    push_confidence: float  # below it, only a locally proven patch is pushed
    dry_run: bool

    @property
    def key_variable(self) -> str:
        return PROVIDERS[self.provider][0]

    @property
    def url_variable(self) -> str:
        return PROVIDERS[self.provider][1]


def resolve_settings(config: "Config", overrides: Overrides | None = None) -> Settings:
    given = overrides or Overrides()
    provider = (given.provider or variable("STITCH_PROVIDER") or "openrouter").lower()
    if provider not in PROVIDERS:
        raise FixError(f"Unknown provider {provider!r}. Choose one of {', '.join(PROVIDERS)}.")
    key_name, url_name = PROVIDERS[provider]
    if given.max_attempts is not None and given.max_attempts < 1:
        raise FixError(f"max_attempts is {given.max_attempts}. Give at least 1.")
    if given.budget_usd is not None and not 0 <= given.budget_usd < math.inf:
        raise FixError(f"The budget is {given.budget_usd}. Give a number of dollars, at least 0.")
    hold_secret(given.api_key)
    base_url = given.base_url or variable(url_name)
    attempts = number_from("STITCH_MAX_ATTEMPTS", config.max_attempts, least=1)
    budget = number_from("STITCH_BUDGET_USD", float(config.budget_usd))
    return Settings(
        config=config,
        provider=provider,
        api_key=(given.api_key or "").strip() or secret(key_name),
        base_url=base_url and checked_url(base_url, url_name),
        model=given.model or variable("STITCH_MODEL"),
        max_attempts=attempts if given.max_attempts is None else given.max_attempts,
        budget_usd=budget if given.budget_usd is None else given.budget_usd,
        light_confidence=number_from("STITCH_HAIKU_CONFIDENCE_THRESHOLD", 0.80, most=1),
        push_confidence=number_from("STITCH_SONNET_CONFIDENCE_THRESHOLD", 0.40, most=1),
        dry_run=given.dry_run,
    )


def variable(name: str) -> str | None:
    """An environment variable, stripped. Empty is unset, as CI systems pass an unset input so."""
    return os.environ.get(name, "").strip() or None


def secret(name: str) -> str | None:
    value = variable(name)
    hold_secret(value)
    return value


def is_in_ci() -> bool:
    return any(map(variable, ("CI", "GITHUB_ACTIONS", "GITHUB_EVENT_PATH", "CI_PIPELINE_ID")))


def running_workflow_path() -> str:
    """The file of the GitHub workflow that stitch is running in; empty if there is none."""
    return (variable("GITHUB_WORKFLOW_REF") or "").partition("@")[0].split("/", 2)[-1]


def checked_url(url: str, source: str) -> str:
    try:
        parts = urlsplit(url)
        is_web_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_web_address = False
    if not is_web_address:
        raise FixError(f"{source} is not a web address. Give one that starts with https://.")
    return url.rstrip("/")


def host_of(url: str) -> str:
    """The URL's host and port, without any user or password."""
    return urlsplit(url).netloc.rpartition("@")[2]


def without_sign_in(url: str) -> str:
    return urlsplit(url)._replace(netloc=host_of(url)).geturl()


def number_from(name: str, default: Number, least: int = 0, most: float = math.inf) -> Number:
    text = variable(name)
    if text is None:
        return default
    try:
        value = type(default)(text)
        if least <= value <= most and math.isfinite(value):
            return value
    except ValueError:
        pass
    kind = "a whole number" if isinstance(default, int) else "a number"
    span = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
    raise FixError(f"{name} is {text!r}. Set it to {kind} {span}.")
