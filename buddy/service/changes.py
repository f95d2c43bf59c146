"""What a session did to files, and taking it back one file at a time."""

import asyncio
import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from buddy.agent.session import Session
from buddy.host.base import HOST
from buddy.host.rescue import Rescue
from buddy.host.sensitive import is_secret
from buddy.office.types import SHEET_SUFFIXES
from buddy.service.session_pool import SessionPool
from buddy.text.plain import printable
from buddy.text.secrets import redact
from buddy.toolkit.previews import PREVIEWS
from buddy.toolkit.tool import ToolError

if TYPE_CHECKING:
    from buddy.undo.listing import FileChange
    from buddy.undo.service import Undo
    from buddy.undo.turns import Turn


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
        """Return one file's changes as a diff, that is safe to show.

        A workbook is compared cell by cell, and any other document by its text."""
        found = self._sessions.get(session)
        undo, path = _working_undo(found), await self._resolve(session, path)
        turns = (await undo.logged_turns(found.info.root)).chosen(turn)
        change = next((change for change in await undo.files(turns) if change.path == path), None)
        origins = [change.origin] if change and change.origin else []
        cells = change and await _changed_cells(found, turns, change)
        return printable(redact(cells or await undo.diff(turns, [path, *origins])))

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


async def _changed_cells(session: Session, turns: "list[Turn]", change: "FileChange") -> str | None:
    """Return None unless the file is a workbook that stayed in place, and whose versions can all be read."""
    path, previews = Path(change.path), session.find(PREVIEWS)
    if previews and path.suffix.lower() in SHEET_SUFFIXES and change.kind != "moved" and not is_secret(path):
        before, after = await _working_undo(session).contents(turns, change)
        if (before or change.kind == "made") and (after or change.kind == "removed"):
            with contextlib.suppress(ToolError):
                return await previews.cell_changes(before, after)
    return None


def _working_undo(session: Session) -> "Undo":
    from buddy.commands.safety import working_undo

    return working_undo(session)


def _files_in(folder: Path) -> list[str]:
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_symlink() or path.is_file())
