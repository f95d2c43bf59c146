"""Reads a presentation slide by slide, with its tables, charts, SmartArt, notes and comments."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from buddy.office.blocks import (
    MERGED,
    ByLayout,
    Content,
    Joined,
    Label,
    Lines,
    Marker,
    Paragraph,
    SlideHeading,
    Table,
    aside,
    image,
    remark,
)
from buddy.office.ooxml import graphics
from buddy.office.ooxml.equations import office_equation
from buddy.office.ooxml.package import Package
from buddy.office.ooxml.parts import Part, setting, whole
from buddy.office.ooxml.strict import transitional
from buddy.office.ooxml.walk import Nodes, Walker, alternative
from buddy.office.page_ranges import page_numbers
from buddy.office.render import text_of
from buddy.office.text.numbering import numeral
from buddy.office.text.spans import NORMAL, Look, Span, mark
from buddy.office.text.symbols import split_by_font
from buddy.office.types import View

_TRUE = ("1", "true")
_TITLES = ("title", "ctrTitle")
_NUMBER_STYLES = {
    "alphaLc": "lowerLetter", "alphaUc": "upperLetter", "romanLc": "lowerRoman", "romanUc": "upperRoman",
    "circleNum": "decimalEnclosedCircle", "ea1": "chineseCounting",
}  # fmt: skip
_NUMBER_FORMS = {"ParenBoth": "({})", "ParenR": "{})", "Period": "{}."}


def blocks(data: bytes, view: View) -> Nodes:
    deck = Part(Package(data)).main("presentation")
    links = [slide.get("r:id") for slide in deck.root.iterfind("sldIdLst/sldId")]
    editable = Package(transitional(data)) if view.formats else None
    people = (person for kind in ("commentAuthors", "authors") for part in deck.related(kind) for person in part.root)
    authors = {person.get("id"): person.get("name", "") for person in people}
    for position, number in enumerate(page_numbers(view.pages, len(links), "slide")):
        if slide := deck.follow(links[number - 1]):
            listing = _formats(editable, slide.name, is_first=not position) if editable else None
            yield from _Slide(slide).everything(number, authors, listing)
        else:
            yield from (SlideHeading(number), Paragraph([Marker("This slide is missing from the file.")]))


def _formats(package: Package, part: str, *, is_first: bool) -> Lines:
    from buddy.office.pptx import formats

    return Lines([*(formats.of_deck(package, part) if is_first else ()), *formats.of_slide(package, part)])


def _placeholder(shape: Element) -> Element | None:
    return shape.find("*/nvPr/ph")


def _role(shape: Element) -> str | None:
    return None if (placeholder := _placeholder(shape)) is None else placeholder.get("type", "body")


def _offset(shape: Element) -> Element | None:
    found = shape.find("xfrm/off")
    return shape.find("*/xfrm/off") if found is None else found


class _Slide(Walker):
    silent = frozenset(
        {"nvGrpSpPr", "grpSpPr", "extLst", "bodyPr", "lstStyle", "pPr", "rPr", "endParaRPr", "tcPr", "custDataLst"}
    )
    wrappers = frozenset({"m"})

    def __init__(self, part: Part) -> None:
        self._part = part
        layouts = part.related("slideLayout")
        self._templates = [*layouts, *(master for layout in layouts for master in layout.related("slideMaster"))]

    def everything(self, number: int, authors: dict[str | None, str], listing: Lines | None) -> Nodes:
        """Yield the slide. A `listing` of its shapes stands for all that they say, but for SmartArt."""
        shapes = [shape for tree in self._part.root.iterfind("cSld/spTree") for shape in _shapes(tree)]
        title = next((shape for shape in shapes if _role(shape) in _TITLES), None)
        words = self._text(title) if title is not None else ""
        yield SlideHeading(number, words, self._part.root.get("show") in ("0", "false"))
        if listing:
            yield listing
            yield from (node for diagram in self._part.root.iter("relIds") for node in self.walk(diagram, NORMAL))
        else:
            yield from self._in_reading_order([shape for shape in shapes if shape is not title], NORMAL)
        for notes in self._part.related("notesSlide"):
            spoken = (_Slide(notes)._text(shape) for shape in notes.root.iter("sp") if _role(shape) == "body")
            yield from (Paragraph([Label("Notes"), *text]) for text in spoken if text)
        for comments in self._part.related("comments"):
            for comment in (element for element in comments.root.iter() if element.tag in ("cm", "reply")):
                name = f"comment by {authors.get(comment.get('authorId')) or 'someone'}"
                yield remark(name, comment.findtext("text") or self._text(comment) or "")

    def _in_reading_order(self, shapes: list[Element], look: Look) -> Nodes:
        # Shapes are stored back to front, which is seldom the order that they are read in.
        for shape in sorted(shapes, key=self._position):
            content = list(self.walk(shape, look))
            if setting(shape, "*/cNvPr", "hidden") in _TRUE:
                content = [ByLayout([Marker("hidden", [Joined(content, "\n")])], content)]
            yield Paragraph(content)

    def _position(self, shape: Element) -> tuple[int, int]:
        """Return the shape's own position, or that of the placeholder which it fills."""
        sources = [shape]
        if (placeholder := _placeholder(shape)) is not None:
            for template in self._templates:
                for other in template.root.iterfind("cSld/spTree/*"):
                    if (slot := _placeholder(other)) is not None and (
                        slot.get("idx") == placeholder.get("idx")
                        if template.root.tag == "sldLayout"
                        else _role(other) == _role(shape)
                    ):
                        sources.append(other)
        offset = next((offset for source in sources if (offset := _offset(source)) is not None), Element("off"))
        return whole(offset.get("y")), whole(offset.get("x"))

    # Shapes

    def on_grpSp(self, element: Element, look: Look) -> Nodes:
        yield from self._in_reading_order(list(_shapes(element)), look)

    def on_sp(self, element: Element, look: Look) -> Nodes:
        if element.find("spPr/blipFill") is not None:
            yield remark("image", graphics.description(element.find("*/cNvPr")))
        yield Paragraph(self._text(element))

    on_cxnSp = on_sp

    def on_pic(self, element: Element, look: Look) -> Nodes:
        names = element.find("*/cNvPr")
        for kind in ("video", "audio"):
            if element.find(f"*/nvPr/{kind}File") is not None:
                yield remark(kind, graphics.description(names))
                return
        yield Paragraph([image(graphics.description(names))])

    def on_graphicFrame(self, element: Element, look: Look) -> Nodes:
        for content in element.iterfind("graphic/graphicData"):
            yield from self.inside(content, look)

    def on_tbl(self, element: Element, look: Look) -> Nodes:
        def content(cell: Element) -> Content:
            return self._text(cell) or (MERGED if cell.get("vMerge") in _TRUE else "")

        yield Table([[content(cell) for cell in row.iterfind("tc")] for row in element.iterfind("tr")])

    def on_chart(self, element: Element, look: Look) -> Nodes:
        yield from graphics.chart(self._part.follow(element.get("r:id")))

    def on_relIds(self, element: Element, look: Look) -> Nodes:
        yield graphics.smart_art(self._part.follow(element.get("r:dm")))

    def on_oleObj(self, element: Element, look: Look) -> Nodes:
        yield Paragraph([aside(graphics.embedded(element.get("progId", ""), self._part.target(element.get("r:id"))))])

    # Text

    def _text(self, shape: Element) -> Content:
        """Return a shape's paragraphs, each on a line, or nothing if it has no text."""
        lines = []
        counts: dict[int, int] = {}
        for element in shape.iterfind("txBody/*"):
            line = list(self.inside(element, NORMAL) if element.tag == "p" else self.walk(element, NORMAL))
            if not text_of(line):
                continue
            level = min(whole(setting(element, "pPr", "lvl")), 8)
            counts = {depth: count for depth, count in counts.items() if depth <= level}
            if (scheme := element.find("pPr/buAutoNum")) is None:
                counts.pop(level, None)
            else:
                counts[level] = counts.get(level, whole(scheme.get("startAt"), 1) - 1) + 1
                line.insert(0, aside(f"{_label(counts[level], scheme.get('type', ''))} "))
            lines.append(Paragraph(["  " * level, *line]))
        return [Joined(lines, "\n")] if lines else ()

    def on_r(self, element: Element, look: Look) -> Nodes:
        text = element.findtext("t", "")
        shift = whole(setting(element, "rPr", "baseline"))
        font, symbol_font = (setting(element, f"rPr/{name}", "typeface") or "" for name in ("latin", "sym"))
        look = look._replace(
            script="super" if shift > 0 else "sub" if shift < 0 else "",
            struck=setting(element, "rPr", "strike") in ("sngStrike", "dblStrike"),
        )
        yield from (Span(part, look._replace(font=name)) for part, name in split_by_font(text, font, symbol_font))
        address = self._part.target(setting(element, "rPr/hlinkClick", "r:id"))
        if ":" in address and address != text:
            yield aside(f" ({address})")

    on_fld = on_r

    def on_br(self, element: Element, look: Look) -> Nodes:
        yield Span("\n")

    def on_m_oMath(self, element: Element, look: Look) -> Nodes:
        yield mark(f"${office_equation(element)}$", look)

    on_m_oMathPara = on_m_oMath


def _shapes(group: Element) -> Iterator[Element]:
    for shape in group:
        if shape.tag != "AlternateContent":
            yield shape
        elif (chosen := alternative(shape)) is not None:
            yield from _shapes(chosen)


def _label(number: int, scheme: str) -> str:
    style = next((style for start, style in _NUMBER_STYLES.items() if scheme.startswith(start)), "decimal")
    form = next((form for end, form in _NUMBER_FORMS.items() if scheme.endswith(end)), "{}")
    return form.format(numeral(number, style))
