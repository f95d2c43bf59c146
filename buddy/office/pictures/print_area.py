"""Which cells to draw, and a copy of a workbook that prints just those, with row numbers and column letters."""

from buddy.office.ooxml.package import Element, Package, add_child, ensure_child
from buddy.office.types import View
from buddy.office.xlsx.read.book import Sheet, sheet_index
from buddy.office.xlsx.read.text import wanted
from buddy.office.xlsx.read.xlsx import Xlsx
from buddy.office.xlsx.references import LAST_COLUMN, LAST_ROW, Area, letters

_ROWS, _COLUMNS = 60, 26
"""As much as stays legible, where no range says otherwise."""
_CHART_ROWS, _CHART_COLUMNS = 22, 10
_SHEET_START = "sheetPr dimension sheetViews sheetFormatPr cols sheetData"


def area_to_draw(book: Xlsx, view: View) -> tuple[int, Area]:
    """Return the index of the sheet that is wanted, and as much of it as one picture shows."""
    name, area = wanted(view)
    index = sheet_index(book.names, name, book.hidden)
    return index, _bounded(area, book.sheet(index))


def on_one_page(data: bytes, index: int, area: Area) -> bytes:
    book, package = Xlsx(data), Package(data)
    _print_only(package.xml(book.main_part), index, area)
    _fit_to_page(package.xml(book.part_of(index)))
    return package.zipped(compressed=False)


def _bounded(area: Area, sheet: Sheet) -> Area:
    drawn = [
        one.place for one in sheet.remarks if one.place and one.label in ("Chart", "Picture", "Text box", "Diagram")
    ]
    height = max([sheet.height, area.top, *(place.top + _CHART_ROWS for place in drawn)])
    width = max([sheet.width + 1, area.left, *(place.left + _CHART_COLUMNS for place in drawn)])
    bottom = min(height, area.top + _ROWS - 1) if area.bottom == LAST_ROW else min(area.bottom, area.top + 5 * _ROWS)
    right = min(width, area.left + _COLUMNS - 1) if area.right == LAST_COLUMN else area.right
    return area._replace(bottom=bottom, right=right)


def _print_only(root: Element, index: int, area: Area) -> None:
    sheets = root.findall("{*}sheets/{*}sheet")
    for number, sheet in enumerate(sheets):
        sheet.set("state", "visible" if number == index else "hidden")
    for window in root.iterfind("{*}bookViews/*"):
        window.set("activeTab", str(index))
    names = ensure_child(root, "definedNames", "definedNames calcPr pivotCaches extLst")
    names[:] = [name for name in names if not name.get("name", "").startswith("_xlnm.Print")]
    printed = add_child(names, "definedName", name="_xlnm.Print_Area", localSheetId=index)
    quoted = sheets[index].get("name", "").replace("'", "''")
    printed.text = f"'{quoted}'!${letters(area.left)}${area.top}:${letters(area.right)}${area.bottom}"


def _fit_to_page(root: Element) -> None:
    for name in ("printOptions", "pageSetup", "headerFooter", "rowBreaks", "colBreaks"):
        for element in root.findall(f"{{*}}{name}"):
            root.remove(element)
    ensure_child(ensure_child(root, "sheetPr", _SHEET_START), "pageSetUpPr").set("fitToPage", "1")
    grid = next(iter(root.xpath("*/*/@showGridLines")), "1")
    add_child(root, "printOptions", headings=1, gridLines=grid)
