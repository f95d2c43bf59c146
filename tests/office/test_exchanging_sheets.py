"""Bringing sheets in from other workbooks, splitting a list into files, and saving one sheet."""

import io
import random

import pytest

from buddy import office
from buddy.office.errors import DocumentError
from tests.office.edited_files import picture
from tests.support.validator import assert_valid
from tests.support.workbooks import build, edit, grid, op, opened, parts

SPLIT = op("split", by="Team", to="out/{value}.xlsx")
SMALL = build([["Name", "Team"], ["Ann", "IT"], ["Bo", "HR"]])


def payroll(people):
    """Return a list of these names, teams and wages, with copies of them wherever a workbook can keep one."""
    last = len(people) + 2

    def furnish(book, sheet):
        money, teams = book.add_format({"num_format": "#,##0.00", "bg_color": "yellow"}), {one[1] for one in people}
        total = sum(one[2] for one in people)
        sheet.merge_range("A1:E1", "Payroll 2026-03", book.add_format({"bold": True}))
        sheet.write_row("A2", ["Name", "Team", "Pay", "Tax", "Share"])
        for row, (name, team, pay) in enumerate(people, 3):
            sheet.write_url(f"A{row}", f"mailto:{name}@example.com", string=name)
            sheet.write(f"B{row}", team)
            sheet.write(f"C{row}", pay, money)
            sheet.write_formula(f"D{row}", f"=C{row}*2", money, pay * 2)
            sheet.write_formula(f"E{row}", f"=RANK(C{row},C$3:C${last})", None, row)
            sheet.write_comment(f"B{row}", f"about {name}", {"author": name})
            sheet.insert_image(f"F{row}", "a.png", {"image_data": io.BytesIO(picture(row, 9))})
            sheet.write(f"H{row}", people[-1][0])
        sheet.write_row(last, 0, ["Total", None, total])
        sheet.write_formula(last, 3, f"=SUM(D3:D{last})", None, total * 2)
        sheet.write_column(last + 2, 0, ["Signed by the clerk", f"Ask {people[0][0]}", f"In all {total}"])
        sheet.autofilter(f"A2:E{last}")
        sheet.filter_column_list("B", sorted(teams))
        sheet.data_validation(f"B3:B{last}", {"validate": "list", "source": sorted(teams)})
        sheet.conditional_format(f"C3:C{last}", {"type": "cell", "criteria": ">", "value": 5, "format": money})
        sheet.set_column("A:A", 21)
        sheet.set_footer(f"&L{people[1][1]}")
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": f"=Data!$C$3:$C${last}", "categories": f"=Data!$A$3:$A${last}"})
        sheet.insert_chart("A30", chart)
        book.add_worksheet(people[0][1]).write_row("A1", people[0])
        book.define_name(people[1][0], "=Data!$C$4")

    return build((), furnish)


@pytest.mark.parametrize("seed", range(3))
def test_each_part_has_its_own_rows_and_no_byte_of_the_others(seed):
    chance = random.Random(seed)
    people = [(f"person{n}x", f"team{chance.randrange(3)}x", chance.randrange(10**6, 10**7)) for n in range(9)]
    edited = edit(payroll(people), SPLIT, validate=False)
    assert edited.untouched and len(edited.files) == len({team for _, team, _ in people})
    for path, data in edited.files.items():
        own = [one for one in people if one[1] in path]
        others = {str(value) for one in people if one not in own for value in one} | {str(sum(p[2] for p in people))}
        everything = b"".join(parts(data).values())
        assert not [text for text in others if text.encode() in everything]
        total = sum(pay for _, _, pay in own)
        assert grid(data, f"A3:D{len(own) + 3}") == [
            *([*one, one[2] * 2] for one in own),
            ["Total", None, total, 2 * total],
        ]
        sheet = opened(data)["Data"]
        assert (sheet["A1"].value, sheet["D3"].value, sheet["C3"].number_format) == (
            "Payroll 2026-03",
            "=C3*2",
            "#,##0.00",
        )
        assert sheet["B3"].comment.text == f"about {own[0][0]}" and len(sheet._images) == len(own)
        assert b"Signed by the clerk" in everything and sheet.conditional_formatting and sheet["A1"].font.bold
        assert len([name for name in parts(data) if "media" in name]) == len(own)
    if not seed:
        assert_valid(data)


def test_merged_values_subtotals_and_odd_names_are_split_rightly():
    rows = [["Team", "Pay"], ["../a", 1], [None, 2], ["小计", ("=SUM(B2:B3)", 3)], ["CON", 4], [None, 8], ["con", 16]]
    data = build(rows, lambda _, sheet: sheet.merge_range("A2:A3", "../a"))
    files = edit(data, SPLIT, validate=False).files
    assert {path: [row[1] for row in opened(part).active.values][1:] for path, part in files.items()} == {
        "out/_a.xlsx": [1, 2],
        "out/_CON.xlsx": [4, 16],
        "out/(blank).xlsx": [8],
    }


def test_a_table_is_split_with_its_totals_row():
    columns = [{"header": "Team"}, {"header": "Pay", "total_function": "sum", "total_value": 111}]
    table = {"data": [["a", 1], ["b", 10], ["a", 100]], "columns": columns, "total_row": True}
    files = edit(build((), lambda _, sheet: sheet.add_table("A1:B5", table)), SPLIT, validate=False).files
    assert len(files) == 2 and grid(files["out/a.xlsx"], "B2:B4") == [[1], [100], [101]]
    assert opened(files["out/b.xlsx"])["Data"].tables["Table1"].ref == "A1:B3"


