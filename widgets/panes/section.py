"""A headed part of the right-hand pane."""

from collections.abc import Sequence

from textual.content import Content
from textual.widget import Widget

from ..text_bar import left_and_right, muted

PANEL_WIDTH = 32


def with_heading(heading: str, lines: Sequence[Content], aside: str = "") -> Content:
    return Content("\n").join([left_and_right(Content.styled(heading, "bold"), muted(aside), PANEL_WIDTH), *lines])


class Section(Widget):
    ALLOW_SELECT = False

    _text = Content()

    def show(self, heading: str, lines: Sequence[Content], aside: str = "") -> None:
        """Show the section's lines. With no lines it takes no room."""
        self.display = bool(lines)
        if not (text := with_heading(heading, lines, aside)).is_same(self._text):
            resized = text.plain.count("\n") != self._text.plain.count("\n")
            self._text = text
            self.refresh(layout=resized)

    def render(self) -> Content:
        return self._text
