"""A workbook, its sheets and their cells, as each format's parser gives them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from buddy.office.errors import DocumentError
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.number_formats import NumberFormat, Value
from buddy.office.xlsx.references import Area

_NEWER_FUNCTION = re.compile(r"_xl(?:fn|ws|pm)\.")


@dataclass(slots=True, eq=False)
class Formula:
    """A formula as it is written in one cell. It equals those that filling it into other cells would give."""

    text: str
    row: int
    column: int

    def at(self, row: int, column: int) -> str:
        return tokenizer.copied(self.text, row - self.row, column - self.column)

    def shown_at(self, row: int, column: int) -> str:
        return _NEWER_FUNCTION.sub("", self.at(row, column))

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Formula) and self.at(other.row, other.column) == other.text)


@dataclass(frozen=True)
class Style:
    number: NumberFormat = field(default_factory=NumberFormat)
    fill: str = ""
    struck: bool = False


NO_STYLE = Style()

Cell = tuple[int, Value, Style, Formula | None]
"""Its column comes first. A formula that was never calculated has None for a value."""


class Row(NamedTuple):
    number: int
    hidden: bool
    cells: list[Cell]


class Remark(NamedTuple):
    """Something on a sheet that is no cell's value, such as a note or a chart."""

    label: str
    text: str
    place: Area | None = None


@dataclass
class Sheet:
    name: str
    hidden: bool
    rows: Callable[[int], Iterator[Row]]
    """From about this row on. They are parsed as they are taken."""
    height: int = 0
    width: int = 0
    merged: list[Area] = field(default_factory=list)
    hidden_columns: list[tuple[int, int]] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)


@dataclass
class Book:
    sheets: list[Sheet]
    remarks: list[Remark] = field(default_factory=list)

    def sheet(self, name: str | None) -> Sheet:
        return self.sheets[sheet_index([one.name for one in self.sheets], name, [one.hidden for one in self.sheets])]


def sheet_index(names: list[str], wanted: str | None, hidden: Sequence[bool] = ()) -> int:
    """Find a sheet by its name, whatever the case and the spaces around it. With no name, the first visible one."""
    if not names:
        raise DocumentError("The workbook has no sheet that can be read.")
    if not wanted:
        return next((index for index, is_hidden in enumerate(hidden) if not is_hidden), 0)
    if wanted in names:
        return names.index(wanted)
    for index, name in enumerate(names):
        if name.strip().casefold() == wanted.strip().casefold():
            return index
    raise DocumentError(f"There is no sheet {wanted!r}. The sheets are: {', '.join(names)}.", "bad_arguments")
