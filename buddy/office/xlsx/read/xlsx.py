"""Workbooks in Office Open XML: xlsx, xlsm, their templates, and Strict files."""

import contextlib
import re
from collections.abc import Iterator
from functools import cached_property
from xml.etree.ElementTree import Element, ParseError

from buddy.office.ooxml.package import Package
from buddy.office.xlsx.number_formats import ASIAN_DATES
from buddy.office.xlsx.read.book import Book, Remark, Sheet, is_sparse
from buddy.office.xlsx.read.xlsx_cells import Shared, SheetXml
from buddy.office.xlsx.read.xlsx_remarks import relation_id, remarks_on, stale_pivots
from buddy.office.xlsx.read.xlsx_strings import is_on, string_of, unescaped
from buddy.office.xlsx.read.xlsx_styles import styles_of
from buddy.office.xlsx.references import EVERYWHERE, Area, column_number

_NO_RESULT = re.compile(rb"f(?:>|\s[^<>]*/>)\s*(?:</(?:\w+:)?c>|<(?:\w+:)?v\s*/>|<(?:\w+:)?v></)")
_ZERO = re.compile(rb"f(?:>|\s[^<>]*/>)\s*<(?:\w+:)?v>0<")
_CELL = re.compile(rb"""\sr=["']([A-Z]{1,3})([0-9]+)""")
_WIDE_CELL = re.compile(rb' r="([A-Z]{2,3})[0-9]')
_STATED_WIDTH = re.compile(rb'dimension ref="[A-Z]+[0-9]+:([A-Z]+)')
_ALSO_HELD = {"vbaProject": "macros", "externalLink": "links to other workbooks", "connections": "data connections"}


def _extent(xml: bytes) -> Area:
    """Return about the area that a sheet uses, from its last cells and its stated width, without parsing it."""
    end = xml.rfind(b"sheetData")
    if not (last := _CELL.findall(xml, max(end - 10_000, 0), end)):
        return EVERYWHERE
    columns = {*(_STATED_WIDTH.findall(xml, 0, 2000) or _WIDE_CELL.findall(xml)), *(column for column, _ in last)}
    return Area(1, 1, int(last[-1][1]), max(column_number(column.decode()) for column in columns))


