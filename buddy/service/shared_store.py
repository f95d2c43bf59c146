"""Starts and stops the store, which all workspaces of a process share."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from buddy.common.errors import BuddyError, UsageError, explain
from buddy.config.settings import load_settings
from buddy.config.workspace_config import WORKSPACE_CONFIG, WorkspaceConfig
from buddy.kernel.kernel import Kernel
from buddy.plugins.loader import load_plugin
from buddy.store.base import STORE, Store
from buddy.text.i18n import tr


@contextlib.asynccontextmanager
async def open_store(kernel: Kernel, config: WorkspaceConfig) -> AsyncIterator[Store]:
    """Run the plugin of the `store` row in the process's kernel for the length of the block."""
    kernel.services[WORKSPACE_CONFIG] = config
    rows = await asyncio.to_thread(load_settings, config)
    if "store" not in rows or rows["store"].disabled:
        raise UsageError(tr("Buddy needs a store. To keep nothing on disk, set `store: {{plugin: memory}}`."))
    kernel.add("store", *await asyncio.to_thread(load_plugin, rows["store"], rows))
    try:
        await kernel.settle()
        if error := kernel.slots["store"].error:
            raise BuddyError(explain(error)) from error
        yield kernel.get(STORE)
    finally:
        if "store" in kernel.slots:
            await kernel.remove("store")
