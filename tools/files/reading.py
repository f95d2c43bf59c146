"""The `read_file` tool."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import NamedTuple

from pydantic import Field

from buddy.common.tasks import crunch
from buddy.host.base import Host
from buddy.office.types import HEAD, LARGEST_DOCUMENT, Gap, View
from buddy.plugins.context import PluginContext
from buddy.text import units
from buddy.text.decoding import UTF_8, Encoding, as_utf8, detect
from buddy.toolkit.formats import DOCUMENTS, Documents
from buddy.toolkit.passwords import decrypted
from buddy.toolkit.schema import Arguments
from buddy.toolkit.tool import Call, Preview, Result, Tool, ToolError

from ..paths import regular_file
from ..saved_output import SAVED_OUTPUT
from ..text_file import BinaryFile, Reader, TextFile, reader_of
from . import read_tracking
from .paging import Page, page_of

_FIRST_READ = 65_536


class ReadFile(Arguments):
    path: str
    offset: int | None = Field(None, ge=0, description="First line, from 1")
    limit: int | None = Field(None, ge=1, description="Lines")
    encoding: str | None = Field(None, description="Only if text is garbled")
    pages: str | None = Field(None, description="Or slides: 2-5", coerce_numbers_to_str=True)
    sheet: str | None = Field(None, coerce_numbers_to_str=True)
    range: str | None = Field(None, description="A1:F40")
    fills: bool = Field(False, description="Cell colours")
    formats: bool = Field(False, description="Styles, shapes, layout")
    part: str | None = None
    look: bool = Field(False, description="As pictures")


class _Fetched(NamedTuple):
    path: PurePath
    size: int
    version: str
    head: bytes
    data: bytes | None
    """None if the file is too large to hold."""


class Reading:
    def __init__(self, ctx: PluginContext) -> None:
        self._ctx = ctx
        description = "Read text, Office, PDF, OFD, mail, zip or image files, a page at a time."
        self.tool = Tool("read_file", description, ReadFile, self._run, "read", self._preview)

    async def _preview(self, call: Call, arguments: ReadFile) -> Preview:
        if (saved := self._ctx.find(SAVED_OUTPUT)) and saved.owns(arguments.path):
            return Preview(arguments.path)
        path = await call.host.resolve(arguments.path)
        return Preview(call.host.shown(path), reads=[path])

    async def _run(self, call: Call, arguments: ReadFile) -> Result:
        if (saved := self._ctx.find(SAVED_OUTPUT)) and saved.owns(arguments.path):
            output = TextFile(reader_of(await saved.load(arguments.path)), UTF_8)
            return Result((await page_of(output, arguments.offset, arguments.limit, count_all=True)).text)
        file = await _fetch(call.host, call.preview.reads[0])
        view, documents, encoding = _view(call, arguments), self._ctx.find(DOCUMENTS), None
        is_narrowed = view.pages or view.sheet or view.range or view.part
        as_stored = bool(arguments.encoding) or (view.plain and not is_narrowed)
        if documents and documents.recognises(file.path.name, file.head, plain=as_stored):
            view = replace(view, sees_images=not call.by_program and call.session.model.sees_images)
            try:
                opened = await decrypted(self._ctx, call, call.preview.title, await _load(call, file))
                page = await _document_page(documents, file.path.name, opened.data, view, arguments)
            except ToolError:  # only the user can now agree to its being replaced
                read_tracking.remember_read(call, file.path, file.version, (), None)
                raise
        else:
            encoding = arguments.encoding or read_tracking.known_encoding(call, file.path, file.version)
            page = await _text_page(call, file, encoding, arguments)
        read_tracking.remember_read(call, file.path, file.version, page.lines, page.total, encoding)
        return Result(page.text, images=page.images)


async def _fetch(host: Host, path: PurePath) -> _Fetched:
    """Read a file, or only its start if it is too large to hold. A small one takes a single trip to the host."""
    try:
        start = await host.read(path, limit=_FIRST_READ)
    except OSError:
        await regular_file(host, path)  # says it better, if the file is missing or is a folder
        raise
    if len(start) < _FIRST_READ:
        return _Fetched(path, len(start), await read_tracking.digest(start), start[:HEAD], start)
    entry = await regular_file(host, path)
    data = await read_tracking.whole(host, entry)
    return _Fetched(path, entry.size, await read_tracking.version(entry, data), start[:HEAD], data)


def _view(call: Call, arguments: ReadFile) -> View:
    """Return the view that the call asks for. A program gets the plain layout, unless it asks how things look."""
    view = View(arguments.pages, arguments.sheet, arguments.range, arguments.fills, arguments.formats, arguments.part)
    return replace(view, plain=call.by_program and not (view.fills or view.formats))


async def _load(call: Call, file: _Fetched) -> bytes:
    if file.size > LARGEST_DOCUMENT:
        sizes = f"{units.size(file.size)}, and such files are read only up to {units.size(LARGEST_DOCUMENT)}"
        raise ToolError(f"{call.preview.title} is {sizes}.")
    return await call.host.read(file.path, limit=LARGEST_DOCUMENT) if file.data is None else file.data


async def _document_page(documents: Documents, name: str, data: bytes, view: View, arguments: ReadFile) -> Page:
    is_image = documents.is_image(data[:HEAD])
    if view.sees_images and (is_image or arguments.look):
        drawing = await documents.draw(name, data, view)
        return Page(drawing.caption, images=drawing.images)
    if arguments.look and not is_image:
        raise ToolError("This model is not known to see pictures. Read the file without look.", "bad_arguments")
    page, gaps = await _page_and_gaps(documents, name, data, view, arguments)
    if scans := ",".join(str(gap.page) for gap in gaps if gap.kind == "to_draw" and gap.line in page.lines):
        drawing = await documents.draw(name, data, replace(view, pages=scans))
        return Page(f"{page.text}\n{drawing.caption}", images=drawing.images)
    # Its lines are then not the whole file's.
    is_part = is_image or view.pages or view.sheet or view.range or view.fills or view.formats or view.part
    return Page(page.text) if is_part else page


async def _page_and_gaps(
    documents: Documents, name: str, data: bytes, view: View, arguments: ReadFile
) -> tuple[Page, Sequence[Gap]]:
    """Return the page, and the reading's gaps. The rest of a long document is parsed only when it is asked for."""
    # The plain layout states the number of lines, so it needs them all.
    reading = await documents.read_with_gaps(name, data, replace(view, opening=not view.plain))
    if reading.lacks("more"):
        if (arguments.offset or 1) <= reading.text.count("\n"):
            page = await _lines_of(reading.text, arguments, count_all=False)
            if page.total is None:
                return page, reading.gaps
        reading = await documents.read_with_gaps(name, data, view)
    return await _lines_of(reading.text, arguments, count_all=True), reading.gaps


