"""How a shape looks: the fields that say so, and writing them into its XML."""

import copy
from typing import Annotated, Literal

from pydantic import Field

from buddy.office.errors import DocumentError
from buddy.office.markdown.spans import has_chinese
from buddy.office.ooxml import paint
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.paint import DRAW, LINE_ORDER, POINT, RUN_ORDER, SHAPE_ORDER, Paint
from buddy.office.ooxml.text import slide_formats
from buddy.office.ooxml.text.formats import Font, Formats, Size
from buddy.office.ooxml.text.markup import A, P
from buddy.office.operation import Operation
from buddy.office.pptx.drawing import SLIDE
from buddy.office.pptx.slide import DEGREE, Shape, Slide

Fill = Paint | Annotated[list[Paint], Field(min_length=2, max_length=10)]
_ANCHORS = {"top": "t", "center": "ctr", "bottom": "b"}
_OF_TEXT = {"bold", "italic", "underline", "font", "east_asian_font", "size", "align"}


class LineLook(Operation):
    line: Paint | None = None
    line_width: float | None = Field(default=None, gt=0, le=100)
    dash: bool | None = None
    arrow: Literal["end", "start", "both", "none"] | None = None


class ShapeLook(LineLook):
    """A guide explains these once."""

    fill: Fill | None = None
    color: Paint | None = None
    size: Size | None = None
    bold: bool | None = None
    italic: bool | None = None
    underline: bool | None = None
    font: Font | None = None
    east_asian_font: Font | None = None
    align: Literal["left", "center", "right", "justify"] | None = None
    valign: Literal["top", "center", "bottom"] | None = None
    vertical: bool | None = None
    rotation: float | None = Field(default=None, ge=-360, le=360)


def fill_element(fill: str | list[str]) -> Element:
    if isinstance(fill, list) and "none" in fill:
        raise DocumentError("A gradient takes colours, and none is not one.", "bad_arguments")
    return paint.fill(fill) if isinstance(fill, str) else paint.gradient(fill)


def legible_on(fill: str, slide: Slide) -> str:
    """Return that of the theme's text and background colours which reads better on a fill. White wins a near tie."""
    under = slide.rgb("background" if fill == "none" else fill)
    dark, light = sorted(("text", "background"), key=lambda name: paint.contrast(slide.rgb(name), "000000"))
    return light if paint.contrast(slide.rgb(light), under) >= 3 else dark


def set_line(shape: Shape, look: LineLook) -> None:
    if all(getattr(look, name) is None for name in LineLook.model_fields):
        return
    line = paint.outline(_properties(shape))
    is_unseen = paint.fill_name(line) == "none" or not (paint.fill_name(line) or shape.element.findall(f"{P}style"))
    if look.line or is_unseen:
        paint.put(line, paint.fill(look.line or "text"), LINE_ORDER)
    if look.line_width:
        line.set("w", str(round(look.line_width * POINT)))
    if look.dash is not None:
        paint.drop(line, "custDash")
        paint.put(line, DRAW.prstDash(val="dash" if look.dash else "solid"), LINE_ORDER)
    for name, end in (("headEnd", "start"), ("tailEnd", "end")) if look.arrow else ():
        paint.put(line, DRAW(name, type="triangle" if look.arrow in (end, "both") else "none"), LINE_ORDER)


def set_look(shape: Shape, look: ShapeLook) -> None:
    """Change what `look` gives. For a group, that goes for its members, but for the rotation."""
    if look.rotation is not None:
        if shape.element.tag == f"{P}graphicFrame":
            raise DocumentError(f"{shape} cannot be rotated.", "bad_arguments")
        shape.move(shape.box)
        shape.element.find(f"*/{A}xfrm").set("rot", str(round(look.rotation % 360 * DEGREE)))
    for member in (one for one in shape.with_members() if one.kind != "group"):
        set_line(member, look)
        if look.fill and (member == shape or member.element.tag == f"{P}sp"):
            paint.put(_properties(member), fill_element(look.fill), SHAPE_ORDER)
        _set_text_look(member, look)


def _properties(shape: Shape) -> Element:
    if (found := shape.element.find(f"{P}spPr")) is None:
        raise DocumentError(
            f"{shape} has no fill or line of its own. Use the ops for charts or tables.", "bad_arguments"
        )
    return found


def _set_text_look(shape: Shape, look: ShapeLook) -> None:
    formats = Formats(**look.model_dump(include=_OF_TEXT))
    for body in shape.element.iterfind(f"{P}txBody/{A}bodyPr"):
        if look.valign:
            body.set("anchor", _ANCHORS[look.valign])
        if look.vertical is not None:
            body.set("vert", "eaVert" if look.vertical else "horz")
        for shrinking in body.iterfind(f"{A}normAutofit") if look.size else ():
            shrinking.attrib.clear()
    for paragraph in shape.element.iter(f"{A}p") if formats.given() or look.color else ():
        if look.align:
            slide_formats.write_paragraph(_first(paragraph, "pPr"), formats)
        runs = [_first(run, "rPr") for run in paragraph.iterchildren(f"{A}r", f"{A}fld", f"{A}br")]
        if not runs and paragraph.find(f"{A}endParaRPr") is None:
            paragraph.append(DRAW.endParaRPr())
        for properties in (*runs, *paragraph.iterfind(f"{A}endParaRPr")):
            slide_formats.write_characters(properties, formats)
            if look.color:
                paint.put(properties, paint.fill(look.color), RUN_ORDER)


def _first(parent: Element, name: str) -> Element:
    if parent.find(f"{A}{name}") is None:
        parent.insert(0, DRAW(name))
    return parent.find(f"{A}{name}")


def set_text(shape: Shape, text: str) -> None:
    """Replace a shape's text. Each line takes the look of the paragraph that stood there, or of the last."""
    if shape.element.tag != f"{P}sp":
        raise DocumentError(f"{shape} holds no text of its own.", "bad_arguments")
    if (body := shape.element.find(f"{P}txBody")) is None:
        body = SLIDE.txBody(DRAW.bodyPr(anchor="ctr"), DRAW.p(DRAW.pPr(algn="ctr")))
        shape.element.insert(len(shape.element) - len(shape.element.findall(f"{P}extLst")), body)
    old = body.findall(f"{A}p")
    paint.drop(body, "p")
    for number, line in enumerate(text.split("\n")):
        model = old[min(number, len(old) - 1)] if old else DRAW.p()
        look = next(model.iter(f"{A}rPr", f"{A}endParaRPr"), DRAW.rPr())
        own = DRAW("rPr" if line else "endParaRPr", dict(look.attrib), *map(copy.deepcopy, look))
        paint.drop(own, "hlinkClick", "hlinkMouseOver")
        if has_chinese(line):
            own.set("lang", "zh-CN")  # so that no line starts with a comma
        body.append(DRAW.p(*map(copy.deepcopy, model.iterfind(f"{A}pPr")), DRAW.r(own, DRAW.t(line)) if line else own))
