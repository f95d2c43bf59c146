import asyncio
from dataclasses import replace

import pytest
from rich.cells import cell_len
from textual import events

from buddy.agent.command import COMMANDS, Command
from buddy.common.errors import BuddyError, UsageError
from buddy.config.workspace_config import Composition
from buddy.events.conversation import Usage
from buddy.kernel.context import Context
from buddy.model.base import ModelError
from buddy.service.resume_hint import resume_command
from buddy.widgets.composer.pastes import split_words
from tests.support.rig import call, say


async def test_the_panel_shows_tasks_tools_and_cost(tui):
    usage = Usage(input_tokens=2000, cached_tokens=1500, output_tokens=40, cost=0.25, currency="CNY")
    tasks = [{"text": "Count the files", "status": "done"}, {"text": "Write the index", "status": "active"}]
    async with tui.running():
        await tui.ask("go", call("todo", items=tasks), call("read_file", path="gone.md"), say("ok", usage=usage))
        expected = ("Tasks 1/2", "▸ Write the index", "✗ read_file", "gone.md", "¥0.2500", "/ 128.0k", "Cache hits")
        await tui.see(*expected)
    async with tui.running("-c"):
        await tui.see(*expected)


async def test_a_background_approval_marks_and_rings_but_leaves_the_keyboard(tui, gate):
    async with tui.running():
        tui.model.queue.append(gate.then(call("shell", command="touch made")))
        await tui.send("first job")
        await tui.until(lambda: tui.model.requests)
        await tui.press("ctrl+n")
        await tui.see("● working", "New session")
        gate.set()
        await tui.see("! needs you", "1 waiting")
        await tui.type("yes")
        assert tui.bells == 1 and tui.draft == "yes"
        await tui.press("ctrl+s")
        await tui.question("touch made")


async def test_a_session_that_finishes_out_of_sight_is_unread_and_let_go_of(tui, gate):
    async with tui.running():
        first = tui.session
        tui.model.queue.append(gate.then(say("first is finished")))
        await tui.press("shift+tab", *"first job", "enter")
        await tui.until(lambda: tui.model.requests)
        await tui.type("half a thought")
        await tui.press("ctrl+n")
        await tui.until(lambda: tui.draft == "")
        gate.set()
        await tui.see("✓ unread")
        await tui.until(lambda: first.id not in tui.service.owned)
        assert "first is finished" not in tui.text
        await tui.press("ctrl+s")
        await tui.see("first is finished", "auto mode")
        await tui.gone("unread")
        assert tui.draft == "half a thought"
    async with tui.running("-c"):
        assert tui.draft == "half a thought"


async def test_sessions_are_switched_renamed_and_deleted_by_keyboard(tui):
    async with tui.running():
        await tui.ask("older topic", say("older answer"))
        await tui.send("/new")
        await tui.ask("newer topic", say("newer answer"))
        await tui.gone("New session")
        await tui.press("ctrl+l")
        await tui.press("down", "r")
        await tui.see("Rename the session")
        await tui.send("[b]renamed")
        await tui.see("[b]renamed")
        await tui.press("enter")
        await tui.see("older answer")
        await tui.press("ctrl+l")
        await tui.press("d")
        await tui.question("Delete this session?", "[b]renamed")
        await tui.press("y", "enter")
        await tui.gone("renamed")
        assert [info.title for info in await tui.session.store.sessions()] == ["newer topic"]


async def test_search_finds_a_chinese_word_and_opens_at_it(tui):
    async with tui.running():
        await tui.ask("weekly", say("本周完成了接口联调。"))
        await tui.ask("more", say("filler\n\n" * 80))
    async with tui.running():
        await tui.press("ctrl+r")
        await tui.see("Type to search")
        await tui.type("联调")
        await tui.see("接口联调")
        await tui.press("enter")
        await tui.until(lambda: tui.app.screen is tui.app.main and "接口联调" in tui.text)


async def test_resume_with_no_id_offers_a_picker_and_a_wrong_id_is_refused(tui):
    async with tui.running():
        await tui.ask("pick me", say("picked"))
        session = tui.session.id
    async with tui.running("--resume"):
        await tui.see(session)
        await tui.press("enter")
        await tui.see("picked")
    with pytest.raises(UsageError, match="no session nope"):
        async with tui.running("--resume", "nope", ready=False):
            await tui.app.workers.wait_for_complete()


