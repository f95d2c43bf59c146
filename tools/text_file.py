"""Reading text of any size as lines, in bounded memory."""

import asyncio
import codecs
from collections.abc import AsyncGenerator, Awaitable, Callable
from functools import partial

from buddy.common.tasks import crunch
from buddy.text.decoding import UTF_8, Encoding, detect, ends_lines_in_cr

CHUNK = 2_000_000
_LOOK_AHEAD = 20_000

Reader = Callable[[int, int], Awaitable[bytes]]
"""Gives the bytes of one file from an offset, up to a limit."""


class BinaryFile(Exception):
    pass


def reader_of(data: bytes) -> Reader:
    async def read(offset: int, limit: int) -> bytes:
        return data[offset : offset + limit]

    return read


class TextFile:
    def __init__(self, read: Reader, encoding: Encoding | None = None) -> None:
        self._read = read
        self.encoding = encoding
        """Unless it was given, None for as long as only ASCII has been read."""

    async def blocks(self) -> AsyncGenerator[str, None]:
        """Yield the text in runs of whole lines, each ending in LF alone. A line of many megabytes loses its middle."""
        offset, rest, decoder, in_cr = 0, "", None, False
        while True:
            data = await self._read(offset, CHUNK)
            last = len(data) < CHUNK
            if self.encoding is None and (not data.isascii() or b"\0" in data):
                self.encoding = await self._detect(data, offset)
            if self.encoding is None:
                text = rest + data.decode("ascii")
            else:
                decoder = decoder or codecs.getincrementaldecoder(self.encoding.name)("replace")
                body = data if offset else data.removeprefix(self.encoding.mark)
                text = rest + await crunch(len(data), partial(decoder.decode, body, last))
            if in_cr := in_cr or (offset == 0 and ends_lines_in_cr(text)):
                text = text.replace("\r\n", "\n").replace("\r", "\n")
            if last and text and not text.endswith("\n"):
                text += "\n"
            cut = text.rfind("\n") + 1
            if cut:
                yield text[:cut].replace("\r\n", "\n")
            if last:
                return
            rest, offset = text[cut : cut + 4 * CHUNK], offset + CHUNK

    async def _detect(self, chunk: bytes, offset: int) -> Encoding:
        """Detect the file's encoding.

        The chunk may end just after its first character beyond ASCII, which is too little to go on."""
        ahead = await self._read(offset + CHUNK, _LOOK_AHEAD) if len(chunk) == CHUNK else b""
        encoding = await asyncio.to_thread(detect, chunk + ahead, cut=len(ahead) == _LOOK_AHEAD)
        if encoding is None and offset == 0:
            raise BinaryFile
        return encoding or UTF_8
