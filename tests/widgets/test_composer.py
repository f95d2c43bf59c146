import pytest
from hypothesis import given
from hypothesis import strategies as st
from textual._xterm_parser import XTermParser

from buddy.service.file_finder import best_matches
from buddy.service.mentions import attachments_for
from buddy.widgets.composer.pastes import Pastes
from buddy.widgets.keymap import Keymap
from tests.support.rig import call, say


async def test_text_sent_before_buddy_has_loaded_is_not_lost(tui):
    tui.configure(model={"plugin": "scripted", "replies": [{"text": "heard you"}]})
    async with tui.running(ready=False):
        await tui.app.main.submit("early bird")
        await tui.type("next thought")
        await tui.see("heard you", "early bird")
        assert tui.draft == "next thought"


async def test_keys_typed_ahead_keep_their_order(tui):
    async with tui.running():
        tui.model.queue.append(say("ok"))
        await tui.press(*"onx", "backspace", "e", "ctrl+j", *"two", "shift+enter", *"三", "enter", *"after")
        await tui.until(lambda: tui.model.requests)
        assert "one\ntwo\n三" in tui.sent() and tui.draft == "after"


async def test_lines_in_one_burst_are_one_message(tui):
    rows = "".join(f"{number}\t行\r" for number in range(30))
    async with tui.running():
        await tui.type("sum:")
        await tui.burst("\rone\r\ntwo\r")
        await tui.burst(rows)
        assert tui.draft == "sum:\none\ntwo\n[Paste 1: 30 lines]" and not tui.model.requests
        tui.model.queue.append(say("all summed"))
        await tui.burst("全角\u3000空格\r")
        await tui.see("all summed")
        assert "sum:\none\ntwo\n" + rows.replace("\r", "\n") + "全角\u3000空格" in tui.sent()
        tui.model.queue.append(say("sent at once"))
        await tui.type("more")
        await tui.burst("\rnext")
        await tui.see("sent at once")
        assert tui.draft == "next"


async def test_up_recalls_messages_of_this_run_and_of_earlier_ones(tui):
    async with tui.running():
        await tui.ask("from yesterday", say("ok"))
    async with tui.running():
        await tui.press(*"from", "ctrl+j")
        await tui.ask("today", say("ok"))
        await tui.type("unsent")
        recalled = []
        for key in ("up", "up", "up", "down", "down"):
            await tui.press(key)
            recalled.append(tui.draft)
        assert recalled == ["from\ntoday", "from yesterday", "from yesterday", "from\ntoday", "unsent"]


async def test_ctrl_c_clears_and_only_a_second_one_quits(tui):
    async with tui.running():
        await tui.press(*"a thought", "ctrl+c")
        await tui.see("Press Ctrl+C again")
        assert tui.draft == ""
        await tui.press("up")
        assert tui.draft == "a thought"
        await tui.press("ctrl+c")
        assert tui.draft == "" and tui.app.return_code is None
        await tui.press("ctrl+c", "ctrl+c")
        await tui.until(lambda: tui.app.return_code == 0)


async def test_a_long_paste_folds_and_is_sent_whole(tui):
    pasted = "".join(f"row {number}\r\n" for number in range(50))
    async with tui.running():
        await tui.paste(pasted)
        await tui.paste("x" * 5000)
        assert tui.draft == "[Paste 1: 50 lines][Paste 2: 5000 characters]"
        await tui.press("backspace")
        await tui.ask(" sum it", say("ok"))
        assert pasted.replace("\r", "") + " sum it" in tui.sent() and "xxx" not in tui.sent()


async def test_a_folded_paste_runs_nothing_attaches_nothing_and_stays_folded(tui):
    tui.write("private.txt", "not for the model")
    pasted = "!touch made @private.txt\n" * 20
    async with tui.running():
        await tui.paste(pasted)
        await tui.ask("", say("ok"))
        assert pasted.strip() in tui.sent() and "not for the model" not in tui.sent()
        await tui.ask("![logo](a.png) is broken", say("ok"))
        await tui.press("up", "up", "ctrl+n")
        await tui.until(lambda: tui.draft == "")
        await tui.press("ctrl+l")
        await tui.see("New session")
        await tui.press("down", "enter")
        await tui.until(lambda: tui.draft == "[Paste 1: 20 lines]")


@pytest.mark.parametrize("text", ["看看@报告.md的内容", "see @报告.md:12", "(@报告.md).", '@"报告.md"x'])
async def test_a_sentence_may_go_on_right_after_a_mention(rig, text):
    rig.write("报告.md", "revenue doubled")
    [attached] = await attachments_for(await rig.start(), f"{text} me@报告.md @property")
    assert attached["name"] == "报告.md" and "revenue doubled" in attached["text"]


def test_alt_enter_adds_a_line_in_a_plain_terminal():
    [key] = XTermParser().feed("\x1b\r")
    assert Keymap().action(key.key) == "newline"


