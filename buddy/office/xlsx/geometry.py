"""Where a sheet's rows, columns and drawings lie, in points."""

from typing import NamedTuple

from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.paint import POINT
from buddy.office.xlsx.references import LAST_COLUMN, LAST_ROW, Area
from buddy.office.xlsx.sheet import Sheet

CM = 72 / 2.54
DIGIT = 5.25
"""The unit of columns' widths: seven pixels."""
_KINDS = {"chart": "chart", "pic": "picture"}
_OVERHANG = 3
"""How far a drawing may reach into the next row or column without being on it."""


def is_on(flag: str | None) -> bool:
    return flag in ("1", "true")


def column_width(sheet: Sheet, column: int) -> float:
    """Return a column's width in digits, which is 0 if it is hidden."""
    settings = sheet.column_settings(column)
    return 0 if is_on(settings.get("hidden")) else float(settings.get("width", sheet.default_width))


def row_height(sheet: Sheet, row: int) -> float:
    settings = sheet.rows[row].attributes if row in sheet.rows else {}
    return 0 if is_on(settings.get("hidden")) else float(settings.get("ht", sheet.default_height))


def size_of(sheet: Sheet, area: Area) -> tuple[float, float]:
    across = sum(column_width(sheet, column) for column in area.columns) * DIGIT
    return across, sum(row_height(sheet, row) for row in area.rows)


class Drawn(NamedTuple):
    """A chart, a picture or a shape on a sheet."""

    kind: str
    key: str
    """What identifies it before and after an edit."""
    area: Area


def drawn(sheet: Sheet, drawing: Element) -> list[Drawn]:
    found = []
    for anchor in drawing.iter("{*}oneCellAnchor", "{*}twoCellAnchor"):
        about = anchor.find(".//{*}cNvPr")
        if about is None or is_on(about.get("hidden")) or local_name(anchor.getparent()) == "Fallback":
            continue
        kind = next((name for tag, name in _KINDS.items() if anchor.find(f".//{{*}}{tag}") is not None), "shape")
        found.append(Drawn(kind, f"{about.get('id')} {about.get('name')}", cells_under(sheet, anchor)))
    return found


def cells_under(sheet: Sheet, anchor: Element) -> Area:
    (top, bottom), (left, right) = _lines_under(sheet, anchor, "row"), _lines_under(sheet, anchor, "col")
    return Area(top, left, bottom, right)


def _lines_under(sheet: Sheet, anchor: Element, axis: str) -> tuple[int, int]:
    def corner(end: str) -> tuple[int, float]:
        line, offset = (anchor.findtext(f"{{*}}{end}/{{*}}{name}") or 0 for name in (axis, f"{axis}Off"))
        return int(line) + 1, float(offset) / POINT

    def size(line: int) -> float:
        return row_height(sheet, line) if axis == "row" else column_width(sheet, line) * DIGIT

    first, offset = corner("from")
    if (extent := anchor.find("{*}ext")) is None:
        last, offset = corner("to")
    else:
        last, offset = first, offset + int(extent.get("cy" if axis == "row" else "cx")) / POINT
        while offset > size(last) and last < (LAST_ROW if axis == "row" else LAST_COLUMN):
            last, offset = last + 1, offset - size(last)
    return first, max(first, last - (offset <= _OVERHANG))
