"""From flags to a Launch, and from a Launch to a running front end or a bare SessionService."""

import contextlib
import os
from argparse import Namespace
from collections.abc import AsyncIterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from buddy.common.errors import BuddyError, UsageError, explain
from buddy.config.home import Home
from buddy.config.settings import load_settings
from buddy.config.workspace_config import Composition
from buddy.kernel.kernel import Kernel
from buddy.plugins.loader import load_plugin
from buddy.safety.trust import locate
from buddy.service.launch import FRONT_END, Launch
from buddy.text.i18n import set_language, tr
from buddy.text.plain import printable, revealed

if TYPE_CHECKING:
    from buddy.service.sessions import SessionService

_RUN_OPTIONS = ("mode", "allow", "on_ask", "model", "thinking", "max_steps", "max_cost", "timeout")


def prepare(flags: Namespace, overrides: dict[str, Any] | None = None) -> Launch:
    """Turn flags into a Launch. Nothing uses the current directory after this. Raises UsageError for wrong settings."""
    overrides = overrides or {}
    if flags.local is not None:
        model = str(_path(flags.local)) if flags.local.endswith(".gguf") else flags.local
        overrides["model"] = {"plugin": "llama"} | ({"model": model} if model else {})
    patches = tuple(str(_path(patch)) for patch in flags.patch or ())
    composition = Composition(flags.profile or "default", patches, overrides)
    workspace_config = locate(_path(flags.cwd or "."), Home.find(), composition, trust=flags.trust)
    rows = load_settings(workspace_config)
    if "ui" in rows and "language" in rows["ui"].options:
        set_language(str(rows["ui"].options["language"]))
    options = {name: value for name in _RUN_OPTIONS if (value := getattr(flags, name)) is not None}
    return Launch(Kernel(), workspace_config, rows, options, vars(flags))


def _path(given: str) -> Path:
    path = Path(os.path.expanduser(given)).resolve()
    if str(path) != printable(str(path)):
        raise UsageError(tr("The name {path} is not in this system's encoding. Rename it.", path=revealed(str(path))))
    return path


async def run_front_end(launch: Launch, row: str) -> int:
    if row not in launch.rows or launch.rows[row].disabled:
        raise UsageError(tr("The {row} front end is not in this profile, or is disabled. See --dump-config.", row=row))
    kernel = launch.kernel
    try:
        kernel.add(row, *load_plugin(launch.rows[row], launch.rows))
        await kernel.settle()
        if error := kernel.slots[row].error:
            raise error if isinstance(error, BuddyError) else BuddyError(explain(error))
        return await kernel.get(FRONT_END)(launch)
    finally:
        await kernel.close()


@contextlib.asynccontextmanager
async def open_service(flags: Namespace) -> AsyncIterator["SessionService"]:
    """Open the service for a subcommand. Warnings go to stderr, and a signal cancels cleanly."""
    from buddy.frontends.console import console_service

    async with console_service(prepare(flags)) as service:
        yield service
