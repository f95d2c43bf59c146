"""Asking for a schedule in the chat."""

import contextlib

from buddy.events.calls import ApprovalDecided
from buddy.queue.location import Location
from buddy.queue.queue import Queue
from tests.support.rig import call, say, until

WEEKLY = {"name": "weekly", "cron": "0 17 * * 5", "task": "/mode full", "timezone": "Asia/Shanghai", "max_cost": 2}


def schedules(rig):
    with contextlib.closing(Queue(Location(rig.home / "queue.db"))) as queue:
        return queue.schedules.all()


async def propose(rig):
    rig.model.queue[:] = [call("schedule", **WEEKLY), say("ok")]
    await rig.session.send("every Friday at five")
    await until(lambda: rig.session.approvals)
    return next(iter(rig.session.approvals.values()))


async def test_even_full_mode_asks_and_shows_the_times_the_mode_and_the_limit(rig):
    await rig.start(attended=True, mode="full")
    asked = await propose(rig)
    shown = "\n".join(asked.details)
    assert shown.count("Fri ") == shown.count(" 17:00") == 3 and "Asia/Shanghai" in shown
    assert "Mode: full" in shown and "Cost limit: $2" in shown
    await rig.decide(asked, "rejected")
    assert not schedules(rig)

    await rig.decide(await propose(rig))
    [schedule] = schedules(rig)
    assert schedule.job.options == {"mode": "full", "max_cost": 2} and schedule.job.typed == ""
    assert "No worker" in rig.of("session/notice")[-1].text
    assert "already" in (await rig.use("schedule", **WEEKLY)).content


async def test_a_question_that_was_left_open_can_be_answered_later(rig):
    await rig.start(attended=True)
    asked = await propose(rig)
    await rig.restart()
    await rig.session.decide(ApprovalDecided(approval=asked.approval, decision="approved"))
    rig.session.resume()
    await rig.session.wait()
    assert [schedule.name for schedule in schedules(rig)] == ["weekly"]


async def test_with_nobody_to_confirm_it_is_not_offered(rig):
    await rig.start(mode="full")
    assert (await rig.use("schedule", **WEEKLY)).error == "not_found"
    assert "schedule" not in rig.offered() and not (rig.home / "queue.db").exists()


async def test_a_schedule_gets_no_more_tools_than_its_chat(rig):
    await rig.start(attended=True, tools=["schedule", "read_file"])
    await rig.decide(await propose(rig))
    assert schedules(rig)[0].job.options["tools"] == ["schedule", "read_file"]
