"""The `mcp` plugin: the tools of Model Context Protocol servers."""

import asyncio
import contextlib
import time
from collections.abc import Mapping
from typing import Any

from buddy.agent import hooks
from buddy.agent.command import Command, Ui
from buddy.agent.session import Session
from buddy.common.errors import BuddyError, UsageError, did_you_mean
from buddy.config.workspace_config import WORKSPACE_CONFIG
from buddy.kernel.keys import Service
from buddy.plugins.context import PluginContext
from buddy.text.i18n import later, tr
from buddy.toolkit.formats import DOCUMENTS

from .lookup import ToolLookup
from .server import Server
from .settings import Config, ServerSettings, parse_server, read_servers
from .sign_in import change_sign_in
from .tool_adapter import PREFIX, Owner, tools_of

MCP = Service["Servers"]("mcp")

provides = [MCP]


async def apply(ctx: PluginContext, config: Config) -> None:
    servers = Servers(ctx, config)
    ctx.defer(servers.stop)
    ctx.provide(MCP, servers)
    ctx.command(Command("mcp", later("Show the MCP servers and their tools"), servers.command, "[login|logout NAME]"))
    ctx.on(hooks.TURN_RUNS, servers.wait)
    ctx.on(hooks.BEFORE_STEP, servers.wait)
    ctx.on(hooks.SESSION_CLOSED, servers.forget)
    ctx.on(hooks.RELOAD, servers.load)
    await servers.load()


class Servers:
    def __init__(self, ctx: PluginContext, config: Config) -> None:
        self._ctx, self._config = ctx, config
        self._added: dict[tuple[Owner, str], ServerSettings] = {}
        self._configured: dict[tuple[Owner, str], ServerSettings] = {}
        self._running: dict[tuple[Owner, str], Server] = {}
        self._late: set[Server] = set()
        self._offers = contextlib.ExitStack()
        self._lookup = ToolLookup(config.max_tools)

    async def add_servers(self, servers: dict[str, dict[str, Any]], session_id: str | None = None) -> None:
        """Start servers given as under `mcpServers`; with `session_id`, for that root session and its children only.

        One that is wrong or fails is named in a warning, and the rest run."""
        self._added |= {(session_id, name): settings for name, settings in self._parse(servers).items()}
        await self._reconcile()

    async def load(self) -> None:
        """Follow the settings and each `mcp.json`, and give servers that failed another try."""
        found: dict[str, ServerSettings] = {}
        for folder in self._ctx.get(WORKSPACE_CONFIG).settings_folders:
            try:
                found |= self._parse(await asyncio.to_thread(read_servers, folder / "mcp.json"))
            except UsageError as error:
                self._ctx.warn(str(error))
        found |= {**self._config.mcpServers, **self._config.servers}
        self._configured = {(None, name): settings for name, settings in found.items()}
        self._running = {key: server for key, server in self._running.items() if server.failure is None}
        await self._reconcile()

    async def forget(self, session: Session) -> None:
        self._added = {key: settings for key, settings in self._added.items() if key[0] != session.id}
        self._lookup.forget(session.id)
        await self._reconcile()

    async def stop(self) -> None:
        self._added, self._configured = {}, {}
        await self._reconcile()

    async def wait(self, session: Session) -> None:
        """Give servers that are starting their time, once. A call that was approved meanwhile needs its server."""
        needed = any(call["name"].startswith(PREFIX) for call in session.state.open_calls)
        for server in self._serving(session):
            if server.settled.is_set() or (server in self._late and not needed):
                continue
            left = None if needed else server.began + self._config.wait - time.monotonic()
            try:
                await asyncio.wait_for(server.settled.wait(), left)
            except TimeoutError:
                self._late.add(server)
                self._ctx.warn(tr("The MCP server {name} is still starting. Going on without it.", name=server.name))

    async def command(self, session: Session, argument: str, ui: Ui) -> str:
        verb, _, name = argument.partition(" ")
        if verb in ("login", "logout"):
            servers = {server.name: server for server in self._serving(session)}
            if (name := name.strip()) not in servers:
                raise UsageError(tr("There is no MCP server {name}.", name=name) + did_you_mean(name, servers))
            await change_sign_in(servers[name], session, self._ctx.get(WORKSPACE_CONFIG), sign_in=verb == "login")
        if not session.attended:  # `buddy -p /mcp` has only just started them
            await self.wait(session)
        lines = [f"- {_code(server.name)}: {_state(server)}" for server in self._serving(session)]
        path = self._ctx.get(WORKSPACE_CONFIG).home.config / "mcp.json"
        return "\n".join(lines) or tr("There are no MCP servers. List some in {path}, then /reload.", path=_code(path))

    def _serving(self, session: Session) -> list[Server]:
        return [server for (owner, _), server in self._running.items() if owner in (None, session.root.id)]

    def _parse(self, servers: Mapping[str, object]) -> dict[str, ServerSettings]:
        parsed = {}
        for name, given in servers.items():
            try:
                parsed[name] = parse_server(name, given)
            except UsageError as error:
                self._ctx.warn(str(error))
        return parsed

    async def _reconcile(self) -> None:
        """Make the servers that run the ones that are wanted."""
        wanted = {key: settings for key, settings in (self._configured | self._added).items() if not settings.disabled}
        unwanted = [key for key, server in self._running.items() if wanted.get(key) != server.settings]
        stopping = [self._running.pop(key) for key in unwanted]
        for key, settings in wanted.items():
            if key not in self._running:
                workspace_config = self._ctx.get(WORKSPACE_CONFIG)
                self._running[key] = Server(key[1], settings, workspace_config, self._config.timeout, self._changed)
        if stopping:
            self._publish()
            await asyncio.gather(*(server.stop() for server in stopping))

    def _changed(self, server: Server) -> None:
        if server.failure is not None and server.tools:
            said = tr(
                "The MCP server {name} has stopped: {reason}.", name=server.name, reason=server.failure.rstrip(".")
            )
            self._ctx.warn(f"{said} " + tr("Its next call starts it again."))
        elif server.failure is not None:
            self._ctx.warn(
                tr(
                    "The MCP server {name} is not running: {reason}. Check its settings; /reload tries it again.",
                    name=server.name,
                    reason=server.failure.rstrip("."),
                )
            )
        self._publish()

    def _publish(self) -> None:
        self._offers.close()
        servers = ((owner, server) for (owner, _), server in self._running.items())
        shared = [name for (owner, name), server in self._running.items() if owner is None and server.tools]
        for tool in self._lookup.arrange(tools_of(servers, lambda: self._ctx.find(DOCUMENTS)), shared):
            try:
                self._offers.callback(self._ctx.tool(tool))
            except BuddyError as error:
                self._ctx.warn(str(error))


def _state(server: Server) -> str:
    if server.failure is not None:
        return tr("not running: {reason}", reason=_code(server.failure))
    if not server.settled.is_set():
        return tr("starting")
    return tr("running; its tools: {tools}", tools=", ".join(_code(tool.name) for tool in server.tools) or tr("none"))


def _code(text: object) -> str:
    """Quote text as Markdown that a server's words cannot break out of."""
    return "`" + " ".join(str(text).replace("`", "'").split()) + "`"
