"""Records as a unified diff. A document is compared by its text."""

import asyncio
import contextlib
import stat
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from buddy.host.sensitive import is_secret
from buddy.office.types import LARGEST_DOCUMENT
from buddy.text.decoding import decode
from buddy.text.diff import unified
from buddy.text.i18n import tr
from buddy.toolkit.formats import Format
from buddy.toolkit.tool import ToolError
from buddy.undo.versions import Change, Record, Version, same, within

_LARGEST_TEXT = 500_000
_MOST_LINES = 2_000


def net(records: Sequence[Record]) -> list[Change]:
    """Return the net changes, from each file's first version to its last."""
    changes: dict[str, Change] = {}
    for change in (change for record in records for change in record.changes):
        if not (change.after and change.after.is_unsure):
            changes[change.path] = changes.get(change.path, change)._replace(after=change.after)
    return sorted(change for change in changes.values() if not same(change.before, change.after))


@dataclass(frozen=True)
class Differ:
    read: Callable[[Version], Awaitable[bytes | None]]
    formats: Mapping[str, Format]
    shown: Callable[[str], str]

    async def render(self, records: Sequence[Record], only: Collection[str] = ()) -> str:
        def wanted(*paths: str) -> bool:
            return not only or any(within(name, path) for name in only for path in paths)

        lines = [
            tr("Moved {source} to {target}", source=self.shown(source), target=self.shown(target))
            for record in records
            for source, target, *_ in record.moves
            if wanted(source, target)
        ]
        changes = [change for change in net(records) if not only or change.path in only]
        for position, change in enumerate(changes):
            if len(lines) > _MOST_LINES:
                left = len(changes) - position
                lines[_MOST_LINES:] = [tr("…cut short here. Paths not shown: {count}.", count=left)]
                break
            lines += await self._lines(change)
        return "\n".join(lines)

    async def _lines(self, change: Change) -> list[str]:
        path, before, after = change
        name = self.shown(path) + "/" * all(side is None or side.is_folder for side in (before, after))
        old, new = await self._text(PurePath(path), before), await self._text(PurePath(path), after)
        readable = old is not None and new is not None
        if readable and (diff := await asyncio.to_thread(unified, name, before and old, after and new)):
            return diff.removesuffix("\n").split("\n")
        if before and after:
            return [tr("Changed {path}", path=name)]
        return [tr("Created {path}", path=name) if after else tr("Deleted {path}", path=name)]

    async def _text(self, path: PurePath, version: Version | None) -> str | None:
        """Return a version's text, or None if it cannot be shown as lines."""
        if version is None or version.is_folder:
            return ""
        document = self.formats.get(path.suffix.lower())
        if (
            version.content is None
            or is_secret(path)
            or version.size > (LARGEST_DOCUMENT if document else _LARGEST_TEXT)
        ):
            return None
        if stat.S_ISLNK(version.mode):
            return f"-> {version.content}\n"
        if (data := await self.read(version)) is None:
            return None
        if document:
            with contextlib.suppress(ToolError):
                return (await document.read(data)).rstrip("\n") + "\n"
            return None
        return await asyncio.to_thread(decode, data)
