"""Each operation on a workbook, judged by another library's reading of the result."""

import datetime
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buddy.office.errors import DocumentError
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.moves import Deletion, spans
from buddy.office.xlsx.references import Area
from tests.support.workbooks import build, column, edit, grid, op, opened, parts, repacked

pytestmark = pytest.mark.filterwarnings("ignore:Sparkline Group")  # openpyxl cannot read those

SHEET = "xl/worksheets/sheet1.xml"
SALES = [
    ["name", "units", "double"],
    ["pear", 3, ("=B2*2", 6)],
    ["Apple", 1, ("=B3*2", 2)],
    ["fig", 2, ("=B4*2", 4)],
    [None, ("=SUM(B2:B4)", 6)],
]


@pytest.fixture(autouse=True)
def without_libreoffice(monkeypatch):
    monkeypatch.setenv("PATH", "")


def furnish(book, sheet):
    """All the things that refer to cells."""
    sheet.write("B2", 3, book.add_format({"num_format": "0.00", "bg_color": "#FFFF00"}))
    sheet.merge_range("A7:C7", "note")
    sheet.write_comment("A3", "sour")
    sheet.write_url("E3", "internal:Data!A4")
    sheet.data_validation("B2:B4", {"validate": "custom", "value": "=B2<$B$5"})
    sheet.conditional_format("A2:A4", {"type": "formula", "criteria": "=$B2>1", "format": book.add_format({"bold": 1})})
    sheet.add_sparkline("F2", {"range": "Data!B2:B4"})
    sheet.freeze_panes(1, 0)
    sheet.set_column("C:C", 30)
    book.define_name("Units", "=Data!$B$2:$B$4")
    chart = book.add_chart({"type": "column"})
    chart.add_series({"categories": "=Data!$A$2:$A$4", "values": "=Data!$B$2:$B$4"})
    sheet.insert_chart("E9", chart)
    other = book.add_worksheet("My notes")
    other.write_formula("A1", "=Data!B4+SUM(Units)", None, 8)


def with_table(book, sheet):
    book.calc_on_load = True  # the library saves 0 for each result of the table
    columns = [
        {"header": "name"},
        {"header": "units"},
        {"header": "double", "formula": "=Sales[[#This Row],[units]]*2"},
    ]
    sheet.add_table("A1:C3", {"name": "Sales", "columns": columns, "data": [["a", 1], ["b", 2]]})
    sheet.write_formula("E1", "=SUM(Sales[units])", None, 3)


def refusal(data, *edits):
    with pytest.raises(DocumentError) as caught:
        edit(data, *edits)
    return str(caught.value)


def test_a_cell_edit_changes_only_its_sheet():
    before = build(SALES, furnish)
    after = parts(edit(before, op("set", at="M40", values=[[1]])).data)
    assert [name for name, content in parts(before).items() if after[name] != content] == [SHEET]


def test_values_keep_their_types_and_text_is_never_a_formula():
    row = ["=1+1", "#N/A", "007", " <a> & _x000A_ ", 1.5, True, {"date": "2026-03-01"}]
    data = edit(build(), op("set", at="A1", values=[row])).data
    cells = opened(data)["Data"][1]
    assert [cell.data_type for cell in cells] == [*"ssssnbd"] and cells[0].quotePrefix
    assert [cell.value for cell in cells[:3]] == row[:3] and cells[6].value == datetime.datetime(2026, 3, 1)
    assert b" &lt;a&gt; &amp; _x005F_x000A_ " in parts(data)[SHEET]


def test_dates_count_from_1904_where_the_workbook_does():
    old = repacked(build(), "xl/workbook.xml", lambda xml: xml.replace("<workbookPr", '<workbookPr date1904="1"'))
    data = edit(old, op("set", at="A1", values=[[{"date": "2026-03-01"}]])).data
    assert grid(data, "A1:A1") == [[datetime.datetime(2026, 3, 1)]]


def test_the_preview_has_cells_before_and_after_with_the_results_that_change():
    edited = edit(build(SALES), op("set", at="B2", values=[[10]]))
    assert set(edited.before.split("\n")) == {"Data!B2: 3", "Data!C2: =B2*2 → 6", "Data!B5: =SUM(B2:B4) → 6"}
    assert set(edited.after.split("\n")) == {"Data!B2: 10", "Data!C2: =B2*2 → 20", "Data!B5: =SUM(B2:B4) → 13"}


