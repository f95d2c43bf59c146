import os
import subprocess

import docx
import pytest

from buddy.cli.parser import build_parser
from buddy.frontends.stdin import decode_piped
from buddy.text import units
from tests.support.program import step


def test_the_answer_alone_goes_to_stdout_and_the_session_can_be_found_exported_and_deleted(program):
    program.script(step("list_dir"), "接口联调完成了", "second")
    run = program.run("-p", "写周报", stdin="piped notes")
    assert (run.status, run.out) == (0, "接口联调完成了\n") and "✓ list_dir" in run.err
    again = program.run("-c", "-p", "-", "--quiet", stdin="more")
    assert (again.out, again.err) == ("second\n", "")
    [found] = program.run("sessions", "search", "联调", "--json").json()
    assert found["workspace"] == str(program.work) and found["title"].startswith("写周报")
    assert "piped notes" in program.run("sessions", "export", found["id"][:5]).out
    assert "list_dir" in program.run("sessions", "trace", found["id"]).out
    assert program.run("sessions", "delete", found["id"]).status == 0
    assert program.run("--json", "sessions").json() == []
    assert "(deleted)" in program.run("cost").out


def test_a_slow_pipe_is_waited_for(program):
    program.script("ok")
    process = program.start("-p", "go", "--json", stdin=subprocess.PIPE)
    assert b"</dev/null" in process.stderr.readline()
    assert b"the late report" in process.communicate(b"the late report")[0]


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["-p", " "], "empty"),
        (["--resume", "nonesuch", "-p", "x"], "nonesuch"),
        (["-c", "-p", "x"], "no session in"),
        (["--cwd", "missing", "-p", "x"], "missing"),
        (["--profile", "cod", "-p", "x"], "Did you mean code?"),
        (["--patch", "missing.yaml", "-p", "x"], "missing.yaml"),
        (["--max-steps", "0"], "more than zero"),
        (["approve", "nonesuch"], "buddy approvals"),
        ([], "buddy -p"),
        (["hello there"], "buddy -p"),
        (["-p", "/stats"], "/status"),
        (["-p", "/mode plan"], "--mode"),
        (["-p", "x", "sessions"], "not both"),
    ],
)
def test_bad_usage_exits_2_and_says_what_to_do(program, arguments, hint):
    run = program.run(*arguments)
    assert run.status == 2 and hint in run.err


def test_the_demo_does_the_job_with_real_tools_and_no_key(program):
    run = program.run("--demo", "-p", "index the docs", "--json", "--cwd", program.work)
    assert run.status == 0 and "部署指南" in (program.work / "INDEX.md").read_text()
    report = docx.Document(program.work / "Sales report.docx")
    assert [cell.text for cell in report.tables[0].rows[-1].cells] == ["Total", "1,270", "1,443", "+14%"]
    assert "rose by 14% to $1,443,000" in report.paragraphs[1].text and len(report.inline_shapes) == 1
    program.env["TMPDIR"] = str(program.root)
    assert {result["error"] for result in program.run("--demo", "-p", "go", "--json").of("tool/result")} == {None}


def test_a_slash_command_works_headless_and_a_path_is_not_one(program):
    program.script("ok")
    assert "scripted" in program.run("-p", "/status", stdin="data").out
    assert program.run("-p", "-", stdin="/status").out == "ok\n"
    assert program.run("-p", "/etc/hosts is what?").out == "ok\n"


def test_completion_is_a_script_that_bash_accepts(program):
    script = program.run("completion", "bash").out
    assert "--max-steps" in script and subprocess.run(["bash", "-n"], input=script.encode()).returncode == 0


@pytest.mark.parametrize(
    ("data", "text"),
    [
        ("日志内容很长".encode()[:-1], "日志内容很\ufffd"),
        ("日志内容很长的一段话".encode()[1:], "\ufffd\ufffd志内容很长的一段话"),
        (("ok\r\n" * 99 + "错误").encode("gbk"), "ok\n" * 99 + "错误"),
        ("日志".encode("utf-16"), "日志"),
        (b"a.txt\0b.txt\0", "a.txt\nb.txt\n"),
        (b"\x89PNG\0\0\0\0\0\0\xff\xff" * 9, None),
    ],
    ids=["head", "tail", "gbk", "utf-16", "print0", "binary"],
)
def test_piped_input_is_decoded_as_programs_write_it(data, text):
    assert decode_piped(data) == text


def test_the_message_attaches_a_file_and_piped_text_does_not(program):
    program.script("ok")
    for name in ("mine.txt", "theirs.txt"):
        program.write(name, "words")
    [sent] = program.run("-p", "read @mine.txt", "--json", stdin="see @theirs.txt").of("message/user")
    assert sent["attachments"] == [{"name": "mine.txt", "text": "words"}]


def test_a_message_in_gbk_is_read(program):
    program.script("ok")
    [sent] = program.run("-p", os.fsdecode("写周报".encode("gbk")), "--json").of("message/user")
    assert sent["text"] == "写周报"


def test_the_turn_stops_when_its_reader_has_gone(program):
    program.script({"text": "word " * 999, **step("write_file", path="late", content="x")}, pause=0.05)
    process = program.start("-p", "go", "--json")
    process.stdout.readline()
    process.stdout.close()
    assert process.wait() == 1 and not (program.work / "late").exists() and not (program.home / "logs").exists()


def test_a_session_whose_folder_is_gone_says_how_to_read_it(program):
    program.script("ok")
    folder = program.write("gone/file", "").parent
    [end] = program.run("-p", "go", "--json", "--cwd", folder).of("turn/end")
    folder.rename(program.work / "moved")
    run = program.run("--resume", end["session"], "-p", "more")
    assert run.status == 2 and f"buddy sessions export {end['session']}" in run.err


def test_a_session_is_listed_as_working_only_while_its_process_lives(program):
    program.script("word " * 999, pause=0.5)
    process = program.start("-p", "go", "--json")
    process.stdout.readline()
    assert [item["status"] for item in program.run("sessions", "--json").json()] == ["working"]
    process.kill()
    process.wait()
    assert [item["status"] for item in program.run("sessions", "--json").json()] == ["idle"]


def test_the_closing_line_counts_every_turn_of_a_goal(program):
    program.script("started", step("goal", status="met", reason="done"), "finished")
    closing = program.run("-p", "/goal tidy up").err.splitlines()[-1]
    events = program.run("sessions", "export", closing.split()[-1], "--json")
    tokens = sum(usage["input_tokens"] + usage["output_tokens"] for usage in events.of("model/usage"))
    assert len(events.of("turn/end")) == 2 and f"{units.tokens(tokens)} tokens" in closing


@pytest.mark.parametrize("words", ["web -c", "-c web"])
def test_the_browser_can_reopen_the_latest_session(words):
    assert build_parser().parse_args(words.split()).latest
