"""Keeping the index in step with the folders."""

import asyncio
import hashlib
import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from buddy.common.errors import BuddyError
from buddy.common.tasks import side_by_side, uninterrupted
from buddy.config.workspace_config import WORKSPACE_CONFIG
from buddy.host.base import HOST
from buddy.kernel.context import Context
from buddy.store.base import STORE
from buddy.store.database import Database
from buddy.text.i18n import tr
from buddy.toolkit.formats import DOCUMENTS

from . import ranking
from .index import VERSION, Document, open_index, save, stamp_of
from .sources import Sources

_TRUSTED_SECONDS = 30
_BATCH_SECONDS = 0.5
_PROGRESS_SECONDS = 2
_LARGE = 1000
_SOURCES_VERIFIED = 20


class Library:
    def __init__(self, ctx: Context, paths: Sequence[str]) -> None:
        self._ctx, self._paths = ctx, paths
        self._host, self._home = ctx.get(HOST), ctx.get(WORKSPACE_CONFIG).home
        self._index: Database | None = None
        self._check: asyncio.Task[None] | None = None
        self._checking = asyncio.Lock()
        self._queued = False
        self._trusted_until = 0.0
        self._progress = ""
        self._may_hurry = False
        """Whether a check takes longer than a search, and is not expected to find anything."""
        self.problems: dict[str, str] = {}
        """What cannot be searched, and why."""
        ctx.defer(self._leave)

    def expire(self) -> None:
        """Mark the index as out of date.

        Files may have changed, so the next search needs a check that starts after now."""
        self._trusted_until = 0

    def expect_changes(self) -> None:
        """Make the next search wait for a check, since Buddy itself may have changed files."""
        self._may_hurry = False
        self.expire()

    def start_check(self) -> None:
        if time.monotonic() > self._trusted_until:
            self._trusted_until = math.inf
            if not self._queued:  # one that has yet to start will do
                self._queued, self._check = True, self._ctx.spawn(self._bring_up_to_date())

    async def search(self, question: str, show: Callable[[str], None]) -> list[ranking.Hit]:
        try:
            return await self._search(question, show)
        except BuddyError as error:
            code = getattr(error.__cause__, "sqlite_errorname", "")
            if not code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise
        async with self._checking:  # a damaged index is only a cache
            await self._close()
            await asyncio.to_thread(self._discard)
        self.expect_changes()
        return await self._search(question, show)

    async def _search(self, question: str, show: Callable[[str], None]) -> list[ranking.Hit]:
        self.start_check()
        check = self._check
        assert check is not None
        if self._may_hurry and not check.done() and (hits := await self._current_hits(question)):
            return hits
        while not (await asyncio.wait([check], timeout=_PROGRESS_SECONDS))[0]:
            show(self._progress)
        check.result()
        return await self._hits(question)

    async def _hits(self, question: str) -> list[ranking.Hit]:
        assert self._index is not None
        return await self._index.atomically(lambda run: ranking.search(run, question))

    async def _current_hits(self, question: str) -> list[ranking.Hit]:
        """Return hits from the index as it stands, or none if one of their files has changed."""
        hits = await self._hits(question)
        stamps = dict(list({hit.path: hit.stamp for hit in hits}.items())[:_SOURCES_VERIFIED])
        try:
            entries = await side_by_side(*(self._host.stat(self._host.workspace / path) for path in stamps))
        except OSError:
            return []
        unchanged = [entry and stamp_of(entry) for entry in entries] == list(stamps.values())
        return [hit for hit in hits if hit.path in stamps] if unchanged and self._may_hurry else []

    async def _bring_up_to_date(self) -> None:
        async with self._checking:
            self._queued = False
            try:
                await uninterrupted(self._open())
                files = await self._compare()
            except Exception:
                self.expect_changes()
                raise
        if asyncio.current_task() is self._check and self._trusted_until:  # it has not expired meanwhile
            self._trusted_until, self._may_hurry = time.monotonic() + _TRUSTED_SECONDS, files > _LARGE

    async def _compare(self) -> int:
        """Bring the index in step with the folders, and return the number of files."""
        index, home = self._index, (self._home.config, self._home.data) if self._host.is_local else ()
        assert index is not None
        sources = Sources(self._host, self._ctx.find(DOCUMENTS), home)
        for path in self._paths:
            await sources.add(path)
        known = dict(await index.rows("SELECT path, stamp FROM documents"))
        changed = [entry for path, entry in sources.files.items() if known.get(path) != stamp_of(entry)]
        self._may_hurry &= not changed
        if gone := known.keys() - sources.files.keys():
            await save(index, [], list(gone))
        batch: list[Document] = []
        saved = time.monotonic()
        for done, entry in enumerate(changed, 1):
            self._progress = tr("Indexing document {done} of {total}.", done=done, total=len(changed)) + "\n"
            batch.append(await sources.read(entry))
            if done == len(changed) or time.monotonic() - saved > _BATCH_SECONDS:  # an interrupted run keeps its work
                await save(index, batch)
                batch, saved = [], time.monotonic()
        self._progress = ""
        unreadable = await index.rows("SELECT path, problem FROM documents WHERE problem != '' ORDER BY path")
        self.problems = sources.problems | dict(unreadable)
        return len(sources.files)

    @property
    def _file(self) -> Path | None:
        if not self._ctx.get(STORE).durable:
            return None
        key = [VERSION, "" if self._host.is_local else self._host.label, self._folders]
        return self._home.data / "knowledge" / f"{hashlib.sha256(ascii(key).encode()).hexdigest()[:24]}.db"

    @property
    def _folders(self) -> list[str]:
        return sorted(str(self._host.workspace / path) if path[:1] != "~" else path for path in self._paths)

    async def _open(self) -> None:
        self._index = self._index or await open_index(self._file)

    async def _close(self) -> None:
        index, self._index = self._index, None
        if index:
            await index.close()

    async def _leave(self) -> None:
        """Delete the index if its workspace has gone.

        An index of folders in a workspace that has gone, as an evaluation's does, would never be used again."""
        await self._close()
        workspace = Path(self._host.workspace)
        is_own = self._host.is_local and any(Path(folder).is_relative_to(workspace) for folder in self._folders)
        if is_own and not await asyncio.to_thread(workspace.exists):
            await asyncio.to_thread(self._discard)

    def _discard(self) -> None:
        for suffix in ("", "-wal", "-shm", ".lock") if self._file else ():
            Path(f"{self._file}{suffix}").unlink(missing_ok=True)
