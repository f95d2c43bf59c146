"""What only a front end with a screen of its own needs from the service."""

from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any

from buddy.agent import hooks
from buddy.agent.command import COMMANDS, Command
from buddy.commands.plugins import TRUST_QUESTION
from buddy.host.base import HOST
from buddy.kernel.context import Context
from buddy.service.onboarding import Onboarding, OnboardingUi
from buddy.service.resume_hint import resume_command
from buddy.service.routing import CommandInfo
from buddy.service.session_pool import SessionPool
from buddy.service.workspace import WORKSPACE

if TYPE_CHECKING:
    from buddy.service.file_finder import FileFinder


class Interactive:
    """Commands and the onboarding last as long as the process."""

    def __init__(self, sessions: SessionPool) -> None:
        self._sessions, self._context = sessions, Context(sessions.kernel, "frontend", built_in=True)
        self._finder: FileFinder | None = None

    def add_command(self, info: CommandInfo, run: Callable[[str], Awaitable[str | None]]) -> None:
        """Add a slash command of the front end's own.

        It gets what follows its name, and runs in read-only sessions too."""
        command = Command(info.name, info.help, lambda _session, argument, _ui: run(argument), info.usage)
        self._context.add(COMMANDS, info.name, command)

    def start_onboarding(self, ui: OnboardingUi) -> Onboarding:
        """Return the onboarding. From now on, /reload also asks for trust through `ui`."""
        onboarding = Onboarding(self._sessions, ui)
        self._context.provide(TRUST_QUESTION, onboarding.ask_for_trust)
        return onboarding

    def on_reload(self, session: str, listener: Callable[[], None]) -> Callable[[], object]:
        """Be called after the session's workspace has reloaded its settings, until the result is called."""
        return self._sessions.get(session).workspace.kernel.bus.on(hooks.RELOAD, listener)

    def row_options(self, session: str, row: str) -> Mapping[str, Any]:
        """Return the checked options of a row of the session's settings."""
        rows = self._sessions.get(session).get(WORKSPACE).rows
        return dict(rows[row].options) if row in rows else {}

    async def find_files(self, session: str, typed: str) -> list[str]:
        """Return paths that the start of a mention could become. A folder's ends in a slash."""
        from buddy.service.file_finder import FileFinder

        if (host := self._sessions.get(session).find(HOST)) is None:
            return []
        if self._finder is None or self._finder.host is not host:
            self._finder = FileFinder(host)
        return await self._finder.find(typed)

    async def why_no_sandbox(self, session: str) -> str | None:
        return await self._sessions.get(session).get(HOST).why_no_sandbox()

    def resume_command(self, session: str, flags: Mapping[str, Any]) -> str:
        """Return the command line that goes on with a session, for a Buddy that was started with `flags`."""
        return resume_command(self._sessions.get(session), flags)
