"""The examples in docs/plugins.md."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.program import step
from tests.support.rig import call, say

GUIDE = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"```python\n# (\S+)\n(.*?)```", GUIDE, re.DOTALL))


def install(folders, *names):
    for name in names:
        folders.write(folders.home / "plugins" / name, EXAMPLES[f"plugins/{name}"])


def test_every_example_has_a_name():
    assert len(EXAMPLES) == GUIDE.count("```python") == 9


async def test_the_tools_the_hook_the_listener_and_the_command(rig):
    install(rig, "words.py", "shout.py", "house_rules.py")
    rig.configure(house_rules={"frozen_folder": "old"})
    await rig.start(allow=["shout"])
    assert (await rig.use("count_words", text="a b")).content == "2 words"
    assert (await rig.use("shout", text="hi")).content == "HI"
    assert (await rig.use("write_file", path="old/a", content="")).error == "denied"
    await rig.turn(say("ok"))
    assert "Never change anything in old/" in rig.sent()
    assert re.fullmatch("Turns so far: [34]", await rig.command("/turns"))  # the last listener may still be running


async def test_the_hooks_remind_compact_and_stop(rig):
    install(rig, "pace.py")
    rig.configure(pace={"steps": 1})
    end = await rig.turn(call("list_dir"), call("get_current_time"), say("never asked for"))
    assert (end.reason, end.message) == ("limit", "That is enough steps for one job.")
    assert "taking long" not in rig.sent(0) and "taking long" in rig.sent(1) and len(rig.model.requests) == 2
    rig.configure(pace={"tokens": 1})
    await rig.command("/reload")
    assert (await rig.turn(say("My notes."), say("ok"))).text == "ok"
    assert "the figures found so far" in rig.sent(-2) and "My notes." in rig.sent()


async def test_the_driver_goes_on_after_a_restart_without_asking_the_model_again(rig):
    install(rig, "draft.py")
    await rig.start(mode="careful")
    rig.model.queue[:] = [say("rough"), say("polished")]
    await rig.command("/draft a letter")
    assert "alone: a letter" in rig.sent(0) and not (rig.work / "draft.md").exists()
    await rig.restart()
    assert (await rig.decide(rig.of("approval/asked")[-1])).text == "Saved as draft.md."
    assert (rig.work / "draft.md").read_text() == "polished" and not rig.model.requests
    await rig.command("/undo")
    assert not (rig.work / "draft.md").exists()
    await rig.turn(say("ok"))
    roles = [message["role"] for message in rig.model.requests[-1].messages]
    assert "Saved as draft.md." in rig.sent() and "assistant assistant" not in " ".join(roles)


def test_the_front_end(program):
    install(program, "batch.py")
    program.script("Done.")
    program.configure(batch={"jobs": ["one", "two"]})
    run = program.run("--front-end", "batch")
    assert (run.status, run.out, run.err) == (0, "one: Done.\ntwo: Done.\n", "")
    run = program.run("--front-end", "bach")
    assert run.status == 2 and "Did you mean batch?" in run.err


def test_the_replaced_model(program):
    install(program, "parrot.py")
    program.configure(model={"plugin": "parrot"})
    run = program.run("-p", "pieces of eight", "--quiet")
    assert (run.out, run.err) == ("pieces of eight\n", "")


@pytest.mark.parametrize(("script", "printed"), [("test_words.py", ""), ("weekly.py", "Done.\n")])
def test_the_scripts(program, script, printed):
    install(program, "words.py")
    program.script(step("save_report", content="# Week"), "Done.")
    path = program.write(script, EXAMPLES[script])
    done = subprocess.run([sys.executable, path], cwd=program.work, env=program.env, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, printed, "")
    assert (program.work / "report.md").exists() == bool(printed)


def test_the_front_end_prints_warnings(program):
    install(program, "batch.py")
    program.write(program.home / "plugins/broken.py", "x = 1")
    program.script("Done.")
    program.configure(batch={"jobs": ["one"]})
    assert "broken.py is not running" in program.run("--front-end", "batch").out
