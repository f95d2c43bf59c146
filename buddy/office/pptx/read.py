"""A presentation's text, slide by slide, with its tables, charts, SmartArt, notes and comments."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from buddy.office.limits import joined
from buddy.office.ooxml import graphics
from buddy.office.ooxml.equations import office_equation
from buddy.office.ooxml.package import Package
from buddy.office.ooxml.parts import Part, setting, whole
from buddy.office.ooxml.walk import Block, Pieces, Walker, alternative
from buddy.office.page_ranges import page_numbers
from buddy.office.text.numbering import numeral
from buddy.office.text.spans import MERGED, NORMAL, Look, Span, mark, marker, render, slide_heading, table
from buddy.office.types import FULL, View

_TRUE = ("1", "true")
_TITLES = ("title", "ctrTitle")
_NUMBER_STYLES = {
    "alphaLc": "lowerLetter", "alphaUc": "upperLetter", "romanLc": "lowerRoman", "romanUc": "upperRoman",
    "circleNum": "decimalEnclosedCircle", "ea1": "chineseCounting",
}  # fmt: skip
_NUMBER_FORMS = {"ParenBoth": "({})", "ParenR": "{})", "Period": "{}."}


def read(data: bytes, view: View = FULL) -> str:
    deck = Part(Package(data)).main("presentation")
    links = [slide.get("r:id") for slide in deck.root.iterfind("sldIdLst/sldId")]
    people = (person for kind in ("commentAuthors", "authors") for part in deck.related(kind) for person in part.root)
    authors = {person.get("id"): person.get("name", "") for person in people}

    def slides() -> Iterator[str]:
        for number in page_numbers(view.pages, len(links), "slide"):
            if slide := deck.follow(links[number - 1]):
                yield from _Slide(slide, view.plain).everything(number, authors)
            else:
                yield f"{slide_heading(number)}\n\n[This slide is missing from the file.]"

    return joined(slides())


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

    def __init__(self, part: Part, plain: bool) -> None:
        super().__init__(plain)
        self._part = part
        layouts = part.related("slideLayout")
        self._templates = [*layouts, *(master for layout in layouts for master in layout.related("slideMaster"))]

    def everything(self, number: int, authors: dict[str | None, str]) -> Iterator[str]:
        shapes = [shape for tree in self._part.root.iterfind("cSld/spTree") for shape in _shapes(tree)]
        title = next((shape for shape in shapes if _role(shape) in _TITLES), None)
        words = self._text(title) if title is not None else ""
        yield slide_heading(number, words, self._part.root.get("show") in ("0", "false"))
        yield from self.blocks(self._in_reading_order([shape for shape in shapes if shape is not title], NORMAL))
        for notes in self._part.related("notesSlide"):
            spoken = (_Slide(notes, self.plain)._text(sp) for sp in notes.root.iter("sp") if _role(sp) == "body")
            yield from (f"Notes: {text}" for text in spoken if text)
        for comments in () if self.plain else self._part.related("comments"):
            for comment in (element for element in comments.root.iter() if element.tag in ("cm", "reply")):
                name = f"comment by {authors.get(comment.get('authorId')) or 'someone'}"
                yield marker(name, comment.findtext("text") or self._text(comment))

    def _in_reading_order(self, shapes: list[Element], look: Look) -> Pieces:
        # Shapes are stored back to front, which is seldom the order that they are read in.
        for shape in sorted(shapes, key=self._position):
            blocks = list(self.blocks(self.walk(shape, look)))
            if blocks and setting(shape, "*/cNvPr", "hidden") in _TRUE and not self.plain:
                blocks = [marker("hidden", "\n".join(blocks))]
            yield from map(Block, blocks)

    def _position(self, shape: Element) -> tuple[int, int]:
        """Its own, or that of the placeholder which it fills."""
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

    def on_grpSp(self, element: Element, look: Look) -> Pieces:
        yield from self._in_reading_order(list(_shapes(element)), look)

    def on_sp(self, element: Element, look: Look) -> Pieces:
        if element.find("spPr/blipFill") is not None and not self.plain:
            yield Block(graphics.picture(element.find("*/cNvPr"), self.plain))
        yield Block(self._text(element))

    on_cxnSp = on_sp

    def on_pic(self, element: Element, look: Look) -> Pieces:
        names = element.find("*/cNvPr")
        for kind in ("video", "audio"):
            if element.find(f"*/nvPr/{kind}File") is not None:
                yield from self.note(kind, graphics.description(names), look)
                return
        yield Block(graphics.picture(names, self.plain))

    def on_graphicFrame(self, element: Element, look: Look) -> Pieces:
        for content in element.iterfind("graphic/graphicData"):
            yield from self.inside(content, look)

    def on_tbl(self, element: Element, look: Look) -> Pieces:
        def text(cell: Element) -> str:
            return self._text(cell) or (MERGED if cell.get("vMerge") in _TRUE and not self.plain else "")

        yield Block(table([text(cell) for cell in row.iterfind("tc")] for row in element.iterfind("tr")))

    def on_chart(self, element: Element, look: Look) -> Pieces:
        yield from map(Block, graphics.chart(self._part.follow(element.get("r:id")), self.plain))

    def on_relIds(self, element: Element, look: Look) -> Pieces:
        yield Block(graphics.smart_art(self._part.follow(element.get("r:dm")), self.plain))

    def on_oleObj(self, element: Element, look: Look) -> Pieces:
        if not self.plain:
            yield Block(graphics.embedded(element.get("progId", ""), self._part.target(element.get("r:id"))))

    # Text

    def _text(self, shape: Element) -> str:
        lines = []
        counts: dict[int, int] = {}
        for element in shape.iterfind("txBody/*"):
            pieces = self.inside(element, NORMAL) if element.tag == "p" else self.walk(element, NORMAL)
            if not (
                text := render(
                    (Span(piece.text) if isinstance(piece, Block) else piece for piece in pieces), self.plain
                )
            ).strip():
                continue
            level = min(whole(setting(element, "pPr", "lvl")), 8)
            counts = {depth: count for depth, count in counts.items() if depth <= level}
            if (scheme := element.find("pPr/buAutoNum")) is None or self.plain:
                counts.pop(level, None)
            else:
                counts[level] = counts.get(level, whole(scheme.get("startAt"), 1) - 1) + 1
                text = f"{_label(counts[level], scheme.get('type', ''))} {text}"
            lines.append("  " * level + text)
        return "\n".join(lines)

    def on_r(self, element: Element, look: Look) -> Pieces:
        text = element.findtext("t", "")
        shift = whole(setting(element, "rPr", "baseline"))
        # The symbol font draws only the characters of the private range.
        font = setting(element, "rPr/sym" if re.search(r"[\uf020-\uf0ff]", text) else "rPr/latin", "typeface") or ""
        look = look._replace(
            script="super" if shift > 0 else "sub" if shift < 0 else "",
            struck=setting(element, "rPr", "strike") in ("sngStrike", "dblStrike"),
        )
        for piece in re.split(r"([\uf020-\uf0ff]+)", text):
            is_other = piece and piece[0] < "\uf020" and piece != text
            yield Span(piece, look._replace(font="" if is_other else font))
        address = self._part.target(setting(element, "rPr/hlinkClick", "r:id"))
        if ":" in address and address != text and not self.plain:
            yield mark(f" ({address})", NORMAL)

    on_fld = on_r

    def on_br(self, element: Element, look: Look) -> Pieces:
        yield Span("\n")

    def on_m_oMath(self, element: Element, look: Look) -> Pieces:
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
