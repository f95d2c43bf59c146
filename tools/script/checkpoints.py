"""A script's state while it waits for the user. Running it again instead would read files that it has changed."""

import asyncio
import base64
import zlib
from dataclasses import dataclass

from buddy.events.calls import ToolResult
from buddy.store.base import Store
from buddy.toolkit.tool import Call


@dataclass(frozen=True)
class Checkpoint:
    number: int
    """Of the call that it waits at, from 1."""
    state: bytes
    printed: str


class Checkpoints:
    """The root session owns them, so they go when it is deleted."""

    def __init__(self, store: Store) -> None:
        self._store = store

    async def save(self, call: Call, checkpoint: Checkpoint) -> None:
        state = base64.b64encode(await asyncio.to_thread(zlib.compress, checkpoint.state, 1)).decode()
        await self._store.set_value(*_place(call), vars(checkpoint) | {"state": state})

    async def load(self, call: Call) -> Checkpoint | None:
        if (saved := await self._store.get_value(*_place(call))) is None:
            return None
        state = await asyncio.to_thread(zlib.decompress, base64.b64decode(saved["state"]))
        return Checkpoint(saved["number"], state, saved["printed"])

    async def forget(self, call: Call) -> None:
        await self._store.set_value(*_place(call), None)

    async def forget_abandoned(self, result: ToolResult) -> None:
        """Delete the state of scripts whose turn has ended without their running again."""
        for session in await self._store.find(result.session):
            await self._store.set_value(session.root, _key(result.session, result.call), None)


def _place(call: Call) -> tuple[str, str]:
    return call.session.root.id, _key(call.session.id, call.id)


def _key(session: str, call: str) -> str:
    return f"script/{session}/{call}"
