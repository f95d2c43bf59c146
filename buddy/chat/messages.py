"""The messages that people have sent, and each person's place in their conversation. It blocks."""

import json
import secrets
import time
from dataclasses import dataclass
from typing import NamedTuple

from buddy.plugins.chat_channel import ChatFile, ChatMessage
from buddy.queue.job import Job
from buddy.queue.queue import Queue
from buddy.text.secrets import redact

_KEPT_SECONDS = 30 * 86_400


@dataclass(frozen=True)
class Message:
    id: str
    text: str
    files: list[ChatFile]
    """Those that have not been fetched yet."""
    begun: bool
    """Its run was queued, or its command was started."""
    created: float


class Standing(NamedTuple):
    """While this stays the same, only the passing of time gives a conversation a step to take."""

    latest_message: int
    run_status: str | None
    run_attempt: int | None


class Messages:
    """A message that is dealt with keeps only its id, by which a repeat is known."""

    def __init__(self, queue: Queue) -> None:
        self._db, self._runs = queue.database, queue.runs

    def add(self, message_id: str, person: str, message: ChatMessage | None) -> None:
        """Store a message, unless it is a repeat. None stands for one that is refused."""
        self._db.rows(
            "INSERT INTO buddy_chat_messages (id, person, position, state, text, files, created) VALUES (:id, :person,"
            " (SELECT coalesce(max(position), 0) + 1 FROM buddy_chat_messages WHERE person = :person),"
            " :state, :text, :files, :now) ON CONFLICT (id) DO NOTHING",
            id=message_id,
            person=person,
            state="new" if message else "refused",
            text=redact(message.text) if message else "",
            files=json.dumps([[file.name, file.key] for file in message.files] if message else []),
            now=time.time(),
        )

    def has(self, message_id: str) -> bool:
        return bool(self._db.rows("SELECT 1 FROM buddy_chat_messages WHERE id = :id", id=message_id))

    def accepted_since(self, person: str, moment: float) -> int:
        [row] = self._db.rows(
            "SELECT count(*) AS n FROM buddy_chat_messages"
            " WHERE person = :person AND created > :since AND state != 'refused'",
            person=person,
            since=moment,
        )
        return int(row["n"])

    def people_waiting(self) -> dict[str, Standing]:
        """Return who has messages that are not dealt with, and how their conversation stands."""
        rows = self._db.rows(
            "SELECT m.person, max(m.position) AS latest, r.status, r.attempt FROM buddy_chat_messages m"
            " LEFT JOIN buddy_chat_sessions s ON s.person = m.person LEFT JOIN buddy_queue_runs r ON r.id = s.session"
            " WHERE m.state IN ('new', 'begun') GROUP BY m.person, r.status, r.attempt"
        )
        return {row["person"]: Standing(row["latest"], row["status"], row["attempt"]) for row in rows}

    def unfinished(self, person: str) -> list[Message]:
        """Return a person's messages that are not dealt with, oldest first."""
        rows = self._db.rows(
            "SELECT * FROM buddy_chat_messages WHERE state IN ('new', 'begun') AND person = :person ORDER BY position",
            person=person,
        )
        return [
            Message(
                row["id"],
                row["text"],
                [ChatFile(*file) for file in json.loads(row["files"])],
                row["state"] == "begun",
                row["created"],
            )
            for row in rows
        ]

    def begin(self, message: Message) -> None:
        self._db.rows("UPDATE buddy_chat_messages SET state = 'begun' WHERE id = :id", id=message.id)

    def queue_turn(self, message: Message, person: str, session: str, job: Job) -> None:
        """Queue a message's run, once. Its text has told the model of the files that were unannounced."""
        with self._db.transaction() as transaction:
            if transaction.run(
                "UPDATE buddy_chat_messages SET state = 'begun' WHERE id = :id AND state = 'new' RETURNING id",
                id=message.id,
            ):
                transaction.run("UPDATE buddy_chat_sessions SET files = '[]' WHERE person = :person", person=person)
                self._runs.add_turn(transaction, session, job)

    def drop_text(self, message: Message) -> None:
        self._db.rows("UPDATE buddy_chat_messages SET text = '' WHERE id = :id", id=message.id)

    def finish(self, message: Message) -> None:
        self._db.rows(
            "UPDATE buddy_chat_messages SET state = 'done', text = '', files = '[]' WHERE id = :id", id=message.id
        )

    def session_of(self, person: str) -> str:
        rows = self._db.rows("SELECT session FROM buddy_chat_sessions WHERE person = :person", person=person)
        return str(rows[0]["session"]) if rows else self.new_session(person)

    def new_session(self, person: str) -> str:
        self._db.rows(
            "INSERT INTO buddy_chat_sessions VALUES (:person, :session, '[]')"
            " ON CONFLICT (person) DO UPDATE SET session = :session",
            person=person,
            session=(session := secrets.token_hex(5)),
        )
        return session

    def unannounced_files(self, person: str) -> list[str]:
        """Return the names of the files that a person has sent since their last request."""
        rows = self._db.rows("SELECT files FROM buddy_chat_sessions WHERE person = :person", person=person)
        return list(json.loads(rows[0]["files"])) if rows else []

    def record_file(self, person: str, name: str) -> None:
        names = json.dumps(list(dict.fromkeys([*self.unannounced_files(person), name])))
        self._db.rows(
            "UPDATE buddy_chat_sessions SET files = :names WHERE person = :person", names=names, person=person
        )

    def record_fetched(self, message: Message) -> None:
        self._db.rows("UPDATE buddy_chat_messages SET files = '[]' WHERE id = :id", id=message.id)

    def forget_old(self) -> None:
        self._db.rows(
            "DELETE FROM buddy_chat_messages WHERE created < :before AND state IN ('done', 'refused')",
            before=time.time() - _KEPT_SECONDS,
        )
