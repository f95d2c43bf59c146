"""A session that met a limit is `stopped`, also one that format 1 stored as `failed`."""

import pytest

from buddy.events.sessions import TurnEnd
from buddy.store import migrations
from buddy.store.base import SessionInfo
from buddy.store.postgres import migrations as postgres_migrations
from tests.support.stores import on_postgres, on_sqlite

ENDS = {"stopped": ["failed", "limit"], "failed": ["limit", "failed"], "idle": ["limit", "done"]}


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
async def test_the_last_turn_decides_the_status_before_and_after_the_upgrade(kind, request, tmp_path):
    if kind == "sqlite":
        opened, where, first = on_sqlite, tmp_path / "db", migrations.MIGRATIONS[:1]
    else:
        opened, where, first = on_postgres, request.getfixturevalue("postgres"), postgres_migrations.MIGRATIONS[:1]
    async with opened(where, migrations=first) as store:
        for name, reasons in ENDS.items():
            info = SessionInfo(name, "folder", root=name)
            await store.append(info, *(TurnEnd(reason=reason, text='"reason": "limit"') for reason in reasons))
            assert info.status == name
        await store._db.atomically(lambda run: run("UPDATE sessions SET status = 'failed' WHERE status = 'stopped'"))
    async with opened(where) as store:
        assert {info.id: info.status for info in await store.sessions()} == {name: name for name in ENDS}
