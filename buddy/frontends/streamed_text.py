"""Redacts the text that streams in pieces, where a key may be split between two events."""

from dataclasses import replace

from buddy.events.base import Event
from buddy.events.calls import ToolOutput, ToolResult
from buddy.events.conversation import AssistantMessage, ReasoningDelta, Retry, TextDelta
from buddy.events.sessions import TurnEnd
from buddy.text.secrets import redact_start

Piece = TextDelta | ReasoningDelta | ToolOutput


class StreamRedactor:
    def __init__(self) -> None:
        self._held: dict[str, Piece] = {}
        """The end of each stream that may be the start of a key, by the call's id or the event's type."""

    def pass_on(self, event: Event) -> list[Event]:
        """Return the events to show in place of this one."""
        if isinstance(event, Piece):
            stream = event.call if isinstance(event, ToolOutput) else event.type
            held = self._held.pop(stream, None)
            safe, rest = redact_start((held.text if held else "") + event.text)
            if rest:
                self._held[stream] = replace(event, text=rest)
            return [replace(event, text=safe)] if safe else []
        return [*(self._held.pop(stream) for stream in self._ended_by(event) if stream in self._held), event]

    def _ended_by(self, event: Event) -> list[str]:
        if isinstance(event, ToolResult):
            return [event.call]
        return list(self._held) if isinstance(event, AssistantMessage | Retry | TurnEnd) else []
