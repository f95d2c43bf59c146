"""What a tick starts. The clock is the `now` that is passed to `fire`."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime

import pytest

from buddy.common.errors import BuddyError, UsageError
from buddy.queue.cron import Cron

DAY = 86_400
DAILY = Cron("0 9 * * *", "Asia/Shanghai")


def ticks(expression, start, count):
    found = Cron(expression, "America/New_York").ticks(datetime.fromisoformat(start).timestamp())
    return [tick.isoformat(timespec="minutes")[5:] for tick in itertools.islice(found, count)]


def finish_all(queue):
    for run in queue.runs.recent():
        queue.runs.move(run, "done")


def test_a_tick_keeps_its_hour_through_daylight_saving_and_comes_once():
    assert ticks("0 9 * * *", "2027-03-13T00:00Z", 2) == ["03-13T09:00-05:00", "03-14T09:00-04:00"]
    assert ticks("30 2 * * *", "2027-03-14T00:00Z", 2) == ["03-14T03:00-04:00", "03-15T02:30-04:00"]
    assert ticks("30 1 * * *", "2027-11-07T00:00Z", 2) == ["11-07T01:30-04:00", "11-08T01:30-05:00"]
    assert ticks("30 1 * * *", "2027-11-07T05:30:01Z", 1) == ["11-08T01:30-05:00"]
    assert ticks("30 * * * *", "2027-11-07T05:00Z", 2) == ["11-07T01:30-04:00", "11-07T01:30-05:00"]


def test_the_time_zone_is_the_users_and_not_utc(program):
    program.env["TZ"] = "Asia/Shanghai"
    added = program.run("schedule", "add", "周报", "0 17 * * 5", "--mode", "auto", "写周报", "--json")
    due = datetime.fromisoformat(added.json()["next"])
    assert (due.weekday(), due.hour, due.utcoffset().total_seconds()) == (4, 17, 8 * 3600)
    assert added.json()["text"] == "写周报" and "buddy worker install" in added.err


@pytest.mark.parametrize("expression", ["61 * * * *", "0 0 31 2 *", "* * * *", "@daily", "R * * * *", "", "a b c d e"])
def test_nonsense_is_refused(expression):
    with pytest.raises(UsageError, match="0 17"):
        Cron.parse(expression, "UTC")


@pytest.mark.parametrize("zone", ["Beijing", "Asia", "../etc"])
def test_an_unknown_time_zone_is_refused(zone):
    with pytest.raises(UsageError, match="Asia/Shanghai"):
        Cron.parse("0 9 * * *", zone)


def test_a_tick_starts_one_run_however_many_workers_get_it(office):
    due = office.queue.schedules.add("daily", DAILY, office.job()).due
    assert office.queue.schedules.fire("daily", due - 1) is None and not office.queue.runs.recent()
    with ThreadPoolExecutor(8) as workers:
        assert set(workers.map(office.queue.schedules.fire, ["daily"] * 8, [due + 1] * 8)) == {None}
    assert len(office.queue.runs.recent()) == 1


def test_after_a_sleep_one_run_catches_up_and_what_was_missed_is_said(office):
    schedules = office.queue.schedules
    due = schedules.add("daily", DAILY, office.job()).due
    missed = schedules.fire("daily", due + 4.6 * DAY)
    [run] = office.queue.runs.recent()
    assert (missed.status, missed.session) == ("missed", run.id) and "09:00, with no worker awake: 5." in missed.text
    assert schedules.get("daily").note == missed.text and not office.queue.outbox.all_tried()
    finish_all(office.queue)
    assert schedules.fire("daily", due + 4.7 * DAY) is None and len(office.queue.runs.recent()) == 1
    assert schedules.get("daily").due == due + 5 * DAY and schedules.get("daily").last.status == "done"


def test_ticks_are_not_stacked_behind_a_question_and_do_not_burst_after_it(office):
    schedules, runs = office.queue.schedules, office.queue.runs
    due = schedules.add("daily", DAILY, office.job()).due
    schedules.fire("daily", due)
    runs.move(runs.recent()[0], "waiting")
    told = [schedules.fire("daily", due + day * DAY) for day in (1, 2, 3)]
    assert "had not finished" in told[0].text and told[1:] == [None, None]
    with pytest.raises(BuddyError, match="has not finished"):
        schedules.run_now("daily")
    finish_all(office.queue)
    assert schedules.fire("daily", due + 3.5 * DAY) is None and len(runs.recent()) == 1
    assert schedules.fire("daily", due + 4 * DAY) is None and len(runs.recent()) == 2


def test_a_pause_is_not_made_up_for_and_a_name_is_taken_once(office):
    schedules = office.queue.schedules
    due = schedules.add("daily", DAILY, office.job(), key="k").due
    assert schedules.add("daily", DAILY, office.job("other"), key="k").job.text == "go"
    with pytest.raises(UsageError, match="already"):
        schedules.add("daily", DAILY, office.job())
    schedules.pause("daily")
    assert schedules.fire("daily", due + DAY) is None and schedules.get("daily").next is None
    schedules.resume("daily")
    assert schedules.get("daily").due == due and not office.queue.runs.recent()
    with pytest.raises(UsageError, match="Did you mean daily"):
        schedules.remove("dayly")
    schedules.remove("daily")
    assert schedules.fire("daily", due) is None and not schedules.all()


def test_each_is_matched_at_the_tick_by_a_worker_that_has_the_folder(office):
    folder = office.root / "share"
    job = replace(office.job("file {}", folder), each="*.docx")
    due = office.queue.schedules.add("daily", DAILY, job).due
    told = [office.queue.schedules.fire("daily", due) for _ in range(2)]
    assert "is missing" in told[0].text and told[1] is None and not office.queue.outbox.all_tried()
    assert office.queue.schedules.get("daily").due == due
    for name in ("合同.docx", "b.docx", "~$b.docx"):
        office.write(folder / name, "")
    office.queue.schedules.fire("daily", due)
    assert [run.title for run in office.queue.runs.recent()] == ["file b.docx", "file 合同.docx"]
