"""The folders that a person chooses from. It blocks."""

import json
import os
import stat
from pathlib import Path

import platformdirs
import psutil

from buddy.common.errors import BuddyError
from buddy.config.home import Home, write_private
from buddy.text.i18n import later, tr

_MOST_RECENT = 8


def recent(home: Home) -> list[str]:
    """Return the folders that were opened, the latest first. None is looked at, since a drive that is away can hang."""
    try:
        return [folder for folder in json.loads(_recent_file(home).read_bytes()) if isinstance(folder, str)]
    except (OSError, ValueError, TypeError):
        return []


def remember(home: Home, folder: Path) -> None:
    folders = list(dict.fromkeys([str(folder), *recent(home)]))
    write_private(_recent_file(home), json.dumps(folders[:_MOST_RECENT]))


def _recent_file(home: Home) -> Path:
    return home.data / "launcher" / "recent.json"


def places() -> list[tuple[str, str]]:
    """Return the name and path of each folder that browsing starts from. The names are yet to be translated."""
    usual = [
        (later("Desktop"), platformdirs.user_desktop_dir()),
        (later("Documents"), platformdirs.user_documents_dir()),
        (later("Downloads"), platformdirs.user_downloads_dir()),
        (later("Home folder"), str(Path.home())),
    ]
    drives = [disk.mountpoint for disk in psutil.disk_partitions(all=True)] if os.name == "nt" else []
    return [(name, path) for name, path in usual if os.path.isdir(path)] + [(drive, drive) for drive in drives]


def find(typed: str) -> Path:
    """Return the folder that a person named. Explorer's "Copy as path" puts quotes round it."""
    path = Path(os.path.expanduser(typed.strip().strip('"')))
    if not (path.is_absolute() and os.path.isdir(path)):
        raise BuddyError(tr("There is no folder at {path}. Choose another.", path=typed))
    return path.resolve()


def subfolders(folder: Path) -> list[tuple[str, str]]:
    """Return the name and path of each folder inside, but for the hidden ones."""
    try:
        with os.scandir(folder) as entries:
            shown = [(entry.name, entry.path) for entry in entries if _is_shown(entry)]
    except OSError as error:
        raise BuddyError(tr("Cannot read {path}: {reason}.", path=folder, reason=error.strerror)) from None
    return sorted(shown, key=lambda entry: entry[0].casefold())


def _is_shown(entry: os.DirEntry[str]) -> bool:
    try:
        attributes = getattr(entry.stat(follow_symlinks=False), "st_file_attributes", 0)
        return entry.is_dir() and not (entry.name.startswith(".") or attributes & stat.FILE_ATTRIBUTE_HIDDEN)
    except OSError:
        return False
