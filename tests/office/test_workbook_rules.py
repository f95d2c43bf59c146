"""Totals and charts follow their data, protection is asked about, and nothing is written that Excel refuses."""

import functools
import random
import re

import pytest

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Package
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.sheet import Sheet
from tests.support import workbooks
from tests.support.workbooks import build, column, grid, op, opened, parts, repacked

edit = functools.partial(workbooks.edit, validate=False)

SHEET = "xl/worksheets/sheet1.xml"
MONTHS = [["Month", "Sales"], ["Jan", 10], ["Feb", 20], ["Mar", 30]]
TOTAL = ["Total", ("=SUM(B2:B4)", 60)]


def april(row):
    return op("set", at=f"A{row}", values=[["Apr", 40]])


def formula(data, cell, sheet="Data"):
    return opened(data)[sheet][cell].value


def with_chart(book, sheet):
    chart = book.add_chart({"type": "column"})
    chart.add_series({"categories": "=Data!$A$2:$A$4", "values": "=Data!$B$2:$B$4"})
    sheet.insert_chart("H2", chart)


def table(totals):
    def add(book, sheet):
        columns = [{"header": "Month", "total_string": "Total"}, {"header": "Sales", "total_function": "sum"}]
        columns = columns if totals else [{"header": one["header"]} for one in columns]
        sheet.add_table(f"A1:B{4 + totals}", {"name": "T", "columns": columns, "total_row": totals})
        sheet.merge_range("F1:G1", "note")
        sheet.write_array_formula("F3:F4", "{=B2:B3}")
        with_chart(book, sheet)

    return build(MONTHS, add)


@pytest.mark.parametrize(
    ("gap", "edits", "total"),
    [
        (0, [op("insert_rows", at=5), april(5)], "B6"),
        (0, [op("insert_rows", at=5, count=3), april(7)], "B8"),
        (1, [op("insert_rows", at=5), april(5)], "B7"),
        (1, [op("insert_rows", at=6), april(6)], "B7"),
        (1, [april(5)], "B6"),
        (1, [op("formula", range="B5", formula="=B4+10")], "B6"),
    ],
)
def test_a_row_between_a_list_and_its_total_is_counted(gap, edits, total):
    edited = edit(build([*MONTHS, *[[]] * gap, TOTAL]), *edits)
    assert column(edited.data, f"{total}:{total}") == [100] and "just outside" not in edited.summary


def test_all_that_reads_a_totalled_list_follows_it_but_a_running_total_does_not():
    def more(book, sheet):
        with_chart(book, sheet)
        book.define_name("Sales", "=Data!$B$2:$B$4")
        for row in (2, 3, 4):
            sheet.write_formula(f"C{row}", f"=SUM(B$2:B{row})")
        other = book.add_worksheet("Other")
        other.write_column("A1", ["=MAX(Data!B2:B4)", "=SUM(Sales)", "=SUMPRODUCT(Data!B2:B4,D1:D3)"])

    edited = edit(build([*MONTHS, TOTAL], more), op("insert_rows", at=5), april(5))
    assert column(edited.data, "A1:A2", sheet="Other") == [40, 100] and formula(edited.data, "C4") == "=SUM(B$2:B4)"
    assert re.findall(rb"\$(\d)</c:f>", parts(edited.data)["xl/charts/chart1.xml"]) == [b"5", b"5"]
    assert "Other!A3 (=SUMPRODUCT(Data!B2:B4,D1:D3)) misses" in edited.summary


@pytest.mark.parametrize("heading", ["Sales", 2026])
def test_a_row_under_the_heading_is_counted_however_long_the_list(heading):
    data = build([["Month", heading], *[["Jan", 2]] * 30, ["Total", ("=SUM(B2:B31)", 60)]])
    edited = edit(data, op("insert_rows", at=2), op("insert_rows", at=2), april(2))
    assert column(edited.data, "B34:B34") == [100] and "just outside" not in edited.summary


@pytest.mark.parametrize("totals", [False, True])
def test_a_chart_takes_in_a_new_first_row_of_its_table(totals):
    edited = edit(table(totals), op("insert_rows", at=2), april(2))
    assert b"$B$2:$B$5" in parts(edited.data)["xl/charts/chart1.xml"]


