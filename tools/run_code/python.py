"""A Python process on the host that keeps its variables between snippets."""

import asyncio
import codecs
import contextlib
import json
import secrets
import sys
from collections.abc import Callable
from pathlib import Path

from buddy.host.base import Host, Process, Spawn
from buddy.toolkit.tool import Call, ToolError

# The workspace comes off the path while the interpreter imports, or a `queue.py` of the user's would break it.
_START = (
    "import sys; sys.path[:] = filter(None, sys.path); import json; exec(json.loads(sys.stdin.buffer.raw.readline()))"
)
_START_SECONDS = 60
_INTERRUPT_SECONDS = 1


class Python:
    def __init__(self, process: Process, confined: bool, program: str) -> None:
        self.confined, self.program, self.alive = confined, program, True
        self.libraries: list[str] = []
        """The document libraries that it has, by the names that import them."""
        self._process = process
        self._mark = self._held = ""
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    @classmethod
    async def start(cls, call: Call, program: str | None) -> "Python":
        """Start `program`, or else the host's Python. On this computer, Buddy's own stands in if none will start."""
        if program:
            return await cls._start(call, program)
        if found := await _find(call.host):
            try:
                return await cls._start(call, found)
            except (ToolError, OSError):  # on Windows it may be only a shortcut to the Store
                if not call.host.is_local:
                    raise
        if not call.host.is_local:
            raise ToolError(f"There is no Python on {call.host.label}. Use shell.", "not_found")
        return await cls._start(call, sys.executable)

    @classmethod
    async def _start(cls, call: Call, program: str) -> "Python":
        source = await asyncio.to_thread(Path(__file__).with_name("interpreter.py").read_text, "utf-8")
        command = [program, "-u", "-X", "utf8", "-c", _START]
        env = {"MPLBACKEND": "Agg", "PYTHONIOENCODING": "utf-8:backslashreplace"}
        python = cls(await call.spawn(Spawn(command, env=env, stdin=True)), call.confined, program)
        greeting: list[str] = []
        try:
            async with asyncio.timeout(_START_SECONDS):
                await python._send(source)
                if not await python.run("", greeting.append):
                    raise ToolError(f"{program} did not start. {''.join(greeting).strip()[-2000:]}")
        except BaseException:
            await python.close()
            raise
        python.libraries = "".join(greeting).rpartition("\n")[2].split()
        return python

    async def run(self, code: str, show: Callable[[str], None]) -> bool:
        """Run code, and tell whether it ran without an error. If this is cancelled, so is the code."""
        self._mark = f"\0{secrets.token_hex(8)}"
        try:
            await self._send([code, self._mark])
            return await self._follow(show)
        except asyncio.CancelledError:
            await self._interrupt(show)
            raise
        except OSError:
            await self.close()
            raise

    async def close(self) -> None:
        self.alive = False
        await self._process.kill()

    async def _send(self, request: object) -> None:
        with contextlib.suppress(BrokenPipeError):  # it has ended, and its output says why
            await self._process.write(json.dumps(request).encode() + b"\n")

    async def _follow(self, show: Callable[[str], None]) -> bool:
        while data := await self._process.read():
            text = self._held + self._decoder.decode(data)
            output, marked, rest = text.partition(self._mark)
            if marked and rest:
                self._held = rest[1:]
                show(output)
                return rest[0] == "+"
            cut = text.rfind("\0", -len(self._mark))  # perhaps the start of the mark
            output, self._held = (text, "") if cut < 0 else (text[:cut], text[cut:])
            show(output)
        show(f"{self._held}\n[Python exited with status {await self._process.wait()}.]")
        await self.close()
        return False

    async def _interrupt(self, show: Callable[[str], None]) -> None:
        """Interrupt the running code. Ctrl+C keeps the variables. Code that ignores it is killed."""
        stopped = False
        try:
            with contextlib.suppress(OSError):
                async with asyncio.timeout(_INTERRUPT_SECONDS):
                    await self._send(None)
                    await self._follow(show)
                    stopped = True
        finally:
            if not stopped:
                await self.close()


async def _find(host: Host) -> str | None:
    # On Windows, `python3` is usually a shortcut to the Store.
    for name in ("python",) if host.system == "Windows" else ("python3", "python"):
        if found := await host.which(name):
            return found
    return None
