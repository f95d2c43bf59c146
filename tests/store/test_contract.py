"""What every store promises, on memory, SQLite and a real PostgreSQL."""

import asyncio
import secrets
import time
from datetime import date

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from buddy.events.calls import ApprovalAsked, ApprovalDecided
from buddy.events.conversation import Compacted, Usage, UserMessage
from buddy.events.sessions import Branched, TurnEnd, TurnStart
from buddy.store.base import SessionBusy
from buddy.store.migrations import MIGRATIONS
from tests.support.stores import session, texts

shared = pytest.mark.parametrize("opened", ["sqlite", "postgres"], indirect=True)

ACTIONS = st.tuples(st.sampled_from(["say", "say", "rewind", "fork", "delete"]), st.integers(0, 99), st.text())


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(ACTIONS, max_size=25))
@example([*(("say", 0, t) for t in "abc"), ("fork", 0, ""), ("fork", 2, ""), ("delete", 0, ""), ("delete", 0, "")])
def test_every_branch_reads_back_whatever_was_rewound_forked_or_deleted(opened, actions):
    async def play():
        async with opened() as store:
            run = secrets.token_hex(4)  # the examples share a database
            live, spent = [(session(run), [])], (await store.spending()).costs.get("USD", 0)
            for number, (action, pick, text) in enumerate(actions):
                info, said = live[pick % len(live)]
                if action == "say":
                    said.append(UserMessage(text=text))
                    await store.append(info, Usage(cost=1, currency="USD"), said[-1])
                    spent += 1
                elif action == "delete" and len(live) > 1:
                    await store.delete(live.pop(pick % len(live))[0].id)
                elif action != "delete" and said:
                    kept = said[: pick % len(said) + 1]
                    if action == "fork":
                        live.append((info := session(f"{run}-{number}"), said := []))
                    said[:], info.head = kept, kept[-1].id
                    await store.append(info, Branched(how=action))
            for info, said in live:
                assert texts(await store.branch(info.head or 0)) == texts(said)
                assert {event.id for event in said} <= {event.id for event in await store.history(info.id)}
            assert (await store.spending()).costs.get("USD", 0) == spent

    asyncio.run(play())


async def test_a_resume_reads_from_the_latest_compaction_and_a_page_reads_only_its_events(store):
    info = session("s")
    carried = [UserMessage(text="kept").to_json()]
    await store.append(info, UserMessage(text="old"), Compacted(method="prune", carried=carried))
    await store.append(info, UserMessage(text="new"))
    compacted, _ = await store.since_compaction(info.head)
    assert compacted.carried == carried
    assert [event.type for event in await store.branch(info.head, limit=2)] == ["context/compacted", "message/user"]


async def test_a_title_is_found_by_its_words_in_any_order(store):
    await store.append(session("s"), UserMessage(text="hello"))
    await store.rename("s", "Budget for March 预算")
    assert len(await store.search("预算 march budget")) == 1 and not await store.search("march april")


async def test_currencies_are_never_summed_and_unknown_is_not_zero(store):
    await store.append(session("s"), Usage(cost=1, currency="USD"), Usage(cost=2, currency="CNY"), Usage())
    spent = await store.spending(root="s")
    assert (spent.total, spent.cost_text) == ((None, None), "¥2.00 + $1.00 + unknown")


@shared
async def test_only_the_first_decision_counts_and_none_after_expiry(opened):
    async with opened() as one, opened() as other:
        fresh = ApprovalAsked(approval="fresh", call="c", name="t", expires=time.time() + 999)
        await one.append(session("s"), fresh, ApprovalAsked(approval="stale", call="d", name="t", expires=1))
        race = (store.decide(ApprovalDecided(approval="fresh", decision="approved")) for store in (one, other))
        assert sorted(await asyncio.gather(*race)) == [False, True]
        assert not await one.decide(ApprovalDecided(approval="stale", decision="approved"))
        assert [approval.state for approval in await other.approvals()] == ["expired", "approved"]


async def test_search_finds_chinese_words_and_odd_text(store):
    await store.append(session("hit"), UserMessage(text='写周报：接口联调。Invoice a-b "quoted Café 100% 보고서'))
    await store.append(session("miss"), UserMessage(text="报告 on this 周, a voice"))
    await store.append(session("child", root="miss", parent="miss"), UserMessage(text="周报"))
    mixed = ["周报", "联", "inv 写", "接口 invoice", "보고"]
    for query in [*mixed, "INVOICE", "invo", "a-b", '"quoted', "cafe", "100%", "q"]:
        [hit] = await store.search(query)
        assert hit.session.id == "hit" and hit.snippet, query
    for query in ["*", "%", "_", "", "报周", "nvoice", "周报 voice", "'; --", "\\"]:
        assert await store.search(query) == [], query
    await store.delete("hit")
    assert await store.search("周报") == []


