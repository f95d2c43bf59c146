"""Reading what is stored, whether or not its session is open."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from buddy.commands.export import export_markdown
from buddy.common.errors import UsageError, require_extra
from buddy.events.base import Event
from buddy.events.sessions import Status
from buddy.service.session_pool import SessionPool
from buddy.store.base import Approval, Hit, SessionInfo
from buddy.store.folder_spending import spending_in
from buddy.store.spending import Spending
from buddy.text.i18n import tr
from buddy.workflow.session_tree import tree_events

if TYPE_CHECKING:
    from buddy.store.postgres.copying import CopyReport

_ALL = 2**31 - 1


class Records:
    """A method that the store contract also has means the same here, except that a session's status is true now: one
    whose process was killed at work is idle."""

    def __init__(self, sessions: SessionPool) -> None:
        self._sessions = sessions

    @property
    def durable(self) -> bool:
        return self._sessions.store.durable

    async def sessions(
        self, *, workspace: str | None = None, parent: str | None = None, limit: int | None = None
    ) -> list[SessionInfo]:
        found = await self._sessions.store.sessions(workspace=workspace, parent=parent, limit=limit)
        return await self._as_now(*found)

    async def search(self, text: str) -> list[Hit]:
        hits = await self._sessions.store.search(text)
        sessions = await self._as_now(*(hit.session for hit in hits))
        return [replace(hit, session=info) for hit, info in zip(hits, sessions, strict=True)]

    async def exists(self, prefix: str) -> bool:
        return prefix in self._sessions.owned or bool(await self._sessions.store.find(prefix))

    async def find(self, prefix: str) -> SessionInfo:
        """Return the session that an id, or a unique start of one, names. Raises UsageError."""
        live = self._sessions.owned.get(prefix)
        return (await self._as_now(live.info if live else await self._sessions.stored(prefix)))[0]

    async def latest(self) -> SessionInfo:
        """Return the launch folder's most recent session. Raises UsageError."""
        folder = self._sessions.config.folder
        for info in await self.sessions(workspace=str(folder), limit=1):
            return info
        raise UsageError(tr("There is no session in {folder} yet. Run `buddy` to start one.", folder=folder))

    async def branch(self, head: int, *, limit: int | None = None, types: Collection[str] = ()) -> list[Event]:
        return await self._sessions.store.branch(head, limit=limit, types=types)

    async def predecessor(self, event: int) -> int | None:
        return await self._sessions.store.predecessor(event)

    async def history(self, session: str, *, types: Collection[str] = ()) -> list[Event]:
        return await self._sessions.store.history(session, types=types)

    async def tree(self, session: str, *, types: Collection[str] = ()) -> list[Event]:
        """Return the events of a session and its subagents, in the order in which they were logged."""
        return await tree_events(self._sessions.store, session, types)

    async def markdown(self, session: str) -> str:
        """Return the whole history, as /export writes it."""
        return await export_markdown(self._sessions.store, await self._sessions.stored(session))

    async def trace(self, session: str) -> str:
        """Return a timeline of the session and its subagents."""
        from buddy.workflow.trace import trace

        return await trace(self._sessions.store, session)

    async def pending(self, session: str | None = None) -> list[Approval]:
        """Return the approvals that wait for a decision, oldest first: a root session's, or all."""
        return (await self._sessions.store.approvals(root=session, pending=True, limit=_ALL))[::-1]

    async def approvals(self, session: str) -> list[Approval]:
        """Return all of a root session's approvals, decided or not, oldest first."""
        return (await self._sessions.store.approvals(root=session))[::-1]

    async def approval(self, prefix: str) -> Approval:
        """Return the approval that an id, or a unique start of one, names. Raises UsageError."""
        found = await self._sessions.store.approvals(prefix=prefix, limit=5) if prefix else []
        if not found:
            raise UsageError(tr("There is no approval {id}. `buddy approvals` lists them.", id=prefix))
        if len(found) > 1:
            ids = ", ".join(approval.asked.approval for approval in found)
            raise UsageError(tr("{id} starts several ids: {ids}. Give more of it.", id=prefix, ids=ids))
        return found[0]

    async def spending(self, *, root: str | None = None, after: int = 0, since: float = 0) -> Spending:
        return await self._sessions.store.spending(root=root, after=after, since=since)

    async def spending_in(self, folder: str, *, since: float) -> Spending:
        return await spending_in(self._sessions.store, folder, since=since)

    async def spending_by(self, key: Literal["day", "model", "session"], since: float = 0) -> dict[str, Spending]:
        return await self._sessions.store.spending_by(key, since)

    async def describe_store(self) -> str:
        """Return where the data lives. Raises BuddyError if it is damaged."""
        return await self._sessions.store.check()

    async def copy_from(self, path: Path | None) -> "CopyReport":
        """Copy into the PostgreSQL store what it lacks of a SQLite one, by default this home's."""
        require_extra("psycopg", "postgres")
        from buddy.store.postgres.copying import copy_into
        from buddy.store.sqlite import FILE_NAME

        return await copy_into(self._sessions.store, path or self._sessions.config.home.data / FILE_NAME)

    async def _as_now(self, *sessions: SessionInfo) -> list[SessionInfo]:
        elsewhere = {info.root for info in sessions if info.status == "working"} - self._sessions.owned.keys()
        killed = elsewhere - await self._sessions.store.owned(elsewhere) if elsewhere else set()
        return [replace(info, status=self._status(info, killed)) for info in sessions]

    def _status(self, info: SessionInfo, killed: set[str]) -> Status:
        root = self._sessions.owned.get(info.root)
        if root and not info.parent:
            return root.status
        if root and info.status == "working" and not root.running:  # a subagent of a process that was killed
            return "idle"
        return "idle" if info.status == "working" and info.root in killed else info.status
