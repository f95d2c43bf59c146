"""Writing a chart's new figures into its embedded workbook, where a person keeps other cells too."""

import zipfile
from typing import NamedTuple

from buddy.office.errors import DocumentError
from buddy.office.ooxml.charting.table import DataTable
from buddy.office.ooxml.charts import Series
from buddy.office.xlsx import calculation, tables
from buddy.office.xlsx.operations.contents import Clear, Set, clear, set_values
from buddy.office.xlsx.operations.sheet_list import AddSheet, add_sheet
from buddy.office.xlsx.references import Area, Place, address, parse_range
from buddy.office.xlsx.report import Report
from buddy.office.xlsx.workbook import Workbook

_OFFICES_HINT = "To resize chart data range"


class Written(NamedTuple):
    workbook: bytes
    series: list[Series]
    note: str


def write_beside_others(data: bytes, sources: list[str], table: DataTable) -> Written | None:
    """Write the table instead of the cells that `sources` name. Return None if the workbook holds nothing else."""
    try:
        book = Workbook(data)
    except (DocumentError, zipfile.BadZipFile, IndexError):
        return None
    name, areas = _own_cells(book, sources)
    corner = min((area.top for area in areas), default=1), min((area.left for area in areas), default=1)
    if not (others := _other_cells(book, name, [*areas, Area.of(*corner)])):
        return None
    by_rows = any(area.width > 1 for area in areas) and all(area.height == 1 for area in areas)
    rows = [list(line) for line in zip(*table.rows(), strict=True)] if by_rows else table.rows()
    target, report = Area(0, 0, len(rows) - 1, len(rows[0]) - 1).moved(*corner), Report(book)
    if areas and not any(sheet == name and target.holds(*place) for sheet, place in others):
        for area in areas:
            clear(book, Clear(sheet=name, range=str(area), what="contents"), report)
        note = "Its workbook's other cells were kept."
    else:
        name = next(
            one for number in range(1, len(book.names) + 2) if (one := f"Chart data {number}") not in book.names
        )
        add_sheet(book, AddSheet(name=name), report)
        corner, by_rows, rows = (1, 1), False, table.rows()
        note = f"Its workbook holds more than the chart, so the old figures stay there, and the new are on {name!r}."
    set_values(book, Set(sheet=name, at=address(*corner), values=rows), report)
    tables.match_definitions(book, book.sheet(name))
    calculation.calculate(book, report)
    return Written(book.save(), table.series(name, corner, by_rows=by_rows), note)


def _own_cells(book: Workbook, sources: list[str]) -> tuple[str, list[Area]]:
    """Return the sheet and the areas that a chart draws on, or none if they are not plain ranges of one sheet."""
    try:
        ranges = [parse_range(source) for source in dict.fromkeys(sources)]
    except DocumentError:
        return "", []
    names = {name for name, _ in ranges}
    return (ranges[0][0], [area for _, area in ranges]) if len(names) == 1 and names <= set(book.names) else ("", [])


def _other_cells(book: Workbook, name: str, own: list[Area]) -> list[tuple[str, Place]]:
    return [
        (sheet.name, place)
        for sheet in book.sheets()
        for place, cell in sheet.cells(sheet.used())
        if not cell.blank and not str(book.value(cell)).startswith(_OFFICES_HINT)
        if not (sheet.name == name and any(area.holds(*place) for area in own))
    ]
