"""What each layout is for. Templates that were made by hand often say nothing of it, so their shapes decide."""

import re
from collections.abc import Sequence
from typing import Literal

from buddy.office.ooxml.text.markup import P
from buddy.office.pptx.box import Box
from buddy.office.pptx.slide import MARGINAL, TITLES, Shape, Slide

Purpose = Literal["cover", "divider", "content", "other"]
KEY_POINTS = "Key Points"
"""The name of Buddy's own layout that has its title beside its text."""
_COVER, _DIVIDER = re.compile("(?i)title slide|cover|标题幻灯片|封面"), re.compile("(?i)section|divider|节标题|章节")
_FOR_TEXT = ("body", "obj", "subTitle")
_LEAST_BODY, _FOOT = 0.3, 0.87
"""As shares of the slide's area, and of its height."""


def title_of(page: Slide) -> Shape | None:
    return next((shape for shape in page.placeholders() if shape.role in TITLES), None)


def text_slots(page: Slide) -> list[Shape]:
    """Return the placeholders for text, in reading order."""
    found = (one for one in page.placeholders() if one.role in _FOR_TEXT and one.element.tag == f"{P}sp")
    return sorted(found, key=lambda one: (one.box.top // 20, one.box.left))


def purpose(layout: Slide) -> Purpose:
    """Return what a layout is for. One for content has its title at the top, and no upright text."""
    kind, title = layout.root.get("type"), title_of(layout)
    if kind == "title" or _COVER.search(layout.name):
        return "cover"
    if kind == "secHead" or _DIVIDER.search(layout.name):
        return "divider"
    if title is None or layout.root.find(f".//{P}ph[@orient='vert']") is not None:
        return "other"
    if title.box.top < layout.size.height / 4 and title.box.width > layout.size.width * 0.4:
        return "content"
    return "cover" if any(one.role == "subTitle" for one in layout.placeholders()) else "other"


def best_layout(layouts: Sequence[Slide], wanted: Purpose, texts: int, name: str = "") -> Slide:
    """Return the layout that suits a purpose best, with a place for so many texts, and if possible of this name."""

    def fitness(layout: Slide) -> tuple[float, ...]:
        slots, own = text_slots(layout), purpose(layout)
        return (
            own == wanted,
            own == ("cover" if wanted == "divider" else "content"),
            -max(texts - len(slots), 0),
            bool(name) and name == layout.name,
            -abs(texts - len(slots)),
            layout.root.get("type") in ("obj", "titleOnly", "twoObj", "title", "secHead"),
            sum(one.box.area for one in slots),
        )

    return max(layouts, key=fitness)


def content_area(layout: Slide) -> Box:
    """Return the room for content: that of the placeholders, or if they are small, all that is below the title."""
    slots, size, title = [slot.box for slot in text_slots(layout)], layout.size, title_of(layout)
    if slots and (around := Box.around(slots)).area >= _LEAST_BODY * size.area:
        return around
    heading = title.box if title else Box(size.width * 0.05, 0, 0, size.height * 0.2)
    left, top = min(max(heading.left, size.width * 0.04), size.width * 0.1), min(heading.bottom + 12, size.height / 3)
    marginal = (one.box for one in layout.placeholders() if one.role in MARGINAL)
    feet = (box.top - 6 for box in marginal if box.top > size.height * 0.8)
    return Box(left, top, size.width - 2 * left, min([size.height * _FOOT, *feet]) - top)
