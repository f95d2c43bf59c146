"""The cells of an xlsx sheet. Its XML is parsed a slice at a time, so the start of a long one comes at once."""

import contextlib
import datetime
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, fromstring

from buddy.office.xlsx.number_formats import Value
from buddy.office.xlsx.read.book import NO_STYLE, Cell, Formula, Row, Style
from buddy.office.xlsx.read.xlsx_strings import is_on, string_of, unescaped
from buddy.office.xlsx.references import LAST_COLUMN, column_number

_SLICE = 200_000
_DATA = re.compile(rb"<((?:\w+:)?)sheetData\b[^>]*?(/?)>")
_WHOLE_SPILL = re.compile(r"_xlfn\.ANCHORARRAY\(([^()]+)\)")
_ROOT = re.compile(rb"<([\w:]+)")
_ROW_NUMBER = re.compile(rb"""[^>]*?\sr=["'](\d+)""")


@dataclass(frozen=True)
class Shared:
    """What all the sheets of a workbook draw on."""

    strings: Sequence[str]
    styles: Mapping[str, Style]
    from_1904: bool
    recalculates: bool
    """The file asks to be calculated when it is opened."""
    marked: bool


class SheetXml:
    def __init__(self, xml: bytes, shared: Shared) -> None:
        if xml.startswith((b"\xff\xfe", b"\xfe\xff")):
            xml = re.sub(r"^<\?xml.*?\?>", "", xml.decode("utf-16")).encode()
        self._xml, self._shared = xml.lstrip(), shared
        data = _DATA.search(self._xml)
        self._prefix = prefix = data[1] if data else b""
        self._start = self._end = data.end() if data else 0
        if data and not data[2]:
            self._end = self._xml.rindex(b"</%ssheetData" % prefix)
        self.frame = fromstring(self._xml[: self._start] + self._xml[self._end :])
        """The sheet without its rows."""
        self.has_formulas = re.search(rb"<%sf[\s>/]" % prefix, self._xml) is not None
        # A library saves 0 as the result of every formula, and leaves the rest to Excel.
        result = rb"(?:</%sf>|<%sf\s[^>]*/>)\s*<%sv>(?!0?<)" % (prefix, prefix, prefix)
        self.uncalculated = self.has_formulas and shared.recalculates and not re.search(result, self._xml)
        self._filled: dict[str, Formula] = {}

    def holds(self, pattern: bytes) -> bool:
        return re.search(pattern, self._xml) is not None

    def size(self) -> tuple[int, int]:
        """Return the last row and column in use. Many programs state a wrong size, so both ends are looked at."""
        last = max(self._xml.rfind(b"%s%s>" % (self._prefix, name), 0, self._end) for name in (b"v", b"is"))
        slices = [(start, end) for start, end in self._slices() if start <= last]
        height = width = 0
        for start, end in slices if self._first_row(self._start) is None else sorted({*slices[:1], *slices[-2:]}):
            for row in self._parse(start, end, height):
                if used := [cell[0] for cell in row.cells if cell[1] not in (None, "") or cell[3]]:
                    height, width = row.number, max(width, *used)
        return height, width

    def rows(self, first: int) -> Iterator[Row]:
        number = 0
        for start, end in self._slices():
            # A formula that was filled down is written out only in its first cell, so that slice is never skipped.
            if (self._first_row(end) or first + 1) <= first and self._xml.find(b" ref=", start, end) < 0:
                continue
            for row in self._parse(start, end, number):
                number = row.number
                yield row

    def _slices(self) -> Iterator[tuple[int, int]]:
        start, closing = self._start, b"</%srow>" % self._prefix
        while start < self._end:
            found = self._xml.find(closing, start + _SLICE, self._end)
            end = self._end if found < 0 else found + len(closing)
            yield start, end
            start = end

    def _first_row(self, start: int) -> int | None:
        found = _ROW_NUMBER.match(self._xml, start)
        return int(found[1]) if found else None

    def _parse(self, start: int, end: int, number: int) -> Iterator[Row]:
        root = fromstring(self._xml[: self._start] + self._xml[start:end] + self._closing())
        for row in root.iterfind("{*}sheetData/*"):
            number = int(float(row.get("r") or number + 1))
            hidden = is_on(row.get("hidden")) or row.get("ht") == "0"
            yield Row(number, hidden, list(self._cells(row, number)))

    def _closing(self) -> bytes:
        root = _ROOT.search(self._xml)
        assert root
        return b"</%ssheetData></%s>" % (self._prefix, root[1])

    def _cells(self, row: Element, number: int) -> Iterator[Cell]:
        space = row.tag.removesuffix("row")
        cell_tag, value_tag, formula_tag = f"{space}c", f"{space}v", f"{space}f"
        column, styles = 0, self._shared.styles
        for cell in row.findall(cell_tag):
            place = cell.get("r")
            column = min(column_number(place.rstrip("0123456789")) if place else column + 1, LAST_COLUMN)
            style = styles.get(cell.get("s", "0"), NO_STYLE)
            value = self._value(cell, cell.findtext(value_tag), style)
            source = cell.find(formula_tag) if self.has_formulas else None
            if source is None:
                yield column, value, style, None
            else:
                formula = self._formula(source, number, column, spills=cell.get("cm") is not None)
                yield column, None if self.uncalculated else value, style, formula

    def _value(self, cell: Element, saved: str | None, style: Style) -> Value:
        kind = cell.get("t", "n")
        if kind == "inlineStr" and (item := cell.find("{*}is")) is not None:
            return string_of(item, marked=self._shared.marked)
        if not saved:
            return saved if kind == "str" else None
        try:
            if kind == "n":
                number = int(saved) if saved.isdigit() else float(saved)
                return style.number.typed(number, self._shared.from_1904)
            if kind == "s":
                return self._shared.strings[int(saved)]
        except (ValueError, IndexError):
            return saved if kind == "n" else "[text that is missing from the file]"
        if kind == "b":
            return is_on(saved)
        if kind == "d":
            with contextlib.suppress(ValueError):
                return datetime.datetime.fromisoformat(saved).replace(tzinfo=None)
        if kind == "e" and cell.get("vm") and self._shared.marked:
            return "[picture or linked data]"
        return unescaped(saved)

    def _formula(self, source: Element, row: int, column: int, *, spills: bool) -> Formula:
        kind, group = source.get("t"), source.get("si", "")
        if not source.text:
            missing = "=(a what-if table)" if kind == "dataTable" else "=(not saved)"
            return self._filled.get(group) or Formula(missing, row, column)
        text = f"={source.text.removeprefix('=')}"
        if kind == "array" and self._shared.marked:
            cells = f" {'spills ' * spills}over {source.get('ref')}" * (":" in source.get("ref", ""))
            text = (_WHOLE_SPILL.sub(r"\1#", text) if spills else f"{{{text}}}") + cells
        formula = Formula(text, row, column)
        if kind == "shared":
            self._filled[group] = formula
        return formula
