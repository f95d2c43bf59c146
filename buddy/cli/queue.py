"""`buddy queue`: list, add and cancel runs."""

import asyncio
from argparse import Namespace
from typing import TYPE_CHECKING, Any

from buddy.cli.columns import print_table, when
from buddy.cli.jobs import job_from, refuse_inside_a_run, tell_faults, warn_if_no_worker
from buddy.cli.launching import prepare
from buddy.common.errors import UsageError
from buddy.frontends.console import answer, console_service, print_json, tell
from buddy.queue import control
from buddy.queue.location import require_queue
from buddy.queue.records import STATUS_NAMES, Run
from buddy.service.launch import Launch
from buddy.text.i18n import tr

if TYPE_CHECKING:
    from buddy.queue.queue import Queue

_FINISHED_SHOWN = 50


async def run(flags: Namespace) -> int:
    launch = prepare(flags)
    action = {None: _list, "add": _add, "cancel": _cancel}[flags.action]
    async with control.open_queue(require_queue(launch.config, launch.rows)) as queue:
        await action(queue, launch, flags)
    return 0


async def _add(queue: "Queue", launch: Launch, flags: Namespace) -> None:
    refuse_inside_a_run()
    job = await job_from(flags, launch)
    if not (jobs := await asyncio.to_thread(job.expand)):
        raise UsageError(
            tr("Nothing in {folder} matches {glob}. Nothing was queued.", folder=job.folder, glob=job.each)
        )
    ids = await asyncio.to_thread(queue.runs.add, jobs, flags.key)
    if flags.json:
        print_json([{"id": run} for run in ids])
    else:
        answer("\n".join(ids))
    await warn_if_no_worker(queue)


async def _cancel(queue: "Queue", launch: Launch, flags: Namespace) -> None:
    async with console_service(launch) as service:
        cancelled = await control.cancel(service, queue, flags.id)
    tell(tr("Cancelled {id}: {title}", id=cancelled.id, title=cancelled.title))


async def _list(queue: "Queue", launch: Launch, flags: Namespace) -> None:
    overview = await asyncio.to_thread(queue.overview, None if flags.json else _FINISHED_SHOWN)
    undelivered = {announcement.session: error for announcement, error in overview.undelivered}
    if flags.json:
        print_json([_item(run) | {"undelivered": undelivered.get(run.id)} for run in overview.runs])
    elif overview.runs:
        rows = [
            [r.id, when(r.created), tr(STATUS_NAMES[r.status]), r.title, r.job.folder, _note(r, undelivered.get(r.id))]
            for r in overview.runs
        ]
        print_table(["ID", tr("Added"), tr("State"), tr("Title"), tr("Folder"), tr("Note")], rows)
    else:
        tell(tr('Nothing has been queued. Add a run with: buddy queue add "TEXT"'))
    tell_faults(overview, needs_worker=any(run.status == "queued" for run in overview.runs))


def _item(run: Run) -> dict[str, Any]:
    return {name: getattr(run, name) for name in ("id", "status", "title", "created", "updated", "message")} | {
        "folder": run.job.folder,
        "schedule": run.schedule or None,
        "approvals": run.approvals if run.status == "waiting" else [],
    }


def _note(run: Run, undelivered: str | None) -> str:
    how = f"buddy approve {run.approvals[0]}" if run.status == "waiting" else ""
    fault = undelivered and tr("A notification was not delivered: {reason}", reason=undelivered)
    return " · ".join(filter(None, [how, run.message, fault]))
