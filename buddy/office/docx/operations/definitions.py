"""The operations on a Word file, as the model writes them. tools/guides/docx.md explains them."""

from typing import ClassVar, Self

from pydantic import Field, model_validator

from buddy.office.ooxml.text.operations import SHARED, Example, Markdown, Searching, Trackable, Words
from buddy.office.operation import Operation


class Placed(Searching, Trackable):
    """With no place given, it goes at the end."""

    after: Words | None = None
    before: Words | None = None
    instead_of: Words | None = None
    in_cell: bool = False

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if sum(map(bool, (self.after, self.before, self.instead_of))) > 1:
            raise ValueError("give only one of after, before and instead_of")
        return self


class Insert(Placed):
    op = "insert"
    example: ClassVar[Example] = {"after": "end of a paragraph.", "markdown": "## Delivery\n\nWithin **ten** days."}
    markdown: Markdown
    like: Words | None = None


class Picture(Placed):
    op = "picture"
    example: ClassVar[Example] = {"path": "chart.png", "after": "end of a paragraph."}
    path: str
    width_cm: float | None = Field(None, gt=0, le=100)

    def reads(self) -> list[str]:
        return [self.path]


class Review(Operation):
    example: ClassVar[Example] = {}
    author: str | None = None
    on: Words | None = None


class Accept(Review):
    op = "accept"


class Reject(Review):
    op = "reject"


class DeleteComments(Review):
    op = "delete_comments"


OPERATIONS: list[type[Operation]] = [*SHARED, Insert, Picture, Accept, Reject, DeleteComments]
