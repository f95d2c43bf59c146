"""A database of each released format opens whole. Beside each is the JSON that its own version read from it."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from buddy.commands.export import export_markdown
from buddy.events.base import Unknown
from buddy.store.migrations import MIGRATIONS
from buddy.workflow.trace import trace
from tests.promises.stored_data import HERE, contents
from tests.support.rig import say

FORMATS = {f"format-{number}.db" for number in range(1, len(MIGRATIONS) + 1)}


@pytest.fixture(params=sorted(FORMATS | {path.name for path in HERE.glob("format-*.db")}))
async def recorded(request, rig):
    sample = HERE / request.param
    shutil.copy(sample, rig.home / "buddy.db")
    await rig.start()
    return json.loads(sample.with_suffix(".json").read_bytes())


async def test_everything_reads_as_it_did(rig, recorded):
    store = rig.store
    held = await contents(store)
    for name, items in recorded.items():
        assert [{key: now[key] for key in then} for then, now in zip(items, held[name], strict=True)] == items
    for info in held["sessions"]:
        events = await store.history(info["id"])
        assert not any(isinstance(event, Unknown) for event in events)
        assert "turn" in await trace(store, info["id"])
    [hit] = await store.search("写好")
    assert "周报写好了。" in await export_markdown(store, hit.session)


async def test_a_parked_turn_goes_on_from_its_summary(rig, recorded):
    with closing(sqlite3.connect(rig.home / "buddy.db")) as database, database:
        database.execute("UPDATE sessions SET workspace = ?", [str(rig.work)])
    [waiting] = await rig.store.approvals(pending=True)
    await rig.open(waiting.root)
    rig.model.queue.append(say("finished"))
    assert (await rig.decide(waiting.asked, "rejected")).text == "finished"
    assert all(kept in rig.sent() for kept in ("写一份周报", "A weekly report was written.", "later.txt"))


async def test_remembered_notes_still_hold_where_they_did(rig):
    sample = (HERE / "memory-1.md").read_text(encoding="utf-8")
    rig.write(rig.home / "memory.md", sample.replace("/home/user/reports", str(rig.work)))
    await rig.turn(say("hello"))
    assert "Call me Fang" in rig.sent() and "金额保留两位小数" in rig.sent() and "in euros" not in rig.sent()
