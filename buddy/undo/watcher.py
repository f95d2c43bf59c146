"""Watches each call that may change files, and logs what it changed."""

import asyncio
import contextlib
import secrets
import threading
import time
from collections.abc import AsyncIterator, Callable, Sequence
from functools import partial
from pathlib import Path, PurePath

from buddy.common.errors import BuddyError
from buddy.common.tasks import uninterrupted
from buddy.events.sessions import Notice
from buddy.events.undo import FilesChanged
from buddy.host.base import Host
from buddy.store.base import Store
from buddy.text.i18n import later, tr
from buddy.toolkit.tool import Call, Caller, ToolError
from buddy.undo.blob_store import Dropped
from buddy.undo.claims import Claims
from buddy.undo.coverage_text import about_gaps, promise
from buddy.undo.listing import Step, steps_of
from buddy.undo.recorder import HEARTBEAT, Recorder, Watch
from buddy.undo.scan import Scope
from buddy.undo.storage import Storage, StorageFault
from buddy.undo.versions import Record

LONGEST_WAIT = 30
_MOST_LOGGED = 500
_NO_SESSION = ""
_BACKGROUND = later("Undo does not cover what a command does in the background.")


class Watcher:
    def __init__(self, store: Store, host: Host, storage: Storage) -> None:
        self._store, self._host, self._storage = store, host, storage
        self._watching: set[str] = set()
        self._said: set[tuple[str, str]] = set()
        self._recovering = asyncio.Lock()

    def shown(self, path: str) -> str:
        return self._host.shown(Path(path))

    async def uncovered(self, paths: Sequence[PurePath]) -> list[PurePath]:
        """Return those of the paths that undo could not bring back whole, if a command destroyed them without naming
        them."""
        tree, names = str(self._host.workspace), list(map(str, paths))
        with contextlib.suppress(StorageFault):
            if not self.why_not:
                return list(map(Path, await self._storage.run(lambda recorder: recorder.uncovered(tree, names))))
        return list(paths)

    @property
    def why_not(self) -> str | None:
        """A sentence for the user, if undo cannot work here at all."""
        if not self._host.is_local:
            return tr("Undo does not reach {host}: changes there cannot be taken back.", host=self._host.label)
        if not self._store.durable:
            return tr("Undo is off, since the memory store keeps nothing on disk.")
        return None

    async def describe(self, call: Call) -> None:
        """Say in the question whether undo covers the call."""
        scope = _scope(call)
        if _in_background(call):
            sentences = [tr(_BACKGROUND)]
        elif scope is None:
            sentences = [] if call.risk == "read" else [tr("Undo cannot take this back.")]
        elif self.why_not:
            sentences = [self.why_not]
        else:
            try:
                sentences = promise(call.risk, scope, await self._storage.run(lambda r: r.gaps(scope)), self.shown)
            except StorageFault as fault:
                sentences = [str(fault)]
        call.preview.undo = " ".join(sentences)

    @contextlib.asynccontextmanager
    async def around(self, call: Call) -> AsyncIterator[None]:
        scope = _scope(call)
        if _in_background(call):
            await self._say(call, [tr(_BACKGROUND)])
        watch = await self._begin(call, scope) if scope else None
        if watch is None:
            yield
            return
        beating = asyncio.create_task(self._beat(watch))
        try:
            yield
        finally:
            beating.cancel()
            await uninterrupted(self._finish(call.session.root, watch))

    @contextlib.asynccontextmanager
    async def by_user(self, path: PurePath) -> AsyncIterator[None]:
        """Mark a change as the user's.

        What the block does to `path` is the user's own work, so a command that runs meanwhile does not record it."""
        key, scope = secrets.token_hex(8), Scope(named=[str(path)])

        async def note(work: Callable[[Claims], object]) -> None:
            with contextlib.suppress(StorageFault):
                if not self.why_not:
                    await self._storage.run(lambda recorder: work(recorder.claims))

        try:
            await note(lambda claims: claims.take(_NO_SESSION, key, scope, insist=True))
            yield
        finally:
            await uninterrupted(note(lambda claims: claims.release(_NO_SESSION, key)))

    async def _begin(self, call: Call, scope: Scope) -> Watch | None:
        root, stop = call.session.root, threading.Event()
        if self.why_not:
            await self._say(call, [self.why_not])
            return None
        await self.recover(root)
        self._watching.add(call.id)
        try:
            await self._take_turn(call, scope)
            watch, gaps = await self._storage.run(lambda recorder: recorder.begin(root.id, call.id, scope, stop), stop)
            if call.risk != "effect":  # nothing was promised for it
                await self._say(call, about_gaps(gaps, self.shown))
        except BaseException as error:
            self._watching.discard(call.id)
            with contextlib.suppress(StorageFault):
                await self._storage.run(lambda recorder: recorder.close(root.id, call.id, None))
            if not isinstance(error, StorageFault):
                raise
            asked = call.session.progress_of(call.id).asked
            if call.preview.deletes and asked and str(error) not in asked.undo:
                raise ToolError(f"Not run: the user was told that this could be undone. {error}") from None
            await self._say(call, [str(error)])
            return None
        return watch

    async def _take_turn(self, call: Call, scope: Scope) -> None:
        """Wait for another session's command in the folder.

        The wait has an end, since the other command may be a server, or be waiting for this one."""
        root, deadline = call.session.root, time.monotonic() + LONGEST_WAIT

        def take(recorder: Recorder) -> bool:
            return recorder.claims.take(root.id, call.id, scope, insist=time.monotonic() > deadline)

        if not await self._storage.run(take):
            root.emit(Notice(text=tr("Waiting for another session's command in this folder to end.")))
            while not await self._storage.run(take):  # noqa: ASYNC110  # the other may be another process
                await asyncio.sleep(0.05)

    async def _say(self, call: Call, sentences: Sequence[str]) -> None:
        """Tell the user once a session, unless a question already has."""
        root, asked = call.session.root, call.session.progress_of(call.id).asked
        news = [text for text in sentences if (root.id, text) not in self._said and not (asked and text in asked.undo)]
        self._said.update((root.id, text) for text in sentences)
        if news:
            await root.record(Notice(text=" ".join(news), level="warning" if call.preview.deletes else "info"))

    async def _beat(self, watch: Watch) -> None:
        """Record at intervals that the command still runs.

        After a kill, the last beat tells the command's changes from the user's later ones."""
        with contextlib.suppress(StorageFault):
            while True:
                await asyncio.sleep(HEARTBEAT)
                await self._storage.run(lambda recorder: recorder.beat(watch))

    async def _finish(self, root: Caller, watch: Watch) -> None:
        try:
            await self._log(root, watch.call, await self._storage.run(lambda recorder: recorder.finish(watch)))
        except StorageFault as fault:  # the watch stays open, for `recover` to try again
            await root.record(Notice(text=str(fault), level="warning"))
        except BuddyError:  # the log is out of reach; other sessions must not wait for a command that has ended
            await self._storage.run(lambda recorder: recorder.claims.release(root.id, watch.call))
            raise
        finally:
            self._watching.discard(watch.call)

    async def _log(self, root: Caller, call: str, record: str | None) -> None:
        if record:
            files = await self._storage.run(partial(_files_for_log, record))
            await root.record(FilesChanged(call=call, record=record, files=files))
        await self._storage.run(lambda recorder: recorder.close(root.id, call, record))

    async def recover(self, session: Caller) -> None:
        """Log the changes of calls that were running when Buddy was killed."""
        if self.why_not or session.root is not session or not await self._storage.exists():
            return
        async with self._recovering:
            with contextlib.suppress(StorageFault):
                watching = set(self._watching)
                for call in await self._storage.run(lambda recorder: recorder.unfinished(session.id)):
                    if call not in watching | self._watching:
                        record = await self._storage.run(partial(Recorder.recover, session=session.id, call=call))
                        await self._log(session, call, record)


def _files_for_log(record: str, recorder: Recorder) -> list[Step] | None:
    with contextlib.suppress(Dropped):
        steps = steps_of(Record.load(recorder.blobs, record))
        return steps if sum(map(len, steps)) <= _MOST_LOGGED else None
    return None


def _in_background(call: Call) -> bool:
    return bool(call.preview.command and call.arguments.get("background"))


def _scope(call: Call) -> Scope | None:
    """Return what a call may change, or None for a call that changes no files, or changes them after it has
    returned."""
    preview = call.preview
    named, moves = [*preview.writes, *preview.deletes], preview.moves
    anything = call.risk == "execute" or bool(preview.command) or not (named or moves or preview.subject)
    if call.risk == "read" or _in_background(call) or not (anything or named or moves):
        return None
    return Scope(
        tree=str(call.host.workspace) if anything else "",
        named=list(map(str, named)),
        parents=list({str(parent) for path in preview.writes for parent in path.parents}),
        moves=[(str(source), str(target)) for source, target in moves],
        renamed=list(map(str, preview.renames)),
    )
