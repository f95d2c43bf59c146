"""A small workbook for the engines, with only the formulas to calculate and the values that they read.

Every other formula counts as its saved result, so an engine can neither change nor misread it."""

import html
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from buddy.office.ooxml.archive import zipped
from buddy.office.ooxml.package import MAIN, RELATED
from buddy.office.xlsx import spills
from buddy.office.xlsx.calculation.dependencies import Node
from buddy.office.xlsx.cells import Cell, Error, Value, encoded, escape, number_text
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.formulas.functions import SKIP_HIDDEN_ROWS
from buddy.office.xlsx.references import Area, Place, letters, stacked
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import CONTENT_TYPE, Workbook

Grid = list[list[Value]]
"""A formula's results, row by row."""

_PACKAGE = "http://schemas.openxmlformats.org/package/2006"


class Entry(NamedTuple):
    """A formula as an engine is given it."""

    sheet: Sheet
    area: Area
    text: str
    is_array: bool = False
    spills: bool = False


def area_of(corner: Place, grid: Grid) -> Area:
    row, column = corner
    return Area(row, column, row + len(grid) - 1, column + len(grid[0]) - 1)


class Extract:
    def __init__(self, book: Workbook, readers: Iterable[Node]) -> None:
        """Start with the values that these formulas read."""
        self._book = book
        self.names = list(book.worksheet_parts())
        self._rows: dict[str, dict[int, dict[int, str]]] = {name.lower(): defaultdict(dict) for name in self.names}
        self._hidden: dict[str, set[int]] = defaultdict(set)
        self._formulas_read: set[Cell] = set()
        wanted: dict[str, set[Area]] = defaultdict(set)
        self._has_subtotals = False
        for node in readers:
            self._has_subtotals |= not SKIP_HIDDEN_ROWS.isdisjoint(node.functions)
            for name, area in node.possible_inputs:
                wanted[name].add(area)
        for name in wanted.keys() & self._rows.keys():
            self._copy(book.sheet(name), stacked(list(wanted[name])))

    def _copy(self, sheet: Sheet, areas: list[Area]) -> None:
        rows = self._rows[sheet.name.lower()]
        for area in areas:
            for (row, column), cell in sheet.cells(area):
                if cell.formula:
                    self._formulas_read.add(cell)
                if (value := self._book.value(cell)) is None:
                    continue
                if self._has_subtotals and cell.formula and SKIP_HIDDEN_ROWS & tokenizer.functions(cell.formula.text):
                    rows[row][column] = _subtotal(value)
                else:
                    rows[row][column] = _constant(value)
        if self._has_subtotals:
            self._hidden[sheet.name.lower()] = hidden_rows(sheet)

    def clear(self, sheet: Sheet, area: Area) -> None:
        rows = self._rows[sheet.name.lower()]
        for row, column in area.places():
            rows[row].pop(column, None)

    def put_results(self, results: Mapping[Node, Grid]) -> None:
        """Give the formulas that are read these results, in place of their saved ones."""
        for node, grid in results.items():
            if node.formula.array or node.formula.spills or node.cell in self._formulas_read:
                self._put_result(node, grid)

    def _put_result(self, node: Node, grid: Grid) -> None:
        self.clear(node.sheet, node.outputs)
        rows = self._rows[node.sheet.name.lower()]
        written = _constant if SKIP_HIDDEN_ROWS.isdisjoint(node.functions) else _subtotal
        for row, values in enumerate(grid, node.place[0]):
            for column, value in enumerate(values, node.place[1]):
                if value is not None:
                    rows[row][column] = written(value)

    def put_formula(self, entry: Entry) -> None:
        if entry.is_array:
            self.clear(entry.sheet, entry.area)
        reference = Area.of(*entry.area.corner) if entry.spills else entry.area
        kind = f' t="array" ref="{reference}"' if entry.is_array else ""
        content = ' cm="1"' * entry.spills + f"><f{kind}>{escape(entry.text)}</f>"
        self._rows[entry.sheet.name.lower()][entry.area.top][entry.area.left] = content

    def data(self) -> bytes:
        parts = {f"worksheets/sheet{at}.xml": "worksheet" for at in range(1, len(self.names) + 1)}
        parts["metadata.xml"] = "sheetMetadata"
        types = "".join(
            f'<Override PartName="/xl/{part}" ContentType="{CONTENT_TYPE.format(f"spreadsheetml.{kind}")}"/>'
            for part, kind in {"workbook.xml": "sheet.main", **parts}.items()
        )
        members = {
            "[Content_Types].xml": f'<Types xmlns="{_PACKAGE}/content-types">{types}</Types>',
            "_rels/.rels": _relations({"xl/workbook.xml": "officeDocument"}),
            "xl/_rels/workbook.xml.rels": _relations(parts),
            "xl/workbook.xml": self._workbook_xml(),
            "xl/metadata.xml": spills.METADATA,
            **{f"xl/{part}": self._sheet_xml(name) for part, name in zip(parts, self._rows, strict=False)},
        }
        return zipped(members, compressed=False)

    def _workbook_xml(self) -> str:
        sheets = "".join(
            f'<sheet name="{html.escape(name)}" sheetId="{at}" r:id="rId{at}"/>'
            for at, name in enumerate(self.names, 1)
        )
        return (
            f'<workbook xmlns="{MAIN}" xmlns:r="{RELATED}"><workbookPr date1904="{self._book.epoch.year == 1904:d}"/>'
            f"<sheets>{sheets}</sheets></workbook>"
        )

    def _sheet_xml(self, name: str) -> str:
        pieces, hidden = [f'<worksheet xmlns="{MAIN}"><sheetData>'], self._hidden[name]
        for row, cells in sorted(self._rows[name].items()):
            pieces.append(f'<row r="{row}" hidden="1">' if row in hidden else f'<row r="{row}">')
            pieces += [f'<c r="{letters(column)}{row}"{cells[column]}</c>' for column in sorted(cells)]
            pieces.append("</row>")
        return "".join([*pieces, "</sheetData></worksheet>"])


def hidden_rows(sheet: Sheet) -> set[int]:
    return {number for number, row in sheet.rows.items() if row.attributes.get("hidden") in ("1", "true")}


def literal(value: str | float | bool) -> str:
    """Return a value as a formula spells it."""
    match value:
        case Error() | bool():
            return str(value).upper()
        case str():
            return '"' + value.replace('"', '""') + '"'
    return number_text(value).upper()


def _constant(value: str | float | bool) -> str:
    """Return a cell's XML, from the end of its address to its closing tag."""
    match value:
        case float():
            return f"><v>{value!r}</v>"
        case Error():
            return f' t="e"><v>{value}</v>'
        case str():
            return f' t="inlineStr"><is><t xml:space="preserve">{escape(encoded(value))}</t></is>'
    return f' t="b"><v>{value:d}</v>'


def _subtotal(value: str | float | bool) -> str:
    """Return a formula with this value that is still a subtotal, since other subtotals skip those."""
    return f"><f>IF(TRUE,{escape(encoded(literal(value)))},SUBTOTAL(9,XFD1))</f>"


def _relations(kinds: dict[str, str]) -> str:
    listed = "".join(
        f'<Relationship Id="rId{at}" Type="{RELATED}/{kind}" Target="{target}"/>'
        for at, (target, kind) in enumerate(kinds.items(), 1)
    )
    return f'<Relationships xmlns="{_PACKAGE}/relationships">{listed}</Relationships>'
