"""The `guest` plugin: what differs in the turns of a person who reaches Buddy through a chat app."""

import contextlib
from collections.abc import AsyncIterator

from buddy.common.tasks import uninterrupted
from buddy.host.base import HOST
from buddy.host.guest import GuestHost
from buddy.plugins.context import PluginContext
from buddy.toolkit.gate import AROUND_CALLS, PRE_EXECUTE
from buddy.toolkit.tool import Call, ToolError
from buddy.undo.service import UNDO

# Starting after undo puts this plugin's wrapper inside undo's, so processes have ended before undo reads the folder.
inject = [HOST, UNDO]

_PROMPT = (
    "The user writes from a chat app, and sees only your last message of each turn. "
    "The files that you make or change are sent to them with it. They get any other with /file and its name."
)


def apply(ctx: PluginContext, config: None) -> None:
    host = ctx.get(HOST)
    assert isinstance(host, GuestHost)

    async def refuse_what_cannot_run(call: Call) -> None:
        if call.risk == "execute" and await host.why_no_sandbox():
            raise ToolError("Commands cannot run here. Use the file tools, or script.", "denied")
        if call.name == "shell" and call.arguments.get("background"):
            raise ToolError("There are no background jobs here. Run it in the foreground.", "denied")

    @contextlib.asynccontextmanager
    async def ending_processes(call: Call) -> AsyncIterator[None]:
        try:
            yield
        finally:
            await uninterrupted(host.end_processes())

    ctx.prompt(_PROMPT)
    ctx.on(PRE_EXECUTE, refuse_what_cannot_run)
    ctx.add(AROUND_CALLS, "guest", ending_processes)
