"""A program in a pseudo-terminal, and the screen that it draws."""

import asyncio
import contextlib
import importlib
import time

from buddy.host.base import Process, Spawn
from buddy.toolkit.tool import Call

COLUMNS, ROWS = 120, 40

_QUIET_SECONDS = 0.4
_SLICE = 1024
"""Bytes drawn at a time: emulation is slow, and the event loop must go on."""
_BACKLOG = 64 * _SLICE


class Terminal:
    def __init__(self, process: Process, command: str) -> None:
        import pyte

        self.command, self.process = command, process
        self.ending = ""
        """How the program ended, once it has."""
        self.unsent = ""
        """What was typed key by key since the last Enter."""
        self._screen = pyte.Screen(COLUMNS, ROWS)
        self._stream = pyte.ByteStream(self._screen)
        self._replies: list[str] = []
        self._screen.write_process_input = self._replies.append  # type: ignore[method-assign, assignment]
        self._drawn_at = 0.0
        self._drawing = asyncio.create_task(self._draw())

    @classmethod
    async def start(cls, call: Call, command: str) -> "Terminal":
        await asyncio.to_thread(importlib.import_module, "pyte")
        # The Linux console is the terminal that pyte emulates.
        spawn = Spawn(command, env={"TERM": "linux"}, stdin=True, terminal=(COLUMNS, ROWS))
        return cls(await call.spawn(spawn), command)

    @property
    def text(self) -> str:
        rows = ("".join(self._screen.buffer[y][x].data for x in range(COLUMNS)) for y in range(ROWS))
        return "\n".join(row.rstrip() for row in rows).rstrip()

    @property
    def cursor(self) -> tuple[int, int]:
        """Row and column, from 1."""
        return self._screen.cursor.y + 1, self._screen.cursor.x + 1

    async def settle(self, seconds: float, until: str = "") -> bool:
        """Wait for `until` to show, or without it for output to come and then pause. False if time ran out."""
        began = time.monotonic()
        while not self.ending:
            now = time.monotonic()
            if until in self.text if until else began < self._drawn_at < now - _QUIET_SECONDS:
                return True
            if now - began >= seconds:
                return False
            await asyncio.wait([self._drawing], timeout=0.05)
        return True

    async def close(self) -> None:
        await self.process.kill()
        self._drawing.cancel()
        await asyncio.wait([self._drawing])

    async def _draw(self) -> None:
        try:
            while data := await self.process.read():
                data = data[-_BACKLOG:]  # of a flood, only the end would stay on the screen
                for start in range(0, len(data), _SLICE):
                    with contextlib.suppress(Exception):  # pyte trips over some sequences, then carries on
                        self._stream.feed(data[start : start + _SLICE])
                    self._drawn_at = time.monotonic()
                    await asyncio.sleep(0)
                await self._reply()
            self.ending = f"exited with status {await self.process.wait()}"
        except OSError as error:
            self.ending = f"ended: {error}"

    async def _reply(self) -> None:
        """Send the terminal's answer to the program. Some programs ask where the cursor is, and wait."""
        if replies := "".join(self._replies):
            self._replies.clear()
            with contextlib.suppress(OSError):
                await self.process.write(replies.encode())
