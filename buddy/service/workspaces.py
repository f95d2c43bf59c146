"""What a front end may learn about, and add to, the workspace of an open session."""

import asyncio
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from buddy.host.base import HOST
from buddy.kernel.keys import Service
from buddy.model.base import MODELS
from buddy.office.types import HEAD, PLAIN
from buddy.plugins.context import PluginContext
from buddy.safety.trust import has_own_settings
from buddy.service.session_pool import SessionPool
from buddy.service.workspace import WORKSPACE
from buddy.text.decoding import decode_text
from buddy.text.i18n import tr
from buddy.toolkit.formats import DOCUMENTS
from buddy.toolkit.tool import TOOLS, Tool

_MCP = Service[Any]("mcp")


@dataclass(frozen=True)
class HostInfo:
    label: str
    is_local: bool
    folder: PurePath
    """Where the tools work, as the host writes it."""


class Workspaces:
    """Each method takes the id of a session, and means that session's workspace."""

    def __init__(self, sessions: SessionPool) -> None:
        self._sessions = sessions

    def host(self, session: str) -> HostInfo:
        host = self._sessions.get(session).workspace.get(HOST)
        return HostInfo(host.label, host.is_local, host.workspace)

    def skips_own_settings(self, session: str) -> bool:
        """Tell whether the folder has a `.buddy/` that was not loaded, for want of trust."""
        config = self._sessions.get(session).workspace.config
        return has_own_settings(config) and not config.trusted

    async def reload_if_changed(self, session: str) -> None:
        """Take up changed settings, where nobody is there to /reload. If any have, it waits for running steps."""
        await self._sessions.get(session).get(WORKSPACE).reload_if_changed()

    def tool_names(self, session: str) -> list[str]:
        return list(self._sessions.get(session).workspace.kernel.items(TOOLS))

    def add_tool(self, session: str, tool: Tool[Any]) -> None:
        """Offer a tool until the workspace closes. Raises BuddyError if its name is taken."""
        PluginContext(self._sessions.writable(session).workspace.kernel, tool.name).tool(tool)

    async def add_mcp_servers(self, session: str, servers: dict[str, dict[str, Any]]) -> None:
        """Start an editor's servers, given as under `mcpServers`, for this session alone. They stop when it closes."""
        workspace = self._sessions.writable(session).workspace
        if mcp := workspace.kernel.find(_MCP):
            await mcp.add_servers(servers, session)
        else:
            workspace.warn(tr("The editor's MCP servers were left out, because the mcp plugin is not running."))

    async def read_document(self, session: str, name: str, data: bytes) -> str | None:
        """Return a document's text in the plain layout, or None if it is no document.

        A damaged one raises ToolError."""
        documents = self._sessions.get(session).workspace.kernel.find(DOCUMENTS)
        if documents is None or not documents.recognises(name, data[:HEAD], plain=True):
            return None
        return await documents.read(name, data, PLAIN)

    async def read_sheet(self, session: str, name: str, data: bytes, sheet: str | None) -> list[list[Any]]:
        """Return the typed rows of a workbook's sheet, or of a CSV. Raises ToolError if it is neither."""
        documents = self._sessions.get(session).workspace.kernel.get(DOCUMENTS)
        if documents.recognises(name, data[:HEAD]):
            rows = (await documents.sheet(data, sheet)).rows
        else:
            rows = await documents.csv_rows(await asyncio.to_thread(decode_text, data))
        return await asyncio.to_thread(rows.unpack)

    async def warm_up(self, session: str) -> None:
        """Load the model's client, or start its local server, so that the first request need not."""
        found = self._sessions.get(session)
        await found.workspace.get(MODELS).names()
        await found.model.context_window()
