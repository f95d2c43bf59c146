"""What the user can do with a queued run or a schedule: open it, answer it, cancel it."""

import asyncio
from dataclasses import dataclass

from buddy.events.calls import ApprovalDecided
from buddy.service.sessions import SessionService
from buddy.text.i18n import tr
from buddy.text.plain import one_line, printable

from ..dialogs.question import confirmation
from ..main_screen import MainScreen
from .queue_rows import MORE, SCHEDULE
from .queue_watcher import QueueWatcher
from .selection import Selection
from .session_view import SessionView
from .switcher import Switcher


@dataclass
class RunActions:
    service: SessionService
    selection: Selection
    main: MainScreen
    view: SessionView
    switcher: Switcher
    watcher: QueueWatcher
    _awaited: tuple[str, str] | None = None
    """A run that was chosen before it had begun, and the session that was on screen then."""

    def has(self, row: str) -> bool:
        """Tell whether a row of the list is one of the queue's."""
        runs = self.selection.queue.runs if self.selection.queue else []
        return row == MORE or row.startswith(SCHEDULE) or any(run.id == row for run in runs)

    async def run(self, verb: str, row: str) -> None:
        if row == MORE or verb == "rename":
            self.main.status.flash(tr("`buddy queue` and `buddy schedule` list and change all of these."))
        elif row.startswith(SCHEDULE):
            await (self._open_schedule if verb == "open" else self._remove)(row.removeprefix(SCHEDULE))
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

        won = await control.decide(self.service, await self.watcher.connect(), run, decision)
        self.watcher.look()
        self._warn_if_no_worker()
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
        self._warn_if_no_worker()

    async def _open_schedule(self, name: str) -> None:
        schedule = await asyncio.to_thread((await self.watcher.connect()).schedules.find, name)
        last = schedule.last
        if last and (last.unfinished or await self.service.records.exists(last.id)):
            await self._open(last.id)
        else:
            self.view.note(tr("{name} has no run to show yet. Its task: {task}", name=name, task=schedule.job.title))
            self._warn_if_no_worker()
        if schedule.note:
            self.view.note(schedule.note, "warning")

    async def _remove(self, name: str) -> None:
        queue = await self.watcher.connect()
        schedule = await asyncio.to_thread(queue.schedules.find, name)
        body = f"{name} ({schedule.cron.expression})\n\n{printable(schedule.job.title)}"
        if await confirmation(tr("Remove this schedule?"), body, tr("Delete"), tr("Keep"), guarded=True).ask(
            self.main.app
        ):
            await asyncio.to_thread(queue.schedules.remove, name)
            self.watcher.look()

    def _warn_if_no_worker(self) -> None:
        from buddy.queue.control import no_worker_advice

        if self.selection.queue and not self.selection.queue.workers:
            self.view.note(no_worker_advice(), "warning")
