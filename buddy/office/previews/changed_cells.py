"""The cells in which two versions of a workbook differ."""

import difflib
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from buddy.office.encryption import without_built_in_password
from buddy.office.errors import explaining_damage
from buddy.office.previews.sheets import sheets_of, shown
from buddy.office.xlsx.formulas.tokenizer import sheet_prefix
from buddy.office.xlsx.number_formats import Value
from buddy.office.xlsx.read.book import Sheet
from buddy.office.xlsx.references import address
from buddy.text.i18n import tr

_MOST_LINES = 2000
_MOST_ALIGNED = 4000
"""difflib can take quadratic time, so a longer stretch of changed rows is compared row by row."""


class _Content(NamedTuple):
    text: str
    value: Value
    formula: str


class _Row(NamedTuple):
    number: int
    cells: dict[int, _Content]

    @property
    def key(self) -> tuple[object, ...]:
        """What stays the same when the row moves, as its formulas do not."""
        return tuple((column, cell.text, cell.value, bool(cell.formula)) for column, cell in self.cells.items())


_NO_ROW = _Row(0, {})


def cell_changes(before: bytes | None, after: bytes | None) -> str:
    with explaining_damage():
        old, new = (sheets_of(without_built_in_password(data)) if data else [] for data in (before, after))
        lines = list(itertools.islice(_lines(old, new), _MOST_LINES + 1))
    if len(lines) > _MOST_LINES:
        lines[-1] = tr("More cells changed than are listed here.")
    return "\n".join(lines) or tr("No cell's content changed. The viewer shows formats and charts, before and after.")


def _lines(old: list[Sheet], new: list[Sheet]) -> Iterator[str]:
    earlier, kept = {sheet.name: sheet for sheet in old}, {sheet.name for sheet in new}
    gone = {index: sheet for index, sheet in enumerate(old) if sheet.name not in kept}
    for index, sheet in enumerate(new):
        was = earlier.get(sheet.name) or gone.pop(index, None)
        if was and was.name != sheet.name:
            yield tr("The sheet {new} takes the place of {old}.", new=sheet.name, old=was.name)
        yield from _of_sheet(sheet.name, _rows(was) if was else [], _rows(sheet))
    for sheet in gone.values():
        yield from _of_sheet(sheet.name, _rows(sheet), [])


def _rows(sheet: Sheet) -> list[_Row]:
    rows = []
    for number, _, cells in sheet.rows(1):
        contents = {
            cell[0]: _Content(shown(cell, number), cell[1], cell[3].shown_at(number, cell[0]) if cell[3] else "")
            for cell in cells
            if cell[3] or cell[1] not in (None, "")
        }
        rows += [_Row(number, contents)] if contents else []
    return rows


def _of_sheet(name: str, old: list[_Row], new: list[_Row]) -> Iterator[str]:
    for was, now in _paired(old, new):
        if was.number != now.number and was.key == now.key:
            continue  # it only moved
        for column in sorted({*was.cells, *now.cells}):
            first, second = was.cells.get(column), now.cells.get(column)
            if first != second:
                looks_alike = bool(first and second and first.text == second.text and first.value != second.value)
                for sign, row, cell in (("-", was, first), ("+", now, second)):
                    if cell:
                        yield f"{sign}{sheet_prefix(name)}{address(row.number, column)}: {_words(cell, looks_alike)}"


def _paired(old: list[_Row], new: list[_Row]) -> Iterator[tuple[_Row, _Row]]:
    """Pair each row with what it became, so that one inserted row does not seem to change all below it."""
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    yield from zip(old[:start], new[:start], strict=True)
    was, now = old[start : len(old) - end], new[start : len(new) - end]
    stretches = [(was, now)]
    if max(len(was), len(now)) <= _MOST_ALIGNED:
        matcher = difflib.SequenceMatcher(None, [row.key for row in was], [row.key for row in now])
        stretches = [(was[a:b], now[c:d]) for _, a, b, c, d in matcher.get_opcodes()]
    for first, second in stretches:
        yield from itertools.zip_longest(first, second, fillvalue=_NO_ROW)
    yield from zip(old[len(old) - end :], new[len(new) - end :], strict=True)


def _shared(one: list[_Row], other: list[_Row]) -> int:
    return sum(1 for _ in itertools.takewhile(lambda pair: pair[0].key == pair[1].key, zip(one, other, strict=False)))


def _words(cell: _Content, with_value: bool) -> str:
    asides = [repr(cell.value) if isinstance(cell.value, str) else str(cell.value)] * with_value
    asides += [cell.formula] if cell.formula and cell.formula != cell.text else []
    return " ".join([cell.text.replace("\r", "").replace("\n", "⏎"), *(f"({aside})" for aside in asides)])
