"""What the page around the app asks for: its buttons, its files, its language, and room for fingers."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from pathlib import PurePath
from typing import Any, cast

from textual import events

from buddy.events.base import Event
from buddy.events.sessions import TurnEnd
from buddy.events.undo import FilesUndone
from buddy.service.routing import CommandInfo
from buddy.service.sessions import SessionService
from buddy.text.i18n import language, later, set_auto_language, tr
from buddy.text.plain import markdown_escaped

from .. import clipboard
from ..browser_driver import BrowserDriver
from ..composer.pastes import mention
from ..downloads import download_file, download_zip
from ..main_screen import MainScreen
from .selection import Selection
from .workers import Workers

_COLOURS = ("background", "surface", "panel", "foreground", "primary", "error")


class BrowserPage:
    def __init__(
        self,
        service: SessionService,
        selection: Selection,
        main: MainScreen,
        workers: Workers,
        relabel: Callable[[], Coroutine[Any, Any, None]],
    ) -> None:
        self._service, self._selection, self._main = service, selection, main
        self._workers, self._relabel = workers, relabel
        self._driver = cast(BrowserDriver, main.app._driver)
        command = CommandInfo("download", later("Download all results, or a file, a folder or a pattern"), "[path]")
        service.interactive.add_command(command, self._download)

    async def serve(self, started: asyncio.Event) -> None:
        """Answer the page's requests. It runs as long as the app. `started` is set once the first session is open."""
        app = self._main.app
        for signal in (app.screen_change_signal, app.theme_changed_signal):
            signal.subscribe(app, lambda _: app.screen.call_after_refresh(self._send_state))
        app.watch(self._main, "waiting", self._send_waiting, init=False)
        self._service.listen(self._on_event)
        while True:
            match await self._driver.inbox.get():
                case {"type": "tab", "language": code}:
                    self._follow_language(code, started)
                    self._send_state()
                    self._send_waiting()
                    app.post_message(events.AppFocus())  # Textual's driver starts with a blur, which may have come last
                case {"type": "touch", "touch": touch}:
                    app.set_class(touch, "-touch")
                case {"type": "action", "name": action}:
                    self._press(action)
                case {"type": "upload", "key": key, "name": name, "data": data}:
                    self._workers.start(self._reply(key, self._store(name, data, started)))
                case {"type": "view", "key": key, "data": request}:
                    self._workers.start(self._reply(key, self._driver.answer_viewer(request)))
                case {"type": "copy"}:
                    self._workers.start(self._copy_selection())

    def _send_state(self) -> None:
        app = self._main.app
        state = {
            "dialog": app.screen is not self._main,
            "field": bool(app.screen.query("Input, TextArea")),
            "colours": {name: app.theme_variables[name] for name in _COLOURS},
        }
        self._driver.tell_page("state", state)

    def _send_waiting(self) -> None:
        self._driver.tell_page("waiting", self._main.waiting)

    def _on_event(self, event: Event) -> None:
        if isinstance(event, FilesUndone) or (isinstance(event, TurnEnd) and event.changes):
            self._driver.tell_page("files changed")

    def _follow_language(self, code: str, started: asyncio.Event) -> None:
        before = language()
        set_auto_language(code)
        if language() != before and started.is_set():
            self._workers.start(self._relabel())

    def _press(self, action: str) -> None:
        """Handle a button of the page.

        A button presses its action's key, so that a dialog in front treats both alike."""
        for key in ["escape"] if action == "back" else self._main.keymap.keys(action)[:1]:
            self._main.app.post_message(events.Key(key, None))

    async def _copy_selection(self) -> None:
        app = self._main.app
        if selected := app.screen.get_selected_text() or getattr(app.focused, "selected_text", ""):
            self._main.status.flash(await clipboard.copy(app, selected))
        else:
            self._main.status.flash(tr("Drag over some text to copy it, or type /copy for the last answer."))

    async def _reply(self, key: str, work: Awaitable[bytes]) -> None:
        try:
            await self._driver.reply(key, await work)
        except Exception as error:
            self._driver.write_meta({"type": "reply", "key": key, "error": self._workers.describe(error)})

    async def _store(self, name: str, data: bytes, started: asyncio.Event) -> bytes:
        """Store an upload, and return the name that it was given."""
        await started.wait()
        async with self._selection.lock:  # the file and its mention go to the same session
            name = await self._service.uploads.add(self._selection.id, name, data)
            composer = self._main.composer
            gap = " " if composer.text[-1:].strip() else ""
            composer.put(f"{composer.text}{gap}{mention(name)} ")
        return name.encode()

    async def _download(self, named: str) -> str:
        """Download all the results, or a file, a folder or a pattern, which Results need not list."""
        app, results, session = self._main.app, self._service.results, self._selection.root
        if not (path := named.strip().removeprefix("@").strip('"')):
            files = await self._service.changes.files(session)
            said = await download_zip(app, results, session, [file.path for file in files if file.kind != "removed"])
        elif (paths := await results.matching(session, path)) is not None:
            said = await download_zip(app, results, session, paths, "" if "*" in path else PurePath(path).name)
        else:
            said = await download_file(app, results, session, path)
        return "\n\n".join(map(markdown_escaped, said.split("\n")))