@pytest.mark.parametrize(
    "typed, first, second",
    [
        ('=b2*$B$2+B$2&"B2"', '=B2*$B$2+B$2&"B2"', '=B3*$B$2+B$2&"B2"'),
        ("=SUM($B$2:B2,'my notes'!A:A,2:2)", "=SUM($B$2:B2,'My notes'!A:A,2:2)", "=SUM($B$2:B3,'My notes'!A:A,3:3)"),
        ("=LOG10(B2)*1E5", "=LOG10(B2)*1E5", "=LOG10(B3)*1E5"),
        ("=ifna(B2,0)", "=_xlfn.IFNA(B2,0)", "=_xlfn.IFNA(B3,0)"),
    ],
)
def test_a_formula_is_filled_as_excel_fills(typed, first, second):
    data = edit(build(SALES, furnish), op("formula", range="H8:H9", formula=typed)).data
    assert column(data, "H8:H9", values=False) == [first, second]


@pytest.mark.parametrize(
    "formula, is_array",
    [
        ("=MAX(IF(B2:B4>1,B2:B4))", True),
        ("=INDEX(A2:A4,MATCH(1,(B2:B4=2)*1,0))", True),
        ("=SMALL(IF(B2:B4>1,ROW(B2:B4)),ROW(1:1))", True),
        ("=Total*2", False),
        ("=SUM(Units*2)", True),
        ("=SUMPRODUCT((B2:B4>1)*B2:B4)", False),
        ("=VLOOKUP(A2,A2:B4,2,0)*2", False),
    ],
)
def test_a_formula_that_works_on_arrays_is_stored_as_one(formula, is_array):
    def names(book, sheet):
        book.define_name("Units", "=Data!$B$2:$B$4")
        book.define_name("Total", "=SUM(Data!$B$2:$B$4)")

    data = edit(build(SALES, names), op("formula", range="E1", formula=formula)).data
    assert (b't="array"' in parts(data)[SHEET]) == is_array


@pytest.mark.parametrize(
    "change, reason",
    [
        (op("formula", range="E1", formula="=SUM(B2"), "does not parse"),
        (op("formula", range="E1", formula="=IF(B2)"), "takes 2, 3"),
        (op("formula", range="E1", formula="=SUMM(B2)"), "no function"),
        (op("formula", range="E1", formula="=SUM（B2）"), "punctuation"),
        (op("formula", range="E1", formula="=Other!B2"), "'My notes'"),
        (op("formula", range="E1:E2", formula="=B2:B4*2"), "several values"),
        (op("formula", range="E1", formula='=WEBSERVICE("x")'), "outside"),
        (op("set", at="B7", values=[[1]]), "merged"),
        (op("set", at="XFD1", values=[[1, 2]]), "edge"),
        (op("set", at="A0", values=[[1]]), "not a cell"),
        (op("set", at="A1", values=[[110101199003071234]]), "as text"),
        (op("set", at="A1", value=1), '"values"'),
        (op("paint"), "these: .*format"),
        (op("format", range="A1:B1", merge=True), "would lose"),
        (op("delete_rows", rows=[4]), r"'My notes'!A1 \(=Data!B4"),
        (op("delete_rows", rows=["B"]), "does not name rows"),
        (op("delete_sheet", sheet="Data"), "would break"),
        (op("sort", range="A2:B7", by="A"), "merged"),
        (op("sort", range="A2:C5", by=[{"column": "B", "descending": True}]), "would scatter"),
        (op("add_sheet", name="data"), "already"),
        (op("chart", kind="pie", data="E1:F4", at="H1"), "no numbers"),
    ],
)
def test_a_wrong_or_harmful_edit_is_refused_with_the_reason(change, reason):
    assert re.search(reason, refusal(build(SALES, furnish), change))


def test_a_lookup_that_now_counts_to_another_column_is_named():
    data = build([["tea", 1, 5, None, ('=VLOOKUP("tea",A1:C1,3,FALSE)', 5)]])
    assert "VLOOKUP counts columns" in edit(data, op("insert_columns", at="B")).summary
    assert "counts columns" not in edit(data, op("insert_columns", at="D")).summary


