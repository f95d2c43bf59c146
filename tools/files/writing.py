"""The `write_file` and `edit_file` tools. Each plans its change for the preview, and afresh before it writes."""

import asyncio
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

from pydantic import Field

from buddy.office.types import EDITABLE
from buddy.plugins.context import PluginContext
from buddy.text import units
from buddy.text.decoding import UTF_8, Encoding, detect
from buddy.text.diff import unified
from buddy.text.secrets import redact
from buddy.toolkit.formats import FORMATS, Format
from buddy.toolkit.functions import call_function
from buddy.toolkit.schema import Arguments
from buddy.toolkit.seen import Seen
from buddy.toolkit.tool import Call, Preview, Result, Tool, ToolError

from ..paths import regular_file
from . import new_documents, open_files, read_tracking, text_edits
from .change_lock import ChangeLock
from .document_edits import DocumentEditing, EditDocument
from .own_changes import OwnChanges
from .replacing import Replacing, add_question


class WriteFile(Arguments):
    path: str
    content: str


class EditFile(Arguments):
    path: str
    old_text: str = Field(min_length=1)
    new_text: str
    replace_all: bool = False


@dataclass(frozen=True)
class _Change:
    data: bytes
    old: str | None
    """The text before; None if there was no file."""
    new: str
    summary: str
    encoding: Encoding
    places: tuple[int, ...] = ()
    """The lines at which an edit begins."""
    unread: bool = False
    """A command has changed the file since the model read it."""


class Writing:
    def __init__(self, ctx: PluginContext, lock: ChangeLock) -> None:
        self._ctx, self._lock = ctx, lock
        self._replacing = Replacing(ctx)
        self.own_changes = OwnChanges()
        self._documents = DocumentEditing(ctx, lock, self._replacing)
        write = (
            "Create a file, or replace one that you have read. "
            "Makes .xlsx from CSV, and .docx, .pptx and .pdf from Markdown (see the skill writing-guide; mail-guide)."
        )
        edit = "Replace text in a file that you have read. old_text must match exactly, and once unless replace_all."
        self.tools: list[Tool[Any]] = [
            Tool[WriteFile]("write_file", write, WriteFile, self._run, "write", self._preview),
            Tool[EditFile]("edit_file", edit, EditFile, self._run, "write", self._preview),
            self._documents.tool,
        ]

    async def _preview(self, call: Call, arguments: WriteFile | EditFile) -> Preview:
        if arguments.path.endswith("/"):
            raise ToolError("The path must name a file. Its folders are made with it.", "bad_arguments")
        path = await call.host.resolve(arguments.path)
        if replacement := self._as_document_edit(path, arguments):
            return await self._documents.preview(call, replacement)
        change, name = await self._plan(call, path, arguments), call.host.shown(path)
        diff = await asyncio.to_thread(unified, name, change.old, change.new)
        preview = Preview(name, diff=redact(diff), writes=[path], question=await open_files.question(call.host, [path]))
        if isinstance(arguments, WriteFile):
            await self._describe_writing(call, preview, arguments.content)
        return preview

    async def _describe_writing(self, call: Call, preview: Preview, content: str) -> None:
        """Add the files that a document takes in, and what replacing the old file would lose."""
        [path] = preview.writes
        document = self._format(path)
        files = await new_documents.named_files(call, document, path, content) if document else {}
        preview.reads = list(dict.fromkeys(files.values()))

        async def new() -> bytes:
            assert document
            return (await new_documents.make(call, document, content, files)).data

        if replaced := await call.host.stat(path):
            can_make = document and await self._replacing.may_read(self.tools[0], call, preview.reads)
            add_question(preview, await self._replacing.question(call, replaced, new if can_make else None))

    async def _run(self, call: Call, arguments: WriteFile | EditFile) -> Result:
        path = call.preview.writes[0]
        if replacement := self._as_document_edit(path, arguments):
            return await self._documents.run(call, replacement)
        made = None
        if isinstance(arguments, WriteFile) and (document := self._format(path)) and document.write:
            files = await new_documents.named_files(call, document, path, arguments.content)
            if not {*files.values()} <= {*call.preview.reads}:
                raise ToolError("A path now leads somewhere else than when this call was checked. Send it again.")
            made = await new_documents.make(call, document, arguments.content, files)
        async with self._lock.held(call.host):
            change = await self._plan(call, path, arguments)
            data = made.data if made else change.data
            await call.host.write(path, data)
            if made:
                await self._replacing.note_written(call, path, data)
            # What is left of the file may be too little to tell its encoding by.
            evident = change.encoding.name == "utf-8" and not read_tracking.known_encoding(call, path)
            known = Seen(await read_tracking.digest(data), "" if evident else change.encoding.name)
            if change.unread:
                known = replace(known, spans=())
            elif change.places and (before := read_tracking.seen(call, path)):  # an edit shows no more of the file
                growth = (change.new.count("\n") - (change.old or "").count("\n")) // len(change.places)
                known = replace(before.edited(change.places, growth), version=known.version, encoding=known.encoding)
            read_tracking.remember(call, {str(path): str(known)})
        return Result(" ".join([change.summary, *(made.notes if made else [])]), diff=call.preview.diff)

    async def _plan(self, call: Call, path: PurePath, arguments: WriteFile | EditFile) -> _Change:
        name, document = call.host.shown(path), self._format(path)
        if document and not document.write:
            raise ToolError(f"{path.suffix} files cannot be written whole. Use edit_document.", "bad_arguments")
        if isinstance(arguments, EditFile):
            if document:
                raise ToolError(
                    f"{path.suffix} files cannot be edited. write_file can make a new one; give it another name, "
                    "since formulas, formatting and images are not carried over.",
                    "bad_arguments",
                )
            entry = await regular_file(call.host, path)
            if reformatted := bool(read_tracking.seen(call, path)) and self.own_changes.made(call.session, entry):
                data = await read_tracking.whole(call.host, entry)
            else:
                data = await read_tracking.as_last_seen(call, entry)
            change = await asyncio.to_thread(_edited, name, data, await _encoding(call, path, data), arguments)
            known = read_tracking.seen(call, path)
            is_new = reformatted and known is not None and known.version != await read_tracking.version(entry, data)
            return replace(change, unread=is_new)
        exists = await call.host.stat(path)
        data = await read_tracking.as_last_seen(call, await regular_file(call.host, path)) if exists else None
        encoding = None if document else await _encoding(call, path, data)
        old = await _text(data, encoding, document) if exists else None
        return await asyncio.to_thread(_written, name, data, encoding, old, arguments.content)

    def _as_document_edit(self, path: PurePath, arguments: WriteFile | EditFile) -> EditDocument | None:
        """In a Word file or a deck, `edit_file` is one `replace`."""
        if isinstance(arguments, WriteFile) or not (kind := EDITABLE.get(path.suffix.lower())):
            return None
        if kind not in ("docx", "pptx"):
            advice = f"Use edit_document, which the skill {kind}-guide explains."
            raise ToolError(f"{path.suffix} files cannot be edited as text. {advice}", "bad_arguments")
        edit = {"op": "replace", "old": arguments.old_text, "new": arguments.new_text, "all": arguments.replace_all}
        return EditDocument.model_validate({"path": arguments.path, "edits": [edit]})

    def _format(self, path: PurePath) -> Format | None:
        return self._ctx.items(FORMATS).get(path.suffix.lower())


