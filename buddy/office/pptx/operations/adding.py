"""New slides, notes and pictures, on the deck's own layouts, so that they take its fonts and colours."""

from typing import ClassVar

from pydantic import Field

from buddy.office.errors import DocumentError
from buddy.office.markdown.source import Source
from buddy.office.markdown.unknown import refuse_unknown
from buddy.office.ooxml.package import parse
from buddy.office.ooxml.text.operations import Markdown, Number, Text, Words
from buddy.office.operation import Example, Operation
from buddy.office.pptx import drawing, pictures
from buddy.office.pptx.create.deck import add_slides
from buddy.office.pptx.deck import Deck
from buddy.office.pptx.operations.arranging import Position, put
from buddy.office.pptx.placing import Percentages, free_room, on_slide
from buddy.office.pptx.scratch import Scratch


class AddSlide(Operation):
    """Adds slides on the deck's own layouts, from Markdown as for a new deck, with its blocks but no pictures."""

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
    box: Percentages | None = Field(None, description="left, top, width and height, in percent of the slide")
    name: Words | None = None

    def reads(self) -> list[str]:
        return [self.path]


def add_slide(deck: Deck, edit: AddSlide) -> str:
    source, after = Source(edit.markdown), len(deck.entries) if edit.after is None else edit.after
    refuse_unknown(source.text, "pptx")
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
    slide = deck.open(edit.slide)
    room = on_slide(edit.box, slide) if edit.box else free_room(slide)
    shape = slide.add(drawing.picture(slide.free_id(), edit.name))
    pictures.show(shape, edit.path, deck.files[edit.path], room)
    return f"The picture is shape {shape.id}."
