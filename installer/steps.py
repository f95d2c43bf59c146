"""The steps of `buddy.nsi` that take more than copying. It runs them with the Python that it has just unpacked.

Usage: steps.py STEP FOLDER, where FOLDER holds the installed Python."""

import contextlib
import ctypes
import os
import subprocess
import sys
import winreg
from pathlib import Path
from xml.sax.saxutils import escape

import psutil

from buddy.common.errors import BuddyError
from buddy.common.programs import located
from buddy.config.home import Home
from buddy.launcher.starting import quit_buddy
from buddy.queue.autostart import Autostart, autostart

RUNNING = 10


def running(folder: Path) -> None:
    """Exit with RUNNING if any program in the folder is running."""
    sys.exit(RUNNING if _processes_in(folder) else 0)


def stop(folder: Path) -> None:
    """End every program in the folder. Sessions are stored step by step, and a worker takes a run up again."""
    with contextlib.suppress(BuddyError):
        quit_buddy(Home.find())
    # One at a time, since the browser, or a document that Buddy opened, may be a child of theirs.
    for process in (doomed := _processes_in(folder)):
        with contextlib.suppress(psutil.Error):
            if "buddy.common.watchdog" not in process.cmdline():
                process.kill()
    for process in psutil.wait_procs(doomed, timeout=20)[1]:  # a watchdog ends the commands that they had started
        with contextlib.suppress(psutil.Error):
            process.kill()


def register(folder: Path) -> None:
    """Put `buddy` on the PATH, and start the worker again if one is installed."""
    _set_on_path(folder / "bin", True)
    if worker := _worker_in(folder):
        _run(worker.start)


def unregister(folder: Path) -> None:
    _set_on_path(folder / "bin", False)
    if worker := _worker_in(folder):
        _run(worker.stop)
        worker.path.unlink()


def _processes_in(folder: Path) -> list[psutil.Process]:
    others = (process for process in psutil.process_iter() if process.pid != os.getpid())
    return [process for process in others if _program_of(process.pid).is_relative_to(folder)]


def _program_of(pid: int) -> Path:
    """Return a process's program, or an empty path. psutil asks by an undocumented call, which can fail."""
    kernel, query_limited_information = ctypes.windll.kernel32, 0x1000
    name, size = ctypes.create_unicode_buffer(32768), ctypes.c_ulong(32768)
    if handle := kernel.OpenProcess(query_limited_information, False, pid):
        kernel.QueryFullProcessImageNameW(handle, 0, name, ctypes.byref(size))
        kernel.CloseHandle(handle)
    return Path(name.value)


def _worker_in(folder: Path) -> Autostart | None:
    """Return the installed worker, unless it belongs to a Buddy that was installed in another way."""
    worker = autostart([], Home.find())
    is_ours = worker.path.exists() and escape(str(folder)).lower() in worker.path.read_text("utf-16").lower()
    return worker if is_ours else None


def _run(commands: list[list[str]]) -> None:
    for command in commands:
        subprocess.run(located(command), stdin=subprocess.DEVNULL)


def _set_on_path(folder: Path, wanted: bool) -> None:
    """Change the user's PATH. NSIS itself would cut a long one short."""
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
        try:
            value, kind = winreg.QueryValueEx(key, "Path")
        except FileNotFoundError:
            value, kind = "", winreg.REG_EXPAND_SZ
        others = [entry for entry in value.split(";") if Path(entry) != folder] if value else []
        winreg.SetValueEx(key, "Path", 0, kind, ";".join([*others, str(folder)] if wanted else others))


if __name__ == "__main__":
    steps = {step.__name__: step for step in (running, stop, register, unregister)}
    steps[sys.argv[1]](Path(sys.argv[2]))
