"""Names for files that come from outside, such as uploads and attachments."""

import itertools
import re
import unicodedata
from collections.abc import Iterator
from pathlib import PurePosixPath

_STEM_BYTES, _SUFFIX_BYTES = 200, 24
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|com[\d¹²³]|lpt[\d¹²³]) *(\.|$)", re.IGNORECASE)


def safe_name(given: str) -> str:
    """Return a plain name that any system takes: no folder, device or hidden file, and no invisible character."""
    name = re.split(r"[/\\]", unicodedata.normalize("NFC", given))[-1]
    name = "".join(" " if character.isspace() else character for character in name)
    name = re.sub(r'[<>:"|?*]', "_", "".join(filter(str.isprintable, name)))
    path = PurePosixPath(name.lstrip(". -~").rstrip(". ") or "file")
    name = (_cut(path.stem, _STEM_BYTES) + _cut(path.suffix, _SUFFIX_BYTES)).rstrip(". ")
    return f"_{name}" if _DEVICE.match(name) else name


def numbered(name: str) -> Iterator[str]:
    """Yield the name, and then "name (2)" and so on, for when it is taken."""
    path = PurePosixPath(name)
    return itertools.chain([name], (f"{path.stem} ({number}){path.suffix}" for number in itertools.count(2)))


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")
