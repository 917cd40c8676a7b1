"""OpenAI's Chat Completions: OpenAI itself, OpenRouter and any server that speaks it.

It needs two plain requests, and to import OpenAI's SDK takes longer than all of stitch.
"""

import re
import uuid
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel, Field

from stitch_action.config.settings import Settings, variable
from stitch_action.errors import FixError
from stitch_action.llm.defaults import url_for
from stitch_action.llm.faults import CHOOSE_ANOTHER
from stitch_action.llm.protocol import Bill, Message, ProviderError, ProviderReply, ProviderRequest
from stitch_action.llm.transport import error_text, http_client, parse_body, translating_errors

_ACCOUNT_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
_UNKNOWN_FIELD = re.compile(r"unrecognized|unknown|unsupported|not supported|extra", re.I)


class _CacheUse(BaseModel):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None


class _CostDetails(BaseModel):
    upstream_inference_cost: float | None = Field(default=None, ge=0, allow_inf_nan=False)


class _OpenAIUsage(BaseModel):
    prompt_tokens: int | None = Field(default=None, ge=0)
    completion_tokens: int | None = Field(default=None, ge=0)
    prompt_tokens_details: _CacheUse | None = None
    cost: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    cost_details: _CostDetails | None = None
    is_byok: bool | None = None

    def bill(self) -> Bill | None:
        if not (self.prompt_tokens or self.completion_tokens or self.cost):
            return None
        cache, cost = self.prompt_tokens_details or _CacheUse(), self.cost
        if self.is_byok:  # `cost` is then only OpenRouter's fee; the host bills the rest
            upstream = self.cost_details and self.cost_details.upstream_inference_cost
            cost = (cost or 0) + upstream if upstream else None
        tokens = (self.prompt_tokens or 0, self.completion_tokens or 0)
        return Bill(*tokens, cache.cached_tokens or 0, cache.cache_write_tokens or 0, cost)


class _Part(BaseModel):
    type: str = "text"  # others hold thinking
    text: str = ""


