"""A session's state, as a pure function of its events."""

import json
from collections import defaultdict
from dataclasses import replace
from typing import Any, TypeVar, cast

from buddy.agent.history import HistoryItem, estimate_tokens
from buddy.events.base import Event, from_json
from buddy.events.calls import FilesSeen, ToolResult
from buddy.events.conversation import AssistantMessage, Compacted, PromptSet, Reminder, Usage, UserMessage, WantedCall
from buddy.events.sessions import OptionsChanged, TurnEnd, TurnStart
from buddy.toolkit.options import Mode, RunOptions
from buddy.toolkit.progress import CallEvent, CallProgress

E = TypeVar("E", bound=Event)

_FILES_CARRIED = 500


class SessionState:
    def __init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        self.turn: TurnStart | None = None
        """The turn that has started and not ended. Nothing may be running it."""
        self.options: RunOptions | None = None
        """That turn's."""
        self.steps = 0
        self.last_end: TurnEnd | None = None
        self.has_plan = False
        """The last turn was a chat that ran to its end in plan mode, so its answer is a plan to accept."""
        self.chosen: dict[str, Any] = {}
        """The options that the user changed from within the session."""
        self.mode: Mode | None = None
        """The mode that the session was last in."""
        self.history: list[HistoryItem] = []
        self.calls: defaultdict[str, CallProgress] = defaultdict(CallProgress)
        """The calls of the current step."""
        self.seen: dict[str, str] = {}
        self.reminded: dict[str, str] = {}
        self.prompt_tokens = 0
        self.cache_broken_by: Compacted | PromptSet | None = None
        self._latest: dict[tuple[str, str], Event] = {}

    def latest(self, kind: type[E], slot: str = "") -> E | None:
        """Return the newest event of a type that is kept as "latest"."""
        return cast(E | None, self._latest.get((kind.type, slot)))

    @property
    def open_calls(self) -> list[WantedCall]:
        """The calls that the model made and has no result for."""
        step = self._last_step()
        return [call for call in step.calls if call["call"] not in step.results] if step else []

    @property
    def answer(self) -> AssistantMessage | None:
        """The model's last message, if it ends the conversation so far."""
        last = self.history[-1].message if self.history else None
        return last if isinstance(last, AssistantMessage) and not last.calls and not last.interrupted else None

    @property
    def raw_tokens(self) -> int:
        return self.prompt_tokens + sum(entry.tokens for entry in self.history)

    @property
    def token_scale(self) -> float:
        """How the provider's last count compared with Buddy's estimate. Bounded, as some servers count oddly."""
        usage = self.latest(Usage, "step")
        if usage is None or not usage.predicted_tokens or not usage.input_tokens:
            return 1
        return min(max(usage.input_tokens / usage.predicted_tokens, 0.5), 3)

    @property
    def tokens(self) -> int:
        """The size of the next request."""
        return round(self.raw_tokens * self.token_scale)

    def apply(self, event: Event) -> None:
        if isinstance(event, CallEvent):
            self.calls[event.call].apply(event)
        match event:
            case TurnStart():
                self.turn, self.options, self.steps = event, RunOptions.from_json(event.options), 0
                self.mode = self.options.mode
                self.calls.clear()
            case TurnEnd():
                chatted = self.turn is not None and self.turn.driver == "chat" and event.reason == "done"
                self.has_plan = chatted and self.options is not None and self.options.mode == "plan"
                self.turn, self.options, self.last_end = None, None, event
            case OptionsChanged():
                self.chosen |= event.changes
                self.mode = event.changes.get("mode", self.mode)
                self.options = self.options and RunOptions.from_json(vars(self.options) | event.changes)
            case UserMessage():
                self.history.append(HistoryItem(event))
            case Reminder():
                self.history.append(HistoryItem(event))
                self.reminded[event.topic] = event.text
            case AssistantMessage():
                self.history.append(HistoryItem(event))
                self.steps = event.step
                self.calls.clear()
            case ToolResult() if (step := self._last_step()) and any(c["call"] == event.call for c in step.calls):
                step.answer(event)
            case FilesSeen():
                for path, digest in event.hashes.items():
                    self.seen.pop(path, None)
                    self.seen |= {path: digest} if digest else {}
            case PromptSet():
                self.prompt_tokens = estimate_tokens(event.system + json.dumps(event.tools, ensure_ascii=False))
                self.cache_broken_by = event
            case Usage(purpose="step"):
                self.cache_broken_by = None
            case Compacted():
                self._reset()
                for carried in event.carried:
                    self.apply(from_json(carried))
                self.steps, self.cache_broken_by = event.steps, replace(event, carried=[])
        if event.keep == "latest":
            self._latest[event.type, event.slot] = event

    def carry(self, history: list[HistoryItem]) -> list[dict[str, Any]]:
        """Return events that rebuild this state with another history, for a compaction between two steps."""
        events = [*self._latest.values(), OptionsChanged(changes=self.chosen)]
        events.append(FilesSeen(hashes=dict(list(self.seen.items())[-_FILES_CARRIED:])))
        events += [event for entry in history for event in entry.events]
        if self.turn and self.options:
            events.append(replace(self.turn, options=dict(vars(self.options))))
        return [event.to_json() for event in events]

    def _last_step(self) -> HistoryItem | None:
        return next((entry for entry in reversed(self.history) if isinstance(entry.message, AssistantMessage)), None)
