"""The `pack` and `unpack` tools. Requests do not list them, since a script is the usual way to call them."""

import asyncio
import io
import re
import time
import zipfile
from collections import defaultdict
from pathlib import PurePath, PurePosixPath

from pydantic import Field

from buddy.host.base import Entry, Host
from buddy.host.sensitive import is_secret
from buddy.office.limits import LARGEST_UNPACKED
from buddy.office.types import LARGEST_DOCUMENT
from buddy.text import units
from buddy.text.file_names import safe_name
from buddy.toolkit.schema import Arguments
from buddy.toolkit.tool import Call, Preview, Tool, ToolError

from ..documents import worker
from ..new_files import free_paths, write_new
from ..paths import existing, regular_file

_MOST_PACKED, _MOST_NAMED = 5000, 50
_FIRST_ZIP_DATE = (1980, 1, 1, 0, 0, 0)


class Pack(Arguments):
    paths: list[str] = Field(min_length=1, description="Files and folders")
    to: str = Field(pattern=r"(?i)\.zip$")


class Unpack(Arguments):
    path: str
    to: str | None = Field(None, description="A folder")


async def _preview_pack(call: Call, arguments: Pack) -> Preview:
    host, target = call.host, await call.host.resolve(arguments.to)
    if await host.stat(target):
        raise ToolError(f"{host.shown(target)} already exists. Choose another name.", "bad_arguments")
    files, _ = await _to_pack(host, arguments.paths)
    return Preview(host.shown(target), reads=[entry.path for entry in files.values()], writes=[target], exports=True)


async def _to_pack(host: Host, paths: list[str]) -> tuple[dict[str, Entry], list[str]]:
    """Return the files by their names in the zip, and what is left out of a folder: secrets, links and hidden files."""
    tops = [await existing(host, await host.resolve(path)) for path in paths]
    base = next(one for one in tops[0].path.parents if all(top.path.is_relative_to(one) for top in tops))
    files: dict[str, Entry] = {}
    left_out, size = [], 0
    for top in tops:
        for entry in [one async for one in host.walk(top.path)] if top.kind == "folder" else [top]:
            is_hidden = any(part.startswith((".", "~$")) for part in entry.path.relative_to(top.path).parts)
            if entry is top or (entry.kind == "file" and not is_hidden and not is_secret(entry.path)):
                files[entry.path.relative_to(base).as_posix()], size = entry, size + entry.size
            elif entry.kind != "folder":
                left_out.append(host.shown(entry.path))
    if not files or len(files) > _MOST_PACKED or size > LARGEST_UNPACKED:
        limit = f"1 to {_MOST_PACKED} files of {units.size(LARGEST_UNPACKED)} in all"
        raise ToolError(f"That is {len(files)} files of {units.size(size)}. A zip takes {limit}.", "bad_arguments")
    return files, left_out


async def _pack(call: Call, arguments: Pack) -> str:
    files, left_out = await _to_pack(call.host, arguments.paths)
    if [entry.path for entry in files.values()] != call.preview.reads:
        raise ToolError("The files have changed since this call was checked. Send it again.")
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, entry in files.items():
            member = zipfile.ZipInfo(name, max(time.localtime(entry.modified)[:6], _FIRST_ZIP_DATE))
            await asyncio.to_thread(archive.writestr, member, await call.host.read(entry.path), zipfile.ZIP_DEFLATED)
    await write_new(call.host, call.preview.writes[0], packed.getvalue())
    return f"Packed {len(files)} file(s) into {call.preview.title}.{_named(' Left out', left_out)}"


async def _preview_unpack(call: Call, arguments: Unpack) -> Preview:
    source = await call.host.resolve(arguments.path)
    return Preview(call.host.shown(source), reads=[source], writes=list((await _to_unpack(call, arguments))[0]))


async def _to_unpack(call: Call, arguments: Unpack) -> tuple[dict[PurePath, bytes], list[str]]:
    """Return what to write where, and the names that are left out. No name leads out of the folder."""
    from buddy.office.containers import files_in

    host, source = call.host, await regular_file(call.host, await call.host.resolve(arguments.path))
    if source.size > LARGEST_DOCUMENT:
        raise ToolError(f"{host.shown(source.path)} is over {units.size(LARGEST_DOCUMENT)}, which is the limit.")
    files, secret = await worker.run(files_in, source.path.name, await host.read(source.path))
    top = await host.resolve(arguments.to or source.path.with_suffix(""))
    by_folder: dict[PurePosixPath, list[tuple[str, bytes]]] = defaultdict(list)
    for name, data in files:
        folders = [safe_name(part) for part in re.split(r"[/\\]", name)[:-1] if part.strip(". ")]
        by_folder[PurePosixPath(*folders)].append((name, data))
    placed: dict[PurePath, bytes] = {}
    for inner, contents in by_folder.items():
        folder = await host.resolve(top / inner)
        if not folder.is_relative_to(top) or ((there := await host.stat(folder)) and there.kind != "folder"):
            raise ToolError(f"{host.shown(top / inner)} is a file or a link. Unpack to a new folder.", "bad_arguments")
        paths = await free_paths(host, folder, (name for name, _ in contents))
        placed |= {path: data for path, (_, data) in zip(paths, contents, strict=True)}
    return placed, secret


async def _unpack(call: Call, arguments: Unpack) -> str:
    placed, secret = await _to_unpack(call, arguments)
    if list(placed) != call.preview.writes:
        raise ToolError("The files have changed since this call was checked. Send it again.")
    for path, data in placed.items():
        await write_new(call.host, path, data)
    saved = _named(f"Saved {len(placed)} file(s)", list(map(call.host.shown, placed))) or "It holds no files."
    return saved + _named(" Left out, as secrets", secret)


def _named(heading: str, names: list[str]) -> str:
    return f"{heading}: {', '.join(names[:_MOST_NAMED])}{', …' * (len(names) > _MOST_NAMED)}." if names else ""


PACK = Tool("pack", "Make a zip.", Pack, _pack, "write", _preview_pack, timeout=None, listed=lambda _: False)
UNPACK = Tool(
    "unpack",
    "Save the files of a zip, or the attachments of a mail.",
    Unpack,
    _unpack,
    "write",
    _preview_unpack,
    timeout=None,
    listed=lambda _: False,
)
