"""Choosing from a list that narrows as one types."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, ClassVar, TypeVar

from textual import events
from textual.app import App, ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.widgets import Input, OptionList, Static

from buddy.common.errors import BuddyError
from buddy.text.i18n import tr
from buddy.text.plain import one_line, printable

from .base import Dialog

T = TypeVar("T")

Choices = Sequence[tuple[Content, T]]
Finder = Callable[[str], Awaitable[Choices[T]]]

_ROWS_AROUND_LIST = 10


def filtering(choices: Choices[T]) -> Finder[T]:
    """Return a finder of the choices that hold every word typed, those that start with it first."""

    async def find(typed: str) -> Choices[T]:
        words = typed.casefold().split()
        found = [choice for choice in choices if all(word in choice[0].plain.casefold() for word in words)]
        return sorted(found, key=lambda choice: _rank(choice[0].plain.casefold(), words[0])) if words else found

    return find


def _rank(line: str, word: str) -> tuple[bool, bool]:
    """Put first the lines that start with the word, and then those in which a word or a phrase does."""
    return not line.lstrip("/").startswith(word), f" {word}" not in line


class Picker(Dialog[T]):
    BINDINGS: ClassVar[list[BindingType]] = [
        ("up", "move('cursor_up')"),
        ("down", "move('cursor_down')"),
        ("pageup", "move('page_up')"),
        ("pagedown", "move('page_down')"),
    ]

    def __init__(
        self,
        heading: str,
        find: Finder[T],
        preview: Callable[[T], None] = lambda _: None,
        *,
        typed: str = "",
        about: str = "",
    ) -> None:
        super().__init__(heading, [Static(printable(about), markup=False)] if about else [])
        self.hint(tr("↑↓ move · Enter chooses · Esc goes back"))
        self._find, self._preview = find, preview
        self._found: Choices[T] = ()
        self._typed: str | None = None
        self._input, self._list = Input(typed, tr("Type to search"), select_on_focus=False), OptionList()
        self._input.cursor_blink = self._list.can_focus = False
        self._nothing = Static(id="nothing", markup=False)

    def controls(self) -> ComposeResult:
        yield self._input
        yield self._list
        yield self._nothing

    def on_resize(self, event: events.Resize) -> None:
        room = event.size.height - _ROWS_AROUND_LIST - (self.body.outer_size.height + 1) * self.body.display
        self._list.styles.max_height = min(max(room, 2), 24)

    async def on_mount(self) -> None:
        await self._narrow()

    async def on_input_changed(self) -> None:
        await self._narrow()

    async def _narrow(self) -> None:
        if self._typed == self._input.value:
            return
        self._typed = self._input.value
        nothing = tr("Nothing matches.") if self._typed else tr("There is nothing here yet.")
        try:
            self._found = await self._find(self._typed.strip())
        except BuddyError as error:
            self._found, nothing = (), str(error)
        self._list.set_options(label for label, _ in self._found)
        self._list.highlighted = 0 if self._found else None
        self._nothing.update(nothing)
        self._list.display, self._nothing.display = bool(self._found), not self._found

    async def action_move(self, how: str) -> None:
        await self._list.run_action(how)

    def on_option_list_option_highlighted(self) -> None:
        if self._list.highlighted is not None and not self._answered:
            self._preview(self._found[self._list.highlighted][1])

    def on_input_submitted(self) -> None:
        self.on_option_list_option_selected()

    def on_option_list_option_selected(self) -> None:
        if self._list.highlighted is not None:
            self.answer(self._found[self._list.highlighted][1])


async def choose_line(app: App[Any], title: str, choices: Sequence[str]) -> int | None:
    """Pick one of some plain-text lines, and give its index."""
    lines = [(Content(one_line(choice, 200)), index) for index, choice in enumerate(choices)]
    return await Picker(title, filtering(lines)).ask(app)
