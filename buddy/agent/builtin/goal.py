"""The `goal` plugin: `/goal` keeps a session working, turn after turn, until the goal is met or cannot be."""

import re
from dataclasses import replace
from typing import Any, Literal

from pydantic import Field

from buddy.agent import hooks
from buddy.agent.command import Command, Ui
from buddy.agent.driver import DRIVERS, DrivenSession
from buddy.agent.loop import chat
from buddy.agent.session import SESSIONS, Session
from buddy.common.errors import BuddyError
from buddy.config.options import Options
from buddy.events.conversation import Reminder
from buddy.events.goals import GoalSet
from buddy.events.sessions import Notice, TurnEnd
from buddy.plugins.context import PluginContext
from buddy.text import units
from buddy.text.i18n import later, tr
from buddy.toolkit.schema import Arguments
from buddy.toolkit.tool import Call, Caller, Tool, ToolError

_STATUSES = {
    "active": later("Working towards the goal: {goal}"),
    "met": later("The goal is met: {goal}"),
    "blocked": later("The goal is blocked: {goal}"),
    "stopped": later("The goal is paused, until /goal resume: {goal}"),
}
_CHECK = re.compile(r"(?:^|\s)--check(?:=|\s|$)")
_QUOTED = re.compile(r""" "([^"]*)" | '([^']*)' | `([^`]*)` | “([^”]*)” """, re.VERBOSE)


class Config(Options):
    max_turns: int = Field(50, gt=0, description="Pause a goal after this many turns.")


class Report(Arguments):
    status: Literal["met", "blocked"]
    reason: str


def apply(ctx: PluginContext, config: Config) -> None:
    description = "Only under /goal: report it met, or that only the user can unblock you."
    ctx.tool(Tool("goal", description, Report, _report, risk="read", offered=lambda caller: caller is caller.root))
    ctx.add(DRIVERS, "goal", lambda session: _pursue(config, session))
    ctx.on(hooks.BEFORE_REQUEST, _check_cost)
    ctx.on(hooks.AFTER_TURN, _go_on)
    ctx.on(hooks.SESSION_OPENED, _pick_up)
    ctx.on(TurnEnd.type, lambda end: _pause_on_escape(ctx, end))
    usage = "TEXT [--check COMMAND] | stop | resume"
    ctx.command(Command("goal", later("Keep working until a goal is met"), _command, usage))


def _active(session: Caller) -> GoalSet | None:
    goal = session.state.latest(GoalSet) if isinstance(session, Session) else None
    return goal if goal and goal.status == "active" else None


def _describe(goal: GoalSet) -> str:
    note = "" if goal.status == "active" else goal.note
    return f"{tr(_STATUSES[goal.status], goal=goal.text)}\n{note}".strip()


async def _update(session: Caller, **changes: Any) -> None:
    if before := _active(session):
        goal = await session.record(replace(before, **changes))
        if goal.status != "active":
            await session.record(Notice(text=_describe(goal), level="info" if goal.status == "met" else "warning"))


async def _command(session: Session, argument: str, ui: Ui) -> str | None:
    goal = session.state.latest(GoalSet)
    if argument in ("", "stop", "resume") and goal is None:
        return tr("There is no goal. Set one with `/goal TEXT`, or `/goal TEXT --check COMMAND`.")
    if goal and not argument:
        return _describe(goal)
    if argument == "stop":
        await _update(session, status="stopped", note="")
        return None
    if goal and argument == "resume":
        await session.start("goal", goal=goal.text, check=goal.check)
        return None
    text, *check = map(_unquoted, _CHECK.split(argument, maxsplit=1))
    if not text:
        raise BuddyError(tr("Say what the goal is, before --check."))
    if check == [""]:
        raise BuddyError(tr("Give a command after --check. The goal is met once it exits with 0."))
    await session.start("goal", text, goal=text, check="".join(check))
    return None


def _unquoted(text: str) -> str:
    """Strip the quotes around a whole command.

    A shell would take a command in quotes for the name of one program, and the check could never pass."""
    return (text.strip()[1:-1] if _QUOTED.fullmatch(text.strip()) else text).strip()


async def _go_on(session: Session) -> None:
    if (end := session.state.last_end) and _active(session) and not session.state.turn:
        if end.reason == "done":
            await session.begin(None, "goal")
        else:
            await _update(session, status="stopped", note="")


def _pause_on_escape(ctx: PluginContext, end: TurnEnd) -> None:
    """Pause the goal when the user cancels a turn.

    That holds in any turn, since a message can start one between the goal's. Leaving Buddy does not pause it."""
    session = ctx.get(SESSIONS).owned.get(end.session)
    if end.reason == "cancelled" and session and session.running and not session.closing:
        ctx.spawn(_update(session, status="stopped", note=""))


async def _pick_up(session: Session) -> None:
    if session.state.turn and session.state.turn.driver == "goal":
        session.resume()
    elif _active(session) and not session.running:
        await session.start("goal")


async def _check_cost(session: Session) -> None:
    """Hold the whole goal to the cost limit.

    `--max-cost` is a turn's budget, and a goal must not get it afresh with each turn."""
    root = session.root
    if not ((limit := root.options.max_cost) and (goal := _active(root)) and goal.turns):
        return
    spent = await root.store.spending(root=root.id, after=goal.since)
    if any(cost >= limit for cost in spent.costs.values()):
        raise hooks.LimitReached(
            tr("The goal has cost {spent}, which is all that --max-cost allows.", spent=units.money(spent.costs))
        )


async def _pursue(config: Config, session: DrivenSession) -> str:
    turn, known = session.state.turn, session.state.latest(GoalSet)
    assert turn is not None
    if turn.input and (known is None or known.id < turn.id):
        await session.record(GoalSet(text=turn.input["goal"], check=turn.input["check"], since=turn.id))
    if (goal := _active(session)) and not session.state.steps:  # even if said before, or the last answer would stand
        await session.record(Reminder(text=_instructions(goal), topic="goal"))
    answer = await chat(session)
    if goal := _active(session):
        await _check(session, goal, f"call_goal_{session.id}_{turn.id}")
    if (goal := _active(session)) and goal.turns >= config.max_turns:
        raise hooks.LimitReached(tr("The goal has had {count} turns, which is goal.max_turns.", count=goal.turns))
    return answer


def _instructions(goal: GoalSet) -> str:
    ending = f"It is met once `{goal.check}` passes, which is run for you when you end your turn." if goal.check else ""
    return (
        f"Turn {goal.turns + 1} towards the user's goal: {goal.text}\nWork on without asking. "
        f"{ending or 'Once you have checked that it is met, report so with the goal tool.'} "
        f"If you cannot go on, report that you are blocked.\n{goal.note}"
    ).strip()


async def _check(session: DrivenSession, goal: GoalSet, call: str) -> None:
    if not goal.check:
        await _update(session, turns=goal.turns + 1)
        return
    result = await session.call(call, "shell", {"command": goal.check, "timeout": 600}, by_user=True)
    if result.error in ("denied", "not_found"):
        await _update(session, status="blocked", note=result.content)
    elif result.error is None:
        await _update(session, status="met", note="")
    else:
        await _update(session, turns=goal.turns + 1, note=f"The check still fails:\n{result.content[-3000:]}")


async def _report(call: Call, report: Report) -> str:
    goal = _active(call.session)
    if goal is None:
        raise ToolError("There is no goal. Just answer the user.", "not_found")
    if goal.check and report.status == "met":
        return "The check command decides that. End your turn, and it is run."
    await _update(call.session, status=report.status, note=report.reason)
    return "Noted. Now tell the user."
