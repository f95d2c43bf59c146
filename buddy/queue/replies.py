"""Replies to people in chat apps. Each is stored before it is sent, and once under its id. It blocks."""

import base64
import hashlib
import json
import time
from dataclasses import asdict, replace

from buddy.plugins.chat_channel import ChatButton, ChatReply
from buddy.queue.announcements import Announcement
from buddy.queue.database import Database
from buddy.text.plain import printable
from buddy.text.secrets import redact

LONGEST_REPLY = 3000

_RETRY_SECONDS = (2, 5, 15, 60, 300, 900, *[3600] * 24)
_TRIES_IN_ORDER = 3
"""For this many tries, a reply that fails holds back the later ones to that person."""
_KEPT_SECONDS = 30 * 86_400


class Replies:
    """Here, a reply's `person` is a key: the channel's name, a colon and the id."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, reply: ChatReply, session: str = "") -> None:
        """Store a reply, unless one has had its id. A long text becomes several, and the last has the buttons."""
        pieces = _split(printable(redact(reply.text)))
        for number, text in enumerate(pieces, 1):
            piece = replace(reply, text=text, buttons=reply.buttons if number == len(pieces) else ())
            self._db.rows(
                "INSERT INTO buddy_chat_replies (id, person, position, session, content, due, created) VALUES (:id,"
                " :person, (SELECT coalesce(max(position), 0) + 1 FROM buddy_chat_replies WHERE person = :person),"
                " :session, :content, 0, :now) ON CONFLICT (id) DO NOTHING",
                id=_stored_id(reply.id, number),
                person=reply.person,
                session=session,
                content=json.dumps(asdict(piece) | {"data": base64.b64encode(reply.data).decode()}),
                now=time.time(),
            )

    def added_at(self, reply: str) -> float | None:
        rows = self._db.rows("SELECT created FROM buddy_chat_replies WHERE id = :id", id=_stored_id(reply, 1))
        return rows[0]["created"] if rows else None

    def people_due(self) -> list[str]:
        rows = self._db.rows("SELECT DISTINCT person FROM buddy_chat_replies WHERE due <= :now", now=time.time())
        return [row["person"] for row in rows]

    def next_for(self, person: str) -> ChatReply | None:
        """Return the reply to send to a person now, if there is one."""
        now = time.time()
        first = self._db.rows(
            "SELECT id, due FROM buddy_chat_replies WHERE person = :person AND due IS NOT NULL"
            " AND (due <= :now OR tries < :in_order) ORDER BY position LIMIT 1",
            person=person,
            now=now,
            in_order=_TRIES_IN_ORDER,
        )
        if not first or first[0]["due"] > now:
            return None
        [row] = self._db.rows("SELECT id, content FROM buddy_chat_replies WHERE id = :id", id=first[0]["id"])
        stored = json.loads(row["content"])
        buttons = [ChatButton(**button) for button in stored["buttons"]]
        return ChatReply(**stored | {"id": row["id"], "buttons": buttons, "data": base64.b64decode(stored["data"])})

    def record_sent(self, reply: str) -> None:
        self._db.rows("UPDATE buddy_chat_replies SET content = '', due = NULL, error = '' WHERE id = :id", id=reply)

    def record_failure(self, reply: str, error: str) -> None:
        """Have a reply tried again, less and less often, for a day."""
        [row] = self._db.rows("SELECT tries FROM buddy_chat_replies WHERE id = :id", id=reply)
        self._db.rows(
            "UPDATE buddy_chat_replies SET tries = tries + 1, due = :due, error = :error WHERE id = :id",
            id=reply,
            due=time.time() + _RETRY_SECONDS[row["tries"]] if row["tries"] < len(_RETRY_SECONDS) else None,
            error=redact(error),
        )

    def failed(self) -> list[tuple[Announcement, str]]:
        """Return what could not be delivered, each with the error, oldest first."""
        rows = self._db.rows("SELECT person, session, error FROM buddy_chat_replies WHERE error != '' ORDER BY created")
        return [
            (Announcement(status="done", text="", title=row["person"], folder="", session=row["session"]), row["error"])
            for row in rows
        ]

    def forget_old(self) -> None:
        self._db.rows("DELETE FROM buddy_chat_replies WHERE created < :before", before=time.time() - _KEPT_SECONDS)


def _stored_id(reply: str, piece: int) -> str:
    return hashlib.sha256(f"{reply}/{piece}".encode()).hexdigest()[:32]


def _split(text: str) -> list[str]:
    """Cut a text into messages, at the ends of lines where it can."""
    pieces, start = [], 0
    while len(text) - start > LONGEST_REPLY:
        end = text.rfind("\n", start + LONGEST_REPLY // 2, start + LONGEST_REPLY) + 1 or start + LONGEST_REPLY
        pieces.append(text[start:end])
        start = end
    return [piece for piece in (*pieces, text[start:]) if piece.strip()] or [""]
