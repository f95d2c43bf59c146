"""Applies a list of edits to a PDF."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from buddy.office.operation import Operation, Operations, numbered
from buddy.office.pdf.document import Pdf, compacted
from buddy.office.pdf.objects import saved
from buddy.office.pdf.operations import appending, compressing, forms, marking, pages, redacting
from buddy.office.types import Edited
from buddy.text import units
from buddy.text.i18n import tr

OPERATIONS = Operations[Callable[[Pdf, Any], str | None]](
    pages.keep,
    pages.delete,
    pages.rotate,
    appending.append,
    forms.fill,
    marking.watermark,
    marking.stamp,
    marking.running_line,
    redacting.redact,
    compressing.compress,
)


def apply(data: bytes, edits: Sequence[Operation], files: Mapping[str, bytes]) -> Edited:
    pdf = Pdf(data, files)
    before, remarks = _outline(pdf), []
    for number, (edit, following) in enumerate(itertools.zip_longest(edits, edits[1:]), 1):
        with numbered(number, edit):
            remarks.append(OPERATIONS.function_for(edit)(pdf, edit))
            if isinstance(edit, redacting.Redact) and not isinstance(following, redacting.Redact):
                remarks.append(redacting.remove_marked(pdf))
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
    if scans := [str(number) for number, page in enumerate(pdf.pages, 1) if page.is_unsearched and not page.is_boxed]:
        listed = ", ".join(scans[:30]) + "…" * (len(scans) > 30)
        questions.append(tr("Page {pages} could not be searched, as in a scan, and may still show it.", pages=listed))
        notes.append(f"Page(s) {listed} have no text to search, and are not redacted. Look at them, and give boxes.")
    # An answer that was replaced is still drawn in an object that nothing leads to.
    has_orphans = any(isinstance(edit, forms.Fill | compressing.Compress) for edit in edits)
    result = saved(compacted(pdf.writer) if has_orphans else pdf.writer)
    if any(isinstance(edit, compressing.Compress) for edit in edits):
        if len(result) >= len(data) and all(isinstance(edit, compressing.Compress) for edit in edits):
            return Edited(data, f"It cannot be made smaller than its {units.size(len(data))} at this quality.", "", "")
        before.append(units.size(len(data)))
        after.append(units.size(len(result)))
        notes.append(f"It was {units.size(len(data))}, and is now {units.size(len(result))}.")
    return Edited(result, " ".join(notes), "\n".join(before), "\n".join(after), " ".join(questions))


def _outline(pdf: Pdf) -> list[str]:
    answers = ((name, field.answer) for name, field in forms.fields(pdf.writer).items())
    return [*map(str, pdf.pages), *(f"{name}: {answer}" for name, answer in answers if answer)]


def _is_signed(data: bytes) -> bool:
    """Tell by the bytes, since a signature states which bytes it covers and so cannot itself be compressed."""
    return b"/ByteRange" in data
