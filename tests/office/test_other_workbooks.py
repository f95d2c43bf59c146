"""Workbooks that are not xlsx files: what exporting programs write, and the older formats without LibreOffice."""

import datetime
import io
import struct

import openpyxl
import pytest

from buddy import office
from buddy.office import libreoffice
from buddy.office.errors import DocumentError
from buddy.office.ooxml.archive import zipped
from buddy.office.types import View
from buddy.office.xlsx import create as create_xlsx
from buddy.office.xlsx.conversion import as_xlsx
from buddy.office.xlsx.read.rows import rows
from buddy.office.xlsx.references import Area, parse_range
from tests.support.validator import assert_valid
from tests.support.workbooks import build, read

STATEMENT = """<html><head><meta charset="gb2312"><title>x</title><style>.code {mso-number-format:"\\@"}</style></head>
<body><h1>对账单</h1><table><tr><td><table border=1>
<tr><th rowspan=2>账号<th colspan=2>金额<th rowspan=2>日期
<tr><th>借<th>贷
<tr><td class=code>1001<td>1,200.50<td>&nbsp;<td>2026-03-01
<tr><td>="0042"<td x:num="3.14159">3.14<td>-7<td>朱镕基<br>
  第二行
</table></td></tr></table><table><tr><td>007<td><a href="https://example.com/a#b">说明</a></table></body></html>
<html><body><p>完</p></body></html>""".encode("gbk")
STATEMENT_ROWS = [
    ["对账单", None, None, None],
    ["账号", "金额", None, "日期"],
    [None, "借", "贷", None],
    ["1001", 1200.5, None, datetime.date(2026, 3, 1)],
    ["0042", 3.14159, -7, "朱镕基\n第二行"],
    [None] * 4,
    ["007", "说明", None, None],
    ["完", None, None, None],
]
SPACE = "urn:schemas-microsoft-com:office:spreadsheet"
STOCK = f"""
<?xml version="1.0" encoding="GBK"?><Workbook xmlns="{SPACE}" xmlns:ss="{SPACE}"><Styles><Style ss:ID="p">
<NumberFormat ss:Format="Percent"/><Font ss:Bold="1"/><Interior ss:Color="#FFFF00"/></Style></Styles>
<Worksheet ss:Name="库存"><Table><Column ss:Width="105"/>
<Row><Cell ss:MergeAcross="1"><Data ss:Type="String">R&D</Data></Cell><Cell><Data ss:Type="String">007</Data></Cell>
</Row>
<Row ss:Index="3"><Cell><Data ss:Type="DateTime">2026-03-01T00:00:00.000</Data></Cell>
<Cell ss:StyleID="p"><Data ss:Type="Number">0.25</Data></Cell>
<Cell ss:Formula="=ROUND(RC[-1]*4,0)+R3C2"><Data ss:Type="Number">1.25</Data></Cell></Row></Table></Worksheet>
<Worksheet ss:Name="a/b"><Table><Row><Cell ss:Index="2"><Data ss:Type="Boolean">1</Data></Cell></Row></Table>
</Worksheet>
</Workbook>""".encode("gbk")


@pytest.fixture
def no_libreoffice(monkeypatch):
    monkeypatch.setattr(libreoffice, "program", lambda: None)


@pytest.mark.parametrize("data", [STATEMENT, STATEMENT.decode("gbk").encode("utf-16")], ids=["gbk", "utf-16"])
def test_a_web_page_named_xls_reads_as_excel_shows_it(data):
    assert rows(data) == STATEMENT_ROWS
    text = read(data)
    assert "[Merged: A2:A3, B2:C2, D2:D3]" in text and "[Link B7: https://example.com/a#b]" in text


def test_a_web_page_without_a_table_says_what_it_holds():
    with pytest.raises(DocumentError, match=r"no table.*Please log in"):
        rows(b"<html><body>Please log in</body></html>")


