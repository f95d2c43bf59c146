"""Each fault is given its cause, its fix, and whether to try again."""

import asyncio
import json
import threading
import time
from email.utils import formatdate
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from buddy.agent import model_request
from buddy.model.base import ContextOverflow, Request
from buddy.model.providers import GENERIC, QWEN
from buddy.model.transport.refusal import Refusal
from tests.model.requesting import MESSAGES, ask, failure
from tests.support.server import DONE, KEY, Response, Server, counts, delta, document, finish, frame, refuses, says


def writing(arguments, index=0):
    return delta(tool_calls=[{"index": index, "function": {"name": "write_file", "arguments": arguments}}])


def page(status):
    return Response([b"<html><title>Welcome to nginx</title></html>"], status, {"Content-Type": "text/html"})


LASTING = [
    (refuses(401, f"Incorrect API key provided: {KEY}"), "OPENAI_API_KEY in the environment"),
    (refuses(400, "API key not valid. Please pass a valid API key."), "rejected the key"),
    (refuses(402, "Insufficient Balance"), "Top it up"),
    (refuses(429, "You exceeded your current quota", code="insufficient_quota"), "Top it up"),
    (refuses(429, "Your account is suspended due to insufficient balance"), "Top it up"),
    (refuses(403, "用户额度不足", code="insufficient_user_quota"), "Top it up"),
    (refuses(400, "Access denied", code="Arrearage"), "Top it up"),
    (refuses(429, "您的套餐已到期", code="1309"), "Top it up"),
    (refuses(429, "Check your plan", type="exceeded_current_quota_error"), "Top it up"),
    (refuses(400, "可能包含不安全或敏感内容", code="1301"), "content filter"),
    (refuses(400, "Model Not Exist"), "It offers: test-model"),
    (refuses(404, "The model `old` does not exist"), "OPENAI_MODEL in the environment"),
    (refuses(503, "当前分组 default 下对于模型 old 无可用渠道"), "It offers: test-model"),
    (refuses(400, '"auto" tool choice requires --enable-auto-tool-choice'), "--tool-call-parser"),
    (refuses(403, "Country not supported"), "region"),
    (refuses(400, "Content Exists Risk"), "content filter"),
    (refuses(400, "Provider returned error", metadata={"raw": '{"error": {"message": "the cause"}}'}), "the cause"),
    (refuses(400, "\x1b]0;title\x07odd"), "[HTTP 400 odd]"),
    (page(200), "OPENAI_BASE_URL"),
    (document({"error": "Unexpected endpoint or method."}), "not a chat API"),
    (document({"error": {"message": "invalid api key"}}), "rejected the key"),
    (Response([], 308, {"Location": "https://new.invalid/v1/chat/completions"}), "to https://new.invalid/v1 "),
    (Response([writing('{"path": "a'), finish("length"), DONE]), "did not run"),
    (Response([delta(reasoning="hmm"), finish("length"), DONE]), "max_tokens"),
    (Response([finish("content_filter"), DONE]), "content filter"),
]
PASSING = [
    (refuses(429, "Rate limit reached: too many tokens for the context window per minute"), "limiting"),
    (refuses(429, "Allocated quota exceeded", code="insufficient_quota"), "limiting"),
    (refuses(402, "Busy paying", {"Retry-After": "3"}), "balance"),
    (refuses(503, "overloaded"), "overloaded"),
    (page(502), "Welcome to nginx"),
    (Response([delta(content="a"), frame({"error": {"message": "upstream died"}, "choices": []})]), "upstream died"),
    (Response([b'error: {"code": 500, "message": "slot lost"}\n\n', DONE]), "slot lost"),
    (Response([delta(content="a"), finish("insufficient_system_resource"), DONE]), "broke off"),
    (Response([delta(content="a")]), "broke off"),
    (Response([delta(content="a")], dropped=True), "broke"),
    (Response([writing('{"path": "a'), DONE]), "broke off"),
    (Response([delta(content="\n"), finish(), DONE]), "empty"),
]
OVERFLOWS = [
    (refuses(400, "Too long", code="context_length_exceeded"), None),
    (refuses(400, "This model's maximum context length is 65536 tokens. However, you requested 70000"), 65536),
    (refuses(400, "Input tokens exceed the configured limit of 272000", code="context_length_exceeded"), 272000),
    (refuses(400, "Range of input length should be [1, 30720]"), 30720),
    (refuses(400, "Your request exceeded model token limit: 262144"), 262144),
    (refuses(400, "The input token count (9) exceeds the maximum number of tokens allowed (1048575)"), 1048575),
    (refuses(400, "Input exceeds the maximum allowed input length of 8,192 tokens"), 8192),
    (refuses(400, "try increasing it", type="exceed_context_size_error", n_ctx=4096), 4096),
    (refuses(500, "Context size has been exceeded."), None),
    (refuses(400, "Prompt 超长", code="1261"), None),
    (refuses(400, "Prompt exceeds max length"), None),
    (refuses(400, "Total tokens of image and text exceed max message tokens"), None),
    (refuses(400, "input tokens (5000) has exceeded max_seq_len (4096) limit"), 4096),
    (document({"error": "prompt too long"}, 400), None),
]


@pytest.mark.parametrize(("faults", "retryable"), [(LASTING, False), (PASSING, True)], ids=["lasting", "passing"])
async def test_a_fault_teaches(connect, server, faults, retryable):
    model = await connect(extra_body={"stream_options": None})  # else a bare 400 is tried again without it
    for response, advice in faults:
        server.queue = [response]
        error = await failure(model)
        assert advice in str(error) and KEY not in str(error)
        assert error.retryable is retryable and not isinstance(error, ContextOverflow), str(error)
    assert len(server.requests) == len(faults)


