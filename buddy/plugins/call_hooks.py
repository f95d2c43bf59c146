"""Runs a user's hook on a call. A call on many paths reaches it as one call for each, so a guard on `path` holds."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from buddy.toolkit.functions import call_function
from buddy.toolkit.tool import Call, ToolError


async def run_for_each_path(hook: Callable[..., Any], call: Call, *others: object) -> None:
    """Run a hook once for each path of a call.

    What the hook changes in the single calls becomes the arguments of the whole."""
    shared = dict(call.arguments)
    paths = [*filter(None, [shared.pop("path", None)]), *shared.pop("paths")]
    singles = [replace(call, arguments={**copy.deepcopy(shared), "path": path}) for path in paths]
    for single in singles:
        await call_function(hook, single, *others)
    hooked = [single.arguments.get("path") for single in singles]
    first, *rest = ({**single.arguments, "path": None} for single in singles)
    if any(arguments != first for arguments in rest):
        raise ToolError("A plugin treats these paths differently. Make one call for each.", "bad_arguments")
    del first["path"]
    if hooked != paths or first != shared:
        call.arguments = {**first, "paths": hooked}
