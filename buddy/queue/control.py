"""What a front end does with the queue. Light to import: the database's library loads only once there is a queue."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from buddy.common.errors import BuddyError
from buddy.events.calls import ApprovalDecided
from buddy.queue.location import Location
from buddy.queue.records import STATUS_NAMES, Run
from buddy.service.sessions import SessionService
from buddy.text.i18n import tr

if TYPE_CHECKING:
    from buddy.queue.queue import Queue


def no_worker_advice() -> str:
    return tr(
        "No worker is running, so nothing will start. Run `buddy worker`, or `buddy worker install` to keep one going."
    )


@contextlib.asynccontextmanager
async def open_queue(location: Location) -> AsyncIterator["Queue"]:
    """Open the queue. Its methods block, so call them on a thread."""

    def connect() -> "Queue":
        from buddy.queue.queue import Queue

        return Queue(location)

    queue = await asyncio.to_thread(connect)
    try:
        yield queue
    finally:
        await asyncio.to_thread(queue.close)


async def decide(service: SessionService, queue: "Queue", run_id: str, decision: ApprovalDecided) -> bool:
    """Answer a run's question, and leave the rest to a worker. False if it had been decided, or had expired."""
    won = await service.record_decision(decision)
    run = await asyncio.to_thread(queue.runs.get, run_id)
    if run and run.status == "waiting" and decision.approval in run.approvals:
        await requeue(service, queue, run)
    return won


async def requeue(service: SessionService, queue: "Queue", run: Run) -> None:
    """Put a waiting run back on the queue, now that one of its questions is decided or has expired."""
    expired = [
        run.announcement(
            status="expired",
            approval=approval.asked.approval,
            text=tr("Nobody answered in time, so the run goes on as if this was rejected: {what}", what=run.message),
        )
        for approval in await service.records.approvals(run.id)
        if approval.state == "expired" and approval.asked.approval in run.approvals
    ]
    await asyncio.to_thread(queue.runs.move, run, "queued", tell=expired)


async def cancel(service: SessionService, queue: "Queue", prefix: str) -> Run:
    """Cancel a run, begun or not. If a worker has it, that worker stops it within a second."""
    while True:
        run = await asyncio.to_thread(queue.runs.find, prefix)
        if not run.unfinished and run.status != "cancelled":
            status = tr(STATUS_NAMES[run.status])
            raise BuddyError(tr("The run {id} has already ended: {status}.", id=run.id, status=status))
        if await asyncio.to_thread(queue.runs.move, run, "cancelled"):
            break
    for approval in await service.records.pending(run.id):
        await service.record_decision(ApprovalDecided(approval=approval.asked.approval, decision="rejected"))
    if run.status != "cancelled":
        with contextlib.suppress(BuddyError):  # it has not begun, a worker has it, or its folder is elsewhere
            await service.cancel(await service.open(run.id, as_started=True))
            await service.close(run.id)
    return run
