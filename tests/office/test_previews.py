"""What the user is shown of a document."""

import csv
import io
import re

import docx
import openpyxl
import pptx
import pytest
import xlsxwriter
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from openpyxl.chart import BarChart, Reference
from PIL import Image

from buddy.office import create
from buddy.office.previews import cell_changes, preview, viewer_content
from buddy.office.viewer.prepare import drawable
from buddy.text.i18n import speaking
from tests.support.charts import charted_book
from tests.support.workbooks import build, column, parts


def rows_of(part):
    return list(csv.reader(line for line in part.text.splitlines() if not line.startswith("## ")))


def test_a_sheet_shows_numbers_as_displayed_and_its_findings():
    shown = preview("a.xlsx", charted_book(), 0)
    assert rows_of(shown) == [["", "A"], ["1", "1,234.50"], ["2", "900.00"], ["3", "1,500.00"]]
    assert shown.notes == ["The chart or picture at Sales!A2:H16 covers cells that hold data."]


def long_book():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        for numbers in (range(250), range(250, 250), range(250, 450)):
            book.add_worksheet().write_column(0, 0, numbers)
    return file.getvalue()


@pytest.mark.parametrize("name", ["a.xlsx", "a.csv"])
def test_every_row_is_in_exactly_one_part(name):
    data = long_book() if name == "a.xlsx" else "".join(f"{number}\n" for number in range(450)).encode()
    rows = [row for part in range(preview(name, data, 0).parts) for row in rows_of(preview(name, data, part))]
    assert [row[1] for row in rows if row[0]] == [str(number) for number in range(450)]


def test_an_open_tracked_change_is_marked():
    document = docx.Document()
    for tag, text, words in (("del", "delText", "60"), ("ins", "t", "90")):
        xml = f'<w:{tag} {nsdecls("w")} w:id="{words}" w:author="Li"><w:r><w:{text}>{words}</w:{text}></w:r></w:{tag}>'
        document.add_paragraph("Days: ")._p.append(parse_xml(xml))
    document.save(file := io.BytesIO())
    shown = preview("a.docx", file.getvalue(), 0)
    assert "[deleted (Li): 60]" in shown.text and "[inserted (Li): 90]" in shown.text
    assert shown.notes == ["It still holds: tracked changes (2)."]


def test_what_is_not_text_is_named_in_the_users_language():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "内部"
    Image.new("RGB", (8, 8)).save(picture := io.BytesIO(), "PNG")
    document.add_picture(picture)
    document.add_paragraph("[image] [chart: to come] [deleted: no]")
    document.save(file := io.BytesIO())
    with speaking("zh"):
        text = preview("a.docx", file.getvalue(), 0).text
    assert "[页眉: 内部]" in text and "[图片" in text and "[image] [chart: to come] [deleted: no]" in text


def test_slides_and_their_notes_are_named_in_the_users_language():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text, slide.notes_slide.notes_text_frame.text = "业绩", "先讲华东"
    deck.save(file := io.BytesIO())
    with speaking("zh"):
        assert preview("a.pptx", file.getvalue(), 0).text == "## 第 1 张幻灯片: 业绩\n\n演讲者备注: 先讲华东"


@pytest.mark.parametrize(
    ("after", "lines"),
    [
        ([["tea", 5], ["salt", 1], ["rice", 7]], ["+Data!A2: salt", "+Data!B2: 1"]),
        ([["rice", 7]], ["-Data!A1: tea", "-Data!B1: 5"]),
        ([["tea", 5], ["rice", ("=B1+2", 7)]], ["-Data!B2: 7", "+Data!B2: 7 (=B1+2)"]),
        ([["tea", "5"], ["rice", 7]], ["-Data!B1: 5 (5)", "+Data!B1: 5 ('5')"]),
    ],
)
def test_changes_are_listed_by_cell_and_a_row_that_only_moved_is_not(after, lines):
    assert cell_changes(build([["tea", 5], ["rice", 7]]), build(after)).split("\n") == lines


def test_the_viewer_gets_a_pdf_a_few_pages_at_a_time():
    strip = Image.new("RGB", (10, 200))
    strip.save(file := io.BytesIO(), "PDF", save_all=True, append_images=[strip] * 3)
    pdf = file.getvalue()
    first = viewer_content("a.pdf", pdf, 1)
    last = viewer_content("a.pdf", pdf, first["next"])
    assert len(first["pictures"]) == 3 and last["pictures"] and last["next"] is None


def test_a_web_page_is_shown_as_its_text():
    assert viewer_content("a.html", b"<script>x</script>", 1) == {
        "kind": "text",
        "text": "<script>x</script>",
        "notes": [],
    }


def test_the_viewer_gets_hashes_for_a_number_that_is_too_wide_and_a_chart_still_gets_the_number():
    book, chart = openpyxl.Workbook(), BarChart()
    for figure in (12, 1234567):
        book.active.append([figure])
    book.active.column_dimensions["A"].width = 5
    chart.add_data(Reference(book.active, 1, 1, 1, 2))
    book.active.add_chart(chart)
    book.save(file := io.BytesIO())
    shown = drawable("xlsx", file.getvalue())
    assert column(shown, "A1:A2", sheet="Sheet") == [12, "###"] and b">1234567<" in parts(shown)["xl/charts/chart1.xml"]


@pytest.mark.parametrize(("kind", "end"), [("column", b"115.0"), ("line", b"115.0"), ("stacked column", None)])
def test_the_viewers_axis_leaves_room_for_the_highest_label(kind, end):
    deck = create("pptx", f"## Sales\n```chart\n{kind}\nQuarter,Sales\nQ1,40\nQ2,100\n```", {}).data
    found = re.search(rb'<c:max val="(.*?)"', b"".join(parts(drawable("pptx", deck)).values()))
    assert (found and found[1]) == end
