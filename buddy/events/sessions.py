"""Turns, and what happens to a session as a whole."""

from dataclasses import dataclass, field
from typing import Any, Literal

from buddy.events.base import Event
from buddy.text.file_changes import FileGroup

EndReason = Literal["done", "failed", "cancelled", "limit"]
Status = Literal["idle", "working", "waiting", "failed", "stopped"]


@dataclass(kw_only=True)
class TurnStart(Event, type="turn/start"):
    driver: str = "chat"
    """Which plugin runs the turn."""
    input: dict[str, Any] = field(default_factory=dict)
    """What a driver other than the chat needs in order to start, or to go on after a restart."""
    options: dict[str, Any] = field(default_factory=dict)
    composition: dict[str, Any] = field(default_factory=dict)


@dataclass(kw_only=True)
class TurnEnd(Event, type="turn/end"):
    reason: EndReason
    text: str = ""
    """The answer."""
    message: str = ""
    """Why it stopped early, and what to do."""
    cost: float | None = None
    """Null if any price is unknown or the currencies differ."""
    currency: str | None = None
    costs: dict[str, float] = field(default_factory=dict)
    duration_ms: int = 0
    changes: dict[str, FileGroup] = field(default_factory=dict)
    """The files that undo saw the turn change, under `made`, `changed`, `moved` and `removed`."""


@dataclass(kw_only=True)
class OptionsChanged(Event, type="session/options"):
    """The user changed the mode, the model or the like, from here on."""

    changes: dict[str, Any]


@dataclass(kw_only=True)
class ChildStarted(Event, type="session/child"):
    call: str
    child: str
    title: str = ""


@dataclass(kw_only=True)
class Branched(Event, type="session/branched"):
    """The head moved here: back within the session, or over from another one."""

    how: Literal["rewind", "fork"]
    source: str = ""


@dataclass(kw_only=True)
class Notice(Event, type="session/notice"):
    """A line for the user that the model does not see. With no session, it concerns the process."""

    text: str
    level: Literal["info", "warning", "error"] = "info"


@dataclass(kw_only=True)
class StatusChanged(Event, type="session/status", keep="bus"):
    """The session's status, title, options, queue or pending approvals changed: read them from the session."""

    status: Status