async def test_search_reaches_the_end_of_a_long_message_and_gives_the_newest_match(store):
    newest = UserMessage(text="的一是 " * 20_000 + "x" * 5000 + " 季度预算")
    await store.append(session("s"), UserMessage(text="季度预算"), newest)
    [hit] = await store.search("季度预算")
    assert hit.event == newest.id and hit.snippet.endswith("季度预算")


async def test_a_nul_is_kept_in_a_message_and_breaks_no_title(store):
    await store.append(session("s", title="a\0b"), UserMessage(text="before\0after"))
    assert texts(await store.history("s")) == ["before\0after"] and await store.search("after")


async def test_sessions_are_listed_by_folder_and_parent_with_their_status_and_cost(store):
    first, child = session("ab1", title="One"), session("Ab2", root="ab1", parent="ab1")
    await store.append(first, TurnStart())
    await store.append(child, Usage(cost=0.5, currency="USD"))
    await store.append(session("ab3", workspace="/other"), TurnStart(), TurnEnd(reason="limit"))
    listed = [(info.id, info.status, info.costs) for info in await store.sessions()]
    assert listed == [("ab3", "stopped", {}), ("ab1", "working", {"USD": 0.5})]
    assert [info.id for info in await store.sessions(workspace="/somewhere")] == ["ab1"]
    assert await store.sessions(parent="ab1") == [child] == await store.find("A")
    assert len(await store.find("ab")) == 2 and len(await store.sessions(limit=1)) == 1
    await store.rename("ab1", "Renamed")
    await store.append(first, TurnEnd(reason="done"))
    assert (await store.find("ab1"))[0].title == "Renamed"
    assert [event.type for event in await store.branch(first.head, types=["turn/end"])] == ["turn/end"]
    await store.delete("ab1")
    assert await store.find("A") == [] and (await store.spending(root="ab1")).costs == {"USD": 0.5}


async def test_approvals_are_found_by_prefix_root_and_state(store):
    for name in ("aa", "ab"):
        await store.append(session(name), ApprovalAsked(approval=name, call="c", name="t", expires=time.time() + 99))
    await store.append(session("aa"), ApprovalDecided(approval="aa", decision="rejected"))
    for wanted, found in [({"prefix": "a"}, ["ab", "aa"]), ({"root": "aa"}, ["aa"]), ({"pending": True}, ["ab"])]:
        assert [approval.root for approval in await store.approvals(**wanted)] == found


async def test_the_ledger_is_totalled_by_local_day_model_and_session(store):
    first = Usage(model="a", input_tokens=3, cost=1, currency="USD", estimated=True)
    await store.append(session("s"), first, Usage(model="b", input_tokens=4, cost=2, currency="USD"))
    assert list(await store.spending_by("day")) == [date.fromtimestamp(first.time).isoformat()]
    assert {name: spent.estimated for name, spent in (await store.spending_by("model")).items()} == {"a": 1, "b": 0}
    assert (await store.spending_by("session"))["s"].input_tokens == 7
    assert (await store.spending(root="s", after=first.id)).costs == {"USD": 2}
    assert (await store.spending(since=time.time() + 9)).requests == 0


async def test_values_are_replaced_deleted_and_go_with_their_session(store):
    await store.append(session("s"), UserMessage(text="hi"))
    for owner, value in [("s", 1), ("s", {"二": [2]}), ("plugin", 3), ("plugin", None)]:
        await store.set_value(owner, "key", value)
        assert await store.get_value(owner, "key") == value
    await store.delete("s")
    assert await store.get_value("s", "key") is None and f"format {len(MIGRATIONS)}" in await store.check()


async def test_an_append_that_fails_midway_stores_nothing(store):
    info = session("s")
    with pytest.raises(TypeError):
        await store.append(info, UserMessage(text="first"), TurnStart(input={"no JSON": object()}))
    assert info.head is None and await store.history("s") == [] == await store.search("first")


@shared
@pytest.mark.parametrize("how", ["acquire_new", "acquire"])
async def test_a_session_has_one_owner(opened, how):
    async with opened() as one, opened() as other:
        release = await getattr(one, how)("s")
        for store in (one, other):
            with pytest.raises(SessionBusy, match="another Buddy"):
                await store.acquire("s")
        assert await other.owned(["s", "free"]) == {"s"}
        release()
        assert await one.owned(["s"]) == set()
        (await other.acquire("s"))()
