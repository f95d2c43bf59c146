"""The text box that messages are written in."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import cast

from textual import events
from textual._ansi_sequences import ANSI_SEQUENCES_KEYS
from textual.keys import Keys
from textual.widgets import TextArea
from textual.widgets.text_area import Document
from textual.worker import WorkType

from ..type_ahead import Burst, typed_by
from .completions import Completions, Suggestion
from .history import SentMessages
from .pastes import Pastes

# What a Chinese input method makes of the slash key.
_SLASHES = ("、", "／")

# Textual would read Alt+Enter as Enter, and send half a message. Many terminals are set to give it for Shift+Enter.
cast("dict[str, object]", ANSI_SEQUENCES_KEYS)["\x1b\r"] = (Keys.ControlJ,)


def is_shell(text: str) -> bool:
    """Tell whether the text is a `!` command. Markdown that starts with an image is no command."""
    return text.startswith("!") and not text.startswith("![")


class Composer(TextArea):
    """Its keys go first to the completions, then to the keymap, and only then to editing."""

    def __init__(
        self,
        completions: Completions,
        press: Callable[[str], Awaitable[bool]],
        submit: Callable[[str], Awaitable[None]],
    ) -> None:
        super().__init__(highlight_cursor_line=False)
        self.cursor_blink = False
        self.completions, self._press, self._submit = completions, press, submit
        self.sent, self.pastes = SentMessages(), Pastes()
        self.suggest: Callable[[str], Awaitable[Sequence[Suggestion]]] | None = None
        self.take_back: Callable[[], bool] = lambda: False
        self._completed = ""
        """The text before the cursor that the completions are for."""

    @property
    def message(self) -> str:
        return self.pastes.unfold(self.text)

    @property
    def _before_cursor(self) -> str:
        return self.get_text_range((0, 0), self.cursor_location)

    def put(self, text: str) -> None:
        """Replace the text, without offering to complete it."""
        self.replace(text, (0, 0), self.document.end)
        self.move_cursor(self.document.end)
        self._completed = text
        self.completions.offer(())

    def switch_to(self, draft: str) -> None:
        """Show another session's draft. Undo must not lead back to this one's."""
        self.put(self.pastes.fold(draft))
        self.history.clear()
        self.sent.rewind()

    def restore(self, text: str) -> None:
        """Give text back to the user, ahead of whatever they have typed since."""
        self.put("\n".join(filter(None, [self.pastes.fold(text), self.text])))

    def discard(self) -> None:
        """Clear the text. Up brings it back."""
        if self.text.strip():
            self.sent.add(self.text)
        self.put("")

    async def on_key(self, event: events.Key) -> None:
        if event.character in _SLASHES and not self.text:
            self.insert("/")
        elif character := typed_by(event):
            self.write(character)
        elif not (
            await self._steer_completions(event.key) or await self._press(event.key) or await self._edit(event.key)
        ):
            return
        event.stop()
        event.prevent_default()

    async def _steer_completions(self, key: str) -> bool:
        if key == "tab":
            await self._complete()
            self.accept_completion()
            return True
        if self.completions.chosen is None or key not in ("up", "down", "escape"):
            return False
        if key == "escape":
            self.completions.offer(())
        else:
            self.completions.move(1 if key == "down" else -1)
        return True

    async def _edit(self, key: str) -> bool:
        line = self.wrapped_document.location_to_offset(self.cursor_location).y
        if key == "up" and not self.text and self.take_back():
            return True
        at_edge = (key, line) in (("up", 0), ("down", self.wrapped_document.height - 1))
        browsing = key in ("up", "down") and self.cursor_at_end_of_text and self.sent.shows(self.text)
        if (at_edge or browsing) and (entry := await self.sent.step(1 if key == "up" else -1, self.text)) is not None:
            self.put(entry)
            return True
        if key == "backspace" and self.selection.is_empty and (label := self.pastes.label_ending(self._before_cursor)):
            row, column = self.cursor_location
            self.delete((row, column - len(label)), (row, column))
            return True
        bound = self.screen.active_bindings.get(key)
        return bound is not None and bound.node is self and await self.app.run_action(bound.binding.action, self)

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        event.prevent_default()
        self.history.checkpoint()
        text = event.text
        if isinstance(event, Burst) and event.echoed and self._before_cursor.endswith(event.echoed):
            start = Document(self._before_cursor.removesuffix(event.echoed)).end
            self.delete(start, self.cursor_location)
            text = event.echoed + text
        self.write(self.pastes.take(text))

    def write(self, text: str) -> None:
        self.replace(text, *self.selection, maintain_selection_offset=False)

    def on_text_area_selection_changed(self) -> None:
        if self._before_cursor != self._completed:
            work: WorkType[None] = partial(self._complete)  # made late, since a worker may be cancelled unstarted
            self.run_worker(work, group="completion", exclusive=True)

    def on_text_area_changed(self) -> None:
        self.set_class(is_shell(self.document[0]), "-shell")

    async def _complete(self) -> None:
        before = self._before_cursor
        if self.suggest and before != self._completed:
            suggestions = await self.suggest(before)
            if before == self._before_cursor:
                self._completed = before
                self.completions.offer(suggestions)

    def accept_completion(self) -> None:
        if chosen := self.completions.chosen:
            row, column = self.cursor_location
            typed = len(self._before_cursor) - chosen.start
            self.completions.offer(())
            self.replace(chosen.text, (row, column - typed), (row, column), maintain_selection_offset=False)

    def on_resize(self) -> None:
        self.call_after_refresh(self._place_cursor)

    def on_focus(self) -> None:
        self.call_after_refresh(self._place_cursor)

    def _place_cursor(self) -> None:
        """Move the terminal's cursor to the composer's.

        An input method draws at the terminal's cursor, which Textual leaves behind when the composer moves."""
        if self.has_focus and self.app.cursor_position != self.cursor_screen_offset:
            self.app.cursor_position = self.cursor_screen_offset
            self.refresh()

    async def do_send(self) -> None:
        before, chosen = self._before_cursor, self.completions.chosen
        if chosen and before == self._completed and chosen.text.strip() != self.text[chosen.start :].strip():
            self.accept_completion()
            if not chosen.runs:
                return
        if self.text.strip():
            message = self.message
            self.discard()
            await self._submit(message)

    async def do_newline(self) -> None:
        self.write("\n")

    async def do_undo_typing(self) -> None:
        self.undo()
