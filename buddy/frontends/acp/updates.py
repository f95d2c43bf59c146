"""Buddy's events as the protocol's session updates."""

from pathlib import PurePath
from typing import Any, Literal

from acp import schema

from buddy.events.base import Event
from buddy.events.calls import (
    ApprovalAsked,
    ApprovalDecided,
    Task,
    TasksSet,
    ToolCall,
    ToolOutput,
    ToolResult,
    ToolStart,
)
from buddy.events.conversation import AssistantMessage, Compacted, ReasoningDelta, Retry, TextDelta, Usage, UserMessage
from buddy.events.sessions import Notice, StatusChanged, TurnEnd
from buddy.frontends.acp.calls import diffs, kind_of, verbatim
from buddy.service.sessions import SessionService
from buddy.service.snapshot import Snapshot
from buddy.text import units
from buddy.text.i18n import later, tr
from buddy.text.plain import printable
from buddy.text.secrets import redact

_MODES = {
    "plan": later("Plan: Buddy reads, and changes nothing."),
    "careful": later("Careful: every change asks first."),
    "default": later("Default: edits run; deleting and commands ask."),
    "auto": later("Auto: commands run in the sandbox; deleting asks."),
    "full": later("Full: nothing asks. Only deny rules hold."),
}
_TASK_STATUSES: dict[str, Literal["in_progress", "completed"]] = {"active": "in_progress", "done": "completed"}
_OUTPUT_SHOWN = 4000


def modes(session: Snapshot) -> schema.SessionModeState:
    offered = [schema.SessionMode(id=mode, name=mode, description=tr(meaning)) for mode, meaning in _MODES.items()]
    return schema.SessionModeState(current_mode_id=str(session.options.mode), available_modes=offered)


