"""DBOS, which hands each task to one worker, keeps it through a crash, and fires the schedules. All of this blocks.

A task's arguments only name a row of Buddy's own tables, and doing a task twice does no harm."""

import asyncio
import contextvars
import hashlib
import json
import logging
from collections.abc import Callable, Coroutine, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from dbos import DBOS, DBOSClient, EnqueueOptions, Serializer
from sqlalchemy import Connection, Engine

from buddy.queue.cron import Cron

Handler = Callable[..., Coroutine[Any, Any, None]]

_APPLICATION = "buddy"
_VERSION = "1"
"""DBOS leaves another version's tasks alone, so this stays the same from one Buddy to the next."""

# With a handler of its own, DBOS adds none for the terminal, and its warnings go to Buddy's log file.
logging.getLogger("dbos").addHandler(logging.NullHandler())


class _Json(Serializer):
    """The default is pickle, with which whoever can write to the database could run code in every worker."""

    def serialize(self, data: Any) -> str:
        return json.dumps(data, default=str)

    def deserialize(self, serialized_data: str) -> Any:
        return json.loads(serialized_data)

    def name(self) -> str:
        return "buddy_json"


def _queue_name(lane: str) -> str:
    return "buddy-" + hashlib.sha256(lane.encode()).hexdigest()[:24]


class Producer:
    """Adds tasks and schedules, with or without a worker."""

    def __init__(self, database: Engine) -> None:
        DBOS.migrate(database.url.render_as_string(hide_password=False))
        self._client = DBOSClient(
            system_database_engine=database,
            serializer=_Json(),
            application_name=_APPLICATION,
            retry_connection_errors=False,
        )

    def close(self) -> None:
        self._client.destroy()

    def enqueue(
        self, transaction: Connection, lane: str, task: str, *arguments: object, delay: float = 0, urgent: bool = False
    ) -> None:
        """Queue a task. Only a worker that listens to `lane` gets the task."""
        options = EnqueueOptions(
            queue_name=_queue_name(lane), workflow_name=task, app_version=_VERSION, priority=1 if urgent else 2
        )
        if delay:
            options["delay_seconds"] = delay
        self._client.enqueue_in_transaction(transaction, options, *arguments)

    def start_ticking(self, name: str, cron: Cron) -> None:
        """Start firing a schedule. At each tick, one worker gets the task `tick` with its time and `name`."""
        self._client.apply_schedules(
            [
                {
                    "schedule_name": name,
                    "workflow_name": "tick",
                    "schedule": cron.expression,
                    "cron_timezone": cron.timezone,
                    "context": name,
                }
            ]
        )

    def stop_ticking(self, name: str) -> None:
        self._client.delete_schedule(name)


class Consumer:
    """Runs tasks on `loop`, through the handler of each one's name. A process can have one at a time."""

    def __init__(
        self, database: Engine, worker: str, handlers: Mapping[str, Handler], loop: asyncio.AbstractEventLoop
    ) -> None:
        self._lanes: set[str] = set()
        self._dbos = DBOS(
            config={
                "name": _APPLICATION,
                "application_version": _VERSION,
                "executor_id": worker,
                "system_database_url": database.url.render_as_string(),
                "system_database_engine": database,
                "serializer": _Json(),
                "log_level": "WARNING",
                "scheduler_polling_interval_sec": 2,
            }
        )
        for task, handler in handlers.items():
            _register(task, handler, loop)
        DBOS.listen_queues([])
        DBOS.launch()

    def close(self) -> None:
        """Stop taking tasks. A task that has not returned stays with this worker, until another one finds it gone."""
        DBOS.destroy(destroy_registry=True)

    def listen(self, lane: str, concurrency: int, *, alone: bool) -> None:
        """Take a lane's tasks from now on. Its limit is shared by all workers, so only one that is alone lowers it."""
        if lane in self._lanes:
            return
        name = _queue_name(lane)
        if not alone and (known := DBOS.retrieve_queue(name)):
            concurrency = max(concurrency, known.worker_concurrency or 0)
        DBOS.register_queue(name, worker_concurrency=concurrency, on_conflict="always_update")
        self._add_lane(lane)

    def listen_in_turn(self, lane: str) -> None:
        """Take the tasks of a lane of which all workers together do one at a time."""
        if lane not in self._lanes:
            DBOS.register_queue(_queue_name(lane), global_concurrency=1, on_conflict="always_update")
            self._add_lane(lane)

    def _add_lane(self, lane: str) -> None:
        # listen_queues works only before the launch, and folders come later. DBOS reads this list every second.
        self._dbos._listening_queues = [*(self._dbos._listening_queues or ()), _queue_name(lane)]
        self._lanes.add(lane)

    def wake(self, lane: str) -> None:
        """Look for the lane's next task now, rather than within a second. This does not block."""
        if lane in self._lanes:
            DBOS.wake_queue(_queue_name(lane))

    def busy_workers(self) -> set[str]:
        """Return the workers that hold a task, alive or not."""
        held = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
        return {task.executor_id for task in held if task.executor_id}

    def recover(self, workers: set[str]) -> None:
        """Put the tasks of dead workers back."""
        DBOS.recover_workflows(list(workers))

    def forget_finished(self) -> None:
        yesterday = (datetime.now(UTC) - timedelta(days=1)).isoformat()
        old = DBOS.list_workflows(status="SUCCESS", end_time=yesterday, limit=5000, load_input=False, load_output=False)
        DBOS.delete_workflows([task.workflow_id for task in old])


def _register(task: str, handler: Handler, loop: asyncio.AbstractEventLoop) -> None:
    async def workflow(*arguments: object) -> None:
        # In an empty context, or DBOS would take all that a session does for a part of this workflow.
        running = contextvars.Context().run(asyncio.run_coroutine_threadsafe, handler(*arguments), loop)
        await asyncio.wrap_future(running)

    workflow.__qualname__ = task
    DBOS.workflow(name=task, max_recovery_attempts=None)(workflow)
