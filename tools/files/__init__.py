"""The `files` plugin: tools that read, list, write, edit, move and delete."""

from typing import Any

from buddy.agent import hooks
from buddy.config.workspace_config import WORKSPACE_CONFIG
from buddy.plugins.context import PluginContext
from buddy.toolkit.gate import AROUND_CALLS
from buddy.toolkit.tool import Tool

from .change_lock import ChangeLock
from .deleting import delete_file
from .listing import LIST_DIR
from .moving import move_files
from .reading import Reading
from .writing import Writing
from .zipping import PACK, UNPACK


def apply(ctx: PluginContext, config: None) -> None:
    lock = ChangeLock(ctx.get(WORKSPACE_CONFIG).home.data)
    writing = Writing(ctx, lock)
    tools: list[Tool[Any]] = [Reading(ctx).tool, LIST_DIR, *writing.tools, move_files(lock), delete_file(lock)]
    for tool in (*tools, PACK, UNPACK):
        ctx.tool(tool)
    ctx.add(AROUND_CALLS, "own-changes", writing.own_changes.watch)
    ctx.on(hooks.SESSION_CLOSED, writing.own_changes.forget)