class Translator:
    """For one root session. Of its children, only the tool calls are shown."""

    def __init__(self, service: SessionService, session: str) -> None:
        self._service, self._session = service, session
        self._text = self._reasoning = self._answer = ""
        """What has been streamed of the open reply, and the last whole one."""
        self._spoke = False
        self._outputs: dict[str, str] = {}
        self._questions: set[str] = set()
        self._facts: list[Any] = []

    @property
    def _folder(self) -> PurePath:
        return self._service.workspaces.host(self._session).folder

    def replayed(self, event: Event) -> list[Any]:
        if isinstance(event, UserMessage):
            self._spoke = False
            return [schema.UserMessageChunk(content=schema.TextContentBlock(text=event.text))]
        if isinstance(event, TurnEnd) and event.reason == "failed":  # at the time, it was the answer to the request
            return self._aside(event.message)
        return self._call(event) or self._talk(event)

    async def live(self, event: Event) -> list[Any]:
        if event.session not in (self._session, ""):
            return self._call(event, "↳ ")
        match event:
            case UserMessage():
                self._spoke = False
            case StatusChanged():
                known, self._facts = self._facts, self._current_facts()
                return [fact for fact in self._facts if fact not in known]
            case Usage():
                return [await self._usage()]
        return self._call(event) or self._talk(event)

    def _talk(self, event: Event) -> list[Any]:
        match event:
            case TextDelta():
                return self._say(event.text)
            case ReasoningDelta():
                self._reasoning += event.text
                return [_thought(redact(event.text))]
            case AssistantMessage():
                thought = [_thought(event.reasoning)] * bool(event.reasoning)
                said = [*([] if self._reasoning else thought), *([] if self._text else self._say(event.text))]
                self._text, self._reasoning, self._answer = "", "", event.text
                return said
            case Retry():
                self._text = self._reasoning = ""
                return self._aside(tr("{reason} Trying again in {wait:g} s.", reason=event.reason, wait=event.wait))
            case Compacted():
                before, after = units.tokens(event.tokens_before), units.tokens(event.tokens_after)
                text = tr("Compacted the context from {before} to {after} tokens.", before=before, after=after)
                return self._aside(text)
            case Notice():
                return self._aside(event.text)
            case TurnEnd():
                self._text = self._reasoning = ""
                unsaid = event.text if event.text != self._answer else ""  # a workflow's output is not streamed
                return self._aside(event.message if event.reason == "limit" else unsaid)
            case TasksSet():
                return [schema.AgentPlanUpdate(entries=list(map(_plan_entry, event.items)))]
        return []

    def _say(self, text: str) -> list[Any]:
        gap = "\n\n" * (self._spoke and not self._text)
        self._text += text
        self._spoke |= bool(text)
        return [_message(gap + redact(text))] if text else []

    def _aside(self, text: str) -> list[Any]:
        """Return words of Buddy's own, in a paragraph apart from the model's."""
        if not text:
            return []
        gap, self._spoke = "\n\n" * self._spoke, False
        return [_message(f"{gap}{printable(redact(text))}\n\n")]

    def _call(self, event: Event, indent: str = "") -> list[Any]:
        match event:
            case ToolCall():
                self._spoke = False
                path = event.arguments.get("path")
                is_file = isinstance(path, str) and event.name in (
                    "read_file",
                    "write_file",
                    "edit_file",
                    "edit_document",
                )
                places = [schema.ToolCallLocation(path=str(self._folder / str(path)))] if is_file else []
                title, kind = f"{indent}{event.name} {event.title}".strip(), kind_of(event.name)
                return [_started(event.call, title, kind=kind, locations=places, raw_input=event.arguments)]
            case ToolStart():
                return [schema.ToolCallProgress(tool_call_id=event.call, status="in_progress")]
            case ToolOutput():
                output = self._outputs[event.call] = (self._outputs.get(event.call, "") + event.text)[-_OUTPUT_SHOWN:]
                return [schema.ToolCallProgress(tool_call_id=event.call, content=[verbatim(output)])]
            case ToolResult():
                self._outputs.pop(event.call, None)
                content = diffs(self._folder, event.diff) or [verbatim(event.content)]
                return [
                    schema.ToolCallProgress(
                        tool_call_id=event.call, status="failed" if event.error else "completed", content=content
                    )
                ]
            case ApprovalAsked(in_words=True, choices=[]) if not indent:
                return self._aside("\n".join([event.title, *event.details]))
            case ApprovalAsked(risk="question") if not indent:  # an editor asks only about a call that it knows
                self._questions.add(event.call)
                return [_started(event.call, printable(event.title), kind="other")]
            case ApprovalDecided() if event.call in self._questions:
                self._questions.remove(event.call)
                return [
                    schema.ToolCallProgress(
                        tool_call_id=event.call, status="completed" if event.decision == "approved" else "failed"
                    )
                ]
        return []

    def _current_facts(self) -> list[Any]:
        session = self._service.snapshot(self._session)
        commands = [
            schema.AvailableCommand.model_validate(
                {"name": name, "description": tr(one.help), "input": {"hint": one.usage} if one.usage else None}
            )
            for name, one in self._service.commands(self._session).items()
        ]
        facts = [
            schema.AvailableCommandsUpdate(available_commands=commands),
            schema.CurrentModeUpdate(current_mode_id=str(session.options.mode)),
            schema.SessionInfoUpdate(title=session.info.title),
        ]
        return facts if session.info.title else facts[:-1]

    async def _usage(self) -> schema.UsageUpdate:
        window = await self._service.context_window(self._session)
        session = self._service.snapshot(self._session)
        amount, currency = session.spent.total
        cost = schema.Cost(amount=amount, currency=currency) if amount is not None and currency else None
        return schema.UsageUpdate(used=session.tokens, size=window, cost=cost)


def _message(text: str) -> schema.AgentMessageChunk:
    return schema.AgentMessageChunk(content=schema.TextContentBlock(text=text))


def _thought(text: str) -> schema.AgentThoughtChunk:
    return schema.AgentThoughtChunk(content=schema.TextContentBlock(text=text))


def _started(call: str, title: str, **details: Any) -> schema.ToolCallStart:
    return schema.ToolCallStart(tool_call_id=call, title=title, status="pending", **details)


def _plan_entry(task: Task) -> schema.PlanEntry:
    status = _TASK_STATUSES.get(task["status"])
    return schema.PlanEntry(content=task["text"], priority="medium", status=status or "pending")
