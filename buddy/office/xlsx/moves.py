"""Where cells go when rows or columns are inserted, deleted or sorted."""

import bisect
import itertools
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence

from buddy.office.errors import DocumentError
from buddy.office.xlsx.references import LAST_COLUMN, LAST_ROW, Area, Place, letters, stacked

Span = tuple[int, int]
"""The first and last of some rows or columns."""


class Move(ABC):
    @abstractmethod
    def area(self, area: Area) -> Area | None:
        """Return where a reference to these cells now points, or None if they are gone."""

    @abstractmethod
    def pieces(self, area: Area) -> list[Area]:
        """Return the cells that now have a format or a rule which these had."""

    @abstractmethod
    def box(self, area: Area, stretches: bool) -> Area:
        """Return where a picture or a chart that lay over these cells now lies."""

    @abstractmethod
    def anchor(self, areas: list[Area]) -> tuple[Place, Place]:
        """Return a cell to write a rule's formula for while references are rewritten, and its place afterwards."""


class Axis:
    """The direction down the rows, or across the columns. A line is one of those."""

    def __init__(self, rows: bool) -> None:
        self.rows, self.limit = rows, LAST_ROW if rows else LAST_COLUMN

    def along(self, area: Area) -> Span:
        return (area.top, area.bottom) if self.rows else (area.left, area.right)

    def length(self, area: Area) -> int:
        return area.height if self.rows else area.width

    def placed(self, area: Area, first: int, last: int) -> Area:
        return Area(first, area.left, last, area.right) if self.rows else Area(area.top, first, area.bottom, last)

    def line_of(self, place: Place) -> int:
        return place[0] if self.rows else place[1]

    def name(self, line: int) -> str:
        return str(line) if self.rows else letters(line)


class Shift(Axis, Move):
    """Rows or columns come or go, and those after them move."""

    at: int
    """The first line that comes or goes."""

    @abstractmethod
    def span(self, first: int, last: int) -> Span | None: ...

    @abstractmethod
    def cuts(self, area: Area) -> bool:
        """Tell whether rows or columns come or go inside the area."""

    def line(self, number: int) -> int | None:
        return span[0] if (span := self.span(number, number)) else None

    @abstractmethod
    def runs(self) -> list[tuple[int, int, int]]:
        """Return each stretch of lines that moves as one: its first line, its last, and how far it goes."""

    def place(self, place: Place) -> Place | None:
        line = self.line(self.line_of(place))
        return None if line is None else (line, place[1]) if self.rows else (place[0], line)

    def area(self, area: Area) -> Area | None:
        if self.along(area) == (1, self.limit):
            return area
        span = self.span(*self.along(area))
        return span and self.placed(area, *span)

    def pieces(self, area: Area) -> list[Area]:
        return [moved] if (moved := self.area(area)) else []

    def box(self, area: Area, stretches: bool) -> Area:
        first, last = self.along(area)
        start = (self.span(first, self.limit) or (first,))[0]
        span = self.span(first, last) if stretches else None
        return self.placed(area, *(span if span and span[0] < span[1] else (start, start + last - first)))

    def anchor(self, areas: list[Area]) -> tuple[Place, Place]:
        whole = next(area for area in areas if self.area(area))
        first, last = self.along(whole)
        kept = next(number for number in range(first, last + 1) if self.line(number))
        new = self.line(kept) or kept
        return self.placed(whole, kept, kept).corner, self.placed(whole, new, new).corner


