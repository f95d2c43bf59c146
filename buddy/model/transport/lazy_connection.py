"""An endpoint's connection, opened on first use and off the event loop, and what can be asked of it beside a reply."""

import asyncio
import contextlib
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from buddy.common.coerce import mappings, string
from buddy.model.base import ModelError
from buddy.model.endpoint import Endpoint
from buddy.model.transport.refusal import Refusal
from buddy.model.transport.sse import parse

if TYPE_CHECKING:
    from buddy.model.transport.connection import Connection

_PEEK_SECONDS = 3

Listing = dict[str, dict[str, Any]]
"""What the endpoint says of each model, by name."""


class LazyConnection:
    def __init__(self, endpoint: Endpoint, environ: Mapping[str, str]) -> None:
        self.endpoint, self._environ = endpoint, environ
        self._connection: Connection | None = None
        self._opening = asyncio.Lock()

    async def connection(self) -> "Connection":
        async with self._opening:
            self._connection = self._connection or await asyncio.to_thread(self._open)
        return self._connection

    def _open(self) -> "Connection":
        from buddy.model.transport.connection import Connection

        return Connection(self.endpoint, self._environ)

    async def close(self) -> None:
        if connection := self._connection:
            self._connection = None
            await connection.close()

    async def listing(self) -> Listing:
        """Fetch the list of models. Raises Refusal or ModelError."""
        body = await (await self.connection()).get("/models")
        if (listing := _listing(body)) is None:
            raise Refusal(200, body.decode(errors="replace"))
        return listing

    async def offered(self) -> Listing:
        """Return the listing if it comes quickly, else nothing."""
        return _listing(await self.peek("/models")) or {}

    async def native(self, path: str) -> dict[str, Any]:
        """Return a page of the server's own API, which lies beside /v1."""
        return parse(await self.peek(self.endpoint.address.removesuffix("/v1") + path)) or {}

    async def working_url(self) -> str | None:
        """Return another path on the same server that does list models, for a URL with a /v1 too few or too many."""
        address = self.endpoint.address
        bare = re.sub(r"(/v1|/api)+$", "", address)
        for url in dict.fromkeys([f"{bare}/v1", address.removesuffix("/v1"), f"{address}/v1", bare]):
            if url != address and _listing(await self.peek(f"{url}/models")) is not None:
                return url
        return None

    async def peek(self, url: str) -> bytes:
        """Return a page if it comes quickly, else nothing."""
        connection = await self.connection()
        with contextlib.suppress(Refusal, ModelError, TimeoutError):
            async with asyncio.timeout(_PEEK_SECONDS):
                return await connection.get(url)
        return b""


def _listing(body: bytes) -> Listing | None:
    page = parse(b'{"data":%b}' % body if body.lstrip().startswith(b"[") else body)
    if page is None or "data" not in page:
        return None
    return {name: entry for entry in mappings(page["data"]) if (name := string(entry.get("id"))).isprintable() and name}
