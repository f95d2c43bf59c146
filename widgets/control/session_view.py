"""Keeps the panes in step with the session on screen."""

from collections.abc import Awaitable, Callable

from textual.content import Content
from textual.worker import Worker

from buddy.events.base import Event
from buddy.events.calls import TasksSet
from buddy.events.conversation import CallDelta, ReasoningDelta, Retry, TextDelta, Usage
from buddy.events.sessions import ChildStarted, StatusChanged, TurnEnd, TurnStart
from buddy.events.undo import FilesChanged, FilesUndone
from buddy.service.changes import ChangedFile
from buddy.service.sessions import SessionService
from buddy.service.snapshot import Snapshot
from buddy.text.i18n import tr

from ..links import open_link
from ..main_screen import MainScreen
from ..panes.activity import Activity
from ..panes.cost import CostPanel
from ..panes.results import ResultList
from ..panes.sidebar import SessionList
from ..panes.sidebar_buttons import SidebarButtons
from ..panes.tasks import TaskList
from ..text_bar import TextBar, muted
from ..transcript import Transcript
from ..welcome import short_path
from . import status_text
from .result_actions import ResultActions
from .selection import Selection
from .session_rows import SessionRows, title_of
from .workers import Workers

_REDRAW_SECONDS, _RELIST_SECONDS = 0.05, 0.15
_EVENTS_REPLAYED = 120
_STREAMED = (TextDelta, ReasoningDelta, CallDelta)
_CHANGES_THE_LIST = (StatusChanged, TurnStart, TurnEnd, Usage, ChildStarted)