async def _encoding(call: Call, path: PurePath, data: bytes | None) -> Encoding | None:
    """The one that the model read the file in. None if the file is binary, missing or too large."""
    if data is None:
        return None
    if data and (name := read_tracking.known_encoding(call, path)):
        return Encoding.named(name, data)
    return await asyncio.to_thread(detect, data)


async def _text(data: bytes | None, encoding: Encoding | None, document: Format | None) -> str:
    """What a diff should show as going."""
    if data is None or (data and not encoding and not document):
        return "(content that is binary, or too large to show)\n"
    if data and document:
        try:
            return str(await call_function(document.read, data))
        except ToolError:
            return "(a document that cannot be read)\n"
    return await asyncio.to_thread((encoding or UTF_8).decode, data)


def _written(name: str, data: bytes | None, encoding: Encoding | None, old: str | None, content: str) -> _Change:
    summary = f"{'Created' if old is None else 'Replaced'} {name}."
    if data is None or encoding is None:
        data, encoding = b"", UTF_8
    return _Change(text_edits.rewritten(data, encoding, content), old, content, summary, encoding)


def _edited(name: str, data: bytes | None, encoding: Encoding | None, edit: EditFile) -> _Change:
    if data is None:
        raise ToolError(f"{name} is over {units.size(read_tracking.WHOLE_LIMIT)}, too large to edit. Use shell.")
    if encoding is None:
        raise ToolError("This is a binary file, which cannot be edited as text.")
    if edit.old_text == edit.new_text:
        raise ToolError("old_text and new_text are the same.", "bad_arguments")
    result, lines = text_edits.replaced(data, encoding, edit.old_text, edit.new_text, everywhere=edit.replace_all)
    summary = f"Edited {name} " + (f"in {len(lines)} places." if lines[1:] else f"at line {lines[0]}.")
    return _Change(result, encoding.decode(data), encoding.decode(result), summary, encoding, tuple(lines))
