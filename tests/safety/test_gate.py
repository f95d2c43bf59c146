"""Rules and the sandbox mean what they say, however a command is spelled."""

import os
import socket
import subprocess
import sys

import pytest

from buddy.common.errors import UsageError
from buddy.host import sandbox
from buddy.host.base import HOST
from buddy.toolkit.gate import POLICY
from buddy.toolkit.tool import Preview
from tests.safety.test_permissions import add_tool, assert_all, judge, set_sandbox
from tests.support.rig import call, say, until


@pytest.fixture
async def confining(rig):
    rig.write("hr/payroll/pay.csv", "salary,98765")
    rig.write("deep/bonus.xlsx", "salary,98765")
    rig.write("notes.txt", "salary,public")
    rig.configure(permissions={"deny": ["*(hr/payroll/*)", "*(*.xlsx)"]})
    await rig.start(mode="auto")
    if reason := await rig.workspace.get(HOST).why_no_sandbox():
        pytest.skip(reason)
    return rig


async def test_a_saved_prefix_covers_no_flag_that_runs_or_writes(rig):
    await rig.start(allow=["shell(tree *)"])
    saved = ["rg", "sort", "git log", "git grep", "git commit", "uv run pytest", "convert"]
    await rig.workspace.get(POLICY).remember([f"shell({prefix} *)" for prefix in saved])
    harmless = ["rg -no --pretty word *", "sort -rn a", "git log --oneline -p", 'git commit -m "$(rg x)"', "tree -o a"]
    await assert_all(rig, "run", [*harmless, "uv run pytest -x -k a"])
    acting = ["rg --pre ./x.sh a", "rg --pre=./x.sh a", "rg $flag a", "sort -ro a a", "sort --out=a", "git grep -Ovi a"]
    await assert_all(rig, "ask", [*acting, "git log --output=a", "uv run pytest --basetemp=a", "convert --output a"])
    rig.write("--pre=sh", "")
    await assert_all(rig, "ask", ["rg word *"])
    assert (await judge(rig, "shell", command="sort -o a b")).rules == ["shell(sort -o a b)"]
    await rig.workspace.get(POLICY).remember(["shell(sort -o a b)"])
    await assert_all(rig, "run", ["sort -o a b"])


async def test_a_deny_rule_knows_the_spellings_of_a_flag(rig):
    rig.configure(permissions={"deny": ["shell(rm -rf *)", "shell(git push --force *)", "shell(cp -r a b)"]})
    await rig.start(mode="full")
    denied = ["rm -Rf x", "rm --recursive --force x", "rm x --rec -f", "git push -f origin", "cp -R a b"]
    await assert_all(rig, "deny", denied)
    await assert_all(rig, "run", ["rm -r x", "rm -f x", "git push origin", "cp -R a c"])


async def test_a_denied_path_is_found_in_loops_variables_and_nested_code(rig):
    rig.write("payroll/pay.csv", "x")
    rig.configure(permissions={"deny": ["*(payroll/*)"]})
    await rig.start(mode="full")
    named = ['for f in payroll/*; do cat "$f"; done', 'cat "$PWD/payroll/pay.csv"', 'cat "$(pwd)"/pay*/pay.csv']
    nested = ["bash -c 'echo x > payroll/pay.csv'", "sh -c 'for f in payroll/*; do wc $f; done'"]
    await assert_all(rig, "deny", [*named, *nested, "d=payroll; cat $d/pay.csv", "cat {payroll,b}/pay.csv"])
    await assert_all(rig, "run", ['cat "$PWD/notes.txt"', 'for f in docs/*; do cat "$f"; done', 'ls "$d"/*'])


async def test_allow_read_only_searches_no_folder_that_holds_a_denied_path(rig):
    rig.write("payroll/pay.csv", "x")
    rig.write("src/a.txt", "x")
    rig.configure(permissions={"deny": ["*(payroll/*)"], "allow_read_only": True})
    await rig.start()
    await assert_all(rig, "ask", ["grep -rn x .", "rg x", "git log -p", "git diff"])
    await assert_all(rig, "run", ["grep -rn x src", "git log", "git status"])


async def test_reading_a_folder_that_holds_a_denied_path_asks_even_in_full_mode(rig):
    rig.write("hr/payroll/pay.csv", "x")
    rig.write("src/a.txt", "x")
    rig.configure(permissions={"deny": ["*(hr/payroll/*)"]})
    await rig.start(mode="full")
    await assert_all(rig, "ask", ["grep -r x .", "grep -Rn x", "bash -c 'rg x hr'", "tar czf a.tgz .", "cp -a hr b"])
    await assert_all(rig, "run", ["grep -r x src", "grep x src/a.txt", "cp src/a.txt .", "tar xf a.tgz", "ls -R"])


