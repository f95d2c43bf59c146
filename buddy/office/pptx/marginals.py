"""A slide's number. A layout only keeps a place for it, and each slide that shows it has a shape of its own."""

from buddy.office.ooxml.paint import DRAW
from buddy.office.ooxml.text.markup import A, P, remove
from buddy.office.pptx import drawing
from buddy.office.pptx.box import Box
from buddy.office.pptx.drawing import SLIDE
from buddy.office.pptx.shape_looks import ShapeLook, set_look
from buddy.office.pptx.slide import Slide

_FIELD = "{B6F15528-21DE-4FAA-801E-634DDDAF4B2B}"
_CORNER = Box(0.88, 0.93, 0.08, 0.05)


def show_number(slide: Slide, number: int | None) -> None:
    """Show a slide's number where its layout keeps room for it, or else in the corner. None removes it."""
    shown = [one for one in slide.shapes() if one.role == "sldNum" or one.name == "Slide number"]
    if number is None:
        remove(*(shape.element for shape in shown))
    elif not shown:
        shape = slide.add(drawing.shape(slide.free_id(), "Slide number", "text"))
        shape.element.find(f".//{A}p").append(DRAW.fld(DRAW.t(str(number)), id=_FIELD, type="slidenum"))
        slots = [one for one in slide.base.placeholders() if one.role == "sldNum"] if slide.base else []
        if slots:
            shape.element.find(f"*/{P}nvPr").append(SLIDE.ph(type="sldNum", sz="quarter", idx=slots[0].index))
            for path in (f"*/{P}cNvSpPr", f"{P}spPr", f".//{A}bodyPr"):
                shape.element.find(path).clear()
        else:
            shape.move(_CORNER.mapped(Box(0, 0, 1, 1), slide.size))
            set_look(shape, ShapeLook(size=11, align="right"))
