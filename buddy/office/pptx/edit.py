"""Carries out the edits of a deck. It runs in the worker."""

from collections.abc import Mapping, Sequence
from functools import partial

from buddy.office.ooxml.text.applying import Steps, apply_edits
from buddy.office.ooxml.text.operations import Comment
from buddy.office.operation import Operation
from buddy.office.pptx.deck import Deck
from buddy.office.pptx.operations import adding, arranging, comments, definitions
from buddy.office.pptx.operations.definitions import OPERATIONS as OPERATIONS
from buddy.office.pptx.sweep import Sweep
from buddy.office.types import Edited


def apply(data: bytes, edits: Sequence[Operation], files: Mapping[str, bytes]) -> Edited:
    steps: Steps = {
        Comment: comments.add,
        definitions.AddSlide: adding.add_slide,
        definitions.Notes: adding.notes,
        definitions.Picture: partial(adding.picture, files),
        definitions.CopySlide: arranging.copy,
        definitions.MoveSlide: arranging.move,
        definitions.DeleteSlides: arranging.delete,
    }
    deck = Deck(data)
    return apply_edits(deck, edits, steps, sweep=Sweep(deck).run, protected=deck.protections)
