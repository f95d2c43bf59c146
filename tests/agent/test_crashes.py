import asyncio
import json
import random
import resource
import signal

import psutil
import pytest

from tests.support.program import step
from tests.support.rig import say, until


def read_until(process, wanted):
    """Read events until `wanted(count, event)` holds."""
    for count, line in enumerate(process.stdout):
        if wanted(count, event := json.loads(line)):
            return event
    raise AssertionError(process.stderr.read())


def working_in(folder):
    return [process for process in psutil.process_iter(["cwd"]) if process.info["cwd"] == str(folder)]


@pytest.mark.parametrize("seed", range(8))
async def test_after_a_kill_at_a_random_point_the_session_goes_on_and_no_call_runs_twice(rig, program, seed):
    chance, notes = random.Random(seed), program.write("notes", "old")
    commands = [step("shell", command=f"echo {n} >> log; sleep 60 & sleep 0.05") for n in range(3)]
    edit = step("edit_file", path="notes", old_text="old", new_text="old and new")
    together = {"calls": [call for reply in (commands[1], edit, commands[2]) for call in reply["calls"]]}
    program.script(commands[0], step("read_file", path="notes"), together, "done")
    process = program.start("-p", "the first request", "--json", "--mode", "full")
    point = chance.randrange(1, 28)
    event = read_until(process, lambda count, event: count == point or event["type"] == "turn/end")
    await asyncio.sleep(chance.random() ** 2 * 0.05)  # between two events, too
    process.kill()
    process.wait()
    await until(lambda: not working_in(rig.work))

    rig.configure(model={"plugin": "scripted"})
    await rig.start(mode="full")
    await rig.open(event["session"])
    if seed % 2:
        rig.session.resume()
        await rig.session.wait()
    assert (await rig.turn(say("resumed"))).text == "resumed"
    assert "the first request" in rig.sent()
    ran = (rig.work / "log").read_text().split() if (rig.work / "log").exists() else []
    assert len(ran) == len(set(ran)) and notes.read_text() in ("old", "old and new")
    history = await rig.store.history(rig.session.id)
    started = [event.call for event in history if event.type == "tool/start"]
    for result in (event for event in history if event.type == "tool/result" and event.error):
        assert ("outcome unknown" if result.call in started else "not started") in result.content


async def test_the_model_is_told_which_call_may_have_run_and_which_did_not(rig, program):
    first, second = step("shell", command="echo begun; sleep 60"), step("shell", command="touch second")
    program.script({"calls": first["calls"] + second["calls"]})
    process = program.start("-p", "go", "--json", "--mode", "full")
    event = read_until(process, lambda _, event: event["type"] == "tool/output")
    assert "open in another Buddy" in program.run("-c", "-p", "me too").err
    process.kill()
    process.wait()
    await rig.start()
    await rig.open(event["session"])
    await rig.turn(say("ok"))
    unknown, unstarted = (result.content for result in rig.of("tool/result"))
    assert "outcome unknown" in unknown and "not started" in unstarted


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_cancels_cleanly(program, ending):
    program.script(step("shell", command="echo begun; sleep 60"))
    process = program.start("-p", "go", "--json", "--mode", "full")
    read_until(process, lambda _, event: event["type"] == "tool/output")
    process.send_signal(ending)
    result = read_until(process, lambda _, event: event["type"] == "tool/result")
    assert result["error"] == "cancelled" and "begun" in result["content"]
    assert read_until(process, lambda _, event: event["type"] == "turn/end")["reason"] == "cancelled"
    assert process.wait() == 130


def test_many_processes_share_a_new_home(program):
    program.script("ok")
    processes = [program.start("-p", f"job {number}") for number in range(4)]
    assert [process.wait() for process in processes] == [0] * 4
    assert len(program.run("sessions", "--json").json()) == 4


def test_a_full_disk_gives_a_message_and_loses_nothing(program):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    program.script("first answer", step("write_file", path="ran", content="x" * 290_000))
    program.run("-p", "first request")
    process = program.start("-c", "-p", "second request", "--mode", "full", "--quiet", preexec_fn=little_room)
    said = process.communicate()[1].decode()
    assert process.returncode == 1 and "buddy.db" in said and "disk has room" in said and "Unexpected" not in said
    assert not (program.work / "ran").exists()
    [session] = program.run("sessions", "--json").json()
    kept = program.run("sessions", "export", session["id"]).out
    assert "first answer" in kept and "second request" in kept
    program.script(ending="going on")
    assert program.run("-c", "-p", "third request").out == "going on\n"


@pytest.mark.parametrize("start", [0, 4096])
def test_a_damaged_database_gives_a_message_and_is_left_as_it_is(program, start):
    program.script("ok")
    program.run("-p", "first request")
    database = program.home / "buddy.db"
    damaged = database.read_bytes()[:start].ljust(database.stat().st_size, b"\xaa")
    database.write_bytes(damaged)
    for arguments in (["sessions"], ["-p", "again"]):
        outcome = program.run(*arguments)
        assert outcome.status == 1 and "buddy.db" in outcome.err and "damaged" in outcome.err
    assert database.read_bytes() == damaged
