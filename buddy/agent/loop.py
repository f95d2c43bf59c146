"""The chat loop. Each pass reads its next step from the log, so a resumed turn needs no code of its own."""

import asyncio
import secrets

from buddy.agent import hooks
from buddy.agent.driver import DrivenSession
from buddy.agent.model_request import ModelRequest
from buddy.common.tasks import uninterrupted
from buddy.events.conversation import AssistantMessage, PromptSet, WantedCall
from buddy.events.sessions import Notice
from buddy.kernel.keys import Registry
from buddy.model.base import ContextOverflow, ModelCall
from buddy.text.i18n import tr

PROMPT_SECTIONS = Registry[str]("prompt")
"""Parts of the system prompt, joined in the order of their names after the one named IDENTITY."""
IDENTITY = "identity"


async def chat(session: DrivenSession) -> str:
    state = session.state
    while True:
        async with session.step():
            if wanted := [(call["call"], call["name"], call["arguments"]) for call in state.open_calls]:
                await session.run_calls(wanted)
        async with session.step():
            if state.answer and not session.queue:
                return state.answer.text
            await session.log_queued()
            if state.steps >= session.options.max_steps:
                raise hooks.LimitReached(
                    tr("Stopped at the limit of steps, {count}. Say continue, or raise --max-steps.", count=state.steps)
                )
            await session.run_hooks(hooks.BEFORE_STEP)
            await _log_prompt(session)
            await session.run_hooks(hooks.BEFORE_REQUEST)
            try:
                await _ask_model(session)
            except ContextOverflow as overflow:
                await session.run_hooks(hooks.OVERFLOW, overflow)
                await _ask_model(session)


async def _log_prompt(session: DrivenSession) -> None:
    """Log the system prompt and the tools if they differ from the last request's."""
    sections = dict(sorted(session.items(PROMPT_SECTIONS).items()))
    identity = sections.pop(IDENTITY, "")
    system = "\n\n".join(filter(None, [session.options.system_prompt or identity, *sections.values()]))
    listed = [tool for tool in session.tools.values() if tool.listed is None or tool.listed(session)]
    prompt = PromptSet(system=system, tools=[tool.declaration for tool in listed])
    await session.record_if_new(prompt)


async def _ask_model(session: DrivenSession) -> None:
    request = ModelRequest(session, session.state.history, "step")
    message = AssistantMessage(text="", origin=request.model.origin, step=session.state.steps + 1)
    try:
        reply, usage = await request.ask()
    except (Exception, asyncio.CancelledError):
        message.text, message.reasoning = "".join(request.draft.text), "".join(request.draft.reasoning)
        if message.text or message.reasoning:  # what the user has seen stays
            message.interrupted = True
            await uninterrupted(session.record(message))
        raise
    else:
        message.text, message.reasoning, message.echo = reply.text, reply.reasoning, reply.echo
        message.calls = _identified(reply.calls)
        await session.record_all(message, usage, *([Notice(text=reply.warning, level="warning")] * bool(reply.warning)))
    finally:
        session.draft = None


def _identified(calls: list[ModelCall]) -> list[WantedCall]:
    """Give the calls of a reply their ids.

    Providers omit and reuse ids, so every call gets one of Buddy's, and a wire id that is unique in its message."""
    wanted: dict[str, WantedCall] = {}
    for call in calls:
        own = f"call_{secrets.token_hex(8)}"
        wire_id = call.id if call.id and call.id not in wanted else own
        wanted[wire_id] = WantedCall(
            call=own, wire_id=wire_id, name=call.name, arguments=call.arguments, echo=call.echo
        )
    return list(wanted.values())