def test_inserted_rows_take_everything_along_and_look_like_their_neighbour():
    data = edit(build(SALES, furnish), op("insert_rows", at=3, count=2), op("set", at="B3", values=[[100]])).data
    book = opened(data)
    sheet = book["Data"]
    assert (sheet["B7"].value, sheet["C5"].value) == ("=SUM(B2:B6)", "=B5*2")
    assert book["My notes"]["A1"].value == "=Data!B6+SUM(Units)" and grid(data, "A1:A1", "My notes") == [[108]]
    assert book.defined_names["Units"].value == "Data!$B$2:$B$6" and str(sheet.merged_cells) == "A9:C9"
    validation = sheet.data_validations.dataValidation[0]
    assert (str(validation.sqref), validation.formula1) == ("B2:B6", "B2<$B$7")
    assert [str(rule.sqref) for rule in sheet.conditional_formatting] == ["A2:A6"]
    assert sheet["A5"].comment.text == "sour" and sheet["E5"].hyperlink.location == "Data!A6"
    assert (sheet["B4"].number_format, sheet["B4"].fill.fgColor.rgb) == ("0.00", "FFFFFF00")
    files = parts(data)
    assert b"$B$2:$B$6" in files["xl/charts/chart1.xml"] and b"<c:v>100</c:v>" in files["xl/charts/chart1.xml"]
    assert b"<xdr:row>10<" in files["xl/drawings/drawing1.xml"] and b"<xm:f>Data!B2:B6<" in files[SHEET]
    assert b"<x:Row>4<" in files["xl/drawings/vmlDrawing1.vml"]


def test_a_row_added_to_a_list_looks_like_the_list_but_never_like_its_headings():
    headings = op("set", at="A1", values=[["Report"], ["name"]]), op("format", range="A1:A2", bold=True)
    entries = op("set", at="A3", values=[["a", 1], ["b", 2]]), op("format", range="A3:B4", italic=True)
    sheet = opened(edit(build(), *headings, *entries, op("set", at="A5", values=[["c", 3]])).data)["Data"]
    assert [(bool(cell.font.b), bool(cell.font.i)) for (cell,) in sheet["A3:A5"]] == [(False, True)] * 3


def test_a_total_that_misses_new_rows_is_pointed_out():
    data = build(
        [[1], [2]], lambda book, _: book.add_worksheet("Sums").write_formula("A1", "=SUM(Data!A1:A2)", None, 3)
    )
    assert "just outside a range used by Sums!A1" in edit(data, op("insert_rows", at=3)).summary


def test_deleted_rows_shrink_ranges_and_rules_keep_their_meaning():
    edited = edit(build(SALES, furnish), op("delete_rows", rows=[3, "2-2", 6]))
    sheet = opened(edited.data)["Data"]
    assert grid(edited.data, "A2:C3") == [["fig", 2, 4], [None, 2, None]] and str(sheet.merged_cells) == "A4:C4"
    assert sheet.data_validations.dataValidation[0].formula1 == "B2<$B$3"
    assert b"sour" not in parts(edited.data)["xl/comments1.xml"] and "Apple | 1" in edited.before


def test_columns_come_and_go_with_their_widths():
    before = build(SALES, furnish)
    wider = edit(before, op("insert_columns", at="B", count=2)).data
    sheet = opened(wider)["Data"]
    assert (sheet["E2"].value, str(sheet.merged_cells)) == ("=D2*2", "A7:E7") and sheet.column_dimensions[
        "E"
    ].width > 30
    back = edit(wider, op("delete_columns", columns="B-C")).data
    assert grid(back, "A1:F7", values=False) == grid(before, "A1:F7", values=False)


def test_sorted_rows_keep_their_formulas_formats_comments_and_readers():
    data = edit(build(SALES, furnish), op("sort", range="A2:C4", by="A")).data
    sheet = opened(data)["Data"]
    assert grid(data, "A2:C4") == [["Apple", 1, 2], ["fig", 2, 4], ["pear", 3, 6]]
    assert (sheet["C4"].value, sheet["B4"].number_format, sheet["A2"].comment.text) == ("=B4*2", "0.00", "sour")
    assert grid(data, "A1:A1", "My notes", values=False) == [["=Data!B3+SUM(Units)"]]


def test_sorting_has_excels_order_with_blanks_last_and_chinese_by_pinyin():
    book = build([["张"], [None], [True], ["b"], [10], ["李"], [9], ["A"]])
    rising = [9, 10, "A", "b", "李", "张", True]
    for descending, expected in ((False, rising), (True, rising[::-1])):
        data = edit(book, op("sort", range="A1:A8", by=[{"column": "A", "descending": descending}])).data
        assert column(data, "A1:A8") == [*expected, None]


def test_sorting_goes_by_results_that_earlier_edits_changed():
    data = edit(build(SALES), op("set", at="B3", values=[[9]]), op("sort", range="A2:C4", by="C")).data
    assert column(data, "A2:A4") == ["fig", "pear", "Apple"]


def test_a_running_total_is_not_sorted():
    book = build([[2, ("=SUM(A$1:A1)", 2)], [1, ("=SUM(A$1:A2)", 3)], [0, ("=SUM(A$1:A3)", 3)]])
    assert "other rows" in refusal(book, op("sort", range="A1:B3", by="A"))


