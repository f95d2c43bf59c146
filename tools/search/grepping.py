"""The `grep` tool. ripgrep only picks the files: matching here reads every encoding, the same way on every host."""

import asyncio
import contextlib
import time
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from pydantic import Field

from buddy.host.sensitive import is_secret
from buddy.office.types import DOCUMENT_SUFFIXES
from buddy.plugins.context import PluginContext
from buddy.toolkit.formats import DOCUMENTS
from buddy.toolkit.gate import POLICY
from buddy.toolkit.schema import Arguments
from buddy.toolkit.tool import Call, Preview, Result, Tool, ToolError

from ..files.open_files import is_lock_file
from ..paths import existing, regular_file
from ..saved_output import SAVED_OUTPUT
from ..text_file import BinaryFile, reader_of
from .file_listing import find_files
from .globbing import names_matching
from .in_documents import DocumentSearch
from .matching import Search

_BATCH = 64
_SECONDS_FOR_DOCUMENTS = 45


class Grep(Arguments):
    pattern: str = Field(description="Regex; (?i) ignores case")
    path: str | None = None
    include: str | None = Field(None, description="Like *.{py,md}")
    context: int = Field(0, ge=0)


class Grepping:
    def __init__(self, ctx: PluginContext) -> None:
        self._ctx = ctx
        description = "Find lines in a file, document or folder. Honours .gitignore."
        self.tool = Tool("grep", description, Grep, self._run, "read", self._preview)

    async def _preview(self, call: Call, arguments: Grep) -> Preview:
        title = f"{arguments.pattern}  {arguments.path or ''}".rstrip()
        if (saved := self._ctx.find(SAVED_OUTPUT)) and saved.owns(arguments.path or ""):
            return Preview(title)
        return Preview(title, reads=[await call.host.resolve(arguments.path or ".")])

    async def _run(self, call: Call, arguments: Grep) -> Result:
        search = await asyncio.to_thread(Search, arguments.pattern, arguments.context)
        documents = DocumentSearch(call, self._ctx.find(DOCUMENTS), search)
        try:
            if (saved := self._ctx.find(SAVED_OUTPUT)) and saved.owns(given := arguments.path or ""):
                await search.look_in(PurePath(given).name, reader_of(await saved.load(given)))
            elif (await existing(call.host, top := call.preview.reads[0])).kind == "folder":
                await self._look_under(call, top, arguments.include, search)
                await self._look_in_documents(call, top, arguments.include, search, documents)
            else:
                await regular_file(call.host, top)
                if not await documents.look_in(top):
                    await search.look_in(call.host.shown(top), partial(call.host.read, top))
        except BinaryFile:
            raise ToolError("That is a binary file, and no document.") from None
        except TimeoutError:
            stopped = "[The search ran out of time. Use a simpler pattern or a smaller folder.]"
            return Result("\n".join([*search.lines, stopped]), "timeout")
        if search.full:
            search.lines.append("[There are more matches. Narrow the pattern or the path.]")
        found = search.lines or ["No matches. Binary, secret, denied and ignored files are skipped."]
        return Result("\n".join([*found, *documents.notes()]))

    async def _look_under(self, call: Call, top: PurePath, include: str | None, search: Search) -> None:
        found = await find_files(call.host, top, matching=search.pattern.pattern)
        names = [name for name in await _included(call, top, found.names, include) if not _is_document(name)]
        search.start_clock()
        for start in range(0, len(names), _BATCH):
            paths = [path for name in names[start : start + _BATCH] if not is_secret(path := top / name)]
            for path in await search.sift(call.host, paths):
                if await self._may_read(call, top, path):
                    with contextlib.suppress(BinaryFile, PermissionError, FileNotFoundError):
                        await search.look_in(call.host.shown(path), partial(call.host.read, path))
                if search.full:
                    return
        if not found.complete:
            raise TimeoutError

    async def _look_in_documents(
        self, call: Call, top: PurePath, include: str | None, search: Search, documents: DocumentSearch
    ) -> None:
        """They come after the text files, being slow. ripgrep cannot tell which of them match."""
        if search.full:
            return
        deadline = time.monotonic() + _SECONDS_FOR_DOCUMENTS
        names = list(filter(_is_document, (await find_files(call.host, top)).names))
        for name in await _included(call, top, names, include):
            if search.full or is_secret(path := top / name) or not await self._may_read(call, top, path):
                continue
            try:
                async with asyncio.timeout(deadline - time.monotonic()):
                    if time.monotonic() > deadline:
                        raise TimeoutError
                    if not await documents.look_in(path):
                        search.start_clock()
                        await search.look_in(call.host.shown(path), partial(call.host.read, path))
            except TimeoutError:
                documents.pass_over(path, "Time ran out. Search it by its own path.")
            except (BinaryFile, PermissionError, FileNotFoundError):
                documents.pass_over(path, "It cannot be read.")

    async def _may_read(self, call: Call, top: PurePath, path: PurePath) -> bool:
        """Not if policy would treat the file more strictly than the folder, were it read by name."""
        verdicts = {await self._verdict(call, tool, path) for tool in (call.name, "read_file")} - {"run"}
        return not verdicts or verdicts <= {await self._verdict(call, call.name, top)} - {"deny"}

    async def _verdict(self, call: Call, tool: str, path: PurePath) -> str:
        reading = replace(call, name=tool, arguments={}, preview=Preview(reads=[path]))
        return (await self._ctx.get(POLICY).judge(self.tool, reading)).action


async def _included(call: Call, top: PurePath, names: list[str], include: str | None) -> list[str]:
    """A pattern with no slash fits at any depth. One with a slash starts from `top`, or from the workspace."""
    if not include:
        return names
    pattern = include.removeprefix("./") if "/" in include else f"**/{include}"
    shown = [call.host.shown(top / name).replace("\\", "/") for name in names]
    fitting = set(await asyncio.to_thread(names_matching, call.host, pattern, [*names, *shown]))
    return [name for name, whole in zip(names, shown, strict=True) if name in fitting or whole in fitting]


def _is_document(name: str) -> bool:
    return name.lower().endswith(DOCUMENT_SUFFIXES) and not is_lock_file(name.rpartition("/")[2])