async def test_a_session_of_another_process_is_read_only_until_it_is_free(tui, rig):
    await rig.turn(say("said elsewhere"))
    async with tui.running("-c"):
        await tui.see("said elsewhere", "read-only")
        await tui.send("mine now")
        await tui.see("Leave it there")
        assert tui.draft == "mine now"
        await rig.aclose()
        await tui.press("ctrl+l")
        await tui.press("enter")
        await tui.gone("read-only")
        assert tui.session.id == rig.session.id and tui.draft == "mine now"


async def test_a_subagent_opens_from_the_sidebar(tui):
    async with tui.running():
        await tui.ask("go", call("subagent", task="dig deep"), say("child speaking"), say("parent speaking"))
        await tui.see("└ dig deep")
        await tui.press("ctrl+l")
        await tui.press("down", "enter")
        await tui.see("child speaking", "to read only")
        await tui.press("escape")
        await tui.see("parent speaking")


async def test_leaving_while_work_runs_asks_first(tui, gate):
    async with tui.running():
        tui.model.queue.append(gate.then(say("never")))
        await tui.send("long job")
        await tui.see("Working")
        await tui.press("ctrl+d")
        await tui.question("Quit while work runs?", "long job")
        await tui.press("n", "enter")
        await tui.gone("Quit while")
        await tui.send("/quit")
        await tui.question("Quit while work runs?")
        await tui.press("y", "enter")
        await tui.until(lambda: tui.app.return_code == 0)


async def test_a_background_job_keeps_its_session_open(tui):
    async with tui.running("--mode", "full"):
        first = tui.session
        await tui.ask("serve", call("shell", command="sleep 600", background=True), say("started"))
        await tui.see("In the background: 1")
        await tui.send("/new")
        await tui.ask("other", say("ok"))
        assert tui.session is not first and first.id in tui.service.owned


async def test_escape_twice_rewinds(tui):
    async with tui.running():
        await tui.ask("a wrong turn", say("wrong answer"))
        await tui.press("escape", "escape")
        await tui.see("1. a wrong turn")
        await tui.press("enter")
        await tui.until(lambda: tui.draft == "a wrong turn" and "wrong answer" not in tui.text)


async def test_the_parting_command_repeats_what_chose_the_plugins_and_the_model(tui):
    patch = tui.write("my patch.yaml", "ui: {bell: false}")
    flags = ["--profile", "code", "--patch", str(patch), "--model", "big"]
    async with tui.running(*flags, "--mode", "full"):
        await tui.ask("go", say("ok"))
    assert split_words(tui.parting_message.partition(": ")[2]) == ["buddy", *flags, "--resume", tui.session.id]
    workspace = tui.session.workspace
    local = Composition(overrides={"model": {"plugin": "llama", "model": "me/tiny"}})
    workspace.config = replace(workspace.config, composition=local)
    assert resume_command(tui.session, {}) == f"buddy --local me/tiny --resume {tui.session.id}"


async def test_a_draft_outlasts_a_quit_before_the_first_message(tui):
    async with tui.running():
        await tui.type("a long thought")
    assert "is kept" in tui.parting_message
    async with tui.running("--cwd", str(tui.write(tui.root / "other/file", "").parent)):
        assert tui.draft == ""
    async with tui.running():
        assert tui.draft == "a long thought"
        await tui.ask(", finished", say("ok"))
    async with tui.running():
        assert tui.draft == ""


@pytest.mark.parametrize("line", ["/slow", "/slow fails"])
async def test_a_slow_commands_output_goes_to_the_session_that_ran_it(tui, gate, line):
    async def slow(session, fails, ui):
        await gate.wait()
        ui.draft("offered text")
        if fails:
            raise BuddyError("late words")
        return "late words"

    async with tui.running():
        Context(tui.session.workspace.kernel, "test").add(COMMANDS, "slow", Command("slow", "Takes its time", slow))
        await tui.ask("first", say("first answer"))
        await tui.send(line)
        await tui.see("/slow…")
        await tui.press("ctrl+n")
        await tui.gone("first answer")
        gate.set()
        await tui.see("1 unread")
        assert "late words" not in tui.text and tui.draft == ""
        await tui.press("ctrl+s")
        await tui.see("first answer", "late words")
        assert tui.draft == "offered text"


async def test_a_session_that_met_a_limit_is_called_stopped(tui):
    async with tui.running("--max-steps", "1"):
        await tui.ask("go", call("list_dir"))
        await tui.see("■ stopped")
        assert "failed" not in tui.text and tui.session.status == "stopped"
        await tui.ask("again", ModelError("It broke."))
        await tui.see("✗ failed")


