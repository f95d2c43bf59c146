"""The sessions that are open in this process. Only the service's own parts and built-in plugins see the objects."""

import asyncio
import shutil
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from buddy.agent.session import Session, new_session_id
from buddy.common.errors import BuddyError, UsageError
from buddy.config.workspace_config import Composition, WorkspaceConfig
from buddy.events.base import Event
from buddy.events.sessions import TurnStart
from buddy.kernel.kernel import Kernel
from buddy.service.client import Client
from buddy.service.drafts import Drafts
from buddy.service.snapshot import Snapshot, snapshot_of
from buddy.service.workspace import WORKSPACE, Workspace
from buddy.service.workspace_pool import WorkspacePool
from buddy.store.base import STORE, SessionBusy, SessionInfo, Store
from buddy.text.i18n import tr
from buddy.toolkit.gate import POLICY
from buddy.toolkit.options import RunOptions, inherited_mode


class SessionPool:
    """Holds each session, and with it its workspace, from `create`, `open` or `view` until `close`.

    `options` are the RunOptions that flags set for every session, and `client` is the one that sessions start with."""

    def __init__(self, kernel: Kernel, config: WorkspaceConfig, options: dict[str, Any], client: Client) -> None:
        self.kernel, self.config, self.options, self._default_client = kernel, config, options, client
        self.workspaces = WorkspacePool(kernel, config, attended=client.attended)
        self.drafts = Drafts(kernel)
        self.owned: dict[str, Session] = {}
        """The root sessions that this process may write to, and their running children."""
        self._viewed: dict[str, Session] = {}
        self._clients: dict[str, Client] = {}
        self._releases: dict[str, Callable[[], None]] = {}
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @property
    def store(self) -> Store:
        return self.kernel.get(STORE)

    # Looking sessions up.

    def find(self, session: str) -> Session | None:
        return self.owned.get(session) or self._viewed.get(session)

    def get(self, session: str) -> Session:
        if (found := self.find(session)) is None:
            raise UsageError(tr("The session {id} is not open here. Load it, or start a new one.", id=session))
        return found

    def writable(self, session: str) -> Session:
        found = self.get(session)
        if found.parent:
            raise BuddyError(tr("A subagent's session can only be read. Esc returns to the one that started it."))
        if session not in self.owned:
            raise BuddyError(tr("Another Buddy has this session open. Leave it there, then choose it again here."))
        return found

    def snapshot(self, session: str) -> Snapshot:
        found = self.get(session)
        return snapshot_of(found, read_only=bool(found.parent) or session not in self.owned)

    async def stored(self, prefix: str) -> SessionInfo:
        """Return the stored session that an id, or a unique start of one, names. Raises UsageError."""
        found = await self.store.find(prefix) if prefix else []
        if not found:
            raise UsageError(tr("There is no session {id}. `buddy sessions` lists them.", id=prefix))
        if len(found) > 1:
            ids = ", ".join(info.id for info in found)
            raise UsageError(tr("{id} starts several ids: {ids}. Give more of it.", id=prefix, ids=ids))
        return found[0]

    def client_of(self, session: str) -> Client:
        return self._clients.get(session, self._default_client)

    def assign(self, session: Session, client: Client | None, options: Mapping[str, Any] | None = None) -> None:
        """Give a session another client, or change the options of its next turn."""
        if client:
            self._clients[session.id], session.attended = client, client.attended
            session.masks_input = client.masks_input
        if options:
            session.next_options = replace(session.next_options, **options)

    # Opening.

    async def create(self, workspace: Workspace, options: Mapping[str, Any], session_id: str = "") -> Session:
        """Start a root session. With an id that other processes know too, this may raise SessionBusy."""
        acquire = self.store.acquire if session_id else self.store.acquire_new
        session_id = session_id or new_session_id()
        info = SessionInfo(session_id, str(workspace.config.folder), root=session_id)
        session = Session(workspace, info, _run_options(workspace, {**self.options, **options}))
        self._add(session, await acquire(session_id))
        return session

    async def create_beside(self, session: Session) -> Session:
        new = await self.create(session.get(WORKSPACE), {})
        self.assign(new, self.client_of(session.id))
        return new

    async def open(self, prefix: str, *, as_started: bool = False, composition: Composition | None = None) -> Session:
        """Take ownership of a stored session's root, in its own workspace. Raises SessionBusy.

        With `as_started`, an unfinished turn gets the plugins and trust that it started with, ready to `resume`.
        Otherwise it gets `composition`, by default the launch's. A guest's session always stays a guest's."""
        root = prefix if prefix in self.owned else (await self.stored(prefix)).root
        async with self._lock(root):
            if root not in self.owned:
                release = await self.store.acquire(root)
                try:
                    info = await self.stored(root)  # read again, now that it is ours
                    await self._load(info, await _composition_for(self.store, info, as_started, composition), release)
                finally:
                    if root not in self.owned:
                        release()
                await self._stop_viewing(root)
                await self.drafts.recover(root)
            return self.owned[root]

    async def claim(self, session_id: str, folder: Path, composition: Composition, options: Mapping[str, Any]) -> None:
        """Create the session that has this id, or open it if some process has begun it. Raises SessionBusy."""
        if session_id in self.owned:
            raise SessionBusy(tr("This session is working. Wait for it, or press Esc to stop it."))
        if not await self.store.find(session_id):
            async with self.workspaces.hold(folder, composition) as workspace:
                await self.create(workspace, options, session_id)
                if not await self.store.find(session_id):  # asked again, now that nobody else can begin it
                    return
                await self.close(session_id)
        self.assign(await self.open(session_id, as_started=True, composition=composition), None, options)

    async def open_child(self, parent: Session, child: str) -> Session:
        if child not in self.owned:
            stored = await self.store.find(child)
            new = SessionInfo(child, parent.info.workspace, root=parent.root.id, parent=parent.id)
            session = Session(parent.workspace, stored[0] if stored else new, parent.options, parent)
            await session.load()
            self.owned[child] = session
        return self.owned[child]

    async def view(self, prefix: str) -> Session:
        """Return a session as it stands, without taking ownership of it."""
        info = self.owned[prefix].info if prefix in self.owned else await self.stored(prefix)
        if session := self.owned.get(info.id):
            if session.parent:  # it must stay readable after its work has ended
                await self._keep_viewing(session)
            return session
        root = (self.find(info.root) or await self.view(info.root)) if info.parent else None
        composition = root.workspace.config.composition if root else None
        async with self.workspaces.hold(Path(info.workspace), composition) as workspace:
            session = Session(workspace, info, RunOptions(), root)
            await session.load()
            await self._keep_viewing(session)
        return session

    # Closing.

    async def close(self, session_id: str) -> None:
        """Stop a root session and let another process own it, or stop viewing any session."""
        async with self._lock(session_id):
            await self._close(session_id)

    async def close_child(self, child: Session) -> None:
        try:
            await child.close()
        finally:
            self.owned.pop(child.id, None)

    async def delete(self, session_id: str) -> None:
        async with self._lock(session_id):
            if session := self.owned.get(session_id):
                if session.queue:
                    session.take_back()
                await session.cancel()
                await self._close(session_id)
            await self.drafts.flush()
            release = await self.store.acquire(session_id)
            try:
                await self.store.delete(session_id)
                await asyncio.to_thread(shutil.rmtree, self.config.home.saved_output / session_id, ignore_errors=True)
            finally:
                release()
            await self._stop_viewing(session_id)

    async def aclose(self) -> None:
        try:
            await asyncio.gather(*map(self.close, list(self._releases)))
        finally:
            await self.workspaces.aclose()

    def _lock(self, session_id: str) -> asyncio.Lock:
        """Return the lock for opening and closing a session, so that nobody is handed one that is on its way out."""
        return self._locks.setdefault(session_id, asyncio.Lock())

    def _add(self, session: Session, release: Callable[[], None]) -> None:
        self.workspaces.retain(session.get(WORKSPACE))
        session.attended, session.masks_input = self._default_client.attended, self._default_client.masks_input
        self.owned[session.id], self._releases[session.id] = session, release

    async def _load(self, info: SessionInfo, composition: Composition | None, release: Callable[[], None]) -> None:
        if not await asyncio.to_thread(Path(info.workspace).is_dir):
            advice = tr("Put it back, or read the session with: buddy sessions export {id}", id=info.id)
            raise UsageError(tr("This session's folder, {folder}, is gone.", folder=info.workspace) + f" {advice}")
        async with self.workspaces.hold(Path(info.workspace), composition) as workspace:
            session = Session(workspace, info, RunOptions())
            await session.load()
            kept = {name: value for name, value in session.state.chosen.items() if name in ("model", "thinking")}
            kept["mode"] = inherited_mode(session.state.mode, workspace.get(POLICY).starting_mode)
            session.next_options = _run_options(workspace, kept | self.options)
            self._add(session, release)

    async def _close(self, session_id: str) -> None:
        if session_id not in self._releases:
            return await self._stop_viewing(session_id)
        session = self.owned[session_id]
        try:
            await session.close()
            await self.drafts.flush()
        finally:
            del self.owned[session_id]
            self._clients.pop(session_id, None)
            self._releases.pop(session_id)()
            await self._stop_viewing(session_id)
            await self.workspaces.release(session.get(WORKSPACE))

    async def _keep_viewing(self, session: Session) -> None:
        self.workspaces.retain(session.get(WORKSPACE))
        earlier, self._viewed[session.id] = self._viewed.get(session.id), session
        if earlier:
            await self.workspaces.release(earlier.get(WORKSPACE))

    async def _stop_viewing(self, session_id: str) -> None:
        """Drop the view of a session, and those of its children if it is a root."""
        dropped = [one.id for one in self._viewed.values() if session_id in (one.id, one.info.root)]
        for session in [self._viewed.pop(key) for key in dropped]:
            await self.workspaces.release(session.get(WORKSPACE))


async def _composition_for(
    store: Store, info: SessionInfo, as_started: bool, wanted: Composition | None
) -> Composition | None:
    if as_started and info.head and info.status in ("working", "waiting"):
        return _composition_of((await store.branch(info.head, types=[TurnStart.type]))[-1])
    if wanted and wanted.guest:
        return wanted
    # Under the owner's plugins, the owner's notes and mail would enter a history that the guest goes on with.
    starts = await store.history(info.id, types=[TurnStart.type])
    return latest if starts and (latest := _composition_of(starts[-1])).guest else wanted


def _composition_of(start: Event) -> Composition:
    assert isinstance(start, TurnStart)
    return replace(Composition(**start.composition), patches=tuple(start.composition.get("patches", ())))


def _run_options(workspace: Workspace, given: dict[str, Any]) -> RunOptions:
    policy = workspace.get(POLICY)
    for rule in given.get("allow", ()):
        policy.check_rule(rule)
    return replace(RunOptions(mode=policy.starting_mode), **given)
