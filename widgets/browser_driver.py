"""The app's end of the link to `buddy web`. The other end is `buddy/frontends/web/app_process.py`."""

import asyncio
import base64
import contextlib
import io
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, BinaryIO, TextIO
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from textual.app import App
from textual.drivers.web_driver import WebDriver

_PIECE = 64 * 1024  # keys and frames pass between the pieces of a file

Viewed = Callable[[bytes], Awaitable[bytes]]
"""Answers the viewer's requests about one file."""


class BrowserDriver(WebDriver):
    """Textual's driver for a browser, with messages of Buddy's own."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.inbox: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        self.time_zone: str | None = None
        """The browser's, by a name that `zoneinfo` knows, such as "Asia/Shanghai"."""
        self._arriving: dict[object, list[bytes]] = {}
        self._viewed: Viewed | None = None

    def on_meta(self, packet_type: str, payload: dict[str, object]) -> None:
        """Take a message from the page. It runs on the thread that reads input."""
        if packet_type == "piece":
            self._arriving.setdefault(payload["key"], []).append(base64.b64decode(str(payload["data"])))
        elif packet_type == "zone":
            with contextlib.suppress(ZoneInfoNotFoundError, ValueError, OSError):
                self.time_zone = ZoneInfo(str(payload["name"])).key
        elif packet_type in ("upload", "view", "tab", "touch", "action", "copy"):
            if "key" in payload:
                payload["data"] = b"".join(self._arriving.pop(payload["key"], ()))
            self._loop.call_soon_threadsafe(self.inbox.put_nowait, payload)
        else:
            super().on_meta(packet_type, payload)

    def tell_page(self, kind: str, value: object = None) -> None:
        """Call the page's listeners for this kind of message."""
        self.write_meta({"type": "page", "message": [kind, value]})

    def open_viewer(self, viewed: Viewed) -> None:
        """Show a file beside the conversation. From now on the page can ask about this file, and no other."""
        self._viewed = viewed
        self.tell_page("view")

    async def answer_viewer(self, request: bytes) -> bytes:
        return await self._viewed(request) if self._viewed else b""

    async def reply(self, key: str, body: bytes) -> None:
        await self._send_pieces(io.BytesIO(body), key)
        self.write_meta({"type": "reply", "key": key})

    def deliver_binary(self, binary: BinaryIO | TextIO, *, delivery_key: str, save_path: Path, **_: Any) -> None:
        """Offer a file for download.

        Textual's own delivery writes from a second thread, into the middle of frames, and cuts a slow file short."""
        self._app.run_worker(self._offer(binary, delivery_key, save_path.name), description="")

    async def _offer(self, file: BinaryIO | TextIO, key: str, name: str) -> None:
        await self._send_pieces(file, key)
        self.write_meta({"type": "download", "key": key, "name": name})

    async def _send_pieces(self, file: BinaryIO | TextIO, key: str) -> None:
        with file:
            while piece := file.read(_PIECE):
                data = piece.encode() if isinstance(piece, str) else piece
                self.write_meta({"type": "piece", "key": key, "data": base64.b64encode(data).decode()})
                await asyncio.sleep(0)


def browser_of(app: App[Any]) -> BrowserDriver | None:
    """Return the link to the browser that shows the app, or None in a terminal."""
    return app._driver if isinstance(app._driver, BrowserDriver) else None
