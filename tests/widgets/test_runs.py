"""The queue in the list of sessions, with a real worker."""

import asyncio
import sys

import pytest
from textual import events

from buddy.events.calls import ApprovalDecided
from buddy.queue.cron import Cron
from buddy.widgets.control import queue_watcher
from buddy.widgets.control.worker_offer import WorkerOffer
from tests.queue.conftest import office  # noqa: F401
from tests.support.program import step
from tests.support.rig import call, say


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
        await tui.see("[b]Contract 0", "3 more", "周报", f"{schedule.next:%m-%d} 17:00 Shanghai")
        await choose(tui, *["down"] * 7, "d")
        await tui.question("Remove this schedule?")
        await tui.press("y", "enter")
        await tui.gone("Schedules")
    assert not queue.queue.schedules.all()


async def test_a_waiting_run_is_counted_reached_and_stopped_and_a_finished_one_is_unread(tui, queue):
    queue.script(step("shell", command="touch m"), "finished")
    first, second = queue.add("Tidy up"), queue.add("Tidy more")
    await queue.drain()
    async with tui.running(size=(90, 30)):
        await tui.see("2 waiting · Ctrl+S")
        assert tui.app.main.waiting == 2
        await tui.press("ctrl+s")
        await tui.question("touch m")
        shown = tui.app.controller.selection.root
        await tui.press("y", "enter")
        await tui.question("No worker is running. Start one?")
        await tui.press("n", "enter")
        await tui.see("Queued for a worker")
        await tui.press("escape")
        await tui.question("Cancel this run?")
        await tui.press("y", "enter")
        await tui.until(lambda: queue.status(shown) == "cancelled")
        [other] = {first, second} - {shown}
        [approval] = await tui.service.records.pending(other)
        await tui.service.record_decision(ApprovalDecided(approval=approval.asked.approval, decision="approved"))
        async with queue.working():
            await tui.see("1 unread · Ctrl+S")


async def test_a_schedule_is_paused_changed_and_run_from_its_row(tui, queue):
    schedules = queue.queue.schedules
    schedules.add("周报", Cron.parse("0 17 * * 5", "UTC"), queue.job("Report"))

    async def pick(*labels):
        await tui.click("周报")
        for label in labels:
            await tui.click(label)

    async with tui.running():
        await pick("Pause it")
        await tui.see("paused")
        await pick("Change when it runs", "Monday to Friday")
        await tui.see("At what time?")
        await tui.send("25:00")
        await tui.see("25:00 is not a time")
        await tui.send("８:30")
        await tui.until(lambda: schedules.find("周报").cron.expression == "30 8 * * 1-5")
        await pick("Change its task")
        await tui.see("Enter confirms")
        await tui.send(" again")
        await tui.until(lambda: schedules.find("周报").job.text == "Report again")
        assert schedules.find("周报").due is None
        await pick("Run it now")
        await tui.question("Start one?")
        await tui.press("s", "enter")
        await tui.see("A worker is starting")
        with tui.app.controller._offer._started as worker:
            await tui.until(queue.queue.presence.alive)
            worker.kill()


async def test_while_a_question_shows_results_open_and_one_click_opens_another_session(tui):
    async with tui.running():
        await tui.ask("first job", say("first answer"))
        await tui.press("ctrl+n")
        tui.model.queue += [call("write_file", path="a.txt", content="x"), call("shell", command="touch m")]
        await tui.send("second job")
        await tui.question("touch m")
        await tui.press(tui.app.main.keymap.keys("results")[0])
        await tui.until(lambda: len(tui.app.screen_stack) == 3)
        await tui.press("escape")
        await tui.question("touch m")
        await tui.click("first job")
        await tui.see("first answer", "1 waiting")
        await tui.type("more")
        assert tui.draft == "more"
        await tui.click("r rename")
        await tui.see("Rename the session")


async def test_a_hint_shows_beside_a_question_and_keys_after_a_click_wait_for_the_other_session(tui):
    async with tui.running():
        await tui.ask("first job", say("first answer"))
        await tui.press("ctrl+n")
        tui.model.queue += [call("shell", command="touch m")]
        await tui.send("second job")
        await tui.question("touch m")
        await tui.press("f3")
        await tui.see("No changes to files")
        async with tui.app.controller.selection.lock:  # as if the session were slow to open
            await tui.click("first job")
            await tui.until(lambda: tui.app.screen is tui.app.main)
            tui.app.post_message(events.Key("x", "x"))
            await asyncio.sleep(0.1)
        await tui.see("first answer")
        await tui.until(lambda: tui.draft == "x")


async def test_a_worker_that_cannot_start_says_why(tui, queue, monkeypatch):
    failing = [sys.executable, "-c", "raise SystemExit('buddy: FEISHU_SECRET is not set.')"]
    monkeypatch.setattr(WorkerOffer, "_command", lambda self: failing)
    queue.script("finished")
    queue.add("Weekly report")
    async with tui.running():
        await tui.click("Weekly report")
        await tui.question("No worker is running")
        await tui.press("s", "enter")
        await tui.see("could not start: FEISHU_SECRET is not set.")


async def test_without_a_queue_nothing_is_made_and_nothing_polls(tui):
    async with tui.running():
        await choose(tui)
        await asyncio.sleep(0.1)
        assert not tui.app.controller._watcher._watching and not (tui.home / "queue.db").exists()
