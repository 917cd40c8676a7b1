from pathlib import Path

import pytest

from stitch_action.config.settings import PROVIDERS
from stitch_action.errors import FixError
from stitch_action.llm.client import Message, ModelClient, probe
from stitch_action.llm.defaults import DEFAULTS
from stitch_action.llm.errors import BudgetExhaustedError
from stitch_action.results import Usage
from tests.support.model import Answer, Fault
from tests.support.server import Response

HELLO = [Message("system", "Be brief."), Message("user", "Why is CI red?")]
every_provider = pytest.mark.parametrize("provider", PROVIDERS)


@every_provider
def test_each_role_goes_to_its_default_model_which_has_a_known_price(serve, provider):
    model, settings = serve(["a", "b", "c"], provider=provider, cost=None)
    client = ModelClient(settings)
    replies = [client.ask(role, HELLO).content for role in ("classifier", "light", "heavy")]
    row = DEFAULTS[provider]
    assert replies == ["a", "b", "c"]
    assert [request.model for request in model.requests] == [row.classifier, row.light, row.heavy]
    assert model.requests[0].prompt == "Be brief.\nWhy is CI red?"
    assert client.usage.cost_usd > 0
    assert (client.usage.cost_is_estimate, client.usage.model_calls) == (True, 3)
    assert client.last_model == row.heavy


def test_a_flag_wins_over_the_configured_model(serve):
    config = {"models": {"heavy": "configured"}}
    for overrides, expected in [({}, "configured"), ({"model": "flag"}, "flag")]:
        model, settings = serve(["ok"], overrides, config)
        ModelClient(settings).ask("heavy", HELLO)
        assert model.requests[0].model == expected


def test_openrouter_is_told_not_to_keep_prompts_unless_the_user_allows_it(serve, monkeypatch):
    model, settings = serve(["ok", "ok"])
    ModelClient(settings).ask("light", HELLO)
    monkeypatch.setenv("STITCH_OPENROUTER_DATA_COLLECTION", "allow")
    ModelClient(settings).ask("light", HELLO)
    assert [r["provider"]["data_collection"] for r in model.requests] == ["deny", "allow"]
    monkeypatch.setenv("STITCH_OPENROUTER_DATA_COLLECTION", "no")
    with pytest.raises(FixError, match="allow or deny"):
        ModelClient(settings).ask("light", HELLO)


def test_a_strict_compatible_server_is_asked_again_without_openrouters_fields(serve):
    model, settings = serve([Fault(400, "property 'provider' is unsupported"), "ok", "ok"])
    client = ModelClient(settings)
    assert [client.ask("light", HELLO).content for _ in range(2)] == ["ok", "ok"]
    assert ["provider" in request for request in model.requests] == [True, False, False]


def test_openai_gets_only_what_its_reasoning_models_accept(serve):
    model, settings = serve(["ok"], provider="openai")
    ModelClient(settings).ask("heavy", HELLO, cache=True)
    assert set(model.requests[0]) == {"model", "messages", "max_completion_tokens"}


@pytest.mark.parametrize("provider", ["openrouter", "anthropic"])
def test_a_conversation_is_cached_and_reasoning_goes_back_to_its_own_model(serve, provider):
    thought = {"type": "thinking", "thinking": "hm", "signature": "c2ln", "index": None}
    model, settings = serve([Answer("one", reasoning=[thought]), "two", "3"], provider=provider)
    client = ModelClient(settings)
    talk = [*HELLO, client.ask("heavy", HELLO, cache=True), Message("user", "Go on.")]
    client.ask("heavy", talk, cache=True)
    client.ask("light", talk)
    first, second, third = model.requests
    handed_back = second["messages"][-2]
    assert thought in handed_back.get("reasoning_details", handed_back["content"])
    assert third["messages"][-2] == {"role": "assistant", "content": "one"}
    assert first["cache_control"] == {"type": "ephemeral"}
    assert "cache_control" not in third
    if provider == "anthropic":
        assert third["system"][0]["cache_control"] == {"type": "ephemeral"}
    else:
        assert first["session_id"] == second["session_id"]


@every_provider
def test_no_other_providers_variables_are_sent(serve, monkeypatch, provider):
    ambient = {
        "openai": ["OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"],
        "anthropic": ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
        "openrouter": ["STITCH_OPENROUTER_API_KEY"],
    }
    for other in ambient.keys() - {provider}:
        for name in ambient[other]:
            monkeypatch.setenv(name, "ambient")
        headers = "X-Team: ambient\nAuthorization: Bearer ambient"
        monkeypatch.setenv(f"{other.upper()}_CUSTOM_HEADERS", headers)
    model, settings = serve(["ok"], provider=provider)
    ModelClient(settings).ask("light", HELLO)
    assert probe(settings) == []
    assert "ambient" not in str(model.received)


def test_openai_gets_the_headers_that_its_variables_name(serve, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-acme")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: billing\nX-Region: north")
    model, settings = serve(["ok"], provider="openai")
    ModelClient(settings).ask("light", HELLO)
    assert all(value in str(model.received) for value in ("org-acme", "billing", "north"))


def test_held_secrets_and_bytes_that_are_not_text_stay_out_of_the_prompt(serve):
    model, settings = serve(["ok"])
    ModelClient(settings).ask("light", [Message("user", f"key {model.key} caf\udce9")])
    assert model.requests[0].prompt == "key [REDACTED] caf\ufffd"


