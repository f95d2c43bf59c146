"""What a document may hold: above all, a small file must not fill the memory."""

import io
import re
import zipfile
from collections.abc import Iterable

from buddy.office.errors import DocumentError
from buddy.office.types import MORE_FOLLOWS
from buddy.text import units

LARGEST_UNPACKED = 100_000_000
LONGEST_TEXT = 5_000_000
LEFT_OUT = "[The rest is left out:"

_OPENING = 300_000
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def checked_package(data: bytes) -> io.BytesIO:
    """An Office file that is safe to hand to a library, which would unpack it whole."""
    if data.startswith(_COMPOUND_FILE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise DocumentError("The file is encrypted. Ask the user for a copy without a password.")
        raise DocumentError("The file is in the Office 97-2003 format. Ask the user to save it in the current one.")
    unpacked = 0
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        for member in package.infolist():
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile("Office does not use this compression")
            member.file_size = 2 * LARGEST_UNPACKED  # the stated size may be a lie, so count what comes out
            with package.open(member) as part:
                while chunk := part.read(1 << 20):
                    if (unpacked := unpacked + len(chunk)) > LARGEST_UNPACKED:
                        raise DocumentError(f"The file is too big: it unpacks to over {units.size(LARGEST_UNPACKED)}.")
    return io.BytesIO(data)


def joined(pieces: Iterable[str], separator: str = "\n\n", *, opening: bool = False) -> str:
    """Join the pieces, stopping with a note once the text is too long. With `opening`, about ten pages will do."""
    kept, length = [], 0
    for piece in pieces:
        kept.append(piece[: LONGEST_TEXT - length])
        if (length := length + len(piece) + len(separator)) > LONGEST_TEXT:
            advice = "Ask for later ones by pages, sheet or range."
            kept.append(f"{LEFT_OUT} only the first {LONGEST_TEXT:,} characters are read. {advice}]")
            break
        if opening and length > _OPENING:
            kept.append(MORE_FOLLOWS)
            break
    return separator.join(kept)


def storable(text: str) -> str:
    """The text without a byte order mark, or the characters that XML cannot hold."""
    return _NOT_XML.sub("", text.removeprefix("\ufeff"))
