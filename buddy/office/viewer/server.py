"""A small server for the viewer, on loopback and behind a token. It needs only the standard library."""

import contextlib
import secrets
import socket
import socketserver
import threading
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any

from buddy.office.viewer import files

Answer = Callable[[str, bytes], bytes]
"""Takes the name and the body of a request that the page posts. It runs on that request's thread."""


class ViewerServer(socketserver.ThreadingTCPServer):
    """Serves from a thread of its own, until `close`."""

    daemon_threads = True
    request_queue_size = 64  # a page asks for dozens of modules at once

    def __init__(self, answer: Answer) -> None:
        super().__init__(("127.0.0.1", 0), partial(_Handler, self))
        self.answer, self.token = answer, secrets.token_urlsafe(32)
        self.host = f"127.0.0.1:{self.server_address[1]}"
        self._closing = False
        threading.Thread(target=self._serve, name="viewer", daemon=True).start()

    def address_of(self, page: str) -> str:
        return f"http://{self.host}/{self.token}/static/{page}"

    def close(self) -> None:
        self._closing = True
        with contextlib.suppress(OSError):
            socket.create_connection(self.socket.getsockname()).close()  # which wakes the thread

    def _serve(self) -> None:
        """Serve without `serve_forever`, which wakes twice a second however idle Buddy is."""
        with self:
            while not self._closing:
                self.handle_request()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Say nothing of a tab that has gone. The default would print over the terminal's screen."""


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, owner: ViewerServer, *arguments: Any) -> None:
        self._owner = owner
        super().__init__(*arguments)

    def do_GET(self) -> None:
        if found := files.find(self._route()):
            self._send(found[0].read_bytes(), found[1])
        else:
            self.send_error(HTTPStatus.FORBIDDEN)

    def do_POST(self) -> None:
        if route := self._route():
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self._send(self._owner.answer(route, body), "application/octet-stream")
        else:
            self.send_error(HTTPStatus.FORBIDDEN)

    def _route(self) -> str:
        """Return the path after the token, or nothing for a request without it, or under another site's name."""
        token, _, route = self.path.removeprefix("/").partition("/")
        is_ours = self.headers.get("Host") == self._owner.host
        return route if is_ours and secrets.compare_digest(token.encode(), self._owner.token.encode()) else ""

    def _send(self, body: bytes, media_type: str) -> None:
        self.send_response(HTTPStatus.OK)
        own = {"Content-Type": media_type, "Content-Length": str(len(body)), "Cache-Control": "no-store"}
        for name, value in (files.HEADERS | own).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *arguments: Any) -> None:
        """Log nothing, since each path holds the token."""
