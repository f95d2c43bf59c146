"""Keeping stdin and stdout for the protocol alone."""

import asyncio
import contextlib
import io
import os
import socket
import sys
import threading
from collections.abc import AsyncIterator


@contextlib.asynccontextmanager
async def private_stdio() -> AsyncIterator[tuple[asyncio.StreamReader, asyncio.StreamWriter]]:
    """Reserve stdin and stdout for the protocol.

    From here on, whatever a plugin or its child process prints goes to stderr, and it reads nothing.

    Threads copy to and from a socket, because asyncio cannot wait on a file, or on Windows on a pipe."""
    sys.stdout.flush()
    incoming, outgoing = os.dup(0), os.dup(1)
    os.dup2(2, 1)
    with open(os.devnull, "rb") as nothing:  # noqa: ASYNC230
        os.dup2(nothing.fileno(), 0)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    near, far = socket.socketpair()
    threading.Thread(target=_copy_in, args=(incoming, far), daemon=True).start()
    sender = threading.Thread(target=_copy_out, args=(far, outgoing), daemon=True)
    sender.start()
    reader, writer = await asyncio.open_connection(sock=near)
    try:
        yield reader, writer
    finally:
        writer.close()
        await asyncio.to_thread(sender.join, 2)


def _copy_in(source: int, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := os.read(source, 1 << 16):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def _copy_out(source: socket.socket, target: int) -> None:
    with contextlib.suppress(OSError), open(target, "wb") as file:
        while data := source.recv(1 << 16):
            file.write(data)
            file.flush()
    with contextlib.suppress(OSError):  # an editor that stops listening has gone
        source.shutdown(socket.SHUT_RDWR)
