"""A branch of the log, read backwards a page at a time."""

from typing import Protocol

from buddy.events.base import Event
from buddy.events.conversation import AssistantMessage
from buddy.events.sessions import TurnStart

PAGE = 80


class Log(Protocol):
    """The part of the service's records that a transcript reads."""

    async def branch(self, head: int, *, limit: int | None = None) -> list[Event]: ...

    async def predecessor(self, event: int) -> int | None: ...


class BranchPager:
    def __init__(self, log: Log, head: int | None) -> None:
        self.log, self.head = log, head
        self.has_more = head is not None
        self._oldest: int | None = None

    async def earlier(self, size: int = PAGE) -> list[Event]:
        """Return the next page. It starts at a turn or a reply, so that no call is parted from its result."""
        end = await self.log.predecessor(self._oldest) if self._oldest else self.head
        while True:
            events = await self.log.branch(end, limit=size) if end else []
            if len(events) < size:
                self.has_more = False
                return events
            for index, event in enumerate(events):
                if isinstance(event, TurnStart | AssistantMessage):
                    self._oldest = event.id
                    return events[index:]
            size *= 4

    async def back_to(self, event: int | None) -> list[Event]:
        """Return the first page, or as many as it takes to pass `event`."""
        events = await self.earlier()
        while event and self.has_more and events[0].id > event:
            events[:0] = await self.earlier(PAGE * 10)
        return events

    def forget_before(self, event: int) -> None:
        self._oldest, self.has_more = event, True
