"""The store contract in the SQL that SQLite and PostgreSQL both speak."""

import json
import time
from abc import abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, ClassVar, Literal, Protocol, TypeVar, cast

from buddy.events.base import Event, from_json, json_text
from buddy.events.calls import ApprovalAsked, ApprovalDecided
from buddy.events.conversation import AssistantMessage, Compacted, Usage, UserMessage
from buddy.store import full_text
from buddy.store.base import Approval, Hit, SessionInfo, Store
from buddy.store.database import Run
from buddy.store.projections import RECORD_DECISION, project, status_after
from buddy.store.spending import Spending

T = TypeVar("T")

CHAIN = """
    WITH RECURSIVE chain (link, earlier, kind, steps) AS (
        SELECT id, previous, type, 1 FROM events WHERE id = ?1
        UNION ALL SELECT id, previous, type, steps + 1 FROM events JOIN chain ON id = earlier {until}
    )
"""
_COLUMNS = "id, session, type, time"
_NO_LIMIT = 2**62


class Connection(Protocol):
    """Parameters are written `?`, or `?1`, `?2` and so on."""

    async def rows(self, sql: str, *parameters: Any) -> list[Any]: ...
    async def atomically(self, work: Callable[[Run], T]) -> T: ...


@dataclass(frozen=True)
class Dialect:
    shown_data: str
    """An event's `data`, perhaps without what a compaction carries."""
    quarter_hour: str
    """The whole part of `time / 900`. In every time zone, a day begins on one."""
    group_object: str
    """The function that gathers keys and values into a JSON object."""
    position: str
    """The function that finds its second argument in its first, or gives 0."""


