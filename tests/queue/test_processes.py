"""Workers as processes of their own: killed, stopped, and side by side."""

import shlex
import subprocess
import sys
from dataclasses import replace

from tests.support.program import BUDDY, step
from tests.support.rig import until

WAIT = "echo once >> ledger; until [ -e go ]; do sleep 0.05; done; echo ended >> ledger"


async def test_a_killed_workers_run_is_finished_and_no_call_is_repeated(office, program):
    office.script(step("shell", command=WAIT), "finished")
    run, first = office.add(mode="full"), program.start("worker")
    await until((office.work / "ledger").exists, 60)
    async with office.working():
        bystander = office.add("/cost")
        await until(lambda: office.status(bystander) == "done")
        assert office.queue.runs.get(run).interruptions == 0
        first.kill()
        await until(lambda: office.status(run) == "done")
    [result] = await office.events(run, "tool/result")
    assert result.error == "interrupted" and (office.work / "ledger").read_text() == "once\n"


async def test_sigterm_lets_the_step_end_and_leaves_the_rest_queued(office, program):
    office.script(step("shell", command=WAIT), "finished")
    begun, worker = office.add(mode="full"), program.start("worker", "--concurrency", "1", "--quiet")
    await until((office.work / "ledger").exists, 60)
    other = office.add("/cost")
    worker.terminate()
    assert b"Stopping" in worker.stderr.readline()
    office.write("go", "")
    assert worker.wait(60) == 0 and worker.stderr.read() == b""
    assert office.status(begun) == office.status(other) == "queued"
    assert len(await office.events(begun, "model/usage")) == 1
    await office.drain()
    assert office.status(begun) == office.status(other) == "done"
    assert (office.work / "ledger").read_text() == "once\nended\n"


async def test_runs_of_two_workers_in_one_folder_do_not_undo_each_other(office, program):
    flow = "steps:\n  - {name: make, tool: shell, arguments: {command: '%s'}}\n"
    slow = office.write("slow.yaml", flow % "touch slow; sleep 1.5")
    quick = office.write("quick.yaml", flow % "touch quick")
    first = program.run("queue", "add", "--workflow", slow, "--mode", "full").out.strip()
    async with office.working(concurrency=1):
        program.start("worker", "--concurrency", "1")
        await until(lambda: (office.work / "slow").exists() or office.status(first) == "failed", 60)
        assert (office.work / "slow").exists(), office.queue.runs.get(first).message
        [second] = office.queue.runs.add({"": replace(office.job("", mode="full"), workflow=str(quick))})
        await until(lambda: office.status(first) == office.status(second) == "done", 60)
    async with office.service() as service:
        await service.undo(await service.open(first))
    assert (office.work / "quick").exists() and not (office.work / "slow").exists()


def test_a_batch_from_the_command_line_cannot_schedule_more(office, program):
    office.script(step("shell", command=f"{shlex.quote(BUDDY)} schedule add more '* * * * *' go 2>> said"), "ok")
    office.write("in/a.txt", "")
    add = ("queue", "add", "file {}", "--each", "in/*.txt", "--key", "inbox")
    run = program.run(*add).out.strip()
    assert office.queue.runs.add(replace(office.job("{}"), each="in/*.txt").expand(), "inbox") == [run]
    assert program.run("worker", "--drain").status == 0
    [item] = program.run("queue", "--json").json()
    assert (item["id"], item["status"], item["title"]) == (run, "waiting", "file in/a.txt")
    decided = program.run("approve", item["approvals"][0])
    assert decided.status == 0 and "back on the queue" in decided.err and office.status(run) == "queued"
    assert program.run("worker", "--drain").status == 0 and office.status(run) == "done"
    assert "A person has to" in (office.work / "said").read_text() and not office.queue.schedules.all()


def test_listing_loads_no_engine_and_the_chat_no_database_library(office):
    office.add()
    check = f"""
import pathlib, sys
import buddy.queue.control, buddy.queue.tool
assert not {{"dbos", "sqlalchemy", "croniter"}} & sys.modules.keys()
from buddy.queue.queue import Location, Queue
assert len(Queue(Location(pathlib.Path({str(office.home / "queue.db")!r}))).overview().runs) == 1
assert "dbos" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", check], check=True)
