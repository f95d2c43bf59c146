"""How the texts of a CSV become numbers."""

import csv
import datetime
import io
import random

import pytest

from buddy.toolkit.tool import ToolError
from buddy.tools.documents.excel import table, writer
from tests.support.validator import assert_valid
from tests.support.workbooks import build, opened


def as_csv(*columns, delimiter=";"):
    text = io.StringIO()
    rows = [["Name", *["Amount"] * len(columns)], *(["x", *cells] for cells in zip(*columns, strict=True))]
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def read(*columns, delimiter=";", decimal=None):
    return [row[1] for row in table.csv_rows(as_csv(*columns, delimiter=delimiter), decimal).unpack()[1:]]


@pytest.mark.parametrize(
    "texts, values",
    [
        (["4,313.48", "(1,379.45)", "20.00-", "−3", " 7 ", "+2", "n/a"], [4313.48, -1379.45, -20, -3, 7, 2, "n/a"]),
        (["1.234,50", "1.200", "950"], [1234.5, 1200, 950]),
        (["1.200", "0.125"], [1.2, 0.125]),
        (["180 116", "9", "1\u202f000,5"], [180116, 9, 1000.5]),
        (["１２３４．５", "（５）", "１２％"], [1234.5, -5, 0.12]),
        (["12,50 €", "-€3", "1.000 EUR"], [12.5, -3, 1000]),
        (["¥80", "1,200.5元", "￥(3)"], [80, 1200.5, -3]),
        (["1'234.5", "1,23,456.00"], [1234.5, 123456]),
    ],
)
def test_figures_are_read_as_people_write_them(texts, values):
    assert read(texts) == values


@pytest.mark.parametrize(
    "texts",
    [
        ["$5", "€4", "12"],
        ["1.5", "2,5", "3"],
        ["007", "123"],
        ["138 0013 8000", "612 345"],
        ["612 345 678", "699 000 111"],
        ["+8613800138000", "13800138000"],
        ["(1)", "(2)"],
        ["01.02.2024", "192.168.1.1", "(5", "1-2"],
    ],
)
def test_codes_and_columns_of_mixed_kinds_stay_text(texts):
    assert read(texts) == texts


def test_a_row_that_numbers_the_columns_is_not_negative():
    assert read(["(1)", "5", "(1)"], ["(2)", "6", "7"]) == ["(1)", 5, -1]


@pytest.mark.parametrize("delimiter", ";\t,")
def test_a_figure_that_the_file_does_not_settle_is_an_error_that_names_its_cell(delimiter):
    texts = ["950", "1.200", "2.500"]
    with pytest.raises(ToolError, match=r'B3 is 1\.200, which may be 1\.2 or 1200.*decimal=","'):
        read(texts, delimiter=delimiter)
    assert read(texts, delimiter=delimiter, decimal=",") == [950, 1200, 2500]
    assert read(texts, delimiter=delimiter, decimal=".") == [950, 1.2, 2.5]


def test_the_rest_of_the_file_may_settle_a_column():
    assert read(["1.200"], ["12,50"]) == read(["1,200"], ["12.50"]) == [1200]
    assert read(["1,200"], ["销售"], delimiter="\t") == read(["1,200"], delimiter=",") == [1200]
    assert read(["1.125", "3"], delimiter=",") == [1.125, 3]


def test_any_amount_survives_any_countrys_way_of_writing_it():
    chance = random.Random(3)
    for _ in range(200):
        marks = str.maketrans(",.", chance.choice([",.", ".,", " ,", "'.", "\xa0."]))
        negative = chance.choice(["-{}", "({})", "{}-"])
        cents = [chance.randint(-(10 ** chance.randint(1, 11)), 10**6) for _ in range(5)]
        texts = [(negative if n < 0 else "{}").format(f"{abs(n) / 100:,.2f}".translate(marks)) for n in cents]
        assert read(texts) == [n / 100 for n in cents]


def test_a_new_workbook_displays_a_figure_as_it_was_written():
    assert_valid(data := writer.write("Title\n" + as_csv(["(1,379.45)", "20.00-", "5 元"], delimiter=",")))
    sheet = opened(data).active
    assert [(cell.value, cell.number_format) for cell in sheet["B"][2:]] == [
        (-1379.45, "#,##0.00;(#,##0.00)"),
        (-20, "0.00;0.00-"),
        (5, '0" 元"'),
    ]


async def test_a_script_gives_the_decimal_mark_and_is_told_of_formulas_with_no_result(rig):
    rig.write("a.csv", as_csv(["1.200", "950"]))
    rig.write("a.xlsx", build([[1, ("=A1+1", ""), ("=NOSUCH(A1)", "")]]))
    shown = (await rig.use("script", code='print(read_table("a.csv", decimal=",")[1], read_table("a.xlsx"))')).content
    assert "['x', 1200] [[1, 2, '#NO RESULT']]" in shown and "formulas in C1 have no result" in shown


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2026/1/5", datetime.date(2026, 1, 5)),
        ("2026/01/05 9:30", datetime.datetime(2026, 1, 5, 9, 30)),
        (" 2026-01-05", datetime.date(2026, 1, 5)),
        ("2026/13/5", "2026/13/5"),
        ("1/5/2026", "1/5/2026"),
    ],
)
def test_a_date_with_its_year_first_is_typed(text, value):
    assert table.csv_rows(f"name,day\nAnn,{text}\n").unpack()[1] == ["Ann", value]
