"""Cell addresses and rectangles. Rows and columns count from 1."""

import functools
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from buddy.office.errors import DocumentError

LAST_ROW, LAST_COLUMN = 1_048_576, 16_384
Place = tuple[int, int]
"""A row and a column."""

_NOT_A_RANGE = "{!r} is not a cell or a range, such as B2, B2:D9, B:D or 2:9"
_CORNER = re.compile(r"([A-Z]{1,3})?([0-9]{1,7})?")


@functools.cache
def letters(column: int) -> str:
    ahead, last = divmod(column - 1, 26)
    return (letters(ahead) if ahead else "") + chr(ord("A") + last)


@functools.cache
def column_number(name: str) -> int:
    return functools.reduce(lambda number, letter: number * 26 + ord(letter) - ord("A") + 1, name.upper(), 0)


def address(row: int, column: int) -> str:
    return f"{letters(column)}{row}"


class Area(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    @functools.lru_cache(1 << 14)
    def parse(cls, text: str) -> "Area":
        """Return the area that a file names as B2, B2:D9, B:D or 2:9. Raises ValueError."""
        area, missing = _sides(text)
        if area and area.on_sheet and (not missing or (missing in ("rr", "cc") and ":" in text)):
            return area
        raise ValueError(_NOT_A_RANGE.format(text))

    @classmethod
    def of(cls, row: int, column: int) -> "Area":
        return cls(row, column, row, column)

    def __str__(self) -> str:
        first = address(self.top, self.left)
        return first if self.size == 1 else f"{first}:{address(self.bottom, self.right)}"

    @property
    def corner(self) -> Place:
        return self.top, self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top + 1

    @property
    def width(self) -> int:
        return self.right - self.left + 1

    @property
    def size(self) -> int:
        return self.height * self.width

    @property
    def rows(self) -> range:
        return range(self.top, self.bottom + 1)

    @property
    def columns(self) -> range:
        return range(self.left, self.right + 1)

    @property
    def on_sheet(self) -> bool:
        return self.top >= 1 and self.left >= 1 and self.bottom <= LAST_ROW and self.right <= LAST_COLUMN

    def places(self) -> Iterator[Place]:
        return ((row, column) for row in self.rows for column in self.columns)

    def holds(self, row: int, column: int) -> bool:
        return self.top <= row <= self.bottom and self.left <= column <= self.right

    def covers(self, other: "Area") -> bool:
        return self.holds(other.top, other.left) and self.holds(other.bottom, other.right)

    def overlap(self, other: "Area") -> "Area | None":
        top, bottom = max(self.top, other.top), min(self.bottom, other.bottom)
        left, right = max(self.left, other.left), min(self.right, other.right)
        return Area(top, left, bottom, right) if top <= bottom and left <= right else None

    def moved(self, down: int, across: int) -> "Area":
        return Area(self.top + down, self.left + across, self.bottom + down, self.right + across)

    def without(self, hole: "Area") -> list["Area"]:
        if not (cut := self.overlap(hole)):
            return [self]
        around = [
            self._replace(bottom=cut.top - 1),
            cut._replace(left=self.left, right=cut.left - 1),
            cut._replace(left=cut.right + 1, right=self.right),
            self._replace(top=cut.bottom + 1),
        ]
        return [area for area in around if area.height > 0 and area.width > 0]


EVERYWHERE = Area(1, 1, LAST_ROW, LAST_COLUMN)


def _sides(text: str) -> tuple[Area | None, str]:
    """Return the area, with the sheet's edge for each side that is not given, and an r or a c for each such side."""
    corners = [_CORNER.fullmatch(corner.strip()) for corner in text.upper().replace("$", "").split(":")]
    first, last = corners[0], corners[-1]
    if len(corners) > 2 or not (first and last and first[0] and last[0]):
        return None, ""
    top, bottom = sorted((int(first[2] or 1), int(last[2] or LAST_ROW)))
    left, right = sorted((column_number(first[1] or "A"), column_number(last[1] or "XFD")))
    return Area(top, left, bottom, right), "".join("c" * (not one[1]) + "r" * (not one[2]) for one in (first, last))


def parse_range(text: str, *, lenient: bool = False) -> tuple[str, Area]:
    """Return the sheet's name, if there is one, and the area of a range that the model wrote, such as Sheet2!B2:D9.

    Full-width characters count as plain ones, and B2:D runs to the last row. A read is `lenient`: it also takes B for
    B:B, and cuts a range off at the sheet's edge. In an edit those are more likely mistakes, such as the name Tax."""
    sheet, _, cells = text.rpartition("!")
    area, missing = _sides(cells := unicodedata.normalize("NFKC", cells))
    if area and lenient:
        area = area.overlap(EVERYWHERE)
    if not (area and area.on_sheet and (lenient or not missing or ":" in cells)):
        raise DocumentError(f"{_NOT_A_RANGE.format(cells)}.", "bad_arguments")
    return sheet[1:-1].replace("''", "'") if sheet.startswith("'") and sheet.endswith("'") else sheet, area


def area_list(text: str) -> list[Area]:
    """Return the areas of a list that has spaces between them, as files do."""
    return [Area.parse(part) for part in text.split()]


def stacked(areas: list[Area]) -> list[Area]:
    """Return the same cells, with areas joined where one lies right under another."""
    joined: list[Area] = []
    for area in sorted(areas, key=lambda area: (area.left, area.right, area.top)):
        last = joined[-1] if joined else None
        if last and last.columns == area.columns and area.top <= last.bottom + 1:
            joined[-1] = last._replace(bottom=max(last.bottom, area.bottom))
        else:
            joined.append(area)
    return sorted(joined)
