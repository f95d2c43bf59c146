"""Putting a file that the user hands over into a session's workspace."""

import asyncio
import contextlib
import itertools
import re
import secrets
import unicodedata
from pathlib import PurePath, PurePosixPath

from buddy.agent.session import Session
from buddy.common.errors import BuddyError
from buddy.host.base import HOST
from buddy.office.types import LARGEST_DOCUMENT
from buddy.service.session_pool import SessionPool
from buddy.text.i18n import tr

LARGEST_UPLOAD = LARGEST_DOCUMENT

_STEM_BYTES, _SUFFIX_BYTES = 200, 24
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|com[\d¹²³]|lpt[\d¹²³]) *(\.|$)", re.IGNORECASE)


def safe_name(given: str) -> str:
    """Return a plain name that any system takes: no folder, device or hidden file, and no invisible character."""
    name = re.split(r"[/\\]", unicodedata.normalize("NFC", given))[-1]
    name = "".join(" " if character.isspace() else character for character in name)
    name = re.sub(r'[<>:"|?*]', "_", "".join(filter(str.isprintable, name)))
    path = PurePosixPath(name.lstrip(". -~").rstrip(". ") or "file")
    name = (_cut(path.stem, _STEM_BYTES) + _cut(path.suffix, _SUFFIX_BYTES)).rstrip(". ")
    return f"_{name}" if _DEVICE.match(name) else name


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")


class Uploads:
    def __init__(self, sessions: SessionPool) -> None:
        self._sessions = sessions
        self._naming = asyncio.Lock()

    async def add(self, session: str, name: str, data: bytes) -> str:
        """Store a file, and return its name, which is numbered if another file has it.

        It appears whole, or not at all."""
        found, wanted = self._sessions.get(session), PurePosixPath(safe_name(name))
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


async def _move_to_free_name(session: Session, draft: PurePath, wanted: PurePosixPath) -> str:
    host, name = session.get(HOST), wanted.name
    numbered = (f"{wanted.stem} ({number}){wanted.suffix}" for number in itertools.count(2))
    while True:
        # A name that is taken must not be called the user's, or undo would miss a command's change to that file.
        if await host.stat(target := host.workspace / name) is None:
            with contextlib.suppress(FileExistsError):
                async with _by_user(session, target):
                    await host.move(draft, target)
                return name
        name = next(numbered)


def _by_user(session: Session, path: PurePath) -> contextlib.AbstractAsyncContextManager[None]:
    from buddy.undo.service import UNDO

    undo = session.find(UNDO)
    return undo.watcher.by_user(path) if undo else contextlib.nullcontext()