@pytest.mark.parametrize("written", ["=SUM(B3:B5)", "=B6"])
def test_a_summary_under_the_heading_is_not_counted(written):
    edited = edit(build([*MONTHS, TOTAL]), op("insert_rows", at=2), op("formula", range="B2", formula=written))
    assert column(edited.data, "B2:B6") == [60, 10, 20, 30, 60]


def test_a_new_heading_is_not_counted():
    data = build([*MONTHS[1:], ["Total", ("=SUM(B1:B3)", 60)]])
    edited = edit(data, op("insert_rows", at=1), op("set", at="B1", values=[[2026]]))
    assert column(edited.data, "B5:B5") == [60]


@pytest.mark.parametrize("row", [2, 3, 5, None])
def test_a_total_that_adds_cell_by_cell_counts_a_new_row(row):
    data = build([*MONTHS, *[[]] * (not row), ["Total", ("=B2+B3+B4", 60)]])
    edits = [op("insert_rows", at=row), april(row)] if row else [april(5)]
    assert column(edit(data, *edits).data, "B6:B6") == [100]


def test_an_addition_that_may_be_no_list_is_pointed_out_and_kept():
    data = build([*MONTHS, TOTAL, ["Tax", ("=B5/10", 6)], ["Due", ("=B5+B6", 66)]])
    edited = edit(data, op("insert_rows", at=6), op("set", at="A6", values=[["Rate", 0.1]]))
    assert formula(edited.data, "B8") == "=B5+B7" and "one by one" in edited.summary


def test_a_column_before_the_totals_is_counted():
    before = build([[name, 1, 2, (f"=SUM(B{row}:C{row})", 3)] for row, name in enumerate("ab", 1)])
    after = edit(before, op("insert_columns", at="D"), op("set", at="D1", values=[[10], [20]])).data
    assert column(after, "E1:E2") == [13, 23]


@pytest.mark.parametrize("reader", ["=COUNTIF($B$1:$B$2,1)", "=SUM(A1:B2)", "=SUM(INDEX(A1:B1,1,2))", "=A1+B1"])
def test_a_formula_that_is_no_total_of_its_row_does_not_take_in_a_new_column(reader):
    assert formula(edit(build([[1, 2, (reader, 1)], [3, 4]]), op("insert_columns", at="C")).data, "D1") == reader


def test_a_total_above_its_list_and_one_of_a_single_entry_count_a_new_row():
    above = edit(build([["Total", ("=SUM(B2:B4)", 60)], *MONTHS[1:]]), op("insert_rows", at=2), april(2)).data
    single = edit(build([*MONTHS[:2], ["Total", ("=SUM(B2)", 10)]]), op("insert_rows", at=3), april(3)).data
    assert (formula(above, "B1"), formula(single, "B4")) == ("=SUM(B2:B5)", "=SUM(B2:B3)")


@pytest.mark.parametrize(
    ("written", "total"),
    [("=ROUND(AVERAGE(B2:B4),1)", 60), ("=B2+B3+B4", 60), ("=B6/3", 60), ("=SUM(B2:B4)*10%", 66), ("=B2+B3", 90)],
)
def test_a_summary_under_a_list_is_not_counted_in_its_total_but_a_charge_is(written, total):
    inserted = edit(build([*MONTHS, TOTAL]), op("insert_rows", at=5)).data
    for before in (inserted, build([*MONTHS, [], TOTAL])):
        assert column(edit(before, op("formula", range="B5", formula=written)).data, "B6:B6") == [total]


@pytest.mark.parametrize("rate", [0.1, None])
def test_a_row_that_a_total_already_left_out_stays_out(rate):
    edited = edit(build([*MONTHS, ["Rate", rate], TOTAL]), op("set", at="B5", values=[[0.2]]))
    assert formula(edited.data, "B6") == "=SUM(B2:B4)" and ("just outside" in edited.summary) == (rate is None)


