import pytest

from buddy import office
from buddy.events.calls import ApprovalDecided
from buddy.events.conversation import Usage
from buddy.model.base import Reply
from buddy.office import encryption
from buddy.widgets.control import approvals
from buddy.widgets.dialogs import question
from tests.support.rig import call, say


@pytest.fixture(autouse=True)
def short_guard(monkeypatch):
    monkeypatch.setattr(question, "GUARD_SECONDS", 0.01)


async def asked_to_run(tui, command, *shown):
    tui.model.queue += [call("shell", command=command), say("moving on")]
    await tui.send("go")
    await tui.question(*shown)


async def test_each_way_of_answering(tui):
    ways = [(["y", "enter"], True), (["1", "enter"], True), (["Ｙ", "enter"], True), (["left", "enter"], True)]
    ways += [(["n", "enter"], False), (["enter"], False), (["escape"], False)]
    async with tui.running():
        for number, (keys, runs) in enumerate(ways):
            await asked_to_run(tui, f"touch made{number}", f"touch made{number}", "Reject")
            await tui.press(*keys)
            await tui.until(lambda: not tui.session.running)
            assert (tui.work / f"made{number}").exists() == runs, keys
        await asked_to_run(tui, "touch clicked", "touch clicked")
        await tui.pilot.click("#choice-y")
        await tui.until((tui.work / "clicked").exists)


async def test_typing_never_answers_and_stays_in_the_composer(tui, gate, monkeypatch):
    monkeypatch.setattr(question, "SENTENCE_SECONDS", 600)
    monkeypatch.setattr(question, "TYPING_SECONDS", 600)
    target = tui.write("old.log", "x")
    async with tui.running():
        tui.model.queue.append(gate.then(call("delete_file", path="old.log")))
        await tui.send("tidy up")
        await tui.type("and sa")
        gate.set()
        await tui.see("old.log", "keyboard to be still")
        await tui.press("y", "1", "backspace", "enter")
        await tui.pilot.click("#choice-y")
        assert tui.draft == "and say" and tui.session.approvals and target.exists()


async def test_a_stray_letter_raises_the_guard_again(tui, monkeypatch):
    async with tui.running():
        await asked_to_run(tui, "touch made", "touch made")
        monkeypatch.setattr(question, "SENTENCE_SECONDS", 600)
        await tui.type("way")
        await tui.see("keyboard to be still", "next message: way")
        assert tui.session.approvals and tui.draft == "way"


async def test_no_text_answers_and_all_of_it_reaches_the_composer(tui, monkeypatch):
    monkeypatch.setattr(question, "SENTENCE_SECONDS", 0.01)
    async with tui.running():
        await asked_to_run(tui, "touch made", "touch made")

        async def kept(text):
            await tui.question()
            await tui.press("enter")
            assert tui.draft == text and tui.session.approvals and isinstance(tui.app.screen, question.Question)
            tui.app.main.composer.put("")

        for text in ("1月份的不要删", "AI写的\u3000不要删", "1\r", "y\ry\t2"):
            await tui.burst(text)
            await kept(text.replace("\r", "\n"))
        await tui.paste("y")
        await kept("y")
        await tui.press("1")
        await tui.see("Enter to confirm")
        await tui.burst("月份")
        await kept("1月份")
        await tui.press("1", "月")
        await kept("1月")
        await tui.press("1", "backspace")
        await kept("")
        monkeypatch.setattr(question, "GUARD_SECONDS", 0.5)
        await tui.type("also")
        await kept("also")
        await tui.press("y")
        await tui.see("Enter to confirm")
        await tui.pilot.pause(1)
        assert tui.session.approvals
        await tui.press("enter")
        await tui.until((tui.work / "made").exists)


async def test_a_dialog_with_a_field_keeps_a_burst(tui):
    async with tui.running():
        await asked_to_run(tui, "touch made", "touch made")
        await tui.press("f", "enter")
        await tui.see("instead?")
        await tui.burst("1月份的\r不要删")
        await tui.press("enter")
        await tui.see("moving on")
        assert "1月份的\n不要删" in tui.sent() and tui.draft == ""


async def test_the_conversation_can_be_read_while_a_question_waits(tui):
    words = "".join(f"Reason {number}.\n\n" for number in range(30))
    async with tui.running(size=(80, 24)):
        tui.model.queue += [Reply(words, calls=call("shell", command="touch made").calls), say("moving on")]
        await tui.send("go")
        await tui.question("Reason 29.", "waiting for approval", "default mode")
        await tui.press("pageup")
        await tui.gone("Reason 29.")
        await tui.press("ctrl+end", "n", "enter")
        await tui.see("moving on", "Reason 26.")


async def test_ctrl_c_stops_the_whole_turn(tui):
    async with tui.running():
        await asked_to_run(tui, "touch made", "touch made")
        await tui.press("ctrl+c")
        await tui.until(lambda: not tui.session.running)
        assert tui.session.state.last_end.reason == "cancelled" and len(tui.model.requests) == 1


async def test_a_subagents_question_says_whose_it_is(tui):
    async with tui.running():
        tui.model.queue += [call("subagent", task="dig deep"), call("shell", command="touch made")]
        await tui.send("go")
        await tui.question("touch made", "Asked by a subagent: dig deep")


async def test_a_spent_budget_asks_before_going_on(tui):
    tui.configure(budget={"turn": 0.1})
    dear = Reply(calls=call("list_dir").calls, usage=Usage(cost=0.25, currency="USD"))
    async with tui.running(size=(80, 24)):
        tui.model.queue += [dear, say("went on")]
        await tui.send("go")
        await tui.question("$0.25", "Go on (y)")
        await tui.press("y", "enter")
        await tui.see("went on")


