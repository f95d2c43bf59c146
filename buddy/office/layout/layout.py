"""A page in the order that a person reads it: column after column, with tables as tables."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from buddy.office.layout.columns import in_columns
from buddy.office.layout.lines import Glyph, Line, line_text, lines_of, union, vertical_lines, without_overprinting
from buddy.office.layout.ruled_tables import grids, merged
from buddy.office.layout.shapes import Shape, rules, tick_boxes, with_strikes
from buddy.office.text.spans import table

_LIST_MARK = re.compile(r"[^\w\s]|\(?\w{1,3}[.)、]|\d+(\.\d+)+\.?")


@dataclass
class Page:
    glyphs: list[Glyph] = field(default_factory=list)
    shapes: list[Shape] = field(default_factory=list)
    """Both are in the order of drawing."""

    def text(self, plain: bool) -> str:
        glyphs = with_strikes(without_overprinting(self.glyphs), self.shapes)
        if vertical := vertical_lines(glyphs):
            return "\n".join(vertical)
        glyphs = [*glyphs, *tick_boxes(glyphs, self.shapes)]
        for grid in () if plain else grids(*map(merged, rules(self.shapes))):
            if text := grid.as_table([glyph for glyph in glyphs if grid.holds(glyph)]):
                glyphs = [glyph for glyph in glyphs if not grid.holds(glyph)]
                glyphs.append(Glyph(f"\n\n{text}\n\n", grid.xs[0], grid.xs[-1], grid.ys[0], 0.1))
        text = "\n".join(line for column in in_columns(lines_of(glyphs)) for line in _column_text(column, plain))
        return re.sub(r" *\n\s*\n", "\n\n", text).strip()


def _column_text(lines: list[Line], plain: bool) -> Iterator[str]:
    start = 0
    while start < len(lines):
        end, columns = (start, []) if plain else _aligned(lines, start)
        if sum(len(line) > 1 for line in lines[start:end]) >= (2 if len(columns) > 2 else 3):
            yield f"\n{table(_cells(line, columns) for line in lines[start:end])}\n"
            start = end
        else:
            yield line_text(lines[start], plain)
            start += 1


def _aligned(lines: list[Line], start: int) -> tuple[int, list[float]]:
    """How far a table with no lines goes from `start`, and where its columns begin."""
    spans: list[tuple[float, float]] = []
    end, columns = start, []
    for index in range(start, len(lines)):
        line = lines[index]
        is_row = len(line) > 2 or (len(line) == 2 and not _LIST_MARK.fullmatch(line[0].text(plain=True)))
        is_far = index > start and line[0].baseline - lines[index - 1][0].baseline > 4 * line[0].size
        is_table = line[0].glyphs[0].text.startswith("\n")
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


def _cells(line: Line, columns: list[float]) -> list[str]:
    cells = [""] * len(columns)
    for phrase in line:
        cells[bisect_right(columns, phrase.left) - 1] = phrase.text(plain=False)
    return cells
