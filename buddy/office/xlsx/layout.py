"""Column widths, frozen panes and merged cells."""

import re
import unicodedata

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import add_child, ensure_child
from buddy.office.xlsx import tables
from buddy.office.xlsx.cells import Cell
from buddy.office.xlsx.references import Area, address
from buddy.office.xlsx.report import value_text
from buddy.office.xlsx.sheet import ORDER, Sheet
from buddy.office.xlsx.workbook import Workbook

_WIDEST = 60
_ROWS_MEASURED = 2000


def set_width(sheet: Sheet, column: int, width: float) -> None:
    """A width of 0 hides the column."""
    settings = sheet.column(column)
    settings.attrib.pop("hidden", None)
    settings.attrib.update({"width": f"{width:g}", "customWidth": "1"} if width else {"hidden": "1"})


def widen(sheet: Sheet, column: int, width: float) -> None:
    """A number that does not fit shows as ####."""
    settings = sheet.column_settings(column)
    if 0 < float(settings.get("width", sheet.default_width)) < width and settings.get("hidden") not in ("1", "true"):
        set_width(sheet, column, width)


def fitting_width(book: Workbook, sheet: Sheet, column: int) -> float:
    measured = Area(1, column, _ROWS_MEASURED, column)
    spanning, cells = {area.corner for area in sheet.merged(measured) if area.width > 1}, sheet.cells(measured)
    widest = max((shown_width(book, cell) for place, cell in cells if place not in spanning), default=0)
    return max(min(widest + 2, _WIDEST), sheet.default_width)


def shown_width(book: Workbook, cell: Cell) -> int:
    """Roughly, in digits."""
    text, value, code = value_text(book, cell), book.value(cell), book.styles.number_format(cell.style)
    if isinstance(value, float) and book.styles.shows_date(cell.style):
        text = re.sub(r'\[[^\]]*\]|["\\]', "", code.partition(";")[0]).replace("mmmm", "September")
    elif isinstance(value, float) and code == "General":
        text = text[:11]
    elif isinstance(value, float):
        pattern = re.sub(r'\[[^\]]*\]|["\\]', "", code.partition(";")[0])
        text = f"{value * (100 if '%' in code else 1):,.0f}" + re.sub(r"[#,]*0(?=\.|\D*$)", "", pattern, count=1)
    return max(map(text_width, text.split("\n")))


def text_width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


def frozen(sheet: Sheet) -> tuple[int, int]:
    """How many rows and columns."""
    pane = sheet.root.find("{*}sheetViews/{*}sheetView/{*}pane")
    if pane is None or not pane.get("state", "").startswith("frozen"):
        return 0, 0
    return int(float(pane.get("ySplit", 0))), int(float(pane.get("xSplit", 0)))


def freeze(sheet: Sheet, rows: int, columns: int) -> None:
    view = ensure_child(ensure_child(sheet.root, "sheetViews", ORDER), "sheetView")
    view.set("workbookViewId", view.get("workbookViewId", "0"))
    view.attrib.pop("topLeftCell", None)
    for old in [*view.findall("{*}pane"), *view.findall("{*}selection")]:
        view.remove(old)
    if rows or columns:
        splits = {name: count for name, count in (("xSplit", columns), ("ySplit", rows)) if count}
        active = ("bottom" if rows else "top") + ("Right" if columns else "Left")
        first = address(rows + 1, columns + 1)
        order = "pane pivotSelection extLst"
        add_child(view, "pane", order, **splits, topLeftCell=first, activePane=active, state="frozen")


def merge(book: Workbook, sheet: Sheet, area: Area) -> None:
    if any(map(area.overlap, [*sheet.arrays(), *(table.area for table in tables.tables_of(book, sheet))])):
        raise DocumentError(f"{area} would be merged, which cells of a table or of an array formula cannot be.")
    if hidden := [place for place, cell in sheet.cells(area) if not cell.blank and place != area.corner]:
        raise DocumentError(f"Merging {area} would lose what {address(*hidden[0])} holds. Clear it first.")
    sheet.merges.remove(area)
    if area.size > 1:
        sheet.merges.add(area)