async def test_a_question_in_words_shows_whole_and_can_wait(tui, monkeypatch):
    monkeypatch.setattr(approvals, "TYPING_SECONDS", 0)
    tui.write("ask.yaml", "{name: ask, steps: [{name: office, ask: '%s Which office?'}]}" % ("Some context. " * 30))
    async with tui.running(size=(80, 24)):
        await tui.send("/run ask.yaml go")
        await tui.see("1 waiting")
        await tui.press("ctrl+s")
        await tui.see("office?", "Enter answers")
        await tui.press("ctrl+l")
        await tui.see("needs you")
        await tui.press("escape")
        await tui.see("Enter answers")
        await tui.send("Berlin")
        await tui.until(lambda: tui.session.state.last_end)
        assert tui.session.state.last_end.reason == "done"
        await tui.see("Berlin")


async def test_a_rule_out_of_sight_is_shown_before_it_is_saved(tui):
    async with tui.running(size=(80, 24)):
        tui.model.queue += [call("shell", command="echo filler\n" * 40 + "mkdir one"), say("moving on")]
        await tui.send("go")
        await tui.see("more than fits")
        await tui.press("a", "enter")
        await tui.see("shell(mkdir", "Always again")
        assert tui.session.approvals
        await tui.press("a", "enter")
        await tui.see("moving on")


async def test_blank_space_cannot_push_a_command_out_of_sight(tui):
    async with tui.running(size=(80, 24)):
        await asked_to_run(tui, "echo a" + "\n" * 80 + "echo b;" + " " * 3000 + "touch LAST", "×80", "touch LAST")


async def test_always_shows_its_rule_first_and_then_holds(tui):
    async with tui.running():
        await asked_to_run(tui, "mkdir one", "Always saves", "shell(mkdir")
        await tui.press("a", "enter")
        await tui.see("moving on")
        (tui.work / "one").rmdir()
        await tui.ask("again", call("shell", command="mkdir one"), say("done"))
        assert (tui.work / "one").exists()


async def test_a_reason_reaches_the_model(tui):
    async with tui.running():
        await asked_to_run(tui, "touch made", "touch made")
        await tui.press("f", "enter")
        await tui.see("What should Buddy do instead?")
        await tui.send("use another name")
        await tui.see("moving on")
        assert "use another name" in tui.sent() and not (tui.work / "made").exists()


async def test_an_edited_command_needs_its_own_decision(tui):
    async with tui.running():
        await asked_to_run(tui, "touch draft", "touch draft")
        await tui.press("e", "enter")
        await tui.see("Edit the command")
        await tui.send("-final")
        await tui.question("touch draft-final")
        await tui.press("y", "enter")
        await tui.see("moving on")
        assert [path.name for path in tui.work.iterdir()] == ["draft-final"]


async def test_the_dialog_closes_when_decided_elsewhere(tui):
    async with tui.running():
        await asked_to_run(tui, "touch made", "touch made")
        await tui.press("f", "enter")
        await tui.see("instead?")
        [approval] = tui.session.approvals
        await tui.session.store.decide(ApprovalDecided(approval=approval, decision="approved"))
        await tui.see("moving on")
        assert tui.app.screen is tui.app.main


async def test_a_question_can_wait_and_comes_back_after_a_restart(tui):
    async with tui.running():
        await asked_to_run(tui, "touch made", "touch made")
        await tui.press("ctrl+l")
        await tui.see("Waiting for your answer", "needs you")
        await tui.press("escape")
        await tui.question("touch made")
        await tui.press("ctrl+d")
        await tui.until(lambda: tui.app.return_code == 0)
    async with tui.running():
        await tui.see("needs you")
        await tui.press("ctrl+s")
        await tui.question("touch made")
        await tui.press("y", "enter")
        await tui.until((tui.work / "made").exists)


async def test_nothing_hides_in_a_long_command_on_a_small_screen(tui):
    command = "echo \x1b[8m\u202e [b]\n" + "echo filler\n" * 60 + "touch LAST"
    async with tui.running(size=(80, 24)):
        tui.model.queue.append(call("shell", command=command))
        await tui.send("go")
        await tui.see("\\x1b[8m\\u202e [b]", "more than fits", "Reject (n)", "Edit (e)")
        await tui.press(*["pagedown"] * 6)
        await tui.see("touch LAST")


async def test_the_dialog_shows_an_edits_diff(tui):
    tui.write("a.txt", "old line\n")
    async with tui.running("--mode", "careful"):
        edit = call("edit_file", path="a.txt", old_text="old", new_text="new")
        tui.model.queue += [call("read_file", path="a.txt"), edit]
        await tui.send("go")
        await tui.question("-old line", "+new line")


async def test_shift_tab_cycles_the_mode(tui):
    async with tui.running():
        for mode in ("auto", "plan", "careful", "default"):
            await tui.press("shift+tab")
            await tui.see(f"{mode} mode")
            assert tui.session.options.mode == mode


async def test_a_password_is_typed_masked_and_with_its_spaces(tui):
    tui.write("pay.xlsx", encryption.encrypt(office.create("xlsx", "Ann,410", {}).data, " zq7 "))
    async with tui.running():
        tui.model.queue += [call("read_file", path="pay.xlsx"), say("moving on")]
        await tui.send("go")
        await tui.see("pay.xlsx is protected by a password")
        await tui.type(" zq7 ")
        await tui.see("•••••")
        await tui.press("enter")
        await tui.see("moving on")
        assert "Ann,410" in tui.sent() and "zq7" not in tui.sent() + tui.draft