async def test_a_split_is_previewed_and_undone_and_leaves_its_source_alone(rig):
    rig.write("a.xlsx", SMALL)
    await rig.start(mode="careful")
    await rig.use("read_file", path="a.xlsx")
    asked = await rig.use("edit_document", path="a.xlsx", edits=[SPLIT])
    assert "out/IT.xlsx" in asked.diff and "out/HR.xlsx" in asked.diff and not (rig.work / "out").exists()
    await rig.decide(asked)
    assert grid((rig.work / "out/HR.xlsx").read_bytes(), "A2:B2") == [["Bo", "HR"]]
    await rig.command("/undo")
    assert [path.name for path in rig.work.rglob("*.xlsx")] == ["a.xlsx"] and (
        rig.work / "a.xlsx"
    ).read_bytes() == SMALL


async def test_a_split_writes_nothing_if_one_file_is_denied_is_there_or_fails(rig):
    rig.write("a.xlsx", SMALL)
    rig.write("there/HR.xlsx", SMALL)
    rig.configure(permissions={"deny": ["write_file(out/HR.xlsx)"]})
    await rig.use("read_file", path="a.xlsx")
    assert (await rig.use("edit_document", path="a.xlsx", edits=[SPLIT])).error == "denied"
    again = [SPLIT | {"to": "there/{value}.xlsx"}]
    assert "not read it" in (await rig.use("edit_document", path="a.xlsx", edits=again)).content
    rig.write("blocked/HR", "a file where a folder is needed")
    assert (await rig.use("edit_document", path="a.xlsx", edits=[SPLIT | {"to": "blocked/{value}/a.xlsx"}])).error
    assert not list(rig.work.rglob("IT.xlsx")) and not (rig.work / "blocked/IT/a.xlsx").exists()
    await rig.use("read_file", path="there/HR.xlsx")
    assert "will be replaced" in str(await rig.use("edit_document", path="a.xlsx", edits=again))


def branch():
    def furnish(book, sheet):
        rates = book.add_worksheet("Rates")
        rates.write_column("A1", [2, 3])
        book.define_name("Rate", "=Rates!$A$1")
        sheet.add_table("A1:B3", {"name": "Sales", "columns": [{"header": "Item"}, {"header": "Units"}]})
        sheet.write_rich_string("A2", book.add_format({"bold": True}), "pe", "ar")
        sheet.write_formula("D1", "=SUM(Sales[Units])", book.add_format({"num_format": "0.000", "italic": True}), 7)
        sheet.write_formula("D2", "=Data!B2*Rate", None, 6)
        sheet.write_formula("D3", '=WEBSERVICE("http://127.0.0.1:1")', None, "fetched")
        sheet.write_url("D4", "external:run.exe", string="run")
        sheet.data_validation("E1", {"validate": "list", "source": "=Rates!$A$1:$A$2"})
        sheet.insert_button("F1", {"macro": "Steal"})
        sheet.write_comment("A1", "a note")
        chart = book.add_chart({"type": "line"})
        chart.add_series({"values": "=Data!$B$2:$B$3"})
        chart.add_series({"values": "=Rates!$A$1:$A$2", "name": "=Rates!$A$1"})
        sheet.insert_chart("A9", chart)

    return build([[], ["pear", 3], ["fig", 4]], furnish)


def test_appended_sheets_keep_their_formats_and_formulas_under_free_names():
    data = branch()
    edited = office.edit("xlsx", data, [op("append", path="in/north.xlsx")], {"in/north.xlsx": data})
    assert_valid(edited.data, like=data)
    sheet = opened(edited.data)["north Data"]
    assert [sheet[at].value for at in ("D1", "D2", "D3")] == [
        "=SUM(Sales_2[Units])",
        "='north Data'!B2*Rate",
        "fetched",
    ]
    assert sheet.defined_names["Rate"].value == "'north Rates'!$A$1" and sheet["A1"].comment.text == "a note"
    assert sheet["D1"].font.italic and sheet["D1"].number_format == "0.000" and len(sheet._charts) == 1
    after = edit(edited.data, op("set", sheet="north Rates", at="A1", values=[[5]]), validate=False).data
    assert grid(after, "D1:D2", "north Data") == [[7], [15]] and grid(after, "D2:D2") == [[6]]


def test_a_sheet_is_saved_alone_with_nothing_that_runs_or_reads_elsewhere():
    edited = edit(branch(), op("export", to="one.xlsx"), op("export", to="one.csv"), validate=False)
    data = edited.files["one.xlsx"]
    assert_valid(data, like=branch())
    everything = b"".join(parts(data).values())
    assert not [word for word in (b"Rates", b"WEBSERVICE", b"run.exe", b"Steal") if word in everything]
    assert opened(data)["Data"]["D2"].value == 6 and b'"2,3"' in everything and "became values" in edited.summary
    assert edited.files["one.csv"].decode("utf-8-sig").splitlines()[:2] == ["Item,Units,,7", "pear,3,,6"]


def test_a_csv_file_is_appended_under_its_name():
    edited = office.edit(
        "xlsx", SMALL, [op("append", path="三月.csv")], {"三月.csv": "姓名,金额\n张三,5".encode("gbk")}
    )
    assert grid(edited.data, "A2:B2", "三月") == [["张三", 5]]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (SPLIT | {"to": "a.xlsx"}, "must hold"),
        (SPLIT | {"by": "Dept"}, "No column"),
        (op("export", to="a.doc"), "must end"),
    ],
)
def test_a_wrong_output_is_refused(change, reason):
    with pytest.raises(DocumentError, match=reason):
        edit(SMALL, change)
