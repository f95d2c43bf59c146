"""The `delete_file` tool."""

from functools import partial
from pathlib import PurePath

from pydantic import Field

from buddy.common.errors import explain
from buddy.host.base import Entry, Host
from buddy.text import units
from buddy.text.i18n import tr
from buddy.toolkit.schema import Arguments
from buddy.toolkit.tool import Call, Preview, Tool, ToolError

from ..paths import existing
from . import open_files, read_tracking
from .change_lock import ChangeLock

_NAMES_SHOWN = 20
_MOST_COUNTED = 20_000


class DeleteFile(Arguments):
    path: str | None = None
    recursive: bool = False
    paths: list[str] = Field([])


async def _preview(call: Call, arguments: DeleteFile) -> Preview:
    host, names = call.host, [*filter(None, [arguments.path]), *arguments.paths]
    if not names:
        raise ToolError("There is nothing to delete. Give path, or paths with at least one.", "bad_arguments")
    paths = dict.fromkeys([await host.resolve(name, follow=False) for name in names])
    entries = [await _checked(host, path, arguments) for path in paths]
    tops = [entry for entry in entries if paths.keys().isdisjoint(entry.path.parents)]  # the rest go with their folder
    title = host.shown(tops[0].path)
    if len(tops) > 1:
        title = tr("{first} and {count} more", first=title, count=len(tops) - 1)
    going = [entry.path for entry in tops]
    question = await open_files.question(host, going)
    return Preview(title, deletes=going, details=await _what_would_go(host, tops), question=question)


async def _checked(host: Host, path: PurePath, arguments: DeleteFile) -> Entry:
    entry = await existing(host, path)
    if host.workspace.is_relative_to(entry.path):
        raise ToolError("That would delete the whole workspace. Name what should go inside it.", "bad_arguments")
    if entry.kind == "folder" and not arguments.recursive and await host.entries(entry.path):
        raise ToolError(f"{host.shown(entry.path)} is a folder that is not empty. Set recursive.", "bad_arguments")
    return entry


async def _what_would_go(host: Host, tops: list[Entry]) -> list[str]:
    """Every path that the call names is listed, and the first few files inside its folders."""
    if len(tops) == 1 and tops[0].kind == "link":
        return [tr("Only the link goes, not what it points to."), host.shown(tops[0].path)]
    named = [top for top in tops if top.kind != "folder"]
    folders = [top for top in tops if top.kind == "folder"]
    inside = await _files_inside(host, folders)
    count, size = len(named) + len(inside), units.size(sum(entry.size for entry in (*named, *inside)))
    if len(inside) >= _MOST_COUNTED:
        summary = tr("At least {count} files, {size}", count=count, size=size)
    else:
        summary = tr("1 file, {size}", size=size) if count == 1 else tr("{count} files, {size}", count=count, size=size)
    lines = [summary, *(host.shown(entry.path) for entry in named)]
    lines += [f"{host.shown(folder.path)}/" for folder in folders if len(tops) > 1]
    lines += [host.shown(entry.path) for entry in inside[:_NAMES_SHOWN]]
    more = len(inside) - _NAMES_SHOWN
    return [*lines, tr("… and {count} more", count=more)] if more > 0 else lines


async def _files_inside(host: Host, folders: list[Entry]) -> list[Entry]:
    files: list[Entry] = []
    for folder in folders:
        async for entry in host.walk(folder.path):
            files += [entry] if entry.kind != "folder" else []
            if len(files) == _MOST_COUNTED:
                return files
    return files


async def _run(lock: ChangeLock, call: Call, arguments: DeleteFile) -> str:
    async with lock.held(call.host):
        return await _delete(call, arguments)


async def _delete(call: Call, arguments: DeleteFile) -> str:
    host, paths = call.host, call.preview.deletes
    for path in paths:
        await _checked(host, path, arguments)
    forgotten: dict[str, str] = {}
    try:
        for done, path in enumerate(paths):
            try:
                await host.remove(path)
            except OSError as error:
                if not done:
                    raise
                stop = f"Deleted the first {done} of {len(paths)}, then stopped at {host.shown(path)}"
                raise ToolError(f"{stop}: {explain(error)}") from None
            forgotten |= dict.fromkeys(map(str, read_tracking.seen_under(call, path)), "")
    finally:
        read_tracking.remember(call, forgotten)
    return f"Deleted {host.shown(paths[0])}." if len(paths) == 1 else f"Deleted all {len(paths)} paths."


def delete_file(lock: ChangeLock) -> Tool[DeleteFile]:
    description, run = "Delete a file, many paths at once, or a folder with recursive.", partial(_run, lock)
    return Tool("delete_file", description, DeleteFile, run, "delete", _preview, timeout=None, takes_paths=True)
