"""The `sqlite` store plugin: sessions in `buddy.db`, shared by every Buddy process on this computer."""

from collections.abc import Callable

from filelock import FileLock, Timeout

from buddy.common.errors import BuddyError
from buddy.config.workspace_config import WORKSPACE_CONFIG
from buddy.kernel.context import Context
from buddy.store import full_text
from buddy.store.base import STORE, busy
from buddy.store.database import Database, Run
from buddy.store.log import Dialect, SqlStore
from buddy.store.migrations import MIGRATIONS
from buddy.text.i18n import tr

inject = [WORKSPACE_CONFIG]
provides = [STORE]

FILE_NAME = "buddy.db"
_SEARCH_PAGE = 500


async def apply(ctx: Context, config: None) -> None:
    database = await Database.open(ctx.get(WORKSPACE_CONFIG).home.data / FILE_NAME, MIGRATIONS)
    ctx.defer(database.close)
    ctx.provide(STORE, SqliteStore(database))


class SqliteStore(SqlStore):
    """For a database on disk or in memory."""

    _dialect = Dialect(
        shown_data="iif(type = 'context/compacted', json_remove(data, '$.carried'), data)",
        quarter_hour="CAST(time / 900 AS INTEGER)",
        group_object="json_group_object",
        position="instr",
    )

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._path = database.path
        self.durable = database.path is not None

    async def acquire(self, session: str) -> Callable[[], None]:
        if self._path is None:
            return lambda: None
        lock = FileLock(self._path.parent / "locks" / session, thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise busy(session) from None
        return lock.release

    def _require_owner(self, run: Run, root: str) -> None:
        """Do nothing, since a file lock cannot be lost."""

    def _index(self, run: Run, event: int, root: str, text: str) -> None:
        run("INSERT INTO search (rowid, words, root) VALUES (?, ?, ?)", event, full_text.indexed(text), root)

    async def _newest_matches(self, text: str, limit: int) -> dict[str, int]:
        newest: dict[str, int] = {}
        query, before = full_text.query(text), 2**62
        while query and len(newest) < limit:
            page = await self._db.rows(
                "SELECT root, rowid FROM search WHERE search MATCH ? AND rowid < ? ORDER BY rowid DESC LIMIT ?",
                *(query, before, _SEARCH_PAGE),
            )
            for session, before in page:
                newest.setdefault(session, before)
            if len(page) < _SEARCH_PAGE:
                break
        return newest

    async def delete(self, session: str) -> None:
        await super().delete(session)
        await self._db.rows("INSERT INTO search (search) VALUES ('optimize')")  # or the index would keep the words
        await self._db.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    async def check(self) -> str:
        [(verdict,)] = await self._db.rows("PRAGMA quick_check(1)")
        if verdict != "ok":
            raise BuddyError(
                tr("{path} is damaged ({reason}). Restore it from a backup.", path=self._path, reason=verdict)
            )
        return tr("{path}, format {version}", path=self._path or ":memory:", version=len(MIGRATIONS))
