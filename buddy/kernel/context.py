"""A plugin's handle on the kernel. Whatever it registers here is undone, newest first, when it unloads."""

import asyncio
import inspect
import logging
from collections.abc import Coroutine, Mapping
from typing import Any, TypeVar, overload

from buddy.common.errors import BuddyError
from buddy.kernel.bus import Bus, Listener, Undo
from buddy.kernel.keys import Registry, Service
from buddy.kernel.scope import Scope, Source
from buddy.text.i18n import tr

T = TypeVar("T")

log = logging.getLogger(__name__)


class Context:
    def __init__(self, kernel: Scope, row: str, built_in: bool = False) -> None:
        self._kernel, self._source = kernel, Source.BUILT_IN if built_in else Source.USER
        self._undo: list[Undo] = []
        self.row = row
        self.provided: list[str] = []

    @property
    def bus(self) -> Bus:
        return self._kernel.bus

    @overload
    def get(self, service: Service[T]) -> T: ...
    @overload
    def get(self, service: str) -> Any: ...
    def get(self, service: str) -> Any:
        """Return a service that this plugin names in `inject`."""
        return self._kernel.get(Service[Any](service))

    def find(self, service: Service[T]) -> T | None:
        """Return a service that this plugin can do without. Ask each time: it may come and go."""
        return self._kernel.find(service)

    def items(self, registry: Registry[T]) -> Mapping[str, T]:
        return self._kernel.items(registry)

    def provide(self, service: str, value: object) -> None:
        """Offer a service to the plugins that name it in `inject`."""
        if self.find(Service[object](service)) is not None:
            raise BuddyError(tr("Another plugin already provides {service}. Disable one of them.", service=service))
        self._kernel.services[service] = value
        self.provided.append(service)
        self.defer(lambda: self._kernel.services.pop(service))

    def add(self, registry: Registry[T], name: str, item: T, *, source: Source | None = None) -> Undo:
        """Add a named item, and return a function that takes it out early. A user's item replaces a built-in one."""
        source = source or self._source
        if name in self._kernel.items_from(registry, source):
            raise BuddyError(tr("The name {name} is already taken in {kind}. Rename it.", name=name, kind=registry))
        items = self._kernel.registries[registry, source]
        items[name] = item
        return self.defer(lambda: items.pop(name))

    def on(self, topic: str, listener: Listener) -> Undo:
        """Listen to an event type (or "*"), or attach a hook."""
        return self.defer(self.bus.on(topic, listener))

    def spawn(self, work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
        """Run `work` in the background until it ends or the plugin unloads."""
        task = asyncio.create_task(work)

        async def stop() -> None:
            task.cancel()
            await asyncio.wait([task])

        self.defer(stop)
        task.add_done_callback(lambda _: self._drop(stop))
        return task

    def warn(self, message: str) -> None:
        """Tell the user about a fault that does not stop Buddy."""
        self._kernel.warn(message)

    def defer(self, undo: Undo) -> Undo:
        """Call `undo`, sync or async, on unloading. Calling the result does it early, and only once."""
        self._undo.append(undo)
        return lambda: undo() if self._drop(undo) else None

    def _drop(self, undo: Undo) -> bool:
        if held := undo in self._undo:
            self._undo.remove(undo)
        return held

    async def dispose(self) -> None:
        while self._undo:
            try:
                outcome = self._undo.pop()()
                if inspect.isawaitable(outcome):
                    await outcome
            except Exception:
                log.exception("Unloading %s failed in part", self.row)
