"""The `edit_document` tool: paths, policy, previews and undo."""

import pytest

from buddy.office import libreoffice
from tests.office.prose_files import read
from tests.support.workbooks import build, grid, op

BOOK = build([["pay", 98765]])
SET = op("set", at="B1", values=[[7]])


@pytest.fixture
def book(rig):
    rig.write("a.xlsx", BOOK)
    return rig.work / "a.xlsx"


async def test_an_edit_is_previewed_then_made_and_can_be_undone(rig, book):
    await rig.start(mode="careful")
    await rig.use("read_file", path="a.xlsx")
    asked = await rig.use("edit_document", path="a.xlsx", edits=[SET])
    assert "-Data!B1: 98765\n+Data!B1: 7\n" in asked.diff and book.read_bytes() == BOOK
    await rig.decide(asked)
    assert grid(book.read_bytes(), "A1:B1") == [["pay", 7]]
    await rig.command("/undo")
    assert book.read_bytes() == BOOK


async def test_a_file_that_is_unread_or_has_changed_is_not_overwritten(rig, book):
    await rig.start(mode="careful")
    assert "not read it" in (await rig.use("edit_document", path="a.xlsx", edits=[SET])).content
    await rig.use("read_file", path="a.xlsx")
    asked = await rig.use("edit_document", path="a.xlsx", edits=[SET])
    book.write_bytes(theirs := build([["typed meanwhile"]]))
    await rig.decide(asked)
    assert "has changed" in rig.of("tool/result")[-1].content and book.read_bytes() == theirs


async def test_one_wrong_edit_stops_them_all(rig, book):
    await rig.use("read_file", path="a.xlsx")
    result = await rig.use("edit_document", path="a.xlsx", edits=[SET, SET | {"sheet": "Dta"}])
    assert result.error and "Edit 2" in result.content and "'Data'" in result.content and book.read_bytes() == BOOK


async def test_save_as_leaves_the_original_and_replaces_nothing_unseen(rig, book):
    rig.write("taken.xlsx", BOOK)
    for target in ("taken.xlsx", "b.csv"):
        assert (await rig.use("edit_document", path="a.xlsx", edits=[SET], save_as=target)).error
    assert not (await rig.use("edit_document", path="a.xlsx", edits=[SET], save_as="out/b.xlsx")).error
    assert not (await rig.use("edit_document", path="out/b.xlsx", edits=[SET | {"at": "A1"}])).error
    assert grid((rig.work / "out/b.xlsx").read_bytes(), "A1:B1") == [[7, 7]]
    assert book.read_bytes() == (rig.work / "taken.xlsx").read_bytes() == BOOK


async def test_a_file_that_may_not_be_read_is_neither_copied_nor_quoted(rig, book):
    rig.configure(permissions={"deny": ["read_file(a.xlsx)"]})
    for change in (SET, SET | {"sheet": "wrong"}):
        result = await rig.use("edit_document", path="a.xlsx", edits=[change], save_as="b.xlsx")
        assert result.error == "denied" and "Data" not in result.content and not (rig.work / "b.xlsx").exists()


async def test_a_rule_that_protects_a_file_from_write_file_holds_for_edits_too(rig, book):
    rig.configure(permissions={"deny": ["write_file(a.xlsx)"]})
    await rig.use("read_file", path="a.xlsx")
    assert (await rig.use("edit_document", path="a.xlsx", edits=[SET])).error == "denied"
    assert not (await rig.use("edit_document", path="a.xlsx", edits=[SET], save_as="copy.xlsx")).error


async def test_a_damaged_file_and_a_text_file_are_refused(rig):
    for name, reason in {"bad.xlsx": "damaged", "a.txt": "edit_file"}.items():
        rig.write(name, "plain text")
        assert reason in (await rig.use("edit_document", path=name, edits=[SET], save_as=f"new-{name}")).content


async def test_the_guide_loads_as_a_skill(rig):
    assert "insert_rows" in (await rig.use("skill", name="xlsx-guide")).content


needs_libreoffice = pytest.mark.skipif(not libreoffice.program(), reason="LibreOffice is not installed")


@needs_libreoffice
async def test_save_as_makes_a_pdf_with_or_without_edits(rig, book):
    for name, edits, text in (("plain.pdf", {}, "98765"), ("out/edited.PDF", {"edits": [SET]}, "pay 7")):
        result = await rig.use("edit_document", path="a.xlsx", save_as=name, **edits)
        assert "1 page(s)" in result.content and text in read((rig.work / name).read_bytes(), plain=True)
    await rig.command("/undo")
    assert book.read_bytes() == BOOK and not (rig.work / "out/edited.PDF").exists()


@needs_libreoffice
async def test_an_older_format_is_converted_and_then_edited(rig):
    rig.write("old.xls", libreoffice.convert(BOOK, ".xlsx", "xls"))
    assert "save_as" in (await rig.use("edit_document", path="old.xls", edits=[SET])).content
    assert "cannot be converted" in (await rig.use("edit_document", path="old.xls", save_as="new.docx")).content
    assert "no macros" in (await rig.use("edit_document", path="old.xls", edits=[SET], save_as="new.xlsx")).content
    assert grid((rig.work / "new.xlsx").read_bytes(), "A1:B1") == [["pay", 7]]


async def test_without_edits_it_copies_what_may_be_read(rig, book):
    rig.write("secret.xlsx", BOOK)
    rig.configure(permissions={"deny": ["read_file(secret.xlsx)"]})
    assert (await rig.use("edit_document", path="secret.xlsx", save_as="b.pdf")).error == "denied"
    assert (await rig.use("edit_document", path="a.xlsx")).error == "bad_arguments"
    await rig.use("edit_document", path="a.xlsx", save_as="b.xlsx")
    assert (rig.work / "b.xlsx").read_bytes() == BOOK
