import asyncio
import sys
from pathlib import Path

import pytest

from buddy.common.errors import BuddyError, UsageError
from buddy.events.calls import ApprovalDecided
from buddy.model.base import Reply
from buddy.service.client import Client, CommandUi
from buddy.service.snapshot import StatusUpdate
from buddy.store.base import SessionBusy
from tests.support.host_contract import is_running
from tests.support.program import step
from tests.support.rig import until

PERSON = Client("test", attended=True, shell=True)
MCP_SERVER = {"command": sys.executable, "args": [str(Path(__file__).parents[1] / "tools" / "mcp_server.py")]}

QUEUE_AND_WAIT = """
import asyncio
from pathlib import Path
from buddy.config.home import Home
from buddy.config.workspace_config import Composition
from buddy.safety.trust import locate
from buddy.service.sessions import SessionService

async def main():
    async with SessionService(locate(Path.cwd(), Home.find(), Composition())) as service:
        session = await service.new()
        await service.submit(session, "start")
        await service.drafts.set(session, "half typed")
        while not service.snapshot(session).streamed_text:
            await asyncio.sleep(0.01)
        await service.submit(session, "还有这个")
        print(session, flush=True)
        await service.wait(session)

asyncio.run(main())
"""


async def say(service, session, text, **more):
    await service.submit(session, text, **more)
    return await service.wait(session)


async def messages(service, session):
    return await service.records.history(session, types=["message/user"])


async def test_only_what_the_user_typed_runs_a_command_or_attaches_a_file(program, serve):
    program.write("a.txt", "alpha")
    service = await serve(PERSON)
    session = await service.new()
    for pasted in ("/rename x", "!touch made", "see @a.txt"):
        await say(service, session, pasted, typed="[pasted]")
    assert [message.attachments for message in await messages(service, session)] == [[], [], []]
    assert not (program.work / "made").exists()

    assert await service.submit(session, "/rename x") == "Renamed."
    await say(service, session, "!touch made")
    await say(service, session, "see @a.txt")
    assert service.snapshot(session).info.title == "x" and (program.work / "made").exists()
    assert "alpha" in (await messages(service, session))[-1].attachments[0]["text"]
    assert {service.route(session, text).kind for text in ("![a](b.png)", "!", "/etc/hosts is what?")} == {"message"}
    for wrong, advice in (("/renam", "/rename"), ("  ", "empty")):
        with pytest.raises(UsageError, match=advice):
            await service.submit(session, wrong)


async def test_each_session_has_its_own_client(program, serve):
    program.script(step("delete_file", path="a.txt"), "done")
    target = program.write("a.txt", "alpha")
    service = await serve()
    watched, alone = await service.new(client=PERSON), await service.new()
    assert [service.route(session, "!ls").kind for session in (watched, alone)] == ["shell", "message"]
    assert await say(service, alone, "delete it") is None and service.snapshot(alone).status == "waiting"

    await service.submit(watched, "delete it")
    await until(lambda: service.snapshot(watched).approvals)
    [asked] = service.snapshot(watched).approvals
    assert await service.decide(watched, ApprovalDecided(approval=asked.approval, decision="approved"))
    assert (await service.wait(watched)).text == "done" and not target.exists()
    assert "test" in (await service.records.approval(asked.approval)).decided.operator


async def test_a_fork_keeps_its_client(serve):
    class Ui(CommandUi):
        async def open(self, session):
            self.opened = session

    service, ui = await serve(), Ui()
    session = await service.new(client=PERSON)
    await say(service, session, "hello")
    await service.submit(session, "/fork here", ui=ui)
    assert ui.opened != session and service.route(ui.opened, "!ls").kind == "shell"


async def test_a_subscriber_gets_each_event_after_its_snapshot_once(program, serve):
    program.script("one", "two", step("todo", items=[{"text": "go", "status": "active"}]), "three")
    service = await serve()
    session = await service.new()
    await say(service, session, "first")
    before = service.snapshot(session)
    await say(service, session, "second")
    with service.subscribe(session, after=before.info.head) as subscription:
        await say(service, await service.new(), "elsewhere")
        await say(service, session, "third")
        await asyncio.sleep(0)
    heard = [event async for event in subscription]
    logged = [event.id for event in await service.records.history(session) if event.id > before.info.head]
    assert [event.id for event in heard if event.id] == logged
    last = [event for event in heard if isinstance(event, StatusUpdate)][-1]
    assert last.type == "session/status" and last.snapshot == service.snapshot(session)
    assert (last.snapshot.tasks[0]["text"], last.snapshot.spent.requests, before.spent.requests) == ("go", 4, 1)


