"""Writes the sample of a new storage format, by running Buddy: `python -m tests.promises.stored_data`.

New events and fields need no new format. Give a word, as in `... stored_data drivers`, to add a sample of them."""

import asyncio
import dataclasses
import json
import os
import sqlite3
import sys
import tempfile
from contextlib import aclosing, closing
from pathlib import Path

from PIL import Image

from buddy.agent import branching
from buddy.events.base import EVENT_TYPES
from buddy.events.conversation import Usage
from buddy.model.base import ImageRefused, ModelError
from buddy.store.migrations import MIGRATIONS
from buddy.workflow.runs import load_for, start_run
from tests.support.rig import Rig, call, say

HERE = Path(__file__).parent
_SLOW_ONCE = """
import buddy
tries = []

@buddy.tool(risk="read")
def look():
    tries.append(1)
    if len(tries) == 1:
        raise TimeoutError
    return "seen"
"""
_DRIVER = """
async def glance(turn):
    return (await turn.call("read_file", path="notes.md")).content

def apply(ctx, config):
    ctx.driver("glance", glance)
"""


async def contents(store):
    """All that a store holds, as JSON."""
    sessions = await store.sessions()
    for info in sessions:
        sessions += await store.sessions(parent=info.id)
    events = [event.to_json() for info in sessions for event in await store.history(info.id)]
    return {
        "sessions": [dataclasses.asdict(info) for info in sessions],
        "events": sorted({event["id"]: event for event in events}.values(), key=lambda event: event["id"]),
        "approvals": [{"id": found.asked.approval, "state": found.state} for found in await store.approvals()],
        "spending": [dataclasses.asdict(await store.spending())],
    }


async def _work(rig):
    rig.configure(approvals={"expire_after": 100 * 365 * 86400})
    rig.write(rig.home / "plugins" / "slow_once.py", _SLOW_ONCE)
    rig.write(rig.home / "plugins" / "glance.py", _DRIVER)
    Image.new("RGB", (40, 40), "red").save(rig.work / "logo.png")
    rig.write("notes.md", "本周完成了发布。\n")
    billed = Usage(
        input_tokens=900, cached_tokens=600, cache_write_tokens=9, output_tokens=40, cost=0.25, currency="CNY"
    )
    await rig.start()
    rig.model.sees_images = True
    await rig.turn(
        ModelError("The server is busy.", retryable=True),
        call("todo", items=[{"text": "Write the report", "status": "active"}]),
        call("read_file", path="notes.md"),
        call("read_file", path="logo.png"),
        ImageRefused("It is too small."),
        call("subagent", task="Check the notes"),
        say("They are complete."),
        call("write_file", path="report.md", content="# 周报\n"),
        say("周报写好了。", reasoning="The notes are short.", usage=billed, warning="The reply was slow."),
        text="写一份周报",
    )
    await rig.command("/undo")
    await rig.command("/glance")
    await rig.session.set_options(mode="careful")
    await rig.decide(await rig.use("shell", command="echo hello"), always=True)
    await rig.decide(await rig.use("delete_file", path="notes.md"), "rejected", reason="Keep it.")
    await branching.rewind(rig.session, (await branching.points(rig.session))[-1])
    rig.model.queue[:] = [call("goal", status="met", reason="It is tidy."), say("Tidy.")]
    await rig.command("/goal Keep the folder tidy")
    rig.model.queue[:] = [say("A weekly report was written.")]
    await rig.command("/compact")
    rig.session = await branching.fork(rig.session)
    await rig.use("shell", command="echo approved > later.txt")

    run = rig.live(await rig.service.new())
    flow = rig.write("flow.yaml", "name: lookup\nsteps: [{name: find, tool: look}]")
    await start_run(run, await load_for(run, flow), "anything", flow)
    await run.wait()


async def _write(root, target):
    async with aclosing(Rig(root)) as rig:
        await _work(rig)
        held = await contents(rig.store)
    stored = {name for name, kind in EVENT_TYPES.items() if kind.keep != "bus"}
    assert not (missing := stored - {event["type"] for event in held["events"]}), f"nothing above logs {missing}"
    with closing(sqlite3.connect(rig.home / "buddy.db")) as database:
        database.execute("VACUUM INTO ?", [str(target)])
    lists = (",\n".join(json.dumps(item, ensure_ascii=False) for item in items) for items in held.values())
    text = ",\n".join(f'"{name}": [\n{items}\n]' for name, items in zip(held, lists, strict=True))
    target.with_suffix(".json").write_text(f"{{{text}}}\n", encoding="utf-8")


if __name__ == "__main__":
    os.environ["LOGNAME"] = "user"
    sample = HERE / f"{'-'.join(['format', str(len(MIGRATIONS)), *sys.argv[1:]])}.db"
    if sample.exists():
        raise SystemExit(f"{sample.name} exists, and a released format's sample is never written again.")
    with tempfile.TemporaryDirectory(prefix="buddy-") as folder:
        asyncio.run(_write(Path(folder).resolve(), sample))
