"""What a tool is, and what it is handed."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any, Generic, Literal, Protocol, TypeVar

from buddy.events.base import Event
from buddy.events.calls import ErrorKind, FilesSeen, ToolCall, ToolOutput
from buddy.host.base import Host, PathSet, Process, Spawn
from buddy.kernel.keys import Registry
from buddy.model.base import Model
from buddy.text.secrets import redact
from buddy.toolkit.options import RunOptions
from buddy.toolkit.progress import CallProgress
from buddy.toolkit.schema import schema_of

A = TypeVar("A")
E = TypeVar("E", bound=Event)

Risk = Literal["read", "write", "delete", "execute", "effect"]


class ToolError(Exception):
    """Ends a call with a short result that the model can act on."""

    def __init__(self, message: str, kind: ErrorKind = "failed") -> None:
        super().__init__(message)
        self.kind = kind


@dataclass
class Result:
    content: str
    error: ErrorKind | None = None
    diff: str = ""
    details: dict[str, Any] = field(default_factory=dict)
    images: list[str] = field(default_factory=list)
    """`data:` URLs of pictures, for a model that sees."""


@dataclass
class Preview:
    """What a call would do, in terms that policy, undo and any front end understand. Paths are resolved."""

    title: str = ""
    risk: Risk | None = None
    """Set when this call's risk is not the tool's usual one."""
    command: str = ""
    """A line for the host's shell, taken from the `command` argument."""
    folder: str = ""
    diff: str = ""
    details: list[str] = field(default_factory=list)
    reads: list[PurePath] = field(default_factory=list)
    """Policy judges each. If the call also changes files, the deny rules of `read_file` hold for these too."""
    writes: list[PurePath] = field(default_factory=list)
    deletes: list[PurePath] = field(default_factory=list)
    moves: list[tuple[PurePath, PurePath]] = field(default_factory=list)
    renames: list[PurePath] = field(default_factory=list)
    """The sources and targets that a command gives to `mv`, so that undo can rename back what it does not watch."""
    subject: str = ""
    """What a rule's pattern is matched against when there is no command or path, such as a site."""
    unconfined: bool = False
    """The call cannot run in the sandbox, or asks not to."""
    undo: str = ""
    """A sentence on whether undo covers the call, filled in before a question."""
    question: str = ""
    """Why the user must be asked even where the mode would not ask, such as what a write would lose. Only `full`
    mode and an allow rule go ahead without the question."""
    confirmation: str = ""
    """Why the user must be asked in every mode and under any rule: the call reaches other people, and for good."""
    exports: bool = False
    """What it reads leaves the workspace, so a secret file and one that `read_file` may not read are refused."""

    @property
    def changes(self) -> list[PurePath]:
        """The paths that the call would write, delete or move."""
        return [*self.writes, *self.deletes, *(path for move in self.moves for path in move)]


class Caller(Protocol):
    """The session, as far as the pipeline and tools need it."""

    id: str
    holds: set[str]
    """Labels of what closing the session would end, such as jobs. A root and its children share one set."""

    @property
    def root(self) -> "Caller": ...
    @property
    def attended(self) -> bool:
        """Whether someone is there to answer a question."""

    @property
    def can_ask_password(self) -> bool: ...
    @property
    def model(self) -> Model: ...
    @property
    def options(self) -> RunOptions: ...
    @property
    def seen(self) -> Mapping[str, str]:
        """Hashes of the files that the model has read; stage FilesSeen to change them."""

    def progress_of(self, call: str) -> CallProgress: ...

    async def record(self, event: E) -> E:
        """Commit an event to the log, then announce it."""

    def stage(self, event: ToolCall | FilesSeen) -> None:
        """Apply an event now, and commit and announce it with the next one that is recorded."""

    def emit(self, event: Event) -> None:
        """Announce an event without logging it."""

    async def notify(self, text: str) -> None:
        """Tell the model something before its next step."""

    async def wait_for_decision(self, approval: str) -> None:
        """Return once the approval is no longer pending, or raise Parked if there is nobody to ask."""

    async def ask_password(self, call: str, prompt: str) -> str | None:
        """Ask the user in a masked field, and record nothing. Return None if they decline."""


@dataclass
class Call:
    id: str
    """Stable across restarts, so it serves as an idempotency key."""
    name: str
    arguments: dict[str, Any]
    """A `tools/pre-execute` hook may change these; policy judges the outcome."""
    session: Caller
    host: Host
    risk: Risk = "effect"
    preview: Preview = field(default_factory=Preview)
    by_user: bool = False
    """The user typed it, as with `!`, so only deny rules stand in its way. In `auto` it is still confined,
    unless it asks not to be."""
    by_program: bool = False
    """A workflow's tool step or a plugin made the call, and not the model."""
    confined: bool = False
    """Policy's order: any process of this call must be spawned confined."""
    hidden: Sequence[PathSet] = ()
    """Policy's order: the denied paths, which a confined process must not see."""
    shown: str = ""
    """The end of what was shown: all that the model gets if the call is cancelled."""
    deadline: asyncio.Timeout | None = field(default=None, repr=False)
    """The tool's time limit, while it runs."""

    @contextlib.contextmanager
    def untimed(self) -> Iterator[None]:
        """Stop the clock of the tool's time limit, as while the user is being asked."""
        if self.deadline is None or (due := self.deadline.when()) is None:
            yield
            return
        now = asyncio.get_running_loop().time
        left = due - now()
        self.deadline.reschedule(None)
        try:
            yield
        finally:
            self.deadline.reschedule(now() + left)

    async def spawn(self, spawn: Spawn) -> Process:
        """Start a process on the host, as policy has ordered."""
        ordered = replace(spawn, confined=self.confined, hidden=self.hidden, network=self.session.root.id)
        return await self.host.spawn(ordered)

    def show(self, text: str) -> None:
        """Stream output to the front end while the call runs."""
        self.shown = (self.shown + text)[-4000:]
        self.session.emit(ToolOutput(call=self.id, text=redact(text)))


@dataclass(frozen=True)
class Tool(Generic[A]):
    name: str
    description: str
    parameters: type[A] | dict[str, Any]
    """An `Arguments` model, which `run` gets an instance of; or a JSON schema, and `run` gets a dict."""
    run: Callable[[Call, A], Awaitable[str | Result]]
    risk: Risk = "effect"
    preview: Callable[[Call, A], Awaitable[Preview]] | None = None
    """Changes nothing. It may raise ToolError, to spare the user a question about a call that cannot work."""
    timeout: float | None = 120
    """None for a tool that keeps its own time."""
    idempotent: bool = False
    """Safe to run again with the same `Call.id` after a crash. Reads always are."""
    unasked: bool = False
    """Runs without a question in any mode but plan. Deny rules still hold."""
    offered: Callable[[Caller], bool] | None = None
    """Whether a session has any use for the tool just now. Asked every step; a change costs the provider's cache."""
    listed: Callable[[Caller], bool] | None = None
    """Whether a session's requests name the tool. One that is offered can be called either way."""
    takes_paths: bool = False
    """It takes `paths` as well as `path`. A user's hook then gets one call for each."""

    @cached_property
    def schema(self) -> dict[str, Any]:
        return schema_of(self.parameters)

    @cached_property
    def declaration(self) -> dict[str, Any]:
        """The tool as a request lists it."""
        function = {"name": self.name, "description": self.description, "parameters": self.schema}
        return {"type": "function", "function": function}


TOOLS = Registry[Tool[Any]]("tools")
