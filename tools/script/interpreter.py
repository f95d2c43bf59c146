"""Monty, a Python with no files or network, in a process of its own. Only this module knows the library."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

if TYPE_CHECKING:
    from pydantic_monty import AsyncFunctionSnapshot, AsyncMontySession, AsyncSnapshot

_NOT_THE_SCRIPT = ("<python-input-0>", "<string>")
"""What frames call the prelude, and a text given to `eval`."""
_MOST_PAUSES = 10**9
"""Monty counts every look-up of a name as a call, so the caller keeps the real limit."""


@dataclass(frozen=True)
class Limits:
    seconds: float
    megabytes: int
    calls: int


@dataclass(frozen=True)
class Request:
    """The script has called one of the functions on offer, and waits."""

    name: str
    positional: tuple[Any, ...]
    named: dict[str, Any]


@dataclass(frozen=True)
class Finished:
    value: Any


class ScriptFailed(Exception):
    def __init__(self, message: str, lines: Collection[int] = ()) -> None:
        super().__init__(message)
        self.lines = list(dict.fromkeys(lines))
        """From the outermost frame to the one that raised."""


class Interpreter:
    """Runs one script. Each step gives its next request or its end, or raises ScriptFailed."""

    def __init__(self, session: "AsyncMontySession", functions: Collection[str], show: Callable[[str], None]) -> None:
        self._session, self._functions, self._show = session, functions, show
        self._waiting: AsyncFunctionSnapshot

    async def start(self, code: str, prelude: str = "") -> Request | Finished:
        """Start a script. The prelude only defines things for the code. Its lines are left out of errors."""
        await self._run(self._session.feed_start(prelude))
        return await self._run(self._session.feed_start(code, print_callback=self._print))

    async def restore(self, state: bytes) -> Request | Finished:
        return await self._run(self._session.load_snapshot(state, print_callback=self._print))

    async def answer(self, value: object) -> Request | Finished:
        """Resume the script with a call's value. An exception is raised in the script."""
        if isinstance(value, Exception):
            return await self._run(self._waiting.resume({"exception": value}))
        return await self._run(self._waiting.resume({"return_value": value}))

    async def save(self) -> bytes:
        """Return the whole state of a script that waits for an answer."""
        return await asyncio.to_thread(self._waiting.dump)

    def _print(self, stream: str, text: str) -> None:
        self._show(text)

    async def _run(self, step: "Awaitable[AsyncSnapshot]") -> Request | Finished:
        import pydantic_monty as monty

        try:
            while not isinstance(pause := await step, monty.MontyComplete):
                if isinstance(pause, monty.AsyncFunctionSnapshot) and self._is_offered(pause):
                    self._waiting = pause
                    return Request(pause.function_name, pause.args, pause.kwargs)
                if isinstance(pause, monty.AsyncNameLookupSnapshot) and pause.variable_name in self._functions:
                    step = pause.resume(value=_stand_in(pause.variable_name))
                elif isinstance(pause, monty.AsyncFunctionSnapshot) and pause.function_name == "system.sleep":
                    await asyncio.sleep(pause.args[0])  # Monty has already counted it against the limit
                    step = pause.resume({"return_value": None})
                else:  # with no mounts and no handler, this refuses whatever is asked
                    step = pause.resume_auto()
            return Finished(pause.output)
        except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
            if isinstance(leaving := error.exception(), SystemExit) and str(leaving) in ("", "0", "None"):
                return Finished(None)
            lines = [frame.line for frame in error.traceback() if frame.filename not in _NOT_THE_SCRIPT]
            raise ScriptFailed(error.display("type-msg"), lines) from None
        except monty.MontyCrashedError as error:
            reason = "TimeoutError: time limit exceeded" if error.timed_out else f"The interpreter crashed: {error}"
            raise ScriptFailed(reason) from None
        except monty.MontyError as error:
            raise ScriptFailed(str(error)) from None

    def _is_offered(self, pause: "AsyncFunctionSnapshot") -> bool:
        return not pause.is_os_function and pause.function_name in self._functions


@contextlib.asynccontextmanager
async def interpreter(
    limits: Limits, functions: Collection[str], show: Callable[[str], None], timezone: str | None
) -> AsyncIterator[Interpreter]:
    """Start an interpreter whose clock is in `timezone`, or else this computer's. Its process ends with the block."""
    from pydantic_monty import AsyncMonty

    now = datetime.now(ZoneInfo(timezone)) if timezone else datetime.now().astimezone()
    offset = int((now.utcoffset() or timedelta()).total_seconds())
    async with (
        AsyncMonty(min_processes=0, max_processes=1) as pool,
        pool.checkout(
            limits={
                "max_feed_duration_secs": limits.seconds,
                "max_total_sleep_secs": limits.seconds,
                "max_memory": limits.megabytes * 1_000_000,
                "max_suspensions": _MOST_PAUSES,
            },
            os_policy={"timezone": {"offset_seconds": offset}, "sleep_system_max": float("inf")},
            print_flush_interval=0.05,
        ) as session,
    ):
        yield Interpreter(session, functions, show)


def _stand_in(name: str) -> Callable[[], None]:
    """Return a stand-in for a function that the script passes around.

    A call to it comes back as a request of this name."""

    def function() -> None: ...

    function.__name__ = name
    return function
