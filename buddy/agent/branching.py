"""Rewind and fork. Both only move a head, so no history is erased."""

from dataclasses import dataclass, replace
from itertools import pairwise

from buddy.agent.session import SESSIONS, Session
from buddy.agent.turn import abandon
from buddy.common.errors import BuddyError
from buddy.events.conversation import UserMessage
from buddy.events.sessions import Branched, OptionsChanged, TurnStart
from buddy.text.i18n import tr


@dataclass(frozen=True)
class Point:
    """The moment before a turn started."""

    turn: int
    """The id of its `turn/start`."""
    text: str


async def points(session: Session) -> list[Point]:
    """Return where the current branch can be taken back to, oldest first."""
    head = session.info.head
    events = await session.store.branch(head, types=[TurnStart.type, UserMessage.type]) if head else []
    return [
        Point(start.id, message.text)
        for start, message in pairwise(events)
        if isinstance(start, TurnStart) and isinstance(message, UserMessage)
    ]


async def rewind(session: Session, point: Point) -> None:
    session.require_idle()
    await abandon(session)
    head, session.info.head = session.info.head, await session.store.predecessor(point.turn)
    try:
        await session.record(Branched(how="rewind"))
    except BuddyError:
        session.info.head = head
        raise
    await _load_branch(session)
    session.changed()


async def fork(session: Session, point: Point | None = None) -> Session:
    """Return a new session that shares this one's history up to `point`, or all of it."""
    if point is None and (session.state.turn or session.info.head is None):
        raise BuddyError(tr("There is no finished turn to fork from yet. Wait for this one, or pick an earlier one."))
    forked = await session.get(SESSIONS).create_beside(session)
    forked.next_options = replace(session.next_options)
    forked.info.title = tr("{title} (fork)", title=session.info.title)
    forked.info.head = await session.store.predecessor(point.turn) if point else session.info.head
    await forked.record(Branched(how="fork", source=session.id))
    await _load_branch(forked)
    return forked


async def _load_branch(session: Session) -> None:
    """Load the state at the new head, and log the present mode if that branch was in another."""
    await session.load()
    if session.state.mode != session.next_options.mode:
        await session.record(OptionsChanged(changes={"mode": session.next_options.mode}))
