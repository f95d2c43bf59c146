"""Turns that were recorded in each released format still undo and redo.

Buddy wrote each sample over three turns, and then undid the last. The JSON beside it has the records of each turn,
and the files before and after each."""

import json
import sqlite3
from contextlib import closing

import pytest

from buddy.common.errors import BuddyError
from buddy.events.undo import FilesChanged, FilesUndone
from buddy.undo.blob_store import MIGRATIONS, BlobStore
from tests.promises.stored_copies import files
from tests.promises.stored_data import HERE
from tests.support.rig import say


@pytest.fixture(params=range(1, len(MIGRATIONS) + 1), ids="copies-{}".format)
def sample(request):
    return HERE / f"copies-{request.param}.db"


@pytest.fixture
def recorded(rig, sample):
    text = sample.with_suffix(".json").read_text(encoding="utf-8")
    made_in = json.loads(text)["workspace"]
    return json.loads(text.replace(made_in, str(rig.work))) | {"workspace": made_in}


@pytest.fixture
async def copies(rig, monkeypatch, sample, recorded):
    def read_as_if_made_here(blobs, name):
        return json.loads(b"".join(blobs.get(name)).decode().replace(recorded["workspace"], str(rig.work)))

    monkeypatch.setattr(BlobStore, "get_json", read_as_if_made_here)
    for name, text in recorded["trees"][2].items():
        rig.write(name, text).chmod(0o644)
    for records in recorded["records"]:
        await rig.turn(say("done"))
        for record in records:
            listed = recorded.get("files", {}).get(record)
            await rig.session.record(FilesChanged(call="call", record=record, files=listed))
    await rig.session.record(FilesUndone(turn=rig.of("turn/start")[-1].id, **recorded.get("undone", {})))
    return rig.write(rig.home / "undo/copies.db", sample.read_bytes())


async def test_the_releases_turns_are_redone_and_undone(rig, copies, recorded):
    assert (await rig.service.undo(rig.session.id, redo=True)).complete and files(rig.work) == recorded["trees"][3]
    assert "extra.txt" in [file.name for file in await rig.service.changes.files(rig.session.id)]
    for expected in recorded["trees"][2::-1]:
        assert (await rig.service.undo(rig.session.id)).complete and files(rig.work) == expected
    with closing(sqlite3.connect(copies)) as database:
        assert database.execute("SELECT version FROM format").fetchall() == [(len(MIGRATIONS),)]


async def test_a_newer_format_is_refused_and_left_as_it_is(rig, copies):
    with closing(sqlite3.connect(copies)) as database:
        database.executescript("DROP TABLE IF EXISTS format; CREATE TABLE format AS SELECT 99 AS version")
    written = copies.read_bytes()
    with pytest.raises(BuddyError, match="newer Buddy"):
        await rig.service.undo(rig.session.id)
    assert copies.read_bytes() == written
