"""How much room text takes, in points. The reader's fonts are unknown, so the estimates err on the large side."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from buddy.office.markdown.grids import Grid, Row
from buddy.office.markdown.spans import ems, plain
from buddy.office.pptx.create.outline import Line
from buddy.office.text.spans import Span

TEXT_SIZES = (24, 22, 20, 18, 16)
TABLE_SIZES = (18, 16, 14, 12)
LINE_HEIGHT = 1.35
INDENT, INSET_X, INSET_Y = 27, 7.2, 3.6

_UNBROKEN = re.compile(r"[!-~\u00c0-\u052f]{1,40} ?|.", re.DOTALL)


def size_of(line: Line, size: int) -> int:
    return size - 2 * min(line.level, 2) - 2 * all(piece.look.code for piece in line.pieces)


def gap_before(line: Line, size: int) -> float:
    return 0 if all(piece.look.code for piece in line.pieces) else size * (0.2 if line.level else 0.5)


def indent_of(line: Line) -> int:
    return INDENT * (line.level + line.bullet)


def line_starts(text: str, size: float, width: float) -> list[int]:
    """Return where each line begins once the text is wrapped."""
    starts, used, room = [0], 0.0, max(width / size, 1)
    for word in _UNBROKEN.finditer(text):
        if word[0] == "\n":
            starts.append(word.end())
            used = 0
            continue
        if used and used + ems(word[0].rstrip()) > room:
            starts.append(word.start())
            used = 0
        used += ems(word[0])
        while used > room + 0.5:  # a word that is longer than the line
            starts.append(word.end())
            used -= room
    return starts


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


def row_heights(table: Grid, size: int, widths: Sequence[float]) -> list[float]:
    def row_height(row: Row) -> float:
        cells = zip(row, widths, strict=True)
        return max(height(plain(cell), size, width - 2 * INSET_X) for cell, width in cells) + 2 * INSET_Y + size / 4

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
