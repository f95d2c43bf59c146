"""What the user can do with a queued run: open it, answer it, cancel it."""

import asyncio
from dataclasses import dataclass

from buddy.events.calls import ApprovalDecided
from buddy.service.sessions import SessionService
from buddy.text.i18n import tr
from buddy.text.plain import one_line

from ..dialogs.question import confirmation
from ..main_screen import MainScreen
from .queue_rows import MORE, SCHEDULE
from .queue_watcher import QueueWatcher
from .schedule_actions import ScheduleActions
from .selection import Selection
from .session_view import SessionView
from .switcher import Switcher
from .worker_offer import WorkerOffer


@dataclass
class RunActions:
    service: SessionService
    selection: Selection
    main: MainScreen
    view: SessionView
    switcher: Switcher
    watcher: QueueWatcher
    offer: WorkerOffer
    _awaited: tuple[str, str] | None = None
    """A run that was chosen before it had begun, and the session that was on screen then."""

    def has(self, row: str) -> bool:
        """Tell whether a row of the list is one of the queue's."""
        runs = self.selection.queue.runs if self.selection.queue else []
        return row == MORE or row.startswith(SCHEDULE) or any(run.id == row for run in runs)

    async def run(self, verb: str, row: str) -> None:
        if row.startswith(SCHEDULE):
            actions = ScheduleActions(self.selection, self.main, self.watcher, self.offer, self._open)
            await actions.run(verb, row.removeprefix(SCHEDULE))
        elif row == MORE or verb == "rename":
            self.main.status.flash(tr("`buddy queue` lists all of these."))
        else:
            await (self._open if verb == "open" else self.cancel)(row)

    async def open_awaited(self) -> None:
        """Open the awaited run once it has begun, unless the user has turned to something else."""
        if (awaited := self._awaited) and await self.service.records.exists(awaited[0]) and self._awaited:
            self._awaited = None
            busy = self.main.composer.text or self.selection.snapshot().running or self.main.app.screen is not self.main
            if self.selection.id == awaited[1] and not busy:
                await self.switcher.open(awaited[0])

    async def decide(self, run: str, decision: ApprovalDecided) -> bool:
        from buddy.queue import control

        self.offer.make()  # first, since a look at the queue may end this task once the question has gone
        won = await control.decide(self.service, await self.watcher.connect(), run, decision)
        self.watcher.look()
        return won

    async def cancel(self, run_id: str) -> None:
        from buddy.queue import control

        queue = await self.watcher.connect()
        run = await asyncio.to_thread(queue.runs.find, run_id)
        body = f"{one_line(run.title)}\n\n" + tr("What it has done so far stays.")
        if await confirmation(tr("Cancel this run?"), body, tr("Cancel it"), tr("Keep"), guarded=True).ask(
            self.main.app
        ):
            async with self.selection.lock:  # cancelling opens its session and closes it again
                await control.cancel(self.service, queue, run_id)
                if not self.selection.is_open:
                    await self.service.view(self.selection.id)
                    await self.view.open()
            self.watcher.look()

    async def _open(self, run: str) -> None:
        if await self.service.records.exists(run):
            await self.switcher.open(run)
        else:
            self._awaited = run, self.selection.id
            self.main.status.flash(tr("It has not begun. It opens here when it does."))
        self.offer.make()
