"""What a command may do with the plugins of its workspace."""

from typing import Protocol

from buddy.config.settings import Row
from buddy.config.workspace_config import WorkspaceConfig
from buddy.kernel.keys import Service

PROCESS_ROWS = ("store", "tui", "headless", "web", "acp")
"""These belong to the process, so no workspace runs them."""


class PluginControl(Protocol):
    rows: dict[str, Row]
    toggled: dict[str, bool]
    """Rows switched on or off for this run, over the settings."""

    @property
    def busy(self) -> bool:
        """Whether a reload would have to wait for a step."""

    def problem(self, row: str) -> str | None:
        """Return why an enabled row's plugin is not running."""

    async def current_config(self) -> WorkspaceConfig:
        """Return the config, with the trust that the folder has as it is now."""

    async def reload(self, *restart: str) -> list[str]:
        """Apply changed settings and plugin files. Gives the rows that changed."""


PLUGIN_CONTROL = Service[PluginControl]("workspace")
