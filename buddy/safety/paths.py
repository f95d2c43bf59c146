"""Which paths need more than the mode's usual say-so."""

from collections.abc import Sequence
from pathlib import PurePath

from buddy.config.home import Home
from buddy.host import sensitive
from buddy.host.base import Host, PathSet


class PathBoundaries:
    def __init__(self, host: Host, home: Home, denied: Sequence[PathSet] = ()) -> None:
        self.denied = denied
        self._workspace = host.workspace
        self._homes = (home.config, home.data) if host.is_local else ()
        self._keys = (home.settings_file, home.mcp_tokens) if host.is_local else ()

    def is_outside(self, path: PurePath) -> bool:
        """Tell whether a path is outside the workspace.

        Buddy's home is no part of a workspace, even of one that contains it."""
        return not path.is_relative_to(self._workspace) or self._in_home(path)

    def is_secret(self, path: PurePath) -> bool:
        return sensitive.is_secret(path) or any(map(path.is_relative_to, self._keys))

    def is_denied(self, path: PurePath) -> bool:
        return any(paths.covers(path) for paths in self.denied)

    def is_private(self, path: PurePath) -> bool:
        return self.is_secret(path) or self.is_denied(path)

    def is_protected(self, path: PurePath) -> bool:
        return sensitive.is_protected(path, self._workspace) or self._in_home(path)

    def holds_protected(self, path: PurePath) -> bool:
        """Tell whether moving or deleting it would take a protected path along."""
        return self.is_protected(path) or any(inner.is_relative_to(path) for inner in (self._workspace, *self._homes))

    def _in_home(self, path: PurePath) -> bool:
        return any(path.is_relative_to(home) for home in self._homes)