@pytest.mark.parametrize(
    ("usage", "name", "cost", "is_estimate"),
    [
        ({"cost": 0.25}, None, 0.25, False),
        ({"cost": 0}, None, 0, False),
        (
            {"cost": 0.01, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.2}},
            None,
            0.21,
            False,
        ),
        ({"prompt_tokens": 10_000, "completion_tokens": 1000}, None, 0.03, True),
        ({}, "a-model-on-my-laptop", None, False),
        ({"prompt_tokens": 0, "completion_tokens": 0}, None, None, False),
    ],
)
def test_cost_is_real_or_marked_or_unknown(serve, usage, name, cost, is_estimate):
    _, settings = serve([Answer("ok", usage=usage)], {"model": name}, cost=None)
    client = ModelClient(settings)
    client.ask("heavy", HELLO)
    assert (client.usage.cost_usd, client.usage.cost_is_estimate) == (cost, is_estimate)
    assert client.usage.total_tokens > 0


def test_anthropics_cached_tokens_are_counted_and_priced_as_cached(serve):
    usage = {"input_tokens": 1000, "output_tokens": 0, "cache_read_input_tokens": 9000}
    _, settings = serve([Answer("ok", usage=usage)], provider="anthropic")
    client = ModelClient(settings)
    client.ask("heavy", HELLO)
    assert client.usage.prompt_tokens == 10_000
    assert 0.002 < client.usage.cost_usd < 0.005  # uncached, it would be 0.02


def test_the_budget_counts_earlier_spend_and_stops_the_next_call(serve):
    model, settings = serve(["ok"] * 3, {"budget_usd": 1.0}, cost=0.3)
    heard = []
    client = ModelClient(settings, spent=Usage(cost_usd=0.5), on_call=heard.append)
    client.ask("light", HELLO)
    client.ask("light", HELLO)
    with pytest.raises(BudgetExhaustedError, match=r"budget of \$1 is spent"):
        client.ask("light", HELLO)
    assert len(model.requests) == 2
    assert [usage.cost_usd for usage in heard] == [0.3, 0.3]
    assert client.usage.cost_usd == 0.6


def test_tokens_stand_in_for_the_budget_where_the_price_is_unknown(serve):
    long = Answer("ok", usage={"prompt_tokens": 250_000})
    _, settings = serve([long, long], {"model": "unlisted"}, cost=None)
    client = ModelClient(settings)
    client.ask("light", HELLO)
    with pytest.raises(BudgetExhaustedError, match="250,000 tokens"):
        client.ask("light", HELLO)


def test_a_server_that_reports_no_usage_is_not_taken_for_free(serve):
    _, settings = serve([Response(200, {"choices": [{"message": {"content": "four"}}]})])
    client = ModelClient(settings)
    assert client.ask("light", HELLO).content == "four"
    assert (client.usage.cost_usd, client.usage.completion_tokens) == (None, 1)


@every_provider
def test_probe_names_a_bad_key_or_model_and_runs_no_model(serve, provider):
    model, settings = serve(provider=provider, config={"models": {"heavy": "long-gone"}})
    [problem] = probe(settings)
    assert "long-gone is unknown or retired" in problem
    model.key = "another"
    [problem] = probe(settings)
    assert PROVIDERS[provider][0] in problem
    assert settings.api_key not in problem
    assert model.requests == []


def test_probe_warns_of_a_model_that_will_retire(serve):
    model, settings = serve()
    model.models[-1]["expiration_date"] = "2031-01-01"
    [problem] = probe(settings)
    assert "retires on 2031-01-01" in problem


def test_the_manual_names_every_default_model():
    manual = (Path(__file__).parents[2] / "docs/models.md").read_text()
    for row in DEFAULTS.values():
        assert all(f"`{name}`" in manual for name in (row.classifier, row.light, row.heavy))


@every_provider
def test_every_role_leaves_room_for_thinking(serve, provider):
    model, settings = serve(["a", "b", "c"], provider=provider)
    for role in ("classifier", "light", "heavy"):
        ModelClient(settings).ask(role, HELLO)
    limits = [r.get("max_tokens") or r["max_completion_tokens"] for r in model.requests]
    assert limits == [32_000] * 3


@pytest.mark.parametrize(
    "refusal",
    [
        Fault(400, "max_tokens is too large: 32000. This model supports at most 16384"),
        Fault(400, "context length is 32768 (900 in the messages, 32000 in the completion)"),
        Fault(402, "This request requires more credits, or fewer max_tokens."),
    ],
)
def test_a_model_that_refuses_the_reply_limit_gets_a_lower_one(serve, refusal):
    model, settings = serve([refusal, "ok", Answer("", finish="length")])
    client = ModelClient(settings)
    assert client.ask("light", HELLO).content == "ok"
    with pytest.raises(FixError, match="cut off at the limit of 16,000 tokens, thinking included"):
        client.ask("light", HELLO)
    assert [request["max_tokens"] for request in model.requests] == [32_000, 16_000, 16_000]


def test_lowering_the_reply_limit_uses_up_no_retry(serve):
    _, settings = serve([*[Fault(400, "max_tokens is too large")] * 3, Fault(503), "ok"])
    assert ModelClient(settings).ask("light", HELLO).content == "ok"


@every_provider
def test_a_lone_surrogate_in_a_reply_is_replaced(serve, provider):
    _, settings = serve(["half \ud83d, whole \U0001f600"], provider=provider)
    assert ModelClient(settings).ask("light", HELLO).content == "half \ufffd, whole \U0001f600"
