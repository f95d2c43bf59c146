"""Whether a file may be handed to its own program. Only kinds that are data may, and only if they hold no code.

Whatever is not listed here is refused, so no list of dangerous kinds has to be complete."""

import io
import re
from collections.abc import Callable, Iterator
from typing import Any

from buddy.office.ooxml.active_content import CALLS_OUT, active_content
from buddy.text.decoding import decode
from buddy.text.i18n import tr

_PROGRAM = re.compile(
    rb"#!|\x7fELF|MZ.{0,62}\0|[\xca\xce\xcf][\xfa\xfe][\xba\xed][\xbe\xfe]|L\0\0\0\x01\x14", re.DOTALL
)
_SNIFFED_AS_CODE = re.compile(r"\s*(?:ID;P|MIME-Version:|<)|(?s:.{0,1000})\[Desktop Entry\]")
_CALLS_PROGRAM = r"[^\n|]{0,2000}\|[^\n!]{0,2000}!"
_LIVE_CELL = re.compile(rf'(?im)(?:^|[,;\t])[" ]*[=+@-](?:{_CALLS_PROGRAM}|.{{0,2000}}?\b{CALLS_OUT}\()')
_PDF_CODE = {"/JS", "/JavaScript", "/Launch", "/XFA", "/RichMedia", "/GoToE", "/GoToR", "/ImportData"}


def why_not_open(name: str, data: bytes) -> str | None:
    """Return a sentence for the user, or None if the file is safe to open. It blocks."""
    suffix = name.rpartition(".")[2].lower() if "." in name[1:] and ":" not in name else ""
    if suffix not in _HOLDS_CODE:
        return tr("Buddy does not open this kind of file, because it could run a program.")
    try:
        unsafe = bool(_PROGRAM.match(data)) or _HOLDS_CODE[suffix](data)
    except Exception:  # each parser has its own errors, and what cannot be checked is not opened
        return tr("Buddy does not open this file: it is damaged, locked, or not what its name says.")
    return tr("Buddy does not open this file: it holds a macro, a script or a link that could run.") if unsafe else None


def _never(data: bytes) -> bool:
    return False


def _in_text(data: bytes) -> bool:
    """Check a text file for content that could run.

    Desktops and spreadsheets go by the content when it disagrees with the name."""
    return _SNIFFED_AS_CODE.match(decode(data[:4096]) or "") is not None


def _in_csv(data: bytes) -> bool:
    return _in_text(data) or _LIVE_CELL.search(decode(data) or data.decode("latin-1")) is not None


def _in_package(data: bytes) -> bool:
    return any(active_content(data))


def _in_pdf(data: bytes) -> bool:
    from pypdf import PdfReader

    if not data.startswith(b"%PDF"):
        raise ValueError
    return not _PDF_CODE.isdisjoint(_pdf_names(PdfReader(io.BytesIO(data)).trailer))


def _pdf_names(root: Any) -> Iterator[str]:
    from pypdf.generic import IndirectObject, NameObject

    waiting, seen = [root], set[int]()
    while waiting:
        match found := waiting.pop():
            case IndirectObject() if found.idnum not in seen:
                seen.add(found.idnum)
                waiting.append(found.get_object())
            case dict():
                waiting += [*found, *found.values()]
            case list():
                waiting += found
            case NameObject():
                yield str(found)


_HOLDS_CODE: dict[str, Callable[[bytes], bool]] = {
    **dict.fromkeys(("txt", "md", "log", "json"), _in_text),
    **dict.fromkeys(("csv", "tsv"), _in_csv),
    **dict.fromkeys(("docx", "xlsx", "pptx", "odt", "ods", "odp"), _in_package),
    **dict.fromkeys(("png", "jpg", "jpeg", "gif", "webp", "bmp", "tif", "tiff", "mp3", "wav", "mp4", "zip"), _never),
    "pdf": _in_pdf,
}
