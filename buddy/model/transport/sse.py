"""Splits a byte stream into server-sent events, forgiving the ways in which servers bend the format."""

import json
import re
from collections.abc import Iterator
from typing import Any

_LINE_END = re.compile(rb"[\r\n]")
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_LENIENT = json.JSONDecoder(strict=False)  # `json.loads` would build one for every delta


class EventReader:
    """Gives each event's JSON object. It needs no blank line between events, and takes one spread over lines."""

    def __init__(self) -> None:
        self._line = bytearray()
        self._data = b""
        self.done = False
        """The server said [DONE]."""
        self.damaged = False
        """An event was not JSON. It and all after it are lost."""
        self.other = bytearray()
        """The lines that belong to no event: the whole body, if it is a web page or plain JSON."""

    def feed(self, received: bytes) -> Iterator[dict[str, Any]]:
        *ended, rest = _LINE_END.split(received)
        for piece in ended:
            line, self._line = bytes(self._line) + piece, bytearray()
            if (event := self._read(line.removeprefix(_BYTE_ORDER_MARK))) is not None:
                yield event
        self._line += rest

    def end(self) -> Iterator[dict[str, Any]]:
        yield from self.feed(b"\n")
        self.damaged |= bool(self._data)

    def _read(self, line: bytes) -> dict[str, Any] | None:
        name, _, value = line.partition(b":")
        value = value.strip()
        if self.done or name in (b"", b"event", b"id", b"retry"):
            return None
        if name == b"error":
            return {"error": parse(value) or value.decode(errors="replace")}
        if name != b"data":
            self.other += line + b"\n"
        elif value == b"[DONE]":
            self.done = True
        elif self._data or value.startswith(b"{"):  # anything else is a heartbeat
            return self._event(value)
        return None

    def _event(self, value: bytes) -> dict[str, Any] | None:
        event = parse(self._data + value)
        self._data = self._data + value if event is None else b""
        return event


def parse(text: bytes | bytearray | str) -> dict[str, Any] | None:
    """Return the JSON object in `text`, or None if it holds anything else."""
    try:
        value = _LENIENT.decode(text if isinstance(text, str) else text.decode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
