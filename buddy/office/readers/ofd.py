"""Reads OFD (GB/T 33190), the fixed-page format of Chinese e-invoices and official papers."""

import re
from collections.abc import Iterator
from itertools import chain, repeat
from xml.etree.ElementTree import Element

from buddy.office.blocks import (
    Marker,
    Node,
    Paragraph,
    aside,
    remark,
)
from buddy.office.layout.layout import Page
from buddy.office.layout.lines import Glyph
from buddy.office.layout.shapes import Paint, Point, Shape
from buddy.office.ooxml.package import Package, resolve
from buddy.office.ooxml.parts import tree, whole
from buddy.office.page_ranges import page_numbers
from buddy.office.pictures.scans import unread_scan

_POINTS_PER_MM = 72 / 25.4
_USUAL_LINE_WIDTH = 0.353
_NUMBER = r"-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_WRAPPERS = ("Content", "Layer", "PageBlock", "Appearance")


def blocks(data: bytes, wanted: str | None) -> Iterator[Node]:
    package = Package(data)
    documents = [_Document(package, body) for body in tree(package, "OFD.xml").iterfind("DocBody")]
    pages = [(document, page) for document in documents for page in document.root.iterfind("Pages/Page")]
    for number in page_numbers(wanted, len(pages)):
        document, page = pages[number - 1]
        yield Paragraph(f"Page {number}", heading=2)
        yield from document.page(page, number)
    for document in documents:
        yield from document.remarks()


class _Document:
    def __init__(self, package: Package, body: Element) -> None:
        self._package, self._body = package, body
        self._name = resolve("", body.findtext("DocRoot", "").strip())
        self.root = tree(package, self._name)
        self._templates = {page.get("ID"): page.get("BaseLoc", "") for page in self.root.iter("TemplatePage")}

    def page(self, entry: Element, number: int) -> Iterator[Node]:
        content, page = tree(self._package, resolve(self._name, entry.get("BaseLoc", ""))), Page()
        # An invoice keeps its labels and lines in a template, and only the answers on the page.
        templates = (self._templates.get(used.get("TemplateID"), "") for used in content.iterfind("Template"))
        for source in (*(self._part(self._name, name)[1] for name in templates), content):
            for layers in source.iterfind("Content"):
                self._draw(layers, page)
        yield page.blocks(if_empty=[unread_scan(number)])
        name, listing = self._part(self._name, self.root.findtext("Annotations", ""))
        for annotated in listing.iterfind("Page"):
            if annotated.get("PageID") == entry.get("ID"):
                for note in self._part(name, annotated.findtext("FileLoc", ""))[1].iterfind("Annot"):
                    words = (part.text or "" for part in note.iter() if part.tag in ("Remark", "TextCode"))
                    yield remark(note.get("Type", "annotation").lower(), " ".join(dict.fromkeys(words)).strip())

    def remarks(self) -> Iterator[Node]:
        for entry in self._body.iterfind("DocInfo/CustomDatas/CustomData"):
            yield remark(f"property {entry.get('Name', '')}", entry.text or "")
        for attachment in self._part(self._name, self.root.findtext("Attachments", ""))[1]:
            yield remark("attached file, not read", attachment.get("Name", ""))
        if self._body.findtext("Signatures"):
            yield remark("The file has a seal or signature, which is not checked.")

    def _part(self, source: str, target: str) -> tuple[str, Element]:
        name = resolve(source, target.strip())
        return name, tree(self._package, name) if name in self._package else Element("")

    def _draw(self, element: Element, page: Page) -> None:
        if element.tag in _WRAPPERS:
            for child in element:
                self._draw(child, page)
        elif element.get("Visible") == "false":
            return
        elif element.tag == "TextObject":
            page.glyphs += _glyphs(element)
        elif element.tag == "PathObject":
            page.shapes += _shapes(element)
        else:
            names = {"ImageObject": "image", "CompositeObject": "drawing"}
            words = " ".join(code.text or "" for code in element.iter("TextCode"))
            x, y = _Placing(element).corner
            marker = Marker(names.get(element.tag, f"unknown element <{element.tag}>"), words)
            page.glyphs.append(Glyph.of(aside(marker), x, x + 10, y + 10))


def _numbers(text: str | None) -> list[float]:
    return [float(number) for number in re.findall(_NUMBER, text or "")]


class _Placing:
    """Converts from an object's own millimetres to points on the page."""

    def __init__(self, element: Element) -> None:
        x, y, *_ = *_numbers(element.get("Boundary")), 0, 0
        self.corner = x * _POINTS_PER_MM, y * _POINTS_PER_MM
        self._matrix = [value * _POINTS_PER_MM for value in _numbers(element.get("CTM")) or (1, 0, 0, 1, 0, 0)]
        self.width, self.height = abs(complex(*self._matrix[:2])), abs(complex(*self._matrix[2:4]))

    def point(self, x: float, y: float) -> tuple[float, float]:
        a, b, c, d, e, f = self._matrix
        return self.corner[0] + a * x + c * y + e, self.corner[1] + b * x + d * y + f


def _steps(text: str | None) -> Iterator[float]:
    """Yield the distances between characters. "g 3 1.5" is three of 1.5."""
    for times, step in re.findall(rf"(?:g\s+(\d+)\s+)?({_NUMBER})", text or ""):
        yield from repeat(float(step), whole(times, 1))


def _glyphs(element: Element) -> Iterator[Glyph]:
    placing, size = _Placing(element), max(float(element.get("Size") or 3), 0.01)
    x = y = 0.0
    for code in element.iterfind("TextCode"):
        x, y = float(code.get("X") or x), float(code.get("Y") or y)
        across, down = _steps(code.get("DeltaX")), chain(_steps(code.get("DeltaY")), repeat(0.0))
        for character in (code.text or "").replace("\n", " "):
            width = size * (1 if character >= "\u2e80" else 0.5)
            step, drop = next(across, 0 if code.get("DeltaY") else width), next(down)
            drawn = step if 0 < step < 1.1 * size and not drop else width  # the font's own widths are not known
            left, baseline = placing.point(x, y)
            yield Glyph(character, left, left + drawn * placing.width, baseline, max(size * placing.height, 1))
            x, y = x + step, y + drop


def _shapes(element: Element) -> Iterator[Shape]:
    placing = _Placing(element)
    paint = Paint(
        None if element.get("Stroke") == "false" else _lightness(element.find("StrokeColor")),
        _lightness(element.find("FillColor")) if element.get("Fill") == "true" else None,
        float(element.get("LineWidth") or _USUAL_LINE_WIDTH) * placing.height,
    )
    figures: list[list[list[Point]]] = []
    for command, operands in re.findall(r"([SMLQBAC])([^SMLQBAC]*)", element.findtext("AbbreviatedData", "")):
        if command == "C" and figures:
            figures[-1][-1].append(figures[-1][0][0])
        elif len(numbers := _numbers(operands)) >= 2:
            if command in "SM" or not figures:
                figures.append([[]])
            elif command != "L":
                figures[-1].append([])
            figures[-1][-1].append(placing.point(*numbers[-2:]))
    return (Shape(pieces, paint) for pieces in figures)


def _lightness(colour: Element | None) -> float:
    """Return it for a grey or an RGB colour. Any other counts as black, which is also the default."""
    channels = [] if colour is None else _numbers(colour.get("Value"))
    return sum(channels) / 255 / len(channels) if len(channels) in (1, 3) else 0