def test_a_row_under_the_total_or_in_the_next_list_is_not_counted():
    before = build([*MONTHS, TOTAL, ["Jan", 1], ["Feb", 2], ["All", ("=SUM(B2:B4,B6:B7)", 63)]])
    after = edit(before, op("insert_rows", at=6), op("insert_rows", at=9)).data
    assert (formula(after, "B5"), formula(after, "B10")) == ("=SUM(B2:B4)", "=SUM(B2:B4,B7:B9)")


@pytest.mark.parametrize(
    ("totals", "edits"),
    [(False, [april(5)]), (False, [op("copy", range="A4:B4", to="A5")]), (True, [op("insert_rows", at=5), april(5)])],
)
def test_a_chart_grows_with_its_table(totals, edits):
    chart = parts(edit(table(totals), *edits).data)["xl/charts/chart1.xml"]
    assert b"$A$2:$A$5" in chart and b"$B$2:$B$5" in chart


def test_a_tables_drop_down_reaches_its_new_rows():
    def add(book, sheet):
        sheet.add_table("A1:B4", {"columns": [{"header": "Month"}, {"header": "Sales"}]})
        sheet.data_validation("A2:A4", {"validate": "list", "source": ["Jan", "Feb", "Mar"]})

    assert 'forbids Data!A5 "Apr", Data!A6 "Apr"' in edit(build(MONTHS, add), april(5), april(6)).summary


@pytest.mark.parametrize(
    ("change", "definition"),
    [
        (op("formula", range="B5", formula="=AVERAGE(B2:B4)"), '="custom"><totalsRowFormula>AVERAGE(B2:B4)<'),
        (op("formula", range="B5", formula="=SUBTOTAL(104,T[Sales])"), 'totalsRowFunction="max"/>'),
        (op("set", at="B5", values=[["合计"]]), 'name="Sales" totalsRowLabel="合计"/>'),
        (op("set", at="B5", values=[[7]]), "<totalsRowFormula>7<"),
        (op("clear", range="B5"), 'name="Sales"/>'),
    ],
)
def test_a_totals_row_and_its_definition_agree(change, definition):
    edited = edit(table(True), change, validate="AVERAGE" in definition)
    assert definition in parts(edited.data)["xl/tables/table1.xml"].decode()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (op("copy", range="F1:G1", to="A3"), "merged"),
        (op("copy", range="F3:F4", to="B2"), "array formula"),
        (op("set", at="B1", values=[["📊" * 128]]), "255"),
        (op("add_sheet", name="📊" + "x" * 30), "31"),
        (op("highlight", range="A2:A4", formula='=OR(A2={"a","b"})', bold=True), "array constant"),
    ],
)
def test_what_excel_would_repair_is_refused(change, reason):
    with pytest.raises(DocumentError, match=reason):
        edit(table(True), change)


def test_a_highlight_spells_out_a_table_and_reads_another_sheet_in_the_newer_form():
    rules = [op("highlight", range="A2:B4", formula=f, bold=True) for f in ("=[@Sales]>MIN(T[Sales])", "=B2>Aims!$A$1")]
    edited = edit(table(True), op("add_sheet", name="Aims"), *rules, op("insert_rows", at=1), validate=True)
    xml = parts(edited.data)[SHEET].decode()
    assert re.findall("<formula>(.*?)<", xml) == ["$B3&gt;MIN($B$3:$B$5)"]
    assert "<xm:f>B3&gt;Aims!$A$1<" in xml and "<xm:sqref>A3:B5<" in xml


def test_the_calculation_chain_goes_with_a_deleted_sheet():
    package = Package(build([[("=1+1", 2)]], lambda book, _: book.add_worksheet("Other")))
    package.relate("xl/workbook.xml", "calcChain", package.add("xl/calcChain.xml", b"<calcChain/>", None))
    assert "xl/calcChain.xml" not in parts(edit(package.save({}), op("delete_sheet", sheet="Data")).data)


