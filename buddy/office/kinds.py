"""What kind of document a file is, by its content: people rename files, and programs export under the wrong name."""

import io
import re
from pathlib import PurePath
from typing import Literal

from buddy.office.errors import DocumentError, EncryptedFile
from buddy.office.ooxml.archive import COMPOUND_FILE, Archive
from buddy.office.types import SHEET_SUFFIXES

Kind = Literal[
    "docx", "xlsx", "xlsb", "pptx", "doc", "xls", "ppt", "odt", "ods", "odp",
    "pdf", "rtf", "ofd", "eml", "msg", "zip", "image",
]  # fmt: skip
"""Templates, files with macros, Strict files and those of WPS count as the kind whose structure they have."""
SLIDES, SHEETS, TEXTS = ("pptx", "ppt", "odp"), ("xlsx", "xlsb", "xls", "ods"), ("docx", "doc", "odt", "rtf")

_PACKAGE = (b"PK\x03\x04", b"PK\x05\x06")
_MAIL_HEADER = re.compile(rb"(?im)^(?:from|to|subject|received|mime-version|message-id|date|return-path):")
_MIME_MESSAGE = re.compile(rb"(?is)(?=[\w-]+: ).*^mime-version: *1\.0", re.MULTILINE)
_IMAGE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|BM....\0\0\0\0|....ftyp(?:hei[cx]|mif1|avif)",
    re.DOTALL,
)
_MARKUP = re.compile(rb"(?is)[\xef\xbb\xbf\xff\xfe\s]*(?:<[?!]|<[a-z][\w:]*[\s>]|mime-version:.*multipart/related)")
_NEVER_TEXT = {".docx", ".xlsx", ".xlsm", ".pptx", ".pdf"}
_MAIN_PARTS: dict[str, Kind] = {
    r"word/document\d*\.xml": "docx",
    r"xl/workbook\d*\.xml": "xlsx",
    r"xl/workbook\.bin": "xlsb",
    r"ppt/presentation\.xml": "pptx",
    r"ofd\.xml": "ofd",
}
_CONTENT_TYPES: dict[bytes, Kind] = {
    b"wordprocessingml": "docx",
    b"spreadsheetml": "xlsx",
    b"presentationml": "pptx",
    b"opendocument.text": "odt",
    b"opendocument.spreadsheet": "ods",
    b"opendocument.presentation": "odp",
}
_STREAMS: dict[str, Kind] = {
    "worddocument": "doc",
    "workbook": "xls",
    "book": "xls",
    "powerpoint document": "ppt",
    "__properties_version1.0": "msg",
}


def is_document(name: str, head: bytes) -> bool:
    """Return whether a file's first bytes or its suffix say that it is a document. Reading reports a false suffix."""
    binary = head.startswith((*_PACKAGE, COMPOUND_FILE))
    return binary or _by_start(name, head) is not None or PurePath(name).suffix.lower() in _NEVER_TEXT


def is_image(head: bytes) -> bool:
    return _IMAGE.match(head) is not None


def is_export(head: bytes) -> bool:
    """Return whether it starts as a web page or XML does. Banks and ERP systems export those under the name .xls."""
    return _MARKUP.match(head.replace(b"\0", b"")) is not None


def is_text(name: str, head: bytes) -> bool:
    """Return whether it is a document that can also be read, and edited, as the text that it is."""
    return not head.startswith((*_PACKAGE, COMPOUND_FILE)) and _by_start(name, head) in ("rtf", "eml")


def kind_of(name: str, data: bytes) -> Kind:
    if not data:
        raise DocumentError("The file is empty.")
    if is_image(data):
        return "image"
    if data.startswith(_PACKAGE):
        return _of_package(data)
    if data.startswith(COMPOUND_FILE):
        return _of_compound_file(data)
    if kind := _by_start(name, data[:1024]):
        return kind
    raise DocumentError("The file is damaged, or is not what its name says: it starts as no known document does.")


def _by_start(name: str, head: bytes) -> Kind | None:
    suffix = PurePath(name).suffix.lower()
    if head.startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in head):
        return "pdf"
    if head.startswith(b"{\\rtf"):
        return "rtf"
    if suffix in SHEET_SUFFIXES and is_export(head):
        return "xls"
    if _MAIL_HEADER.search(head) if suffix == ".eml" else suffix != ".txt" and _MIME_MESSAGE.match(head):
        return "eml"
    return None


def _of_package(data: bytes) -> Kind:
    archive = Archive(data)
    for pattern, kind in _MAIN_PARTS.items():
        if any(re.fullmatch(pattern, name.lower()) for name in archive):
            return kind
    for listing in filter(archive.__contains__, ("mimetype", "[Content_Types].xml")):
        types = archive.start_of(listing, 100_000)
        if found := [kind for word, kind in _CONTENT_TYPES.items() if word in types]:
            return found[0]
    return "zip"


def _of_compound_file(data: bytes) -> Kind:
    import olefile

    with olefile.OleFileIO(io.BytesIO(data)) as file:
        streams = {path[0].lower() for path in file.listdir()}  # those deeper down belong to embedded objects
    if "encryptedpackage" in streams:
        raise EncryptedFile
    for stream, kind in _STREAMS.items():
        if stream in streams:
            return kind
    raise DocumentError(
        "The file is binary, and holds no Word, Excel or PowerPoint document. It cannot be read as text."
    )
