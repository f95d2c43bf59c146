"""Gathers neighbouring cells that share something, such as a formula or a colour, so that it is said once."""

from collections.abc import Iterator
from typing import Generic, TypeVar

from buddy.office.xlsx.references import Area

K = TypeVar("K")


class Runs(Generic[K]):
    def __init__(self) -> None:
        self._open: dict[int, tuple[K, int, int]] = {}
        """By column: what is shared, and the first and the last row so far."""
        self._closed: list[tuple[K, int, int, int]] = []

    def add(self, row: int, column: int, shared: K) -> None:
        """Add a cell. Cells must come row by row."""
        run = self._open.get(column)
        if run and run[2] == row - 1 and run[0] == shared:
            self._open[column] = (run[0], run[1], row)
            return
        if run:
            self._closed.append((*run, column))
        self._open[column] = (shared, row, row)

    def ended(self, before: int) -> Iterator[tuple[K, Area]]:
        """Remove and return the runs that stop short of the row `before`."""
        for column in [column for column, run in self._open.items() if run[2] < before]:
            self._closed.append((*self._open.pop(column), column))
        closed, self._closed = self._closed, []
        return _side_by_side(closed)

    def going_on(self, since: int) -> Iterator[tuple[K, Area]]:
        """Return the runs that began at the row `since` or later, and have not ended."""
        return _side_by_side([(*run, column) for column, run in self._open.items() if run[1] >= since])


def _side_by_side(runs: list[tuple[K, int, int, int]]) -> Iterator[tuple[K, Area]]:
    areas: list[tuple[K, Area]] = []
    for shared, top, bottom, column in sorted(runs, key=lambda run: run[1:]):
        if areas and areas[-1] == (shared, Area(top, areas[-1][1].left, bottom, column - 1)):
            areas[-1] = (shared, areas[-1][1]._replace(right=column))
        else:
            areas.append((shared, Area(top, column, bottom, column)))
    return iter(areas)
