"""Sharing a topic out among slides, and placing its text and figures on each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from buddy.office.markdown.charts import ChartBlock
from buddy.office.markdown.grids import Grid
from buddy.office.pptx.create.fitting import TABLE_SIZES, TEXT_SIZES, largest_size, row_heights, text_height, text_pages
from buddy.office.pptx.create.outline import Figure, Line, Picture

_GAP = 12
_BESIDE_FIGURE = 0.4
_ABOVE_FIGURE = 0.22
_WELL_FILLED = 0.85
_TALLEST_ROW = 1.7
"""In multiples of the height that it needs."""
_RUNNING_TEXT, _RUNNING_TABLE = 18, 14
"""The sizes for what takes several slides anyway."""


class Box(NamedTuple):
    """In points."""

    left: float
    top: float
    width: float
    height: float

    def below(self, taken: float) -> "Box":
        return self._replace(top=self.top + taken, height=self.height - taken)


@dataclass(frozen=True)
class Text:
    lines: list[Line]
    size: int
    box: Box
    spread: float = 0
    """More room between its main points."""


@dataclass(frozen=True)
class Table:
    grid: Grid
    size: int
    widths: list[float]
    heights: list[float]
    box: Box


@dataclass(frozen=True)
class Placed:
    figure: Picture | ChartBlock
    box: Box


Slide = list[Text | Table | Placed]


def arrange(items: list[Line | Figure], body: Box) -> Iterator[Slide]:
    """Give each figure a slide, with the text before it. The last one gets the text after it too."""
    places = [number for number, item in enumerate(items) if not isinstance(item, Line)]
    if not places:
        yield from _text_slides(_lines(items), body) if items else [[]]
    for start, place in zip([-1, *places], places, strict=False):
        figure = items[place]
        assert not isinstance(figure, Line)
        after = _lines(items[place + 1 :]) if place == places[-1] else []
        yield from _with_figure(_lines(items[start + 1 : place]), figure, after, body)


def _lines(items: list[Line | Figure]) -> list[Line]:
    return [item for item in items if isinstance(item, Line)]


def _text_slides(lines: list[Line], body: Box) -> list[Slide]:
    if not lines:
        return []
    if size := largest_size(lines, body.width, body.height):
        return [[_spread(Text(lines, size, body))]]
    return [[Text(page, _RUNNING_TEXT, body)] for page in text_pages(lines, _RUNNING_TEXT, body.width, body.height)]


def _with_figure(before: list[Line], figure: Figure, after: list[Line], body: Box) -> list[Slide]:
    size = _RUNNING_TEXT
    above, under = (text_height(lines, size, body.width) + _GAP if lines else 0 for lines in (before, after))
    middle = Box(body.left, body.top + above, body.width, body.height - above - under)
    top: Slide = [Text(before, size, body._replace(height=above))] if before else []
    is_brief = above + under <= body.height * _ABOVE_FIGURE
    if isinstance(figure, Grid):
        if whole := _whole_table(figure, middle):
            whole = _stretched(whole, middle)
            rest = body.below(above + whole.box.height + _GAP)
            return [[*top, whole, *([Text(after, size, rest)] if after else [])]]
        if is_brief and not after:
            first, *others = _table_pages(figure, middle, body)
            return [[*top, first], *map(_alone, others)]
        tables = [whole] if (whole := _whole_table(figure, body)) else _table_pages(figure, body, body)
        return [*_text_slides(before, body), *map(_alone, tables), *_text_slides(after, body)]
    if is_brief:
        bottom = [Text(after, size, body.below(body.height - under))] if after else []
        return [[*top, Placed(figure, middle), *bottom]]
    left = body._replace(width=body.width * _BESIDE_FIGURE)
    if fitting := largest_size([*before, *after], left.width, left.height, TEXT_SIZES[2:]):
        right = body._replace(left=body.left + left.width + _GAP, width=body.width - left.width - _GAP)
        return [[_spread(Text([*before, *after], fitting, left)), Placed(figure, right)]]
    return [*_text_slides(before, body), [Placed(figure, body)], *_text_slides(after, body)]


def _spread(text: Text) -> Text:
    """Space out a few short points, which would huddle under the title."""
    spare = text.box.height * _WELL_FILLED - text_height(text.lines, text.size, text.box.width)
    return replace(text, spread=min(max(spare / len(text.lines), 0), text.size))


def _stretched(table: Table, box: Box) -> Table:
    scale = min(max(box.height * _WELL_FILLED / table.box.height, 1), _TALLEST_ROW)
    heights = [tall * scale for tall in table.heights]
    return replace(table, heights=heights, box=table.box._replace(height=sum(heights)))


def _alone(table: Table) -> Slide:
    return [table]


def _measured(grid: Grid, size: int, box: Box) -> Table:
    widths = grid.widths(box.width, size)
    heights = row_heights(grid, size, widths)
    return Table(grid, size, widths, heights, box._replace(height=sum(heights)))


def _whole_table(grid: Grid, box: Box) -> Table | None:
    tables = (_measured(grid, size, box) for size in TABLE_SIZES)
    return next((table for table in tables if table.box.height <= box.height), None)


def _table_pages(grid: Grid, first: Box, others: Box) -> list[Table]:
    """Split a table over slides, repeating its header on each."""
    whole = _measured(grid, _RUNNING_TABLE, others)
    if whole.heights[0] + max(whole.heights) > first.height:
        whole = _measured(grid, TABLE_SIZES[-1] - 2, others)
    pages, used = [[0]], whole.heights[0]
    for number, tall in enumerate(whole.heights[1:], 1):
        if pages[-1][1:] and used + tall > (others if pages[1:] else first).height:
            pages.append([0])
            used = whole.heights[0]
        pages[-1].append(number)
        used += tall

    def page(numbers: list[int]) -> Table:
        heights = [whole.heights[number] for number in numbers]
        box = (first if numbers is pages[0] else others)._replace(height=sum(heights))
        return replace(whole, grid=replace(grid, rows=[grid.rows[n] for n in numbers]), heights=heights, box=box)

    return [page(numbers) for numbers in pages]
