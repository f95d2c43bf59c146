"""One attempt at a run: drive its session from wherever the log left it, and record how that went."""

import asyncio
import logging
import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from buddy.common.errors import BuddyError, explain
from buddy.events.calls import ApprovalAsked
from buddy.events.sessions import EndReason, TurnEnd, TurnStart
from buddy.queue.announcements import CHANNELS, Announcement
from buddy.queue.queue import Queue
from buddy.queue.records import Run, RunStatus
from buddy.service.sessions import SessionService
from buddy.store.base import SessionBusy, StoreUnreachable
from buddy.text.i18n import tr
from buddy.text.plain import one_line

_STATUSES: dict[EndReason, RunStatus] = {
    "done": "done",
    "failed": "failed",
    "limit": "stopped",
    "cancelled": "cancelled",
}
_MOST_INTERRUPTIONS = 5
_RETRY_SECONDS = 5
_LINGER_SECONDS = 1

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Outcome:
    status: RunStatus
    text: str = ""
    asked: list[ApprovalAsked] = field(default_factory=list)
    delay: float = 0
    interrupted: bool = False
    begun: bool = False
    heard: bool = True
    """False if it is known that no channel is there to tell."""


class Runner:
    def __init__(self, service: SessionService, queue: Queue, report: Callable[[Run], None]) -> None:
        self._service, self._queue, self._report = service, queue, report
        self._pausing = False
        self._driven: dict[str, int] = {}
        """The attempt for which each session is open. Others of the service's are not the runner's to stop."""
        self._lingering: set[asyncio.Task[None]] = set()

    async def attempt(self, run_id: str, attempt: int) -> None:
        run = await asyncio.to_thread(self._queue.runs.take, run_id, attempt, self._queue.presence.id)
        if run is None:
            return
        self._report(run)
        try:
            outcome = await self._outcome(run)
        except (StoreUnreachable, SessionBusy) as error:  # this worker is cut off, which is no fault of the run's
            outcome = _Outcome("queued", str(error), delay=_RETRY_SECONDS, interrupted=True)
        except Exception as error:
            if not isinstance(error, BuddyError):
                log.exception("The run %s failed", run.id)
            outcome = _Outcome("failed", explain(error))
        await self._record(run, outcome)

    def pause(self) -> None:
        """Let every run stop before its next step."""
        self._pausing = True
        for session in self._driven:
            self._service.pause(session)

    async def stop_cancelled(self) -> None:
        for session, attempt in list(self._driven.items()):
            run = await asyncio.to_thread(self._queue.runs.get, session)
            if run and (run.status == "cancelled" or run.attempt != attempt) and self._driven.get(session) == attempt:
                await self._service.cancel(session)

    async def aclose(self) -> None:
        await asyncio.gather(*self._lingering, return_exceptions=True)

    async def _outcome(self, run: Run) -> _Outcome:
        service, job = self._service, run.job
        if run.interruptions >= _MOST_INTERRUPTIONS:
            gave_up = tr("It was cut short {count} times, so it is not tried again.", count=run.interruptions)
            return _Outcome("failed", gave_up)
        if not await asyncio.to_thread(os.path.isdir, job.folder):  # it was there when this worker began to listen
            return _Outcome("queued", tr("Its folder is missing."), delay=6 * _RETRY_SECONDS)
        try:
            await service.claim(run.id, Path(job.folder), job.composition, job.options | {"queued": True})
        except SessionBusy as busy:
            return await self._outcome_elsewhere(run, busy)
        self._driven[run.id] = run.attempt
        try:
            now = await asyncio.to_thread(self._queue.runs.get, run.id)
            if now and now.attempt != run.attempt:  # cancelled meanwhile, and its session has the next request
                return _Outcome("cancelled")
            await service.workspaces.reload_if_changed(run.id)  # a long batch keeps its workspace open throughout
            async with service.provided(CHANNELS, Path(job.folder), job.composition) as channels:
                outcome = await self._drive(run)
            if outcome.status == "done" and not await asyncio.to_thread(os.path.isdir, job.folder):
                outcome = _Outcome(
                    "failed", tr("Its folder was moved or deleted while it ran. Check what it has done.")
                )
            return replace(outcome, begun=True, heard=bool(channels))
        finally:
            self._driven.pop(run.id, None)
            await self._keep_workspace(run)
            await service.close(run.id)

    async def _outcome_elsewhere(self, run: Run, busy: SessionBusy) -> _Outcome:
        """Return the outcome of a run whose session another process has.

        Someone has opened the session, and may have finished its turn there."""
        if end := (await turn_of(self._service, run))[1]:
            return _ended(end)
        return _Outcome("queued", str(busy), delay=_RETRY_SECONDS)

    async def _drive(self, run: Run) -> _Outcome:
        service = self._service
        if run.job.trusted and service.workspaces.skips_own_settings(run.id):
            # Going on untrusted would drop the folder's deny rules and budget along with its plugins.
            raise BuddyError(
                tr("The folder's .buddy/ has changed, so nothing ran. Start Buddy there to trust it again.")
            )
        if self._pausing:
            service.pause(run.id)
        start, end = await turn_of(service, run)
        if end:
            return _ended(end)
        if start:
            service.resume(run.id)
        elif run.begun:
            return _Outcome("cancelled")
        else:
            shown = await self._start(run)
            if not ((now := service.snapshot(run.id)).turn or now.last_end):  # a command that needs no turn
                return _Outcome("done", shown or "")
        if end := await service.wait(run.id):
            return _ended(end)
        if pending := await service.records.pending(run.id):
            return _Outcome("waiting", _question(pending[0].asked), [approval.asked for approval in pending])
        if self._pausing:
            return _Outcome("queued")
        # Its question was answered in the same moment, or the store could not be written to.
        return _Outcome("queued", delay=_RETRY_SECONDS, interrupted=True)

    async def _start(self, run: Run) -> str | None:
        service, job = self._service, run.job
        if not job.workflow:
            return await service.submit(run.id, job.text, typed=job.typed)
        path = Path(job.workflow)
        await service.workflows.start(run.id, await service.workflows.load(run.id, path), job.text, path)
        return None

    async def _keep_workspace(self, run: Run) -> None:
        """Keep the run's workspace open for a moment, so that a batch does not start the folder's plugins and servers
        anew for each run."""
        held = asyncio.Event()

        async def linger() -> None:
            async with self._service.hold(Path(run.job.folder), run.job.composition):
                held.set()
                await asyncio.sleep(_LINGER_SECONDS)

        def forget(task: asyncio.Task[None]) -> None:
            held.set()
            self._lingering.discard(task)

        self._lingering.add(task := asyncio.create_task(linger()))
        task.add_done_callback(forget)
        await held.wait()

    async def _record(self, run: Run, outcome: _Outcome) -> None:
        tell: list[Announcement] = []
        if outcome.status == "waiting":
            fresh = [asked for asked in outcome.asked if asked.approval not in run.approvals]
            tell = [run.announcement(status="waiting", text=_question(one), approval=one.approval) for one in fresh]
            run = replace(run, approvals=[asked.approval for asked in outcome.asked])
        elif outcome.status in ("done", "stopped", "failed"):
            tell = [run.announcement(status=outcome.status, text=outcome.text)]
        run = replace(run, begun=run.begun or outcome.begun, interruptions=run.interruptions + outcome.interrupted)
        message = "" if outcome.status == "done" else outcome.text
        moved = await asyncio.to_thread(
            self._queue.runs.move, run, outcome.status, message, tell=tell if outcome.heard else (), delay=outcome.delay
        )
        if moved or outcome.status == "cancelled":
            self._report(replace(run, status=outcome.status, message=message))


async def turn_of(service: SessionService, run: Run) -> tuple[TurnStart | None, TurnEnd | None]:
    """Return the start and the end of the latest turn that answers a run's request, as far as they are logged."""
    start, end, is_open = None, None, False
    for event in await service.records.history(run.id, types=[TurnStart.type, TurnEnd.type]):
        if isinstance(event, TurnStart) and (is_open := event.options.get("request") == run.job.options.get("request")):
            start, end = event, None
        elif isinstance(event, TurnEnd) and is_open:
            end = event
    return start, end


def _ended(end: TurnEnd) -> _Outcome:
    return _Outcome(_STATUSES[end.reason], end.text if end.reason == "done" else end.message)


def _question(asked: ApprovalAsked) -> str:
    return one_line(f"{asked.name} {asked.command or asked.title}".strip(), 500)
