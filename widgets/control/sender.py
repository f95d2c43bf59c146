"""Hands what is sent to the service, in order, and gives it back to the composer if it is refused."""

import asyncio
from collections.abc import Sequence

from textual.worker import Worker

from buddy.common.errors import BuddyError
from buddy.service.client import CommandUi
from buddy.service.onboarding import Onboarding
from buddy.service.sessions import SessionService
from buddy.text.i18n import tr

from ..dialogs.picker import choose_line
from ..dialogs.text_prompt import TextPrompt
from ..main_screen import MainScreen
from .selection import RunningCommand, Selection
from .session_view import SessionView
from .switcher import Switcher
from .workers import Workers


class Sender:
    def __init__(
        self,
        service: SessionService,
        selection: Selection,
        main: MainScreen,
        view: SessionView,
        switcher: Switcher,
        onboarding: Onboarding,
        workers: Workers,
    ) -> None:
        self._service, self._selection, self._main, self._view = service, selection, main, view
        self._switcher, self._onboarding, self._workers = switcher, onboarding, workers

    def send(self, text: str) -> Worker[None]:
        self._main.close_help()
        self._view.transcript.jump_to_end()
        return self._workers.start(self._send(text))

    def take_back(self) -> bool:
        """Move the queued messages to the composer, if there are any."""
        session = self._selection.snapshot()
        if session.read_only or not session.queued:
            return False
        self._main.composer.restore("\n".join(self._service.take_back(session.id)))
        return True

    async def _send(self, text: str) -> None:
        # The user cannot see into folded pastes, so those never run a command or attach a file.
        typed = self._main.composer.pastes.fold(text)
        try:
            if not self._selection.is_open:
                async with self._selection.lock:  # a switch is under way
                    pass
            route = self._service.route(self._selection.id, text, typed=typed)
            if route.kind != "command":
                await self._send_message(text, typed)
                return
        except Exception:
            self._main.composer.restore(text)
            raise
        if not route.front_ends_own:  # those switch sessions, and so take the lock themselves
            await self._run_command(route.command, text, typed)
        elif output := await self._service.submit(self._selection.id, text, typed=typed):
            self._view.note(output)

    async def _send_message(self, text: str, typed: str) -> None:
        async with self._selection.lock:
            if self._selection.followed:
                raise BuddyError(tr("This run is a worker's until it ends. Send your message then, or cancel it."))
            await self._onboarding.require_model(self._selection.id)
            await self._service.drafts.set(self._selection.id, "")  # or a kill would bring back what has been sent
            session, zone = self._selection.snapshot(), self._selection.timezone
            if zone and zone != session.next_options.timezone and not session.read_only:
                await self._service.set_options(session.id, timezone=zone)
            await self._service.submit(self._selection.id, text.strip(), typed=typed)

    async def _run_command(self, name: str, text: str, typed: str) -> None:
        selection, task = self._selection, asyncio.current_task()
        assert task is not None
        async with selection.lock:
            session = selection.id
            selection.commands[task] = RunningCommand(session, name)
        self._view.redraw()
        ui = _ScreenUi(self._main, self._switcher, session)
        try:
            if output := await self._service.submit(session, text, typed=typed, ui=ui):
                self._view.note_in(ui.session, output)
        except Exception as error:
            self._view.note_in(ui.session, self._workers.describe(error), "error")
        finally:
            del selection.commands[task]
            if self._main.app.is_running:
                self._view.sessions_changed()
                self._workers.start(self._switcher.close_idle())


class _ScreenUi(CommandUi):
    def __init__(self, main: MainScreen, switcher: Switcher, session: str) -> None:
        self._main, self._switcher = main, switcher
        self.session = session
        """Where the command's output belongs: the session that ran it, or the one that it opened."""

    async def choose(self, title: str, choices: Sequence[str]) -> int | None:
        return await choose_line(self._main.app, title, choices)

    async def ask(self, title: str, about: str = "", *, secret: bool = False) -> str | None:
        return await TextPrompt(title, about=about, secret=secret, replace=True).ask(self._main.app)

    async def open(self, session: str) -> None:
        self.session = session
        await self._switcher.show(session)

    def draft(self, text: str) -> None:
        self._switcher.give_back(self.session, text)
