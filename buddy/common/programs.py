"""The one way to find a program.

`shutil.which`, and Windows itself, look for a bare name in the current folder first. That is usually the workspace,
where anyone who sends the user a folder can put an `rg.bat`."""

import errno
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path, PurePath

_BATCH = (".bat", ".cmd")
_SUFFIXES = (".com", ".exe", *_BATCH) if sys.platform == "win32" else ("",)

NOT_IN_CURRENT_FOLDER = {"NoDefaultCurrentDirectoryInExePath": "1"} if sys.platform == "win32" else {}
"""For the environment of a program that may start another by its bare name, as `npx.cmd` starts `node`."""


def find_program(name: str, path: str | None = None, folder: PurePath | None = None) -> str | None:
    """Return a program's path, or None.

    A bare name is sought in the absolute folders of `path`, which is this process's PATH by default.

    Any other name counts from `folder`, or else from the current one."""
    if os.path.basename(name) != name:
        places = [Path(folder or "", os.path.expanduser(name)).absolute()]
    else:
        listed = os.get_exec_path() if path is None else path.split(os.pathsep)
        places = [place for entry in listed if (place := Path(entry.strip('"'), name)).is_absolute()]
    suffixes = ("",) if name.lower().endswith(_SUFFIXES) else _SUFFIXES
    files = (f"{place}{suffix}" for place in places for suffix in suffixes)
    return next((file for file in files if os.path.isfile(file) and os.access(file, os.X_OK)), None)


def located(command: Sequence[str], path: str | None = None, folder: PurePath | None = None) -> list[str]:
    """Return the command with its program's whole path, which leaves the system nothing to search for.

    Raises OSError."""
    name, *arguments = command
    if not (program := find_program(name, path, folder)):
        raise FileNotFoundError(errno.ENOENT, "No such program", name)
    return [program, *arguments]


def check_arguments(command: Sequence[str]) -> None:
    """Refuse arguments that a batch file could run.

    Windows passes a batch file's arguments through cmd.exe, for which no quoting keeps them from being code."""
    program, *arguments = command
    if program.lower().endswith(_BATCH) and re.search(r'["%&<>^|\r\n]', "".join(arguments)):
        raise OSError(errno.EINVAL, 'A batch file cannot safely be given any of " % & < > ^ |', program)
