"""Running a script: its calls, its questions, its limits and its errors."""

import contextlib

import psutil
import pytest

from buddy.events.calls import ApprovalDecided
from tests.support.rig import call, calls, say, until

TIDY = """
at_first = len(find_files("*.txt"))
print("moving")
move_files([{"source": "a.txt", "target": "kept/a.txt"}])
remove = delete_file
remove("b.txt")
delete_file(paths=["c.txt"])
print(at_first, len(find_files("*.txt")))
"""
DIE = """
import os
def apply(ctx, config):
    def die(call, result):
        if call.arguments.get("path") == "fatal.txt":
            os.kill(os.getpid(), 9)

    ctx.on("tools/post-execute", die)
"""


async def run(rig, code):
    return await rig.use("script", code=code)


def three_files(folders):
    for name in "abc":
        folders.write(f"{name}.txt", name)


def interpreters():
    found = []
    for child in psutil.Process().children():
        with contextlib.suppress(psutil.Error, OSError):
            found += [child] if child.name().startswith("monty") and child.status() != psutil.STATUS_ZOMBIE else []
    return found


async def saved_state(rig):
    [first] = {event.call for event in rig.of("tool/call") if event.name == "script"}
    return await rig.session.store.get_value(rig.session.id, f"script/{rig.session.id}/{first}")


async def test_only_what_it_prints_and_its_last_value_reach_the_model(rig):
    rig.write("a.txt", "private words")
    result = await run(
        rig, "# Copy it\nwrite_file('b.txt', content=read_text('a.txt'))\nprint('one', end='')\n{'n': 2}"
    )
    assert result.content == "one\n{'n': 2}" and (rig.work / "b.txt").read_text() == "private words"
    assert [(event.name, event.title) for event in rig.of("tool/call")] == [
        ("script", "Copy it"),
        ("read_file", "a.txt"),
        ("write_file", "b.txt"),
    ]
    assert "private words" not in rig.sent()
    await rig.command("/undo")
    assert not (rig.work / "b.txt").exists()


async def test_it_runs_in_order_with_its_neighbours(rig):
    slow = ("script", {"code": "import time\ntime.sleep(0.1)\nwrite_file('new.txt', 'made')"})
    await rig.turn(calls(slow, ("read_file", {"path": "new.txt"})), say("ok"))
    assert rig.of("tool/result")[-1].content == "made"


async def test_its_calls_are_judged_as_the_models_own(rig):
    rig.write("long.txt", "line\n" * 50)
    asked = await run(rig, "read_file('long.txt', limit=1)\nwrite_file('long.txt', 'gone')")
    assert asked.name == "write_file" and "has not seen" in asked.reason


async def test_in_plan_mode_it_reads_and_changes_nothing(rig):
    rig.write("a.txt", "seven")
    await rig.start(mode="plan")
    result = await run(rig, "print(read_text('a.txt'))\nwrite_file('b.txt', '')")
    assert result.content.startswith("seven") and "plan mode" in result.content and not (rig.work / "b.txt").exists()


async def test_it_has_only_the_tools_on_offer(rig):
    rig.write("a.txt", "private")
    await rig.start(tools=["script", "list_dir"])
    for code in ("read_text('a.txt')", "write_file('b.txt', '')", "script('1')", "open('a.txt').read()"):
        assert (await run(rig, code)).error == "failed"
    assert "private" not in rig.sent()


async def test_a_users_tool_keeps_its_name(rig):
    rig.write(
        rig.home / "plugins/mine.py",
        "import buddy\n@buddy.tool(risk='read')\ndef checksum(n: int):\n    return n + 1\n",
    )
    assert (await run(rig, "checksum(41)")).content == "42"


async def test_it_parks_at_each_question_and_goes_on_in_a_new_process(rig):
    three_files(rig)
    asked = await run(rig, TIDY)
    for name in ("b.txt", "c.txt"):
        assert asked.title == name and (rig.work / name).exists() and await saved_state(rig)
        await rig.restart()
        rig.model.queue[:] = [say("done")]
        await rig.decide(asked)
        asked = rig.of("approval/asked")[-1]
    assert rig.of("tool/result")[-1].content == "moving\n3 0"
    assert [event.name for event in rig.of("tool/result")].count("move_files") == 1 and not await saved_state(rig)


async def test_its_question_comes_back_after_the_user_quits(rig):
    three_files(rig)
    await rig.start(attended=True)
    rig.model.queue[:] = [call("script", code=TIDY)]
    await rig.session.send("go")
    await until(lambda: rig.session.approvals)
    await rig.restart()
    await rig.decide(rig.of("approval/asked")[-1])
    assert not (rig.work / "b.txt").exists() and rig.of("approval/asked")[-1].title == "c.txt"


async def test_a_question_of_its_subagent_parks_it_too(rig):
    three_files(rig)
    code = "write_file('new.txt', 'x')\nprint(subagent('delete a.txt'))"
    assert await rig.turn(call("script", code=code), call("delete_file", path="a.txt")) is None
    await rig.restart()
    rig.model.queue[:] = [say("it is gone"), say("done")]
    await rig.decide(rig.of("approval/asked")[-1])
    assert rig.of("tool/result")[-1].content == "it is gone"


async def test_a_rejection_reaches_the_model_even_if_the_script_catches_it(rig):
    three_files(rig)
    asked = await run(rig, "try:\n    delete_file('a.txt')\nexcept PermissionError:\n    print('went on')")
    await rig.decide(asked, "rejected", reason="I need it")
    assert rig.of("tool/result")[-1].content == "went on\n[The user rejected delete_file a.txt. I need it]"


