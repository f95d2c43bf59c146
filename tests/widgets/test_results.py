import io
import json
import os
import sys
import webbrowser
import zipfile
from pathlib import Path

import aiohttp
import pytest

from buddy.common.errors import BuddyError
from buddy.widgets.dialogs.results import ResultsDialog
from tests.support import workbooks
from tests.support.program import step
from tests.support.rig import call, say

posix = pytest.mark.skipif(sys.platform != "linux", reason="the stand-in is for xdg-open")


@pytest.fixture
def opened(tmp_path, monkeypatch, tui):
    """What a stand-in for the desktop was asked to open."""
    record, launcher = tmp_path / "opened", tmp_path / "bin" / "xdg-open"
    launcher.parent.mkdir()
    launcher.write_text(f'#!/bin/sh\necho "$1" >> {record}\n')
    launcher.chmod(0o755)
    record.touch()
    monkeypatch.setenv("PATH", f"{launcher.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("DISPLAY", ":stand-in")
    return lambda: record.read_text().splitlines()


async def click_on(tui, text):
    y, line = max((y, line) for y, line in enumerate(tui.text.split("\n")) if text in line)
    await tui.pilot.click(offset=(line.rindex(text), y))


async def test_the_work_shows_with_no_key_pressed_and_the_log_sums_it_up(tui):
    (tui.work / "a.txt").write_text("".join(f"old {n}\n" for n in range(20)))
    (tui.work / "gone.txt").write_text("x")
    async with tui.running("--mode", "full"):
        rewrite = call("write_file", path="a.txt", content="".join(f"new {n}\n" for n in range(20)))
        command = call("shell", command="seq 9000 9099; rm gone.txt; echo x > $(echo rep)ort.md")
        await tui.ask("go", call("read_file", path="a.txt"), rewrite, command, say("I changed nothing."))
        await tui.see("- old 2", "+ new 2", "… and 34 more", "9099", "+ report.md", "- gone.txt")
        await tui.see("Made report.md · Changed a.txt · Removed gone.txt")
        assert "old 3" not in tui.text and "9090" not in tui.text
        await click_on(tui, "- gone.txt")
        await tui.see("What changed", "-x")
        await tui.press("escape")
        await tui.ask("thanks", say("Welcome."))
        assert tui.session.state.last_end.changes == {}


async def test_on_a_small_screen_a_sheet_is_previewed_and_taken_back_alone(tui):
    (tui.work / "book.xlsx").write_bytes(before := workbooks.build([["Item", "Cost"], ["[b]tea", 5], ["rice", 120]]))
    async with tui.running("--mode", "full", size=(80, 24)):
        edit = call("edit_document", path="book.xlsx", edits=[{"op": "set", "at": "B2", "values": [[77]]}])
        note = call("write_file", path="note.md", content="# Title\n\nSome **words**.")
        await tui.ask("go", call("read_file", path="book.xlsx"), edit, note, say("done"))
        await tui.see("- Data!B2: 5", "+ Data!B2: 77", "F3 results")
        await tui.press("f3")
        await tui.see("  │ A      │ B", "2 │ [b]tea │   77", "3 │ rice   │  120", "Copy path")
        await tui.press("d")
        await tui.see("-Data!B2: 5", "+Data!B2: 77")
        await tui.press("d", "down")
        await tui.see("Some words.")
        await tui.press("d")
        await tui.see("+Some **words**.")
        await tui.press("up", "u")
        await tui.question("Take back this file?")
        await tui.press("y", "enter")
        await tui.see("Restored: book.xlsx")
        assert tui.text.count("Restored: book.xlsx") == 1
        assert (tui.work / "book.xlsx").read_bytes() == before and (tui.work / "note.md").exists()
    async with tui.running("--resume", tui.session.id):
        await tui.see("Restored: book.xlsx", "+ note.md")
        assert "~ book.xlsx" not in tui.text


@posix
async def test_opening_takes_only_data_and_a_preview_keeps_the_rules(tui, opened):
    tui.configure(model={"plugin": "scripted"}, permissions={"deny": ["read_file(d.txt)"]})
    async with tui.running("--mode", "full"):
        command = "echo hi > a.txt; echo 'echo x' > b.bat; ln -s b.bat c.txt; echo private > $(echo d).txt"
        await tui.ask("go", call("shell", command=command), say("done"))
        await tui.see("Made a.txt, b.bat, c.txt and 1 more")
        await click_on(tui, "Made a.txt")
        await tui.until(lambda: isinstance(tui.app.screen, ResultsDialog))
        await tui.press("enter")
        await tui.see("Opened a.txt.")
        await tui.press("down", "o")
        await tui.see("it could run a program")
        await click_on(tui, "Folder")
        await tui.see("Opened its folder.")
        await tui.press("down", "o")
        await tui.until(lambda: tui.text.count("This is a link") == 2)
        await tui.press("down", "c")
        await tui.see("forbids it", str(tui.work / "d.txt"))
        assert opened() == [str(tui.work / "a.txt"), str(tui.work)] and not tui.session.seen


async def test_one_key_opens_the_viewer_behind_a_token_and_under_the_rules_of_a_download(tui, monkeypatch):
    monkeypatch.setenv("BROWSER", "stand-in")
    addresses = []

    def browser(argument):
        """Other users can read its command line, so that names only a private page, which leads to the viewer."""
        if sys.platform != "win32":
            page = Path(argument.removeprefix("file://"))
            assert not page.stat().st_mode & 0o077
            argument = page.read_text().split("url=")[1].split('"')[0]
        return not addresses.append(argument)

    monkeypatch.setattr(webbrowser, "open", browser)
    tui.configure(model={"plugin": "scripted"}, permissions={"deny": ["read_file(d.txt)"]})
    for name in ("b.txt", "d.txt", "e.env"):
        (tui.work / name).write_text(f"old {name}")
    async with tui.running("--mode", "full"), aiohttp.ClientSession() as client:
        await tui.ask("go", call("shell", command="echo one > a.txt; rm $(ls *.env) $(ls [bd].txt)"), say("done"))
        await tui.ask("again", call("shell", command="echo two > a.txt"), say("done again"))
        await tui.press("f3")
        await tui.see("Results (4)")

        async def view(index, **request):
            async with client.post(addresses[index].replace("static/viewer.html", "view"), json=request) as response:
                reply = json.loads(await response.read())
            return reply.get("text") or reply["error"]

        for count in range(1, 5):
            await tui.press("v", "down")
            await tui.until(lambda count=count: len(addresses) == count)
        assert [await view(0), await view(0, before=True), await view(1)] == ["two\n", "one\n", "old b.txt"]
        assert "forbids it" in await view(2) and "may hold a key" in await view(3)

        page = addresses[0]
        token = page.split("/")[3]
        for address, headers, status in (
            (page, {}, 200),
            (page.replace(token, "wrong"), {}, 403),
            (page, {"Host": "other.test"}, 403),
            (page.replace("static/viewer.html", "server.py"), {}, 403),
        ):
            async with client.get(address, headers=headers) as response:
                assert response.status == status


async def test_an_open_list_gains_new_files_and_a_long_one_is_read_to_its_end(tui):
    async with tui.running("--mode", "full"):
        late = "while [ ! -e go ]; do sleep 0.05; done; rm go; echo x > a.txt"
        tui.model.queue += [call("shell", command="seq 2500 > long.txt"), call("shell", command=late), say("done")]
        await tui.send("go")
        await tui.see("Results (1)")
        await tui.press("f3")
        await tui.see("part 1 of 3")
        await tui.press("end")
        await tui.see("part 3 of 3", "2499")
        (tui.work / "go").touch()
        await tui.until(lambda: tui.app.screen.query_one("OptionList").option_count == 2)
        assert "2499" in tui.text
        await tui.press("home", "pageup")
        await tui.see("part 1 of 3")


async def test_a_zip_takes_a_folder_or_a_pattern_and_names_what_it_left_out(tui):
    tui.configure(model={"plugin": "scripted"}, permissions={"deny": ["read_file(out/pay.csv)"]})
    for name in ("out/甲.csv", "out/pay.csv", "out/.hidden", "out/deep/b.CSV", "[x] c.csv"):
        (tui.work / name).parent.mkdir(exist_ok=True)
        (tui.work / name).write_text("1")
    async with tui.running():
        results, session = tui.service.results, tui.session.id
        for named, inside, left_out in (
            ("out", ["out/deep/b.CSV", "out/甲.csv"], ["out/pay.csv"]),
            ("*.csv", ["[x] c.csv"], []),
            ("**/b.csv", ["out/deep/b.CSV"], []),
        ):
            packed = await results.zipped(session, await results.matching(session, named))
            assert zipfile.ZipFile(io.BytesIO(packed.data)).namelist() == inside and list(packed.left_out) == left_out
        assert await results.matching(session, "[x] c.csv") is None
        with pytest.raises(BuddyError, match="inside the workspace"):
            await results.matching(session, "../*")


async def test_in_chinese_the_person_reads_chinese_and_the_model_english(tui):
    tui.configure(model={"plugin": "scripted"}, ui={"language": "zh"})
    async with tui.running("--mode", "full"):
        command = call("shell", command="echo The file is empty.; exit 3")
        await tui.ask("go", call("read_file", path="none.txt"), command, say("done"))
        await tui.see("none.txt 不存在。", "│ The file is empty.", "[退出码 3]")
        assert "none.txt does not exist." in tui.sent()


def test_a_headless_turn_ends_with_what_it_changed(program):
    program.script(step("write_file", path="a.txt", content="x"), "all done")
    done = program.run("-p", "go")
    assert done.out == "all done\n" and "\nMade a.txt\n" in done.err
