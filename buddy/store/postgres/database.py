"""One PostgreSQL connection on a thread of its own, which comes back after a cut without repeating a commit.

psycopg's asynchronous connection cannot run on the event loop that Windows needs for child processes."""

import asyncio
import contextlib
import functools
import itertools
import re
import secrets
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import psycopg
from psycopg.conninfo import conninfo_to_dict

from buddy.common.errors import BuddyError
from buddy.common.tasks import uninterrupted
from buddy.store.base import StoreUnreachable
from buddy.store.database import Run
from buddy.store.postgres.migrations import SCHEMA, migrate
from buddy.store.postgres.url import malformed
from buddy.text.i18n import tr
from buddy.text.plain import one_line
from buddy.text.secrets import redact

T = TypeVar("T")

_OLDEST_SERVER = 14
_RETRY_SECONDS = 0.2
# A machine that loses power closes no connection. With these, each end gives up on the other within half a minute.
_DEFAULTS = {
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
}
_SETTINGS = (
    f"SET search_path = {SCHEMA}; SET default_transaction_isolation = 'read committed'; SET tcp_user_timeout = 25000;"
    " SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"
)


class PostgresDatabase:
    """Work is done in the order in which it was given. A method that is not async must be called on `thread`."""

    _connection: psycopg.Connection[Any]

    def __init__(self, url: str, reconnect_for: float) -> None:
        try:
            given = conninfo_to_dict(url)
        except (psycopg.Error, UnicodeError):
            raise malformed() from None  # libpq's words would quote the password
        self.client = f"buddy {secrets.token_hex(8)}"
        self.place = f"{given.get('host', 'localhost')}:{given.get('port', 5432)}/{given.get('dbname', '')}"
        self.thread = ThreadPoolExecutor(1, "postgres")
        self.on_reconnect: Callable[[Run], None] = lambda run: None
        self._parameters: dict[str, Any] = {**_DEFAULTS, **given}
        self._parameters |= {"application_name": self.client, "client_encoding": "UTF8"}
        self._reconnect_for = reconnect_for
        self._down_since: float | None = None
        self._commits = itertools.count(1)

    async def open(self, migrations: Sequence[str]) -> None:
        try:
            await uninterrupted(self.on_thread(lambda: self._open(migrations)))
        except BaseException:
            await self.close()
            raise

    async def close(self) -> None:
        await uninterrupted(self.on_thread(self._close))
        self.thread.shutdown(wait=False)

    async def on_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self.thread.submit(work))

    async def rows(self, sql: str, *parameters: Any) -> list[Any]:
        """Run one statement that is safe to repeat."""
        return await self.on_thread(lambda: self.persist(lambda run: run(sql, *parameters)))

    async def atomically(self, work: Callable[[Run], T]) -> T:
        """Commit all that `work` does, once, or none of it."""
        number, results = next(self._commits), list[T]()

        def commit(run: Run) -> T:
            # If the connection broke during the commit, only the receipt can tell whether that went through.
            if not (results and run("SELECT 1 FROM receipts WHERE client = ? AND number = ?", self.client, number)):
                with self._connection.transaction():
                    run(
                        "INSERT INTO receipts VALUES (?1, ?2, now())"
                        " ON CONFLICT (client) DO UPDATE SET number = ?2, written = now()",
                        *(self.client, number),
                    )
                    results.append(work(run))
            return results[-1]

        return await uninterrupted(self.on_thread(lambda: self.persist(commit)))

    def persist(self, work: Callable[[Run], T]) -> T:
        """Do `work`, and do it again on a new connection if this one breaks.

        The time allowed counts from the start of the outage, so that what waits behind it does not wait as long."""
        first_try = True
        while True:
            reconnecting = self._connection.closed
            try:
                if reconnecting:
                    self._reconnect()
                result = work(self._run)
            except psycopg.Error as error:
                if not self._connection.closed:
                    raise self._fault(error) from None
                self._down_since = self._down_since or time.monotonic()
                if reconnecting or not first_try:
                    if time.monotonic() - self._down_since >= self._reconnect_for:
                        raise self._fault(error) from None
                    time.sleep(_RETRY_SECONDS)
                first_try = False
            else:
                self._down_since = None
                return result

    def if_connected(self, sql: str, *parameters: Any) -> None:
        """Run a statement if the server can be reached. It is for tidying up, which is not worth a wait or an error."""
        with contextlib.suppress(psycopg.Error):
            self._run(sql, *parameters)

    def load(self, table: str, rows: Iterable[Sequence[Any]]) -> None:
        """Insert many rows, inside `atomically`."""
        with self._connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(_storable(row))

    def _run(self, sql: str, *parameters: Any) -> list[Any]:
        cursor = self._connection.execute(_numbered(sql) if parameters else sql, _storable(parameters) or None)
        return cursor.fetchall() if cursor.description else []

    def _connect(self) -> None:
        self._connection = psycopg.connect(autocommit=True, cursor_factory=psycopg.RawCursor, **self._parameters)
        self._run(_SETTINGS)

    def _open(self, migrations: Sequence[str]) -> None:
        try:
            self._connect()
            server = self._connection.info
            encoding = server.parameter_status("server_encoding")
            if server.server_version < _OLDEST_SERVER * 10_000 or encoding not in ("UTF8", "SQL_ASCII"):
                needs = tr("Buddy needs PostgreSQL {version} or later, and a database in UTF8.", version=_OLDEST_SERVER)
                raise BuddyError(needs)
            with self._connection.transaction():
                migrate(self._run, migrations)
                self._run("DELETE FROM receipts WHERE written < now() - interval '7 days'")  # of killed processes
        except psycopg.Error as error:
            raise self._fault(error) from None

    def _reconnect(self) -> None:
        try:
            self._connect()
            # The server may not know yet that the old connection is dead, and it holds our locks.
            self._run(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
                " WHERE application_name = ? AND pid != pg_backend_pid()",
                self.client,
            )
            self.on_reconnect(self._run)
        except BaseException:
            self._connection.close()  # nothing may be written on a connection that lacks the locks
            raise

    def _close(self) -> None:
        if hasattr(self, "_connection"):
            self.if_connected("DELETE FROM receipts WHERE client = ?", self.client)
            self.if_connected("SELECT pg_advisory_unlock_all()")  # the server would do so only a moment later
            self._connection.close()

    def _fault(self, error: psycopg.Error) -> BuddyError:
        reason = one_line(redact(str(error)).partition("\n")[0], 300).rstrip(".")
        if isinstance(error, psycopg.errors.InsufficientPrivilege):
            advice = tr("Ask its administrator to make your user the owner of the database.")
        else:
            advice = tr("Nothing stored was lost. Check that the server is up and store.url is right, then try again.")
        fault = tr("Cannot use the database {path}: {reason}.", path=self.place, reason=reason)
        kind = StoreUnreachable if self._down_since else BuddyError
        return kind(f"{fault} {advice}")


@functools.lru_cache(256)
def _numbered(sql: str) -> str:
    """Return PostgreSQL's parameters for SQLite's, where a bare `?` follows the highest number so far."""
    highest = 0

    def number(mark: re.Match[str]) -> str:
        nonlocal highest
        own = int(mark[1] or highest + 1)
        highest = max(highest, own)
        return f"${own}"

    return re.sub(r"\?(\d*)", number, sql)


def _storable(values: Sequence[Any]) -> list[Any]:
    """Remove NULs from a statement's parameters.

    PostgreSQL's text has no NUL. An event's own are safe, since JSON escapes them."""
    return [value.replace("\0", "\ufffd") if isinstance(value, str) else value for value in values]
