"""Cell addresses and rectangles. Rows and columns count from 1."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

LAST_ROW, LAST_COLUMN = 1_048_576, 16_384
Place = tuple[int, int]
"""A row and a column."""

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
        """From B2, B2:D9, B:D or 2:9. Raises ValueError."""
        corners = [_CORNER.fullmatch(corner.strip()) for corner in text.upper().replace("$", "").split(":")]
        first, last = corners[0], corners[-1]
        if first and last and len(corners) <= 2:
            rows = sorted(int(corner[2]) for corner in (first, last) if corner[2])
            columns = sorted(column_number(corner[1]) for corner in (first, last) if corner[1])
            if (len(rows), len(columns)) in ([(2, 2)] if len(corners) == 1 else [(2, 2), (2, 0), (0, 2)]):
                (top, bottom), (left, right) = rows or (1, LAST_ROW), columns or (1, LAST_COLUMN)
                if (area := cls(top, left, bottom, right)).on_sheet:
                    return area
        raise ValueError(f"{text!r} is not a cell or a range, such as B2, B2:D9, B:D or 2:9")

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


def area_list(text: str) -> list[Area]:
    """As a file lists them, with spaces between."""
    return [Area.parse(part) for part in text.split()]


def stacked(areas: list[Area]) -> list[Area]:
    """The same cells, with areas joined where one lies right under another."""
    joined: list[Area] = []
    for area in sorted(areas, key=lambda area: (area.left, area.right, area.top)):
        last = joined[-1] if joined else None
        if last and last.columns == area.columns and area.top <= last.bottom + 1:
            joined[-1] = last._replace(bottom=max(last.bottom, area.bottom))
        else:
            joined.append(area)
    return sorted(joined)
