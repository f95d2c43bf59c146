"""Text that scrolls by key while the focus stays elsewhere."""

from textual.containers import VerticalScroll


class Scroller(VerticalScroll, can_focus=False):
    @property
    def overflows(self) -> bool:
        return self.max_scroll_y > 0

    def scroll_for(self, key: str) -> bool:
        """Scroll if the key is one that scrolls, and tell whether it was.

        It acts at once, so each key of a burst counts."""
        page = max(self.size.height - 1, 1)
        if lines := {"up": -1, "down": 1, "pageup": -page, "pagedown": page}.get(key):
            self.scroll_relative(y=lines, animate=False, immediate=True)
        return lines is not None
