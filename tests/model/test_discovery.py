"""Windows, images and prices."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from buddy.common.errors import UsageError
from buddy.events.conversation import Usage
from buddy.model import endpoint_model
from buddy.model.base import DEFAULT_WINDOW
from buddy.model.options import Price
from buddy.model.prices import cost_at, listed_price, published_cost, published_window
from buddy.model.providers import DEEPSEEK, KIMI, PROVIDERS, provider_at
from tests.model.requesting import ask, notices
from tests.support.server import counts, document, says

SPENT = Usage(input_tokens=1_000_000, cached_tokens=500_000, output_tokens=1_000_000)


@pytest.mark.parametrize(
    ("entry", "window"),
    [
        ({"context_window": 9000}, 9000),
        ({"context_length": "9000"}, 9000),
        ({"max_model_len": 9000}, 9000),
        ({"meta": {"n_ctx": 9000, "n_ctx_train": 40960}}, 9000),
        ({"meta": {"n_ctx_train": 40960}}, DEFAULT_WINDOW),
    ],
)
async def test_the_window_is_asked_for_once(connect, server, entry, window):
    server.offer({"id": "other", "context_window": 1}, {"id": "test-model"} | entry)
    model = await connect()
    assert [await model.context_window() for _ in range(2)] == [window] * 2 and server.visited == ["/v1/models"]


async def test_the_settings_win_and_room_is_kept_for_the_reply(connect, server):
    server.offer({"id": "test-model", "context_window": 9000, "architecture": {"input_modalities": ["image"]}})
    server.queue = [says("ok")]
    model = await connect(context_window=5000, max_tokens=1000, images=False)
    await ask(model)
    assert (await model.context_window(), model.sees_images) == (4000, False)


async def test_llama_cpp_is_asked_for_its_properties(connect, server):
    server.offer({"id": "test-model", "owned_by": "llamacpp"})
    server.pages["/props"] = document({"default_generation_settings": {"n_ctx": 8192}, "modalities": {"vision": True}})
    model = await connect()
    assert (await model.context_window(), model.sees_images) == (8192, True)


async def test_a_server_that_was_not_ready_is_asked_again(connect, server):
    server.pages.clear()
    model = await connect()
    assert await model.context_window() == DEFAULT_WINDOW
    server.offer({"id": "test-model", "max_model_len": 9000})
    server.queue = [says("ok")]
    await ask(model)
    assert await model.context_window() == 9000


async def test_ollamas_small_window_is_warned_of_once_it_has_loaded(connect, rig, server):
    server.offer({"id": "test-model:latest", "owned_by": "library"})
    server.fallback = says("ok")
    model = await connect()
    await model.context_window()
    server.pages["/api/ps"] = document({"models": [{"name": "test-model:latest", "context_length": 4096}]})
    await ask(model)
    await ask(model)
    assert await model.context_window() == 4096 and notices(rig).count("OLLAMA_CONTEXT_LENGTH") == 1


async def test_with_no_model_named_the_only_one_is_used(rig, server):
    rig.configure(model={"base_url": server.url, "endpoints": {"second": {"temperature": 1}}})
    server.queue = [says("ok")]
    await ask((await rig.start()).model)
    assert server.requests[0]["model"] == "test-model" and await rig.model.names() == ["test-model", "second"]
    server.offer({"id": "a"}, {"id": "b"})
    with pytest.raises(UsageError, match="It offers: a, b"):
        await ask(rig.model.choose("second"))


async def test_a_price_in_the_settings_counts_the_cache(connect):
    model = await connect(price={"input": 2, "cached_input": 0.2, "output": 3, "currency": "cny"})
    assert await model.price(SPENT) == (pytest.approx(4.1), "CNY") and await model.price(Usage()) == (0, "CNY")


async def test_cache_writes_are_counted_and_priced(connect, server):
    server.queue = [
        says("ok", counts(1000, 0, prompt_tokens_details={"cached_tokens": 200, "cache_write_tokens": 400}))
    ]
    usage = (await ask(await connect())).usage
    assert cost_at(Price(input=1000, cached_input=100, output=0), usage)[0] == pytest.approx(0.4 + 0.02 + 0.5)
    assert cost_at(Price(input=1000, cache_write=2000, output=0), usage)[0] == pytest.approx(0.6 + 0.8)
    anthropic = provider_at("https://api.anthropic.com")
    plain, written = (
        published_cost(anthropic, "claude-sonnet-4-5", one) for one in (replace(usage, cache_write_tokens=0), usage)
    )
    assert written[0] > plain[0]


@pytest.mark.parametrize("entry", [{"input_modalities": ["image"]}, {"modalities": {"input_modalities": ["image"]}}])
async def test_the_list_says_which_models_see(connect, server, entry):
    server.offer({"id": "test-model"} | entry)
    model = await connect()
    await model.context_window()
    assert model.sees_images


async def test_a_name_says_which_models_see(connect, rig):
    await connect()
    seeing = ["deepseek-flash", "qwen3.7-plus", "qwen3.8-max", "glm-5.3-flash", "MiniMax-M3"]
    names = [*seeing, "deepseek-v4-pro", "qwen-plus", "glm-5.3", "MiniMax-M2.7"]
    assert [name for name in names if rig.model.choose(name).sees_images] == seeing


async def test_a_local_model_is_not_priced_as_its_hosted_namesake(connect, rig):
    await connect()
    assert await rig.model.choose("deepseek-flash").price(SPENT) is None


def test_published_prices_follow_the_clock_and_the_weekend():
    def cost(day, hour):
        return published_cost(DEEPSEEK, "deepseek-flash", SPENT, datetime(2026, 12, day, hour, tzinfo=UTC))[0]

    assert cost(18, 2) == pytest.approx(2 * cost(18, 12)) and cost(19, 2) == cost(18, 12) > 0
    assert published_cost(DEEPSEEK, "no-such-model", SPENT) is None


def test_each_default_model_has_a_price_and_a_window():
    for provider in (row for row in PROVIDERS if row.priced_as and row.default_model):
        assert published_cost(provider, provider.default_model, Usage()) == (0, "USD")
        assert published_window(provider, provider.default_model)


def test_a_listed_price():
    price = listed_price({"pricing": {"prompt": "0.000002", "completion": "0.000003"}})
    assert cost_at(price, SPENT) == (pytest.approx(5), "USD")
    assert listed_price({"pricing": {"prompt": "-1", "completion": "-1"}}) is listed_price({}) is None


@pytest.mark.parametrize(
    ("offered", "chosen"),
    [(["kimi-k3", "kimi-k2.6"], "kimi-k2.6"), (["kimi-k2.5", "kimi-k3", "kimi-k3-vision", "moonshot-v1"], "kimi-k3")],
)
async def test_a_retired_default_gives_way_to_its_newest_version(connect, server, monkeypatch, offered, chosen):
    monkeypatch.setattr(endpoint_model, "provider_at", lambda address: KIMI)
    del server.environment["OPENAI_MODEL"]
    server.offer(*({"id": name} for name in offered))
    model = await connect()
    await model.context_window()
    assert model.name == chosen and model.origin.startswith(chosen)
