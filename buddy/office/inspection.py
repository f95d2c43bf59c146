"""What a document holds beyond its text. This runs in the worker."""

import hashlib
import io
import posixpath
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from lxml import etree

from buddy.office.inventories import Feature, Inventory
from buddy.office.kinds import kind_of
from buddy.office.limits import checked_package

Found = Iterator[tuple[Feature, bytes]]
"""Each thing's kind, and what tells it from others of that kind."""

_WORKSHEET = r"xl/worksheets/[^/]+\.xml"
_RESULT = re.compile(rb"f(?:>|\s[^<>]*/>)\s*<(?:\w+:)?v\b[^>/]*>([^<]+)")
_LINKED: dict[str, Feature] = {"image": "pictures", "chart": "charts", "chartEx": "charts"}
_IN_PARTS: list[tuple[str, Feature, bytes]] = [
    (_WORKSHEET, "formulas", rb"<(?:\w+:)?f(?:\s[^>]*)?>[^<]*"),
    (r"word/[^/]+\.xml", "tracked changes", rb"<\w+:(?:ins|del|moveFrom|moveTo|\w+PrChange)\s[^>]*>"),
    (r"(?:word|xl|ppt)/.*comment[^/]*\.xml", "comments", rb"(?s)<(?:\w+:)?(comment|cm)\s.*?(?:/\w*:?\1>|\Z)"),
    (r"content\.xml", "formulas", rb'table:formula="[^"]*'),
    (r"content\.xml", "pictures", rb'<draw:image [^>]*?href="Pictures/[^"]*'),
    (r"content\.xml", "comments", rb"(?s)<office:annotation[ >].*?(?:</office:annotation>|\Z)"),
    (r"content\.xml", "tracked changes", rb"<text:changed-region [^>]*"),
    (r"object[^/]*/content\.xml", "charts", rb"(?s)<office:chart>.*"),
    (r".*vbaproject\.bin|basic/.*/(?!script-l)[^/]+\.xml", "macros", rb"(?s).+"),
]
_PARSER = etree.XMLParser(resolve_entities=False)


def inventory(name: str, data: bytes) -> Inventory:
    try:
        kind = kind_of(name, data)
        if kind in ("doc", "xls", "ppt", "xlsb", "ofd"):
            return _unchecked(data)
        found = _in_pdf(data) if kind == "pdf" else _in_package(data) if data.startswith(b"PK") else iter(())
        return Counter((held, hashlib.sha256(mark).digest()[:8]) for held, mark in found)
    except Exception:  # damaged, encrypted or too big: whatever the libraries raise, nobody knows what it holds
        return _unchecked(data)


def _unchecked(data: bytes) -> Inventory:
    return Counter({("unchecked", hashlib.sha256(data).digest()): 1})


def _in_package(data: bytes) -> Found:
    with zipfile.ZipFile(checked_package(data)) as package:
        parts = {name.replace("\\", "/").lower(): name for name in package.namelist()}

        def read(part: str) -> bytes:
            return package.read(parts[part]) if part in parts else b""

        settings = b"".join(re.findall(rb"<(?:\w+:)?calcPr\b[^>]*", read("xl/workbook.xml")))
        zeros_are_placeholders = b"fullCalcOnLoad" in settings and b"calcCompleted" not in settings
        for part in parts:
            if re.fullmatch(_WORKSHEET, part):
                yield from _saved_results(read(part), zeros_are_placeholders)
            for where, held, pattern in _IN_PARTS:
                if re.fullmatch(where, part):
                    yield from ((held, found[0]) for found in re.finditer(pattern, read(part)))
            if owner := re.fullmatch(r"(.+)/_rels/(.+)\.rels", part):
                for held, target in _links_in_use(read(part), read(f"{owner[1]}/{owner[2]}")):
                    yield held, read(posixpath.normpath(posixpath.join("/", owner[1], target))[1:])


def _saved_results(sheet: bytes, zeros_are_placeholders: bool) -> Found:
    """Yield one for each formula that has a result. A library saves none, or 0."""
    for result in _RESULT.findall(sheet) if b"f>" in sheet else ():
        if result != b"0" or not zeros_are_placeholders:
            yield "saved results", b""


def _links_in_use(relations: bytes, owner: bytes) -> set[tuple[Feature, str]]:
    """A library that deletes a picture often leaves its file and its link behind."""
    links = [(_LINKED.get(link.get("Type", "").rpartition("/")[2]), link) for link in etree.XML(relations, _PARSER)]
    if not any(held for held, _ in links):
        return set()
    used = {key.decode() for key in re.findall(rb""":(?:embed|link|id|relid)=["']([^"']+)""", owner)}
    return {(held, unquote(link.get("Target", "")).lower()) for held, link in links if held and link.get("Id") in used}


def _in_pdf(data: bytes) -> Found:
    import pypdf

    seen: set[int] = set()

    def pictures(holder: Any) -> Found:
        resources = holder["/Resources"] if "/Resources" in holder else {}  # noqa: SIM401 (`get` follows no reference)
        for reference in resources["/XObject"].values() if "/XObject" in resources else ():
            if id(thing := reference.get_object()) not in seen:
                seen.add(id(thing))
                if thing.get("/Subtype") == "/Image":
                    yield "pictures", thing._data  # as stored: decoding it would be slow
                else:
                    yield from pictures(thing)

    for page in pypdf.PdfReader(io.BytesIO(data)).pages:
        yield from pictures(page)
        for note in (reference.get_object() for reference in page.annotations or ()):
            if note.get("/Subtype") == "/Widget":
                yield "form fields", str(note.get("/T")).encode(errors="replace")
            elif note.get("/Subtype") not in ("/Link", "/Popup"):
                yield "comments", str(note.get("/Contents")).encode(errors="replace")
