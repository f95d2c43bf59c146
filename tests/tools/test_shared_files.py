"""Files that another program, or another Buddy, is working on."""

import asyncio

import pytest
from filelock import FileLock

from tests.support.rig import until
from tests.support.workbooks import build, op

CHANGES = {
    "write_file": {"path": "in/a.csv", "content": "new"},
    "edit_file": {"path": "in/a.csv", "old_text": "old", "new_text": "new"},
    "move_files": {"moves": [{"source": "in", "target": "out"}]},
    "delete_file": {"path": "in/a.csv"},
}


@pytest.mark.parametrize("tool", CHANGES)
async def test_every_file_tool_asks_about_an_open_file(rig, tool):
    file = rig.write("in/a.csv", "old")
    rig.write("in/.~lock.a.csv#", "Ann")
    await rig.use("read_file", path="in/a.csv")
    assert "in/a.csv seems to be open" in (await rig.use(tool, **CHANGES[tool])).reason
    assert file.read_text() == "old"


@pytest.mark.parametrize(
    "name, lock",
    [
        ("a.txt", ".~a.txt"),
        ("合同.rtf", "~$合同.rtf"),
        ("reports.rtf", "~$eports.rtf"),
        ("contract.doc", "~$ntract.doc"),
    ],
)
async def test_each_programs_lock_file_is_known(rig, name, lock):
    rig.write(name, "old")
    rig.write(lock, "Ann")
    assert "seems to be open" in (await rig.use("move_files", moves=[{"source": name, "target": "b"}])).reason


async def test_an_open_workbook_is_asked_about_but_its_copy_is_not(rig):
    rig.write("a.xlsx", build([[1]]))
    rig.write("~$a.xlsx", "Ann")
    edits = [op("set", at="A1", values=[[2]])]
    await rig.use("read_file", path="a.xlsx")
    assert not (await rig.use("edit_document", path="a.xlsx", edits=edits, save_as="b.xlsx")).error
    assert (await rig.use("glob", pattern="*.xlsx")).content == "a.xlsx\nb.xlsx"
    assert (await rig.use("glob", pattern="~$*")).content == "~$a.xlsx"
    assert "seems to be open" in (await rig.use("edit_document", path="a.xlsx", edits=edits)).reason


@pytest.mark.parametrize("tool", CHANGES)
async def test_every_file_tool_waits_for_another_process_and_then_checks_again(rig, tool):
    file = rig.write("in/a.csv", "old")
    await rig.start(mode="full")
    await rig.use("read_file", path="in/a.csv")
    with FileLock(rig.home / "files-local.lock"):
        changing = asyncio.create_task(rig.use(tool, **CHANGES[tool]))
        await until(lambda: len(rig.of("tool/start")) == 2)
        await asyncio.sleep(0.1)
        assert file.read_text() == "old"
        file.write_text("theirs")
    if "write" in tool or "edit" in tool:
        assert "has changed" in (await changing).content and file.read_text() == "theirs"
    else:
        assert not (await changing).error and not file.exists()
