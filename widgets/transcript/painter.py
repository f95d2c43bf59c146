"""Lines as the strips that Textual puts on the screen."""

from collections.abc import Iterable

from rich.segment import Segment
from rich.style import Style
from textual.selection import Selection
from textual.strip import Strip
from textual.widget import Widget

from .lines import StyledLine, between, width_of
from .viewport import LinePosition

MARGIN = 1


class Painter:
    """Keeps a line's strip while it is on screen. Valid until the widget's size or style changes."""

    def __init__(self, widget: Widget) -> None:
        self._width, self._base, self._background = widget.size.width, widget.rich_style, widget.background_colors[1]
        self._filters = widget.get_line_filters()
        self._styles: dict[Style, Style] = {}
        self._strips: dict[int, tuple[StyledLine, Strip]] = {}

    def strips(self, lines: Iterable[StyledLine]) -> list[Strip]:
        # Holding each line keeps its id from being reused.
        painted = [self._strips.get(id(line)) or (line, self._paint(line)) for line in lines]
        self._strips = {id(pair[0]): pair for pair in painted}
        return [strip for _, strip in painted]

    def _paint(self, line: StyledLine) -> Strip:
        margin, spare = Segment(" " * MARGIN, self._style(Style())), self._width - 2 * MARGIN - width_of(line.spans)
        segments = [margin, *(Segment(text, self._style(style)) for text, style in line.spans if text)]
        if spare < 0:
            return Strip(segments).adjust_cell_length(self._width, margin.style)
        if spare:
            segments.append(Segment(" " * spare, self._style(line.fill)))
        return Strip([*segments, margin], self._width)

    def _style(self, style: Style) -> Style:
        if style not in self._styles:
            sample = [Segment(" ", self._base + style)]
            for line_filter in self._filters:
                sample = line_filter.apply(sample, self._background)
            self._styles[style] = sample[0].style or style
        return self._styles[style]


def selected_range(selection: Selection, position: LinePosition, line: StyledLine) -> tuple[int, int]:
    """Return the characters of a line that are selected, less its decoration."""
    start, end = selection.get_span(position.y) or (0, 0)
    return max(start - MARGIN, line.margin), len(line.text) if end == -1 else max(end - MARGIN, 0)


def marked(line: StyledLine, start: int, end: int, mark: Style) -> StyledLine:
    if start >= end:
        return line
    chosen = [(text, style + mark) for text, style in between(line.spans, start, end)]
    return line._replace(spans=[*between(line.spans, 0, start), *chosen, *between(line.spans, end, len(line.text))])
