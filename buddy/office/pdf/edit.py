"""Carries out the edits of a PDF. It runs in the worker."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pypdf import PdfWriter

from buddy.office.errors import DocumentError
from buddy.office.operation import Operation, numbered
from buddy.office.page_ranges import page_numbers
from buddy.office.pdf.objects import saved
from buddy.office.pdf.operations import appending, forms, pages
from buddy.office.pdf.operations.definitions import OPERATIONS as OPERATIONS
from buddy.office.pdf.operations.definitions import Append, DeletePages, Fill, KeepPages, Rotate
from buddy.office.types import Edited
from buddy.text.i18n import tr


class _Page(NamedTuple):
    number: int
    source: str = ""
    """The file that it was added from."""
    turned: int = 0

    def __str__(self) -> str:
        name = tr("Page {number}", number=self.number)
        name = f"{self.source}: {name}" if self.source else name
        return f"{name} ↻ {self.turned}°" if self.turned else name


class _Pdf:
    def __init__(self, data: bytes) -> None:
        reader = pages.opened(data)
        if reader.is_encrypted:
            raise DocumentError(
                "The PDF is protected, and saving would remove that. Ask the user for an unprotected copy."
            )
        self.writer = PdfWriter(clone_from=reader)
        self.pages = [_Page(number) for number in range(1, len(reader.pages) + 1)]
        self.notes: list[str] = []

    def outline(self) -> list[str]:
        answers = ((name, field.answer) for name, field in forms.fields(self.writer).items())
        return [*map(str, self.pages), *(f"{name}: {answer}" for name, answer in answers if answer)]

    def change(self, edit: Operation, files: Mapping[str, bytes]) -> None:
        count = len(self.pages)
        match edit:
            case KeepPages():
                self._keep(page_numbers(edit.pages, count))
            case DeletePages():
                self._keep(sorted({*range(1, count + 1)} - {*page_numbers(edit.pages, count)}))
            case Rotate():
                for number in page_numbers(edit.pages, count):
                    page, known = self.writer.pages[number - 1], self.pages[number - 1]
                    page.rotation = page.rotation + edit.degrees
                    self.pages[number - 1] = known._replace(turned=(known.turned + edit.degrees) % 360)
            case Append():
                if (after := count if edit.after is None else edit.after) > count:
                    raise DocumentError(f"There is no page {after}: the last is {count}.", "bad_arguments")
                other = pages.opened(files[edit.path])
                numbers = page_numbers(edit.pages, len(other.pages))
                if numbers != list(range(1, len(other.pages) + 1)):
                    other = pages.opened(saved(pages.keep(PdfWriter(clone_from=other), numbers)))
                appending.append(self.writer, other, after)
                self.pages[after:after] = [_Page(number, edit.path) for number in numbers]
            case Fill():
                self.notes.append(forms.fill(self.writer, edit.values))

    def _keep(self, numbers: list[int]) -> None:
        if not numbers:
            raise DocumentError("That would delete every page.", "bad_arguments")
        self.writer = pages.keep(self.writer, numbers)
        self.pages = [self.pages[number - 1] for number in numbers]


def apply(data: bytes, edits: Sequence[Operation], files: Mapping[str, bytes]) -> Edited:
    pdf = _Pdf(data)
    before = pdf.outline()
    for number, edit in enumerate(edits, 1):
        with numbered(number, edit):
            pdf.change(edit, files)
    after, notes = pdf.outline(), [f"It has {len(pdf.pages)} pages.", *dict.fromkeys(filter(None, pdf.notes))]
    questions = [tr("The file is digitally signed, and this change voids the signature.")] if _is_signed(data) else []
    questions += (
        tr(
            "{path} is digitally signed, and the signature does not hold for the pages that are added from it.",
            path=path,
        )
        for path, file in files.items()
        if _is_signed(file)
    )
    if questions:
        notes.append("A digital signature that was in it no longer holds. Tell the user.")
        after.append(tr("The digital signature no longer holds."))
    # An answer that was replaced is still drawn in an object that nothing leads to.
    writer = pages.compacted(pdf.writer) if any(isinstance(edit, Fill) for edit in edits) else pdf.writer
    return Edited(saved(writer), " ".join(notes), "\n".join(before), "\n".join(after), " ".join(questions))


def _is_signed(data: bytes) -> bool:
    """A signature states which bytes it covers, and so cannot itself be compressed."""
    return b"/ByteRange" in data
