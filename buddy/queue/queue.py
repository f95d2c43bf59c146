"""The queue's parts over one database."""

from dataclasses import replace

from buddy.queue.database import Database
from buddy.queue.location import Location
from buddy.queue.outbox import Outbox
from buddy.queue.presence import Presence
from buddy.queue.records import Overview, Run
from buddy.queue.replies import Replies
from buddy.queue.runs import Runs
from buddy.queue.schedules import Schedules


class Queue:
    """Everything here blocks, opening included. Reading never loads the engine."""

    def __init__(self, location: Location) -> None:
        self.database = Database(location)
        self.outbox = Outbox(self.database)
        self.replies = Replies(self.database)
        self.runs = Runs(self.database, self.outbox)
        self.schedules = Schedules(self.database, self.runs, self.outbox)
        self.presence = Presence.of(self.database)

    def close(self) -> None:
        self.presence.release()
        self.database.close()

    def overview(self, finished: int | None = None) -> Overview:
        """Return all that is unfinished, and the rest of the `finished` newest runs."""
        runs, schedules, alive = self.runs.recent(finished), self.schedules.all(), self.presence.alive()

        def as_now(run: Run) -> Run:
            return replace(run, status="queued") if run.status == "running" and run.worker not in alive else run

        return Overview(
            runs=[as_now(run) for run in runs],
            schedules=[replace(schedule, last=schedule.last and as_now(schedule.last)) for schedule in schedules],
            workers=len(alive),
            undelivered=[*((one.announcement, one.error) for one in self.outbox.failed()), *self.replies.failed()],
        )
