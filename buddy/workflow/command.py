"""`/run`: a workflow in a session of its own, which reports to the session that started it."""

import asyncio
import re

from buddy.agent.session import SESSIONS, Session
from buddy.common.errors import UsageError
from buddy.events.base import Event
from buddy.events.calls import ApprovalAsked
from buddy.events.sessions import Notice, TurnEnd
from buddy.kernel.bus import EVERYTHING
from buddy.plugins.context import PluginContext
from buddy.text.i18n import tr
from buddy.workflow.loading import find_workflow, saved_workflows
from buddy.workflow.runs import load_for, resume_run, start_run

_FIRST_WORD = re.compile(r"""\s*(?:"([^"]+)"|'([^']+)'|(\S+))\s*(.*)""", re.DOTALL)


async def run_in_background(ctx: PluginContext, origin: Session, argument: str) -> str:
    workspace, sessions = origin.workspace, origin.get(SESSIONS)
    if not (words := _FIRST_WORD.fullmatch(argument)):
        saved = await asyncio.to_thread(saved_workflows, workspace.config)
        usage = tr("Give a workflow's file or name, then its input: `/run story.yaml a wish`. Or `/run --resume ID`.")
        return "\n".join([usage, "", *(f"- `{name}`" for name in saved)]).strip()
    if not origin.attended:  # the process would end, and take the run with it
        raise UsageError(tr("/run needs a Buddy that stays open. From a script, use: buddy run WORKFLOW TEXT"))
    name, text = words[1] or words[2] or words[3], words[4].strip()
    if name == "--resume":
        run = await sessions.open(text, as_started=True)
        run.require_idle()
        run.attended = origin.attended
        if end := await resume_run(run):
            return end.text
    else:
        path = await asyncio.to_thread(find_workflow, name, workspace.config, [workspace.config.folder])
        run = await sessions.create_beside(origin)
        run.next_options = origin.next_options
        try:
            await start_run(run, await load_for(run, path), text, path)
        except BaseException:
            await sessions.close(run.id)
            raise
    if run is not origin:
        _report(ctx, run, origin)
    return tr("The workflow runs in the background, as session `{id}`.", id=run.id)


def _report(ctx: PluginContext, run: Session, origin: Session) -> None:
    """Announce a run's progress in the session that started it.

    The run's own session keeps the record, so these lines are only announced."""

    def relay(event: Event) -> None:
        if event.session == run.id and (notice := _notice(event)):
            notice.text = f"[{run.id}] {notice.text}"
            origin.emit(notice)

    async def until_stopped() -> None:
        await run.wait()
        stop_relaying()

    stop_relaying = ctx.defer(run.workspace.kernel.bus.on(EVERYTHING, relay))
    ctx.spawn(until_stopped())


def _notice(event: Event) -> Notice | None:
    match event:
        case Notice():
            return Notice(text=event.text, level=event.level)
        case ApprovalAsked():
            text = tr(
                "The run waits for you. Open its session to answer: {question}", question=event.title or event.name
            )
            return Notice(text=text, level="warning")
        case TurnEnd(reason="done"):
            return Notice(text=f"{tr('The run is done.')}\n{event.text}")
        case TurnEnd():
            return Notice(text=event.message or tr("The run was stopped."), level="warning")
    return None
