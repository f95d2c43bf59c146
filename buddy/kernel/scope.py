"""What plugins share: services, registries and a bus."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from enum import Enum, auto
from typing import Any, TypeVar

from buddy.common.errors import UsageError
from buddy.kernel.bus import Bus
from buddy.kernel.keys import Registry, Service
from buddy.text.i18n import tr

T = TypeVar("T")


class Source(Enum):
    """Where an item of a registry comes from. Of those that share a name, the one that comes last here counts."""

    SKILL = auto()
    BUILT_IN = auto()
    USER = auto()


class Scope:
    """A workspace's scope has the process's as its parent, and sees what that one holds."""

    def __init__(self, parent: "Scope | None", warn: Callable[[str], None]) -> None:
        self._parent, self.warn = parent, warn
        self.bus: Bus = Bus(parent.bus if parent else None)
        self.services: dict[str, Any] = {}
        self.registries: defaultdict[tuple[str, Source], dict[str, Any]] = defaultdict(dict)
        """Each registry's items, by their source."""

    def find(self, service: Service[T]) -> T | None:
        found: T | None = self.services.get(service)
        return self._parent.find(service) if found is None and self._parent else found

    def get(self, service: Service[T]) -> T:
        if (found := self.find(service)) is None:
            raise UsageError(
                tr("No running plugin provides {service}. See /plugins or --dump-config.", service=service)
            )
        return found

    def items(self, registry: Registry[T]) -> Mapping[str, T]:
        items: dict[str, T] = {}
        for source in Source:
            items |= self.items_from(registry, source)
        return items

    def items_from(self, registry: Registry[T], source: Source) -> dict[str, T]:
        inherited = self._parent.items_from(registry, source) if self._parent else {}
        return inherited | self.registries[registry, source]
