"""The lock that a file tool holds from its last check of a file until it has changed it."""

import asyncio
import contextlib
import hashlib
import time
from collections.abc import AsyncIterator
from pathlib import Path

from filelock import FileLock, Timeout

from buddy.host.base import Host
from buddy.toolkit.tool import ToolError

_PATIENCE_SECONDS, _POLL_SECONDS = 120, 0.005


class ChangeLock:
    """Excludes other sessions and processes. There is one for a whole host, since a folder's move changes many paths,
    and workspaces may overlap. The system releases it when its process dies."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._turn = asyncio.Lock()

    @contextlib.asynccontextmanager
    async def held(self, host: Host) -> AsyncIterator[None]:
        name = "local" if host.is_local else hashlib.sha256(host.label.encode()).hexdigest()[:16]
        lock = FileLock(self._folder / f"files-{name}.lock", blocking=False, thread_local=False)
        async with self._turn:
            await _acquire(lock)
            try:
                yield
            finally:
                lock.release()


async def _acquire(lock: FileLock) -> None:
    """Poll, since a thread that waited could not be cancelled."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(Timeout):
            lock.acquire()
            return
        await asyncio.sleep(_POLL_SECONDS)
    raise ToolError("Another Buddy has been changing files for two minutes, so nothing was changed. Try again later.")
