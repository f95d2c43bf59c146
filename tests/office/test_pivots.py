"""Pivot tables: making them, and refreshing ours and those that Excel laid out."""

import datetime
import random
import re
from collections import defaultdict
from types import SimpleNamespace

import pytest

from buddy import office
from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import MAIN, Package
from buddy.office.types import View
from buddy.office.xlsx.operations import exchanging
from tests.support.workbooks import build, edit, op, opened, parts, read, repacked

LEDGER = [
    ["Team", "Kind", "Cost", "Units"],
    ["Sales", "Travel", 10, 1],
    ["IT", "Tools", 20, 2],
    ["sales", "Tools", 40, 4],
    ["HR", "Travel", 5, 5],
]
TABLE, CACHE = "xl/pivotTables/pivotTable1.xml", "xl/pivotCache/pivotCacheDefinition1.xml"


def pivoted(source=None, *more, validate=False, **fields):
    pivot = op("pivot", **{"data": "Data!A:D", "sheet": "Sum", "at": "A1", "values": ["Cost"], **fields})
    return edit(source or build(LEDGER), op("add_sheet", name="Sum"), pivot, *more, validate=validate).data


def shown(data):
    rows = opened(data, values=True)["Sum"].iter_rows(values_only=True)
    lines = ("|".join("" if cell is None else str(cell) for cell in row).rstrip("|") for row in rows)
    return "\n".join(lines).rstrip().split("\n")


def changed(data, *edits):
    return edit(data, *edits, validate=False).data


def put(at, *values):
    return op("set", sheet="Data", at=at, values=[list(values)])


def patched(data, part, *pairs):
    for old, new in pairs:
        assert re.search(old, parts(data)[part].decode()), old
        data = repacked(data, part, lambda xml, old=old, new=new: re.sub(old, new, xml))
    return data


def holds(data, text):
    return any(text.encode() in part for part in parts(data).values())


def dated(*rows, headings=("Day", "Team", "Cost", "Units")):
    def fill(book, sheet):
        for number, row in enumerate(rows, 1):
            sheet.write_datetime(number, 0, datetime.date.fromisoformat(row[0]), book.add_format({"num_format": 14}))
            sheet.write_row(number, 1, row[1:])

    return build([headings], fill)


def test_rows_columns_and_several_values_with_subtotals():
    values = ["Cost", {"field": "Units", "function": "max", "name": "Units"}]
    assert shown(pivoted(rows=["Team", "Kind"], values=values, filters=["Units"], validate=True)) == [
        *("Units|(All)", "", "Team|Kind|Sum of Cost|Units ", "HR|Travel|5|5", "HR Total||5|5", "IT|Tools|20|2"),
        *("IT Total||20|2", "Sales|Tools|40|4", "|Travel|10|1", "Sales Total||50|4", "Grand Total||75|5"),
    ]
    assert shown(pivoted(rows="Team", columns="Kind", values=values))[:4] == [
        "|Kind|Values",
        "|Tools||Travel||Total Sum of Cost|Total Units ",
        "Team|Sum of Cost|Units |Sum of Cost|Units ",
        "HR|||5|5|5|5",
    ]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, ["Sum of Cost", "75"]),
        ({"columns": "Kind"}, ["|Kind", "|Tools|Travel|Grand Total", "Sum of Cost|60|15|75"]),
        ({"values": ["Cost", "Team"]}, ["Sum of Cost|Count of Team", "75|4"]),
        ({"rows": "Team", "largest_first": True}, ["Team|Sum of Cost", "Sales|50", "IT|20", "HR|5", "Grand Total|75"]),
        ({"filters": {"Kind": "tools"}}, ["Kind|Tools", "", "Sum of Cost", "60"]),
        ({"filters": {"Units": [1, 2]}}, ["Units|(Multiple Items)", "", "Sum of Cost", "30"]),
        ({"rows": "Team", "filters": {"Team": ["IT"]}}, ["Team|Sum of Cost", "IT|20", "Grand Total|20"]),
        (
            {"rows": "Kind", "values": {"field": "Cost", "percent_of": "total"}},
            ["Kind|Sum of Cost", "Tools|0.8", "Travel|0.2", "Grand Total|1"],
        ),
    ],
)
def test_each_arrangement_is_laid_out_and_stays_so_through_a_refresh(fields, expected):
    data = pivoted(**fields)
    assert shown(data) == expected
    assert shown(changed(changed(data, put("C3", 999)), put("C3", 20))) == expected


