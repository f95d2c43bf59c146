import asyncio
import itertools
import json
import random
import time
from types import SimpleNamespace

import pytest

from buddy.agent import branching, hooks, model_request
from buddy.events.conversation import TextDelta
from buddy.model.base import ModelCall, ModelError, Reply
from buddy.plugins.context import PluginContext
from buddy.text.secrets import guard
from buddy.toolkit.functions import tool_from
from buddy.toolkit.tool import Result
from tests.support.rig import call, calls, say, until


def offer(rig, function, **details):
    PluginContext(rig.workspace.kernel, "test").tool(tool_from(function, **details))


async def hang(request, progress):
    progress(TextDelta(text="Half a thought"))
    await asyncio.Event().wait()


async def test_the_index_job_and_requests_that_only_grow_even_across_a_restart(rig):
    rig.write("docs/安装.md", "# 安装\n")
    steps = call("list_dir", path="docs"), call("read_file", path="docs/安装.md")
    end = await rig.turn(*steps, call("write_file", path="INDEX.md", content="- 安装\n"), say("One file."))
    assert (end.reason, end.text) == ("done", "One file.")
    assert (rig.work / "INDEX.md").read_text() == "- 安装\n"
    requests = rig.model.requests
    await rig.restart()
    await rig.turn(say("Still here."))
    requests += rig.model.requests
    for earlier, later in itertools.pairwise(requests):
        assert later.tools == earlier.tools and later.messages[: len(earlier.messages)] == earlier.messages


async def test_the_default_prompt_and_tools_leave_room_for_a_small_model(rig):
    await rig.turn(say("ok"))
    request = rig.model.requests[0]
    assert len(json.dumps([request.messages[0], request.tools])) < 8900  # about 2,500 tokens


async def test_reads_run_side_by_side_and_come_back_in_the_models_order(rig):
    await rig.start()
    second_ran = asyncio.Event()

    async def look(which: int):
        await second_ran.wait() if which == 1 else second_ran.set()
        return f"saw {which}"

    offer(rig, look, risk="read")
    await rig.turn(calls(("look", {"which": 1}), ("look", {"which": 2})), say("ok"))
    assert [result.content for result in rig.of("tool/result")] == ["saw 1", "saw 2"]


@pytest.mark.parametrize(
    ("name", "arguments", "kind"),
    [
        ("nonesuch", {}, "not_found"),
        ("explode", '{"how": ', "bad_arguments"),
        ("explode", "[1]", "bad_arguments"),
        ("explode", {"hwo": "x"}, "bad_arguments"),
        ("explode", '{"how": "\\ud83d"}', "failed"),
        ("dawdle", "", "timeout"),
    ],
)
async def test_a_bad_call_becomes_a_short_result(rig, name, arguments, kind):
    def explode(how: str):
        raise SystemExit(how * 9999)

    async def dawdle():
        await asyncio.sleep(60)

    await rig.start(mode="full")
    offer(rig, explode)
    offer(rig, dawdle, timeout=0.01)
    assert (await rig.turn(calls((name, arguments)), say("recovered"))).text == "recovered"
    [result] = rig.of("tool/result")
    assert result.error == kind and len(result.content) < 1200


async def test_missing_and_repeated_ids_are_mended(rig):
    await rig.turn(Reply(calls=[ModelCall("list_dir", "{}", given) for given in ("x", "x", "")]), say("ok"))
    assert len({m["tool_call_id"] for m in rig.model.requests[1].messages if m["role"] == "tool"}) == 3


async def test_cancelling_keeps_the_text_and_pays_for_it(rig):
    session = await rig.start()
    rig.model.queue.append(hang)
    await session.send("talk")
    await until(lambda: rig.of("message/delta"))
    await session.cancel()
    assert rig.of("turn/end")[-1].reason == "cancelled" and rig.of("model/usage")[-1].estimated
    await rig.turn(say("ok"))
    assert "Half a thought" in rig.sent()


@pytest.mark.parametrize("seed", range(3))
async def test_cancelling_at_any_moment_leaves_a_history_that_a_provider_accepts(rig, seed):
    session, chance = await rig.start(mode="full"), random.Random(seed)
    for _ in range(15):
        step = calls(("list_dir", {}), ("glob", {"pattern": "*"}), ("write_file", {"path": f"{_}", "content": ""}))
        rig.model.queue[:] = [step, say("a few words to stream"), step]
        await session.send("go")
        wanted = len(rig.events) + chance.randrange(16)
        while len(rig.events) < wanted and session.running:
            await asyncio.sleep(0)
        await session.cancel()
        assert session.state.turn is None and not session.state.open_calls
    assert (await rig.turn(say("fine"))).text == "fine"


async def test_a_message_sent_while_busy_steers_the_next_step_and_survives_a_cancel(rig):
    session = await rig.start()

    async def interrupted(request, progress):
        await session.send("only the docs")
        return say("nearly done")

    assert (await rig.turn(interrupted, say("steered"))).text == "steered"
    assert "only the docs" in rig.sent()
    rig.model.queue.append(hang)
    await session.send("again")
    await until(lambda: len(rig.model.requests) == 3)
    await session.send("not yet sent")
    await session.cancel()
    assert [message.text for message in session.take_back()] == ["not yet sent"]


