"""Where the queue is kept: it follows the store. Light to import."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from buddy.common.errors import UsageError, require_extra
from buddy.config.settings import Row
from buddy.config.workspace_config import WorkspaceConfig
from buddy.store.postgres.url import resolve_url
from buddy.text.i18n import tr

WORKER_VARIABLE = "BUDDY_IN_WORKER"
"""Set in the environment of every command that a worker's run starts."""


@dataclass(frozen=True)
class Location:
    file: Path
    """The SQLite database, which is used unless there is a `url`."""
    url: str = field(default="", repr=False)
    """The PostgreSQL store's."""

    @property
    def may_exist(self) -> bool:
        """If not, nothing was ever queued, and no library need be loaded to learn so."""
        return bool(self.url) or self.file.exists()


def find_queue(config: WorkspaceConfig, rows: Mapping[str, Row]) -> Location | None:
    """Return where the queue is kept.

    That is None if there can be no queue: the extra is missing, or the store keeps nothing."""
    store, file = rows["store"], config.home.data / "queue.db"
    if find_spec("dbos") is None or (store.built_in and store.plugin == "memory"):
        return None
    if store.plugin != "postgres":
        return Location(file)
    return Location(file, resolve_url(str(store.options.get("url", "")), config.environ))


def require_queue(config: WorkspaceConfig, rows: Mapping[str, Row]) -> Location:
    require_extra("dbos", "queue")
    if (location := find_queue(config, rows)) is None:
        raise UsageError(tr("The memory store keeps nothing for a worker to find. Use the sqlite or postgres store."))
    return location
