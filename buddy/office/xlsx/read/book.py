"""A workbook, its sheets and their cells, as each format's parser gives them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from buddy.office.errors import DocumentError
from buddy.office.xlsx.display import DISPLAYED_BUILT_IN
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.number_formats import NumberFormat, Value
from buddy.office.xlsx.references import Area, Place

_LARGEST_EMPTY_GRID = 2_000_000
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


class Border(NamedTuple):
    side: str
    line: str
    color: str | None = None


class Look(NamedTuple):
    """The part of a style that only a reading of formats shows, and a converted copy keeps, in the words of xlsx."""

    font: str | None = None
    size: float | None = None
    bold: bool = False
    italic: bool = False
    underline: bool = False
    color: str | None = None
    fill: str | None = None
    horizontal: str | None = None
    vertical: str | None = None
    wrap: bool = False
    shrink: bool = False
    indent: int = 0
    rotation: int = 0
    borders: tuple[Border, ...] = ()
    built_in_format: int = 0
    """The number of a format that Excel shows as the reader's country does, such as the short date."""


@dataclass(frozen=True)
class Style:
    number: NumberFormat = field(default_factory=NumberFormat)
    fill: str = ""
    struck: bool = False
    look: Look | None = None

    @property
    def displayed_format(self) -> str:
        return (
            DISPLAYED_BUILT_IN.get(self.look.built_in_format or -1, self.number.code) if self.look else self.number.code
        )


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
    link: tuple[str, str] = ("", "")
    """A link's address and its anchor."""


@dataclass
class Sheet:
    name: str
    hidden: bool
    rows: Callable[[int], Iterator[Row]]
    """Yields the rows from about this one on, and may parse them only as they are taken."""
    height: int = 0
    width: int = 0
    merged: list[Area] = field(default_factory=list)
    hidden_columns: list[tuple[int, int]] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    widths: dict[int, float] = field(default_factory=dict)
    """In characters. Like the next two, it is only for a converted copy."""
    heights: dict[int, float] = field(default_factory=dict)
    first_scrolling: Place = (1, 1)

    @classmethod
    def of(cls, name: str, rows: list[Row], merged: list[Area], remarks: list[Remark]) -> "Sheet":
        """Return a sheet whose rows are parsed already."""
        sheet = cls(name, False, lambda first: iter(rows), merged=merged, remarks=remarks)
        for row in rows:
            if used := [column for column, value, _, formula in row.cells if formula or value not in (None, "")]:
                sheet.height, sheet.width = row.number, max(sheet.width, *used)
        return sheet


@dataclass
class Book:
    sheets: list[Sheet]
    remarks: list[Remark] = field(default_factory=list)
    unread_formatting: str = "any print settings, filters, protection, and formatting within a cell's text"

    def sheet(self, name: str | None) -> Sheet:
        return self.sheets[sheet_index([one.name for one in self.sheets], name, [one.hidden for one in self.sheets])]


def is_sparse(area: Area, size: int) -> bool:
    """Return whether an area has more cells than the sheet has bytes, as it does when one stray cell lies far out."""
    return area.size > max(size, _LARGEST_EMPTY_GRID)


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