async def test_only_a_web_link_opens_on_a_click(tui, monkeypatch):
    opened = []
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr("webbrowser.open", lambda address: opened.append(address) or True)
    long = "https://example.com/" + "x" * 90 + "END"
    async with tui.running(size=(80, 24)):
        await tui.ask("go", say(f"见 [报告 one](http://example.com/a) and [two](file:///etc/passwd)\n\n{long}"))
        await tui.see("END")
        for word in ("and", "two", "one", "END"):
            y, row = next((y, row) for y, row in enumerate(tui.text.split("\n")) if word in row)
            await tui.pilot.click(offset=(cell_len(row.partition(word)[0]), y))
        await tui.until(lambda: long in opened)
        assert opened == ["http://example.com/a", long]


async def test_a_draft_that_nothing_can_store_is_printed_on_leaving(tui):
    tui.configure(store={"plugin": "memory"})
    async with tui.running():
        await tui.type("a long thought")
    assert tui.parting_message == "Not sent: a long thought"


async def test_clear_stays_in_the_sessions_folder_and_the_demo_stays_out_of_it(tui):
    async with tui.running():
        await tui.ask("go", say("an answer"))
    elsewhere = ["--cwd", str(tui.write(tui.root / "other/file", "").parent), "--resume", tui.session.id]
    async with tui.running(*elsewhere):
        await tui.see("an answer")
        await tui.send("/clear")
        await tui.gone("an answer")
        assert tui.session.info.workspace == str(tui.work)
    with pytest.raises(UsageError, match="stays out of other folders"):
        async with tui.running(*elsewhere, "--demo", ready=False):
            await tui.app.workers.wait_for_complete()


async def test_on_a_narrow_terminal_the_side_panes_are_toggles(tui):
    async with tui.running(size=(80, 24)):
        await tui.see("default mode")
        assert "Sessions" not in tui.text and "Cache hits" not in tui.text
        await tui.press("ctrl+t")
        await tui.see("Cache hits")
        await tui.press("ctrl+l")
        await tui.see("Sessions")
        await tui.gone("Cache hits")
        await tui.press("escape")
        await tui.gone("Sessions")
        await tui.pilot.resize_terminal(160, 48)
        await tui.see("Sessions", "Cache hits")


async def test_keys_in_one_burst_go_where_they_would_if_typed_slowly(tui):
    async with tui.running():
        await tui.ask("older topic", say("older answer"))
        older = tui.session.id
        await tui.press(*"kept", "ctrl+n", *"fresh")
        await tui.until(lambda: tui.session.id != older and tui.draft == "fresh")
        await tui.ask("", say("newer answer"))
        await tui.gone("New session")
        await tui.press("ctrl+l", "down", "enter", *" up")
        await tui.until(lambda: tui.session.id == older and tui.draft == "kept up")
        await tui.press("ctrl+r", *"newer", "enter")
        await tui.until(lambda: tui.session.id != older and tui.app.screen is tui.app.main)
        await tui.see("▌fresh")  # the list, which marks the session on screen, is drawn last
        await tui.press("ctrl+l")
        await tui.press("down", "enter", *" again")
        await tui.until(lambda: tui.session.id == older and tui.draft == "kept up again")
        await tui.press("ctrl+p", *"status", "enter")
        await tui.see("Sandbox")
        assert len(tui.model.requests) == 2


async def test_a_key_never_overtakes_one_that_is_still_being_handled(tui):
    async with tui.running():
        await tui.ask("older topic", say("older answer"))
        await tui.press("ctrl+l")
        async with tui.app.controller.selection.lock:  # the new session is slow to open
            for key in "nup":
                tui.app.post_message(events.Key(key, None))
                await asyncio.sleep(0.02)
        await tui.gone("older answer")
        await tui.press()
        assert tui.draft == "up"


async def test_a_sentence_typed_into_the_list_deletes_nothing(tui):
    async with tui.running():
        await tui.ask("precious", say("ok"))
        await tui.press("ctrl+l")
        await tui.press("d")
        await tui.see("Delete this session?")
        await tui.type("o you")
        await tui.question("Delete this session?")
        assert await tui.session.store.sessions()


async def test_queued_text_does_not_hide_that_another_session_waits(tui, gate):
    async with tui.running(size=(80, 24)):
        tui.model.queue += [call("shell", command="touch made"), gate.then(say("never"))]
        await tui.send("first job")
        await tui.question("touch made")
        await tui.press("ctrl+n")
        await tui.see("New session")
        await tui.send("second job")
        await tui.see("Working")
        await tui.send("steer")
        await tui.see("↳ steer", "1 waiting")


