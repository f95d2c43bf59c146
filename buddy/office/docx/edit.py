"""Applies a list of edits to a Word file."""

from collections.abc import Mapping, Sequence

from buddy.office.docx.broken_references import ReferenceCheck
from buddy.office.docx.document import WordFile
from buddy.office.docx.operations import (
    charts,
    comments,
    inserting,
    links,
    lists,
    long_documents,
    margins,
    pages,
    restyling,
    revisions,
    styling,
)
from buddy.office.docx.protection import Protection
from buddy.office.docx.sweep import Sweep
from buddy.office.ooxml.text.applying import SHARED, Step, apply_edits
from buddy.office.operation import Operation, Operations
from buddy.office.types import Edited

OPERATIONS = Operations[Step[WordFile]](
    *SHARED,
    inserting.insert,
    inserting.picture,
    links.link,  # these three take the place of the shared ones
    lists.make_list,
    styling.format_text,
    styling.set_style,
    pages.set_page,
    pages.set_break,
    margins.set_margin,
    margins.set_watermark,
    restyling.restyle,
    comments.add,
    comments.delete,
    revisions.review,
    *long_documents.STEPS,
    *charts.STEPS,
)


def apply(data: bytes, edits: Sequence[Operation], files: Mapping[str, bytes]) -> Edited:
    document = WordFile(data, files)
    sweep, references = Sweep(document), ReferenceCheck(document)

    def finish() -> str:
        if not document.is_redline:
            references.enforce()
        return f"{revisions.finish(document)}\n{sweep.run()}".strip()

    return apply_edits(document, edits, OPERATIONS, sweep=finish, protected=Protection(document).broken)
