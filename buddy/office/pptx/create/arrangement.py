"""Sharing a topic out among slides, and placing its text and figures on each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from buddy.office.markdown.charts import ChartBlock
from buddy.office.markdown.grids import Grid
from buddy.office.pptx.box import Box
from buddy.office.pptx.create.blocks import Block
from buddy.office.pptx.create.fitting import (
    TABLE_SIZES,
    TEXT_SIZES,
    keeps_words,
    largest_size,
    row_heights,
    text_height,
    text_pages,
)
from buddy.office.pptx.create.outline import Figure, Line, Picture

_GAP, _GUTTER = 12, 28
_BESIDE_FIGURE = 0.36
_ABOVE_FIGURE = 0.22
_UNDER_BLOCK, _STRIP = 0.5, 104
_WELL_FILLED = 0.9
_TALLEST_ROW = 2.6
"""In multiples of the height that it needs."""
_RUNNING_TEXT, _RUNNING_TABLE = 18, 14
"""The sizes for what takes several slides anyway."""


@dataclass(frozen=True)
class Text:
    lines: list[Line]
    size: int
    box: Box
    spread: float = 0
    """More room between its main points."""
    on_panel: bool = False


@dataclass(frozen=True)
class Table:
    grid: Grid
    size: int
    widths: list[float]
    heights: list[float]
    box: Box


@dataclass(frozen=True)
class Placed:
    figure: Picture | ChartBlock | Block
    box: Box


Slide = list[Text | Table | Placed]


def arrange(items: list[Line | Figure], body: Box) -> Iterator[Slide]:
    """Give each figure a slide, with the text before it. The last one gets the text after it too.

    Two charts, or a chart and a table, share a slide if they follow one another. So do a row of cards and a figure."""
    if not (places := [number for number, item in enumerate(items) if not isinstance(item, Line)]):
        yield from _text_slides(_lines(items), body) if items else [[]]
    start = 0
    while places:
        first = places[0]
        for count in (3, 2, 1):
            figures = [item for item in items[first : first + count] if not isinstance(item, Line)]
            before, after = _lines(items[start:first]), [] if places[count:] else _lines(items[first + count :])
            if len(figures) == count and (slides := _with_figures(before, figures, after, body)):
                yield from slides
                break
        start, places = first + count, places[count:]


def _lines(items: list[Line | Figure]) -> list[Line]:
    return [item for item in items if isinstance(item, Line)]


def _text_slides(lines: list[Line], body: Box) -> list[Slide]:
    if not lines:
        return []
    if size := largest_size(lines, body.width, body.height):
        return [[spread(Text(lines, size, body))]]
    return [[Text(page, _RUNNING_TEXT, body)] for page in text_pages(lines, _RUNNING_TEXT, body.width, body.height)]


def _with_figures(before: list[Line], figures: list[Figure], after: list[Line], body: Box) -> list[Slide]:
    """Return the slides for figures and their text, or none if several figures cannot share one."""
    size, first = _RUNNING_TEXT, figures[0]
    above, under = (text_height(lines, size, body.width) + _GAP if lines else 0 for lines in (before, after))
    middle = Box(body.left, body.top + above, body.width, body.height - above - under)
    top: Slide = [Text(before, size, body._replace(height=above))] if before else []
    bottom: Slide = [Text(after, size, body.below(body.height - under + _GAP))] if after else []
    is_brief = above + under <= body.height * _ABOVE_FIGURE
    if figures[1:]:
        shared = _together(figures, middle) if above + under <= body.height * _UNDER_BLOCK / 1.5 else []
        return [[*top, *shared, *bottom]] if shared else []
    if isinstance(first, Grid):
        if whole := _whole_table(first, middle):
            whole = _stretched(whole, middle)
            rest = body.below(above + whole.box.height + _GAP)
            return [[*top, whole, *([Text(after, size, rest)] if after else [])]]
        if is_brief and not after:
            page, *others = _table_pages(first, middle, body)
            return [[*top, page], *map(_alone, others)]
        tables = [whole] if (whole := _whole_table(first, body)) else _table_pages(first, body, body)
        return [*_text_slides(before, body), *map(_alone, tables), *_text_slides(after, body)]
    is_wide = isinstance(first, Block) and first.kind != "number"
    if (is_brief and len([*before, *after]) < 2) or (is_wide and above + under <= body.height * _UNDER_BLOCK):
        return [[*top, Placed(first, middle), *bottom]]
    if not is_wide and (beside := _beside([*before, *after], first, body)):
        return [beside]
    return [*_text_slides(before, body), [Placed(first, body)], *_text_slides(after, body)]


def _beside(lines: list[Line], figure: Picture | ChartBlock | Block, body: Box) -> Slide:
    """Return a figure with its text on a panel to the right, or nothing if the text does not fit there."""
    for share in (0.58,) if isinstance(figure, Block) else (_BESIDE_FIGURE, 0.48):
        left = body._replace(width=body.width * (1 - share) - _GAP)
        right = body.beside(left.width + _GAP).inset(_GAP * 0.75, 0)
        if size := largest_size(lines, right.width, right.height - _GAP, TEXT_SIZES[2 * (share < 0.5) :]):
            return [replace(spread(Text(lines, size, right), 1.3), on_panel=True), Placed(figure, left)]
    return []


def _together(figures: list[Figure], box: Box) -> Slide:
    """Return figures that share a box, or nothing if they cannot."""
    first, *others = figures
    if isinstance(first, Block) and first.kind == "cards" and len(first.entries) <= 5 and box.height > 2.8 * _STRIP:
        rest = _together(others, box.below(_STRIP + _GAP)) if not isinstance(others[0], Block) else []
        return [Placed(first, box._replace(height=_STRIP)), *rest] if rest else []
    kinds = {type(figure) for figure in figures}
    if len(figures) > 2 or not kinds <= {ChartBlock, Grid} or (others and kinds == {Grid}):
        return []
    placed: Slide = []
    for figure, room in zip(figures, box.columns(len(figures), _GUTTER), strict=True):
        if not isinstance(figure, Grid):
            placed.append(Placed(figure, room))
        elif table := _whole_table(
            figure, room, [size for size in TABLE_SIZES[1:] if room.width > 5 * size * len(figure.alignments)]
        ):
            placed.append(_stretched(table, room))
        else:
            return []
    return placed


def spread(text: Text, most: float = 1.8) -> Text:
    """Space out a few short points, which would huddle under the title, by at most so many ems."""
    spare = text.box.height * _WELL_FILLED - text_height(text.lines, text.size, text.box.width)
    gaps = max(sum(not line.level for line in text.lines), 1)
    return replace(text, spread=min(max(spare / gaps, 0), text.size * most))


def _stretched(table: Table, box: Box) -> Table:
    header, *rows = table.heights
    header *= min(max(box.height * 0.98 / table.box.height, 1), 1.25)
    scale = min(max((box.height * 0.98 - header) / (sum(rows) or 1), 1), _TALLEST_ROW)
    heights = [header, *(tall * scale for tall in rows)]
    return replace(table, heights=heights, box=table.box._replace(height=sum(heights)))


def _alone(table: Table) -> Slide:
    return [table]


def _measured(grid: Grid, size: int, box: Box) -> Table:
    widths = grid.widths(box.width, size)
    heights = row_heights(grid, size, widths)
    return Table(grid, size, widths, heights, box._replace(height=sum(heights)))


def _whole_table(grid: Grid, box: Box, sizes: Sequence[int] = TABLE_SIZES) -> Table | None:
    """Return the table at the largest size that fits the box, if possible without cutting a word in two."""
    fitting = [table for size in sizes if (table := _measured(grid, size, box)).box.height <= box.height]
    uncut = (table for table in fitting if keeps_words(grid, table.size, table.widths))
    return next(uncut, fitting[-1] if fitting else None)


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
