"""What a document may hold: above all, a small file must not fill the memory."""

import re

LARGEST_UNPACKED = 100_000_000
LONGEST_TEXT = 5_000_000

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def storable(text: str) -> str:
    """Return the text without a byte order mark, or the characters that XML cannot hold."""
    return _NOT_XML.sub("", text.removeprefix("\ufeff"))
