"""The installed program in a real pseudo-terminal."""

import contextlib
import re
import shlex
import signal
import subprocess
import sys
import threading

import psutil
import pytest

from tests.support.program import step
from tests.support.server import Server, refuses
from tests.support.terminal import ENTER, Terminal

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX pseudo-terminal")


@pytest.fixture
def open_terminal(program):
    program.script("an answer")
    with contextlib.ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(contextlib.closing(Terminal(program, *arguments)))


def test_the_demo_runs_and_its_parting_command_brings_it_back(program, open_terminal):
    program.env["TMPDIR"] = str(program.root)
    opened = program.root / "opened"
    browser = program.write(
        program.root / "browser", f'#!/bin/sh\ncat "${{1#file://}}" >> {shlex.quote(str(opened))}\n'
    )
    browser.chmod(0o755)
    program.env["BROWSER"] = str(browser)
    terminal = open_terminal("--demo")
    terminal.see("write INDEX.md")
    terminal.see("scripted model")
    terminal.see("Press Enter to send")
    terminal.type(ENTER)
    terminal.see("see me wait")
    terminal.see("Opened it in your browser")
    terminal.until(lambda: "Working" not in terminal.text)
    terminal.type(f"delete it{ENTER}")
    terminal.see("Press a letter")
    [folder] = program.root.glob("buddy-demo-*")
    assert (folder / "INDEX.md").exists() and (folder / "old-notes.log").exists()
    terminal.type("y")
    terminal.see("Enter to confirm")
    terminal.type(ENTER)
    terminal.see("That was your decision")
    terminal.until(lambda: "Working" not in terminal.text)
    terminal.type("\x04")
    assert terminal.exit_status() == 0 and terminal.restored and not (folder / "old-notes.log").exists()
    again = open_terminal(*shlex.split(re.search(r": buddy (.*)", terminal.parting_words)[1]))
    again.see("That was your decision")
    again.see("scripted model")
    assert opened.read_text().count("viewer.html") == 1


def test_the_demo_speaks_the_language_of_the_settings(program):
    program.env["TMPDIR"] = str(program.root)
    program.configure(ui={"language": "zh"})
    assert re.search("[\u4e00-\u9fff]", program.run("--demo", "-p", "go").out.splitlines()[0])
    [folder] = program.root.glob("buddy-demo-*")
    assert "华东" in (folder / "sales.csv").read_text("utf-8") and (folder / "销售报告.docx").exists()


def test_the_demo_has_no_latest_session_and_makes_no_folder_to_say_so(program):
    program.env["TMPDIR"] = str(program.root)
    assert "Each demo starts" in program.run("--demo", "-c", "-p", "go").err
    assert not list(program.root.glob("buddy-demo-*"))


def test_a_fault_at_start_up_gives_the_terminal_back(open_terminal):
    terminal = open_terminal("--resume", "nope")
    assert terminal.exit_status() == 2 and terminal.restored
    assert "no session nope" in terminal.parting_words and "Traceback" not in terminal.parting_words


def test_a_queued_message_returns_to_the_composer_after_a_kill(program, open_terminal):
    program.script(step("shell", command="echo up-$((1+1)); sleep 600"))
    terminal = open_terminal("--mode", "full")
    terminal.see("full mode")
    terminal.type(f"go{ENTER}")
    terminal.see("up-2")
    terminal.type(f"and then this{ENTER}")
    terminal.see("↳ and then this")
    terminal.process.kill()
    terminal.exit_status()
    again = open_terminal("-c")
    again.see("and then this")
    again.type(", too")
    again.see("and then this, too")
    assert "↳" not in again.text


@pytest.mark.parametrize("ending", ["terminated", "window closed"])
def test_a_signal_ends_the_turn_and_its_command(program, open_terminal, ending):
    program.script(step("shell", command="echo $$ > pid; echo up-$((1+1)); sleep 600"))
    terminal = open_terminal("--mode", "full")
    terminal.see("full mode")
    terminal.type(f"go{ENTER}")
    terminal.see("up-2")
    shell = psutil.Process(int((program.work / "pid").read_text()))
    if ending == "terminated":
        terminal.process.send_signal(signal.SIGTERM)
        assert terminal.exit_status() == 130 and terminal.restored
    else:
        terminal.hang_up()
        terminal.process.wait(30)
    with contextlib.suppress(psutil.NoSuchProcess):
        assert shell.status() == psutil.STATUS_ZOMBIE
    [session] = program.run("sessions", "--json").json()
    assert program.run("sessions", "export", session["id"], "--json").of("turn/end")[0]["reason"] == "cancelled"


def test_an_editor_and_a_suspension_borrow_the_terminal(program, open_terminal):
    program.env["EDITOR"] = """sh -c 'read more; echo " $more" >> "$0"'"""
    terminal = open_terminal()
    terminal.see("default mode")
    terminal.type("begun\x07")
    terminal.until(lambda: terminal.restored)
    terminal.type(f"and finished{ENTER}")
    terminal.until(lambda: terminal.taken and "begun and finished" in terminal.text)
    terminal.type("\x1a")
    terminal.until(lambda: psutil.Process(terminal.process.pid).status() == psutil.STATUS_STOPPED and terminal.restored)
    terminal.process.send_signal(signal.SIGCONT)
    terminal.until(lambda: terminal.taken)
    terminal.type(ENTER)
    terminal.see("an answer")


def test_ctrl_c_gives_up_on_the_editor_and_keeps_the_draft(program, open_terminal):
    program.env["EDITOR"] = "sh -c 'echo editor is open; exec sleep 600'"
    terminal = open_terminal()
    terminal.see("default mode")
    terminal.type("begun\x07")
    terminal.see("editor is open")
    terminal.type("\x03")
    terminal.until(lambda: terminal.taken)
    terminal.type(ENTER)
    terminal.see("an answer")


def test_text_given_back_while_the_editor_is_open_is_kept(program):
    program.env["EDITOR"] = """sh -c 'read more; echo "$more" >> "$0"'"""
    editing = threading.Event()
    with Server() as server:
        program.env |= server.environment
        server.queue.append(lambda _: editing.wait(60) and refuses(401, "No."))
        with contextlib.closing(Terminal(program)) as terminal:
            terminal.see("default mode")
            terminal.type(f"work{ENTER}")
            terminal.until(lambda: server.requests)
            terminal.type(f"queued{ENTER}")
            terminal.see("↳ queued")
            terminal.type("\x07")
            terminal.until(lambda: terminal.restored)
            editing.set()
            terminal.until(lambda: program.run("sessions", "--json").json()[0]["status"] == "failed")
            terminal.type(f"edited{ENTER}")
            terminal.see("│ edited")
            terminal.see("│ queued")


def test_no_color_holds(program, open_terminal):
    program.env["NO_COLOR"] = "1"
    terminal = open_terminal()
    terminal.see("default mode")
    terminal.type(f"hi{ENTER}")
    terminal.see("an answer")
    cells = [cell for row in terminal.screen.buffer.values() for cell in row.values()]
    assert {cell.fg for cell in cells} | {cell.bg for cell in cells} == {"default"}


def test_the_first_frame_needs_nothing_heavy():
    heavy = "{'pydantic', 'openai', 'aiosqlite', 'buddy.agent.session', 'buddy.widgets.transcript'}"
    script = f"import sys, buddy.cli.chat, buddy.widgets.tui, buddy.widgets.app; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
