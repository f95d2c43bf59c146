"""Copies the sessions of a SQLite store into a PostgreSQL one, in one transaction. The source is only read."""

import asyncio
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from buddy.common.errors import BuddyError, UsageError
from buddy.store.base import Store
from buddy.store.database import Database, Run
from buddy.store.log import CHAIN
from buddy.store.migrations import MIGRATIONS
from buddy.store.postgres.database import PostgresDatabase
from buddy.store.postgres.store import PostgresStore, search_row
from buddy.store.sqlite import SqliteStore
from buddy.text.i18n import tr

_EVENT_IDS = {"driver/step": "turn", "files/undone": "turn", "goal/set": "since"}
"""The fields that hold the id of another event."""


@dataclass(frozen=True)
class CopyReport:
    """Ids of root sessions."""

    copied: list[str]
    already_there: list[str]
    changed_since: list[str]
    """Among those already there: they went on in the source after they were copied."""
    in_use: list[str]


async def copy_into(store: Store, path: Path) -> CopyReport:
    if not isinstance(store, PostgresStore):
        raise UsageError(tr("Sessions are copied into a postgres store. Set `store: {{plugin: postgres, url: ...}}`."))
    if not await asyncio.to_thread(path.is_file):
        raise UsageError(tr("There is no {path}, so there are no sessions to copy.", path=path))
    target = store.database
    database = await Database.open(path, MIGRATIONS)
    try:
        source = SqliteStore(database)
        # A finished turn may be copied from under an open window. One that is under way would run in both stores.
        unfinished = [info.id for info in await source.sessions() if info.status in ("working", "waiting")]
        in_use = await source.owned(unfinished)
        [(last,)] = await database.rows("SELECT coalesce(max(seq), 0) FROM sqlite_sequence")
    finally:
        await database.close()
    shift = await target.atomically(lambda run: _reserve_ids(run, last))

    def copy(run: Run) -> CopyReport:
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            connection.execute("BEGIN")  # so that every table is read as of one moment
            return _Copy(connection, target, run, shift, last).everything(in_use)

    try:
        return await target.atomically(copy)
    except sqlite3.Error as error:
        raise BuddyError(tr("Cannot use the database {path}: {reason}.", path=path, reason=error)) from error


def _reserve_ids(run: Run, count: int) -> int:
    """Reserve event ids, and return what to add to each id of the source. Other machines wait only for this."""
    run("LOCK TABLE events IN EXCLUSIVE MODE")
    [(used,)] = run("SELECT CASE WHEN is_called THEN last_value ELSE 0 END FROM events_id_seq")
    run("SELECT setval('events_id_seq', ?)", used + count + 1)
    return int(used)


class _Copy:
    def __init__(self, source: sqlite3.Connection, target: PostgresDatabase, run: Run, shift: int, last: int) -> None:
        self._read, self._load, self._run, self._shift, self._last = source.execute, target.load, run, shift, last

    def everything(self, in_use: set[str]) -> CopyReport:
        here = dict(self._read("SELECT id, updated FROM sessions WHERE parent IS NULL"))
        there = dict(self._run("SELECT id, updated FROM sessions WHERE id = ANY (?::text[])", list(here)))
        in_use = in_use | {root for (root,) in self._read("SELECT root FROM sessions WHERE head > ?", [self._last])}
        roots = here.keys() - there.keys() - in_use
        sessions = [row for row in self._read("SELECT * FROM sessions") if row[3] in roots]
        self._load("sessions", ((*row[:-1], row[-1] + self._shift) for row in sessions))
        owners = self._owners({row[0] for row in sessions})
        self._load("events", self._events(owners))
        self._load("search", self._search(owners))
        approvals = (row for row in self._read("SELECT * FROM approvals") if row[1] in roots)
        self._load("approvals", ((name, root, event + self._shift, *rest) for name, root, event, *rest in approvals))
        self._ledger()
        # Saved rules and plugins' values go only the first time, or a rule that was since revoked would come back.
        for owner, key, value in self._read("SELECT * FROM plugin_values"):
            if owner in roots or not (there or owner in here):
                self._run("INSERT INTO plugin_values VALUES (?, ?, ?) ON CONFLICT DO NOTHING", owner, key, value)
        changed = [root for root, updated in there.items() if here[root] > updated]
        return CopyReport(sorted(roots), sorted(there), sorted(changed), sorted(in_use - there.keys()))

    def _owners(self, sessions: set[str]) -> dict[int, str]:
        """Return the events to copy, each with its session.

        A fork inherits what it shares with one that stays behind."""
        owners: dict[int, str] = {}
        for event, previous, session in self._read("SELECT id, previous, session FROM events ORDER BY id"):
            if session in sessions:
                if previous and previous not in owners:
                    for (link,) in self._read(CHAIN.format(until="") + "SELECT link FROM chain", [previous]):
                        owners.setdefault(link, session)
                owners[event] = session
        return owners

    def _events(self, owners: dict[int, str]) -> Iterator[tuple[Any, ...]]:
        for event, previous, session, kind, moment, data in self._read("SELECT * FROM events"):
            if event in owners:
                if self._shift:
                    fields = json.loads(data)
                    self._renumber(kind, fields, event, session)
                    data = json.dumps(fields, ensure_ascii=False)
                yield event + self._shift, previous and previous + self._shift, owners[event], kind, moment, data

    def _renumber(self, kind: str, fields: dict[str, Any], event: int, session: str) -> None:
        if (name := _EVENT_IDS.get(kind)) and fields.get(name):
            fields[name] += self._shift
        elif kind == "turn/start" and fields["driver"] == "workflow":
            fields["input"].setdefault("run", f"wf-{session}-{event}")  # its steps are logged under this name
        elif kind == "context/compacted":
            for carried in fields["carried"]:
                self._renumber(carried["type"], carried, carried["id"], carried["session"])
                carried["id"] += self._shift if carried["id"] else 0

    def _search(self, owners: dict[int, str]) -> Iterator[tuple[Any, ...]]:
        for event, words in self._read("SELECT rowid, words FROM search"):
            if event in owners:
                yield search_row(event + self._shift, owners[event], words)

    def _ledger(self) -> None:
        """Copy every request once, those of deleted sessions too."""
        rows = self._read("SELECT * FROM ledger WHERE event <= ?", [self._last]).fetchall()
        roots = list({row[2] for row in rows})
        known = set(self._run("SELECT session, time FROM ledger WHERE root = ANY (?::text[])", roots))
        self._load("ledger", ((row[0] + self._shift, *row[1:]) for row in rows if (row[1], row[3]) not in known))
