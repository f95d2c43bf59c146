"""Word, Excel, PowerPoint and PDF files, through the file tools and `@`."""

import datetime
import io
import zipfile

import docx
import openpyxl
import pptx
import pypdf
import pytest
from docx.oxml.ns import nsdecls
from docx.oxml.parser import parse_xml
from hypothesis import given, settings
from hypothesis import strategies as st
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from buddy.office import limits
from buddy.office.docx import create as docx_writer
from buddy.office.errors import DocumentError
from tests.office.prose_files import read as text_of
from tests.support.rig import call, calls, say


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def patched(package, part, old, new):
    """An Office file with what another program would have written in one of its parts."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(package)) as source, zipfile.ZipFile(file, "w") as target:
        assert old.encode() in source.read(part)
        for name in source.namelist():
            data = source.read(name)
            target.writestr(name, data.replace(old.encode(), new.encode()) if name == part else data)
    return file.getvalue()


def pdf(*pages, password=None):
    def mapping(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer, file = pypdf.PdfWriter(), io.BytesIO()
    font = mapping(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page, content = writer.add_blank_page(300, 300), DecodedStreamObject()
        page[NameObject("/Resources")] = mapping(Font=mapping(F=font))
        content.set_data(f"BT /F 12 Tf 20 200 Td ({text}) Tj ET".encode())
        page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, "the owner's", algorithm="AES-128")
    writer.write(file)
    return file.getvalue()


async def read(rig, name, data, **more):
    rig.write(name, data)
    return await rig.use("read_file", path=name, **more)


async def test_three_spreadsheets_become_a_word_report(rig):
    names = [f"{city}.xlsx" for city in ("北京", "上海", "深圳")]
    for number, name in enumerate(names, 1):
        rig.write(name, saved(workbook(销售=[["日期", "金额"], [datetime.date(2026, 3, number), number * 100]])))
    report = "# 销售报告\n\n**合计：**600 元\n\n| 城市 | 金额 |\n|---|--:|\n| 北京 | 100 |\n"
    reads = calls(*(("read_file", {"path": name}) for name in names))
    await rig.turn(reads, call("write_file", path="报告.docx", content=report), say("done"))
    assert [result.error for result in rig.of("tool/result")] == [None] * 4
    assert rig.of("tool/result")[2].content.endswith("## Sheet: 销售\n[row],A,B\n[1],日期,金额\n[2],2026-03-03,300")
    made = docx.Document(rig.work / "报告.docx")
    title, total = made.paragraphs[:2]
    assert (title.style.name, title.text) == ("Heading 1", "销售报告")
    assert [(run.text, run.bold) for run in total.runs] == [("合计：", True), ("600 元", None)]
    assert [[cell.text for cell in row.cells] for row in made.tables[0].rows] == [["城市", "金额"], ["北京", "100"]]
    await rig.command("/undo")
    assert not (rig.work / "报告.docx").exists()


def test_the_plain_layout_of_word_has_insertions_notes_and_headers_but_no_deletions():
    document = docx.Document()
    document.add_heading("合同", 2)
    clause = document.add_paragraph("Pay within ")
    document.add_comment(clause.runs, "Too long?")
    for change in ("del><w:r><w:delText>60</w:delText></w:r></w:del>", "ins><w:r><w:t>30</w:t></w:r></w:ins>"):
        clause._p.append(parse_xml(f"<w:{change.replace('>', ' ' + nsdecls('w') + '>', 1)}"))
    table = document.add_table(2, 2)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "a|b"
    table.cell(1, 1).text = "c\nd"
    document.sections[0].header.paragraphs[0].text = "Draft"
    assert text_of(saved(document), plain=True).split("\n\n") == [
        "## 合同",
        "Pay within [^comment0]30",
        "| a\\|b |  |\n| --- | --- |\n|  | c<br>d |",
        "[Header: Draft]",
        "[^comment0]: Too long?",
    ]


def test_markdown_survives_the_way_through_word():
    blocks = ["# Plan", "3. three", "   - inner", "4. four", "See [the site](https://example.test/a).", "1. afresh"]
    assert text_of(docx_writer.write("\n\n".join(blocks))).split("\n\n") == blocks


@settings(max_examples=15)
@given(
    st.lists(st.sampled_from([*"*_`~[]()|#>-\n\\ 中。a\0\x1b", "**", "1. ", "<br>", "&#1;", "\n|-|\n"]), min_size=40)
)
def test_any_markdown_makes_a_document_that_opens(pieces):
    assert "end" in text_of(docx_writer.write("end\n\n" + "".join(pieces)))


async def test_slides_give_their_text_tables_charts_and_notes(rig):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "季度回顾", "Sales rose"
    slide.notes_slide.notes_text_frame.text = "Speak slowly"
    figures = CategoryChartData()
    figures.categories = ["Q1", "Q2"]
    figures.add_series("Sales", [1, 2.5])
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, 0, 900, 900, 900, figures)
    shapes.add_table(1, 1, 0, 0, 900, 900).table.cell(0, 0).text = "on top"
    assert (await read(rig, "a.pptx", saved(deck))).content.split("\n\n") == [
        "## Slide 1: 季度回顾",
        "Sales rose",
        "Notes: Speak slowly",
        "## Slide 2",
        "| on top |\n| --- |",
        "[chart]",
        "|  | Q1 | Q2 |\n| --- | --- | --- |\n| Sales | 1 | 2.5 |",
    ]


UNREADABLE = {
    "locked.pdf": (lambda: pdf("hello", password="secret"), "encrypted"),
    "old.xlsx": (lambda: b"\xd0\xcf\x11\xe0" + bytes(99), "damaged"),
    "empty.pptx": (bytes, "empty"),
    "text.pdf": (lambda: b"plain words", "damaged"),
    "cut.docx": (lambda: saved(docx.Document())[:5000], "damaged"),
}


@pytest.mark.filterwarnings("ignore:File contains an invalid")
@pytest.mark.parametrize("name", UNREADABLE)
async def test_an_unreadable_document_says_why(rig, name):
    make, reason = UNREADABLE[name]
    result = await read(rig, name, make())
    assert result.error == "failed" and reason in result.content


async def test_each_size_limit_is_stated(rig, monkeypatch):
    with rig.write("huge.pdf", b"").open("wb") as file:
        file.truncate(50_000_001)
    assert "only up to 50" in (await rig.use("read_file", path="huge.pdf")).content
    monkeypatch.setattr(limits, "LONGEST_TEXT", 100)
    assert "first 100 characters" in text_of(pdf("word " * 50))
    monkeypatch.setattr(limits, "LARGEST_UNPACKED", 1000)
    with pytest.raises(DocumentError, match="unpacks to over"):
        text_of(saved(docx.Document()))


async def test_text_stays_text_and_never_becomes_a_formula(rig):
    texts = ["=1+1", "+86 10", "-x", "@SUM(A1)", "#N/A", "1e5", "TRUE", "2026-02-30", "110101199003071234"]
    content = f"id,value\n007,12.50\n123,2026-03-01\n,15%\n## Sheet: 文本\n{','.join(texts)}\n"
    assert (await rig.use("write_file", path="a.xlsx", content=content)).error is None
    first, second = openpyxl.load_workbook(rig.work / "a.xlsx")
    assert list(first.values)[1:] == [("007", 12.5), ("123", datetime.datetime(2026, 3, 1)), (None, 0.15)]
    assert second.title == "文本" and [(cell.value, cell.data_type) for cell in second[1]] == [(t, "s") for t in texts]


@pytest.mark.parametrize("content", ['a,"b', "## Sheet: a/b\n1", "## Sheet: A\n## Sheet: a", "x" * 40_000], ids=len)
async def test_what_excel_cannot_hold_is_refused(rig, content):
    assert (await rig.use("write_file", path="a.xlsx", content=content)).error == "bad_arguments"
    assert not (rig.work / "a.xlsx").exists()


async def test_some_documents_are_not_written(rig):
    assert (await rig.use("write_file", path="a.xlsm", content="words")).error == "bad_arguments"


@pytest.mark.parametrize("target", ["NULL", "../NULL", "#_top"])
def test_a_relation_that_leads_nowhere_does_not_spoil_a_document(target):
    dangling = f'<Relationship Id="rId99" Type="{docx.opc.constants.RELATIONSHIP_TYPE.IMAGE}" Target="{target}"/>'
    text = "# Title\n\n1. See [this](https://example.test/a)"
    data = patched(docx_writer.write(text), "word/_rels/document.xml.rels", "</Rel", f"{dangling}</Rel")
    assert text_of(data) == text