def test_an_xml_spreadsheet_reads_with_its_types_and_formulas():
    assert rows(STOCK) == [["R&D", None, "007"], [None] * 3, [datetime.date(2026, 3, 1), 0.25, 1.25]]
    assert rows(STOCK, "a/b") == [[None, True]]
    text = read(STOCK)
    assert "25.00%" in text and "[Formula C3: =ROUND(B3*4,0)+$B$3]" in text and "[Merged: A1:B1]" in text


def test_an_export_converts_to_a_workbook_with_the_same_cells():
    assert rows(as_xlsx(STATEMENT).data) == STATEMENT_ROWS
    copy = as_xlsx(STOCK).data
    sheet = openpyxl.load_workbook(io.BytesIO(copy))["库存"]
    assert rows(copy) == rows(STOCK) and sheet["C3"].value.startswith("=ROUND")
    assert (sheet["B3"].number_format, sheet["B3"].font.b, sheet["B3"].fill.fgColor.rgb) == ("0.00%", True, "FFFFFF00")
    assert (str(sheet.merged_cells), sheet.column_dimensions["A"].width) == ("A1:B1", 20)


def test_a_first_line_that_names_the_separator_is_not_a_row():
    assert office.read_csv("sep=|\r\nName|Hours\r\nAnn, Bo|12\r\n").unpack() == [["Name", "Hours"], ["Ann, Bo", 12]]


def test_a_number_that_a_bank_guards_with_a_formula_is_its_text():
    export = 'Account\tSum\tNote\r\n="00123"\t5\t=""\r\n="456"\t6\t=A1\r\n'
    wanted = [["Account", "Sum", "Note"], ["00123", 5, None], ["456", 6, "=A1"]]
    assert office.read_csv(export).unpack() == wanted
    assert office.read_table(create_xlsx.write(export)).rows.unpack() == wanted


def record(kind, body=b""):
    return struct.pack("<2H", kind, len(body)) + body


def counted(text):
    return struct.pack("<HB", len(text), 1) + text.encode("utf-16-le")


def xls(*records):
    """Return a file with one sheet of these records. Style 16 is a bold short date with a line under it."""

    def start(kind):
        return record(0x809, struct.pack("<4H2I", 0x600, kind, 0xDBB, 0x7CC, 0, 6))

    def head(place):
        fonts = (struct.pack("<5H4B", 200, 0, 0x7FFF, weight, 0, 0, 0, 0, 0) + b"\5\0Arial" for weight in (400, 700))
        styles = [struct.pack("<3H14x", 0, 0, 0xFFF5)] * 15 + [struct.pack("<3H14x", 0, 0, 1)]
        styles.append(struct.pack("<3H3xBH8x", 1, 14, 1, 0xFC, 0x1000))
        listed = [*(record(0x31, font) for font in fonts), *(record(0xE0, style) for style in styles)]
        return start(5) + b"".join(listed) + record(0x85, struct.pack("<IHBB", place, 0, 4, 0) + b"Data") + record(10)

    stream = (head(len(head(0))) + start(0x10) + b"".join(records) + record(10)).ljust(4096, b"\0")
    end, free = 0xFFFFFFFE, 0xFFFFFFFF

    def entry(name, kind, child, first, size):
        name = f"{name}\0".encode("utf-16-le")
        return struct.pack("<64sHBB3I36xIQ", name, len(name), kind, 1, free, free, child, first, size)

    header = bytes.fromhex("d0cf11e0a1b11ae1")
    header += struct.pack("<16x5H6x10I", 62, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, end, 0, end, 0, 0)
    sectors = struct.pack("<10I", 0xFFFFFFFD, end, *range(3, 10), end)
    listing = entry("Root Entry", 5, 1, end, 0) + entry("Workbook", 2, free, 2, 4096)
    return header.ljust(512, b"\xff") + sectors.ljust(512, b"\xff") + listing.ljust(512, b"\0") + stream


