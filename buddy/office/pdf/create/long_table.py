"""A table that runs over pages under a repeated header. The library's own measures all its rows for every page."""

from typing import Any

from reportlab.platypus import Flowable, Table

_PADDING_X, _PADDING_Y = 6, 4
_STYLE: Any = [
    ("GRID", (0, 0), (-1, -1), 0.5, "#BFBFBF"),
    ("BACKGROUND", (0, 0), (-1, 0), "#EAF0F6"),
    ("VALIGN", (0, 0), (-1, -1), "TOP"),
    ("TOPPADDING", (0, 0), (-1, -1), _PADDING_Y),
    ("BOTTOMPADDING", (0, 0), (-1, -1), _PADDING_Y),
]


class PagedTable(Flowable):
    def __init__(self, rows: list[list[Any]], widths: list[float], start: int = 1) -> None:
        """Make a table of the header, and the rows from `start` on."""
        super().__init__()
        self._rows, self._widths, self._start = rows, widths, start

    def wrap(self, aW: float, aH: float) -> tuple[float, float]:
        return aW, aH + 1  # never fits, so it is always split

    def split(self, aW: float, aH: float) -> list[Any]:
        end, used = self._start, self._height(0)
        while end < len(self._rows) and (used := used + self._height(end)) <= aH:
            end += 1
        rows = [self._rows[0], *self._rows[self._start : max(end, self._start + 1)]]
        table = Table(rows, self._widths, style=_STYLE, repeatRows=1, splitInRow=1, spaceAfter=10)
        parts: list[Any] = [table]
        if used > aH and end == self._start:  # not one row fits; one that is taller than most pages is cut
            if used < 400 or aH < 150 or not (parts := table.split(aW, aH)):
                return []
            end += 1
        return [*parts, PagedTable(self._rows, self._widths, end)] if end < len(self._rows) else parts

    def _height(self, row: int) -> float:
        cells = zip(self._rows[row], self._widths, strict=True)
        return float(max(cell.wrap(width - 2 * _PADDING_X, 1e6)[1] for cell, width in cells)) + 2 * _PADDING_Y
