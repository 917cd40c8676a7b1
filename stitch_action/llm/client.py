"""Asks a model, within a budget, and keeps count of what that cost."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import get_args

from stitch_action.config.settings import Settings
from stitch_action.errors import FixError
from stitch_action.llm.defaults import REPLY_TOKEN_LIMITS, ModelRole, model_for
from stitch_action.llm.errors import (
    BudgetExhaustedError,
    ModelError,
    PromptTooLongError,
    UnusableReplyError,
)
from stitch_action.llm.faults import (
    LostReplyError,
    explain,
    is_too_long,
    refuses_reply_limit,
    wait_before_retry,
)
from stitch_action.llm.pricing import TOKENS_PER_DOLLAR, charge, unbilled_usage, usage_of
from stitch_action.llm.protocol import (
    Message,
    Provider,
    ProviderError,
    ProviderReply,
    ProviderRequest,
    Reasoning,
)
from stitch_action.llm.thinking import without_thinking
from stitch_action.redaction import hold_secret, redact_source
from stitch_action.results import Usage
from stitch_action.text import well_formed

__all__ = ["Message", "ModelClient", "ModelRole", "probe"]

# A request that failed only after this long was being worked on, and may be billed: it is not
# sent again.
MAX_RETRIED_SECONDS = 120
_NO_USAGE = Usage()


class ModelClient:
    def __init__(
        self,
        settings: Settings,
        *,
        spent: Usage = _NO_USAGE,
        before_call: Callable[[], None] = lambda: None,
        on_call: Callable[[Usage], None] = lambda usage: None,
    ) -> None:
        """The budget counts `spent` too. `on_call` gets the usage of each call, failed or not."""
        hold_secret(settings.api_key)
        self._settings = settings
        self._masked = cache(_safe_to_send)  # each request repeats the earlier messages
        self._before_call, self._on_call = before_call, on_call
        self._charged = charge(spent)
        self._price_is_known = spent.cost_usd is not None
        self._reply_limits: dict[str, int] = {}  # for the models that refused the usual one
        self.usage = Usage()
        self.last_model: str | None = None

    @property
    def available(self) -> bool:
        return bool(self._settings.api_key)

    def warm_up(self) -> None:
        """Imports the SDK while the caller does something else."""
        if self.available:
            threading.Thread(target=_provider_class, args=[self._settings.provider]).start()

    def ask(self, role: ModelRole, messages: Sequence[Message], *, cache: bool = False) -> Message:
        """`cache` says that the next request will start with these messages."""
        model = model_for(self._settings, role)
        outgoing = [replace(message, content=self._masked(message.content)) for message in messages]
        reply = self._send_with_retries(
            ProviderRequest(model, outgoing, self._reply_limit(model), cache)
        )
        if reply.ending == "cut_off":
            raise UnusableReplyError(
                f"The reply of {model} was cut off at the limit of {self._reply_limit(model):,} "
                "tokens, thinking included, or by the size of its context."
            )
        if reply.ending == "refused":
            raise UnusableReplyError(f"{model} refused to answer, or a content filter stopped it.")
        if not reply.text.strip():
            raise UnusableReplyError(f"The reply of {model} was empty.")
        if not (answer := without_thinking(reply.text)):
            raise UnusableReplyError(f"The reply of {model} held thinking and no answer.")
        reasoning = Reasoning(model, reply.reasoning) if reply.reasoning else None
        return Message("assistant", answer, reasoning)

    def _reply_limit(self, model: str) -> int:
        return self._reply_limits.get(model, REPLY_TOKEN_LIMITS[0])

    @cached_property
    def _provider(self) -> Provider:
        return _connect(self._settings)

    def _send_with_retries(self, request: ProviderRequest) -> ProviderReply:
        retries = 0
        while True:
            self._check_budget()
            self._before_call()
            started = time.monotonic()
            try:
                return self._send(request)
            except ProviderError as fault:
                lower = [limit for limit in REPLY_TOKEN_LIMITS if limit < request.max_tokens]
                if lower and refuses_reply_limit(fault):
                    self._reply_limits[request.model] = lower[0]
                    request = replace(request, max_tokens=lower[0])
                    continue
                wait = wait_before_retry(fault, retries)
                kind = PromptTooLongError if is_too_long(fault) else ModelError
                message = explain(fault, self._settings, request.model)
            if wait is None or time.monotonic() - started > MAX_RETRIED_SECONDS:
                raise kind(message)
            time.sleep(wait)
            retries += 1

    def _send(self, request: ProviderRequest) -> ProviderReply:
        provider, name = self._provider, self._settings.provider
        self.last_model = request.model
        try:
            reply = provider.send(request)
        except LostReplyError as lost:
            self._count(unbilled_usage(request, None))
            raise lost.error from None
        except ProviderError as fault:
            if fault.bill:
                self._count(usage_of(fault.bill, name, request.model))
            raise
        if reply.bill:
            self._count(usage_of(reply.bill, name, request.model))
        else:
            length = None if reply.ending == "cut_off" else len(reply.text)
            self._count(unbilled_usage(request, length))
        return reply

    def _count(self, usage: Usage) -> None:
        self.usage += usage
        self._charged = round(self._charged + charge(usage), 9)
        self._price_is_known &= usage.cost_usd is not None
        self._on_call(usage)

    def _check_budget(self) -> None:
        budget = self._settings.budget_usd
        if self._charged < budget:
            return
        cap = f"{budget * TOKENS_PER_DOLLAR:,.0f} tokens, as the model's price is unknown"
        detail = f"${self._charged:.4f} used" if self._price_is_known else f"counted as {cap}"
        raise BudgetExhaustedError(
            f"The budget of ${budget:g} is spent ({detail}). Raise --budget or `budget_usd`."
        )


def probe(settings: Settings) -> list[str]:
    """Problems with the key and the models, a sentence each. No model is run, so it is free."""
    models = dict.fromkeys(model_for(settings, role) for role in get_args(ModelRole))
    try:
        return _connect(settings).problems(models)
    except ProviderError as fault:
        if fault.status == 404:
            return ["The model's server has no list of models, so nothing could be checked."]
        return [explain(fault, settings, ", ".join(models))]
    except LostReplyError as lost:
        return [str(lost.error)]
    except FixError as error:
        return [str(error)]


def _connect(settings: Settings) -> Provider:
    key, key_name = settings.api_key, settings.key_variable
    if not key:
        raise ModelError(f"There is no API key for {settings.provider}. Set {key_name}.")
    if not (key.isascii() and key.isprintable() and key == key.strip()):
        raise ModelError(f"The API key holds a character that no key has. Set {key_name} again.")
    return _provider_class(settings.provider)(settings)


def _provider_class(name: str) -> Callable[[Settings], Provider]:
    if name == "anthropic":
        from stitch_action.llm.anthropic_messages import AnthropicMessages

        return AnthropicMessages
    from stitch_action.llm.openai_chat import OpenAIChat, OpenRouterChat

    return OpenAIChat if name == "openai" else OpenRouterChat


def _safe_to_send(text: str) -> str:
    """Masks `text` once more, in case a caller missed a secret."""
    return well_formed(redact_source(text))
