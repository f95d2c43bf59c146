"""The worker's processes. Sent as source to a remote machine: Python 3.7, standard library only."""

from __future__ import annotations

import base64
import contextlib
import fcntl
import glob
import os
import select
import shutil
import signal
import struct
import subprocess
import sys
import termios
import threading
import time
import uuid

assert sys.platform != "win32"

_BUFFER = 1 << 20
_MARK = f"BUDDY_JOB_{uuid.uuid4().hex}"
"""In the environment of every process, so that one which leaves its group is still found."""

_jobs: dict[int, Job] = {}


class Job:
    def __init__(self, process: subprocess.Popen[bytes], output: int, keyboard: int | None, mark: str) -> None:
        self.process, self.keyboard, self.mark = process, keyboard, mark
        self.unread = bytearray()
        self.drained = self.group_gone = False
        self.changed, self.typing = threading.Condition(), threading.Lock()
        threading.Thread(target=self._follow, args=(output,), daemon=True).start()

    def _follow(self, output: int) -> None:
        self._pump(output)
        self.process.wait()
        with self.changed:
            self.drained = True
            self.changed.notify_all()
        while self.signal_group(0):  # what it left running must not block on a full pipe
            if select.select([output], [], [], 1)[0] and not _read(output):
                time.sleep(1)
        self.group_gone = True  # from now on its number may be someone else's
        with self.typing:
            for descriptor in {output, self.keyboard or output}:
                os.close(descriptor)
            self.keyboard = None

    def _pump(self, output: int) -> None:
        allowance = _BUFFER  # more than a pipe holds; a child that goes on writing after the exit is not waited for
        while allowance > 0:
            exited = self.process.poll() is not None
            if not select.select([output], [], [], 0 if exited else 0.1)[0]:
                if exited:
                    return
                continue
            data = _read(output)
            if not data:
                return
            allowance -= len(data) * exited
            with self.changed:
                self.unread += data
                self.changed.notify_all()
                while len(self.unread) >= _BUFFER and self.process.poll() is None:
                    self.changed.wait(0.1)

    def signal_group(self, number: int) -> bool:
        with contextlib.suppress(OSError):
            if not self.group_gone:
                os.killpg(self.process.pid, number)
                return True
        return False


def _read(descriptor: int) -> bytes:
    try:
        return os.read(descriptor, 1 << 16)
    except OSError:  # how Linux says that a terminal has closed
        return b""


def _take_terminal() -> None:
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


def _shell() -> list[str]:
    """Return the arguments that start the shell. Under sshd, bash would read ~/.bashrc again for every command."""
    return ["bash", "--norc"] if shutil.which("bash") else ["sh"]


def spawn(
    job: int,
    command: str | list[str],
    folder: str,
    env: dict[str, str | None],
    stdin: bool,
    stderr: bool,
    terminal: list[int] | None,
) -> None:
    """Start a process. `env` changes the worker's own environment, where None removes a name."""
    merged = {**os.environ, **env, _MARK: str(job)}
    if terminal:
        output, their_output = os.openpty()
        fcntl.ioctl(output, termios.TIOCSWINSZ, struct.pack("HHHH", terminal[1], terminal[0], 0, 0))
        their_input, keyboard = their_output, output
    else:
        output, their_output = os.pipe()
        their_input, keyboard = os.pipe()
    try:
        process = subprocess.Popen(
            [*_shell(), "-c", command] if isinstance(command, str) else command,
            cwd=folder,
            env={name: value for name, value in merged.items() if value is not None},
            stdin=their_input,
            stdout=their_output,
            stderr=their_output if stderr else subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=_take_terminal if terminal else None,
        )
    except BaseException:
        for descriptor in {output, keyboard}:
            os.close(descriptor)
        raise
    finally:
        for descriptor in {their_input, their_output}:
            os.close(descriptor)
    takes_input = stdin or terminal
    if not takes_input:
        os.close(keyboard)
    _jobs[job] = Job(process, output, keyboard if takes_input else None, f"{_MARK}={job}\0")


def take_output(job: int) -> str:
    running = _jobs[job]
    with running.changed:
        running.changed.wait_for(lambda: running.unread or running.drained)
        data, running.unread = running.unread, bytearray()
        running.changed.notify_all()
    return base64.b64encode(data).decode()


def give_input(job: int, data: str) -> None:
    running, left = _jobs[job], memoryview(base64.b64decode(data))
    with running.typing:
        if running.keyboard is None:
            raise BrokenPipeError(32, "The process takes no input")
        while left:
            left = left[os.write(running.keyboard, left) :]


def wait(job: int) -> int:
    return _jobs[job].process.wait()


def kill(job: int) -> None:
    if job in _jobs:
        _kill([_jobs[job]], _jobs[job].mark)
        _jobs[job].process.wait()


def kill_all() -> None:
    _kill(list(_jobs.values()), _MARK)


def _kill(jobs: list[Job], mark: str) -> None:
    asked = [job for job in jobs if job.signal_group(signal.SIGTERM)]
    deadline = time.monotonic() + 1  # a moment to tidy up, as git must to drop its lock
    while any(job.process.poll() is None for job in asked) and time.monotonic() < deadline:
        time.sleep(0.01)
    for job in asked:
        job.signal_group(signal.SIGKILL)
    for _ in range(10):  # again, for whatever was forked meanwhile
        if not sum(_kill_if_marked(path, mark.encode()) for path in glob.glob("/proc/[0-9]*/environ")):
            return
        time.sleep(0.01)


def _kill_if_marked(environ: str, mark: bytes) -> bool:
    with contextlib.suppress(OSError), open(environ, "rb") as file:
        if mark in file.read():
            os.kill(int(environ.split("/")[2]), signal.SIGKILL)
            return True
    return False


def environment() -> dict[str, str]:
    return dict(os.environ)


OPERATIONS = (environment, spawn, take_output, give_input, wait, kill)
