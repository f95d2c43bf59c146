"""The viewport as a widget: frames, scrolling, clicks and selection."""

import time
from collections.abc import Callable
from itertools import takewhile, zip_longest

from rich.segment import Segment
from textual import events
from textual.geometry import Offset, Region
from textual.selection import Selection
from textual.strip import Strip
from textual.timer import Timer
from textual.widget import Widget

from buddy.text.i18n import language, tr

from ..colours import Colours
from .base import Styling
from .changes import TurnChanges
from .highlight import Highlighter
from .inline import address_at
from .lines import BLANK, BOLD, PLAIN, StyledLine, width_of
from .painter import MARGIN, Painter, marked, selected_range
from .timeline import Timeline
from .tool_steps import SPINNER_PACE
from .viewport import LinePosition, Row, Viewport

_FRAME = 1 / 20
_RUSHED_FRAME, _RUSH_LINES = 1 / 12, 5
"""Text that brings this many new lines a frame is too fast to read, so fewer frames do as well."""
_WHEEL_LINES = 3


class Canvas(Widget):
    """Paints whole rows itself, margins included, so CSS padding and borders do not apply to it."""

    DEFAULT_CSS = "Canvas { width: 1fr; height: 1fr; }"

    def __init__(
        self,
        *,
        follow_link: Callable[[str], object] = lambda _: None,
        show_results: Callable[[], object] = lambda: None,
        id: str | None = None,
        classes: str | None = None,
    ) -> None:
        super().__init__(id=id, classes=classes)
        self._follow_link, self._show_results = follow_link, show_results
        self.auto_links = False
        self._highlighter = Highlighter(self._restyle)
        self._colours = Colours(self.app.current_theme, no_color=self.app.no_color)
        self._viewport = Viewport(Timeline(), Styling(self._colours, self._highlighter))
        self._language = language()
        self._rows: list[Row] = []
        self._shown: list[StyledLine] = []
        self._painter: Painter | None = None
        self._timer: Timer | None = None
        self._drawn_at = self._due_at = 0.0
        self._pace = _FRAME

    def page_up(self) -> None:
        self._scroll_lines(-max(self._viewport.height - 3, 1))

    def page_down(self) -> None:
        self._scroll_lines(max(self._viewport.height - 3, 1))

    def jump_to_end(self) -> None:
        self._viewport.top = None
        self._draw()

    def toggle_details(self) -> None:
        timeline = self._viewport.timeline
        timeline.unfold(not timeline.unfolded)
        self._draw()

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self._take_theme())
        self._take_theme()

    def on_resize(self) -> None:
        self._painter = None
        self._draw()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._painter = None

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self._scroll_lines(-_WHEEL_LINES)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self._scroll_lines(_WHEEL_LINES)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        """Extend the selection. Dragging a selection along the top or bottom row scrolls."""
        if event.button and self.text_selection and event.y in (0, self.size.height - 1):
            self._scroll_lines(1 if event.y else -1)

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()  # which is to select everything on a double click
        self._draw()  # events may have changed the timeline since the last frame
        if self.text_selection or not 0 <= event.y < len(self._rows):
            return
        position, line = self._rows[event.y]
        entry = self._viewport.timeline[position.entry]
        if self._shown[event.y] is not line:
            self.jump_to_end()
        elif address := address_at(line.spans, event.x - MARGIN):
            if event.chain == 1:
                self._follow_link(address)
        elif isinstance(entry, TurnChanges):
            if event.chain == 1:
                self._show_results()
        elif entry.folds and line is not BLANK:
            self._viewport.top = self._rows[0][0]
            entry.unfold(not entry.unfolded)
            self._draw()
        elif event.chain > 1:
            end = Offset(0, LinePosition(position.entry, position.part + 1).y - 1)
            self.screen.selections = {self: Selection(Offset(0, LinePosition(position.entry, position.part).y), end)}

    def get_selection(self, selection: Selection) -> tuple[str, str] | None:
        if not self._rows:
            return None
        first = LinePosition.at(selection.start.y) if selection.start else self._rows[0][0]
        last = selection.end.y if selection.end else self._rows[-1][0].y
        copied = []
        for position, line in takewhile(lambda row: row[0].y <= last, self._viewport.down_from(first)):
            start, end = selected_range(selection, position, line)
            copied += [line.text[start:end], line.ending]
        return "".join(copied[:-1]).strip("\n"), "\n"

    def render_lines(self, crop: Region) -> list[Strip]:
        """Render the visible rows.

        Finished strips are reused as they scroll, where the default would style every row of every frame."""
        if self._language != language() or self._viewport.width != self._text_width:
            self._lay_out()
        lines = self._shown + [BLANK] * (crop.bottom - len(self._shown))
        if selection := self.text_selection:
            for y, (position, line) in enumerate(self._rows):
                if lines[y] is line:
                    lines[y] = marked(line, *selected_range(selection, position, line), self._colours.selected)
        self._painter = self._painter or Painter(self)
        strips = self._painter.strips(lines)[crop.y : crop.bottom]
        return strips if crop.width == self.size.width else [strip.crop(crop.x, crop.right) for strip in strips]

    def render_line(self, y: int) -> Strip:
        """Render one row.

        Only Textual's selection asks for single rows, to learn which character is under the mouse."""
        if not self._rows:
            return Strip.blank(self.size.width)
        position, line = self._rows[min(y, len(self._rows) - 1)]
        return Strip([Segment(" " * MARGIN + line.text)]).apply_offsets(0, position.y)

    @property
    def _text_width(self) -> int:
        return max(self.size.width - 2 * MARGIN, 10)

    def _take_theme(self) -> None:
        self._colours = Colours(self.app.current_theme, no_color=self.app.no_color)
        self._painter = None
        self._restyle()

    def _restyle(self) -> None:
        self._viewport.restyle(Styling(self._colours, self._highlighter))
        self._draw_soon()

    def _scroll_lines(self, lines: int) -> None:
        self._viewport.scroll(lines)
        self._draw()

    def _draw_soon(self, pause: float | None = None) -> None:
        """Schedule a frame. However fast events come, a frame is drawn at most once in `pause`."""
        due = self._drawn_at + (pause or self._pace)
        if self.is_running and (self._timer is None or due < self._due_at):
            if self._timer:
                self._timer.stop()
            self._due_at = due
            self._timer = self.set_timer(max(due - time.monotonic(), 0.002), self._draw)

    def _draw(self) -> None:
        if self._timer:
            self._timer.stop()
        self._timer, self._drawn_at = None, time.monotonic()
        before, last = self._shown, self._rows[-1][0] if self._rows else LinePosition(0)
        self._lay_out()
        self._pace = _RUSHED_FRAME if sum(position > last for position, _ in self._rows) >= _RUSH_LINES else _FRAME
        changed = [y for y, (old, new) in enumerate(zip_longest(before, self._shown)) if old != new]
        if changed:
            self.refresh(Region(0, changed[0], self.size.width, changed[-1] - changed[0] + 1))
        for key in {position.entry for position, _ in self._rows}:
            if (entry := self._viewport.timeline[key]).animated:
                entry.changed()
                self._draw_soon(SPINNER_PACE)

    def _lay_out(self) -> None:
        viewport = self._viewport
        if self._language != language():
            self._language = language()
            for entry in viewport.timeline.entries:
                entry.changed()
        if viewport.width != self._text_width:
            self._painter = None
        viewport.resize(self._text_width, self.size.height)
        self._rows = viewport.rows()
        self._shown = [line for _, line in self._rows]
        if viewport.top and self._shown:
            label = f" ↓ {tr('Jump to the end')} "
            style = self._colours.primary + self._colours.user + BOLD
            indent = " " * ((viewport.width - width_of([(label, style)])) // 2)
            self._shown[-1] = StyledLine([(indent, PLAIN), (label, style)])
