"""Places on a sheet. Rows and columns count from 1."""

import functools
import re
from collections.abc import Hashable, Iterator
from typing import Generic, NamedTuple, TypeVar

from buddy.office.errors import DocumentError

LAST_ROW, LAST_COLUMN = 1_048_576, 16_384
_CORNER = re.compile(r"\s*\$?([A-Za-z]{0,3})\$?([0-9]{0,7})\s*")

K = TypeVar("K", bound=Hashable)


@functools.cache
def letters(column: int) -> str:
    return letters((column - 1) // 26) + chr(ord("A") + (column - 1) % 26) if column > 0 else ""


@functools.cache
def column_number(name: str) -> int:
    return functools.reduce(lambda number, letter: number * 26 + ord(letter) - ord("A") + 1, name.upper(), 0)


class Area(NamedTuple):
    top: int = 1
    left: int = 1
    bottom: int = LAST_ROW
    right: int = LAST_COLUMN

    @classmethod
    def named(cls, text: str) -> "Area":
        """From "B2", "A1:F40", "A:C" or "2:5"."""
        corners = [_CORNER.fullmatch(corner) for corner in text.replace("：", ":").split(":")]
        first, last = corners[0], corners[-1]
        if len(corners) > 2 or not (first and last and any(first.groups()) and any(last.groups())):
            raise DocumentError(f'{text!r} is not a range. Write it as "A1:F40", "A:C" or "2:5".', "bad_arguments")
        top, bottom = sorted((int(first[2] or 1), int(last[2] or LAST_ROW)))
        left, right = sorted((column_number(first[1]) or 1, column_number(last[1]) or LAST_COLUMN))
        return cls(max(top, 1), left, min(bottom, LAST_ROW), min(right, LAST_COLUMN))

    def overlaps(self, other: "Area") -> bool:
        rows = self.top <= other.bottom and other.top <= self.bottom
        return rows and self.left <= other.right and other.left <= self.right

    def __str__(self) -> str:
        first, last = f"{letters(self.left)}{self.top}", f"{letters(self.right)}{self.bottom}"
        return first if first == last else f"{first}:{last}"


WHOLE_SHEET = Area()


class Runs(Generic[K]):
    """Gathers neighbouring cells that share something, such as a formula or a colour, so that it is said once."""

    def __init__(self) -> None:
        self._open: dict[int, tuple[K, int, int]] = {}
        """By column: what is shared, and the first and the last row so far."""
        self._closed: list[tuple[K, int, int, int]] = []

    def add(self, row: int, column: int, shared: K) -> None:
        """Cells come row by row."""
        run = self._open.get(column)
        if run and run[2] == row - 1 and run[0] == shared:
            self._open[column] = (shared, run[1], row)
            return
        if run:
            self._closed.append((*run, column))
        self._open[column] = (shared, row, row)

    def ended(self, before: int) -> Iterator[tuple[K, Area]]:
        """Takes out the runs that stop short of the row `before`."""
        for column in [column for column, run in self._open.items() if run[2] < before]:
            self._closed.append((*self._open.pop(column), column))
        closed, self._closed = self._closed, []
        return _side_by_side(closed)

    def going_on(self, since: int) -> Iterator[tuple[K, Area]]:
        """The runs that began at the row `since` or later, and have not ended."""
        return _side_by_side([(*run, column) for column, run in self._open.items() if run[1] >= since])


def _side_by_side(runs: list[tuple[K, int, int, int]]) -> Iterator[tuple[K, Area]]:
    areas: list[tuple[K, Area]] = []
    for shared, top, bottom, column in sorted(runs, key=lambda run: run[1:]):
        if areas and areas[-1] == (shared, Area(top, areas[-1][1].left, bottom, column - 1)):
            areas[-1] = (shared, areas[-1][1]._replace(right=column))
        else:
            areas.append((shared, Area(top, column, bottom, column)))
    return iter(areas)
