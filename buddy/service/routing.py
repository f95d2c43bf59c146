"""What a line of input is, and what is done with it: a slash command, the user's own shell command, or a message."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from buddy.agent.command import COMMANDS, command_in
from buddy.agent.message_size import require_fit
from buddy.agent.session import Session
from buddy.common.errors import UsageError
from buddy.events.conversation import Attachment
from buddy.service.client import CommandUi
from buddy.service.mentions import attachments_for
from buddy.service.session_pool import SessionPool
from buddy.text.i18n import tr


@dataclass(frozen=True)
class CommandInfo:
    name: str
    help: str
    """One line, to translate when it is shown."""
    usage: str


@dataclass(frozen=True)
class Route:
    kind: Literal["message", "command", "shell"]
    command: str = ""
    """A slash command's name."""
    argument: str = ""
    """What follows that name, or the `!`."""
    front_ends_own: bool = False
    """The front end added the command, which needs no session that can be written to."""


class Router:
    def __init__(self, sessions: SessionPool) -> None:
        self._sessions = sessions

    def commands(self, session: str) -> Mapping[str, CommandInfo]:
        known = self._sessions.get(session).items(COMMANDS)
        return {name: CommandInfo(name, command.help, command.usage) for name, command in sorted(known.items())}

    def route(self, session: str, text: str, typed: str) -> Route:
        known = self._sessions.get(session).items(COMMANDS)
        if typed.startswith("/") and (found := command_in(text, known)):
            command, argument = found
            own = command is self._sessions.kernel.items(COMMANDS).get(command.name)
            return Route("command", command.name, argument, front_ends_own=own)
        # Markdown that starts with an image is no command.
        exclaims = typed.startswith("!") and text.startswith("!") and not text.startswith("![")
        if exclaims and self._sessions.client_of(session).shell and (line := text[1:].strip()):
            return Route("shell", argument=line)
        return Route("message")

    async def submit(
        self, session_id: str, text: str, typed: str, attachments: Sequence[Attachment], ui: CommandUi
    ) -> str | None:
        route = self.route(session_id, text, typed)
        if route.kind == "command":
            if text != typed and route.command != "run":  # a workflow may give its input to tools alone
                await require_fit(self._sessions.get(session_id), text)
            return await self._run_command(session_id, route, ui)
        session = self._sessions.writable(session_id)
        if route.kind == "shell":
            await session.start("shell", f"!{route.argument}", command=route.argument)
        elif (attached := [*attachments, *await attachments_for(session, typed)]) or text.strip():
            await require_fit(session, text)
            await session.send(text, attached)
        else:
            raise UsageError(tr("The message is empty. Say what you want done."))
        return None

    async def _run_command(self, session_id: str, route: Route, ui: CommandUi) -> str | None:
        session = self._sessions.get(session_id) if route.front_ends_own else self._sessions.writable(session_id)
        command = session.items(COMMANDS)[route.command]
        try:
            return await command.run(session, route.argument, _UiByIds(ui, self._sessions, session_id))
        finally:
            session.changed()


@dataclass(frozen=True)
class _UiByIds:
    """Commands speak of sessions, and front ends of ids."""

    ui: CommandUi
    sessions: SessionPool
    origin: str

    async def choose(self, title: str, choices: Sequence[str]) -> int | None:
        return await self.ui.choose(title, choices)

    async def ask(self, title: str, about: str = "", *, secret: bool = False) -> str | None:
        return await self.ui.ask(title, about, secret=secret)

    async def open(self, session: Session) -> None:
        self.sessions.assign(session, self.sessions.client_of(self.origin))
        await self.ui.open(session.id)

    def draft(self, text: str) -> None:
        self.ui.draft(text)
