"""A command's output: bounded while it arrives, then shortened for the model."""

import asyncio
import codecs
import re

from buddy.text import units
from buddy.text.decoding import OF_OUTPUT, UTF_8, detect
from buddy.text.plain import printable
from buddy.text.secrets import redact
from buddy.toolkit.tool import Call

from ..saved_output import SavedOutput
from .carriage_returns import without_redrawing

_KEPT_AT_EACH_END = 4_000_000
_HEAD, _TAIL = 6_000, 10_000
_SHOWN_BYTES, _SHOWN_EVERY = 8_000, 0.05
_BEYOND_ASCII = bytes(range(0x80, 0x100))


class Capture:
    """The start and the end of any amount of output."""

    def __init__(self) -> None:
        self._head, self._tail, self._size = bytearray(), bytearray(), 0

    def add(self, data: bytes) -> None:
        room = _KEPT_AT_EACH_END - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        del self._tail[:-_KEPT_AT_EACH_END]
        self._size += len(data)

    async def report(self, saved: SavedOutput, session: str) -> str:
        """Return all of the output; or its head and tail, and where the rest is."""
        lost = self._size - len(self._head) - len(self._tail)
        text = await asyncio.to_thread(_readable, bytes(self._head), lost, bytes(self._tail))
        if len(text) <= _HEAD + _TAIL:
            return text
        path = await saved.save(session, text)
        note = f"[… {units.size(self._size)} of output in all. For the middle, use read_file or grep on {path} …]"
        return f"{text[:_HEAD]}\n{note}\n{text[-_TAIL:]}"


def _decoded(head: bytes, lost: int, tail: bytes) -> str:
    """Decode the head and the tail of an output.

    The gap may split a character at either edge, so the encoding is never judged across it."""
    if not lost:
        return (detect(head + tail, among=OF_OUTPUT) or UTF_8).decode(head + tail)
    ascii_only = head.isascii() and b"\0" not in head
    sample = tail.lstrip(_BEYOND_ASCII) if ascii_only else head
    encoding = detect(sample, cut=not ascii_only, among=OF_OUTPUT) or UTF_8
    aligned = tail[-(len(head) + lost) % 4 :]  # for UTF-16 and UTF-32
    return f"{encoding.decode(head)}\n[… {units.size(lost)} were not kept …]\n{encoding.decode(aligned)}"


def _readable(head: bytes, lost: int, tail: bytes) -> str:
    """Return output as a terminal would leave it: no escapes, and only the last state of a progress bar."""
    text = _decoded(head, lost, tail)
    return redact(printable(without_redrawing(text))).rstrip("\n")


class Stream:
    """Shows output as it comes, at a pace that a front end can keep up with."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._waiting = b""
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._timer: asyncio.TimerHandle | None = None

    def add(self, data: bytes) -> None:
        self._waiting = (self._waiting + data[-_SHOWN_BYTES:])[-_SHOWN_BYTES:]
        self._timer = self._timer or asyncio.get_running_loop().call_later(_SHOWN_EVERY, self.flush)

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
        text = re.sub(r"\r+\n?", "\n", self._decoder.decode(self._waiting))
        self._waiting, self._timer = b"", None
        if text := printable(text):
            self._call.show(text)
