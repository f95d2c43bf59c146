"""Dynamic arrays: a formula in one cell whose results spill into the empty cells beside and below it."""

import copy
from collections.abc import Callable

from buddy.office.ooxml.package import MAIN, Element, add_child, ensure_child, parse
from buddy.office.xlsx import tables
from buddy.office.xlsx.cells import Cell
from buddy.office.xlsx.references import Area
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import CONTENT_TYPE, Workbook

_KIND = "XLDAPR"
_FLAGS = "copy pasteAll pasteValues merge splitFirst rowColShift clearFormats clearComments assign coerce cellMeta"
_ORDER = "metadataTypes metadataStrings mdxMetadata futureMetadata cellMetadata valueMetadata extLst"
METADATA = (
    f'<metadata xmlns="{MAIN}" xmlns:xda="http://schemas.microsoft.com/office/spreadsheetml/2017/dynamicarray">'
    f'<metadataTypes count="1"><metadataType name="{_KIND}" minSupportedVersion="120000"'
    + "".join(f' {flag}="1"' for flag in _FLAGS.split())
    + f'/></metadataTypes><futureMetadata name="{_KIND}" count="1"><bk><extLst>'
    '<ext uri="{bdbb8cdc-fa1e-496e-a857-3c3f30c029c3}"><xda:dynamicArrayProperties fDynamic="1" fCollapsed="0"/></ext>'
    '</extLst></bk></futureMetadata><cellMetadata count="1"><bk><rc t="1" v="0"/></bk></cellMetadata></metadata>'
)
"""The part whose first record marks a cell's array formula as a dynamic one."""


def retract(sheet: Sheet, is_in_the_way: Callable[[Area], object]) -> None:
    """Empty the spills that are in an edit's way. The calculation at the end spills them again, where there is room."""
    for area in filter(is_in_the_way, sheet.arrays()):
        anchor = sheet.get(*area.corner)
        if anchor and anchor.formula and anchor.formula.spills:
            _vacate(sheet, area, Area.of(*area.corner))
            anchor.formula.array, anchor.formula.stale = Area.of(*area.corner), True


def resize(book: Workbook, sheet: Sheet, anchor: Cell, wanted: Area) -> bool:
    """Give a formula the cells that its results need and return True, or if they are not free, only its own."""
    formula, own = anchor.formula, Area.of(*wanted.corner)
    assert formula
    if not formula.array and wanted.size == 1:  # it might have spilled, but is an ordinary formula
        formula.spills = False
        return True
    old = formula.array or own
    is_free = wanted == old or _is_free(book, sheet, old, wanted)
    formula.array = wanted if is_free else own
    if "cm" not in anchor.attributes:
        anchor.attributes["cm"] = str(dynamic_record(book))
        sheet.modified = True
    if formula.array != old:
        _vacate(sheet, old, formula.array)
        sheet.changed.update(place for area in formula.array.without(old) for place in area.places())
        sheet.modified = True
    if not is_free:  # the formulas that read these cells were calculated as if it had spilled
        sheet.changed.update(wanted.places())
    return is_free


def _is_free(book: Workbook, sheet: Sheet, old: Area, wanted: Area) -> bool:
    if wanted.size == 1:
        return True
    blocks = [*sheet.merged(), *(table.area for table in tables.tables_of(book, sheet))]
    if not wanted.on_sheet or any(map(wanted.overlap, blocks)):
        return False
    return all(cell.blank for area in wanted.without(old) for _, cell in sheet.cells(area))


def _vacate(sheet: Sheet, old: Area, kept: Area) -> None:
    for area in old.without(kept):
        for place, cell in list(sheet.cells(area)):
            sheet.row(place[0]).cells[place[1]] = Cell(cell.style)
            sheet.changed.add(place)


def dynamic_record(book: Workbook) -> int:
    """Return the number of the workbook's metadata record for dynamic arrays, adding one if it has none."""
    package = book.package
    if not package.related(book.part, "sheetMetadata"):
        name = "xl/metadata{}.xml" if "xl/metadata.xml" in package.parts else "xl/metadata.xml"
        part = package.add(name, METADATA.encode(), CONTENT_TYPE.format("spreadsheetml.sheetMetadata"))
        package.relate(book.part, "sheetMetadata", part)
    root = package.xml(package.related(book.part, "sheetMetadata")[0])
    kinds, records = ensure_child(root, "metadataTypes", _ORDER), ensure_child(root, "cellMetadata", _ORDER)
    if _KIND not in [kind.get("name") for kind in kinds]:  # the part is there for pictures in cells or the like
        model = parse(METADATA)
        _append(kinds, model.find("{*}metadataTypes/*"))
        records.addprevious(copy.deepcopy(model.find("{*}futureMetadata")))
    kind = str([kind.get("name") for kind in kinds].index(_KIND) + 1)
    for number, record in enumerate(records, 1):
        if record.find(f"{{*}}rc[@t='{kind}'][@v='0']") is not None:
            return number
    add_child(add_child(records, "bk"), "rc", t=kind, v=0)
    records.set("count", str(len(records)))
    return len(records)


def _append(parent: Element, child: Element) -> None:
    parent.append(child)
    parent.set("count", str(len(parent)))
