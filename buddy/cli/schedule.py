"""`buddy schedule`: list, add, pause, resume, run and remove schedules."""

import asyncio
import time
from argparse import Namespace
from typing import TYPE_CHECKING, Any

from buddy.cli.columns import print_table
from buddy.cli.jobs import job_from, refuse_inside_a_run, tell_faults, warn_if_no_worker
from buddy.cli.launching import prepare
from buddy.frontends.console import answer, print_json, tell
from buddy.queue.control import open_queue
from buddy.queue.cron import Cron, day_and_time, next_times
from buddy.queue.location import require_queue
from buddy.queue.records import STATUS_NAMES, Schedule
from buddy.service.launch import Launch
from buddy.text.i18n import tr

if TYPE_CHECKING:
    from buddy.queue.queue import Queue

_OVERDUE_SECONDS = 60


async def run(flags: Namespace) -> int:
    launch = prepare(flags)
    actions = {None: _list, "add": _add, "pause": _pause, "resume": _resume, "run": _run_now, "remove": _remove}
    starts_work = flags.action in ("add", "resume", "run")
    if starts_work:
        refuse_inside_a_run()
    async with open_queue(require_queue(launch.config, launch.rows)) as queue:
        await actions[flags.action](queue, launch, flags)
        if starts_work:
            await warn_if_no_worker(queue)
    return 0


async def _add(queue: "Queue", launch: Launch, flags: Namespace) -> None:
    cron, job = Cron.parse(flags.cron, flags.timezone), await job_from(flags, launch)
    schedule = await asyncio.to_thread(queue.schedules.add, flags.name, cron, job, flags.key or "")
    if flags.json:
        print_json(_item(schedule))
    else:
        added = tr("Added {name}, in {mode} mode.", name=schedule.name, mode=schedule.job.options["mode"])
        answer("\n".join([added, *next_times(schedule.cron)]))


async def _pause(queue: "Queue", launch: Launch, flags: Namespace) -> None:
    await asyncio.to_thread(queue.schedules.pause, flags.name)
    tell(tr("Paused {name}.", name=flags.name))


async def _resume(queue: "Queue", launch: Launch, flags: Namespace) -> None:
    await asyncio.to_thread(queue.schedules.resume, flags.name)
    tell(tr("Resumed {name}.", name=flags.name))


async def _run_now(queue: "Queue", launch: Launch, flags: Namespace) -> None:
    ids = await asyncio.to_thread(queue.schedules.run_now, flags.name)
    if flags.json:
        print_json([{"id": run} for run in ids])
    elif ids:
        answer("\n".join(ids))
    else:
        tell(tr("No file matches its --each, so nothing was queued."))


async def _remove(queue: "Queue", launch: Launch, flags: Namespace) -> None:
    await asyncio.to_thread(queue.schedules.remove, flags.name)
    tell(tr("Removed {name}. The runs that it has already queued stay in `buddy queue`.", name=flags.name))


async def _list(queue: "Queue", launch: Launch, flags: Namespace) -> None:
    overview = await asyncio.to_thread(queue.overview, 0)
    if flags.json:
        print_json([_item(schedule) for schedule in overview.schedules])
    elif overview.schedules:
        heading = [tr("Name"), "Cron", tr("Next"), tr("Time zone"), tr("Last run"), tr("Title"), tr("Note")]
        print_table(heading, [_row(schedule) for schedule in overview.schedules])
    else:
        tell(tr('There are no schedules. Add one with: buddy schedule add NAME "0 17 * * 5" "TEXT"'))
    tell_faults(overview, needs_worker=any(schedule.due for schedule in overview.schedules))


def _item(schedule: Schedule) -> dict[str, Any]:
    upcoming, last = schedule.next, schedule.last
    return {
        "name": schedule.name,
        "cron": schedule.cron.expression,
        "timezone": schedule.cron.timezone,
        "paused": upcoming is None,
        "next": upcoming and upcoming.isoformat(),
        "last": last and last.status,
        "last_run": last and last.id,
        "note": _note(schedule),
        "text": schedule.job.text,
        "folder": schedule.job.folder,
        "options": schedule.job.options,
    }


def _row(schedule: Schedule) -> list[str]:
    upcoming, last = schedule.next, schedule.last
    return [
        schedule.name,
        schedule.cron.expression,
        day_and_time(upcoming) if upcoming else tr("paused"),
        schedule.cron.timezone,
        f"{tr(STATUS_NAMES[last.status])} {last.id}" if last else "-",
        schedule.job.title,
        _note(schedule),
    ]


def _note(schedule: Schedule) -> str:
    if schedule.due and schedule.due < time.time() - _OVERDUE_SECONDS:
        since = day_and_time(schedule.cron.local(schedule.due))
        return tr("Due since {time}. It needs a worker that has {folder}.", time=since, folder=schedule.job.folder)
    return schedule.note
