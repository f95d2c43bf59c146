"""Deciding an approval of any session, and taking over its parked turn if no process has it."""

import asyncio
import contextlib
from dataclasses import dataclass

from buddy.agent.session import Session
from buddy.events.calls import ApprovalDecided
from buddy.service.session_pool import SessionPool
from buddy.store.base import Approval, SessionBusy, Store

_OWNER_POLLS, _POLL_SECONDS = 25, 0.2


@dataclass(frozen=True)
class Takeover:
    session: str
    decided: ApprovalDecided
    """The decision that stands, which may be an earlier one."""
    too_late: bool
    """It had been decided, or had expired, and nothing was left to do."""
    owned: bool
    """The session is now open here, ready to `resume`. If not, the process that has it goes on with it."""


async def take_over(sessions: SessionPool, approval: Approval, decision: ApprovalDecided) -> Takeover:
    store, session = sessions.store, None
    if decision.decision == "approved" and approval.state in ("pending", "approved"):
        session = await _ready_session(sessions, approval)
    won = await store.decide(decision)
    decided = (await store.approvals(prefix=decision.approval))[0].decided
    assert decided is not None
    # An earlier decider may have died before it could act, and then this one acts for it.
    if not (won or (session and decided.decision == decision.decision)):
        return Takeover(approval.root, decided, too_late=True, owned=False)
    session = session or await _once_free(sessions, approval)
    return Takeover(approval.root, decided, too_late=False, owned=session is not None)


async def _ready_session(sessions: SessionPool, approval: Approval) -> Session | None:
    """Return the session, if it is free and still waits for this.

    Raises before an approval is spent on a turn that fails."""
    with contextlib.suppress(SessionBusy):
        if not await _taken_up(sessions.store, approval):
            session = await sessions.open(approval.root, as_started=True)
            session.require_ready(session.options)
            return None if await _taken_up(sessions.store, approval) else session
    return None


async def _once_free(sessions: SessionPool, approval: Approval) -> Session | None:
    """Return the session, unless its owner takes the decision up. One that is just leaving is waited for."""
    for _ in range(_OWNER_POLLS):
        if await _taken_up(sessions.store, approval):
            return None
        try:
            return await sessions.open(approval.root, as_started=True)
        except SessionBusy:
            await asyncio.sleep(_POLL_SECONDS)
    return None


async def _taken_up(store: Store, approval: Approval) -> bool:
    logged = await store.history(approval.root, types=[ApprovalDecided.type])
    return any(isinstance(event, ApprovalDecided) and event.approval == approval.asked.approval for event in logged)
