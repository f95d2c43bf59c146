"""Schedules. The engine fires the ticks, and this decides what each one starts. It blocks."""

import itertools
import os
import re
import time

from buddy.common.errors import BuddyError, UsageError, did_you_mean
from buddy.queue.announcements import Announcement
from buddy.queue.cron import Cron
from buddy.queue.database import Database, Row, Transaction
from buddy.queue.job import Job
from buddy.queue.outbox import Outbox
from buddy.queue.records import Schedule
from buddy.queue.runs import UNFINISHED, Runs, run_from
from buddy.text.i18n import tr

_NAME = re.compile(r"\w[\w .-]{0,59}")
_LATE_SECONDS = 120
_MOST_COUNTED = 1000


class Schedules:
    def __init__(self, database: Database, runs: Runs, outbox: Outbox) -> None:
        self._db, self._runs, self._outbox = database, runs, outbox

    def all(self) -> list[Schedule]:
        return [self._schedule(row) for row in self._db.rows("SELECT * FROM buddy_queue_schedules ORDER BY name")]

    def get(self, name: str) -> Schedule | None:
        rows = self._db.rows("SELECT * FROM buddy_queue_schedules WHERE name = :name", name=name)
        return self._schedule(rows[0]) if rows else None

    def find(self, name: str) -> Schedule:
        if schedule := self.get(name):
            return schedule
        names = [schedule.name for schedule in self.all()]
        raise UsageError(tr("There is no schedule {name}.", name=name) + did_you_mean(name, names))

    def check_name(self, name: str, key: str = "") -> None:
        """Raise UsageError unless the name is free, or was given under the same `key`."""
        if not _NAME.fullmatch(name):
            raise UsageError(tr("A schedule's name is up to 60 letters, digits, spaces, dots and dashes."))
        if (known := self.get(name)) and not (key and known.key == key):
            raise UsageError(tr("There is a schedule {name} already. Remove it, or choose another name.", name=name))

    def add(self, name: str, cron: Cron, job: Job, key: str = "") -> Schedule:
        self.check_name(name, key)
        with self._db.transaction() as transaction:
            added = transaction.run(
                "INSERT INTO buddy_queue_schedules (name, cron, timezone, job, key, due)"
                " VALUES (:name, :cron, :timezone, :job, :key, :due) ON CONFLICT DO NOTHING RETURNING name",
                name=name,
                cron=cron.expression,
                timezone=cron.timezone,
                job=job.to_json(),
                key=key,
                due=cron.next_after(time.time()),
            )
        if not added:
            self.check_name(name, key)
        schedule = self.find(name)
        with self._db.explained():
            self._db.producer.start_ticking(name, schedule.cron)
        return schedule

    def change(self, name: str, cron: Cron, job: Job) -> None:
        """Give a schedule another time or task. A paused one stays paused, and its runs stay its own."""
        old = self.find(name)
        self._db.rows(
            "UPDATE buddy_queue_schedules SET cron = :cron, timezone = :timezone, job = :job,"
            " due = CASE WHEN due IS NULL THEN NULL ELSE coalesce(:due, due) END WHERE name = :name",
            name=name,
            cron=cron.expression,
            timezone=cron.timezone,
            job=job.to_json(),
            due=None if cron == old.cron else cron.next_after(time.time()),
        )
        with self._db.explained():
            self._db.producer.start_ticking(name, cron)

    def remove(self, name: str) -> None:
        """Remove a schedule.

        Its runs stay, finished or not, but a later schedule of the same name does not inherit them."""
        self.find(name)
        with self._db.transaction() as transaction:
            transaction.run("DELETE FROM buddy_queue_schedules WHERE name = :name", name=name)
            transaction.run("UPDATE buddy_queue_runs SET schedule = '' WHERE schedule = :name", name=name)
        with self._db.explained():
            self._db.producer.stop_ticking(name)

    def pause(self, name: str) -> None:
        self.find(name)
        self._db.rows("UPDATE buddy_queue_schedules SET due = NULL WHERE name = :name", name=name)

    def resume(self, name: str) -> None:
        """Resume a paused schedule. The ticks of the pause are not made up for."""
        due = self.find(name).cron.next_after(time.time())
        self._db.rows(
            "UPDATE buddy_queue_schedules SET due = coalesce(due, :due) WHERE name = :name", name=name, due=due
        )

    def run_now(self, name: str) -> list[str]:
        jobs = self.find(name).expand()
        with self._db.transaction() as transaction:
            transaction.run("UPDATE buddy_queue_schedules SET note = '' WHERE name = :name", name=name)
            if unfinished := _unfinished_run(transaction, name):
                raise BuddyError(tr("Its run {id} has not finished. Wait for it, or cancel it.", id=unfinished))
            return self._runs.add_within(transaction, jobs, schedule=name)

    def overdue(self, moment: float) -> list[str]:
        rows = self._db.rows("SELECT name FROM buddy_queue_schedules WHERE due <= :moment", moment=moment)
        return [row["name"] for row in rows]

    def fire(self, name: str, now: float) -> Announcement | None:
        """Deal with every tick up to `now` at once, so that they start one run however many they are, and however
        many workers try. A worker that lacks the folder leaves them to one that has it. Gives what there is to tell."""
        schedule = self.get(name)
        if not schedule or schedule.due is None or schedule.due > now:
            return None
        if not os.path.isdir(schedule.job.folder):
            others_may_have_it = self._db.location.url and now - schedule.due < _LATE_SECONDS
            return None if others_may_have_it else self._announce_missing_folder(schedule)
        try:
            jobs, fault = schedule.expand(), ""
        except UsageError as error:
            jobs, fault = {}, str(error)
        with self._db.transaction() as transaction:
            claimed = transaction.run(
                "UPDATE buddy_queue_schedules SET due = :next WHERE name = :name AND due = :due RETURNING blocked_by",
                name=name,
                due=schedule.due,
                next=schedule.cron.next_after(now),
            )
            if not claimed:
                return None
            session = blocker = _unfinished_run(transaction, name)
            if blocker:
                note = tr("A tick was skipped, because the run {id} had not finished.", id=blocker)
            else:
                session = next(iter(self._runs.add_within(transaction, jobs, schedule=name)), "")
                note = fault or _what_was_missed(schedule.cron, schedule.due, now)
            transaction.run(
                "UPDATE buddy_queue_schedules SET note = :note, blocked_by = :blocker WHERE name = :name",
                name=name,
                note=note,
                blocker=blocker,
            )
            if not note or (blocker and blocker == claimed[0]["blocked_by"]):  # said once for each run in the way
                return None
            return self._announce(transaction, schedule, note, session)

    def _announce_missing_folder(self, schedule: Schedule) -> Announcement | None:
        """Say once that a tick is waiting for its folder. It stays due, so one run catches up when that is back."""
        note = tr("Nothing can run, because the folder {folder} is missing. Put it back.", folder=schedule.job.folder)
        with self._db.transaction() as transaction:
            is_news = transaction.run(
                "UPDATE buddy_queue_schedules SET note = :note WHERE name = :name AND note != :note RETURNING name",
                name=schedule.name,
                note=note,
            )
            return self._announce(transaction, schedule, note) if is_news else None

    def _announce(self, transaction: Transaction, schedule: Schedule, text: str, session: str = "") -> Announcement:
        job = schedule.job
        missed = Announcement(
            status="missed", text=text, title=job.title, folder=job.folder, session=session, schedule=schedule.name
        )
        self._outbox.add(transaction, missed, job)
        return missed

    def _schedule(self, row: Row) -> Schedule:
        last = self._db.rows(
            "SELECT * FROM buddy_queue_runs WHERE schedule = :name"
            " AND created = (SELECT max(created) FROM buddy_queue_runs WHERE schedule = :name)"
            f" ORDER BY status = 'waiting' DESC, {UNFINISHED} DESC, status = 'done' LIMIT 1",
            name=row["name"],
        )
        return Schedule(
            name=row["name"],
            cron=Cron(row["cron"], row["timezone"]),
            job=Job.from_json(row["job"]),
            key=row["key"],
            due=row["due"],
            note=row["note"],
            last=run_from(last[0]) if last else None,
        )


def _unfinished_run(transaction: Transaction, name: str) -> str:
    rows = transaction.run(
        f"SELECT min(id) AS id FROM buddy_queue_runs WHERE schedule = :name AND {UNFINISHED}", name=name
    )
    return str(rows[0]["id"] or "")


def _what_was_missed(cron: Cron, due: float, now: float) -> str:
    later = itertools.takewhile(lambda tick: tick.timestamp() <= now, cron.ticks(due))
    ticks = [cron.local(due), *itertools.islice(later, _MOST_COUNTED)]
    missed = len(ticks) - (now - ticks[-1].timestamp() < _LATE_SECONDS)
    if not missed:
        return ""
    count = f"{_MOST_COUNTED}+" if len(ticks) > _MOST_COUNTED else missed
    return tr(
        "Ticks missed since {time}, with no worker awake: {count}. One run catches up.",
        time=f"{ticks[0]:%Y-%m-%d %H:%M}",
        count=count,
    )
