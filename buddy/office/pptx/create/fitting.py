"""How much room text takes, in points. The reader's fonts are unknown, so the estimates err on the large side."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from buddy.office.markdown.grids import Grid, Row
from buddy.office.markdown.spans import ems, plain
from buddy.office.pptx.create.outline import Line
from buddy.office.pptx.wrapping import line_starts
from buddy.office.text.spans import Span

TEXT_SIZES = (24, 22, 20, 18, 16)
TABLE_SIZES = (18, 16, 14, 12)
LINE_HEIGHT = 1.35
INDENT, INSET_X, INSET_Y = 27, 7.2, 3.6


def size_of(line: Line, size: int) -> int:
    return size - 2 * min(line.level, 2) - 2 * all(piece.look.code for piece in line.pieces)


def gap_before(line: Line, size: int) -> float:
    return 0 if all(piece.look.code for piece in line.pieces) else size * (0.2 if line.level else 0.5)


def indent_of(line: Line) -> int:
    return INDENT * (line.level + line.bullet)


def height(text: str, size: float, width: float) -> float:
    return len(line_starts(text, size, width)) * size * LINE_HEIGHT


def text_height(lines: Sequence[Line], size: int, width: float) -> float:
    return sum(_line_height(line, size, width) for line in lines) + 2 * INSET_Y if lines else 0


def largest_size(lines: Sequence[Line], width: float, room: float, sizes: Sequence[int] = TEXT_SIZES) -> int | None:
    return next((size for size in sizes if text_height(lines, size, width) <= room), None)


def text_pages(lines: Sequence[Line], size: int, width: float, room: float) -> list[list[Line]]:
    """Return the lines shared out about evenly, with no heading left at the foot of a slide."""
    parts = [part for line in lines for part in _cut(line, size, width, room)]
    heights = [_line_height(part, size, width) for part in parts]
    room -= 2 * INSET_Y
    even = sum(heights) / (sum(heights) // room + 1)
    pages: list[list[Line]] = [[]]
    used = 0.0
    for number, (part, tall) in enumerate(zip(parts, heights, strict=True)):
        needed = sum(heights[number : number + 1 + part.is_heading])
        if pages[-1] and (used + needed > room or (used >= even and not part.level and not pages[-1][-1].is_heading)):
            pages.append([])
            used = 0
        pages[-1].append(part)
        used += tall
    return pages


def table_insets(table: Grid, size: int) -> list[float]:
    """Return each column's left inset. Text that follows a column of figures is set off from them."""
    neighbours = zip(["", *table.alignments], table.alignments, strict=False)
    return [INSET_X + size * (sides == ("right", "left")) for sides in neighbours]


def keeps_words(table: Grid, size: int, widths: Sequence[float]) -> bool:
    """Tell whether each column is as wide as its longest word. An address may be cut, since no size would do."""
    columns = zip(zip(*table.rows, strict=True), widths, table_insets(table, size), strict=True)
    return all(
        ems(word) * size <= width - inset - INSET_X
        for cells, width, inset in columns
        for word in " ".join(map(plain, cells)).split()
        if word.isascii() and len(word) < 20
    )


def row_heights(table: Grid, size: int, widths: Sequence[float]) -> list[float]:
    def row_height(row: Row) -> float:
        cells = zip(row, widths, table_insets(table, size), strict=True)
        tallest = max(height(plain(cell), size, width - inset - INSET_X) for cell, width, inset in cells)
        return tallest + 2 * INSET_Y + size / 4

    return [row_height(row) for row in table.rows]


def _line_height(line: Line, size: int, width: float) -> float:
    return height(plain(line.pieces), size_of(line, size), _line_width(line, width)) + gap_before(line, size)


def _line_width(line: Line, width: float) -> float:
    return width - 2 * INSET_X - indent_of(line)


def _cut(line: Line, size: int, width: float, room: float) -> Iterator[Line]:
    """Split a paragraph that is longer than a slide into parts that are not."""
    text = plain(line.pieces)
    most = max(int((room - size - 2 * INSET_Y) / (size * LINE_HEIGHT)), 1)
    starts = line_starts(text, size_of(line, size), _line_width(line, width))[::most]
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        yield replace(line, pieces=list(_between(line.pieces, start, end)), bullet=line.bullet and not start)


def _between(pieces: list[Span], start: int, end: int) -> Iterator[Span]:
    at = 0
    for piece in pieces:
        if text := piece.text[max(start - at, 0) : max(end - at, 0)]:
            yield piece._replace(text=text)
        at += len(piece.text)
