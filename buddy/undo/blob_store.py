"""Where copies are kept: one SQLite file of compressed chunks, each stored once, which all processes share."""

import hashlib
import io
import json
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock

_CHUNK = 1 << 20
_BATCH = 16 << 20
_OVERHEAD = 150
_SETTINGS = """
    PRAGMA auto_vacuum = FULL;
    PRAGMA journal_mode = WAL;
    PRAGMA journal_size_limit = 1000000;
    PRAGMA synchronous = NORMAL;
"""
MIGRATIONS = (
    """
    CREATE TABLE IF NOT EXISTS chunks (name TEXT PRIMARY KEY, data BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS ages (name TEXT PRIMARY KEY, size INTEGER NOT NULL, used REAL NOT NULL) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS bases (workspace TEXT PRIMARY KEY, content TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS watches (
        session TEXT, call TEXT, snapshot TEXT, alive REAL, record TEXT, ended REAL, PRIMARY KEY (session, call)
    );
    """,
    """
    CREATE TABLE plans (session TEXT PRIMARY KEY, workspace TEXT, process INTEGER, stage TEXT, plan TEXT);
    CREATE TABLE claims (
        session TEXT, call TEXT, tree TEXT, named TEXT, process INTEGER, began REAL, ended REAL,
        PRIMARY KEY (session, call)
    );
    """,
)
"""Only ever appended. Their number is the format's version, which the table `format` holds from version 2 on."""


class NewerFormat(Exception):
    """A later version of Buddy wrote the blob store."""


class Dropped(Exception):
    """The cap has dropped this content."""


class BlobStore:
    """Content is named by the hashes of its chunks, joined by spaces. Use a blob store from one thread only."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path = path
        self._db = sqlite3.connect(path, timeout=30)
        self._unsaved = 0
        try:
            with FileLock(path.with_suffix(".lock")):  # SQLite does not wait its turn to switch to WAL
                self._migrate()
        except BaseException:
            self._db.close()
            raise

    def _migrate(self) -> None:
        numbered = self.run("SELECT 1 FROM sqlite_master WHERE name = 'format'")
        version = self.run("SELECT version FROM format")[0][0] if numbered else 0
        if version > len(MIGRATIONS):
            raise NewerFormat
        self._db.executescript(_SETTINGS)
        if due := "".join(MIGRATIONS[version:]):
            number = f"DROP TABLE IF EXISTS format; CREATE TABLE format AS SELECT {len(MIGRATIONS)} AS version;"
            self._db.executescript(f"BEGIN IMMEDIATE; {due} {number} COMMIT;")

    def close(self) -> None:
        self._db.close()

    def run(self, sql: str, *parameters: object) -> list[Any]:
        return self._db.execute(sql, parameters).fetchall()

    def commit(self) -> None:
        self._unsaved = 0
        self._db.commit()

    def rollback(self) -> None:
        self._db.rollback()

    def put(self, file: BinaryIO) -> str:
        names = []
        while data := file.read(_CHUNK):
            names.append(name := hashlib.sha256(data).hexdigest()[:32])
            if not self._db.execute("UPDATE ages SET used = ? WHERE name = ?", (time.time(), name)).rowcount:
                packed = zlib.compress(data, 1 if _compresses(data) else 0)
                self.run("INSERT OR REPLACE INTO chunks VALUES (?, ?)", name, packed)
                self.run("INSERT INTO ages VALUES (?, ?, ?)", name, len(packed) + _OVERHEAD, time.time())
            self._unsaved += len(data) + 4096
            if self._unsaved > _BATCH:  # lets other processes in
                self.commit()
        return " ".join(names)

    def get(self, content: str) -> Iterator[bytes]:
        for name in content.split():
            if not (rows := self.run("SELECT data FROM chunks WHERE name = ?", name)):
                raise Dropped
            yield zlib.decompress(rows[0][0])

    def put_json(self, value: object) -> str:
        return self.put(io.BytesIO(json.dumps(value, separators=(",", ":")).encode()))

    def get_json(self, content: str) -> Any:
        return json.loads(b"".join(self.get(content)))

    def touch(self, contents: Iterable[str]) -> set[str]:
        """Make these the newest in the blob store. Gives the chunks of them that it no longer has."""
        names = {name for content in contents for name in content.split()}
        update = "UPDATE ages SET used = ? WHERE name IN (SELECT value FROM json_each(?)) RETURNING name"
        return names - {name for (name,) in self.run(update, time.time(), json.dumps(list(names)))}

    @property
    def evictions(self) -> int:
        """Changes whenever any process drops content."""
        return int(self.run("PRAGMA user_version")[0][0])

    @property
    def size(self) -> int:
        return int(self.run("PRAGMA page_count")[0][0] * self.run("PRAGMA page_size")[0][0])

    def trim(self, cap: int) -> None:
        """Drop what was used longest ago, and a little extra so that this is not needed after every call."""
        newest_first = "SELECT name, sum(size) OVER (ORDER BY used DESC, name) AS total FROM ages"
        self._db.executemany(
            "DELETE FROM ages WHERE name = ?",
            self.run(f"SELECT name FROM ({newest_first}) WHERE total > ?", cap * 0.85),
        )
        self.run("DELETE FROM chunks WHERE name NOT IN (SELECT name FROM ages)")
        self.run(f"PRAGMA user_version = {self.evictions + 1}")


def _compresses(data: bytes) -> bool:
    """Tell whether data is worth compressing.

    Photos, archives and office files do not, and trying is most of the cost of saving them."""
    return len(data) < 65_536 or len(zlib.compress(data[-4096:], 1)) < 3_700
