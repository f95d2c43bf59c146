"""What an xls file holds besides its cells, from the records that xlrd passes over. [MS-XLS] describes them."""

import io
import struct
from collections.abc import Iterator
from typing import Any

import olefile
from xlrd.biffh import unpack_string, unpack_unicode

from buddy.office.xlsx.read.book import Remark
from buddy.office.xlsx.read.xlsx_remarks import margin_remarks
from buddy.office.xlsx.references import Area, stacked

_BEGIN, _END, _SHEET, _CONTINUE = 0x809, 0x0A, 0x85, 0x3C
_FORMULA, _DRAWING, _OBJECT, _TEXT = 0x06, 0xEC, 0x5D, 0x1B6
_MARGINS = {0x14: "Header", 0x15: "Footer"}
_UNREAD = {0x1B0: "conditional formats", 0x1BE: "drop-downs and other rules for input", 0xB0: "pivot tables"}
_TICK_BOXES, _NOTE, _GROUP, _DROP_DOWN = (0x0B, 0x0C), 0x19, 0x00, 0x14
_CONTROLS = {
    0x07: "Button",
    0x0D: "Edit",
    0x0E: "Label",
    0x10: "Spin",
    0x11: "Scroll",
    0x12: "List",
    0x13: "GBox",
    _DROP_DOWN: "Drop",
}
_DRAWN = {0x05: "Chart", 0x08: "Picture"}
_TICKED = 0x12
_MADE_BY_EXCEL = 0x100
_ANCHOR = b"\x00\x00\x10\xf0\x12\x00\x00\x00"
_MOST_NAMED = 20


class Records:
    def __init__(self, data: bytes, book: Any) -> None:
        with olefile.OleFileIO(io.BytesIO(data)) as file:
            self._stream: bytes = file.openstream("Workbook" if file.exists("Workbook") else "Book").read()
            self._has_macros = file.exists("_VBA_PROJECT_CUR")
        self._book = book
        self._sheets = [body for kind, body in self._records(0) if kind == _SHEET]
        self.worksheets = [int.from_bytes(body[:4], "little") for body in self._sheets if body[5] == 0]
        """Where the records of each sheet that xlrd gives start."""

    def workbook_remarks(self) -> Iterator[Remark]:
        if self._has_macros:
            yield Remark("Also holds", "macros")
        if others := [self._string(body[6:], 1) for body in self._sheets if body[5] != 0]:
            yield Remark("Not read", f"the chart or macro sheets {', '.join(others)}")
        if names := [name.name for name in self._book.name_obj_list if not (name.builtin or name.hidden)]:
            yield Remark("Not read", f"the defined names {_listed(names)}")

    def sheet_remarks(self, start: int) -> list[Remark]:
        try:
            return list(self._remarks(start))
        except (struct.error, IndexError, ValueError):  # no flaw in a drawing is worth the sheet's data
            return [Remark("Not read", "any formulas, drawings, controls and headers, whose records are damaged")]

    def _remarks(self, start: int) -> Iterator[Remark]:
        formulas: list[Area] = []
        unread: dict[str, None] = {}
        objects: list[tuple[bytes, Area | None, list[str]]] = []
        place, awaited = None, 0
        for kind, body in self._records(start):
            if kind == _FORMULA:
                row, column = struct.unpack_from("<2H", body)
                formulas.append(Area.of(row + 1, column + 1))
            elif kind in _MARGINS and body:
                yield from margin_remarks(_MARGINS[kind], self._string(body, 2 if self._is_unicode else 1))
            elif kind in _UNREAD:
                unread[_UNREAD[kind]] = None
            elif kind == _CONTINUE and awaited > 0:
                objects[-1][2].append(text := body[1:].decode("utf-16-le" if body[0] & 1 else "latin-1", "replace"))
                awaited -= len(body) // 2 if body[0] & 1 else len(text)
            elif kind in (_DRAWING, _CONTINUE) and _ANCHOR in body:
                column, row = struct.unpack_from("<2xH2xH", body.rpartition(_ANCHOR)[2])
                place = Area.of(row + 1, column + 1)
            elif kind == _OBJECT:
                objects.append((body, place, []))
            elif kind == _TEXT and objects:
                [awaited] = struct.unpack_from("<H", body, 10)
        for body, place, texts in objects:
            yield from _described(body, place, "".join(texts))
        if formulas:
            where = _listed(list(map(str, stacked(formulas))))
            yield Remark("Not read", f"the formulas in {where}, of which only the saved results are given")
        yield from (Remark("Not read", words) for words in unread)

    def _records(self, position: int) -> Iterator[tuple[int, bytes]]:
        """Yield the kind and the body of each record of one sheet, passing over those of the charts inside it."""
        depth = 0
        while position + 4 <= len(self._stream):
            kind, length = struct.unpack_from("<2H", self._stream, position)
            position += 4 + length
            depth += (kind == _BEGIN) - (kind == _END)
            if depth < 1:
                return
            if depth == 1:
                yield kind, self._stream[position - length : position]

    @property
    def _is_unicode(self) -> bool:
        return bool(self._book.biff_version >= 80)

    def _string(self, data: bytes, count_size: int) -> str:
        if self._is_unicode:
            return str(unpack_unicode(data, 0, count_size))
        return str(unpack_string(data, 0, self._book.encoding, count_size))


def _described(body: bytes, place: Area | None, text: str) -> Iterator[Remark]:
    """Yield the remark for a drawn object. xlrd gives the notes, and a filter's arrows hold nothing."""
    kind, flags = struct.unpack_from("<4xH2xH", body)
    if kind in _TICK_BOXES:
        yield Remark("Control", f"{'☑' if _is_ticked(body) else '☐'} {text}", place)
    elif kind in _DRAWN:
        yield Remark(_DRAWN[kind], "not read, which in this format needs LibreOffice", place)
    elif kind in _CONTROLS:
        if not (kind == _DROP_DOWN and flags & _MADE_BY_EXCEL):
            yield Remark("Control", f"{_CONTROLS[kind]}: {text}", place)
    elif kind not in (_NOTE, _GROUP):
        yield Remark("Text box", text, place) if text else Remark("Shape", "without text", place)


def _is_ticked(body: bytes) -> bool:
    position = 0
    while position + 6 <= len(body):
        kind, length, state = struct.unpack_from("<3H", body, position)
        if kind == _TICKED:
            return bool(state == 1)
        position += 4 + length
    return False


def _listed(items: list[str]) -> str:
    return ", ".join(items[:_MOST_NAMED]) + f" and {len(items) - _MOST_NAMED} more" * (len(items) > _MOST_NAMED)
