"""Files from a person into their folder, and from there back to them. The session must be open."""

import asyncio
import itertools
import os
from pathlib import Path, PurePath

from buddy.chat.line import Line
from buddy.chat.messages import Message
from buddy.common.errors import BuddyError, explain
from buddy.plugins.chat_channel import ChatFile, FileTooLarge
from buddy.text import units
from buddy.text.file_names import numbered, safe_name
from buddy.text.i18n import tr
from buddy.text.plain import one_line

MOST_FILES = 10
"""In one message, and in the answer to one."""

_RETRY_SECONDS = (1, 5, 15)


async def take_in(line: Line, message: Message, folder: Path) -> list[str]:
    """Save a message's files, replacing nothing, and return their names. The person is told of each that fails."""
    names = []
    for number, file in enumerate(message.files):
        try:
            data = await _download(line, file)
            name = await asyncio.to_thread(_saved_as, folder, file.name, data)
            names.append(name or await line.service.uploads.add(line.session, file.name, data))
        except Exception as error:
            reason = one_line(explain(error), 200)
            text = tr("{name} was not saved: {reason}", name=safe_name(file.name), reason=reason)
            await line.say(f"{message.id}/unsaved/{number}", text)
        else:
            await asyncio.to_thread(line.messages.record_file, line.person, names[-1])
    return names


async def send_changed(line: Line, key: str, turn: int) -> None:
    """Send the files that a turn made, changed or moved, and name those that are not sent."""
    files = [file for file in await line.service.changes.files(line.session, turn) if file.kind != "removed"]
    files.sort(key=lambda file: file.kind == "moved")
    notes = []
    for file in files[:MOST_FILES]:
        try:
            await send(line, f"{key}/file/{file.name}", file.path)
        except BuddyError as error:
            notes.append(tr("{name} was not sent: {reason}", name=file.name, reason=error))
    if rest := [file.name for file in files[MOST_FILES:]]:
        names = ", ".join(rest[:30]) + ", …" * (len(rest) > 30)
        notes.append(
            tr("{count} more changed: {names}. Get one with /file and its name.", count=len(rest), names=names)
        )
    if notes:
        await line.say(f"{key}/unsent", "\n".join(notes))


async def send(line: Line, key: str, path: str) -> None:
    """Send a file of the person's folder as it is now. Raises BuddyError for one that is secret, denied or unfit."""
    try:
        data = await line.service.results.content(line.session, path)
    except OSError as error:
        raise BuddyError(error.strerror) from None
    if not data:
        raise BuddyError(tr("It is empty."))
    require_small(len(data), line.channel.largest_file)
    await line.send_file(key, PurePath(path).name, data)


def require_small(size: int, limit: int) -> None:
    if size > limit:
        raise FileTooLarge(tr("It is over {size}, the limit in this chat.", size=units.size(limit)))


async def _download(line: Line, file: ChatFile) -> bytes:
    pauses = iter(_RETRY_SECONDS)
    while True:
        try:
            data = await line.channel.download(file)
            require_small(len(data), line.channel.largest_file)
            return data
        except Exception as error:
            if isinstance(error, FileTooLarge) or (pause := next(pauses, None)) is None:
                raise
        await asyncio.sleep(pause)


def _saved_as(folder: Path, name: str, data: bytes) -> str | None:
    """Return the name under which this very file is there already, as it is after a restart."""
    for path in itertools.takewhile(os.path.lexists, (folder / one for one in numbered(safe_name(name)))):
        if not path.is_symlink() and path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data:
            return path.name
    return None