def test_a_table_grows_and_its_columns_follow_their_headings():
    edits = op("set", at="A4", values=[["c", 4]]), op("insert_rows", at=3), op("set", at="B1", values=[["qty"]])
    data = edit(build((), with_table), *edits, op("insert_columns", at="B")).data
    sheet = opened(data)["Data"]
    table = sheet.tables["Sales"]
    assert (table.ref, table.autoFilter.ref) == ("A1:D5", "A1:D5")
    assert table.column_names == grid(data, "A1:D1")[0] == ["name", "Column1", "qty", "double"]
    assert sheet["F1"].value == "=SUM(Sales[qty])" and column(data, "F1:F1") == [7]
    assert column(data, "D2:D5") == [2, 0, 4, 8]


def test_a_table_is_not_left_damaged():
    book = build((), with_table)
    assert "header" in refusal(book, op("clear", range="E1"), op("delete_rows", rows=1))
    assert "would be deleted" in refusal(book, op("delete_columns", columns="B"))
    assert "same heading" in refusal(book, op("set", at="A1", values=[["Units"]]))
    assert not [name for name in parts(edit(book, op("delete_columns", columns="A-E")).data) if "table" in name]


def test_an_array_formula_changes_only_as_a_whole():
    data = edit(build(SALES), op("formula", range="E2:E4", formula="=B2:B4*2", array=True)).data
    for change in (op("set", at="E3", values=[[1]]), op("insert_rows", at=3)):
        assert "array formula" in refusal(data, change)
    assert opened(edit(data, op("insert_rows", at=1)).data)["Data"]["E3"].value.ref == "E3:E5"


def test_copying_takes_formats_rules_and_merges_or_only_values():
    edits = op("copy", range="A2:C7", to="'My notes'!B3"), op("copy", range="C2:C4", to="H2", what="values")
    data = edit(build(SALES, furnish), *edits).data
    sheet = opened(data)["My notes"]
    assert (sheet["D3"].value, sheet["C3"].number_format, str(sheet.merged_cells)) == ("=C3*2", "0.00", "B8:D8")
    assert [(str(rule.sqref), rule.rules[0].formula) for rule in sheet.conditional_formatting] == [("B3:B5", ["$B3>1"])]
    assert column(data, "D3:D5", sheet="My notes") == column(data, "H2:H4", values=False) == [6, 2, 4]


def test_formatting_changes_only_what_it_names():
    data = edit(
        build(SALES, furnish),
        op("format", range="B2:B3", bold=True, color="#112233", border="thin", align="center"),
        op("format", range="C2", number_format='0.0"元"'),
        op("highlight", range="C2:C4", formula="=C2>3", fill="FFC7CE"),
        op("clear", range="A2"),
        op("widths", columns=["A"], width=22),
        op("freeze", at="B2"),
    ).data
    sheet = opened(data)["Data"]
    cell = sheet["B2"]
    assert (cell.font.b, cell.font.color.rgb, cell.border.top.style) == (True, "FF112233", "thin")
    assert (cell.number_format, cell.fill.fgColor.rgb, cell.alignment.horizontal) == ("0.00", "FFFFFF00", "center")
    assert sheet["C2"].number_format == '0.0"元"' and not sheet["B4"].font.b and sheet["A2"].value is None
    assert (sheet.column_dimensions["A"].width, sheet.freeze_panes) == (22, "B2")
    assert sheet.conditional_formatting["C2:C4"][0].dxf.fill.bgColor.rgb == "FFFFC7CE"


def test_sheets_are_renamed_copied_and_deleted_with_all_that_they_hold():
    before = build(SALES, furnish)
    data = edit(before, op("rename_sheet", name="Q1's"), op("copy_sheet", name="二季度")).data
    assert opened(data)["My notes"]["A1"].value == "='Q1''s'!B4+SUM(Units)"
    assert b"'Q1''s'!$B$2" in parts(data)["xl/charts/chart1.xml"]
    assert "二季度!$B$2" in parts(data)["xl/charts/chart2.xml"].decode()
    assert opened(data)["二季度"]["A3"].comment.text == "sour"
    assert parts(edit(data, op("delete_sheet", sheet="二季度")).data).keys() == parts(before).keys()


def test_a_copied_sheet_has_a_table_of_its_own():
    sheet = opened(edit(build((), with_table), op("copy_sheet", name="Copy")).data)["Copy"]
    assert list(sheet.tables) == ["Sales_2"] and sheet["E1"].value == "=SUM(Sales_2[units])"


