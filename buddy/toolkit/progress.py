"""How far a call has come, according to the log."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from buddy.events.calls import ApprovalAsked, ApprovalDecided, ToolCall, ToolResult, ToolStart, inner_call
from buddy.events.sessions import ChildStarted

CallEvent = ToolCall | ApprovalAsked | ApprovalDecided | ToolStart | ChildStarted | ToolResult


@dataclass
class CallProgress:
    called: ToolCall | None = None
    asked: ApprovalAsked | None = None
    decided: ApprovalDecided | None = None
    """The decision on `asked`."""
    edited: dict[str, Any] | None = None
    started: bool = False
    child: str | None = None
    result: ToolResult | None = None

    @property
    def pending(self) -> ApprovalAsked | None:
        return None if self.decided else self.asked

    def apply(self, event: CallEvent) -> None:
        match event:
            case ToolCall():
                self.called = event
            case ApprovalAsked():
                self.asked, self.decided = event, None
            case ApprovalDecided():
                self.decided, self.edited = event, event.edited or self.edited
            case ToolStart():
                self.started = True
            case ChildStarted():
                self.child = event.child
            case ToolResult():
                self.result = event


class Parked(BaseException):
    """The turn waits for a decision with nobody to ask. Like a cancellation, it passes through `except Exception`."""


def inner_calls(calls: Mapping[str, CallProgress], outer: str) -> Iterator[CallProgress]:
    """Yield the calls that a script has made, in order."""
    for number in itertools.count(1):
        if not ((call := calls.get(inner_call(outer, number))) and call.called):
            return
        yield call


def effects_of(calls: Iterable[CallProgress], reading_tools: Collection[str]) -> str:
    """Describe the calls that may have changed something, so that the model does not make them again."""
    started = [call for call in calls if call.started and call.called and call.called.name not in reading_tools]
    done = [call.called for call in started if call.called and call.result and not call.result.error]
    sentences = []
    if done:
        counts = ", ".join(f"{count} {name}" for name, count in Counter(call.name for call in done).items())
        sentences.append(f"Calls already done: {counts}. The last was {done[-1].name} {done[-1].title}.")
    for call in started[-1:]:
        if call.called and (call.result is None or call.result.error in ("cancelled", "interrupted")):
            sentences.append(f"The outcome of {call.called.name} {call.called.title} is unknown: check it.")
    return " ".join(sentences)
