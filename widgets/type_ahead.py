"""Keys go where they would have gone if typed slowly, and text that arrives in one burst stays text.

Textual addresses a key to the focused widget without waiting for the key before it, which may yet move the focus. It
also cannot tell typing from an input method's phrase, or from a paste that a Windows console sends without brackets."""

import asyncio
import contextlib
import re
import unicodedata
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Iterator
from functools import partial
from typing import Any, Protocol, cast

from textual import events
from textual.app import App
from textual.dom import DOMNode
from textual.widget import Widget
from textual.widgets import Input, TextArea
from textual.worker import Worker, WorkType

BURST_SECONDS = 0.05
"""Keys that follow each other this closely are one burst."""
_LONE_ENTER_SECONDS = 0.008  # sending waits this long, in case a paste starts with an empty line
_HANDLING_SECONDS = 5
_CHECKS, _SECONDS_BETWEEN = 200, 0.005

_BREAKS = {"enter": "\r", "tab": "\t", "ctrl+j": "\n"}


class Burst(events.Paste):
    """Keys that turned out to be a paste. `echoed` is its start, which had been typed into the field by then."""

    def __init__(self, text: str, echoed: str) -> None:
        super().__init__(text.replace("\r\n", "\n").replace("\r", "\n"))
        self.echoed = echoed


Burst.handler_name = events.Paste.handler_name  # Textual names a handler after the class


def typed_by(key: events.Key) -> str:
    """Return the character that a key writes, if any. To Python, a full-width space or a joiner is not printable."""
    character = key.character or ""
    is_text = key.is_printable or (len(character) == 1 and unicodedata.category(character) in ("Zs", "Cf"))
    return character if is_text and "+" not in key.key.removeprefix("shift+") else ""


def _text_of(event: events.Event) -> str:
    return (_BREAKS.get(event.key) or typed_by(event)) if isinstance(event, events.Key) else ""


class Keyboard:
    """Delivers keys and pastes one at a time. A screen that one key answers sets `ANSWERED_BY_A_KEY`."""

    def __init__(self, app: App[Any], deliver: Callable[[events.Event], Awaitable[None]]) -> None:
        self._app, self._deliver = app, deliver
        self._waiting: deque[events.Event] = deque()
        self._echoed, self._echoed_at = "", 0.0
        self._holds = 0
        self.busy = False

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Keep keys back for the length of the block."""
        self._holds += 1
        try:
            yield
        finally:
            self._holds -= 1

    def put(self, event: events.Key | events.Paste) -> None:
        self._waiting.append(event)
        if not self.busy:
            self.busy = True
            work: WorkType[None] = partial(self._work_off)  # made late, since a worker may be cancelled unstarted
            self._app.run_worker(work, description="")

    async def _work_off(self) -> None:
        while self._waiting:
            if self._holds:
                await asyncio.sleep(_SECONDS_BETWEEN)
                continue
            for event in await self._next():
                await self._hand_over(event)
        self.busy = False

    async def _next(self) -> list[events.Event]:
        """Return the next events to deliver.

        In a field, letters show at once, and only Enter and Tab wait to see what follows them."""
        first = self._waiting.popleft()
        text = _text_of(first)
        echoed = self._echoed if first.time - self._echoed_at < BURST_SECONDS else ""
        self._echoed = ""
        if text and getattr(self._app.screen, "ANSWERED_BY_A_KEY", False):
            keys = await self._burst_from(first, BURST_SECONDS)
            text = "".join(map(_text_of, keys))
            return [Burst(text, echoed)] if keys[1:] and text.strip() else keys
        if not (text and isinstance(self._app.focused, TextArea | Input)):
            return [first]
        if text not in "\r\t":
            self._echoed, self._echoed_at = echoed + text, first.time
            return [first]
        keys = await self._burst_from(first, BURST_SECONDS if echoed else _LONE_ENTER_SECONDS)
        text = "".join(map(_text_of, keys))
        has_lines_or_cells = re.search(r"[\r\t]", (echoed + text).strip())
        return [Burst(text, echoed)] if has_lines_or_cells else keys

    async def _burst_from(self, first: events.Event, patience: float) -> list[events.Event]:
        """Collect the keys that arrived together with this one.

        A key's time is when it was read, so keys that only queued up behind a busy screen are no burst."""
        keys = [first]
        while True:
            if not self._waiting:
                await asyncio.sleep(BURST_SECONDS if keys[1:] else patience)
            following = self._waiting[0] if self._waiting else None
            if not (following and _text_of(following) and following.time - keys[-1].time < BURST_SECONDS):
                return keys
            keys.append(self._waiting.popleft())

    async def _hand_over(self, event: events.Event) -> None:
        screen = self._app.screen
        target = self._app.focused or screen
        await self._deliver(event)
        if isinstance(target, TextArea) and isinstance(event, events.Key) and typed_by(event):
            return  # it goes no further and moves no focus, so typing need not wait
        # Twice, since a binding runs in the app, and what it posts travels up the same path.
        await _caught_up(target.ancestors_with_self * 2)
        if self._app.screen is not screen:
            await _caught_up([self._app.screen])  # which then has its focus


async def _caught_up(nodes: Iterable[DOMNode]) -> None:
    """Wait until each in turn has handled the messages that it has now."""
    with contextlib.suppress(TimeoutError):  # a stuck widget must not take the keyboard with it
        async with asyncio.timeout(_HANDLING_SECONDS):
            for node in nodes:
                reached = asyncio.Event()
                if node.call_later(reached.set):
                    await reached.wait()


class _HasKeyboard(Protocol):
    keyboard: Keyboard


async def hold_keys(reached: Widget, worker: Worker[None]) -> None:
    """Await it after a key or a click: the next key then waits, briefly, for `worker` to end or open its dialog."""
    app = reached.app
    with cast(_HasKeyboard, app).keyboard.held():
        for _ in range(_CHECKS):
            if worker.is_finished or (app.screen is not reached.screen and app.focused):
                return
            await asyncio.sleep(_SECONDS_BETWEEN)
