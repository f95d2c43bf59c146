"""Opens the browser, a file's own program or the file manager. The caller decides what is safe to open."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

from buddy.common.environment import users_environment
from buddy.common.programs import find_program

_SECONDS_TO_FAIL = 2


async def open_file(path: Path) -> bool:
    """Open a file in its own program. Return False if there is no desktop, or no program for the file."""
    if sys.platform == "win32":
        return await asyncio.to_thread(_start_file, path)
    return await asyncio.to_thread(_launch, "open" if sys.platform == "darwin" else "xdg-open", str(path))


async def show_in_folder(path: Path) -> bool:
    """Show a file in the file manager.

    `path` itself is never opened: to macOS, a folder named like an application is one."""
    if sys.platform == "win32":
        explorer = Path(os.environ["SYSTEMROOT"], "explorer.exe")  # a bare name is sought in the workspace first
        return await asyncio.to_thread(_launch, str(explorer), "/select,", str(path))
    command = ("open", "-R", str(path)) if sys.platform == "darwin" else ("xdg-open", str(path.parent))
    return await asyncio.to_thread(_launch, *command)


def _has_desktop() -> bool:
    if sys.platform in ("win32", "darwin"):
        return "SSH_CONNECTION" not in os.environ
    return any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def _start_file(path: Path) -> bool:
    if sys.platform == "win32" and _has_desktop():
        try:
            os.startfile(path)
        except OSError:
            return False
        return True
    return False


def _launch(name: str, *arguments: str) -> bool:
    """Start a program, and tell whether it started.

    The program outlives Buddy. Some launchers stay until its window closes, so only a quick failure counts."""
    if not (_has_desktop() and (program := find_program(name))):
        return False
    quiet, environment = subprocess.DEVNULL, users_environment(os.environ)
    try:
        process = subprocess.Popen(
            [program, *arguments],
            stdin=quiet,
            stdout=quiet,
            stderr=quiet,
            cwd=Path.home(),
            env=environment,
            start_new_session=True,
        )
        return process.wait(_SECONDS_TO_FAIL) == 0 or sys.platform == "win32"  # Explorer always exits with 1
    except subprocess.TimeoutExpired:
        return True
    except OSError:
        return False


async def open_in_browser(address: str) -> bool:
    """Open an address in the browser, or return False.

    With no desktop, Python would start a text browser on top of Buddy."""
    import webbrowser

    local_desktop = sys.platform in ("win32", "darwin") and "SSH_CONNECTION" not in os.environ
    has_desktop = local_desktop or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
    return has_desktop and await asyncio.to_thread(webbrowser.open, address)


def show_error(message: str) -> None:
    """Tell the user of an error. A Windows program with no console shows a box, and waits until it is closed."""
    if sys.platform == "win32" and sys.stderr is None:
        import ctypes

        error_icon, in_front = 0x10, 0x10000
        ctypes.windll.user32.MessageBoxW(None, message, "Buddy", error_icon | in_front)
    else:
        print(f"buddy: {message}", file=sys.stderr)
