"""Runs document jobs in other processes, so that one never holds up the screen, can be stopped, and may crash alone."""

import asyncio
import contextlib
import logging
import math
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple, cast

from buddy.common import system
from buddy.common.environment import users_environment
from buddy.common.tasks import uninterrupted
from buddy.text import units
from buddy.text.i18n import language
from buddy.toolkit.tool import ToolError

log = logging.getLogger(__name__)
Arguments = TypeVarTuple("Arguments")
Outcome = TypeVar("Outcome")

MOST_MEMORY = 3_000_000_000
_CHECK_SECONDS = 0.25

_threads = ThreadPoolExecutor(2, "documents")
_own = threading.local()
"""Each thread keeps one process, which then has its libraries loaded for the next job."""


async def run(function: Callable[[*Arguments], Outcome], *arguments: *Arguments, seconds: float = math.inf) -> Outcome:
    """Call a module's function in a worker. Its arguments and its result are pickled, and a failure is a ToolError.

    Cancelling ends the process, and so does taking longer than `seconds`, which raises TimeoutError."""
    job = _Job(pickle.dumps((function, arguments, language())))
    outcome = asyncio.wrap_future(_threads.submit(job.run))
    try:
        while not (await asyncio.wait([outcome], timeout=_CHECK_SECONDS))[0]:
            if time.monotonic() - job.started > seconds:
                raise TimeoutError
            if await asyncio.to_thread(job.memory) > MOST_MEMORY:
                raise ToolError(f"The file is too big: it takes over {units.size(MOST_MEMORY)} of memory.")
    except BaseException:
        outcome.cancel()
        await uninterrupted(asyncio.to_thread(job.abandon))
        raise
    return cast(Outcome, outcome.result())


class _Process:
    def __init__(self) -> None:
        self._scratch = tempfile.mkdtemp(prefix="buddy-documents-")
        self._popen = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker_main", self._scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=Path(sys.executable).anchor,
            env=users_environment(os.environ),
            **system.DETACHED,
        )

    @property
    def running(self) -> bool:
        return self._popen.poll() is None

    def memory(self) -> int:
        """Return its memory and its children's. On Windows, a virtualenv's interpreter is a child of its launcher."""
        import psutil

        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self._popen.pid)
            return sum(one.memory_info().rss for one in (process, *process.children(recursive=True)))
        return 0

    def exchange(self, request: bytes) -> Any:
        assert self._popen.stdin and self._popen.stdout
        self._popen.stdin.write(request)
        self._popen.stdin.flush()
        return pickle.load(self._popen.stdout)

    def end(self) -> None:
        from buddy.common.process_tree import end_trees

        end_trees({self._popen.pid}, ())
        self._popen.wait()
        shutil.rmtree(self._scratch, ignore_errors=True)


class _Job:
    """One job, shared between the thread that waits for it and the task that may give it up."""

    def __init__(self, request: bytes) -> None:
        self._request = request
        self._lock = threading.Lock()
        self._process: _Process | None = None
        self._abandoned = False
        self.started = math.inf
        """When it left the queue."""

    def run(self) -> Any:
        self.started = time.monotonic()
        with self._lock:
            if self._abandoned:
                return None
            if not (hasattr(_own, "process") and _own.process.running):
                _own.process = _Process()
            process = self._process = _own.process
        try:
            result, failure = process.exchange(pickle.dumps(self._request))
        except (OSError, EOFError, pickle.UnpicklingError):
            self.abandon()
            raise ToolError("The library for this kind of file crashed on it. The file may be damaged.") from None
        finally:
            with self._lock:
                self._process = None
        if failure:
            message, kind, trace = failure
            if trace:
                log.error("A document job failed\n%s", trace)
            raise ToolError(message, kind)
        return result

    def memory(self) -> int:
        return process.memory() if (process := self._process) else 0

    def abandon(self) -> None:
        with self._lock:
            self._abandoned = True
            if self._process:
                self._process.end()
                self._process = None
