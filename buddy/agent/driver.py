"""What a driver is, and what it is handed."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol, TypeVar

from buddy.agent.draft import Draft
from buddy.agent.state import SessionState
from buddy.events.base import Event
from buddy.events.calls import ToolResult
from buddy.events.conversation import UserMessage
from buddy.events.sessions import TurnEnd
from buddy.kernel.keys import Registry, Service
from buddy.model.base import Model
from buddy.store.base import SessionInfo, Store
from buddy.store.spending import Spending
from buddy.toolkit.pipeline import Wanted
from buddy.toolkit.tool import Caller, Tool

T = TypeVar("T")


class DrivenSession(Caller, Protocol):
    """The session, as far as a driver needs it. Starting, ending and cancelling its turn are left out."""

    info: SessionInfo
    store: Store
    state: SessionState
    turn_spent: Spending
    draft: Draft | None
    queue: list[UserMessage]

    @property
    def model(self) -> Model: ...
    @property
    def tools(self) -> Mapping[str, Tool[Any]]:
        """Those on offer just now, by name."""

    def get(self, service: Service[T]) -> T: ...
    def items(self, registry: Registry[T]) -> Mapping[str, T]: ...
    def step(self) -> AbstractAsyncContextManager[None]:
        """Hold this while asking the model or running calls, so that plugins change only in between."""

    async def run_hooks(self, topic: str, *arguments: object) -> None: ...
    async def run_calls(self, wanted: Sequence[Wanted]) -> list[ToolResult]: ...
    async def call(self, call: str, name: str, arguments: dict[str, Any], *, by_user: bool = False) -> ToolResult: ...
    async def delegate(self, key: str, task: str, *, title: str = "", **options: Any) -> TurnEnd: ...
    async def remind(self, topic: str, text: str) -> None: ...
    async def log_queued(self) -> None: ...
    async def record_all(self, *events: Event) -> None: ...
    async def record_if_new(self, event: Event) -> None: ...


Driver = Callable[[DrivenSession], Awaitable[str]]
"""Runs `session.state.turn` from wherever the log left it, and returns its answer."""

DRIVERS = Registry[Driver]("drivers")

COMPACT = Service[Callable[[DrivenSession, str], Awaitable[None]]]("compact")
"""Between two steps, summarises the older ones, dwelling on the given focus."""
