"""All that files and processes need done differently on Windows and on POSIX systems."""

import base64
import errno
import functools
import os
import signal
import stat
import subprocess
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any, Literal

from buddy.common.programs import find_program


def reader_has_gone(error: BaseException) -> bool:
    """Tell whether a write failed because its pipe was closed. Windows calls that an invalid argument."""
    if sys.platform == "win32" and isinstance(error, OSError) and not (error.filename or error.winerror):
        return error.errno == errno.EINVAL or isinstance(error, BrokenPipeError)
    return isinstance(error, BrokenPipeError)


@dataclass(frozen=True)
class Shell:
    kind: Literal["bash", "powershell"]
    program: str

    def arguments(self, line: str) -> list[str]:
        if self.kind == "bash":
            return [self.program, "-c", line]
        # Encoded, since PowerShell has quoting rules of its own for a command line.
        script = f"$ProgressPreference = 'SilentlyContinue'; [Console]::OutputEncoding = [Text.Encoding]::UTF8\n{line}"
        encoded = base64.b64encode(script.encode("utf-16-le")).decode()
        return [self.program, "-NoProfile", "-NonInteractive", "-OutputFormat", "Text", "-EncodedCommand", encoded]


if sys.platform == "win32":
    import ctypes

    NAME = "Windows"
    NON_BLOCKING = 0
    DETACHED: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}

    def find_shell(path: str | None) -> Shell:
        """Return the shell for commands: Git Bash, else PowerShell.

        The `bash` on the PATH is often WSL's, with other paths."""
        git = find_program("git", path)
        for folder in [*(Path(git).parents[1:3] if git else ()), Path(os.environ.get("PROGRAMFILES", "C:/"), "Git")]:
            if (bash := folder / "bin" / "bash.exe").is_file():
                return Shell("bash", str(bash))
        built_in = Path(os.environ.get("SYSTEMROOT", "C:/Windows"), "System32/WindowsPowerShell/v1.0/powershell.exe")
        return Shell("powershell", find_program("pwsh", path) or str(built_in))

    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateFileW.restype = ctypes.c_void_p

    def is_held(path: PurePath) -> bool:
        """Tell whether a program has it open and lets nobody remove it. Asking for that right changes nothing."""
        delete, share_all, open_existing, folders_and_links, sharing_violation = 0x10000, 7, 3, 0x02200000, 32
        handle = _kernel.CreateFileW(str(path), delete, share_all, None, open_existing, folders_and_links, None)
        if handle == ctypes.c_void_p(-1).value:
            return ctypes.get_last_error() == sharing_violation
        _kernel.CloseHandle(ctypes.c_void_p(handle))
        return False

    def is_junction(found: os.stat_result) -> bool:
        return found.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT

    def copy_owner(old: os.stat_result, path: Path) -> None:
        """Do nothing: rights come from the access list, and only an administrator could give a file away."""

    _security = ctypes.WinDLL("advapi32", use_last_error=True)

    def copy_access_list(source: str | PurePath, target: str | PurePath) -> None:
        """Give the target the source's access list, in place of its folder's. Raises PermissionError."""
        access_list, size = 4, ctypes.c_ulong()
        _security.GetFileSecurityW(str(source), access_list, None, 0, ctypes.byref(size))
        descriptor = ctypes.create_string_buffer(size.value)
        was_read = _security.GetFileSecurityW(str(source), access_list, descriptor, size, ctypes.byref(size))
        if not (was_read and _security.SetFileSecurityW(str(target), access_list, descriptor)):
            raise PermissionError(errno.EACCES, ctypes.FormatError(ctypes.get_last_error()), str(source))

    def session_of(pid: int) -> int | None:
        return None

    def in_group(pid: int, leaders: Collection[int]) -> bool:
        return False

    def signal_group(leader: int) -> None:
        """Do nothing, since Windows has no process groups to signal."""

    def open_terminal(columns: int, rows: int) -> tuple[int, int]:
        raise OSError(errno.ENOSYS, "Pseudo-terminals are not supported on Windows")

    take_terminal: Callable[[], object] | None = None

else:
    import fcntl
    import termios

    NAME = "macOS" if sys.platform == "darwin" else os.uname().sysname
    NON_BLOCKING = os.O_NONBLOCK
    DETACHED: dict[str, Any] = {"start_new_session": True}
    """Popen's options for a process that has no way to the user's terminal, and that its Ctrl+C does not reach."""

    def find_shell(path: str | None) -> Shell:
        return Shell("bash", find_program("bash", path) or find_program("bash", os.defpath) or "/bin/sh")

    def is_held(path: PurePath) -> bool:
        return False

    def is_junction(found: os.stat_result) -> bool:
        return False

    def copy_owner(old: os.stat_result, path: Path) -> None:
        new = path.stat()
        if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
            os.chown(path, old.st_uid, old.st_gid)

    def copy_access_list(source: str | PurePath, target: str | PurePath) -> None:
        """Do nothing: `shutil.copystat` copies it with the other attributes."""

    def session_of(pid: int) -> int | None:
        return os.getsid(pid)

    def in_group(pid: int, leaders: Collection[int]) -> bool:
        return os.getpgid(pid) in leaders

    def signal_group(leader: int) -> None:
        """Ask a whole group to end at once, so that a shell does not start its next command when one dies."""
        os.killpg(leader, signal.SIGTERM)

    def open_terminal(columns: int, rows: int) -> tuple[int, int]:
        """Return our end of a new pseudo-terminal, and the child's."""
        ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (rows, columns))
        return ours, theirs

    # Runs between fork and exec, where Python code could meet a lock that another thread held.
    take_terminal: Callable[[], object] | None = functools.partial(fcntl.ioctl, 0, termios.TIOCSCTTY, 0)
