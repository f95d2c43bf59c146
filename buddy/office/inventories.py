"""What a document holds beyond its text, and the words for losing it."""

import hashlib
import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

from buddy.office.encryption import without_built_in_password
from buddy.office.kinds import kind_of
from buddy.text.i18n import tr

if TYPE_CHECKING:
    from buddy.office.ooxml.package import Package

Feature = Literal[
    "formulas",
    "saved results",
    "charts",
    "pictures",
    "macros",
    "comments",
    "tracked changes",
    "form fields",
    "unchecked",
]
"""`unchecked` stands for all of a file that cannot be looked into."""
Inventory = Counter[tuple[Feature, bytes]]
"""How many there are of each thing, by its kind and its fingerprint."""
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


def by_kind(inventory: Inventory) -> Counter[Feature]:
    counts: Counter[Feature] = Counter()
    for (kind, _), count in inventory.items():
        counts[kind] += count
    return counts


def listed(counts: Counter[Feature]) -> str:
    """Return the counts in words for the user, such as "formulas (12), charts (1)"."""
    names: dict[Feature, str] = {
        "formulas": tr("formulas ({count})", count=counts["formulas"]),
        "saved results": tr("saved results of formulas ({count})", count=counts["saved results"]),
        "charts": tr("charts ({count})", count=counts["charts"]),
        "pictures": tr("pictures ({count})", count=counts["pictures"]),
        "macros": tr("macros"),
        "comments": tr("comments ({count})", count=counts["comments"]),
        "tracked changes": tr("tracked changes ({count})", count=counts["tracked changes"]),
        "form fields": tr("form fields ({count})", count=counts["form fields"]),
        "unchecked": tr("any formulas, charts or pictures (Buddy cannot check this file for them)"),
    }
    if counts["saved results"] <= counts["formulas"]:  # they go without saying
        del names["saved results"]
    return ", ".join(name for kind, name in names.items() if counts[kind])


def inventory(name: str, data: bytes) -> Inventory:
    try:
        kind = kind_of(name, data := without_built_in_password(data))
        if kind in ("doc", "xls", "ppt", "xlsb", "ofd"):
            return _unchecked(data)
        found = _in_pdf(data) if kind == "pdf" else _in_package(data) if data.startswith(b"PK") else iter(())
        return Counter((held, hashlib.sha256(mark).digest()[:8]) for held, mark in found)
    except Exception:  # damaged, encrypted or too big: whatever the libraries raise, nobody knows what it holds
        return _unchecked(data)


def _unchecked(data: bytes) -> Inventory:
    return Counter({("unchecked", hashlib.sha256(data).digest()): 1})


def _in_package(data: bytes) -> Found:
    from buddy.office.ooxml.package import Package

    package = Package(data)
    settings = b"".join(re.findall(rb"<(?:\w+:)?calcPr\b[^>]*", package.parts.get("xl/workbook.xml", b"")))
    zeros_are_placeholders = b"fullCalcOnLoad" in settings and b"calcCompleted" not in settings
    for part in map(str.lower, package.parts):
        if re.fullmatch(_WORKSHEET, part):
            yield from _saved_results(package.read(part), zeros_are_placeholders)
        for where, held, pattern in _IN_PARTS:
            if re.fullmatch(where, part):
                yield from ((held, found[0]) for found in re.finditer(pattern, package.read(part)))
        for held, target in _links_in_use(package, part):
            yield held, package.parts.get(target, b"")


def _saved_results(sheet: bytes, zeros_are_placeholders: bool) -> Found:
    """Yield one for each formula that has a result. A library saves none, or 0."""
    for result in _RESULT.findall(sheet) if b"f>" in sheet else ():
        if result != b"0" or not zeros_are_placeholders:
            yield "saved results", b""


def _links_in_use(package: "Package", owner: str) -> set[tuple[Feature, str]]:
    """Return the pictures and charts that a part shows. A library that deletes one often leaves its link behind."""
    links = {key: link for key, link in package.links(owner).items() if link.kind in _LINKED}
    cited = re.findall(rb""":(?:embed|link|id|relid)=["']([^"']+)""", package.read(owner)) if links else []
    return {(_LINKED[link.kind], link.target) for key in cited if (link := links.get(key.decode()))}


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
