"""`buddy store copy`."""

import contextlib
import json
import shutil

import pytest

from buddy.common.errors import BuddyError
from buddy.events.conversation import Usage, UserMessage
from buddy.events.sessions import Branched, TurnStart
from buddy.store.postgres.copying import copy_into
from buddy.workflow.runs import run_id
from tests.promises.stored_data import HERE, contents
from tests.support.rig import Rig
from tests.support.stores import on_postgres, on_sqlite, session, texts


async def test_a_copy_into_a_store_in_use_keeps_every_event_and_what_it_refers_to(tmp_path, postgres):
    path = tmp_path / "buddy.db"
    shutil.copy(HERE / "format-1.db", path)
    async with on_sqlite(path) as source, on_postgres(postgres) as target:
        await target.append(session("theirs"), *(UserMessage(text="hi") for _ in range(1000)))
        await target.delete("theirs")
        report = await copy_into(target, path)
        old, new = await contents(source), await contents(target)
        assert report.copied == sorted(info.id for info in await source.sessions())
        assert (new["approvals"], new["spending"]) == (old["approvals"], old["spending"])
        assert [event["id"] - 1000 for event in new["events"]] == [event["id"] for event in old["events"]]
        starts = {event["id"] for event in new["events"] if event["type"] == "turn/start"}
        carried = [inner for event in new["events"] for inner in event.get("carried", ())]
        referred = [event[name] for event in new["events"] + carried for name in ("turn", "since") if event.get(name)]
        assert referred and starts.issuperset(referred) and all(not 0 < inner["id"] <= 1000 for inner in carried)
        [flow] = [event["session"] for event in old["events"] if event.get("driver") == "workflow"]
        [before], [after] = [await store.history(flow, types=["turn/start"]) for store in (source, target)]
        assert run_id(before) == run_id(after)
        assert [hit.snippet for hit in await target.search("写好")] == ["周报写好了。"]
        again = await copy_into(target, path)
        assert (again.copied, again.already_there) == ([], report.copied) and await contents(target) == new


async def test_a_second_copy_brings_what_is_new_and_says_what_it_left(tmp_path, postgres):
    path, first, running = tmp_path / "buddy.db", session("first"), session("running")
    async with on_sqlite(path) as source, on_postgres(postgres) as target:
        await source.append(session("deleted"), Usage(cost=1, currency="USD"))
        await source.delete("deleted")
        await source.append(first, UserMessage(text="one"), Usage(cost=2, currency="USD"))
        await source.append(running, TurnStart())
        await source.set_value("permissions", "folder", ["a rule"])
        release = await source.acquire("running")
        assert (await copy_into(target, path)).in_use == ["running"]
        assert await target.get_value("permissions", "folder") == ["a rule"]
        await target.set_value("permissions", "folder", None)
        release()
        await source.append(first, UserMessage(text="two"))
        await source.append(session("fork", head=first.head), Branched(how="fork"), UserMessage(text="three"))
        report = await copy_into(target, path)
        assert (report.copied, report.changed_since) == (["fork", "running"], ["first"])
        assert texts(await target.branch((await target.find("fork"))[0].head)) == ["one", "two", "three"]
        assert (await target.spending()).costs == {"USD": 3}
        assert await target.get_value("permissions", "folder") is None


async def test_undo_follows_a_copied_session_on_its_own_computer_and_says_so_on_another(rig, postgres, tmp_path):
    await rig.use("write_file", path="first.txt", content="1")
    await rig.use("write_file", path="second.txt", content="2")
    await rig.command("/undo")
    with pytest.raises(BuddyError, match="postgres"):
        await rig.service.records.copy_from(None)
    name, row = rig.session.id, {"plugin": "postgres", "url": postgres}
    await rig.aclose()
    (tmp_path / "elsewhere").mkdir()
    async with contextlib.aclosing(Rig(tmp_path / "elsewhere")) as other:
        other.configure(store=row)
        await other.use("todo", items=[])
        with pytest.raises(BuddyError, match="no sessions to copy"):
            await other.service.records.copy_from(None)
        await other.service.records.copy_from(rig.home / "buddy.db")
        with pytest.raises(BuddyError, match="another computer"):
            await other.service.undo(await other.service.open(name))
    assert (rig.work / "first.txt").exists()
    rig.configure(store=row)
    await rig.restart()
    await rig.command("/undo")
    assert not (rig.work / "first.txt").exists()


def test_the_command_copies_this_homes_sessions(program, postgres):
    shutil.copy(HERE / "format-1.db", program.home / "buddy.db")
    program.configure(store={"plugin": "postgres", "url": postgres})
    roots = [info for info in json.loads((HERE / "format-1.json").read_bytes())["sessions"] if not info["parent"]]
    copied = program.run("store", "copy")
    assert copied.status == 0 and f"Sessions copied: {len(roots)}." in copied.out and "Undo's copies" in copied.err
