"""The three panes, and the keys that work across them. The side panes are filled once Buddy has loaded."""

import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Protocol

from textual import events
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.content import Content
from textual.reactive import var
from textual.screen import Screen
from textual.timer import Timer
from textual.widgets import Static

from buddy.text.i18n import tr

from .composer.completions import Completions
from .composer.editor import Composer
from .help import HelpPage
from .keymap import Keymap
from .status_line import StatusLine
from .text_bar import TextBar, muted
from .welcome import Welcome, short_path

_COLUMNS_FOR_PANEL, _COLUMNS_FOR_BOTH = 110, 140
_COLUMNS_BESIDE_SESSIONS = 60
_ROWS_KEPT = 4
_TWICE_SECONDS = 1.5
_REPAINT_SECONDS = 0.002


class Actions(Protocol):
    """What the screen cannot do before the rest of Buddy has loaded.

    A method `do_NAME` handles the keymap's action NAME."""

    async def submit(self, text: str) -> None: ...

    def copy(self, text: str) -> None: ...

    def quit(self) -> None: ...

    def focus_sidebar(self) -> None: ...

    async def open_row(self, index: int) -> None: ...

    def scroll_transcript(self, event: events.MouseScrollUp | events.MouseScrollDown) -> None: ...


class MainScreen(Screen[None]):
    AUTO_FOCUS = "Composer"

    waiting = var(0)
    """How many sessions and runs wait for an answer. A browser shows it in its tab's title."""

    def __init__(self, keymap: Keymap, folder: Path, *, welcome: bool) -> None:
        super().__init__()
        self.keymap = keymap
        self.actions: Actions | None = None
        self.help: HelpPage | None = None
        self.early: list[str] = []
        """What was sent before there were `actions`."""
        self.last_key_time = 0.0
        self.left, self.right = Vertical(id="left", classes="pane"), Vertical(id="right", classes="pane")
        self.title_line, self.status, self.footer = TextBar(id="title"), StatusLine(self._repeat_hint), TextBar()
        self.welcome = Welcome(keymap)
        self.stage = Container(self.welcome, id="stage")
        self.queued = Static(id="queued", markup=False)
        self.composer = Composer(Completions(), self.press, self.submit)
        self.welcome.display = welcome
        self.title_line.show(right=muted(short_path(folder, 40)))
        self._last_press = ("", 0.0)
        self._panes_that_fit = -1

    @cached_property
    def _update_timer(self) -> Timer:
        """Repaint soon after a change. Textual waits for its next frame, and the transcript paces itself anyway."""
        return self.set_interval(_REPAINT_SECONDS, self._on_timer_update, name="screen_update", pause=True)

    def compose(self) -> ComposeResult:
        self._fit(self.app.size.width)
        self.relabel()
        yield self.left
        parts = self.title_line, self.stage, self.queued, self.status, self.composer.completions, self.composer
        yield Vertical(*parts, self.footer, id="middle")
        yield self.right

    @property
    def seconds_since_key(self) -> float:
        """Keys that went to a dialog count too."""
        return time.monotonic() - self.last_key_time

    def relabel(self) -> None:
        """Label the screen afresh after a change of language or keys."""
        self.set_placeholder(working=False)
        self.welcome.refresh()

    def set_placeholder(self, *, working: bool) -> None:
        idle = tr("Ask Buddy, or type / for commands")
        self.composer.placeholder = tr("Type to steer the next step") if working else idle

    def on_resize(self, event: events.Resize) -> None:
        self._fit(event.size.width)

    def _fit(self, columns: int) -> None:
        """Show the panes that fit the terminal. The user's own toggling holds until the terminal changes class."""
        self.left.set_class(columns < _COLUMNS_BESIDE_SESSIONS, "-covering")
        fitting = (columns >= _COLUMNS_FOR_PANEL) + (columns >= _COLUMNS_FOR_BOTH)
        if fitting != self._panes_that_fit:
            self._panes_that_fit = fitting
            self.left.display, self.right.display = fitting == 2, fitting >= 1
            if self.is_mounted and not self.left.display:
                self.composer.focus()

    def make_room(self, rows: int) -> None:
        """Keep the end of the conversation above a dialog of this height, which stands on the footer."""
        covered = sum(part.outer_size.height for part in (self.queued, self.status, self.composer) if part.display)
        self.stage.styles.margin = (0, 0, max(min(rows, self.size.height - _ROWS_KEPT) - covered, 0), 0)
        self.status.visible = not rows
        if rows:
            self.composer.completions.offer(())

    def _repeat_hint(self, hint: Content) -> None:
        """Show a hint in the footer while a dialog stands where the status line was."""
        self.footer.cover(Content() if self.status.visible else hint)

    async def show_help(self, page: HelpPage) -> None:
        self.close_help()
        self.help = page
        await self.stage.mount(page)

    def close_help(self) -> None:
        if self.help:
            self.help.remove()
            self.help = None

    async def on_click(self, event: events.Click) -> None:
        if action := event.style.meta.get("key_action"):
            await self.run_key_action(action)

    def on_completions_clicked(self) -> None:
        self.composer.accept_completion()

    async def submit(self, text: str) -> None:
        if self.actions:
            await self.actions.submit(text)
        else:
            self.early.append(text)
            self.show_queue(self.early)

    def show_queue(self, texts: Sequence[str]) -> None:
        lines = [Content.assemble(muted("↳ "), " ".join(text[:400].split())) for text in texts[-5:]]
        if (shown := Content("\n").join(lines)) != self.queued.content:
            self.queued.update(shown)
            self.queued.display = bool(lines)

    async def on_key(self, event: events.Key) -> None:
        if await self.press(event.key):
            event.stop()
            event.prevent_default()

    async def press(self, key: str) -> bool:
        """Do what the keymap says, if it says anything."""
        action = self.keymap.action(key)
        if self.help and (key == "escape" or action == "help"):
            self.close_help()
            return True
        if self.help and self.composer.has_focus and self.help.scroller.scroll_for(key):
            return True
        return action is not None and await self.run_key_action(action)

    async def run_key_action(self, action: str) -> bool:
        """Run a key's action. Whichever of the composer, this screen and `actions` has the action does it."""
        if self._last_press[0] != action:
            self._last_press = ("", 0.0)
        for owner in (self.composer if self.focused is self.composer else None, self, self.actions):
            if method := getattr(owner, f"do_{action}", None):
                await method()
                return True
        return False

    def pressed_twice(self, action: str, hint: str) -> bool:
        (last, when), now = self._last_press, time.monotonic()
        twice = last == action and now - when < _TWICE_SECONDS
        self._last_press = ("", 0.0) if twice else (action, now)
        self.status.flash("" if twice else hint)
        return twice

    def action_quit(self) -> None:
        if self.actions:
            self.actions.quit()
        else:
            self.app.exit()

    async def do_quit(self) -> None:
        if self.composer.has_focus and not self.composer.cursor_at_end_of_text:
            self.composer.action_delete_right()
        else:
            self.action_quit()

    async def do_clear(self) -> None:
        if self.actions and (selected := self.get_selected_text() or self.composer.selected_text):
            self.clear_selection()
            self.composer.move_cursor(self.composer.cursor_location)
            self.actions.copy(selected)
            return
        if self.composer.text:
            self.composer.discard()
            self._last_press = ("", 0.0)
        if self.pressed_twice("clear", tr("Press {key} again to quit.", key=self.keymap.label("clear"))):
            self.action_quit()

    async def do_suspend(self) -> None:
        self.app.action_suspend_process()

    async def do_panel(self) -> None:
        self.right.display = not self.right.display
        if self.right.display and self._panes_that_fit < 2:
            self.leave_sidebar()

    async def do_sessions(self) -> None:
        if self.left.has_focus_within:
            self.left.display = False
            self.leave_sidebar()
        elif self.actions:
            self.left.display = True
            self.right.display &= self._panes_that_fit == 2
            self.actions.focus_sidebar()

    def leave_sidebar(self) -> None:
        """Move the focus out of the list of sessions.

        Where the list of sessions does not fit, it is there only while it is in use."""
        if self._panes_that_fit < 2:
            self.left.display = False
            self.right.display |= self._panes_that_fit == 1
        self.set_focus(self.composer)
