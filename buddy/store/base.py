"""The store contract: an append-only log per session, and tables that are updated in the same transaction."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any, Literal

from buddy.common.errors import BuddyError
from buddy.events.base import Event
from buddy.events.calls import ApprovalAsked, ApprovalDecided
from buddy.events.sessions import Status
from buddy.kernel.keys import Service
from buddy.store.spending import Spending
from buddy.text.i18n import tr


@dataclass
class SessionInfo:
    id: str
    workspace: str
    title: str = ""
    root: str = ""
    """The topmost session above this one, or its own id."""
    parent: str | None = None
    created: float = 0.0
    updated: float = 0.0
    status: Status = "idle"
    """As last logged: "working" may mean that its process was killed."""
    head: int | None = None
    """The newest event of the current branch; None until the first is logged."""
    costs: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Approval:
    asked: ApprovalAsked
    root: str
    decided: ApprovalDecided | None

    @property
    def state(self) -> str:
        return self.decided.decision if self.decided else "pending"


@dataclass(frozen=True)
class Hit:
    session: SessionInfo
    event: int
    snippet: str


class StoreUnreachable(BuddyError):
    """The connection to the store is lost, and may come back."""


class SessionBusy(BuddyError):
    """Another process owns the session."""


def busy(session: str) -> SessionBusy:
    return SessionBusy(tr("Session {id} is open in another Buddy. Use it there, or close that one first.", id=session))


class Store(ABC):
    """Every method is atomic, and safe to cancel. A storage fault is a BuddyError, and destroys nothing."""

    durable: bool
    """False if nothing may be written to disk."""

    @abstractmethod
    async def acquire(self, session: str) -> Callable[[], None]:
        """Become the only writer of a root session and its children until the result is called or the process
        dies. Raises SessionBusy."""

    async def acquire_new(self, session: str) -> Callable[[], None]:
        """Acquire an id that was just made up. No other process can want it yet, so a store need not wait to hear."""
        return await self.acquire(session)

    async def owned(self, sessions: Collection[str]) -> set[str]:
        """Return those of the root sessions that some process owns."""
        taken = set(sessions)
        for session in sessions:
            with contextlib.suppress(SessionBusy):
                (await self.acquire(session))()
                taken.discard(session)
        return taken

    @abstractmethod
    async def append(self, session: SessionInfo, *events: Event) -> None:
        """Commit events after `session.head`, creating the session with its first. Sets their ids and the head.

        The same commit keeps the rest in step: the session's status, approvals (from `approval/asked` and
        `approval/decided`), spending (from `model/usage`) and what `search` finds (from messages)."""

    @abstractmethod
    async def branch(self, head: int, *, limit: int | None = None, types: Collection[str] = ()) -> list[Event]:
        """Return the events that lead to `head`, itself included, oldest first: the last `limit`, or those of `types`.

        This is for showing, so a compaction comes without the events that it carries."""

    @abstractmethod
    async def since_compaction(self, head: int) -> list[Event]:
        """Return the end of the branch, from its latest compaction: all that a resume needs."""

    @abstractmethod
    async def predecessor(self, event: int) -> int | None: ...

    @abstractmethod
    async def history(self, session: str, *, types: Collection[str] = ()) -> list[Event]:
        """Return every event of a session, oldest first: what it was forked from, and abandoned branches too."""

    @abstractmethod
    async def sessions(
        self, *, workspace: str | None = None, parent: str | None = None, limit: int | None = None
    ) -> list[SessionInfo]:
        """Return root sessions, or the children of `parent`, the most recently active first."""

    @abstractmethod
    async def find(self, prefix: str) -> list[SessionInfo]:
        """Return a few sessions whose id starts with `prefix`, children included."""

    @abstractmethod
    async def rename(self, session: str, title: str) -> None: ...

    @abstractmethod
    async def delete(self, session: str) -> None:
        """Erase a session and its children. Its forks stay whole, and its spending stays in the ledger."""

    @abstractmethod
    async def search(self, text: str, limit: int = 50) -> list[Hit]:
        """Return root sessions whose title or messages have every word of `text`, each with its newest match."""

    @abstractmethod
    async def approvals(
        self, *, prefix: str = "", root: str | None = None, pending: bool = False, limit: int = 200
    ) -> list[Approval]:
        """Return approvals, newest first. One whose time has run out is expired from then on."""

    @abstractmethod
    async def decide(self, decision: ApprovalDecided) -> bool:
        """Compare and set, from any process: False if the approval was no longer pending."""

    @abstractmethod
    async def spending(self, *, root: str | None = None, after: int = 0, since: float = 0) -> Spending:
        """Total the ledger: for a root session and its children, after an event, since a time."""

    @abstractmethod
    async def spending_by(self, key: Literal["day", "model", "session"], since: float = 0) -> dict[str, Spending]: ...

    @abstractmethod
    async def get_value(self, owner: str, key: str) -> Any:
        """Return a JSON value from the small key-value storage that plugins have, or None."""

    @abstractmethod
    async def set_value(self, owner: str, key: str, value: Any) -> None:
        """Store a JSON value. None deletes the key. Values whose owner is a session's id go when it is deleted."""

    async def check(self) -> str:
        """Look for damage, raising BuddyError if there is any, and say where the data lives."""
        return type(self).__name__


STORE = Service[Store]("store")
