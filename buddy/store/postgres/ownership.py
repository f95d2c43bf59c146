"""Who may write a session, across machines.

The owner holds an advisory lock on the very connection that it writes through, so it can never write without the lock.
After a cut it takes the lock again only if the `owners` table shows that nobody has had the session in between."""

import contextlib
import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from buddy.store.base import SessionBusy, busy
from buddy.store.database import Run
from buddy.store.postgres.database import PostgresDatabase
from buddy.text.i18n import tr


@dataclass
class Claim:
    root: str
    state: Literal["wanted", "held", "lost"] = "wanted"


class Ownership:
    """Its methods run on the database's thread, apart from `release`."""

    def __init__(self, database: PostgresDatabase) -> None:
        self._db = database
        self._claims: dict[str, Claim] = {}
        database.on_reconnect = self._take_again

    def take(self, claim: Claim) -> None:
        if claim.root in self._claims or not self._db.persist(lambda run: self._lock(run, claim)):
            raise busy(claim.root)
        self._claims[claim.root] = claim

    def take_new(self, claim: Claim) -> None:
        """Claim a new session. If the server is away, the claim is made when it is back."""
        self._claims[claim.root] = claim
        self._db.persist(lambda run: claim.state == "held" or self._lock(run, claim))

    def release(self, claim: Claim) -> None:
        with contextlib.suppress(RuntimeError):  # the store has closed, and its locks went with it
            self._db.thread.submit(self._release, claim)

    def require(self, run: Run, root: str) -> None:
        """Raise SessionBusy unless this process may write the session. Call it in the transaction that appends."""
        state = self._claims[root].state if root in self._claims else "wanted"
        if state == "lost":
            message = tr(
                "Another Buddy took over session {id} while this one had no connection to the database."
                " Leave the session, and open it again to see where it stands.",
                id=root,
            )
            raise SessionBusy(message)
        if state == "wanted" and not run("SELECT pg_try_advisory_xact_lock(?)", _key(root))[0][0]:
            raise busy(root)

    def owned(self, run: Run, roots: Collection[str]) -> set[str]:
        """Return the sessions that some process owns.

        This only looks. Trying a lock would turn away an owner that is just coming back."""
        held = run(
            "SELECT classid::bigint << 32 | objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1"
            " AND granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        )
        return {root for root in roots if (_key(root),) in held}

    def _lock(self, run: Run, claim: Claim) -> bool:
        if not run("SELECT pg_try_advisory_lock(?)", _key(claim.root))[0][0]:
            return False
        if claim.state == "held":
            sql = "SELECT 1 FROM owners WHERE root = ?1 AND client = ?2"
        else:
            sql = "INSERT INTO owners VALUES (?1, ?2) ON CONFLICT (root) DO UPDATE SET client = ?2 RETURNING 1"
        ours = False
        try:
            if ours := bool(run(sql, claim.root, self._db.client)):
                claim.state = "held"
        finally:
            if not ours:
                self._db.if_connected("SELECT pg_advisory_unlock(?)", _key(claim.root))
        return ours

    def _take_again(self, run: Run) -> None:
        for claim in self._claims.values():
            if claim.state != "lost" and not self._lock(run, claim):
                claim.state = "lost"

    def _release(self, claim: Claim) -> None:
        if self._claims.get(claim.root) is claim:
            del self._claims[claim.root]
            if claim.state == "held":
                self._db.if_connected("DELETE FROM owners WHERE root = ? AND client = ?", claim.root, self._db.client)
                self._db.if_connected("SELECT pg_advisory_unlock(?)", _key(claim.root))


def _key(root: str) -> int:
    return int.from_bytes(hashlib.sha256(f"buddy session {root}".encode()).digest()[:8], signed=True)
