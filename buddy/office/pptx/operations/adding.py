"""New slides, notes and pictures, on the deck's own layouts, so that they take its fonts and colours."""

import itertools
from pathlib import PureWindowsPath
from typing import Annotated, Any, ClassVar

from pydantic import Field

from buddy.office.errors import DocumentError
from buddy.office.limits import storable
from buddy.office.markdown.source import Source
from buddy.office.ooxml.package import parse
from buddy.office.ooxml.text.markup import remove
from buddy.office.ooxml.text.operations import Markdown, Number, Text
from buddy.office.ooxml.text.pictures import usable
from buddy.office.operation import Example, Operation
from buddy.office.pptx.create.deck import add_slides
from buddy.office.pptx.deck import Deck
from buddy.office.pptx.operations.arranging import Position, put
from buddy.office.pptx.scratch import Scratch

Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""

_MARGIN = 0.04


class AddSlide(Operation):
    """Adds slides on the deck's own layouts, from Markdown as for a new deck, but with no pictures."""

    op = "add_slide"
    example: ClassVar[Example] = {"markdown": "## Next steps\n\n- Hire\n- **Launch** in May"}
    markdown: Markdown
    after: Position = None


class Notes(Operation):
    """Sets a slide's speaker's notes."""

    op = "notes"
    example: ClassVar[Example] = {"slide": 2, "text": "Pause for questions."}
    slide: Number
    text: Text


class Picture(Operation):
    """Adds a picture from a file, in the largest free room."""

    op = "picture"
    example: ClassVar[Example] = {"slide": 2, "path": "chart.png"}
    slide: Number
    path: str
    box: list[Annotated[float, Field(ge=0, le=100)]] | None = Field(
        None, min_length=4, max_length=4, description="left, top, width and height, in percent of the slide"
    )

    def reads(self) -> list[str]:
        return [self.path]


def add_slide(deck: Deck, edit: AddSlide) -> str:
    source, after = Source(edit.markdown), len(deck.entries) if edit.after is None else edit.after
    scratch = Scratch(deck)
    if not (count := add_slides(scratch.presentation, source, len(deck.entries))):
        raise DocumentError("The Markdown makes no slide. Start each one with a ## heading.", "bad_arguments")
    for position, slide in enumerate(scratch.presentation.slides, after):
        put(deck, deck.enter(scratch.adopt(slide.part)), position)
    return " ".join([f"Added {count} slide(s), from slide {after + 1} on.", *source.notes])


def notes(deck: Deck, edit: Notes) -> None:
    scratch, part = Scratch(deck, edit.slide), deck.slide(edit.slide)
    page = scratch.presentation.slides[0].notes_slide
    if page.notes_text_frame is None:
        raise DocumentError("The slide's notes page has no place for text. Ask the user to add one in PowerPoint.")
    page.notes_text_frame.text = edit.text
    if (name := scratch.adopt(page.part)) in deck.package.related(part, "notesSlide"):
        deck.package.xml(name)[:] = parse(page.part.blob)
        deck.touch(deck.package.xml(name))
    else:
        deck.package.relate(part, "notesSlide", name)
        deck.forget_stories()


def picture(deck: Deck, edit: Picture) -> str:
    scratch, part = Scratch(deck, edit.slide), deck.slide(edit.slide)
    presentation = scratch.presentation
    slide, size = presentation.slides[0], (presentation.slide_width, presentation.slide_height)
    left, top, right, bottom = _box(edit, slide, *size)
    shape = slide.shapes.add_picture(usable(deck.files[edit.path]), 0, 0)
    scale = min((right - left) / shape.width, (bottom - top) / shape.height)
    shape.width, shape.height = round(shape.width * scale), round(shape.height * scale)
    shape.left, shape.top = round((left + right - shape.width) / 2), round((top + bottom - shape.height) / 2)
    shape.element.nvPicPr.cNvPr.set("descr", storable(PureWindowsPath(edit.path).name))
    image = scratch.adopt(slide.part.related_part(shape.element.blip_rId))
    shape.element.blipFill.blip.rEmbed = deck.package.relate(part, "image", image)
    deck.package.xml(part)[:] = parse(slide.part.blob)
    deck.touch(deck.package.xml(part))
    return "Look at the slide, to see that the picture covers nothing."


def _box(edit: Picture, slide: Any, width: int, height: int) -> Box:
    if edit.box:
        left, top, wide, tall = (percent / 100 for percent in edit.box)
        if not (wide and tall) or max(left + wide, top + tall) > 1.001:
            raise DocumentError("box is left, top, width and height in percent, and must lie on the slide.")
        return left * width, top * height, (left + wide) * width, (top + tall) * height
    shapes = [shape for shape in slide.shapes if shape.width and shape.height and shape.left is not None]
    for shape in shapes:
        role = shape.element.ph.get("type", "obj") if shape.is_placeholder else None
        if role in ("pic", "obj") and shape.has_text_frame and not shape.text:
            room = _edges(shape)
            remove(shape._element)
            return room
    taken = [_edges(shape) for shape in shapes if shape.width * shape.height < 0.9 * width * height]
    left, top, right, bottom = _largest_gap(taken, width, height)
    if right - left < width / 6 or bottom - top < height / 6:
        raise DocumentError("The slide has no free room. Look at it and give a box, or add a slide for the picture.")
    return left, top, right, bottom


def _edges(shape: Any) -> Box:
    return shape.left, shape.top, shape.left + shape.width, shape.top + shape.height


def _largest_gap(taken: list[Box], width: int, height: int) -> Box:
    margin = _MARGIN * height
    edges = sorted({margin, width - margin, *(x for box in taken for x in box[::2] if margin < x < width - margin)})
    gaps: list[Box] = [(0, 0, 0, 0)]
    for left, right in itertools.combinations(edges, 2):
        top = margin
        in_the_way = sorted((box[1], box[3]) for box in taken if box[0] < right and box[2] > left)
        for upper, lower in (*in_the_way, (height - margin, height)):
            if upper > top:
                gaps.append((left, top, right, min(upper, height - margin)))
            top = max(top, lower)
    return max(gaps, key=lambda gap: (gap[2] - gap[0]) * (gap[3] - gap[1]))
