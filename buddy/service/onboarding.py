"""What a folder needs before work can start in it: the user's trust, and a model."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Protocol

from buddy.common.errors import BuddyError
from buddy.config.env_file import env_file_url
from buddy.config.workspace_config import WorkspaceConfig
from buddy.model.base import MODELS, NoEndpoint, Untrusted
from buddy.safety.trust import has_own_settings, locate, own_files, remember_trust
from buddy.service.session_pool import SessionPool
from buddy.service.workspace import WORKSPACE, Workspace
from buddy.text.i18n import tr
from buddy.text.plain import revealed

_FILES_NAMED = 30


class OnboardingUi(Protocol):
    """The two questions that a front end puts to the user."""

    async def confirm_trust(self, explanation: str) -> bool: ...

    async def set_up_model(self, load_saved: Callable[[], Awaitable[str]]) -> bool:
        """Save a model in the user's settings, and say whether one is now set up.

        `load_saved` applies the settings and names the model in effect. It raises BuddyError if none can work."""


class Onboarding:
    def __init__(self, sessions: SessionPool, ui: OnboardingUi) -> None:
        self._sessions, self._ui = sessions, ui
        self._greeted: set[Path] = set()

    async def prepare_folder(self, folder: Path) -> None:
        """Ask what has to be asked, once for each folder. Call it before opening a session there."""
        async with self._sessions.workspaces.hold(folder) as workspace:
            config = workspace.config
            if config.folder in self._greeted:
                return
            self._greeted.add(config.folder)
            if not config.trusted and (has_own_settings(config) or isinstance(self._model_error(workspace), Untrusted)):
                await self._load_if_trusted(workspace)
            if isinstance(self._model_error(workspace), NoEndpoint):
                await self._set_up_model(workspace)

    async def require_model(self, session_id: str) -> None:
        """Ask again for trust or a model, if the session still lacks one.

        A message cannot go without an answer that was withheld, so ask again."""
        session = self._sessions.writable(session_id)
        workspace = session.get(WORKSPACE)
        match self._model_error(workspace, session.options.model):
            case Untrusted():
                await self._load_if_trusted(workspace)
            case NoEndpoint():
                await self._set_up_model(workspace)

    async def change_model(self, session_id: str) -> None:
        """Set a model up afresh. The session drops its own choice for it."""
        session = self._sessions.get(session_id).root
        session.require_idle()
        saved = await self._set_up_model(session.get(WORKSPACE))
        if saved and session.id in self._sessions.owned:
            await session.set_options(model=None)

    async def ask_for_trust(self, workspace: Workspace) -> bool:
        config = workspace.config
        while True:
            seen = await asyncio.to_thread(_fingerprint, config)
            if not await self._ui.confirm_trust(await asyncio.to_thread(_what_trust_allows, config)):
                return False
            if seen == await asyncio.to_thread(_fingerprint, config):  # or else it changed while the user read
                break
        await asyncio.to_thread(remember_trust, config)
        return True

    async def _load_if_trusted(self, workspace: Workspace) -> None:
        if await self.ask_for_trust(workspace):
            await workspace.reload()

    async def _set_up_model(self, workspace: Workspace) -> bool:
        async def load_saved() -> str:
            await workspace.reload("model")
            return workspace.get(MODELS).choose().name

        return await self._ui.set_up_model(load_saved)

    def _model_error(self, workspace: Workspace, model: str | None = None) -> BuddyError | None:
        try:
            workspace.get(MODELS).choose(model or self._sessions.options.get("model"))
        except BuddyError as error:
            return error
        return None


def _fingerprint(config: WorkspaceConfig) -> str | None:
    return locate(config.folder, config.home, config.composition, trust=True).composition.trust


def _what_trust_allows(config: WorkspaceConfig) -> str:
    parts = [str(config.folder)]
    if files := [path.relative_to(config.folder).as_posix() for path in own_files(config)]:
        more = [tr("and {count} more", count=len(files) - _FILES_NAMED)] if files[_FILES_NAMED:] else []
        warning = tr("It has settings of its own. They can run code and change what Buddy does without asking:")
        parts.append("\n  ".join([warning, *files[:_FILES_NAMED], *more]))
    if url := env_file_url(config.folder):
        parts.append(tr("Its .env sends your messages, and perhaps your own key, to {url}", url=url))
    parts.append(tr("Trust it only if you trust whoever wrote it. If any of this changes, Buddy asks again."))
    return revealed("\n\n".join(parts))