@pytest.mark.parametrize("kind", ["column", "bar", "line", "area", "pie", "doughnut", "scatter"])
def test_a_chart_draws_on_its_cells(kind):
    data = edit(build(SALES), op("chart", kind=kind, data="A1:A4,C1:C4", at="E2", title="<销量>")).data
    (series,) = opened(data)["Data"]._charts[0].series
    values = (series.yVal or series.val).numRef
    assert (series.tx.strRef.f, values.f) == ("Data!$C$1", "Data!$C$2:$C$4")
    assert [float(point.v) for point in values.numCache.pt] == [6, 2, 4]


@pytest.mark.parametrize(
    "respell",
    [
        lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
        lambda xml: re.sub(r'<(row|c) r="\w+"', r"<\1", xml.replace('<c r="B5"', '<c/><c r="B5"')),
        lambda xml: xml.replace("<c ", "<!-- <c r='Z9'/> -->\n  <c ").replace("B2*2", "<![CDATA[B2*2]]>"),
        lambda xml: re.sub(r"<f>B[34]\*2</f>", '<f t="shared" si="0"/>', xml).replace(
            "<f>B2*2", '<f t="shared" ref="C2:C4" si="0">B2*2'
        ),
    ],
    ids=["prefixed", "unnumbered", "commented", "shared"],
)
def test_a_sheet_that_another_program_wrote_gives_the_same_result(respell):
    edits = op("delete_rows", rows=2), op("set", at="B3", values=[[5]])
    clean, odd = (edit(data, *edits).data for data in (build(SALES), repacked(build(SALES), SHEET, respell)))
    assert grid(odd, "A1:C4") == grid(clean, "A1:C4") and column(odd, "C2:C3", values=False) == ["=B2*2", "=B3*2"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("AB12$:!'\"[]#(), 表.", max_size=25))
def test_splitting_a_formula_loses_nothing(text):
    assert tokenizer.copied(text, 0, 0) == text


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.sets(st.integers(1, 12), min_size=1), st.integers(1, 12), st.integers(0, 6))
def test_a_range_keeps_just_its_surviving_rows(gone, top, more):
    rows = [row for row in range(1, 20) if row not in gone]
    area = Deletion(True, spans(list(gone), rows=True)).area(Area(top, 1, top + more, 1))
    assert [rows[row - 1] for row in (area.rows if area else ())] == [row for row in rows if top <= row <= top + more]


@pytest.mark.parametrize(
    ("cells", "formula", "results"),
    [
        ("B1:B6", "=MIN(A1,4)", "B1: 1, B2: 2, B3: 3, B4: 4, B5: 4, B6: 4"),
        ("B1:B40", '=IF(A1=25,500,IF(A1>38,"",0))', 'B1: 0 (in 37 cells), B25: 500, B39: "" (in 2 cells)'),
        ("B1:B40", "=A1", "B1: 1, B2: 2, B3: 3, B4: 4, B5: 5, B6: 6, B7: 7, B8: 8, …, B40: 40"),
    ],
    ids=["short", "mostly alike", "all different"],
)
def test_the_model_sees_enough_results_to_check_a_formula(cells, formula, results, monkeypatch):
    monkeypatch.setenv("PATH", "")  # LibreOffice is not needed
    edited = edit(build([[n] for n in range(1, 41)]), op("formula", range=cells, formula=formula))
    assert edited.summary.splitlines()[0] == f"Data!{cells} gives {results}"


def test_the_model_is_told_of_each_rule_and_of_a_sorted_list_s_ends():
    rules = [op("highlight", range="A2:A4", formula=f"=B2={n}", bold=True) for n in (1, 2)]
    order = op("sort", range="A1:B4", by=[{"column": "A"}])
    edited = edit(build([["pear", 1], [None, 2], ["fig", 3]]), order, *rules, op("format", range="A1", bold=True))
    assert edited.summary.splitlines() == [
        "Sorted Data!A1:B4. Column A now runs from fig to pear.",
        "Added a conditional format to Data!A2:A4, where =B2=1.",
        "Added a conditional format to Data!A2:A4, where =B2=2.",
        "Formatted Data!A1.",
    ]


def test_a_chart_s_axis_shows_numbers_as_its_cells_do():
    money = op("format", range="B2:B4", number_format='#,##0"元"')
    data = edit(build(SALES), money, op("chart", kind="column", data="A1:B4", at="E1")).data
    assert opened(data)["Data"]._charts[0].y_axis.numFmt.formatCode == '#,##0"元"'
