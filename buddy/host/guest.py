"""The host of a guest: one folder of this computer, and nothing else of it, whatever anyone approves."""

import errno
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePath

from buddy.common.program_folders import program_folders
from buddy.config.workspace_config import WORKSPACE_CONFIG, WorkspaceConfig
from buddy.host import local, path_normalisation
from buddy.host.base import HOST, Entry
from buddy.host.sandbox import Mount, Sandbox
from buddy.host.sensitive import is_protected
from buddy.kernel.context import Context

inject = [WORKSPACE_CONFIG]
provides = [HOST]

_VARIABLES = ("LANG", "LC_ALL", "TZ")


def apply(ctx: Context, config: None) -> None:
    host = GuestHost(ctx.get(WORKSPACE_CONFIG))
    ctx.defer(host.aclose)
    ctx.provide(HOST, host)


class GuestHost(local.LocalHost):
    """Each path is checked just before it is used. That holds as long as no command runs meanwhile, which could put a
    link in its place. So call `end_processes` after each call."""

    keeps_processes = False

    def __init__(self, workspace_config: WorkspaceConfig) -> None:
        super().__init__(workspace_config, local.Config.model_construct(confine=True))

    async def resolve(self, path: str | PurePath, *, follow: bool = True) -> PurePath:
        # A path that plainly leads outside is not looked at: it could name a server, or tell where a link leads.
        whole = _by_text(self.workspace, path)
        return await super().resolve(path, follow=follow) if whole.is_relative_to(self.workspace) else whole

    async def stat(self, path: PurePath) -> Entry | None:
        inside = (await self.resolve(path, follow=False)).is_relative_to(self.workspace)
        return await super().stat(path) if inside else None

    async def entries(self, folder: PurePath) -> list[Entry]:
        await self._inside(folder)
        return await super().entries(folder)

    async def read(self, path: PurePath, offset: int = 0, limit: int | None = None) -> bytes:
        return await super().read(await self._inside(path), offset, limit)

    async def write(self, path: PurePath, data: bytes) -> None:
        await super().write(await self._changeable(path, follow=True), data)

    async def move(self, source: PurePath, target: PurePath) -> None:
        await self._changeable(source)
        await self._changeable(target)
        await super().move(source, target)

    async def remove(self, path: PurePath) -> None:
        await super().remove(await self._changeable(path))

    async def which(self, program: str) -> str | None:
        # Searches run side by side, and so must start no process.
        return None if program == "rg" else await super().which(program)

    async def secret_variables(self) -> list[str]:
        return []

    async def end_processes(self) -> None:
        while self._processes:
            await (process := self._processes.pop()).kill()
            process.close()

    async def _inside(self, path: PurePath, *, follow: bool = True) -> PurePath:
        if not (real := await self.resolve(path, follow=follow)).is_relative_to(self.workspace):
            raise OSError(errno.EACCES, "Only the user's own folder can be used", str(path))
        return real

    async def _changeable(self, path: PurePath, *, follow: bool = False) -> PurePath:
        real = await self._inside(path, follow=follow)
        if real == self.workspace or is_protected(real, self.workspace):
            raise OSError(errno.EACCES, "The folder itself, and its settings, cannot be changed", str(path))
        return real

    def _environment(self) -> dict[str, str]:
        environ = self._workspace_config.environ
        own = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": "/tmp"}
        return {name: environ[name] for name in _VARIABLES if name in environ} | own

    @cached_property
    def _sandbox(self) -> Sandbox:
        config = self._workspace_config
        return _GuestSandbox(config.folder, config.home, [], self._cleanup, config.environ.get("PATH"))


def _by_text(workspace: PurePath, path: str | PurePath) -> Path:
    return Path(os.path.normpath(path_normalisation.join(workspace, os.path.expanduser(path))))


class _GuestSandbox(Sandbox):
    @cached_property
    def limits(self) -> str:
        return (
            "Commands run in a sandbox with no network, which shows only the workspace, the system's programs and a "
            "private /tmp. Every process ends with its call, so there are no background jobs, and run_code keeps no "
            "variables."
        )

    def _root(self) -> list[str]:
        return []

    def _private(self) -> Iterator[Mount]:
        """Yield the programs too, which must be mounted after /tmp if they lie in it."""
        yield from super()._private()
        for path in program_folders():
            yield path, ["--ro-bind-try", str(path)]

    def _shows(self, path: Path) -> bool:
        return any(path.is_relative_to(folder) for folder in (self._workspace, *program_folders()))

    def _secrets_outside(self) -> Iterator[Path]:
        owner = self._home.owner or self._home
        return filter(Path.exists, (owner.config, owner.data, *super()._secrets_outside()))
