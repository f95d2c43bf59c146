"""The one small process that cleans up after Buddy if it is killed outright.

It reads notes from a pipe that only Buddy holds. When the pipe closes, for whatever reason, it acts on them."""

import contextlib
import json
import os
import secrets
import shutil
import subprocess
import sys
import threading
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Literal

from buddy.common import system

if sys.platform == "win32":
    from buddy.common.windows_job import PipedProcess
else:

    class PipedProcess(subprocess.Popen[bytes]):
        """A process with no terminal that reads a pipe, and whose output is discarded."""

        def __init__(self, command: Sequence[str], *, cwd: str, env: Mapping[str, str]) -> None:
            pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
            super().__init__(
                command, bufsize=0, stdin=pipe, stdout=quiet, stderr=quiet, cwd=cwd, env=env, **system.DETACHED
            )


Duty = Literal["process", "tree", "placeholder", "scratch"]
"""Stop a process that tidies up after itself; end one with all that it started; remove a folder if it is empty;
remove a folder with all that it holds."""

_Note = tuple[Duty | Literal["mark"], str]


class Cleanup:
    """What must not outlive one owner, such as a host or a server. The watchdog runs while any of these is open."""

    def __init__(self) -> None:
        self.mark = f"BUDDY_TREE_{secrets.token_hex(6).upper()}"
        """Every process that has this variable is ended. A Buddy within Buddy adds its own."""
        self._notes: set[_Note] = set()

    def open(self, environment: Mapping[str, str]) -> None:
        """Call it before starting a process. The watchdog gets `environment`, which should hold no keys."""
        with _watchdog.lock:
            self._notes.add(("mark", self.mark))
            _watchdog.note(("mark", self.mark), True)
            _watchdog.start(environment)

    def watch(self, duty: Duty, subject: object) -> None:
        with _watchdog.lock:
            self._notes.add((duty, str(subject)))
            _watchdog.note((duty, str(subject)), True)

    def forget(self, duty: Duty, subject: object) -> None:
        with _watchdog.lock:
            self._notes.discard((duty, str(subject)))
            _watchdog.note((duty, str(subject)), False)

    def close(self) -> None:
        """Clean up now. Blocks until it is done."""
        with _watchdog.lock:
            notes, self._notes = self._notes, set()
        if notes:
            _clean_up(notes)
            _watchdog.release(notes)


class _Watchdog:
    """Buddy's end of the pipe."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._notes: set[_Note] = set()
        self._process: PipedProcess | None = None

    def start(self, environment: Mapping[str, str]) -> None:
        """Start the watchdog. One that has died is replaced, and told all that it knew."""
        if self._process is None or self._process.poll() is not None:
            command = [sys.executable, "-P", "-m", __name__]
            self._process = PipedProcess(command, cwd=Path(sys.executable).anchor, env=environment)
            for note in list(self._notes):
                self.note(note, True)

    def note(self, note: _Note, watched: bool) -> None:
        (self._notes.add if watched else self._notes.discard)(note)
        if self._process and self._process.stdin:
            with contextlib.suppress(OSError):
                self._process.stdin.write(json.dumps([*note, watched]).encode() + b"\n")

    def release(self, notes: Collection[_Note]) -> None:
        """Forget these, and let the process go if nothing else is watched."""
        with self.lock:
            for note in notes:
                self.note(note, False)
            if self._notes:
                return
            process, self._process = self._process, None
        if process:
            process.communicate()


_watchdog = _Watchdog()


def remove_if_empty(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.rmdir()


def _clean_up(notes: Collection[_Note]) -> None:
    from buddy.common.process_tree import end_trees, stop_process

    def subjects(wanted: str) -> list[str]:
        return [subject for duty, subject in notes if duty == wanted]

    end_trees({int(pid) for pid in subjects("tree")}, subjects("mark"))
    for path in subjects("scratch"):
        shutil.rmtree(path, ignore_errors=True)
    for path in subjects("placeholder"):
        remove_if_empty(Path(path))
    for pid in subjects("process"):
        stop_process(int(pid))


def _keep_watch() -> None:
    import buddy.common.process_tree  # noqa: F401  # loaded now, since an upgrade may remove it before it is needed

    notes: set[_Note] = set()
    for line in sys.stdin.buffer:
        duty, subject, watched = json.loads(line)
        (notes.add if watched else notes.discard)((duty, subject))
    if notes:
        _clean_up(notes)
    os._exit(0)  # Buddy may be waiting, and there is nothing to flush


if __name__ == "__main__":
    _keep_watch()
