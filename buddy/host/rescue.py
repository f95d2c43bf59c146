"""The rescue folder: plain files that undo took out of a workspace, and what confined commands left in /tmp.

Everything here blocks."""

import contextlib
import os
import secrets
import stat
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from buddy.host import disk

DAYS = 30
SANDBOX = "tmp"
"""The label of a folder that was a sandbox's /tmp."""
SCRATCH_BYTES = 1_000_000_000
_DAY = 86_400
_WRITING_SECONDS = 2


class Rescue:
    """It holds one folder for each occasion, which stays for `DAYS` after its last change."""

    def __init__(self, data: Path) -> None:
        self.path = data / "rescued"

    def new_folder(self, label: str) -> Path:
        """Return a name for the caller to create, if it comes to need it."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.path / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{secrets.token_hex(2)}-{label}"

    def folders(self) -> list[Path]:
        """Return the rescue folders, the newest first."""
        return sorted(filter(Path.is_dir, self.path.glob("*-*")), reverse=True)

    def expire(self) -> None:
        for folder in self.folders():
            with contextlib.suppress(OSError):
                if folder.stat().st_mtime < time.time() - DAYS * _DAY:
                    _remove_tree(folder)

    def trim_scratch(self) -> None:
        """Trim what commands wrote in sandboxes that have been idle for a day to the latest `SCRATCH_BYTES`.

        A file that was moved there may be an only copy, so it neither counts nor goes."""
        used: dict[Path, float] = {}
        for folder in self.path.glob(f"*-{SANDBOX}"):
            with contextlib.suppress(OSError):
                if (last := folder.stat().st_mtime) < time.time() - _DAY:
                    used[folder] = last
        total = 0
        for folder in sorted(used, key=used.__getitem__, reverse=True):
            with contextlib.suppress(OSError):
                for parent, name, size in _written_in(folder):
                    if (total := total + size) > SCRATCH_BYTES:
                        with contextlib.suppress(OSError):
                            os.unlink(name, dir_fd=parent)
                os.utime(folder, (used[folder], used[folder]))  # trimming is no use of it


def _written_in(top: Path) -> Iterator[tuple[int, str, int]]:
    """Yield the open folder, name and size of each file that was written here. One that was moved in kept an earlier
    date.

    It goes by open folders, since a job that is still running could put a link in a folder's place."""
    if sys.platform == "win32":  # which has neither a sandbox nor fwalk
        yield from ()
    else:
        for _, _, names, parent in os.fwalk(top):
            for name in names:
                found = os.lstat(name, dir_fd=parent)
                if stat.S_ISREG(found.st_mode) and abs(found.st_ctime - found.st_mtime) < _WRITING_SECONDS:
                    yield parent, name, found.st_size


def _remove_tree(top: Path) -> None:
    for folder, inner, _ in os.walk(top):
        # What a read-only folder holds cannot be deleted.
        for path in (os.path.join(folder, name) for name in inner):
            if not os.path.islink(path):
                os.chmod(path, stat.S_IRWXU)
    disk.remove(top)
