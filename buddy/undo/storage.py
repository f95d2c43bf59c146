"""The thread on which undo's blocking work runs, one transaction at a time."""

import asyncio
import logging
import sqlite3
import threading
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from buddy.common.errors import BuddyError
from buddy.host.rescue import Rescue
from buddy.text.i18n import tr
from buddy.undo.blob_store import Dropped, NewerFormat
from buddy.undo.recorder import Recorder

T = TypeVar("T")

log = logging.getLogger(__name__)


class StorageFault(BuddyError):
    """The blob store is full, locked or damaged."""


class CopiesDropped(BuddyError):
    """The cap has dropped what was needed, or another computer has it."""


class Storage:
    def __init__(self, data: Path, cap: int) -> None:
        self.path, self.rescue, self._cap = data / "undo" / "copies.db", Rescue(data), cap
        self._thread = ThreadPoolExecutor(1, "undo")
        self._recorder: Recorder | None = None

    async def exists(self) -> bool:
        return await asyncio.to_thread(self.path.exists)

    async def run(self, work: Callable[[Recorder], T], stop: threading.Event | None = None) -> T:
        """Do `work` on the thread, and commit it. `stop` is set once nobody waits for it."""

        def transaction() -> T:
            if self._recorder is None:
                self.rescue.expire()
                self._recorder = Recorder(self.path, self._cap)
            try:
                return work(self._recorder)
            finally:
                self._recorder.blobs.commit()

        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, transaction)
        except Dropped:
            message = tr(
                "Undo has dropped the copies that this needs, to stay within its cap. To keep more, raise undo.max_mb."
                " If the changes were made on another computer, the copies are there: undo them on that one."
            )
            raise CopiesDropped(message) from None
        except NewerFormat:
            message = tr("Undo is not working: a newer Buddy wrote {path}. Upgrade Buddy.", path=self.path)
            raise StorageFault(message) from None
        except (OSError, sqlite3.Error, zlib.error) as error:
            log.warning("Undo's storage failed", exc_info=error)
            await self._release()  # what it remembers may not have been saved
            message = tr(
                "Undo is not working: {error}. Free some disk space, or move {path} away to start afresh.",
                error=error,
                path=self.path,
            )
            raise StorageFault(message) from None
        finally:
            if stop:
                stop.set()

    async def _release(self) -> None:
        def release() -> None:
            if recorder := self._recorder:
                self._recorder = None
                recorder.blobs.close()

        await asyncio.get_running_loop().run_in_executor(self._thread, release)

    async def close(self) -> None:
        await self._release()
        self._thread.shutdown(wait=False)