class SessionView:
    def __init__(
        self,
        service: SessionService,
        selection: Selection,
        main: MainScreen,
        workers: Workers,
        on_sidebar_verb: Callable[[str, str], Awaitable[None]],
    ) -> None:
        self._service, self._selection, self._main, self._workers = service, selection, main, workers
        self._rows = SessionRows(service, selection)
        self.transcript = Transcript(
            follow_link=lambda address: workers.start(self._open_link(address)), show_results=self.browse_results
        )
        self.sidebar = SessionList(on_sidebar_verb, main.press)
        self._heading, self._sidebar_keys = TextBar(classes="heading"), SidebarButtons(self.sidebar.run_verb)
        self._tasks, self._activity, self._cost = TaskList(id="tasks"), Activity(), CostPanel(id="cost")
        self._results = ResultList(self.browse_results)
        self._files: list[ChangedFile] = []
        self._early_notes: list[tuple[str, str]] | None = []
        self._redraw_due = self._relist_due = self._files_due = False
        self._retry_at: dict[str, float] = {}
        """When each session's failed request is sent again."""
        self._window: int | None = None
        self._window_of: tuple[tuple[str, str] | None, Usage | None] = None, None
        """The folder and model, and the request, that the window was looked up for."""

    async def mount(self) -> None:
        main = self._main
        with main.app.batch_update():
            await main.stage.mount(self.transcript)
            await main.left.mount(self._heading, self.sidebar, self._sidebar_keys)
            await main.right.mount(self._results, self._tasks, self._activity, self._cost)
        main.watch(main.app, "app_focus", self._focus_changed, init=False)

    async def _open_link(self, address: str) -> None:
        self._main.status.flash(await open_link(self._main.app, address))

    def browse_results(self, at: str = "") -> Worker[None]:
        return self._workers.start(self._result_actions().browse(at))

    async def view_result(self, name: str) -> None:
        """Open the viewer on the result that is listed under this name."""
        actions = self._result_actions()
        for file in await self._service.changes.files(actions.session):
            if file.name == name and (outcome := await actions.view(file)):
                self.note(outcome)

    def _result_actions(self) -> ResultActions:
        return ResultActions(self._service, self._selection.root, self._main, self.transcript.note_undo)

    def _list_files_soon(self) -> None:
        if not self._files_due:
            self._files_due = True
            self._main.set_timer(_RELIST_SECONDS, lambda: self._workers.start(self._list_files()))

    async def _list_files(self) -> None:
        self._files_due, session = False, self._selection.id
        if self._service.is_open(session):
            files = await self._service.changes.files(session)
            if session == self._selection.id and files != self._files:
                self._files = files
                self.redraw()

    def _focus_changed(self, focused: bool) -> None:
        """Refresh the list of sessions on regaining the focus.

        No timer keeps the ages fresh or looks for other terminals' sessions, so coming back does."""
        if focused and self._main.actions:
            self.sessions_changed()

    async def open(self, at: int | None = None) -> None:
        session, records = self._selection.snapshot(), self._service.records
        head = session.info.head
        loading = self.transcript.open(
            records, head, reasoning=session.streamed_reasoning, text=session.streamed_text, at=at
        )
        self._main.welcome.display = not head
        self._main.close_help()
        early, self._early_notes = self._early_notes or [], None
        for note in (*early, *self._selection.unseen_notes.pop(session.id, ())):
            self.note(*note)
        self._activity.hold()
        self._files = []
        await loading
        self._activity.replay(await records.branch(head, limit=_EVENTS_REPLAYED) if head else ())
        self.redraw()
        await self._relist()
        if head:
            self._list_files_soon()

    def note(self, markdown: str, level: str = "info") -> None:
        if self._early_notes is not None:
            self._early_notes.append((markdown, level))
        else:
            self._main.welcome.display = False
            self.transcript.note(markdown, level)

    def note_in(self, session: str, markdown: str, level: str = "info") -> None:
        """Show a note in a session.

        A session that is not on screen is marked unread, and shows the note when it is opened."""
        if session == self._selection.id:
            self.note(markdown, level)
        elif session in self._service.owned:
            self._selection.unseen_notes.setdefault(session, []).append((markdown, level))
            self._selection.unread.add(session)
            self.sessions_changed()

    def feed(self, event: Event) -> None:
        """Take in an event of any session."""
        if isinstance(event, Retry):
            self._retry_at[event.session] = event.time + event.wait
        elif isinstance(event, TurnEnd):
            self._retry_at.pop(event.session, None)
        if event.session == self._selection.id:
            self._show_event(event)
        if isinstance(event, FilesChanged | FilesUndone) and event.session == self._selection.root:
            self._list_files_soon()
        if isinstance(event, _CHANGES_THE_LIST):
            self.sessions_changed()

    def _show_event(self, event: Event) -> None:
        self.transcript.feed(event)
        if not isinstance(event, _STREAMED):
            self._main.welcome.display &= isinstance(event, StatusChanged)
            self._activity.feed(event)
            self._redraw_soon()
        if isinstance(event, TasksSet):  # at once, so that the list is never behind the step that set it
            self._tasks.show_state(self._selection.snapshot())

    def settings_changed(self) -> None:
        self._window_of = None, None  # a model of the same name may have another window now
        self.redraw()

    def sessions_changed(self) -> None:
        self._redraw_soon()
        if not self._relist_due:
            self._relist_due = True
            self._main.set_timer(_RELIST_SECONDS, lambda: self._workers.start(self._relist()))

    async def _relist(self) -> None:
        self._relist_due = False
        self.sidebar.show(await self._rows.for_sidebar())

    def _redraw_soon(self) -> None:
        if not self._redraw_due:
            self._redraw_due = True
            self._main.set_timer(_REDRAW_SECONDS, self.redraw)

    def redraw(self) -> None:
        """Redraw everything but the transcript and the list of sessions. What has not changed is not drawn."""
        self._redraw_due = False
        main, session = self._main, self._selection.snapshot()
        self._follow_window(session)
        title = Content.styled(title_of(session.info), "bold")
        main.title_line.show(title, muted(short_path(session.info.workspace, 40 if main.size.width > 100 else 22)))
        main.show_queue(session.queued)
        main.waiting = len(self._selection.waiting()) + bool(session.approvals)
        state, aside, since = status_text.status(session, self._selection, main.keymap)
        main.set_placeholder(working=session.running and not session.read_only)
        main.status.report(state, aside, since=since, retry_at=self._retry_at.get(session.id, 0))
        hidden = bool(self._files) and not main.right.display
        main.footer.show(*status_text.footer(session, main.keymap, self._window, results=hidden))
        self._heading.show(Content.styled(tr("Sessions"), "bold"), muted(main.keymap.label("sessions")))
        self._sidebar_keys.relabel()
        self._results.show_files(self._files, main.keymap.label("results"))
        self._tasks.show_state(session)
        self._activity.refresh()
        self._cost.show_state(session, self._window)

    def _follow_window(self, session: Snapshot) -> None:
        """Keep the size of the context window up to date.

        Finding it out may take a request, so it is left until the session has made one of its own."""
        model = (session.info.workspace, session.model) if session.model else None
        if (model, session.last_usage) == self._window_of:
            return
        if model != self._window_of[0]:
            self._window = None
        self._window_of = model, session.last_usage

        async def look_up() -> None:
            if self._service.is_open(session.id):
                window = await self._service.context_window(session.id)
                if model == self._window_of[0] and window != self._window:
                    self._window = window
                    self.redraw()

        if model and session.last_usage:
            self._workers.start(look_up())
