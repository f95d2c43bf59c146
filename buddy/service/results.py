"""Looking at a file that a session made, and handing it to the user."""

import asyncio
import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from buddy.common import desktop
from buddy.common.errors import BuddyError
from buddy.host.base import HOST
from buddy.office.previews.types import SHEET_HEADING, Preview
from buddy.office.types import HEAD, LARGEST_DOCUMENT
from buddy.service import handover
from buddy.service.session_pool import SessionPool
from buddy.text.decoding import decode
from buddy.text.i18n import tr
from buddy.text.plain import printable
from buddy.text.secrets import redact
from buddy.toolkit.formats import DOCUMENTS
from buddy.toolkit.previews import PREVIEWS
from buddy.toolkit.tool import Call

if TYPE_CHECKING:
    from buddy.service.zipping import Zip

_LARGEST_TEXT = 2_000_000
_LINES_IN_PART, _CHARACTERS_IN_PART = 1000, 60_000
_SHEET = re.compile(rf"^{SHEET_HEADING}(.*)\n?", re.MULTILINE)


@dataclass(frozen=True)
class FilePreview:
    """One part of a file, safe to show. With neither text nor tables, there is nothing that a terminal can show."""

    size: int
    text: str = ""
    is_markdown: bool = False
    tables: dict[str, list[list[str]]] = field(default_factory=dict)
    """Rows by the name of their sheet. The first row holds the columns' letters, and the first column row numbers."""
    notes: list[str] = field(default_factory=list)
    """What to know before sending it."""
    parts: int = 1


class Results:
    """Each method takes a path from `Changes.files`. The model learns nothing from any of them."""

    def __init__(self, sessions: SessionPool) -> None:
        self._sessions = sessions

    async def preview(self, session: str, path: str, part: int = 0) -> FilePreview:
        found = self._sessions.get(session)
        entry, documents, previews = await handover.find_file(found, path), found.find(DOCUMENTS), found.find(PREVIEWS)
        name, suffix = entry.path.name, entry.path.suffix.lower()
        made, is_markdown = Preview(""), suffix == ".md"

        async def read(call: Call) -> str:
            nonlocal made, is_markdown
            data = await call.host.read(call.preview.reads[0], limit=LARGEST_DOCUMENT)
            is_document = documents and documents.recognises(name, data[:HEAD], plain=True)
            if previews and (is_document or suffix in (".csv", ".tsv")):
                made, is_markdown = await previews.preview(name, data, part), True
                return made.text
            if len(data) > _LARGEST_TEXT:
                data = data[:_LARGEST_TEXT].rpartition(b"\n")[0]
                made.notes.append(tr("This is only the start of the file."))
            return await asyncio.to_thread(decode, data) or ""

        text = await asyncio.to_thread(printable, await handover.read_as_user(found, entry.path, read))
        notes = [printable(redact(note)) for note in made.notes]
        if made.parts:
            return FilePreview(entry.size, tables=await asyncio.to_thread(_tables, text), notes=notes, parts=made.parts)
        parts = await asyncio.to_thread(_parts, text)
        return FilePreview(entry.size, parts[min(part, len(parts) - 1)], is_markdown, notes=notes, parts=len(parts))

    async def content(self, session: str, path: str) -> bytes:
        """Return a file's bytes for a download. It must be inside the workspace, and neither secret nor denied."""
        return await handover.downloadable(self._sessions.get(session), path)

    async def view(self, session: str, path: str, request: bytes) -> bytes:
        """Answer a request of the viewer about a file, under the rules of a download."""
        from buddy.service.viewing import answer

        return await answer(self._sessions, session, path, request)

    async def matching(self, session: str, named: str) -> list[str] | None:
        """Return the files in a folder, or those that fit a pattern. Return None for any other name."""
        from buddy.service.zipping import matching

        return await matching(self._sessions.get(session), named)

    async def zipped(self, session: str, paths: Sequence[str]) -> "Zip":
        """Pack those of the files that may be downloaded."""
        from buddy.service.zipping import zipped

        return await zipped(self._sessions.get(session), paths)

    async def open(self, session: str, path: str) -> None:
        """Open a file in its own program, unless that could run code."""
        from buddy.safety.safe_to_open import why_not_open

        self._require_local(session)
        file = Path((await handover.find_file(self._sessions.get(session), path)).path)
        if reason := await asyncio.to_thread(lambda: why_not_open(file.name, file.read_bytes())):
            raise BuddyError(f"{reason} {tr('If you trust it, open it from its folder.')}")
        if not await desktop.open_file(file):
            raise BuddyError(tr("No program opens this file from here. Copy its path instead."))

    async def show_folder(self, session: str, path: str) -> None:
        self._require_local(session)
        if not await asyncio.to_thread(Path(path).parent.is_dir):
            raise BuddyError(tr("Its folder is no longer there."))
        if not await desktop.show_in_folder(Path(path)):
            raise BuddyError(tr("No file manager opens from here. Copy the path instead."))

    def _require_local(self, session: str) -> None:
        """Raise an error unless the host is this computer. The same path on this computer would be another file."""
        if not (host := self._sessions.get(session).get(HOST)).is_local:
            raise BuddyError(tr("This file is on {host}, so it cannot be opened here.", host=host.label))


def _tables(text: str) -> dict[str, list[list[str]]]:
    _, *pieces = _SHEET.split(text)
    return {name: list(csv.reader(io.StringIO(rows))) for name, rows in zip(pieces[::2], pieces[1::2], strict=True)}


def _parts(text: str) -> list[str]:
    """Split a text between lines, into parts that are quick to lay out."""
    parts: list[list[str]] = [[]]
    size = 0
    for line in text.rstrip().split("\n"):
        if len(parts[-1]) == _LINES_IN_PART or size > _CHARACTERS_IN_PART:
            parts.append([])
            size = 0
        parts[-1].append(line[:_CHARACTERS_IN_PART])
        size += len(line)
    return ["\n".join(lines) for lines in parts]
