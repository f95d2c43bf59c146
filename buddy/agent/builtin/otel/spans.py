"""Follows the events of running turns, and makes a span of each turn, request and call."""

import time
from collections.abc import Callable

from opentelemetry.context import Context
from opentelemetry.trace import Span, SpanKind, StatusCode, Tracer, set_span_in_context

from buddy.agent.builtin.otel import attributes
from buddy.agent.builtin.otel.attributes import Attributes
from buddy.agent.session import Session
from buddy.events.base import Event
from buddy.events.calls import ApprovalAsked, ApprovalDecided, ToolResult, ToolStart
from buddy.events.conversation import AssistantMessage, Retry, Usage, UserMessage
from buddy.events.sessions import StatusChanged, TurnEnd


class Spans:
    """One workspace's. A turn that is parked ends its span, and gets another when it goes on."""

    def __init__(self, tracer: Tracer, *, content: bool) -> None:
        self._tracer, self._content = tracer, content
        self._turns: dict[str, _Turn] = {}
        self._opening: dict[str, UserMessage] = {}
        """The message of a turn that is about to run."""

    def turn_runs(self, session: Session) -> None:
        self._stop(session.id)
        above = self._turns.get(session.parent.id) if session.parent else None
        parent = above.span_that_started(session.id) if above else None
        opening = self._opening.pop(session.id, None)
        self._turns[session.id] = _Turn(self._tracer, session, parent, opening, content=self._content)

    def request_begins(self, session: Session) -> None:
        if turn := self._turns.get(session.id):
            turn.request_begins()

    def session_closed(self, session: Session) -> None:
        self._opening.pop(session.id, None)
        self._stop(session.id)

    def hear(self, event: object) -> None:
        if not isinstance(event, Event):
            return
        if (turn := self._turns.get(event.session)) is None:
            if isinstance(event, UserMessage):
                self._opening[event.session] = event
        elif isinstance(event, TurnEnd):
            self._turns.pop(event.session).end(event)
        elif isinstance(event, StatusChanged) and not turn.session.running:
            self._stop(event.session)
        else:
            turn.hear(event)

    def close(self) -> None:
        for session in list(self._turns):
            self._stop(session)

    def _stop(self, session: str) -> None:
        if turn := self._turns.pop(session, None):
            turn.end(None)


class _Turn:
    def __init__(
        self, tracer: Tracer, session: Session, parent: Span | None, opening: UserMessage | None, *, content: bool
    ) -> None:
        self.session, self._tracer, self._content = session, tracer, content
        self._calls: dict[str, Span] = {}
        self._unsent: list[UserMessage | ToolResult] = [opening] if opening else []
        self._request: tuple[int, Attributes] | None = None
        """When the open request began, and its model. It gets a span only once it is known to have been made."""
        self._reply: AssistantMessage | None = None
        name, start = "subagent" if session.parent else "buddy", session.state.turn
        facts = {"gen_ai.agent.name": name, "buddy.turn.id": start and start.id, "buddy.driver": start and start.driver}
        self._span = self._start("invoke_agent", name, parent, facts)
        if opening:
            self._reveal(self._span, "gen_ai.input.messages", lambda: attributes.input_messages([opening]))

    def span_that_started(self, child: str) -> Span:
        calls = self.session.state.calls
        return next((span for call, span in self._calls.items() if calls[call].child == child), self._span)

    def request_begins(self) -> None:
        self._request, self._reply = (time.time_ns(), attributes.of_model(self.session.model)), None

    def hear(self, event: Event) -> None:
        match event:
            case UserMessage():
                self._unsent.append(event)
            case AssistantMessage():
                self._reply = event
            case Usage():
                broken = event.purpose == "step" and self._reply is None
                self._end_request(event, "unfinished" if broken else None)
            case Retry():
                self._end_request(None, "model_error", event.reason)
            case ToolStart():
                self._calls[event.call] = self._start_call(event.call)
            case ToolResult():
                self._end_call(event)
            case ApprovalAsked():
                self._span.add_event("buddy.approval.asked", {"gen_ai.tool.name": event.name})
            case ApprovalDecided():
                self._span.add_event("buddy.approval.decided", {"buddy.decision": event.decision})

    def end(self, end: TurnEnd | None) -> None:
        for span in self._calls.values():
            span.end()
        self._span.set_attribute("buddy.outcome", end.reason if end else "parked")
        if end:
            if end.reason == "failed":
                self._end_request(None, "model_error", end.message)
            if end.reason in ("failed", "limit"):
                self._fail(self._span, end.reason, end.message)
            elif end.text:
                answer = AssistantMessage(text=end.text)
                self._reveal(self._span, "gen_ai.output.messages", lambda: attributes.output_messages(answer))
        self._span.end()

    def _end_request(self, usage: Usage | None, error: str | None, words: str = "") -> None:
        if self._request is None:
            return
        (began, model), self._request = self._request, None
        if usage:  # a question about the budget may have come between the hook and the request
            began = max(began, time.time_ns() - (usage.duration_ms + 1) * 1_000_000)
        facts = model | (attributes.of_usage(usage) if usage else {})
        span = self._start("chat", model["gen_ai.request.model"], self._span, facts, SpanKind.CLIENT, began)
        if error:
            self._fail(span, error, words)
        elif reply := self._reply:
            span.set_attribute("gen_ai.response.finish_reasons", [attributes.finish_reason(reply)])
            self._reveal(span, "gen_ai.input.messages", lambda: attributes.input_messages(self._unsent))
            self._reveal(span, "gen_ai.output.messages", lambda: attributes.output_messages(reply))
            self._unsent.clear()
        span.end()

    def _start_call(self, call: str, name: str = "") -> Span:
        progress = self.session.state.calls.get(call)
        called = progress.called if progress else None
        name = called.name if called else name
        facts = {"gen_ai.tool.name": name, "gen_ai.tool.call.id": call, "gen_ai.tool.type": "function"}
        span = self._start("execute_tool", name, self._span, facts)
        if called:
            arguments = called.arguments
            self._reveal(span, "gen_ai.tool.call.arguments", lambda: attributes.clipped(attributes.as_json(arguments)))
        return span

    def _end_call(self, result: ToolResult) -> None:
        span = self._calls.pop(result.call, None) or self._start_call(result.call, result.name)  # it never ran
        if result.error:
            self._fail(span, result.error, result.content)
        else:
            self._reveal(span, "gen_ai.tool.call.result", lambda: attributes.clipped(result.content))
        span.end()
        self._unsent.append(result)

    def _start(
        self,
        operation: str,
        subject: str,
        parent: Span | None,
        facts: Attributes,
        kind: SpanKind = SpanKind.INTERNAL,
        began: int | None = None,
    ) -> Span:
        facts = {"gen_ai.operation.name": operation, "gen_ai.conversation.id": self.session.info.root, **facts}
        context = set_span_in_context(parent) if parent else Context()
        return self._tracer.start_span(f"{operation} {subject}", context, kind, _known(facts), start_time=began)

    def _reveal(self, span: Span, name: str, text: Callable[[], str]) -> None:
        """Put a conversation's content on a span. Content reaches a span only through this and `_fail`."""
        if self._content:
            span.set_attribute(name, text())

    def _fail(self, span: Span, kind: str, words: str) -> None:
        span.set_attribute("error.type", kind)
        span.set_status(StatusCode.ERROR, attributes.clipped(words) if self._content else None)


def _known(facts: Attributes) -> Attributes:
    return {name: value for name, value in facts.items() if value is not None}
