"""The server's end of the link to the TUI process. The other end is `widgets/browser_driver.py`."""

import asyncio
import base64
import json
import os
import secrets
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Awaitable, Callable

from textual_serve.app_service import AppService
from textual_serve.download_manager import DownloadManager

from buddy.common.environment import users_environment
from buddy.common.errors import BuddyError
from buddy.common.watchdog import Cleanup

# The real stdout carries the screen, and a plugin may print. The first argument is the browser's language.
# The link leaves standard input: on Windows, a library or a child that examines a pipe waits for any read of it to end.
_RUN_BUDDY = (
    "import os, sys; sys.stdout = sys.stderr; "
    "sys.__stdin__ = open(os.dup(0)); os.dup2(os.open(os.devnull, os.O_RDONLY), 0); "
    "from buddy.text.i18n import set_auto_language; set_auto_language(sys.argv.pop(1)); "
    "import buddy.__main__"
)
_PIECE = 64 * 1024  # keys and frames pass between the pieces of a file
_UNCLAIMED_SECONDS = 120


class AppProcess(AppService):
    """textual-serve's link to a Textual process, started without a shell."""

    process: Process

    def __init__(
        self,
        arguments: list[str],
        language: str,
        show: Callable[[bytes], Awaitable[None]],
        tell_page: Callable[[str], Awaitable[None]],
    ) -> None:
        self._arguments, self.leaving = [language, *arguments], False
        self.offered: dict[str, bytes] = {}
        """Files that the page may fetch, by key."""
        self._arriving: dict[str, list[bytes]] = {}
        self._replies: dict[str, asyncio.Future[bytes]] = {}
        self._cleanup = Cleanup()  # if the server were killed, the app would hold its sessions for ever
        super().__init__(
            "buddy",
            write_bytes=show,
            write_str=tell_page,
            close=self._note_leaving,
            download_manager=DownloadManager(),
        )

    async def _open_app_process(self, width: int = 80, height: int = 24) -> Process:
        self._cleanup.open(await asyncio.to_thread(users_environment, os.environ))
        self.process = self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-c", _RUN_BUDDY, *self._arguments),
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            env=self._build_environment(width, height),
        )
        self._cleanup.watch("process", self.process.pid)
        self._stdin = self.process.stdin
        return self.process

    async def _note_leaving(self) -> None:
        self.leaving = True
        self.stdin.close()  # on Windows nothing else ends the app's read, and it would never exit

    async def redraw(self, width: int, height: int) -> None:
        """Have the app draw the whole screen again.

        The protocol has no such request, so the app draws everything whenever it regains the focus."""
        await self.blur()
        await self.set_terminal_size(width, height)

    async def ask(self, kind: str, data: bytes, **details: str) -> bytes | None:
        """Send the app an "upload" or a "view", and return its reply, or None if it has gone.

        Raises BuddyError if it refuses."""
        if self._task is None:
            return None
        key = secrets.token_urlsafe()
        reply = self._replies[key] = asyncio.get_running_loop().create_future()
        try:
            for start in range(0, len(data), _PIECE):
                piece = base64.b64encode(data[start : start + _PIECE]).decode()
                await self.send_meta({"type": "piece", "key": key, "data": piece})
            await self.send_meta({"type": kind, "key": key, **details})
            await asyncio.wait([reply, self._task], return_when=asyncio.FIRST_COMPLETED)
            return reply.result() if reply.done() else None
        finally:
            del self._replies[key]

    async def on_meta(self, data: bytes) -> None:
        match json.loads(data):
            case {"type": "piece", "key": key, "data": piece}:
                self._arriving.setdefault(key, []).append(base64.b64decode(piece))
            case {"type": "download", "key": key, "name": name}:
                self.offered[key] = b"".join(self._arriving.pop(key, ()))
                asyncio.get_running_loop().call_later(_UNCLAIMED_SECONDS, self.offered.pop, key, None)
                await self.remote_write_str(json.dumps(["download", {"key": key, "name": name}]))
            case {"type": "reply", "key": key, "error": error} if key in self._replies:
                self._replies[key].set_exception(BuddyError(error))
            case {"type": "reply", "key": key}:
                body = b"".join(self._arriving.pop(key, ()))
                if key in self._replies:
                    self._replies[key].set_result(body)
            case {"type": "open_url", "url": address}:
                await self.remote_write_str(json.dumps(["link", address]))
            case {"type": "page", "message": message}:
                await self.remote_write_str(json.dumps(message))
            case _:
                await super().on_meta(data)

    async def ended(self) -> None:
        assert self._task is not None
        await asyncio.wait([self._task])
        sys.stdout.flush()  # the library has printed the app's errors there
        await self.process.wait()
        self._cleanup.forget("process", self.process.pid)
        await asyncio.to_thread(self._cleanup.close)
