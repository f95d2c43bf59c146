"""What the paths on a page mean: the rules of tables, lines that strike text out, and tick boxes."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from buddy.office.layout.lines import Glyph
from buddy.office.layout.ruled_tables import Rule

Point = tuple[float, float]

_THIN = 3
_LARGEST_LETTER = 72
_SMALLEST_BOX, _LARGEST_BOX = 5, 18
_DARK, _WHITE = 0.6, 0.95


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> Point:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def holds(self, point: Point) -> bool:
        return self.left <= point[0] <= self.right and self.top <= point[1] <= self.bottom


class Paint(NamedTuple):
    """How a path is drawn. A lightness runs from 0 for black to 1 for white, and is None where nothing is painted."""

    stroke: float | None
    fill: float | None
    line_width: float = 1


class Shape:
    """One connected piece of a path."""

    def __init__(self, pieces: list[list[Point]], paint: Paint) -> None:
        """`pieces` are its runs of straight lines. A curve leads from each to the next."""
        self.pieces, self.paint = pieces, paint
        self.points = [point for piece in pieces for point in piece]
        xs, ys = zip(*self.points, strict=True)
        self.box = Box(min(xs), min(ys), max(xs), max(ys))
        is_square_cut = all(min(abs(a[0] - b[0]), abs(a[1] - b[1])) < 1 for a, b in pairwise(self.points))
        self.is_simple = len(pieces) == 1 and is_square_cut and len({*self.points}) <= 4
        """It is a line or a rectangle."""

    @property
    def is_thin(self) -> bool:
        return min(self.box.width, self.box.height) < _THIN

    @property
    def is_letter(self) -> bool:
        """Whether it may be the outline of a character, which programs draw over the text to make it bold or hollow."""
        return not self.is_simple and max(self.box.width, self.box.height) < _LARGEST_LETTER


def rules(shapes: list[Shape]) -> tuple[list[Rule], list[Rule]]:
    """Return the straight lines that a reader sees, across the page and down it."""
    across, down = [], []
    for shape in shapes:
        if shape.is_letter or (shape.paint.stroke is None and not shape.is_thin):
            continue
        for (x0, y0), (x1, y1) in (pair for piece in shape.pieces for pair in pairwise(piece)):
            if abs(y1 - y0) < min(_THIN, abs(x1 - x0)):
                across.append(Rule((y0 + y1) / 2, min(x0, x1), max(x0, x1)))
            elif abs(x1 - x0) < min(_THIN, abs(y1 - y0)):
                down.append(Rule((x0 + x1) / 2, min(y0, y1), max(y0, y1)))
    return across, down


class _Rows:
    """Finds glyphs by their height on the page."""

    def __init__(self, glyphs: list[Glyph]) -> None:
        self._order = sorted((glyph.middle[1], index) for index, glyph in enumerate(glyphs) if glyph.text.strip())

    def between(self, top: float, bottom: float) -> list[int]:
        found = self._order[bisect_left(self._order, (top,)) : bisect_right(self._order, (bottom,))]
        return [index for _, index in found]


def with_strikes(glyphs: list[Glyph], shapes: list[Shape]) -> list[Glyph]:
    """Mark as struck the text that a thin line runs through from end to end, unless a later fill hides that line."""
    rows, marked = _Rows(glyphs), list(glyphs)
    outlined = {index for shape in shapes if shape.is_letter for index in _inside(shape.box, glyphs, rows)}
    for number, shape in enumerate(shapes):
        box, (stroke, fill, line_width) = shape.box, shape.paint
        if (
            not (shape.is_simple and box.height < min(_THIN, box.width))
            or ((fill if stroke is None else stroke) or 0) >= _WHITE
        ):
            continue
        thickness, level = box.height + (0 if stroke is None else line_width), box.middle[1]
        crossed = [
            index
            for index in rows.between(level - 6, level + 6)
            if box.left < (glyph := glyphs[index]).middle[0] < box.right
            and 0.15 < (glyph.baseline - level) / glyph.size < 0.45
            and thickness < 0.2 * glyph.size
        ]
        if not crossed or outlined.issuperset(crossed):
            continue
        left, right = min(glyphs[i].left for i in crossed), max(glyphs[i].right for i in crossed)
        inked = sum(glyphs[index].right - glyphs[index].left for index in crossed)
        if box.width > 0.92 * (right - left) and inked > 0.6 * box.width and not _hides(shapes[number + 1 :], box):
            for index in crossed:
                marked[index] = glyphs[index]._replace(struck=True)
    return marked


def _hides(shapes: list[Shape], line: Box) -> bool:
    return any(shape.paint.fill is not None and not shape.is_thin and shape.box.holds(line.middle) for shape in shapes)


def _inside(box: Box, glyphs: list[Glyph], rows: _Rows) -> list[int]:
    return [index for index in rows.between(box.top, box.bottom) if box.holds(glyphs[index].middle)]


def tick_boxes(glyphs: list[Glyph], shapes: list[Shape]) -> Iterator[Glyph]:
    """Yield ☐, ☑ or ■ for each small square or circle beside a label. One that holds a character is left to that."""
    rows = _Rows(glyphs)
    small = [shape for shape in shapes if max(shape.box.width, shape.box.height) < 1.5 * _LARGEST_BOX]
    boxes = {shape.box: shape for shape in small if _is_box(shape) and _has_label(shape.box, glyphs, rows)}
    sizes = {round(box.width) for box, shape in boxes.items() if shape.paint.stroke is not None}
    taken: list[Box] = []
    for box in sorted(boxes, key=lambda box: -box.width):
        if round(box.width) not in sizes or any(other.holds(box.middle) for other in taken):
            continue  # with no outlined box like it, a filled square is a bullet or the key of a chart
        taken.append(box)
        within = [shape for shape in small if box.holds(shape.box.middle)]
        if any(shape.box.width > 0.8 * box.width and _is_box(shape) and _is_dark(shape.paint.fill) for shape in within):
            sign = "■"
        else:
            sign = "☑" if any(_is_mark(shape, box) for shape in within) else "☐"
        yield Glyph(f" {sign} ", box.left, box.right, box.bottom - 0.15 * box.height, box.height)


def _is_box(shape: Shape) -> bool:
    box = shape.box
    is_round = len(shape.pieces) in (5, 9) and all(len(piece) <= 2 for piece in shape.pieces)
    is_even = _SMALLEST_BOX <= box.width <= _LARGEST_BOX and 0.8 < box.height / box.width < 1.25
    return is_even and (is_round or (shape.is_simple and len({*shape.points}) == 4))


def _has_label(box: Box, glyphs: list[Glyph], rows: _Rows) -> bool:
    level = [glyphs[index] for index in rows.between(box.top, box.bottom)]
    if any(box.holds(glyph.middle) for glyph in level):
        return False
    return any(max(glyph.left - box.right, box.left - glyph.right) < 8 * glyph.size for glyph in level)


def _is_dark(lightness: float | None) -> bool:
    return lightness is not None and lightness < _DARK


def _is_mark(shape: Shape, box: Box) -> bool:
    """Tell whether a shape is a tick, a cross or a dot, rather than another edge of the box itself."""
    if not _is_box(shape) and not shape.is_simple:
        return _is_dark(shape.paint.stroke) or _is_dark(shape.paint.fill)
    return _is_dark(shape.paint.fill) and 0.25 * box.width < min(shape.box.width, shape.box.height) < 0.8 * box.width
