"""Writing spans of Markdown into a paragraph of a new slide."""

from typing import Any

from pptx.enum.text import PP_ALIGN
from pptx.util import Pt

from buddy.office.layout.bidi import RIGHT_TO_LEFT
from buddy.office.markdown.spans import has_chinese, plain
from buddy.office.text.direction import is_right_to_left, language_of
from buddy.office.text.spans import Span


def add_runs(paragraph: Any, pieces: list[Span], size: int | None) -> None:
    if is_right_to_left(plain(pieces)):
        paragraph._p.get_or_add_pPr().set("rtl", "1")
        if _alignment(paragraph) == "l":  # PowerPoint does not swap the sides
            paragraph.alignment = PP_ALIGN.RIGHT
    for piece in pieces:
        if piece.text == "\n":
            paragraph.add_line_break()
            continue
        run = paragraph.add_run()
        run.text = piece.text
        font = run.font
        font.size, font.bold, font.italic = size and Pt(size), piece.look.bold or None, piece.look.italic or None
        if has_chinese(piece.text):
            font._element.set("lang", "zh-CN")  # so that no line starts with a comma
        elif RIGHT_TO_LEFT.search(piece.text):
            font._element.set("lang", language_of(piece.text))
        if piece.look.struck:
            font._element.set("strike", "sngStrike")
        if piece.look.code:
            font.name = "Consolas"
        if piece.look.link:
            run.hyperlink.address = piece.look.link


def _alignment(paragraph: Any) -> str:
    """Return a paragraph's own alignment, or else that which its layout or its master gives it."""
    found, shape = paragraph._p.xpath("a:pPr/@algn"), paragraph._parent._parent
    if getattr(shape, "is_placeholder", False):
        style = "titleStyle" if shape.element.ph.get("type") in ("title", "ctrTitle") else "bodyStyle"
        while (shape := getattr(shape, "_base_placeholder", None)) is not None:
            found += shape.element.xpath(".//a:lstStyle/a:lvl1pPr/@algn")
        found += paragraph.part.slide_layout.slide_master.element.xpath(f"p:txStyles/p:{style}/a:lvl1pPr/@algn")
    return str(found[0]) if found else "l"
