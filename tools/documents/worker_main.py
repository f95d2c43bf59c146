"""The worker process. It takes one job after another from its input, and ends when Buddy does."""

import contextlib
import gc
import os
import pickle
import queue
import shutil
import sys
import tempfile
import threading
import traceback
from importlib import import_module
from typing import BinaryIO

import psutil

from buddy.toolkit.tool import ToolError


def main(scratch: str) -> None:
    tempfile.tempdir = scratch
    gc.set_threshold(100_000)  # at the usual 700, a large sheet's cells are gone through again and again as they load
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1):  # a library that prints must not garble a reply
        os.dup2(nowhere, stream)
    jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, jobs, scratch)).start()
    try:
        while True:
            replies.write(_reply(jobs.get()))
            replies.flush()
    finally:
        _leave(scratch)


def _listen(requests: BinaryIO, jobs: "queue.SimpleQueue[bytes]", scratch: str) -> None:
    """On a thread, so that the end of the input is noticed in the middle of a job too."""
    try:
        while True:
            jobs.put(pickle.load(requests))
    finally:
        _leave(scratch)


def _reply(request: bytes) -> bytes:
    try:
        job, arguments = pickle.loads(request)
        module, function = job.split(":")
        result = getattr(import_module(f"{__package__}.{module}"), function)(*arguments)
        return pickle.dumps((result, None))
    except ToolError as error:
        return pickle.dumps((None, ToolError(str(error), error.kind)))
    except Exception as error:  # a library's own exception may not survive pickling
        failure = RuntimeError(f"{type(error).__name__}: {error}")
        failure.add_note(traceback.format_exc())
        return pickle.dumps((None, failure))


def _leave(scratch: str) -> None:
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            child.kill()
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
