"""The line above the composer: what the session is doing, or a passing hint."""

import math
import time
from collections.abc import Callable

from textual.content import Content
from textual.timer import Timer

from buddy.text.i18n import tr

from .text_bar import NOTHING, TextBar, muted

_FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_FRAME_SECONDS = 0.2
_HINT_SECONDS = 3


class StatusLine(TextBar):
    """Its timer runs only while there is work to count the seconds of."""

    _state = _aside = NOTHING
    _since: float | None = None
    _retry_at = 0.0
    _hint = ""
    _ticker: Timer | None = None
    _hint_timer: Timer | None = None

    def __init__(self, on_hint: Callable[[Content], None]) -> None:
        super().__init__()
        self._on_hint = on_hint

    def report(
        self, state: Content = NOTHING, aside: Content = NOTHING, *, since: float | None = None, retry_at: float = 0
    ) -> None:
        """Work that began at `since` counts its seconds, or counts down while it waits for `retry_at`."""
        self._state, self._aside, self._since, self._retry_at = state, aside, since, retry_at
        if since is not None and self._ticker is None:
            self._ticker = self.set_interval(_FRAME_SECONDS, self._draw)
        elif since is None and self._ticker is not None:
            self._ticker.stop()
            self._ticker = None
        self._draw()

    def flash(self, hint: str) -> None:
        if self._hint_timer:
            self._hint_timer.stop()
        self._hint = hint
        self._hint_timer = self.set_timer(_HINT_SECONDS, lambda: self.flash("")) if hint else None
        self._on_hint(Content.styled(hint, "$warning"))
        self._draw()

    def _draw(self) -> None:
        state = self._state
        if self._hint:
            state = Content.styled(self._hint, "$warning")
        elif self._since is not None:
            elapsed = max(time.time() - self._since, 0)
            minutes, seconds = divmod(int(elapsed), 60)
            frame = _FRAMES[int(elapsed / _FRAME_SECONDS) % len(_FRAMES)]
            clock = f" {minutes}m{seconds:02}s" if minutes else f" {seconds}s"
            if (left := math.ceil(self._retry_at - time.time())) > 0:
                state, clock = Content.styled(tr("Trying again in {seconds} s", seconds=left), "$warning"), ""
            state = Content.assemble((f"{frame} ", "$primary"), state, muted(clock))
        self.show(state, self._aside)
