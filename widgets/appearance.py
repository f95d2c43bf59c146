"""The options of the `ui` row, put into effect on the app."""

from collections.abc import Mapping
from typing import Any

from textual.app import App
from textual.theme import Theme

from buddy.config.home import Home
from buddy.text.i18n import set_language

from .main_screen import MainScreen
from .theming import built_in_theme, load_theme


class Appearance:
    def __init__(self, app: App[Any], main: MainScreen, home: Home) -> None:
        self._app, self._main, self._home = app, main, home
        self._bell = True

    def apply(self, options: Mapping[str, Any]) -> None:
        """Put the options into effect. The options must have been checked."""
        set_language(options.get("language", "auto"))
        self._main.keymap.remap(options.get("keys", {}))
        self._bell = options.get("bell", True)
        self.set_theme(load_theme(options.get("theme", "dark"), self._home))
        self._main.relabel()

    def set_theme(self, theme: Theme) -> None:
        app = self._app
        theme = built_in_theme("terminal") if app.no_color else theme
        if theme != app.current_theme:
            app.register_theme(theme)
            app.set_reactive(App.theme, theme.name)
            app.mutate_reactive(App.theme)  # the name stays the same when a theme's file was edited

    def ring_bell(self) -> None:
        if self._bell:
            self._app.bell()
