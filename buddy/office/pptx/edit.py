"""Applies a list of edits to a deck."""

from collections.abc import Mapping, Sequence

from buddy.office.ooxml.text.applying import SHARED, Step, apply_edits
from buddy.office.operation import Operation, Operations
from buddy.office.pptx.deck import Deck
from buddy.office.pptx.operations import adding, arranging, charts, comments, connecting, designing, joining, shapes
from buddy.office.pptx.refitting import Refit
from buddy.office.pptx.sweep import Sweep
from buddy.office.types import Edited

OPERATIONS = Operations[Step[Deck]](
    *SHARED,
    comments.add,
    adding.add_slide,
    adding.notes,
    adding.picture,
    arranging.copy,
    arranging.move,
    arranging.delete,
    *charts.STEPS,
    shapes.add_shape,
    shapes.edit_shape,
    shapes.delete_shapes,
    connecting.connect,
    designing.background,
    designing.theme,
    designing.page,
    joining.append,
    joining.restyle,
)


def apply(data: bytes, edits: Sequence[Operation], files: Mapping[str, bytes]) -> Edited:
    deck = Deck(data, files)
    sweep = Sweep(deck)

    def finish() -> str:
        sweep.run()
        return Refit(deck, data).run()

    return apply_edits(deck, edits, OPERATIONS, sweep=finish, protected=deck.protections)
