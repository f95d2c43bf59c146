"""Reads Outlook's .msg, as [MS-OXMSG] describes it, by making it a MIME message like any other mail."""

import io
import struct
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from email import message_from_bytes
from email.message import Message
from email.utils import format_datetime
from enum import IntEnum
from functools import cached_property

import olefile

from buddy.office.blocks import Node
from buddy.office.readers import mail, rtf
from buddy.office.readers.members import Members
from buddy.office.text.spans import marker


class _Property(IntEnum):
    MESSAGE_CLASS = 0x001A
    SUBJECT = 0x0037
    SENT = 0x0039
    AUTHOR_NAME = 0x0042
    REPLY_TO = 0x0050
    AUTHOR_ADDRESS = 0x0065
    INTERNET_HEADERS = 0x007D
    RECIPIENT_TYPE = 0x0C15
    SENDER_NAME = 0x0C1A
    SENDER_ADDRESS = 0x0C1F
    BCC_NAMES = 0x0E02
    CC_NAMES = 0x0E03
    TO_NAMES = 0x0E04
    DELIVERED = 0x0E06
    TEXT = 0x1000
    RTF = 0x1009
    HTML = 0x1013
    NAME = 0x3001
    ADDRESS = 0x3003
    ATTACHED_DATA = 0x3701
    SHORT_FILE_NAME = 0x3704
    FILE_NAME = 0x3707
    LINKED_PATH = 0x370D
    MIME_TYPE = 0x370E
    SMTP_ADDRESS = 0x39FE
    INTERNET_CODE_PAGE = 0x3FDE
    LOCALE = 0x3FF1
    CODE_PAGE = 0x3FFD
    SENDER_SMTP_ADDRESS = 0x5D01
    AUTHOR_SMTP_ADDRESS = 0x5D02


_UNICODE, _NARROW, _BINARY, _OBJECT = 0x1F, 0x1E, 0x102, 0x0D
_PROPERTIES = "__properties_version1.0"
_TOP_HEADER, _ATTACHED_MAIL_HEADER, _OTHER_HEADER = 32, 24, 8  # the bytes before the first property
_RECIPIENTS = {1: ("To", _Property.TO_NAMES), 2: ("Cc", _Property.CC_NAMES), 3: ("Bcc", _Property.BCC_NAMES)}
_LOCALE_CODE_PAGES = {0x804: 936, 0x1004: 936, 0x404: 950, 0xC04: 950, 0x1404: 950, 0x411: 932, 0x412: 949}
_ENCODINGS = {
    **dict.fromkeys((936, 20936, 54936), "gb18030"),
    **dict.fromkeys((50220, 50221, 50222), "iso2022_jp_ext"),
    **{28590 + part: f"iso8859-{part}" for part in range(1, 16)},
    20866: "koi8-r", 21866: "koi8-u", 51932: "euc-jp", 51949: "cp949", 52936: "hz", 65001: "utf-8",
}  # fmt: skip
# What compressed RTF may refer back to from its first byte, as [MS-OXRTFCP] lays down.
_RTF_DICTIONARY = (
    rb"{\rtf1\ansi\mac\deff0\deftab720{\fonttbl;}{\f0\fnil \froman \fswiss \fmodern \fscript \fdecor MS Sans Serif"
    rb"SymbolArialTimes New RomanCourier{\colortbl\red0\green0\blue0" b"\r\n" rb"\par \pard\plain\f0\fs20\b\i\u\tab\tx"
)  # fmt: skip
_RTF_WINDOW = 4096


def blocks(data: bytes, members: Members) -> Iterator[Node]:
    return mail.message_blocks(message(data), members)


def message(data: bytes) -> Message:
    with olefile.OleFileIO(io.BytesIO(data)) as file:
        if sum(map(file.get_size, paths := file.listdir())) > len(data):
            raise ValueError("its parts claim more bytes than it has")
        top = _Storage(None, _TOP_HEADER)
        for *folders, name in paths:
            storage = top
            for folder in folders:
                storage = storage.child(folder.lower())
            storage.streams[name.lower()] = file.openstream([*folders, name]).read()
    return _message(top)


