"""Files inside another: the members of a zip, and the attachments of a mail."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import PurePosixPath

from buddy.host.sensitive import is_secret
from buddy.office import kinds, limits, reading
from buddy.office.errors import DocumentError
from buddy.office.pictures.ocr import CAUTION
from buddy.office.pictures.scans import MOST_SCANS
from buddy.office.types import HEAD, View
from buddy.text import units
from buddy.text.decoding import decode, with_line_feeds

SECRET = "[Not read: its name marks it as a secret, such as a key or a password file.]"
_DEEPEST = 3


@dataclass
class Allowance:
    """What one file may still unpack to, with all that is nested in it."""

    left: int
    depth: int = 0
    scans: int = MOST_SCANS
    """How many more pictures and scanned pages may go through OCR."""

    def spend(self, size: int) -> None:
        if size > self.left:
            raise DocumentError(f"It is too big: one file may unpack to {units.size(limits.LARGEST_UNPACKED)} in all.")
        self.left -= size


_allowance: ContextVar[Allowance] = ContextVar("allowance")


@contextmanager
def unpacking() -> Iterator[Allowance]:
    allowance = _allowance.get(Allowance(limits.LARGEST_UNPACKED))
    if allowance.depth >= _DEEPEST:
        raise DocumentError(f"It is nested more than {_DEEPEST} deep. Unpack the file to read it.")
    token = _allowance.set(allowance)
    allowance.depth += 1
    try:
        yield allowance
    finally:
        allowance.depth -= 1
        _allowance.reset(token)


def has_secret_name(name: str) -> bool:
    """Windows takes a backslash for a slash, and drops dots and spaces at the end."""
    return is_secret(PurePosixPath(name.replace("\\", "/").strip().rstrip(". ")))


def member_text(name: str, data: bytes, view: View) -> str:
    """Its text, or why there is none. One bad member does not spoil the others. Call it while `unpacking`."""
    if not data:
        return "[Empty.]"
    allowance = _allowance.get()
    quick = view.quick or allowance.scans <= 0
    if kinds.is_image(data[:HEAD]) and (quick or view.plain):
        return not_read("it is a picture.")
    if not kinds.is_document(name, data[:HEAD]) and not kinds.is_image(data[:HEAD]):
        text = decode(data)
        return not_read("it is a binary file.") if text is None else with_line_feeds(text).rstrip()
    try:
        text = reading.read(name, data, View(plain=view.plain, fills=view.fills, quick=quick))
    except DocumentError as error:
        text = not_read(error)
    allowance.scans -= max(text.count(CAUTION), kinds.is_image(data[:HEAD]))
    return text


def not_read(reason: object) -> str:
    return f"[Not read: {reason}]"
