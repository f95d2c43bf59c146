import sys

import pytest

from tests.support.host_contract import is_running
from tests.support.rig import call, say, until


async def started(rig, mode="full", **options):
    rig.configure(run_code={"python": sys.executable, **options})
    await rig.start(mode=mode)


async def run(rig, code):
    return await rig.use("run_code", code=code)


async def test_the_code_bundle_stays_out_of_the_default_prompt(rig):
    await rig.turn(say("ok"))
    assert not {"terminal", "lsp"} & set(rig.offered()) and "run_code" in rig.offered()


async def test_it_asks_first_and_shows_all_the_code(rig):
    await started(rig, "default")
    asked = await run(rig, "x = 1\nopen('made', 'w')")
    assert asked.details[:2] == ["x = 1", "open('made', 'w')"] and not (rig.work / "made").exists()


async def test_variables_last_through_errors_and_belong_to_one_session(rig):
    rig.write("queue.py", "raise SystemExit('the user has a queue.py')")
    rig.write("mine.py", "NAME = '你好'")
    await started(rig)
    assert (await run(rig, "import mine\nx = 20\nprint(mine.NAME)\nx + 1")).content == "你好\n21"
    failed = await run(rig, "x += 1\n1 / 0")
    assert failed.error == "failed" and "1 / 0" in failed.content and "execute" not in failed.content
    for code, said in (("def (", "SyntaxError"), ("input()", "EOFError"), ("raise SystemExit(2)", "SystemExit")):
        assert said in (await run(rig, code)).content
    assert (await run(rig, "import os\nos.system('echo from a child')\nx")).content == "from a child\n21"
    first, pid = rig.session, (await run(rig, "os.getpid()")).content
    await rig.new_session()
    assert "NameError" in (await run(rig, "x")).content
    await rig.service.close(first.id)
    await until(lambda: not is_running(pid))


async def test_long_output_keeps_both_ends(rig):
    await started(rig)
    content = (await run(rig, "print('first', 'x' * 3_000_000, 'last')")).content
    assert content.startswith("first") and content.endswith("last") and len(content) < 30_000


async def test_code_that_ends_python_is_told_so_and_the_next_call_starts_afresh(rig):
    await started(rig)
    ended = await run(rig, "import os\nos._exit(7)")
    assert ended.error == "failed" and "status 7" in ended.content
    assert (await run(rig, "1")).content.endswith("without the earlier variables.]\n1")


async def test_code_that_overruns_is_stopped(rig):
    await started(rig, timeout=0.3)
    assert (await run(rig, "import time\ntime.sleep(300)")).error == "timeout"


@pytest.mark.parametrize("stubborn", [False, True])
async def test_cancelling_keeps_the_variables_unless_the_code_will_not_stop(rig, monkeypatch, stubborn):
    monkeypatch.setattr("buddy.tools.run_code.python._INTERRUPT_SECONDS", 0.1 if stubborn else 60)
    await started(rig)
    ignore = "signal.signal(signal.SIGINT, signal.SIG_IGN)\n" * stubborn
    rig.model.queue[:] = [call("run_code", code=f"import signal, time\nx = 5\n{ignore}print('go')\ntime.sleep(300)")]
    await rig.session.send("go")
    await until(lambda: rig.of("tool/output"), 60)
    await rig.session.cancel()
    assert ("NameError" if stubborn else "25") in (await run(rig, "x * x")).content


async def test_auto_mode_runs_it_in_the_sandbox(rig):
    await rig.start(profile="code", mode="auto")
    if reason := await rig.workspace.kernel.get("host").why_no_sandbox():
        pytest.skip(reason)
    await run(rig, "open('inside', 'w').close()\nopen('../outside', 'w').close()")
    assert (rig.work / "inside").exists() and not (rig.root / "outside").exists()
    assert (await run(rig, "import os\nos.remove('inside')")).type == "approval/asked"


async def test_the_model_hears_once_which_libraries_it_has_and_may_ask_for_buddys_python(rig):
    bare = rig.write(rig.root / "bare", f'#!/bin/sh\nexec {sys.executable} -S "$@"\n')
    bare.chmod(0o755)
    await started(rig, python=str(bare))
    assert (await run(rig, "x = 1\nimport openpyxl")).error and (await run(rig, "x")).content == "1"
    assert rig.sent().count("run_code's Python: none. own_python has openpyxl") == 1
    switched = await rig.use("run_code", code="import openpyxl, docx, pptx, pypdf, PIL\nx = 2", own_python=True)
    assert not switched.error and "afresh" in switched.content and "Python: openpyxl" in rig.sent()
    assert (await run(rig, "x")).content == "2"


@pytest.mark.parametrize("stub", [False, True])
async def test_with_no_python_that_starts_it_runs_on_buddys_own(rig, monkeypatch, stub):
    if stub:
        rig.write(rig.root / "bin/python3", "#!/bin/sh\necho Install it from the Store\nexit 49\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(rig.root / "bin"))
    await rig.start(mode="full")
    assert (await run(rig, "import sys\nprint(sys.executable)")).content == sys.executable


async def test_an_interpreter_that_the_user_chose_is_never_replaced(rig):
    await started(rig, python="false")
    assert "false did not start" in (await run(rig, "1")).content


async def test_a_users_own_run_code_keeps_its_name(rig):
    plugin = "import buddy\n@buddy.tool(risk='read')\ndef run_code(code: str):\n    return 'mine'\n"
    rig.write(rig.home / "plugins/mine.py", plugin)
    assert (await run(rig, "1")).content == "mine"


async def test_exit_ends_only_the_snippet_even_in_a_python_without_site(rig):
    python = rig.write(rig.root / "python", f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')
    python.chmod(0o755)
    await started(rig, python=str(python))
    ended = await run(rig, "x = 1\nexit()\nx = 2")
    assert not ended.error and (await run(rig, "x")).content == "1"
