"""A workbook's cells as Excel displays them, a few hundred rows at a time."""

import csv
import io
import itertools
import math
from collections.abc import Iterator, Sequence

from buddy.office.kinds import kind_of
from buddy.office.previews.types import SHEET_HEADING
from buddy.office.types import LARGEST_DOCUMENT, View
from buddy.office.xlsx.display import displayed
from buddy.office.xlsx.read.book import NO_STYLE, Cell, Row, Sheet
from buddy.office.xlsx.read.opening import open_book
from buddy.office.xlsx.references import letters
from buddy.office.xlsx.results import with_results
from buddy.text.i18n import tr
from buddy.text.plain import one_line

MOST_COLUMNS = 100
_ROWS_IN_PART = 200
_LONGEST_CELL = 4000
"""Far more than is shown, so that a key in a cell stays whole and is redacted."""


def sheets_of(data: bytes) -> list[Sheet]:
    calculated = with_results(data) if data.startswith(b"PK") and kind_of("", data) == "xlsx" else data
    return open_book(calculated, View(formats=True, quick=True)).sheets


def csv_sheet(text: str) -> Sheet:
    """Return a CSV file's fields as they are written."""
    csv.field_size_limit(LARGEST_DOCUMENT)
    delimiter = max(",;\t", key=text.partition("\n")[0].count)

    def fields() -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)

    def rows(first: int) -> Iterator[Row]:
        for number, row in itertools.islice(enumerate(fields(), 1), first - 1, None):
            yield Row(number, False, [(column, field, NO_STYLE, None) for column, field in enumerate(row, 1)])

    widths = list(map(len, fields()))
    return Sheet("", False, rows, height=len(widths), width=max(widths, default=0))


def shown(cell: Cell, row: int) -> str:
    """Return what a cell displays. A formula that has no result stands for itself."""
    column, value, style, formula = cell
    return formula.shown_at(row, column) if formula and value is None else displayed(value, style.displayed_format)


def count_parts(sheets: Sequence[Sheet]) -> int:
    return math.ceil(sum(max(sheet.height, 1) for sheet in sheets) / _ROWS_IN_PART)


def part_text(sheets: Sequence[Sheet], part: int) -> str:
    """Return one part of all the sheets' rows, laid end to end."""
    text, first = io.StringIO(), part * _ROWS_IN_PART + 1
    for sheet in sheets:
        if first <= max(sheet.height, 1) and first + _ROWS_IN_PART > 1:
            name = tr("{name} (hidden)", name=sheet.name) if sheet.hidden else sheet.name
            text.write(f"{SHEET_HEADING}{name}\n")
            csv.writer(text, lineterminator="\n").writerows(_grid(sheet, max(first, 1), first + _ROWS_IN_PART - 1))
        first -= max(sheet.height, 1)
    return text.getvalue()


def _grid(sheet: Sheet, first: int, last: int) -> Iterator[list[str]]:
    columns = range(1, min(sheet.width, MOST_COLUMNS) + 1)
    yield ["", *map(letters, columns)]
    for row in itertools.takewhile(lambda row: row.number <= min(last, sheet.height), sheet.rows(first)):
        if row.number >= first:
            texts = {
                cell[0]: one_line(shown(cell, row.number), _LONGEST_CELL) for cell in row.cells if cell[0] in columns
            }
            yield [str(row.number), *(texts.get(column, "") for column in columns)]
