"""Anthropic's Messages API, on its own SDK."""

from collections.abc import Iterable
from typing import Any

import anthropic
from pydantic import BaseModel, Field

from stitch_action.config.settings import Settings
from stitch_action.llm.defaults import url_for
from stitch_action.llm.faults import CHOOSE_ANOTHER
from stitch_action.llm.protocol import Bill, Message, ProviderError, ProviderReply, ProviderRequest
from stitch_action.llm.transport import error_text, http_client, parse_body, translating_errors

_CACHE: Any = {"type": "ephemeral"}


class _AnthropicUsage(BaseModel):
    input_tokens: int = Field(default=0, ge=0)  # only those that no cache touched
    output_tokens: int = Field(default=0, ge=0)
    cache_read_input_tokens: int | None = Field(default=None, ge=0)
    cache_creation_input_tokens: int | None = Field(default=None, ge=0)

    def bill(self) -> Bill:
        read, written = self.cache_read_input_tokens or 0, self.cache_creation_input_tokens or 0
        return Bill(self.input_tokens + read + written, self.output_tokens, read, written)


class _AnthropicAnswer(BaseModel):
    content: list[dict[str, Any]] | None = None
    stop_reason: str | None = None
    usage: _AnthropicUsage | None = None
    error: Any = None


class AnthropicMessages:
    def __init__(self, settings: Settings) -> None:
        self._url = url_for(settings)
        self._sdk = anthropic.Anthropic(
            api_key=settings.api_key,
            base_url=self._url,
            max_retries=0,
            open_telemetry=False,  # a host program's exporter is no place for prompts
            http_client=http_client(),
        )

    def send(self, request: ProviderRequest) -> ProviderReply:
        system = "\n\n".join(m.content for m in request.messages if m.role == "system")
        turns: Any = [_as_sent(m, request.model) for m in request.messages if m.role != "system"]
        # Every attempt shares the instructions. The turns are cached only if more will follow,
        # since writing to the cache costs more than not using it.
        instructions: Any = [{"type": "text", "text": system, "cache_control": _CACHE}]
        with translating_errors(self._url, anthropic.AnthropicError):
            response = self._sdk.messages.with_raw_response.create(
                model=request.model,
                max_tokens=request.max_tokens,
                system=instructions if system else anthropic.omit,
                messages=turns,
                cache_control=_CACHE if request.cache else anthropic.omit,
            )
            return _as_reply(parse_body(_AnthropicAnswer, response.http_response.read()))

    def problems(self, models: Iterable[str]) -> list[str]:
        found = []
        for model in models:
            try:
                with translating_errors(self._url, anthropic.AnthropicError):
                    self._sdk.models.retrieve(model)
            except ProviderError as fault:
                if fault.status != 404:
                    raise
                found.append(f"The model {model} is unknown or retired. {CHOOSE_ANOTHER}")
        return found


def _as_sent(message: Message, model: str) -> dict[str, Any]:
    thinking = message.reasoning_for(model)
    text = {"type": "text", "text": message.content}
    return {"role": message.role, "content": [*thinking, text] if thinking else message.content}


def _as_reply(answer: _AnthropicAnswer) -> ProviderReply:
    bill = answer.usage.bill() if answer.usage else None
    if answer.error:
        raise ProviderError(502, error_text(answer.error), bill=bill)
    if answer.stop_reason == "refusal":
        return ProviderReply(ending="refused", bill=bill)
    if answer.stop_reason in ("max_tokens", "model_context_window_exceeded"):
        return ProviderReply(ending="cut_off", bill=bill)
    blocks = answer.content or []
    text = "".join(str(block.get("text", "")) for block in blocks if block.get("type") == "text")
    thinking = [block for block in blocks if block.get("type") in ("thinking", "redacted_thinking")]
    return ProviderReply(text, reasoning=thinking, bill=bill)
