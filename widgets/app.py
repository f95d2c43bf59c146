"""The Textual app: the theme, the start-up, and what concerns the terminal as a whole."""

import asyncio
import contextlib
import importlib
import os
import time
from typing import TYPE_CHECKING

from textual import events
from textual.app import App
from textual.driver import Driver

from buddy.service.launch import Launch

from .appearance import Appearance
from .compositor import PartialCompositor
from .keymap import Keymap
from .main_screen import MainScreen
from .theming import FOLDER, load_theme
from .type_ahead import Keyboard

if TYPE_CHECKING:  # it loads behind the first frame
    from .control.controller import Controller


class BuddyApp(App[None]):
    """What it opens is closed by `resources`, once the terminal has been given back."""

    TITLE = "Buddy"
    CSS_PATH = FOLDER / "main.tcss"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, launch: Launch, resources: contextlib.AsyncExitStack) -> None:
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self._launch, self._resources = launch, resources
        self.failure: Exception | None = None
        self.controller: Controller | None = None
        self.keyboard = Keyboard(self, super().on_event)
        self.animation_level = "none"
        resuming = launch.flags.get("resume") or launch.flags.get("latest")
        self.main = MainScreen(Keymap(), launch.config.folder, welcome=not resuming)
        self.main._compositor = PartialCompositor()
        self._appearance = Appearance(self, self.main, launch.config.home)
        options = launch.rows["ui"].options if "ui" in launch.rows else {}
        self._appearance.set_theme(load_theme(str(options.get("theme", "dark")), launch.config.home))

    def get_driver_class(self) -> type[Driver]:
        if (driver := super().get_driver_class()).__name__ != "WebDriver":
            return driver
        from .browser_driver import BrowserDriver

        return BrowserDriver

    def get_default_screen(self) -> MainScreen:
        return self.main

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return {"rule": "gray"}

    def on_ready(self) -> None:
        self.run_worker(self._load(), exit_on_error=False)

    async def _load(self) -> None:
        try:
            await asyncio.to_thread(importlib.import_module, ".control.controller", __package__)
            from .control.controller import Controller

            self.controller = Controller(self._launch, self.main, self._appearance)
            await self.controller.start(self._resources)
        except Exception as error:
            self._handle_exception(error)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.main.last_key_time = time.monotonic()
            self.keyboard.put(event)
        else:
            await super().on_event(event)

    def watch_app_focus(self, focused: bool) -> None:
        """Restore the focus when the window comes back.

        Textual focuses nothing on a screen that opens while the window is in the background, as a tab's does."""
        if focused:
            self.screen._update_auto_focus()

    async def action_quit(self) -> None:
        self.main.action_quit()

    def _handle_exception(self, error: Exception) -> None:
        """Exit with an error.

        Textual would print a traceback, with the value of every variable. The command line reports it instead."""
        self.failure = self.failure or error
        self.panic()
