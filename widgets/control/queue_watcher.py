"""Keeps the screen in step with the queue, whose runs are in other processes. It polls only while there is work."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from buddy.common.errors import BuddyError
from buddy.queue.location import find_queue
from buddy.service.launch import Launch
from buddy.service.sessions import SessionService
from buddy.text.i18n import tr

from .selection import FollowedRun, Selection
from .session_view import SessionView
from .workers import Workers

if TYPE_CHECKING:
    from buddy.queue.queue import Queue
    from buddy.queue.records import Overview

_FOLLOWING_SECONDS, _BUSY_SECONDS, _SCHEDULED_SECONDS = 0.5, 2, 10
_MOST_EVENTS_AT_ONCE = 500


class QueueWatcher:
    def __init__(
        self,
        service: SessionService,
        launch: Launch,
        selection: Selection,
        view: SessionView,
        workers: Workers,
        *,
        after_look: Callable[[], None],
        open_session: Callable[[str], Awaitable[None]],
    ) -> None:
        self._service, self._selection, self._view, self._workers = service, selection, view, workers
        self._after_look, self._open_session = after_look, open_session
        self._location = find_queue(launch.config, launch.rows)
        self._queue: Queue | None = None
        self._resources, self._connecting = contextlib.AsyncExitStack(), asyncio.Lock()
        self._wanted = asyncio.Event()
        self._watching = False
        self._fault = ""

    async def aclose(self) -> None:
        await self._resources.aclose()

    def look(self) -> None:
        """Look at the queue now, and go on looking for as long as it has work or a schedule."""
        self._wanted.set()
        if not self._watching and self._location and self._location.may_exist:
            self._watching = True
            self._workers.start(self._watch())

    async def connect(self) -> "Queue":
        from buddy.queue.control import open_queue

        assert self._location
        async with self._connecting:
            self._queue = self._queue or await self._resources.enter_async_context(open_queue(self._location))
        return self._queue

    async def is_run(self, session: str) -> bool:
        """Tell whether a worker has this session, or will."""
        if self._location and self._location.may_exist:
            with contextlib.suppress(BuddyError):  # a damaged queue must not lock the user out of their sessions
                run = await asyncio.to_thread((await self.connect()).runs.get, session)
                return bool(run and run.unfinished)
        return False

    async def _watch(self) -> None:
        try:
            while True:
                self._wanted.clear()
                await self._refresh()
                if (rest := self._rest_seconds()) is None and not self._wanted.is_set():
                    return
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._wanted.wait(), rest)
        finally:
            self._watching = False

    def _rest_seconds(self) -> float | None:
        overview = self._selection.queue
        if self._selection.followed:
            return _FOLLOWING_SECONDS
        if overview and any(run.unfinished for run in overview.runs):
            return _BUSY_SECONDS
        return _SCHEDULED_SECONDS if overview and any(schedule.due for schedule in overview.schedules) else None

    async def _refresh(self) -> None:
        selection = self._selection
        before = selection.queue, selection.followed
        try:
            selection.queue = overview = await asyncio.to_thread((await self.connect()).overview, 0)
            self._warn_of_undelivered(before[0], overview)
            await self._mark_unread(before[0], overview)
            await self._follow(overview)
            self._fault = ""
        except BuddyError as error:
            if str(error) != self._fault:
                self._fault = str(error)
                self._view.note(self._fault, "warning")
        if before != (selection.queue, selection.followed):
            self._view.sessions_changed()
        self._after_look()

    def _warn_of_undelivered(self, before: "Overview | None", now: "Overview") -> None:
        """Warn once when announcements begin to fail. The list of sessions goes on showing it."""
        if before and now.undelivered and not before.undelivered:
            self._view.note(tr("A notification was not delivered: {reason}", reason=now.undelivered[-1][1]), "warning")

    async def _mark_unread(self, before: "Overview | None", now: "Overview") -> None:
        """Mark the runs that have ended since the last look. A schedule's may have begun since then too."""
        if before is None:
            return
        earlier, latest = ({one.last.id for one in overview.schedules if one.last} for overview in (before, now))
        ended = ({run.id for run in before.runs} | (latest - earlier)) - {run.id for run in now.runs}
        runs = (await self.connect()).runs
        for run in await asyncio.to_thread(lambda: [runs.get(one) for one in ended - {self._selection.root}]):
            if run and run.begun and run.status != "cancelled" and not run.job.composition.guest:
                self._selection.unread.add(run.id)

    async def _follow(self, overview: "Overview") -> None:
        selection = self._selection
        async with selection.lock:
            session = selection.id
            if not selection.is_open or selection.root in self._service.owned:
                selection.followed = None
                return
            run = next((run for run in overview.runs if run.id == selection.root), None)
            if not ((run or selection.followed) and await self._service.records.exists(session)):
                selection.followed = None
                return
            await self._catch_up(session)
            pending = await self._service.records.pending(run.id) if run else []
            # The mode is the worker's to hold, so it cannot be switched from here.
            asked = tuple(replace(approval.asked, offers_auto=False) for approval in pending)
            selection.followed = FollowedRun(run.status, asked) if run else None
        if not run and session == selection.id == selection.root:  # it has ended, and is a session like any other
            await self._open_session(session)

    async def _catch_up(self, session: str) -> None:
        """Show what the worker has logged since the last look."""
        service, shown = self._service, self._selection.snapshot().info.head or 0
        if (await service.records.find(session)).head == shown:
            return
        head = service.snapshot(await service.view(session)).info.head or 0
        events = await service.records.branch(head, limit=min(head - shown + 1, _MOST_EVENTS_AT_ONCE))
        if any(event.id == shown for event in events):
            for event in events:
                if event.id > shown:
                    self._view.feed(event)
        else:
            await self._view.open()
