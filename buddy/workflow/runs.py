"""Starting and continuing a run: a session whose turn holds the whole workflow, so any process can finish it."""

import asyncio
from dataclasses import replace
from pathlib import Path

from buddy.agent.driver import DRIVERS, DrivenSession
from buddy.agent.session import Session
from buddy.common.errors import UsageError, did_you_mean
from buddy.events.calls import ApprovalDecided
from buddy.events.sessions import TurnEnd, TurnStart
from buddy.model.base import MODELS
from buddy.text.i18n import tr
from buddy.text.plain import one_line
from buddy.text.secrets import redact
from buddy.toolkit.options import RunOptions
from buddy.workflow import DRIVER
from buddy.workflow.checks import GraphError
from buddy.workflow.graph import Workflow, takes_input
from buddy.workflow.loading import load_workflow


def run_id(turn: TurnStart) -> str:
    """Return a run's id. It is unique everywhere, and kept by the turns that take up a failed run."""
    return str(turn.input.get("run") or f"wf-{turn.session}-{turn.id}")


def how_to_resume(session: DrivenSession) -> str:
    """Empty if it cannot be. A Buddy that stays open owns the session, so no other process could take it up."""
    if not (session.attended or session.store.durable):
        return ""
    command = "/run" if session.attended else "buddy run"
    return tr("To go on with the run: {command}", command=f"{command} --resume {session.id}")


def check_needs(workflow: Workflow, session: DrivenSession) -> None:
    """Refuse a workflow whose tools or models this session does not have."""
    if DRIVER not in session.items(DRIVERS):
        raise UsageError(tr("The workflows plugin is not in this profile, or is disabled. See --dump-config."))
    offered = session.tools
    for position, step in enumerate(workflow.steps):
        for name in [step.tool] if step.tool is not None else step.tools:
            if name not in offered:
                message = tr("There is no tool {name} here.", name=name) + did_you_mean(name, offered)
                raise GraphError(message, position, "tool" if step.tool else "tools")
        if step.model:
            session.get(MODELS).choose(step.model)


async def load_for(session: Session, path: Path) -> Workflow:
    workflow, where = await asyncio.to_thread(load_workflow, path)
    try:
        check_needs(workflow, session)
    except GraphError as error:
        raise UsageError(f"{where(*error.path)}: {error}") from None
    return workflow


async def start_run(session: Session, workflow: Workflow, text: str, source: Path) -> None:
    if not text.strip() and takes_input(workflow):
        raise UsageError(tr("The workflow {name} needs some input. Give it after the name.", name=workflow.name))
    session.info.title = one_line(redact(f"{workflow.name}: {text}" if text else workflow.name), 60)
    definition = workflow.model_dump(mode="json", exclude_defaults=True)
    await session.start(DRIVER, text or workflow.name, workflow=definition, input=text, source=str(source))


async def resume_run(session: Session) -> TurnEnd | None:
    """Go on with the session's latest run, however it stopped. If it is done, gives its end and runs nothing."""
    if session.state.turn and session.state.turn.driver == DRIVER:
        session.resume()
        return None
    turns = await session.store.branch(session.info.head or 0, types=[TurnStart.type, TurnEnd.type])
    starts = [event for event in turns if isinstance(event, TurnStart) and event.driver == DRIVER]
    if not starts:
        raise UsageError(tr("Session {id} is not a workflow run. Open it with: buddy --resume {id}", id=session.id))
    start = starts[-1]
    end = next(event for event in turns if isinstance(event, TurnEnd) and event.id > start.id)
    if end.reason == "done":
        return end
    now, then = session.next_options, RunOptions.from_json(start.options)
    session.next_options = replace(now, model=now.model or then.model, thinking=now.thinking or then.thinking)
    check_needs(Workflow.model_validate(start.input["workflow"]), session)
    await session.start(DRIVER, **start.input | {"run": run_id(start)})
    return None


async def answer_question(session: Session, words: str, operator: str) -> None:
    for approval in reversed(await session.store.approvals(root=session.id, pending=True)):
        asked = approval.asked
        answer = ApprovalDecided(approval=asked.approval, decision="approved", operator=operator, reason=words)
        if asked.in_words and await session.decide(answer):
            return
    raise UsageError(tr("Run {id} is not waiting for an answer in words. Resume it with no text.", id=session.id))
