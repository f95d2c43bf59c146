"""The requests that an editor may make."""

import asyncio
import contextlib
import datetime
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

from acp import PROTOCOL_VERSION, Agent, RequestError, schema
from acp.connection import StreamDirection, StreamEvent
from acp.core import AgentSideConnection

from buddy import __version__
from buddy.common.errors import BuddyError, UsageError, did_you_mean
from buddy.events.base import Event
from buddy.events.sessions import Notice
from buddy.frontends.acp import updates
from buddy.frontends.acp.conversation import Conversation
from buddy.frontends.console import tell
from buddy.service.client import Client
from buddy.service.launch import Launch
from buddy.service.sessions import SessionService
from buddy.service.snapshot import StatusUpdate
from buddy.text.i18n import tr
from buddy.text.secrets import redact
from buddy.toolkit.options import MODES

_INVALID_PARAMS, _INTERNAL_ERROR, _NOT_FOUND = -32602, -32603, -32002
_PAGE = 100


async def serve(launch: Launch, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Answer the editor until it closes its end."""
    async with SessionService.of(launch, Client("editor", attended=True)) as service:
        agent = BuddyAgent(service, reader, writer)
        try:
            await agent.editor.listen()
        finally:
            await agent.leave()


@contextlib.contextmanager
def _refusals() -> Iterator[None]:
    """Turn Buddy's errors into the protocol's. Editors show an error's message, so Buddy's own words go there."""
    try:
        yield
    except BuddyError as error:
        code = _INVALID_PARAMS if isinstance(error, UsageError) else _INTERNAL_ERROR
        raise RequestError(code, redact(str(error))) from None


class BuddyAgent:
    """The SDK calls these methods by name, and answers "method not found" for the rest of the protocol."""

    def __init__(self, service: SessionService, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._service = service
        self._conversations: dict[str, Conversation] = {}
        self._early_notices: list[Notice] = []
        self._opening = asyncio.Lock()
        self._tidying: set[asyncio.Task[None]] = set()
        self._leaving = False
        self.editor = AgentSideConnection(cast(Agent, self), writer, reader, listening=False, observers=[self._observe])
        service.listen(self._hear)

    async def initialize(self, **_: Any) -> schema.InitializeResponse:
        abilities = schema.AgentCapabilities(
            load_session=True,
            prompt_capabilities=schema.PromptCapabilities(image=True, embedded_context=True),
            mcp_capabilities=schema.McpCapabilities(http=True, sse=True),
            session_capabilities=schema.SessionCapabilities(
                list=schema.SessionListCapabilities(), close=schema.SessionCloseCapabilities()
            ),
        )
        about = schema.Implementation(name="buddy", title="Buddy", version=__version__)
        return schema.InitializeResponse(
            protocol_version=PROTOCOL_VERSION, agent_capabilities=abilities, agent_info=about, auth_methods=[]
        )

    async def new_session(self, cwd: str, mcp_servers: list[Any] | None = None, **_: Any) -> schema.NewSessionResponse:
        with _refusals():
            if not Path(cwd).is_absolute():
                raise UsageError(tr("The editor must give an absolute folder, and {folder} is not.", folder=cwd))
            async with self._opening:
                session = await self._service.new(Path(cwd))
                self._attach(session)
            await self._add_servers(session, mcp_servers)
        return schema.NewSessionResponse(session_id=session, modes=updates.modes(self._service.snapshot(session)))

    async def load_session(
        self, session_id: str, mcp_servers: list[Any] | None = None, **_: Any
    ) -> schema.LoadSessionResponse:
        with _refusals():
            if not await self._service.records.exists(session_id):
                # A session is stored only once it has had a turn. On this code, a client starts a new one.
                raise RequestError(_NOT_FOUND, tr("There is no session {id}. Start a new one.", id=session_id))
            async with self._opening:
                session = await self._service.reopen(session_id)
                if known := self._conversations.get(session):
                    await known.detach()
                conversation = self._attach(session)
            await self._add_servers(session, mcp_servers)  # at once: a call that was waiting may be theirs
            await conversation.replay()
        conversation.start()
        return schema.LoadSessionResponse(modes=updates.modes(self._service.snapshot(session)))

    async def list_sessions(
        self, cwd: str | None = None, cursor: str | None = None, **_: Any
    ) -> schema.ListSessionsResponse:
        folder = str(await asyncio.to_thread(Path(cwd).resolve)) if cwd else None
        start = int(cursor) if cursor and cursor.isdecimal() else 0
        with _refusals():
            found = await self._service.records.sessions(workspace=folder, limit=start + _PAGE + 1)
        sessions = [
            schema.SessionInfo(
                session_id=info.id,
                cwd=info.workspace,
                title=info.title,
                updated_at=datetime.datetime.fromtimestamp(info.updated, datetime.UTC).isoformat(),
            )
            for info in found[start : start + _PAGE]
        ]
        more = len(found) > start + _PAGE
        return schema.ListSessionsResponse(sessions=sessions, next_cursor=str(start + _PAGE) if more else None)

    async def close_session(self, session_id: str, **_: Any) -> schema.CloseSessionResponse:
        with _refusals():
            conversation = self._conversation(session_id)
            del self._conversations[session_id]
            await conversation.detach()
            async with self._opening:
                await self._service.close(session_id)
            await self._close_leftovers()
        return schema.CloseSessionResponse()

    async def set_session_mode(self, session_id: str, mode_id: str, **_: Any) -> schema.SetSessionModeResponse:
        with _refusals():
            if mode_id not in MODES:
                raise UsageError(tr("There is no mode {mode}.", mode=mode_id) + did_you_mean(mode_id, MODES))
            await self._service.set_options(self._conversation(session_id).session, mode=mode_id)
        return schema.SetSessionModeResponse()

    async def prompt(self, session_id: str, prompt: list[Any], **_: Any) -> schema.PromptResponse:
        with _refusals():
            return schema.PromptResponse(stop_reason=await self._conversation(session_id).prompt(prompt))

    async def cancel(self, session_id: str, **_: Any) -> None:
        if conversation := self._conversations.get(session_id):
            await conversation.cancel()

    async def leave(self) -> None:
        for conversation in list(self._conversations.values()):
            await conversation.detach()
        with contextlib.suppress(ConnectionError):
            await self.editor.close()
        self._leaving = True
        await asyncio.gather(*self._tidying)

    def _conversation(self, session_id: str) -> Conversation:
        if session_id not in self._conversations:
            raise UsageError(tr("The session {id} is not open here. Load it, or start a new one.", id=session_id))
        return self._conversations[session_id]

    def _attach(self, session: str) -> Conversation:
        conversation = self._conversations[session] = Conversation(self._service, session, self.editor)
        if self._service.workspaces.skips_own_settings(session):
            text = tr("Skipped .buddy/: this folder is not trusted. To trust it, run `buddy` in it once.")
            self._hear(Notice(text=text, level="warning"))
        while self._early_notices:
            conversation.hear(self._early_notices.pop(0))
        return conversation

    async def _add_servers(self, session: str, servers: list[Any] | None) -> None:
        if servers:
            await self._service.workspaces.add_mcp_servers(session, {one.name: _settings(one) for one in servers})

    async def _close_leftovers(self) -> None:
        """Close the sessions that the editor does not use.

        /fork and /run open sessions that the editor may never load, and these would keep a workspace open."""
        async with self._opening:
            in_use = {self._service.snapshot(session).info.workspace for session in self._conversations}
            for session in [self._service.snapshot(session) for session in self._service.owned]:
                if not session.running and session.info.workspace not in in_use:
                    await self._service.close(session.id)

    def _hear(self, event: Event) -> None:
        if root := self._service.root_of(event.session):
            if conversation := self._conversations.get(root):
                conversation.hear(event)
            elif isinstance(event, StatusUpdate) and not (event.snapshot.running or self._leaving):
                self._tidying.add(task := asyncio.create_task(self._close_leftovers()))
                task.add_done_callback(self._tidying.discard)
        elif isinstance(event, Notice):
            tell(event.text)
            if self._opening.locked() or not self._conversations:
                self._early_notices.append(event)
            else:
                for conversation in self._conversations.values():
                    conversation.hear(event)

    def _observe(self, seen: StreamEvent) -> None:
        """Start passing on a session's events. An editor drops updates for a session until it has been told the id."""
        match seen.direction, seen.message:
            case StreamDirection.OUTGOING, {"result": {"sessionId": str(session_id)}}:
                self._conversations[session_id].start()


def _settings(server: Any) -> dict[str, Any]:
    if isinstance(server, schema.McpServerStdio):
        return {"command": server.command, "args": server.args, "env": {item.name: item.value for item in server.env}}
    if isinstance(server, schema.HttpMcpServer | schema.SseMcpServer):
        return {"type": server.type, "url": server.url, "headers": {item.name: item.value for item in server.headers}}
    return {}  # the plugin names it as one that it cannot start