class _OpenAIAnswer(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning_details: list[dict[str, Any]] | None = None


class _Choice(BaseModel):
    message: _OpenAIAnswer | None = None
    finish_reason: str | None = None
    error: Any = None


class _Completion(BaseModel):
    choices: list[_Choice] | None = None
    usage: _OpenAIUsage | None = None
    error: Any = None


class _Listed(BaseModel):
    id: str
    expiration_date: str | None = None


class _Listing(BaseModel):
    data: list[_Listed]


class OpenAIChat:
    def __init__(self, settings: Settings) -> None:
        self._url = url_for(settings)
        self._http = http_client()
        self._http.headers["Authorization"] = f"Bearer {settings.api_key}"
        self._http.headers["User-Agent"] = "stitch"
        self._http.headers.update(self._own_headers())

    def send(self, request: ProviderRequest) -> ProviderReply:
        messages = [_as_sent(message, request.model) for message in request.messages]
        body = {"model": request.model, "messages": messages, **self._options(request)}
        with translating_errors(self._url):
            return _as_reply(parse_body(_Completion, self._call("POST", "chat/completions", body)))

    def problems(self, models: Iterable[str]) -> list[str]:
        with translating_errors(self._url):
            listing = parse_body(_Listing, self._call("GET", "models"))
        expiry = {listed.id: listed.expiration_date for listed in listing.data}
        found = []
        for model in models:
            # A suffix such as :nitro picks a route, and Ollama lists a bare name as :latest.
            names = expiry.keys() & {model, model.partition(":")[0], f"{model}:latest"}
            if not names:
                found.append(f"The model {model} is unknown or retired. {CHOOSE_ANOTHER}")
            elif date := expiry[min(names)]:
                found.append(f"The model {model} retires on {date}. {CHOOSE_ANOTHER}")
        return found

    def _call(self, method: str, path: str, body: object = None) -> bytes:
        url = f"{self._url.rstrip('/')}/{path}"
        return self._http.request(method, url, json=body).raise_for_status().content

    def _options(self, request: ProviderRequest) -> dict[str, Any]:
        # Reasoning models refuse `max_tokens` and `temperature`.
        return {"max_completion_tokens": request.max_tokens}

    def _own_headers(self) -> dict[str, str]:
        """Those that OpenAI's own clients take from the environment."""
        custom = re.findall(r"(?m)^\s*([\w-]+)\s*:(.*)", variable("OPENAI_CUSTOM_HEADERS") or "")
        named = [(header, variable(name) or "") for header, name in _ACCOUNT_HEADERS.items()]
        return {header: value.strip() for header, value in (*named, *custom) if value.strip()}


class OpenRouterChat(OpenAIChat):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._data_collection = _data_collection()
        self._session = uuid.uuid4().hex
        self._is_strict_server = False  # whether the server has refused OpenRouter's own fields

    def send(self, request: ProviderRequest) -> ProviderReply:
        try:
            return super().send(request)
        except ProviderError as fault:
            if not self._rejects_openrouter_fields(fault, request):
                raise
        self._is_strict_server = True
        return super().send(request)

    def problems(self, models: Iterable[str]) -> list[str]:
        try:  # OpenRouter lists its models to anyone, so the key needs a request of its own
            with translating_errors(self._url):
                self._call("GET", "key")
        except ProviderError as fault:
            if fault.status in (401, 402):
                raise
        return super().problems(models)

    def _options(self, request: ProviderRequest) -> dict[str, Any]:
        return {"max_tokens": request.max_tokens} | self._openrouter_fields(request)

    def _openrouter_fields(self, request: ProviderRequest) -> dict[str, Any]:
        if self._is_strict_server:
            return {}
        fields: dict[str, Any] = {"provider": {"data_collection": self._data_collection}}
        if request.cache:
            fields["session_id"] = self._session  # keeps to the host that holds the cache
            if "anthropic/" in request.model:  # the others cache unasked
                fields["cache_control"] = {"type": "ephemeral"}
        return fields

    def _rejects_openrouter_fields(self, fault: ProviderError, request: ProviderRequest) -> bool:
        """Whether a server other than openrouter.ai refused them as unknown fields."""
        return (
            not (urlsplit(self._url).hostname or "").endswith("openrouter.ai")
            and fault.status in (400, 422)
            and bool(_UNKNOWN_FIELD.search(fault.detail))
            and any(name in fault.detail for name in self._openrouter_fields(request))
        )

    def _own_headers(self) -> dict[str, str]:
        return {}


def _data_collection() -> str:
    name = "STITCH_OPENROUTER_DATA_COLLECTION"
    choice = (variable(name) or "deny").lower()
    if choice not in ("allow", "deny"):
        raise FixError(f"{name} is {choice!r}. Set it to allow or deny.")
    return choice


def _as_sent(message: Message, model: str) -> dict[str, Any]:
    sent: dict[str, Any] = {"role": message.role, "content": message.content}
    if reasoning := message.reasoning_for(model):
        sent["reasoning_details"] = reasoning
    return sent


def _as_reply(completion: _Completion) -> ProviderReply:
    bill = completion.usage.bill() if completion.usage else None
    choice = completion.choices[0] if completion.choices else _Choice()
    error = completion.error or choice.error
    if error or choice.finish_reason == "error":
        code = error.get("code") if isinstance(error, dict) else None
        status = code if isinstance(code, int) and 400 <= code < 600 else 502
        raise ProviderError(status, error_text(error) or "the reply broke off", bill=bill)
    answer = choice.message or _OpenAIAnswer()
    content = answer.content or ""
    parts = [_Part(text=content)] if isinstance(content, str) else content
    text = "".join(part.text for part in parts if part.type == "text")
    if answer.refusal or choice.finish_reason == "content_filter":
        return ProviderReply(ending="refused", bill=bill)
    if choice.finish_reason == "length":
        return ProviderReply(ending="cut_off", bill=bill)
    return ProviderReply(text, reasoning=answer.reasoning_details or [], bill=bill)
