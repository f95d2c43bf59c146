"""Applies a list of edits to a PDF."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from buddy.office.operation import Operation, Operations, numbered
from buddy.office.pdf.document import Pdf, compacted
from buddy.office.pdf.objects import saved
from buddy.office.pdf.operations import appending, forms, pages
from buddy.office.types import Edited
from buddy.text.i18n import tr

OPERATIONS = Operations[Callable[[Pdf, Any], str | None]](
    pages.keep,
    pages.delete,
    pages.rotate,
    appending.append,
    forms.fill,
)


def apply(data: bytes, edits: Sequence[Operation], files: Mapping[str, bytes]) -> Edited:
    pdf = Pdf(data, files)
    before, remarks = _outline(pdf), []
    for number, edit in enumerate(edits, 1):
        with numbered(number, edit):
            remarks.append(OPERATIONS.function_for(edit)(pdf, edit))
    after, notes = _outline(pdf), [f"It has {len(pdf.pages)} pages.", *dict.fromkeys(filter(None, remarks))]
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
    writer = compacted(pdf.writer) if any(isinstance(edit, forms.Fill) for edit in edits) else pdf.writer
    return Edited(saved(writer), " ".join(notes), "\n".join(before), "\n".join(after), " ".join(questions))


def _outline(pdf: Pdf) -> list[str]:
    answers = ((name, field.answer) for name, field in forms.fields(pdf.writer).items())
    return [*map(str, pdf.pages), *(f"{name}: {answer}" for name, answer in answers if answer)]


def _is_signed(data: bytes) -> bool:
    """Tell by the bytes, since a signature states which bytes it covers and so cannot itself be compressed."""
    return b"/ByteRange" in data
