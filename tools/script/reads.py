"""The four functions that give a script whole files. Each is a `read_file` call with a body of its own.

A body gives text, which is what a plugin's hook may mask. The script gets nothing that the text no longer holds."""

import asyncio
import datetime
import hashlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any

from buddy.agent.session import Session
from buddy.common.tasks import crunch
from buddy.host.base import HOST, Entry
from buddy.office.typed_rows import Table
from buddy.office.types import HEAD, LARGEST_DOCUMENT, PLAIN
from buddy.plugins.context import PluginContext
from buddy.text import units
from buddy.text.decoding import Encoding, decode, with_line_feeds
from buddy.text.secrets import redact
from buddy.toolkit.formats import DOCUMENTS, Documents
from buddy.toolkit.gate import POLICY
from buddy.toolkit.passwords import decrypted
from buddy.toolkit.pipeline import Body, read_as
from buddy.toolkit.seen import Seen
from buddy.toolkit.tool import Call, Preview, ToolError

from ..files import read_tracking
from ..paths import name_for_model, regular_file
from ..saved_output import SAVED_OUTPUT
from ..search.globbing import matching_files, split_pattern
from ..text_file import CHUNK
from .arguments import bind
from .interpreter import Request

PARAMETERS = {
    "read_table": ["path", "sheet", "decimal"],
    "read_text": ["path"],
    "find_files": ["pattern"],
    "checksum": ["path"],
}

READ_TABLE = """
def _unpacking(read_packed):
    import datetime, json
    parsers = {
        "date": lambda text: datetime.date.fromisoformat(text),
        "datetime": lambda text: datetime.datetime.fromisoformat(text),
        "time": lambda text: datetime.time.fromisoformat(text),
        "timedelta": lambda count: datetime.timedelta(microseconds=count),
    }
    type_of, mapping, numbered = type, dict, enumerate  # the script may take these names for its own variables
    def read_table(*positional, **named):
        packed = read_packed(*positional, **named)
        rows = json.loads(packed)
        for row in rows if '{"' in packed else []:
            for column, cell in numbered(row):
                if type_of(cell) is mapping:
                    for kind, value in cell.items():
                        row[column] = parsers[kind](value)
        return rows
    return read_table

read_table = _unpacking(read_table)
"""
"""Runs in the interpreter, before the script."""


def bind_read(request: Request) -> dict[str, Any]:
    """The arguments for the method of WholeReads that has the request's name. Raises as `bind` does."""
    parameters = PARAMETERS[request.name]
    arguments = bind(request, parameters)
    if not (isinstance(arguments.get(parameters[0]), str) and arguments.keys() <= {*parameters}):
        raise TypeError(f"Call it as {request.name}({', '.join(parameters)}), where {parameters[0]} is a text.")
    return arguments


