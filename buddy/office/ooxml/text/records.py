"""Which rows of a template's table make up one record of a list."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.grid import members
from buddy.office.ooxml.text.markup import enclosing
from buddy.office.ooxml.text.table_cells import rows_covered


class Record(NamedTuple):
    name: str
    """That of the list."""
    rows: list[Element]


def records_in(keys: Iterable[tuple[Element, str]]) -> Iterator[Record]:
    """Yield the records that keys such as "items.price" stand in. Each key comes with an element in a row."""
    tables: dict[Element, dict[Element, dict[str, Element]]] = {}
    for element, key in keys:
        row = enclosing(element, "tr")
        tables.setdefault(enclosing(row, "tbl"), {}).setdefault(row, {})[key] = enclosing(element, "tc")
    for table, cells in tables.items():
        yield from _records(members(table, "tr"), cells)


def _records(rows: list[Element], cells: dict[Element, dict[str, Element]]) -> Iterator[Record]:
    """Yield each list's record: its rows with keys, those between them, and those that their cells cover.

    A row that repeats a key after a gap starts the list again, as a second listing under its own heading does."""
    name, start, end, seen = "", 0, 0, set[str]()
    for number, row in enumerate(rows):
        if not (own := cells.get(row)):
            continue
        listed = next(iter(own)).rpartition(".")[0]
        if listed != name or (number > end and not seen.isdisjoint(own)):
            if name:
                yield Record(name, rows[start : min(end, number)])
            name, start, end, seen = listed, number, number, set()
        end = max(end, *(number + rows_covered(cell) for cell in own.values()))
        seen.update(own)
    yield Record(name, rows[start:end])
