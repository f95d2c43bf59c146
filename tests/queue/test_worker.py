"""A worker in this process, on the real engine."""

import time
from dataclasses import replace
from types import SimpleNamespace

import pytest
import sqlalchemy

from buddy.common.errors import BuddyError
from buddy.events.calls import ApprovalDecided
from buddy.events.conversation import Reminder, UserMessage
from buddy.queue import control, outbox
from buddy.queue.cron import Cron
from buddy.safety.trust import locate
from tests.support.program import step
from tests.support.rig import until


async def test_runs_of_every_kind_end_as_ordinary_sessions_and_someone_is_told(office):
    office.script(step("list_dir", path="."), "all done")
    office.write("notes.txt", "the notes")
    flow = office.write("flow.yaml", "steps:\n  - {name: look, tool: read_file, arguments: {path: notes.txt}}\n")
    office.write(".buddy/config.yaml", "permissions: {deny: [shell]}")
    trusted = locate(office.work, office.config.home, office.config.composition, trust=True).composition
    office.write(".buddy/config.yaml", "permissions: {deny: []}")
    jobs = {
        "message": office.job("read @notes.txt"),
        "limit": office.job(max_steps=1),
        "workflow": replace(office.job(""), workflow=str(flow)),
        "lost workflow": replace(office.job(""), workflow=str(office.work / "gone.yaml")),
        "changed trust": replace(office.job(), composition=trusted, trusted=True),
    }
    runs = dict(zip(jobs, office.queue.runs.add(jobs), strict=True))
    elsewhere = office.add(folder=office.root / "on another machine")
    await office.drain()
    assert [office.status(run) for run in runs.values()] == ["done", "stopped", "done", "failed", "failed"]
    told = {announcement.session: announcement for announcement in office.told}
    assert len(office.told) == 6 and told[elsewhere].status == "missed"
    assert told[runs["message"]].text == "all done"
    assert "the notes" in told[runs["workflow"]].text and "trust it again" in told[runs["changed trust"]].text
    [message] = await office.events(runs["message"], UserMessage.type)
    assert "the notes" in message.attachments[0]["text"]
    assert office.status(elsewhere) == "queued" and any("on another machine" in line for line in office.warnings)


async def test_a_waiting_run_holds_no_worker_and_always_outlasts_it(office):
    office.script(step("shell", command="touch made"), "finished")
    first, second, deleted = office.add(), office.add(), office.add()
    async with office.working(concurrency=1), office.service() as service:
        await until(lambda: len(office.told) == 3)
        assert {office.status(first), office.status(second)} == {"waiting"} and not (office.work / "made").exists()
        asked = {announcement.session: announcement.approval for announcement in office.told}
        assert "touch made" in office.told[0].text

        await control.cancel(service, office.queue, second)
        await service.delete(deleted)
        await until(lambda: office.status(deleted) == "cancelled")
        assert [approval.root for approval in await service.records.pending()] == [first]

        # Decided behind the queue's back, as the TUI or an editor would.
        await service.record_decision(ApprovalDecided(approval=asked[first], decision="approved", always=True))
        await until(lambda: office.status(first) == "done")
        third = office.add()
        await until(lambda: office.status(third) == "done")
        with pytest.raises(BuddyError, match="already ended"):
            await control.cancel(service, office.queue, third)
    assert (office.work / "made").exists() and office.status(second) == "cancelled"


async def test_an_expired_question_goes_on_as_rejected_and_someone_is_told(office, monkeypatch):
    office.script(step("shell", command="touch made"), "did without")
    office.configure(approvals={"expire_after": 600})
    run = office.add()
    async with office.working():
        await until(lambda: office.told)
        monkeypatch.setattr("buddy.store.log.time", SimpleNamespace(time=lambda: time.time() + 600))
        await until(lambda: len(office.told) == 3)
    assert [announcement.status for announcement in office.told] == ["waiting", "expired", "done"]
    [result] = await office.events(run, "tool/result")
    assert result.error == "denied" and not (office.work / "made").exists()


async def test_a_run_that_a_person_finished_in_their_own_buddy_is_not_run_again(office):
    office.script(step("shell", command="echo once >> ledger"), "finished")
    run = office.add()
    async with office.working(), office.service() as service:
        await until(lambda: office.told)
        await service.take_over(office.told[0].approval, "approved")
        service.resume(run)
        await service.wait(run)
        await until(lambda: office.status(run) == "done")
    assert (office.work / "ledger").read_text() == "once\n"


async def test_a_running_run_is_cancelled_and_a_second_stop_waits_for_no_step(office):
    office.script(step("shell", command="echo >> begun; sleep 60"), "finished")
    begun, cancelled = office.work / "begun", office.add(mode="full")
    async with office.working(concurrency=1) as task, office.service() as service:
        await until(begun.exists)
        cut_short = office.add(mode="full")
        await control.cancel(service, office.queue, cancelled)
        await until(lambda: begun.read_text() == "\n\n")
        office.worker.stop()
        office.worker.stop()
        await until(task.done)
    assert [end.reason for end in await office.events(cancelled, "turn/end")] == ["cancelled"]
    assert [run.status for run in office.queue.overview().runs] == ["queued", "cancelled"]
    await office.drain()
    assert office.status(cut_short) == "done" and begun.read_text() == "\n\n"


