"""A workbook as CSV, sheet by sheet."""

from itertools import chain

from buddy.office.limits import joined
from buddy.office.types import FULL, View
from buddy.office.xlsx.read.book import sheet_index
from buddy.office.xlsx.read.opening import open_book
from buddy.office.xlsx.read.runs import WHOLE_SHEET, Area
from buddy.office.xlsx.read.sheet_text import SheetText, summary


def read(data: bytes, view: View = FULL) -> str:
    name, area = wanted(view)
    book = open_book(data, view)
    first = book.sheets[
        sheet_index([sheet.name for sheet in book.sheets], name, [sheet.hidden for sheet in book.sheets])
    ]
    sheets = [first] if name or view.range else book.sheets
    lines = chain.from_iterable(SheetText(sheet, area, view).lines() for sheet in sheets)
    return joined(lines if view.plain else chain(summary(book), lines), "\n", opening=view.opening).lstrip("\n")


def wanted(view: View) -> tuple[str | None, Area]:
    """The sheet's name and the area. A range may name its own sheet, as in a formula."""
    sheet, _, cells = (view.range or "").rpartition("!")
    return sheet.strip("'").replace("''", "'") or view.sheet, Area.named(cells) if cells else WHOLE_SHEET
