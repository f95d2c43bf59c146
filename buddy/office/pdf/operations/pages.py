"""Choosing, ordering and turning the pages of a PDF."""

from typing import Any, ClassVar

from pydantic import Field
from pypdf import PdfWriter
from pypdf.generic import ArrayObject, NameObject, NumberObject

from buddy.office.errors import DocumentError
from buddy.office.ooxml.text.operations import Words
from buddy.office.operation import Example, Operation
from buddy.office.page_ranges import page_numbers
from buddy.office.pdf.document import Pdf, compacted
from buddy.office.pdf.sweep import sweep


class KeepPages(Operation):
    """Keeps only these pages, in the order given."""

    op = "keep_pages"
    example: ClassVar[Example] = {"pages": "1,4-6"}
    pages: Words


class DeletePages(Operation):
    """Deletes pages."""

    op = "delete_pages"
    example: ClassVar[Example] = {"pages": "2"}
    pages: Words


class Rotate(Operation):
    """Turns pages clockwise: all, unless you give `pages`."""

    op = "rotate"
    example: ClassVar[Example] = {"degrees": 90, "pages": "2"}
    degrees: int = Field(multiple_of=90)
    pages: Words | None = None


def keep(pdf: Pdf, edit: KeepPages) -> None:
    _keep(pdf, page_numbers(edit.pages, len(pdf.pages)))


def delete(pdf: Pdf, edit: DeletePages) -> None:
    count = len(pdf.pages)
    _keep(pdf, sorted({*range(1, count + 1)} - {*page_numbers(edit.pages, count)}))


def rotate(pdf: Pdf, edit: Rotate) -> None:
    for number in page_numbers(edit.pages, len(pdf.pages)):
        page, known = pdf.writer.pages[number - 1], pdf.pages[number - 1]
        page.rotation = page.rotation + edit.degrees
        pdf.pages[number - 1] = known._replace(turned=(known.turned + edit.degrees) % 360)


def _keep(pdf: Pdf, numbers: list[int]) -> None:
    if not numbers:
        raise DocumentError("That would delete every page.", "bad_arguments")
    pdf.writer = with_pages(pdf.writer, numbers)
    pdf.pages = [pdf.pages[number - 1] for number in numbers]


def with_pages(writer: PdfWriter, numbers: list[int]) -> PdfWriter:
    """Return a copy with these pages, in this order. The others leave the file, with all that was theirs."""
    pages: list[Any] = list(writer.pages)
    labels = [writer.page_labels] if "/PageLabels" in writer.root_object else []
    kept, staying = [pages[number - 1] for number in numbers], set(numbers)
    root: Any = writer.root_object
    tree = root["/Pages"]
    tree[NameObject("/Kids")] = ArrayObject(page.indirect_reference for page in kept)
    tree[NameObject("/Count")] = NumberObject(len(kept))
    for page in kept:
        page[NameObject("/Parent")] = tree.indirect_reference
    root.pop("/PageLabels", None)
    if dropped := [page for number, page in enumerate(pages, 1) if number not in staying]:
        sweep(writer, kept, dropped)
    result = compacted(writer)
    for old in labels:
        for index, number in enumerate(numbers):
            result.set_page_label(index, index, prefix=old[number - 1] or " ")
    return result
