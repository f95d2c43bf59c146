"""The cells that a pivot cache reads, column by column."""

import functools
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from buddy.office.ooxml.package import Element
from buddy.office.xlsx import reference_sites, tables
from buddy.office.xlsx.cells import Cell, Row, Value
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.references import EVERYWHERE, Area, letters
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook

T = TypeVar("T")
Stored = str | Cell | None
"""A cell, or where its row has not been parsed, its XML after the address."""
_PLAIN = re.compile(r'(?: s="([0-9]+)")?(?: t="([ns])")?><v>([^<]+)</v></c>')


class Day(float):
    """A number that its cell shows as a date."""


class Column(NamedTuple):
    """A column under its heading. Cells that are stored alike are decoded only once, which makes long lists quick."""

    stored: Sequence[Stored]
    values: dict[Stored, Value]

    def map(self, function: Callable[[Value], T]) -> list[T]:
        """Return the function's result for each row."""
        results = {stored: function(value) for stored, value in self.values.items()}
        return list(map(results.__getitem__, self.stored))

    def each(self) -> list[Value]:
        return list(map(self.values.__getitem__, self.stored))


class Source(NamedTuple):
    headings: list[Value]
    columns: list[Column]

    def same_as(self, other: "Source") -> bool:
        pairs = zip(self.columns, other.columns, strict=True)
        return self.headings == other.headings and all(own.each() == theirs.each() for own, theirs in pairs)

    def all_values(self) -> set[Value]:
        return {*self.headings, *(value for column in self.columns for value in column.values.values())}


def _definitions(book: Workbook, cache: Element) -> list[str]:
    """Return a cache's cells as formulas. A data model reads the tables and names that its connections list."""
    sources = reference_sites.sources_of(cache)
    if cache.find("{*}cacheSource[@type='external']") is not None:
        connections = map(book.package.xml, book.package.related(book.part, "connections"))
        sources = [one for root in connections for one in root.iterfind(".//{*}rangePr[@sourceName]")]
    names = {one.get("name").lower(): one.text or "" for one in book.defined_names}
    return [
        tokenizer.sheet_prefix(one.get("sheet", "")) + one.get("ref")
        if one.get("ref")
        else names.get(name := one.get("name", one.get("sourceName", "")).lower(), name)
        for one in sources
    ]


def is_a_list(book: Workbook, cache: Element) -> bool:
    """Return whether a cache reads one plain range or table."""
    definitions = _definitions(book, cache)
    is_plain = len(definitions) == 1 and len(tokenizer.tokens(definitions[0])) == 1
    return is_plain and cache.find("{*}cacheSource/{*}worksheetSource") is not None


def ranges(book: Workbook, cache: Element) -> list[tuple[str, Area]]:
    """Return the sheets and cells that a cache reads. Where a formula works them out, they may be anywhere there."""
    found, known = [], {name.lower(): name for name in book.worksheet_parts()}
    for tokens in map(tokenizer.tokens, _definitions(book, cache)):
        for token in tokens:
            if token.reference and token.sheets and (name := known.get(token.sheets[0].lower())):
                found.append((name, token.reference.area if len(tokens) == 1 else EVERYWHERE))
            elif token.kind in ("name", "table") and (table := tables.all_tables(book).get(tables.table_name(token))):
                found.append((table.sheet_name, table.body._replace(top=table.area.top)))
    return list(dict.fromkeys(found))


def read_all(book: Workbook, cache: Element) -> list[Source]:
    return [read(book, book.sheet(name), area) for name, area in ranges(book, cache)]


def read(book: Workbook, sheet: Sheet, area: Area) -> Source:
    """Return a list's headings and columns. The empty rows at its end count as one, as they do in Excel."""
    if area == EVERYWHERE:
        area = area._replace(right=sheet.last_column())
    numbers = range(area.top + 1, min(area.bottom, sheet.last_row() + 1) + 1)
    rows = list(_stored_rows(map(sheet.rows.get, numbers), area))
    decode = functools.partial(_value, book)
    columns = zip(*rows, strict=True) if rows else [()] * area.width
    return Source(
        [decode(sheet.get(area.top, column)) for column in area.columns],
        [Column(stored, {one: decode(one) for one in dict.fromkeys(stored)}) for stored in columns],
    )


def _stored_rows(rows: Iterable[Row | None], area: Area) -> Iterable[Sequence[Stored]]:
    """Cut each row's XML into its cells with one match, unless it is parsed already, or written in some unusual way."""
    names = list(map(letters, range(1, area.right + 1)))
    cells = "".join(rf'(?:<c r="{name}[0-9]++"([^>]*+(?:(?<=/)>|>.*?</c>)))?+' for name in names)
    match = re.compile(rf'{cells}(?:$|(?=<c r="(?!(?:{"|".join(names)})[0-9])))', re.DOTALL).match
    for row in rows:
        if row is None:
            yield (None,) * area.width
        elif not row.parsed and (found := match(row.unparsed)):
            yield found.groups()[area.left - 1 :]
        else:
            yield tuple(map(row.cells.get, area.columns))


def _value(book: Workbook, stored: Stored) -> Value:
    if isinstance(stored, str):
        if found := _PLAIN.fullmatch(stored):  # by far the commonest
            style, kind, text = found.groups()
            if kind == "s":
                return book.shared_string(int(text))
            return Day(text) if style and _is_day(book, int(style), float(text)) else float(text)
        stored = Row(1, xml=f'<c r="A1"{stored}').cells[1]
    value = book.value(stored)
    return Day(value) if stored and isinstance(value, float) and _is_day(book, stored.style, value) else value


def _is_day(book: Workbook, style: int, number: float) -> bool:
    return 0 <= number < 2_957_003 and book.styles.is_date(style)
