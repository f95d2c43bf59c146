"""Carrying out a list of edits on a Word file or a deck."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from buddy.office.ooxml.text import filling, operations, replacing, report, table_cells, titles
from buddy.office.ooxml.text.document import Document
from buddy.office.ooxml.text.leftovers import Leftovers
from buddy.office.operation import Operation, numbered
from buddy.office.types import Edited
from buddy.text.i18n import tr

Steps = Mapping[type[Operation], Callable[[Any, Any], str | None]]
"""For each operation, a function of the document and the edit. It may give a note for the model."""

_SHARED: Steps = {
    operations.Replace: replacing.replace,
    operations.Fill: filling.fill,
    operations.SetCells: table_cells.set_cells,
    operations.InsertRows: table_cells.insert_rows,
    operations.DeleteRows: table_cells.delete_rows,
}


def apply_edits(
    document: Document,
    edits: Sequence[Operation],
    own: Steps,
    *,
    sweep: Callable[[], None],
    protected: Callable[[], list[str]],
) -> Edited:
    """Apply the edits, and then `sweep` out what they orphaned. `protected` names the protections that they broke."""
    before, steps, notes = report.outline(document), {**_SHARED, **own}, []
    copied = titles.copied(document)
    for number, edit in enumerate(edits, 1):
        with numbered(number, edit):
            if note := steps[type(edit)](document, edit):
                notes.append(f"Edit {number}: {note}")
            document.settle()
    questions = protected()
    if questions:
        notes.append("This changes text that the document protects. The protection is still on. Tell the user.")
    if document.is_signed:
        questions.append(tr("The file is digitally signed, and this change voids the signature."))
    sweep()
    titles.clear_deleted(document, copied)
    document.sweep()
    leftovers = Leftovers(document)
    for number, edit in enumerate(edits, 1):
        if isinstance(edit, operations.Replace) and (note := replacing.unchanged(document, leftovers, edit)):
            notes.append(f"Edit {number}: {note}")
    if any(isinstance(edit, operations.Fill) for edit in edits):
        notes.append(filling.unfilled(leftovers))
    return report.edited(document, before, notes, " ".join(questions))
