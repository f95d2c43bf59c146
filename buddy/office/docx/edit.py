"""Carries out the edits of a Word file. It runs in the worker."""

from collections.abc import Mapping, Sequence
from functools import partial

from buddy.office.docx.document import WordFile
from buddy.office.docx.operations import comments, definitions, inserting, revisions
from buddy.office.docx.operations.definitions import OPERATIONS as OPERATIONS
from buddy.office.docx.protection import Protection
from buddy.office.docx.sweep import Sweep
from buddy.office.ooxml.text.applying import Steps, apply_edits
from buddy.office.ooxml.text.operations import Comment
from buddy.office.operation import Operation
from buddy.office.types import Edited


def apply(data: bytes, edits: Sequence[Operation], files: Mapping[str, bytes]) -> Edited:
    last = next((edit for edit in reversed(edits) if isinstance(edit, definitions.Review)), None)
    steps: Steps = {
        Comment: comments.add,
        definitions.DeleteComments: comments.delete,
        definitions.Insert: inserting.insert,
        definitions.Picture: partial(inserting.picture, files),
        definitions.Accept: partial(revisions.review, last),
        definitions.Reject: partial(revisions.review, last),
    }
    document = WordFile(data)
    return apply_edits(document, edits, steps, sweep=Sweep(document).run, protected=Protection(document).broken)
