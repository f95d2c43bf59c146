"""What belongs to the process: the store, the open workspaces and the sessions that it owns."""

import asyncio
import shutil
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from buddy.agent.session import SESSIONS, Session, new_session_id
from buddy.common.errors import BuddyError, UsageError, explain
from buddy.common.tasks import uninterrupted
from buddy.config.settings import load_settings
from buddy.config.workspace_config import WORKSPACE_CONFIG, Composition, WorkspaceConfig
from buddy.events.sessions import TurnStart
from buddy.kernel.kernel import Kernel
from buddy.plugins.loader import load_plugin
from buddy.safety.trust import locate
from buddy.service.workspace import WORKSPACE, Workspace
from buddy.store.base import STORE, SessionInfo, Store
from buddy.text.i18n import tr
from buddy.toolkit.gate import POLICY
from buddy.toolkit.options import RunOptions, inherited_mode


class Runtime:
    """Use it as an async context manager. `options` are the RunOptions that flags set, for every session.

    `attended` is what its sessions start with: whether someone is there to answer approvals."""

    store: Store

    def __init__(
        self,
        config: WorkspaceConfig,
        options: dict[str, Any] | None = None,
        *,
        kernel: Kernel | None = None,
        attended: bool = False,
    ) -> None:
        self.config, self.options, self.attended = config, options or {}, attended
        self.kernel = kernel or Kernel()
        self.kernel.services |= {WORKSPACE_CONFIG: config, SESSIONS: self}
        self.sessions: dict[str, Session] = {}
        self._workspaces: list[Workspace] = []
        self._toggled: dict[Path, dict[str, bool]] = {}
        """What /plugins switched in workspaces that have since closed. It lasts until Buddy exits."""
        self._releases: dict[str, Callable[[], None]] = {}
        self._opening_workspace, self._opening_session = asyncio.Lock(), asyncio.Lock()

    async def __aenter__(self) -> Self:
        rows = await asyncio.to_thread(load_settings, self.config)
        if "store" not in rows or rows["store"].disabled:
            raise UsageError(tr("Buddy needs a store. To keep nothing on disk, set `store: {{plugin: memory}}`."))
        self.kernel.add("store", *await asyncio.to_thread(load_plugin, rows["store"], rows))
        await self.kernel.settle()
        if error := self.kernel.slots["store"].error:
            raise BuddyError(explain(error)) from error
        self.store = self.kernel.get(STORE)
        return self

    async def __aexit__(self, *_: object) -> None:
        await uninterrupted(self._close())

    async def _close(self) -> None:
        try:
            await self.close_sessions()
        finally:
            await self._unload(self._workspaces)
            if "store" in self.kernel.slots:
                await self.kernel.remove("store")

    async def close_sessions(self) -> None:
        await asyncio.gather(*(self.close_session(s) for s in list(self.sessions.values()) if not s.parent))

    async def close_workspaces(self, *, keep: Collection[object]) -> None:
        """Close the other workspaces, with their servers."""
        if not self._opening_session.locked() and (unused := [one for one in self._workspaces if one not in keep]):
            self._workspaces[:] = [one for one in self._workspaces if one in keep]
            self._toggled |= {one.config.folder: one.toggled for one in unused if one.toggled}
            await uninterrupted(self._unload(unused))

    async def _unload(self, workspaces: list[Workspace]) -> None:
        async with self._opening_workspace:  # a folder's new servers start only after its old ones have stopped
            while workspaces:
                await workspaces.pop().kernel.close()

    async def workspace(self, folder: Path | None = None, composition: Composition | None = None) -> Workspace:
        """The workspace for a folder, started on first use. The defaults are the launch's."""
        folder, composition = folder or self.config.folder, composition or self.config.composition
        async with self._opening_workspace:
            config = await asyncio.to_thread(locate, folder, self.config.home, composition)
            for known in self._workspaces:
                if (known.config.folder, known.config.composition) == (config.folder, composition):
                    return known
            workspace = Workspace(self.kernel, replace(config, environ=self.config.environ), attended=self.attended)
            workspace.toggled = self._toggled.pop(config.folder, {})
            try:
                await workspace.start()
            except BaseException:
                await workspace.kernel.close()
                raise
            self._workspaces.append(workspace)
            return workspace

    def new_session(self, workspace: Workspace, /, **options: Any) -> Session:
        session = self._blank_session(workspace, new_session_id(), options)
        self.sessions[session.id], self._releases[session.id] = session, self.store.own_new(session.id)
        return session

    async def new_session_as(self, workspace: Workspace, session_id: str, options: Mapping[str, Any]) -> Session:
        """For an id that other processes know too. Raises SessionBusy."""
        session = self._blank_session(workspace, session_id, options)
        self.sessions[session_id], self._releases[session_id] = session, await self.store.acquire(session_id)
        return session

    def _blank_session(self, workspace: Workspace, session_id: str, options: Mapping[str, Any]) -> Session:
        info = SessionInfo(session_id, str(workspace.config.folder), root=session_id)
        session = Session(workspace, info, self._options(workspace, {**self.options, **options}))
        session.attended = self.attended
        return session

    def new_session_beside(self, session: Session) -> Session:
        new = self.new_session(session.get(WORKSPACE))
        new.attended = session.attended
        return new

    async def find(self, prefix: str) -> SessionInfo:
        """The stored session that an id, or a unique start of one, names."""
        found = await self.store.find(prefix) if prefix else []
        if not found:
            raise UsageError(tr("There is no session {id}. `buddy sessions` lists them.", id=prefix))
        if len(found) > 1:
            ids = ", ".join(info.id for info in found)
            raise UsageError(tr("{id} starts several ids: {ids}. Give more of it.", id=prefix, ids=ids))
        return found[0]

    async def latest(self) -> SessionInfo:
        """The launch folder's most recent session."""
        for info in await self.store.sessions(workspace=str(self.config.folder), limit=1):
            return info
        raise UsageError(
            tr("There is no session in {folder} yet. Run `buddy` to start one.", folder=self.config.folder)
        )

    async def open_session(self, prefix: str, *, as_started: bool = False) -> Session:
        """Take ownership of a stored root session, in its own workspace. Raises SessionBusy.

        With `as_started`, an unfinished turn gets the plugins and trust that it started with, ready to `resume`."""
        async with self._opening_session:
            if prefix in self.sessions:
                return self.sessions[prefix]
            root = (await self.find(prefix)).root
            if root in self.sessions:
                return self.sessions[root]
            release = await self.store.acquire(root)
            try:
                session = await self._load(await self.find(root), as_started)  # read again, now that it holds still
            except BaseException:
                release()
                raise
            self.sessions[root], self._releases[root] = session, release
            return session

    async def _load(self, info: SessionInfo, as_started: bool) -> Session:
        if not await asyncio.to_thread(Path(info.workspace).is_dir):
            advice = tr("Put it back, or read the session with: buddy sessions export {id}", id=info.id)
            raise UsageError(tr("This session's folder, {folder}, is gone.", folder=info.workspace) + f" {advice}")
        composition = None
        if as_started and info.head and info.status in ("working", "waiting"):
            [*_, start] = await self.store.branch(info.head, types=[TurnStart.type])
            if isinstance(start, TurnStart):
                composition = replace(Composition(**start.composition), patches=tuple(start.composition["patches"]))
        workspace = await self.workspace(Path(info.workspace), composition)
        session = Session(workspace, info, RunOptions())
        session.attended = self.attended
        await session.load()
        kept = {name: value for name, value in session.state.chosen.items() if name in ("model", "thinking")}
        kept["mode"] = inherited_mode(session.state.mode, workspace.get(POLICY).starting_mode)
        session.next_options = self._options(workspace, kept | self.options)
        return session

    async def open_child(self, parent: Session, child: str) -> Session:
        if child not in self.sessions:
            stored = await self.store.find(child)
            new = SessionInfo(child, parent.info.workspace, root=parent.root.id, parent=parent.id)
            session = Session(parent.workspace, stored[0] if stored else new, parent.options, parent)
            await session.load()
            self.sessions[child] = session
        return self.sessions[child]

    async def close_session(self, session: Session) -> None:
        """Stop a session and let another process own it."""
        try:
            await session.close()
        finally:
            self.sessions.pop(session.id, None)
            self._releases.pop(session.id, lambda: None)()

    async def delete_session(self, session_id: str) -> None:
        if session := self.sessions.get(session_id):
            await session.cancel()
            await self.close_session(session)
        release = await self.store.acquire(session_id)
        try:
            await self.store.delete(session_id)
            await asyncio.to_thread(shutil.rmtree, self.config.home.saved_output / session_id, ignore_errors=True)
        finally:
            release()

    def _options(self, workspace: Workspace, given: dict[str, Any]) -> RunOptions:
        policy = workspace.get(POLICY)
        for rule in given.get("allow", ()):
            policy.check_rule(rule)
        return replace(RunOptions(mode=policy.starting_mode), **given)
