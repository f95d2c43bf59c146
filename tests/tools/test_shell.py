import re
import shutil

import pytest

from buddy.common.errors import BuddyError
from buddy.text.secrets import guard
from buddy.tools.saved_output import SavedOutput
from tests.support.host_contract import is_running
from tests.support.program import step
from tests.support.rig import call, say, until

needs_bubblewrap = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
UNTIL_TOLD = "until [ -e go ]; do sleep 0.02; done"


@pytest.fixture
async def full(rig):
    await rig.start(mode="full")
    return rig


async def written_pid(rig):
    path = rig.work / "pid"
    await until(lambda: path.exists() and path.read_text())
    return path.read_text()


async def test_a_question_shows_the_command_and_its_folder(rig):
    asked = await rig.use("shell", command="touch a")
    assert (asked.command, asked.folder) == ("touch a", str(rig.work))


async def test_a_failure_keeps_its_output_and_status(full):
    result = await full.use("shell", command="echo out; echo err >&2; exit 3")
    assert (result.content, result.error) == ("out\nerr\n[Exit status 3]", "failed")
    assert result.details == {"exit_status": 3}


async def test_output_is_made_readable(full):
    full.write("gbk", "找不到指定的文件，请检查路径。".encode("gbk"))
    assert (await full.use("shell", command="cat gbk")).content == "找不到指定的文件，请检查路径。"
    assert (await full.use("shell", command=r"printf '1%%\r99%%\r\n\033[31mred\033[0m\n'")).content == "99%\nred"
    assert (await full.use("shell", command=r"printf 'a\0\377\0\0b'")).content == "a\ufffdb"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
@pytest.mark.parametrize("kept", [1001, 1002])
async def test_a_gap_within_a_character_garbles_nothing_else(full, monkeypatch, encoding, kept):
    monkeypatch.setattr("buddy.tools.shell.output._KEPT_AT_EACH_END", kept)
    line = "找不到指定的文件，请检查路径。\n"
    full.write("log", (line * 200).encode(encoding))
    content = (await full.use("shell", command="cat log")).content
    assert "were not kept" in content and content.startswith(line * 15) and content.endswith((line * 15).rstrip())


async def test_output_streams_and_a_cancellation_keeps_it_and_ends_the_tree(full):
    full.model.queue[:] = [call("shell", command="sleep 300 & echo $! >pid; echo so far; wait")]
    await full.session.send("go")
    await until(lambda: full.of("tool/output"))
    await full.session.cancel()
    [result] = full.of("tool/result")
    assert result.error == "cancelled" and "so far" in result.content and not is_running(await written_pid(full))


async def test_a_timeout_stops_even_endless_output(rig):
    rig.configure(shell={"timeout": 1})
    await rig.start(mode="full")
    result = await rig.use("shell", command="echo $$ >pid; yes")
    assert result.error == "timeout" and "after 1 s" in result.content and not is_running(await written_pid(rig))
    assert all(path.stat().st_size < 8_100_000 for path in rig.home.glob("output/*/*"))


@pytest.mark.parametrize("store", ["sqlite", "memory"])
async def test_the_middle_of_long_output_can_be_read_unasked(rig, store):
    guard("sk-in-output-0123456789")
    rig.write("key", "sk-in-output-0123456789\n")
    rig.configure(store={"plugin": store}, permissions={"allow": ["shell"]})
    content = (await rig.use("shell", command="seq 50000; cat key; seq 50001 99999")).content
    assert content.startswith("1\n2\n") and content.endswith("\n99999") and len(content) < 17_000
    path = re.search(r"grep on (.+) …", content)[1]
    assert (await rig.use("read_file", path=path, offset=40000, limit=1)).content.startswith("40000\n")
    assert (await rig.use("grep", pattern="^31415$", path=path)).content.endswith(":31415:31415")
    files = list(rig.home.glob("output/*/*"))
    assert len(files) == (store == "sqlite") and not any("sk-in" in file.read_text() for file in files)
    beside = await rig.use("read_file", path=f"{rig.home}/output/../config.yaml")
    assert beside.type == "approval/asked"


@needs_bubblewrap
async def test_what_the_sandbox_blocks_can_be_asked_for(rig):
    rig.write(".git/HEAD", "")
    await rig.start(mode="auto")
    assert "sandbox" not in (await rig.use("shell", command="touch fine; false")).content
    assert "unconfined=true" in (await rig.use("shell", command="touch .git/x")).content
    assert "a /tmp of its own" in (await rig.use("shell", command="cat /tmp/made-outside")).content
    asked = await rig.use("shell", command="touch .git/x", unconfined=True)
    assert not (rig.work / ".git/x").exists()
    await rig.decide(asked)
    assert (rig.work / ".git/x").exists()


@needs_bubblewrap
async def test_no_call_escapes_a_host_that_confines_everything(rig):
    rig.configure(host={"confine": True})
    await rig.start(mode="full")
    assert "cannot run outside" in (await rig.use("shell", command="touch .git/x", unconfined=True)).content
    assert (await rig.use("glob", pattern="**")).content.startswith("No files match")


