"""The ways that a user's module can be a plugin."""

import inspect
from dataclasses import is_dataclass, replace
from types import ModuleType
from typing import Any

from pydantic import BaseModel

from buddy.common.errors import BuddyError
from buddy.kernel.plugin import Plugin
from buddy.plugins.api import Context
from buddy.text.i18n import tr
from buddy.toolkit.functions import MARK, tool_from
from buddy.toolkit.tool import TOOLS, Tool


def plugin_from(name: str, module: ModuleType) -> Plugin:
    """Build a plugin from a user's module.

    A module may have `apply`, functions marked `@buddy.tool`, the TOOL_ constants, `front_end`, or any mix."""
    tools = [tool_from(item) for item in vars(module).values() if callable(item) and MARK in dir(item)]
    if hasattr(module, "TOOL_NAME"):
        tools.append(_described_tool(module))
    own_apply, front_end = getattr(module, "apply", None), getattr(module, "front_end", None)
    if not tools and own_apply is None and front_end is None:
        raise BuddyError(tr("It has no apply(ctx, config), no function marked @buddy.tool, and no TOOL_NAME."))
    plugin = Plugin.from_module(name, module)
    if (kind := plugin.config_type) and not (
        isinstance(kind, type) and (issubclass(kind, BaseModel) or is_dataclass(kind))
    ):
        raise BuddyError(tr("Its Config is not a subclass of buddy.Options. Make it one, or rename it."))

    async def apply(ctx: Any, config: Any) -> None:
        for tool in tools:
            ctx.add(TOOLS, tool.name, tool)
        if own_apply and inspect.isawaitable(outcome := own_apply(Context(ctx), config)):
            await outcome

    return replace(plugin, apply=apply, front_end=front_end)


def _described_tool(module: ModuleType) -> Tool[Any]:
    for needed in ("TOOL_DESCRIPTION", "TOOL_PARAMETERS", module.TOOL_NAME):
        if not hasattr(module, needed):
            raise BuddyError(tr("It has TOOL_NAME but no {name}.", name=needed))
    return tool_from(
        getattr(module, module.TOOL_NAME),
        name=module.TOOL_NAME,
        description=module.TOOL_DESCRIPTION,
        parameters=module.TOOL_PARAMETERS,
        risk=getattr(module, "TOOL_RISK", "effect"),
    )
