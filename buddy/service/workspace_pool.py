"""The workspaces that are open in this process."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path

from buddy.common.tasks import uninterrupted
from buddy.config.workspace_config import Composition, WorkspaceConfig
from buddy.kernel.kernel import Kernel
from buddy.safety.trust import locate
from buddy.service.workspace import Workspace


class WorkspacePool:
    """Counts the users of each workspace. It starts with its first user, and stops with its last, servers and all."""

    def __init__(self, kernel: Kernel, config: WorkspaceConfig, *, attended: bool = False) -> None:
        self._kernel, self._config, self._attended = kernel, config, attended
        self._users: dict[Workspace, int] = {}
        self._toggled: dict[Path, dict[str, bool]] = {}
        """What /plugins switched in workspaces that have since stopped. It lasts until Buddy exits."""
        self._lock = asyncio.Lock()
        """Held to start or stop a workspace, so that a folder's new servers start after its old ones have stopped."""

    @contextlib.asynccontextmanager
    async def hold(
        self, folder: Path | None = None, composition: Composition | None = None
    ) -> AsyncIterator[Workspace]:
        """Use a folder's workspace for the length of the block. The defaults are the launch's."""
        async with self._lock:
            workspace = await self._find_or_start(
                folder or self._config.folder, composition or self._config.composition
            )
            self.retain(workspace)
        try:
            yield workspace
        finally:
            await self.release(workspace)

    def retain(self, workspace: Workspace) -> None:
        """Keep a workspace that is in use open until `release` is called."""
        self._users[workspace] += 1

    async def release(self, workspace: Workspace) -> None:
        if workspace in self._users:  # or else the whole pool has closed
            self._users[workspace] -= 1
            if not self._users[workspace]:
                await uninterrupted(self._stop_if_unused(workspace))

    async def aclose(self) -> None:
        """Stop every workspace, used or not."""
        async with self._lock:
            while self._users:
                await self._users.popitem()[0].kernel.close()

    async def _find_or_start(self, folder: Path, composition: Composition) -> Workspace:
        config = await asyncio.to_thread(locate, folder, self._config.home, composition)
        for known in self._users:
            if (known.config.folder, known.config.composition) == (config.folder, composition):
                return known
        workspace = Workspace(self._kernel, replace(config, environ=self._config.environ), attended=self._attended)
        workspace.toggled = dict(self._toggled.get(config.folder, {}))
        try:
            await workspace.start()
        except BaseException:
            await workspace.kernel.close()
            raise
        self._users[workspace] = 0
        return workspace

    async def _stop_if_unused(self, workspace: Workspace) -> None:
        async with self._lock:
            if self._users.get(workspace) == 0:  # it may have found a new user while this waited
                del self._users[workspace]
                self._toggled[workspace.config.folder] = workspace.toggled
                await workspace.kernel.close()
