"""Filters, rules, tables, names, notes, pictures and page set-up, and the check of a sheet's layout."""

import pytest

from buddy import office
from buddy.office.errors import DocumentError
from tests.office.edited_files import picture
from tests.support.validator import assert_valid
from tests.support.workbooks import build, edit, grid, op, opened, parts

ROWS = [["Team", "Cost"], ["IT", 10], ["HR", 200], ["IT", 300], ["Total", ("=SUBTOTAL(9,B2:B4)", 510)]]
LIST = build(ROWS)
LONG = "Some words that need far more room than one column has"


def changed(*edits, data=LIST):
    return edit(data, *edits, validate=False)


def test_a_sheet_is_finished_in_one_call_and_stays_valid():
    edits = [
        op("table", range="A1:B5", name="Costs"),
        op("filter", range="Costs", show={"Team": "it", "Cost": ">=100"}),
        op("validation", range="A2:A9", list=["IT", 'R"D'], hint="Pick"),
        op("validation", range="C2:C9", min="2026-01-01", max="=TODAY()"),
        op("name", name="Rate", range="D1"),
        op("note", at="B2", text="a < b"),
        op("note", at="B3", text="second"),
        op("picture", path="logo.png", at="F8:H12"),
        op("shape", kind="rightArrow", at="F2:G2", text="<go>"),
        op("highlight", range="B2:B4", scale=["#FFFFFF", "#FFFF00", "#FF0000"]),
        op("highlight", range="B2:B4", bar="#638EC6"),
        op("heights", rows=1, height=30),
        op("hide", columns="E"),
        op("page", size="A3", margins_cm=1, print_area="A1:H20", title_rows=1, footer="R&D|{page}/{pages}", breaks=[9]),
        op("add_sheet", name="First"),
        op("validation", sheet="First", range="A1:A5", list="Data!A2:A4"),
        op("move_sheet", sheet="First", to=1),
    ]
    edited = office.edit("xlsx", LIST, edits, {"logo.png": picture()})
    assert_valid(edited.data, like=LIST)
    book = opened(edited.data)
    sheet = book["Data"]
    assert sheet.tables["Costs"].ref == "A1:B4" and [sheet.row_dimensions[n].hidden for n in (2, 3, 4)] == [1, 1, 0]
    assert grid(edited.data, "B5:B5") == [[300]] and sheet["B2"].comment.text == "a < b" and len(sheet._images) == 1
    assert [rule.formula1 for rule in sheet.data_validations.dataValidation] == ['"IT,R""D"', "46023"]
    assert book["First"].data_validations.dataValidation[0].formula1 == "Data!$A$2:$A$4"
    assert (sheet.print_area, sheet.print_title_rows) == ("'Data'!$A$1:$H$20", "$1:$1")
    assert (sheet.oddFooter.right.text, sheet.row_dimensions[1].height) == ("&P/&N", 30)
    assert book.active.title == book.sheetnames[0] == "First" and not sheet.sheet_view.tabSelected
    assert book.defined_names["Rate"].value == "Data!$D$1" and "Data prints on about 2 page(s)" in edited.summary

    undone = changed(
        *(op(name, sheet="Data", **fields) for name, fields in (
            ("filter", {"range": "Costs", "remove": True}), ("picture", {"at": "F1:H9"}), ("name", {"name": "Rate"}),
            ("note", {"at": "B2", "text": ""}), ("page", {"print_area": ""}),
        )),
        data=edited.data,
    ).data  # fmt: skip
    assert grid(undone, "B5:B5") == [[510]] and not opened(undone).defined_names
    assert not [name for name, part in parts(undone).items() if "media" in name or b"a &lt; b" in part]


def test_a_name_that_changes_has_its_formulas_calculated():
    data = changed(op("name", name="Rate", range="=2"), op("formula", range="C2", formula="=B2*Rate")).data
    assert grid(changed(op("name", name="rate", range="B3"), data=data).data, "C2:C2") == [[2000]]
    with pytest.raises(DocumentError, match=r"C2.*uses Rate"):
        changed(op("name", name="Rate"), data=data)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (op("filter", range="A1:B4", show={"Team": "Legal"}), "no value 'legal'"),
        (op("validation", range="A1", list=["a,b"]), "Set the choices in cells"),
        (op("validation", range="A1", formula='=WEBSERVICE("x")'), "outside the workbook"),
        (op("validation", range="A1", min=5, max=1), "greater"),
        (op("name", name="B2", range="A1"), "cannot be a name"),
        (op("name", name="Auto_Open", range="A1"), "cannot be a name"),
        (op("hide"), "one visible sheet"),
        (op("picture", at="A1"), "No picture"),
    ],
)
def test_a_wrong_edit_is_refused_with_the_reason(change, reason):
    with pytest.raises(DocumentError, match=reason):
        changed(change)


def test_a_protected_sheet_asks():
    locked = build(ROWS, lambda _, sheet: sheet.protect())
    for change in (op("filter", range="A:B"), op("validation", range="A2", list=["a"]), op("hide", rows=2)):
        assert "protected" in changed(change, data=locked).question


@pytest.mark.parametrize(
    "edits",
    [
        [op("set", at="B2", values=[[12345678901]])],
        [op("format", range="B:B", number_format='#,##0.00 "dollars"')],
        [op("format", range="B2", size=48)],
        [op("formula", range="B2", formula="=DATE(2026,12,28)"), op("format", range="B2", number_format="yyyy-mm-dd")],
    ],
)
def test_a_column_widens_for_its_number(edits):
    edited = changed(*edits)
    assert opened(edited.data)["Data"].column_dimensions["B"].customWidth and "Data!B: width" in edited.after
    assert "Layout" not in edited.summary


@pytest.mark.parametrize(
    ("edits", "finding"),
    [
        ([op("widths", columns="B", width=2)], "shows as ###"),
        ([op("set", at="A2", values=[[LONG]])], "cut off in Data!A2"),
        (
            [
                op("set", at="A7", values=[[LONG]]),
                op("format", range="A7", wrap=True),
                op("heights", rows=7, height=15),
            ],
            "A7",
        ),
        ([op("chart", kind="pie", data="A1:B4", at="B3")], "covers the cells B3, B4, B5"),
        ([op("chart", kind="pie", data="A1:B4", at=at) for at in ("A7", "B9")], "overlaps the chart"),
        ([op("widths", columns="A-B", width=60)], "wider than its paper"),
        ([op("page", print_area="A1:B900")], "of them empty"),
    ],
)
def test_a_fault_is_reported_by_the_edit_that_caused_it_and_by_no_other(edits, finding):
    edited = changed(*edits)
    assert finding in edited.summary
    later = changed(op("format", range="A1:B7", italic=True), op("set", at="A3", values=[["a"]]), data=edited.data)
    assert "Layout" not in later.summary


def test_text_may_run_on_until_a_new_neighbour_cuts_it_off():
    edited = changed(op("set", at="A7", values=[[LONG]]))
    assert "Layout" not in edited.summary
    assert "cut off in Data!A7" in changed(op("set", at="C7", values=[[1]]), data=edited.data).summary


def test_a_new_sheet_fits_its_columns_and_its_page_but_not_its_title():
    rows = [[LONG], ["Name", *[LONG[:30]] * 5]]
    edited = changed(op("add_sheet", name="New"), op("set", sheet="New", at="A1", values=rows))
    sheet = opened(edited.data)["New"]
    assert "A" not in sheet.column_dimensions and sheet.column_dimensions["B"].width > 25
    assert sheet.sheet_properties.pageSetUpPr.fitToPage and "Layout" not in edited.summary
