"""The rows of the list of sessions: this folder's first, and the subagents of the one on screen."""

import time
from dataclasses import replace
from pathlib import Path

from buddy.service.sessions import SessionService
from buddy.store.base import SessionInfo
from buddy.text import units
from buddy.text.i18n import tr
from buddy.text.plain import one_line

from ..panes.sidebar import SessionRow, State
from .queue_rows import queue_rows
from .selection import Selection

_HERE, _ELSEWHERE, _CHILDREN = 30, 15, 12


def age(when: float) -> str:
    minutes = int(time.time() - when) // 60
    if minutes < 1:
        return tr("now")
    if minutes < 60:
        return tr("{count}m", count=minutes)
    return tr("{count}h", count=minutes // 60) if minutes < 24 * 60 else tr("{count}d", count=minutes // (24 * 60))


def title_of(info: SessionInfo) -> str:
    return one_line(info.title) or tr("New session")


class SessionRows:
    def __init__(self, service: SessionService, selection: Selection) -> None:
        self._records, self._selection, self._folder = service.records, selection, str(service.config.folder)
        self._service = service

    async def recent(self, here: int, elsewhere: int) -> tuple[list[SessionInfo], list[SessionInfo]]:
        """Return the latest sessions of the launch's folder, and those of other folders."""
        ours = await self._records.sessions(workspace=self._folder, limit=here)
        stored = {info.id: info for info in (*ours, *await self._records.sessions(limit=here + elsewhere))}
        unlisted = [
            replace(now.info, status=now.status)
            for session in dict.fromkeys([self._selection.root, *self._service.owned])
            if session not in stored and self._service.is_open(session) and (now := self._service.snapshot(session))
        ]
        infos = [*unlisted, *stored.values()]
        ours = [info for info in infos if info.workspace == self._folder]
        return ours, [info for info in infos if info.workspace != self._folder]

    async def for_sidebar(self) -> list[SessionRow | str]:
        here, elsewhere = await self.recent(_HERE, _ELSEWHERE)
        rows = await self._queue_rows()
        queued = {run.id for run in self._selection.queue.runs} if self._selection.queue else set()
        here, elsewhere = ([info for info in infos if info.id not in queued] for infos in (here, elsewhere))
        if rows and here:
            rows.append(tr("This folder"))
        for info in (*here, *elsewhere):
            if elsewhere and info is elsewhere[0]:
                rows.append(tr("Other folders"))
            rows.append(self._row(info, 0))
            if info.id == self._selection.root:
                rows += await self._children(info.id, 1)
        return rows

    async def _queue_rows(self) -> list[SessionRow | str]:
        selection = self._selection
        rows: list[SessionRow | str] = []
        for row in (
            queue_rows(selection.queue, self._folder, selection.id, selection.timezone) if selection.queue else ()
        ):
            rows.append(row)
            if isinstance(row, SessionRow) and row.id == selection.root:
                rows += await self._children(row.id, 1)
        return rows

    async def _children(self, parent: str, depth: int) -> list[SessionRow]:
        children = await self._records.sessions(parent=parent, limit=_CHILDREN)
        rows = []
        for child in sorted(children, key=lambda child: child.created):
            rows += [self._row(child, depth), *await self._children(child.id, depth + 1)]
        return rows

    def _row(self, info: SessionInfo, depth: int) -> SessionRow:
        facts = [age(info.updated) if info.updated else tr("now"), units.money(info.costs)]
        if info.workspace != self._folder and not depth:
            facts.append(one_line(Path(info.workspace).name))
        state: State = "unread" if info.status == "idle" and info.id in self._selection.unread else info.status
        shown = info.id == self._selection.id
        return SessionRow(info.id, title_of(info), state, " · ".join(filter(None, facts)), depth, shown)
