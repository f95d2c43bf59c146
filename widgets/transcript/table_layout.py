"""Markdown tables that fit any width and lose no text."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from ..colours import Colours
from .inline import inline
from .lines import BLANK, BOLD, PLAIN, Span, StyledLine, split_lines, width_of, wrap

_CELL = re.compile(r"((?:\\\||`[^`|]*\|[^`|]*`(?<![ |]`)|[^|])*)\|")
_LINE_BREAK = re.compile(r"<br ?/?>")
_NARROWEST = 8

Row = list[list[Span]]


def table_lines(source: Sequence[str], colours: Colours, width: int) -> list[StyledLine]:
    titles, alignments, *body = map(_cells, source)
    rows = [[inline(cell, colours, BOLD) for cell in titles], *([inline(c, colours) for c in row] for row in body)]
    columns = list(zip_longest(*rows, fillvalue=[]))
    wanted = [max(1, *(width_of(line) for cell in column for line in split_lines(cell))) for column in columns]
    room = width - 3 * len(columns) - 1
    if sum(min(size, _NARROWEST) for size in wanted) > room:
        return _records(rows, colours, width)
    widths = _shared(wanted, room)

    def rule(left: str, middle: str, right: str) -> StyledLine:
        return StyledLine([(left + middle.join("─" * (size + 2) for size in widths) + right, colours.faint)])

    drawn = [_row(row, widths, alignments, colours) for row in rows]
    ruled = sum(len(row) > 1 for row in drawn[1:]) > len(body) / 3  # many wrapped rows would run together
    lines = [rule("╭", "┬", "╮")]
    for index, row in enumerate(drawn):
        lines += [rule("├", "┼", "┤"), *row] if index == 1 or (index and ruled) else row
    return [*lines, rule("╰", "┴", "╯")]


def _cells(row: str) -> list[str]:
    row = row.strip().removeprefix("|")
    closed = row if row.endswith("|") and not row.endswith("\\|") else row + " |"
    return [_LINE_BREAK.sub("\n", cell.strip().replace("\\|", "|")) for cell in _CELL.findall(closed)]


def _shared(wanted: list[int], room: int) -> list[int]:
    """Share a table's width among its columns. Narrow columns get what they want, and the wide ones share the rest."""
    widths = list(wanted)
    for served, column in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        widths[column] = min(wanted[column], room // (len(wanted) - served))
        room -= widths[column]
    return widths


def _row(row: Row, widths: list[int], alignments: list[str], colours: Colours) -> list[StyledLine]:
    cells = [wrap(row[column] if column < len(row) else [], size) for column, size in enumerate(widths)]
    bar = ("│", colours.faint)
    lines = []
    for split_into_parts in zip_longest(*cells, fillvalue=BLANK):
        spans = [bar]
        for piece, size, alignment in zip(split_into_parts, widths, alignments + [""] * len(widths), strict=False):
            spare = size - width_of(piece.spans)
            before = 0 if not alignment.endswith(":") else spare // 2 if alignment.startswith(":") else spare
            spans += [(" " * (before + 1), PLAIN), *piece.spans, (" " * (spare - before + 1), PLAIN), bar]
        lines.append(StyledLine(spans))
    return lines


def _records(rows: list[Row], colours: Colours, width: int) -> list[StyledLine]:
    """Lay a table out as records. With no room for columns, each row becomes a list of its cells."""
    titles, *body = rows
    lines = []
    for row in body or [[]]:
        lines.append(StyledLine([("─" * width, colours.faint)]))
        for title, cell in zip_longest(titles, row):
            lines += wrap([*(title or ()), (": ", colours.muted), *(cell or ())], width)
    return lines
