"""Undo as the rest of Buddy sees it: what a session's turns changed, and taking that back."""

import contextlib
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path, PurePath
from typing import TypeVar

from buddy.common.errors import BuddyError
from buddy.common.tasks import uninterrupted
from buddy.events.sessions import Notice, TurnEnd
from buddy.events.undo import FilesChanged, FilesUndone
from buddy.host.base import Host
from buddy.kernel.keys import Service
from buddy.office.types import LARGEST_DOCUMENT
from buddy.store.base import Store
from buddy.text.file_changes import NAMES_KEPT
from buddy.text.i18n import tr
from buddy.text.plain import printable
from buddy.toolkit.formats import Format
from buddy.toolkit.tool import Call, Caller
from buddy.undo import renames
from buddy.undo.blob_store import BlobStore
from buddy.undo.diffs import Differ, net
from buddy.undo.execute import Obstacle
from buddy.undo.listing import FileChange, Step, net_changes, steps_of
from buddy.undo.plans import Goal, Plan
from buddy.undo.recorder import Recorder
from buddy.undo.renames import Batch, FileOp
from buddy.undo.report import UndoReport, about_obstacle
from buddy.undo.restore import Restorer, Unfinished
from buddy.undo.storage import CopiesDropped, Storage, StorageFault
from buddy.undo.turns import Turn, Turns, read_turns
from buddy.undo.versions import Record, Version
from buddy.undo.watcher import Watcher

T = TypeVar("T")

UNDO = Service["Undo"]("undo")