async def test_passing_faults_are_retried_and_lasting_ones_cost_one_turn(rig, monkeypatch):
    monkeypatch.setattr(model_request, "_FIRST_WAIT", 0)
    assert (await rig.turn(ModelError("busy", retryable=True, retry_after=0.1), say("there"))).text == "there"
    assert [(retry.reason, retry.wait) for retry in rig.of("model/retry")] == [("busy", 0.1)]
    assert (await rig.turn(*[ModelError("down", retryable=True)] * 9)).reason == "failed"
    assert len(rig.model.queue) == 4
    assert (await rig.turn(ModelError("Wrong key."), say("unused"))).message == "Wrong key."
    assert (await rig.turn(say("back"))).text == "back"


async def test_the_step_and_time_limits(rig):
    await rig.start(max_steps=2)
    assert (await rig.turn(*(call("glob", pattern=f"{n}") for n in range(5)))).reason == "limit"
    assert len(rig.model.requests) == 2
    await rig.session.set_options(timeout=0.05)
    assert "--timeout" in (await rig.turn(hang)).message


@pytest.mark.parametrize("cycle", [1, 2])
async def test_a_stuck_model_is_nudged_then_stopped(rig, cycle):
    end = await rig.turn(*(call("read_file", path=f"missing{n % cycle}") for n in range(30)))
    assert end.reason == "limit" and len(rig.model.requests) <= 12 and rig.sent().count("You are repeating") == 1


async def test_reasoning_goes_back_only_to_its_origin(rig):
    await rig.turn(say("ok", echo={"reasoning_content": "private"}))
    await rig.turn(say("ok"))
    assert "private" in rig.sent()
    rig.model.origin = rig.model.name = "elsewhere"
    await rig.turn(say("ok"))
    assert "private" not in rig.sent() and rig.of("model/usage")[-1].cache_miss == "model"


async def test_a_key_reaches_neither_the_model_nor_the_disk(rig):
    key = "sk-loop-0123456789abcdef"
    guard(key)
    rig.write("notes.txt", key)
    await rig.turn(call("read_file", path="notes.txt"), say("ok"), text=f"my key is {key}")
    assert key not in rig.sent()
    assert not [path for path in rig.home.rglob("*") if path.is_file() and key.encode() in path.read_bytes()]


async def test_rewind_and_fork_move_a_head_and_erase_nothing(rig):
    for word in ("apple", "banana"):
        await rig.turn(say("ok"), text=word)
    original, (_, second) = rig.session, await branching.points(rig.session)
    forked = await branching.fork(original)
    await branching.rewind(original, second)
    await rig.turn(say("ok"), text="cherry")
    assert "apple" in rig.sent() and "banana" not in rig.sent()
    assert "banana" in str(await original.store.history(original.id)) and original.spent.requests == 3
    await rig.service.delete(original.id)
    rig.session = forked
    await rig.restart()
    await rig.turn(say("ok"))
    assert "banana" in rig.sent() and "cherry" not in rig.sent()


async def test_a_call_never_runs_with_a_keys_stand_in(rig):
    guard("token-abc123456")
    await rig.start(mode="full")
    assert (await rig.use("shell", command="echo token-abc123456 > run.sh")).error == "bad_arguments"
    assert (await rig.use("write_file", path="run.sh", content="serve token-abc123456")).error == "bad_arguments"
    assert not list(rig.work.iterdir())


async def test_a_message_sent_as_a_turn_ends_starts_the_next(rig):
    session, late = await rig.start(), ["two"]

    async def send_late(_):
        while late:
            await session.send(late.pop())

    rig.workspace.kernel.bus.on(hooks.AFTER_TURN, send_late)
    assert (await rig.turn(say("first"), say("second"))).text == "second" and not session.queue


async def test_a_plugins_odd_result_is_made_to_fit(rig):
    def odd():
        return Result(42, "exploded")

    await rig.start()
    offer(rig, odd, risk="read")
    result = await rig.use("odd")
    assert (result.content, result.error) == ("42", "failed")


async def test_a_read_takes_two_commits_and_its_call_is_stored_before_it_runs(rig, monkeypatch):
    # Commits are told apart by their times, and Windows' clock can give two the same.
    monkeypatch.setattr("buddy.store.log.time", SimpleNamespace(time=itertools.count(time.time(), 0.001).__next__))
    rig.write("a.txt", "a")
    await rig.start()
    stored = []

    async def look() -> str:
        """Look at the log."""
        stored.extend(event.type for event in await rig.store.history(rig.session.id))
        return "seen"

    offer(rig, look, risk="read")
    await rig.turn(call("read_file", path="a.txt"), call("look"), say("done"))
    assert stored[-2:] == ["tool/call", "tool/start"]
    history = await rig.store.history(rig.session.id)
    assert [event.id for event in rig.events if event.id] == [event.id for event in history]
    commits = [[event.type for event in group] for _, group in itertools.groupby(history, lambda event: event.time)]
    assert commits[commits.index(["tool/call", "tool/start"]) + 1] == ["files/seen", "tool/result"]
