"""Events on their way to front ends."""

import asyncio
from collections.abc import AsyncIterator, Callable
from typing import Self

from buddy.events.base import Event
from buddy.events.calls import TasksSet
from buddy.events.conversation import Compacted, Usage
from buddy.events.goals import GoalSet
from buddy.events.sessions import StatusChanged, TurnStart
from buddy.kernel.bus import EVERYTHING, Bus
from buddy.service.session_pool import SessionPool
from buddy.service.snapshot import StatusUpdate

_CHANGES_THE_SNAPSHOT = (StatusChanged, TurnStart, Usage, Compacted, TasksSet, GoalSet)


class Feed:
    """Passes on every event of the process. One that changes a session's snapshot is followed by a status event.

    That is a StatusUpdate for the listeners that want `snapshots`. None is built while there are none."""

    def __init__(self, sessions: SessionPool) -> None:
        self._sessions, self._with_snapshots, self._plain = sessions, Bus(), Bus()

    def listen(self, listener: Callable[[Event], object], *, snapshots: bool = True) -> Callable[[], None]:
        return (self._with_snapshots if snapshots else self._plain).on(EVERYTHING, listener)

    def relay(self, event: Event) -> None:
        if not isinstance(event, StatusChanged):
            self._plain.emit(event.type, event)
            self._with_snapshots.emit(event.type, event)
        if isinstance(event, _CHANGES_THE_SNAPSHOT) and (session := self._sessions.find(event.session)):
            self._plain.emit(StatusChanged.type, StatusChanged(session=session.id, status=session.status))
            if self._with_snapshots.listeners:
                now = self._sessions.snapshot(event.session)
                update = StatusUpdate(session=now.id, status=now.status, snapshot=now)
                self._with_snapshots.emit(update.type, update)


class Subscription:
    """The events of one session and its subagents, in order, to read with `async for`. Close it when done."""

    def __init__(self, feed: Feed, sessions: SessionPool, session: str, after: int | None) -> None:
        self._sessions, self._session, self._after = sessions, session, after
        self._head = sessions.get(session).info.head or 0
        self._live: asyncio.Queue[Event | None] = asyncio.Queue()
        self._stop: Callable[[], None] | None = feed.listen(self._hear)

    def close(self) -> None:
        """Stop listening. Reading ends after the events that have come so far."""
        if self._stop:
            self._stop()
            self._stop = None
            self._live.put_nowait(None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aiter__(self) -> AsyncIterator[Event]:
        after, self._after = self._after, None
        if after is not None and after < self._head:
            # Ids only grow, so no more events than this can lie between the two.
            for logged in await self._sessions.store.branch(self._head, limit=self._head - after):
                if logged.id > after:
                    yield logged
        while (event := await self._live.get()) is not None:
            yield event
        self._live.put_nowait(None)

    def _hear(self, event: Event) -> None:
        source = self._sessions.find(event.session)
        if event.session == self._session:
            if not 0 < event.id <= self._head:  # the head moves a moment before its event is announced
                self._live.put_nowait(event)
        elif source and source.info.root == self._session:
            self._live.put_nowait(event)
