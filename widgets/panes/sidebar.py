"""The list of sessions."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Literal, NamedTuple

from textual import events
from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from buddy.text.i18n import later, tr

from ..text_bar import muted

State = Literal["idle", "queued", "working", "waiting", "failed", "stopped", "unread"]

# A sign and a word each, so that colour is never the only difference.
_STATES = {
    "queued": ("○", later("queued"), "$secondary"),
    "working": ("●", later("working"), "$primary"),
    "waiting": ("!", later("needs you"), "bold $warning"),
    "failed": ("✗", later("failed"), "$error"),
    "stopped": ("■", later("stopped"), "$warning"),
    "unread": ("✓", later("unread"), "bold $success"),
}
_VERBS = {
    "enter": "open",
    "n": "new",
    "r": "rename",
    "f2": "rename",
    "d": "delete",
    "delete": "delete",
    "slash": "search",
    "escape": "leave",
    "tab": "leave",
}


class SessionRow(NamedTuple):
    id: str
    title: str
    state: State
    facts: str
    """Its age, its cost and the like."""
    depth: int = 0
    shown: bool = False


def describe(row: SessionRow) -> Content:
    edge = Content.styled("▌" if row.shown else " ", "$primary")
    indent, branch = "  " * row.depth, "  " * (row.depth - 1) + "└ " if row.depth else ""
    state = Content()
    if row.state in _STATES:
        sign, word, style = _STATES[row.state]
        state = Content.assemble((f"{sign} {tr(word)}", style), muted(" · "))
    title = Content.styled(row.title, "bold") if row.shown else Content(row.title)
    return Content.assemble(edge, muted(branch), title, "\n", edge, indent, state, muted(row.facts))


class SessionList(OptionList):
    def __init__(self, on_verb: Callable[[str, str], Awaitable[None]], press: Callable[[str], Awaitable[bool]]) -> None:
        """`on_verb` gets a verb and the id of the highlighted session, and `press` the other keys."""
        super().__init__()
        self._on_verb, self._press = on_verb, press
        self._rows: Sequence[SessionRow | str] = ()

    def show(self, rows: Sequence[SessionRow | str]) -> None:
        """Show the rows. A string is a heading."""
        if rows == self._rows:
            return
        self._rows, held, scrolled = rows, self._highlighted_id(), self.scroll_y
        self.set_options(
            Option(muted(f"\n {row}"), disabled=True) if isinstance(row, str) else Option(describe(row), row.id)
            for row in rows
        )
        self.scroll_y = scrolled
        self._highlight(held if self.has_focus else "")

    @property
    def waiting(self) -> list[str]:
        return [row.id for row in self._rows if not isinstance(row, str) and row.state == "waiting" and not row.depth]

    def enter(self) -> None:
        self._highlight("")
        self.screen.set_focus(self)

    def _highlighted_id(self) -> str:
        return (self.highlighted_option and self.highlighted_option.id) or ""

    def _highlight(self, session: str) -> None:
        """Highlight that session's row if it is there, else the row of the one on screen."""
        rows = {index: row for index, row in enumerate(self._rows) if not isinstance(row, str)}
        self.highlighted = max(rows, key=lambda index: (rows[index].id == session, rows[index].shown), default=None)

    async def on_key(self, event: events.Key) -> None:
        event.stop()
        event.prevent_default()
        bound = self.screen.active_bindings.get(event.key)
        if verb := _VERBS.get(event.key):
            await self.run_verb(verb)
        elif not await self._press(event.key) and bound and bound.node is self:
            await self.run_action(bound.binding.action)

    async def run_verb(self, verb: str) -> None:
        await self._on_verb(verb, self._highlighted_id())

    async def open_row(self, index: int) -> None:
        if row := self.get_option_at_index(index).id:
            await self._on_verb("open", row)

    async def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        await self._on_verb("open", event.option.id or "")
