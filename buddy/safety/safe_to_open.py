"""Whether a file may be handed to its own program. Only kinds that are data may, and only if they hold no code.

Whatever is not listed here is refused, so no list of dangerous kinds has to be complete."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from typing import Any

from buddy.text.decoding import decode
from buddy.text.i18n import tr

_LARGEST_UNPACKED = 300_000_000
_PROGRAM = re.compile(
    rb"#!|\x7fELF|MZ.{0,62}\0|[\xca\xce\xcf][\xfa\xfe][\xba\xed][\xbe\xfe]|L\0\0\0\x01\x14", re.DOTALL
)
_SNIFFED_AS_CODE = re.compile(r"\s*(?:ID;P|MIME-Version:|<)|(?s:.{0,1000})\[Desktop Entry\]")
_CALLS_OUT = r"(?:WEBSERVICE|DDE|DDEAUTO|RTD|CALL|REGISTER\.ID|EXEC)"
_CALLS_PROGRAM = r"[^\n|]{0,2000}\|[^\n!]{0,2000}!"
_LIVE_CELL = re.compile(rf'(?im)(?:^|[,;\t])[" ]*[=+@-](?:{_CALLS_PROGRAM}|.{{0,2000}}?\b{_CALLS_OUT}\()')
_CODE_PART = re.compile(
    r"(?i)vbaProject|macrosheet|activeX|oleObject|webextension|^(?:Basic|Scripts)/|connections\.xml"
)
_CODE_ELEMENTS = {"ddeLink", "oleLink", "altChunk", "event-listener", "script", "dde-source", "dde-connection-decl"}
_CODE_FIELD = re.compile(r"(?i)\b(?:DDE|DDEAUTO|INCLUDETEXT|MACROBUTTON|QUOTE)\b")
_CODE_FORMULA = re.compile(rf"(?i)\b{_CALLS_OUT}\(|^[^\"]*\|")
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
    if not data.startswith(b"PK"):  # Word would read RTF from the start, whatever follows it
        raise zipfile.BadZipFile
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        parts = package.infolist()
        if sum(part.file_size for part in parts) > _LARGEST_UNPACKED:
            raise zipfile.LargeZipFile
        return any(_CODE_PART.search(part.filename) or _in_part(package.read(part)) for part in parts)


def _in_part(data: bytes) -> bool:
    """Check one part of a package for content that could run.

    A part can have any name, so its content says what it is."""
    from lxml import etree

    if data.startswith((b"\xd0\xcf\x11\xe0", b"{\\rt")):
        return True
    if data.startswith(b"PK"):  # a chart's workbook
        return _in_package(data)
    if not data.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):
        return False
    fields = []
    for _, element in etree.iterparse(io.BytesIO(data), resolve_entities=False):
        tag = element.tag.rpartition("}")[2]
        values = {key.rpartition("}")[2]: value for key, value in element.attrib.items()}
        if tag == "instrText":  # a field's code may be split over several runs
            fields.append(element.text or "")
        elif tag in ("fldChar", "fldSimple"):
            fields.append(f" {values.get('instr', '')} ")
        formula = element.text if tag in ("f", "definedName") else values.get("formula")
        if tag in _CODE_ELEMENTS or _CODE_FORMULA.search(formula or "") or _leads_to_code(values):
            return True
        element.clear()
    return _CODE_FIELD.search("".join(fields)) is not None


def _leads_to_code(attributes: dict[str, str]) -> bool:
    """Tell whether a package's link could run code.

    Of what lies outside the file, only a web or mail link is harmless, and another workbook's cells."""
    kind, target = attributes.get("Type", ""), attributes.get("Target", "")
    if attributes.get("TargetMode") == "External":
        is_link = kind.endswith("/hyperlink") and re.match(r"(?i)https?://|mailto:|#", target)
        is_workbook = kind.endswith(("/externalLinkPath", "/xlPathMissing")) and target.lower().endswith(".xlsx")
        return not (is_link or is_workbook)
    runs = attributes.get("action", "").startswith(("ppaction://program", "ppaction://macro"))
    return runs or _CODE_PART.search(kind + attributes.get("ContentType", "")) is not None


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
