"""Where a text still stands that `replace` and `fill` cannot change, so that the model can tell the user."""

import itertools
import posixpath
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from urllib.parse import unquote

from buddy.office.errors import DocumentError
from buddy.office.ooxml.archive import Archive
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.addresses import code_text, field_codes
from buddy.office.ooxml.text.document import Document
from buddy.office.ooxml.text.index import fold
from buddy.office.ooxml.text.markup import SCHEMAS, A, W
from buddy.office.ooxml.text.runs import PARAGRAPHS, text_of

_LISTED = 10
_EQUATION = f"{{{SCHEMAS}/officeDocument/2006/math}}oMath"
_NAMED = {f"{W}bookmarkStart": f"{W}name", f"{W}tag": f"{W}val", "{*}cNvPr": "name"}
_UNSEEN_PARTS = {
    "glossaryDocument": "a building block or a control's prompt",
    "slideLayout": "a layout's prompt",
    "slideMaster": "a layout's prompt",
}
TRACKED_DELETION = "a tracked deletion, which accept removes"


class Leftovers:
    """It reads the document once, when first asked, so make it after the edits."""

    def __init__(self, document: Document) -> None:
        self._document, self._package = document, document.package

    def addresses(self, old: str, new: str = "") -> list[str]:
        """Return the addresses that hold the text, in any case, other than as part of its replacement."""
        pattern = _pattern(old.casefold())
        kept = new.casefold() if old in new else ""
        return [one for one, plain in self._addresses.items() if pattern.search(_without(plain, kept))][:_LISTED]

    def places(self, old: str, new: str = "") -> list[str]:
        """Return the other places that hold the text."""
        pattern, kept = _pattern(old), fold(new) if old in new else ""
        return [place for place, text in self.texts.items() if pattern.search(_without(text, kept))][:_LISTED]

    @cached_property
    def _addresses(self) -> dict[str, str]:
        package = self._package
        found = [
            link.get("Target", "") for part in sorted(package.reachable()) for link in package.addresses(part).values()
        ]
        for story in self._document.stories():
            codes = map(code_text, field_codes(story.root))
            found += (address for code in codes for address in re.findall(r'(?i)^\s*HYPERLINK\s+"([^"]+)"', code))
        return {address: fold(unquote(address)).casefold() for address in found}

    @cached_property
    def texts(self) -> dict[str, str]:
        """The whole text of each place, by its name."""
        texts: dict[str, list[str]] = {}
        stories = (pair for story in self._document.stories() for pair in _in_story(story.root))
        for place, text in itertools.chain(stories, self._in_other_parts()):
            texts.setdefault(place, []).append(text)
        return {place: fold("\n".join(held)) for place, held in texts.items()}

    def _in_other_parts(self) -> Iterator[tuple[str, str]]:
        package = self._package
        links = {link.part: link.kind for owner in sorted(package.reachable()) for link in package.relations(owner)}
        for part, kind in links.items():
            name = posixpath.basename(part)
            if kind in _UNSEEN_PARTS:
                yield from ((_UNSEEN_PARTS[kind], text_of(one)) for one in package.xml(part).iter(*PARAGRAPHS))
            elif kind == "aFChunk":
                yield f"the embedded document {name}", _as_read(part, package.read(part))
            elif kind in ("package", "oleObject"):
                yield f"the embedded file {name}", _as_stored(package.read(part))
            elif kind == "customXml":
                yield "custom XML data", _as_stored(package.read(part))


def _pattern(text: str) -> re.Pattern[str]:
    """Match the text, but not inside a longer word or number: these places are full of codes."""
    return re.compile(rf"(?<![A-Za-z0-9]){re.escape(fold(text).strip())}(?![A-Za-z0-9])")


def _without(text: str, part: str) -> str:
    return text.replace(part, "\n") if part else text


def _in_story(root: Element) -> Iterator[tuple[str, str]]:
    for _, texts in itertools.groupby(root.iter(f"{W}delText"), lambda text: next(text.iterancestors(f"{W}p"), None)):
        yield TRACKED_DELETION, "".join(text.text or "" for text in texts)
    for code in map(code_text, field_codes(root)):
        if not code.lstrip().upper().startswith("HYPERLINK"):
            yield "a field's code", code
    for tag, place in ((_EQUATION, "an equation"), (f"{A}fld", "an automatic field"), (f"{W}rt", "a phonetic guide")):
        yield from ((place, "".join(element.itertext())) for element in root.iter(tag))
    for figures in root.iter("{*}numCache", "{*}numLit", "{*}numDim"):
        yield "a chart's figures", "\n".join(text for point in figures.iter("{*}pt") for text in point.itertext())
    for tag, attribute in _NAMED.items():
        yield from (("the name of a bookmark, control or shape", one.get(attribute, "")) for one in root.iter(tag))


def _as_read(name: str, data: bytes) -> str:
    from buddy.office.reading import embedded_text

    return f"{embedded_text(name, data)}\n{_as_stored(data)}"


def _as_stored(data: bytes) -> str:
    """Return whatever in a file can be read as text, in the encodings that Office uses and without XML's tags."""
    if data.startswith(b"PK"):
        with suppress(zipfile.BadZipFile, DocumentError):
            archive = Archive(data)
            data = b"\n".join(archive[name] for name in archive if name.endswith(".xml"))
    text = data.decode(errors="replace")
    if text.lstrip("\ufeff \r\n").startswith("<"):
        return "\n".join([re.sub("<[^<>]*>", "\n", text), *re.findall(r'<sheet [^<>]*?name="([^"]*)', text)])
    return "\n".join([text, *(data[start:].decode("utf-16-le", "replace") for start in (0, 1))])