class Xlsx:
    def __init__(self, data: bytes, *, marked: bool = False, looks: bool = False) -> None:
        self._package, self._marked, self._looks = Package(data), marked, looks
        self.main_part = next(iter(self._package.related("", "officeDocument")), "xl/workbook.xml")
        self._root, self._relations = self._package.read_xml(self.main_part), self._package.links(self.main_part)
        self._entries = self._root.findall("{*}sheets/*")
        self.names = [unescaped(entry.get("name", "")) for entry in self._entries]
        self.hidden = [entry.get("state", "visible") != "visible" for entry in self._entries]

    def book(self) -> Book:
        return Book([self.sheet(index) for index in range(len(self.names))], list(self._remarks()))

    def cells(self, index: int) -> SheetXml:
        return SheetXml(self._package.read(self.part_of(index)), self._shared)

    def is_simple(self, index: int) -> bool:
        """Return whether calamine can read a sheet: it has no error, formula or Asian date, and no far stray cell."""
        styles = [] if self._styles is None else self._styles.findall("{*}cellXfs/*")
        if {style.get("numFmtId") for style in styles} & set(map(str, ASIAN_DATES)):
            return False
        xml = self._package.read(self.part_of(index))
        if any(mark in xml for mark in (b"f>", b'"e"', b"'e'", b'"d"', b"\0")):
            return False
        return not is_sparse(_extent(xml), len(xml))

    def lacks_results(self) -> bool:
        """Return whether a formula has no result, or a 0 that a library may have saved in its place."""
        for relation in self._relations.values():
            is_sheet = relation.kind == "worksheet" and relation.target in self._package
            if is_sheet and b"f>" in (xml := self._package.read(relation.target)):
                if self._recalculates and _ZERO.search(xml):
                    return True
                for found in _NO_RESULT.finditer(xml):
                    tag = xml[xml.rfind(b" r=", 0, found.start()) : found.start()].partition(b">")[0]
                    if b'"str"' not in tag or self._recalculates or found[0].endswith(b"c>"):  # or else it is ""
                        return True
        return False

    def stale_pivots(self, *indexes: int) -> str:
        """Return a sentence on the pivot tables that are out of date on these sheets, or on any; or nothing."""
        present = [at for at in indexes or range(len(self.names)) if relation_id(self._entries[at]) in self._relations]
        found = [f"{self.names[at]}!{area}" for at in present for area in stale_pivots(self._package, self.part_of(at))]
        return f"The pivot table at {', '.join(found)} is out of date until Excel refreshes it." if found else ""

    @cached_property
    def _recalculates(self) -> bool:
        return self._flag("{*}calcPr", "fullCalcOnLoad") and not self._flag("{*}calcPr", "calcCompleted")

    def _flag(self, path: str, name: str) -> bool:
        return any(is_on(element.get(name)) for element in self._root.iterfind(path))

    def part_of(self, index: int) -> str:
        return self._relations[relation_id(self._entries[index])].target

    def _optional(self, kind: str) -> Element | None:
        for name in self._package.related(self.main_part, kind):
            with contextlib.suppress(ParseError):
                return self._package.read_xml(name)
        return None

    @cached_property
    def _styles(self) -> Element | None:
        return self._optional("styles")

    @cached_property
    def _shared(self) -> Shared:
        tables = self._package.related(self.main_part, "sharedStrings") or ["xl/sharedStrings.xml"]
        items = self._package.read_xml(tables[0]).iterfind("{*}si") if tables[0] in self._package else ()
        return Shared(
            [string_of(item, marked=self._marked) for item in items],
            {} if self._styles is None else styles_of(self._styles, self._optional("theme"), looks=self._looks),
            self._flag("{*}workbookPr", "date1904"),
            self._recalculates,
            self._marked,
        )

    def sheet(self, index: int) -> Sheet:
        name, hidden = self.names[index], self.hidden[index]
        try:
            cells = self.cells(index)
        except KeyError:
            return Sheet(
                name, hidden, lambda first: iter(()), remarks=[Remark("Not read", "the file lacks this sheet")]
            )
        sheet = Sheet(name, hidden, cells.rows)
        if not self._marked:
            return sheet
        sheet.height, sheet.width = cells.size()
        for merge in cells.frame.iterfind("{*}mergeCells/*"):
            with contextlib.suppress(ValueError):
                sheet.merged.append(Area.parse(merge.get("ref", "")))
        for columns in cells.frame.iterfind("{*}cols/*"):
            if is_on(columns.get("hidden")) or columns.get("width") == "0":
                with contextlib.suppress(ValueError):
                    sheet.hidden_columns.append((int(columns.get("min", "")), int(columns.get("max", ""))))
        sheet.remarks = list(remarks_on(self._package, self.part_of(index), cells.frame))
        if self._shared.recalculates and not cells.uncalculated and cells.holds(rb"f>\s*<v>0<"):
            doubt = "the file asks Excel to recalculate, so a formula's 0 may only be a placeholder"
            sheet.remarks.append(Remark("Caution", doubt))
        return sheet

    def _remarks(self) -> Iterator[Remark]:
        kinds = {relation.kind for relation in self._relations.values()}
        if held := [words for kind, words in _ALSO_HELD.items() if kind in kinds]:
            yield Remark("Also holds", ", ".join(held))
        if self._styles is None and "styles" in kinds:
            yield Remark("Caution", "the styles are damaged, so dates show as numbers of days and units are missing")
        if self._root.find("{*}calcPr[@calcMode='manual']") is not None:
            yield Remark("Caution", "calculation is set to manual, so the results of formulas may be out of date")
        names = [one for one in self._root.iterfind("{*}definedNames/*") if not is_on(one.get("hidden"))]
        if listed := [f"{one.get('name')} = {one.text}" for one in names if not one.get("name", "").startswith("_xl")]:
            yield Remark("Names", "; ".join(listed[:50]) + f"; and {len(listed) - 50} more" * (len(listed) > 50))
