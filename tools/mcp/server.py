"""One MCP server, from its start to its end. Whatever it does costs only its own tools."""

import asyncio
import contextlib
import importlib
import logging
import time
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from buddy import __version__
from buddy.common.errors import BuddyError
from buddy.config.workspace_config import WorkspaceConfig
from buddy.text.i18n import tr
from buddy.text.plain import one_line
from buddy.text.secrets import redact
from buddy.toolkit.tool import ToolError

from .settings import ServerSettings

if TYPE_CHECKING:
    from mcp import Client, types

_MOST_PAGES = 50

log = logging.getLogger(__name__)


class Server:
    """Starts at once, in the background. `on_change` is called when its tools change, or it fails.

    Once it has worked it keeps its tools, and a call after it has stopped starts it again."""

    def __init__(
        self,
        name: str,
        settings: ServerSettings,
        workspace_config: WorkspaceConfig,
        timeout: float,
        on_change: Callable[["Server"], None],
    ) -> None:
        self.name, self.settings = name, settings
        self.tools: list[types.Tool] = []
        self.failure: str | None = None
        self.settled = asyncio.Event()
        """Set once it is ready, or has failed."""
        self.began = time.monotonic()
        self._workspace_config, self._timeout, self._on_change = workspace_config, timeout, on_change
        self._client: Client | None = None
        self._complaints = deque[str](maxlen=20)
        self._news = asyncio.Event()
        self._ended = self._stopped = False
        self._reconnecting = asyncio.Lock()
        self._task = asyncio.create_task(self._live())

    async def stop(self) -> None:
        self._stopped = True
        await self._disconnect()

    async def _disconnect(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def reconnect(self, stale: "Client | None" = None) -> None:
        """Start afresh. Of several calls that found the same connection `stale`, only the first does."""
        async with self._reconnecting:
            if stale is None or self._client in (None, stale):
                await self._disconnect()
                if self._stopped:
                    return
                self.failure, self._ended, self.began = None, False, time.monotonic()
                self._complaints.clear()
                self.settled.clear()
                self._task = asyncio.create_task(self._live())
                await self.settled.wait()

    async def call(self, tool: str, arguments: dict[str, Any]) -> "types.CallToolResult":
        from mcp import MCPError, SessionNotFoundError
        from mcp.client.oauth import OAuthError

        try:
            async with asyncio.timeout(self._timeout):
                client = await self._connected()
                try:
                    return await client.call_tool(tool, arguments)
                except SessionNotFoundError:  # turned away at the door, so it is safe to send again
                    await self.reconnect(client)
                    return await (await self._connected()).call_tool(tool, arguments)
        except TimeoutError:
            message = (
                f"The MCP server {self.name} gave no answer in {self._timeout:g} s. The call may have had effects."
            )
            raise ToolError(message, "timeout") from None
        except (MCPError, OAuthError) as error:
            # Some servers answer a session that they have forgotten with another HTTP error than the protocol's.
            self._ended |= bool(self.settings.url and self._complaints)
            raise ToolError(f"The MCP server {self.name} failed: {self._explain(error)}") from None

    async def _connected(self) -> "Client":
        await self.settled.wait()
        if self._client is None or self._ended:
            await self.reconnect(self._client)
        if self._client is None:
            raise ToolError(f"The MCP server {self.name} has stopped: {self.failure}")
        return self._client

    async def _live(self) -> None:
        try:
            await self._serve()
        except Exception as error:
            log.warning("The MCP server %s failed: %s", self.name, "\n".join(self._complaints), exc_info=error)
            self.failure = one_line(redact("; ".join([self._explain(error), *list(self._complaints)[-1:]])), 400)
            if not self._task.cancelling():
                self._on_change(self)
        finally:
            self.settled.set()

    async def _serve(self) -> None:
        await asyncio.to_thread(importlib.import_module, ".transports", __package__)
        settings = self.settings.expanded(self._workspace_config.environ)
        from mcp import Client, types

        from .transports import over_http, over_stdio, watched

        complaints = self._complaints
        transport = (
            over_http(settings, self._workspace_config.home, complaints)
            if settings.url
            else over_stdio(settings, self._workspace_config, complaints)
        )
        client = Client(
            watched(transport, self._end),
            client_info=types.Implementation(name="buddy", version=__version__),
            message_handler=self._hear,
            cache=None,
            validate_tool_results=False,  # the model can use an answer that strays from its schema
        )
        async with asyncio.timeout(self._timeout) as starting, client, asyncio.TaskGroup() as group:
            group.create_task(self._subscribe(client))
            try:
                while not self._ended:
                    self._news.clear()
                    self.tools, self._client = await _list_tools(client), client
                    starting.reschedule(None)
                    self._on_change(self)
                    self.settled.set()
                    await self._news.wait()
            finally:
                self._client = None
            raise BuddyError(tr("it closed the connection"))

    async def _subscribe(self, client: "Client") -> None:
        """Ask to hear of changes to the tools. Servers of the newer protocol report changes only to those who ask."""
        if (tools := client.server_capabilities.tools) and tools.list_changed:
            with contextlib.suppress(Exception):
                async with client.listen(tools_list_changed=True) as changes:
                    async for _ in changes:
                        self._news.set()

    async def _hear(self, message: object) -> None:
        if getattr(message, "method", None) == "notifications/tools/list_changed":
            self._news.set()

    def _end(self) -> None:
        self._ended = True
        self._news.set()

    def _explain(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if _needs_sign_in(error):
            return tr("it needs you to sign in, with /mcp login {name}", name=self.name)
        if isinstance(error, TimeoutError):
            return tr("it did not start within {seconds:g} s", seconds=self._timeout)
        if isinstance(error, FileNotFoundError):
            return tr("{name} was not found", name=error.filename or self.settings.command)
        return str(error) or type(error).__name__


async def _list_tools(client: "Client") -> "list[types.Tool]":
    tools: list[types.Tool] = []
    cursor = None
    for _ in range(_MOST_PAGES if client.server_capabilities.tools else 0):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            break
    return await asyncio.to_thread(_with_sound_schemas, tools)


def _with_sound_schemas(tools: "list[types.Tool]") -> "list[types.Tool]":
    from .schema_repair import repaired

    return [tool.model_copy(update={"input_schema": repaired(tool.input_schema)}) for tool in tools]


def _needs_sign_in(error: BaseException) -> bool:
    from mcp.client.oauth import AuthorizationRequiredError

    return isinstance(error, AuthorizationRequiredError)
