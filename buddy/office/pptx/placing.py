"""Where on a slide something new goes: in the box that the model gives, or in free room."""

import itertools
from typing import Annotated

from pydantic import Field

from buddy.office.errors import DocumentError
from buddy.office.ooxml.text.markup import P, remove
from buddy.office.pptx.box import Box
from buddy.office.pptx.slide import Slide

Percentages = Annotated[list[Annotated[float, Field(ge=-100, le=200)]], Field(min_length=4, max_length=4)]
_WHOLE = Box(0, 0, 100, 100)
_MARGIN = 0.04


def on_slide(percentages: list[float], slide: Slide, *, is_line: bool = False) -> Box:
    """Return a box in points. Only a line may be flat, or run backwards."""
    box = Box(*percentages)
    if not (any(box[2:]) if is_line else min(box[2:]) > 0):
        raise DocumentError("box is left, top, width and height in percent, and needs a size.", "bad_arguments")
    return box.mapped(_WHOLE, slide.size)


def free_room(slide: Slide) -> Box:
    """Return the box of an empty placeholder, which is removed, or else the largest gap between the shapes."""
    for shape in slide.placeholders():
        if shape.role in ("pic", "obj", "chart") and shape.element.tag == f"{P}sp" and not shape.text:
            room = shape.box
            remove(shape.element)
            return room
    taken = [box for shape in slide.shapes() if 0 < (box := shape.bounds).area < 0.9 * slide.size.area]
    gap = _largest_gap(taken, slide.size.inset(*[_MARGIN * slide.size.height] * 2))
    if gap.width < slide.size.width / 6 or gap.height < slide.size.height / 6:
        raise DocumentError("The slide has no free room. Give a box, or add a slide for it.")
    return gap


def _largest_gap(taken: list[Box], room: Box) -> Box:
    sides = (x for box in taken for x in (box.left, box.right) if room.left < x < room.right)
    gaps = [Box(0, 0, 0, 0)]
    for left, right in itertools.combinations(sorted({room.left, room.right, *sides}), 2):
        top = room.top
        in_the_way = sorted((box.top, box.bottom) for box in taken if box.left < right and box.right > left)
        for upper, lower in (*in_the_way, (room.bottom, room.bottom)):
            if upper > top:
                gaps.append(Box(left, top, right - left, min(upper, room.bottom) - top))
            top = max(top, lower)
    return max(gaps, key=lambda gap: gap.area)