async def test_its_state_goes_when_the_user_moves_on(rig):
    three_files(rig)
    await run(rig, TIDY)
    await rig.turn(say("ok"), text="never mind")
    assert not await saved_state(rig) and (rig.work / "b.txt").exists()


async def test_state_that_will_not_load_ends_it_and_withdraws_its_question(rig):
    three_files(rig)
    asked = await run(rig, TIDY)
    key = f"script/{rig.session.id}/{rig.of('tool/call')[0].call}"
    await rig.session.store.set_value(rig.session.id, key, await saved_state(rig) | {"state": "eJwDAAAAAAE="})
    rig.session.resume()
    await rig.session.wait()
    result = rig.of("tool/result")[-1]
    assert result.error == "interrupted" and "1 move_files" in result.content
    assert not await rig.session.decide(ApprovalDecided(approval=asked.approval, decision="approved"))


@pytest.mark.parametrize("resumed", [True, False])
async def test_after_a_kill_it_repeats_nothing_and_says_how_far_it_came(program, rig, resumed):
    program.write(program.home / "plugins/die.py", DIE)
    code = "for name in ('one', 'fatal', 'never'):\n    write_file(name + '.txt', name)"
    program.script({"calls": [{"name": "script", "arguments": {"code": code}}]}, "ok")
    assert abs(program.run("-p", "go").status) == 9
    (program.work / "one.txt").unlink()
    await rig.start()
    [info] = await rig.session.store.sessions()
    session = await rig.open(info.id)
    if resumed:
        session.resume()
    else:
        await session.send("go on")
    await session.wait()
    [said] = [result.content for result in rig.of("tool/result") if result.name == "script"]
    assert "1 write_file" in said and "write_file fatal.txt is unknown" in said
    assert [path.name for path in program.work.glob("*.txt")] == ["fatal.txt"]


async def test_esc_ends_it_and_the_model_learns_what_is_done(rig):
    await rig.start()
    rig.model.queue[:] = [call("script", code="write_file('a.txt', '')\nprint('busy')\nwhile True: pass")]
    await rig.session.send("go")
    await until(lambda: any("busy" in event.text for event in rig.of("tool/output")))
    await rig.session.cancel()
    result = rig.of("tool/result")[-1]
    assert (result.name, result.error) == ("script", "cancelled") and "write_file a.txt" in result.content
    await until(lambda: not interpreters())


@pytest.mark.parametrize(
    ("limit", "code", "said"),
    [
        ({"timeout": 0.1}, "while True: pass", "limit of 0.1 s"),
        ({"timeout": 0.1}, "import time\ntime.sleep(300)", "limit of 0.1 s"),
        ({"memory_mb": 50}, "x = []\nwhile True: x.append('a' * 10**7)", "may use 50 MB"),
        ({"max_calls": 3}, "while True:\n    try: list_dir()\n    except Exception: pass", "limit of 3 calls"),
        ({"max_calls": 3}, "while True:\n    try: read_text()\n    except Exception: pass", "limit of 3 calls"),
    ],
)
async def test_a_limit_costs_only_that_script(rig, limit, code, said):
    rig.configure(script=limit)
    result = await run(rig, code)
    assert result.error and said in result.content
    assert (await run(rig, "6 * 7")).content == "42"


async def test_errors_give_the_line_and_what_to_use(rig):
    advice = {
        "del x": ".pop(key)",
        "def f(): yield 1": "Append to a list",
        "import re; re.sub('a', lambda m: 'b', 'a')": "re.finditer",
        "class Mine(Exception): pass": "ValueError",
        "list(map(read_text, ['a']))": "for loop",
        "open('a.txt')": "read_text",
        "import os; os.listdir('.')": "find_files",
        "import pandas": "read_table",
        "import io": "splitlines",
        "import zipfile": "run_code",
        "read_tabel('a')": "Did you mean read_table?",
        "x = (": "SyntaxError",
        "read_text('missing.txt')": "FileNotFoundError: read_text: missing.txt does not exist",
        "write_file('a', 'b', 'c')": "write_file(path, content",
        "write_file('a', float('nan'))": "nan",
        "read_table('no.csv')": "Line 2: read_table('no.csv')\nFileNotFoundError",
        "checksum(5)": "checksum(path)",
    }
    for code, said in advice.items():
        result = await run(rig, f"x = 1\n{code}")
        assert result.error == "failed" and result.content.startswith(f"Line 2: {code}") and said in result.content, (
            code
        )


async def test_a_failure_keeps_the_output_and_names_the_calls_that_stay_done(rig):
    result = await run(rig, "def share(n):\n    return 1 / n\nprint('so far')\nwrite_file('a.txt', '')\nshare(0)")
    assert result.content.split("\n") == [
        "so far",
        "Calls already done: 1 write_file. The last was write_file a.txt.",
        "Line 5: share(0)",
        "Line 2: return 1 / n",
        "ZeroDivisionError: division by zero",
    ]


async def test_it_may_leave_early_and_long_output_keeps_both_ends(rig):
    result = await run(rig, "print('first', 'x' * 1_000_000, 'last')\nraise SystemExit\nprint('never')")
    assert not result.error and result.content.startswith("first") and result.content.endswith("last")
    assert len(result.content) < 30_000


@pytest.mark.parametrize(("zone", "offset"), [("Asia/Shanghai", "+0800"), ("Pacific/Honolulu", "-1000")])
async def test_the_clock_is_in_the_runs_time_zone(rig, zone, offset):
    await rig.start(timezone=zone)
    code = "from datetime import datetime\nprint(datetime.now().astimezone().strftime('%z'))"
    assert offset in (await rig.use("script", code=code)).content