def _stream_name(key: _Property, kind: int) -> str:
    return f"__substg1.0_{key:04x}{kind:04x}"


class _Storage:
    """The properties of a mail, a recipient or an attachment."""

    def __init__(self, parent: "_Storage | None", header_size: int) -> None:
        self._parent, self._header_size = parent, header_size
        self.streams: dict[str, bytes] = {}
        self.children: dict[str, _Storage] = {}

    def child(self, name: str) -> "_Storage":
        is_mail = name == _stream_name(_Property.ATTACHED_DATA, _OBJECT)
        return self.children.setdefault(name, _Storage(self, _ATTACHED_MAIL_HEADER if is_mail else _OTHER_HEADER))

    def each(self, prefix: str) -> list["_Storage"]:
        return [self.children[name] for name in sorted(self.children) if name.startswith(prefix)]

    @cached_property
    def _values(self) -> dict[int, int]:
        entries = self.streams.get(_PROPERTIES, b"")[self._header_size :]
        return dict(struct.iter_unpack("<2xH4xQ", entries[: len(entries) // 16 * 16]))

    def number(self, key: _Property) -> int:
        return self._values.get(key, 0) & 0xFFFFFFFF

    def time(self, key: _Property) -> datetime | None:
        ticks = self._values.get(key, 0)  # of 100 ns
        return datetime(1601, 1, 1, tzinfo=UTC) + timedelta(microseconds=ticks // 10) if 0 < ticks < 1 << 61 else None

    def data(self, key: _Property) -> bytes:
        return self.streams.get(_stream_name(key, _BINARY), b"")

    def text(self, key: _Property) -> str:
        if (wide := self.streams.get(_stream_name(key, _UNICODE))) is not None:
            return wide.decode("utf-16-le", "replace").rstrip("\0")
        return _decoded(self.streams.get(_stream_name(key, _NARROW), b""), self.code_page)

    @property
    def code_page(self) -> int:
        own = self.number(_Property.CODE_PAGE) or _LOCALE_CODE_PAGES.get(self.number(_Property.LOCALE))
        return own or (self._parent.code_page if self._parent else 0) or self.number(_Property.INTERNET_CODE_PAGE)


def _decoded(data: bytes, code_page: int) -> str:
    return mail.decoded_text(data.rstrip(b"\0"), _ENCODINGS.get(code_page, f"cp{code_page}"))


def _message(item: _Storage) -> Message:
    message = _part("multipart/mixed")
    for name, value in _headers(item):
        if value:
            message[name] = value
    kind = item.text(_Property.MESSAGE_CLASS)
    if kind and not kind.lower().startswith(("ipm.note", "report.")):
        missing = marker(f"Outlook item of the class {kind}", "its own fields, such as times and places, are not read")
        message.attach(_part("text/plain", missing.encode()))
    for part in (_body(item), *map(_attachment, item.each("__attach_version1.0_"))):
        message.attach(part)
    return message


def _headers(item: _Storage) -> Iterator[tuple[str, str]]:
    author = _person(item, _Property.AUTHOR_NAME, _Property.AUTHOR_SMTP_ADDRESS, _Property.AUTHOR_ADDRESS)
    sender = _person(item, _Property.SENDER_NAME, _Property.SENDER_SMTP_ADDRESS, _Property.SENDER_ADDRESS)
    yield "From", sender if sender.startswith(author) else author
    for kind, (header, names) in _RECIPIENTS.items():
        listed = (one for one in item.each("__recip_version1.0_") if one.number(_Property.RECIPIENT_TYPE) & 15 == kind)
        people = (_person(one, _Property.NAME, _Property.SMTP_ADDRESS, _Property.ADDRESS) for one in listed)
        yield header, ", ".join(people) or item.text(names)
    # A mail that was received keeps its headers, which give the sender's own time zone.
    received = dict(message_from_bytes(item.text(_Property.INTERNET_HEADERS).encode()).raw_items())
    sent = item.time(_Property.SENT) or item.time(_Property.DELIVERED)
    yield "Reply-To", received.get("Reply-To") or item.text(_Property.REPLY_TO)
    yield "Date", received.get("Date") or (format_datetime(sent) if sent else "")
    yield "Subject", item.text(_Property.SUBJECT)


def _person(item: _Storage, name_key: _Property, *address_keys: _Property) -> str:
    """Return a name and an address. Exchange's own addresses, such as /O=FIRM/CN=ANN, mean nothing to a reader."""
    name, address = item.text(name_key), next((text for text in map(item.text, address_keys) if "@" in text), "")
    if address in ("", name.strip("'")) or not name:
        return address or name
    return f'"{name}" <{address}>' if "," in name else f"{name} <{address}>"


def _body(item: _Storage) -> Message:
    """Return the richest form of the mail's text."""
    code_page = item.number(_Property.INTERNET_CODE_PAGE) or item.code_page
    if html := item.text(_Property.HTML) or _decoded(item.data(_Property.HTML), code_page):
        return _part("text/html", html.encode())
    text, rich = item.text(_Property.TEXT), _decompressed(item.data(_Property.RTF))
    if not text and not rich and item.data(_Property.RTF):
        text = marker("Not read", "the mail's text is damaged.")
    if rb"\fromhtml" in rich[:200]:
        return _part("text/html", rtf.wrapped_html(rich).encode())
    if rich and not (text and rb"\fromtext" in rich[:200]):
        return _part("text/rtf", rich)
    return _part("text/plain", text.encode())


def _attachment(item: _Storage) -> Message:
    name = next(filter(None, map(item.text, (_Property.FILE_NAME, _Property.NAME, _Property.SHORT_FILE_NAME))), "")
    inner = item.children.get(_stream_name(_Property.ATTACHED_DATA, _OBJECT))
    if inner and _PROPERTIES in inner.streams:
        part = _part("message/rfc822")
        part.attach(_message(inner))
    elif _stream_name(_Property.ATTACHED_DATA, _BINARY) not in item.streams:
        what = "embedded object, not read" if inner else "attachment that is only a link, not read"
        return _part("text/plain", marker(what, f"{name} {item.text(_Property.LINKED_PATH)}".strip()).encode())
    elif item.text(_Property.MIME_TYPE) == "multipart/signed":  # it holds the mail's text and its real attachments
        return message_from_bytes(item.data(_Property.ATTACHED_DATA))
    else:
        part = _part("application/octet-stream", item.data(_Property.ATTACHED_DATA))
    if name:
        part.add_header("Content-Disposition", "attachment", filename=("utf-8", "", name))
    return part


def _part(kind: str, payload: bytes | None = None) -> Message:
    part = Message()
    part["Content-Type"] = kind
    part.set_payload([] if payload is None else payload)
    return part


def _decompressed(data: bytes) -> bytes:
    """Return the RTF in a compressed body, or nothing if it is damaged. It grows to eight times its size at most."""
    if data[8:12] != b"LZFu":
        return data[16:] if data[8:12] == b"MELA" else b""
    output, source = bytearray(_RTF_DICTIONARY), io.BytesIO(data[16:])
    while flags := source.read(1):
        for bit in range(8):
            if not flags[0] >> bit & 1:
                output += source.read(1)
                continue
            place, length = divmod(int.from_bytes(source.read(2)), 16)
            if not (distance := (len(output) - place) % _RTF_WINDOW):
                return bytes(output[len(_RTF_DICTIONARY) :])
            if distance > len(output):
                return b""
            for _ in range(length + 2):  # one at a time, since a copy may take in its own start
                output.append(output[-distance])
    rich = bytes(output[len(_RTF_DICTIONARY) :])
    return rich if len(rich) >= int.from_bytes(data[4:8], "little") else b""
