"""The operations on a PDF, as the model writes them. tools/guides/pdf.md explains them."""

from typing import ClassVar

from pydantic import Field, StrictBool

from buddy.office.ooxml.text.operations import Example, Text, Words
from buddy.office.operation import Operation


class KeepPages(Operation):
    op = "keep_pages"
    example: ClassVar[Example] = {"pages": "1,4-6"}
    pages: Words


class DeletePages(Operation):
    op = "delete_pages"
    example: ClassVar[Example] = {"pages": "2"}
    pages: Words


class Append(Operation):
    op = "append"
    example: ClassVar[Example] = {"path": "annex.pdf"}
    path: str
    pages: Words | None = None
    after: int | None = Field(None, ge=0)

    def reads(self) -> list[str]:
        return [self.path]


class Rotate(Operation):
    op = "rotate"
    example: ClassVar[Example] = {"degrees": 90}
    degrees: int = Field(multiple_of=90)
    pages: Words | None = None


class Fill(Operation):
    op = "fill"
    example: ClassVar[Example] = {"values": {"Name": "Ann", "Agreed": True}}
    values: dict[str, StrictBool | Text | list[Text]] = Field(min_length=1)


OPERATIONS: list[type[Operation]] = [KeepPages, DeletePages, Append, Rotate, Fill]
