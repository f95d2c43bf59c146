"""What front ends and plugins learn of a session's changes, and sessions that share a folder."""

import asyncio

import pytest

from buddy.commands.safety import take_back
from buddy.common.errors import BuddyError
from buddy.toolkit.gate import POST_EXECUTE
from buddy.undo import watcher
from buddy.undo.service import UNDO
from tests.support.rig import call, say, until
from tests.undo.test_undo import in_full_mode, shell, tree, undo  # noqa: F401


async def listed(rig, turn=None):
    files = await rig.service.changes.files(rig.session.id, turn)
    return {file.name: f"{file.kind} {file.old_name}".strip() for file in files}


@pytest.mark.parametrize("most_logged", [500, 0])
async def test_the_files_of_a_session_and_of_a_turn(rig, monkeypatch, most_logged):
    monkeypatch.setattr(watcher, "_MOST_LOGGED", most_logged)
    for name in ("edited", "gone", "old"):
        rig.write(name, name)
    await shell(rig, "echo more >> edited; mkdir out; echo x > out/report; touch brief; mv old new; rm gone")
    await rig.turn(
        call("shell", command="rm brief"), call("move_files", moves=[{"source": "out", "target": "sent"}]), say("ok")
    )
    whole = {"edited": "changed", "gone": "removed", "new": "moved old", "sent": "moved out", "sent/report": "made"}
    assert await listed(rig) == whole
    assert await listed(rig, rig.of("turn/start")[-1].id) == {"brief": "removed", "sent": "moved out"}
    await undo(rig)
    assert (await listed(rig))["out/report"] == "made"


async def test_one_file_is_compared_taken_back_and_redone_alone(rig):
    rig.write("a", "one\n")
    rig.write("b", "one\n")
    start = tree(rig.work)
    await shell(rig, "echo two | tee -a a b")
    await rig.turn(call("shell", command="echo three | tee -a a b"), call("shell", command="mv a c"), say("ok"))
    changes, session, end = rig.service.changes, rig.session.id, tree(rig.work)
    diff = await changes.diff(session, "b")
    assert "+two\n+three" in diff and "b/c" not in diff
    assert (await changes.take_back(session, "c")).complete
    assert tree(rig.work) == {"a": start["a"], "b": end["b"]} and await listed(rig) == {"b": "changed"}
    with pytest.raises(BuddyError, match="no changes to c"):
        await changes.take_back(session, "c")
    await undo(rig, redo=True)
    assert tree(rig.work) == end and await listed(rig) == {"b": "changed", "c": "moved a"}
    await changes.take_back(session, "b")
    assert (await take_back(rig.session)).complete and (await take_back(rig.session)).complete
    assert tree(rig.work) == start


async def test_a_document_is_compared_by_its_text_and_a_hook_gets_its_earlier_bytes(rig):
    await rig.use("write_file", path="a.docx", content="押金三日内退还")
    await rig.use("write_file", path="b.docx", content="押金五日内退还")
    old, heard = (rig.work / "a.docx").read_bytes(), []

    async def hook(call, result):
        heard.append(await rig.workspace.get(UNDO).earlier(call, {".docx"}))

    rig.workspace.kernel.bus.on(POST_EXECUTE, hook)
    await shell(rig, "cat b.docx > $(echo a).docx; echo x > c.txt")
    assert heard == [{rig.work / "a.docx": old}]
    assert "-押金三日内退还\n+押金五日内退还" in await rig.command("/diff")


async def begin_slow_command(rig):
    rig.write("theirs", "old")
    first = await rig.start()
    command = "touch mine; until [ -e ../go ]; do sleep 0.02; done; touch late"
    rig.model.queue[:] = [call("shell", command=command)]
    await first.send("slow job")
    await until((rig.work / "mine").exists)
    await rig.new_session()
    return first


async def test_commands_of_two_sessions_take_turns_and_a_file_tool_does_not_wait(rig):
    first = await begin_slow_command(rig)
    await rig.use("write_file", path="out/written", content="x")
    rig.model.queue[:] = [call("shell", command="echo new | tee theirs made"), say("done"), say("done")]
    await rig.session.send("quick job")
    await until(lambda: any("Waiting" in event.text for event in rig.of("session/notice")))
    rig.write("../go", "")
    await asyncio.gather(first.wait(), rig.session.wait())
    assert await listed(rig) == {"made": "made", "out/written": "made", "theirs": "changed"}
    assert (await take_back(first)).complete and sorted(tree(rig.work)) == ["made", "out", "out/written", "theirs"]
    assert (await take_back(rig.session)).complete and (rig.work / "theirs").read_text() == "old"


async def test_what_overlapping_commands_may_each_have_done_is_undone_by_neither(rig, monkeypatch):
    monkeypatch.setattr(watcher, "LONGEST_WAIT", 0)
    first = await begin_slow_command(rig)
    await shell(rig, "echo new > theirs; touch made")
    rig.model.queue[:] = [say("done")]
    rig.write("../go", "")
    await first.wait()
    await take_back(first)
    assert sorted(tree(rig.work)) == ["made", "theirs"] and (rig.work / "theirs").read_text() == "new\n"
    assert "another session's: made" in await undo(rig) and (rig.work / "theirs").read_text() == "old"


@pytest.mark.parametrize("commands", [["mv a b"], ["mv b c; mv a b"], ["mv b c", "mv a b"]])
async def test_taking_back_a_move_brings_back_the_file_whose_name_it_took(rig, commands):
    rig.write("a", "first")
    rig.write("b", "the second")
    start = tree(rig.work)
    await rig.turn(*(call("shell", command=command) for command in commands), say("ok"))
    assert (await rig.service.changes.take_back(rig.session.id, "a")).complete
    await undo(rig)
    assert tree(rig.work) == start


async def test_a_file_that_the_user_adds_while_a_command_runs_is_not_that_commands(rig):
    rig.write("a.csv", "old\n")
    running = asyncio.create_task(shell(rig, "echo new > a.csv; until [ -e b.csv ]; do sleep 0.05; done"))
    await until(lambda: (rig.work / "a.csv").read_text() == "new\n")
    for name in ("a.csv", "b.csv"):
        await rig.service.uploads.add(rig.session.id, name, b"mine")
    await running
    assert await listed(rig) == {"a.csv": "changed"}
    await undo(rig)
    kept = {path.name: path.read_text() for path in rig.work.glob("*.csv")}
    assert kept == {"a.csv": "old\n", "a (2).csv": "mine", "b.csv": "mine"}
