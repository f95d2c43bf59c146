"""Spares a series of inserted rows the rewriting of every formula at each insertion.

Most formulas read only their own row. Such a formula moves as if it were copied, which can be done once, at the end."""

import itertools
from collections.abc import Iterator

from buddy.office.operation import Operation
from buddy.office.xlsx import tables
from buddy.office.xlsx.cells import Formula
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.formulas.tokenizer import Token
from buddy.office.xlsx.operations.contents import Fill, Set
from buddy.office.xlsx.operations.formatting import Format
from buddy.office.xlsx.operations.shifting import InsertRows
from buddy.office.xlsx.reference_shift import MEASURING
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook

Step = tuple[int, Operation]


def deferring(book: Workbook, steps: Iterator[Step]) -> Iterator[Step]:
    """Yield the steps. During each series with several insertions, formulas that merely move are put off."""
    for _, run in itertools.groupby(steps, _series_of):
        series = list(run)
        insertions = [(number, edit) for number, edit in series if isinstance(edit, InsertRows)]
        if len(insertions) < 3:
            yield from series
            continue
        (number, first), top = insertions[0], min(edit.at for _, edit in insertions)
        yield from (step for step in series if step[0] <= number)  # which also shows that the sheet exists
        sheet = book.sheet(first.sheet)
        sheet.defer(_self_contained_rows(book, sheet, top))
        yield from (step for step in series if step[0] > number)
        sheet.catch_up()


def _series_of(step: Step) -> object:
    """Return the key of a step's series. A series keeps to one sheet, and moves cells only by inserting rows."""
    number, edit = step
    if not isinstance(edit, InsertRows | Set | Fill | Format):
        return number
    where = edit.at if isinstance(edit, InsertRows | Set) else edit.range
    return number if "!" in str(where) else edit.sheet


def _self_contained_rows(book: Workbook, sheet: Sheet, top: int) -> list[int]:
    """Return the rows whose formulas all merely move when rows are inserted from `top` down."""
    in_tables = [table.area.rows for table in tables.tables_of(book, sheet)]  # new rows copy their formulas
    return [
        row
        for row, found in itertools.groupby(sheet.formulas(), lambda one: one[0][0])
        if not any(row in rows for rows in in_tables)
        if all(_merely_moves(sheet, formula, row, top) for _, _, formula in found)
    ]


def _merely_moves(sheet: Sheet, formula: Formula, row: int, top: int) -> bool:
    def is_own_row(token: Token) -> bool:
        if token.prefix or not (reference := token.reference):
            return False
        return reference.area.top == reference.area.bottom == row and not any(reference.fixed[0::2])

    def stays(token: Token) -> bool:
        if not (reference := token.reference):
            return token.kind not in ("name", "table") and token.function not in MEASURING
        is_elsewhere = len(token.sheets) == 1 and token.sheets[0].lower() != sheet.name.lower()
        is_above = not token.prefix and reference.shape == "cell" and reference.area.top < top
        return all(reference.fixed[0::2]) and (is_elsewhere or is_above)

    found = [token for token in tokenizer.tokens(formula.text) if token.text.upper() not in ("TRUE", "FALSE")]
    is_single = not (formula.array or formula.spills)
    return is_single and any(map(is_own_row, found)) and all(is_own_row(token) or stays(token) for token in found)
