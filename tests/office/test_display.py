"""Values as their cells display them, and reading a workbook's formats."""

import datetime
import random

import pytest

from buddy.office.types import View
from buddy.office.xlsx.display import displayed
from buddy.office.xlsx.labels import without_labels
from tests.support.workbooks import build, edit, op, read

MONEY = '_ "¥"* #,##0.00_ ;_ "¥"* \\-#,##0.00_ ;_ "¥"* "-"??_ ;_ @_ '


@pytest.mark.parametrize(
    ("value", "code", "expected"),
    [
        *[(1234.5, "#,##0.00", "1,234.50"), (2.675, "0.00", "2.68"), (-0.001, "0.00", "0.00"), (0.5, "#.##", ".5")],
        *[(-5, "#,##0_);[Red](#,##0)", "(5)"), (0, MONEY, "¥-"), (-1234, MONEY, "¥-1,234.00"), (7, "000", "007")],
        *[(0.1234, "0.0%", "12.3%"), (1234567, '0.0,,"M"', "1.2M"), (123456, '0!.0,"万"', "12.3万"), (5, ";;;", "")],
        *[(13812345678, "000-0000-0000", "138-1234-5678"), (12345, "0.00E+00", "1.23E+04"), (1.5, "# ?/?", "1 1/2")],
        *[(1 / 3, "General", "0.333333333"), (1.2e15, "General", "1.2E+15"), (-100, "General", "-100"), (3, "@", "3")],
        *[(50, '[>99]"high";[>9]"mid";0', "mid"), (9.5, "[$€-407]0.00", "€9.50"), ("a", '@"!"', "a!")],
        *[(46082, 'yyyy"年"m"月"d"日" aaaa', "2026年3月1日 星期日"), (46082, "ddd, d mmm yy", "Sun, 1 Mar 26")],
        *[(0.7549, "h:mm AM/PM", "6:07 PM"), (1.5, "[h]:mm", "36:00"), (0.001, "mm:ss.0", "01:26.4")],
        *[
            (datetime.datetime(2026, 3, 1, 9, 5), "mm/dd hh:mm", "03/01 09:05"),
            (-1, "yyyy", "###"),
            (True, "0", "TRUE"),
        ],
    ],
)
def test_a_value_is_displayed_as_in_excel(value, code, expected):
    assert displayed(value, code) == expected


def test_no_format_fails():
    chance = random.Random(0)
    pieces = [*'0#?.,%;/@ymdhsa"[]\\_*!-E+ ', "[h]", "[>5]", "AM/PM", "General", "E+", ".00", "/8"]
    for _ in range(3000):
        code = "".join(chance.choices(pieces, k=chance.randint(0, 7)))
        assert isinstance(displayed(chance.choice([0, -1.5, 46082.7, 1e300, 1e-300, "x"]), code), str)


def test_a_reading_of_formats_groups_looks_and_gives_the_set_up():
    data = edit(
        build([["Team", "Cost"], *(["IT", 1234.567] for _ in range(99))]),
        op("format", range="A1:B1", bold=True, fill="#FFFF00"),
        op("format", range="B2:B100", number_format="#,##0.0"),
        op("widths", columns="B", width=4),
        op("filter", range="A:B", show={"Team": "IT"}),
        op("validation", range="B2:B9", min=0),
        op("page", orientation="landscape", title_rows=1),
        op("chart", kind="pie", data="A1:B3", at="D2"),
        validate=False,
    ).data
    text = read(data, View(formats=True))
    for expected in (
        *('[2],IT,"1,234.6"', "[Look: bold, fill yellow #FFFF00 in A1:B1]", "number_format #,##0.0 in B2:B100]"),
        *(
            "B 4,",
            "A4, landscape",
            "title_rows 1:1",
            "A1:B100; A shows IT",
            "B2:B9 allows decimal",
            "D2: number 1, pie",
        ),
        "too narrow for the number in Data!B2",
    ):
        assert expected in text
    assert "[" not in without_labels(text)