async def test_a_job_is_read_in_parts_and_can_be_waited_for(full):
    await full.use("shell", command=f"echo one; {UNTIL_TOLD}; echo two", background=True)
    assert "job" in full.offered(0) and full.offered(0) == full.offered() and full.session.holds
    while "one" not in (content := (await full.use("job", id=1, wait=0.1)).content):
        assert "is running" in content
    full.write("go", "")
    assert (await full.use("job", id=1, wait=60)).content == "two\n[Job 1 ended with exit status 0.]"
    assert (await full.use("job", id=2)).error == "not_found" and not full.session.holds


async def test_the_end_of_a_job_is_announced_to_both(full):
    await full.use("shell", command=f"{UNTIL_TOLD}; exit 4", background=True)
    assert "running for" in await full.command("/jobs")
    full.write("go", "")
    await until(lambda: any("exit status 4" in notice.text for notice in full.of("session/notice")))
    await full.turn(say("noted"))
    assert "ended with exit status 4" in full.sent() and "exit status 4" in await full.command("/jobs")


@pytest.mark.parametrize("by", ["model", "user", "session", "timeout"])
async def test_a_job_can_be_stopped(full, by):
    limit = {"timeout": 2} if by == "timeout" else {}
    await full.use("shell", command="sleep 300 & echo $! >pid; wait", background=True, **limit)
    pid = await written_pid(full)
    if by == "model":
        await full.use("job", id=1, stop=True)
    elif by == "user":
        with pytest.raises(BuddyError):
            await full.command("/jobs stop 7")
        await full.command("/jobs stop 1")
    elif by == "session":
        await full.restart()
    await until(lambda: not full.session.holds)
    await full.turn(say("noted"))
    assert not is_running(pid) and "was stopped" in full.sent()
    await full.restart()
    await full.turn(say("noted"))
    assert "no longer running" not in full.sent()


async def test_after_a_kill_the_model_is_told_once_that_its_job_is_gone(program):
    job = step("shell", command="sleep 300", background=True)
    program.script(job, step("shell", command="touch ready; sleep 300"), "noted", "again")
    process = program.start("-p", "go", "--mode", "full")
    await until((program.work / "ready").exists, 60)
    process.kill()
    process.wait()
    told = [program.run("-c", "-p", "go on", "--json").out.count("(sleep 300) is no longer running") for _ in range(2)]
    assert told == [1, 0]


async def test_a_session_sees_only_its_own_jobs(full):
    await full.use("shell", command="sleep 300", background=True)
    await full.new_session()
    assert (await full.use("job", id=1, stop=True)).error == "not_found"


async def test_deleting_a_session_removes_its_saved_output(full):
    await full.use("shell", command="seq 50000")
    assert list(full.home.glob("output/*/*"))
    await full.service.delete(full.session.id)
    assert not list(full.home.glob("output/*"))


@pytest.mark.parametrize("name", ["../0123abcd.txt", "../a/0123abcd.txt", "../a\\0123abcd.txt", "a/b/0123abcd.txt"])
def test_saved_output_owns_only_the_files_in_its_sessions_folders(tmp_path, name):
    saved = SavedOutput(tmp_path, durable=True)
    assert saved.owns(str(tmp_path / "a/0123abcd.txt"))
    assert not saved.owns(str(tmp_path / name))


async def test_only_a_patient_wait_gives_the_running_time(full, monkeypatch):
    monkeypatch.setattr("buddy.tools.shell.job_controls._PATIENT_SECONDS", 0.01)
    await full.use("shell", command="sleep 300", background=True)
    assert (await full.use("job", id=1)).content.endswith("[Job 1 is running.]")
    assert re.search(r"is running, after \d+ s", (await full.use("job", id=1, wait=0.01)).content)


async def test_secret_variables_are_withheld_and_named_unless_the_settings_pass_them(rig, monkeypatch):
    secret = ["AWS_SECRET_ACCESS_KEY", "GITHUB_TOKEN", "MYSQL_PWD", "stripe_key"]
    plain = ["NPM_TOKEN", "SSH_AUTH_SOCK", "TOKENIZERS_PARALLELISM", "GIT_CONFIG_KEY_0", "VAULT_TOKEN_FILE"]
    for name in [*secret, *plain]:
        monkeypatch.setenv(name, "hush" if name in secret else "shown")
    monkeypatch.setenv("DATABASE_URL", "postgres://me:hush@db/x")
    rig.configure(host={"pass_env": ["NPM_TOKEN"]})
    await rig.start(mode="full")
    printed = (await rig.use("shell", command="env | grep -E 'hush|shown'")).content
    assert sorted(printed.split()) == sorted(f"{name}=shown" for name in plain)
    assert "GITHUB_TOKEN" not in rig.sent(0) and all(name in rig.sent() for name in secret)


async def test_chinese_output_survives_a_character_that_the_command_cut(rig):
    rig.write("a.csv", "姓名,金额\n张三,1200\n李四,3400\n")
    await rig.start(mode="full")
    assert "张三,1200" in (await rig.use("shell", command="tail -c +2 a.csv")).content
