"""Putting a file that the user hands over into a session's workspace."""

import asyncio
import contextlib
import secrets
from pathlib import PurePath

from buddy.agent.session import Session
from buddy.common.errors import BuddyError
from buddy.host.base import HOST
from buddy.office.types import LARGEST_DOCUMENT
from buddy.service.session_pool import SessionPool
from buddy.text.file_names import numbered, safe_name
from buddy.text.i18n import tr

LARGEST_UPLOAD = LARGEST_DOCUMENT


class Uploads:
    def __init__(self, sessions: SessionPool) -> None:
        self._sessions = sessions
        self._naming = asyncio.Lock()

    async def add(self, session: str, name: str, data: bytes) -> str:
        """Store a file, and return its name, which is numbered if another file has it.

        It appears whole, or not at all."""
        found, wanted = self._sessions.get(session), safe_name(name)
        host = found.get(HOST)
        draft = host.workspace / f".buddy-{secrets.token_hex(6)}.tmp"
        async with _by_user(found, draft):
            try:
                await host.write(draft, data)
                async with self._naming:
                    return await _move_to_free_name(found, draft, wanted)
            except OSError as error:
                reason = error.strerror or error
                raise BuddyError(tr("The folder cannot be written to: {reason}.", reason=reason)) from None
            finally:
                with contextlib.suppress(OSError):
                    await host.remove(draft)


async def _move_to_free_name(session: Session, draft: PurePath, wanted: str) -> str:
    host, names = session.get(HOST), numbered(wanted)
    while True:
        name = next(names)
        # A name that is taken must not be called the user's, or undo would miss a command's change to that file.
        if await host.stat(target := host.workspace / name) is None:
            with contextlib.suppress(FileExistsError):
                async with _by_user(session, target):
                    await host.move(draft, target)
                return name


def _by_user(session: Session, path: PurePath) -> contextlib.AbstractAsyncContextManager[None]:
    from buddy.undo.service import UNDO

    undo = session.find(UNDO)
    return undo.watcher.by_user(path) if undo else contextlib.nullcontext()
