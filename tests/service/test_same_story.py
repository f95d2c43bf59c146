"""One story through every front end: a message, a mention, a slash command, a question and a cancel."""

import asyncio
import contextlib
import signal

from buddy import Harness
from buddy.config.home import Home
from buddy.config.workspace_config import Composition
from buddy.safety.trust import locate
from buddy.service.sessions import SessionService
from tests.frontends.test_acp import editing
from tests.support.program import Program, step
from tests.support.rig import until
from tests.widgets.conftest import Tui

MESSAGE, MENTION, COMMAND, QUESTION, CANCEL = "hello", "read @note.md please", "/thinking high", "delete it", "wait"
REPLIES = [
    "Hello there.",
    "It is short.",
    step("delete_file", path="note.md"),
    "It is gone.",
    step("shell", command="touch started; sleep 60"),
]
FLAGS = ("--allow", "shell")
COMPARED = ("text", "attachments", "driver", "changes", "name", "arguments", "error", "decision", "reason")


async def until_started(program):
    await until((program.work / "started").exists, timeout=60)


async def in_the_tui(program):
    tui = Tui(program.root)
    tui.configure(**program.rows)
    async with tui.running(*FLAGS):
        for line, shown in ((MESSAGE, "Hello there."), (MENTION, "It is short."), (COMMAND, "Thinking: high")):
            await tui.send(line)
            await tui.see(shown)
            await tui.gone("Working")
        await tui.send(QUESTION)
        await tui.question("note.md")
        await tui.press("y", "enter")
        await tui.see("It is gone.")
        await tui.gone("Working")
        await tui.send(CANCEL)
        await until_started(program)
        await tui.see("Working")
        await tui.press("escape")
        await tui.gone("Working")


async def headless(program):
    async def run(*arguments):
        return await asyncio.to_thread(program.run, *arguments)

    await run(*FLAGS, "-p", MESSAGE)
    await run(*FLAGS, "-c", "-p", MENTION)
    await run(*FLAGS, "-c", "-p", COMMAND)
    [asked] = (await run(*FLAGS, "-c", "--json", "-p", QUESTION)).of("approval/asked")
    await run("approve", asked["approval"])
    process = program.start(*FLAGS, "-c", "-p", CANCEL)
    await until_started(program)
    process.send_signal(signal.SIGINT)
    await asyncio.to_thread(process.wait)


async def in_an_editor(program):
    async with editing(program, "allow_once", flags=FLAGS) as editor:
        await editor.open(program)
        for line in (MESSAGE, MENTION, COMMAND, QUESTION):
            await editor.send(line)
        last = asyncio.create_task(editor.send(CANCEL))
        await until_started(program)
        await editor.agent.cancel(editor.session)
        await last


async def from_python(program):
    """Harness sends text as it is, so it has no slash commands and its mentions attach nothing."""
    with Harness(workspace=program.work, allow="shell") as harness:
        for line in (MESSAGE, MENTION, QUESTION):
            await harness.arun(line)
        harness.approve()
        last = asyncio.create_task(harness.arun(CANCEL))
        await until_started(program)
        last.cancel()
        await asyncio.wait([last])


async def log_of(play, root, monkeypatch):
    root.mkdir()
    monkeypatch.setenv("BUDDY_HOME", str(root / "home"))
    with contextlib.closing(Program(root)) as program:
        program.write("note.md", "a note\n")
        program.script(*REPLIES)
        await play(program)
    async with SessionService(locate(program.work, Home.at(program.home), Composition())) as service:
        events = await service.records.history((await service.records.latest()).id)
    # A reminder's words name the folder and the time.
    told = [event.to_json() for event in events if event.type != "message/reminder"]
    return [(event["type"], {name: event[name] for name in COMPARED if event.get(name)}) for event in told]


async def test_every_front_end_writes_the_same_log(tmp_path, monkeypatch):
    monkeypatch.setenv("BUDDY_LOCAL_SERVERS", "")
    tui, script, editor, python = [
        await log_of(play, tmp_path.resolve() / play.__name__, monkeypatch)
        for play in (in_the_tui, headless, in_an_editor, from_python)
    ]
    assert [facts["reason"] for kind, facts in tui if kind == "turn/end"] == ["done", "done", "done", "cancelled"]
    assert ("session/options", {"changes": {"thinking": "high"}}) in tui
    assert ("approval/decided", {"decision": "approved"}) in tui
    assert any("a note" in str(facts.get("attachments")) for _, facts in tui)
    assert script == tui
    assert editor == tui
    literal = [(kind, {name: value for name, value in facts.items() if name != "attachments"}) for kind, facts in tui]
    assert python == [entry for entry in literal if entry[0] not in ("session/options", "files/seen")]
