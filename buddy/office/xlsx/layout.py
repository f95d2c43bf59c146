"""Column widths, frozen panes and merged cells."""

import math

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element, add_child, ensure_child
from buddy.office.xlsx import tables, text_fit
from buddy.office.xlsx.cells import Cell
from buddy.office.xlsx.references import Area, address
from buddy.office.xlsx.sheet import ORDER, Sheet
from buddy.office.xlsx.workbook import Workbook

_WIDEST = 60
_ROWS_MEASURED = 2000


def set_width(sheet: Sheet, column: int, width: float) -> None:
    """Set a column's width. A width of 0 hides it."""
    settings = sheet.column(column)
    settings.attrib.pop("hidden", None)
    settings.attrib.update({"width": f"{width:g}", "customWidth": "1"} if width else {"hidden": "1"})


def widen(sheet: Sheet, column: int, width: float) -> None:
    """Widen a visible column that is narrower, since a number that does not fit shows as ####."""
    settings = sheet.column_settings(column)
    if 0 < float(settings.get("width", sheet.default_width)) < width and settings.get("hidden") not in ("1", "true"):
        set_width(sheet, column, width)


def fitting_width(book: Workbook, sheet: Sheet, column: int) -> float:
    measured = Area(1, column, _ROWS_MEASURED, column)
    spanning = {area.corner for area in sheet.merged(measured) if area.width > 1}
    cells = [(place, cell) for place, cell in sheet.cells(measured) if place not in spanning and not cell.blank]
    if any(len(row.cells) > 1 for row in sheet.rows.values() if row.parsed):
        cells = [(place, cell) for place, cell in cells if not _is_title(sheet, place[0], cell)]
    widest = max((_comfortable_width(book, cell) for _, cell in cells), default=0)
    return max(min(math.ceil(widest), _WIDEST), sheet.default_width)


def _is_title(sheet: Sheet, row: int, cell: Cell) -> bool:
    """Text that is alone in its row runs on over the empty cells."""
    return cell.kind != "n" and all(other is cell or other.blank for other in sheet.rows[row].cells.values())


def _comfortable_width(book: Workbook, cell: Cell) -> float:
    """Leave room for a wider font, and for the decimals of a General number."""
    decimals = len(text_fit.shown(book, cell)) if cell.kind == "n" else 0
    return max(text_fit.needed_width(book, cell) * 1.1, decimals) + 1


def frozen(sheet: Sheet) -> tuple[int, int]:
    """Return how many rows and columns are frozen."""
    pane = sheet.root.find("{*}sheetViews/{*}sheetView/{*}pane")
    if pane is None or not pane.get("state", "").startswith("frozen"):
        return 0, 0
    return int(float(pane.get("ySplit", 0))), int(float(pane.get("xSplit", 0)))


def view(sheet: Sheet) -> Element:
    found = ensure_child(ensure_child(sheet.root, "sheetViews", ORDER), "sheetView")
    found.set("workbookViewId", found.get("workbookViewId", "0"))
    return found


def freeze(sheet: Sheet, rows: int, columns: int) -> None:
    window = view(sheet)
    window.attrib.pop("topLeftCell", None)
    for old in [*window.findall("{*}pane"), *window.findall("{*}selection")]:
        window.remove(old)
    if rows or columns:
        splits = {name: count for name, count in (("xSplit", columns), ("ySplit", rows)) if count}
        active = ("bottom" if rows else "top") + ("Right" if columns else "Left")
        first = address(rows + 1, columns + 1)
        order = "pane pivotSelection extLst"
        add_child(window, "pane", order, **splits, topLeftCell=first, activePane=active, state="frozen")


def merge(book: Workbook, sheet: Sheet, area: Area) -> None:
    if any(map(area.overlap, [*sheet.arrays(), *(table.area for table in tables.tables_of(book, sheet))])):
        raise DocumentError(f"{area} would be merged, which cells of a table or of an array formula cannot be.")
    if hidden := [place for place, cell in sheet.cells(area) if not cell.blank and place != area.corner]:
        raise DocumentError(f"Merging {area} would lose what {address(*hidden[0])} holds. Clear it first.")
    sheet.merges.remove(area)
    if area.size > 1:
        sheet.merges.add(area)
