"""The bare values of a workbook in any format, from calamine, which is fast and opens what others refuse."""

import io
from collections.abc import Iterator
from functools import partial
from typing import Any

from python_calamine import CalamineWorkbook, PasswordError, SheetVisibleEnum

from buddy.office.errors import DocumentError
from buddy.office.xlsx.read.book import NO_STYLE, Book, Remark, Row, Sheet

_LACKING = "formulas, error values, units, notes, charts and what is hidden, which in this format need LibreOffice"


def opened(data: bytes) -> CalamineWorkbook:
    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError:
        raise DocumentError("The file is encrypted. Ask the user for a copy without a password.") from None


def values_book(data: bytes) -> Book:
    source, sheets = opened(data), []
    for about in source.sheets_metadata:
        rows = source.get_sheet_by_name(about.name).to_python(skip_empty_area=False)
        hidden = about.visible != SheetVisibleEnum.Visible
        sheets.append(Sheet(about.name, hidden, partial(_rows, rows), len(rows), len(rows[0]) if rows else 0))
    return Book(sheets, [Remark("Not read", _LACKING)])


def _rows(rows: list[list[Any]], first: int) -> Iterator[Row]:
    for number, row in enumerate(rows[first - 1 :], first):
        yield Row(number, False, [(column, value, NO_STYLE, None) for column, value in enumerate(row, 1)])
