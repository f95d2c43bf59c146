"""The operations that Word files and decks share, as the model writes them."""

import re
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BeforeValidator, Field

from buddy.office.limits import storable
from buddy.office.operation import Operation

Example = dict[str, Any]
AUTHOR = "Buddy"


def as_text(value: object) -> object:
    """A number as people write it, without the noise in 0.1 + 0.2. Anything else stays."""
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
Rows = Annotated[list[list[Text | None]], Field(min_length=1)]


class Searching(Operation):
    """An operation that finds its place by the text there."""

    occurrence: int | None = Field(default=None, ge=1)
    slide: int | None = Field(default=None, ge=1)


class Trackable(Operation):
    track: bool | None = None
    """If it is not given, the document's own Track Changes switch decides."""
    author: Words = AUTHOR


class Replace(Searching, Trackable):
    op = "replace"
    example: ClassVar[Example] = {"old": "thirty days", "new": "sixty days"}
    old: Words
    new: Text
    all: bool = False


class Fill(Trackable):
    op = "fill"
    example: ClassVar[Example] = {"values": {"name": "Ann", "items": [{"what": "Tea", "price": "3.50"}]}}
    values: dict[str, Any] = Field(min_length=1)


class Comment(Searching):
    op = "comment"
    example: ClassVar[Example] = {"on": "sixty days", "text": "Agreed by phone"}
    on: Words
    text: Words
    author: Words = AUTHOR


class SetCells(Searching, Trackable):
    op = "set_cells"
    example: ClassVar[Example] = {"on": "Phone", "right": 1, "values": [["555 0100"]]}
    on: Words
    values: Rows
    down: int = 0
    right: int = 0


class InsertRows(Searching, Trackable):
    op = "insert_rows"
    example: ClassVar[Example] = {"on": "Tea", "values": [["Coffee", "4.00"]]}
    on: Words
    values: Rows
    above: bool = False


class DeleteRows(Searching, Trackable):
    op = "delete_rows"
    example: ClassVar[Example] = {"on": "Tea"}
    on: Words
    count: int = Field(1, ge=1)


SHARED: list[type[Operation]] = [Replace, Fill, Comment, SetCells, InsertRows, DeleteRows]