async def _lines_of(text: str, arguments: ReadFile, *, count_all: bool) -> Page:
    file = TextFile(reader_of(text.encode(errors="replace")), UTF_8)
    return await page_of(file, arguments.offset, arguments.limit, count_all=count_all)


async def _text_page(call: Call, file: _Fetched, encoding: str | None, arguments: ReadFile) -> Page:
    read = partial(call.host.read, file.path) if file.data is None else reader_of(file.data)
    try:
        text = await _open(read, file.data, encoding)
        page = await page_of(text, arguments.offset, arguments.limit, count_all=file.data is not None)
    except BinaryFile:
        return Page(f"{call.preview.title} is a binary file of {units.size(file.size)}. It cannot be read as text.")
    if arguments.pages or arguments.range or arguments.look:
        return replace(page, text=f"{page.text}\n[This is plain text, so pages, range and look do not apply.]")
    return page


async def _open(read: Reader, data: bytes | None, encoding: str | None) -> TextFile:
    """A file that is small enough to edit is judged whole, as an edit will judge it."""
    if encoding:
        try:
            return TextFile(read, Encoding.named(encoding, await read(0, 4)))
        except (LookupError, ValueError):
            advice = "Use a name such as utf-8, gb18030, big5, cp932 or cp1252."
            raise ToolError(f"There is no text encoding called {encoding!r}. {advice}", "bad_arguments") from None
    if data is None:
        return TextFile(read)
    if detected := await crunch(len(data), partial(as_utf8, data)) or await asyncio.to_thread(detect, data):
        return TextFile(read, detected)
    raise BinaryFile
