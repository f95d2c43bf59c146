"""Finds what could run a program or fetch a file in an Office or OpenDocument file."""

import io
import re
import zipfile
from collections.abc import Iterator

CALLS_OUT = r"(?:WEBSERVICE|DDE|DDEAUTO|RTD|CALL|REGISTER\.ID|EXEC)"
_LARGEST_UNPACKED = 300_000_000
_CODE_PART = re.compile(
    r"(?i)vbaProject|macrosheet|activeX|oleObject|webextension|^(?:Basic|Scripts)/|connections\.xml"
)
_CODE_ELEMENTS = {"ddeLink", "oleLink", "altChunk", "event-listener", "script", "dde-source", "dde-connection-decl"}
_CODE_FIELD = re.compile(r"(?i)\b(?:DDE|DDEAUTO|INCLUDETEXT|MACROBUTTON|QUOTE)\b")
_FORMULA_ELEMENTS = {"f", "definedName", "formula", "formula1", "formula2", "calculatedColumnFormula"}
_CODE_FORMULA = re.compile(rf"(?i)\b{CALLS_OUT}\(|^[^\"]*\|")
_FETCHING_FIELD = re.compile(
    r"(?i)^\s*(?:INCLUDE(?:PICTURE)?|IMPORT|LINK|DATABASE|RD|HYPERLINK(?!\W+(?:https?:|mailto:|l\b)))\b"
)
_FETCHING_FORMULA = re.compile(r"(?i)\b(?:IMAGE|STOCKHISTORY|IMPORT[A-Z]+|PY|EVALUATE)\(")


def active_content(data: bytes, *, fetching: bool = False) -> Iterator[str]:
    """Yield each macro, object, field, formula and link that could run. With `fetching`, also those that only fetch."""
    if not data.startswith(b"PK"):  # Word would read RTF from the start, whatever follows it
        raise zipfile.BadZipFile
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        parts = package.infolist()
        if sum(part.file_size for part in parts) > _LARGEST_UNPACKED:
            raise zipfile.LargeZipFile
        for part in parts:
            if _CODE_PART.search(part.filename):
                yield part.filename
            else:
                yield from _in_part(package.read(part), fetching)


def _in_part(data: bytes, fetching: bool) -> Iterator[str]:
    """Look into one part. It can have any name, so its content says what it is."""
    if data.startswith((b"\xd0\xcf\x11\xe0", b"{\\rt")):
        yield "an embedded object"
    elif data.startswith(b"PK"):  # a chart's workbook
        yield from active_content(data, fetching=fetching)
    elif data.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):
        yield from _in_xml(data, fetching)


def _in_xml(data: bytes, fetching: bool) -> Iterator[str]:
    from lxml import etree

    fields = []
    for _, element in etree.iterparse(io.BytesIO(data.lstrip()), resolve_entities=False):
        tag = element.tag.rpartition("}")[2]
        values = {key.rpartition("}")[2]: value for key, value in element.attrib.items()}
        if tag in ("instrText", "delInstrText"):  # a field's code may be split over several runs
            fields.append(element.text or "")
        elif tag in ("fldChar", "fldSimple"):
            fields.append(f"\0{values.get('instr', '')}\0")
        formula = (element.text if tag in _FORMULA_ELEMENTS else values.get("formula")) or ""
        if _CODE_FORMULA.search(formula) or (fetching and _FETCHING_FORMULA.search(formula)):
            yield formula
        if tag in _CODE_ELEMENTS or _leads_to_code(values) or (fetching and _is_fetched(tag, values)):
            yield f"{tag} {sorted(values.items())}"
        element.clear()
    codes = "".join(fields).split("\0")
    yield from (code for code in codes if _CODE_FIELD.search(code) or (fetching and _FETCHING_FIELD.match(code)))


def _is_fetched(tag: str, attributes: dict[str, str]) -> bool:
    """Tell whether an element names something outside the file by itself, as VML's may, or cites a macro."""
    return tag in ("object", "oleObj", "control", "mailMerge") or any(map(attributes.get, ("src", "href", "macro")))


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
