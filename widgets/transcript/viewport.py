"""Which lines are on screen. A position names an entry, so nothing above or below it need ever be measured."""

from collections import OrderedDict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from .base import Part, Styling
from .lines import BLANK, StyledLine
from .timeline import Timeline

_KEPT_PARTS = 300
_BITS = 20


class LinePosition(NamedTuple):
    """A line's address. The blank line after an entry counts as one more part."""

    entry: int
    part: int = 0
    line: int = 0

    @property
    def y(self) -> int:
        """One number in the same order, which is what Textual's selection wants."""
        return (self.entry << _BITS | self.part) << _BITS | self.line

    @classmethod
    def at(cls, y: int) -> "LinePosition":
        return cls(y >> 2 * _BITS, (y >> _BITS) % (1 << _BITS), y % (1 << _BITS))


Row = tuple[LinePosition, StyledLine]


class Viewport:
    def __init__(self, timeline: Timeline, styling: Styling) -> None:
        self.timeline, self._styling = timeline, styling
        self.top: LinePosition | None = None
        """None while it follows the end."""
        self.width = self.height = 0
        self._laid_out: OrderedDict[tuple[int, int], tuple[Part, list[StyledLine]]] = OrderedDict()

    def restyle(self, styling: Styling) -> None:
        self._styling = styling
        self._laid_out.clear()

    def resize(self, width: int, height: int) -> None:
        if width != self.width:
            self._laid_out.clear()
        self.width, self.height = width, height

    def rows(self) -> list[Row]:
        """Return one screenful. With the end in sight, the view follows it again."""
        if self.top:
            rows = list(islice(self.down_from(self._settled(self.top)), self.height + 1))
            if len(rows) > self.height:
                self.top = rows[0][0]
                return rows[:-1]
            self.top = None
        return list(islice(self.up_from(LinePosition(self.timeline.end)), self.height))[::-1]

    def scroll(self, lines: int) -> None:
        if rows := self.rows():
            top = rows[0][0]
            passed = list(islice(self.up_from(top), -lines) if lines < 0 else islice(self.down_from(top), lines + 1))
            self.top = passed[-1][0] if passed else top

    def down_from(self, start: LinePosition) -> Iterator[Row]:
        for key in range(max(start.entry, self.timeline.first), self.timeline.end):
            for part in range(start.part if key == start.entry else 0, len(self.timeline[key].parts) + 1):
                lines = self._lines(key, part)
                for index in range(start.line if (key, part) == start[:2] else 0, len(lines)):
                    yield LinePosition(key, part, index), lines[index]

    def up_from(self, start: LinePosition) -> Iterator[Row]:
        """Yield the lines above `start`, nearest first."""
        for key in range(min(start.entry, self.timeline.end - 1), self.timeline.first - 1, -1):
            for part in range(start.part if key == start.entry else len(self.timeline[key].parts), -1, -1):
                lines = self._lines(key, part)
                for index in reversed(range(len(lines))[: start.line if (key, part) == start[:2] else None]):
                    yield LinePosition(key, part, index), lines[index]

    def _settled(self, position: LinePosition) -> LinePosition:
        """Return the nearest place that still exists, after a fold or a reflow."""
        if not self.timeline.first <= position.entry < self.timeline.end:
            return position
        if position.part > len(self.timeline[position.entry].parts):
            return LinePosition(position.entry)
        return position._replace(line=max(0, min(position.line, len(self._lines(position.entry, position.part)) - 1)))

    def _lines(self, key: int, index: int) -> list[StyledLine]:
        entry = self.timeline[key]
        if index >= len(entry.parts):
            joined = entry.compact and not entry.unfolded and key + 1 < self.timeline.end
            return [] if not entry.parts or (joined and self.timeline[key + 1].compact) else [BLANK]
        part, known = entry.parts[index], self._laid_out.pop((key, index), None)
        if known is None or (known[0] is not part and known[0] != part):
            known = part, part.lines(self._styling, self.width)
        self._laid_out[key, index] = known
        if len(self._laid_out) > _KEPT_PARTS:
            self._laid_out.popitem(last=False)
        return known[1]