class WholeReads:
    """For one call of a script."""

    def __init__(self, ctx: PluginContext, session: Session, call: str, warn: Callable[[str], None]) -> None:
        self._ctx, self._session, self._call, self._warn = ctx, session, call, warn

    async def read_text(self, path: str) -> str:
        async def body(call: Call) -> str:
            name, data = await self._load(call)
            documents = self._ctx.find(DOCUMENTS)
            if documents and documents.recognises(name, data[:HEAD]):
                reading = await documents.read_with_gaps(name, await self._decrypted(call, data), PLAIN)
                if gap := reading.shortfall:
                    self._warn(f"[read_text did not give all of {call.preview.title}. {gap}]")
                # Of a picture or a mail, the text is not what the file holds.
                whole = not gap and documents.recognises(name, data[:HEAD], plain=True)
                await _remember(call, data, reading.text, whole=whole)
                return reading.text
            return await _decoded(call, data)

        return await self._read(body, path=path)

    async def read_table(self, path: str, sheet: str | int | None = None, decimal: str | None = None) -> str:
        """The rows as the JSON of PackedRows, which READ_TABLE unpacks."""
        if decimal not in (None, ".", ","):
            raise ToolError('decimal is the decimal mark: "." or ",".', "bad_arguments")
        table: Table | None = None

        async def body(call: Call) -> str:
            nonlocal table
            name, data = await self._load(call)
            if not self._documents.recognises(name, data[:HEAD]):
                return await _decoded(call, data)
            wanted = call.arguments.get("sheet")
            table = await self._documents.sheet(
                await self._decrypted(call, data), None if wanted is None else str(wanted), decimal
            )
            if table.note:
                self._warn(f"[{call.preview.title}: {table.note}]")
            await _remember(call, data, table.text, whole=table.is_only_sheet)
            return table.text

        text = await self._read(body, path=path, **({} if sheet is None else {"sheet": sheet}))
        if table is None:
            return (await self._documents.csv_rows(text, decimal)).json
        return (table.rows if table.text in text else await asyncio.to_thread(table.rows_left_in, text)).json

    async def find_files(self, pattern: str) -> list[dict[str, Any]]:
        folder, rest = await split_pattern(self._ctx.get(HOST), pattern)
        files: dict[str, Entry] = {}

        async def body(call: Call) -> str:
            for entry in await _matching_entries(call, rest):
                if not await self._is_denied(call, entry.path):
                    files[name_for_model(call.host.shown(entry.path))] = entry
            return "\n".join(files)

        names = (await self._read(body, path=folder)).split("\n")
        return [
            {"path": name, "size": entry.size, "modified": datetime.datetime.fromtimestamp(entry.modified)}
            for name in names
            if (entry := files.get(name))
        ]

    async def checksum(self, path: str) -> str:
        digest, taken = hashlib.sha256(), "The script took this file's checksum."

        async def body(call: Call) -> str:
            entry, offset = await regular_file(call.host, _target(call)), 0
            while chunk := await call.host.read(entry.path, offset, CHUNK):
                await crunch(len(chunk), partial(digest.update, chunk))
                offset += len(chunk)
            return taken

        # The hash itself is kept from the hooks: two that were masked alike would make different files look the same.
        if taken not in await self._read(body, path=path):
            raise ToolError(f"A plugin withholds what {path} holds.", "denied")
        return digest.hexdigest()

    @property
    def _documents(self) -> Documents:
        if documents := self._ctx.find(DOCUMENTS):
            return documents
        raise ToolError("The documents plugin is not running. Use read_text and the csv module.")

    async def _read(self, body: Body, **arguments: object) -> str:
        wanted = (self._call, "read_file", arguments)
        result = await read_as(self._session.workspace.kernel, self._session, wanted, body)
        if result.error:
            raise ToolError(result.content, result.error)
        return result.content

    async def _load(self, call: Call) -> tuple[str, bytes]:
        if (saved := self._ctx.find(SAVED_OUTPUT)) and saved.owns(call.arguments["path"]):
            return "output.txt", await saved.load(call.arguments["path"])
        entry = await regular_file(call.host, _target(call))
        data = b"" if entry.size > LARGEST_DOCUMENT else await call.host.read(entry.path, limit=LARGEST_DOCUMENT + 1)
        if max(entry.size, len(data)) > LARGEST_DOCUMENT:
            raise ToolError(f"{call.preview.title} is over {units.size(LARGEST_DOCUMENT)}. Use run_code for it.")
        return entry.path.name, data

    async def _decrypted(self, call: Call, data: bytes) -> bytes:
        return (await decrypted(self._ctx, call, call.preview.title, data)).data

    async def _is_denied(self, call: Call, path: PurePath) -> bool:
        reading = replace(call, arguments={"path": str(path)}, preview=Preview(reads=[path]), by_user=True)
        return (await self._ctx.get(POLICY).judge(self._session.tools[call.name], reading)).action == "deny"


def _target(call: Call) -> PurePath:
    if not call.preview.reads:
        raise ToolError(f"{call.preview.title} is not a file on the host. Use read_text.", "bad_arguments")
    return call.preview.reads[0]


async def _decoded(call: Call, data: bytes) -> str:
    """A text file, in the encoding that `read_file` was told of, if any. Lines end in LF."""
    known = call.preview.reads and read_tracking.known_encoding(call, _target(call), await read_tracking.digest(data))
    text = await crunch(len(data), partial(Encoding.named(known, data).decode if known else decode, data))
    if text is None:
        raise ToolError(f"{call.preview.title} is a binary file. It cannot be read as text.")
    await _remember(call, data, text, whole=True, encoding=known or "")
    return with_line_feeds(text)


async def _remember(call: Call, data: bytes, text: str, *, whole: bool, encoding: str = "") -> None:
    for path in call.preview.reads:
        held = data if len(data) <= read_tracking.WHOLE_LIMIT else None
        version = await read_tracking.version(await regular_file(call.host, path), held)
        if whole and redact(text) == text:
            read_tracking.remember(call, {str(path): str(Seen(version, encoding))})
        else:
            read_tracking.remember_read(call, path, version, (), None, encoding)


async def _matching_entries(call: Call, pattern: str) -> list[Entry]:
    top = _target(call)
    found = await matching_files(call.host, top, pattern)
    if not found.complete:
        raise ToolError("The folder is too large to search in full. Start the pattern in a smaller one.")
    paths = [top / name for name in found.names]
    folders = dict.fromkeys(path.parent for path in paths)
    entries = {entry.path: entry for folder in folders for entry in await call.host.entries(folder)}
    return [entries[path] for path in paths if path in entries]
