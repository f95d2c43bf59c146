"""The `schedule` plugin: a tool with which the model proposes a schedule, for the person in the chat to confirm."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from pydantic import Field

from buddy.agent.session import Session
from buddy.common.errors import UsageError
from buddy.config.settings import Row
from buddy.config.workspace_config import WORKSPACE_CONFIG
from buddy.events.conversation import Usage
from buddy.events.sessions import Notice
from buddy.plugins.context import PluginContext
from buddy.plugins.control import PLUGIN_CONTROL
from buddy.queue.location import find_queue, require_queue
from buddy.text import units
from buddy.text.i18n import tr
from buddy.toolkit.gate import APPROVER
from buddy.toolkit.schema import Arguments
from buddy.toolkit.tool import Call, Caller, Preview, Tool, ToolError

if TYPE_CHECKING:
    from buddy.queue.job import Job

inject = [WORKSPACE_CONFIG, PLUGIN_CONTROL]

_DESCRIPTION = "Repeat a task unattended, if the user asks. Each run sees only `task`."
_QUESTION = "schedule-"


class Proposal(Arguments):
    name: str
    cron: str
    task: str = Field(min_length=1)
    timezone: str | None = None
    max_cost: float | None = Field(None, gt=0)


def apply(ctx: PluginContext, config: None) -> None:
    def offered(session: Caller) -> bool:
        """Tell whether a session gets the tool.

        It is offered never to a run, so that no schedule can make another. A question that was left open can still be
        answered."""
        asking = isinstance(session, Session) and any(key.startswith(_QUESTION) for key in session.state.calls)
        in_chat = session.root is session and (session.attended or asking)
        return in_chat and find_queue(ctx.get(WORKSPACE_CONFIG), ctx.get(PLUGIN_CONTROL).rows) is not None

    tool = Tool("schedule", _DESCRIPTION, Proposal, _run, "effect", _preview, timeout=None, offered=offered)
    # It puts its own question, which no mode or rule can answer for the user.
    ctx.tool(replace(tool, unasked=True, idempotent=True))


async def _preview(call: Call, proposal: Proposal) -> Preview:
    return Preview(f"{proposal.name} ({proposal.cron})")


async def _run(call: Call, proposal: Proposal) -> str:
    from buddy.queue.control import no_worker_advice, open_queue
    from buddy.queue.cron import Cron, next_times

    session = call.session
    assert isinstance(session, Session)
    rows, job = session.get(PLUGIN_CONTROL).rows, _job(session, proposal)
    async with open_queue(require_queue(session.get(WORKSPACE_CONFIG), rows)) as queue:
        try:
            cron = await asyncio.to_thread(Cron.parse, proposal.cron, proposal.timezone or session.options.timezone)
            await asyncio.to_thread(queue.schedules.check_name, proposal.name, call.id)
        except UsageError as error:
            raise ToolError(str(error), "bad_arguments") from None
        details = [proposal.task, "", *next_times(cron), *await _limits(session, job, rows)]
        title = tr("Add the schedule {name}?", name=proposal.name)
        answer = await session.get(APPROVER).ask(session, _QUESTION + call.id, title, details)
        if answer.decision != "approved":
            raise ToolError(f"Not scheduled: the user did not confirm it. {answer.reason}".strip(), "denied")
        await asyncio.to_thread(queue.schedules.add, proposal.name, cron, job, call.id)
        result = f"Scheduled. First run: {cron.upcoming(1)[0].isoformat()}. The list of sessions shows it."
        if await asyncio.to_thread(queue.presence.alive):
            return result
    await session.record(Notice(text=no_worker_advice(), level="warning"))
    return f"{result} No worker is running, so it will not start until the user starts one."


def _job(session: Session, proposal: Proposal) -> "Job":
    """Build the job of a proposed schedule.

    It gets the chat's mode, model and tools. The task is the model's, so it names no command or attachment."""
    from buddy.queue.job import Job

    config, now = session.get(WORKSPACE_CONFIG), session.options
    options = {"mode": now.mode, "model": now.model, "thinking": now.thinking}
    limits = {"tools": now.tools, "max_cost": proposal.max_cost or now.max_cost}
    return Job(
        str(config.folder),
        proposal.task,
        options={name: value for name, value in (options | limits).items() if value},
        composition=config.composition,
        trusted=config.trusted,
    )


async def _limits(session: Session, job: "Job", rows: Mapping[str, Row]) -> list[str]:
    budget = rows["budget"].options if "budget" in rows and not rows["budget"].disabled else {}
    limits = job.options.get("max_cost") or budget.get("turn") or budget.get("session"), budget.get("day")
    price = await session.model.price(Usage(model=session.model.name, input_tokens=1000))
    if any(limits) and price is None:
        raise ToolError("This model's price is unknown, so a run with a cost limit would fail. Tell the user.")
    run, day = (units.money({price[1]: float(limit)}) if limit and price else tr("none") for limit in limits)
    return [
        tr("Folder: {folder}", folder=job.folder),
        tr("Mode: {mode}", mode=job.options["mode"]),
        tr("Cost limit: {run} for a run, {day} for all of a day's work", run=run, day=day),
    ]
