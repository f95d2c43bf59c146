"""The PostgreSQL format. Its version is the number of migrations applied: append to this list, never edit it.

The tables match SQLite's column for column, apart from `search`. An event is text, since jsonb refuses a NUL."""

from collections.abc import Sequence

from buddy.common.errors import BuddyError
from buddy.store.database import Run
from buddy.text.i18n import tr

# Not "buddy": a schema with a role's name would capture that role's other tables, such as the queue's.
SCHEMA = "buddy_store"
_MIGRATION_LOCK = 0x42554459

MIGRATIONS = [
    """
    CREATE TABLE sessions (
        id TEXT COLLATE "C" PRIMARY KEY, workspace TEXT NOT NULL, title TEXT NOT NULL, root TEXT NOT NULL, parent TEXT,
        created FLOAT NOT NULL, updated FLOAT NOT NULL, status TEXT NOT NULL, head BIGINT NOT NULL
    );
    CREATE INDEX sessions_by_recency ON sessions (updated) WHERE parent IS NULL;
    CREATE INDEX sessions_by_parent ON sessions (parent);
    CREATE INDEX sessions_by_workspace ON sessions (workspace, updated);
    CREATE INDEX sessions_by_root ON sessions (root);

    CREATE TABLE events (
        id BIGSERIAL PRIMARY KEY, previous BIGINT, session TEXT COLLATE "C" NOT NULL, type TEXT NOT NULL,
        time FLOAT NOT NULL, data TEXT NOT NULL
    );
    CREATE INDEX events_by_session ON events (session, type);
    CREATE INDEX events_by_predecessor ON events (previous);

    CREATE TABLE approvals (
        id TEXT COLLATE "C" PRIMARY KEY, root TEXT NOT NULL, event BIGINT NOT NULL, expires FLOAT NOT NULL, decided TEXT
    );
    CREATE INDEX approvals_by_root ON approvals (root);
    CREATE INDEX approvals_undecided ON approvals (expires) WHERE decided IS NULL;

    CREATE TABLE ledger (
        event BIGINT PRIMARY KEY, session TEXT NOT NULL, root TEXT COLLATE "C" NOT NULL, time FLOAT NOT NULL,
        model TEXT NOT NULL, input_tokens INTEGER NOT NULL, cached_tokens INTEGER NOT NULL,
        output_tokens INTEGER NOT NULL, cost FLOAT, currency TEXT, estimated INTEGER NOT NULL
    );
    CREATE INDEX ledger_by_root ON ledger (root);
    CREATE INDEX ledger_by_time ON ledger (time);

    CREATE TABLE search (rowid BIGINT PRIMARY KEY, root TEXT NOT NULL, words TEXT NOT NULL, keys TEXT[] NOT NULL);
    CREATE INDEX search_by_keys ON search USING gin (keys);

    CREATE TABLE plugin_values (owner TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (owner, key));

    CREATE TABLE owners (root TEXT PRIMARY KEY, client TEXT NOT NULL);
    CREATE TABLE receipts (client TEXT PRIMARY KEY, number BIGINT NOT NULL, written TIMESTAMPTZ NOT NULL);
    """,
    """
    UPDATE sessions SET status = 'stopped' WHERE status = 'failed' AND (
        SELECT strpos(data, '"reason": "limit"') FROM events
        WHERE session = sessions.id AND type = 'turn/end' ORDER BY events.id DESC LIMIT 1
    ) > 0;
    """,
]


def migrate(run: Run, migrations: Sequence[str]) -> None:
    """Call it in a transaction. A database that is up to date needs no right to create anything."""
    run(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK}, 0)")
    if not run("SELECT 1 FROM pg_namespace WHERE nspname = ?", SCHEMA):
        run(f"CREATE SCHEMA {SCHEMA}")
    if not run("SELECT 1 FROM pg_tables WHERE schemaname = ? AND tablename = 'format'", SCHEMA):
        run(f"CREATE TABLE {SCHEMA}.format (version INTEGER PRIMARY KEY)")
    [(version,)] = run(f"SELECT count(*) FROM {SCHEMA}.format")
    if version > len(migrations):
        raise BuddyError(tr("The PostgreSQL store was written by a newer Buddy. Upgrade Buddy to open it."))
    for number, script in enumerate(migrations[version:], version + 1):
        run(script)
        run("INSERT INTO format VALUES (?)", number)
