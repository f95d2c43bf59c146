"""The rights and limits that a turn runs under."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

Mode = Literal["plan", "careful", "default", "auto", "full"]

MODES: tuple[Mode, ...] = get_args(Mode)
"""From the strictest to the loosest."""
THINKING_LEVELS = ("on", "off", "minimal", "low", "medium", "high", "max")


def inherited_mode(earlier: Mode | None, starting: Mode) -> Mode:
    """Return the mode in which a session goes on. It keeps `plan` or `careful`, while rights are given afresh."""
    return min(earlier, starting, key=MODES.index) if earlier == "plan" or earlier == "careful" else starting


@dataclass(frozen=True)
class RunOptions:
    """Logged at the start of each turn, so that a parked one goes on under the same."""

    mode: Mode | None = None
    """None until a session fills in the starting mode from the settings."""
    allow: Sequence[str] = ()
    on_ask: Literal["park", "deny"] = "park"
    model: str | None = None
    thinking: str | None = None
    temperature: float | None = None
    max_steps: int = 200
    max_cost: float | None = None
    timeout: float | None = None
    system_prompt: str | None = None
    """Takes the place of Buddy's own; plugins' sections still follow it."""
    tools: Sequence[str] | None = None
    """The only tools on offer; None means all."""
    timezone: str | None = None
    """The IANA zone in which the model is told the date; None means this computer's."""
    queued: bool = False
    """A worker does the turn, so a question can wait for its answer though nobody is there."""
    request: str | None = None
    """Names the queued request that the turn answers, in a session that takes many."""

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "RunOptions":
        return cls(**{name: value for name, value in data.items() if name in cls.__dataclass_fields__})
