"""Finds columns of running text, so that each is read to its end before the next begins."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from buddy.office.layout.bidi import runs_from_the_right
from buddy.office.layout.lines import Line, Phrase, in_lines

_SHORTEST_COLUMN = 4


def in_columns(lines: list[Line]) -> Iterator[list[Line]]:
    """Yield the page's blocks of lines in the order of reading."""
    gutters = {round(b.left) - 2 for line in lines for a, b in pairwise(line) if _is_prose(a) or _is_prose(b)}
    best: tuple[int, int, float] = (0, 0, 0)
    for x in sorted(gutters):
        crossing = _crossing(lines, x)
        for is_crossed, run in groupby(range(len(lines)), crossing.__getitem__):
            places = list(run)
            start, end = places[0], places[-1] + 1
            if not is_crossed and end - start > best[1] - best[0] and _are_columns(lines[start:end], x):
                best = start, end, x
    start, end, gutter = best
    if start == end:
        yield lines
        return
    # Two small lines of one column may have been level with one large line of the other.
    sides = [in_lines(phrase for line in side for phrase in line) for side in _sides(lines[start:end], gutter)]
    letters = "".join(glyph.text for line in lines[start:end] for phrase in line for glyph in phrase.glyphs)
    for part in (lines[:start], *(sides[::-1] if runs_from_the_right(letters) else sides), lines[end:]):
        yield from in_columns(part)


def _crossing(lines: list[Line], x: float) -> list[bool]:
    """Tell for each line whether it runs over a gutter, or belongs to a table that has cells on both sides of it."""
    rows = [False, *(_is_table_row(line, x) for line in lines), False]
    return [
        any(phrase.left < x < phrase.right for phrase in line) or (is_row and (above or below))
        for line, above, is_row, below in zip(lines, rows, rows[1:], rows[2:], strict=False)
    ]


def _is_table_row(line: Line, x: float) -> bool:
    right = next((phrase for phrase in line if phrase.left >= x), None)
    if right is None or right is line[0] or _is_prose(right):
        return False
    is_figure = not any(glyph.text.isalpha() for glyph in right.glyphs)
    is_cell = len(line) > 2 or right.left > x + 3 * right.size
    return is_figure or (is_cell and not any(map(_is_prose, line)))


def _sides(lines: list[Line], x: float) -> tuple[list[Line], list[Line]]:
    left = [side for line in lines if (side := [phrase for phrase in line if phrase.left < x])]
    right = [side for line in lines if (side := [phrase for phrase in line if phrase.left >= x])]
    return left, right


def _are_columns(lines: list[Line], x: float) -> bool:
    """Tell columns from the cells of a table: both sides are running text, or they are independent."""
    left, right = _sides(lines, x)
    if sum(any(not _is_prose(phrase) for phrase in line) for line in left + right) >= len(left + right) / 2:
        return False
    sides = [line[-1] for line in left], [line[0] for line in right]
    if min(sum(map(_is_prose, side)) for side in sides) < 2:
        return False
    running = [side for side in sides if _is_running_text(side)]
    if len(running) == 1:
        other = sides[running[0] is sides[0]]
        return _drawn_in_turn(*sides) or _is_out_of_step(other, running[0])
    return bool(running) or _drawn_in_turn(*sides)


def _is_running_text(side: list[Phrase]) -> bool:
    widest = max((phrase.right - phrase.left for phrase in side), default=0)
    full = sum(_is_prose(phrase) and phrase.right - phrase.left > 0.75 * widest for phrase in side)
    return full >= max(_SHORTEST_COLUMN, len(side) / 2)


def _drawn_in_turn(one: list[Phrase], other: list[Phrase]) -> bool:
    """Tell whether one side was drawn whole before the other, but perhaps for a heading. A table is drawn by rows."""
    drawn = sorted(
        (phrase.order, number) for number, side in enumerate((one, other)) for phrase in filter(_is_prose, side)
    )
    turns = sum(before[1] != after[1] for before, after in pairwise(drawn))
    return turns == 1 or (turns == 2 and len(drawn) > 2 * _SHORTEST_COLUMN)


def _is_out_of_step(side: list[Phrase], other: list[Phrase]) -> bool:
    levels = {round(phrase.baseline) + nudge for phrase in other for nudge in (-1, 0, 1)}
    apart = sum(round(phrase.baseline) not in levels for phrase in side)
    return apart > len(side) / 3 and len(side) > 0.6 * len(other)  # a few labels may be centred beside their long cells


def _is_prose(phrase: Phrase) -> bool:
    letters = sum(glyph.text.isalpha() for glyph in phrase.glyphs)
    return phrase.right - phrase.left > 10 * phrase.size and letters > 0.6 * len(phrase.glyphs)
