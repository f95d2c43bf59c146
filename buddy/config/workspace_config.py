"""Where a workspace is and how it is composed: the first service, there before any plugin."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from buddy.config.home import Home
from buddy.kernel.keys import Service


@dataclass(frozen=True)
class Composition:
    """The flags that decide which plugins run. A turn logs them, so that it can go on under the same ones."""

    profile: str = "default"
    patches: tuple[str, ...] = ()
    """Absolute paths of settings files."""
    overrides: Mapping[str, Any] = field(default_factory=dict)
    """A last patch, from flags such as --demo."""
    trust: str | None = None
    """The fingerprint of the folder as it was when --trust was given."""
    guest: str = ""
    """The person, if not the owner, who works here. A guest gets a home of their own, few plugins, and only this
    folder."""


@dataclass(frozen=True)
class WorkspaceConfig:
    folder: Path
    home: Home
    composition: Composition = Composition()
    trusted: bool = False
    environ: Mapping[str, str] = field(default_factory=lambda: os.environ, repr=False, compare=False)

    @property
    def settings_folders(self) -> list[Path]:
        """The folders laid out like the home that may be loaded, the weaker first."""
        own = self.folder / ".buddy"
        return [self.home.config, own] if self.trusted and own != self.home.config else [self.home.config]


WORKSPACE_CONFIG = Service[WorkspaceConfig]("place")
