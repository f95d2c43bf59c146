"""The fields that operations on text share, and the one operation that Word and PowerPoint each apply their own way."""

import re
from typing import Annotated, ClassVar

from pydantic import AfterValidator, BeforeValidator, Field

from buddy.office.limits import storable
from buddy.office.operation import Example, Operation

AUTHOR = "Buddy"


def as_text(value: object) -> object:
    """Return a number as people write it, without the noise in 0.1 + 0.2, and anything else as it is."""
    if isinstance(value, float):
        return f"{value:.15g}"
    return str(value) if isinstance(value, int) else value


def clean(text: str) -> str:
    return storable("\n".join(f"{text}.".splitlines())[:-1])


def _without_pictures(markdown: str) -> str:
    if re.search(r"!\[[^\]]*\]\(", markdown):
        raise ValueError("add a picture with the op picture, from a file")
    return markdown


Text = Annotated[str, BeforeValidator(as_text), AfterValidator(clean)]
Words = Annotated[Text, Field(pattern=r"\S")]
Markdown = Annotated[Words, AfterValidator(_without_pictures)]
Number = Annotated[int, Field(ge=1)]
Where = Annotated[Annotated[int, Field(strict=True, ge=1)] | Words, Field(union_mode="left_to_right")]
"""A paragraph, by its number or by some of its text."""
Rows = Annotated[list[list[Text | None]], Field(min_length=1)]


class Searching(Operation):
    """An operation that finds its place by the text there."""

    common: ClassVar[tuple[str, ...]] = (*Operation.common, "slide")
    occurrence: int | None = Field(default=None, ge=1)
    slide: int | None = Field(default=None, ge=1)


class Trackable(Operation):
    track: bool | None = None
    """If it is not given, the document's own Track Changes switch decides."""
    author: Words = AUTHOR


class Comment(Searching):
    """Adds a comment on the quoted text."""

    op = "comment"
    example: ClassVar[Example] = {"on": "sixty days", "text": "Agreed by phone"}
    on: Words
    text: Words
    author: Words = AUTHOR
