import re
import sys

import pytest

from tests.support.host_contract import is_running
from tests.support.rig import until

SHELL = "PS1='ready> ' sh -i"


async def terminal(rig, action, **arguments):
    return await rig.use("terminal", action=action, **arguments)


async def test_a_repl_is_started_typed_into_interrupted_and_closed(rig):
    await rig.start(profile="code", mode="full")
    assert "running" in (await terminal(rig, "start", command=f"'{sys.executable}' -q", until=">>>")).content
    screen = await terminal(
        rig, "send", command="import os, time; print('宽' * 2, os.getpid(), os.isatty(0))", until="True"
    )
    pid = re.search(r"宽宽 (\d+) True", screen.content)[1]
    await terminal(rig, "send", command="print('a' + 'sleep'); time.sleep(300)", until="asleep")
    assert "KeyboardInterrupt" in (await terminal(rig, "send", keys=["ctrl+c"], until="KeyboardInterrupt")).content
    assert "5535" in (await terminal(rig, "send", keys=[*"2**16-1", "enter"], until="65535")).content
    assert "65535" in (await terminal(rig, "read")).content
    assert "are running" in (await terminal(rig, "start", command="cat")).content
    assert "Closed" in (await terminal(rig, "close")).content
    await until(lambda: not is_running(pid))
    assert (await terminal(rig, "read")).error == "not_found"


async def test_the_model_gets_the_screen_as_drawn_and_how_the_program_ended(rig):
    await rig.start(profile="code", mode="full")
    screen = await terminal(
        rig, "start", command=r"printf 'gone\033[2J\033[H10%%\r\033[31mdone'; exit 3", until="never"
    )
    assert screen.content == "done\n[exited with status 3]"
    assert "Start it again" in (await terminal(rig, "send", command="more")).content


async def test_typing_asks_and_reading_does_not_and_the_session_takes_its_terminals_along(rig):
    await rig.start(profile="code")
    await rig.decide(await terminal(rig, "start", command=f"echo $$; {SHELL}", until="ready>"))
    screen = await terminal(rig, "read")
    assert (await terminal(rig, "send", command="touch made")).command == "touch made"
    assert not (rig.work / "made").exists()
    await rig.service.close(rig.session.id)
    await until(lambda: not is_running(screen.content.split()[0]))


async def test_what_shell_may_not_run_cannot_be_typed(rig):
    rig.configure(permissions={"deny": ["shell(touch *)"]})
    await rig.start(profile="code", mode="full")
    assert (await terminal(rig, "start", command="touch made")).error == "denied"
    await terminal(rig, "start", command="echo up; cat", until="up")
    assert (await terminal(rig, "send", command="touch made")).error == "denied"
    await terminal(rig, "send", keys=[*"tou"], until="tou")
    assert (await terminal(rig, "send", command="ch made")).error == "denied"
    assert "made" not in (await terminal(rig, "read")).content


@pytest.mark.parametrize("arguments", [{}, {"keys": ["hyper+x"]}, {"command": "a", "keys": ["b"]}, {"command": "a\tb"}])
async def test_what_cannot_be_sent_is_refused(rig, arguments):
    await rig.start(profile="code", mode="full")
    await terminal(rig, "start", command="echo up; cat", until="up")
    assert (await terminal(rig, "send", **arguments)).error == "bad_arguments"
