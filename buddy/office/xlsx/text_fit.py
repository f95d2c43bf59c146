"""Whether what a cell displays fits in it. Widths are estimates, in digits of the workbook's standard font."""

import functools
import math
import unicodedata

from buddy.office.xlsx.cells import Cell, Error
from buddy.office.xlsx.display import displayed
from buddy.office.xlsx.geometry import column_width, is_on, row_height
from buddy.office.xlsx.references import LAST_COLUMN, Area, Place
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook

MARGIN = 0.7
"""The part of a column's width that stays empty."""
_BOLD = 1.05
_LINE_HEIGHT = 1.15
_GENERAL_DIGITS = 11
_FARTHEST = 40
"""How many empty cells are looked through for room."""


@functools.cache
def _character_width(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return 2
    if character in " .,:;'|!()/-ijlftrI":
        return 0.55
    return 1.5 if character in "mwMW%@" else 1.15 if character.isupper() else 1


def shown(book: Workbook, cell: Cell | None) -> str:
    """Return the text that a cell displays."""
    code = book.styles.look(cell.style if cell else 0).code
    return displayed(book.value(cell), code, from_1904=book.epoch.year == 1904)


def needed_width(book: Workbook, cell: Cell, style: int | None = None) -> float:
    """Return the width of a cell's longest line. A General number needs only its whole part, since Excel rounds it."""
    look, value = book.styles.look(cell.style if style is None else style), book.value(cell)
    text = displayed(value, look.code, from_1904=book.epoch.year == 1904)
    if isinstance(value, float) and look.code == "General" and abs(value) < 10**_GENERAL_DIGITS:
        text = text.partition(".")[0]
    return max(_widths(book, text, look.size, look.bold)) + look.indent + 0.5 * ("_" in look.code) + MARGIN


def _widths(book: Workbook, text: str, size: float, bold: bool) -> list[float]:
    scale = size / book.styles.look(0).size * (_BOLD if bold else 1)
    return [sum(map(_character_width, line)) * scale for line in text.split("\n")]


class Fit:
    """Judges a sheet's cells as they are, or `as_opened`: with the styles, widths and neighbours that they had."""

    def __init__(self, book: Workbook, sheet: Sheet, *, as_opened: bool = False) -> None:
        self._book, self._sheet = book, sheet
        self._styles, self._widths = (sheet.restyled, sheet.resized) if as_opened else ({}, {})
        self._absent = sheet.added if as_opened else set()
        self._width = functools.cache(self._column_width)

    def _column_width(self, column: int) -> float:
        return self._widths.get(column, column_width(self._sheet, column))

    def shortfall(self, place: Place, cell: Cell) -> float:
        """Return how much wider the cell would have to be, or 0 if it fits. Text may run on over empty neighbours."""
        book, style = self._book, self._styles.get(place, cell.style)
        look, value = book.styles.look(style), book.value(cell)
        if value is None or look.fits_itself or not self._width(place[1]):
            return 0
        lacking = needed_width(book, cell, style) - self._width(place[1])
        is_text = isinstance(value, str) and not isinstance(value, Error)
        if lacking <= 0 and not (is_text and look.wrap):
            return 0
        area = next(iter(self._sheet.merged(Area.of(*place))), Area.of(*place))
        lacking -= sum(map(self._width, area.columns[1:]))
        if is_text and look.wrap:
            return 0 if self._has_room_for_lines(area, str(value), style) else max(lacking, 1)
        if is_text and area.size == 1:
            sides = {"right": (-1,), "center": (-1, 1), "centerContinuous": (-1, 1)}.get(look.align, (1,))
            lacking -= min(self._free_width(place, step, lacking) for step in sides) * len(sides)
        return max(lacking - (MARGIN if is_text else 0), 0)

    def _free_width(self, place: Place, step: int, wanted: float) -> float:
        (row, start), free = place, 0.0
        for column in range(start + step, min(max(start + step * _FARTHEST, 0), LAST_COLUMN), step):
            cell = self._sheet.get(row, column)
            if free >= wanted or (cell and not cell.blank and (row, column) not in self._absent):
                return free
            free += self._width(column)
        return free if step < 0 else math.inf

    def _has_room_for_lines(self, area: Area, text: str, style: int) -> bool:
        """Tell whether wrapped text fits. Excel makes a row tall enough, unless it is set or the cell is merged."""
        sheet, look = self._sheet, self._book.styles.look(style)
        if area.size == 1 and not is_on(sheet.rows[area.top].attributes.get("customHeight")):
            return True
        room, height = sum(map(self._width, area.columns)), sum(row_height(sheet, row) for row in area.rows)
        lines = sum(max(math.ceil(width / room), 1) for width in _widths(self._book, text, look.size, look.bold))
        return lines == 1 or not height or lines * look.size * _LINE_HEIGHT <= height
