"""Carries out the edits of a deck. It runs in the worker."""

from collections.abc import Mapping, Sequence
from functools import partial

from buddy.toolkit.editors import Edited, Operation

from ...text_editing.applying import Steps, apply_edits
from ...text_editing.operations import Comment
from . import adding, arranging, comments, operations
from .deck import Deck
from .sweeping import Sweep


def apply(data: bytes, edits: Sequence[Operation], files: Mapping[str, bytes]) -> Edited:
    steps: Steps = {
        Comment: comments.add,
        operations.AddSlide: adding.add_slide,
        operations.Notes: adding.notes,
        operations.Picture: partial(adding.picture, files),
        operations.CopySlide: arranging.copy,
        operations.MoveSlide: arranging.move,
        operations.DeleteSlides: arranging.delete,
    }
    deck = Deck(data)
    return apply_edits(deck, edits, steps, sweep=Sweep(deck).run, protected=deck.protections)