def test_dates_are_grouped_in_the_workbooks_language_and_years_are_kept_apart():
    rows = ("2025-01-09", "甲", 1, 1), ("2026-01-31", "甲", 2, 1), ("2026-11-01", "乙", 4, 1)
    source = dated(*rows, headings=("日期", "部门", "金额", "数量"))
    data = pivoted(source, rows="日期", values="金额", group={"日期": "month"}, validate=True)
    assert shown(data)[:3] == ["年|日期|求和项:金额", "2025年|1月|1", "2025年 汇总||1"]
    after = changed(data, put("A2", {"date": "2027-02-03"}))
    assert shown(after)[1:] == [
        "2026年|1月|2",
        "|11月|4",
        "2026年 汇总||6",
        "2027年|2月|1",
        "2027年 汇总||1",
        "总计||7",
    ]
    assert not holds(after, "2025")


@pytest.mark.parametrize("seed", range(6))
def test_the_figures_are_those_of_the_source_after_any_edits(seed):
    chance = random.Random(seed)

    def record():
        return [chance.choice(["a", "b", "c", "d<&", None]), chance.choice([1, 2, "x"]), chance.randint(-9, 99), 1]

    data = pivoted(build([LEDGER[0], *(record() for _ in range(12))]), rows="Team", columns="Kind")
    edits = [put("A4", *record()), op("delete_rows", rows=[2, 7]), op("insert_rows", at=3), put("A3", "new", 7, 1, 1)]
    after = opened(changed(data, *edits, put("A13", "last", 1, 3, 1)), values=True)
    sums = defaultdict(int)
    for team, kind, cost, _ in after["Data"].iter_rows(min_row=2, values_only=True):
        for key in ((team or "(blank)", kind), ("Grand Total", kind), (team or "(blank)", "Grand Total")):
            sums[key] += cost
        sums["Grand Total", "Grand Total"] += cost
    head, *rows = after["Sum"].iter_rows(min_row=2, values_only=True)
    cells = {(row[0], kind): cell for row in rows for kind, cell in zip(head[1:], row[1:], strict=True)}
    assert {key: cell for key, cell in cells.items() if cell is not None} == sums


def test_formulas_and_charts_follow_a_refresh_and_what_was_deleted_is_gone():
    more = op("formula", sheet="Sum", range="H1", formula="=SUM(B2:B4)")
    data = pivoted(None, more, op("chart", sheet="Sum", kind="bar", data="A1:B4", at="J1"), rows="Team")
    after = changed(data, put("A6", "Legal", "Tools", 100, 1), put("A3", "Ops"))
    assert shown(after) == ["Team|Sum of Cost||||||175", "HR|5", "Legal|100", "Ops|20", "Sales|50", "Grand Total|175"]
    assert holds(after, "Sum!$B$2:$B$5") and not holds(after, '"IT"') and not holds(after, ">IT<")
    assert opened(after)["Sum"]["A6"].font.bold and not opened(after)["Sum"]["A5"].font.bold


def test_a_filter_survives_and_hides_new_items_as_excel_does():
    edited = edit(pivoted(rows="Team", filters={"Team": ["IT", "HR"]}), put("A2", "New"), put("C3", 1), validate=False)
    assert shown(edited.data)[1:] == ["HR|5", "IT|1", "Grand Total|6"] and "hides new items" in edited.summary


def test_fields_follow_their_headings_and_columns():
    after = changed(pivoted(rows="Team"), put("C1", "Spend"), put("C2", 11))
    assert shown(after)[0] == "Team|Sum of Spend" and not holds(after, "Cost")
    after = changed(after, op("delete_columns", columns="B"), put("B2", 12))
    assert shown(after)[-1] == "Grand Total|77" and not holds(after, "Travel") and holds(after, 'refreshOnLoad="1"')


def compact(data):
    """Give the table Excel's usual layout, and its words in German."""
    data = patched(data, TABLE, (r' (compact|compactData|outline)="0"', ""), (r' grandTotalCaption="[^"]*"', ""))
    data = patched(data, TABLE, ('firstDataCol="2"', 'firstDataCol="1"'))
    return patched(data, "xl/worksheets/sheet2.xml", ("Grand Total", "Gesamtergebnis"))