async def test_escape_spares_a_command_of_another_session(tui, gate):
    async with tui.running():
        slow = Command("slow", "Take long", lambda *_: gate.wait())
        Context(tui.session.workspace.kernel, "test").add(COMMANDS, "slow", slow)
        await tui.ask("first job", say("ok"))
        await tui.send("/slow")
        await tui.see("/slow…")
        tui.model.queue.append(gate.then(say("never")))
        await tui.press("ctrl+n", *"second job", "enter")
        await tui.see("Working")
        await tui.press("escape")
        await tui.see("Interrupted")
        assert tui.app.controller.selection.commands


async def test_an_unread_session_that_was_deleted_elsewhere_is_passed_over(tui, gate):
    async with tui.running():
        first = tui.session
        tui.model.queue.append(gate.then(say("finished")))
        await tui.press(*"first job", "enter", "ctrl+n")
        await tui.until(lambda: tui.session is not first)
        gate.set()
        await tui.until(lambda: first.id not in tui.service.owned)
        await tui.service.delete(first.id)
        await tui.press("ctrl+s")
        await tui.see("There is no session")
        await tui.press("ctrl+s")
        await tui.see("No session needs you.")


async def test_leaving_a_question_asks_first_if_that_ends_a_background_job(tui):
    async with tui.running("--allow", "shell(sleep *)"):
        tui.model.queue += [call("shell", command="sleep 600", background=True), call("shell", command="touch made")]
        await tui.send("serve")
        await tui.question("touch made")
        await tui.press("ctrl+d")
        await tui.question("Quit while work runs?")


async def test_a_folder_is_closed_once_its_last_session_leaves_the_screen(tui):
    closed = tui.root / "closed"
    plugin = f"def apply(ctx, config):\n    ctx.defer(lambda: open({str(closed)!r}, 'w').close())\n"
    tui.write(".buddy/plugins/server.py", plugin)
    async with tui.running("--cwd", str(tui.write(tui.root / "other/file", "").parent)):
        await tui.ask("go", say("an answer"))
    elsewhere = tui.session.id
    async with tui.running("--trust"):
        await tui.ask("here", say("ok"))
        await tui.send("/new")
        await tui.until(lambda: tui.service.owned == [tui.session.id] and not tui.session.info.head)
        assert not closed.exists()
        await tui.send(f"/resume {elsewhere}")
        await tui.see("an answer")
        await tui.until(closed.exists)


async def test_what_is_queued_on_quitting_returns_once_with_the_draft(tui, gate):
    async with tui.running():
        tui.model.queue.append(gate.then(say("never")))
        await tui.send("long job")
        await tui.until(lambda: tui.model.requests)
        await tui.send("queued")
        await tui.see("↳ queued")
        await tui.type("half typed")
    for _ in range(2):
        async with tui.running("-c"):
            assert tui.draft == "queued\nhalf typed"


async def test_the_screens_own_commands_work_in_a_session_that_is_read_only(tui, rig):
    await rig.turn(say("said elsewhere"))
    async with tui.running("-c"):
        await tui.send("/status")
        await tui.see("Leave it there")
        await tui.send("/new")
        await tui.gone("read-only")
        await tui.until(lambda: not tui.app.controller.service.is_open(rig.session.id))


async def test_a_stored_draft_is_forgotten_once_sent_so_that_a_kill_cannot_bring_it_back(tui):
    async with tui.running():
        await tui.ask("go", say("an answer"))
        await tui.type("pay the invoice")
    async with tui.running("-c"):
        assert tui.draft == "pay the invoice"
        tui.model.queue.append(say("It is paid."))
        await tui.press("enter")
        await tui.see("It is paid.")
        assert await tui.app.controller.service.drafts.get(tui.session.id) == ""


async def test_what_is_typed_straight_after_a_command_goes_to_the_session_that_it_opens(tui):
    async with tui.running():
        await tui.ask("first job", say("done"))
        tui.model.queue.append(say("also done"))
        await tui.press(*"/new", "enter", *"second job", "enter")
        await tui.see("also done")
        assert "second job" in tui.sent() and "first job" not in tui.sent()


async def test_what_is_typed_during_a_slow_switch_goes_along_and_the_earlier_draft_stays(tui):
    async with tui.running():
        await tui.ask("first job", say("done"))
        first, controller = tui.session, tui.app.controller
        async with controller.selection.lock:  # the switch waits for it, for longer than keys are held
            await tui.press(*"unsent", "ctrl+n", *"second")
        await tui.until(lambda: controller.selection.id != first.id)
        await tui.type(" job")
        assert tui.draft == "second job"
        await tui.until(lambda: first.id not in tui.service.owned)
        assert await tui.service.drafts.get(first.id) == "unsent"
