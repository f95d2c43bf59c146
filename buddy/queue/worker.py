"""The worker: a front end that takes its sessions from the queue."""

import asyncio
import contextlib
import itertools
import logging
import os
import time
from collections.abc import Callable, Sequence
from datetime import datetime

from buddy.common.errors import BuddyError, explain
from buddy.common.tasks import uninterrupted
from buddy.queue import outbox
from buddy.queue.control import requeue
from buddy.queue.delivery import deliver
from buddy.queue.engine import Consumer, Handler
from buddy.queue.queue import Queue
from buddy.queue.records import STATUS_NAMES, Run
from buddy.queue.runner import Runner
from buddy.service.sessions import SessionService
from buddy.text.i18n import tr

_ROUND_SECONDS = 0.5
_ROUNDS_PER_SWEEP, _ROUNDS_PER_CLEANING = 4, 7200
_TICK_GRACE_SECONDS = 3
_WAKE_AFTER_SECONDS = (0.01, 0.03, 0.08, 0.2)
"""The engine frees a task's place a moment after it returns, and by itself would not look again for a second."""

log = logging.getLogger(__name__)


class Worker:
    """`say` gets a line for each thing that happens, and `warn` one for each fault."""

    _engine: Consumer

    def __init__(
        self,
        service: SessionService,
        queue: Queue,
        concurrency: int,
        say: Callable[[str], None],
        warn: Callable[[str], None],
    ) -> None:
        self._service, self._queue, self._concurrency, self._say, self._warn = service, queue, concurrency, say, warn
        self._runner = Runner(service, queue, self._report)
        self._places = asyncio.Semaphore(concurrency)
        self._stopping = asyncio.Event()
        self._at_work: set[asyncio.Task[None]] = set()
        self._folders: list[str] = []
        """Those on this machine that have work. Each is a lane of the engine's."""
        self._lacking: set[str] = set()
        self._fault = ""

    async def run(self, *, drain: bool = False) -> None:
        """Work until `stop`; or with `drain`, until nothing that this worker could do is left."""
        queue = self._queue
        handlers = {
            "run": self._handler(self._runner.attempt, self._lanes_of_run, self._places),
            "announce": self._handler(self._announce, lambda _: [outbox.LANE]),
            "tick": self._handler(self._tick, lambda _: self._folders),
        }
        await asyncio.to_thread(queue.presence.hold)
        await asyncio.to_thread(lambda: queue.database.producer)
        self._engine = await asyncio.to_thread(
            Consumer, queue.database.sql, queue.presence.id, handlers, asyncio.get_running_loop()
        )
        try:
            await self._keep_house(drain)
        finally:
            await uninterrupted(self._wind_down())

    def stop(self) -> None:
        """Take nothing more, and leave each run queued once its step ends. A second call does not wait for that."""
        if self._stopping.is_set():
            for task in self._at_work:
                task.cancel()
        elif self._service.owned:
            self._warn(tr("Stopping after the current steps. Press Ctrl+C again to stop at once."))
        self._stopping.set()
        self._runner.pause()

    async def _wind_down(self) -> None:
        self._stopping.set()
        self._runner.pause()
        await asyncio.gather(*self._at_work, return_exceptions=True)
        await asyncio.gather(asyncio.to_thread(self._engine.close), self._runner.aclose())

    # The engine's tasks.

    def _handler(
        self, work: Handler, lanes: Callable[[str], list[str]], places: asyncio.Semaphore | None = None
    ) -> Handler:
        """Wrap a task's function for the engine.

        The engine takes a task that returns or raises for finished. So one that could not be done never returns,
        and passes to another worker when this one has gone. `lanes` takes a task's first argument, and returns the
        lanes in which to look for the next task. It may block."""
        wake_calls: dict[str, list[asyncio.TimerHandle]] = {}

        def wake_after(delays: Sequence[float], due: list[str]) -> None:
            for lane in due:
                for earlier in wake_calls.get(lane, ()):
                    earlier.cancel()
                wake_calls[lane] = [asyncio.get_running_loop().call_later(one, self._wake, [lane]) for one in delays]

        async def handle(*arguments: object) -> None:
            wake_after(_WAKE_AFTER_SECONDS[-1:], due := await asyncio.to_thread(lanes, str(arguments[0])))
            async with places or contextlib.nullcontext():
                while not self._stopping.is_set():
                    task = asyncio.create_task(work(*arguments))
                    self._at_work.add(task)
                    task.add_done_callback(self._at_work.discard)
                    await asyncio.wait([task])
                    if task.cancelled():
                        break
                    if (error := task.exception()) is None:
                        return wake_after(_WAKE_AFTER_SECONDS, due)
                    self._warn_once(error)
                    await self._rest(10 * _ROUND_SECONDS)
            return await asyncio.Future[None]()

        return handle

    def _lanes_of_run(self, run_id: str) -> list[str]:
        """Return the one lane in which a run frees a place. Each look at a lane is a transaction."""
        with contextlib.suppress(Exception):  # the attempt meets the same fault, and reports it
            if run := self._queue.runs.get(run_id):
                return [run.job.folder]
        return []

    async def _announce(self, delivery_id: str, tries: int) -> None:
        if delivery := await asyncio.to_thread(self._queue.outbox.get, delivery_id, tries):
            sent, error = await deliver(self._service, delivery)
            await asyncio.to_thread(self._queue.outbox.record_try, delivery, sent, error)
            if error:
                self._warn(tr("A notification was not delivered: {reason}", reason=error))

    async def _tick(self, moment: str, name: str) -> None:
        # The tick may come from a machine whose clock is ahead of this one's.
        await self._fire(name, max(time.time(), datetime.fromisoformat(moment).timestamp()))

    async def _fire(self, name: str, now: float) -> None:
        if missed := await asyncio.to_thread(self._queue.schedules.fire, name, now):
            self._warn(f"{name}: {missed.text}")

    def _wake(self, lanes: list[str]) -> None:
        for lane in () if self._stopping.is_set() else lanes:
            self._engine.wake(lane)

    # What the engine does not see to.

    async def _keep_house(self, drain: bool) -> None:
        for number in itertools.count():
            try:
                if number % _ROUNDS_PER_SWEEP == 0:
                    await self._sweep(grace=_TICK_GRACE_SECONDS if number else 0)
                if number % _ROUNDS_PER_CLEANING == 0:
                    await asyncio.to_thread(self._engine.forget_finished)
                    await asyncio.to_thread(self._queue.outbox.forget_old)
                    await asyncio.to_thread(self._queue.runs.prune)
                await self._runner.stop_cancelled()
                if not await self._listen() and drain and await self._drained():
                    return
                self._fault = ""
            except Exception as error:
                self._warn_once(error)
            if await self._rest(_ROUND_SECONDS):
                return

    async def _sweep(self, grace: float) -> None:
        await asyncio.to_thread(self._recover_from_the_dead)
        await self._requeue_answered()
        # The engine fires only the ticks that come while a worker runs.
        for name in await asyncio.to_thread(self._queue.schedules.overdue, time.time() - grace):
            await self._fire(name, time.time())

    def _recover_from_the_dead(self) -> None:
        presence = self._queue.presence
        presence.hold()
        with self._queue.database.explained():
            # In this order, a worker that starts meanwhile is not taken for dead.
            if dead := self._engine.busy_workers() - presence.alive() - {presence.id}:
                self._engine.recover(dead)

    async def _requeue_answered(self) -> None:
        """Queue the runs whose question has been settled.

        A question can be decided by any front end, and it expires with nobody doing anything."""
        if waiting := await asyncio.to_thread(self._queue.runs.waiting):
            pending = {approval.asked.approval for approval in await self._service.records.pending()}
            for run in waiting:
                if not pending.issuperset(run.approvals):
                    await requeue(self._service, self._queue, run)

    async def _listen(self) -> list[str]:
        """Listen for the runs of each folder that is on this machine. Gives those that have work."""

        def listen() -> tuple[list[str], set[str]]:
            folders = self._queue.runs.folders_with_work()
            here = list(filter(os.path.isdir, folders))
            with self._queue.database.explained():
                self._engine.listen_in_turn(outbox.LANE)
                for folder in set(here) - set(self._folders):
                    self._engine.listen(folder, self._concurrency, alone=len(self._queue.presence.alive()) == 1)
            return here, set(folders) - set(here)

        here, lacking = await asyncio.to_thread(listen)
        for folder in lacking - self._lacking:
            text = tr("The runs in {folder} stay queued, because that folder is not here.", folder=folder)
            self._warn(text)
            # Where machines share the queue, a folder that was never here is another's.
            if folder in self._folders or not self._queue.database.location.url:
                await asyncio.to_thread(self._queue.runs.announce_missing_folder, folder, text)
        self._wake([outbox.LANE, *(set(here) - set(self._folders))])  # the engine looks at the others each second
        self._folders, self._lacking = here, lacking
        return here

    async def _drained(self) -> bool:
        await self._requeue_answered()
        return not (await self._listen() or self._at_work) and await asyncio.to_thread(self._queue.outbox.all_tried)

    async def _rest(self, seconds: float) -> bool:
        """Sleep, and tell whether the worker is stopping, which cuts the sleep short."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._stopping.wait(), seconds)
        return self._stopping.is_set()

    def _warn_once(self, error: BaseException) -> None:
        """Report a fault once for as long as the same fault lasts, as when the database is down."""
        if (fault := explain(error)) != self._fault:
            self._fault = fault
            log.error("The worker will try again", exc_info=None if isinstance(error, BuddyError) else error)
            self._warn(fault)

    def _report(self, run: Run) -> None:
        self._say("  ".join(filter(None, [run.id, tr(STATUS_NAMES[run.status]), run.title, run.message])))
