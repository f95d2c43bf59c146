"""Going from one session to another: opening it, carrying its draft, and letting go of those left behind."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path

from buddy.common.errors import BuddyError, UsageError
from buddy.service.onboarding import Onboarding
from buddy.service.sessions import SessionService
from buddy.store.base import SessionBusy, SessionInfo
from buddy.text.i18n import tr
from buddy.toolkit.options import RunOptions

from ..composer.editor import Composer
from .selection import Selection
from .session_view import SessionView


class Switcher:
    def __init__(
        self,
        service: SessionService,
        selection: Selection,
        view: SessionView,
        composer: Composer,
        onboarding: Onboarding,
        *,
        demo: bool,
        on_switched: Callable[[], None],
        is_run: Callable[[str], Awaitable[bool]],
    ) -> None:
        self._service, self._selection, self._view, self._composer = service, selection, view, composer
        self._onboarding, self._demo, self._on_switched = onboarding, demo, on_switched
        self._is_run = is_run
        self._drafts: dict[str, str] = {}
        self._options: dict[str, RunOptions] = {}
        """Of sessions that were let go of: coming back within one run does not reset the mode."""
        self._viewed: set[str] = set()
        """Open for reading only."""

    async def new(self, folder: Path | None = None) -> None:
        folder, left = folder or self._service.config.folder, self._composer.message
        async with self._selection.lock, self._entering(folder):
            session = self._selection.id
            if not self._is_unused(folder):
                session = await self._service.new(folder)
                workspace = self._service.snapshot(session).info.workspace
                self._drafts[session] = await self._service.drafts.take_unsent(workspace)
            await self._show(session, left=left)

    async def open(self, prefix: str, at: int | None = None) -> None:
        """Show a session, or the message `at` in it. One that cannot be owned, or that is the queue's to finish,
        is shown for reading."""
        left = self._composer.message
        async with self._selection.lock:
            info = await self._service.records.find(prefix)
            if info.root in self._service.owned or await self._is_run(info.root):
                await self._show(await self._view_unless_owned(info), at, left)
                return
            async with self._entering(Path(info.workspace)):
                with contextlib.suppress(SessionBusy):
                    await self._reopen(info.root)
                await self._show(await self._view_unless_owned(info), at, left)

    async def show(self, session: str) -> None:
        """Show a session that is open already, reading its transcript afresh."""
        async with self._selection.lock:
            await self._show(session)

    async def delete(self, session: str) -> None:
        async with self._selection.lock, contextlib.AsyncExitStack() as stack:
            if on_screen := session == self._selection.root:  # or its servers would stop, only to start again
                await stack.enter_async_context(self._service.hold())
            await self._service.delete(session)
            self._options.pop(session, None)
            self._selection.unread.discard(session)
            self._selection.unseen_notes.pop(session, None)
            if on_screen:
                await self._show(await self._service.new())
            self._view.sessions_changed()

    async def close_idle(self) -> None:
        """Let go of sessions that have nothing to do, so that other processes can have them."""
        selection, service = self._selection, self._service
        async with selection.lock:
            for session in self._viewed - {selection.id, selection.root}:
                self._viewed.discard(session)
                if session not in service.owned:
                    await service.close(session)
            for session in service.owned:
                if self._can_close(session):
                    self._options[session] = service.snapshot(session).next_options
                    await self._save_draft(session)
                    await service.close(session)
                    self._view.sessions_changed()

    def give_back(self, session: str, text: str) -> None:
        """Put text ahead of a session's draft, whether or not it is on screen."""
        if session == self._selection.id:
            self._composer.restore(text)
        else:
            self._drafts[session] = "\n".join(filter(None, [text, self._drafts.get(session)]))

    async def save_drafts(self) -> None:
        self._drafts[self._selection.id] = self._composer.message
        for session in self._service.owned:
            with contextlib.suppress(BuddyError):
                await self._save_draft(session)

    @contextlib.asynccontextmanager
    async def _entering(self, folder: Path) -> AsyncIterator[None]:
        """Ask what a folder needs, and keep its plugins running until a session is open in it."""
        if self._demo and folder != self._service.config.folder:
            message = tr(
                "The demo's script stays out of other folders. Add --cwd {folder}, or leave out --demo.", folder=folder
            )
            raise UsageError(message)
        async with self._service.hold(folder):
            await self._onboarding.prepare_folder(folder)
            yield

    def _is_unused(self, folder: Path) -> bool:
        """Tell whether the session on screen is as good as a new one in that folder."""
        if self._selection.id not in self._service.owned:
            return False
        info = self._selection.snapshot().info
        return not info.head and info.workspace == str(folder)

    async def _reopen(self, session: str) -> None:
        options = self._options.get(session)
        await self._service.reopen(session, options=vars(options) if options else None)
        self._options.pop(session, None)
        self._drafts[session] = await self._service.drafts.get(session)

    async def _view_unless_owned(self, info: SessionInfo) -> str:
        if info.id in self._service.owned:
            return info.id
        self._viewed |= {info.id, info.root}
        return await self._service.view(info.id)

    async def _show(self, session: str, at: int | None = None, left: str | None = None) -> None:
        """Put a session on screen. `left` is the draft at the time of asking, and what was typed since goes along."""
        before = self._selection.id
        draft = self._drafts.pop(session, "")
        if not before:
            self._composer.restore(draft)
        elif session != before:
            now = self._composer.message
            self._drafts[before] = stays = left if left is not None and now.startswith(left) else now
            self._composer.switch_to(draft + now.removeprefix(stays))
        elif draft:  # it was on screen for reading, and its last owner left this
            self._composer.restore(draft)
        self._selection.select(session)
        await self._view.open(at)
        self._on_switched()

    def _can_close(self, session: str) -> bool:
        if session == self._selection.root or self._selection.commands:
            return False
        now = self._service.snapshot(session)
        if now.running or now.background or now.queued or session in self._selection.unseen_notes:
            return False
        return bool(now.info.head) or not self._drafts.get(session)  # with no turn, it would leave the list

    async def _save_draft(self, session: str) -> None:
        draft = self._drafts.pop(session, "").strip()
        info = self._service.snapshot(session).info
        if info.head:
            await self._service.drafts.set(session, draft)
        elif not self._demo:
            await self._service.drafts.keep_unsent(info.workspace, draft)
