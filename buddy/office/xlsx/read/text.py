"""A workbook as CSV, sheet by sheet."""

from collections.abc import Iterator

from buddy.office.blocks import Lines, Node
from buddy.office.types import View
from buddy.office.xlsx.read.opening import open_book
from buddy.office.xlsx.read.sheet_text import SheetText, summary
from buddy.office.xlsx.references import EVERYWHERE, Area, parse_range


def blocks(data: bytes, view: View) -> Iterator[Node]:
    name, area = wanted(view)
    book = open_book(data, view)
    first = book.sheet(name)
    sheets = [first] if name or view.range else book.sheets
    if view.formats:
        from buddy.office.xlsx.read.formats import add_set_up

        add_set_up(data, book, sheets)
    if not view.plain:
        yield Lines(summary(book))
    for sheet in sheets:
        yield Lines(SheetText(sheet, area, view).lines())


def wanted(view: View) -> tuple[str | None, Area]:
    """Return the sheet's name and the area that a view asks for. A range may name its own sheet, as in a formula."""
    sheet, area = parse_range(view.range, lenient=True) if view.range else ("", EVERYWHERE)
    return sheet or view.sheet, area
