"""A session as a record: its log, the state folded from it, and what it has spent."""

import asyncio
import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Self, TypeVar

from buddy.agent.state import SessionState
from buddy.agent.workspace import SessionWorkspace
from buddy.common.tasks import uninterrupted
from buddy.events.base import Event, from_json, json_text
from buddy.events.calls import FilesSeen, ToolCall
from buddy.events.conversation import Usage
from buddy.events.sessions import TurnStart
from buddy.store.base import STORE, SessionInfo, Store
from buddy.store.spending import Spending
from buddy.text.secrets import redact
from buddy.toolkit.progress import CallProgress

E = TypeVar("E", bound=Event)


class Journal:
    def __init__(self, workspace: SessionWorkspace, info: SessionInfo, parent: Self | None) -> None:
        self.workspace, self.info, self.id, self.parent = workspace, info, info.id, parent
        self.store: Store = workspace.get(STORE)
        self.state = SessionState()
        self.spent, self.turn_spent = Spending(), Spending()
        """Children's requests count too."""
        self._writing = asyncio.Lock()
        self._staged: list[Event] = []

    @property
    def root(self) -> Self:
        return self.parent.root if self.parent else self

    @property
    def seen(self) -> Mapping[str, str]:
        return self.state.seen

    def progress_of(self, call: str) -> CallProgress:
        return self.state.calls[call]

    async def load(self) -> None:
        """Rebuild the state at the current head."""
        self.state, self._staged = SessionState(), []
        for event in await self.store.since_compaction(self.info.head) if self.info.head else ():
            self.state.apply(event)
        self.spent = await self.store.spending(root=self.id)
        if self.state.turn:
            self.turn_spent = await self.store.spending(root=self.id, after=self.state.turn.id)

    async def record(self, event: E) -> E:
        await self.record_all(event)
        return event

    async def record_if_new(self, event: Event) -> None:
        """Log a "latest" event unless the state already holds its like."""
        if known := self.state.latest(type(event), event.slot):
            known = replace(known, id=event.id, session=event.session, time=event.time)
            if known == event or known == _storable(event):
                return
        await self.record(event)

    def stage(self, event: ToolCall | FilesSeen) -> None:
        """Apply an event now, and commit and announce it with the next one that is recorded.

        That saves a commit, and a kill in between loses nothing: the call is worked out, or the file read, again."""
        vars(event).update(vars(_storable(event)))
        self.state.apply(event)
        self._staged.append(event)

    async def record_all(self, *events: Event) -> None:
        """Commit events together, then apply and announce them. A cancellation waits until all that is done."""
        await uninterrupted(self._record(events))

    async def _record(self, events: tuple[Event, ...]) -> None:
        for event in events:
            vars(event).update(vars(_storable(event)))
        async with self._writing:
            staged = list(self._staged)
            await self.store.append(self.info, *staged, *events)
            del self._staged[: len(staged)]
            for event in events:
                self.state.apply(event)
                self._count(event)
            for event in (*staged, *events):
                self.emit(event)

    def emit(self, event: Event) -> None:
        event.session = self.id
        self.workspace.kernel.bus.emit(event.type, event)

    def _count(self, event: Event) -> None:
        if isinstance(event, TurnStart):
            self.turn_spent = Spending()
        elif isinstance(event, Usage):
            self.spent.add(event)
            self.turn_spent.add(event)
            if self.parent:
                self.parent._count(event)


def _storable(event: Event) -> Event:
    """Return the event without keys, or the stray surrogates of an odd file name.

    Memory and disk then hold the same."""
    text = json_text(event.to_json())
    clean = redact(text).encode(errors="replace").decode()
    return event if clean == text else from_json(json.loads(clean))