class Insertion(Shift):
    def __init__(self, rows: bool, at: int, count: int, like: int) -> None:
        """The new lines look like the line `like`, which is `at` or the one before it."""
        super().__init__(rows)
        self.at, self.count, self.like = at, count, like

    def span(self, first: int, last: int) -> Span | None:
        first, last = first + self.count * (first >= self.at), last + self.count * (last >= self.at)
        return (first, min(last, self.limit)) if first <= self.limit else None

    def runs(self) -> list[tuple[int, int, int]]:
        return [(self.at, self.limit - self.count, self.count)]

    def cuts(self, area: Area) -> bool:
        first, last = self.along(area)
        return first < self.at <= last or (first, last) == (1, self.limit)

    def pieces(self, area: Area) -> list[Area]:
        first, last = self.along(area)
        if not first <= self.like <= last or not (span := self.span(first, last)):
            return super().pieces(area)
        return [self.placed(area, min(span[0], self.at), max(span[1], self.at + self.count - 1))]


class Deletion(Shift):
    def __init__(self, rows: bool, gone: list[Span]) -> None:
        super().__init__(rows)
        self.gone, self.at = gone, gone[0][0]
        self._starts = [first for first, _ in gone]
        self._totals = [0, *itertools.accumulate(last - first + 1 for first, last in gone)]

    def _up_to(self, number: int) -> int:
        """Count the deleted rows or columns up to this one."""
        index = bisect.bisect_right(self._starts, number)
        return self._totals[index] - max(self.gone[index - 1][1] - number, 0) if index else 0

    def span(self, first: int, last: int) -> Span | None:
        new = first - self._up_to(first - 1), last - self._up_to(last)
        return None if new[0] > new[1] else (new[0], last) if first < last == self.limit else new

    def runs(self) -> list[tuple[int, int, int]]:
        ends = [*self._starts[1:], self.limit + 1]
        return [(last + 1, end - 1, -self._up_to(last)) for (_, last), end in zip(self.gone, ends, strict=True)]

    def cuts(self, area: Area) -> bool:
        first, last = self.along(area)
        return self._up_to(last) > self._up_to(first - 1)


class Reordering(Move):
    """The rows of one range change places."""

    def __init__(self, within: Area, order: list[int]) -> None:
        self.within = within
        self.rows = dict(zip(order, within.rows, strict=True))
        """Each row's new number."""

    def area(self, area: Area) -> Area:
        if area.height == 1 and self.within.covers(area):
            return area.moved(self.rows[area.top] - area.top, 0)
        return area

    def scatters(self, area: Area) -> bool:
        """Tell whether the area would come to hold other rows than it did."""
        part = area.overlap(self.within)
        if not part or part.height == self.within.height:
            return False
        return any(self.rows[row] not in part.rows for row in part.rows)

    def pieces(self, area: Area) -> list[Area]:
        if not (part := area.overlap(self.within)) or not self.scatters(area):
            return [area]
        rows = (part._replace(top=self.rows[row], bottom=self.rows[row]) for row in part.rows)
        return stacked([*area.without(part), *rows])

    def box(self, area: Area, stretches: bool) -> Area:
        belongs_to_row = area.height <= 2 and self.within.holds(*area.corner)
        return area.moved(self.rows[area.top] - area.top, 0) if belongs_to_row else area

    def anchor(self, areas: list[Area]) -> tuple[Place, Place]:
        return areas[0].corner, areas[0].corner


def spans(lines: Sequence[int | str], rows: bool) -> list[Span]:
    """Rows such as 3 and "7-9", or columns such as "C" and "F-H": in order, and joined where they touch."""
    areas = []
    for text in map(str, lines):
        ends = re.split("[-:]", text.strip())
        try:
            area = Area.parse(f"{ends[0]}:{ends[-1]}")
        except ValueError:
            area = None
        if (
            not area
            or len(ends) > 2
            or not all(end.strip().isdigit() if rows else end.strip().isalpha() for end in ends)
        ):
            example = 'rows, such as 3 or "7-9"' if rows else 'columns, such as "C" or "F-H"'
            raise DocumentError(f"{text!r} does not name {example}.", "bad_arguments")
        areas.append(Area(area.top, 1, area.bottom, 1) if rows else Area(area.left, 1, area.right, 1))
    return [(area.top, area.bottom) for area in stacked(areas)]
