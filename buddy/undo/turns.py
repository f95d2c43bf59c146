"""Which turns changed files, and which of them are undone, as a function of the log."""

from dataclasses import dataclass, field

from buddy.events.conversation import UserMessage
from buddy.events.sessions import TurnStart
from buddy.events.undo import FilesChanged, FilesUndone
from buddy.store.base import Store


@dataclass
class Turn:
    id: int
    time: float = 0
    text: str = ""
    changes: list[FilesChanged] = field(default_factory=list)
    taken_back: list[FilesUndone] = field(default_factory=list)
    """Of single files."""

    @property
    def left_out(self) -> set[str]:
        return {name for event in self.taken_back for name in event.names}


@dataclass
class Turns:
    applied: list[Turn] = field(default_factory=list)
    undone: list[tuple[Turn, FilesUndone]] = field(default_factory=list)
    """In both, the last is the next to go."""
    plans: set[str] = field(default_factory=set)

    def chosen(self, turn: int | None) -> list[Turn]:
        """Return the turn with this id, or all turns."""
        return [found for found in self.applied if not turn or found.id == turn]

    def note_undo(self, event: FilesUndone) -> None:
        if event.path:
            for turn in self.chosen(event.turn):
                turn.taken_back.append(event)
            self.undone += [(Turn(event.turn), event)] * bool(event.inverse)
        else:
            for turn in [turn for turn in self.applied if turn.id == event.turn]:
                self.applied.remove(turn)
                self.undone.append((turn, event))

    def note_redo(self) -> None:
        turn, event = self.undone.pop()
        if not event.path:
            self.applied.append(turn)
        for turn in self.applied:
            turn.taken_back = [other for other in turn.taken_back if other is not event]


async def read_turns(store: Store, session: str) -> Turns:
    """Read a session's turns from its log.

    Abandoned branches count too: a rewind that leaves the files leaves their changes on disk."""
    turns, current = Turns(), Turn(0)
    types = [kind.type for kind in (TurnStart, UserMessage, FilesChanged, FilesUndone)]
    for event in await store.history(session, types=types):
        match event:
            case TurnStart():
                current = Turn(event.id, event.time)
            case UserMessage():
                current.text = current.text or event.text
            case FilesChanged():
                if current not in turns.applied[-1:]:
                    current.changes, current.taken_back = [], []
                    turns.applied.append(current)
                current.changes.append(event)
                turns.undone.clear()
            case FilesUndone():
                turns.plans.add(event.plan)
                if not event.redo:
                    turns.note_undo(event)
                elif turns.undone:
                    turns.note_redo()
    return turns
