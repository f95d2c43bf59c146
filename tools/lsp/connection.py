"""JSON-RPC with a process on the host. This imports pygls, so it loads only when a server starts."""

import asyncio
import contextlib
import logging
import threading
from collections.abc import Callable, Mapping
from typing import Any

from cattrs import Converter
from pygls.client import JsonRPCClient
from pygls.exceptions import JsonRpcException
from pygls.io_ import run_async
from pygls.protocol import JsonRPCNotification, JsonRPCRequestMessage, JsonRPCResponseMessage, default_converter

from buddy.host.base import Process
from buddy.toolkit.tool import ToolError

log = logging.getLogger(__name__)


def _plain_converter() -> Converter:
    """Return a converter that leaves payloads as JSON. With typed ones, a reply that strays from the protocol is
    lost."""
    converter: Converter = default_converter()  # type: ignore[no-untyped-call]
    for kind in (JsonRPCRequestMessage, JsonRPCNotification):
        converter.register_structure_hook(kind, lambda data, kind: kind(**{"params": None, **data}))
    converter.register_structure_hook(JsonRPCResponseMessage, lambda data, kind: kind(**{"result": None, **data}))
    return converter


class Connection:
    """`handlers` answer the server's requests and notifications, by method."""

    def __init__(self, process: Process, handlers: Mapping[str, Callable[[Any], Any]]) -> None:
        self._process, self._outbox = process, asyncio.Queue[bytes]()
        client = JsonRPCClient(converter_factory=_plain_converter)
        for method, handler in handlers.items():
            client.feature(method)(_as_feature(handler))
        self._protocol = client.protocol
        self._protocol.set_writer(_Writer(self._outbox))
        self._task = asyncio.create_task(self._run())

    @property
    def open(self) -> bool:
        return not self._task.done()

    def notify(self, method: str, params: object) -> None:
        self._protocol.notify(method, params)

    async def request(self, method: str, params: object) -> Any:
        try:
            return await self.until(self._protocol.send_request_async(method, params))
        except JsonRpcException as error:
            raise ToolError(f"The language server refused {method}: {error.message}") from None

    async def until(self, answer: "asyncio.Future[Any]") -> Any:
        """Wait for something that the server owes, unless it ends first."""
        try:
            await asyncio.wait([answer, self._task], return_when=asyncio.FIRST_COMPLETED)
            if not answer.done():
                raise ToolError("The language server stopped. The next call starts it again.")
            return answer.result()
        finally:
            answer.cancel()

    async def close(self) -> None:
        await self._process.kill()
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _run(self) -> None:
        incoming = asyncio.StreamReader()
        helpers = [asyncio.create_task(self._receive(incoming)), asyncio.create_task(self._send())]
        try:
            with contextlib.suppress(EOFError, ValueError):
                await run_async(threading.Event(), incoming, self._protocol, log)
        finally:
            for helper in helpers:
                helper.cancel()
            await asyncio.gather(*helpers, return_exceptions=True)

    async def _receive(self, incoming: asyncio.StreamReader) -> None:
        try:
            while data := await self._process.read():
                incoming.feed_data(data)
        finally:
            incoming.feed_eof()

    async def _send(self) -> None:
        while True:
            await self._process.write(await self._outbox.get())


def _as_feature(handler: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda params: handler(params)  # pygls sets attributes on it, which a method does not allow


class _Writer:
    def __init__(self, outbox: asyncio.Queue[bytes]) -> None:
        self._outbox = outbox

    def write(self, data: bytes) -> None:
        self._outbox.put_nowait(data)

    def close(self) -> None:
        """Do nothing, since the process is killed instead."""
