"""Nothing is stripped from a document in silence."""

import io
import zipfile

import docx
import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from PIL import Image

from buddy.office import create
from buddy.office.docx.styles import element
from buddy.office.inventories import by_kind, inventory
from buddy.office.xlsx import create as excel
from tests.support.workbooks import build


def saved(thing, *arguments):
    thing.save(data := io.BytesIO(), *arguments)
    return data.getvalue()


def picture(colour):
    return saved(Image.new("RGB", (9, 9), colour), "PNG")


def rich_workbook():
    book, chart = openpyxl.Workbook(), BarChart()
    book.active.append([1, "=A1*2", "=A1*3"])
    book.active["A1"].comment = Comment("Check", "Ann")
    chart.add_data(Reference(book.active, 1, 1, 3, 1))
    book.active.add_chart(chart)
    return saved(book)


def test_each_kind_of_holding_is_counted():
    assert by_kind(inventory("a", rich_workbook())) == {"formulas": 2, "charts": 1, "comments": 1}
    document = docx.Document()
    document.add_comment(document.add_paragraph("x").runs, "Why?")
    document.paragraphs[0]._p.append(element("ins", id=1, author="Ann"))
    for colour in ("red", "blue"):
        document.add_picture(io.BytesIO(picture(colour)))
    document.paragraphs[-1].clear()  # its file stays in the package
    with zipfile.ZipFile(data := io.BytesIO(saved(document)), "a") as package:
        package.writestr("word/vbaProject.bin", "code")
    assert by_kind(inventory("a", data.getvalue())) == {"comments": 1, "tracked changes": 1, "pictures": 1, "macros": 1}
    assert by_kind(inventory("a", create("pdf", "![](a)", {"a": picture("red")}).data)) == {"pictures": 1}
    assert by_kind(inventory("a.docx", b"PK\x03\x04 cut")) == {"unchecked": 1}


@pytest.mark.parametrize("mode", ["default", "full"])
async def test_replacing_a_rich_workbook_asks_and_lists_the_loss(rig, mode):
    await rig.start(mode=mode)
    rig.write("a.xlsx", rich_workbook())
    await rig.use("read_file", path="a.xlsx")
    outcome = await rig.use("write_file", path="a.xlsx", content="1,2")
    assert outcome.error is None if mode == "full" else "formulas (2), charts (1), comments (1)" in outcome.reason


async def test_save_as_asks_the_same(rig):
    for name, text in {"rich.docx": "```chart\npie\na,b\nc,1\n```", "plain.docx": "one"}.items():
        rig.write(name, create("docx", text, {}).data)
        await rig.use("read_file", path=name)
    edits = [{"op": "replace", "old": "one", "new": "two"}]
    assert "charts (1)" in (await rig.use("edit_document", path="plain.docx", edits=edits, save_as="rich.docx")).reason


async def test_a_copy_from_save_as_is_not_stripped_unasked(rig):
    rig.write("a.xlsx", rich_workbook())
    for _ in range(2):
        assert (await rig.use("edit_document", path="a.xlsx", save_as="b.xlsx")).error is None
    assert "formulas (2)" in (await rig.use("write_file", path="b.xlsx", content="1,2")).reason


async def test_only_a_picture_that_goes_and_that_is_not_the_sessions_own_asks(rig):
    for colour in ("red", "blue"):
        rig.write(f"{colour}.png", picture(colour))
    for name in ("a.docx", "b.docx"):
        rig.write(name, create("docx", "![](a)", {"a": picture("red")}).data)
        await rig.use("read_file", path=name)
    assert (await rig.use("write_file", path="a.docx", content="New\n\n![](red.png)")).error is None
    assert (await rig.use("write_file", path="a.docx", content="Newer")).error is None
    assert "pictures (1)" in (await rig.use("write_file", path="b.docx", content="![](blue.png)")).reason


async def test_what_a_command_strips_is_told_to_the_model_and_the_user(rig):
    await rig.start(mode="full")
    rig.write("a.xlsx", rich_workbook())
    rig.write("plain.bin", excel.write("1,2"))
    assert "Lost" not in (await rig.use("shell", command="echo >> a.xlsx")).content
    assert "formulas: 2, charts: 1" in (await rig.use("shell", command="cat plain.bin > a.xlsx")).content
    assert "formulas (2), charts (1)" in rig.of("session/notice")[-1].text


async def test_a_command_that_strips_saved_results_is_reported(rig):
    await rig.start(mode="full")
    rig.write("a.xlsx", original := build([[1, ("=A1*2", 2), ("=A1-1", 0)]]))
    rig.write("bare.bin", saved(openpyxl.load_workbook(io.BytesIO(original))))
    assert "Lost: saved results: 2." in (await rig.use("shell", command="cp bare.bin a.xlsx")).content
