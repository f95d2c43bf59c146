"""Accepting a plan, and answering the model's question."""

import pytest

from buddy.widgets.dialogs import question
from tests.support.rig import call, say

WHICH = call("ask_user", question="Which month?", answers=["January", "二月 [b]"])


@pytest.fixture(autouse=True)
def short_guard(monkeypatch):
    monkeypatch.setattr(question, "GUARD_SECONDS", 0.01)


async def test_one_key_accepts_a_plan_in_the_mode_that_the_user_picks(tui):
    async with tui.running("--mode", "plan", size=(80, 24)):
        await tui.press("f2")
        await tui.see("no plan to accept")
        tui.app.main.status.flash("")
        await tui.ask("tidy up", say("1. Write a.txt"))
        await tui.see("F2 accepts the plan and goes on in default mode", "Shift+Tab picks the mode")
        tui.model.queue += [call("write_file", path="a.txt", content="x"), say("all written")]
        await tui.press("shift+tab", "f2", "f2")
        await tui.question("a.txt", "careful mode")
        await tui.press("y", "enter")
        await tui.see("all written", "Done in")
        assert tui.sent().count("I accept the plan") == 1 and "Plan mode is off" in tui.sent()
        assert (tui.work / "a.txt").exists() and "F2" not in tui.text


async def test_a_click_accepts_a_plan(tui):
    async with tui.running("--mode", "plan"):
        await tui.ask("tidy up", say("1. Write a.txt"))
        tui.model.queue.append(say("all written"))
        await tui.click("accepts the plan")
        await tui.see("all written")


async def test_each_way_of_answering_the_models_question(tui):
    ways = {
        "answered: 二月 [b]": ["enter", "2", "enter"],
        "answered: January": ["down", "enter"],
        "answered: all year": ["3", "enter", *"all year", "enter"],
        "gave no answer": ["escape"],
    }
    async with tui.running(size=(80, 24)):
        for told, keys in ways.items():
            tui.model.queue += [WHICH, say("noted")]
            await tui.send("go")
            await tui.see("Which month?", "2 二月 [b]", "waiting for your answer", "Press a digit")
            await tui.press(*keys)
            await tui.until(lambda: not tui.session.running)
            assert told in tui.model.requests[-1].messages[-1]["content"] and tui.draft == ""
