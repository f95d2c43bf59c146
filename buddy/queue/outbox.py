"""Announcements that have not reached every channel. Each is stored in the commit that made it true. It blocks."""

import json
import secrets
import time
from dataclasses import asdict, dataclass, replace

from buddy.queue.announcements import Announcement
from buddy.queue.database import Database, Row, Transaction
from buddy.queue.job import Job
from buddy.text.secrets import redact

LANE = "announcements"

_RETRY_SECONDS = (10, 60, 300, 900, *[3600] * 24)
_SHOWN_SECONDS = 30 * 86_400


@dataclass(frozen=True)
class Delivery:
    id: str
    announcement: Announcement
    job: Job
    """Its folder and composition choose the settings, and so the channels."""
    tries: int
    sent: list[str]
    """The channels that have it already."""
    error: str


class Outbox:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, transaction: Transaction, announcement: Announcement, job: Job) -> None:
        delivery = secrets.token_hex(8)
        transaction.run(
            "INSERT INTO buddy_queue_outbox (id, session, announcement, job, created)"
            " VALUES (:id, :session, :announcement, :job, :now)",
            id=delivery,
            session=announcement.session,
            announcement=json.dumps(asdict(replace(announcement, text=redact(announcement.text)))),
            job=replace(job, text="", typed="").to_json(),
            now=time.time(),
        )
        urgent = announcement.status != "done"  # a chat takes twenty minutes to hear of 400 finished runs
        self._db.producer.enqueue(transaction.connection, LANE, "announce", delivery, 0, urgent=urgent)

    def get(self, delivery: str, tries: int) -> Delivery | None:
        """Return a delivery, or None if that try has been made."""
        rows = self._db.rows("SELECT * FROM buddy_queue_outbox WHERE id = :id AND tries = :n", id=delivery, n=tries)
        return _delivery(rows[0]) if rows else None

    def record_try(self, delivery: Delivery, sent: list[str], error: str) -> None:
        """Record the outcome of a try.

        With no error, the delivery is done. With one, it is tried again, less and less often, for a day."""
        if not error:
            self._db.rows("DELETE FROM buddy_queue_outbox WHERE id = :id", id=delivery.id)
            return
        with self._db.transaction() as transaction:
            counted = transaction.run(
                "UPDATE buddy_queue_outbox SET tries = tries + 1, sent = :sent, error = :error"
                " WHERE id = :id AND tries = :tries RETURNING id",
                id=delivery.id,
                tries=delivery.tries,
                sent=json.dumps(sent),
                error=redact(error),
            )
            if counted and delivery.tries < len(_RETRY_SECONDS):
                task = ("announce", delivery.id, delivery.tries + 1)
                self._db.producer.enqueue(transaction.connection, LANE, *task, delay=_RETRY_SECONDS[delivery.tries])

    def all_tried(self) -> bool:
        return not self._db.rows("SELECT 1 FROM buddy_queue_outbox WHERE tries = 0 LIMIT 1")

    def failed(self) -> list[Delivery]:
        """Return the deliveries that have failed, oldest first."""
        return list(map(_delivery, self._db.rows("SELECT * FROM buddy_queue_outbox WHERE tries > 0 ORDER BY created")))

    def forget_old(self) -> None:
        before = time.time() - _SHOWN_SECONDS
        self._db.rows("DELETE FROM buddy_queue_outbox WHERE tries > 0 AND created < :before", before=before)


def _delivery(row: Row) -> Delivery:
    announcement = Announcement(**json.loads(row["announcement"]) | {"id": row["id"]})
    job, sent = Job.from_json(row["job"]), json.loads(row["sent"])
    return Delivery(row["id"], announcement, job, row["tries"], sent, row["error"])
