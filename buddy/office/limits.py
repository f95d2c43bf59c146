"""What a document may hold: above all, a small file must not fill the memory."""

import io
import re
from collections.abc import Iterable

from buddy.office.types import MORE_FOLLOWS

LARGEST_UNPACKED = 100_000_000
LONGEST_TEXT = 5_000_000
LEFT_OUT = "[The rest is left out:"

_OPENING = 300_000
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def checked_package(data: bytes) -> io.BytesIO:
    from buddy.office.ooxml.archive import Archive

    Archive(data).check()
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
    """Return the text without a byte order mark, or the characters that XML cannot hold."""
    return _NOT_XML.sub("", text.removeprefix("\ufeff"))
