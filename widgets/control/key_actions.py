"""The actions of the keymap that need a session."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from textual import events
from textual.content import Content

from buddy.service.sessions import SessionService
from buddy.text.i18n import later, tr
from buddy.toolkit.options import Mode

from .. import clipboard
from ..composer.external_editor import edit_outside
from ..composer.suggestions import needs_arguments, summary
from ..dialogs.picker import Picker, filtering
from ..main_screen import MainScreen
from ..text_bar import muted
from ..type_ahead import hold_keys
from .approvals import ApprovalPrompts
from .run_actions import RunActions
from .selection import Selection
from .sender import Sender
from .session_view import SessionView
from .switcher import Switcher
from .workers import Workers

# `full` is left out: nobody should land on it by pressing a key once too often.
_CYCLE: dict[Mode, str] = {
    "plan": later("Plan: Buddy reads, and changes nothing."),
    "careful": later("Careful: every change asks first."),
    "default": later("Default: edits run; deleting and commands ask."),
    "auto": later("Auto: commands run in the sandbox; deleting asks."),
}


@dataclass
class KeyActions:
    """The main screen's `Actions`."""

    service: SessionService
    selection: Selection
    main: MainScreen
    view: SessionView
    switcher: Switcher
    sender: Sender
    approvals: ApprovalPrompts
    runs: RunActions
    workers: Workers
    leave: Callable[[], Coroutine[Any, Any, None]]

    async def submit(self, text: str) -> None:
        sending = self.sender.send(text)
        if text.startswith("/"):  # it may open the session or the dialog that the next keys are meant for
            await hold_keys(self.main, sending)

    def copy(self, text: str) -> None:
        async def copy() -> None:
            self.main.status.flash(await clipboard.copy(self.main.app, text))

        self.workers.start(copy())

    def quit(self) -> None:
        self.workers.start(self.leave())

    def focus_sidebar(self) -> None:
        self.view.sidebar.enter()

    async def open_row(self, index: int) -> None:
        await self.view.sidebar.open_row(index)

    def scroll_transcript(self, event: events.MouseScrollUp | events.MouseScrollDown) -> None:
        if isinstance(event, events.MouseScrollUp):
            self.view.transcript.on_mouse_scroll_up(event)
        else:
            self.view.transcript.on_mouse_scroll_down(event)

    async def do_interrupt(self) -> None:
        session = self.selection.snapshot()
        if session.info.parent:
            self.workers.start(self.switcher.open(session.info.root))
        elif commands := self.selection.commands_here():
            for task in commands:
                task.cancel()
        elif self.selection.followed:
            self.workers.start(self.runs.cancel(session.id))
        elif session.running:
            self.workers.start(self.service.cancel(session.id))
        elif session.info.head and not self.main.composer.text and self._has_command("rewind"):
            hint = tr("Press {key} again to rewind.", key=self.main.keymap.label("interrupt"))
            if self.main.pressed_twice("interrupt", hint):
                self.sender.send("/rewind")

    def _has_command(self, name: str) -> bool:
        return self.selection.is_open and name in self.service.commands(self.selection.id)

    async def do_mode(self) -> None:
        if not self.selection.snapshot().read_only:
            self.workers.start(self._cycle_mode())

    async def _cycle_mode(self) -> None:
        async with self.selection.lock:
            session, modes = self.selection.snapshot(), list(_CYCLE)
            now = session.options.mode
            mode = modes[(modes.index(now) + 1) % len(modes)] if now in modes else "plan"
            await self.service.set_options(session.id, mode=mode)
        self.main.status.flash(tr(_CYCLE[mode]))
        if mode == "auto" and (reason := await self.service.interactive.why_no_sandbox(session.id)):
            self.view.note(tr("In auto, commands will still ask. {reason}", reason=reason), "warning")

    async def do_accept(self) -> None:
        if self.selection.snapshot().mode_after_plan:
            self.view.transcript.jump_to_end()
            self.workers.start(self._accept())
        else:
            self.main.status.flash(tr("There is no plan to accept."))

    async def _accept(self) -> None:
        async with self.selection.lock:  # after any change of mode that was asked for first
            if self.selection.snapshot().mode_after_plan:
                await self.service.accept_plan(self.selection.id)

    async def do_palette(self) -> None:
        await hold_keys(self.main, self.workers.start(self._palette()))

    async def _palette(self) -> None:
        commands = self.service.commands(self.selection.id).items()
        lines = [(Content.assemble(f"/{name:<13} ", muted(summary(command))), command) for name, command in commands]
        if command := await Picker(tr("Commands"), filtering(lines)).ask(self.main.app):
            if needs_arguments(command):
                self.main.composer.discard()
                self.main.composer.put(f"/{command.name} ")
                self.main.leave_sidebar()
            else:
                self.sender.send(f"/{command.name}")

    async def do_editor(self) -> None:
        self.workers.start(self._edit())

    async def _edit(self) -> None:
        composer = self.main.composer
        before = composer.message
        edited = await edit_outside(self.main.app, before)
        given_back = composer.message.removesuffix(before).rstrip("\n")  # by a turn that stopped meanwhile
        composer.put(edited)
        composer.restore(given_back)

    async def do_next(self) -> None:
        selection = self.selection
        if others := selection.waiting() + sorted(selection.unread):
            selection.unread.discard(others[0])  # even if it cannot be opened any more
            await self._open(others[0])
        elif selection.snapshot().approvals:
            self.approvals.review(invited=True)
        elif parked := [session for session in self.view.sidebar.waiting if session != selection.root]:
            await self._open(parked[0])  # left by an earlier run, or by a headless one
        else:
            self.main.status.flash(tr("No session needs you."))

    async def _open(self, session: str) -> None:
        await hold_keys(self.main, self.workers.start(self.switcher.open(session)))

    async def do_take_back(self) -> None:
        self.sender.take_back()

    async def do_help(self) -> None:
        self.sender.send("/help")

    async def do_new(self) -> None:
        self.main.leave_sidebar()
        await hold_keys(self.main, self.sender.send("/new"))

    async def do_search(self) -> None:
        await hold_keys(self.main, self.sender.send("/search"))

    async def do_results(self) -> None:
        await hold_keys(self.main, self.view.browse_results())

    async def do_details(self) -> None:
        self.view.transcript.toggle_details()

    async def do_page_up(self) -> None:
        self.view.transcript.page_up()

    async def do_page_down(self) -> None:
        self.view.transcript.page_down()

    async def do_latest(self) -> None:
        self.view.transcript.jump_to_end()