def test_excels_compact_layout_collapsed_items_and_words_are_kept():
    data = patched(compact(pivoted(rows=["Team", "Kind"])), TABLE, ('<item x="2"/>', '<item x="2" sd="0"/>'))
    after = changed(data, put("C2", 11))
    assert shown(after)[1:] == ["HR|5", "IT|20", "Tools|20", "Sales|51", "Tools|40", "Travel|11", "Gesamtergebnis|76"]
    assert '<i><x v="1"/></i><i r="1"><x/></i><i><x v="2"/></i>' in parts(after)[TABLE].decode()


@pytest.mark.parametrize(
    ("kind", "criterion", "expected"),
    [
        ("count", '<top10 val="2" filterVal="2"/>', ["IT|20", "Sales|51", "Grand Total|71"]),
        ("valueLessThan", '<customFilters><customFilter operator="lessThan" val="9"/></customFilters>', ["HR|5"]),
        ("captionBeginsWith", '<customFilters><customFilter val="s*"/></customFilters>', ["Sales|51"]),
    ],
)
def test_excels_value_and_label_filters_apply(kind, criterion, expected):
    column = f'<autoFilter ref="A1"><filterColumn colId="0">{criterion}</filterColumn></autoFilter>'
    rule = f'<filters><filter fld="0" type="{kind}" id="1" iMeasureFld="0">{column}</filter></filters>'
    data = patched(pivoted(rows="Team"), TABLE, ("(?=</pivotTableDefinition>)", rule))
    assert shown(changed(data, put("C2", 11)))[1 : len(expected) + 1] == expected


def grouped(field, group, count):
    """Return a pivot table of a field, with a second field that groups it on the rows instead, as Excel saves one."""
    cached = f'<cacheField name="Group" databaseField="0"><fieldGroup base="{field}">{group}</fieldGroup></cacheField>'
    data = patched(pivoted(rows=LEDGER[0][field]), CACHE, ("</cacheFields>", f"{cached}</cacheFields>"))
    listed = "".join(f'<item x="{number}"/>' for number in range(count))
    shown = f'<pivotField axis="axisRow" compact="0" outline="0" showAll="0"><items>{listed}</items></pivotField>'
    swaps = (' axis="axisRow"', ""), ("</pivotFields>", f"{shown}</pivotFields>"), ('<field x=".?"', '<field x="4"')
    return patched(data, TABLE, *swaps)


def test_groups_that_were_made_by_hand_follow_their_members():
    members = '<discretePr><x v="0"/><x v="1"/><x v="1"/></discretePr>'
    data = grouped(0, f'{members}<groupItems><s v="Sales"/><s v="Support"/></groupItems>', 2)
    data = changed(data, put("C3", 21))
    assert "Sales,50\n[3],Support,26\n[4],Grand Total,76" in read(data)  # openpyxl cannot open such groups
    data = changed(data, put("A2", "Legal"), put("A4", "IT"))
    assert "Legal,10" in read(data) and "Support,66" in read(data) and not holds(data, "Sales")


def test_numbers_are_grouped_in_ranges_that_grow_with_them():
    labels = "".join(f'<s v="{label}"/>' for label in ("&lt;1", "1-2", "3-5", "&gt;5"))
    data = grouped(3, f'<rangePr startNum="1" endNum="5" groupInterval="2"/><groupItems>{labels}</groupItems>', 4)
    assert shown(changed(data, put("D5", 8)))[1:] == ["1-2|30", "3-4|40", "7-8|5", "Grand Total|75"]


def test_a_pdf_is_made_of_a_pivot_tables_cells_unless_a_formula_needs_the_table(monkeypatch):
    monkeypatch.setattr(exchanging, "convert", lambda name, data, suffix: SimpleNamespace(data=data, notes=[]))
    data, export = pivoted(rows="Team"), op("export", sheet="Sum", to="a.pdf")
    printed = edit(data, export, validate=False).files["a.pdf"]
    assert shown(printed) == shown(data) and not opened(printed)["Sum"]._pivots
    lookup = op("formula", sheet="Sum", range="E1", formula='=GETPIVOTDATA("Cost",A1)')
    assert opened(edit(data, lookup, export, validate=False).files["a.pdf"])["Sum"]._pivots


