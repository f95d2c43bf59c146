"""The latest tool calls as they happen: target, output while running, duration, error."""

from collections.abc import Iterable
from dataclasses import dataclass

from textual.content import Content
from textual.widget import Widget

from buddy.events.base import Event
from buddy.events.calls import ApprovalAsked, ToolCall, ToolOutput, ToolResult, ToolStart
from buddy.text import units
from buddy.text.i18n import later, tr
from buddy.text.plain import one_line
from buddy.text.tool_reports import translated

from ..text_bar import left_and_right, muted
from .section import with_heading

_CALLS_KEPT, _OUTPUT_LINES, _OUTPUT_KEPT = 40, 4, 2000
_STOPPED = {"denied": later("denied"), "cancelled": later("cancelled"), "interrupted": later("interrupted")}


@dataclass
class _Call:
    name: str
    target: str
    waiting: bool = False
    output: str = ""
    duration_ms: int | None = None
    error: str = ""

    def lines(self, width: int) -> list[Content]:
        if self.duration_ms is not None:
            mark = ("✗ ", "$error") if self.error else ("✓ ", "$success")
            state = muted(units.duration(self.duration_ms))
        elif self.waiting:
            mark, state = ("! ", "$warning"), Content.styled(tr("needs you"), "$warning")
        else:
            mark, state = ("● ", "$primary"), Content.styled(tr("running"), "$primary")
        lines = [left_and_right(Content.assemble(mark, self.name), state, width)]
        lines += [muted(f"  {self.target}")] if self.target else []
        lines += [Content.styled(f"  {self.error}", "$error")] if self.error else []
        return lines + [muted(f"  │ {one_line(line)}") for line in self.output.splitlines()[-_OUTPUT_LINES:]]


def _cause(result: ToolResult) -> str:
    """Return why a call failed. What the model is told of a call that was stopped is no news to the user."""
    if result.error is None:
        return ""
    if result.error in _STOPPED:
        return tr(_STOPPED[result.error])
    return one_line(translated(result.content[:_OUTPUT_KEPT]) or result.error)


class Activity(Widget):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._calls: dict[str, _Call] = {}
        self._held: list[Event] | None = None

    def hold(self) -> None:
        """Start on another session. What is fed waits until its past has been replayed."""
        self._calls, self._held = {}, []

    def replay(self, past: Iterable[Event]) -> None:
        held, self._held = self._held or [], None
        for event in (*past, *held):
            self.feed(event)

    def feed(self, event: Event) -> None:
        """Take note of an event. Drawing is left to `refresh`, since output can come very fast."""
        if self._held is not None:
            self._held.append(event)
        elif isinstance(event, ToolCall):
            self._calls[event.call] = _Call(one_line(event.name), one_line(event.title))
            if len(self._calls) > _CALLS_KEPT:
                del self._calls[next(iter(self._calls))]
        if (call := self._calls.get(getattr(event, "call", ""))) is None:
            return
        match event:
            case ApprovalAsked() | ToolStart():
                call.waiting = isinstance(event, ApprovalAsked)
            case ToolOutput():
                call.output = (call.output + event.text)[-_OUTPUT_KEPT:]
            case ToolResult():
                call.output, call.duration_ms = "", event.duration_ms
                call.error = _cause(event)

    def render(self) -> Content:
        lines: list[Content] = []
        for call in reversed(self._calls.values()):
            older = call.lines(self.size.width)
            if lines and len(older) + len(lines) >= self.size.height:
                break
            lines[:0] = older
        return with_heading(tr("Tools"), lines or [muted(tr("No calls yet"))])
