"""The bare values of a workbook in any format, from calamine, which is fast and opens what others refuse."""

import io
import re
import struct
from collections.abc import Iterator
from functools import partial
from typing import Any

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from buddy.office.errors import DocumentError, EncryptedFile
from buddy.office.ooxml.archive import Archive
from buddy.office.xlsx.read.book import NO_STYLE, Book, Remark, Row, Sheet, is_sparse
from buddy.office.xlsx.references import Area

_LACKING = "formulas, error values, units, notes, charts and what is hidden, which in this format need LibreOffice"
_XLSB_DIMENSION = b"\x94\x01\x10"
_ODS_REPEAT = re.compile(rb'number-(?:rows|columns)-repeated="([0-9]+)"')


def opened(data: bytes) -> CalamineWorkbook:
    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError:
        raise EncryptedFile from None


def values_book(data: bytes) -> Book:
    for area, size in _extents(Archive(data)) if data.startswith(b"PK") else ():
        if is_sparse(area, size):  # calamine would set memory aside for every empty cell
            advice = "Ask the user to save it as .xlsx, which can be read."
            raise DocumentError(f"A sheet is nearly empty but reaches to {area}, too far for this format. {advice}")
    source, sheets = opened(data), []
    for about in source.sheets_metadata:
        hidden = about.visible != SheetVisibleEnum.Visible
        if about.typ != SheetTypeEnum.WorkSheet:
            sheets.append(Sheet(about.name, hidden, partial(_rows, []), remarks=[Remark("Not read", "a chart sheet")]))
            continue
        rows = source.get_sheet_by_name(about.name).to_python(skip_empty_area=False)
        sheets.append(Sheet(about.name, hidden, partial(_rows, rows), len(rows), len(rows[0]) if rows else 0))
    return Book(sheets, [Remark("Not read", _LACKING)], "number formats, merged cells, widths and all other formatting")


def _extents(parts: Archive) -> Iterator[tuple[Area, int]]:
    """Yield the area that each sheet of an xlsb or ods file uses, and the number of bytes that hold its cells."""
    for name in parts:
        if re.fullmatch(r"xl/worksheets/[^/]+\.bin", name) and (at := parts[name].find(_XLSB_DIMENSION, 0, 1000)) >= 0:
            bottom, right = struct.unpack_from("<4xI4xI", parts[name], at + len(_XLSB_DIMENSION))
            yield Area(1, 1, bottom + 1, right + 1), len(parts[name])
    for table in parts.get("content.xml", b"").split(b"<table:table ")[1:]:
        rows = [row.partition(b">") for row in _before_last_value(table).split(b"<table:table-row")[1:]]
        height = sum(_count([tag]) for tag, _, _ in rows)
        widths = (_count(_before_last_value(cells).split(b"table-cell ")[1:]) for _, _, cells in rows)
        yield Area(1, 1, height, max(widths, default=0)), len(table)


def _before_last_value(xml: bytes) -> bytes:
    return xml[: last + len(b"value-type")] if (last := xml.rfind(b"value-type")) >= 0 else b""


def _count(tags: list[bytes]) -> int:
    return sum(int(found[1]) if (found := _ODS_REPEAT.search(tag)) else 1 for tag in tags)


def _rows(rows: list[list[Any]], first: int) -> Iterator[Row]:
    for number, row in enumerate(rows[first - 1 :], first):
        yield Row(number, False, [(column, value, NO_STYLE, None) for column, value in enumerate(row, 1)])
