"""The pictures and the template that `write_file` reads for a new document."""

from collections.abc import Mapping
from pathlib import PurePath

from buddy.office.types import LARGEST_DOCUMENT, Made
from buddy.text import units
from buddy.toolkit.formats import Format
from buddy.toolkit.tool import Call, ToolError


async def named_files(call: Call, document: Format, path: PurePath, content: str) -> dict[str, PurePath]:
    """By the names that the content uses: from the workspace or, as is usual in Markdown, from beside the document."""
    found = {}
    for name in await document.reads(content) if document.reads else []:
        found[name] = await call.host.resolve(name)
        beside = await call.host.resolve(str(path.parent / name))
        if not await _is_file(call, found[name]) and await _is_file(call, beside):
            found[name] = beside
    return found


async def make(call: Call, document: Format, content: str, files: Mapping[str, PurePath]) -> Made:
    assert document.write
    loaded = {}
    for name, path in files.items():
        if await _is_file(call, path):
            loaded[name] = await call.host.read(path, limit=LARGEST_DOCUMENT + 1)
            if len(loaded[name]) > LARGEST_DOCUMENT:
                raise ToolError(f"{name} is over {units.size(LARGEST_DOCUMENT)}. Use a smaller file.")
    return await document.write(content, loaded)


async def _is_file(call: Call, path: PurePath) -> bool:
    entry = await call.host.stat(path)
    return entry is not None and entry.kind == "file"