@given(st.lists(st.text(st.characters(categories=["L", "N", "P", "Zs"]) | st.just("\n")).map(lambda text: text * 40)))
def test_any_pastes_unfold_to_themselves(texts):
    pastes = Pastes()
    assert pastes.unfold("".join(map(pastes.take, texts))) == "".join(texts)


@pytest.mark.parametrize("quoted", ["{}", "'{}' ", "{escaped}", "{url}"])
def test_a_dragged_file_becomes_a_mention(tmp_path, quoted):
    path = tmp_path / "季度 report.txt"
    path.touch()
    dragged = quoted.format(path, escaped=str(path).replace(" ", "\\ "), url=path.as_uri())
    assert Pastes().take(dragged) == f'@"{path}" '
    path.unlink()
    assert Pastes().take(dragged) == dragged


async def test_at_completes_a_file_and_attaches_it(tui):
    tui.write("docs/deep/季度 report.md", "revenue doubled")
    tui.write("build/report.md", "generated")
    tui.write(".gitignore", "build/")
    async with tui.running():
        await tui.type("看看@repo")
        await tui.see("docs/deep/季度 report.md")
        assert "build/" not in tui.text
        await tui.press("enter")
        assert tui.draft == '看看@"docs/deep/季度 report.md" '
        await tui.ask("", say("ok"))
        assert "revenue doubled" in tui.sent()


def test_names_rank_above_paths_and_scattered_letters():
    paths = ["r/e/a/d.txt", "already.txt", "docs/README.md", "other.txt"]
    assert best_matches("read", paths) == ["docs/README.md", "already.txt", "r/e/a/d.txt"]


async def test_a_message_goes_with_all_that_can_be_attached_and_is_named_for_its_request(tui):
    tui.write("photo.png", b"\x89PNG")
    for number in range(60):
        tui.write(f"{number}.txt", f"note {number}")
    async with tui.running():
        tui.model.queue.append(say("read them"))
        tui.app.main.composer.put("@photo.png " + "".join(f"@{number}.txt " for number in range(60)))
        await tui.send("sum up")
        await tui.see("read them", "Not attached: photo.png")
        assert "note 59" in tui.sent() and "[Not attached" in tui.sent() and tui.session.info.title == "sum up"


async def test_commands_complete_and_a_mistyped_one_is_not_sent(tui):
    async with tui.running():
        await tui.type("、hel")
        await tui.see("Show the keys and commands")
        await tui.press("enter")
        await tui.see("Suspend to the shell")
        await tui.send("/stauts")
        await tui.see("Did you mean /status?")
        assert tui.draft == "/stauts" and not tui.model.requests
        await tui.press("ctrl+c")
        await tui.ask("/usr/bin is full", say("ok"))
        assert "/usr/bin is full" in tui.sent()


async def test_help_lies_over_the_conversation_and_scrolls(tui):
    async with tui.running(size=(80, 24)):
        await tui.ask("hi", say("an answer"))
        await tui.press("f1")
        await tui.see("Add a line")
        await tui.press(*["pagedown"] * 9)
        await tui.see("/undo")
        await tui.press(*"/theme ")
        await tui.see("› /theme [name]")
        await tui.press("escape", "escape")
        await tui.see("an answer")


async def test_help_in_a_browser_leaves_out_what_needs_a_terminal(tui, monkeypatch):
    async with tui.running():
        monkeypatch.setattr(type(tui.app), "is_web", True)
        await tui.press("f1")
        await tui.see("Copy the selection", "Cycle the mode")
        assert "twice, quit" not in tui.text and "Suspend" not in tui.text


async def test_a_bang_runs_the_users_own_command_unasked(tui):
    async with tui.running():
        await tui.send("!echo mine > made.txt")
        await tui.until((tui.work / "made.txt").exists)
        assert not tui.model.requests


async def test_queued_text_steers_can_be_taken_back_and_survives_escape(tui, gate):
    async with tui.running():
        tui.model.queue += [gate.then(call("list_dir")), say("steered")]
        await tui.send("start")
        await tui.until(lambda: tui.model.requests)
        await tui.send("only docs")
        await tui.see("↳ only docs", "Working")
        await tui.press("up")
        await tui.gone("↳")
        await tui.send(" please")
        await tui.see("↳ only docs please")
        gate.set()
        await tui.see("steered")
        assert "only docs please" in tui.sent(1)

        gate.clear()
        tui.model.queue.append(gate.then(say("never")))
        await tui.send("again")
        await tui.until(lambda: len(tui.model.requests) == 3)
        await tui.send("keep me")
        await tui.see("↳ keep me")
        await tui.press("escape")
        await tui.until(lambda: tui.draft == "keep me" and not tui.session.running)


async def test_the_terminals_cursor_follows_the_caret(tui):
    async with tui.running():
        box = tui.app.main.composer
        await tui.press(*"ab", "ctrl+j", *"中文")
        await tui.until(lambda: tui.app.cursor_position == (box.content_region.x + 4, box.content_region.y + 1))
