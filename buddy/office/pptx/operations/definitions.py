"""The operations on a deck, as the model writes them. tools/guides/pptx.md explains them."""

from typing import Annotated, ClassVar

from pydantic import Field

from buddy.office.ooxml.text.operations import SHARED, Example, Markdown, Text, Words
from buddy.office.operation import Operation

Number = Annotated[int, Field(ge=1)]
Position = Annotated[int, Field(ge=0)]
"""The slide that another comes after. 0 is the start."""


class AddSlide(Operation):
    op = "add_slide"
    example: ClassVar[Example] = {"markdown": "## Next steps\n\n- Hire\n- **Launch** in May"}
    markdown: Markdown
    after: Position | None = None


class CopySlide(Operation):
    op = "copy_slide"
    example: ClassVar[Example] = {"slide": 2}
    slide: Number
    after: Position | None = None


class MoveSlide(Operation):
    op = "move_slide"
    example: ClassVar[Example] = {"slide": 5, "to": 2}
    slide: Number
    to: Number


class DeleteSlides(Operation):
    op = "delete_slides"
    example: ClassVar[Example] = {"slides": "3,5-6"}
    slides: Words


class Notes(Operation):
    op = "notes"
    example: ClassVar[Example] = {"slide": 2, "text": "Pause for questions."}
    slide: Number
    text: Text


class Picture(Operation):
    op = "picture"
    example: ClassVar[Example] = {"slide": 2, "path": "chart.png"}
    slide: Number
    path: str
    box: list[Annotated[float, Field(ge=0, le=100)]] | None = Field(None, min_length=4, max_length=4)
    """Left, top, width and height, in percent of the slide."""

    def reads(self) -> list[str]:
        return [self.path]


OPERATIONS: list[type[Operation]] = [*SHARED, AddSlide, CopySlide, MoveSlide, DeleteSlides, Notes, Picture]
