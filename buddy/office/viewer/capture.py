"""Pictures of an Office file, drawn in a headless browser. It blocks, so call it from a job in the worker."""

import contextlib
import json
import queue
import subprocess
import time
from collections.abc import Iterator

from PIL import Image

from buddy.office.errors import DocumentError
from buddy.office.pictures import images
from buddy.office.viewer import browser, files
from buddy.office.viewer.server import ViewerServer

_SECONDS, _CHECK_SECONDS = 100, 0.2


class Capture:
    """A document that is open in the browser. The other end is `static/capture.js`.

    Each request of the page brings the outcome of one order, and is answered with the next order."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._orders: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._outcomes: queue.SimpleQueue[tuple[str, bytes]] = queue.SimpleQueue()
        self._process: subprocess.Popen[bytes] | None = None
        self.count = 0
        """Of pages, slides or sheets."""

    @contextlib.contextmanager
    def opened(self, kind: str) -> Iterator["Capture"]:
        if not (program := browser.program()) or not files.library_version():
            lack = "Buddy's viewer, which was not installed with it" if program else "Edge, Chrome or Chromium"
            raise DocumentError(f"Drawing this needs LibreOffice, or {lack}. Ask the user to run `buddy doctor`.")
        with (
            contextlib.closing(ViewerServer(self._answer)) as server,
            browser.showing(program, server, f"capture.html#{kind}") as self._process,
        ):
            try:
                self.count = int(self._outcome())
                yield self
            finally:
                self._orders.put(b"null")

    def picture(self, index: int, longest_side: int, **area: int) -> Image.Image:
        """Draw a page, a slide, or a sheet's `top`, `left`, `bottom` and `right`. The index counts from 0."""
        self._orders.put(json.dumps({"index": index, "side": longest_side, **area}).encode())
        return images.on_white(images.opened(self._outcome()))

    def _answer(self, route: str, body: bytes) -> bytes:
        if route == "document":
            return self._data
        self._outcomes.put((route, body))
        return self._orders.get()

    def _outcome(self) -> bytes:
        deadline = time.monotonic() + _SECONDS
        while time.monotonic() < deadline:
            with contextlib.suppress(queue.Empty):
                route, body = self._outcomes.get(timeout=_CHECK_SECONDS)
                if route == "failed":
                    reason = body.decode(errors="replace")[:200]
                    raise DocumentError(f"The viewer could not draw the file ({reason}). Read it without look.")
                return body
            if self._process and (status := self._process.poll()) is not None:
                advice = "Its settings may forbid running without a window. Read the file without look."
                raise DocumentError(f"The browser that draws pages ended with status {status}. {advice}")
        raise DocumentError(f"The browser did not draw the file in {_SECONDS} seconds.", "timeout")
