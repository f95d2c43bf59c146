"""Command output that was too long for a result, kept where `read_file` and `grep` reach it unasked."""

import asyncio
import contextlib
import re
import secrets
from pathlib import Path

from buddy.config.home import write_private
from buddy.kernel.keys import Service
from buddy.toolkit.tool import ToolError

_ON_DISK, _IN_MEMORY = 100_000_000, 30_000_000
_NAME = re.compile(r"[\w-]+/[0-9a-f]{8}\.txt")


class SavedOutput:
    """On this computer, whatever the host. The oldest goes first. Unless `durable`, nothing reaches the disk."""

    def __init__(self, folder: Path, durable: bool) -> None:
        self._folder, self._durable = folder, durable
        self._held: dict[Path, bytes] = {}

    async def save(self, session: str, text: str) -> Path:
        path = self._folder / session / f"{secrets.token_hex(4)}.txt"
        if self._durable:
            with contextlib.suppress(OSError):  # with a full disk, memory will do
                await asyncio.to_thread(self._write, path, text)
                return path
        self._held[path] = text.encode()
        while sum(map(len, self._held.values())) > _IN_MEMORY:
            del self._held[next(iter(self._held))]
        return path

    def owns(self, given: str) -> bool:
        """Tell whether a path names saved output. Such a read skips the path policy."""
        if not given.endswith(".txt"):  # every read asks, and parsing a path is slow
            return False
        path = Path(given)
        return path.parent.parent == self._folder and bool(_NAME.fullmatch(f"{path.parent.name}/{path.name}"))

    async def load(self, given: str) -> bytes:
        try:
            return self._held.get(Path(given)) or await asyncio.to_thread(Path(given).read_bytes)
        except FileNotFoundError:
            raise ToolError("That output is no longer kept.", "not_found") from None

    def _write(self, path: Path, text: str) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(path, text)
        total = 0
        files = {file: file.stat() for file in self._folder.glob("*/*.txt")}
        for file in sorted(files, key=lambda file: -files[file].st_mtime):
            total += files[file].st_size
            if total > _ON_DISK:
                file.unlink(missing_ok=True)


SAVED_OUTPUT = Service[SavedOutput]("saved-output")
