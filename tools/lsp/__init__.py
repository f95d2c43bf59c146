"""The `lsp` plugin: questions to a language server on the host, and new errors after each edit."""

import asyncio
import contextlib
from pathlib import PurePath

from pydantic import Field

from buddy.agent import hooks
from buddy.common.errors import UsageError, require_extra
from buddy.config.options import Options
from buddy.config.workspace_config import WORKSPACE_CONFIG
from buddy.host.base import HOST
from buddy.plugins.context import PluginContext
from buddy.text.i18n import tr
from buddy.toolkit.gate import AROUND_CALLS, POST_EXECUTE
from buddy.toolkit.tool import Call, Preview, Result, Tool, ToolError

from .catalog import ServerSettings, available
from .diagnostics import EditChecker
from .queries import Query, answer
from .server import LanguageServer

inject = [HOST]

_DESCRIPTION = (
    "Ask the language server about a symbol in a source file. "
    "symbols outlines the file or, given a symbol, searches the project."
)


class Config(Options):
    servers: dict[str, ServerSettings] = Field({}, description="Servers by name, used before the built-in ones.")
    wait: float = Field(10, ge=0, description="Seconds that an edit waits to be checked for errors; 0 for no check.")


def apply(ctx: PluginContext, config: Config) -> None:
    servers = Servers(ctx, config)
    ctx.defer(servers.close)
    ctx.on(hooks.TURN_RUNS, servers.discover)
    ctx.on(hooks.BEFORE_STEP, servers.discover)
    ctx.on(hooks.RELOAD, servers.close)
    ctx.on(POST_EXECUTE, servers.note_effects)
    ctx.tool(
        Tool("lsp", _DESCRIPTION, Query, servers.ask, "read", servers.preview, offered=lambda _: bool(servers.all))
    )
    if config.wait:
        checker = EditChecker(servers.serving, config.wait)
        ctx.add(AROUND_CALLS, ctx.row, checker.remember)
        ctx.on(POST_EXECUTE, checker.report)


class Servers:
    """Looked for when the first turn runs. Each starts when a file of its kind is first asked about or edited."""

    def __init__(self, ctx: PluginContext, config: Config) -> None:
        self._ctx, self._config, self._host = ctx, config, ctx.get(HOST)
        self.all: list[LanguageServer] = []
        self._discovered = False
        self._discovering = asyncio.Lock()

    async def discover(self, _: object) -> None:
        async with self._discovering:
            if not self._discovered:
                with contextlib.suppress(ConnectionError):  # the tools that need the host will say so
                    self.all = [LanguageServer(self._host, settings) for settings in await self._installed()]
                    self._discovered = True

    async def close(self) -> None:
        servers, self.all, self._discovered = self.all, [], False
        await asyncio.gather(*(server.close() for server in servers))

    def serving(self, path: PurePath) -> LanguageServer | None:
        return next((server for server in self.all if path.suffix in server.settings.suffixes), None)

    def note_effects(self, call: Call, result: Result) -> None:
        """Note that a call may have changed files.

        A write is shown to the server as it is checked; after anything else, it must look for itself."""
        checked = call.risk == "write" and self._config.wait and not call.preview.moves
        for server in self.all if call.risk != "read" and not checked else ():
            server.stale = True

    async def preview(self, call: Call, query: Query) -> Preview:
        path = await call.host.resolve(query.path)
        return Preview(title=f"{query.action} {query.symbol or call.host.shown(path)}", reads=[path])

    async def ask(self, call: Call, query: Query) -> str:
        [path] = call.preview.reads
        if (server := self.serving(path)) is None:
            suffixes = dict.fromkeys(suffix for server in self.all for suffix in server.settings.suffixes)
            raise ToolError(f"There is a language server only for {' '.join(suffixes)} files. Use grep.")
        return await answer(call.host, server, path, query)

    async def _installed(self) -> list[ServerSettings]:
        trusted = self._ctx.get(WORKSPACE_CONFIG).trusted and self._host.is_local
        found, missing = await available(self._host, self._config.servers, trusted)
        for name in missing:
            message = tr("The language server {name} is not on {host}. Install it.", name=name, host=self._host.label)
            self._ctx.warn(message)
        try:
            if found:
                require_extra("pygls", "lsp")
        except UsageError as error:
            self._ctx.warn(tr("A language server is installed, but cannot be used. {reason}", reason=error))
            return []
        return found
