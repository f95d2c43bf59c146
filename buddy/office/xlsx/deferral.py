"""Spares a series of inserted rows the rewriting of every formula at each insertion.

Most formulas read their own row, single cells and other sheets. An insertion changes no result of theirs, so their
references can be renumbered once, at the end."""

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
        number, first = insertions[0]
        yield from (step for step in series if step[0] <= number)  # which also shows that the sheet exists
        sheet = book.sheet(first.sheet)
        sheet.defer(_deferrable_rows(book, sheet))
        yield from (step for step in series if step[0] > number)
        sheet.catch_up()


def _series_of(step: Step) -> object:
    """Return the key of a step's series. A series keeps to one sheet, and moves cells only by inserting rows."""
    number, edit = step
    if not isinstance(edit, InsertRows | Set | Fill | Format):
        return number
    where = edit.at if isinstance(edit, InsertRows | Set) else edit.range
    return number if "!" in str(where) else edit.sheet


def _deferrable_rows(book: Workbook, sheet: Sheet) -> list[int]:
    """Return the rows whose formulas all merely move when rows are inserted."""
    in_tables = [table.area.rows for table in tables.tables_of(book, sheet)]  # new rows copy their formulas
    last_row = sheet.last_row()  # a cell below it could be pushed off the sheet
    return [
        row
        for row, found in itertools.groupby(sheet.formulas(), lambda one: one[0][0])
        if not any(row in rows for rows in in_tables)
        if all(_merely_moves(sheet, formula, row, last_row) for _, _, formula in found)
    ]


def _merely_moves(sheet: Sheet, formula: Formula, row: int, last_row: int) -> bool:
    """Tell whether an insertion only renumbers a formula. One that reads nothing of its row may be a list's total."""

    def is_own_row(token: Token) -> bool:
        if token.prefix or not (reference := token.reference):
            return False
        return reference.area.top == reference.area.bottom == row

    def is_unaffected(token: Token) -> bool:
        if not (reference := token.reference):
            return token.kind not in ("name", "table") and token.function not in MEASURING
        if token.prefix:
            return len(token.sheets) == 1 and token.sheets[0].lower() != sheet.name.lower()
        return reference.shape == "cell" and reference.area.top <= last_row and reference.area.top in sheet.rows

    found = [token for token in tokenizer.tokens(formula.text) if token.text.upper() not in ("TRUE", "FALSE")]
    is_single = not (formula.array or formula.spills)
    return is_single and any(map(is_own_row, found)) and all(is_own_row(one) or is_unaffected(one) for one in found)
