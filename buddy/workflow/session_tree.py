"""A session's events together with those of its children."""

from collections.abc import Collection, Iterable

from buddy.events.base import Event
from buddy.events.calls import ToolCall, ToolStart
from buddy.events.conversation import Usage
from buddy.events.sessions import ChildStarted
from buddy.store.base import Store
from buddy.store.spending import Spending


async def tree_events(store: Store, session: str, types: Collection[str] = ()) -> list[Event]:
    """Return the events of a session and its children, in the order in which they were logged."""
    own = await store.history(session, types=[*types, ChildStarted.type] if types else ())
    events = [event for event in own if not types or event.type in types]
    for child in dict.fromkeys(event.child for event in own if isinstance(event, ChildStarted)):
        events += await tree_events(store, child, types)
    return sorted(events, key=lambda event: event.id)


async def tools_started(store: Store, session: str) -> set[str]:
    events = await tree_events(store, session, [ToolCall.type, ToolStart.type])
    started = {event.call for event in events if isinstance(event, ToolStart)}
    return {event.name for event in events if isinstance(event, ToolCall) and event.call in started}


def spending_of(events: Iterable[Event]) -> Spending:
    spent = Spending()
    for event in events:
        if isinstance(event, Usage):
            spent.add(event)
    return spent
