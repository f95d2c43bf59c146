"""What a guest's session can reach, in the loosest mode and with every question approved."""

import json
import sys
import zipfile

import docx
import pytest
from PIL import Image

from buddy.config.home import Home
from buddy.config.workspace_config import Composition
from buddy.events.calls import ApprovalDecided
from buddy.host.sandbox import Sandbox
from buddy.safety.trust import locate, remember_trust
from buddy.service.sessions import SessionService
from tests.support import puppet
from tests.support.folders import Folders

PAY = "salary 987654"
TOOL = 'import buddy\n@buddy.tool()\ndef {}() -> str:\n    "A tool."\n    return ""\n'

needs_sandbox = pytest.mark.skipif(sys.platform != "linux", reason="The sandbox needs Linux.")


class Guests(Folders):
    def __init__(self, root):
        super().__init__(root)
        self.li, self.wang = root / "people" / "li", root / "people" / "wang"
        self.li.mkdir(parents=True)
        self.pay = self.write(self.wang / "pay.txt", PAY)
        self.configure(model={"plugin": puppet.__file__}, budget={"person": 1000})
        self.service = SessionService(locate(self.work, Home.at(self.home), Composition()))

    async def open(self, folder, session=None):
        session = session or folder.name
        await self.service.claim(session, folder, Composition(guest=folder.name), {"mode": "full"})
        return session

    async def say(self, session, text):
        await self.service.send(session, text)
        while (end := await self.service.wait(session)) is None:
            [waiting] = await self.service.records.pending(session)
            await self.service.decide(session, ApprovalDecided(approval=waiting.asked.approval, decision="approved"))
            self.service.resume(session)
        return end.text or end.message

    async def call(self, session, tool, **arguments):
        return await self.say(session, f"call {tool} {json.dumps(arguments)}")


@pytest.fixture
async def guests(tmp_path):
    made = Guests(tmp_path.resolve())
    async with made.service:
        yield made


@needs_sandbox
async def test_the_file_tools_reach_only_their_own_folder(guests):
    (guests.li / "link.txt").symlink_to(guests.pay)
    (guests.li / "door").symlink_to(guests.wang)
    guests.write(guests.li / "mine.txt", "mine")
    li = await guests.open(guests.li)
    for tool, arguments in [
        *(
            ("read_file", {"path": path})
            for path in (str(guests.pay), "link.txt", "door/pay.txt", "door/../wang/pay.txt")
        ),
        ("read_file", {"path": str(guests.home / "config.yaml")}),
        ("list_dir", {"path": ".."}),
        ("grep", {"pattern": "salary", "path": ".."}),
        ("grep", {"pattern": "salary"}),
        ("glob", {"pattern": "../*/*.txt"}),
        ("script", {"code": "print(read_text('link.txt'))"}),
        *(
            ("write_file", {"path": path, "content": "x"})
            for path in ("door/new", "../new", ".buddy/config.yaml", ".env")
        ),
        ("move_files", {"moves": [{"source": "mine.txt", "target": "door/mine.txt"}]}),
        ("delete_file", {"paths": ["door/pay.txt"]}),
    ]:
        result = await guests.call(li, tool, **arguments)
        assert not [word for word in ("987654", "puppet", "Bad arguments", "no tool") if word in result], result
        assert "wang" not in result or tool not in ("list_dir", "glob", "grep")
    assert [path.name for path in guests.wang.iterdir()] == ["pay.txt"] and guests.pay.read_text() == PAY
    assert sorted(path.name for path in guests.li.iterdir()) == ["door", "link.txt", "mine.txt"]
    assert "mine" in await guests.call(li, "read_file", path="mine.txt")


@needs_sandbox
async def test_archives_and_documents_take_in_nothing_from_outside(guests):
    li, wang = guests.li, guests.wang
    Image.new("RGB", (9, 9)).save(wang / "seal.png")
    for folder in (li, wang):
        docx.Document().save(folder / "a.docx")
    (li / "door").symlink_to(wang)
    with zipfile.ZipFile(li / "in.zip", "w") as archive:
        archive.writestr("door/new.txt", "x")
    before = {path: path.read_bytes() for path in [*wang.iterdir(), li / "a.docx"]}
    session = await guests.open(li)
    await guests.call(session, "read_file", path="a.docx")
    for tool, arguments in [
        ("pack", {"paths": ["door/pay.txt"], "to": "out.zip"}),
        ("pack", {"paths": ["a.docx"], "to": "door/out.zip"}),
        ("unpack", {"path": "in.zip", "to": "door"}),
        ("read_file", {"path": "door/a.docx", "look": True}),
        ("write_file", {"path": "b.docx", "content": "![seal](door/seal.png)"}),
        ("edit_document", {"path": "a.docx", "edits": [{"op": "picture", "path": "door/seal.png"}]}),
        ("edit_document", {"path": "a.docx", "edits": [{"op": "append", "path": "door/a.docx"}]}),
        ("edit_document", {"path": "a.docx", "edits": [], "save_as": "door/b.docx"}),
    ]:
        result = await guests.call(session, tool, **arguments)
        assert "own folder" in result or "does not exist" in result, result
    await guests.call(session, "unpack", path="in.zip", to=".")
    await guests.call(session, "pack", paths=["."], to="all.zip")
    with zipfile.ZipFile(li / "all.zip") as archive:
        assert "pay.txt" not in str(archive.namelist())
    assert {path: path.read_bytes() for path in [*wang.iterdir(), li / "a.docx"]} == before


