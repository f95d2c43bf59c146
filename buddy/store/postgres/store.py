"""The store contract on PostgreSQL."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Self

from buddy.store import full_text
from buddy.store.database import Run
from buddy.store.log import Dialect, SqlStore
from buddy.store.postgres.database import PostgresDatabase
from buddy.store.postgres.migrations import MIGRATIONS
from buddy.store.postgres.ownership import Claim, Ownership
from buddy.text.i18n import tr


class PostgresStore(SqlStore):
    durable = True
    _dialect = Dialect(
        shown_data="data", quarter_hour="floor(time / 900)", group_object="json_object_agg", position="strpos"
    )

    def __init__(self, database: PostgresDatabase) -> None:
        super().__init__(database)
        self.database, self._ownership = database, Ownership(database)

    @classmethod
    async def open(cls, url: str, reconnect_for: float, migrations: Sequence[str] = MIGRATIONS) -> Self:
        database = PostgresDatabase(url, reconnect_for)
        await database.open(migrations)
        return cls(database)

    async def close(self) -> None:
        await self.database.close()

    async def acquire(self, session: str) -> Callable[[], None]:
        claim = Claim(session)
        try:
            await self.database.on_thread(partial(self._ownership.take, claim))
        except asyncio.CancelledError:
            self._ownership.release(claim)
            raise
        return partial(self._ownership.release, claim)

    async def acquire_new(self, session: str) -> Callable[[], None]:
        self.database.thread.submit(self._ownership.take_new, claim := Claim(session))  # so before its first append
        return partial(self._ownership.release, claim)

    async def owned(self, sessions: Collection[str]) -> set[str]:
        look = partial(self._ownership.owned, roots=sessions)
        return await self.database.on_thread(lambda: self.database.persist(look))

    def _require_owner(self, run: Run, root: str) -> None:
        self._ownership.require(run, root)

    def _index(self, run: Run, event: int, root: str, text: str) -> None:
        run("INSERT INTO search VALUES (?, ?, ?, ?)", *search_row(event, root, text))

    async def _newest_matches(self, text: str, limit: int) -> dict[str, int]:
        if not (phrases := list(filter(None, map(full_text.words, text.split())))):
            return {}
        found = await self._db.rows(
            "SELECT root, max(rowid) FROM search WHERE keys @> ?::text[] AND words LIKE ALL (?::text[])"
            " GROUP BY root ORDER BY 2 DESC LIMIT ?",
            full_text.keys([word for phrase in phrases for word in phrase]),
            [f"% {' '.join(phrase)}%" for phrase in phrases],
            limit,
        )
        return dict(found)

    async def check(self) -> str:
        [(version,)] = await self._db.rows("SELECT max(version) FROM format")
        where = tr("{path}, format {version}", path=f"PostgreSQL {self.database.place}", version=version)
        return f"{where}. " + tr("Undo's copies stay on the computer that made them.")


def search_row(event: int, root: str, text: str) -> tuple[int, str, str, list[str]]:
    """Build a message's row of the word index.

    PostgreSQL's own text search cannot split Chinese, and cannot match phrases far into a long message."""
    words = full_text.words(text)
    return event, root, " " + " ".join(words), full_text.keys(words)
