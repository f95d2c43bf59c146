"""The record of each run. A change of status is a compare-and-set, committed with the task that follows. It blocks."""

import json
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from buddy.common.errors import UsageError
from buddy.queue.announcements import Announcement
from buddy.queue.database import Database, Row, Transaction
from buddy.queue.job import Job
from buddy.queue.outbox import Outbox
from buddy.queue.records import Run, RunStatus
from buddy.text.i18n import tr
from buddy.text.secrets import redact

UNFINISHED = "status IN ('queued', 'running', 'waiting')"
_PRUNED_RUN = "SELECT run AS id FROM buddy_queue_keys WHERE key = :key"
_KEPT_SECONDS = 30 * 86_400


class Runs:
    def __init__(self, database: Database, outbox: Outbox) -> None:
        self._db, self._outbox = database, outbox

    def add(self, jobs: Mapping[str, Job], key: str | None = None) -> list[str]:
        """Queue what `Job.expand` gave, all or none. A job whose `key` is known gives the id that it got before."""
        with self._db.transaction() as transaction:
            return self.add_within(transaction, jobs, key=key)

    def add_within(
        self, transaction: Transaction, jobs: Mapping[str, Job], *, key: str | None = None, schedule: str = ""
    ) -> list[str]:
        ids, now = [], time.time()
        for match, job in jobs.items():
            new, own_key = secrets.token_hex(5), json.dumps([job.folder, key, match]) if key else None
            [row] = transaction.run(
                "INSERT INTO buddy_queue_runs (id, folder, title, job, key, schedule, status, created, updated)"
                " VALUES (:id, :folder, :title, :job, :key, :schedule, 'queued', :now, :now)"
                " ON CONFLICT (key) DO UPDATE SET key = excluded.key RETURNING id",
                id=new,
                folder=job.folder,
                title=job.title,
                job=job.to_json(),
                key=own_key,
                schedule=schedule,
                now=now,
            )
            # Only after the insert, which waits for a worker that is pruning this key's run just now.
            if own_key and (pruned := transaction.run(_PRUNED_RUN, key=own_key)):
                transaction.run("DELETE FROM buddy_queue_runs WHERE id = :id", id=new)
                [row] = pruned
            if row["id"] == new:
                self._db.producer.enqueue(transaction.connection, job.folder, "run", new, 0)
            ids.append(row["id"])
        return ids

    def add_turn(self, transaction: Transaction, run: str, job: Job) -> None:
        """Queue the next request of a session whose run has ended, or its first. The job's options name the request."""
        [row] = transaction.run(
            "INSERT INTO buddy_queue_runs (id, folder, title, job, schedule, status, created, updated)"
            " VALUES (:id, :folder, :title, :job, '', 'queued', :now, :now)"
            " ON CONFLICT (id) DO UPDATE SET title = :title, job = :job, status = 'queued', begun = FALSE,"
            " attempt = buddy_queue_runs.attempt + 1, interruptions = 0, approvals = '', message = '',"
            " created = :now, updated = :now RETURNING attempt",
            id=run,
            folder=job.folder,
            title=job.title,
            job=job.to_json(),
            now=time.time(),
        )
        self._db.producer.enqueue(transaction.connection, job.folder, "run", run, row["attempt"])

    def take(self, run: str, attempt: int, worker: str) -> Run | None:
        """Mark a run as this worker's. None if it was cancelled, or that attempt is over."""
        rows = self._db.rows(
            "UPDATE buddy_queue_runs SET status = 'running', worker = :worker, updated = :now, message = '',"
            " interruptions = interruptions + CASE status WHEN 'running' THEN 1 ELSE 0 END"
            " WHERE id = :id AND attempt = :attempt AND status IN ('queued', 'running') RETURNING *",
            id=run,
            attempt=attempt,
            worker=worker,
            now=time.time(),
        )
        return run_from(rows[0]) if rows else None

    def move(
        self, run: Run, status: RunStatus, message: str = "", *, tell: Sequence[Announcement] = (), delay: float = 0
    ) -> bool:
        """Store `run` under a new status, unless its status, attempt or worker has changed since it was read."""
        requeued = status == "queued"
        # Once it has ended, its words are the session's to keep, and go when that is deleted.
        job = run.job if requeued or status == "waiting" else replace(run.job, text="", typed="")
        with self._db.transaction() as transaction:
            moved = transaction.run(
                "UPDATE buddy_queue_runs SET status = :status, message = :message, approvals = :approvals, job = :job,"
                " attempt = attempt + :more, begun = :begun, interruptions = :interruptions, updated = :now"
                " WHERE id = :id AND status = :before AND attempt = :attempt AND worker = :worker RETURNING id",
                id=run.id,
                before=run.status,
                attempt=run.attempt,
                worker=run.worker,
                status=status,
                message=redact(message),
                approvals=" ".join(run.approvals),
                job=job.to_json(),
                more=int(requeued),
                begun=bool(run.begun),
                interruptions=run.interruptions,
                now=time.time(),
            )
            if not moved:
                return False
            if requeued:  # ahead of those that have not begun
                task = ("run", run.id, run.attempt + 1)
                self._db.producer.enqueue(transaction.connection, job.folder, *task, delay=delay, urgent=True)
            for announcement in tell:
                self._outbox.add(transaction, announcement, job)
        return True

    def announce_missing_folder(self, folder: str, text: str) -> None:
        """Note on a folder's queued runs why they cannot start, and announce that once for them all."""
        waiting = "folder = :folder AND status = 'queued'"
        with self._db.transaction() as transaction:
            rows = transaction.run(f"SELECT * FROM buddy_queue_runs WHERE {waiting} ORDER BY created", folder=folder)
            transaction.run(f"UPDATE buddy_queue_runs SET message = :text WHERE {waiting}", folder=folder, text=text)
            if rows and all(row["message"] != text for row in rows):
                first = run_from(rows[0])
                self._outbox.add(transaction, first.announcement(status="missed", text=text), first.job)

    def prune(self) -> None:
        """Forget the runs that ended long ago, but for each schedule's latest. Their keys and their sessions stay."""
        latest = "SELECT max(created) FROM buddy_queue_runs AS other WHERE other.schedule = buddy_queue_runs.schedule"
        old = (
            f"NOT {UNFINISHED} AND created < :before AND updated < :before AND (schedule = '' OR created < ({latest}))"
        )
        before = time.time() - _KEPT_SECONDS
        with self._db.transaction() as transaction:
            keys = f"SELECT key, id FROM buddy_queue_runs WHERE key IS NOT NULL AND {old}"
            transaction.run(f"INSERT INTO buddy_queue_keys {keys} ON CONFLICT DO NOTHING", before=before)
            transaction.run(f"DELETE FROM buddy_queue_runs WHERE {old}", before=before)

    def get(self, run: str) -> Run | None:
        return next(iter(self._select("id = :id", id=run)), None)

    def find(self, prefix: str) -> Run:
        """Return the run that an id, or a unique start of one, names. Raises UsageError."""
        found = self._select("substr(id, 1, :size) = :prefix LIMIT 6", size=len(prefix), prefix=prefix)
        if not (prefix and found):
            raise UsageError(tr("There is no run {id}. `buddy queue` lists them.", id=prefix))
        if len(found) > 1:
            ids = ", ".join(run.id for run in found)
            raise UsageError(tr("{id} starts several ids: {ids}. Give more of it.", id=prefix, ids=ids))
        return found[0]

    def recent(self, finished: int | None = None) -> list[Run]:
        """Return the unfinished runs, and the others among the `finished` newest. Newest first."""
        limit = "" if finished is None else f"LIMIT {finished:d}"
        newest = f"SELECT id FROM buddy_queue_runs ORDER BY created DESC {limit}"
        return self._select(f"{UNFINISHED} OR id IN ({newest}) ORDER BY created DESC, title")

    def waiting(self) -> list[Run]:
        return self._select("status = 'waiting'")

    def folders_with_work(self) -> list[str]:
        rows = self._db.rows("SELECT DISTINCT folder FROM buddy_queue_runs WHERE status IN ('queued', 'running')")
        return [row["folder"] for row in rows]

    def _select(self, condition: str, **parameters: object) -> list[Run]:
        return list(map(run_from, self._db.rows(f"SELECT * FROM buddy_queue_runs WHERE {condition}", **parameters)))


def run_from(row: Row) -> Run:
    columns = {name: row[name] for name in Run.__dataclass_fields__}
    return replace(Run(**columns), job=Job.from_json(row["job"]), approvals=row["approvals"].split())
