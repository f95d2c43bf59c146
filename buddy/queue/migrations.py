"""The format of the queue's own tables, in SQL that SQLite and PostgreSQL share. Append to the list, never edit it."""

MIGRATIONS = [
    """
    CREATE TABLE buddy_queue_runs (
        id TEXT PRIMARY KEY, folder TEXT NOT NULL, title TEXT NOT NULL, job TEXT NOT NULL, key TEXT UNIQUE,
        schedule TEXT NOT NULL, status TEXT NOT NULL, attempt INTEGER NOT NULL DEFAULT 0,
        begun BOOLEAN NOT NULL DEFAULT FALSE,
        interruptions INTEGER NOT NULL DEFAULT 0, worker TEXT NOT NULL DEFAULT '', approvals TEXT NOT NULL DEFAULT '',
        message TEXT NOT NULL DEFAULT '', created DOUBLE PRECISION NOT NULL, updated DOUBLE PRECISION NOT NULL
    );
    CREATE INDEX buddy_queue_runs_by_status ON buddy_queue_runs (status, folder);
    CREATE INDEX buddy_queue_runs_by_schedule ON buddy_queue_runs (schedule, created);
    CREATE INDEX buddy_queue_runs_by_age ON buddy_queue_runs (created);

    CREATE TABLE buddy_queue_schedules (
        name TEXT PRIMARY KEY, cron TEXT NOT NULL, timezone TEXT NOT NULL, job TEXT NOT NULL, key TEXT NOT NULL,
        due DOUBLE PRECISION, note TEXT NOT NULL DEFAULT '', blocked_by TEXT NOT NULL DEFAULT ''
    );

    CREATE TABLE buddy_queue_outbox (
        id TEXT PRIMARY KEY, session TEXT NOT NULL, announcement TEXT NOT NULL, job TEXT NOT NULL,
        tries INTEGER NOT NULL DEFAULT 0, sent TEXT NOT NULL DEFAULT '[]', error TEXT NOT NULL DEFAULT '',
        created DOUBLE PRECISION NOT NULL
    )
    """,
    """
    CREATE TABLE buddy_queue_keys (key TEXT PRIMARY KEY, run TEXT NOT NULL);

    CREATE TABLE buddy_chat_people (
        person TEXT PRIMARY KEY, name TEXT NOT NULL, code TEXT NOT NULL UNIQUE, folder TEXT NOT NULL,
        created DOUBLE PRECISION NOT NULL
    );
    CREATE TABLE buddy_chat_sessions (person TEXT PRIMARY KEY, session TEXT NOT NULL, files TEXT NOT NULL);

    CREATE TABLE buddy_chat_messages (
        id TEXT PRIMARY KEY, person TEXT NOT NULL, position INTEGER NOT NULL, state TEXT NOT NULL, text TEXT NOT NULL,
        files TEXT NOT NULL, created DOUBLE PRECISION NOT NULL
    );
    CREATE INDEX buddy_chat_messages_by_state ON buddy_chat_messages (state, person, position);
    CREATE INDEX buddy_chat_messages_in_order ON buddy_chat_messages (person, position);
    CREATE INDEX buddy_chat_messages_by_age ON buddy_chat_messages (person, created);

    CREATE TABLE buddy_chat_replies (
        id TEXT PRIMARY KEY, person TEXT NOT NULL, position INTEGER NOT NULL, session TEXT NOT NULL,
        tries INTEGER NOT NULL DEFAULT 0, due DOUBLE PRECISION, error TEXT NOT NULL DEFAULT '',
        created DOUBLE PRECISION NOT NULL, content TEXT NOT NULL
    );
    CREATE INDEX buddy_chat_replies_in_order ON buddy_chat_replies (person, position);
    CREATE INDEX buddy_chat_replies_unsent ON buddy_chat_replies (person, position, due) WHERE due IS NOT NULL;
    CREATE INDEX buddy_chat_replies_failed ON buddy_chat_replies (created) WHERE error != '';

    CREATE TABLE buddy_chat_leader (worker TEXT NOT NULL);
    INSERT INTO buddy_chat_leader VALUES ('')
    """,
]
