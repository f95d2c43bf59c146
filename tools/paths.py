"""What the file and search tools share about paths: finding one, or the nearest real one."""

import contextlib
import difflib
from collections import deque
from pathlib import PurePath

from buddy.host.base import Entry, Host
from buddy.toolkit.tool import ToolError

_FOLDERS_SEARCHED = 60


async def existing(host: Host, path: PurePath) -> Entry:
    if entry := await host.stat(path):
        return entry
    nearest = None
    if path.is_relative_to(host.workspace):  # the names in any other folder are not ours to tell
        with contextlib.suppress(OSError):
            nearest = await _respelled(host, path) or await _elsewhere(host, path.name)
    hint = f" Did you mean {host.shown(nearest)}?" if nearest else ""
    raise ToolError(f"{host.shown(path)} does not exist.{hint}", "not_found")


async def regular_file(host: Host, path: PurePath) -> Entry:
    entry = await existing(host, path)
    if entry.kind == "folder":
        raise ToolError(f"{host.shown(path)} is a folder, not a file.", "bad_arguments")
    if entry.kind != "file":
        raise ToolError(f"{host.shown(path)} is not a regular file: it is a pipe, a device or a link in a loop.")
    return entry


async def _respelled(host: Host, path: PurePath) -> PurePath | None:
    """Return the real path whose every part is like this one's."""
    found = host.workspace
    for part in path.relative_to(found).parts:
        entries = [entry for entry in await host.entries(found) if entry.kind != "link"]
        names = {entry.path.name.lower(): entry.path for entry in entries[:2000]}
        like = difflib.get_close_matches(part.lower(), names, n=1, cutoff=0.75)
        like = like or [name for name, path in names.items() if path.stem.lower() == PurePath(part).stem.lower()]
        if not like:
            return None
        found = names[like[0]]
        if len(found.parts) < len(path.parts) and not any(e.path == found and e.kind == "folder" for e in entries):
            return None
    return found


async def _elsewhere(host: Host, name: str) -> PurePath | None:
    """Return the same name in another folder, near the top."""
    folders = deque([host.workspace])
    for _ in range(_FOLDERS_SEARCHED):
        for entry in await host.entries(folders.popleft()) if folders else ():
            if entry.path.name.lower() == name.lower():
                return entry.path
            if entry.kind == "folder" and not entry.path.name.startswith((".", "node_modules", "__")):
                folders.append(entry.path)
    return None


def name_for_model(name: str) -> str:
    """Return a name on one line, with any bytes that are not UTF-8 spelled out."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace").replace("\n", "\\n")