class SqlStore(Store):
    """A subclass adds what each database does in its own way: ownership, and the index of words."""

    _dialect: ClassVar[Dialect]

    def __init__(self, database: Connection) -> None:
        self._db = database

    @abstractmethod
    def _require_owner(self, run: Run, root: str) -> None:
        """Raise SessionBusy if this process has lost the session to another."""

    @abstractmethod
    def _index(self, run: Run, event: int, root: str, text: str) -> None: ...

    @abstractmethod
    async def _newest_matches(self, text: str, limit: int) -> dict[str, int]:
        """Return for each session its newest message that has every word."""

    async def append(self, session: SessionInfo, *events: Event) -> None:
        def write(run: Run) -> SessionInfo:
            self._require_owner(run, session.root)
            new = replace(session, updated=time.time(), created=session.created or time.time())
            for event in events:
                event.session, event.time = session.id, new.updated
                data = {name: value for name, value in vars(event).items() if name not in ("session", "id", "time")}
                [(event.id,)] = run(
                    "INSERT INTO events (previous, session, type, time, data) VALUES (?, ?, ?, ?, ?) RETURNING id",
                    *(new.head, session.id, event.type, event.time, json_text(data)),
                )
                new.head, new.status = event.id, status_after(event, new.status)
                project(run, new, event)
                if isinstance(event, UserMessage | AssistantMessage) and event.text and session.parent is None:
                    self._index(run, event.id, session.id, event.text)
            run(
                "INSERT INTO sessions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)"
                " ON CONFLICT (id) DO UPDATE"
                " SET title = coalesce(nullif(sessions.title, ''), ?3), updated = ?7, status = ?8, head = ?9",
                *(new.id, new.workspace, new.title, new.root, new.parent),
                *(new.created, new.updated, new.status, new.head),
            )
            return new

        new = await self._db.atomically(write)
        session.head, session.status, session.created, session.updated = new.head, new.status, new.created, new.updated

    async def branch(self, head: int, *, limit: int | None = None, types: Collection[str] = ()) -> list[Event]:
        return await self._shown(
            CHAIN.format(until="WHERE steps < ?2"), "id IN (SELECT link FROM chain)", types, head, limit or _NO_LIMIT
        )

    async def since_compaction(self, head: int) -> list[Event]:
        return await self._events(
            CHAIN.format(until="WHERE kind != 'context/compacted'")
            + f"SELECT {_COLUMNS}, data FROM events WHERE id IN (SELECT link FROM chain) ORDER BY id",
            head,
        )

    async def predecessor(self, event: int) -> int | None:
        rows = await self._db.rows("SELECT previous FROM events WHERE id = ?", event)
        return rows[0][0] if rows else None

    async def history(self, session: str, *, types: Collection[str] = ()) -> list[Event]:
        own = await self._shown("", "session = ?1", types, session)
        first = await self._db.rows("SELECT previous FROM events WHERE session = ? ORDER BY id LIMIT 1", session)
        return await self.branch(first[0][0], types=types) + own if first and first[0][0] else own

    async def _shown(self, start: str, condition: str, types: Collection[str], *parameters: Any) -> list[Event]:
        if types:
            condition += f" AND type IN ({_marks(types)})"
        events = await self._events(
            f"{start} SELECT {_COLUMNS}, {self._dialect.shown_data} FROM events WHERE {condition} ORDER BY id",
            *(*parameters, *types),
        )
        return [replace(event, carried=[]) if isinstance(event, Compacted) else event for event in events]

    async def _events(self, sql: str, *parameters: Any) -> list[Event]:
        return [_event(*row) for row in await self._db.rows(sql, *parameters)]

    async def sessions(
        self, *, workspace: str | None = None, parent: str | None = None, limit: int | None = None
    ) -> list[SessionInfo]:
        wanted = {column: value for column, value in (("parent", parent), ("workspace", workspace)) if value}
        where = " AND ".join([f"{column} = ?" for column in wanted] + ([] if parent else ["parent IS NULL"]))
        return await self._sessions(f"{where} ORDER BY updated DESC LIMIT ?", *wanted.values(), limit or _NO_LIMIT)

    async def find(self, prefix: str) -> list[SessionInfo]:
        return await self._sessions("id >= ?1 AND id < ?1 || '~' LIMIT 6", prefix)

    async def _sessions(self, condition: str, *parameters: Any) -> list[SessionInfo]:
        costs = (
            f"SELECT CAST({self._dialect.group_object}(currency, total) AS TEXT)"
            " FROM (SELECT currency, sum(cost) AS total FROM ledger WHERE ledger.root = found.id"
            " AND cost IS NOT NULL AND currency IS NOT NULL GROUP BY currency) AS totals"
        )
        rows = await self._db.rows(
            f"SELECT *, ({costs}) FROM (SELECT * FROM sessions WHERE {condition}) AS found ORDER BY updated DESC",
            *parameters,
        )
        return [replace(SessionInfo(*columns), costs=json.loads(costs or "{}")) for *columns, costs in rows]

    async def rename(self, session: str, title: str) -> None:
        await self._db.rows("UPDATE sessions SET title = ? WHERE id = ?", title, session)

    async def delete(self, session: str) -> None:
        family = "SELECT id FROM sessions WHERE root = ?1"

        def erase(run: Run) -> None:
            # A fork shares its source's early events, so it inherits those that it still needs.
            for fork, point in run(
                "SELECT fork.session, fork.previous FROM events fork JOIN events source ON source.id = fork.previous"
                " WHERE source.session = ?1 AND fork.session != ?1",
                session,
            ):
                shared = CHAIN.format(until="")
                run(
                    shared + "UPDATE search SET root = ?2 WHERE rowid IN (SELECT link FROM chain) AND root = ?3",
                    *(point, fork, session),
                )
                run(
                    shared + "UPDATE events SET session = ?2 WHERE id IN (SELECT link FROM chain) AND session = ?3",
                    *(point, fork, session),
                )
            run("DELETE FROM search WHERE rowid IN (SELECT id FROM events WHERE session = ?)", session)
            run("DELETE FROM plugin_values WHERE owner = ?", session)
            run("DELETE FROM approvals WHERE root = ?", session)
            run(f"DELETE FROM events WHERE session IN ({family})", session)
            run("DELETE FROM sessions WHERE root = ?", session)

        await self._db.atomically(erase)

    async def search(self, text: str, limit: int = 50) -> list[Hit]:
        if not (words := text.lower().split()):
            return []
        newest = await self._newest_matches(text, limit)
        in_title = " AND ".join([f"{self._dialect.position}(lower(title), ?) > 0"] * len(words))
        found = await self._sessions(
            f"id IN ({_marks(newest)}) OR (parent IS NULL AND {in_title}) ORDER BY updated DESC LIMIT ?",
            *(*newest, *words, limit),
        )
        shown = [newest[info.id] for info in found if info.id in newest]
        matches = await self._db.rows(f"SELECT id, data FROM events WHERE id IN ({_marks(shown)})", *shown)
        snippets = {event: full_text.snippet(json.loads(data)["text"], text) for event, data in matches}
        hits = ((info, newest.get(info.id, info.head or 0)) for info in found)
        return [Hit(info, event, snippets.get(event, info.title)) for info, event in hits]

    async def approvals(
        self, *, prefix: str = "", root: str | None = None, pending: bool = False, limit: int = 200
    ) -> list[Approval]:
        now = time.time()
        rows = await self._db.rows(
            "SELECT root, decided, event, session, type, time, data FROM approvals JOIN events ON events.id = event"
            " WHERE approvals.id >= ?1 AND approvals.id < ?1 || '~' AND (CAST(?2 AS TEXT) IS NULL OR root = ?2)"
            " AND (NOT ?3 OR (decided IS NULL AND expires > ?4)) ORDER BY event DESC LIMIT ?5",
            *(prefix, root, pending, now, limit),
        )
        found = []
        for root_id, decision, *event in rows:
            asked = cast(ApprovalAsked, _event(*event))
            decided = cast(ApprovalDecided, from_json(json.loads(decision))) if decision else None
            if decided is None and asked.expires <= now:
                decided = ApprovalDecided(approval=asked.approval, decision="expired", time=asked.expires)
            found.append(Approval(asked, root_id, decided))
        return found

    async def decide(self, decision: ApprovalDecided) -> bool:
        decision.time = time.time()
        given = (json.dumps(decision.to_json()), decision.approval, decision.time)
        won = await self._db.atomically(lambda run: run(RECORD_DECISION + " AND expires > ? RETURNING id", *given))
        return bool(won)

    async def spending(self, *, root: str | None = None, after: int = 0, since: float = 0) -> Spending:
        # The plus signs keep SQLite from choosing the wrong index.
        where = "event > ? AND +time >= ? AND root = ?" if root else "+event > ? AND time >= ?"
        return (await self._totals("''", str, where, after, since, *filter(None, [root]))).get("", Spending())

    async def spending_by(self, key: Literal["day", "model", "session"], since: float = 0) -> dict[str, Spending]:
        if key == "day":
            return await self._totals(self._dialect.quarter_hour, _local_day, "time >= ?", since)
        return await self._totals("model" if key == "model" else "root", str, "time >= ?", since)

    async def _totals(self, key: str, name: Callable[[Any], str], where: str, *parameters: Any) -> dict[str, Spending]:
        totals: dict[str, Spending] = {}
        for group, requests, read, cached, written, cost, currency, estimated in await self._db.rows(
            f"SELECT {key}, count(*), sum(input_tokens), sum(cached_tokens), sum(output_tokens), sum(cost), currency,"
            f" max(estimated) FROM ledger WHERE {where} GROUP BY 1, currency, cost IS NULL ORDER BY max(time)",
            *parameters,
        ):
            usage = Usage(input_tokens=read, cached_tokens=cached, output_tokens=written, cost=cost, currency=currency)
            totals.setdefault(name(group), Spending()).add(replace(usage, estimated=bool(estimated)), requests)
        return totals

    async def get_value(self, owner: str, key: str) -> Any:
        rows = await self._db.rows("SELECT value FROM plugin_values WHERE owner = ? AND key = ?", owner, key)
        return json.loads(rows[0][0]) if rows else None

    async def set_value(self, owner: str, key: str, value: Any) -> None:
        if value is None:
            await self._db.rows("DELETE FROM plugin_values WHERE owner = ? AND key = ?", owner, key)
        else:
            await self._db.rows(
                "INSERT INTO plugin_values VALUES (?1, ?2, ?3) ON CONFLICT (owner, key) DO UPDATE SET value = ?3",
                *(owner, key, json.dumps(value)),
            )


def _marks(values: Collection[object]) -> str:
    return ", ".join("?" * len(values)) or "NULL"


def _local_day(quarter_hour: float) -> str:
    return date.fromtimestamp(quarter_hour * 900).isoformat()


def _event(number: int, session: str, kind: str, moment: float, data: str) -> Event:
    return from_json(json.loads(data) | {"id": number, "session": session, "type": kind, "time": moment})
