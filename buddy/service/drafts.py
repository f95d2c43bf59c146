"""Text that the user wrote and the model has not seen: the composer's, and messages queued during a turn."""

import asyncio
import logging
from collections.abc import Sequence

from buddy.common.errors import BuddyError
from buddy.kernel.kernel import Kernel
from buddy.store.base import STORE, Store
from buddy.text.secrets import redact

_DRAFT, _QUEUED = "draft", "queued"

log = logging.getLogger(__name__)


def _unsent(folder: str) -> str:
    return f"buddy/unsent {folder!a}"


class Drafts:
    """Both are stored beside the session. What was still queued when its process ended becomes part of the draft."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._stored: dict[str, Sequence[str]] = {}
        self._writing: asyncio.Task[None] | None = None

    @property
    def _store(self) -> Store:
        return self._kernel.get(STORE)

    async def get(self, session: str) -> str:
        return await self._store.get_value(session, _DRAFT) or ""

    async def set(self, session: str, text: str) -> None:
        if text or await self.get(session):
            await self._store.set_value(session, _DRAFT, redact(text) or None)

    async def keep_unsent(self, folder: str, text: str) -> None:
        """Store the draft of a session that has no message yet.

        A session with no first message is not stored, so its draft waits for the folder's next new session."""
        if text:
            await self.set(_unsent(folder), "\n".join([await self.get(_unsent(folder)), text]).strip())

    async def take_unsent(self, folder: str) -> str:
        if text := await self.get(_unsent(folder)):
            await self.set(_unsent(folder), "")
        return text

    async def recover(self, session: str) -> None:
        """Call it on becoming the session's owner."""
        self._stored.pop(session, None)
        if queued := await self._store.get_value(session, _QUEUED):
            await self.set(session, "\n".join([*queued, await self.get(session)]).strip())
            await self._store.set_value(session, _QUEUED, None)

    def follow_queue(self, session: str, queued: Sequence[str]) -> None:
        """Store the queue in the background, if it has changed."""
        if list(queued) != self._stored.get(session, []):
            self._stored[session] = list(queued)
            self._writing = asyncio.create_task(self._write(session, queued, after=self._writing))

    async def flush(self) -> None:
        if self._writing:
            await asyncio.wait([self._writing])

    async def _write(self, session: str, queued: Sequence[str], after: asyncio.Task[None] | None) -> None:
        if after:
            await asyncio.wait([after])
        try:
            await self._store.set_value(session, _QUEUED, [redact(text) for text in queued] or None)
        except BuddyError:  # the message is still queued, and the turn will report the store's fault
            log.exception("Cannot store the queue of %s", session)
