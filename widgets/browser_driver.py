"""The app's end of the link to `buddy web`. The other end is `buddy/frontends/web/app_process.py`."""

import asyncio
import base64
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from textual.drivers.web_driver import WebDriver

_PIECE = 64 * 1024  # keys and frames pass between the pieces of a file


class BrowserDriver(WebDriver):
    """Textual's driver for a browser, with messages of Buddy's own."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.inbox: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        self._arriving: dict[object, list[bytes]] = {}

    def on_meta(self, packet_type: str, payload: dict[str, object]) -> None:
        """Take a message from the page. It runs on the thread that reads input."""
        if packet_type == "piece":
            self._arriving.setdefault(payload["key"], []).append(base64.b64decode(str(payload["data"])))
        elif packet_type in ("upload", "tab", "touch", "action"):
            if packet_type == "upload":
                payload["data"] = b"".join(self._arriving.pop(payload["key"], ()))
            self._loop.call_soon_threadsafe(self.inbox.put_nowait, payload)
        else:
            super().on_meta(packet_type, payload)

    def deliver_binary(self, binary: BinaryIO | TextIO, *, delivery_key: str, save_path: Path, **_: Any) -> None:
        """Offer a file for download.

        Textual's own delivery writes from a second thread, into the middle of frames, and cuts a slow file short."""
        self._app.run_worker(self._send_file(binary, delivery_key, save_path.name), description="")

    async def _send_file(self, file: BinaryIO | TextIO, key: str, name: str) -> None:
        with file:
            while piece := file.read(_PIECE):
                data = piece.encode() if isinstance(piece, str) else piece
                self.write_meta({"type": "piece", "key": key, "data": base64.b64encode(data).decode()})
                await asyncio.sleep(0)
        self.write_meta({"type": "download", "key": key, "name": name})
