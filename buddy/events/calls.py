"""The life of a tool call: asked for, perhaps approved, started, finished."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

from buddy.events.base import Event

ErrorKind = Literal["bad_arguments", "not_found", "denied", "timeout", "cancelled", "interrupted", "failed"]
Decision = Literal["approved", "rejected", "expired", "superseded"]

QUESTION_SUFFIX = "/question"
"""Follows a call's id, as the `call` of a question that its tool puts."""
_INNER = "#script-"


def inner_call(outer: str, number: int) -> str:
    """Return the id of a call that a script makes."""
    return f"{outer}{_INNER}{number}"


def outer_call(call: str) -> str:
    """Return the id of the script that made this call, or ""."""
    return call.rpartition(_INNER)[0]


@dataclass(kw_only=True)
class ToolCall(Event, type="tool/call"):
    call: str
    name: str
    arguments: dict[str, Any]
    title: str = ""
    """What the call is about: a path, a pattern, a command."""


@dataclass(kw_only=True)
class ToolStart(Event, type="tool/start"):
    """Committed before the tool's body runs. After a crash, a call with this and no result has an unknown outcome."""

    call: str


@dataclass(kw_only=True)
class ToolOutput(Event, type="tool/output", keep="bus"):
    call: str
    text: str


@dataclass(kw_only=True)
class ToolResult(Event, type="tool/result"):
    call: str
    name: str
    content: str
    error: ErrorKind | None = None
    duration_ms: int = 0
    diff: str = ""
    details: dict[str, Any] = field(default_factory=dict)
    """Facts for traces and front ends; the model does not see them."""
    images: list[str] = field(default_factory=list)
    """`data:` URLs of pictures that go with the content."""


@dataclass(kw_only=True)
class FilesSeen(Event, type="files/seen"):
    """The model now knows these files: a hash of the content by resolved path, or "" to forget one."""

    hashes: dict[str, str]


@dataclass(kw_only=True)
class ApprovalAsked(Event, type="approval/asked"):
    """All that a dialog shows. A child session's is logged again in its root."""

    approval: str
    call: str
    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    risk: str = ""
    """A tool's risk, or "question" when no tool is involved, as for a budget."""
    in_words: bool = False
    """The user answers with text, which is the decision's `reason`."""
    choices: list[str] = field(default_factory=list)
    """Answers that are offered for a question in words. The user may give another."""
    title: str = ""
    reason: str = ""
    command: str = ""
    """If set, the user may edit it."""
    folder: str = ""
    diff: str = ""
    details: list[str] = field(default_factory=list)
    undo: str = ""
    """A sentence on whether undo covers the call."""
    rules: list[str] = field(default_factory=list)
    """What "always" would save; empty if it is not on offer."""
    offers_auto: bool = False
    """The user may switch the session to `auto` and approve, and the call then runs in the sandbox."""
    fingerprint: str = ""
    """A hash of the arguments and of the state of the targets: the decision holds only while it does."""
    expires: float = 0.0


@dataclass(kw_only=True)
class PasswordAsked(ApprovalAsked, keep="bus"):
    """It waits among a session's approvals, but only in memory. Neither it nor its answer is logged or announced."""


@dataclass(kw_only=True)
class ApprovalDecided(Event, type="approval/decided"):
    approval: str
    call: str = ""
    decision: Decision
    operator: str = ""
    reason: str = ""
    """The user's words for the model, or their answer to a question."""
    always: bool = False
    edited: dict[str, Any] | None = None
    """Arguments that the user put in place of the model's. They need a decision of their own."""


class Task(TypedDict):
    text: str
    status: Literal["pending", "active", "done"]


@dataclass(kw_only=True)
class TasksSet(Event, type="todo/set", keep="latest"):
    items: list[Task]
