"""A job in the worker can crash, overgrow or be stopped, and the next one still runs."""

import asyncio

import psutil
import pytest

from buddy.toolkit.tool import ToolError
from buddy.tools.documents import worker
from buddy.tools.documents.editors import editors
from tests.support.workbooks import build


class Calling:
    """An argument that does something as the worker unpickles it, standing in for a library that misbehaves."""

    def __init__(self, code):
        self.code = code

    def __reduce__(self):
        return exec, (self.code,)


def job(code):
    return worker.run("selection:page_numbers", Calling(code), 2)


async def test_a_crash_costs_only_its_job():
    with pytest.raises(ToolError, match="crashed"):
        await job("import os; os._exit(139)")
    assert await job("print('noise', flush=True)") == [1, 2]


async def test_an_error_keeps_its_kind():
    with pytest.raises(ToolError, match="the last is 2") as raised:
        await worker.run("selection:page_numbers", "3", 2)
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
    monkeypatch.setitem(editors.__globals__, "MOST_SECONDS", 0)
    editor = editors()[".xlsx"]
    edits = editor.parse([{"op": "formula", "range": "A1:A900000", "formula": "=ROW()"}])
    with pytest.raises(ToolError, match="stopped after 0 seconds, and the file is unchanged"):
        await editor.apply(build(), edits, {})
