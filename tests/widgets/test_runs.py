"""The queue in the list of sessions, with a real worker."""

import asyncio

import pytest

from buddy.queue.cron import Cron
from buddy.widgets.control import queue_watcher
from tests.queue.conftest import office  # noqa: F401
from tests.support.program import step


@pytest.fixture
def queue(tui, office, monkeypatch):  # noqa: F811
    monkeypatch.setattr(queue_watcher, "_FOLLOWING_SECONDS", 0.05)
    monkeypatch.setattr(queue_watcher, "_BUSY_SECONDS", 0.05)
    return office


async def choose(tui, *keys):
    tui.app.main.left.display = True
    tui.app.controller._view.sidebar.enter()
    await tui.press("home", *keys)


async def test_a_run_is_followed_from_before_it_begins_and_answered_there(tui, queue):
    wait = step("shell", command="until [ -e go ]; do sleep 0.05; done")
    queue.script({"text": "First I wait.", **wait}, "All finished.")
    run = queue.add("Weekly report")
    async with tui.running():
        await tui.see("Queue · no worker", "Weekly report", "○ queued")
        await choose(tui, "enter")
        await tui.see("No worker is running")
        async with queue.working():
            await tui.question("until [ -e go ]")
            await tui.press("y", "enter")
            await tui.see("First I wait.", "A worker is on it")
            assert run not in tui.service.owned
            queue.write("go", "")
            await tui.see("All finished.")
            await tui.until(lambda: run in tui.service.owned and not tui.app.controller._watcher._watching)
            await tui.gone("Queue")
        assert queue.status(run) == "done" and tui.text.count("All finished.") == 1


async def test_a_waiting_run_can_be_cancelled_while_it_is_on_screen(tui, queue):
    queue.script(step("shell", command="touch m"), "finished")
    run = queue.add("Tidy up")
    await queue.drain()
    async with tui.running("--resume", run):
        await tui.question("touch m")
        await tui.press("ctrl+c")
        await tui.question("Cancel this run?")
        await tui.press("y", "enter")
        await tui.until(lambda: run in tui.service.owned)
    assert queue.status(run) == "cancelled" and not (queue.work / "m").exists()


async def test_a_batch_is_counted_and_a_schedule_shows_its_next_time(tui, queue):
    for number in range(9):
        queue.add(f"[b]Contract {number}")
    schedule = queue.queue.schedules.add("周报", Cron.parse("0 17 * * 5", "Asia/Shanghai"), queue.job("Report"))
    async with tui.running():
        await tui.see("[b]Contract 0", "3 more", "周报", f"Fri {schedule.next:%Y-%m-%d} 17:00")
        await choose(tui, *["down"] * 7, "d")
        await tui.question("Remove this schedule?")
        await tui.press("y", "enter")
        await tui.gone("Schedules")
    assert not queue.queue.schedules.all()


async def test_without_a_queue_nothing_is_made_and_nothing_polls(tui):
    async with tui.running():
        await choose(tui)
        await asyncio.sleep(0.1)
        assert not tui.app.controller._watcher._watching and not (tui.home / "queue.db").exists()
