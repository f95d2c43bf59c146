import json

import pytest

from buddy.agent.history import estimate_tokens
from buddy.events.conversation import Usage
from buddy.model.base import ContextOverflow, ModelError
from tests.support.rig import call, calls, say

WINDOW = 12_000


def size(request):
    return estimate_tokens(json.dumps([request.messages, request.tools], ensure_ascii=False))


def reader(rig, count, chatter=""):
    """A model that reads `count` long Chinese files, and refuses what does not fit its window."""
    todo = [rig.write(f"{n}.txt", f"第{n}篇\n" + "很长的一段中文。\n" * 150).name for n in range(count)]

    def answer(request, progress):
        rig.model.queue.append(answer)
        if size(request) > WINDOW:
            raise ContextOverflow("too long", WINDOW)
        reply = say("NOTES") if not request.may_call else call("read_file", path=todo.pop(0)) if todo else say("read")
        reply.usage = Usage(input_tokens=size(request))
        reply.text = reply.text or chatter
        return reply

    return answer


async def test_old_output_is_pruned_before_anything_is_summarised(rig):
    rig.configure(model={"plugin": "scripted", "context_window": WINDOW})
    assert (await rig.turn(reader(rig, 15))).text == "read"
    assert {event.method for event in rig.of("context/compacted")} == {"prune"}
    assert "第0篇" not in rig.sent() and "第14篇" in rig.sent()
    assert "第0篇" in str(await rig.store.history(rig.session.id))
    assert "compacted" in [usage.cache_miss for usage in rig.of("model/usage")]


@pytest.mark.parametrize(("told", "refusals"), [(WINDOW, 0), (128_000, 1)])
async def test_a_summary_keeps_the_users_words_and_the_tasks_and_survives_a_restart(rig, told, refusals):
    rig.configure(model={"plugin": "scripted", "context_window": told})
    plan = call("todo", items=[{"text": "Read them all", "status": "active"}])
    assert (await rig.turn(plan, reader(rig, 30, "闲话" * 200), text="Never touch LEDGER-7.")).text == "read"
    assert sum(size(request) > WINDOW for request in rig.model.requests) == refusals
    assert all(kept in rig.sent() for kept in ("Never touch LEDGER-7.", "Read them all", "NOTES", "Today is"))
    assert "summary" in [usage.purpose for usage in rig.of("model/usage")]
    before = rig.model.requests[-1].messages
    await rig.restart()
    await rig.turn(say("ok"))
    assert rig.model.requests[0].messages[: len(before)] == before or len(rig.model.requests) == 2


async def test_the_step_limit_counts_across_compactions(rig):
    rig.configure(model={"plugin": "scripted", "context_window": WINDOW})
    await rig.start(max_steps=12)
    assert (await rig.turn(reader(rig, 20))).reason == "limit"
    assert rig.of("context/compacted") and len(rig.of("message/assistant")) == 12


async def test_one_result_larger_than_the_window_is_cut_to_fit(rig):
    rig.configure(model={"plugin": "scripted", "context_window": 6000})
    rig.write("big.txt", "很长的一段中文。\n" * 1500)
    assert (await rig.turn(call("read_file", path="big.txt"), say("ok"), say("ok"))).reason == "done"
    assert max(map(size, rig.model.requests)) < 6000


async def test_compact_on_request_reuses_the_cached_prefix(rig):
    await rig.turn(say("a long answer " * 99))
    await rig.turn(say("another"))
    rig.model.queue.append(say("NOTES"))
    await rig.command("/compact the figures")
    step, summary = rig.model.requests[-2:]
    assert summary.messages[: len(step.messages)] == step.messages and summary.tools == step.tools
    assert not summary.may_call and "the figures" in rig.sent()
    await rig.turn(say("ok"))
    assert "NOTES" in rig.sent() and "a long answer" not in rig.sent()
    assert "Tool descriptions" in await rig.command("/context")


async def test_a_request_too_long_to_keep_whole_keeps_both_its_ends(rig):
    rig.configure(model={"plugin": "scripted", "context_window": WINDOW})
    text = "Never touch LEDGER-7.\n" + "贴进来的长文。" * 700 + "\nAnswer in French."
    assert (await rig.turn(reader(rig, 12, "闲话" * 200), text=text)).text == "read"
    assert "summary" in [event.method for event in rig.of("context/compacted")]
    assert "Never touch LEDGER-7." in rig.sent() and "Answer in French." in rig.sent()


async def test_a_long_winded_chinese_summary_is_cut_to_its_share(rig):
    rig.configure(model={"plugin": "scripted", "context_window": WINDOW})
    await rig.turn(say("an answer"))
    rig.model.queue.append(say("摘要" * 4000))
    await rig.command("/compact")
    assert 500 < estimate_tokens(rig.of("context/compacted")[0].summary) < WINDOW * 0.15


async def test_a_summary_that_fails_loses_nothing(rig):
    await rig.turn(say("the only answer"))
    await rig.turn(say("another"))
    rig.model.queue.append(ModelError("No balance."))
    await rig.command("/compact")
    assert rig.of("turn/end")[-1].message == "No balance."
    await rig.turn(say("ok"))
    assert "the only answer" in rig.sent()


async def test_a_second_overflow_ends_the_turn(rig):
    end = await rig.turn(*[ContextOverflow("Too long.")] * 5)
    assert (end.reason, end.message, len(rig.model.requests)) == ("failed", "Too long.", 2)


async def test_a_window_too_small_for_the_prompt_is_named_as_the_cause(rig):
    end = await rig.turn(ContextOverflow("Too long.", 512))
    assert "512 tokens" in end.message and "context length" in end.message


def bulky(kind, length):
    """A step that is large in itself, as a reply can be when the window was nearly empty."""
    if kind == "arguments":
        return call("write_file", path="long.txt", content="文" * length)
    if kind == "results":
        return calls(*[("read_file", {"path": "0.txt"})] * 30)
    thought = "想" * length
    return calls(("glob", {"pattern": "*"}), reasoning=thought, echo={"reasoning_content": thought})


@pytest.mark.parametrize("kind", ["arguments", "reasoning", "results"])
async def test_the_request_after_a_bulky_step_fits(rig, kind):
    rig.configure(model={"plugin": "scripted", "context_window": WINDOW})
    rig.write("0.txt", "很长的一段中文。\n" * 150)
    end = await rig.turn(bulky(kind, 9000), say("摘要" * 2000), say("ok"), text="要求" * 800)
    assert end.reason == "done" and max(map(size, rig.model.requests)) < WINDOW


async def test_a_paste_larger_than_the_window_does_not_cost_the_conversation(rig):
    def summarise(request, progress):
        rig.model.queue.append(summarise)
        if size(request) > WINDOW:
            raise ContextOverflow("too long", WINDOW)
        return say("The code is 4711." if "4711" in str(request.messages) else "I know nothing.")

    rig.configure(model={"plugin": "scripted", "context_window": WINDOW})
    await rig.turn(say("The code is 4711."))
    assert (await rig.turn(summarise, text="长" * WINDOW)).reason == "failed"
    assert (await rig.turn(summarise, text="What was the code?")).text == "The code is 4711."


async def test_older_messages_make_way_for_a_long_new_one(rig):
    rig.configure(model={"plugin": "scripted", "context_window": WINDOW})
    await rig.turn(say("ok"), text="旧" * 2800)
    await rig.turn(say("NOTES"), say("ok"), text="新" * 8500)
    assert "新" * 8500 in rig.sent() and size(rig.model.requests[-1]) < WINDOW
