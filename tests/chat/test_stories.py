"""The same stories on each service, through its real SDK, with a real worker in this process."""

import asyncio
import contextlib
import json
import re

import pytest

from buddy.chat import conversation, gateway
from buddy.chat.messages import Messages
from buddy.chat.roster import Roster, require_chat
from buddy.chat.serving import serving
from buddy.config.home import Home
from buddy.config.settings import load_settings
from buddy.config.workspace_config import Composition
from buddy.queue import replies, runner, worker
from buddy.queue.location import require_queue
from buddy.queue.queue import Queue
from buddy.safety.trust import locate
from buddy.service.client import Client
from buddy.service.sessions import SessionService
from tests.support import puppet
from tests.support.chat_services import SECRET, DingTalk, Feishu
from tests.support.folders import Folders
from tests.support.rig import until

on_one_service = pytest.mark.parametrize("team", [DingTalk], indirect=True)


def call(tool, **arguments):
    return f"call {tool} {json.dumps(arguments)}"


class Team(Folders):
    def __init__(self, root, app):
        super().__init__(root)
        self.app, self.warnings = app, []
        self.li, self.wang, self.stranger = app.people
        self.folders = {person: root / "people" / person for person in (self.li, self.wang)}
        people = {person: {"folder": str(folder)} for person, folder in self.folders.items()}
        chat = {app.name: app.settings, "people": people, "folders": str(root / "people")}
        self.configure(model={"plugin": puppet.__file__}, chat=chat, budget={"person": 100})
        self.config = locate(self.work, Home.at(self.home), Composition())

    @contextlib.asynccontextmanager
    async def chatting(self):
        """The chat's half of a worker, of which a process can have several."""
        rows = load_settings(self.config)
        with contextlib.closing(Queue(require_queue(self.config, rows))) as self.queue:
            async with (
                SessionService(self.config, client=Client("worker")) as service,
                serving(service, self.queue, require_chat(rows), self.warnings.append),
            ):
                self.roster = Roster(self.queue, self.config, require_chat(rows))
                yield service

    @contextlib.asynccontextmanager
    async def working(self):
        async with self.chatting() as service:
            running = worker.Worker(service, self.queue, 4, lambda line: None, self.warnings.append)
            task = asyncio.create_task(running.run())
            try:
                yield
            finally:
                running.stop()
                running.stop()
                await task

    async def give(self, person, folder):
        """Change a person's folder, and wait until the chat has taken that up."""
        self.folders[person] = folder
        self.configure(chat={"people": {one: {"folder": str(at)} for one, at in self.folders.items()}})
        await asyncio.sleep(2 * gateway._REVIEW_SECONDS)

    async def ask(self, person, text, expected):
        await self.app.send(person, text)
        return await self.app.see(person, expected)


@pytest.fixture(params=[Feishu, DingTalk])
async def team(request, tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "_ROUND_SECONDS", 0.15)
    monkeypatch.setattr(runner, "_LINGER_SECONDS", 0.5)
    monkeypatch.setattr(gateway, "_ROUND_SECONDS", 0.1)
    monkeypatch.setattr(gateway, "_REVIEW_SECONDS", 0.7)
    monkeypatch.setattr(gateway, "_FIRST_RECONNECT_SECONDS", 0.05)
    monkeypatch.setattr(replies, "_RETRY_SECONDS", [0.2] * 50)
    async with request.param() as app:
        yield Team(tmp_path.resolve(), app)


async def test_people_send_requests_files_and_commands(team, monkeypatch):
    app, li, wang, folder = team.app, team.li, team.wang, team.folders[team.li]
    async with team.working():
        await app.send(li, "in a group", group=True)
        await asyncio.gather(team.ask(li, "你好", "#1 你好"), team.ask(wang, "hello", "#1 hello"))

        for name, data in (("../销售.csv", b"1"), ("销售.csv", b"2")):
            await app.send(li, file=(name, data))
        await team.ask(
            li, "看看", '#2 看看\n\n[The user has sent these files into the folder: ["销售.csv", "销售 (2).csv"]]'
        )
        assert {path.name: path.read_bytes() for path in folder.iterdir()} == {"销售.csv": b"1", "销售 (2).csv": b"2"}

        await team.ask(li, call("write_file", path="报告/周报.md", content="完成"), "result: ")
        await app.send(li, "/file 销售.csv")
        await team.ask(li, f"/file ../{wang}/x", "no longer there")
        assert app.files(li) == [("周报.md", "完成".encode()), ("销售.csv", b"1")]
        await team.ask(li, "/undo", "Undid")
        assert not (folder / "报告").exists()
        await team.ask(li, "/cost", "This conversation: ~$4.00. Today: ~$4.00, in 4 requests")
        await team.ask(li, "/mode full", "The commands here are")
        await team.ask(li, "", "cannot read that kind")

        monkeypatch.setattr(conversation, "_WORKING_NOTICE_SECONDS", 0.5)
        await team.ask(li, "hang", "I am working")
        monkeypatch.setattr(conversation, "_WORKING_NOTICE_SECONDS", 60)
        await app.send(li, "never mind")
        await team.ask(li, "/stop", "Stopped.")
        await app.send(li, "/new")
        await team.ask(li, "again", "#1 again")

        await app.send(team.stranger, file=("gift.txt", b"gift"))
        code = (await team.ask(team.stranger, "let me in", "this code")).text[-6:]
        assert f"buddy people add {code}" in team.warnings[0]
        await team.roster.add(code.lower())
        await team.ask(team.stranger, "in at last", "#1 in at last")
        assert len(app.texts(team.stranger)) == 3 and not list(team.root.rglob("gift.txt"))

    assert not re.search("group|never mind", str(app.shown)) and str(app.shown).count("I am working") == 1
    assert app.texts(wang) == ["#1 hello"]
    stored = [path for path in team.home.rglob("*") if path.is_file() and path.name != "config.yaml"]
    assert not [path for path in stored if SECRET.encode() in path.read_bytes()]


