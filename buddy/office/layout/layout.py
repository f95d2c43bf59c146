"""A page in the order that a person reads it: column after column, with tables as tables."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from buddy.office.blocks import (
    ByLayout,
    Content,
    Node,
    Paragraph,
    Table,
)
from buddy.office.layout.columns import in_columns
from buddy.office.layout.lines import Glyph, Line, line_content, lines_of, union, vertical_lines, without_overprinting
from buddy.office.layout.ruled_tables import grids, merged
from buddy.office.layout.shapes import Shape, rules, tick_boxes, with_strikes
from buddy.office.render import text_of
from buddy.office.text.spans import Span

_LIST_MARK = re.compile(r"[^\w\s]|\(?\w{1,3}[.)、]|\d+(\.\d+)+\.?")


@dataclass
class Page:
    glyphs: list[Glyph] = field(default_factory=list)
    shapes: list[Shape] = field(default_factory=list)
    """Both are in the order of drawing."""

    def blocks(self, if_empty: Content = ()) -> ByLayout:
        """Return the page's blocks. The plain layout is just its lines, so it is worked out without tables."""
        return ByLayout(self._blocks(self.glyphs, if_empty, True), self._blocks(_plain(self.glyphs), if_empty, False))

    def _blocks(self, drawn: Iterable[Glyph], if_empty: Content, finds_tables: bool) -> Iterator[Node]:
        glyphs = with_strikes(without_overprinting(drawn), self.shapes)
        if not any(glyph.text.strip() for glyph in glyphs):
            yield from if_empty
            return
        if vertical := vertical_lines(glyphs):
            yield Paragraph([Span("\n".join(vertical))])
            return
        glyphs = [*glyphs, *tick_boxes(glyphs, self.shapes)]
        for grid in grids(*map(merged, rules(self.shapes))) if finds_tables else ():
            if table := grid.as_table([glyph for glyph in glyphs if grid.holds(glyph)]):
                glyphs = [glyph for glyph in glyphs if not grid.holds(glyph)]
                glyphs.append(Glyph("\ufffc", grid.xs[0], grid.xs[-1], grid.ys[0], 0.1, node=table))
        for column in in_columns(lines_of(glyphs)):
            yield from _column(column, finds_tables)
        yield Paragraph("")  # ends the last paragraph


def _plain(glyphs: list[Glyph]) -> Iterator[Glyph]:
    for glyph in glyphs:
        if glyph.node is None:
            yield glyph
        elif text := text_of([glyph.node], plain=True):
            yield glyph._replace(text=f" {text} ")


def _column(lines: list[Line], finds_tables: bool) -> Iterator[Node]:
    start = 0
    while start < len(lines):
        end, columns = _aligned(lines, start) if finds_tables else (start, [])
        if sum(len(line) > 1 for line in lines[start:end]) >= (2 if len(columns) > 2 else 3):
            yield Table([_cells(line, columns) for line in lines[start:end]])
            start = end
        else:
            yield from (*line_content(lines[start]), "\n")
            start += 1


def _aligned(lines: list[Line], start: int) -> tuple[int, list[float]]:
    """Return how far a table with no lines goes from `start`, and where its columns begin."""
    spans: list[tuple[float, float]] = []
    end, columns = start, []
    for index in range(start, len(lines)):
        line = lines[index]
        is_row = len(line) > 2 or (len(line) == 2 and not _LIST_MARK.fullmatch(line[0].text))
        is_far = index > start and line[0].baseline - lines[index - 1][0].baseline > 4 * line[0].size
        is_table = isinstance(line[0].glyphs[0].node, Table)
        wider = union([*spans, *((phrase.left, phrase.right) for phrase in line)])
        starts = [left for left, _ in wider]
        apart = len({bisect_right(starts, phrase.left) for phrase in line}) == len(line)
        keeps_columns = len({bisect_right(starts, left) for left, _ in spans}) == len(spans)
        if is_far or is_table or not apart or not keeps_columns or (not is_row and index - end >= 2 * bool(spans)):
            break
        spans = wider
        if is_row:
            end, columns = index + 1, starts
    return end, columns


def _cells(line: Line, columns: list[float]) -> list[Content]:
    cells: list[Content] = [""] * len(columns)
    for phrase in line:
        cells[bisect_right(columns, phrase.left) - 1] = phrase.content()
    return cells
