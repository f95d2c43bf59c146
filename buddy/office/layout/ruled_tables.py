"""Tables that are drawn with lines."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby, pairwise
from typing import NamedTuple

from buddy.office.blocks import (
    MERGED,
    Content,
    Node,
    Paragraph,
    Table,
)
from buddy.office.layout.lines import Glyph, Line, Phrase, line_content, lines_of, union

Place = tuple[int, int]
"""A row and a column."""

_NEAR = 2.5
_MOST_RULES = 1500  # more than this is a map or a drawing
_FIGURE = re.compile(r"[-+(¥￥$€£]*\d[\d,. ]*[%)]?")


class Rule(NamedTuple):
    """A straight line, across or down the page."""

    at: float
    start: float
    end: float

    def covers(self, position: float) -> bool:
        return self.start - _NEAR <= position <= self.end + _NEAR


def merged(rules: Iterable[Rule]) -> list[Rule]:
    """Join the pieces of each line, since each cell may have drawn its own."""
    rules = list(rules)
    places = _places(rule.at for rule in rules)
    whole: list[Rule] = []
    for rule in sorted(rule._replace(at=places[bisect_right(places, rule.at) - 1]) for rule in rules):
        if whole and whole[-1].at == rule.at and whole[-1].covers(rule.start):
            whole[-1] = whole[-1]._replace(end=max(whole[-1].end, rule.end))
        else:
            whole.append(rule)
    return [rule for rule in whole if rule.end - rule.start > 2 * _NEAR]


def _places(positions: Iterable[float]) -> list[float]:
    places: list[float] = []
    for position in sorted(positions):
        if not places or position - places[-1] > _NEAR:
            places.append(position)
    return places


class Grid:
    """Lines that cross each other, and the cells between them."""

    def __init__(self, across: list[Rule], down: list[Rule]) -> None:
        self._across, self._down = across, down
        self.xs = _places([*(r.at for r in down), min(r.start for r in across), max(r.end for r in across)])
        self.ys = _places([*(r.at for r in across), min(r.start for r in down), max(r.end for r in down)])

    def holds(self, glyph: Glyph) -> bool:
        x, y = glyph.middle
        return self.xs[0] < x < self.xs[-1] and self.ys[0] < y < self.ys[-1]

    def as_table(self, glyphs: list[Glyph]) -> Table | None:
        """Return None if the text in it makes no table, as in a frame round a page."""
        origins = self._origins()
        inside: dict[Place, list[Glyph]] = {}
        for run in _unbroken(glyphs):
            x, y = run[0].middle
            inside.setdefault(origins[bisect_left(self.ys, y) - 1, bisect_left(self.xs, x) - 1], []).extend(run)
        ruled = {place: lines for place, found in inside.items() if (lines := lines_of(found))}
        if len({row for row, _ in ruled}) < 2 or len({column for _, column in ruled}) < 2:
            return None
        cells, divided = self._with_unruled_columns(ruled, origins)
        edges = sorted({x for _, x in cells})
        rows = []
        for row in sorted({row for row, _ in cells}):
            covering = (origins[row, column] for column in range(len(self.xs) - 1))
            tops = {self.xs[origin[1]] for origin in covering if origin[0] < row and origin in ruled}
            for part in _rows_within([cells.get((row, x), []) for x in edges], row in divided):
                rows.append([MERGED if x in tops else cell for cell, x in zip(part, edges, strict=True)])
        return Table(rows)

    def _with_unruled_columns(
        self, ruled: dict[Place, list[Line]], origins: dict[Place, Place]
    ) -> tuple[dict[tuple[int, float], list[Line]], set[int]]:
        """Divide the cells that hold columns with no lines between them, judging all the cells of one width together.

        Returns the cells by their row and left edge, and the rows in which some were divided."""
        ends = {origin: column + 1 for (_, column), origin in origins.items()}
        alike: dict[tuple[int, int], list[int]] = {}
        for row, first in ruled:
            alike.setdefault((first, ends[row, first]), []).append(row)
        cells: dict[tuple[int, float], list[Line]] = {}
        divided = set()
        for (first, end), rows in alike.items():
            edges = _column_edges([line for row in rows for line in ruled[row, first]], self.xs[first:end])
            for row in rows:
                for line in ruled[row, first]:
                    for edge, phrases in groupby(line, partial(_edge_of, edges)):
                        cells.setdefault((row, edge), []).append(list(phrases))
            divided |= {*rows} if edges[1:] else set()
        return cells, divided

    def _origins(self) -> dict[Place, Place]:
        """Return for each row and column the top left corner of the cell that covers it."""
        down = [[rule for rule in self._down if abs(rule.at - x) <= _NEAR] for x in self.xs]
        origins: dict[Place, Place] = {}
        above: list[tuple[int, int]] = []
        for row, (top, bottom) in enumerate(pairwise(self.ys)):
            across = [rule for rule in self._across if abs(rule.at - top) <= _NEAR]
            walls = [n for n in range(1, len(down) - 1) if any(rule.covers((top + bottom) / 2) for rule in down[n])]
            cells = list(pairwise([0, *walls, len(down) - 1]))
            for first, end in cells:
                is_open = not any(rule.covers((self.xs[first] + self.xs[end]) / 2) for rule in across)
                origin = origins[row - 1, first] if is_open and (first, end) in above else (row, first)
                origins |= {(row, column): origin for column in range(first, end)}
            above = cells
        return origins


def _unbroken(glyphs: list[Glyph]) -> list[list[Glyph]]:
    """Group letters that touch, for one cell: a line through a word is mostly one that its background hides."""
    runs: list[list[Glyph]] = []
    for before, glyph in zip([None, *glyphs], glyphs, strict=False):
        is_level = (
            before and abs(before.baseline - glyph.baseline) < 1 and not re.search(r"\d", before.text + glyph.text)
        )
        if before and is_level and abs(glyph.left - before.right) < 0.1 * glyph.size:
            runs[-1].append(glyph)
        else:
            runs.append([glyph])
    return runs


def _column_edges(lines: list[Line], walls: list[float]) -> list[float]:
    """Return the left edge of each column that the lines form. `walls` are the table's own edges, from the cell's."""
    if not any(line[1:] for line in lines):
        return walls[:1]
    spans = union((phrase.left, phrase.right) for line in lines if line[1:] for phrase in line)
    for [phrase] in (line for line in lines if not line[1:]):
        if len(wider := union([*spans, (phrase.left, phrase.right)])) >= len(spans):  # a note may run across them
            spans = wider
    texts = [phrase.text for line in lines for phrase in line]
    is_data = any(map(_FIGURE.fullmatch, texts)) or (len(spans) > 2 and min(map(len, texts)) > 1)
    if not is_data:  # such as labels with spaces between their characters
        return walls[:1]
    edges, start = [walls[0]], spans[0][0]
    for (_, right), (left, far) in pairwise(spans):
        ruled_elsewhere = [wall for wall in walls if right - _NEAR <= wall <= left]
        # A centred heading need not overlap its figures, but two columns stand side by side in some line.
        side_by_side = any(_reaches(line, start, right) and _reaches(line, left, far) for line in lines)
        if ruled_elsewhere or (side_by_side and lines[1:]):
            edges.append(max(ruled_elsewhere, default=left))
            start = left
    return edges


def _edge_of(edges: list[float], phrase: Phrase) -> float:
    return edges[max(bisect_right(edges, phrase.left) - 1, 0)]


def _reaches(line: Line, left: float, right: float) -> bool:
    return any(left <= phrase.left <= right for phrase in line)


def _rows_within(cells: list[list[Line]], is_divided: bool) -> list[list[Content]]:
    """Return one row, unless it holds several with no line between them, as the items of an invoice are."""
    texts = [["  ".join(phrase.text for phrase in line) for line in lines] for lines in cells]
    figures = [
        [line[0].baseline for line, text in zip(lines, words, strict=True) if _FIGURE.fullmatch(text)]
        for lines, words in zip(cells, texts, strict=True)
    ]
    stacked = [baselines for baselines in figures if len(baselines) > 1]
    levels = sorted(line[0].baseline for lines in cells for line in lines)
    shared = [level for level, following in pairwise(levels) if following - level <= _NEAR]
    beside_others = _places(b for baselines in figures for b in baselines if any(abs(b - s) <= _NEAR for s in shared))
    if stacked and len(stacked) >= min(2, len(cells) - 1):
        firsts = [*beside_others, *(baseline for baselines in stacked for baseline in baselines)]
    elif is_divided or beside_others[1:]:
        firsts = beside_others or shared
    else:
        return [[[Paragraph(line_content(line)) for line in lines] for lines in cells]]
    starts = _places(baseline - _NEAR for baseline in firsts)
    rows: list[list[list[Node]]] = [[[] for _ in cells] for _ in range(len(starts) + 1)]
    for column, lines in enumerate(cells):
        for line in lines:
            rows[bisect_right(starts, line[0].baseline)][column].append(Paragraph(line_content(line)))
    return [list(row) for row in rows if any(row)]


def grids(across: list[Rule], down: list[Rule]) -> Iterator[Grid]:
    """Yield the grids, the smallest first, so that a table keeps its text from a frame round it."""
    if len(across) + len(down) > _MOST_RULES:
        return
    groups: list[tuple[set[Rule], list[Rule]]] = []
    for rule in down:
        crossed, members = {other for other in across if other.covers(rule.at) and rule.covers(other.at)}, [rule]
        for group in [group for group in groups if group[0] & crossed]:
            groups.remove(group)
            crossed, members = crossed | group[0], members + group[1]
        if crossed:
            groups.append((crossed, members))
    found = (Grid(list(crossed), members) for crossed, members in groups)
    tables = (grid for grid in found if len(grid.xs) > 2 and len(grid.ys) > 2)
    yield from sorted(tables, key=lambda grid: (grid.xs[-1] - grid.xs[0]) * (grid.ys[-1] - grid.ys[0]))