async def test_a_question_is_one_persons_and_nothing_is_lost_or_repeated(team):
    app, li, wang, folder = team.app, team.li, team.wang, team.folders[team.li]
    team.write(folder / "old.txt", "old")
    async with team.working():
        first = await app.send(li, call("delete_file", paths=["old.txt"]))
        question = await app.see(li, "May Buddy use delete_file?")
        await team.ask(li, "and then this", "will wait until you have answered")
        for other in (wang, team.stranger):
            await app.answer(other, question, True)
    async with team.working():
        await app.send(li, call("delete_file", paths=["old.txt"]), again=first)
        app.drop()
        assert (folder / "old.txt").exists()
        await app.answer(li, question, False)
        await app.answer(li, question, True)
        await app.see(li, "#3 and then this")
        assert (folder / "old.txt").exists() and sum("the user rejected" in text for text in app.texts(li)) == 1

        await app.send(li, call("delete_file", paths=["old.txt"]))
        await until(lambda: sum("May Buddy" in text for text in app.texts(li)) == 2)
        app.down = True
        await app.answer(li, await app.see(li, "May Buddy"), True)
        await until(lambda: team.queue.overview().undelivered)
        assert li in team.queue.overview().undelivered[0][1] and not (folder / "old.txt").exists()
        app.down = False
        await until(lambda: sum("result: " in text for text in app.texts(li)) == 2)
        await until(lambda: not team.queue.overview().undelivered)

        asked = await team.ask(li, call("ask_user", question="哪个月？", answers=["三月", "四月"]), "2. 四月")
        await app.answer(li, asked, "四月" if asked.buttons else "２")
        await app.see(li, "result: The user answered: 四月")
    assert app.connections == 3 and not [text for text in app.texts(wang) if "not open" not in text]


@on_one_service
async def test_a_folder_that_is_taken_from_a_person_is_out_of_their_reach(team):
    app, li, first, second = team.app, team.li, team.folders[team.li], team.root / "people" / "second"
    team.write(first / "old.txt", "old")
    async with team.working():
        question = await team.ask(li, call("delete_file", paths=["old.txt"]), "May Buddy")
        await team.give(li, second)
        await app.see(li, "Stopped.")
        await app.answer(li, question, True)
        await team.ask(li, "hello", "#1 hello")
        assert (first / "old.txt").exists()

        team.queue.database.rows("DELETE FROM buddy_queue_runs")  # as after a month of silence
        team.write(second / "pay.txt", "the next person's")
        await team.give(li, team.root / "people" / "third")
        await team.ask(li, "/file pay.txt", "no longer there")


@on_one_service
async def test_a_person_is_not_told_where_things_lie_on_the_owners_computer(team):
    li = team.li
    async with team.working():
        await team.ask(li, "/remember tea", "Remembered")
        await team.ask(li, "/memory", "and its number.")
        await team.ask(li, call("write_file", path=str(team.folders[li] / "a.txt"), content="a"), "a.txt")
        await team.ask(li, "/undo", "days in …")
    assert not [text for text in team.app.texts(li) if team.root.name in text]


@on_one_service
async def test_a_second_worker_takes_over_and_removes_no_note_twice(team, monkeypatch):
    app, li = team.app, team.li
    async with contextlib.AsyncExitStack() as first:
        await first.enter_async_context(team.chatting())
        await app.send(li, "/remember tea")
        await team.ask(li, "/remember coffee", "Remembered: coffee")
        async with team.chatting():
            with monkeypatch.context() as dying:
                dying.setattr(Messages, "finish", lambda *_: 1 / 0)
                await team.ask(li, "/memory remove 1", "Removed the note: tea")
                assert app.connections == 1
                await first.aclose()
            await team.ask(li, "/memory", "1. coffee")
    assert app.connections == 2 and len(app.texts(li)) == 4
