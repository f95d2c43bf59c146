"""The workbook inside a chart of a deck or a Word file. Office redraws the chart from it when its data is opened."""

import posixpath
import zipfile
from typing import Any, NamedTuple

from buddy.office.errors import DocumentError
from buddy.office.ooxml.charting import markup
from buddy.office.ooxml.charting.table import DataTable
from buddy.office.ooxml.charts import CHART, Series, settings
from buddy.office.ooxml.package import RELATION_ID, Element, Package
from buddy.office.xlsx.references import Area, parse_range

_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_NEW_SHEET = "Chart data"
_OFFICES_HINT = "To resize chart data range"


class Stored(NamedTuple):
    series: list[Series]
    """As they refer to the workbook."""
    note: str = ""


def attach(package: Package, chart: str, workbook: bytes, suffix: str = ".xlsx", content_type: str = _WORKBOOK) -> None:
    """Make this the chart's workbook. It is a new part, since another chart may share the old one."""
    part = package.add(f"{chart.partition('/')[0]}/embeddings/figures{{}}{suffix}", workbook, content_type)
    link = {RELATION_ID: package.relate(chart, "package", part)}
    markup.place(package.xml(chart), CHART.externalData(*settings(autoUpdate=0), link))


def store(package: Package, chart: str, table: DataTable) -> Stored:
    """Put the table in the chart's workbook, instead of its old figures. Whatever else a person keeps there stays."""
    root = package.xml(chart)
    link = package.links(chart).get(next((one.get(RELATION_ID) for one in root.iterfind("{*}externalData")), ""))
    if link and link.target in package and (kept := _beside_other_cells(package.read(link.target), root, table)):
        suffix = posixpath.splitext(link.target)[1]
        attach(package, chart, kept[0], suffix, package.content_type(link.target) or _WORKBOOK)
        return kept[1]
    attach(package, chart, table.workbook())
    was_linked = link and link.target not in package
    return Stored(table.series(), "It was linked to a workbook outside, and now holds its own." if was_linked else "")


def _beside_other_cells(data: bytes, root: Element, table: DataTable) -> tuple[bytes, Stored] | None:
    """Return the workbook with the table written in, or None if it holds nothing but the chart's own figures."""
    from buddy.office.xlsx import edit
    from buddy.office.xlsx.workbook import Workbook

    try:
        book = Workbook(data)
        sources = [
            parse_range(one.text or "") for series in markup.all_series(root) for one in series.iterfind("*/*/{*}f")
        ]
    except (DocumentError, zipfile.BadZipFile, IndexError):
        return None
    name = sources[0][0] if sources else ""
    areas = [area for sheet, area in sources if sheet == name]
    block = (
        Area(*(end(sides) for end, sides in zip((min, min, max, max), zip(*areas, strict=True), strict=False)))
        if areas
        else None
    )
    others = [
        (sheet.name, place)
        for sheet in book.sheets()
        for place, cell in sheet.cells(sheet.used())
        if not cell.blank and not str(book.value(cell)).startswith(_OFFICES_HINT)
        if not (block and sheet.name == name and (place == block.corner or any(one.holds(*place) for one in areas)))
    ]
    if not others:
        return None
    by_rows = any(area.width > 1 for area in areas) and all(area.height == 1 for area in areas)
    rows = [list(line) for line in zip(*table.rows(), strict=True)] if by_rows else table.rows()
    edits: list[dict[str, Any]]
    target = block and Area(0, 0, len(rows) - 1, len(rows[0]) - 1).moved(*block.corner)
    if target and name in book.names and not any(sheet == name and target.holds(*place) for sheet, place in others):
        edits = [{"op": "clear", "sheet": name, "range": str(area)} for area in dict.fromkeys(areas)]
        edits.append({"op": "set", "sheet": name, "at": str(Area.of(*target.corner)), "values": rows})
        stored = Stored(table.series(name, target.corner, by_rows=by_rows), "Its workbook's other cells were kept.")
    else:
        name = next(one for number in range(1, 999) if (one := f"{_NEW_SHEET} {number}") not in book.names)
        edits = [{"op": "add_sheet", "name": name}, {"op": "set", "sheet": name, "at": "A1", "values": table.rows()}]
        note = f"Its workbook holds more than the chart, so the old figures stay there, and the new are on {name!r}."
        stored = Stored(table.series(name), note)
    return edit.apply(data, edit.OPERATIONS.parse(edits), {}).data, stored
