"""A list on a sheet: a row of headings, and the rows under it."""

import re

from buddy.office.errors import DocumentError
from buddy.office.xlsx import tables
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.references import LAST_COLUMN, LAST_ROW, Area, column_number
from buddy.office.xlsx.report import some, value_text
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook

TOTAL = re.compile(r"(?i)\s*(?:(?:grand |sub-?)?totals?|.{0,12}(?:[合总小共]\s*计|汇\s*总))\s*[:：]?\s*")
_ROWS_FOR_WIDTH = 50


def locate(book: Workbook, sheet_name: str | None, text: str) -> tuple[Sheet, Area]:
    """Return a list with its headings, from a range or a table's name. Whole rows and columns end where it does."""
    if table := tables.all_tables(book).get(text.lower()):
        return book.sheet(table.sheet_name), table.body._replace(top=table.area.top)
    sheet, area = book.locate(sheet_name, text)
    if area.right == LAST_COLUMN:
        first = sheet.cells(area._replace(bottom=area.top + _ROWS_FOR_WIDTH))
        area = area._replace(right=max((column for (_, column), cell in first if not cell.blank), default=area.left))
    if area.bottom == LAST_ROW:
        area = area._replace(bottom=max(sheet.last_row(), area.top))
    return sheet, area


def headings(book: Workbook, sheet: Sheet, area: Area) -> list[str]:
    return [value_text(book, sheet.get(area.top, column)) for column in area.columns]


def find_heading(names: list[str], wanted: str, first_column: int) -> int:
    """Return the index of the column that has this heading, or else this letter."""
    folded = ["".join(name.split()).casefold() for name in names]
    if (key := "".join(wanted.split()).casefold()) in folded:
        return names.index(wanted) if wanted in names else folded.index(key)
    if re.fullmatch("[A-Z]{1,3}", wanted) and 0 <= (index := column_number(wanted) - first_column) < len(names):
        return index
    problem = f"No column is headed {wanted!r}. The range's first row must hold the headings"
    raise DocumentError(f"{problem}, and has: {some(list(map(repr, names)), 30)}.", "bad_arguments")


def is_total(book: Workbook, sheet: Sheet, area: Area, row: int) -> bool:
    """Return whether a row sums up the list: it starts with a word such as Total, or adds the cells above it."""
    cells = [(column, cell) for (_, column), cell in sheet.cells(area._replace(top=row, bottom=row)) if not cell.blank]
    texts = [value for _, cell in cells if isinstance(value := book.value(cell), str) and value]
    if 0 < len(texts) <= 2 and any(map(TOTAL.fullmatch, texts)):
        return True
    has_formula = any(cell.formula and "[" in cell.formula.text for _, cell in cells)
    if has_formula and any(one.has_totals and one.area.bottom == row for one in tables.tables_of(book, sheet)):
        return True
    return any(
        token.reference.area.left == token.reference.area.right == column and token.reference.area.height > 1
        for column, cell in cells
        if cell.formula and cell.formula.text.startswith(("SUM(", "SUBTOTAL("))
        for token in tokenizer.tokens(cell.formula.text)
        if token.reference and not token.prefix
    )
