"""Carries out the edits of a Word file. It runs in the worker."""

from collections.abc import Mapping, Sequence
from functools import partial

from buddy.toolkit.editors import Edited, Operation

from ...text_editing.applying import Steps, apply_edits
from ...text_editing.operations import Comment
from . import comments, inserting, operations, revisions
from .document import WordFile
from .protection import Protection
from .sweeping import Sweep


def apply(data: bytes, edits: Sequence[Operation], files: Mapping[str, bytes]) -> Edited:
    last = next((edit for edit in reversed(edits) if isinstance(edit, operations.Review)), None)
    steps: Steps = {
        Comment: comments.add,
        operations.DeleteComments: comments.delete,
        operations.Insert: inserting.insert,
        operations.Picture: partial(inserting.picture, files),
        operations.Accept: partial(revisions.review, last),
        operations.Reject: partial(revisions.review, last),
    }
    document = WordFile(data)
    return apply_edits(document, edits, steps, sweep=Sweep(document).run, protected=Protection(document).broken)