async def test_what_a_writing_call_reads_is_judged_too(rig):
    rig.configure(permissions={"deny": ["read_file(payroll/*)"]})
    await rig.start()
    add_tool(rig, "merge", lambda given: Preview(writes=[rig.work / "a"], reads=[given["source"]]), risk="write")
    sources = [rig.work / "b", rig.work / ".env", rig.root / "outside", rig.work / "payroll/b"]
    assert [(await judge(rig, "merge", source=source)).action for source in sources] == ["run", "ask", "ask", "deny"]


async def test_the_sandbox_hides_denied_paths_and_keeps_their_names(confining):
    confining.write("search.sh", "mv hr moved; grep -r salary, .")
    output = (await confining.use("shell", command="bash search.sh")).content
    assert "salary,public" in output and "98765" not in output
    assert (confining.work / "hr/payroll/pay.csv").read_text() == "salary,98765"


async def test_a_sessions_commands_share_a_loopback_that_nothing_else_is_on(confining):
    rig, python = confining, os.path.realpath(sys.executable)
    subprocess.run(["git", "init", "-q"], cwd=rig.work, check=True)
    with socket.create_server(("127.0.0.1", 0)) as mine:
        port = mine.getsockname()[1]
        rig.write("knock.sh", f"exec 3<>/dev/tcp/127.0.0.1/{port}")
        assert (await rig.use("shell", command="bash knock.sh")).error
    serve = f"import socket, time; s = socket.create_server(('127.0.0.1', {port})); open('up', 'w'); time.sleep(60)"
    rig.write("serve.py", serve)
    await rig.use("shell", command=f"{python} serve.py", background=True)
    await until((rig.work / "up").exists)
    assert (await rig.use("shell", command="bash knock.sh")).error is None
    status = subprocess.check_output(["git", "status", "--short"], cwd=rig.work, text=True)
    assert (rig.work / ".env").exists() and ".env" not in status and ".buddy" not in status
    await rig.new_session()
    assert (await rig.use("shell", command="bash knock.sh")).error


async def test_the_model_is_told_once_what_the_sandbox_allows(confining):
    await confining.turn(call("list_dir"), say("ok"))
    assert "no network" in confining.sent(0) and confining.sent().count("Commands run in a sandbox") == 1
    await confining.session.set_options(mode="default")
    await confining.turn(say("ok"))
    assert "no longer run in a sandbox" in confining.sent()


async def test_switching_to_auto_at_a_question_runs_that_command_confined(confining):
    await confining.session.set_options(mode="default")
    asked = await confining.use("shell", command="touch inside ../outside")
    assert asked.offers_auto
    await confining.session.set_options(mode="auto")
    assert await confining.decide(asked)
    assert (confining.work / "inside").exists() and not (confining.root / "outside").exists()


async def test_auto_is_offered_only_where_it_would_spare_the_question(rig, monkeypatch):
    await rig.start()
    set_sandbox(rig, monkeypatch, None)
    assert not (await judge(rig, "shell", command="rm a")).offers_auto
    assert not (await judge(rig, "shell", command="make", unconfined=True)).offers_auto
    set_sandbox(rig, monkeypatch, "There is none.")
    assert not (await judge(rig, "shell", command="make")).offers_auto


async def test_where_apparmor_stops_bubblewrap_the_way_to_allow_it_is_given(rig, monkeypatch):
    rig.write("../bin/bwrap", "#!/bin/sh\necho uid map: Permission denied >&2; exit 1").chmod(0o755)
    monkeypatch.setenv("PATH", str(rig.root / "bin"))
    monkeypatch.setattr(sandbox, "_APPARMOR_SWITCH", rig.write("../switch", "1\n"))
    await rig.start(mode="auto")
    assert "apparmor_parser -r /etc/apparmor.d/bwrap" in (await judge(rig, "shell", command="make")).reason


async def test_input_far_beyond_the_window_is_not_sent(rig):
    session = await rig.start()
    text = "word " * 2 * await session.model.context_window()
    with pytest.raises(UsageError, match="Save it as a file"):
        await rig.service.submit(await rig.service.new(), text, typed="")
    assert not rig.model.requests


async def test_no_rule_lets_a_command_read_a_folder_that_holds_a_secret_file(rig):
    rig.write("app/.env", "KEY=1")
    rig.write("src/a.txt", "x")
    await rig.start(allow=["shell(grep *)", "shell(rg *)", "shell(tar *)"])
    await assert_all(rig, "ask", ["grep -r KEY .", "grep -rn KEY", "rg --hidden KEY app", "tar czf a.tgz app"])
    await assert_all(rig, "run", ["grep -r KEY src", "grep KEY src/a.txt", "tar czf a.tgz src"])