async def test_a_failed_notification_is_shown_and_retried_only_where_it_failed(office, monkeypatch):
    monkeypatch.setattr(outbox, "_RETRY_SECONDS", [0.1] * 1000)
    down, delivered = True, []

    async def flaky(announcement):
        if down:
            raise BuddyError("errcode 93000")
        delivered.append(announcement)

    office.channels["flaky"] = flaky
    run = office.add()
    async with office.working():
        await until(lambda: office.queue.overview().undelivered)
        [(announcement, error)] = office.queue.overview().undelivered
        assert (announcement.session, error) == (run, "flaky: errcode 93000")
        down = False
        await until(lambda: not office.queue.overview().undelivered)
    assert delivered == office.told == [announcement]


async def test_a_schedule_ticks_until_the_days_budget_is_spent_and_then_costs_nothing(office, monkeypatch):
    async def price(self, usage):
        return 1.0, "USD"

    monkeypatch.setattr("buddy.model.scripted.ScriptedModel.price", price)
    monkeypatch.setattr("buddy.queue.worker._TICK_GRACE_SECONDS", 3600)  # so these ticks are the engine's own
    office.configure(budget={"day": 1})
    office.queue.schedules.add("busy", Cron.parse("* * * * * *", "UTC"), office.job())
    async with office.working(), office.service() as service:
        await until(lambda: [announcement.status for announcement in office.told].count("stopped") >= 2)
        assert (await service.records.spending(since=time.time() - 600)).costs == {"USD": 1.0}


async def test_a_budget_that_is_lowered_during_a_batch_binds_and_a_mistake_fails_nothing(office, monkeypatch):
    async def price(self, usage):
        return 1.0, "USD"

    async def outcome():
        run = office.add()
        await until(lambda: not office.queue.runs.get(run).unfinished)
        return office.status(run)

    monkeypatch.setattr("buddy.model.scripted.ScriptedModel.price", price)
    monkeypatch.setattr("buddy.service.workspace._FRESH_SECONDS", 0)
    async with office.working(), office.worker._service.hold():
        assert await outcome() == "done"
        office.configure(budget={"day": "lots"})
        assert await outcome() == "done"
        office.configure(budget={"day": 1})
        assert await outcome() == "stopped"


async def test_a_run_that_keeps_killing_its_worker_is_given_up(office):
    run = office.add()
    for dead in range(5):
        office.queue.runs.take(run, 0, str(dead))
    await office.drain()
    assert office.status(run) == "failed" and "5 times" in office.told[0].text


async def test_a_folder_that_goes_in_mid_batch_is_not_made_again_and_someone_is_told(office):
    folder = office.write(office.root / "invoices/a.txt", "").parent
    office.script(step("shell", command="mv ../invoices ../moved"), step("write_file", path="sum/a", content="x"), "ok")
    runs = [office.add(folder=folder, mode="full") for _ in range(3)]
    await office.drain(concurrency=1)
    assert not folder.exists() and sorted(map(office.status, runs)) == ["failed", "queued", "queued"]
    assert sorted(told.status for told in office.told) == ["failed", "missed"]


def test_a_worker_that_has_lost_its_run_to_another_cannot_end_it(office):
    run, runs = office.add(), office.queue.runs
    cut_off, successor = runs.take(run, 0, "one"), runs.take(run, 0, "other")
    assert not runs.move(cut_off, "failed") and runs.move(successor, "done")


async def test_a_scheduled_run_is_told_the_date_of_its_own_time_zone(office):
    office.queue.schedules.add("daily", Cron("0 9 1 1 *", "Pacific/Pago_Pago"), office.job())
    office.script(step("get_current_time"), "ok")
    [run] = office.queue.schedules.run_now("daily")
    await office.drain()
    [now], [place] = await office.events(run, "tool/result"), await office.events(run, Reminder.type)
    assert "-11:00" in now.content and f"{now.content[:10]} in Pacific/Pago_Pago" in place.text


async def test_old_runs_are_pruned_but_for_their_keys_their_sessions_and_a_schedules_latest(office):
    office.script("done")
    runs, schedules = office.queue.runs, office.queue.schedules
    [keyed], plain = runs.add({"": office.job()}, key="june"), office.add("Plain")
    schedules.add("weekly", Cron.parse("0 17 * * 5", "UTC"), office.job())
    [first] = schedules.run_now("weekly")
    await office.drain()
    [latest] = schedules.run_now("weekly")
    await office.drain()
    waiting = office.add("Not yet")
    office.queue.database.rows("UPDATE buddy_queue_runs SET created = created - 3e6, updated = updated - 3e6")
    runs.prune()
    assert {run.id for run in runs.recent()} == {latest, waiting}
    assert runs.add({"": office.job()}, key="june") == [keyed] and not runs.get(keyed)
    async with office.service() as service:
        assert all([await service.records.exists(run) for run in (keyed, plain, first)])


def test_a_key_holds_when_its_run_is_pruned_in_the_same_moment(office):
    runs = office.queue.runs
    [first] = runs.add({"": office.job()}, key="june")
    office.queue.database.rows("UPDATE buddy_queue_runs SET status = 'done', created = 0, updated = 0")

    @sqlalchemy.event.listens_for(office.queue.database.sql, "before_cursor_execute", named=True)
    def prune_first(statement, **_):
        if statement.startswith("INSERT INTO buddy_queue_runs"):
            runs.prune()

    assert runs.add({"": office.job()}, key="june") == [first]
    assert runs.recent() == []
