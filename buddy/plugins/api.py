"""The `ctx` that a user's plugin gets: the promised part of the kernel's, safe to use from a sync function's thread."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from buddy.agent import hooks
from buddy.agent.command import COMMANDS, Command
from buddy.agent.driver import DRIVERS, DrivenSession
from buddy.agent.loop import PROMPT_SECTIONS
from buddy.agent.session import Session
from buddy.common.errors import BuddyError, did_you_mean
from buddy.config.workspace_config import WORKSPACE_CONFIG
from buddy.events.base import EVENT_TYPES
from buddy.kernel import context
from buddy.kernel.bus import EVERYTHING
from buddy.plugins.call_hooks import run_for_each_path
from buddy.plugins.chat_channel import CHAT_CHANNELS, ChatChannel
from buddy.plugins.faults import explain_plugin_error
from buddy.plugins.turn import DrivenTurn, Turn, show_answer
from buddy.store.base import STORE
from buddy.text.i18n import tr
from buddy.toolkit.functions import Details, call_function, tool_from
from buddy.toolkit.gate import POST_EXECUTE, PRE_EXECUTE
from buddy.toolkit.tool import TOOLS, Call

Remove = Callable[[], object]

_LAST_EVENTS_SECONDS = 3
_BETWEEN_STEPS = (hooks.BEFORE_STEP, hooks.BEFORE_REQUEST, hooks.OVERFLOW)
TURN_HOOKS = (hooks.BEFORE_TURN, *_BETWEEN_STEPS, hooks.BEFORE_ATTEMPT, hooks.AFTER_TURN)

log = logging.getLogger(__name__)


class Context:
    """Buddy makes one for each plugin. All that is added through it is undone, newest first, when the plugin unloads;
    the function that a method returns undoes it sooner. Functions may be sync, and then run on a thread, or async."""

    def __init__(self, own: context.Context) -> None:
        self._own, self._loop = own, asyncio.get_running_loop()

    @property
    def folder(self) -> Path:
        """The workspace's folder on this computer. It need not be the current directory."""
        return self._own.get(WORKSPACE_CONFIG).folder

    @property
    def storage(self) -> "Storage":
        return Storage(self._own)

    def tool(self, function: Callable[..., Any], /, **details: Unpack[Details]) -> Remove:
        """Offer a function to the model. The details are those of `@buddy.tool`."""
        made = tool_from(function, **details)
        return self._own.add(TOOLS, made.name, made)

    def command(self, name: str, function: Callable[[str], Any], help: str = "") -> Remove:
        """Add `/name`. The function gets the rest of the line, and returns Markdown to show or None."""

        async def run(session: Session, argument: str, ui: object) -> str | None:
            shown = await self._call(function, argument)
            return None if shown is None else str(shown)

        return self._add_command(name, run, help or function.__doc__)

    def driver(self, name: str, function: Callable[[DrivenTurn], Awaitable[object]], help: str = "") -> Remove:
        """Add `/name`, which starts a turn that the async `function` runs. What that returns is the turn's answer."""
        if not inspect.iscoroutinefunction(function):
            raise BuddyError(tr("The driver {name} must be an `async def`.", name=name))
        name = name.removeprefix("/")
        driver = f"plugin/{name}"  # never the name of a built-in one

        async def start(session: Session, argument: str, ui: object) -> None:
            await session.start(driver, f"/{name} {argument}".strip(), argument=argument)

        async def drive(session: DrivenSession) -> str:
            returned = await self._call(function, DrivenTurn(session, self._own.row))
            answer = "" if returned is None else str(returned)
            await show_answer(session, answer)
            return answer

        removals = [self._add_command(name, start, help or function.__doc__), self._own.add(DRIVERS, driver, drive)]
        return lambda: [remove() for remove in removals]

    def prompt(self, text: str, name: str = "") -> Remove:
        """Add a section to the system prompt. A plugin with several gives each a name."""
        if not isinstance(text, str):
            raise BuddyError(tr("A prompt section is a text."))
        return self._own.add(PROMPT_SECTIONS, f"{self._own.row}/{name}".removesuffix("/"), text)

    def chat_channel(self, name: str, channel: ChatChannel) -> Remove:
        """Add a chat service, which `buddy worker` connects to. Its people are listed as `name:id`."""
        return self._own.add(CHAT_CHANNELS, name, channel)

    def on(self, topic: str, function: Callable[..., Any]) -> Remove:
        """Attach a hook to a call or to a moment of a turn, or hear an event type ("*" for all), in order."""
        if topic in (PRE_EXECUTE, POST_EXECUTE):
            return self._own.on(topic, partial(self._run_call_hook, function))
        if topic in TURN_HOOKS:

            async def hook(session: Session, *_: object) -> None:
                await self._call(function, Turn(session, self._own.row, between_steps=topic in _BETWEEN_STEPS))

            return self._own.on(topic, hook)
        if topic != EVERYTHING and topic not in EVENT_TYPES:  # a guard with a typo would silently guard nothing
            known = [PRE_EXECUTE, POST_EXECUTE, *TURN_HOOKS, *EVENT_TYPES]
            raise BuddyError(tr("There is no event or hook {name}.", name=topic) + did_you_mean(topic, known))
        events = asyncio.Queue[object]()
        self._on_loop(lambda: self._deliver(events, function))
        return self._own.on(topic, events.put_nowait)

    def provide(self, service: str, value: object) -> None:
        """Offer a service to the plugins that name it in `inject`."""
        self._own.provide(service, value)

    def get(self, service: str) -> Any:
        """Return a service that this plugin names in `inject`."""
        return self._own.get(service)

    def spawn(self, work: Coroutine[Any, Any, object]) -> None:
        """Run `work` in the background until it ends or the plugin unloads."""

        def ended(task: "asyncio.Task[object]") -> None:
            if not task.cancelled() and (error := task.exception()):
                self.warn(self._report(error))

        self._on_loop(lambda: self._own.spawn(work).add_done_callback(ended))

    def defer(self, function: Callable[[], object]) -> None:
        """Call `function` on unloading. It runs on the event loop, as `apply` does."""
        self._own.defer(function)

    def warn(self, text: str) -> None:
        """Tell the user about a fault that does not stop Buddy."""
        self._on_loop(lambda: self._own.warn(str(text)))

    async def _run_call_hook(self, hook: Callable[..., Any], call: Call, *others: object) -> None:
        tool = self._own.items(TOOLS).get(call.name)
        if tool and tool.takes_paths and call.arguments.get("paths"):
            await run_for_each_path(hook, call, *others)
        else:
            await call_function(hook, call, *others)

    def _add_command(self, name: str, run: Callable[..., Awaitable[str | None]], help: str | None) -> Remove:
        name = name.removeprefix("/")
        if not name.replace("-", "_").isidentifier():
            raise BuddyError(tr("A command's name is letters, digits, _ or -, and {name!r} is not.", name=name))
        summary = (help or "").strip().partition("\n")[0]
        return self._own.add(COMMANDS, name, Command(name, summary.replace("{", "{{").replace("}", "}}"), run))

    async def _call(self, function: Callable[..., Any], argument: object) -> Any:
        """Call one of the plugin's functions. An error in the plugin's own code is reported with its name and line."""
        try:
            return await call_function(function, argument)
        except BuddyError:
            raise
        except Exception as error:
            raise BuddyError(self._report(error)) from error

    def _deliver(self, events: asyncio.Queue[object], listener: Callable[[Any], Any]) -> None:
        async def deliver() -> None:
            warned = False
            while True:
                event = await events.get()
                try:
                    await call_function(listener, event)
                except Exception as error:
                    if not warned:  # once: the warning is an event too
                        self.warn(self._report(error))
                    warned = True
                events.task_done()

        async def finish() -> None:
            """Let the listeners hear the remaining events.

            `buddy -p` exits as soon as the turn ends, and its listeners must still hear of that."""
            async with asyncio.timeout(_LAST_EVENTS_SECONDS):
                await events.join()

        self._own.spawn(deliver())
        self._own.defer(finish)

    def _on_loop(self, action: Callable[[], object]) -> None:
        try:
            here = asyncio.get_running_loop()
        except RuntimeError:
            here = None
        if here is self._loop:
            action()
        else:
            self._loop.call_soon_threadsafe(action)

    def _report(self, error: BaseException) -> str:
        log.error("The plugin %s failed", self._own.row, exc_info=error)
        return tr("The plugin {name} failed: {reason}", name=self._own.row, reason=explain_plugin_error(error))


class Storage:
    """A plugin's own small key-value storage. Values are JSON, and all folders share them."""

    def __init__(self, own: context.Context) -> None:
        self._store, self._owner = own.get(STORE), f"plugin/{own.row}"

    async def get(self, key: str, default: Any = None) -> Any:
        value = await self._store.get_value(self._owner, key)
        return default if value is None else value

    async def set(self, key: str, value: Any) -> None:
        """Store a value. None deletes the key."""
        await self._store.set_value(self._owner, key, value)
