"""The values of a sheet, or of a document's tables, typed for programs to compute with."""

import contextlib
import csv
import datetime
import gc
import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

from buddy.office import reading
from buddy.office.errors import DocumentError, explaining_damage
from buddy.office.kinds import SHEETS, SLIDES, TEXTS, is_export, kind_of
from buddy.office.ooxml.archive import Archive
from buddy.office.typed_rows import PackedRows, Table
from buddy.office.types import HEAD, View
from buddy.office.xlsx.csv_cells import DECIMAL_ADVICE, Rows, Typing, split_delimiter, unguarded
from buddy.office.xlsx.number_formats import Value
from buddy.office.xlsx.read.book import Row, is_sparse, sheet_index
from buddy.office.xlsx.read.opening import exported_book, open_book
from buddy.office.xlsx.read.values import opened
from buddy.office.xlsx.read.xlsx import Xlsx
from buddy.office.xlsx.references import Area, address
from buddy.office.xlsx.results import with_results

NO_RESULT = "#NO RESULT"
_BYTES_TO_A_CELL = 20
_EXACT = 2.0**53


@contextlib.contextmanager
def _without_collecting() -> Iterator[None]:
    """Rows hold no cycles, and the collector would go through them all again and again as they grow."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_without_collecting()
def table(data: bytes, sheet: str | None = None, decimal: str | None = None, calculates: bool = True) -> Table:
    with explaining_damage():
        kind = _kind(data)
    is_document = kind in ("pdf", "ofd", *TEXTS, *SLIDES)
    values = _document_rows(data, sheet, decimal) if is_document else rows(data, sheet, decimal, calculates)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(values)
    note = _missing_results(values) if NO_RESULT in text.getvalue() else ""
    if book := Xlsx(data) if kind == "xlsx" else None:
        note = f"{note} {book.stale_pivots(sheet_index(book.names, sheet, book.hidden))}".strip()
    return Table(PackedRows.of(values), text.getvalue(), bool(book and len(book.names) == 1), note)


def _kind(data: bytes) -> str:
    return kind_of("export.xls", data)


def _missing_results(values: list[list[Value]]) -> str:
    places = [address(y, x) for y, row in enumerate(values, 1) for x, cell in enumerate(row, 1) if cell == NO_RESULT]
    listed = ", ".join(places[:5]) + f" and {len(places) - 5} more" * (len(places) > 5)
    return f'The formulas in {listed} have no result, and stand as "{NO_RESULT}". The op calculate says why.'


def _document_rows(data: bytes, sheet: str | None, decimal: str | None) -> list[list[Value]]:
    """Return all the tables, with a blank row between them, since one that runs over pages looks like several."""
    if sheet is not None:
        raise DocumentError("Only a workbook has sheets. Leave sheet out, to get all the tables.", "bad_arguments")
    if not (tables := reading.tables(data)):
        raise DocumentError("No table was found in this document. Use read_text.")
    return _from_texts(tables, "|", decimal)


@_without_collecting()
def csv_rows(text: str, decimal: str | None = None) -> PackedRows:
    """Return the rows that a workbook made from this text would have. It is CSV, or else markup with a table."""
    if is_export(text[:HEAD].encode(errors="replace")) and re.search(r"(?i)<(?:\w+:)?table\b", text):
        return PackedRows.of(rows(text.encode(errors="replace"), decimal=decimal))
    delimiter, text = split_delimiter(text)
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    # Strictly, or an unclosed quote would swallow the rest of the rows in silence.
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    try:
        texts = list(reader)
    except csv.Error as error:
        raise DocumentError(f"This is not valid CSV. Line {reader.line_num}: {error}. Use read_text.") from None
    while texts and not any(texts[-1]):
        texts.pop()
    return PackedRows.of(_from_texts([texts], delimiter, decimal))


def _from_texts(tables: list[Rows], delimiter: str, decimal: str | None) -> list[list[Value]]:
    """Return the tables' typed rows at one length, with a blank row between two tables."""
    every_row = [row for table in tables for row in table]
    typing, width = Typing(every_row, delimiter, decimal, DECIMAL_ADVICE), max(map(len, every_row), default=0)
    values: list[list[Value]] = []
    for table in tables:
        for texts, typed in zip(table, typing.typed(table, len(values) + 1), strict=True):
            cells = [_value(one[0] if one else unguarded(text)) for text, one in zip(texts, typed, strict=True)]
            values.append(cells + [None] * (width - len(cells)))
        values.append([None] * width)
    return values[:-1]


def rows(
    data: bytes, sheet: str | None = None, decimal: str | None = None, calculates: bool = True
) -> list[list[Value]]:
    """Return rows of equal length from A1, of the first visible sheet unless one is named.

    A blank is None, a whole number an int, and a day a date. An error is its text, such as "#N/A", and a formula with
    no result is NO_RESULT, so that neither adds up as nothing."""
    with explaining_damage():
        if (kind := _kind(data)) == "xlsx":
            book = Xlsx(data := with_results(data) if calculates else data)
            index = sheet_index(book.names, sheet, book.hidden)
            if book.is_simple(index):
                del book  # with the sheet's XML, which calamine unpacks for itself
                Archive(data).check()
                return _typed(opened(data).get_sheet_by_index(index).to_python(skip_empty_area=False))
            return _typed(_dense(book.cells(index).rows(1)))
        if kind not in SHEETS:
            raise DocumentError(f"This is not a workbook, but a file of the kind {kind}.")
        if is_export(data[:HEAD]):
            return _typed(_dense(exported_book(data, decimal, strict=True).sheet(sheet).rows(1)))
        return _typed(_dense(open_book(data, View(plain=True, quick=kind == "xls")).sheet(sheet).rows(1)))


def _dense(source: Iterable[Row]) -> list[list[Value]]:
    """Return the rows as a grid from A1. Raise an error if stray cells would make it huge and nearly empty."""
    filled: dict[int, list[Value]] = {}
    for row in source:
        for column, value, _, formula in row.cells:
            if formula or value not in (None, ""):
                cells = filled.setdefault(row.number, [])
                cells += [None] * (column - len(cells))
                cells[column - 1] = NO_RESULT if formula and value is None else value
    area = Area(1, 1, max(filled, default=0), width := max(map(len, filled.values()), default=0))
    if is_sparse(area, _BYTES_TO_A_CELL * sum(len(cells) - cells.count(None) for cells in filled.values())):
        widest = max(filled, key=lambda number: (len(filled[number]), number))
        outermost = dict.fromkeys([address(area.bottom, len(filled[area.bottom])), address(widest, width)])
        advice = "Clear any stray cell in a copy (edit_document with save_as) and read that, or use read_file."
        raise DocumentError(f"The sheet is nearly empty, but reaches to {' and '.join(outermost)}. {advice}")
    return [(cells := filled.pop(number, [])) + [None] * (width - len(cells)) for number in area.rows]


def _typed(table: list[list[Any]]) -> list[list[Value]]:
    """Apply `_value` in place, with no call for the usual kinds of cell, since there may be millions."""
    for row in table:
        for column, value in enumerate(row):
            if (kind := type(value)) is float:
                if value.is_integer() and -_EXACT < value < _EXACT:
                    row[column] = int(value)
            elif kind is not str or not value:
                row[column] = _value(value)
    return table


def _value(value: Value) -> Value:
    if isinstance(value, float):
        return int(value) if value.is_integer() and -_EXACT < value < _EXACT else value
    if isinstance(value, datetime.datetime) and value.time() == datetime.time.min:
        return value.date()
    return None if value == "" else value
