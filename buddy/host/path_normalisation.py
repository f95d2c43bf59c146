"""One spelling for a path. Windows has many for the same file, and a rule that knew one would miss the others.

This goes by the text alone. Links, short names and the case of letters are for `Host.resolve`."""

import errno
import re
import socket
import tempfile
from pathlib import PurePath, PureWindowsPath
from typing import TypeVar

P = TypeVar("P", bound=PurePath)

_LITERAL = r"(?://[?.]|/\?\?)/"


def join(folder: P, text: str) -> P:
    """Return what `text` names from `folder`. On Windows, a stream such as `a.txt:x` stands for its file."""
    if not isinstance(folder, PureWindowsPath):
        return folder / text
    path = PureWindowsPath(with_plain_start(text))
    names = (name.partition(":")[0] for name in _names(path))
    return folder.joinpath(path.anchor, *(name if name == ".." else name.rstrip(". ") for name in names))


def with_plain_start(text: str) -> str:
    """Return a Windows path or pattern with forward slashes, and with `C:/` or `//server/` for whatever stands for
    them."""
    text = re.sub(rf"(?i)^{_LITERAL}UNC/", "//", text.replace("\\", "/"))
    this_computer = rf"//(?:localhost|127\.0\.0\.1|{re.escape(socket.gethostname())})"
    git_bash = r"(?:/proc)?(?:/cygdrive)?"
    drive = rf"(?:{_LITERAL}([a-z]):|{this_computer}/([a-z])\$|{git_bash}/([a-z]))(?:/|$)"
    if found := re.match(drive, text, re.IGNORECASE):
        return f"{''.join(found.groups('')).upper()}:/{text[found.end() :]}"
    if re.match(r"/tmp(/|$)", text):  # as Git Bash has it
        return tempfile.gettempdir().replace("\\", "/") + text.removeprefix("/tmp")
    return text


def refuse_streams(folder: PurePath, text: str) -> None:
    """Raise an error if a Windows path names a stream.

    What is written to `10:30.txt` goes into a hidden stream of the file `10`, where no user or undo finds it."""
    if isinstance(folder, PureWindowsPath) and ":" in "".join(_names(PureWindowsPath(with_plain_start(text)))):
        raise OSError(errno.EINVAL, "On Windows a name cannot contain a colon. Use another name", text)


def refuse_bad_name(path: PurePath) -> None:
    if isinstance(path, PureWindowsPath) and re.search(r'[<>"|?*\x00-\x1f]', "".join(_names(path))):
        raise OSError(errno.EINVAL, 'On Windows a name cannot contain < > " | ? or *. Use another name', str(path))


def _names(path: PureWindowsPath) -> tuple[str, ...]:
    return path.parts[bool(path.anchor) :]
