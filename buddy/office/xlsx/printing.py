"""A sheet's page set-up, and an estimate of the pages that it prints on."""

import math
from typing import NamedTuple

from buddy.office.ooxml.package import Element, ensure_child
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.geometry import CM, DIGIT, Drawn, column_width, is_on, row_height
from buddy.office.xlsx.references import LAST_COLUMN, LAST_ROW, Area
from buddy.office.xlsx.sheet import ORDER, Sheet
from buddy.office.xlsx.workbook import Workbook

PAPERS = {
    "A3": (8, 29.7, 42), "A4": (9, 21, 29.7), "A5": (11, 14.8, 21), "B4": (12, 25.7, 36.4), "B5": (13, 18.2, 25.7),
    "Letter": (1, 21.59, 27.94), "Legal": (5, 21.59, 35.56),
}  # fmt: skip
"""Each paper's number in a file, and its width and height in centimetres."""
MARGINS = {"left": 0.7, "right": 0.7, "top": 0.75, "bottom": 0.75, "header": 0.3, "footer": 0.3}
"""Excel's own, in inches."""
PRINT_AREA, PRINT_TITLES = "_xlnm.Print_Area", "_xlnm.Print_Titles"
_ROWS_SAMPLED = 200
_SMALLEST = 0.1


class Pages(NamedTuple):
    across: int
    down: int
    scale: float
    filled: int
    """How many of the pages going down come before the end of the cells and drawings."""

    def __str__(self) -> str:
        across = f", {self.across} side by side" * (self.across > 1)
        return f"about {self.across * self.down} page(s){across}" + f", at {self.scale:.0%}" * (self.scale != 1)


def setup(sheet: Sheet) -> dict[str, str]:
    found = sheet.root.find("{*}pageSetup")
    return {} if found is None else dict(found.attrib)


def paper(sheet: Sheet) -> str:
    number = int(setup(sheet).get("paperSize", 9))
    return next((name for name, (known, _, _) in PAPERS.items() if known == number), "A4")


def margins(sheet: Sheet) -> dict[str, float]:
    found = sheet.root.find("{*}pageMargins")
    return {side: usual if found is None else float(found.get(side, usual)) for side, usual in MARGINS.items()}


def fits_to_pages(sheet: Sheet) -> bool:
    return any(is_on(one.get("fitToPage")) for one in sheet.root.iterfind("{*}sheetPr/{*}pageSetUpPr"))


def fit(sheet: Sheet, across: int, down: int) -> None:
    """Shrink the sheet to so many pages. 0 is as many as it takes."""
    properties = ensure_child(ensure_child(sheet.root, "sheetPr", ORDER), "pageSetUpPr")
    properties.set("fitToPage", f"{bool(across or down):d}")
    settings = ensure_child(sheet.root, "pageSetup", ORDER)
    settings.attrib.pop("scale", None)
    settings.attrib.update({"fitToWidth": str(across), "fitToHeight": str(down)})


def own_name(book: Workbook, sheet: Sheet, name: str) -> Element:
    """Return one of the names that belong to a sheet, such as its print area, or None."""
    named = [one for one in book.defined_names if one.get("name") == name]
    scope = str(book.names.index(sheet.name)) if named else ""
    return next((one for one in named if one.get("localSheetId") == scope), None)


def named_areas(book: Workbook, sheet: Sheet, name: str) -> list[Area]:
    found = own_name(book, sheet, name)
    return [one.reference.area for one in tokenizer.tokens("" if found is None else found.text or "") if one.reference]


def content(sheet: Sheet, drawings: list[Drawn]) -> Area:
    """Return the area that the cells and drawings take. A long list is as wide as its first rows, and any new cells."""
    first = sheet.cells(Area(1, 1, _ROWS_SAMPLED, LAST_COLUMN))
    columns = [*(column for (_, column), cell in first if not cell.blank), *{column for _, column in sheet.added}]
    bottom = max([sheet.last_row(), *(one.area.bottom for one in drawings)])
    return Area(1, 1, bottom, max([1, *columns, *(one.area.right for one in drawings)]))


def pages(book: Workbook, sheet: Sheet, filled: Area, *, count_rows: bool = True) -> Pages:
    """Estimate the pages of a sheet whose content takes the area `filled`."""
    area = max(named_areas(book, sheet, PRINT_AREA), key=lambda area: area.size, default=filled)
    if area.bottom == LAST_ROW:
        area = area._replace(bottom=filled.bottom)
    if area.right == LAST_COLUMN:
        area = area._replace(right=filled.right)
    settings, sides = setup(sheet), margins(sheet)
    width, height = PAPERS[paper(sheet)][1:][:: -1 if settings.get("orientation") == "landscape" else 1]
    width = max(width * CM - 72 * (sides["left"] + sides["right"]), 1)
    height = max(height * CM - 72 * (sides["top"] + sides["bottom"]), 1)
    columns = {column: column_width(sheet, column) * DIGIT for column in area.columns}
    rows = {row: row_height(sheet, row) for row in area.rows} if count_rows else {}
    scale, limits = int(settings.get("scale", 100)) / 100 or 1, [0, 0]
    if is_fitted := fits_to_pages(sheet):
        limits = [int(settings.get(name, 1)) for name in ("fitToWidth", "fitToHeight")]
        lengths = zip(limits, (width, height), (sum(columns.values()), sum(rows.values())), strict=True)
        scale = max(min([1, *(count * room / total for count, room, total in lengths if count and total)]), _SMALLEST)
    titles = [row for one in named_areas(book, sheet, PRINT_TITLES) if one.height < LAST_ROW for row in one.rows]
    repeated = sum(row_height(sheet, row) for row in titles)
    across = _page_starts(columns, width / scale, set() if is_fitted else _breaks(sheet, "col"))
    down = _page_starts(rows, height / scale, set() if limits[1] else _breaks(sheet, "row"), repeated)
    most = [count if count and scale > _SMALLEST else math.inf for count in limits]
    counts = (int(min(len(starts), limit)) for starts, limit in zip((across, down), most, strict=True))
    return Pages(next(counts), next(counts), scale, sum(start <= filled.bottom for start in down))


def _breaks(sheet: Sheet, axis: str) -> set[int]:
    return {int(one.get("id", 0)) + 1 for one in sheet.root.iterfind(f"{{*}}{axis}Breaks/{{*}}brk")}


def _page_starts(sizes: dict[int, float], room: float, breaks: set[int], repeated: float = 0) -> list[int]:
    starts, used = [next(iter(sizes), 1)], 0.0
    for line, size in sizes.items():
        if used and (line in breaks or used + size > room + 0.01):
            starts.append(line)
            used = repeated
        used += size
    return starts
