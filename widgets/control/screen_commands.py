"""The commands that need the screen. The rest come from plugins, and work in any front end."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt
from textual.content import Content

from buddy.common.errors import BuddyError, did_you_mean
from buddy.config.settings_file import rewrite_row
from buddy.events.conversation import AssistantMessage
from buddy.service.onboarding import Onboarding
from buddy.service.routing import CommandInfo
from buddy.service.sessions import SessionService
from buddy.text.i18n import LANGUAGES, later, set_language, tr
from buddy.text.plain import printable

from .. import clipboard
from ..appearance import Appearance
from ..composer.suggestions import summary, synopsis
from ..dialogs.picker import Picker, choose_line, filtering
from ..help import HelpPage
from ..keymap import ACTIONS, IN_A_BROWSER
from ..main_screen import MainScreen
from ..theming import load_theme, theme_files
from .selection import Selection
from .session_picker import pick_session
from .session_view import SessionView
from .switcher import Switcher

Handler = Callable[[str], Awaitable[str | None]]

_EVENTS_SEARCHED = 500


@dataclass
class ScreenCommands:
    service: SessionService
    selection: Selection
    main: MainScreen
    view: SessionView
    switcher: Switcher
    onboarding: Onboarding
    appearance: Appearance
    leave: Callable[[], Awaitable[None]]

    def register(self) -> None:
        commands: list[tuple[str, str, Handler, str]] = [
            ("help", later("Show the keys and commands"), self._help, ""),
            ("new", later("Start a new session"), self._new, ""),
            ("clear", later("Start afresh; this session stays in the list"), self._clear, ""),
            ("resume", later("Go back to a session"), self._resume, "[id]"),
            ("search", later("Search all sessions"), self._search, "[words]"),
            ("results", later("Preview, open or take back the files that changed"), self._results, ""),
            ("copy", later("Copy the last answer, or a block of code in it"), self._copy, "[code]"),
            ("setup", later("Choose a provider, a key and a model, and save them"), self._set_up, ""),
            ("theme", later("Change the colours"), self._theme, "[name]"),
            ("language", later("Change the language of the interface"), self._language, "[en|zh|auto]"),
            ("exit", later("Quit"), self._exit, ""),
            ("quit", later("Quit"), self._exit, ""),
        ]
        for name, text, handler, usage in commands:
            self.service.interactive.add_command(CommandInfo(name, text, usage), handler)

    async def _help(self, _: str) -> None:
        labels = {name: ", ".join(self.main.keymap.labels(name)[:2]) for name in ACTIONS}
        purposes = {name: action.help for name, action in ACTIONS.items()}
        if self.main.app.is_web:
            purposes |= IN_A_BROWSER
        keys = [
            *((labels[name], tr(purpose)) for name, purpose in purposes.items() if labels[name] and purpose),
            ("Up", tr("Recall an earlier message")),
            ("@", tr("Attach a file")),
            ("!", tr("Run a command of your own")),
        ]
        commands = [
            (synopsis(command), summary(command)) for command in self.service.commands(self.selection.id).values()
        ]
        await self.main.show_help(HelpPage({tr("Keys"): keys, tr("Commands"): commands}))

    async def _new(self, _: str) -> None:
        await self.switcher.new()

    async def _clear(self, _: str) -> None:
        await self.switcher.new(Path(self.selection.snapshot().info.workspace))

    async def _set_up(self, _: str) -> None:
        await self.onboarding.change_model(self.selection.id)

    async def _resume(self, prefix: str) -> None:
        await (self.switcher.open(prefix) if prefix else self._search(""))

    async def _search(self, words: str) -> None:
        await pick_session(self.main.app, self.service, self.selection, self.switcher, words)

    async def _results(self, _: str) -> None:
        self.view.browse_results()

    async def _exit(self, _: str) -> None:
        async with self.selection.lock:  # a message sent just before is under way by now
            pass
        await self.leave()

    async def _copy(self, what: str) -> None:
        if what not in ("", "code"):
            raise BuddyError(tr("Use /copy for the last answer, or /copy code for a block of code in it."))
        head = self.selection.snapshot().info.head
        events = await self.service.records.branch(head, limit=_EVENTS_SEARCHED) if head else []
        answers = (event.text for event in reversed(events) if isinstance(event, AssistantMessage))
        text = next(filter(None, answers), "")
        if not text:
            raise BuddyError(tr("There is no answer to copy yet."))
        if what:
            blocks = [token.content for token in MarkdownIt().parse(text) if token.type in ("fence", "code_block")]
            if not blocks:
                raise BuddyError(tr("The last answer has no block of code."))
            index = await choose_line(self.main.app, tr("Copy which block?"), blocks) if blocks[1:] else 0
            if index is None:
                return
            text = blocks[index].removesuffix("\n")
        self.main.status.flash(await clipboard.copy(self.main.app, printable(text)))

    async def _theme(self, name: str) -> str | None:
        app, home = self.main.app, self.service.config.home
        if not name:
            before = app.current_theme

            def preview(name: str) -> None:
                try:
                    self.appearance.set_theme(load_theme(name, home))
                except BuddyError:  # it is reported if chosen
                    self.appearance.set_theme(before)

            names = sorted(theme_files(home), key=lambda name: f"buddy-{name}" != before.name)
            choices = filtering([(Content(name), name) for name in names])
            name = await Picker(tr("Theme"), choices, preview).ask(app) or ""
            if not name:
                self.appearance.set_theme(before)
                return None
        self.appearance.set_theme(load_theme(name, home))
        await self._remember(theme=name)
        return tr("NO_COLOR is set, so no theme shows until it is unset.") if app.no_color else None

    async def _language(self, code: str) -> None:
        names = {**LANGUAGES, "auto": tr("Follow the locale")}
        if not code:
            if (index := await choose_line(self.main.app, tr("Language"), list(names.values()))) is None:
                return
            code = list(names)[index]
        if code not in names:
            raise BuddyError(tr("There is no language {name}.", name=code) + did_you_mean(code, names))
        set_language(code)
        await self.relabel()
        await self._remember(language=code)

    async def relabel(self) -> None:
        """Label the commands afresh after a change of language."""
        self.main.relabel()
        self.view.sidebar.show([])
        await self.switcher.show(self.selection.id)

    async def _remember(self, **options: str | None) -> None:
        await asyncio.to_thread(rewrite_row, self.service.config.home.settings_file, "ui", None, options)
