"""The database format. Its version is the number of migrations applied: append to this list, never edit it."""

MIGRATIONS = [
    """
    CREATE TABLE sessions (
        id TEXT PRIMARY KEY, workspace TEXT NOT NULL, title TEXT NOT NULL, root TEXT NOT NULL, parent TEXT,
        created REAL NOT NULL, updated REAL NOT NULL, status TEXT NOT NULL, head INTEGER NOT NULL
    );
    CREATE INDEX sessions_by_recency ON sessions (parent, updated);
    CREATE INDEX sessions_by_workspace ON sessions (workspace, parent, updated);
    CREATE INDEX sessions_by_root ON sessions (root);

    CREATE TABLE events (
        id INTEGER PRIMARY KEY AUTOINCREMENT, previous INTEGER, session TEXT NOT NULL, type TEXT NOT NULL,
        time REAL NOT NULL, data TEXT NOT NULL
    );
    CREATE INDEX events_by_session ON events (session, type);
    CREATE INDEX events_by_predecessor ON events (previous);

    CREATE TABLE approvals (
        id TEXT PRIMARY KEY, root TEXT NOT NULL, event INTEGER NOT NULL, expires REAL NOT NULL, decided TEXT
    );
    CREATE INDEX approvals_by_root ON approvals (root);

    CREATE TABLE ledger (
        event INTEGER PRIMARY KEY, session TEXT NOT NULL, root TEXT NOT NULL, time REAL NOT NULL, model TEXT NOT NULL,
        input_tokens INTEGER NOT NULL, cached_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL,
        cost REAL, currency TEXT, estimated INTEGER NOT NULL
    );
    CREATE INDEX ledger_by_root ON ledger (root);
    CREATE INDEX ledger_by_time ON ledger (time);

    CREATE VIRTUAL TABLE search USING fts5 (words, root UNINDEXED);

    CREATE TABLE plugin_values (owner TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (owner, key));
    """,
    """
    UPDATE sessions SET status = 'stopped' WHERE status = 'failed' AND (
        SELECT instr(data, '"reason": "limit"') FROM events
        WHERE session = sessions.id AND type = 'turn/end' ORDER BY events.id DESC LIMIT 1
    ) > 0;
    """,
]
