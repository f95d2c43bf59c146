"""The host contract, carried out by a worker on another machine."""

import asyncio
import contextlib
import itertools
import time
from abc import abstractmethod
from base64 import b64decode, b64encode
from pathlib import PurePath, PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator

from buddy.common.environment import NOBODY_AT_THE_KEYBOARD, secret_variables, withheld_variables
from buddy.host.base import Entry, Host, Process, Spawn
from buddy.host.remote.link import Channel, Link, worker_program
from buddy.text.i18n import tr

_SLOW_FAILURE_SECONDS = 5
_PIECE = 2 << 20
_GREETING_SECONDS = 60
_KILL_SECONDS = 5
_IN_A_TERMINAL = {"TERM": "xterm-256color", "PAGER": "cat", "GIT_PAGER": "cat"}


def _absolute(path: str) -> str:
    if not path.startswith("/"):
        raise ValueError(tr("give the folder's full path on that machine, starting with /"))
    return path


RemoteFolder = Annotated[str, AfterValidator(_absolute)]


class RemoteHost(Host):
    """Connects on first use, and again after a loss. A subclass says only how to start the worker."""

    creates_workspace = False

    def __init__(self, label: str, workspace: str, pass_env: list[str]) -> None:
        self.label, self.workspace = label, PurePosixPath(workspace)
        self._pass_env = pass_env
        self._link: Link | None = None
        self._connecting = asyncio.Lock()
        self._jobs = itertools.count()
        self._failure, self._retry_at = "", 0.0

    @abstractmethod
    async def start_worker(self) -> Channel:
        """Run `worker_command` on the other machine. Raises ConnectionError with the cause and the next step."""

    async def close(self) -> None:
        if self._link:
            await self._link.close()

    async def resolve(self, path: str | PurePath, *, follow: bool = True) -> PurePath:
        return PurePosixPath(await self._ask("resolve", str(path), str(self.workspace), follow))

    async def stat(self, path: PurePath) -> Entry | None:
        found = await self._ask("describe", str(path))
        return _entry(found) if found else None

    async def entries(self, folder: PurePath) -> list[Entry]:
        return list(map(_entry, await self._ask("entries", str(folder))))

    async def read(self, path: PurePath, offset: int = 0, limit: int | None = None) -> bytes:
        data = bytearray()
        while True:
            wanted = _PIECE if limit is None else min(_PIECE, limit - len(data))
            piece = b64decode(await self._ask("read", str(path), offset + len(data), wanted))
            data += piece
            if len(piece) < _PIECE:
                return bytes(data)

    async def write(self, path: PurePath, data: bytes) -> None:
        await self._ask("write", str(path), b64encode(data).decode())

    async def move(self, source: PurePath, target: PurePath) -> None:
        await self._ask("move", str(source), str(target))

    async def remove(self, path: PurePath) -> None:
        await self._ask("remove", str(path))

    async def which(self, program: str) -> str | None:
        found: str | None = await self._ask("which", program)
        return found

    async def why_no_sandbox(self) -> str:
        return tr("Commands on {host} cannot be confined.", host=self.label)

    async def secret_variables(self) -> list[str]:
        return secret_variables(await self._ask("environment"), self._pass_env)

    async def spawn(self, spawn: Spawn) -> Process:
        if spawn.confined:
            raise OSError(await self.why_no_sandbox())
        link, job = await self._connected(), next(self._jobs)
        command = spawn.command if isinstance(spawn.command, str) else list(spawn.command)
        folder = str(spawn.folder or self.workspace)
        manners = _IN_A_TERMINAL if spawn.terminal else NOBODY_AT_THE_KEYBOARD
        withheld = withheld_variables(await link.ask("environment"), self._pass_env)
        env = {**dict.fromkeys(withheld), **manners, "PWD": folder, **(spawn.env or {})}
        process = RemoteProcess(link, job)
        try:
            await link.ask("spawn", job, command, folder, env, spawn.stdin, spawn.stderr, spawn.terminal)
        except asyncio.CancelledError:
            await process.kill()
            raise
        return process

    async def _ask(self, operation: str, *arguments: object) -> Any:
        return await (await self._connected()).ask(operation, *arguments)

    async def _connected(self) -> Link:
        async with self._connecting:
            if self._link is None or self._link.lost:
                await self.close()
                if (began := time.monotonic()) < self._retry_at:
                    raise ConnectionError(self._failure)
                try:
                    self._link = await self._connect()
                except ConnectionError as error:
                    # Several plugins need the host at the start of a turn, and must not each sit out a timeout.
                    if (waited := time.monotonic() - began) > _SLOW_FAILURE_SECONDS:
                        self._failure, self._retry_at = str(error), time.monotonic() + waited
                    raise
            return self._link

    async def _connect(self) -> Link:
        program = await asyncio.to_thread(worker_program)
        link = Link(await self.start_worker(), self.label, program)
        try:
            await self._greet(link)
        except BaseException:
            await link.close()
            raise
        return link

    async def _greet(self, link: Link) -> None:
        try:
            async with asyncio.timeout(_GREETING_SECONDS):
                real, self.system = await link.ask("prepare", str(self.workspace), self.creates_workspace)
            self.workspace = PurePosixPath(real)  # or every resolved path would seem to be outside it
        except (ConnectionError, TimeoutError):
            message = tr("Buddy needs Python 3.7 or later on {host}, and could not start it.", host=self.label)
            raise ConnectionError(f"{message} {link.last_words}".strip()) from None
        except OSError as error:
            raise ConnectionError(
                tr(
                    "Cannot work in {folder} on {host}: {reason}. Create it, or change the host's workspace.",
                    folder=self.workspace,
                    host=self.label,
                    reason=error.strerror,
                )
            ) from None


class RemoteProcess(Process):
    def __init__(self, link: Link, job: int) -> None:
        self._link, self._job = link, job
        self._reading: asyncio.Future[str] | None = None

    async def read(self) -> bytes:
        # The request outlives a cancelled read, so that the next one gets its answer and no output is lost.
        self._reading = self._reading or self._link.ask("take_output", self._job)
        data = await asyncio.shield(self._reading)
        self._reading = None
        return b64decode(data)

    async def write(self, data: bytes) -> None:
        await self._link.ask("give_input", self._job, b64encode(data).decode())

    async def wait(self) -> int:
        return int(await self._link.ask("wait", self._job))

    async def kill(self) -> None:
        with contextlib.suppress(ConnectionError, TimeoutError):  # a worker that loses Buddy ends it anyway
            async with asyncio.timeout(_KILL_SECONDS):
                await self._link.ask("kill", self._job)


def _entry(found: list[Any]) -> Entry:
    return Entry(PurePosixPath(found[0]), *found[1:])
