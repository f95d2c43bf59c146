"""Turning bytes into text. Telling an encoding other than UTF-8 takes a while, so do it in a thread."""

import codecs
import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# The more encodings chardet has to choose from, the more often it is wrong about a short text. It never takes
# damaged UTF-8 for UTF-8, which is only the answer when nothing fits. So cp1256, which all bytes fit, stays out.
_USUAL = (
    *(*_UNICODE, "gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
    *("cp874", "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1257"),
)
OF_OUTPUT = tuple(name for name in _USUAL if name != "cp1251")
"""Commands such as `cut -c` split characters, and most UTF-8 that is so damaged would fit code page 1251."""
OF_SETTINGS = (*_UNICODE, "gb18030")
_LOW_CONFIDENCE = 0.2
_ASCII = bytes(range(0x80))
_LEAD_IN = 16


@dataclass(frozen=True)
class Encoding:
    name: str
    mark: bytes = b""
    """The byte order mark that the data starts with, if any."""
    doubtful: bool = False

    @classmethod
    def named(cls, name: str, data: bytes, *, doubtful: bool = False) -> "Encoding":
        """Return the named encoding, with the byte order and mark of `data`.

        Raises LookupError or ValueError for a bad name."""
        name = codecs.lookup(name).name.removesuffix("-sig")
        if name in ("utf-16", "utf-32"):
            name += "-be" if data.startswith("\ufeff".encode(f"{name}-be")) else "-le"
        mark = "\ufeff".encode(name, "ignore")
        return cls(name, mark if data.startswith(mark) else b"", doubtful)

    def decode(self, data: bytes) -> str:
        """Decode data without the mark, with line endings as they are, and with U+FFFD for bytes that make no sense."""
        return data.removeprefix(self.mark).decode(self.name, "replace")

    def encode(self, text: str) -> bytes:
        """Return the text's bytes, with the mark. Raises UnicodeError for a character that cannot be stored."""
        return self.mark + text.encode(self.name)

    def keeps(self, data: bytes) -> bool:
        """Tell whether decoding and encoding again gives the same bytes. If so, a wrong guess does no harm to them."""
        with contextlib.suppress(UnicodeError):
            return self.encode(self.decode(data)) == data
        return False


UTF_8 = Encoding("utf-8")


def as_utf8(data: bytes, *, cut: bool = False) -> Encoding | None:
    """Return UTF-8 if the data is valid UTF-8 text, and otherwise None. This much of `detect` is quick."""
    with contextlib.suppress(UnicodeDecodeError):
        if b"\0" not in data:
            codecs.getincrementaldecoder("utf-8")().decode(data, final=not cut)
            return Encoding.named("utf-8", data)
    return None


def detect(data: bytes, *, cut: bool = False, among: Sequence[str] = _USUAL) -> Encoding | None:
    """Return the data's encoding, or None for binary data.

    `cut` says that this is only the start, which may end within a character."""
    # Valid UTF-8 leaves nothing to guess. Loading chardet for it would add 0.1 s and 30 MB to every launch.
    if evident := as_utf8(data, cut=cut):
        return evident
    import chardet

    # chardet weighs only the start of what it gets, where ASCII would drown the rest. NULs are evidence, and stay.
    sample = data if b"\0" in data else data[-len(data.lstrip(_ASCII)) - _LEAD_IN :]
    guess = chardet.detect(
        sample, max_bytes=len(sample), include_encodings=among, no_match_encoding="utf-8", compat_names=False
    )
    if guess["encoding"] is None:
        return None
    return Encoding.named(guess["encoding"], data, doubtful=guess["confidence"] < _LOW_CONFIDENCE)


def decode(data: bytes, *, among: Sequence[str] = _USUAL) -> str | None:
    """Decode text in whatever encoding it has. Return None for binary data."""
    encoding = detect(data, among=among)
    return encoding.decode(data) if encoding else None


def decode_text(data: bytes, *, cut: bool = False, among: Sequence[str] = _USUAL) -> str:
    """Decode what can only be text. Lines end in LF, and DOS's end-of-file mark goes."""
    text = (detect(data, cut=cut, among=among) or UTF_8).decode(data)
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def decode_settings(data: bytes) -> str:
    """Decode a settings file.

    Settings hold too few words to tell all the usual encodings apart, so they are Unicode or GBK."""
    return decode_text(data, among=OF_SETTINGS)


def ends_lines_in_cr(text: str) -> bool:
    """Tell whether lines end in CR alone, as Excel for the Mac saved CSV. Where there are line feeds too, a lone
    carriage return is part of its line."""
    body = text.rstrip("\r\n")
    return "\r" in body and "\n" not in body


def with_line_feeds(text: str) -> str:
    """Return a whole file's text, with each line ending in LF alone."""
    text = text.replace("\r\n", "\n")
    return text.replace("\r", "\n") if ends_lines_in_cr(text) else text
