"""The `e2b` host: files and processes in an E2B cloud sandbox, one for each local folder."""

import asyncio
import contextlib
import hashlib
import importlib
import logging
import os
from typing import TYPE_CHECKING

from pydantic import Field

from buddy.common.errors import UsageError, require_extra
from buddy.config.workspace_config import WORKSPACE_CONFIG
from buddy.host.base import HOST
from buddy.host.options import HostOptions
from buddy.host.remote.host import RemoteFolder, RemoteHost
from buddy.host.remote.link import Channel, worker_command
from buddy.kernel.context import Context
from buddy.text.i18n import tr
from buddy.text.secrets import guard

if TYPE_CHECKING:
    from e2b import AsyncCommandHandle, AsyncSandbox

provides = [HOST]

LEASE_SECONDS = 120
"""The sandbox pauses, keeping its files, this long after the last Buddy that uses it has gone, however it went."""
_LARGEST_MESSAGE = 256_000
_CLOSING_SECONDS = 2

log = logging.getLogger(__name__)


class Config(HostOptions):
    template: str = Field("base", description="The sandbox template. It needs Python 3.7 or later.")
    workspace: RemoteFolder = Field("/home/user/workspace", description="The folder to work in, made if missing.")


def apply(ctx: Context, config: Config) -> None:
    require_extra("e2b", "e2b")
    workspace_config = ctx.get(WORKSPACE_CONFIG)
    if not (key := workspace_config.environ.get("E2B_API_KEY")):
        raise UsageError(tr("The e2b host needs a key. Set E2B_API_KEY, or use --profile code to work here."))
    guard(key)
    owner = os.fsencode(f"{workspace_config.home.data}\0{workspace_config.folder}\0{config.template}")
    host = E2bHost(config, key, tag=hashlib.sha256(owner).hexdigest()[:32])
    ctx.defer(host.close)
    ctx.provide(HOST, host)


class E2bHost(RemoteHost):
    creates_workspace = True

    def __init__(self, config: Config, key: str, tag: str) -> None:
        """`tag` finds the same sandbox again in a later run."""
        super().__init__("E2B", config.workspace, config.pass_env)
        self._template, self._key, self._metadata = config.template, key, {"buddy": tag}

    async def start_worker(self) -> Channel:
        await asyncio.to_thread(importlib.import_module, "e2b")
        output = asyncio.Queue[str]()
        try:
            sandbox = await self._sandbox()
            command = await sandbox.commands.run(
                f"exec {worker_command('python3')} 2>&1",
                background=True,
                on_stdout=output.put_nowait,
                stdin=True,
                timeout=0,
                retain_output=False,
            )
        except Exception as error:  # the SDK's errors have no common base
            message = tr("Cannot open an E2B sandbox: {reason}. Check E2B_API_KEY and the network.", reason=error)
            raise ConnectionError(message) from error
        return E2bChannel(sandbox, command, output)

    async def _sandbox(self) -> "AsyncSandbox":
        from e2b import AsyncSandbox, SandboxQuery, SandboxState

        query = SandboxQuery(metadata=self._metadata, state=[SandboxState.RUNNING, SandboxState.PAUSED])
        for known in await AsyncSandbox.list(query, api_key=self._key).next_items():
            return await AsyncSandbox.connect(known.sandbox_id, timeout=LEASE_SECONDS, api_key=self._key)
        return await AsyncSandbox.create(
            self._template,
            timeout=LEASE_SECONDS,
            metadata=self._metadata,
            lifecycle={"on_timeout": "pause"},
            api_key=self._key,
        )


class E2bChannel(Channel):
    """The SDK gives output as text, which suits the worker: its lines are ASCII."""

    def __init__(
        self, sandbox: "AsyncSandbox", command: "AsyncCommandHandle[None]", output: asyncio.Queue[str]
    ) -> None:
        self._command, self._output = command, output
        self._ending = asyncio.create_task(self._await_end())
        self._renewing = asyncio.create_task(self._renew(sandbox))

    async def send(self, data: bytes) -> None:
        for start in range(0, len(data), _LARGEST_MESSAGE):
            await self._command.send_stdin(data[start : start + _LARGEST_MESSAGE])

    async def receive(self) -> bytes:
        return (await self._output.get()).encode()

    async def close(self) -> None:
        with contextlib.suppress(Exception):
            await self._command.close_stdin(request_timeout=_CLOSING_SECONDS)
            await asyncio.wait([self._ending], timeout=_CLOSING_SECONDS)
        await self._command.disconnect()
        self._renewing.cancel()
        await asyncio.wait([self._ending, self._renewing])

    async def _await_end(self) -> None:
        try:
            await self._command.wait()
        except Exception as error:
            log.warning("The worker in the E2B sandbox ended: %s", error)
        finally:
            self._output.put_nowait("")

    async def _renew(self, sandbox: "AsyncSandbox") -> None:
        while True:
            await asyncio.wait([self._ending], timeout=LEASE_SECONDS / 4)
            if self._ending.done():
                return
            try:
                await sandbox.set_timeout(LEASE_SECONDS)
            except Exception as error:
                log.warning("Could not extend the E2B sandbox's time: %s", error)