FORM = xls(
    record(0x7D, struct.pack("<6H", 0, 0, 30 * 256, 15, 0, 0)),
    record(0x204, struct.pack("<3H", 0, 0, 15) + counted("=text")),
    record(0x203, struct.pack("<3Hd", 1, 0, 16, 46082)),
    record(0x06, struct.pack("<3Hd6xH", 1, 1, 15, 42, 3) + b"\x1e\x2a\0"),
    record(0xE5, struct.pack("<5H", 1, 0, 0, 0, 1)),
    record(0x15, counted("&C六月前有效")),
    record(0xEC, bytes.fromhex("000010f012000000") + struct.pack("<9H", 0, 2, 0, 4, 0, 3, 0, 5, 0)),
    record(0x5D, record(0x15, struct.pack("<3H12x", 11, 1, 17)) + record(0x12, struct.pack("<H6x", 1)) + record(0)),
    record(0x1B6, struct.pack("<10x2H4x", 2, 16)),
    record(0x3C, b"\1" + "同意".encode("utf-16-le")),
    record(0x3C, struct.pack("<2H4x2H4x", 0, 0, 2, 0)),
)


def test_what_an_xls_holds_is_read_or_named(no_libreoffice):
    text = read(FORM)
    assert (
        "[Control C5: ☑ 同意]" in text and "[Footer: 六月前有效]" in text and "[Not read: the formulas in B2," in text
    )


def test_an_xls_converts_without_libreoffice_and_says_what_is_lost(no_libreoffice):
    made = as_xlsx(FORM)
    assert_valid(made.data)
    assert rows(made.data) == [["=text", None], [datetime.date(2026, 3, 1), 42]]
    sheet = openpyxl.load_workbook(io.BytesIO(made.data))["Data"]
    assert (sheet["A2"].font.b, sheet["A2"].border.bottom.style, sheet["A2"].number_format) == (
        True,
        "thin",
        "mm-dd-yy",
    )
    assert (str(sheet.merged_cells), sheet.column_dimensions["A"].width) == ("A1:B1", 30)
    assert all(lost in made.notes[0] for lost in ("formulas in B2", "control ×1", "footer ×1"))


def test_one_stray_cell_is_refused_by_name_or_read():
    far = build([[1]], lambda book, sheet: sheet.write("AZ1048576", 2))
    with pytest.raises(DocumentError, match="reaches to AZ1048576"):
        rows(far)
    assert "[1048576]," in read(far)
    assert rows(build([[1]], lambda book, sheet: sheet.write("B2000", 2)))[-1] == [None, 2]


def test_a_stray_cell_in_an_ods_file_is_refused_before_it_fills_the_memory(no_libreoffice):
    gap = '<table:table-row table:number-rows-repeated="1048575"><table:table-cell /></table:table-row>'
    cells = '<table:table-cell table:number-columns-repeated="51"/><table:table-cell office:value-type="float"/>'
    content = f'<table:table table:name="A">{gap}<table:table-row>{cells}</table:table-row></table:table>'
    with pytest.raises(DocumentError, match="AZ1048576"):
        rows(zipped({"mimetype": b"application/vnd.oasis.opendocument.spreadsheet", "content.xml": content.encode()}))


def test_reading_and_editing_take_the_same_ranges():
    data = office.edit("xlsx", build([[1, 2], [3, 4]]), [{"op": "clear", "range": "Ａ1：B1"}], {}).data
    assert read(data, View(range="A1：B2", plain=True)).endswith("\n3,4")
    assert parse_range("'Bo''s'!$B2:C") == ("Bo's", Area(2, 2, 1_048_576, 3))
    with pytest.raises(DocumentError, match="not a cell"):
        parse_range("Tax")


def test_a_link_keeps_its_anchor():
    data = build([["a"]], lambda book, sheet: sheet.write_url("A1", "https://example.com/wiki#top"))
    assert "[Link A1: https://example.com/wiki#top]" in read(data)