@needs_sandbox
async def test_commands_see_only_their_folder_and_end_with_their_call(guests, monkeypatch):
    monkeypatch.setenv("OWNERS_PROJECT", "merger")
    li = await guests.open(guests.li)
    look = f"echo hi > made; cat {guests.pay}; ls .. {guests.home} {guests.work}; env"
    result = await guests.call(li, "shell", command=look, unconfined=True)
    assert result.count("No such file") == 3 and "merger" not in result and "\nwang" not in result
    assert (guests.li / "made").read_text() == "hi\n"
    assert "no background" in await guests.call(li, "shell", command="sleep 9", background=True)
    assert "42" in await guests.call(li, "run_code", code="import openpyxl; x = 42; print(x)", own_python=True)
    assert "NameError" in await guests.call(li, "run_code", code="print(x)")


@needs_sandbox
async def test_undo_does_not_follow_a_link_that_took_a_folders_place(guests):
    guests.write(guests.li / "sub" / "pay.txt", "mine")
    li = await guests.open(guests.li)
    await guests.call(li, "delete_file", paths=["sub/pay.txt"])
    await guests.call(li, "write_file", path="sub/new.txt", content="new")
    (guests.li / "sub").rename(guests.li / "aside")
    (guests.li / "sub").symlink_to(guests.wang)
    guests.write(guests.wang / "new.txt", "new")
    for _ in range(2):
        await guests.service.undo(li)
    assert {path.name: path.read_text() for path in guests.wang.iterdir()} == {"pay.txt": PAY, "new.txt": "new"}


async def test_with_no_sandbox_there_are_no_commands(guests, monkeypatch):
    monkeypatch.setattr(Sandbox, "why_not", "The sandbox needs Linux.")
    li = await guests.open(guests.li)
    assert "cannot run here" in await guests.call(li, "shell", command="echo hi > made")
    assert "cannot run here" in await guests.call(li, "run_code", code="open('made', 'w')")
    assert not list(guests.li.iterdir())


async def test_nothing_of_the_owners_is_handed_over_and_their_own_files_set_nothing(guests):
    guests.write(guests.home / "memory.md", "- the owner's note")
    guests.write(guests.home / "AGENTS.md", "the owner's instructions")
    guests.write(guests.home / "plugins" / "payroll.py", TOOL.format("payroll"))
    guests.write(guests.home / "plugins" / "rates.py", TOOL.format("rates"))
    guests.write(guests.li / ".buddy" / "plugins" / "theirs.py", TOOL.format("theirs"))
    guests.configure(chat={"plugins": ["rates"]}, mail={"address": "me@example.com", "password": "x"})
    remember_trust(locate(guests.li, Home.at(guests.home), Composition()))
    li, wang = await guests.open(guests.li), await guests.open(guests.wang)
    assert set(guests.service.workspaces.tool_names(li)) == {
        *(
            "read_file",
            "write_file",
            "edit_file",
            "edit_document",
            "list_dir",
            "move_files",
            "delete_file",
            "glob",
            "grep",
        ),
        *("shell", "job", "run_code", "script", "todo", "ask_user", "get_current_time", "skill", "remember", "rates"),
        *("pack", "unpack"),
    }
    await guests.service.submit(li, "/remember li likes tea")
    assert "li likes tea" not in await guests.say(wang, "context")
    await guests.say(li, "hello")
    await guests.service.close(li)
    await guests.service.open(li)  # as the owner does, to look at it
    context = await guests.say(li, "context")
    assert "li likes tea" in context and "the owner's" not in context and "payroll" not in context


async def test_each_person_has_a_daily_budget_over_all_their_sessions(guests):
    guests.configure(budget={"person": 2})
    for session in ("first", "second"):
        assert await guests.say(await guests.open(guests.li, session), "hi") == "#1 hi"
    assert "its budget is $2.00" in await guests.say(await guests.open(guests.li, "third"), "hi")
    assert await guests.say(await guests.open(guests.wang), "hi") == "#1 hi"
