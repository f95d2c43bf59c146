"""Drawing panels, lines and text on a new slide, in the theme's colours."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from buddy.office.markdown.spans import ems, plain
from buddy.office.ooxml import paint
from buddy.office.ooxml.paint import DRAW, POINT
from buddy.office.ooxml.text.markup import remove
from buddy.office.pptx.box import Box
from buddy.office.pptx.create.fitting import height
from buddy.office.pptx.create.runs import add_runs
from buddy.office.pptx.layouts import text_slots
from buddy.office.pptx.measuring import TextFrame
from buddy.office.pptx.shape_looks import legible_on
from buddy.office.pptx.slide import Slide
from buddy.office.text.spans import Span

TINT = 0.055
"""The opacity of a panel, which is in the colour of the text so that it suits any background."""
UNIT_SIZE = 0.45
"""That of a figure's unit, as a share of the figure's."""
PADDING = 16
_BULLET = 0.9
"""Its indent, in ems."""


class Palette(NamedTuple):
    """What new shapes take from a layout: above all the theme's colours, by what they are for."""

    accent: str
    on_accent: str
    deep: str
    on_deep: str
    heading: str
    has_bullets: bool
    """The layout's text has bullets of its own."""

    @classmethod
    def of(cls, layout: Slide) -> "Palette":
        def against(name: str, other: str) -> float:
            return paint.contrast(layout.rgb(name), layout.rgb(other))

        accents = [f"accent{number}" for number in range(1, 7)]
        accent = next((name for name in (*accents, "text2") if against(name, "background") >= 2), "text")
        deep = next((name for name in ("text2", "background2", "text") if 7 <= against(name, "FFFFFF") < 20), accent)
        heading = deep if against(deep, "background") >= 4.5 else "text"
        has_bullets = all(TextFrame(slot).has_bullets for slot in text_slots(layout))
        return cls(accent, legible_on(accent, layout), deep, legible_on(deep, layout), heading, has_bullets)


class Words(NamedTuple):
    """A paragraph of a panel."""

    pieces: list[Span]
    size: float
    colour: str = "text"
    bold: bool = False
    gap: float = 0
    bullet: bool = False
    unit: str = ""
    """What follows a figure in smaller type."""

    def scaled(self, scale: float) -> "Words":
        return self._replace(size=round(self.size * scale), gap=self.gap * scale)


def widest_word(words: Sequence[Words]) -> float:
    found = ((one, word) for one in words for word in re.findall("[!-~]+", plain(one.pieces)))
    return max(((ems(word) * (1 + one.bold / 20) + one.bullet * _BULLET) * one.size for one, word in found), default=0)


def words_height(words: Sequence[Words], width: float) -> float:
    shown = [one for one in words if one.pieces]
    heights = (height(plain(one.pieces), one.size, width - one.bullet * _BULLET * one.size) for one in shown)
    return sum(heights) + sum(one.gap for one in shown[1:])


class Canvas:
    def __init__(self, slide: Any, palette: Palette) -> None:
        self.slide, self.palette = slide, palette

    def panel(
        self,
        box: Box,
        words: Sequence[Words] = (),
        *,
        fill: str = "none",
        opacity: float = 1,
        preset: str = "rect",
        align: str = "l",
        anchor: str = "t",
        padding: tuple[float, float] = (PADDING, PADDING),
    ) -> None:
        shape = self.slide.shapes.add_textbox(*(round(side * POINT) for side in box))
        element, shown = shape.element, [one for one in words if one.pieces]
        shape.name = " ".join(plain(shown[0].pieces).split())[:40] if shown else f"Decoration {shape.shape_id}"
        if fill != "none":
            element.find("*/{*}cNvSpPr").attrib.clear()
        guides = [DRAW.gd(name="adj", fmla="val 28000")] if preset in ("chevron", "homePlate") else []
        paint.put(element.spPr, DRAW.prstGeom(DRAW.avLst(*guides), prst=preset), paint.SHAPE_ORDER)
        paint.put(element.spPr, paint.fill(fill, opacity), paint.SHAPE_ORDER)
        paint.put(element.spPr, DRAW.ln(paint.fill("none")), paint.SHAPE_ORDER)
        across, down = (str(round(side * POINT)) for side in padding)
        body = element.txBody.bodyPr
        body.attrib.update(
            {
                "wrap": "square",
                "lIns": across,
                "rIns": across,
                "tIns": down,
                "bIns": down if anchor == "ctr" else "0",
                "anchor": anchor,
            }
        )
        body[:] = [DRAW.noAutofit()]
        for position, one in enumerate(shown):
            _write(
                shape.text_frame.add_paragraph() if position else shape.text_frame.paragraphs[0], one, align, position
            )

    def tinted(self, box: Box, words: Sequence[Words] = (), **options: Any) -> None:
        self.panel(box, words, fill="text", opacity=TINT, **options)

    def line(self, box: Box, colour: str, width: float, opacity: float = 1) -> None:
        """Draw a line from the box's first corner to its last."""
        ends = (round(side * POINT) for side in (box.left, box.top, box.right, box.bottom))
        element = self.slide.shapes.add_connector(1, *ends).element
        remove(element.find("{*}style"))
        paint.put(element.spPr, DRAW.ln(paint.fill(colour, opacity), w=str(round(width * POINT))), paint.SHAPE_ORDER)


def _write(paragraph: Any, words: Words, align: str, position: int) -> None:
    properties = paragraph._p.get_or_add_pPr()
    properties.set("algn", align)
    properties.append(DRAW.spcBef(DRAW.spcPts(val=str(round(words.gap * 100) if position else 0))))
    if words.bullet:
        indent = round(_BULLET * words.size * POINT)
        properties.attrib.update({"marL": str(indent), "indent": str(-indent)})
        properties.extend([DRAW.buFont(typeface="Arial"), DRAW.buChar(char="•")])
    add_runs(paragraph, words.pieces, round(words.size))
    add_runs(paragraph, [Span(words.unit)] * bool(words.unit), round(words.size * UNIT_SIZE))
    for look in paragraph._p.iter("{*}rPr"):
        look.attrib.update({"b": "1"} if words.bold else {})
        paint.put(look, paint.fill(words.colour), paint.RUN_ORDER)
