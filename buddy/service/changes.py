"""What a session did to files, and taking it back one file at a time."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from buddy.agent.session import Session
from buddy.host.base import HOST
from buddy.host.rescue import Rescue
from buddy.service.session_pool import SessionPool
from buddy.text.plain import printable
from buddy.text.secrets import redact

if TYPE_CHECKING:
    from buddy.undo.service import Undo


@dataclass(frozen=True)
class UndoResult:
    lines: list[str]
    """What happened, in plain words for the user."""
    complete: bool
    """False if some path was not put back."""


@dataclass(frozen=True)
class ChangedFile:
    path: str
    """Absolute. For a file that was moved, where it is now."""
    name: str
    """The path as it is shown to the user."""
    kind: Literal["made", "changed", "moved", "removed"]
    old_name: str = ""
    """Of a file that was moved."""


@dataclass(frozen=True)
class ChangedTurn:
    id: int
    """That of its `turn/start` event."""
    time: float
    message: str
    files: list[ChangedFile]


@dataclass(frozen=True)
class RescuedFolder:
    path: str
    files: list[str]


class Changes:
    """`turn` is the id of a `turn/start` event. Without it, a method is about the whole session.

    What was undone does not count. The lists come from the log, so they may be read while a turn runs."""

    def __init__(self, sessions: SessionPool, data: Path) -> None:
        self._sessions, self._rescue = sessions, Rescue(data)

    async def files(self, session: str, turn: int | None = None) -> list[ChangedFile]:
        """Return the net changes, by tools, commands and subagents alike. Empty where undo is not working."""
        from buddy.undo.service import UNDO

        found = self._sessions.get(session)
        if (undo := found.find(UNDO)) is None:
            return []
        changes = await undo.files((await undo.logged_turns(found.info.root)).chosen(turn))
        shown = undo.watcher.shown
        return [ChangedFile(path, shown(path), kind, origin and shown(origin)) for path, kind, origin in changes]

    async def turns(self, session: str) -> list[ChangedTurn]:
        """Return the turns that can be taken back, the next to go first."""
        found = self._sessions.get(session)
        undo = _working_undo(found)
        turns = await (undo.turns(found) if session in self._sessions.owned else undo.logged_turns(session))
        return [ChangedTurn(t.id, t.time, t.text, await self.files(session, t.id)) for t in reversed(turns.applied)]

    async def diff(self, session: str, path: str, turn: int | None = None) -> str:
        """Return one file's changes as a unified diff, that is safe to show. A document is compared by its text."""
        found = self._sessions.get(session)
        undo, path = _working_undo(found), await self._resolve(session, path)
        turns = (await undo.logged_turns(found.info.root)).chosen(turn)
        origins = [change.origin for change in await undo.files(turns) if change.path == path and change.origin]
        return printable(redact(await undo.diff(turns, [path, *origins])))

    async def take_back(self, session: str, path: str, turn: int | None = None) -> UndoResult:
        """Undo the changes to one file, and no other. A redo puts them back."""
        found = self._sessions.writable(session)
        found.require_idle()
        report = await _working_undo(found).take_back_file(found, await self._resolve(session, path), turn)
        return UndoResult(report.for_user(), report.complete)

    async def rescued(self) -> list[RescuedFolder]:
        """Return what the rescue folder holds, from every workspace, the newest first."""

        def look() -> list[RescuedFolder]:
            self._rescue.expire()
            found = (RescuedFolder(str(folder), _files_in(folder)) for folder in self._rescue.folders())
            return [folder for folder in found if folder.files]

        return await asyncio.to_thread(look)

    async def _resolve(self, session: str, path: str) -> str:
        return str(await self._sessions.get(session).get(HOST).resolve(path, follow=False))


def _working_undo(session: Session) -> "Undo":
    from buddy.commands.safety import working_undo

    return working_undo(session)


def _files_in(folder: Path) -> list[str]:
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_symlink() or path.is_file())
