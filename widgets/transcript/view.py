"""The transcript: a session's history and its live events on one canvas."""

from collections.abc import Coroutine
from itertools import islice
from typing import Any

from buddy.common.errors import BuddyError
from buddy.events.base import Event
from buddy.events.conversation import AssistantMessage, ReasoningDelta, TextDelta, UserMessage
from buddy.events.sessions import Branched
from buddy.text.i18n import tr

from . import notices
from .canvas import Canvas
from .entries import FixedEntry, TranscriptEntry, UserEntry
from .paging import PAGE, BranchPager, Log
from .parts import Divider
from .timeline import Timeline
from .viewport import LinePosition

KEPT_ENTRIES = 200


class Transcript(Canvas):
    _pager: BranchPager | None = None
    _backlog: list[Event | TranscriptEntry] | None = None
    """What has arrived while a session's first page loads."""
    _paging: BranchPager | None = None

    def open(
        self, log: Log, head: int | None, *, reasoning: str = "", text: str = "", at: int | None = None
    ) -> Coroutine[Any, Any, None]:
        """Show a session, at its end or at the event `at`. Await the result.

        `reasoning` and `text` are what has streamed since `head`. Every event fed from now on is shown just once."""
        return self._load(self._start(log, head), reasoning, text, at)

    def feed(self, event: Event) -> None:
        if isinstance(event, Branched) and event.how == "rewind" and self._pager:
            self.run_worker(self._load(self._start(self._pager.log, event.id)))
        else:
            self._take(event)

    def note(self, markdown: str, level: str = "info") -> None:
        """Show something that is not in the log, such as a command's output."""
        self._take(notices.note(markdown, level))

    def note_undo(self, report: list[str]) -> None:
        self._take(notices.undo_report(report))

    def _take(self, item: Event | TranscriptEntry) -> None:
        if self._backlog is not None:
            self._backlog.append(item)
            return
        if isinstance(item, TranscriptEntry):
            self._viewport.timeline.add(item)
        elif not (self._pager and 0 < item.id <= (self._pager.head or 0)):
            self._viewport.timeline.apply(item)
        self._draw_soon()

    def _start(self, log: Log, head: int | None) -> BranchPager:
        self._pager, self._backlog = BranchPager(log, head), []
        return self._pager

    async def _load(self, pager: BranchPager, reasoning: str = "", text: str = "", at: int | None = None) -> None:
        events: list[Event] = []
        abandoned: list[Event] = []
        try:
            events = await pager.back_to(at)
            if at and all(event.id != at for event in events):
                abandoned = await pager.log.branch(at, limit=PAGE)
        except BuddyError as error:
            pager.has_more = False
            self.note(str(error), "error")
        if pager is not self._pager:
            return
        timeline = Timeline(events, unfolded=self._viewport.timeline.unfolded)
        top = _add_abandoned(timeline, abandoned) if abandoned else timeline.messages.get(at or 0)
        if not _is_logged(reasoning, text, events):
            for delta in (ReasoningDelta(text=reasoning), TextDelta(text=text)):
                if delta.text:
                    timeline.apply(delta)
        if top and top < timeline.end and isinstance(timeline[top], UserEntry):
            timeline[top].unfold(True)
        self._viewport.timeline, self._viewport.top = timeline, LinePosition(top) if top else None
        if self.text_selection:
            self.screen.clear_selection()
        backlog, self._backlog = self._backlog or [], None
        for item in backlog:
            self._take(item)
        self._draw()

    def _draw(self) -> None:
        super()._draw()
        pager, viewport = self._pager, self._viewport
        if pager is None or self._backlog is not None or pager is self._paging or not viewport.height:
            return
        top = self._rows[0][0] if self._rows else LinePosition(viewport.timeline.first)
        if viewport.top is None and top.entry - viewport.timeline.first > 2 * KEPT_ENTRIES:
            if oldest := viewport.timeline.drop_before(top.entry - KEPT_ENTRIES):
                pager.forget_before(oldest)
        elif pager.has_more and self._near_the_start(top):
            self._paging = pager
            self.run_worker(self._load_earlier(pager))

    def _near_the_start(self, top: LinePosition) -> bool:
        """Tell whether the next PageUp, or while scrolling the one after it, would run out of lines."""
        wanted = self._viewport.height * (2 if self._viewport.top else 1)
        if top.entry - self._viewport.timeline.first > wanted:
            return False
        return len(list(islice(self._viewport.up_from(top), wanted))) < wanted

    async def _load_earlier(self, pager: BranchPager) -> None:
        try:
            events = await pager.earlier()
        except BuddyError as error:
            events, pager.has_more = [], False
            self.note(str(error), "error")
        if pager is self._pager:
            self._paging = None
            self._viewport.timeline.prepend(events)
            self._draw()


def _is_logged(reasoning: str, text: str, events: list[Event]) -> bool:
    """Tell whether the streaming reply is in the log already.

    A session keeps its draft for a moment after logging it."""
    last = next((e for e in reversed(events[-3:]) if isinstance(e, AssistantMessage | UserMessage)), None)
    return isinstance(last, AssistantMessage) and (last.reasoning, last.text) == (reasoning, text)


def _add_abandoned(timeline: Timeline, events: list[Event]) -> int:
    """Quote the last turn of a branch that a rewind left behind, and give the key of its first entry."""
    start = max((index for index, event in enumerate(events) if isinstance(event, UserMessage)), default=0)
    key = timeline.end
    timeline.add(FixedEntry(lambda: [Divider(tr("Found in a part of this session that was rewound"))]))
    timeline.entries += Timeline(events[start:]).entries
    timeline.add(FixedEntry(lambda: [Divider(tr("End of the rewound part; the model no longer sees it"))]))
    return key
