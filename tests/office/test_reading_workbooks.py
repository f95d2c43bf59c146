"""What the model, and a program, get for a workbook."""

import csv
import datetime
import io
import re
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.styles import Font, PatternFill

from buddy.office import libreoffice
from buddy.office.errors import DocumentError
from buddy.office.types import PLAIN, View
from buddy.office.xlsx import create
from buddy.office.xlsx.number_formats import number_format
from buddy.office.xlsx.read import rows as table
from buddy.office.xlsx.read.book import Formula
from buddy.tools.documents import service, worker
from tests.support.workbooks import build, read

SHEET = "xl/worksheets/sheet1.xml"


def workbook(rows, change=lambda sheet: None):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.title = "Data"
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(file)
    return file.getvalue()


def patched(package, part, *changes):
    """With what another program would have written in one of its parts."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(package)) as source, zipfile.ZipFile(file, "w") as target:
        for name in source.namelist():
            text = source.read(name).decode().replace("<v />", "<v></v>").replace("<v/>", "<v></v>")
            for old, new in changes if name == part else ():
                assert old in text
                text = text.replace(old, new)
            target.writestr(name, text)
    return file.getvalue()


def dress(sheet):
    sheet.merge_cells("A2:A3")
    sheet["B2"].number_format = "[$€-407]#,##0"
    sheet["B2"].comment = Comment('Before tax, "net" only', "Ann")
    sheet["B3"].fill = PatternFill("solid", fgColor="FFFF00")
    sheet["B4"].font = Font(strike=True)
    sheet.row_dimensions[4].hidden = sheet.column_dimensions["C"].hidden = True
    chart = BarChart()
    chart.add_data(Reference(sheet, 2, 2, 2, 4))
    sheet.add_chart(chart, "E2")
    sheet.parent.create_sheet("Old").sheet_state = "hidden"


COSTS = workbook([["team", "cost", "code"], ["Sales", 250, "a"], [None, 30, "b"], ["IT", 9, "c"]], dress)


def test_the_model_is_told_what_stands_around_the_cells():
    assert read(COSTS, View(fills=True)).split("\n") == [
        "[Workbook: Data (A1:C4, chart ×1, note ×1); Old (no cells, hidden)]",
        "",
        "## Sheet: Data",
        "[Hidden columns: C]",
        "[row],A,B,C",
        "[1],team,cost,code",
        "[2],Sales,€250,a",
        "[3],,30,b",
        "[4 hidden],IT,9,c",
        "[Merged: A2:A3]",
        "[Struck out: B4]",
        "[Fill: yellow #FFFF00 in B3]",
        "[Chart E2: bar of 'Data'!$B$2:$B$4]",
        '[Note B2: Before tax, "net" only]',
        "",
        "## Sheet: Old (hidden)",
    ]


async def test_a_program_gets_the_plain_layout_unless_it_asks_for_more(rig):
    rig.write("costs.bin", COSTS)
    await rig.start()
    plain = "## Sheet: Data\nteam,cost,code\nSales,250,a\n,30,b\nIT,9,c\n\n## Sheet: Old (hidden)"
    assert (await rig.session.call("one", "read_file", {"path": "costs.bin", "limit": 99})).content == plain
    assert "[2],Sales" in (await rig.session.call("two", "read_file", {"path": "costs.bin", "fills": True})).content


def test_values_are_whole_and_as_a_person_would_read_them():
    def formats(sheet):
        for cell, pattern in (("A2", "0%"), ("B2", "000"), ("C5", "#,##0")):
            sheet[cell].number_format = pattern

    times = [datetime.datetime(2026, 3, 1, 9, 30), datetime.time(9, 30), datetime.timedelta(hours=25, minutes=1), True]
    data = workbook([times, [0.125, 7, 0.1 + 0.2, 'a, "b"_x000D_\nc'], [], [], ["=1+2", "=A2*2", 46082]], formats)
    data = patched(data, SHEET, ("<f>1+2</f><v></v>", "<f>1+2</f><v>3</v>"))
    data = patched(data, "xl/styles.xml", ('numFmtId="3"', 'numFmtId="31"'))  # 2026年3月1日 in Chinese Excel
    assert read(data, PLAIN).split("\n")[1:] == [
        "2026-03-01 09:30:00,09:30:00,25:01:00,TRUE",
        '12.5%,007,0.3,"a, ""b""',
        'c"',
        "",
        "3,0.25,2026-03-01",
    ]
    assert table.rows(data)[4] == [3, 0.25, datetime.date(2026, 3, 1), None]


@pytest.mark.parametrize(
    ("code", "value", "text"),
    [
        ('_ "¥"* #,##0.00_ ;_ "¥"* \\-#,##0.00_ ;_ "¥"* "-"??_ ', -5.5, "-¥5.5"),
        ('0.0" kg"', 2.25, "2.25 kg"),
        ("#,##0\\ [$USD]", 7, "7 USD"),
        ('G/通用格式"元"', 7, "7元"),
        ("#,##0;[Red](#,##0)", -7, "-7"),
        ('0,"K"', 12345, "12345"),
        ('0!.0,"万"', 12345, "12345"),
        ('0"%"', 12, "12%"),
    ],
)
def test_a_unit_is_kept_only_where_it_is_true_of_the_whole_value(code, value, text):
    assert number_format(code).text(value, with_units=True) == text


def test_figures_that_are_stored_as_text_are_named():
    assert read(workbook([[1, "12.5"], [2, "2026-03-01"], [3, "3 days"]])).endswith("[Stored as text: B1:B2]")


def test_a_filled_formula_is_given_once_and_a_break_in_it_shows():
    rows = [[n, f"=A{n}*$A$1", f"=B{n}*$A$1"] for n in range(1, 7)]
    rows[3][1:] = [99, 99]
    formulas = [line for line in read(workbook(rows)).split("\n") if line.startswith("[Formula")]
    assert formulas == [
        "[Formula B1:C3: =A1*$A$1, filled from the first cell]",
        "[Formula B5:C6: =A5*$A$1, filled from the first cell]",
    ]


def test_a_shared_formula_is_known_in_a_range_that_lacks_its_first_cell():
    first, second = '<f t="shared" ref="B1:B2" si="0">A1*2</f><v>2</v>', '<f t="shared" si="0"/><v>4</v>'
    changes = ("<f>A1*2</f><v></v>", first), ("<f>A2*2</f><v></v>", second)
    data = patched(workbook([[1, "=A1*2"], [2, "=A2*2"]]), SHEET, *changes)
    assert read(data, View(range="Data!B2")).endswith("[row],B\n[2],4\n[Formula B2: =A2*2]")


def test_only_relative_references_move():
    formula = Formula("""=LOG10(A1)&"B2"&'C3 x'!$D4&T1[E5]&SUM(F:F,6:$7)&Q1!G$8""", 1, 1)
    assert formula.shown_at(2, 2) == """=LOG10(B2)&"B2"&'C3 x'!$D5&T1[E5]&SUM(G:G,7:$7)&Q1!H$8"""


def test_the_zero_that_a_library_saves_is_not_a_result():
    data = patched(workbook([[40], ["=A1+2"]]), SHEET, ("<v></v>", "<v>0</v>"))
    assert "[2],42\n" in read(data)
    assert "[2],=[1]Other!A1+2\n[Caution: " in read(patched(data, SHEET, ("A1+2", "[1]Other!A1+2")))
    assert "[2],0\n" in read(patched(data, "xl/workbook.xml", ('fullCalcOnLoad="1"', "")))


@pytest.mark.parametrize(
    ("part", "old", "new"),
    [
        ("xl/styles.xml", "</fills>", "<fill/></fills>"),
        ("xl/styles.xml", "</fills>", "<fill"),
        (SHEET, "<sheetView ", '<sheetView showZeroes="0" '),
        (SHEET, 'ref="A1:C4"', 'ref="A1"'),
        (SHEET, '<row r="3"', "<row"),
        ("xl/drawings/drawing1.xml", "</", "<"),
        ("xl/workbook.xml", "schemas.openxmlformats.org/officeDocument/2006", "purl.oclc.org/ooxml/officeDocument"),
    ],
)
def test_a_flaw_beside_the_data_does_not_refuse_it(part, old, new):
    text = read(patched(COSTS, part, (old, new)))
    assert "Data (A1:C4" in text and "[3],,30,b" in text


@pytest.mark.parametrize(("view", "words"), [(View(sheet="Dta"), "Data, Old"), (View(range="top ten"), "B2:D9")])
def test_a_wrong_sheet_or_range_is_told_the_right_form(view, words):
    with pytest.raises(DocumentError, match=words):
        read(COSTS, view)


async def test_a_long_sheet_is_parsed_whole_only_for_a_late_page_and_then_once(rig, monkeypatch):
    rig.write("long.xlsx", workbook([[f"row {number}", "x" * 200] for number in range(1, 2501)]))
    jobs, run = [], worker.run

    async def counted(job, **limits):
        jobs.append(job.args[-1].opening)
        return await run(job, **limits)

    monkeypatch.setattr(worker, "run", counted)
    assert "Data (A1:B2500)" in (await rig.use("read_file", path="long.xlsx")).content
    for offset in (300, 1300, 1600, 2400):
        page = (await rig.use("read_file", path="long.xlsx", offset=offset)).content
        assert page.startswith(f"[{offset - 4}],row {offset - 4},") and "More follows" not in page
    assert jobs == [True, False]


def test_a_table_is_typed_from_a1():
    rows = [[], [None, "007", 2.0, 2.5, datetime.date(2026, 3, 1), True]]
    assert table.rows(workbook(rows)) == [[None] * 6, rows[1]]
    assert type(table.rows(workbook(rows))[1][2]) is int
    assert table.rows(workbook([[1], ["#N/A"]])) == [[1], ["#N/A"]]


@pytest.mark.skipif(not libreoffice.program(), reason="LibreOffice is not installed")
@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_other_formats_read_with_libreoffice_and_say_what_they_lack_without(kind):
    data = libreoffice.convert(COSTS, ".xlsx", kind)
    assert "[4 hidden],IT,9,c" in (text := read(data)) and "[Chart" in text
    assert "[3],,30,b" in (text := read(data, View(quick=True))) and re.search("needs? LibreOffice", text)
    assert kind == "ods" or ("€250" in text and "[4 hidden]" in text and "Before tax" in text)


def test_our_labels_never_become_cells():
    text = read(COSTS, View(fills=True)).replace("[Merged", "new,5\n[Merged") + "\n[Lines 1-9 of 20. Read on.]"
    assert table.rows(create.write(text)) == [*table.rows(COSTS), ["new", 5, None]]
    assert table.rows(create.write("[1],Smith\n[Note: see below]")) == [["[1]", "Smith"], ["[Note: see below]", None]]
    with pytest.raises(DocumentError, match="not clear"):
        create.write("[row],A\n[1],a\n2,b")


@given(st.lists(st.lists(st.text('019.,%-=:"a中\n[]€', min_size=1, max_size=8), min_size=1, max_size=4), min_size=1))
def test_csv_survives_the_way_through_excel_and_the_full_layout(rows):
    source = io.StringIO()
    csv.writer(source).writerows([["head"], *rows])
    data = create.write(source.getvalue())
    assert table.rows(create.write(read(data))) == table.rows(data)
    if "€" not in source.getvalue():
        assert list(csv.reader(io.StringIO(read(data, PLAIN))))[2:] == rows


@pytest.mark.parametrize(
    ("content", "last"),
    [
        ("item;net\nrent;1200\n", ["rent", 1200]),
        ("Costs\nitem;net\nrent;12,50\n", ["rent", 12.5]),
        ("item\tnet\nrent, May\t1,200\n", ["rent, May", 1200]),
        ("item,to\nrent,ann;bob\n", ["rent", "ann;bob"]),
        ("to\nann;bob\ncy\n", ["cy"]),
        ("item;net\ntea;1,50\nrent;12,50\n", ["rent", 12.5]),
        ("item;net\ntea;1,50\nrent;1.200\n", ["rent", 1200]),
        ("item;net\ntea;1\nFixed costs\nrent;2\n", ["rent", 2]),
    ],
)
def test_semicolons_and_tabs_split_a_table(content, last):
    assert table.rows(create.write(content))[-1] == last


def test_the_default_sheet_is_the_first_visible_one():
    book = build([["lookup"]], lambda book, sheet: (book.add_worksheet("Orders").activate(), sheet.hide()))
    assert "## Sheet: Orders" in read(book, View(range="A1:B2")) and "lookup" in read(book, View(sheet="Data"))


def test_a_wide_sheet_names_hidden_columns_in_spans_and_advises_a_range():
    def hide(book, sheet):
        for columns in ("B:B", "D:F", "G:BA"):
            sheet.set_column(columns, None, None, {"hidden": True})

    data = build([range(60)], hide)
    assert "[Hidden columns: B, D:BA]\n[Caution: " in read(data)
    narrow = read(data, View(range="AZ:BC"))
    assert "[Hidden columns: AZ:BA]" in narrow and "Caution" not in narrow


def test_what_a_form_repeats_is_said_once():
    def form(book, sheet):
        for row in range(1, 100):
            sheet.conditional_format(f"D{row}", {"type": "blanks", "multi_range": f"D1 D{row + 1}"})
        for cell, choices in (("A1", "yes"), ("A2", "no"), ("A3", "yes")):
            sheet.data_validation(cell, {"validate": "list", "source": [choices]})
        for cell, caption in (("B3", "Clear"), ("B1", "Clear"), ("B2", "Send")):
            sheet.insert_button(cell, {"caption": caption})

    lines = read(build([["a"]], form)).splitlines()
    assert {'[Drop-down: A1 A3 from "yes"]', '[Drop-down: A2 from "no"]'} < set(lines)
    assert {"[Control: Button: Clear in B1, B3]", "[Control B2: Button: Send]"} < set(lines)
    [coloured] = [line for line in lines if line.startswith("[Conditional formats: D1 D2 D3 ")]
    assert coloured.endswith(" D52 …]")


async def test_a_read_goes_on_without_results_when_calculating_takes_too_long(monkeypatch):
    limited = []

    async def run(function, *arguments, seconds=None):
        if seconds:
            limited.append(function)
            raise TimeoutError
        return function(*arguments)

    monkeypatch.setattr(worker, "run", run)
    documents, data = service.DocumentService(), workbook([[3, "=A1*2"]])
    text = await documents.read("a.xlsx", data)
    assert "took too long" in text and "[1],3,=A1*2" in text
    sheet = await documents.sheet(data)
    assert sheet.rows.unpack() == [[3, table.NO_RESULT]] and "took too long" in sheet.note and len(limited) == 1
