"""A queue of each released format still runs.

Each sample holds one run and one schedule, both for the folder ".". From format 2, it has a pruned run's key too."""

import gzip
from pathlib import Path

import pytest

from buddy.common.errors import BuddyError
from buddy.queue.job import Job
from buddy.queue.migrations import MIGRATIONS


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
async def test_what_was_queued_before_an_upgrade_is_done(office, monkeypatch, version):
    office.queue.close()
    sample = Path(__file__).with_name(f"format-{version}.db.gz")
    office.write(office.home / "queue.db", gzip.decompress(sample.read_bytes()))
    office.open()
    monkeypatch.chdir(office.work)
    await office.drain()
    overview = office.queue.overview()
    assert [(run.title, run.status) for run in overview.runs] == [("写周报", "done")]
    assert [(one.name, one.cron.timezone, one.job.options) for one in overview.schedules] == [
        ("weekly", "Asia/Shanghai", {"mode": "auto"})
    ]
    if version >= 2:
        assert office.queue.runs.add({"六月.xlsx": Job(".", "汇总")}, key="june") == ["84625e57b4"]


def test_a_newer_or_damaged_queue_is_refused_and_left_alone(office):
    office.queue.database.rows("INSERT INTO buddy_queue_format VALUES (99)")
    office.queue.close()
    with pytest.raises(BuddyError, match="newer Buddy"):
        office.open()
    (office.home / "queue.db").unlink()
    damaged = office.write(office.home / "queue.db", "not a database" * 100)
    with pytest.raises(BuddyError, match="move it away"):
        office.open()
    assert damaged.read_text() == "not a database" * 100
