"""Lines of styled text, and wrapping that knows where Chinese may break."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich.cells import cell_len, chop_cells
from rich.style import Style

PLAIN, BOLD, ITALIC = Style(), Style(bold=True), Style(italic=True)

Span = tuple[str, Style]

_WIDE = "\u2e80-\ua4cf\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef\U00020000-\U0003ffff"
_OPENERS, _CLOSERS = "（《〈「『【〔“‘", "，。、；：？！）》〉」』】〕”’…"
# What stays together: one ideograph or one word, with the punctuation that clings to it; then the spaces after it.
_UNIT = re.compile(rf"([{_OPENERS}]*(?:[{_WIDE}]|[^ {_WIDE}]+)?[{_CLOSERS}]*)( *)")


class StyledLine(NamedTuple):
    spans: Sequence[Span] = ()
    margin: int = 0
    """How many characters at the start are decoration, which a selection leaves out."""
    fill: Style = PLAIN
    """Paints the rest of the row."""
    ending: str = "\n"
    """What stood between this line and the next before wrapping, so that a copied command is whole again."""

    @property
    def text(self) -> str:
        return "".join([text for text, _ in self.spans])


BLANK = StyledLine()


def width_of(spans: Iterable[Span]) -> int:
    return sum([_cells(text) for text, _ in spans])


def wrap(spans: Sequence[Span], width: int) -> list[StyledLine]:
    """Break at newlines, and wherever else it takes to fit. No character is lost but the spaces at a break."""
    width = max(width, 2)
    lines = []
    for row in split_lines(spans):
        text = "".join([text for text, _ in row])
        if _cells(text) <= width:
            lines.append(StyledLine(row))
            continue
        ranges = _ranges(text, width)
        for (start, end), (following, _) in zip(ranges, [*ranges[1:], (None, None)], strict=True):
            lines.append(
                StyledLine(between(row, start, end), ending="\n" if following is None else text[end:following])
            )
    return lines


def split_lines(spans: Sequence[Span]) -> list[list[Span]]:
    rows: list[list[Span]] = [[]]
    for text, style in spans:
        for index, piece in enumerate(text.split("\n")):
            if index:
                rows.append([])
            if piece:
                rows[-1].append((piece, style))
    return rows


def between(spans: Sequence[Span], start: int, end: int) -> list[Span]:
    """Return a slice of the spans, by characters."""
    found = []
    for text, style in spans:
        if end <= 0:
            break
        if piece := text[max(start, 0) : end]:
            found.append((piece, style))
        start, end = start - len(text), end - len(text)
    return found


def clipped(spans: Sequence[Span], width: int) -> list[Span]:
    if width_of(spans) <= width:
        return list(spans)
    kept = between(spans, 0, len(chop_cells(StyledLine(spans).text, width - 1)[0])) if width > 2 else []
    return [*kept, ("…", kept[-1][1])] if kept else []


def styled(spans: Iterable[Span], base: Style) -> list[Span]:
    return [(text, base + style) for text, style in spans]


def indented(
    lines: Iterable[StyledLine], first: Sequence[Span], rest: Sequence[Span] | None = None
) -> list[StyledLine]:
    """Put a margin before each line: `first` before the first, and `rest`, if given, before the others."""
    found = []
    margin = first
    for line in lines:
        size = sum([len(text) for text, _ in margin])
        found.append(StyledLine([*margin, *line.spans], size + line.margin, line.fill, line.ending))
        margin = first if rest is None else rest
    return found


def filled(lines: Iterable[StyledLine], fill: Style) -> list[StyledLine]:
    return [StyledLine(styled(line.spans, fill), line.margin, fill, line.ending) for line in lines]


def _cells(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def _ranges(text: str, width: int) -> list[tuple[int, int]]:
    ranges = []
    start = end = used = 0
    for unit in _UNIT.finditer(text):
        word, spaces = unit.groups()
        size = _cells(word)
        if word and used + size > width:
            if end > start:
                ranges.append((start, end))
            elif unit.start() > start:  # only indentation so far
                ranges.append((start, start))
            start, used = unit.start(), 0
            if size > width:
                *whole, word = chop_cells(word, width)
                for piece in whole:
                    ranges.append((start, start + len(piece)))
                    start += len(piece)
                size = _cells(word)
        if word:
            end = unit.end(1)
        used += size + len(spaces)
    return [*ranges, (start, end)]