@pytest.mark.parametrize(
    ("change", "allowed", "asks"),
    [
        (op("set", at="B2", values=[[1]]), {}, True),
        (op("set", at="B2", values=[[10]]), {}, False),
        (op("set", at="F9", values=[[1]]), {}, True),
        (op("set", at="B3", values=[[1]]), {}, False),
        (op("set", at="B4", values=[[1]]), {}, False),
        (op("copy", range="B3", to="B2"), {"format_cells": True}, True),
        (op("clear", range="A2"), {}, True),
        (op("calculate"), {}, False),
        (op("format", range="B2", bold=True), {}, True),
        (op("format", range="B2", bold=True), {"format_cells": True}, False),
        (op("insert_rows", at=3), {}, True),
        (op("insert_rows", at=3), {"insert_rows": True}, False),
        (op("delete_rows", rows=2), {"delete_rows": True}, True),
        (op("sort", range="A2:B4", by="A"), {"sort": True}, True),
        (op("widths", columns="A"), {"format_columns": True}, False),
        (op("chart", kind="pie", data="A1:B4", at="E1"), {}, True),
        (op("add_sheet", name="New"), {}, False),
    ],
)
def test_only_what_a_sheets_protection_forbids_is_asked_about(change, allowed, asks):
    def protect(book, sheet):
        sheet.protect("secret", allowed)
        sheet.write("B3", 20, book.add_format({"locked": False}))
        sheet.unprotect_range("B4")

    assert bool(edit(build([*MONTHS, TOTAL], protect), change).question) == asks


def test_a_protected_list_of_sheets_and_a_signature_are_asked_about():
    lock = '<workbookProtection lockStructure="1"/><bookViews>'
    locked = repacked(build(MONTHS), "xl/workbook.xml", lambda xml: xml.replace("<bookViews>", lock))
    assert "list of sheets" in edit(locked, op("rename_sheet", name="New")).question
    assert not edit(locked, april(5)).question
    package = Package(build(MONTHS))
    package.relate("", "origin", package.add("_xmlsignatures/origin.sigs", b"", None))
    assert "signature" in edit(package.save({}), april(5)).question


def test_a_sum_over_figures_kept_as_text_is_pointed_out():
    before = build([["code", "amount"], ["001", 10], ["002", "1,200"], ["003", 30]])
    assert (
        'numbers: Data!B3 "1,200".' in edit(before, op("formula", range="D1", formula='=SUMIF(A:A,"001",B:B)')).summary
    )
    assert "looks like" not in edit(before, op("formula", range="D1", formula="=SUM(B2,B4)")).summary
    assert 'Data!B2 "15"' in edit(build([*MONTHS, TOTAL]), op("set", at="B2", values=[["15"]])).summary


@pytest.mark.parametrize("source", [["Jan", "Feb", "Mar"], "=$A$2:$A$4", "=Months", '=INDIRECT("Months")'])
def test_a_value_that_a_drop_down_forbids_is_pointed_out(source):
    def offer(book, sheet):
        book.define_name("Months", "=Data!$A$2:$A$4")
        sheet.data_validation("D1:D9", {"validate": "list", "source": source})

    summary = edit(build(MONTHS, offer), op("set", at="D1", values=[["Feb", "x"], ["May"]])).summary
    assert 'forbids Data!D2 "May". It offers: Jan, Feb, Mar.' in summary


def test_a_copy_that_breaks_a_reference_says_so():
    assert "#REF!: Data!A1 (=SUM(#REF!))" in edit(build([*MONTHS, TOTAL]), op("copy", range="B5", to="A1")).summary


def test_the_default_sheet_is_the_first_visible_one():
    def hide(book, sheet):
        book.add_worksheet("Shown").activate()
        sheet.hide()

    assert grid(edit(build((), hide), april(1)).data, "A1:A1", "Shown") == [["Apr"]]


def test_a_whole_column_ends_with_its_data():
    before = build([[1], [2]], lambda book, sheet: sheet.write_blank("A900", None, book.add_format({"bold": True})))
    after = edit(before, op("formula", range="B:B", formula="=A1*2"), op("format", range="A:A", italic=True)).data
    assert column(after, "B1:B3") == [2, 4, None] and opened(after)["Data"]["A900"].font.i


