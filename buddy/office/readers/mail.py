"""Reads a saved mail: who wrote to whom, its text, then the text of each attachment."""

import mimetypes
import re
from collections.abc import Iterator
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.utils import collapse_rfc2231_value
from functools import partial
from typing import NamedTuple

from buddy.office.blocks import (
    Node,
    Paragraph,
)
from buddy.office.readers.html import as_markdown
from buddy.office.readers.members import Members, has_secret_name
from buddy.text.decoding import decode_text

_PEOPLE = ("From", "To", "Cc", "Bcc", "Reply-To")
_HEADERS = (*_PEOPLE, "Date", "Subject")


def blocks(data: bytes, members: Members) -> Iterator[Node]:
    return message_blocks(message_from_bytes(data.removeprefix(b"\xef\xbb\xbf")), members)


class Letter(NamedTuple):
    text: str
    attachments: list[tuple[str, bytes]]
    """Each with the name that the sender gave it, which may be anything."""


def unpack(data: bytes) -> Letter:
    return letter_of(message_from_bytes(data.removeprefix(b"\xef\xbb\xbf")))


def letter_of(mail: Message) -> Letter:
    """Return a mail's headers and text, and its attachments as files."""
    texts, attachments = [_heading(mail)], []
    for part in _parts(mail):
        if (text := _text(part)) is not None:
            texts.append(text)
        else:
            name = next(iter(_names(part)), f"attachment{mimetypes.guess_extension(part.get_content_type()) or ''}")
            if secret := next(filter(has_secret_name, _names(part)), None):  # a safe name would no longer mark it
                texts.append(f"[The attachment {secret} is left out, since its name marks it as a secret.]")
                continue
            attachments.append((name, b"".join(map(bytes, _children(part))) if part.is_multipart() else _payload(part)))
    return Letter("\n\n".join(texts), attachments)


def headers_of(data: bytes) -> dict[str, str]:
    """Return a mail's decoded headers, by their names in title case."""
    return {name.title(): _header(value, name) for name, value in message_from_bytes(data).raw_items()}


def _heading(mail: Message) -> str:
    given = [(name.title(), value) for name, value in mail.raw_items()]
    return "\n".join(f"{name}: {_header(value, name)}" for name in _HEADERS for key, value in given if key == name)


def _text(part: Message) -> str | None:
    """Return the text of a part of the body, or None for an attachment."""
    if _names(part) or (kind := part.get_content_type()) not in ("text/plain", "text/html"):
        return None
    text = decoded_text(_payload(part), part.get_content_charset())
    return as_markdown(text) if kind == "text/html" else text.strip()


def message_blocks(mail: Message, members: Members) -> Iterator[Node]:
    yield Paragraph(_heading(mail))
    for part in _parts(mail):
        names, kind = _names(part), part.get_content_type()
        if (text := _text(part)) is not None:
            yield Paragraph(text)
            continue
        if names or kind != "text/rtf":  # Outlook's own form of the body
            yield Paragraph(f"Attachment: {names[0] if names else kind}", heading=1)
        if part.is_multipart() and not any(map(has_secret_name, names)):  # a forwarded mail
            yield from (node for inner in _children(part) for node in message_blocks(inner, members))
        else:
            yield members.file(names[0] if names else "", partial(_attached, part, members), also_named=names)


def _attached(part: Message, members: Members) -> bytes:
    members.allowance.spend(len(data := _payload(part)))
    return data


def _children(part: Message) -> list[Message]:
    return [child for child in part.get_payload() if isinstance(child, Message)]


def _parts(part: Message) -> Iterator[Message]:
    """Yield the texts and attachments. HTML wins over plain text, which may lack its tables or be a stub."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart() or _names(part):
        yield part
        return
    parts = [inner for child in _children(part) for inner in _parts(child)]
    if part.get_content_subtype() == "alternative" and any(p.get_content_type() == "text/html" for p in parts):
        parts = [inner for inner in parts if inner.get_content_type() != "text/plain" or _names(inner)]
    yield from parts


def _payload(part: Message) -> bytes:
    return payload if isinstance(payload := part.get_payload(decode=True), bytes) else b""


def _names(part: Message) -> list[str]:
    """Return an attachment's names, which two headers may give."""
    names = []
    for wanted, key in (("content-disposition", "filename"), ("content-type", "name")):
        for header, value in part.raw_items():
            if header.lower() == wanted:
                readable = Message()
                readable[header] = _unescaped(value)
                names.append(_header(collapse_rfc2231_value(readable.get_param(key, "", header))))
    return [name for name in names if name]


def _unescaped(value: str) -> str:
    """Decode a header that was written in GBK or UTF-8 without saying so."""
    return decoded_text(value.encode("utf-8", "surrogateescape"), "utf-8")


def _header(value: str, name: str = "") -> str:
    """Decode a header. A person's name that could pass for a list or an address is put in quotes."""

    def decoded(words: re.Match[str]) -> str:
        try:
            text = "".join(decoded_text(data, charset) for data, charset in decode_header(words[0]))
        except (HeaderParseError, AttributeError):
            return words[0]
        is_name = name.title() in _PEOPLE and words.string[words.end() :].lstrip().startswith("<")
        return '"{}"'.format(text.replace('"', "")) if is_name and re.search("[,;，；<>@]", text) else text

    word = r"=\?[^?\s]+\?[bBqQ]\?[^?]*\?="
    return " ".join(re.sub(rf"{word}(?:\s*{word})*", decoded, _unescaped(value)).split())


def decoded_text(data: bytes, charset: str | None) -> str:
    """Decode a text. Mail that says GB2312 is mostly GBK, and some says nothing true at all."""
    for encoding in ("gb18030" if charset in ("gb2312", "gbk") else charset or "utf-8", "utf-8", "gb18030"):
        try:
            return data.decode(encoding).replace("\r\n", "\n")
        except (LookupError, UnicodeError):
            continue
    return decode_text(data)
