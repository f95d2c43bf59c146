"""What the user can do with a schedule: run it now, pause it, change its time or task, remove it."""

import asyncio
import re
import unicodedata
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from textual.content import Content

from buddy.common.errors import UsageError
from buddy.text.i18n import later, tr
from buddy.text.plain import one_line, printable
from buddy.text.retelling import retold

from ..dialogs.picker import Picker, filtering
from ..dialogs.question import confirmation
from ..dialogs.text_prompt import TextPrompt
from ..main_screen import MainScreen
from .queue_rows import next_time
from .queue_watcher import QueueWatcher
from .selection import Selection
from .worker_offer import WorkerOffer

if TYPE_CHECKING:
    from buddy.queue.records import Schedule
    from buddy.queue.schedules import Schedules

Action = Callable[["Schedules", "Schedule"], Awaitable[None]]

_DAYS = {
    later("Every day"): "* * *",
    later("Monday to Friday"): "* * 1-5",
    later("The first day of each month"): "1 * *",
}
_TIME = re.compile(r"([01]?\d|2[0-3])[:.]([0-5]\d)")


@dataclass
class ScheduleActions:
    selection: Selection
    main: MainScreen
    watcher: QueueWatcher
    offer: WorkerOffer
    open_run: Callable[[str], Awaitable[None]]

    async def run(self, verb: str, name: str) -> None:
        schedules = (await self.watcher.connect()).schedules
        schedule = await asyncio.to_thread(schedules.find, name)
        if action := self._remove if verb == "delete" else await self._choose(schedule):
            await action(schedules, schedule)
            self.watcher.look()

    async def _choose(self, schedule: "Schedule") -> Action | None:
        actions: list[tuple[str, Action]] = [
            (tr("Run it now"), self._run_now),
            (tr("Resume it"), self._resume) if schedule.due is None else (tr("Pause it"), self._pause),
            (tr("Change when it runs"), self._change_time),
            (tr("Change its task"), self._change_task),
            (tr("Remove it"), self._remove),
        ]
        if schedule.last and (schedule.last.unfinished or schedule.last.begun):
            actions.insert(0, (tr("Show its latest run"), self._show_last))
        when = tr("Next: {time}", time=next_time(schedule, self.selection.timezone))
        about = "\n".join(filter(None, [schedule.job.title, when, retold(schedule.note)]))
        choices = [(Content(label), action) for label, action in actions]
        return await Picker(schedule.name, filtering(choices), about=about).ask(self.main.app)

    async def _show_last(self, schedules: "Schedules", schedule: "Schedule") -> None:
        assert schedule.last
        await self.open_run(schedule.last.id)

    async def _run_now(self, schedules: "Schedules", schedule: "Schedule") -> None:
        if runs := await asyncio.to_thread(schedules.run_now, schedule.name):
            await self.open_run(runs[0])
        else:
            self.main.status.flash(tr("No file matches, so there is nothing to run."))

    async def _pause(self, schedules: "Schedules", schedule: "Schedule") -> None:
        await asyncio.to_thread(schedules.pause, schedule.name)

    async def _resume(self, schedules: "Schedules", schedule: "Schedule") -> None:
        await asyncio.to_thread(schedules.resume, schedule.name)
        self.offer.make()

    async def _change_time(self, schedules: "Schedules", schedule: "Schedule") -> None:
        from buddy.queue.cron import Cron

        weekdays = tr("Mon Tue Wed Thu Fri Sat Sun").split()
        choices = {tr(label): days for label, days in _DAYS.items()}
        choices |= {tr("Every {day}", day=day): f"* * {number % 7}" for number, day in enumerate(weekdays, 1)}
        lines = [(Content(label), days) for label, days in (choices | {tr("A cron expression"): ""}).items()]
        if (days := await Picker(tr("Change when it runs"), filtering(lines)).ask(self.main.app)) is None:
            return
        zone, problem = self.selection.timezone or schedule.cron.timezone, ""
        heading, typed = (tr("At what time?"), "09:00") if days else (tr("A cron expression"), schedule.cron.expression)
        app = self.main.app
        while (
            typed := await TextPrompt(heading, typed, about=f"{zone}\n{problem}".strip(), replace=True).ask(app) or ""
        ):
            try:
                cron = await asyncio.to_thread(Cron.parse, _at(typed, days) if days else typed, zone)
            except UsageError as error:
                problem = str(error)
            else:
                await asyncio.to_thread(schedules.change, schedule.name, cron, schedule.job)
                return

    async def _change_task(self, schedules: "Schedules", schedule: "Schedule") -> None:
        job = schedule.job
        if text := await TextPrompt(tr("Change its task"), job.text).ask(self.main.app):
            # What the model or a pipe wrote must not become a command or a mention by being edited.
            changed = replace(job, text=text, typed=text if job.typed == job.text else "")
            await asyncio.to_thread(schedules.change, schedule.name, schedule.cron, changed)

    async def _remove(self, schedules: "Schedules", schedule: "Schedule") -> None:
        body = f"{schedule.name} ({schedule.cron.expression})\n\n{printable(schedule.job.title)}"
        question = confirmation(tr("Remove this schedule?"), body, tr("Delete"), tr("Keep"), guarded=True)
        if await question.ask(self.main.app):
            await asyncio.to_thread(schedules.remove, schedule.name)


def _at(time: str, days: str) -> str:
    """Return the cron expression for a time of day."""
    if not (found := _TIME.fullmatch(unicodedata.normalize("NFKC", time))):
        raise UsageError(tr("{text} is not a time. Write it as in 17:30.", text=one_line(time, 40)))
    return f"{int(found[2])} {int(found[1])} {days}"
