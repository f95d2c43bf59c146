"""A dialog that takes the composer's place, so that the conversation that led to it can still be read."""

from typing import ClassVar, TypeVar

from textual import events, on

from .base import Dialog

T = TypeVar("T")

_BESIDE = ("details", "suspend", "latest", "results")
"""The actions that leave the question where it is."""


class Docked(Dialog[T]):
    """List it first among a dialog's bases."""

    EXIT_ACTIONS: ClassVar[tuple[str, ...]] = ("sessions", "next", "new", "search", "palette")

    exit_action = ""
    """The action of the keymap that the user turned to, without answering."""
    clicked_row: int | None = None
    """The row of the list of sessions that they clicked instead."""

    def on_mount(self) -> None:
        self.add_class("-docked")
        for screen in (self, self.main):
            screen.screen_layout_refresh_signal.subscribe(self, lambda _: self._dock())
        self._dock()

    def _dock(self) -> None:
        if not self._answered:
            region = self.main.composer.region
            self.box.styles.width, self.box.styles.offset = region.width, (region.x, 0)
            self.main.make_room(self.box.outer_size.height)

    def answer(self, answer: T | None) -> None:
        if not self._answered and self.is_running:
            self.main.make_room(0)
        super().answer(answer)

    def on_click(self, event: events.Click) -> None:
        if self.main.left.region.contains_point(event.screen_offset):
            self.exit_action = "sessions"
            self.clicked_row = self.main.get_style_at(*event.screen_offset).meta.get("option")
            self.answer(None)

    @on(events.MouseScrollUp)
    @on(events.MouseScrollDown)
    def _scroll_transcript(self, event: events.MouseScrollUp | events.MouseScrollDown) -> None:
        if self.main.actions:
            self.main.actions.scroll_transcript(event)

    async def on_key(self, event: events.Key) -> None:
        action = self.main.keymap.action(event.key) or ""
        if action in self.EXIT_ACTIONS:
            self.exit_action = action
            self.answer(None)
        elif action in _BESIDE or (action.startswith("page_") and not self.body.overflows):
            await self.main.run_key_action(action)
        else:
            return
        event.stop()
        event.prevent_default()