class Undo:
    """A session must be idle while anything of its is taken back."""

    def __init__(self, store: Store, host: Host, storage: Storage, formats: Callable[[], Mapping[str, Format]]) -> None:
        self._store, self._host, self._storage, self._formats = store, host, storage, formats
        self.watcher = Watcher(store, host, storage)

    @property
    def why_not(self) -> str | None:
        """A sentence for the user, if undo cannot work here at all."""
        return self.watcher.why_not

    # Looking.

    async def turns(self, session: Caller) -> Turns:
        await self.watcher.recover(session)
        return await read_turns(self._store, session.id)

    async def logged_turns(self, session: str) -> Turns:
        """Read the turns from the log, for a session that may be running, or be another process's."""
        return await read_turns(self._store, session)

    async def files(self, turns: Sequence[Turn]) -> list[FileChange]:
        steps: list[Step] = []
        for turn in turns:
            left_out = turn.left_out
            for event in turn.changes:
                own = event.files
                if own is None:
                    with contextlib.suppress(CopiesDropped, StorageFault):
                        own = await self._storage.run(partial(_steps, event.record))
                steps += ([pair for pair in step if left_out.isdisjoint(pair)] for step in own or ())
        return net_changes(steps)

    async def sum_up(self, session: Caller, turn: int, end: TurnEnd) -> None:
        """Note in a turn's end what it changed. A subagent's changes count to its root's turn."""
        if not turn or session.root is not session:
            return
        logged = await self._store.history(session.id, types=[FilesChanged.type])
        own = [event for event in logged if isinstance(event, FilesChanged) and event.id > turn]
        for path, kind, _ in await self.files([Turn(turn, changes=own)]):
            group = end.changes.setdefault(kind, {"count": 0, "names": []})
            group["count"] += 1
            if group["count"] <= NAMES_KEPT:
                group["names"].append(printable(self.watcher.shown(path)))

    async def diff(self, turns: Sequence[Turn], only: Collection[str] = ()) -> str:
        records = await self._storage.run(lambda recorder: _remaining(turns, recorder.blobs))
        return await Differ(self._read, self._formats(), self.watcher.shown).render(records, only)

    async def contents(self, turns: Sequence[Turn], file: FileChange) -> tuple[bytes | None, bytes | None]:
        """Return what a file held before these turns and after them. Either is None if undo has no copy of it."""
        records = await self._storage.run(lambda recorder: _remaining(turns, recorder.blobs))
        changes = {change.path: change for change in net(records)}
        first, last = changes.get(file.origin or file.path), changes.get(file.path)
        before = await self._read(first.before) if first and first.before else None
        return before, await self._read(last.after) if last and last.after else None

    async def earlier(self, call: Call, suffixes: Collection[str]) -> dict[PurePath, bytes]:
        """Return what the files that a call rewrote held before it, by their paths now. It is for `tools/post-execute`
        hooks.

        It gives those with one of these lower-case suffixes, of which undo has a copy."""
        if self.why_not or call.risk == "read":
            return {}
        try:
            record = await self._storage.run(lambda recorder: recorder.record_of(call.session.root.id, call.id))
        except StorageFault:
            return {}
        found: dict[PurePath, bytes] = {}
        for path, before, after in record.changes:
            rewritten = before and after and after.is_file and not after.is_unsure and before.content != after.content
            wanted = before and rewritten and Path(path).suffix.lower() in suffixes
            if before and wanted and (data := await self._read(before)) is not None:
                found[Path(path)] = data
        return found

    async def _read(self, version: Version) -> bytes | None:
        if version.is_file and version.content is not None and version.size <= LARGEST_DOCUMENT:
            with contextlib.suppress(CopiesDropped, StorageFault):
                return await self._storage.run(lambda recorder: b"".join(recorder.blobs.get(version.stored)))
        return None

    # Taking back.

    async def step(self, session: Caller, *, redo: bool = False) -> UndoReport:
        """Take back the latest turn that changed files, or put back what was last undone.

        If an earlier undo or redo was cut short, this finishes that one instead."""
        if report := await uninterrupted(self._resume(session)):
            return report
        turns = await self.turns(session)
        if redo:
            if not turns.undone:
                raise BuddyError(tr("There is nothing to redo."))
            turn, undone = turns.undone[-1]
            goal = Goal(turn.id, turn.text, redo=True, path=undone.path)
            return await uninterrupted(self._run(session, goal, partial(_redoing, turn, undone)))
        if not turns.applied:
            raise BuddyError(tr("There is nothing to undo: no turn of this session has changes left to take back."))
        turn = turns.applied[-1]
        return await uninterrupted(self._run(session, Goal(turn.id, turn.text), partial(_undoing, [turn])))

    async def take_back_file(self, session: Caller, path: str, turn: int | None = None) -> UndoReport:
        """Take back what one turn, or all of them, did to one file."""
        await self.before_turn(session)
        turns = (await self.turns(session)).chosen(turn)
        batches = renames.only(await self._storage.run(lambda recorder: _undoing(turns, recorder.blobs)), path)
        names = {name for batch in batches for op in batch for name in (op.source, op.target) if name}
        if not names:
            raise BuddyError(tr("There are no changes to {path} to take back.", path=self.watcher.shown(path)))
        goal = Goal(turn or 0, "", path=path, names=sorted(names))
        return await uninterrupted(self._run(session, goal, lambda _: batches))

    async def before_turn(self, session: Caller) -> None:
        """Settle what a kill left open, so that none of it counts to the next turn."""
        await self.watcher.recover(session)
        try:
            await uninterrupted(self._resume(session))
        except StorageFault:
            pass  # the next call that changes files says so
        except BuddyError as error:
            await session.record(Notice(text=str(error), level="warning"))

    async def _run(self, session: Caller, goal: Goal, batches: Callable[[BlobStore], list[Batch]]) -> UndoReport:
        plan = await self._restoring(lambda restorer, blobs: restorer.run(session.id, goal, batches(blobs)))
        return await self._log(session, plan)

    async def _resume(self, session: Caller) -> UndoReport | None:
        if self.why_not or session.root is not session or not await self._storage.exists():
            return None
        plan = await self._restoring(lambda restorer, _: restorer.resume(session.id))
        return await self._log(session, plan) if plan else None

    async def _log(self, session: Caller, plan: Plan) -> UndoReport:
        goal, report, name = plan.goal, UndoReport(plan, self.watcher.shown), plan.name
        if name not in (await self.logged_turns(session.id)).plans:
            event = FilesUndone(turn=goal.turn, redo=goal.redo, path=goal.path, plan=name, report=report.for_user())
            if plan.steps and not goal.redo:
                event.inverse = await self._storage.run(lambda recorder: recorder.blobs.put_json(plan.inverse()))
            event.names = goal.names if report.complete else []
            await session.record(event)
            await session.notify(report.for_model())
        await self._restoring(lambda restorer, _: restorer.forget(session.id))
        return report

    async def _restoring(self, work: Callable[[Restorer, BlobStore], T]) -> T:
        workspace, rescue = str(self._host.workspace), self._storage.rescue
        try:
            return await self._storage.run(lambda r: work(Restorer(workspace, r.blobs, rescue), r.blobs))
        except Obstacle as obstacle:
            raise BuddyError(about_obstacle(obstacle, self.watcher.shown, begun=False)) from None
        except Unfinished as stopped:
            raise BuddyError(about_obstacle(stopped.obstacle, self.watcher.shown, begun=True)) from None


def _records(turn: Turn, blobs: BlobStore) -> list[Record]:
    return [Record.load(blobs, event.record) for event in turn.changes]


def _remaining(turns: Sequence[Turn], blobs: BlobStore) -> list[Record]:
    """Return the turns' records, less the files that were taken back alone."""
    return [record.less(turn.left_out) for turn in turns for record in _records(turn, blobs)]


def _steps(record: str, recorder: Recorder) -> list[Step]:
    return steps_of(Record.load(recorder.blobs, record))


def _undoing(turns: Sequence[Turn], blobs: BlobStore) -> list[Batch]:
    return renames.backwards(_remaining(turns, blobs))


def _redoing(turn: Turn, undone: FilesUndone, blobs: BlobStore) -> list[Batch]:
    """Return the operations of a redo. A redo is the undo of what the undo did."""
    if not undone.plan:  # format 1 did not keep that
        return renames.forwards(_records(turn, blobs))
    return [list(map(FileOp.from_json, blobs.get_json(undone.inverse)))] if undone.inverse else []
