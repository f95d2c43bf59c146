"""One line of text with a left and a right end."""

from textual.content import Content
from textual.widget import Widget

NOTHING = Content()


def muted(text: str) -> Content:
    return Content.styled(text, "$quiet")


def left_and_right(left: Content, right: Content, width: int) -> Content:
    """Fit both texts into `width` cells. The left one is cut to make room."""
    room = max(width - right.cell_length - bool(right), 1)
    return Content.assemble(left.truncate(room, ellipsis=True, pad=True), " " if right else "", right)


class TextBar(Widget):
    """It never changes size, so updating it costs no layout."""

    ALLOW_SELECT = False

    _ends = (NOTHING, NOTHING)
    _overlay = NOTHING

    def show(self, left: Content = NOTHING, right: Content = NOTHING) -> None:
        if not (left.is_same(self._ends[0]) and right.is_same(self._ends[1])):
            self._ends = left, right
            self.refresh()

    def cover(self, text: Content) -> None:
        """Show a text in place of both ends, until it is an empty one."""
        if not text.is_same(self._overlay):
            self._overlay = text
            self.refresh()

    def render(self) -> Content:
        left, right = (self._overlay, NOTHING) if self._overlay else self._ends
        width = self.size.width
        crowded = left.cell_length + right.cell_length >= width and right.cell_length > width // 3
        return left_and_right(left, NOTHING if crowded else right, width)
