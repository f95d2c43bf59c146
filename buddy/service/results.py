"""Looking at a file that a session made, and handing it to the user."""

import asyncio
import csv
import io
import itertools
import re
from dataclasses import dataclass, field
from pathlib import Path

from buddy.common import desktop
from buddy.common.errors import BuddyError
from buddy.host.base import HOST, Entry, Host
from buddy.host.sensitive import is_secret
from buddy.office.types import HEAD, LARGEST_DOCUMENT, SHEET_SUFFIXES, View
from buddy.service.session_pool import SessionPool
from buddy.text import units
from buddy.text.decoding import decode
from buddy.text.i18n import tr
from buddy.text.plain import printable
from buddy.text.tool_reports import translated
from buddy.toolkit.formats import DOCUMENTS
from buddy.toolkit.pipeline import Body, read_as
from buddy.toolkit.tool import Call

_MOST_TEXT, _MOST_LINES, _MOST_ROWS, _MOST_SHEETS = 60_000, 1000, 100, 10
_LARGEST_TEXT = 2_000_000
_SHEET = re.compile(r"^## Sheet: (.*)\n?", re.MULTILINE)


@dataclass(frozen=True)
class FilePreview:
    """The start of a file, safe to show. With neither text nor tables, there is nothing that a terminal can show."""

    size: int
    text: str = ""
    is_markdown: bool = False
    tables: dict[str, list[list[str]]] = field(default_factory=dict)
    """Rows by the name of their sheet."""
    is_cut: bool = False


class Results:
    """Each method takes a path from `Changes.files`. The model learns nothing from any of them."""

    def __init__(self, sessions: SessionPool) -> None:
        self._sessions = sessions

    async def preview(self, session: str, path: str) -> FilePreview:
        entry, documents = await self._file(session, path), self._sessions.get(session).find(DOCUMENTS)
        suffix, is_document = entry.path.suffix.lower(), False

        async def read(call: Call) -> str:
            nonlocal is_document
            data = await call.host.read(call.preview.reads[0], limit=LARGEST_DOCUMENT)
            if documents and (is_document := documents.recognises(entry.path.name, data[:HEAD], plain=True)):
                return await documents.read(entry.path.name, data, View(plain=True, quick=True))
            if len(data) > _LARGEST_TEXT:
                data = data[:_LARGEST_TEXT].rpartition(b"\n")[0]
            return await asyncio.to_thread(decode, data) or ""

        text = await self._read(session, entry, read)
        return await asyncio.to_thread(_preview_of, text, suffix, entry.size, is_document=is_document)

    async def content(self, session: str, path: str) -> bytes:
        """Return a file's bytes for a download. It must be inside the workspace, and neither secret nor denied."""
        entry, data = await self._file(session, path), b""
        if not entry.path.is_relative_to(self._host(session).workspace):
            raise BuddyError(tr("Only files inside the workspace can be downloaded."))

        async def read(call: Call) -> str:
            nonlocal data
            data = await call.host.read(entry.path)
            return ""

        await self._read(session, entry, read)
        return data

    async def open(self, session: str, path: str) -> None:
        """Open a file in its own program, unless that could run code."""
        from buddy.safety.safe_to_open import why_not_open

        self._require_local(session)
        file = Path((await self._file(session, path)).path)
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

    def _host(self, session: str) -> Host:
        return self._sessions.get(session).get(HOST)

    def _require_local(self, session: str) -> None:
        """Raise an error unless the host is this computer. The same path on this computer would be another file."""
        if not (host := self._host(session)).is_local:
            raise BuddyError(tr("This file is on {host}, so it cannot be opened here.", host=host.label))

    async def _file(self, session: str, path: str) -> Entry:
        host = self._host(session)
        if (entry := await host.stat(await host.resolve(path, follow=False))) is None:
            raise BuddyError(tr("This file is no longer there."))
        if entry.kind != "file":
            raise BuddyError(tr("This is a link or a folder, and not a file."))
        if is_secret(entry.path):
            raise BuddyError(tr("This file may hold a key, so Buddy does not show it."))
        if entry.size > LARGEST_DOCUMENT:
            raise BuddyError(
                tr("This file is over {size}. Open it from its folder.", size=units.size(LARGEST_DOCUMENT))
            )
        return entry

    async def _read(self, session: str, entry: Entry, body: Body) -> str:
        """Read a file as the user's own `read_file`, so that deny rules hold and keys are redacted."""
        found = self._sessions.get(session)
        wanted = ("preview", "read_file", {"path": str(entry.path)})
        result = await read_as(found.workspace.kernel, found, wanted, body, by_user=True)
        if result.error:
            raise BuddyError(translated(result.content))
        return result.content


def _preview_of(text: str, suffix: str, size: int, *, is_document: bool) -> FilePreview:
    sheets = {}
    if suffix in SHEET_SUFFIXES:
        _, *pieces = _SHEET.split(text)
        sheets = dict(zip(pieces[::2], pieces[1::2], strict=True))
    elif suffix in (".csv", ".tsv") and text.strip():
        sheets = {"": text}
    if sheets:
        tables = {printable(name): _rows(body, name == "") for name, body in list(sheets.items())[:_MOST_SHEETS]}
        is_cut = len(sheets) > _MOST_SHEETS or any(len(rows) > _MOST_ROWS for rows in tables.values())
        return FilePreview(size, tables={name: rows[:_MOST_ROWS] for name, rows in tables.items()}, is_cut=is_cut)
    start = "\n".join(text[:_MOST_TEXT].split("\n")[:_MOST_LINES])
    return FilePreview(size, printable(start), is_document or suffix == ".md", is_cut=len(start) < len(text.rstrip()))


def _rows(text: str, guess_delimiter: bool) -> list[list[str]]:
    delimiter = max(",;\t", key=text.partition("\n")[0].count) if guess_delimiter else ","
    rows = csv.reader(io.StringIO(printable(text[: csv.field_size_limit()]).strip("\n")), delimiter=delimiter)
    return list(itertools.islice(rows, _MOST_ROWS + 1))
