"""Saves files that someone else named, such as attachments, under safe names and in place of nothing."""

import contextlib
import secrets
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from buddy.host.base import Host
from buddy.text.file_names import numbered, safe_name

_INSTRUCTIONS = ("agents.md", "skill.md")
"""Buddy would follow a file of such a name."""


async def free_paths(host: Host, folder: PurePath, names: Iterable[str]) -> list[PurePath]:
    """Return a path in the folder for each name. They differ even where the disk ignores case."""
    taken = {entry.path.name.lower() for entry in await host.entries(folder)} if await host.stat(folder) else set()
    paths, candidates = [], dict[str, Iterator[str]]()
    for name in map(_harmless, names):
        following = candidates.setdefault(name, numbered(name))
        free = next(one for one in following if one.lower() not in taken)
        taken.add(free.lower())
        paths.append(folder / free)
    return paths


async def saved_before(host: Host, folder: PurePath, name: str, data: bytes) -> PurePath | None:
    """Return the file with these very bytes, if the folder has it under a name that `free_paths` would have given."""
    candidates = numbered(_harmless(name))
    while entry := await host.stat(path := folder / next(candidates)):
        if entry.kind == "file" and entry.size == len(data) and await host.read(path) == data:
            return path
    return None


def _harmless(name: str) -> str:
    name = safe_name(name)
    return f"_{name}" if name.lower() in _INSTRUCTIONS else name


async def write_new(host: Host, path: PurePath, data: bytes) -> None:
    """Write a file whole. Raise FileExistsError if one has appeared at that path meanwhile."""
    draft = path.with_name(f".buddy-{secrets.token_hex(6)}.tmp")
    try:
        await host.write(draft, data)
        await host.move(draft, path)
    finally:
        with contextlib.suppress(OSError):
            await host.remove(draft)
