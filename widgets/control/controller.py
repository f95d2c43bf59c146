"""Builds the parts that drive the screen, and passes the service's events on to them."""

import asyncio
import contextlib
from collections.abc import Callable

from buddy.common.errors import BuddyError
from buddy.events.base import Event
from buddy.events.calls import ToolResult
from buddy.events.sessions import Notice, StatusChanged, TurnEnd
from buddy.service.client import Client
from buddy.service.launch import Launch
from buddy.service.sessions import SessionService
from buddy.text.i18n import tr
from buddy.text.secrets import redact

from ..appearance import Appearance
from ..main_screen import MainScreen
from .approvals import ApprovalPrompts
from .composer_sources import connect_composer
from .key_actions import KeyActions
from .model_setup import OnboardingDialogs
from .queue_watcher import QueueWatcher
from .quitting import Quitter
from .run_actions import RunActions
from .screen_commands import ScreenCommands
from .selection import Selection
from .sender import Sender
from .session_picker import pick_session
from .session_view import SessionView
from .sidebar_actions import SidebarActions
from .switcher import Switcher
from .worker_offer import WorkerOffer
from .workers import Workers


class Controller:
    def __init__(self, launch: Launch, main: MainScreen, appearance: Appearance) -> None:
        self._flags, self._main, self._appearance = launch.flags, main, appearance
        self.parting_message = ""
        """To print once the terminal has been given back."""
        self._stop_following_reloads: Callable[[], object] = lambda: None
        self.service = service = SessionService.of(launch, Client("tui", attended=True, shell=True, masks_input=True))
        self.selection = selection = Selection(service, self._browsers_zone)
        self._workers = workers = Workers(main.app, launch.config.home, self._note)
        self._view = view = SessionView(service, selection, main, workers, self._on_sidebar_verb)
        onboarding = service.interactive.start_onboarding(OnboardingDialogs(main.app, launch.config.home))
        quitter, demo = Quitter(main.app, selection), bool(launch.flags.get("demo"))
        self._watcher = watcher = QueueWatcher(
            service, launch, selection, view, workers, after_look=self._after_queue_look, open_session=self._open
        )
        self._switcher = switcher = Switcher(
            service,
            selection,
            view,
            main.composer,
            onboarding,
            demo=demo,
            on_switched=self._on_switched,
            is_run=watcher.is_run,
        )
        self._offer = WorkerOffer(launch.config, selection, main, workers, view.note)
        self._runs = runs = RunActions(service, selection, main, view, switcher, watcher, self._offer)
        self._has_scheduled = False
        self._approvals = approvals = ApprovalPrompts(
            service, selection, main, workers, runs, ring=appearance.ring_bell, warn=self._warn, leave=quitter.quit
        )
        self._commands = ScreenCommands(service, selection, main, view, switcher, onboarding, appearance, quitter.quit)
        self._commands.register()
        self._sender = sender = Sender(service, selection, main, view, switcher, onboarding, workers)
        self._keys = KeyActions(
            service, selection, main, view, switcher, sender, approvals, runs, workers, quitter.quit
        )
        self._sidebar = SidebarActions(service, main, view, switcher, sender, approvals, runs, workers)

    async def start(self, resources: contextlib.AsyncExitStack) -> None:
        """Open the first session. What this raises ends the app, and is reported on the command line."""
        service, main, flags = self.service, self._main, self._flags
        started = asyncio.Event()
        if main.app.is_web:
            from .browser_page import BrowserPage

            page = BrowserPage(service, self.selection, main, self._workers, self._commands.relabel)
            self._workers.start(page.serve(started))
        resources.push_async_exit(service)  # first, so that quitting half-way through opening it still closes it
        await service.__aenter__()
        resources.push_async_callback(self._watcher.aclose)
        await self._view.mount()
        # An empty queue is not polled, so new work is noticed on coming back to the window, or to the list.
        main.watch(main.app, "app_focus", self._look_at_queue, init=False)
        main.watch(self._view.sidebar, "has_focus", self._look_at_queue, init=False)
        resources.callback(service.listen(self._on_event, snapshots=False))
        wanted = (await service.records.latest()).id if flags.get("latest") else flags.get("resume")
        await (self._switcher.open(wanted) if wanted else self._switcher.new())
        resources.push_async_callback(self._on_exit)
        self._apply_preferences()
        main.actions = self._keys
        connect_composer(main.composer, service, self.selection, self._sender.take_back)
        if wanted == "":
            self._workers.start(pick_session(main.app, service, self.selection, self._switcher))
        elif flags.get("demo") and not (main.early or main.composer.text):
            main.composer.put(
                tr("Count the Markdown files in docs and write INDEX.md, then make a report from sales.csv")
            )
            main.composer.select_all()  # so that typing replaces it
            self._view.note(tr("This demo's replies are scripted. Press Enter to send the request below."))
        while main.early:
            self._sender.send(main.early.pop(0))
        self._view.redraw()
        started.set()

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Notice) and not event.session:
            self._note(event.text, event.level)
        if not (self.selection.id and self._main.app.is_running):
            return
        self._view.feed(event)
        self._has_scheduled |= isinstance(event, ToolResult) and event.name == "schedule" and not event.error
        if not isinstance(event, TurnEnd | StatusChanged) or event.session not in self.service.owned:
            return
        if isinstance(event, TurnEnd):  # it may have queued or scheduled something
            self._watcher.look()
            if self._flags.get("demo") and event.session == self.selection.root:
                self._end_demo(event)
        in_background = event.session != self.selection.root
        if isinstance(event, StatusChanged):
            self._approvals.review()
            self._return_queue()
            if in_background and not self.service.snapshot(event.session).running:
                self._workers.start(self._switcher.close_idle())
        elif event.reason != "cancelled":
            if in_background:
                self.selection.unread.add(event.session)
            if not self._main.app.app_focus:
                self._appearance.ring_bell()

    def _end_demo(self, end: TurnEnd) -> None:
        """Open the viewer on the demo's report, if this is the turn that made it."""
        made = end.changes["made"]["names"] if end.reason == "done" and "made" in end.changes else []
        if report := next((name for name in made if name.endswith(".docx")), None):
            self._workers.start(self._view.view_result(report))

    def _on_switched(self) -> None:
        self._stop_following_reloads()
        self._stop_following_reloads = self.service.interactive.on_reload(self.selection.id, self._on_reload)
        self._return_queue()
        self._approvals.review(invited=True)
        self._workers.start(self._switcher.close_idle())
        self._watcher.look()

    def _look_at_queue(self, focused: bool) -> None:
        if focused and self.selection.id:
            self._watcher.look()

    def _after_queue_look(self) -> None:
        self._approvals.review()
        self._workers.start(self._runs.open_awaited())
        self._offer.withdraw_if_needless()
        if self._has_scheduled and not self.selection.snapshot().running:
            self._has_scheduled = False
            self._offer.make()

    async def _open(self, session: str) -> None:
        await self._switcher.open(session)

    def _return_queue(self) -> None:
        """Give back to the composer what was queued for a turn that has stopped."""
        if not self.selection.snapshot().running:
            self._sender.take_back()

    async def _on_sidebar_verb(self, verb: str, session: str) -> None:
        await self._sidebar.run(verb, session)

    def _apply_preferences(self) -> None:
        self._appearance.apply(self.service.interactive.row_options(self.selection.id, "ui"))
        self._view.settings_changed()

    def _on_reload(self) -> None:
        try:
            self._apply_preferences()
        except BuddyError as error:  # a wrong theme must not stop the rest of a reload
            self._note(str(error), "error")

    async def _on_exit(self) -> None:
        """Finish up. The app has gone, and the sessions are about to be closed."""
        await self._switcher.save_drafts()
        composer, root = self._main.composer, self.selection.root
        if self.service.records.durable and self.service.is_open(root) and self.service.snapshot(root).info.head:
            command = self.service.interactive.resume_command(root, self._flags)
            self.parting_message = tr("To go on with this session: {command}", command=command)
        elif (unsent := composer.text.strip()) and composer.selected_text != composer.text:
            if self.service.records.durable and not self._flags.get("demo"):
                self.parting_message = tr(
                    "Your unsent message is kept. It returns when you start Buddy in this folder."
                )
            else:
                self.parting_message = tr("Not sent: {text}", text=redact(unsent))

    def _browsers_zone(self) -> str | None:
        if not self._main.app.is_web:
            return None
        from ..browser_driver import browser_of

        return browser.time_zone if (browser := browser_of(self._main.app)) else None

    def _note(self, text: str, level: str) -> None:
        self._view.note(text, level)

    def _warn(self, text: str) -> None:
        self._view.note(text, "warning")
