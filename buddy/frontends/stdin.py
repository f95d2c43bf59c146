"""Piped input for a headless run."""

import asyncio
import os
import sys

from buddy.common.errors import UsageError
from buddy.frontends.console import tell
from buddy.text.decoding import OF_OUTPUT, decode
from buddy.text.i18n import tr
from buddy.toolkit.functions import call_function

_SILENT_SECONDS = 3


async def with_piped_input(text: str) -> str:
    """Return `text` and then whatever is piped in, however long that takes to come. For "-", only the latter."""
    if text == "-":
        text = await _read(expected=True)
    elif sys.stdin is not None and not sys.stdin.isatty():
        text = "\n\n".join(filter(None, [text, await _read(expected=False)]))
    if not text.strip():
        raise UsageError(tr("The message is empty. Give some text, or pipe it in."))
    return text


async def _read(*, expected: bool) -> str:
    def read_all() -> bytes:
        # Unbuffered: a daemon thread that holds stdin's buffer would crash the interpreter's exit.
        return b"".join(iter(lambda: os.read(0, 1 << 16), b""))

    reading = asyncio.ensure_future(call_function(read_all))
    await asyncio.wait([reading], timeout=_SILENT_SECONDS)
    if not (reading.done() or expected):
        tell(tr("Waiting for the piped input to end. If there is none, add `</dev/null` to the command."))
    try:
        text = await asyncio.to_thread(decode_piped, await reading)
    except OSError:  # closed, or open only for writing, as under nohup
        return ""
    if text is None:
        raise UsageError(tr("The piped input is not text. Name the file in the message instead."))
    return text.rstrip()


def decode_piped(data: bytes) -> str | None:
    """Decode piped input. Return None if it is not text. Single NULs end lines, as `find -print0` writes them."""
    text = decode(data, among=OF_OUTPUT)
    if text is None and b"\0\0" not in data:
        text = decode(data.replace(b"\0", b"\n"), among=OF_OUTPUT)
    return text and text.replace("\r\n", "\n").replace("\0", "\n")
