"""A question that Enter answers, and that typing never does."""

import asyncio
import unicodedata
from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from rich.cells import cell_len
from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.widget import Widget
from textual.widgets import Static
from textual.worker import Worker

from buddy.text.i18n import tr

from ..text_bar import muted
from ..type_ahead import typed_by
from .base import Dialog

T = TypeVar("T")

# How long the keyboard must be still: before an unprompted question takes an answer, and after text was typed at one.
GUARD_SECONDS, SENTENCE_SECONDS = 0.5, 1.0
TYPING_SECONDS = 1.5
_ROWS_AROUND_BODY = 6
_KEPT_SHOWN = 24


class Answer(NamedTuple, Generic[T]):
    letter: str
    """Empty if it has only its digit."""
    label: str
    value: T


class Choice(Static, can_focus=True):
    ALLOW_SELECT = False

    def __init__(self, number: int, answer: Answer[T]) -> None:
        text = f" {number} {answer.label} " + (f"({answer.letter}) " if answer.letter else "")
        super().__init__(text, id=f"choice-{answer.letter or number}", markup=False)
        self.keys, self.cells = (answer.letter, str(number)), cell_len(text)


class Question(Dialog[T]):
    """A letter or a digit selects an answer, and Enter confirms it, since either key may be the start of a sentence.

    Text goes to the composer, along with the key that started it, and clears the selection, which starts on `n`.
    A question that comes unprompted is `guarded`: it takes no answer until the keyboard has been still for a moment."""

    AUTO_FOCUS = "#choice-n"
    ANSWERED_BY_A_KEY = True

    def __init__(
        self, heading: str, body: Sequence[Widget], answers: Sequence[Answer[T]], *, guarded: bool = False
    ) -> None:
        super().__init__(heading, body)
        self._values = {Choice(number, answer): answer.value for number, answer in enumerate(answers, 1)}
        self._row, self._kept = Container(*self._values, id="choices"), Static(id="kept")
        self._guarded, self._typing, self._kept.display = guarded, False, False
        self._held, self._held_at = "", 0.0
        """Keys of answers, which may yet turn out to start a sentence."""
        self._timer: Worker[None] | None = None

    def controls(self) -> ComposeResult:
        yield self._row
        yield self._kept

    def on_mount(self) -> None:
        self.screen_layout_refresh_signal.subscribe(self, lambda _: self._fit())
        if self._guarded:
            writing = bool(self.main.composer.text) and self.main.focused is self.main.composer
            self._typing = writing and self.main.seconds_since_key < TYPING_SECONDS
            self._set_guard(True)
            self.call_after_refresh(self._lift_guard_after, SENTENCE_SECONDS if self._typing else GUARD_SECONDS)

    def columns(self) -> int:
        """Return the number of columns. The answers share one row if they can."""
        widths, room = [choice.cells + 1 for choice in self._values], self._row.size.width + 1
        return len(widths) if sum(widths) <= room else max(room // max(widths), 1)

    def _fit(self) -> None:
        if (columns := self.columns()) != self._row.styles.grid_size_columns:
            self._row.styles.grid_size_columns = columns
        taken = _ROWS_AROUND_BODY + self._row.outer_size.height + self._kept.display
        self.body.styles.max_height = max(self.size.height - taken, 1)
        self._update_hint()

    def _lift_guard_after(self, seconds: float) -> None:
        """Take answers again once the keyboard has been still that long, counting from now."""

        async def wait() -> None:
            remaining = seconds
            while remaining > 0:
                await asyncio.sleep(remaining)
                remaining = seconds - self.main.seconds_since_key
            self._set_guard(False)

        self._stop_timer()
        self._timer = self.run_worker(wait)

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _set_guard(self, guarded: bool) -> None:
        self._guarded = guarded
        self._typing &= guarded
        self.set_class(guarded, "-guarded")
        self._update_hint()

    @property
    def _confirming(self) -> bool:
        key = unicodedata.normalize("NFKC", self._held[-1:]).lower()
        return bool(key) and isinstance(self.focused, Choice) and key in self.focused.keys

    def _update_hint(self) -> None:
        if self._guarded:
            self.hint(tr("Waiting for the keyboard to be still…"))
        elif self._confirming:
            self.hint(tr("Press Enter to confirm this answer."), "$warning")
        elif warning := self.warning():
            self.hint(warning, "$warning")
        else:
            self.hint(self.key_hint())

    def warning(self) -> str:
        return tr("There is more than fits: ↑↓ scroll through it.") if self.body.overflows else ""

    def key_hint(self) -> str:
        return tr("Press a letter or digit, then Enter · Esc goes back")

    async def on_key(self, event: events.Key) -> None:
        event.stop()
        event.prevent_default()
        if character := typed_by(event):
            self._take_character(character, event.time)
        elif event.key == "backspace":
            self._erase()
        elif self.body.overflows and self.body.scroll_for(event.key):
            pass
        elif event.key in ("escape", "ctrl+c") and (self._kept.display or not self._guarded):
            self.action_back_out()
        elif not self._guarded:
            self._steer(event.key)

    def _steer(self, key: str) -> None:
        if key == "enter" and isinstance(self.focused, Choice):
            self._choose(self.focused)
        elif key in ("right", "tab") or (key == "down" and self.columns() == 1):
            self._move(self.focus_next)
        elif key in ("left", "shift+tab") or (key == "up" and self.columns() == 1):
            self._move(self.focus_previous)

    def _move(self, focus: Callable[[type[Widget]], object]) -> None:
        self._stop_timer()
        focus(Choice)
        self._update_hint()

    def _take_character(self, character: str, when: float) -> None:
        key = unicodedata.normalize("NFKC", character).lower()
        choice = next((choice for choice in self._values if key in choice.keys), None)
        is_word = self._held and when - self._held_at < GUARD_SECONDS
        if choice is None or self._typing or is_word:
            self.main.composer.write(self._release() + character)
            self._keep_typing()
            return
        self._held, self._held_at = self._held + character, when
        if not self._guarded:
            self._stop_timer()
            self.set_focus(choice)
            self._update_hint()

    def on_paste(self, event: events.Paste) -> None:
        if held := self._release():
            self.main.composer.write(held)
        self.main.composer.on_paste(event)
        self._keep_typing()

    def _erase(self) -> None:
        if self._release():
            self.set_focus(None)
            self._lift_guard_after(GUARD_SECONDS)
        elif self._typing or self._kept.display:
            self.main.composer.action_delete_left()
            self._keep_typing()

    def _release(self) -> str:
        held, self._held = self._held, ""
        return held

    def _keep_typing(self) -> None:
        """Keep a key as part of the user's next message.

        A sentence goes on, and its next letter may be an answer's. The dialog covers the composer, so it echoes."""
        text = " ".join(self.main.composer.text[-_KEPT_SHOWN - 1 :].split())
        self._kept.update(muted(tr("Kept for your next message: {text}", text=_end_of(text))))
        self._kept.display = self._typing = True
        self.set_focus(None)
        self._set_guard(True)
        self._lift_guard_after(SENTENCE_SECONDS)

    def _choose(self, choice: Choice) -> None:
        self._stop_timer()
        self._release()
        self.answer(self._values[choice])

    def on_click(self, event: events.Click) -> None:
        if isinstance(event.widget, Choice) and not self._guarded:
            self._choose(event.widget)


def _end_of(text: str) -> str:
    return text if len(text) <= _KEPT_SHOWN else f"…{text[-_KEPT_SHOWN:]}"


def confirmation(heading: str, body: str, yes: str, no: str, *, guarded: bool = False) -> Question[bool]:
    answers = [Answer("y", yes, True), Answer("n", no, False)]
    return Question(heading, [Static(body, markup=False)], answers, guarded=guarded)