@pytest.mark.parametrize("seed", range(8))
def test_rows_deleted_one_edit_at_a_time_go_as_they_would_in_turn(seed):
    chance, left = random.Random(seed), list(range(1, 41))
    before, edits = build([[n] for n in left]), []
    for _ in range(6):
        rows = chance.sample(range(1, 25), 2)
        edits.append(op("delete_rows", rows=rows))
        left = [n for row, n in enumerate(left, 1) if row not in rows]
    assert column(edit(before, *edits).data, "A1:A29") == [*left, None]


def test_filling_gives_what_moving_each_reference_does():
    chance = random.Random(1)
    for _ in range(500):
        a, b, c, d = (chance.choice(["", "$"]) + chance.choice(sides) for sides in ("ABF", "ABF", "127", "127"))
        text, step = f"{a}{c}:{b}{d}+'a{{'!{a}:{b}+{c}:{d}*{b}{c}&{{1}}", [chance.randint(-3, 8) for _ in "yx"]
        moved = (t.pointing_at(t.reference.copied(*step)) if t.reference else t for t in tokenizer.tokens(text))
        assert [t.reference for t in tokenizer.tokens(tokenizer.copied(text, *step))] == [t.reference for t in moved]


def test_many_edits_of_cells_walk_the_sheet_no_more_than_one_does(monkeypatch):
    seen, real = [], Sheet.formulas
    monkeypatch.setattr(Sheet, "formulas", lambda *given: (seen.append(one) or one for one in real(*given)))
    before = build([[n, n, (f"=A{n}", n)] for n in range(1, 2001)])

    def count(rows):
        seen.clear()
        edit(before, *(op("set", at=f"B{row}", values=[[0]]) for row in rows))
        return len(seen)

    assert count(range(1, 2000, 100)) < 2 * count([1])


@pytest.mark.parametrize("seed", range(6))
def test_many_insertions_in_one_call_give_what_they_give_one_by_one(seed):
    chance = random.Random(seed)
    kinds = ["=B{0}*$B$1", "=SUM(B{0}:B{0})*Rates!$A$1", "=B{0}+B{1}", "=B{0}*ROW()", "=B${0}", "=B{0}*Rates!A{0}"]
    rows = [["x", row, (chance.choice(kinds).format(row, row - 1), 0)] for row in range(2, 20)]
    data = build([["Rate", 2], *rows, ["Total", ("=SUM(B2:B19)", 189)]], lambda book, _: book.add_worksheet("Rates"))
    edits = []
    for _ in range(5):
        edits.append(op("insert_rows", at=(row := chance.randint(2, 20)), count=chance.randint(1, 2)))
        edits += chance.choice(
            [[], [april(row)], [april(row + 3)], [op("formula", range=f"D{row + 2}", formula="=C9")]]
        )
    one_by_one = functools.reduce(lambda data, one: edit(data, one).data, edits, data)
    assert grid(edit(data, *edits).data, "A1:D32", values=False) == grid(one_by_one, "A1:D32", values=False)


def test_many_insertions_do_not_each_rewrite_every_formula(monkeypatch):
    rewritten, seen = tokenizer.rewritten, []
    monkeypatch.setattr(tokenizer, "rewritten", lambda text, change: seen.append(text) or rewritten(text, change))
    data = build([[row, (f"=A{row}+A{max(row - 1, 1)}", 1)] for row in range(1, 201)])
    edited = edit(data, *(op("insert_rows", at=row) for row in range(200, 0, -4)))
    assert formula(edited.data, "B250") == "=A250+A248" and len(seen) < 2000


def test_references_follow_a_series_of_renames_that_swaps_two_names():
    def more(book, sheet):
        book.add_worksheet("Other").write("A1", 5)

    steps = ("Data", "Spare"), ("Other", "Data"), ("Spare", "Other")
    renames = (op("rename_sheet", sheet=old, name=new) for old, new in steps)
    before = build([[7, ("=Data!A1-Other!A1", 2)]], more)
    result = edit(before, *renames, op("set", sheet="Data", at="A1", values=[[1]]), validate=False)
    assert b"<f>Other!A1-Data!A1</f><v>6</v>" in parts(result.data)["xl/worksheets/sheet1.xml"]
