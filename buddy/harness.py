"""Buddy from Python."""

import asyncio
import atexit
import contextlib
import functools
import inspect
import json
import os
import threading
import warnings
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from buddy.common.errors import BuddyError, UsageError, did_you_mean
from buddy.config.home import Home
from buddy.config.workspace_config import Composition
from buddy.events.base import Event
from buddy.events.calls import ApprovalDecided, Decision
from buddy.events.sessions import Notice, StatusChanged
from buddy.safety.trust import locate
from buddy.service.client import Client
from buddy.service.sessions import SessionService
from buddy.text.i18n import tr
from buddy.toolkit.functions import MARK, tool_from
from buddy.toolkit.options import MODES, Mode
from buddy.toolkit.tool import Risk
from buddy.workflow.graph import Workflow

T = TypeVar("T")


class StreamEvent(dict[str, Any]):
    """An event as `--json` prints it. Its fields are attributes too."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """How a turn ended. One that failed raises BuddyError instead."""

    text: str
    status: Literal["done", "waiting", "limit", "cancelled"]
    session: str
    message: str = ""
    """Why it stopped early."""
    cost: float | None = None
    currency: str | None = None
    approval: StreamEvent | None = None
    """The `approval/asked` event that a "waiting" turn is parked on."""


class Harness:
    """One session, which successive runs continue. The arguments mean what the flags of the same names do; `patch`
    is a settings file as a dict, and `resume` the id of a stored session.

    The work runs on a thread of its own, so the blocking methods work inside a running loop, such as a notebook's.
    Runs that overlap take turns."""

    def __init__(
        self,
        system_prompt: str | None = None,
        *,
        workspace: str | os.PathLike[str] = ".",
        mode: Mode | None = None,
        allow: Sequence[str] = (),
        on_ask: Literal["park", "deny"] = "park",
        model: str | None = None,
        max_steps: int | None = None,
        max_cost: float | None = None,
        timeout: float | None = None,
        profile: str = "default",
        patch: Mapping[str, Any] | None = None,
        trust: bool = False,
        resume: str | None = None,
    ) -> None:
        options = _run_options(
            system_prompt=system_prompt,
            mode=mode,
            allow=[allow] if isinstance(allow, str) else list(allow),
            on_ask=on_ask,
            model=model,
            max_steps=max_steps,
            max_cost=max_cost,
            timeout=timeout,
        )
        composition = Composition(profile, (), _as_settings(patch or {}))
        config = locate(Path(workspace).expanduser(), Home.find(), composition, trust=trust)
        self._service = SessionService(config, options, client=Client("python"))
        self._one_at_a_time, self._closing = asyncio.Lock(), False
        self._callers_loop: asyncio.AbstractEventLoop | None = None
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="buddy", daemon=True)
        self._thread.start()
        atexit.register(self.close)
        try:
            self._session = self._wait_for(self._open(resume))
        except BaseException:
            self.close()
            raise

    def register_tool(
        self,
        name: str,
        function: Callable[..., Any],
        description: str | None = None,
        schema: dict[str, Any] | None = None,
        *,
        risk: Risk | None = None,
    ) -> None:
        """Offer a function, sync or async. With no `schema` one is read from its type hints; with no `risk` it runs
        unasked. Raises BuddyError if the name is taken or the schema does not fit."""
        given = {"name": name, "description": description, "parameters": schema, "risk": risk}
        details = getattr(function, MARK, {}) | {key: value for key, value in given.items() if value is not None}
        tool = replace(tool_from(self._on_callers_loop(function), **details), unasked="risk" not in details)

        async def add() -> None:
            self._service.workspaces.add_tool(self._session, tool)

        self._wait_for(add())

    def run(self, text: str, *, workflow: Workflow | None = None) -> Outcome:
        """Run one turn: a chat, or a workflow with `text` as its input."""
        return self._block_on(self._turn(text, workflow))

    async def arun(self, text: str, *, workflow: Workflow | None = None) -> Outcome:
        """Run one turn from async code. Cancelling it stops the turn."""
        self._callers_loop = asyncio.get_running_loop()
        return await asyncio.wrap_future(self._submit(self._turn(text, workflow)))

    async def stream(self, text: str, *, workflow: Workflow | None = None) -> AsyncIterator[StreamEvent]:
        """Run one turn, giving its events as they happen. A failure is its `turn/end`. Leaving early cancels it."""
        loop = self._callers_loop = asyncio.get_running_loop()
        events: asyncio.Queue[StreamEvent | None] = asyncio.Queue()

        def hear(event: Event) -> None:
            if event.session == self._session and not isinstance(event, StatusChanged):
                loop.call_soon_threadsafe(events.put_nowait, StreamEvent(event.to_json()))

        async def watched() -> None:
            async with self._working():
                forget = self._service.listen(hear, snapshots=False)
                try:
                    await self._start(text, workflow)
                    await self._service.wait(self._session)
                finally:
                    forget()

        turn = asyncio.wrap_future(self._submit(watched()))
        turn.add_done_callback(lambda _: events.put_nowait(None))
        try:
            while (event := await events.get()) is not None:
                yield event
            await turn
        finally:
            turn.cancel()

    def approve(self, answer: str = "") -> Outcome:
        """Allow what the last outcome is waiting on, or answer a workflow's question, and go on with the turn."""
        return self._block_on(self._decide("approved", answer))

    def reject(self, reason: str = "") -> Outcome:
        """Refuse what the last outcome is waiting on, telling the model why, and go on with the turn."""
        return self._block_on(self._decide("rejected", reason))

    def close(self) -> None:
        """Stop all work and let go of the session. This also happens at exit, and on leaving a `with` block."""
        if self._loop.is_closed():
            return
        closing = self._submit(self._shut_down())
        atexit.unregister(self.close)
        try:
            closing.result()
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        if self._loop.is_closed():
            refusal = tr("This Harness is closed. Make a new one.")
        elif threading.current_thread() is self._thread:
            refusal = tr("A tool cannot wait for the Harness that runs it. Use another Harness.")
        else:
            return asyncio.run_coroutine_threadsafe(work, self._loop)
        work.close()
        raise BuddyError(refusal)

    def _block_on(self, work: Coroutine[Any, Any, T]) -> T:
        with contextlib.suppress(RuntimeError):
            if asyncio.get_running_loop() is self._callers_loop:  # it is about to stand still
                self._callers_loop = None
        return self._wait_for(work)

    def _wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        future = self._submit(work)
        try:
            return future.result()
        finally:
            future.cancel()  # so that Ctrl+C stops the turn

    def _on_callers_loop(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Wrap a tool so that it runs on the caller's event loop.

        An async tool may use connections that belong to the loop which awaits `arun`, so it runs there."""
        if not inspect.iscoroutinefunction(function):
            return function

        @functools.wraps(function)
        async def relay(**arguments: Any) -> Any:
            loop = self._callers_loop if self._callers_loop and self._callers_loop.is_running() else self._loop
            return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(function(**arguments), loop))

        return relay

    async def _open(self, resume: str | None) -> str:
        def warn(event: Event) -> None:
            if isinstance(event, Notice) and event.level != "info":
                warnings.warn(event.text, RuntimeWarning, stacklevel=1)

        service = await self._service.__aenter__()
        service.listen(warn, snapshots=False)
        return await service.open(resume) if resume else await service.new()

    async def _shut_down(self) -> None:
        self._closing = True
        await self._service.__aexit__()
        async with self._one_at_a_time:
            pass  # each run that was under way, or in line, has had its answer

    async def _start(self, text: str, workflow: Workflow | None) -> None:
        if workflow is None:
            if not text.strip():
                raise UsageError(tr("The message is empty. Say what you want done."))
            await self._service.send(self._session, text)
        else:
            await self._service.workflows.start_from_program(self._session, workflow, text)

    async def _turn(self, text: str, workflow: Workflow | None) -> Outcome:
        async with self._working():
            await self._start(text, workflow)
            return await self._outcome()

    async def _decide(self, decision: Decision, reason: str) -> Outcome:
        async with self._working():
            if (waiting := await self._waiting_on()) is None:
                raise BuddyError(tr("Nothing waits for approval."))
            decided = ApprovalDecided(approval=waiting.approval, decision=decision, reason=reason)
            await self._service.decide(self._session, decided)
            self._service.resume(self._session)
            return await self._outcome()

    @contextlib.asynccontextmanager
    async def _working(self) -> AsyncIterator[None]:
        async with self._one_at_a_time:
            if self._closing:
                raise BuddyError(tr("This Harness is closed. Make a new one."))
            try:
                yield
            except asyncio.CancelledError:
                if self._service.is_open(self._session):
                    await self._service.cancel(self._session)
                raise

    async def _waiting_on(self) -> StreamEvent | None:
        pending = await self._service.records.pending(self._session)
        return StreamEvent(pending[0].asked.to_json()) if pending else None

    async def _outcome(self) -> Outcome:
        session, end = self._session, await self._service.wait(self._session)
        if end is None:
            if (approval := await self._waiting_on()) is None:
                raise BuddyError(tr("The turn stopped before its end. Run it again."))
            message = tr("A call waits for approval.")
            return Outcome(text="", status="waiting", session=session, message=message, approval=approval)
        if end.reason == "failed":
            raise BuddyError(end.message)
        return Outcome(
            text=end.text, status=end.reason, session=session, message=end.message, cost=end.cost, currency=end.currency
        )


def _run_options(**given: Any) -> dict[str, Any]:
    options = {name: value for name, value in given.items() if value is not None}
    for name, choices in (("mode", MODES), ("on_ask", ("park", "deny"))):
        if (value := options.get(name, choices[0])) not in choices:
            raise UsageError(
                tr("{name} cannot be {value!r}.", name=name, value=value) + did_you_mean(str(value), choices)
            )
    for name in ("max_steps", "max_cost", "timeout"):
        if not (isinstance(value := options.get(name, 1), int | float) and value > 0):
            raise UsageError(tr("{name} must be a number above 0.", name=name))
    return options


def _as_settings(patch: Mapping[str, Any]) -> dict[str, Any]:
    """Return a copy in plain JSON, since each turn logs it. Paths become text."""
    try:
        settings: dict[str, Any] = json.loads(json.dumps(dict(patch), default=os.fspath))
    except (TypeError, ValueError):
        raise UsageError(tr("patch is a dict that holds only what a settings file can.")) from None
    return settings
