"""The `tui` front end. It draws first, and loads the rest of Buddy behind the first frame."""

import asyncio
import contextlib

from buddy.common.signals import on_signals
from buddy.kernel.context import Context
from buddy.service.launch import FRONT_END, Launch

provides = [FRONT_END]

_INTERRUPTED = 130


def apply(ctx: Context, config: None) -> None:
    ctx.provide(FRONT_END, run)


async def run(launch: Launch) -> int:
    from .app import BuddyApp

    loop = asyncio.get_running_loop()
    async with contextlib.AsyncExitStack() as outer:
        outer.enter_context(on_signals(lambda: app.exit(return_code=_INTERRUPTED)))
        app = BuddyApp(launch, outer)
        # Textual would make every task start eagerly, and the core counts on a task starting after it is created.
        app.call_later(loop.set_task_factory, None)
        await app.run_async()
    if app.failure:
        raise app.failure
    if message := app.controller and app.controller.parting_message:
        with contextlib.suppress(OSError):  # after a hang-up there is no terminal
            print(message, flush=True)
    return app.return_code or 0
