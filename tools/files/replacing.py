"""The question before a file is replaced whole, for `write_file` and for `save_as`."""

from collections.abc import Awaitable, Callable, Iterable
from pathlib import PurePath
from typing import Any

from buddy.host.base import Entry
from buddy.office.inventories import by_kind, listed
from buddy.office.types import HEAD, LARGEST_DOCUMENT
from buddy.plugins.context import PluginContext
from buddy.text.i18n import tr
from buddy.toolkit.formats import DOCUMENTS
from buddy.toolkit.gate import POLICY
from buddy.toolkit.tool import Call, Preview, Tool

from . import read_tracking


class Replacing:
    def __init__(self, ctx: PluginContext) -> None:
        self._ctx = ctx
        self._own: dict[tuple[str, str, PurePath], str] = {}
        """The hash of each document that a session wrote whole, by tool. While it is just that, that tool may make it
        again unasked. Not so the other: a copy from `save_as` holds the user's work, which `write_file` would lose."""

    async def note_written(self, call: Call, path: PurePath, data: bytes) -> None:
        self._own[call.session.id, call.name, path] = await read_tracking.digest(data)

    async def question(self, call: Call, old: Entry, new: Callable[[], Awaitable[bytes]] | None) -> str:
        """`new` makes what takes the file's place. Without it, all that the file holds counts as lost."""
        return " ".join(filter(None, [read_tracking.unseen_loss(call, old), await self._stripped(call, old, new)]))

    async def may_read(self, tool: Tool[Any], call: Call, paths: Iterable[PurePath]) -> bool:
        """A preview comes before policy, and its errors quote the document. So it opens only what may be read."""
        if not (unseen := [path for path in paths if not call.session.seen.get(str(path))]):
            return True
        reading = Call(call.id, "read_file", {}, call.session, call.host, "read", Preview(reads=unseen))
        return (await self._ctx.get(POLICY).judge(tool, reading)).action == "run"

    async def _stripped(self, call: Call, old: Entry, new: Callable[[], Awaitable[bytes]] | None) -> str:
        documents, name = self._ctx.find(DOCUMENTS), old.path.name
        if not (documents and old.size and read_tracking.seen(call, old.path)):  # an unread file is refused anyway
            return ""
        if not documents.recognises(name, await call.host.read(old.path, limit=HEAD), plain=True):
            return ""
        data = await call.host.read(old.path, limit=LARGEST_DOCUMENT)
        if self._own.get((call.session.id, call.name, old.path)) == await read_tracking.digest(data):
            return ""
        lost = await documents.inventory(name, data)
        if lost and new:
            lost -= await documents.inventory(name, await new())
        if not lost:
            return ""
        return tr("Replacing {path} loses these: {lost}.", path=call.host.shown(old.path), lost=listed(by_kind(lost)))


def add_question(preview: Preview, question: str) -> None:
    preview.question = f"{preview.question} {question}".strip()
