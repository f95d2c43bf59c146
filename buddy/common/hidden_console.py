"""Runs Buddy on Windows with no window, for the Task Scheduler and the shortcuts.

They start `pythonw`, which has no console, so each console program that it started would open a window. Buddy therefore
runs in a child with a hidden console, which those programs inherit."""

import os
import subprocess
import sys
from typing import NoReturn

from buddy.common import system
from buddy.common.environment import users_environment
from buddy.common.watchdog import Cleanup

PYTHON = sys.executable.replace("pythonw.exe", "python.exe")
"""Start it with `system.DETACHED`, which hides its console."""


def run_buddy() -> NoReturn:
    """Run `buddy` with this process's arguments. It ends when this process is ended."""
    cleanup, quiet = Cleanup(), subprocess.DEVNULL
    cleanup.open(users_environment(os.environ))
    command = [PYTHON, "-P", "-m", "buddy", *sys.argv[1:]]
    process = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, **system.DETACHED)
    cleanup.watch("process", process.pid)
    status = process.wait()
    cleanup.forget("process", process.pid)
    sys.exit(status)
