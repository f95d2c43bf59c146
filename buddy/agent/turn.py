"""The frame around every turn, whatever drives it: its time limit, its ending, and mending after a crash."""

import asyncio
import logging
import time
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from buddy.agent.driver import DRIVERS, DrivenSession, Driver
from buddy.agent.hooks import TURN_ENDING, TURN_RUNS, LimitReached
from buddy.agent.loop import chat
from buddy.common.errors import BuddyError, explain
from buddy.common.tasks import uninterrupted
from buddy.config.workspace_config import WORKSPACE_CONFIG
from buddy.events.calls import ErrorKind, ToolCall, ToolResult
from buddy.events.sessions import EndReason, TurnEnd
from buddy.text.i18n import tr
from buddy.toolkit.gate import APPROVER
from buddy.toolkit.pipeline import OUTCOME_UNKNOWN
from buddy.toolkit.progress import effects_of, inner_calls
from buddy.toolkit.tool import TOOLS

log = logging.getLogger(__name__)


class TurnSession(DrivenSession, Protocol):
    """What ending a turn needs, beyond what driving it does."""

    parking: bool

    @property
    def root(self) -> "TurnSession": ...
    def child(self, child_id: str) -> AbstractAsyncContextManager["TurnSession"]: ...


async def drive(session: TurnSession) -> TurnEnd:
    """Run the open turn to its end. Parking, and a cancellation once it is logged, pass to the caller."""
    limit = asyncio.timeout(session.options.timeout)
    try:
        async with limit:
            await session.run_hooks(TURN_RUNS)
            answer = await _driver(session)(session)
    except asyncio.CancelledError:
        if not session.root.parking:
            await end_turn(session, "cancelled")
        raise
    except LimitReached as reached:
        return await end_turn(session, "limit", message=str(reached))
    except Exception as error:
        if limit.expired():
            message = tr("Stopped after {seconds:g} s. Raise --timeout to allow more.", seconds=session.options.timeout)
            return await end_turn(session, "limit", message=message)
        return await end_turn(session, "failed", message=_failure(session, error))
    return await end_turn(session, "done", text=answer)


def _driver(session: TurnSession) -> Driver:
    name = session.state.turn.driver if session.state.turn else "chat"
    drivers = {"chat": chat, **session.items(DRIVERS)}
    if name not in drivers:
        raise BuddyError(tr("This turn needs the {name} plugin, which is not running. See /plugins.", name=name))
    return drivers[name]


def _failure(session: TurnSession, error: Exception) -> str:
    if isinstance(error, BuddyError):
        return str(error)
    log.error("A turn failed", exc_info=error)
    path = session.get(WORKSPACE_CONFIG).home.log_file
    return tr("Unexpected error: {error}. The details are in {path}.", error=explain(error), path=path)


async def end_turn(session: TurnSession, reason: EndReason, *, text: str = "", message: str = "") -> TurnEnd:
    """Close whatever is open, so that any provider accepts the history, and log the end."""

    async def finish() -> TurnEnd:
        turn = session.state.turn
        await _close_calls(session, "cancelled")
        spent = session.turn_spent
        cost, currency = spent.total
        end = TurnEnd(reason=reason, text=text, message=message, cost=cost, currency=currency, costs=dict(spent.costs))
        end.duration_ms = round((time.time() - turn.time) * 1000) if turn else 0
        try:
            await session.run_hooks(TURN_ENDING, turn.id if turn else 0, end)
        except Exception:  # the turn must end all the same
            log.exception("A hook on a turn's ending failed")
        return await session.record(end)

    return await uninterrupted(finish())


async def abandon(session: TurnSession) -> None:
    """End a turn that nothing is running: one that was parked, or whose process was killed."""
    if session.state.turn:
        await _close_calls(session, "interrupted")
        await end_turn(session, "cancelled")


async def _close_calls(session: TurnSession, kind: ErrorKind) -> None:
    state = session.state
    names = {call["call"]: call["name"] for call in state.open_calls}
    for call in dict.fromkeys([*names, *state.calls]):
        progress = state.calls[call]
        if progress.result:
            continue
        if progress.child:
            async with session.child(progress.child) as child:
                await abandon(child)
        was_waiting = progress.pending is not None
        if was_waiting:
            await session.get(APPROVER).withdraw(session, call, "rejected", tr("The turn ended first."))
        name = progress.called.name if progress.called else names.get(call)
        if name is None:  # a question or a workflow step, which no tool answers
            continue
        if not progress.called:
            await session.record(ToolCall(call=call, name=name, arguments={}))
        result = ToolResult(call=call, name=name, content="This call was not started.", error=kind)
        if progress.started:
            result.content = OUTCOME_UNKNOWN if kind == "interrupted" else "Stopped before it finished."
            reading_tools = {tool.name for tool in session.items(TOOLS).values() if tool.risk == "read"}
            result.content = f"{result.content} {effects_of(inner_calls(state.calls, call), reading_tools)}".strip()
        elif was_waiting:
            result.content, result.error = "Not started: the user moved on without approving it.", "denied"
        await session.record(result)
