import asyncio

import pytest

from buddy.common.errors import UsageError
from buddy.events.calls import ApprovalDecided
from buddy.events.conversation import Usage
from buddy.model.base import ModelError
from tests.support.rig import calls, say, until


def costly(count):
    return [calls(("glob", {"pattern": f"{n}"}), usage=Usage(cost=0.4, currency="USD")) for n in range(count)]


@pytest.mark.parametrize(("period", "next_turn", "next_session"), [("turn", 3, 3), ("session", 0, 3), ("day", 0, 0)])
async def test_a_budget_stops_a_headless_run_for_its_period(rig, period, next_turn, next_session):
    async def requests_made():
        end = await rig.turn(*costly(9))
        assert end.reason == "limit" and f"budget.{period}" in end.message
        return 9 - len(rig.model.queue)

    rig.configure(budget={period: 1})
    assert (await requests_made(), await requests_made()) == (3, next_turn)
    await rig.new_session()
    assert await requests_made() == next_session


async def test_a_budget_holds_for_retries_and_for_summaries(rig):
    rig.configure(budget={"session": 1})
    await rig.turn(say("an answer"))
    broken = ModelError("It broke off.", retryable=True, usage=Usage(cost=1, currency="USD"))
    assert (await rig.turn(*[broken] * 5)).reason == "limit" and len(rig.model.requests) == 2
    await rig.command("/compact")
    assert rig.of("turn/end")[-1].reason == "limit" and len(rig.model.requests) == 2


async def test_a_request_stopped_before_its_first_word_is_counted_with_the_cache_it_had(rig):
    await rig.turn(say("ok", usage=Usage(input_tokens=1000, cached_tokens=900)))
    rig.model.queue.append(lambda request, progress: asyncio.Event().wait())
    await rig.session.send("think hard")
    await until(lambda: len(rig.model.requests) == 2)
    await rig.session.cancel()
    _, stopped = rig.of("model/usage")
    assert stopped.estimated and stopped.input_tokens > stopped.cached_tokens == 1000


async def test_a_request_stopped_while_its_price_is_looked_up_is_counted(rig):
    async def price(usage):
        if not asked.is_set():
            asked.set()
            await asyncio.Event().wait()
        return 1, "USD"

    await rig.start()
    asked, rig.model.price = asyncio.Event(), price
    rig.model.queue.append(say("ok", usage=Usage(input_tokens=77)))
    await rig.session.send("go")
    await asked.wait()
    await rig.session.cancel()
    assert [(usage.input_tokens, usage.cost) for usage in rig.of("model/usage")] == [(77, 1)]


async def test_a_person_is_asked_before_going_on(rig):
    session = await rig.start(attended=True, max_cost=1)
    rig.model.queue[:] = costly(9)
    await session.send("go")
    for requests, decision in ((3, "approved"), (6, "rejected")):
        await until(lambda wanted=requests: session.approvals and len(rig.model.requests) == wanted)
        await session.decide(ApprovalDecided(approval=next(iter(session.approvals)), decision=decision))
    end = await session.wait()
    assert (end.reason, end.cost) == ("limit", pytest.approx(2.4))


@pytest.mark.parametrize(("decision", "reason"), [("approved", "done"), ("rejected", "limit")])
async def test_subagents_that_reach_the_limit_together_ask_once(rig, decision, reason):
    session = await rig.start(attended=True, max_cost=1)
    rig.model.queue[:] = [calls(*[("subagent", {"task": n}) for n in "abc"], usage=Usage(cost=1, currency="USD"))]
    await session.send("go")
    await until(lambda: session.approvals and len(rig.of("turn/start")) == 4)
    await session.decide(ApprovalDecided(approval=next(iter(session.approvals)), decision=decision))
    await until(lambda: not session.running)
    assert session.state.last_end.reason == reason and len({e.approval for e in rig.of("approval/asked")}) == 1


async def test_a_budget_with_no_known_price_is_refused_before_anything_is_logged(rig):
    async def unknown(usage):
        return None if usage.input_tokens else (0, "USD")  # as from an entry that lacks its prices

    await rig.start(max_cost=1)
    rig.model.price = unknown
    with pytest.raises(UsageError, match=r"model\.price"):
        await rig.turn(say("unused"))
    assert await rig.store.sessions() == []
    await rig.session.set_options(max_cost=None)
    assert (await rig.turn(say("ok"))).cost is None
    assert "unknown" in await rig.command("/cost")


async def test_a_cycle_of_calls_is_stopped_but_a_call_with_new_results_is_not(rig):
    cycle = [calls(("glob", {"pattern": pattern})) for pattern in "ab" * 10]
    assert (await rig.turn(*cycle)).reason == "limit" and len(rig.model.requests) <= 12

    def current_config(request, progress):
        rig.write(f"{len(rig.model.requests)}.txt", "")
        return calls(("glob", {"pattern": "*.txt"}))

    assert (await rig.turn(*[current_config] * 14, say("ok"))).reason == "done"
