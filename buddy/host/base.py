"""The host contract. Tools touch the world only through it, so swapping the host moves them all."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import Literal, Protocol

from buddy.host.servers import Servers
from buddy.kernel.keys import Service


@dataclass(frozen=True)
class Entry:
    path: PurePath
    kind: Literal["file", "folder", "link", "special"]
    size: int
    modified: float


class PathSet(Protocol):
    @property
    def base(self) -> PurePath:
        """Where to look for its paths, besides the workspace."""

    def covers(self, path: PurePath) -> bool: ...


@dataclass(frozen=True)
class Spawn:
    """How to start a process. It gets the user's environment, less its secrets and Buddy's virtualenv, and no pager."""

    command: str | Sequence[str]
    """A line for the host's shell, or a program and its arguments."""
    folder: PurePath | None = None
    """The workspace by default."""
    env: Mapping[str, str] | None = None
    stdin: bool = False
    """Open a pipe for `write`; otherwise the process reads end-of-file."""
    stderr: bool = True
    """Mix errors into the output; otherwise drop them, as a protocol on stdout needs."""
    terminal: tuple[int, int] | None = None
    """Columns and rows of a pseudo-terminal to run in."""
    confined: bool = False
    hidden: Sequence[PathSet] = ()
    """Paths to keep from it if it is confined."""
    network: str = ""
    """Confined processes that give the same name share a private loopback."""


class Process(ABC):
    """A running process with everything that it starts. None of it outlives Buddy."""

    confined: bool = False

    @abstractmethod
    async def read(self) -> bytes:
        """Return the next output. Empty once the process has exited, even if a child of it still holds the pipe."""

    @abstractmethod
    async def write(self, data: bytes) -> None: ...

    @abstractmethod
    async def wait(self) -> int:
        """Return the exit status."""

    @abstractmethod
    async def kill(self) -> None:
        """End the whole tree. Safe to call twice, and after the exit."""


class Host(ABC):
    """Paths are absolute and the host's own. A failure is an OSError; a lost connection is a ConnectionError,
    after which the next call connects again."""

    label: str
    """For people: "this computer", "me@build-box"."""
    workspace: PurePath
    is_local: bool = False
    """True if these paths are this process's too, which is what undo needs."""
    keeps_processes: bool = True
    """False if every process is ended with the call that started it."""
    shell: Literal["bash", "powershell"] = "bash"
    system: str = "Linux"

    @cached_property
    def servers(self) -> Servers:
        """The other computers whose paths may be looked at before a call is approved."""
        return Servers([self.workspace])

    @abstractmethod
    async def resolve(self, path: str | PurePath, *, follow: bool = True) -> PurePath:
        """Make a path absolute from the workspace, with `~`, `..` and links resolved. It need not exist.

        Without `follow`, a link in the last place stays, as deleting or moving it requires."""

    @abstractmethod
    async def stat(self, path: PurePath) -> Entry | None:
        """Return the entry itself, not what it links to; None if there is none."""

    @abstractmethod
    async def entries(self, folder: PurePath) -> list[Entry]:
        """Return what a folder holds, sorted by name."""

    @abstractmethod
    async def read(self, path: PurePath, offset: int = 0, limit: int | None = None) -> bytes:
        """Return bytes of a regular file. Anything else raises rather than blocks."""

    @abstractmethod
    async def write(self, path: PurePath, data: bytes) -> None:
        """Create or replace a file, and any missing folders. Mode and links stay; a failure leaves the old file."""

    @abstractmethod
    async def move(self, source: PurePath, target: PurePath) -> None:
        """Rename, creating missing folders. Raises FileExistsError rather than overwrite."""

    @abstractmethod
    async def remove(self, path: PurePath) -> None:
        """Delete a file, a link or a whole folder, never following links."""

    @abstractmethod
    async def spawn(self, spawn: Spawn) -> Process:
        """Start a process. If it is to be confined and cannot be, raise: never run it unconfined."""

    @abstractmethod
    async def which(self, program: str) -> str | None: ...

    @abstractmethod
    async def why_no_sandbox(self) -> str | None:
        """Return None if this host can confine a process, and otherwise a sentence for the user."""

    async def sandbox_limits(self, confined: bool) -> str:
        """Tell the model what a process that is spawned with this `confined` may do. Empty if it is not limited."""
        return ""

    async def secret_variables(self) -> list[str]:
        """Return the names of the user's environment variables that are kept from processes."""
        return []

    async def walk(self, folder: PurePath) -> AsyncIterator[Entry]:
        """Yield everything under a folder, in a stable order, never following links.

        An inner folder that has gone, or may not be listed, counts as empty."""
        for entry in await self.entries(folder):
            yield entry
            if entry.kind == "folder":
                with contextlib.suppress(PermissionError, FileNotFoundError):
                    async for inner in self.walk(entry.path):
                        yield inner

    def shown(self, path: PurePath) -> str:
        """Return a path as people and the model should read it: relative if it is in the workspace."""
        return path.relative_to(self.workspace).as_posix() if path.is_relative_to(self.workspace) else str(path)


HOST = Service[Host]("host")
