"""A formula with many results spills, as in current versions of Excel."""

import re
from functools import partial

import pytest

from buddy.office.errors import DocumentError
from tests.support import workbooks
from tests.support.workbooks import build, column, grid, op, parts, read

edit = partial(workbooks.edit, validate=False)
ROWS = [["a", 1], ["b", 2], ["c", 3], ["d", 4]]
LARGE = op("formula", range="D1", formula="=FILTER(B1:B4,B1:B4>2)")
TOTALS = op("formula", range="F1", formula="=SUM(D1#)"), op("formula", range="F2", formula="=SUM(D1:D9)")


def anchor(data, place="D1"):
    return re.search(rf'<c r="{place}".*?</c>', parts(data)["xl/worksheets/sheet1.xml"].decode())[0]


def test_a_spill_is_saved_as_a_dynamic_array_and_read_by_other_formulas():
    edited = workbooks.edit(build(ROWS), LARGE, *TOTALS)
    assert column(edited.data, "D1:D3") == [3, 4, None] and column(edited.data, "F1:F2") == [7, 7]
    assert 'cm="1"><f t="array" ref="D1:D2">' in anchor(edited.data) and "spills over D1:D2" in edited.summary
    assert "=FILTER(B1:B4,B1:B4>2) spills over D1:D2" in read(edited.data)
    assert b'fDynamic="1"' in parts(edited.data)["xl/metadata.xml"]


@pytest.mark.parametrize(
    ("change", "values"),
    [
        (op("set", at="B1", values=[[9]]), [9, 3, 4, None]),
        (op("set", at="B3", values=[[0]]), [4, None, None, None]),
        (op("insert_rows", at=2), [3, 4, None, None]),
        (op("delete_rows", rows=2), [3, 4, None, None]),
        (op("formula", range="D1", formula="=SORT(B1:B4,,-1)"), [4, 3, 2, 1]),
        (op("formula", range="D1", formula="=B1"), [1, None, None, None]),
    ],
)
def test_a_spill_and_its_readers_follow_later_edits(change, values):
    data = edit(edit(build(ROWS), LARGE, TOTALS[0], op("formula", range="G1", formula="=SUM(D:D)")).data, change).data
    assert column(data, "D1:D4") == values and grid(data, "F1:G1") == [[sum(filter(None, values))] * 2]


def test_clearing_the_formula_clears_its_spill():
    assert column(edit(edit(build(ROWS), LARGE).data, op("clear", range="D1")).data, "D1:D2") == [None, None]


def test_a_blocked_spill_overwrites_nothing_and_spills_once_there_is_room():
    blocked = edit(edit(build(ROWS), LARGE, *TOTALS).data, op("set", at="D2", values=[["mine"]]))
    assert "Data!D1 #SPILL!" in blocked.summary and "cannot spill" in blocked.summary
    assert column(blocked.data, "D1:D2") == ["#VALUE!", "mine"]  # which is how Excel saves #SPILL!
    assert column(blocked.data, "F2:F2") == ["#VALUE!"]
    freed = edit(blocked.data, op("clear", range="D2")).data
    assert column(freed, "D1:D2") == [3, 4] and column(freed, "F1:F2") == [7, 7]


def test_a_formula_that_only_might_spill_stays_an_ordinary_one_if_it_does_not():
    one, many = (
        op("formula", range=at, formula=f'=XLOOKUP("b",A1:A4,{cells})')
        for at, cells in (("D1", "B1:B4"), ("D2", "A1:B4"))
    )
    data = edit(build(ROWS), one, many).data
    assert grid(data, "D1:E2") == [[2, None], ["b", 2]] and "array" not in anchor(data)


def test_one_spill_feeds_another():
    data = edit(build(ROWS), LARGE, op("formula", range="E1", formula="=D1#*10")).data
    assert grid(edit(data, op("set", at="B1", values=[[9]])).data, "D1:E4") == [[9, 90], [3, 30], [4, 40], [None, None]]


def test_a_whole_column_s_formula_is_not_filled_down_but_one_for_each_row_is():
    with pytest.raises(DocumentError, match="Write it in D1 alone"):
        edit(build(ROWS), op("formula", range="D1:D4", formula="=B1:B4*2"))
    data = edit(build(ROWS), op("formula", range="D1:D2", formula="=B1*{1,2}")).data
    assert grid(data, "D1:E2") == [[1, 2], [2, 4]]


def test_a_blocker_that_nothing_reads_is_respected():
    book = build([["a", 1], ["b", 2, None, None, "mine"]])
    edited = edit(book, op("formula", range="D1", formula="=A1:B2"), op("formula", range="G1", formula="=COUNTA(D2)"))
    assert grid(edited.data, "D1:G2") == [["#VALUE!", None, None, 0], [None, "mine", None, None]]
    assert "D1:E2 is not free" in edited.summary
