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
from typing import BinaryIO

import psutil

from buddy.office.errors import DamagedFile, DocumentError
from buddy.text.i18n import set_language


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
    """Queue the requests. This runs on a thread, so that the end of the input is noticed in the middle of a job too."""
    try:
        while True:
            jobs.put(pickle.load(requests))
    finally:
        _leave(scratch)


def _reply(request: bytes) -> bytes:
    """Return a job's result, or its failure as a message, a kind, and any traceback to log."""
    try:
        function, arguments, language = pickle.loads(request)
        set_language(language)  # a preview is for the user
        return pickle.dumps((function(*arguments), None))
    except DocumentError as error:
        failure = str(error), error.kind, traceback.format_exc() if isinstance(error, DamagedFile) else ""
    except Exception as error:
        reason = f"{type(error).__name__}: {error}"[:160]
        advice = "Nothing was changed, and the details are in Buddy's log. Tell the user, and try another way."
        failure = (
            f"This is a fault in Buddy, and not in the file ({reason}). {advice}",
            "failed",
            traceback.format_exc(),
        )
    return pickle.dumps((None, failure))


def _leave(scratch: str) -> None:
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            child.kill()
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