async def test_a_queued_message_is_in_the_draft_after_a_kill(program, serve):
    program.script("a slow reply", pause=60)
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", QUEUE_AND_WAIT, cwd=program.work, env=program.env, stdout=asyncio.subprocess.PIPE
    )
    session = (await process.stdout.readline()).decode().strip()
    process.kill()
    await process.wait()
    service = await serve(PERSON)
    for _ in range(2):
        await service.reopen(session)
        assert await service.drafts.get(session) == "还有这个\nhalf typed" and not service.snapshot(session).queued
        await service.close(session)


async def test_a_queued_message_returns_only_if_it_was_neither_sent_nor_taken_back(program, serve):
    program.script(*(step("shell", command=f"touch {name}; sleep 60") for name in "abc"))
    service = await serve(allow=["shell"])
    session = await service.new()

    async def queue_while_running(name, text):
        await service.submit(session, "go")
        await until((program.work / name).exists)
        await service.submit(session, text)

    async def draft_on_return():
        await service.close(session)
        return await service.drafts.get(await service.open(session))

    await queue_while_running("a", "taken back")
    assert service.take_back(session) == ["taken back"]
    assert await draft_on_return() == ""
    await queue_while_running("b", "sent with the next turn")
    await service.cancel(session)
    await queue_while_running("c", "left behind")
    assert await draft_on_return() == "left behind"


async def test_a_workspace_and_its_servers_close_with_its_last_session(program, serve):
    program.script(step("mcp__s__pid"), "done")
    program.configure(mcp={"servers": {"s": MCP_SERVER}, "wait": 100})
    service = await serve(mode="full")
    first, second = await service.new(), await service.new()
    await say(service, first, "which process?")
    [result] = await service.records.history(first, types=["tool/result"])
    await service.close(first)
    async with service.hold():
        await service.close(second)
        assert is_running(int(result.content))
    await until(lambda: not is_running(int(result.content)))


async def test_a_plugin_switched_off_stays_off_when_its_workspace_opens_again(serve):
    service = await serve()
    session = await service.new()
    await service.submit(session, "/plugins workflows")
    await service.close(session)
    assert "run" not in service.commands(await service.new())


async def test_another_owners_session_can_only_be_read(serve):
    owner, reader = await serve(), await serve()
    session = await owner.new()
    await say(owner, session, "hello")
    with pytest.raises(SessionBusy):
        await reader.open(session)
    assert reader.snapshot(await reader.view(session[:6])).read_only
    with pytest.raises(BuddyError, match="Another Buddy"):
        await reader.submit(session, "me too")
    await owner.close(session)
    assert not reader.snapshot(await reader.open(session)).read_only


async def test_a_parked_turn_is_taken_over_once(program, serve):
    program.script(step("delete_file", path="a.txt"), "done")
    target = program.write("a.txt", "alpha")
    first, second = await serve(), await serve()
    session = await first.new()
    await say(first, session, "delete it")
    await first.close(session)
    [approval] = await second.records.pending()
    assert (await second.take_over(approval.asked.approval[:6], "approved")).owned
    second.resume(session)
    assert (await second.wait(session)).text == "done" and not target.exists()
    late = await first.take_over(approval.asked.approval, "rejected")
    assert late.too_late and late.decided.decision == "approved"


async def test_opening_a_session_that_is_closing_waits_and_opens_it_afresh(program, serve):
    program.script(step("shell", command="touch started; sleep 60"))
    service = await serve(allow=["shell"])
    session = await service.new()
    await service.submit(session, "go")
    await until((program.work / "started").exists)
    await service.submit(session, "queued")
    await asyncio.gather(service.close(session), service.reopen(session), service.open(session[:6]))
    assert service.owned == [session]
    assert await service.drafts.get(session) == "queued"


@pytest.mark.parametrize(
    ("earlier", "setting", "reopened"),
    [
        ("plan", "default", "plan"),
        ("careful", "auto", "careful"),
        ("careful", "plan", "plan"),
        ("full", "auto", "auto"),
    ],
)
async def test_a_reopened_session_keeps_only_a_strict_mode(rig, earlier, setting, reopened):
    rig.configure(permissions={"mode": setting})
    await rig.start(mode=earlier)
    await rig.turn(Reply("the plan"))
    assert (await rig.restart()).options.mode == reopened
    await rig.session.set_options(mode="default")
    assert (await rig.restart()).options.mode == setting
    assert (await rig.restart(mode="full")).options.mode == "full"
