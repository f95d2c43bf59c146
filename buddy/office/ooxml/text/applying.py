"""Carrying out a list of edits on a Word file or a deck."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from buddy.office.ooxml.text import (
    arranging,
    filling,
    formatting,
    links,
    lists,
    patching,
    picture_edits,
    replacing,
    report,
    rewriting,
    table_cells,
    table_columns,
    table_looks,
    titles,
)
from buddy.office.ooxml.text.document import Document
from buddy.office.ooxml.text.leftovers import Leftovers
from buddy.office.operation import Operation, Operations, numbered
from buddy.office.types import Edited
from buddy.text.i18n import tr

AnyDocument = TypeVar("AnyDocument", bound=Document)
Step = Callable[[AnyDocument, Any], str | None]
"""Applies one edit, and may return a note for the model."""

SHARED: list[Step[Document]] = [
    replacing.replace,
    filling.fill,
    formatting.format_text,
    table_cells.set_cells,
    table_cells.insert_rows,
    table_cells.delete_rows,
    rewriting.rewrite,
    arranging.delete_paragraphs,
    arranging.move_paragraphs,
    links.link_on_slide,
    lists.list_on_slide,
    table_looks.format_table,
    table_columns.insert_column,
    table_columns.delete_columns,
    table_columns.merge_cells,
    picture_edits.edit_picture,
    patching.patch,
]


def apply_edits(
    document: AnyDocument,
    edits: Sequence[Operation],
    operations: Operations[Step[AnyDocument]],
    *,
    sweep: Callable[[], str | None],
    protected: Callable[[], list[str]],
) -> Edited:
    """Apply the edits, and then `sweep` out what they orphaned. `protected` names the protections that they broke."""
    before, notes = report.outline(document), []
    document.fix_numbers()
    copied = titles.copied(document)
    for number, edit in enumerate(edits, 1):
        with numbered(number, edit):
            if note := operations.function_for(edit)(document, edit):
                notes.append(f"Edit {number}: {note}")
            document.settle()
    questions = protected()
    if questions:
        notes.append("This changes text that the document protects. The protection is still on. Tell the user.")
    if document.is_signed:
        questions.append(tr("The file is digitally signed, and this change voids the signature."))
    notes.append(sweep() or "")
    titles.clear_deleted(document, copied)
    document.sweep()
    leftovers = Leftovers(document)
    for number, edit in enumerate(edits, 1):
        if isinstance(edit, replacing.Replace) and (note := replacing.unchanged(document, leftovers, edit)):
            notes.append(f"Edit {number}: {note}")
    if any(isinstance(edit, filling.Fill) for edit in edits):
        notes.append(filling.unfilled(leftovers))
    return report.edited(document, before, notes, " ".join(questions))