async def test_an_overflow_is_known_by_any_wording(connect, server):
    model = await connect()
    for response, window in OVERFLOWS:
        server.queue = [response]
        error = await failure(model)
        assert isinstance(error, ContextOverflow) and error.window == window, str(error)
    assert await model.context_window() == 4096


async def test_an_overflow_that_max_tokens_causes_names_it(connect, server):
    server.fallback = refuses(400, "This model's maximum context length is 4096 tokens.")
    assert "`max_tokens`" in str(await failure(await connect(max_tokens=4096)))


async def test_an_empty_stream_from_lm_studio_is_an_overflow(connect, server):
    server.offer({"id": "test-model", "owned_by": "organization_owner"})
    server.queue = [Response([])]
    assert isinstance(await failure(await connect()), ContextOverflow)


def test_one_code_means_money_or_speed_by_provider():
    refusal = Refusal(429, json.dumps({"error": {"code": "insufficient_quota"}}))
    assert (refusal.kind(GENERIC), refusal.kind(QWEN)) == ("balance", "rate")


def test_retry_after_in_each_form():
    def wait(**headers):
        return Refusal(429, "", {name.replace("_", "-"): value for name, value in headers.items()}).retry_after

    assert (wait(retry_after="7"), wait(retry_after_ms="1500"), wait(retry_after="soon"), wait()) == (
        7,
        1.5,
        None,
        None,
    )
    assert wait(retry_after=formatdate(time.time() + 9000, usegmt=True)) == pytest.approx(9000, rel=0.1)


def test_geminis_wait_is_read_from_the_body():
    assert Refusal(429, json.dumps([{"error": {"details": [{"retryDelay": "37s"}]}}])).retry_after == 37


async def test_a_limit_with_no_stated_wait_is_waited_out_for_over_a_minute(connect, rig, server, monkeypatch):
    monkeypatch.setattr(model_request, "asyncio", SimpleNamespace(**vars(asyncio) | {"sleep": AsyncMock()}))
    server.queue = [refuses(429, "max RPM: 3, please try again after 1 seconds")] * 3 + [says("ok")]
    await connect()
    await rig.session.send("hello")
    assert (await rig.session.wait()).text == "ok"
    waits = [retry.wait for retry in rig.of("model/retry")]
    assert waits[0] < 3 and sum(waits) > 60


@pytest.mark.parametrize("path", ["", "/v1/v1", "/api"])
async def test_a_wrong_path_is_answered_with_the_right_one(connect, server, path):
    assert f"to {server.url} " in str(await failure(await connect(server.root + path)))


async def test_a_server_that_never_answered_is_not_retried(connect):
    with Server() as gone:
        pass
    error = await failure(await connect(gone.url))
    assert "Cannot reach" in str(error) and "OPENAI_BASE_URL" in str(error) and not error.retryable


async def test_a_stall_names_the_setting_and_keeps_the_counts(connect, server):
    server.queue = [Response([delta(content="a"), counts(50, 1), never := threading.Event()])]
    error = await failure(await connect(timeout=1))
    never.set()
    assert "`timeout`" in str(error) and error.retryable and error.usage.input_tokens == 50


async def test_a_finished_reply_survives_what_follows_it(connect, server):
    never = threading.Event()
    server.queue = [Response([delta(content="a"), finish()], dropped=True), Response([*says("b").parts, never])]
    model = await connect()
    assert [(await ask(model)).text for _ in range(2)] == ["a", "b"]
    never.set()


async def test_a_short_reply_keeps_what_is_whole(connect, server):
    server.queue = [
        Response([delta(content="The list is"), finish("length"), DONE]),
        Response([writing("{}"), writing('{"path', index=1), finish("length"), DONE]),
    ]
    model = await connect()
    words, calls = await ask(model), await ask(model)
    assert words.text == "The list is" and "max_tokens" in words.warning
    assert [call.arguments for call in calls.calls] == ["{}"] and "did not run" in calls.warning


async def test_a_call_cut_by_a_full_window_is_an_overflow(connect, server):
    server.queue = [Response([writing('{"path'), finish("length"), counts(990, 10), DONE])]
    assert isinstance(await failure(await connect(context_window=1000)), ContextOverflow)


async def test_an_answer_filed_as_reasoning_is_the_answer(connect, server):
    server.queue = [Response([delta(reasoning="Forty-two."), finish(), DONE])]
    assert (await ask(await connect())).text == "Forty-two."


async def test_a_call_printed_as_text_is_explained(connect, server):
    printed = ['<tool_call>{"name": "list_dir"}', '```json\n{"name": "list_dir", "arguments": {}}\n```']
    printed += ['<｜DSML｜invoke name="list_dir">', "<function=list_dir>"]
    server.queue = [*map(says, printed), says('Use list_dir, as in {"name": "x"}.')]
    model = await connect()
    assert ["as text" in (await ask(model)).warning for _ in range(5)] == [True] * 4 + [False]


async def test_cancelling_leaves_the_model_usable(connect, server):
    server.queue = [Response([delta(content="a"), never := threading.Event()]), says("next")]
    model, began = await connect(), asyncio.Event()
    task = asyncio.create_task(model.reply(Request(MESSAGES), lambda _: began.set()))
    await began.wait()
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled() and (await ask(model)).text == "next"
    never.set()
