"""Buddy's end of one connection to a worker."""

import asyncio
import contextlib
import itertools
import json
import shlex
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from buddy.text.i18n import tr
from buddy.text.plain import one_line

HEARTBEAT_SECONDS = 30
PATIENCE_SECONDS = 300
"""A worker that hears nothing for this long ends its processes, since a cut cable closes no stream."""

_REPLY = b'{"reply_to"'
_LOADER = """
files, processes, worker = modules = [{"__name__": "buddy_worker"} for _ in sources]
for source, module in zip(sources, modules):
    exec(source, module)
worker["serve"](files["OPERATIONS"] + processes["OPERATIONS"], processes["kill_all"], patience)
"""


def worker_command(python: str) -> str:
    """Return a shell line that runs the program on its first line of input.

    Nothing is installed on the other machine."""
    start = "import json, sys; exec(json.loads(sys.stdin.buffer.readline()))"
    return shlex.join([python, "-I", "-X", "utf8", "-c", start])


def worker_program() -> str:
    names = ("worker_files", "worker_processes", "worker")
    sources = [Path(__file__).with_name(f"{name}.py").read_text(encoding="utf-8") for name in names]
    return f"sources, patience = {sources!r}, {PATIENCE_SECONDS}{_LOADER}"


class Channel(ABC):
    """The input and output of a running `worker_command`. Whatever these raise counts as a lost connection."""

    @abstractmethod
    async def send(self, data: bytes) -> None: ...

    @abstractmethod
    async def receive(self) -> bytes:
        """Return the next output, errors included; empty at the end."""

    @abstractmethod
    async def close(self) -> None:
        """End the worker's input, give it a moment to clean up, and let go. Never raises."""


class Link:
    """Requests run side by side. Once the channel fails, each raises ConnectionError."""

    def __init__(self, channel: Channel, label: str, program: str) -> None:
        self._channel, self._label = channel, label
        self._numbers = itertools.count()
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self._outbox = asyncio.Queue[object]()
        self._outbox.put_nowait(program)
        self.lost = False
        self.last_words = ""
        """The latest output that was no reply, such as the shell's "command not found"."""
        self._task = asyncio.create_task(self._run())

    def ask(self, operation: str, *arguments: object) -> "asyncio.Future[Any]":
        """Send a request now. Cancelling the future only drops the answer."""
        if self.lost:
            raise self._loss()
        number = next(self._numbers)
        answer = self._waiting[number] = asyncio.get_running_loop().create_future()
        answer.add_done_callback(lambda _: answer.cancelled() or answer.exception())  # nobody need await it
        self._outbox.put_nowait([number, operation, arguments])
        return answer

    async def close(self) -> None:
        if not self.lost:
            self._task.cancel()
        await asyncio.wait([self._task])

    async def _run(self) -> None:
        speaking = asyncio.create_task(self._speak())
        listening = asyncio.create_task(self._listen())
        try:
            await asyncio.wait([speaking, listening], return_when=asyncio.FIRST_COMPLETED)
            await asyncio.wait([listening], timeout=1)  # it may yet say why it took no input
        finally:
            self.lost = True
            speaking.cancel()
            listening.cancel()
            for answer in self._waiting.values():
                if not answer.done():
                    answer.set_exception(self._loss())
            await asyncio.gather(speaking, listening, return_exceptions=True)
            await self._channel.close()

    async def _speak(self) -> None:
        while not self.lost:  # a channel built on Python 3.11's wait_for can swallow the cancellation
            request = None
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(HEARTBEAT_SECONDS):
                    request = await self._outbox.get()
            await self._channel.send(json.dumps(request).encode() + b"\n")

    async def _listen(self) -> None:
        unfinished: list[bytes] = []
        while data := await self._channel.receive():
            *ends, rest = data.split(b"\n")
            for end in ends:
                self._hear(b"".join([*unfinished, end]))
                unfinished.clear()
            unfinished.append(rest)

    def _hear(self, line: bytes) -> None:
        if not line.startswith(_REPLY):
            self.last_words = one_line(line.decode(errors="replace"), 200) or self.last_words
            return
        reply = json.loads(line)
        answer = self._waiting.pop(reply["reply_to"])
        if answer.done():
            return
        if "error" in reply:
            answer.set_exception(OSError(*reply["error"]))  # the number picks the subclass
        else:
            answer.set_result(reply["value"])

    def _loss(self) -> ConnectionError:
        return ConnectionError(
            tr(
                "The connection to {host} was lost, and its processes with it. The next call connects again.",
                host=self._label,
            )
        )
