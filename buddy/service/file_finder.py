"""Completing `@` from the workspace's files, wherever the host keeps them."""

import asyncio
import contextlib
import re
import time
from collections import deque

from buddy.host.base import Entry, Host
from buddy.host.gitignore import IgnoreRules

_MOST_PATHS, _MOST_OFFERED = 20_000, 50
_LISTING_SECONDS, _FRESH_SECONDS = 2, 5
_NEVER_LISTED = {"node_modules", "__pycache__"}


class FileFinder:
    """A folder's path ends in a slash."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self._listing: asyncio.Task[list[str]] | None = None
        self._used = 0.0

    async def find(self, typed: str) -> list[str]:
        folder, slash, name = typed.rpartition("/")
        inside = await self._list_folder(folder + slash, name)
        if not name or typed.startswith(("/", "~", "..")):
            return inside[:_MOST_OFFERED]
        if self._listing is None or time.monotonic() - self._used > _FRESH_SECONDS:
            self._listing = asyncio.create_task(self._list_all())
        self._used = time.monotonic()
        anywhere = await asyncio.to_thread(best_matches, typed, await asyncio.shield(self._listing))
        return list(dict.fromkeys(inside + anywhere))[:_MOST_OFFERED]

    async def _list_folder(self, folder: str, start: str) -> list[str]:
        try:
            entries = await self.host.entries(await self.host.resolve(folder or "."))
        except (OSError, ValueError):
            return []
        names = (entry.path.name + _ending(entry) for entry in entries)
        visible = (name for name in names if start or not name.startswith("."))
        return [folder + name for name in visible if name.casefold().startswith(start.casefold())]

    async def _list_all(self) -> list[str]:
        """List the workspace with the shallowest paths first, so that a huge tree loses only its depths."""
        paths = list[str]()
        folders = deque([(self.host.workspace, IgnoreRules(in_repository=False))])
        deadline = time.monotonic() + _LISTING_SECONDS
        while folders and len(paths) < _MOST_PATHS and time.monotonic() < deadline:
            folder, rules = folders.popleft()
            with contextlib.suppress(OSError):
                entries = (await self.host.entries(folder))[:_MOST_PATHS]
                if any(entry.path.name == ".gitignore" for entry in entries):
                    rules = await rules.entering(self.host, folder)
                kept = await asyncio.to_thread(self._kept, entries, rules)
                paths += kept
                folders += [(entry.path, rules) for entry in kept.values() if entry.kind == "folder"]
        return paths

    def _kept(self, entries: list[Entry], rules: IgnoreRules) -> dict[str, Entry]:
        return {self.host.shown(entry.path) + _ending(entry): entry for entry in entries if _is_listed(entry, rules)}


def _is_listed(entry: Entry, rules: IgnoreRules) -> bool:
    name, is_folder = entry.path.name, entry.kind == "folder"
    if is_folder and (name.startswith(".") or name in _NEVER_LISTED):
        return False
    return not rules.ignores(entry.path, is_folder)


def _ending(entry: Entry) -> str:
    return "/" if entry.kind == "folder" else ""


def best_matches(typed: str, paths: list[str]) -> list[str]:
    """Rank the paths: names that start with what was typed, then paths that hold it, then those that hold its letters
    in order."""
    typed = typed.casefold()
    scattered = re.compile("".join(f"[^{re.escape(letter)}]*+{re.escape(letter)}" for letter in typed))

    def rank(path: str) -> tuple[bool, bool, int]:
        path = path.casefold()
        return not path.rstrip("/").rpartition("/")[2].startswith(typed), typed not in path, len(path)

    return sorted((path for path in paths if scattered.match(path.casefold())), key=rank)[:_MOST_OFFERED]
