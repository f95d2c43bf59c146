"""One SQLite connection: opening and migrating it, transactions, and faults put into words."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

import aiosqlite
from filelock import FileLock

from buddy.common.errors import BuddyError
from buddy.text.i18n import tr

T = TypeVar("T")
Run = Callable[..., list[Any]]
"""Runs one statement with its parameters, and gives its rows."""

_BUSY_SECONDS = 30


class Database:
    def __init__(self, connection: aiosqlite.Connection, path: Path | None) -> None:
        self._connection, self.path = connection, path

    @classmethod
    async def open(cls, path: Path | None, migrations: Sequence[str]) -> "Database":
        """Open the file, or a database in memory, and bring it up to date."""
        try:
            if path:
                await asyncio.to_thread(_migrate, path, migrations)
            connection = await aiosqlite.connect(path or ":memory:", timeout=_BUSY_SECONDS, isolation_level=None)
        except (sqlite3.Error, OSError) as error:
            raise _fault(error, path) from error
        # With WAL, NORMAL survives any crash of the process, and saves a disk flush on every event.
        pragmas = "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;"
        await connection.executescript(pragmas + ("" if path else "".join(migrations)))
        return cls(connection, path)

    async def close(self) -> None:
        await self._connection.close()

    async def rows(self, sql: str, *parameters: Any) -> list[Any]:
        """Run one statement, which is its own transaction."""
        try:
            return list(await self._connection.execute_fetchall(sql, parameters))
        except sqlite3.Error as error:
            raise _fault(error, self.path) from error

    async def atomically(self, work: Callable[[Run], T]) -> T:
        """Commit all that `work` does with the function it is given, or none of it.

        It runs on the connection's thread, so a busy event loop never keeps other processes from writing.
        If the caller is cancelled, it still runs, before whatever is asked of the connection next."""

        def commit(connection: sqlite3.Connection) -> T:
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                return work(lambda sql, *parameters: connection.execute(sql, parameters).fetchall())

        # aiosqlite has no public way to run a function there, and a trip for each statement is slow.
        on_thread: Callable[..., Awaitable[T]] = self._connection._execute
        try:
            return await on_thread(commit, self._connection._conn)
        except sqlite3.Error as error:
            raise _fault(error, self.path) from error


def _migrate(path: Path, migrations: Sequence[str]) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # SQLite refuses a change of journal mode at once if another process is at it, so newcomers take turns.
    with FileLock(path.with_name(path.name + ".lock")):
        if not path.exists():
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)) as connection:
            [version] = connection.execute("PRAGMA user_version").fetchone()
            if version > len(migrations):
                raise BuddyError(tr("{path} was written by a newer Buddy. Upgrade Buddy to open it.", path=path))
            connection.execute("PRAGMA journal_mode = WAL")
            for number, script in enumerate(migrations[version:], version + 1):
                connection.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT;")


def _fault(error: Exception, path: Path | None) -> BuddyError:
    code = getattr(error, "sqlite_errorname", "")
    if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        advice = tr("It is damaged and was left as it is. Restore it from a backup, or move it away to start afresh.")
    elif code.startswith("SQLITE_BUSY"):
        advice = tr("Another program holds it locked. Close that program and try again.")
    else:
        advice = tr("Nothing stored was lost. Check that the disk has room and that the folder can be written to.")
    return BuddyError(tr("Cannot use the database {path}: {reason}.", path=path, reason=error) + " " + advice)