def test_a_calculated_field_works_on_sums():
    field = """<cacheField name="Each" formula="Cost/'Units'" databaseField="0"/>"""
    data = patched(pivoted(rows="Team"), CACHE, ("(?=</cacheFields>)", field))
    data = patched(data, TABLE, ("(?=</pivotFields>)", '<pivotField dataField="1"/>'), ('fld="2"', 'fld="4"'))
    assert shown(changed(data, put("C2", 15)))[1:4] == ["HR|1", "IT|10", "Sales|11"]


def test_what_only_excel_can_work_out_is_marked_and_shows_nothing_that_was_deleted():
    data = patched(pivoted(rows="Team"), TABLE, ('subtotal="sum"', 'showDataAs="runTotal"'))
    edited = edit(data, put("C2", 11), validate=False)
    assert "only Excel can refresh" in edited.summary and shown(edited.data)[-1] == "Grand Total|75"
    assert "out of date" in read(edited.data, View(sheet="Sum")) and holds(edited.data, 'refreshOnLoad="1"')
    assert "out of date" in office.read_table(edited.data, "Sum").note
    refreshed = patched(edited.data, CACHE, ('refreshedBy="[^"]*"', 'refreshedBy="Ann"'))
    assert "out of date" not in read(refreshed)
    assert not holds(changed(data, op("delete_rows", rows=5)), "HR")


def test_a_data_models_table_is_marked_when_a_table_that_feeds_it_changes():
    package = Package(changed(pivoted(rows="Team"), op("table", sheet="Data", range="A1:D5", name="Costs")))
    link = f'<connections xmlns="{MAIN}"><rangePr sourceName="Costs"/></connections>'.encode()
    package.relate("xl/workbook.xml", "connections", package.add("xl/connections.xml", link, None))
    data = patched(package.save({}), CACHE, ("<cacheSource.*</cacheSource>", '<cacheSource type="external"/>'))
    assert "out of date" not in read(changed(data, put("F9", 1)))
    after = changed(data, put("C2", 11))
    assert "out of date" in read(after) and shown(after) == shown(data) and holds(after, "<rowItems")
    assert not holds(changed(data, put("A5", "Ops")), "HR")


def test_a_pivot_table_is_replaced_or_cleared_with_its_cache():
    again = op("pivot", data="Data!A1:D5", sheet="Sum", at="A1", rows="Kind", values="Units")
    data = changed(pivoted(rows="Team"), again)
    assert shown(data) == ["Kind|Sum of Units", "Tools|6", "Travel|6", "Grand Total|12"]
    assert len([name for name in parts(data) if re.search(r"pivot\w+/pivot", name)]) == 3
    assert not holds(changed(data, op("clear", sheet="Sum", range="A:B")), "pivot")


def test_a_total_under_the_list_is_not_counted_twice():
    assert shown(pivoted(build([*LEDGER, ["合计", None, ("=SUM(C2:C5)", 75)]])))[-1] == "75"


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"rows": "Teams"}, "No column is headed 'Teams'.*'Team'"),
        ({"rows": "Team", "columns": "Team"}, "only once"),
        ({"rows": "Team", "group": {"Team": "month"}}, "'Sales', which is not a date"),
        ({"filters": {"Kind": "Food"}}, "no item 'food'"),
        ({"data": "Data!A1:E5"}, "E1 of Data is empty"),
        ({"sheet": "Data", "at": "D3"}, "would overwrite D3"),
    ],
)
def test_a_wrong_pivot_is_refused_with_the_reason(fields, reason):
    with pytest.raises(DocumentError, match=reason):
        pivoted(**fields)


def test_a_refresh_overwrites_nothing():
    data = pivoted(None, op("set", sheet="Sum", at="A6", values=[["note"]]), rows="Team")
    with pytest.raises(DocumentError, match="would overwrite A6"):
        changed(data, put("A2", "New"))
    assert shown(changed(data, put("A2", "New"), op("insert_rows", sheet="Sum", at=6)))[-2:] == [
        "Grand Total|75",
        "note",
    ]
