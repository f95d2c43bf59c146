"""Runs and schedules as plain data. Light to import."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal

from buddy.queue.announcements import Announcement
from buddy.queue.cron import Cron
from buddy.queue.job import Job
from buddy.text.i18n import later

RunStatus = Literal["queued", "running", "waiting", "done", "stopped", "failed", "cancelled"]

STATUS_NAMES: dict[RunStatus, str] = {
    "queued": later("queued"),
    "running": later("running"),
    "waiting": later("waiting"),
    "done": later("done"),
    "stopped": later("stopped"),
    "failed": later("failed"),
    "cancelled": later("cancelled"),
}


@dataclass(frozen=True, kw_only=True)
class Run:
    id: str
    """Its session's too. The session is stored only once a worker has begun."""
    status: RunStatus
    title: str
    job: Job
    schedule: str
    created: float
    updated: float
    message: str
    """Why it stopped or failed, or what it waits for."""
    approvals: list[str]
    """The questions that it last waited on."""
    attempt: int
    """How often it went back on the queue. A task for an earlier attempt does nothing."""
    begun: bool
    """Its session was stored, so if there is none now, someone has deleted it."""
    interruptions: int
    """How often a worker died or broke down under it."""
    worker: str

    @property
    def unfinished(self) -> bool:
        return self.status in ("queued", "running", "waiting")

    def announcement(self, **details: Any) -> Announcement:
        return Announcement(
            session=self.id, title=self.title, folder=self.job.folder, schedule=self.schedule, **details
        )


@dataclass(frozen=True, kw_only=True)
class Schedule:
    name: str
    cron: Cron
    job: Job
    key: str
    due: float | None
    """The first tick that has not been dealt with. None while paused."""
    note: str
    """What was missed or skipped at the latest tick."""
    last: Run | None
    """Of the latest tick's runs, the one that most needs attention."""

    def expand(self) -> dict[str, Job]:
        """Return the jobs of one tick, which are told the date in the schedule's time zone. It blocks."""
        return replace(self.job, options=self.job.options | {"timezone": self.cron.timezone}).expand()

    @property
    def next(self) -> datetime | None:
        return None if self.due is None else self.cron.upcoming(1)[0]


@dataclass(frozen=True)
class Overview:
    runs: list[Run] = field(default_factory=list)
    """Newest first."""
    schedules: list[Schedule] = field(default_factory=list)
    workers: int = 0
    undelivered: list[tuple[Announcement, str]] = field(default_factory=list)
    """Announcements that some channel did not take, each with the error, oldest first."""
