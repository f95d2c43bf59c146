"""The streams to an MCP server. This imports the SDK, so it loads only once a server is configured."""

import asyncio
import contextlib
import os
import threading
from collections import deque
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

import anyio
import httpx2
from mcp.client.sse import sse_client
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from buddy.common.environment import users_environment
from buddy.common.programs import NOT_IN_CURRENT_FOLDER, located
from buddy.common.watchdog import Cleanup
from buddy.config.home import Home
from buddy.config.workspace_config import WorkspaceConfig
from buddy.text.plain import one_line
from buddy.text.secrets import redact

from ..http_client import http_client
from .oauth import auth_for
from .settings import ServerSettings

Streams = tuple[Any, Any]

_NETWORK_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS")


@contextlib.asynccontextmanager
async def over_stdio(
    settings: ServerSettings, workspace_config: WorkspaceConfig, complaints: deque[str]
) -> AsyncIterator[Streams]:
    """Connect to a server that runs as a process.

    What the server writes to stderr goes to `complaints`, and never to the user's terminal."""
    cleanup = Cleanup()  # the SDK ends a server when Buddy leaves in order; this does if Buddy is killed
    users = await asyncio.to_thread(users_environment, workspace_config.environ)
    network = {name: value for name, value in users.items() if name.upper() in _NETWORK_VARIABLES}
    folder = workspace_config.folder / Path(settings.cwd).expanduser()  # noqa: ASYNC240
    [program] = await asyncio.to_thread(located, [settings.command], settings.env.get("PATH"), folder)
    environment = network | NOT_IN_CURRENT_FOLDER | settings.env | {cleanup.mark: "mcp"}
    parameters = StdioServerParameters(command=program, args=settings.args, env=environment, cwd=folder)
    ours, theirs = os.pipe()
    listener = threading.Thread(target=_keep_lines, args=(ours, complaints), daemon=True)
    listener.start()
    try:
        with os.fdopen(theirs, "w") as errors:
            cleanup.open(users)
            async with stdio_client(parameters, errors) as streams:
                yield streams
    finally:
        await asyncio.to_thread(cleanup.close)
        await asyncio.to_thread(listener.join, 1)


def _keep_lines(descriptor: int, lines: deque[str]) -> None:
    with open(descriptor, errors="replace", encoding="utf-8") as pipe:
        while line := pipe.readline(4000):
            if line.strip():
                lines.append(one_line(redact(line), 200))


@contextlib.asynccontextmanager
async def over_http(settings: ServerSettings, home: Home, complaints: deque[str]) -> AsyncIterator[Streams]:
    """Connect to a server over HTTP.

    The latest refusal's status goes to `complaints`: the SDK's own error does not give it."""

    async def note_status(response: httpx2.Response) -> None:
        complaints.clear()
        if response.is_error:
            complaints.append(f"HTTP {response.status_code} {response.reason_phrase}")

    client = await asyncio.to_thread(
        http_client,
        headers=settings.headers,
        auth=auth_for(settings, home) if settings.uses_oauth else None,
        timeout=httpx2.Timeout(30, read=None),
        event_hooks={"response": [note_status]},
    )
    if settings.type == "sse":
        async with sse_client(settings.url, httpx_client_factory=lambda *_, **__: client) as streams:
            yield streams
    else:
        async with client, streamable_http_client(settings.url, http_client=client) as streams:
            yield streams


@contextlib.asynccontextmanager
async def watched(
    transport: contextlib.AbstractAsyncContextManager[Streams], on_end: Callable[[], object]
) -> AsyncIterator[Streams]:
    """Pass streams on and report their end, which the SDK tells only to a call in flight."""
    onward, incoming = anyio.create_memory_object_stream[Any]()

    async def relay(source: Any) -> None:
        with onward, contextlib.suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):
            async for message in source:
                await onward.send(message)
        on_end()

    with onward, incoming:
        async with transport as (source, outgoing), anyio.create_task_group() as group:
            group.start_soon(relay, source)
            yield incoming, outgoing
            group.cancel_scope.cancel()
