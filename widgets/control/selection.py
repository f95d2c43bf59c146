"""Which session is on screen, and what the screen remembers about the others."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from buddy.events.calls import ApprovalAsked
from buddy.service.sessions import SessionService
from buddy.service.snapshot import Snapshot

if TYPE_CHECKING:
    from buddy.queue.records import Overview


class FollowedRun(NamedTuple):
    status: str
    approvals: tuple[ApprovalAsked, ...]


class RunningCommand(NamedTuple):
    session: str
    name: str


class Selection:
    def __init__(self, service: SessionService, browsers_zone: Callable[[], str | None]) -> None:
        self._service, self._browsers_zone = service, browsers_zone
        self._last: Snapshot | None = None
        self.id = self.root = ""
        """The session on screen, and the topmost one above it. Both are empty until the first is shown."""
        self.lock = asyncio.Lock()
        """Held to switch and to send, so that a message goes to the session that it was typed after."""
        self.unread: set[str] = set()
        self.unseen_notes: dict[str, list[tuple[str, str]]] = {}
        """What slash commands said, and at which level, after their session had left the screen."""
        self.commands: dict[asyncio.Task[Any], RunningCommand] = {}
        """The plugins' slash commands that are running."""
        self.queue: Overview | None = None
        """The unfinished runs and the schedules, as last seen."""
        self.followed: FollowedRun | None = None
        """Set while the root on screen is a run of the queue's."""

    def select(self, session: str) -> None:
        self._last = self._service.snapshot(session)
        if self.root != self._last.info.root:
            self.followed = None
        self.id, self.root = session, self._last.info.root
        self.unread.discard(session)

    @property
    def is_open(self) -> bool:
        """False before the first is shown, and for the moment between deleting one and showing the next."""
        return self._service.is_open(self.id)

    @property
    def timezone(self) -> str | None:
        """The reader's, where that may differ from this computer's."""
        return self._browsers_zone()

    def snapshot(self) -> Snapshot:
        """Return the session on screen as it is now, or as it last was."""
        if self.is_open:
            self._last = self._service.snapshot(self.id)
        assert self._last is not None
        return replace(self._last, approvals=self.followed.approvals) if self.followed else self._last

    def owned(self) -> list[Snapshot]:
        """Return every root session that this process has open, on screen or not."""
        return [self._service.snapshot(session) for session in self._service.owned]

    def waiting(self) -> list[str]:
        """Return the other sessions and the runs that need an answer, those that have waited longest first."""
        since = {one.id: min(asked.time for asked in one.approvals) for one in self.owned() if one.approvals}
        own = [run for run in (self.queue.runs if self.queue else ()) if not run.job.composition.guest]
        since |= {run.id: run.updated for run in own if run.status == "waiting"}
        return sorted(since.keys() - {self.root}, key=since.__getitem__)

    def commands_here(self) -> dict[asyncio.Task[Any], str]:
        return {task: command.name for task, command in self.commands.items() if command.session == self.id}
