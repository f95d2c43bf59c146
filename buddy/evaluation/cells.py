"""Expected cells of a workbook or CSV: how a case names them, and whether they hold."""

import datetime
import math
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from buddy.text.i18n import tr

_PLACE = re.compile(r"(?:(?P<sheet>.+)!)?\$?(?P<column>[A-Za-z]{1,3})\$?(?P<row>[1-9][0-9]{0,6})")
_FAULTS_SHOWN = 10

Rows = list[list[Any]]


@dataclass(frozen=True)
class Place:
    sheet: str | None
    row: int
    column: int
    """Both count from 0."""

    @classmethod
    def parse(cls, text: str) -> "Place":
        if not (found := _PLACE.fullmatch(text)):
            raise ValueError(tr("name one cell, as in B2 or Totals!B2; a list of rows starts there"))
        column = 0
        for letter in found["column"].upper():
            column = column * 26 + ord(letter) - ord("A") + 1
        return cls(found["sheet"] and found["sheet"].strip("'"), int(found["row"]) - 1, column - 1)

    def __str__(self) -> str:
        letters, rest = "", self.column + 1
        while rest:
            rest, digit = divmod(rest - 1, 26)
            letters = chr(ord("A") + digit) + letters
        return f"{self.sheet}!" * bool(self.sheet) + f"{letters}{self.row + 1}"


def as_rows(given: object) -> Rows:
    """Turn one value, one row or a list of rows into a list of rows."""
    row: list[Any] = given if isinstance(given, list) else [given]
    rows = row if all(isinstance(item, list) for item in row) else [row]
    if not any(rows) or any(isinstance(value, list | dict) for row in rows for value in row):
        raise ValueError(tr("give a value, a row of values or a list of rows"))
    return rows


async def judge_cells(
    name: str, expected: Mapping[str, Rows], read_sheet: Callable[[str | None], Awaitable[Rows]]
) -> list[str]:
    places = {Place.parse(text): rows for text, rows in expected.items()}
    sheets = {sheet: await read_sheet(sheet) for sheet in dict.fromkeys(place.sheet for place in places)}
    faults = [
        tr("{path}: {cell} holds {actual}, not {wanted}.", path=name, cell=cell, actual=actual, wanted=wanted)
        for start, rows in places.items()
        for cell, actual, wanted in _differences(start, rows, sheets[start.sheet])
    ]
    more = len(faults) - _FAULTS_SHOWN
    return [*faults[:_FAULTS_SHOWN], tr("… and {count} more", count=more)] if more > 0 else faults


def _differences(start: Place, expected: Rows, sheet: Rows) -> Iterator[tuple[Place, str, str]]:
    for row, values in enumerate(expected, start.row):
        for column, wanted in enumerate(values, start.column):
            actual = sheet[row][column] if row < len(sheet) and column < len(sheet[row]) else None
            if not _same(actual, wanted):
                yield Place(start.sheet, row, column), _shown(actual), _shown(wanted)


def _same(actual: Any, wanted: Any) -> bool:
    """Tell whether a cell has the expected value.

    A number that is stored as text is not that number: a formula would not add it up."""
    if type(actual) in (int, float) and type(wanted) in (int, float):
        whole = isinstance(actual, int) and isinstance(wanted, int)
        return bool(actual == wanted) if whole else math.isclose(actual, wanted, rel_tol=1e-12, abs_tol=1e-6)
    if isinstance(actual, datetime.date | datetime.time):
        return str(actual) == str(wanted)
    return (type(actual) is type(wanted) and actual == wanted) or (actual is None and wanted == "")


def _shown(value: object) -> str:
    return tr("nothing") if value is None else repr(value) if isinstance(value, str) else str(value)
