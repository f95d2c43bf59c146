"""The values that filters list, and the formulas that tables keep for their columns."""

import re

from buddy.office.ooxml.package import Element
from buddy.office.xlsx import tables
from buddy.office.xlsx.cells import Cell
from buddy.office.xlsx.references import LAST_ROW, Area
from buddy.office.xlsx.report import value_text
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook

_FIGURE = re.compile(r"\W*([0-9][0-9,]*(?:\.[0-9]+)?)\W*")
_CRITERIA = ("{*}filter", "{*}customFilter")


def sweep(book: Workbook, sheet: Sheet) -> None:
    if not sheet.erased:
        return
    own_tables = tables.tables_of(book, sheet)
    views = map(book.package.xml, book.package.related(sheet.part, "namedSheetView"))
    roots = [sheet.root, *(table.root for table in own_tables), *views]
    filters = [one for root in roots for one in root.iter("{*}autoFilter", "{*}nsvFilter") if _criteria(one)]
    erased = {_cell_key(book, cell) for cell in sheet.erased_cells()} if filters else set()
    for one in filters:
        _sweep_filter(book, sheet, one, erased)
    for table in own_tables:
        for column, element in zip(table.area.columns, table.columns, strict=True):
            kept, cells = element.find("{*}calculatedColumnFormula"), table.body._replace(left=column, right=column)
            if kept is not None and not any(sheet.formulas(cells)) and not sheet.edited.isdisjoint(cells.places()):
                element.remove(kept)


def _criteria(element: Element) -> list[Element]:
    return [one for one in element.iter(*_CRITERIA) if "val" in one.attrib]


def _key(text: str) -> str | float:
    """Return a value to compare by. A filter lists a number as shown, with its separators and currency."""
    return float(figure[1].replace(",", "")) if (figure := _FIGURE.fullmatch(text)) else text.strip().casefold()


def _cell_key(book: Workbook, cell: Cell) -> str | float:
    return _key(value_text(book, cell))


def _sweep_filter(book: Workbook, sheet: Sheet, element: Element, erased: set[str | float]) -> None:
    area = Area.parse(element.get("ref", "A1"))
    for column in element.findall("{*}*[@colId]"):
        at = area.left + int(column.get("colId"))
        present = {_cell_key(book, cell) for _, cell in sheet.cells(Area(area.top + 1, at, LAST_ROW, at))}
        for criterion in _criteria(column):
            key, names_a_value = _key(criterion.get("val")), criterion.get("operator", "equal") in ("equal", "notEqual")
            if names_a_value and key in erased and key not in present:
                (listing := criterion.getparent()).remove(criterion)
                if not len(listing) and listing.get("blank") not in ("1", "true"):
                    element.remove(column)
    is_applied = element.getparent().getparent() is None and element.tag.endswith("autoFilter")
    if is_applied and element.find("{*}filterColumn/*") is None:  # nothing would explain the hidden rows
        for number in filter(area.rows.__contains__, list(sheet.rows)):
            sheet.row(number).attributes.pop("hidden", None)
