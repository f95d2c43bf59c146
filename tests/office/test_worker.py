"""A job in the worker can crash, overgrow or be stopped, and the next one still runs."""

import asyncio

import psutil
import pytest

from buddy.office.page_ranges import page_numbers
from buddy.toolkit.tool import ToolError
from buddy.tools.documents import service, worker
from tests.support.workbooks import build


class Calling:
    """An argument that does something as the worker unpickles it, standing in for a library that misbehaves."""

    def __init__(self, code):
        self.code = code

    def __reduce__(self):
        return exec, (self.code, {})


def job(code):
    return worker.run(page_numbers, Calling(code), 2)


async def test_a_crash_costs_only_its_job():
    with pytest.raises(ToolError, match="crashed"):
        await job("import os; os._exit(139)")
    assert await job("print('noise', flush=True)") == [1, 2]


async def test_an_error_keeps_its_kind():
    with pytest.raises(ToolError, match="the last is 2") as raised:
        await worker.run(page_numbers, "3", 2)
    assert raised.value.kind == "bad_arguments"


async def test_cancelling_ends_the_process(tmp_path):
    mark = tmp_path / "pid"
    task = asyncio.create_task(
        job(f"import os\nwith open({str(mark)!r}, 'w') as f: print(os.getpid(), file=f)\nwhile True: pass")
    )
    while not (mark.exists() and mark.read_text()):
        await asyncio.sleep(0.02)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert not psutil.pid_exists(int(mark.read_text()))


async def test_a_job_that_takes_too_much_memory_is_ended(monkeypatch):
    monkeypatch.setattr(worker, "MOST_MEMORY", 1000)
    with pytest.raises(ToolError, match="of memory"):
        await job("import time; time.sleep(60)")


async def test_an_edit_that_takes_too_long_is_stopped_and_says_so(monkeypatch):
    monkeypatch.setattr(service, "EDIT_SECONDS", 0)
    edits = [{"op": "formula", "range": "A1:A900000", "formula": "=ROW()"}]
    with pytest.raises(ToolError, match="stopped after 0 seconds, and the file is unchanged"):
        await service.DocumentService().edit("xlsx", build(), edits, {})


async def test_a_bug_in_an_editor_is_called_ours_and_logged_but_damage_is_not(caplog):
    edit, edits = service.DocumentService().edit, [{"op": "set", "at": "A1", "values": [[1]]}]
    with pytest.raises(ToolError, match="file is damaged"):
        await edit("xlsx", build()[:900], edits, {})
    bug = Calling(
        "import buddy.office.xlsx.edit as e; old = e.apply; e.apply = lambda *_: setattr(e, 'apply', old) + 1"
    )
    with pytest.raises(ToolError, match="a fault in Buddy, and not in the file"):
        await edit("xlsx", build(), edits, {"unused": bug})
    assert "Traceback" in caplog.text and "TypeError" in caplog.text
