"""The `local` host: this computer."""

import asyncio
import contextlib
import errno
import os
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import PurePath

from pydantic import Field

from buddy.common import system
from buddy.common.environment import NOBODY_AT_THE_KEYBOARD, secret_variables, users_environment
from buddy.common.programs import NOT_IN_CURRENT_FOLDER, check_arguments, find_program, located
from buddy.common.tasks import uninterrupted
from buddy.common.watchdog import Cleanup
from buddy.config.workspace_config import WORKSPACE_CONFIG, WorkspaceConfig
from buddy.host import disk, path_normalisation
from buddy.host.base import HOST, Entry, Host, Process, Spawn
from buddy.host.options import HostOptions
from buddy.host.process import LocalProcess
from buddy.host.sandbox import Sandbox
from buddy.kernel.context import Context
from buddy.text.i18n import tr

inject = [WORKSPACE_CONFIG]
provides = [HOST]


class Config(HostOptions):
    confine: bool = Field(False, description="Run every command in the sandbox, in every mode.")
    writable: list[str] = Field([], description="Paths besides the workspace that a confined command may write to.")


def apply(ctx: Context, config: Config) -> None:
    host = LocalHost(ctx.get(WORKSPACE_CONFIG), config)
    ctx.defer(host.aclose)
    ctx.provide(HOST, host)


class LocalHost(Host):
    is_local = True
    system = system.NAME

    def __init__(self, workspace_config: WorkspaceConfig, config: Config) -> None:
        self.label = tr("this computer")
        self.workspace = workspace_config.folder
        self._workspace_config, self._config = workspace_config, config
        self._shell = system.find_shell(workspace_config.environ.get("PATH"))
        self.shell = self._shell.kind
        self._cleanup = Cleanup()
        self._processes: list[LocalProcess] = []
        for folder in (workspace_config.home.config, workspace_config.home.data):
            self.servers.approve(folder)

    async def resolve(self, path: str | PurePath, *, follow: bool = True) -> PurePath:
        whole = path_normalisation.join(self.workspace, str(path))
        if unseen := self.servers.by_name_alone(whole):
            return unseen
        if sys.platform == "win32":
            followed = whole if follow else whole.parent
            if unseen := await asyncio.to_thread(self.servers.behind_links, followed, disk.link_target):
                return unseen / whole.relative_to(followed)
        resolved = await asyncio.to_thread(disk.resolve, self.workspace, path, follow)
        self.servers.approve(resolved)  # a drive that the user has mapped leads to its server
        return resolved

    async def stat(self, path: PurePath) -> Entry | None:
        self.servers.check(path)
        return await asyncio.to_thread(disk.entry_at, path)

    async def entries(self, folder: PurePath) -> list[Entry]:
        self.servers.check(folder)
        return await asyncio.to_thread(disk.entries, folder)

    async def read(self, path: PurePath, offset: int = 0, limit: int | None = None) -> bytes:
        self.servers.check(path)
        return await asyncio.to_thread(disk.read, path, offset, limit)

    async def write(self, path: PurePath, data: bytes) -> None:
        await self._require_workspace(path)
        await uninterrupted(asyncio.to_thread(disk.write, path, data))

    async def move(self, source: PurePath, target: PurePath) -> None:
        await self._require_workspace(target)
        await uninterrupted(asyncio.to_thread(disk.move, source, target))

    async def remove(self, path: PurePath) -> None:
        await uninterrupted(asyncio.to_thread(disk.remove, path))

    async def which(self, program: str) -> str | None:
        env = await asyncio.to_thread(self._environment)
        return await asyncio.to_thread(find_program, program, env.get("PATH", os.defpath), self.workspace)

    async def why_no_sandbox(self) -> str | None:
        return await asyncio.to_thread(lambda: self._sandbox.why_not)

    async def sandbox_limits(self, confined: bool) -> str:
        if not (confined or self._config.confine) or await self.why_no_sandbox():
            return ""
        return await asyncio.to_thread(lambda: self._sandbox.limits)

    async def secret_variables(self) -> list[str]:
        return secret_variables(self._workspace_config.environ, self._config.pass_env)

    async def spawn(self, spawn: Spawn) -> Process:
        starting = asyncio.create_task(self._start(spawn))
        try:
            return await uninterrupted(starting)
        except asyncio.CancelledError:
            if not starting.cancelled() and not starting.exception():
                await starting.result().kill()
            raise

    async def aclose(self) -> None:
        await uninterrupted(asyncio.to_thread(self._cleanup.close))
        for process in self._processes:
            await process.kill()
            process.close()

    async def _require_workspace(self, path: PurePath) -> None:
        """Raise if making the path's missing folders would make the workspace again, after the user has moved it."""
        if path.is_relative_to(self.workspace) and not await self.stat(self.workspace):
            gone = "The workspace has been moved or deleted, so nothing was written. Stop, and tell the user"
            raise OSError(errno.ENOENT, gone, str(self.workspace))

    async def _start(self, spawn: Spawn) -> LocalProcess:
        confined, folder = spawn.confined or self._config.confine, spawn.folder or self.workspace
        env = await asyncio.to_thread(self._environment)
        self._cleanup.open(env)
        env |= (
            {"TERM": "xterm-256color", "PAGER": "cat", "GIT_PAGER": "cat"} if spawn.terminal else NOBODY_AT_THE_KEYBOARD
        )
        if not isinstance(spawn.command, str):  # a line that was approved may well say `cmd /c build.bat`
            env |= NOT_IN_CURRENT_FOLDER
        env |= {"PWD": str(folder), **(spawn.env or {})}
        arguments = await asyncio.to_thread(self._arguments, spawn.command, folder, env)
        held = contextlib.ExitStack()
        process = LocalProcess(self._cleanup, confined, tidy=held.close)
        try:
            if confined:
                arguments = await asyncio.to_thread(self._sandbox.wrap, arguments, folder, spawn, held)
            await process.start(arguments, folder, env, spawn)
        except BaseException:
            process.close()
            held.close()
            raise
        self._processes = [process, *(other for other in self._processes if not other.finished)]
        return process

    def _environment(self) -> dict[str, str]:
        return users_environment(self._workspace_config.environ, self._config.pass_env)

    def _arguments(self, command: str | Sequence[str], folder: PurePath, env: dict[str, str]) -> list[str]:
        if "\0" in "".join(command):
            raise OSError(errno.EINVAL, "A command cannot contain a NUL character")
        if isinstance(command, str):
            return self._shell.arguments(command)
        arguments = located(command, env.get("PATH", os.defpath), folder)
        check_arguments(arguments)
        return arguments

    @cached_property
    def _sandbox(self) -> Sandbox:
        workspace_config = self._workspace_config
        writable = [disk.resolve(workspace_config.folder, path, follow=True) for path in self._config.writable]
        return Sandbox(
            workspace_config.folder,
            workspace_config.home,
            writable,
            self._cleanup,
            workspace_config.environ.get("PATH"),
        )
